#!/usr/bin/env bats
# Nothing relies on MPI's buffering or on long messages: each command, on tests/data/strict_mpi.c.
# `make test-strict` runs all the other tests on it too.
# bats file_tags=one_cpu

# shellcheck source=tests/cli/watchdog.bash
source "$BATS_TEST_DIRNAME/watchdog.bash"

program=$(dirname "$program")/tests/strict/shakedown

@test "every broadcast and depth gives netlib's norms, by each swap, and with the guard or the window" {
    local extras=(--guard --shm=window)
    for swap in 0 1; do
        hpl_dat n=100 nb=24 'p=1 2 4' 'q=4 2 1' 'bcast=0 1 2 3 4 5' 'depth=0 1 2' swap=$swap
        on 4 0 --threads 1 --watchdog 10m "${extras[swap]}" --json results.json
        has 54 PASSED out
    done
    has_netlibs_norms
}

@test "accept, with doctor's tests and long vectors in its check, gives a verdict" {
    small_hosts
    across "2 1" 0 "$program" accept -n 700 --threads 1 --tolerance 99.999% --json results.json
    same "$(tail -n 1 out)" "# verdict: accepted"
}

@test "a signal stops a solve" {
    trip USR1 panel 0 3
    wired_on 4 4 -n 1000 -b 32 --guard
    same "$(trials .status)" stopped
}

@test "the watchdog names a stopped rank" {
    watchdog_may_name 1
    trip STOP panel 0 1
    wired_on 3 4 -n 1000 -b 32 --watchdog "${limit}s"
    same "$(faults '[.cause, .ranks[].rank]')" '["silent",1]'
}

@test "this MPI does hold a send and a broadcast back, and refuses a long message" {
    cat >probe.c <<'C'
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
long comm_message_limit(void) { return 0; }
int main(int count, char **words)
{
    static char data[2][8000];
    int rank, sent = 0, spread = 0;
    MPI_Request send, broadcast;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    if (rank == 0) {
        MPI_Isend(data[0], atoi(words[1]), MPI_BYTE, 1, 0, MPI_COMM_WORLD, &send);
        MPI_Ibcast(data[1], 8, MPI_BYTE, 0, MPI_COMM_WORLD, &broadcast);
        for (int i = 0; i < 100; i++) {
            MPI_Test(&send, &sent, MPI_STATUS_IGNORE);
            MPI_Test(&broadcast, &spread, MPI_STATUS_IGNORE);
        }
        MPI_Abort(MPI_COMM_WORLD, 10 + sent + 2 * spread);
    }
    MPI_Recv(data[0], 1, MPI_BYTE, 0, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}
C
    mpi=$(ldd "$program" | awk '$1 ~ /^libmpi(ch)?\.so/ { print $3 }')
    "${mpicc[@]}" probe.c "${program%/*}/libstrict.so" "-Wl,-rpath,${mpi%/*}" -o probe
    exits 10 "${mpirun[@]}" -np 2 ./probe 8
    run timeout 60 "${mpirun[@]}" -np 2 ./probe 5001
    [[ $output == *"strict MPI: a send of 5001 bytes"* ]]
    ldd "$program" | grep -m 1 -E 'libstrict|libmpi' | grep libstrict
}
