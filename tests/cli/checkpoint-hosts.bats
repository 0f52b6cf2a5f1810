#!/usr/bin/env bats
# accept --checkpoint carries on without a host, by hand under mpirun, on pretend hosts.
# bats file_tags=one_cpu

# shellcheck source=tests/cli/watchdog.bash
source "$BATS_TEST_DIRNAME/watchdog.bash"
# shellcheck source=tests/cli/gpu.bash
source "$BATS_TEST_DIRNAME/gpu.bash"

small_hosts
usual=(accept -n 200 --tolerance 99.999% --duration 1s --checkpoint state)

records() {
    jq -r "select(.kind == \"$1\") | $2" results.json | paste -s -d ' '
}

# on_only "NUMBERS" RANKS STATUS COMMAND...: on these of the hosts node1, node2 and so on.
on_only() {
    local hosts="" number
    needs_namespaces
    for number in $1; do
        hosts+=,node$number:${own_cpus[0]}:$2
    done
    exits "$3" "${as_root[@]}" "$top/tests/fake-hosts" "${hosts#,}" "${@:4}"
}

@test "when rank 0 hangs, there is no verdict until a launch has carried on without its host" {
    mkdir state
    watchdog_may_name 0
    trip STOP solved 3 0
    wired_hosts "1 1 1" 4 "${usual[@]}" --watchdog "${limit}s"
    has 0 'verdict:|"kind":"verdict"' out err results.json
    has 1 '^# to carry on, start accept again' err
    same "$(ls state/silent)" node1

    local again=("$program" "${usual[@]}" --threads 1 --json results.json)
    on_only "2 4" 1 1 "${again[@]}"
    only_error "--checkpoint 'state': host node4 was not in the first launch"
    on_only "3 2" 1 4 "${again[@]}"
    has 1 '^# verdict: not accepted: 1 host is silent; 1 launch died$' out
    has 1 "^# for Slurm: --exclude='node1'" out
    same "$(records verdict '.hosts | sort_by(.host)[] | .status')" "silent ok ok"
    for host in node1 node2 node3; do
        same "$(records verdict ".hosts[] | select(.host == \"$host\").solves")" "$(records trial \
            "select((.stage | test(\"^host\")) and .ranks[0].host == \"$host\") | 1" | wc -w)"
    done
    same "$(records progress 'select(.round > 0).round')" "$(seq -s ' ' "$(records progress .round | awk '{ print $NF }')")"
    all_records_are_valid
}

# Rank 3's items pass through rank 2, which hangs in the gather of the system's records.
@test "a host that hangs in the middle of a tree is named, and the one below it is not" {
    mkdir state
    watchdog_may_name 2
    trip STOP tree 2 2
    wired_hosts "1 1 1 1" 4 "${usual[@]}" --watchdog "${limit}s"
    same "$(ls state/silent)" node3
    touch state/stop
    alone 4 "${usual[@]}" --threads 1 --json results.json
    same "$(records verdict '.hosts | sort_by(.host)[] | .status, .solves')" "ok 1 ok 1 silent 1 ok 1"
}

@test "results that come in while a host hangs are saved before the launch is killed, even to a slow disk" {
    mkdir state
    shim slow.so slow_fsync
    watchdog_may_name 2
    trip STOP solved 0 2
    wired[1]+=":$PWD/slow.so"
    wired_hosts "1 1 1" 4 "${usual[@]}" --watchdog "${limit}s"
    touch state/stop
    alone 4 "${usual[@]}" --threads 1 --json results.json
    same "$(records verdict '.hosts | sort_by(.host)[] | .status, .solves')" "ok 1 ok 1 silent 0"
}

@test "after a lost GPU, the other hosts' GPUs keep their places in the verdict" {
    simulate 1
    mkdir state
    local accept=("$program" accept -n 200 --threads 1 --tolerance 99.999% --checkpoint state --json results.json)
    # shellcheck disable=SC2016
    on_only "1 2 3" 1 4 env SIMULATED_FAILURE=cusolverDnXgetrf:7 \
        sh -c '[ "$(uname -n)" = node1 ] || unset SIMULATED_FAILURE; exec "$@"' - "${accept[@]}"
    on_only "2 3" 1 4 "${accept[@]}"
    same "$(records verdict '.hosts | sort_by(.host)[] | .status == "silent", .gpus[].new_throttles > 0')" \
        "true false false true false true"
    has 1 ' node1 .* silent +it stopped .*: a call to its GPU failed$' out
}

# mock COMMAND LINE...
mock() {
    printf '%s\n' '#!/bin/bash' "${@:2}" >"$1"
    chmod +x "$1"
}

