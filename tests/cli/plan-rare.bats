#!/usr/bin/env bats
# Plans on several hosts and on GPUs, baselines that cannot tell, and the best trial of a sweep.
# bats file_tags=one_cpu

# shellcheck source=tests/cli/plan.bash
source "$BATS_TEST_DIRNAME/plan.bash"
# shellcheck source=tests/cli/repeats.bash
source "$BATS_TEST_DIRNAME/repeats.bash"

@test "the launch line puts the planned ranks on each host, though they have more slots" {
    alone 0 --dry-run --hosts 2 -n 100 -p 2 -q 2 --threads 1 --json results.json
    read -r -a words < <(sed -n 's/^# launch: mpirun //p' out)
    rm results.json
    [[ $TEST_MPI != mpich ]] || skip "Hydra takes the first -np, which is that of fake-hosts"
    across "3 3" 0 "${words[@]}"
    same "$(trials '.ranks[].host')" "node1 node1 node2 node2"

    alone 0 report results.json -o best.dat
    has 1 '^# launch: mpirun -np 4 --map-by ppr:2:node .* run best.dat --backend [a-z]+ --threads 1$' best.dat
}

@test "the launch line keeps a wide NB's swap threshold, an input file and OMP_NUM_THREADS" {
    alone 0 --dry-run --hosts 512 -m 70G --backend cuda -p 64 -q 64 --json planned.json
    has 1 '^# under Slurm: .* --ntasks-per-node=8 --gpus-per-node=8 ' out
    rm -f again.json
    exits 0 bash -c "$(sed -n 's/^# launch: mpirun -np 4096 [^ ]* [^ ]* //p' out) --dry-run --json again.json"
    same "$(settings again.json)" "$(settings planned.json)"
    has 1 ',1024,64,64,"WC20C2R4","mixed",1024,' <(settings again.json)

    hpl_dat nb='16 24' bcast=4
    mv HPL.dat ./-a.dat
    OMP_NUM_THREADS=1 alone 0 --dry-run -m 10M --hosts 1 --json file.json -- -a.dat
    mv out plan
    paste_line plan '--json results.json'
    same "$(settings results.json)" "$(settings file.json)"
    same "$(trials .threads)" "1 1"
}

@test "a sweep's smaller grid fills the first hosts, and -m counts it there" {
    # 2 x 2 has all its ranks on one host, whose 16 GiB hold a bare matrix of order 46,340.
    alone 0 --dry-run --hosts 4 -m 16G -p 2,4 -q 2,4 --threads 1
    has 2 '^# trial .: N=4[3-6][0-9]{3} ' out
    alone 0 --dry-run --hosts 4 -n 100 -p 2 -q 3
    has 1 '^# warning: 6 ranks cannot be dealt evenly to 4 hosts; at 2 on a host, they need 3$' err
    has 1 '^# under Slurm: .* -N 3 -n 6 ' out
}

@test "a baseline that cannot tell says why, and a variable's gets nothing refused" {
    made_up_baseline
    local plan=(--dry-run --hosts 8 -m 50% --baseline fleet.json)
    alone 0 "${plan[@]}" --backend blas
    has 1 '^# estimated duration: unknown: the baseline has no solve on blas' out
    has 0 'expected rate' out
    alone 0 "${plan[@]}" --kernel c
    has 1 '^# estimated duration: unknown: the baseline has no solve with --kernel c$' out
    alone 1 "${plan[@]}" --backend cuda
    only_error 'needs a GPU to take its share of \(the baseline tells of none\)'
    on 4 0 "${plan[@]}"
    has 1 '^# hosts: 8 like n1, each with at most 4 ranks ' out
    alone 0 --dry-run -n 100 --baseline fleet.json
    has 1 "^# estimated duration: unknown: this host is not like the baseline's; --hosts K" out

    alone 1 --dry-run -n 100 --baseline missing.json
    only_error "cannot read the baseline 'missing.json'"
    SHAKEDOWN_BASELINE=missing.json alone 0 --dry-run -n 100 --threads 1
    has 1 '^# warning: SHAKEDOWN_BASELINE is not used: cannot read' err
    has 1 '^# estimated duration: roughly' out
    SHAKEDOWN_BASELINE=missing.json alone 0 -n 100 --threads 1
    has 1 '^# warning: SHAKEDOWN_BASELINE has no effect on run without --dry-run$' err
}

@test "run and accept expect the same rate of one trial, and both tell of other kinds of host" {
    made_up_baseline
    jq -c '.hosts += [.hosts[0] + {host: "odd", cores: 64, threads: 64}]' fleet.json >mixed.json
    hpl_dat n=600000 nb=384 p=32 q=32
    local shares=()
    for command in run accept; do
        alone 0 "$command" HPL.dat --dry-run --hosts 512 --baseline mixed.json --rpeak 3e6
        has 1 "^# warning: the plan goes by the baseline's 2 hosts like n1, and not by its 1 other" err
        shares+=("$(grep -oE '[0-9.]+% of Rpeak' out)")
    done
    same "${shares[0]}" "${shares[1]}"
}

@test "a plan's launch line after a run in one log does not change the run's report" {
    on 2 0 -n 100 --threads 1
    sed '/^Finished/,$d' out >log
    alone 0 report log
    mv out before
    alone 0 --dry-run --hosts 4 -n 100
    cat out >>log
    alone 0 report log
    diff before out
}

