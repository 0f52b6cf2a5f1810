# shellcheck shell=bash
# What the tests of the ceiling and of its audit share.

# shellcheck source=tests/cli/support.bash
source "$BATS_TEST_DIRNAME/support.bash"

# needs_level LEVEL: skips the test on a processor that lacks it.
needs_level() {
    local -A flags=([sse4.2]=sse4_2 [avx]=avx [avx2]=avx2 [avx512]=avx512f)
    grep -qw "${flags[$1]}" /proc/cpuinfo || skip "this processor lacks $1"
}

# layers: the status of each layer in results.json, on one line.
layers() {
    jq -r '.ceiling.layers? // empty | map(.status // "-") | join(", ")' results.json
}

# without VARIABLE: builds ./without.so, under which setenv leaves that variable alone.
without() {
    library without -ldl <<C
#include <dlfcn.h>
#include <string.h>
int setenv(const char *name, const char *value, int replace)
{
    int (*real)(const char *, const char *, int) = dlsym(RTLD_NEXT, "setenv");
    return strcmp(name, "$1") == 0 ? 0 : real(name, value, replace);
}
C
}

# MPICH hangs as it starts if only some ranks of a host have the ceiling's setting.
as_if_on_two_hosts() {
    export MPIR_CVAR_CH4_SHM_POSIX_TOPO_ENABLE=0
}

# A UCX that MPI is linked to reads its settings before main, and warns of any that come later.
without_restart() {
    export UCX_WARN_UNUSED_ENV_VARS=n
}
