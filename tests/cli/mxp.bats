#!/usr/bin/env bats
# `run --precision`: the text and the records, sweeps, refusals and dry runs.
# bats file_tags=one_cpu

# shellcheck source=tests/cli/repeats.bash
source "$BATS_TEST_DIRNAME/repeats.bash"
# shellcheck source=tests/cli/plan.bash
source "$BATS_TEST_DIRNAME/plan.bash"

# solves EXPRESSION [FILE]: its value for each trial, of any precision, on one line.
solves() {
    jq -r "select(.kind == \"trial\" or .kind == \"mxp\") | $1" "${2:-results.json}" | paste -s -d ' '
}

@test "a sweep of HPL.dat keeps FP64 and mixed precision apart, and ends with the speed-ups" {
    hpl_dat 'n=100 300'
    on 2 0 --precision fp32,fp64 --repeat 2 --guard --rpeak 100 --json results.json
    same "$(solves '"\(.kind):\(.precision):\(.n):\(.guard)"' | cut -d ' ' -f 1-4)" \
        "mxp:fp32:100:false mxp:fp32:300:false trial:null:100:true trial:null:300:true"
    has 8 'PASSED$' out
    has 8 '^HPLMXP_pdgesv\(\) (start|end) time ' out
    has 8 '^HPL_pdgesv\(\) (start|end) time ' out
    has 4 '^# mxp: precision fp32, [12] iterations?, first residual [1-9]\..e-0[67], LU alone [0-9.]+ GFLOP/s$' <(grep -A 1 PASSED out)
    has 4 '^# efficiency: ' out
    has 2 '^# warning: --(guard|rpeak) acts only on the trials in fp64' err
    has 2 '^# repeats of .* precision=fp32 .* of 2 trials' out
    has 2 '^# +fp32 +[a-z]+ +([13]00) +[0-9.]+ +[a-z]+ +\1 ' out
    local mixed fp64
    read -r mixed fp64 < <(jq -r -s 'map(select(.n)) | to_entries | group_by(.value.kind) | map(max_by(.value.gflops).key + 1) | @tsv' results.json)
    has 1 "^# best: trial $fp64, N=[13]00 NB=32 grid=1x2 variant" out
    has 1 "^# best in fp32: trial $mixed, .* precision=fp32 " out
    jq -e -s --argjson shown "$(awk '$2 == "fp32" && $4 == 300 { print $NF }' out)" 'map(select(.n == 300))
        | group_by(.kind) | map(max_by(.gflops).gflops) | .[0] / .[1] - $shown | fabs < 0.006' results.json
    notes_are_harmless out err
    all_records_are_valid
    manual_names_every_field
}

@test "a repeat whose x differs fails, and --quiet still says why" {
    spoil 2 -n 48 -b 24 -p 1 --precision fp32 --repeat 3 --quiet --json-detail hosts
    same "$(solves '.status, .residual < 16, .all_ranks.rank_count')" "passed true 2 failed true 2 passed true 2"
    has 3 '^# mxp: precision fp32, ' out
    has 1 '^# x differs from that of trial 1' out
    has 4 '^# ' out
    has 1 '^# error: x differs: trial 2 \(N=48 NB=24 grid=1x2 precision=fp32\) was wrong' err
}

@test "a trial whose refinement fails has no score, and both its text and its results say why" {
    hpl_dat n=100 threshold=1e-9
    on 2 2 --precision fp32 --quiet --json results.json
    mv out log
    has 1 'FAILED$' log
    has 1 ' 0 tests completed and passed' log
    local file
    for file in log results.json; do
        alone 0 report "$file"
        has 1 '^No score \(HPL-MxP\)$' out
        has 1 "^1 +100 .* fp32 .* failed: $(solves .reason)$" out
    done
    has 1 '^# the refinement ' log
}

@test "the launch line of a mixed best.dat repeats the best trial, even if the sweep had --guard" {
    alone 0 -n 100 -b 16 --precision fp32,fp64 --guard --json sweep.json
    jq -c 'select(.kind != "trial")' sweep.json >mixed.json
    alone 0 report mixed.json -o best.dat
    SHAKEDOWN_JSON=results.json paste_line best.dat
    same "$(solves '.kind, .precision, .x_digest')" "$(solves '.kind, .precision, .x_digest' mixed.json)"
}