@test "a host with no GPU plans for a baseline's GPUs" {
    local login=$program
    simulate 2
    # The simulated GPUs are small and tell no time, so the acceptance cannot pass as it is.
    on 2 1 accept -n 200 --threads 1 --backend cuda --hosts-only --json gpus.json
    jq -c 'if .kind == "setup" then .gpus[].memory_bytes = 80 * pow(2; 30)
        elif .kind == "verdict" then .hosts[] += {status: "ok", median_gflops: 80000,
            n: 140000, nb: 1024, p: 1, q: 2, backend: "cuda"} else . end' gpus.json >fleet.json
    CUDA_VISIBLE_DEVICES='' exits 0 "$login" --dry-run --hosts 512 -m 90% --baseline fleet.json
    has 1 '^# trial 1: N=(29|30)[0-9]{5} NB=1024 grid=32x32 variant=C20C2R4 backend=cuda: .* (69|70)\... GiB per GPU$' out
    has 1 '^# expected rate, not a result: 3[0-9]\.[0-9]+ PFLOP/s' out
    has 1 '^# each host, as in the baseline: .*, 2 GPUs$' out
    has 1 '^# under Slurm: .* -n 1024 --ntasks-per-node=2 --gpus-per-node=2 .* --backend cuda' out
}

@test "run and report name the same best trial, and its HPL.dat runs it again" {
    hpl_dat n='40 300 60' nb=24 pmap=1 threshold=0.75 pfact=0 nbmin=12 ndiv=3 rfact=2 bcast='3 5' depth=2 swap=1
    on 2 0 --threads 1 --json results.json
    notes_are_harmless out
    mv out log
    best=$(tail -n 1 log | sed -E 's/^# best: trial ([0-9]+), .*/\1/')
    same "$(awk '/^WC/ && (trial++ == 0 || $7 > max) { max = $7; best = trial } END { print best }' log)" "$best"
    alone 0 report results.json -o best.dat
    has 0 '' out err
    has 1 "^# best: trial $best of results.json, " best.dat
    paste_line best.dat '--json again.json'
    same "$(settings again.json)" "$(settings results.json | sed -n "${best}p")"

    alone 0 report log -o log.dat
    # The text has the threshold to one decimal, and the swapping threshold only where it acts.
    same "$(sed -n '1,12p; 14,26p' log.dat)" "$(sed -n '1,12p; 14,26p' best.dat)"

    jq -c 'if .kind == "trial" then .status = "unchecked" else . end' results.json >unchecked.json
    cp best.dat kept.dat
    alone 1 report unchecked.json -o best.dat
    only_error "there is no best trial to write to 'best.dat': none passed \(6 unchecked\)"
    jq -c 'select(.kind == "trial") | .stage = "host" | .x_class = "0000000000000001" |
        ., {format, kind: "mismatch", launch, x_class}' results.json >disputed.json
    alone 1 report disputed.json -o best.dat
    only_error "there is no best trial to write to 'best.dat': none passed \(6 disputed\)"
    cmp best.dat kept.dat
}

@test "a withdrawn trial is not the best, and an unchecked one is only the fastest" {
    spoil 1 -n 400,8 -b 16 -p 1 --repeat 2
    has 1 '^# withdrawn: trial 1,' out
    best=$(sed -n 's/^# best: trial \([0-9]*\), .*/\1/p' out)
    [[ $best == [245] ]]
    mv out log
    for file in log results.json; do
        alone 0 report "$file" -o best.dat
        has 1 "^# best: trial $best of " best.dat
    done

    hpl_dat n='10 20' q=1 threshold=-1
    alone 0 --threads 1
    has 1 '^# fastest, but unchecked: trial [12], ' out
    has 0 '^# best' out
}

@test "the best trial's launch line has its level and the options of its launch" {
    grep -qw avx /proc/cpuinfo || skip "this processor lacks AVX"
    SHAKEDOWN_BIND=none alone 0 -n 200 --isa sse4.2,avx --isa-hold arithmetic --threads 1 --guard --json results.json
    level=$(sed -n 's/^# best: .* isa=\([^,]*\), at .*/\1/p' out)
    alone 0 report results.json -o 'a b.dat' --title Ignored
    has 1 '^# warning: --title has no effect on an HPL.dat$' err
    has 1 " run 'a b.dat' --backend native --isa $level --isa-hold arithmetic --threads 1 --bind none --guard$" 'a b.dat'
}

@test "other Linpacks' text gives a file that runs, with a warning for what it does not tell" {
    alone 0 report "$top/tests/data/netlib-output.txt" -o best.dat
    has 0 '' err
    alone 0 --dry-run --hosts 1 best.dat
    read -r code n nb p q _ < <(grep -E '^W[RC]' "$top/tests/data/netlib-output.txt" | sort -g -k 7 | tail -n 1)
    has 1 "^# trial 1: N=$n NB=$nb grid=${p}x$q variant=${code#W} " out

    printf '%s\n' 'WC0 1000 64 2 4 0.67 1.000e+00' \
        '||Ax-b||_oo/(eps*(||A||_oo*||x||_oo+||b||_oo)*N)= 0.001 ...... PASSED' >vendor.txt
    alone 0 report vendor.txt -o best.dat
    has 1 "^# warning: the best trial's code, WC0, is not netlib's, so the file has C11C2R4$" err
    has 1 "^# warning: the best trial's SWAP is unknown" err
    has 1 '^# launch: mpirun -np 8 .* run best.dat$' best.dat
}
