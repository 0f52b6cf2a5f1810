#!/usr/bin/env bats
# The results file and its schema.

# shellcheck source=tests/cli/support.bash
source "$BATS_TEST_DIRNAME/support.bash"

@test "launches append, and records of every status fit the schema" {
    hpl_dat 'n=0 100 10000000'
    on 2 1 --json results.json
    cp results.json first.json
    hpl_dat threshold=1e-9
    on 2 2 --json results.json --backend blas
    hpl_dat threshold=0
    on 2 0 --json results.json
    alone 0 --json results.json --dry-run

    same "$(head -n 5 results.json)" "$(cat first.json)"
    same "$(jq -r '.status // .kind' results.json | paste -s -d ' ')" \
        "setup passed passed skipped 1 setup failed 2 setup unchecked 0 setup planned 0"
    same "$(jq -r .launch results.json | uniq -c | awk '{ print $1 }' | xargs)" "5 3 3 3"
    same "$(jq -r .launch results.json | sort -u | grep -cE '^[0-9a-f]{16}$')" 4
    same "$(judge <results.json | xargs -n 1 | uniq -c | xargs)" "14 valid"
    # What was not measured is null.
    same "$(trials '[.seconds, .gflops, .residual, .norms.x_inf] | map(values) | length')" \
        "4 4 0 4 3 0"
}

@test "the schema rejects bad records" {
    on 2 0 -n 100 --json results.json
    for fault in 'del(.kind)' '.format = 2' 'del(.gflops)' '.gflops = "fast"' '.seconds = -1' \
        '.status = "fine"' '.nb = 0' '.variant = "WX11C2R4"' 'del(.norms.x_one)' \
        'del(.ranks[1].seconds.swap)' '.kind = "setup"' '.residual = null' '.ranks = []' \
        '.status = "skipped"'; do
        jq -c "select(.kind == \"trial\") | $fault" results.json
    done >bad.json
    head -n 1 results.json | jq -c '.hosts = [], .started = "today"' >>bad.json
    tail -n 1 results.json | jq -c '.status = "passed", del(.launch), .launch = 7' >>bad.json
    same "$(judge <bad.json | tr ' ' '\n' | uniq -c | xargs)" "19 invalid"
}

@test "the manual names every field" {
    on 2 0 -n 100 --json results.json
    manual_names_every_field
}

@test "a trial's record agrees with the text, and with netlib's flop count and norms" {
    on 3 0 -n 1000 -b 64 -p 2 -q 1 --threads 1 --json results.json
    has_netlibs_norms
    read -r seconds gflops residual < <(trials '.seconds, .gflops, .residual')
    has 1 "^WR11C2R4 +1000 +64 +2 +1 +$(LC_ALL=C printf '%.2f +%.4e' "$seconds" "$gflops" |
        sed 's/e+/e./')$" out
    grep -F "$(LC_ALL=C printf '%.8e ...... PASSED' "$residual")" out
    same "$(trials '.gflops * .seconds * 1e9 | round')" 668166667
    same "$(trials '.ranks[] | .rank, .host')" "0 $HOSTNAME 1 $HOSTNAME"
}

@test "the setup record tells how the launch was made, without the job's secrets" {
    hpl_dat
    OMP_STACKSIZE=8M SHAKEDOWN_TOKEN=hidden OTHER=hidden on 2 0 --json results.json
    alone 0 --version
    same "$(head -n 1 results.json | jq -r '"shakedown \(.version)", .command_line[1:][], .input,
        (.hosts[] | .host, .ranks), .blas, .environment.OMP_STACKSIZE' | paste -s -d ' ')" \
        "$(cat out) --json results.json HPL.dat $HOSTNAME 2 null 8M"
    has 0 'hidden|precondition_transports' results.json
    same "$(head -n 1 results.json | jq -r '.build | to_entries[] | "\(.key): \(.value // "unknown")"')" \
        "$(cat err)"
}

@test "a line that an earlier job left torn does not spoil the next" {
    printf '{"format":1,"kind":"tri' >results.json
    on 2 0 -n 100 --json results.json
    same "$(tail -n +2 results.json | jq -r .kind | paste -s -d ' ')" "setup trial end"
}

@test "a rank's phases add up to the trial, and only those that happened have time" {
    on 2 0 -n 1000 -b 64 -p 1,2 -q 2,1 --threads 1 --json results.json
    same "$(trials '(.ranks[].seconds | add) / .seconds * 100 | round')" \
        "100 100 100 100"
    same "$(trials '.ranks[].seconds | [.panel, .swap, .update, .solve] | all(. > 0)')" \
        "true true true true"
    same "$(trials 'select(.q == 2).ranks[].seconds.broadcast > 0')" "true true"
}

@test "--json-detail hosts sums up the ranks, and its variable is not ignored in silence" {
    alone 0 -n 100 --threads 2 --json results.json --json-detail hosts
    same "$(trials '.json_detail, .ranks, .all_ranks.rank_count, .hosts[][:2][]')" \
        "hosts null 1 $HOSTNAME 2"
    SHAKEDOWN_JSON_DETAIL=hosts alone 0 -n 100 --dry-run
    has 1 '^# warning: SHAKEDOWN_JSON_DETAIL has no effect' err
    alone 0 -n 100 --dry-run -p 40 -q 40 --repeat 2 --json plan.json
    has 1 'consider --json-detail hosts' out
}
