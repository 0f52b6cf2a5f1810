# shellcheck shell=bash
# For tests of an installed Shakedown.

# shellcheck source=tests/cli/support.bash
source "$BATS_TEST_DIRNAME/../cli/support.bash"

# make_in FOLDER ARGUMENT...: as if typed there, not started by the make that runs the tests.
make_in() {
    env -u MAKEFLAGS -u MAKELEVEL -u BUILD -u DESTDIR make --no-print-directory -C "$@"
}

lowest_blas_level() {
    local level
    for level in sse4.2 avx avx2 avx512; do
        ! blas_may_run_at $level || break
    done
    echo "$level"
}

# solves_as PROGRAM: on two ranks, and under a ceiling on x86-64, for which it executes itself again.
solves_as() {
    local ceiling=auto
    [[ $(uname -m) != x86_64 ]] || ceiling=$(lowest_blas_level)
    rm -f results.json
    program=$1 on 2 0 -n 100 --backend native,blas --isa "$ceiling" --json results.json
    has_netlibs_norms
    same "$(trials .status)" "passed passed"
}

# loads_module PROGRAM PREFIX: the real module, on the real libraries, gets as far as an empty driver.
loads_module() {
    mkdir -p driver
    library libcuda <<<''
    mv libcuda.so driver/libcuda.so.1
    exits 1 env LD_LIBRARY_PATH="$PWD/driver:${LD_LIBRARY_PATH-}" LD_DEBUG=files \
        "$1" -n 100 --backend cuda
    grep -qF "calling init: $2/libexec/shakedown/shakedown-cuda.so" err
    has 1 '^# error: .*(no NVIDIA driver|cudaGetDeviceCount: |cudaDriverGetVersion: )' err
    has 0 '^# error: .*does not load' err
}
