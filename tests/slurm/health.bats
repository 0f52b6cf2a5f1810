#!/usr/bin/env bats
# check inside a job, run/slurm-check as a real Slurm's health check and epilog, and accept's lines
# that drain.

# shellcheck source=tests/slurm/health.bash
source "$BATS_TEST_DIRNAME/health.bash"

script=$hooks/slurm-check

# The node is drained, and the one line in `out` is the reason.
is_drained_as_slow() {
    has 1 '' out
    has 1 '^slow: .*below the floor' out
    same "$(node_state)" "drain shakedown: $(<out)"
}

@test "the health check leaves a good node in service, and drains a slow one with check's line" {
    alone 0 check "${quick[@]}" --json baseline.json
    health_check 0 "$script" "${quick[@]}" --baseline "$PWD/baseline.json" --tolerance 90%
    has 1 '^ok: .*baseline' out
    same "$(node_state)" "idle none"
    health_check 0 "$script" "${too_slow[@]}"
    is_drained_as_slow
}

@test "so does the epilog" {
    epilog 0 "$script" "${quick[@]}"
    has 1 '^ok: ' out
    await node_is "idle none"
    epilog 0 "$script" "${too_slow[@]}"
    is_drained_as_slow
}

@test "each part of the example slurm.conf drains a slow node, through the example script" {
    make_fast_baseline
    example slurm-epilog | sed "1a export SLURM_CONF=$SLURM_CONF SHAKEDOWN_BUDGET=4s" |
        install -D /dev/stdin etc/slurm/shakedown
    is_drained() { [[ $(node_state) == "drain shakedown: slow: "*" below the baseline"* ]]; }

    example slurm.conf | grep -v ^HealthCheck | cat "$BATS_FILE_TMPDIR/slurm.conf" - | reconfigure
    srun --quiet --mem=10 true
    await is_drained
    scontrol update NodeName=node01 State=RESUME
    await node_is "idle none"

    example slurm.conf | sed '/^Epilog/d; s/Interval=21600/Interval=5/' |
        cat "$BATS_FILE_TMPDIR/slurm.conf" - | reconfigure
    await is_drained
}

@test "a node with a job that sleeps is left alone, also in the epilog of another job" {
    start_sleeping_job
    health_check 1 "$program" check "${too_slow[@]}"
    has 1 "^busy: Slurm job $job is on this host" out
    health_check 0 "$script" "${too_slow[@]}"
    has 1 'not checked: node01 is allocated to a job' out
    if ((cores > 1)); then
        epilog 1 "$program" check "${too_slow[@]}"
        has 1 "^busy: Slurm job $job is on this host" out
        await node_is "drng Epilog error" # which is why the script ends with 0
        scontrol update NodeName=node01 State=RESUME
        epilog 0 "$script" "${too_slow[@]}"
        has 1 'not checked: node01 is allocated to a job' out
    fi
    same "$(squeue --noheader --format=%T) $(sinfo --noheader --format=%E)" "RUNNING none"
}

@test "the script leaves alone a job that has no process on the node" {
    salloc --quiet --no-shell --mem=10
    health_check 0 "$script" "${too_slow[@]}"
    has 1 'not checked: node01 is allocated to a job' out
}

@test "work outside Slurm is found by its load" {
    # shellcheck disable=SC2016
    health_check 0 /usr/bin/unshare --mount /bin/bash -c 'umount /proc/stat
        for cpu in $(seq "$(nproc)"); do while :; do :; done & done
        trap "kill $(jobs -p | xargs)" EXIT
        "$@"' - "$script" "${too_slow[@]}"
    has 1 '^busy: other work is using' out
    same "$(node_state)" "idle none"
}

@test "the job in which a user runs check does not count" {
    exits 0 srun --quiet "$program" check "${quick[@]}"
    has 1 '^ok: ' out
    submit --nodes=1 --exclusive --mem=0 --wrap "env -u SLURM_JOB_ID '$program' check ${too_slow[*]}"
    ends FAILED 3
}

@test "a refusal is reported, and drains nothing" {
    health_check 1 "$script" --baseline /nonexistent.json
    has 1 '^error: .*no verdict \(status 1\): .*/nonexistent.json' out
    await grep -q 'health_check failed.*/nonexistent.json' "$(dirname "$SLURM_CONF")/slurmd-node01.log"
    health_check 1 "$script" "${quick[@]}" --json /dev/full
    has 1 '^error: cut short: the host passed, but ' out
    epilog 0 /usr/bin/env PROGRAM=/nonexistent "$script"
    has 1 '^error: .*no verdict \(status 127\)' out
    await node_is "idle none"
}

@test "a wrong answer and a hang drain too, and the line stays text" {
    local status
    for status in 2 4; do
        stand_in $status "$hostile"
        exits 0 env PROGRAM=./stand-in "$script"
        same "$(node_state)" "drain shakedown: $hostile"
        scontrol update NodeName=node01 State=RESUME
    done
}

@test "the script resumes no node, and keeps an administrator's reason, even one given meanwhile" {
    stand_in 3 slow "scontrol update NodeName=node01 State=DRAIN Reason='new fan'"
    exits 0 env PROGRAM=./stand-in "$script"
    same "$(node_state)" "drain new fan"
    exits 0 "$script" "${quick[@]}"
    has 1 'not checked: node01 is out of service: new fan' out
    same "$(node_state)" "drain new fan"
}

@test "a shell and scontrol take accept's line that drains, and users' text stays text" {
    local accept=(accept -n 300 --threads 1 --hosts-only --tolerance 90%)
    alone 0 "${accept[@]}" --json results.json
    # shellcheck disable=SC2016
    local release='it'\''s "a" $(touch ran) `touch ran` \ $HOME'
    jq -c --arg release "$release" '(.. | objects | select(has("linux")).linux) = $release' \
        results.json >baseline.json
    alone 3 "${accept[@]}" --baseline baseline.json --min-host-gflops 1e9
    sed -n 's/^# to drain: //p' out | sh -e
    [[ $(node_state) == "drain shakedown: slow: "*"below the floor"*"$release"* ]] ||
        { node_state && false; }
    [ ! -e ran ]
}