@test "a precision that a host lacks is refused before any trial" {
    alone 1 -n 100 --precision fp64,fp16 --json results.json
    only_error "host $HOSTNAME has no fp16 on the $cpu_backend back end.*; it has fp64, fp32"
    [[ ! -e results.json ]]
}

@test "trials are skipped on a back end that lacks what another has" {
    simulate 1
    alone 1 -n 64 -b 16 --backend "$cpu_backend,cuda" --precision fp64,fp16 --json results.json
    same "$(solves '"\(.kind):\(.status)"')" "trial:passed trial:passed mxp:skipped mxp:passed"
    has 1 "^# warning: some trials in fp16 will be skipped: host $HOSTNAME has no fp16" err
    has 1 '^# error: skipped N=64 NB=16 grid=1x1 precision=fp16: host' err
    has 1 '^# back end cuda, .* sustained cuBLAS FP16 GEMM rate' out
    has 1 '^# +64( +-){2} .*  in fp16$' out
    has 0 'over FP64' out # the simulation gives no rate
    same "$(grep skipped results.json | judge)" valid
}

@test "-m gives each precision its own N, and the launch line runs the planned trials" {
    alone 0 --dry-run --hosts 1 -m 24M -p 1 -q 1 --threads 1 --precision fp64,fp32 --json results.json
    mv out plan
    mv results.json planned.json
    jq -e -s 'map(.n | values) | .[1] > 1.2 * .[0]' planned.json
    has 1 '^# the launch will choose N or NB again' plan
    paste_line plan
    same "$(solves '.kind, .n, .nb')" "$(solves '.kind, .n, .nb' planned.json)"
    same "$(sed -n 's/^N  *:  *\([0-9]\)/\1/p' out | xargs)" "$(solves .n)"
    has 1 "^# +fp32 +[a-z]+ +$(solves 'select(.precision).n') .* $(trials .n) " out
}

@test "a dry run warns of BF16 below AVX-512, whichever option narrows the kernel" {
    local plan=(--dry-run --hosts 4 -n 1000 --precision "fp32,bf16") option
    local warning='^# warning: no host can run trial 2, since there is no bf16 on the'
    for option in --kernel --isa; do
        alone 0 "${plan[@]}" --backend native "$option" avx2
        has 1 "$warning native back end at avx2$" err
        alone 0 "${plan[@]}" --backend native "$option" avx512
        has 0 'no host can run' err
    done
    alone 0 "${plan[@]}" --backend blas --kernel avx512
    has 1 "$warning blas back end$" err
}

@test "a baseline in FP64 gives a mixed plan its hosts, but no rate" {
    made_up_baseline
    alone 0 --dry-run --hosts 512 -m 85% --baseline fleet.json --backend native --precision fp16
    # 85% of 512 x 768 GiB holds a bare FP32 matrix of order 9,472,100.
    has 1 '^# trial 1: N=9[34][0-9]{5} NB=[0-9]+ grid=32x32 precision=fp16 ' out
    has 1 '^# estimated duration: unknown: .* are in fp64, and say nothing of fp16$' out
    has 0 '^# expected' out
    has 1 '^# warning: no host can run trial 1, since there is no fp16 on the native back end$' err

    jq -c 'if .kind == "verdict" then . + {kind: "mxp_verdict", precision: "bf16"} else . end' fleet.json >mixed.json
    alone 0 --dry-run --hosts 512 -m 85% --baseline mixed.json --backend native --precision bf16
    has 0 '' err
    has 1 '^# expected rate, not a result: 2\.[5-9].. PFLOP/s' out
    has 1 '^# launch: mpirun -np 1024 .* -n 9[34][0-9]{5} -b .* --precision bf16$' out
}

@test "accept's plan for a baseline's hosts warns of a precision that none of them can have" {
    made_up_baseline
    plan_in() {
        jq -c --arg precision "$1" 'if .kind == "verdict" then . + {kind: "mxp_verdict", $precision} else . end' \
            fleet.json >mixed.json
        alone 0 accept --dry-run --hosts 512 --baseline mixed.json --backend native --precision "$1"
    }
    plan_in fp16
    has 1 '^# warning: no host can run these solves, since there is no fp16 on the native back end$' err
    plan_in bf16
    has 0 'no host can run' err
}
