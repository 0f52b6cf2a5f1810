#!/usr/bin/env bats
# The warnings that run takes from doctor.
# bats file_tags=one_cpu

# shellcheck source=tests/cli/doctor.bash
source "$BATS_TEST_DIRNAME/doctor.bash"
# shellcheck source=tests/cli/ceiling.bash
source "$BATS_TEST_DIRNAME/ceiling.bash"

@test "run warns of load, unless its trials are too small to have a score" {
    taskset -c "${own_cpus[0]}" timeout 60 sh -c 'while :; do :; done' 3>&- &
    exits 0 taskset -c "${own_cpus[0]}" "$program" -n 999
    has 0 '' err
    exits 0 taskset -c "${own_cpus[0]}" "$program" -n 1000
    kill $!
    has 1 "^# warning: background load on host $HOSTNAME: other work kept " err
}

@test "run warns of idle cores, of overlap, and of crowding only once" {
    use_all_cpus
    export HWLOC_SYNTHETIC='core:4 pu:2'
    alone 0 -n 1000 --threads 1
    has 1 '^# warning: idle cores on host .*: no thread runs on 3 of its 4 cores' err
    mpirun+=(--bind-to none)
    on 2 0 -n 1000 --threads 1 --bind none
    has 1 '^# warning: overlapping bindings ' err
    on 2 0 -n 1000 --threads 9 --bind none
    has 1 'overlapping|share CPUs' err
}

@test "run warns of a BLAS below the processor's level, unless a ceiling holds it there" {
    needs_level avx2
    export OPENBLAS_CORETYPE=Nehalem
    alone 0 -n 1000 --backend blas
    has 1 "^# warning: a BLAS below the processor's level on host $HOSTNAME: " err
    alone 0 -n 1000 --backend blas --isa sse4.2
    has 0 'BLAS below' err
}

@test "run warns of a host's governor, swap and memory, in lines that no parser trips on" {
    misconfigure_host node2
    on_hosts 3 0 -n 1000
    has 1 '^# warning: memory that differs on host node2: it has 1.00 GiB, ' err
    has 2 '^# warning: (swap in use|a power-saving governor) on host ' err
    has 0 '^[^#]|WR|WC|PASSED|FAILED|Finished|HPLinpack|_oo/|T/V| Gflops' err
}