# A job on the nodes a, b and c, which all answer. Its srun runs ./probe or ./launch.
mock_slurm() {
    mock scontrol 'printf "a\nb\nc\n"'
    mock squeue
    # shellcheck disable=SC2016
    mock srun '[[ $1 == --mpi=none ]] && exec ./probe "$@" || exec ./launch'
    mock probe ./scontrol
    mock launch 'exit 137'
    rm -rf state
    mkdir -p state/silent
}

job_exits() {
    PATH=$PWD:$PATH PROGRAM=true RELAUNCHES=${RELAUNCHES:-0} exits "$1" "$top/run/accept.sbatch" --checkpoint state
}

# shellcheck disable=SC2016
@test "the job script tells accept the time limit if Slurm does not" {
    mock_slurm
    mock squeue '[[ $SLURM_TIME_FORMAT == %s && $* == *"%S %e" ]] && echo 1000 4600'
    mock launch 'echo "$SLURM_JOB_START_TIME $SLURM_JOB_END_TIME" >limit; echo 0 >state/status'
    SLURM_JOB_END_TIME='' job_exits 0
    same "$(<limit)" "1000 4600"
    rm state/status
    SLURM_JOB_START_TIME=1 SLURM_JOB_END_TIME=2 job_exits 0
    same "$(<limit)" "1 2"
}

# blamed EVENT...: the nodes that the job script names after these lines of srun. "pause" is a second.
blamed() {
    mock_slurm
    # shellcheck disable=SC2016
    mock launch 'echo saved >state/state' 'while read -r line; do [[ $line == pause ]] && sleep 1 || echo "srun: $line" >&2; done <events'
    printf '%s\n' "$@" >events
    [[ -z ${before-} ]] || echo "$before" >state/silent/c
    job_exits 4 >/dev/null || true
    ls state/silent
}

@test "the job script names the first rank to die only if it died by itself" {
    local abort="Job step aborted" a="error: a: task 0:" b="error: b: task 1:"
    same "$(blamed "$a Killed" "error: a: task 3: Aborted" pause "$abort" "$b Killed")" a
    same "$(blamed "$b Bus error (core dumped)" "$a Aborted" "$abort")" b
    same "$(blamed "$a Killed" "$b Killed" "$abort")" ""
    same "$(blamed "$a Killed" pause "$b Killed")" ""
    same "$(blamed "$abort" "$a Killed" pause "$b Aborted")" ""
    same "$(blamed "$a Aborted" "$b Segmentation fault")" ""
    same "$(blamed "$a Segmentation fault" "$b Segmentation fault")" ""
    has 2 '^srun: ' err
}

# shellcheck disable=SC2016
@test "a crash as MPI starts names its node only if it recurs there" {
    # crashes STATUS NODE...: each launch in turn crashes on that node, and then one is accepted.
    crashes() {
        mock_slurm
        printf '%s\n' "${@:2}" >turns
        mock launch 'read -r node <turns || { echo 0 >state/status; exit; }' 'sed -i 1d turns' \
            'echo "srun: error: $node: task 1: Segmentation fault" >&2' 'exit 139'
        job_exits "$1"
    }
    RELAUNCHES=2 crashes 0 b c
    has 2 'died as it started; trying again' err
    same "$(ls state/silent)" ""
    RELAUNCHES=1 crashes 139 b c
    same "$(ls state/silent)" ""
    RELAUNCHES=1 crashes 4 b b
    same "$(ls state/silent)" b
}

@test "a crash that follows a rank to another node does not name that node too" {
    local before="a rank on it was the first to die (task 0: Segmentation fault)"
    same "$(blamed "error: a: task 0: Segmentation fault (core dumped)")" c
    same "$(blamed "error: b: task 1: Segmentation fault" | xargs)" "b c"
}

# shellcheck disable=SC2016
@test "a controller that is down for a while gets no node named" {
    mock_slurm
    mock probe '[[ $* != *--nodelist=c* ]] || touch back' '[[ $* == */bin/true && -e back ]]'
    job_exits 137
    mock squeue 'echo kept'
    mock probe 'printf "a\nb\nc\n"'
    mock scontrol '[[ $3 != kept ]] && ./probe'
    job_exits 137
    same "$(ls state/silent)" ""

    mock probe 'printf "a\nc\n"'
    mock scontrol 'printf "a\nb\nc\n"'
    job_exits 4
    same "$(ls state/silent)" b
}

@test "the job has its launch's status if the checkpoint's disk is full, or its folder is removed" {
    mock_slurm
    mock launch ': >state/status' 'exit 3'
    job_exits 3
    mock_slurm
    echo saved >state/state
    mock launch 'rm -r state'
    job_exits 0
}
