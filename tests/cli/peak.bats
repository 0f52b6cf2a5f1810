#!/usr/bin/env bats
# The sustained peak in real solves, and run/bench, which holds Shakedown to its targets.

# shellcheck source=tests/cli/ceiling.bash
source "$BATS_TEST_DIRNAME/ceiling.bash"

# One thread takes over half a second for this at SSE4.2.
long_solve=(-n 3200 --json results.json)

# peaks_known: for each trial, whether it has the sustained peak. It starts a new results file.
peaks_known() {
    trials '.sustained_peak_gflops > 0'
    rm results.json
}

@test "a solve measures its sustained peak under a ceiling, and a short one does not" {
    needs_level sse4.2
    needs_plain_build
    alone 0 "${long_solve[@]}" --threads 1 --isa sse4.2 --isa-audit
    has 1 '^# sustained peak: [0-9.]+ GFLOP/s, of which the solve reached [0-9.]+%$' out
    same "$(trials '.audit.findings, .sustained_peak_gflops == .ranks[0].cores[0].sustained_peak_gflops,
        (.sustained_peak_share * .sustained_peak_gflops / .gflops * 1000 | round)')" "[] true 1000"
    same "$(peaks_known)" true
    alone 0 -n 300 --threads 1 --json results.json
    has 1 '^# sustained peak: unknown$' out
    same "$(trials '.sustained_peak_gflops, .sustained_peak_share')" "null null"
}

