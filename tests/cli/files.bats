#!/usr/bin/env bats
# Files that change under a launch, and closed standard streams.
# tests/unit/test_destination.c has the many ways in which a file can change.
# bats file_tags=one_cpu

# shellcheck source=tests/cli/support.bash
source "$BATS_TEST_DIRNAME/support.bash"

# meddled STATUS COMMAND ARGUMENT...: runs the shell's COMMAND once N = 16 has its record.
meddled() {
    [[ -f meddler.so ]] || library meddler <<'C'
#include <stdlib.h>
int sync_file_range(int file, long start, long bytes, unsigned flags)
{
    static int done;
    unsetenv("LD_PRELOAD");
    if (!done && system("grep -qs '\"n\":16,' results.json") == 0)
        done = system(getenv("MEDDLE")) + 1;
    return 0;
}
C
    exits "$1" env LD_PRELOAD="$PWD/meddler.so" MEDDLE="$2" "$program" --json results.json "${@:3}"
}

@test "files that are removed in mid-run, or after the last trial, are whole at the end" {
    for sizes in '8 16 24' '8 16'; do
        hpl_dat "n=$sizes" q=1 device=8
        meddled 0 'rm results.json HPL.out'
        same "$(trials .n)" "$sizes"
        ended_with 0
        has 1 HPLinpack HPL.out
        has "$(wc -w <<<"$sizes")" PASSED HPL.out
        has 1 '^End of Tests' HPL.out
        has 1 '^# warning: results.json was removed.* put back 3 records$' err
        has 1 '^# warning: HPL.out was removed' err
        notes_are_harmless err
        rm results.json
    done
}

@test "a results file that cannot be made again is an error" {
    meddled 4 'rm results.json && mkdir results.json' -n 8,16,24
    has 1 '^# error: cannot write to results.json: Is a directory$' err
    has 3 PASSED out
}

# redirected STATUS REDIRECTIONS ARGUMENT...: a launch that hangs on a stream does not end on SIGTERM.
redirected() {
    exits "$1" timeout --signal=KILL 30 bash -c "exec \"\$@\" $2" - "$program" "${@:3}"
}

@test "closed standard streams neither hang a launch nor lend their numbers to its files" {
    # The input has a value that draws a warning.
    hpl_dat q=1 device=8 bcast=9
    for redirections in '2>&-' '<&- >&- 2>&-' '2< <(sleep 0)'; do
        redirected 0 "$redirections" --json results.json
        ended_with 0
        has 1 PASSED HPL.out
        has 0 'warning:' HPL.out results.json
        rm results.json
    done
}

@test "text for a closed standard output is refused, and so are results for one" {
    redirected 1 '>&-' -n 8 --json results.json
    only_error 'cannot write to standard output: it is closed'
    [ ! -e results.json ]
    hpl_dat q=1 device=8
    redirected 1 '>&-' --json /dev/stdout
    only_error "cannot write the results file '/dev/stdout'"
    redirected 4 '>&-' report "$top/tests/data/results-format-1.json"
}

@test "a reader of standard error that has gone does not hold up the launch" {
    hpl_dat q=1 bcast=9
    mkfifo pipe
    redirected 0 '4<>pipe 2>pipe 4<&-' --json results.json
    has 1 PASSED out
    ended_with 0
}

@test "a launch without mpirun needs no folder that another one could remove" {
    touch file
    OMPI_MCA_orte_tmpdir_base=$PWD/file alone 0 -n 8
    has 1 PASSED out
}
