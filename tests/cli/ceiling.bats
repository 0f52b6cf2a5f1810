#!/usr/bin/env bats
# --isa: what it sets, what it keeps, what it refuses, and lists of levels.
# bats file_tags=one_cpu

# shellcheck source=tests/cli/ceiling.bash
source "$BATS_TEST_DIRNAME/ceiling.bash"

recorded() {
    jq -r "select(.kind == \"setup\") | $1" results.json
}

@test "a ceiling keeps the user's tunables, preloads and MPI settings" {
    use_all_cpus
    needs_level avx2
    library announce <<'C'
#include <stdio.h>
#include <stdlib.h>
__attribute__((destructor)) static void announce(void) { system("LD_PRELOAD= cat /proc/$PPID/comm >&2"); }
C
    exits 0 "${mpirun[@]}" -np 2 env SHAKEDOWN_ISA=SSE4_2 LD_PRELOAD=./announce.so \
        GLIBC_TUNABLES=glibc.cpu.hwcaps=-ERMS:glibc.malloc.arena_max=2 OMPI_MCA_op=^example \
        "$(dirname "$program")/xhpl" -n 257 --backend native --json results.json
    same "$(layers)" "enforced, enforced, $mpi_layer, -"
    has_netlibs_norms
    [[ $(recorded .environment.GLIBC_TUNABLES) == glibc.malloc.arena_max=2:*hwcaps=-ERMS,*,-AVX* ]]
    [[ $TEST_MPI == mpich ]] || same "$(recorded .environment.OMPI_MCA_op)" ^example,avx
    same "$(grep -v 'cannot be confirmed for mpi' err)" $'xhpl\nxhpl'
}

@test "a ceiling holds every layer, on every rank" {
    needs_level avx2
    needs_blas_at sse4.2
    on 2 0 --isa sse4.2 -n 257 --backend native,blas --json results.json
    same "$(layers)" "enforced, enforced, $mpi_layer, enforced"
    same "$(recorded '[.ceiling.layers[].ranks] | unique[]')" 2
    has 1 "^# ceiling sse4.2: program enforced, libc enforced, mpi $mpi_layer, blas enforced$" out
    same "$(trials '.ceiling, .isa, .ranks[].kernel')" \
        "sse4.2 sse4.2 sse4.2 sse4.2 sse4.2 sse4.2 Nehalem Nehalem"
    has_netlibs_norms
}

@test "UCX's setting is there when the libraries load" {
    needs_level avx
    library early <<'C'
#include <stdio.h>
#include <stdlib.h>
static const char *seen;
__attribute__((constructor)) static void look(void) { seen = getenv("UCX_NT_BUFFER_TRANSFER_MIN"); }
__attribute__((destructor)) static void tell(void) { fprintf(stderr, "at load: %s\n", seen); }
C
    exits 0 "${mpirun[@]}" -np 1 env LD_PRELOAD=./early.so "$program" -n 7 --isa sse4.2
    has 1 '^at load: inf$' err
}

@test "on a pretended Intel MPI, --isa and --shm off agree on I_MPI_SHM" {
    needs_level sse4.2
    library intel <<'C'
#include <stdio.h>
int MPI_Get_library_version(char *name, int *size) { *size = sprintf(name, "Intel(R) MPI"); return 0; }
C
    for mode in auto off; do
        exits 0 env LD_PRELOAD=./intel.so "$program" -n 7 --isa sse4.2 --shm $mode --json results.json
    done
    [[ $(recorded .environment.I_MPI_SHM | xargs) == ???"_sse off" ]]
}

@test "without a ceiling nothing is set or claimed" {
    alone 0 -n 7 --isa auto --json results.json
    same "$(recorded '.ceiling, .environment.GLIBC_TUNABLES, .environment.OMPI_MCA_op' | uniq)" null
    same "$(trials '.ceiling, .audit')" "null null"
}

@test "a BLAS that the user holds without --isa gets one warning, which names --isa" {
    needs_level avx2
    BLIS_ARCH_TYPE=penryn exits 0 sh -c '"$@" 2>&1' - "$program" -n 7 --quiet --threads 1
    has 1 "^# warning: host $HOSTNAME: [A-Z_]+=[A-Za-z]+ holds only .*; give --isa (sse4.2|avx2?) " out
    BLIS_ARCH_TYPE=penryn exits 0 sh -c '"$@" 2>&1' - "$program" -n 7 --threads 1 --isa auto
    has 0 'holds only' out
}