@test "threads that share a core have no sustained peak" {
    needs_level sse4.2
    needs_plain_build
    ((${#own_cpus[@]} > 1)) || skip "this needs two CPUs"
    unset HWLOC_COMPONENTS
    HWLOC_SYNTHETIC="core:1 pu:2(indexes=${own_cpus[0]},${own_cpus[1]})" \
        alone 0 -n 4000 --json results.json --kernel sse4.2 --smt
    same "$(trials .threads) $(peaks_known)" "2 false"
}

# blas_has_peak_with KERNELS OPTION...: exactly if the kernel that it ran matches that pattern.
blas_has_peak_with() {
    alone 0 -n 4500 --threads 1 --backend blas --json results.json "${@:2}"
    local expected
    expected=$(trials ".ranks[0].kernel | test(\"$1\")")
    same "$(peaks_known)" "$expected"
}

@test "a BLAS has a sustained peak only at the level of its own kernel" {
    needs_level avx2
    needs_plain_build
    needs_blas_at avx2
    blas_has_peak_with 'Haswell|Zen' --isa avx2
    needs_level avx512
    blas_has_peak_with 'SkylakeX|Cooperlake|SapphireRapids'
}

@test "the benchmark judges its targets" {
    [[ $TEST_MPI == open_mpi_* ]] || skip "the benchmark launches its peer with Open MPI's options"
    [[ -z ${OPENBLAS_CORETYPE-} ]] || skip "the benchmark would replace this machine's OPENBLAS_CORETYPE"
    needs_plain_build
    alone 0 -n 10 --backend blas --json results.json
    # shellcheck disable=SC2016
    printf '#!/bin/sh\n[ "$OMPI_COMM_WORLD_RANK" != 0 ] || echo WR11C2R4 1 1 1 1 1 1e9 PASSED\n' >fast
    chmod +x fast
    BUILD=${program%/*} SHRINK=20 ROUNDS=1 BLOCKS=64 SEARCH_TRIES=1 XHPL=fast \
        LAPACK=$(jq -r '.blas_file | strings' results.json) exits 0 "$top/run/bench" 8000
    has 1 '^  target: shakedown / xhpl at least 1.15: .*e-.*, MISSED$' out
    has 1 '^  target: shakedown / vendor at least 1.15: [0-9]' out
    has 1 '^  the vendor kept [0-9.]+ of the [0-9]+ cores busy' out
}

@test "the benchmark holds a preview against a run" {
    [[ $TEST_MPI == open_mpi_* ]] || skip "the benchmark launches with Open MPI's options"
    [[ -z ${OPENBLAS_CORETYPE-} ]] || skip "the benchmark would replace this machine's OPENBLAS_CORETYPE"
    needs_plain_build
    BUILD=${program%/*} SHRINK=10 ROUNDS=1 exits 0 "$top/run/bench" preview
    grep -E '^  shakedown 20000 256 .*: projected [0-9.]+ .* ran at [0-9.]+: [-+][0-9.]+%$' out
    grep -E '^  error of the projected score: [-+][0-9.]+% .*; median size [0-9.]+%$' out
}

# Stand-ins for mpirun and both programs, on two cores. The peer is fastest at NB 32 on 2x1, but has
# a lucky first try at NB 64 on 1x1, and an unlucky one at its best.
make_up_programs() {
    export PATH=$PWD/bin:$PATH BUILD=bin XHPL=bin/peer ROUNDS=3 BLOCKS="32 64" SEARCH_TRIES=1 SEARCH=tries
    mkdir bin
    cat >bin/mpirun <<'SH'
#!/bin/bash
while [[ $1 == -* ]]; do shift 2; done
exec "$@"
SH
    cat >bin/shakedown <<'SH'
#!/bin/bash
echo '{"kind":"setup","hosts":[{"numa_nodes":1}]}
{"kind":"trial","backend":"native","threads":2,"gflops":120,"ranks":[{"kernel":"avx2"}]}' >"${*: -1}"
SH
    cat >bin/peer <<'SH'
#!/bin/bash
mapfile -t input <HPL.dat
setting=${input[7]}-${input[10]}x${input[11]}
declare -A usual=([32-2x1]=100 [64-2x1]=90) first=([32-2x1]=50 [64-1x1]=200)
rate=${usual[$setting]-80}
[[ -e $setting ]] || rate=${first[$setting]-$rate}
touch "$setting"
echo "WR11C2R4 1 1 1 1 1 $rate PASSED"
SH
    chmod +x bin/*
}

@test "one lucky try does not choose the peer's settings, and no try is made twice" {
    make_up_programs
    exits 0 "$top/run/bench" 4000
    has 1 '^  xhpl 4000 32 2x1 +100.0 .*first / this = 1.200 ' out
    cp tries before
    exits 0 "$top/run/bench" 4000
    has 1 '^  xhpl 4000 32 2x1 ' out
    cmp before tries
}

@test "a large N is tried at every NB from the best of a smaller N upwards" {
    make_up_programs
    BLOCKS="16 32 48 64" LARGEST_SEARCH=3000 exits 0 "$top/run/bench" 4000
    same "$(awk '/^xhpl 4000 .*try 1 / { print $3 }' tries | xargs)" "32 48 64"
}

@test "the benchmark holds mixed precision to its targets, each side against its own peak" {
    [[ $TEST_MPI == open_mpi_* ]] || skip "the benchmark launches with Open MPI's options"
    [[ -z ${OPENBLAS_CORETYPE-} ]] || skip "the benchmark would replace this machine's OPENBLAS_CORETYPE"
    needs_plain_build
    BUILD=${program%/*} SHRINK=40 ROUNDS=1 BLOCKS=64 MIXED_BLOCKS=96 SEARCH_TRIES=1 LARGEST_SEARCH=20000 \
        exits 0 "$top/run/bench" fp32 dsgesv mxp-memory
    has 2 '^  target: fp32 / (fp64 at least 1.8|dsgesv at least 1.25): [0-9]' out
    has 2 '^  the LU alone: [1-9].* iterations: [12] ' out
    has 1 '^  N = 500 on [0-9x]+ in fp32: [0-9]+ MB resident' out
    has 1 '^  (N = 500 on [0-9x]+ in bf16: |not run: .*bf16)' out
    same "$(sed -n '/^fp32:/,/^dsgesv:/s/^  shakedown 20000 \([0-9]*\) .*/\1/p' out | xargs)" "96 64"
    same "$(sed -n '/^fp32:/,/^dsgesv:/s/.*GFLOP\/s, [0-9.]*% of \([0-9.]*\).*/\1/p' out | sort -u | wc -l)" 2
}
