#!/usr/bin/env bats
# The commands, placement, memory and the ceiling under a real srun.

# shellcheck source=tests/slurm/slurm.bash
source "$BATS_TEST_DIRNAME/slurm.bash"

solve=(-n 200 --json results.json)

# The threads and CPUs of each rank in results.json, a line each.
placed() {
    jq -r 'select(.kind == "trial") | .ranks[] | "\(.threads) \(.cpus)"' results.json
}

# is_kept THREADS "SRUN'S OPTIONS": each rank has so many threads, on the CPUs that Linux shows for a
# task of such a step.
is_kept() {
    step 0 "$2" "${solve[@]}"
    # shellcheck disable=SC2086
    same "$(placed)" "$(srun --label $2 grep Cpus_allowed_list /proc/self/status </dev/null |
        sort -n | awk -v threads="$1" '{ print threads, $3 }')"
}

@test "srun runs an HPL.dat, with netlib's answer" {
    hpl_dat 'n=100 1000' 'p=1 2' 'q=2 1'
    step 0 "-n 2" --json results.json
    has 4 PASSED out
    has 0 '^[^#]|^# error' err
    has_netlibs_norms
    same "$(trials '.ranks | length')" "2 2 2 2"
    same "$(records setup '.environment.SLURM_JOB_NODELIST')" node01
}

@test "srun returns the program's status" {
    hpl_dat threshold=1e-9
    step 2 "-n 2"
    hpl_dat q=3
    step 1 "-n 2"
    has 1 '^# error: the grid 1 x 3 needs 3 ranks' err
}

@test "doctor and accept run, and name the host as Slurm does" {
    step 0 "-n 2" doctor "${solve[@]}"
    same "$(records doctor '.host, .status, .threads')" "node01 passed 2"
    step 0 "-n 2" accept "${solve[@]}"
    same "$(records verdict '.accepted, .hosts[].status')" "true ok"
    step 3 "-n 2" accept "${solve[@]}" --min-host-gflops 1e9
    has 1 "^# for Slurm: --exclude='node01'$" out
    exits 1 srun --exclude="$(records verdict .exclude)" --immediate true
    has 1 'Unable to allocate resources' err
}

@test "tune's launch line runs as it is, on the CPUs that it was tuned on" {
    step 0 "-n 1 -c $((2 * core_cpus))" tune -n 32 -b 2,4 --budget 1h
    exits 0 bash -c "$(sed -n 's/^# launch: \(srun .*\)/\1 --json results.json/p' out)"
    same "$(trials '.status, .threads')" "passed 2"
    step 0 "-n 2" tune -n 32 -b 2 -p 1 -q 2 --budget 1h -o two.dat
    exits 0 bash -c "$(sed -n 's/^# launch: \(srun .*\)/\1 --json results.json/p' out)"
    same "$(trials '.status, .p * .q')" "passed 2"
}

# Some builds of MPI give up by themselves, and others start each task alone.
@test "tasks that MPI cannot connect give no result" {
    for command in run doctor accept; do
        step 1 "--mpi=none -n 2" $command "${solve[@]}"
        grep -E 'error occurred in MPI_Init|^# error: srun started 2 tasks that MPI did not' err
        [ ! -e results.json ]
    done
}

@test "threads follow -c, --exact and --cpu-bind" {
    is_kept 1 "-n 1"
    is_kept 1 "-n 2 -c $core_cpus"
    is_kept 2 "-n 1 -c $((2 * core_cpus))"
    is_kept 1 "-n 2 --exclusive --cpu-bind=map_cpu:1,0"
    rm results.json
    exits 0 salloc --exclusive srun --mpi=pmix -n 1 --exact "$program" "${solve[@]}"
    same "$(trials .threads)" 1
}

@test "tasks that Slurm leaves unbound divide the host" {
    step 0 "-n 2 --exclusive --cpu-bind=none" "${solve[@]}"
    same "$(trials '[.ranks[].threads] | add')" "$cores"
    same "$(trials '.ranks[0].cpus != .ranks[1].cpus')" true
}

@test "a job of one core keeps off another job's, under srun, mpirun and no launcher" {
    sbatch --quiet -n 1 --mem=100 --wrap 'grep Cpus_allowed_list /proc/self/status >other; sleep 1h'
    await test -s other
    is_kept 1 "-n 1"
    local free
    free=$(placed)
    [[ ${free#* } != "$(cut -f 2 other)" ]]
    for launcher in "${mpirun[*]} -np 1" ""; do
        rm results.json
        submit -n 1 --wrap "$launcher $program ${solve[*]}"
        ends COMPLETED 0
        same "$(placed)" "$free"
    done
}

@test "-m keeps within a size that Slurm enforces by polling" {
    step 0 "-n 2 --mem=400M" -m 200M --duration 4s --json results.json
    same "$(trials .status | xargs -n 1 | uniq)" passed
    exits 137 srun --mpi=pmix -n 2 --mem=100M "$program" -m 200M --duration 1h
    grep -q 'exceeded memory limit' err
}

@test "the ceiling holds, and the binding outlives the program's restart" {
    grep -qw avx2 /proc/cpuinfo || skip "no ceiling would restart it"
    OMP_PROC_BIND=true step 0 "-n 1 -c $((2 * core_cpus))" "${solve[@]}" --isa sse4.2
    same "$(trials '.isa, .threads')" "sse4.2 2"
    needs_blas_at sse4.2
    step 0 "-n 2" -n 1000 --json results.json --isa sse4.2 --isa-audit --backend native,blas
    same "$(records setup '.ceiling.layers[].status')" "enforced enforced enforced enforced"
    same "$(trials '.audit | .breaches, .watched > 0')" "0 true 0 true"
    has_netlibs_norms
}