@test "a ceiling overrides MKL's variable, which is then no conflict" {
    needs_level avx2
    library blas -O1 "$top/tests/data/small_blas.c" <<'C'
#include <stdio.h>
#include <stdlib.h>
void MKL_Get_Version_String(char *text, int size)
{
    snprintf(text, size, "Math Kernel Library %s", getenv("MKL_ENABLE_INSTRUCTIONS"));
}
C
    MKL_ENABLE_INSTRUCTIONS=AVX512 alone 0 -n 7 --isa sse4.2 --blas ./blas.so --json results.json
    MKL_ENABLE_INSTRUCTIONS=SSE4_2 alone 0 -n 7 --isa avx2 --blas ./blas.so --json results.json
    same "$(recorded '.blas[20:]' | xargs)" "SSE4_2 AVX2"
}

@test "a pretended Cray PMI that starts before main is not started twice" {
    needs_level avx2
    without_restart
    library pmi <<'C'
#include <stdio.h>
#include <stdlib.h>
int PMI_Get_numpes_on_smp(int *count) { return *count = 1; }
__attribute__((constructor)) static void start(void) { if (!getenv("PMI_NO_PREINITIALIZE")) fputs("PMI\n", stderr); }
C
    exits 0 env LD_PRELOAD=./pmi.so "$program" -n 7 --isa sse4.2
    has 1 '^PMI$' err
    has 1 '^# warning: the ceiling sse4.2 is not enforced for libc .*set PMI_NO_PREINITIALIZE=1' err
    exits 0 env PMI_NO_PREINITIALIZE=1 LD_PRELOAD=./pmi.so "$program" -n 7 --isa sse4.2
    has 1 '^# ceiling sse4.2: program enforced, libc enforced' out
}

@test "libgomp's early pinning does not survive the restart" {
    needs_level avx
    use_all_cpus
    (($(nproc) >= 2)) || skip "needs two CPUs"
    alone 0 -n 7 --json results.json
    OMP_PROC_BIND=true alone 0 -n 7 --json results.json --isa sse4.2
    same "$(trials '.ranks[0] | "\(.threads):\(.cpus)"' | tr ' ' '\n' | uniq -c | awk '{print $1}')" 2
}

@test "a loader that was started by hand is started again" {
    needs_level avx
    # Started like this, LeakSanitizer reports the loader's own memory.
    ASAN_OPTIONS=detect_leaks=0 exits 0 /lib64/ld-linux-x86-64.so.2 "$program" -n 7 --isa sse4.2 --json results.json
    same "$(layers)" "enforced, enforced, $mpi_layer, -"
}

@test "a setting that asks for more is refused by name, and one that asks for less is kept" {
    needs_level avx2
    without_restart
    for setting in "$wide_mpi" OPENBLAS_CORETYPE=haswell UCX_NT_BUFFER_TRANSFER_MIN=0 \
        GLIBC_TUNABLES=glibc.cpu.hwcaps=AVX_Fast_Unaligned_Load; do
        exits 1 "${mpirun[@]}" -np 1 "$program" -n 7 --isa sse4.2 --backend blas : \
            -np 1 env "$setting" "$program" --isa sse4.2
        only_error "host $HOSTNAME: --isa sse4.2 conflicts with ${setting%%=*}"
    done
    OPENBLAS_CORETYPE=Haswell alone 0 -n 7 --isa sse4.2 --backend native
    OPENBLAS_CORETYPE=Nehalem alone 0 -n 7 --isa avx --backend blas --json results.json
    same "$(trials '.ranks[0].kernel') $(layers)" "Nehalem enforced, enforced, $mpi_layer, enforced"
}

@test "a layer that one rank fails to hold, or that cannot be read back, is not called enforced" {
    needs_level avx2
    without GLIBC_TUNABLES
    library blas -O1 "$top/tests/data/small_blas.c" </dev/null
    exits 0 "${mpirun[@]}" -np 1 "$program" -n 7 --isa avx --blas ./blas.so --json results.json : \
        -np 1 env LD_PRELOAD=./without.so "$program" --isa avx
    same "$(layers)" "enforced, not enforced, $mpi_layer, unknown"
    has 1 "^# warning: the ceiling avx is not enforced for libc on 1 rank \(host $HOSTNAME: " err
    has 1 '^# warning: the ceiling avx cannot be confirmed for blas on 2 ranks' err
}

@test "a glibc that was built for x86-64-v3 cannot be held below it" {
    needs_level avx2
    library libm -Wl,-z,x86-64-v3 </dev/null
    readelf -n libm.so | grep -q x86-64-v3 || skip "this linker cannot mark a library"
    exits 0 env LD_PRELOAD=./libm.so "$program" -n 7 --isa avx --json results.json
    same "$(layers)" "enforced, not enforced, $mpi_layer, -"
    has 1 'glibc itself was compiled for avx2' err
}

