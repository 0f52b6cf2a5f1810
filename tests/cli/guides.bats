#!/usr/bin/env bats
# Runs the commands of the guides and of the manual page on an installed Shakedown.
#
# All `sh` blocks of a page run in order, in one shell, in a folder that has only the example HPL.dat.
# The line `<!-- not run: REASON -->` before a block leaves it out. The scripts in guides/ stand in for
# the launchers, and make each run small.

# shellcheck source=tests/cli/install.bash
source "$BATS_TEST_DIRNAME/install.bash"
# shellcheck source=tests/cli/ceiling.bash
source "$BATS_TEST_DIRNAME/ceiling.bash"
# shellcheck source=tests/cli/gpu.bash
source "$BATS_TEST_DIRNAME/gpu.bash"

small_hosts

export PREFIX=$BATS_FILE_TMPDIR/prefix
stand_ins=$BATS_TEST_DIRNAME/guides

setup_file() {
    make_in "$top" BUILD="${BUILD:-build}" install PREFIX="$PREFIX"
    install "$stand_ins/shrink" "$PREFIX/libexec/shakedown/shakedown"
    install "$stand_ins/sbatch" "$PREFIX/bin/sbatch"
    install "$stand_ins/launcher" "$PREFIX/bin/mpirun"
    install "$stand_ins/launcher" "$PREFIX/bin/srun"

    # For check, the host's ticks stand still, so other tests are no load. It locks /dev/full.
    local root=$BATS_FILE_TMPDIR/root
    install -D /proc/stat "$root/proc/stat"
    install -D /dev/null "$root/dev/full"
    export GUIDE_IDLE_HOST=$BATS_FILE_TMPDIR/idle.so
    shim "$GUIDE_IDLE_HOST" faulty_host '-DBAD="node01"' "-DROOT=\"$root\""
}

# blocks_of PAGE
blocks_of() {
    awk '/^ *```$/ { inside = left_out = 0 }
        inside && !left_out
        /^ *<!-- not run: .+ -->$/ { left_out = 1 }
        /^ *```sh$/ { inside = 1 }' "$top/$1"
}

# follow [FAILURE...]: runs the commands on standard input, as node01. Each FAILURE is a pattern for a
# command that must fail, with its status before it. No other may fail.
follow() {
    local failure
    needs_namespaces
    mkdir work
    sed 's/^8000 /400 /' "$top/run/HPL.dat" >work/HPL.dat
    {
        # shellcheck disable=SC2016
        echo 'hostname node01; cd work; set -o pipefail; trap '\''echo "$? $BASH_COMMAND" >>../failed'\'' ERR'
        cat
    } >commands
    touch failed
    env GUIDE_PROGRAM="$program" GUIDE_CPUS="${own_cpus[0]}" GUIDE_FAKE_HOSTS="$top/tests/fake-hosts" \
        GUIDE_REAL_PATH="$PATH" PATH="$PREFIX/bin:$PREFIX/libexec/shakedown:$PATH" HOME="$PWD" \
        "${as_root[@]}" unshare --uts bash commands </dev/null >out 2>err || true
    grep -E '^(# error|# verdict|[a-z ]+: )' out err || true # shown if the test fails
    has $# '' failed
    for failure in "$@"; do
        has 1 "^$failure" failed
    done
}

@test "every guide has a test" {
    local page
    for page in "$top"/doc/guides/*.md; do
        grep -qF "blocks_of ${page#"$top"/}" "$BATS_TEST_FILENAME"
    done
}

@test "the examples of the manual page" {
    sed -n '/^\.EX$/ { n; s/\\-/-/g; p; }' "$PREFIX/share/man/man1/shakedown.1" >examples
    has 10 '' examples
    needs_level avx2
    follow <examples
    [ -s work/accept.html ]
}

@test "run on GPUs" {
    simulate 1
    # The simulation gives no rate, so no host can be judged.
    follow '1 sbatch ' < <(blocks_of doc/guides/gpus.md)
    has 1 '^# verdict: not accepted: 2 hosts are not judged' out
}

@test "find out whether wide instructions lower the clock" {
    needs_level avx512
    follow '3 .* --isa-hold arithmetic --isa-audit' < <(blocks_of doc/guides/wide-instructions.md)
    has 1 '^# the clock at sse4.2 ' out
    has 1 '^# audit: the ceiling sse4.2 was BREACHED' out
}

@test "make a TOP500 or HPL-MxP run" {
    # A small solve is too short for a meter, so that step gets a stored run and a log to go with it.
    cp "$top/tests/data/results-1.0.0/preview.json" run.json
    jq -r 'select(.kind == "trial").started | fromdate | "time,W", "\(. + range(-5; 10)),300"' run.json >meter.csv
    follow < <(blocks_of doc/guides/top500.md | sed '/--power/i cp ../run.json ../meter.csv .')
    grep -q '^Rmax ' out
    has 1 '^HPL-MxP score ' out
    has 1 '^  Mean power +300' out
}

@test "replace xhpl" {
    # Its threshold is meant to fail.
    follow '2 \( cd norms' < <(blocks_of doc/guides/replace-xhpl.md)
    has 1 '^Shakedown [0-9.]+  --  ' out
    same "$(grep '^||x||_1' out)" "$(grep '^||x||_1' "$top/doc/guides/replace-xhpl.md")"
}

@test "tune" {
    follow < <(blocks_of doc/guides/tune.md)
    ls work/{tuned.dat,best.dat,sweep.html}
}

@test "accept a cluster" {
    follow < <(blocks_of doc/guides/accept.md)
    has 1 '^# verdict: accepted' work/accept-*.out
    grep -qF 'Cluster A, first acceptance' work/accept.html
}

@test "check nodes every week" {
    follow < <(blocks_of doc/guides/weekly-checks.md)
    has 2 '^# baseline: 2 hosts judged against their own past' out
    has 1 '^ok: .* of the baseline' out
    [ -s work/trends.html ]
}

@test "install" {
    follow < <(blocks_of doc/guides/install.md)
    has 1 '^ok: a solve with OpenBLAS passes' out
}
