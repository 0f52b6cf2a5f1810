#!/usr/bin/env bats
# run/shakedown.nhc under LBNL Node Health Check, whose source is in the folder $NHC.

# shellcheck source=tests/slurm/health.bash
source "$BATS_TEST_DIRNAME/health.bash"

# configure WORD...: nhc.conf has this one check. Sets `nhc`, the command.
configure() {
    local source
    source=$(cd "$top" && realpath -- "${NHC:?must name the folder of the source of NHC}")
    mkdir -p scripts
    install -D -t helpers "$source"/helpers/*
    ln -sf "$source/scripts/common.nhc" "$hooks/shakedown.nhc" scripts
    echo "* || $*" >nhc.conf
    nhc=("$source/nhc" -D "$PWD" -n nhc -l - "HELPERDIR=$PWD/helpers" "RESULTFILE=$PWD/state/status")
}

@test "as Slurm's health check, NHC drains a slow node with check's line, and resumes a good one" {
    configure check_shakedown "${too_slow[@]}"
    health_check 3 "${nhc[@]}"
    has 1 'Health check failed: .*slow.*below the floor' out
    same "$(node_state)" "drain NHC: $(sed -n 's/.*Health check failed: *//p' out)"
    configure check_shakedown "${quick[@]}"
    health_check 0 "${nhc[@]}"
    has 1 ': ok' out
    await node_is "idle none"
}

@test "the example nhc.conf drains a node that is slower than its baseline" {
    make_fast_baseline
    configure true
    # shellcheck disable=SC2094 # it reads the installed one
    example nhc.conf >nhc.conf
    exits 3 env SHAKEDOWN_BUDGET=4s "${nhc[@]}"
    [[ $(node_state) == "drain NHC: shakedown: slow: "*" below the baseline"* ]] ||
        { node_state && false; }
}

@test "a node with a job that sleeps is neither drained nor resumed, unless it last passed" {
    start_sleeping_job
    configure check_shakedown "${too_slow[@]}"
    health_check 0 "${nhc[@]}"
    has 1 ": busy: Slurm job $job is on this host" out
    same "$(sinfo --noheader --format=%E)" none

    scontrol update NodeName=node01 State=DRAIN Reason='NHC: slow'
    exits 0 "${nhc[@]}"
    exits 1 "${nhc[0]}" -f "${nhc[@]:1}"
    same "$(node_state)" "drng NHC: slow"

    stand_in 0 ok
    exits 0 env PROGRAM=./stand-in "${nhc[@]}"
    scontrol update NodeName=node01 State=DRAIN Reason='NHC: another check failed'
    exits 0 "${nhc[@]}"
    has 1 ': busy: ' out
    same "$(sinfo --noheader --format=%E)" none
}

@test "a refusal fails NHC, and neither drains nor resumes" {
    configure check_shakedown --baseline /nonexistent.json
    exits 1 "${nhc[@]}"
    has 1 '^ERROR: .*no verdict \(status 1\): .*/nonexistent.json' out
    configure check_shakedown "${quick[@]}" --json /dev/full
    exits 1 "${nhc[@]}"
    has 1 '^ERROR: .*cut short: the host passed, but ' out
    same "$(node_state)" "idle none"
    scontrol update NodeName=node01 State=DRAIN Reason='NHC: slow'
    exits 1 "${nhc[@]}"
    same "$(node_state)" "drain NHC: slow"
}

@test "a wrong answer and a hang drain too, and the line stays text" {
    local status
    configure PROGRAM=./stand-in check_shakedown
    for status in 2 4; do
        stand_in $status "$status $hostile"
        exits $status "${nhc[@]}"
        same "$(node_state)" "drain NHC: shakedown: $status $hostile"
    done
}

@test "twice the budget fits in NHC's time" {
    # shellcheck disable=SC2016
    stand_in 0 ok 'echo $SHAKEDOWN_BUDGET >>budgets'
    configure PROGRAM=./stand-in check_shakedown
    exits 0 "${nhc[@]}"
    exits 0 "${nhc[@]}" TIMEOUT=55
    same "$(xargs <budgets)" "10s 20s"
}
