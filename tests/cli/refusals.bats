#!/usr/bin/env bats
# What cannot be done gets one message and the right status, and loses nothing.
# bats file_tags=one_cpu

# shellcheck source=tests/cli/support.bash
source "$BATS_TEST_DIRNAME/support.bash"

# refused PATTERN ARGUMENT...: on two ranks, with the files of an earlier run left as they were.
refused() {
    echo earlier | tee HPL.out >results.json
    on 2 1 --json results.json "${@:2}"
    only_error "$1"
    same "$(cat HPL.out results.json)" $'earlier\nearlier'
}

# ---- Before anything runs ----

@test "a missing input says how to get one" {
    refused 'cannot read HPL.dat: No such file.*run/HPL.dat.*-n or -m'
    refused 'cannot read \.: Is a directory' .
}

@test "unreadable input is named by file and line" {
    hpl_dat device=8 n=100k
    refused 'HPL.dat:6: expected N, .*, found "100k"$'
    hpl_dat device=8 n=10,000
    refused 'HPL.dat:6: expected N, found "10,000"'
    hpl_dat device=8
    head -n 27 HPL.dat >short.dat
    refused 'short.dat:28: expected .*, found the end of the file$' short.dat
    iconv -t UTF-16 HPL.dat >wide.dat
    refused 'wide.dat:1: .*UTF-16' wide.dat
}

@test "a bad option or variable is named" {
    hpl_dat device=8
    refused 'unknown option "--sizes"' --sizes 100
    refused '-b: expected .*, found "0"$' -b 0
    SHAKEDOWN_THREADS=many refused 'SHAKEDOWN_THREADS: expected .*, found "many"$'
    refused 'both set N' -n 100 -m 1G
    refused 'no N fits' HPL.dat -m 1K
}

@test "too few ranks: both numbers, though an earlier grid would fit" {
    hpl_dat device=8 'p=1 2' 'q=2 3'
    refused 'the grid 2 x 3 needs 6 ranks, but this launch has 2; .*mpirun -np 6'
}

@test "input past the limits is refused at once" {
    refused '/dev/zero: expected at most 1048576 bytes' /dev/zero
    hpl_dat device=8 "n=$(seq -s ' ' 1001)" "nb=$(seq -s ' ' 1000)"
    refused 'at most 1000000 trials, found 1001000'
    hpl_dat device=8 n=100000001
    refused 'HPL.dat:6: expected N, a whole number from 0 to 100000000'
}

# What each task of srun -n 2 sees when MPI does not connect them: it is a world of one rank.
srun_task() {
    exits "$2" env SLURM_STEP_ID=0 SLURM_STEP_NUM_TASKS=2 SLURM_NTASKS=2 SLURM_PROCID="$1" \
        "$program" "${@:3}"
}

@test "unconnected tasks of srun are recognised, and only the first speaks" {
    hpl_dat device=8
    srun_task 0 1
    only_error 'needs 2 ranks, but this launch has 1; srun started 2 tasks .* srun --mpi=pmix'
    srun_task 1 1
    has 0 '' out err
    srun_task 0 1 -n 100
    only_error 'srun started 2 tasks'
    [ ! -e HPL.out ]
}

@test "unconnected tasks of srun each run a grid of 1 x 1 that was asked for" {
    hpl_dat q=1
    srun_task 1 0
    has 1 PASSED out
}

@test "an output that cannot be opened is refused, and no file is made or emptied" {
    hpl_dat device=8 file=absent/HPL.out
    refused "cannot write the output file 'absent/HPL.out': No such file"
    hpl_dat device=8
    refused "cannot write the results file 'absent/r.json': No such file" --json absent/r.json
    rm HPL.out
    on 2 1 --json .
    only_error "results file '.': Is a directory"
    [ ! -e HPL.out ]
}

