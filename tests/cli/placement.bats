#!/usr/bin/env bats
# Placement under the real mpirun and the real OpenMP runtime.

# shellcheck source=tests/cli/support.bash
source "$BATS_TEST_DIRNAME/support.bash"

setup_file() {
    host=$(cd "$BATS_FILE_TMPDIR" && placed env)
    export host
}

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    cores=$(one_cpu_per_core | wc -w)
    ((cores >= 2)) || skip "needs two cores"
    last_cpu=${host##*[ ,-]}
}

# Prints the threads and CPUs of each rank, a line each, when started by the given command.
placed() {
    rm -f results.json
    "$@" "$program" -n 20 --backend native --json results.json >output
    jq -r 'select(.kind == "trial") | .ranks[] | "\(.threads) \(.cpus)"' results.json
}

# Open MPI 5 binds nothing if it may oversubscribe.
launch() {
    "${MPIRUN:-mpirun}" "$@"
}

@test "one rank takes the whole host, and says so" {
    [ "$(placed launch -np 1)" = "$host" ]
    [[ $TEST_MPI == mpich ]] || grep -q "^# .*widened" output # MPICH binds nothing
}

@test "libgomp's early pinning does not shrink the share" {
    [ "$(OMP_PROC_BIND=true placed env)" = "$host" ]
    [ "$(OMP_PLACES=cores placed launch -np 1)" = "$host" ]
}

@test "two ranks divide the host, bound or not" {
    shares=$(placed launch -np 2)
    [ "$(awk '{ threads += $1 } END { print threads }' <<<"$shares")" -eq "$cores" ]
    [ "$(cut -d ' ' -f 2 <<<"$shares" | sort -u | wc -l)" -eq 2 ]
    [ "$(OMP_PROC_BIND=true placed launch -np 2 --bind-to none)" = "$shares" ]
}

@test "a binding that was asked for is kept" {
    [[ $(placed launch -np 1 --bind-to core) == "1 "* ]]
    [[ $TEST_MPI == mpich || $(SHAKEDOWN_BIND=none placed launch -np 1) == "1 "* ]]
    [ "$(placed launch -np 1 taskset -c "$last_cpu")" = "1 $last_cpu" ]
}

@test "the launcher's CPUs are the limit, though it is not the parent" {
    [ "$(placed taskset -c "$last_cpu" "${mpirun[@]}" -np 1 timeout 600)" = "1 $last_cpu" ]
}

@test "OpenMP's limit on nesting takes no threads away" {
    [ "$(OMP_MAX_ACTIVE_LEVELS=0 placed env)" = "$host" ]
}
