#!/usr/bin/env bats
# Results files that version 1.0.0 wrote, on pretend hosts. Every later version must open them whole,
# so they never change. report.bats has those of earlier versions.

# shellcheck source=tests/cli/report.bash
source "$BATS_TEST_DIRNAME/report.bash"

stored=$top/tests/data/results-1.0.0

@test "the stored results have every kind of record, and the schema takes them all" {
    cat "$fixture" "$mxp_fixture" "$stored"/*.json >results.json
    same "$(jq -r .kind results.json | sort -u)" \
        "$(jq -r '.. | .kind? | objects | .const | strings' "$top/doc/results.schema.json" | sort -u)"
    same "$(judge <results.json | xargs -n 1 | sort -u)" valid
}

@test "each opens with its outcome and all of its solves, as a table, as CSV and as a page" {
    local file output solves
    for file in "$stored"/*.json; do
        for output in out.csv out.html; do
            alone 0 report "$file" -o $output
            has 0 '' out err
        done
        solves=$(jq -s 'map({trial: 1, mxp: 1, solves: .count, mxp_solves: .count}[.kind] // 0) | add' "$file")
        has "$solves" ',"(trial|mxp)",' out.csv
        alone 0 report "$file"
        has 0 '' err
        echo "${file##*/}: $(head -n 1 out)" >>found
    done
    same "$(LC_ALL=C sort found)" "accept.json: Accepted
check.json: node01 passed its check
doctor.json: Checks only, no score
hosts.json: Accepted
mismatch.json: Best score 0.3968 GFLOP/s
mxp-hosts.json: Accepted (HPL-MxP, precision fp32)
preview.json: Best score 164.1 GFLOP/s
run.json: Best score 71.17 GFLOP/s
stopped.json: Cut short: no score, 28.7% done"
}

@test "those of accept and check serve as baselines" {
    local each
    for each in accept:106.1 check:148.6 hosts:110.0; do
        alone 0 --dry-run --hosts 2 -n 1000 --baseline "$stored/${each%:*}.json"
        has 1 "^# the estimate rests on the baseline's .* at ${each#*:} GFLOP/s" out
    done
}
