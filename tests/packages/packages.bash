# shellcheck shell=bash
# For tests that install the tarball; packages.mk describes their variables.

# shellcheck source=tests/cli/install.bash
source "$BATS_TEST_DIRNAME/../cli/install.bash"

# What `make test-packages` exports must not reach the builds under test.
as_typed=(env -u MAKEFLAGS -u MAKELEVEL -u BUILD -u MPICC -u MPIRUN -u PKG_CONFIG -u BLAS_LIBRARY)
# shellcheck disable=SC2034
offline=("${as_typed[@]}" "$top/tests/isolated") lmod=/usr/share/lmod/lmod/libexec/lmod

# Leaves Shakedown's tarball in the current folder, and unpacks it. Sets `tarball` and `tree`.
get_own_tarball() {
    tarball=$(here=$PWD && cd "$top" && setup/dist "$here") tree=${tarball%.tar.gz}
    tar -xf "$tarball"
}

# Also leaves Zydis's and Zycore's there.
get_tarballs() {
    get_own_tarball
    local folder
    folder=$(cd "$top" && realpath -- "${ZYDIS_TARBALLS:?must name a folder; see tests/packages/packages.mk}")
    cp "$folder"/{zydis,zycore-c}-*.tar.gz .
}

# logged COMMAND...: for one that takes long. Leaves its output in the file log.
logged() {
    "$@" &>log </dev/null || { tail -n 40 log && false; }
}

# Prints the folder of the CUDA toolkit.
cuda_home() {
    realpath "$(command -v nvcc)" | sed 's,/bin/nvcc$,,'
}

# audits_as PROGRAM: the audit finds nothing under the lowest ceiling, and it does find the wide
# routines of a libc that is left free. Zydis is in the program, and the commit is the tarball's.
audits_as() {
    rm -f results.json
    program=$1 on 2 0 -n 1000 --isa sse4.2 --isa-audit --json results.json
    has 1 '^# ceiling sse4.2: program enforced, libc enforced' out
    same "$(trials '.audit | .breaches, .watched > 0')" "0 true"
    has_netlibs_norms
    same "$(jq -r 'select(.kind == "setup").build.commit' results.json)" "$(cut -d ' ' -f 2 "$tree/COMMIT")"
    has 0 libZydis <(ldd "$1")
    grep -qw avx2 /proc/cpuinfo || return 0
    program=$1 on 2 3 -n 1000 --isa sse4.2 --isa-hold arithmetic --isa-audit
    grep -q '^# breach: libc.so.6, ' out
}