@test "BLIS is told its kernel by number" {
    needs_level avx2
    library blas -O1 "$top/tests/data/small_blas.c" <<'C'
#include <stdlib.h>
const char *bli_info_get_version_str(void) { return "0.9.0"; }
int bli_arch_query_id(void) { return getenv("BLIS_ARCH_TYPE") ? atoi(getenv("BLIS_ARCH_TYPE")) : 0; }
const char *bli_arch_string(int id) { return (char *[]){"skx", "knl", "haswell", "sandybridge", "penryn"}[id]; }
C
    alone 0 -n 7 --isa avx --blas ./blas.so --json results.json
    same "$(trials '.ranks[0].kernel') $(layers)" "sandybridge enforced, enforced, $mpi_layer, enforced"
    BLIS_ARCH_TYPE=2 alone 1 -n 7 --isa avx --blas ./blas.so
    only_error 'conflicts with BLIS_ARCH_TYPE=2'
}

@test "ranks that differ are refused, with advice" {
    needs_level sse4.2
    as_if_on_two_hosts
    exits 1 "${mpirun[@]}" -np 1 env SHAKEDOWN_ISA=sse4.2 "$program" -n 7 : -np 1 "$program"
    only_error 'rank 1 has --isa auto where rank 0 has sse4.2.*mpirun -x SHAKEDOWN_ISA'
    exits 1 "${mpirun[@]}" -np 1 "$program" -n 7 --isa sse4.2 --isa-hold arithmetic : \
        -np 1 "$program" --isa sse4.2
    only_error 'rank 1 has --isa-hold all where rank 0 has arithmetic.*-x SHAKEDOWN_ISA_HOLD'
}

@test "--kernel may go below the ceiling" {
    needs_level avx
    alone 0 -n 7 --isa avx --kernel c --json results.json
    same "$(trials '.ceiling, .isa')" "avx c"
}

@test "levels run narrowest first and once more, each against its own peak, and end with a table" {
    needs_level avx2
    alone 0 -n 257 --threads 1 --isa AVX2,sse4.2,avx --repeat 2 --json results.json
    same "$(trials '.ranks[0].kernel')" "sse4.2 sse4.2 avx avx avx2 avx2 sse4.2 sse4.2"
    same "$(trials .peak_gflops | tr ' ' '\n' | uniq | wc -l)" 4
    has_netlibs_norms
    same "$(recorded .ceiling.isa)" sse4.2
    same "$(grep -A 4 '^# level  ' out | cut -c 3-28 | tr -s ' ' | paste -s -d ,)" \
        "level trials,sse4.2 2,avx 2,avx2 2,sse4.2 again 2"
    has 1 '^# avx2 against sse4.2: rate .*noise' out
    has 1 '^# the clock at sse4.2 (never fell|.*cannot tell): ' out
    alone 0 report results.json -o page.html
    tr -d '\n' <page.html | grep -oP 'Rate of each repeat</figcaption>.*?</svg>' >chart
    same "$(grep -oP 'class="key">\K[^<]+' chart | xargs) $(grep -o '<circle' chart | wc -l)" \
        "sse4.2 avx avx2 8"
}

@test "a dry run lists the levels, whatever this processor has" {
    alone 0 -n 7 --isa avx512,auto,avx --backend native --dry-run
    same "$(grep -oP 'backend=\K[^:]*' out | paste -s -d ,)" \
        "native isa=avx,native isa=avx512,native,native isa=avx"
}

# runs_as MODEL LEVEL OPENBLAS_KERNEL THREADS
runs_as() {
    needs_level sse4.2
    needs_plain_build
    local run=(qemu-x86_64 -cpu "$1" "$program" -n 7 --threads "$4" --json results.json)
    exits 0 "${run[@]}" --backend native
    same "$(trials '.status, .ranks[0].kernel')" "passed $2"
    has_netlibs_norms
    needs_blas_at "$2"
    exits 0 "${run[@]}" --backend blas
    same "$(trials '.status, .ranks[0].kernel')" "passed $2 passed $3"
    has_netlibs_norms
}

@test "the program runs on a Nehalem" {
    runs_as Nehalem sse4.2 Nehalem 1
}

# QEMU takes seconds over the FMAs that measure the peak, which threads that share a CPU leave out.
@test "the program runs on a Haswell" {
    runs_as Haswell avx2 Haswell 2
}

@test "a level that one rank's processor lacks is refused, naming its host" {
    needs_level avx
    needs_plain_build
    without_restart
    export "${no_cma?}" # QEMU has no CMA
    as_if_on_two_hosts
    exits 1 "${mpirun[@]}" -np 1 "$program" -n 7 --isa sse4.2,avx : \
        -np 1 qemu-x86_64 -cpu Nehalem "$program" --isa sse4.2,avx
    only_error "host $HOSTNAME: its processor cannot run --isa avx; the widest that it can is sse4.2"
}
