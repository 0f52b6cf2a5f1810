#!/usr/bin/env bats
# Options and SHAKEDOWN_* variables, from the command line to the trials that run.
# bats file_tags=one_cpu

# shellcheck source=tests/cli/support.bash
source "$BATS_TEST_DIRNAME/support.bash"

@test "--version and --help are printed once, and read no input" {
    on 2 0 --version
    has 1 '' out
    has 3 '' err
    has 1 '^shakedown [0-9]+\.[0-9]+\.[0-9]+$' out
    exits 0 "${program%/*}/xhpl" --version
    has 1 '^shakedown ' out
    SHAKEDOWN_SIZE=junk on 2 0 run absent.dat --help
    has 1 '^Usage: ' out
    has 0 '' err
}

@test "the manual's table has the options that --help lists" {
    alone 0 --help
    has 1 '^  -n, --size ' out
    same "$(sed -nE 's/^\| .(-., )?(--[a-z-]+).*/\2/p' "$top/doc/reference/usage.md" | sort -u)" \
        "$(sed -nE 's/^ +(-., )?(--[a-z-]+).*/\2/p' out | sort)"
}

@test "one process needs neither mpirun nor ssh" {
    exits 0 env PATH=/absent "$program" -n 100
    has 1 PASSED out
}

@test "with -n no file is read, and all ranks are used" {
    echo junk >HPL.dat
    on 4 0 run -n 257 --json results.json
    same "$(trials '.p, .q, .variant, .threshold == 16, .status')" "2 2 WR11C2R4 true passed"
    has_netlibs_norms
}

@test "options replace a file's lists and leave the rest" {
    hpl_dat depth=2 pmap=1
    mv HPL.dat mine.dat
    on 2 0 mine.dat -n 7,64 -b 5 -p 2,1 -q 1 --json results.json
    same "$(trials '"\(.p)x\(.q):\(.n):\(.nb):\(.variant)"')" \
        "$(echo {2x1,1x1}:{7,64}:5:WC21C2R4)"
    has_netlibs_norms
}

@test "--repeat runs the whole sweep again, and --backend is an axis" {
    on 2 0 -n 64,100 --repeat 2 --backend blas,native --json results.json
    same "$(trials '"\(.backend):\(.n)"')" "$(echo {blas,native}:{64,100} {blas,native}:{64,100})"
    has 8 PASSED out
    has_netlibs_norms
}

@test "variables act as options, and the command line wins" {
    hpl_dat
    SHAKEDOWN_SIZE=64 SHAKEDOWN_BLOCK=8 SHAKEDOWN_ROWS=2 SHAKEDOWN_COLUMNS=1 SHAKEDOWN_THREADS=3 \
        SHAKEDOWN_KERNEL=c SHAKEDOWN_BACKEND=native SHAKEDOWN_REPEAT=2 SHAKEDOWN_QUIET=yes \
        SHAKEDOWN_JSON=results.json on 2 0 -b 16
    same "$(trials '.n, .nb, .p, .q, .threads, .isa')" "64 16 2 1 3 c 64 16 2 1 3 c"
    has 0 '^#' out
}

@test "rank 0's settings hold on ranks that have others" {
    hpl_dat
    exits 0 "${mpirun[@]}" \
        -np 1 env SHAKEDOWN_THREADS=2 SHAKEDOWN_KERNEL=c SHAKEDOWN_JSON=results.json "$program" : \
        -np 1 -wdir / env SHAKEDOWN_DRY_RUN=1 SHAKEDOWN_BACKEND=blas SHAKEDOWN_MEMORY=x "$program"
    same "$(trials '.status, (.ranks[] | .threads, .kernel)')" "passed 2 c 2 c"
}

@test "a variable that only rank 0 has acts on every rank" {
    local first=("${mpirun[@]}" -np 1 env) second=(: -np 1 "$program")
    hpl_dat
    exits 0 "${first[@]}" SHAKEDOWN_BACKEND=blas SHAKEDOWN_GUARD=1 SHAKEDOWN_WATCHDOG=0 \
        "$program" --json results.json "${second[@]}"
    same "$(trials '.status, .backend, .guard')" "passed blas true"

    # Every rank has a part in finding N, and in a dry run.
    exits 0 "${mpirun[@]}" -np 2 "$program" -m 40M --threads 1 --dry-run -p 2 -q 2
    mv out expected
    exits 0 "${first[@]}" SHAKEDOWN_MEMORY=40M SHAKEDOWN_THREADS=1 SHAKEDOWN_DRY_RUN=1 \
        "$program" -p 2 -q 2 "${second[@]}"
    has 1 '^# trial 1: N=[1-9][0-9]{2,3} ' out
    same "$(cat out)" "$(cat expected)"

    exits 1 "${first[@]}" SHAKEDOWN_THREADS=many "$program" "${second[@]}"
    only_error 'SHAKEDOWN_THREADS: expected .*, found "many"$'
}

@test "--dry-run lists what no host could run, and leaves the output file alone" {
    hpl_dat device=8 'n=1000000 100' nb=250 p=20 q=40
    echo earlier >HPL.out
    alone 0 --dry-run
    same "$(cat HPL.out)" earlier
    has 0 '' err
    has 1 '^# launch: mpirun -np 800 .* run HPL.dat ' out
    has 6 '' out
    has 1 '^# output: the file HPL.out$' out
    # The matrix alone is 9.31 GiB a rank, and 7.28 TiB.
    has 1 '^# trial 1: N=1000000 NB=250 grid=20x40 .*: 9\.[3-9]. GiB per rank .* 7\.[3-6]. TiB' out
    has 1 '^# dry run: 2 trials, needing 800 ranks ' out
    has 0 'WR|WC' out

    mv out expected
    SHAKEDOWN_DRY_RUN=1 on 2 0 --threads 1
    same "$(cut -d : -f 1 out)" "$(cut -d : -f 1 expected)"
}

@test "--dry-run refuses and warns as a run does" {
    hpl_dat nb=0
    alone 1 --dry-run
    only_error 'HPL.dat:8: expected NB'
    hpl_dat pfact=3 device=7
    alone 0 --dry-run
    has 1 '^# warning: HPL.dat:15: ' err
    has 1 '^# output: standard error$' out
}

@test "the example input is readable" {
    alone 0 "$top/run/HPL.dat" --dry-run
    has 0 '' err
    has 1 '^# trial 1: N=8000 NB=256 grid=1x2 ' out
}
