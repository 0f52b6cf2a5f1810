#!/usr/bin/env bats
# accept --dry-run and accept FILE, on one host.
# bats file_tags=one_cpu

# shellcheck source=tests/cli/accept.bash
source "$BATS_TEST_DIRNAME/accept.bash"

@test "a dry run plans for many hosts, and leaves nothing that passes for an acceptance" {
    mkdir state && touch state/stop
    alone 0 "${usual[@]}" --dry-run --hosts 100000 -b 16 --duration 2h --checkpoint state
    has 1 '^# stage host: 100000 hosts, each by itself: N=200 NB=16 grid=1x1 ' out
    has 1 '^# stage system: 100000 hosts as one system: N=63246 NB=16 grid=250x400 ' out
    has 1 '^# stage burn-in: .*: 2 h$' out
    same "$(tail -n 1 out)" "# dry run: nothing was tested, and no host was judged"
    has 0 '^[^#]|verdict|accepted' out err
    same "$(ls state) $(jq -r '.kind + ":\(.status)"' results.json | xargs)" \
        "stop trial:planned trial:planned end:0"
    all_records_are_valid
    alone 0 report results.json
    has 0 '[Vv]erdict|[Aa]ccept|[Dd]ied' out
    alone 1 accept --dry-run --baseline results.json
    only_error "none of accept or check"
}

@test "SHAKEDOWN_DRY_RUN fools neither a script nor the job script" {
    export SHAKEDOWN_DRY_RUN=1
    alone 1 "${usual[@]}" --hosts-only --rpeak 10
    has 1 '^# warning: SHAKEDOWN_DRY_RUN is set, so nothing was tested' err
    has 1 '^# warning: --rpeak has no effect' err
    has 0 'stage system' out

    # shellcheck disable=SC2016
    printf '%s\n' '#!/bin/bash' 'while [[ $1 == --* ]]; do shift; done; exec "$@"' >srun
    chmod +x srun
    export PATH=$PWD:$PATH SLURM_JOB_ID=7 PROGRAM=$program
    exits 3 "$top/run/accept.sbatch" -n 100 --threads 1 --min-gflops 1e9
    has 1 'SHAKEDOWN_DRY_RUN is ignored' err
}

@test "a burn-in that cannot fit in the job gets a warning at the start" {
    export SLURM_JOB_START_TIME=1000 SLURM_JOB_END_TIME=1001
    alone 0 "${usual[@]}" --duration 1s
    has 1 "^# warning: the job's time limit of 1 s is too short for a --duration of 1 s" err
    alone 0 "${usual[@]}" --duration 2h --dry-run
    has 0 "job's time limit" err
    # It would fit, but for the time that the verdict needs.
    SLURM_JOB_END_TIME=1003 alone 0 "${usual[@]}" --duration 2s
    has 1 "job's time limit of 3 s" err
    SLURM_JOB_END_TIME=4600 alone 0 "${usual[@]}" --duration 1s
    has 0 "job's time limit" err
}

@test "the system solves a named file, and no other" {
    hpl_dat n=300 nb=24 q=1 pmap=1 depth=2 device=8
    alone 0 "${usual[@]}" HPL.dat --rpeak 1000
    same "$(trials '"\(.stage):\(.n):\(.variant):\(.guard)"')" \
        "host:200:WR11C2R4:true system:300:WC21C2R4:true"
    same "$(head -n 1 results.json | jq -r .input)" HPL.dat
    has 1 '^# against the peak: [0-9.]+% of Rpeak' out
    has 1 'its output device is not used' err
    [[ ! -e HPL.out ]]
    all_records_are_valid

    hpl_dat n=3000 p=2 q=4
    alone 0 accept HPL.dat -n 200 --dry-run --hosts 4
    has 1 '^# stage host: 4 hosts, each by itself: N=200 NB=.* grid=1x2 ' out
    has 1 '^# stage system: 4 hosts as one system: N=3000 NB=32 grid=2x4 ' out

    echo "not an input file" >HPL.dat
    alone 0 accept --dry-run --baseline results.json --hosts 4 --threads 1
    has 1 '^# stage system: 4 hosts as one system: N=' out
    has 1 '^# suggested time limit.*: --time=00:10:00$' out
}

@test "a file that cannot be used is refused before anything is written" {
    hpl_dat 'n=100 200' q=1
    alone 1 "${usual[@]}" HPL.dat
    only_error "HPL.dat: expected one trial, found 2"
    alone 1 "${usual[@]}" HPL.dat --hosts-only
    only_error "an input file needs the system's solve"
    [[ ! -e results.json ]]
}