@test "no output may be the input or the other output" {
    hpl_dat device=8
    cp HPL.dat original
    refused "--json '\./HPL.out' is the output file" --json ./HPL.out
    refused 'found the input file' --json ./HPL.dat
    cmp HPL.dat original
    hpl_dat device=8 file=./HPL.dat
    cp HPL.dat original
    refused 'HPL.dat:3: .* the input file itself'
    cmp HPL.dat original
}

# ---- Memory ----

# Makes the program's ranks find a host of 64 MiB, with 16 MiB available.
small_host() {
    printf '%s kB\n' 'MemTotal: 65536' 'MemAvailable: 16384' >meminfo
    library small_host -ldl <<'C'
#include <dlfcn.h>
#include <stdio.h>
#include <string.h>
FILE *fopen(const char *path, const char *mode)
{
    FILE *(*next)(const char *, const char *) = dlsym(RTLD_NEXT, "fopen");
    return next(strcmp(path, "/proc/meminfo") == 0 ? "meminfo" : path, mode);
}
C
    preload small_host.so
}

@test "a trial too large for a host is skipped, with the largest N that fits" {
    small_host
    on 2 1 -n 2000,100 -b 32 --threads 1 --json results.json
    has 1 '^# error' err
    has 1 "skipped N=2000 NB=32 grid=1x2: host $HOSTNAME needs .* has 16.00 MiB available; " err
    has 1 '^Finished      2 tests' out
    has 1 '^ +1 tests skipped' out
    same "$(trials '.status, .gflops > 0')" "skipped false passed true"

    largest=$(sed -n 's/.*the largest N that fits is //p' err)
    # Both ranks count: 16 MiB hold a bare matrix of order 1448.
    ((largest > 1000 && largest < 1448))
    rm results.json
    on 2 1 -n "$largest,$((largest + 1)),$((largest + 16))" -b 32 --threads 1 --json results.json
    same "$(trials .status)" "passed passed skipped"
    same "$(trials '.total_memory_bytes / 16777216 | . > 0.97 and . < 0.99')" "true true false"
}

@test "-m takes its share of the host's memory, for all of its ranks together" {
    small_host
    on 2 0 -m 20% -b 32 --threads 1 --json results.json
    on 2 0 -m 12.8M -b 32 --threads 1 --json results.json
    same "$(trials '.total_memory_bytes / 1048576 | . > 11.8 and . <= 12.8')" "true true"
    same "$(trials .status)" "passed passed"
}

@test "a skip is also noted in the output file" {
    hpl_dat device=8 n=100000000
    on 2 1
    has 1 '^# error: skipped N=100000000 ' err
    has 1 '^# skipped N=100000000 .* the largest N that fits is [0-9]+$' HPL.out
}

# ---- Results that cannot be written, and which status wins ----

@test "a full disk under one output gives status 4, and the other is kept" {
    on 2 4 -n 64,100 --json /dev/full
    has 1 '^# error' err
    has 1 '^# error: cannot write to /dev/full: No space left' err
    has 2 PASSED out

    hpl_dat device=8 file=/dev/full 'n=64 100'
    on 2 4 --json results.json
    has 1 '^# error' err
    same "$(trials .status)" "passed passed"
}

@test "a sweep whose results have nowhere to go ends" {
    # shellcheck disable=SC2016
    exits 4 bash -o pipefail -c '"$0" -n 900 --repeat 1000000 | head -n 1 >first' "$program"
    only_error 'cannot write to standard output: Broken pipe'
}

@test "wrong comes before cut short, and that before skipped" {
    hpl_dat 'n=10000000 100' threshold=1e-9
    on 2 2
    on 2 2 --json /dev/full
    hpl_dat 'n=10000000 100'
    on 2 4 --json /dev/full
}

@test "every rank ends with the same status, spare ones too" {
    hpl_dat threshold=1e-9
    # shellcheck disable=SC2016
    exits 0 "${mpirun[@]}" -np 3 sh -c '"$0"; echo $? >>statuses' "$program"
    same "$(paste -s statuses)" $'2\t2\t2'
}
