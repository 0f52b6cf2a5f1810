#!/usr/bin/env bats
# What run/gpu-check runs, and how it judges. gpu-check-limits.bats has its hangs and deadlines.

# shellcheck source=tests/cli/gpu-check.bash
source "$BATS_TEST_DIRNAME/gpu-check.bash"

# sanitizer LINE...: a stand-in, which prints those lines after the program's. If $only is a
# pattern, it finds nothing unless its arguments match.
sanitizer() {
    script sanitizer <<END
arguments=\$*
while [[ \$1 == --* ]]; do shift 2; done
"\$@" || exit
[[ \$arguments == ${only:-*} ]] || exec echo '========= ERROR SUMMARY: 0 errors'
printf '========= %s\n' $(printf '%q ' "$@")
END
    export SANITIZER=$PWD/sanitizer
}

# Leaves on the check's PATH only what a minimal root has. The launcher keeps its own.
minimal_tools() {
    local tool
    tools=$PWD/tools
    mkdir "$tools"
    for tool in bash awk grep sed tar gzip setsid lscpu cat cp date df dirname env mkdir mktemp paste \
        realpath rm sleep sort tail tee timeout tr uname uniq; do
        ln -s "$(command -v $tool)" "$tools"
    done
    script launcher <<<"PATH='$PATH' exec ${MPIRUN:-mpirun} \"\$@\""
    export MPIRUN=$PWD/launcher
}

# records LAUNCHES: puts those of the launches that match the pattern in results.json.
records() {
    # shellcheck disable=SC2086 # it is a pattern
    cat gpu-check/$1.json >results.json
}

# speeds GFLOPS DGEMM_AFTER DGEMM_BEFORE
speeds() {
    tamper "s/\"gflops\":null,\"peak_gflops\":null/\"gflops\":$1,\"peak_gflops\":$3/
        s/\"dgemm_after_gflops\":null/\"dgemm_after_gflops\":$2/"
}

@test "every step runs with a minimal root's tools, and the simulation yields no speed" {
    simulate 1
    sanitizer 'ERROR SUMMARY: 0 errors'
    minimal_tools
    mkdir kept
    echo mine >kept/notes
    SIMULATED_MIB=80 check 1
    has 1 '^check +[0-9]+ s  (passed: ok: .* on 1 GPU at N=100|skipped: busy: )' summary # with other tests
    has 1 '^    NVML: gpu_driver=0.simulated pci=ffff:a0:00.0 .* serial=1000 .* nvlinks_up=18 ' summary
    same "$(grep -oE '^[a-z]+ +[0-9]+ s  [A-Za-z ]+' summary | sed -E '/^check/d; s/ +[0-9]+ s  /:/' | xargs)" \
        "$(echo host:recorded {start,first}:passed full:TARGET MISSED \
            {paths,mixed}:passed tensor:TARGET MISSED {tall,inputs}:passed gpus:skipped \
            {sanitizer,grids,norms,guard,repeats,odd,cpu,doctor}:passed accept:FAILED cusolver:TARGET MISSED {speedups,probe,sweep,settings}:passed)"
    has 17 '^ +- +100 +unknown +unknown +unknown ' summary
    has 1 '^accept .*not accepted: 1 host is not judged' summary
    has 3 '^    N=[0-9]+ NB=[0-9]+: unknown TFLOP/s' summary
    has 0 '[0-9] TFLOP/s|[0-9]% of' summary
    same "$(tail -n "$(wc -l <summary)" out)" "$(cat summary)"
    (($(wc -c <summary) < 8000))
    same "$(find kept -mindepth 1 | sort | xargs)" "kept/gpu-check.tar.gz kept/gpu-check.txt kept/notes"
    same "$(cat kept/notes)" mine

    records 'norms-*'
    has_netlibs_norms
    same "$(trials '"\(.p)x\(.q)"' | tr ' ' '\n' | uniq | xargs)" "1x1 1x2 2x1 2x2"
    # On a shared GPU, the device's panel is too slow for the large solves.
    cat gpu-check/{norms,grids,guard,odd}-*.json >results.json
    same "$(trials '"\(.p)/\(.gpu_panel)"' | xargs -n 1 | sort -u | xargs)" "1/cusolver 2/host"
    records 'guard-*'
    same "$(trials .guard)" "true true"
    records 'sweep-*'
    same "$(trials '"\(.nb)/\(.variant)"')" "$(echo {1024,1536,2048,768}/WR{1,2}1C2R4)"
    records 'settings-*'
    same "$(jq -c 'select(.gpu_settings) | [.gpu_panel, .gpu_settings]' results.json | sort -u | wc -l)" 9
    records 'settings-device*'
    same "$(trials '"\(.gpu_panel)/\(.gpu_settings.leaf)"' | xargs -n 1 | sort | xargs)" "$(echo device/{16,32,8})"
}

@test "the manual lists the steps in their order, and the default ones fit the deadline" {
    local proving_steps tuning_steps
    eval "$(sed -n '/^proving_steps=/,/^tuning_steps=/p' "$top/run/gpu-check")"
    # Brackets mark the seconds of a step that a default check on one GPU does not run.
    sed -nE 's/^\| .([a-z]+). \|.* \| (\(?[0-9]+\)?) \| [0-9]+ \|$/\1 \2/p' "$top/doc/reference/gpu-check.md" >plan
    same "$(cut -d ' ' -f 1 plan | grep -vx start | xargs)" "${proving_steps[*]} ${tuning_steps[*]}"
    same "$(sed -n 's/ (.*//p' plan | xargs)" "gpus ${tuning_steps[*]}"
    # An H200 takes 60 s longer, and 8 s are kept for the archive.
    (($(awk '{ sum += $2 } END { print sum }' plan) + 60 + 8 <= 570))
}

@test "with no GPU, or no module, it says so and runs the CPU steps" {
    local cores
    simulate 0
    check 1
    has 1 '^start .* FAILED: no usable GPU: .*no GPU is visible' summary
    has 22 ' skipped: there is no usable GPU$' summary
    has 2 '^(host .* recorded: lscpu|cpu .* passed: )' summary
    cores=$(sed -n 's/^cpu .* up to \([0-9]*\) cores/\1/p' summary)
    records 'cpu-*x*'
    same "$(trials '"\(.ranks | length)x\(.threads)"' | tr ' ' '\n' | sort)" \
        "$(printf '1x%s\n%sx1\n' 1 1 $((cores < 4 ? 1 : 4)){,} "$cores"{,} | sort -u)"
    has "$(trials .n | wc -w)" '^ +[0-9]+ +[0-9]+ +100 +[0-9.]+ +([0-9.]+%|unknown)$' summary

    wrap shakedown <<<"exec \"\$real\" \"\$@\""
    rm "$checked/shakedown-cuda.so"
    check 1 full
    has 1 "^start .* FAILED: no usable GPU: there is no $checked/shakedown-cuda.so" summary
    check 0 host cpu
    has 0 '^start' summary
}

@test "a bad setting is refused in one line, before anything is written" {
    refused() {
        check_command
        exits 1 "${gpu_check[@]}" "${@:2}"
        has 1 '' out err
        has 1 "^gpu-check: $1" err
        [[ ! -d kept ]]
    }
    simulate 1
    refused "no step 'nroms'" norms nroms
    LARGEST_N=1e4 refused 'LARGEST_N must be'
    PATIENCE=0 refused 'PATIENCE must be'
    DEADLINE=10m refused 'DEADLINE must be'
    checked=$PWD refused "there is no $PWD/shakedown"
    touch kept
    refused "cannot write in $PWD/kept"
}

@test "it runs from a copy of its own files, with the folders that cuda-libraries names" {
    simulate 1
    mkdir -p 'a copy'/{run,tests/data}
    cp "$top"/run/gpu-check* 'a copy/run'
    cp "$top"/tests/data/{netlib,mxp}-norms.tsv 'a copy/tests/data'
    script 'a copy/run/cuda-libraries' <<<"echo \"/one:\$1\""
    top="$PWD/a copy" check 0 host first
    has 1 "^LD_LIBRARY_PATH=(.*:)?/one:$simulation/shakedown-cuda.so$" gpu-check/host-system.log
}

@test "sizes shrink to fit a small GPU" {
    simulate 1
    LARGEST_N='' SIMULATED_MIB=40 check 0 first sweep grids
    has 1 '^first .* passed: .* N=[0-9]{3}, which is below 2\^31 entries' summary
}

@test "a norm is wrong beyond 1e-6, a trial must not be missing, and other launches still run" {
    simulate 1
    tamper 's/"x_one":19\.4833[0-9]*/"x_one":19.483367/'
    LARGEST_N=10 check 0 first
    tamper -e '/"p":1,"q":2/s/"x_one":19\.4833[0-9]*/"x_one":19.483368/' \
        -e '/"n":3,"nb":96,"p":2,"q":1/d' -e '/"p":2,"q":2/s/"b_inf":[0-9.]*/"b_inf":null/'
    LARGEST_N=10 check 1 norms
    has 1 '^norms .* FAILED: 1x2: N=7 NB=96 on 1x2 has 19.483368 for 19.483348; also 2x1 2x2$' summary
    has 1 '^norms-2x1 FAILED: 3 of 4 trials passed' out
    has 1 '^norms-2x2 FAILED: .* has null for 0.356306' out
}

@test "repeats fail the check if x differs or has no digest" {
    simulate 1
    tamper -e '/"p":1,"q":2/{x;s/^/./;/^..$/{x;s/"x_digest":"/&0/;x};x}' \
        -e '/"guard":false/s/"x_digest":"[^"]*"/"x_digest":null/'
    LARGEST_N=10 check 1 repeats
    has 1 '^repeats-1x1 FAILED: 0 of 1 trials gave the same x three times$' out
    has 1 '^repeats-guard FAILED: 1 of 2 trials gave the same x three times$' out
}

@test "a fault in cuSOLVER or in a setting is located, and the check goes on without it" {
    simulate 1
    SIMULATED_FAILURE=cusolverDnXgetrf check 1 first guard
    has 1 '^first .* FAILED: cold: the cusolver panel is not used, .*cusolverDnXgetrf.*; also n100 n100-plain$' summary
    has 1 '^    n100 passes with --gpu-panel host, so' summary
    has 1 '^guard .* passed' summary
    records guard-1x1
    same "$(trials .gpu_panel)" host

    wrap shakedown <<<"[[ \$* == *inverse=0* ]] || export SIMULATED_FAILURE=cublasDgemm
        exec \"\$real\" \"\$@\""
    check 1 full
    has 1 '^    m90 passes with --gpu-settings inverse=0,tail=0,streams=1,align=0, so' summary
    SHAKEDOWN_GPU_SETTINGS=inverse=0 check 0 first
    has 1 '^Asked for: --gpu-settings inverse=0$' summary
}

@test "a fault at the default NB alone does not cost the later steps cuSOLVER's panel" {
    simulate 1
    wrap shakedown <<<"[[ \$* == *'-b '* ]] || export SIMULATED_FAILURE=cusolverDnXgetrf
        exec \"\$real\" \"\$@\""
    SIMULATED_MIB=40 check 1 full settings
    has 1 '^    m90 passes with -b 1024, so' summary
    has 1 '^settings .* passed' summary
    records settings-default
    same "$(trials '.gpu_panel, .nb')" "cusolver 1024 cusolver 1024 cusolver 1024"
}

@test "every change of a setting runs at the NB of the default" {
    simulate 1
    wrap shakedown <<<"[[ \$* != *settings-default* ]] || exec \"\$real\" -b 23 \"\$@\"
        exec \"\$real\" \"\$@\""
    check 0 settings
    has 1 '^settings .* passed: .*, at NB=23$' summary
    records 'settings-*'
    same "$(trials .nb | tr ' ' '\n' | sort -u)" 23
}

@test "a launcher's failure is told by its first words" {
    simulate 1
    script launcher <<'END'
dashes=$(printf -- -%.0s {1..74})
printf '%s\n' "$dashes" "The listener thread failed to start. We cannot" continue. "$dashes" "[vm] giving up"
printf '\0'
exit 1
END
    MPIRUN=$PWD/launcher check 1 grids
    has 1 'FAILED: 2x1: status 1: The listener thread failed to start. We cannot continue.; also 1x2$' summary
}

@test "the targets are judged at their bounds, against DGEMM after the solve if it is known" {
    simulate 1
    speeds 49500 50000 60000
    wrap cusolver-solve <<<'echo 45000'
    check 0 full cusolver
    has 3 ': 49.50 TFLOP/s; of DGEMM after 99.0%, before 82.5%, at k=NB unknown$' summary
    has 1 "^cusolver .* target met: 49.50 TFLOP/s, 110.0% of cuSOLVER's" summary
    wrap cusolver-solve <<<'echo 45000.1'
    check 2 cusolver
    speeds 47500 null 50000
    check 0 full
    has 1 '^full .* target met: 47.50 TFLOP/s, 95.0% of DGEMM before' summary
    speeds 47499.9 50000 40000
    check 2 full
    has 1 '^full .* TARGET MISSED: 47.50 TFLOP/s, 95.0% of DGEMM after' summary
    speeds 47500 null null
    check 2 full
}

@test "the sweep is ranked by speed, and leaves out a trial that failed" {
    simulate 1
    tamper -e 's/("nb":([0-9]+),.*"WR([12]).*"gflops"):null,"peak_gflops":null/\1:\2\3,"peak_gflops":4e4/' \
        -e '/"nb":1536,.*"WR2/s/"passed"/"failed"/'
    check 1 sweep
    has 1 '^sweep .* FAILED: nb1536: 1 of 2 trials passed' summary
    same "$(awk '/DEPTH=[12]$/ { print $1, $3, $4, $5, $6 }' summary)" "1 20.48 51.2% 100.0% NB=2048,DEPTH=2
2 20.48 51.2% 100.0% NB=2048,DEPTH=1
3 15.36 38.4% 75.0% NB=1536,DEPTH=1
4 10.24 25.6% 50.0% NB=1024,DEPTH=2
5 10.24 25.6% 50.0% NB=1024,DEPTH=1
6 7.68 19.2% 37.5% NB=768,DEPTH=2
7 7.68 19.2% 37.5% NB=768,DEPTH=1"
}

@test "the sanitizer fails the check for an error in our kernels only, and may be skipped" {
    simulate 1
    export LARGEST_N=10
    sanitizer 'Invalid __global__ read of size 8 bytes' '    at do_task(task)+0x90' 'ERROR SUMMARY: 1 error'
    check 1 sanitizer
    has 1 '^sanitizer .* FAILED: ours: .*at do_task' summary
    only='*racecheck*' sanitizer 'Error: Race reported between Write access at inlined(int)+0x90' \
        'RACECHECK SUMMARY: 1 hazard displayed (1 error, 0 warnings)'
    check 1 sanitizer
    has 1 '^sanitizer .* FAILED: leaf-racecheck: 2 errors; the first is Error: Race reported .* inlined[^;]*$' summary
    has 1 ' --tool synccheck .* --kernel-name kns=do_leaf .* --gpu-panel device ' gpu-check/sanitizer-leaf-synccheck.log
    only='!(*kns=*)' sanitizer 'Invalid __global__ read of size 8 bytes' '    at a_gemm()+0x90' 'ERROR SUMMARY: 1 error'
    check 0 sanitizer
    has 1 '^    all: 2 errors that name no kernel of ours' summary
    script sanitizer <<<"echo '========= ERROR SUMMARY: 0 errors'"
    check 1 sanitizer
    has 1 '^sanitizer .* FAILED: ours: 0 of 6 trials passed' summary

    script sanitizer <<<"echo '========= Error: Device not supported. Please refer to'; exit 1"
    check 0 first sanitizer
    has 1 '^sanitizer .* skipped: .*Device not supported$' summary
    # Where everything is skipped, nothing has been shown.
    SANITIZER=$PWD/none check 1 sanitizer
    has 1 "^sanitizer .* skipped: there is no $PWD/none" summary
}

@test "the step check fails on a GPU that is unwell, and is skipped on a busy host" {
    simulate 1
    wrap shakedown <<'END'
[[ $1 == check ]] || exec "$real" "$@"
echo "$LINE"
exit "$STATUS"
END
    LINE='degraded: GPU 1 needs a reset' STATUS=3 check 1 check
    has 1 '^check .* FAILED: .*status 3: degraded: GPU 1 needs a reset$' summary
    LINE='busy: a job' STATUS=1 check 0 host check
    has 1 '^check .* skipped: busy: a job$' summary
}

@test "the step mixed runs each precision on each panel, and judges the first residuals" {
    simulate 1
    check 0 mixed
    has 3 '^    (fp32|fp16|bf16) at N=100: first residual [0-9.]+e-0[3-7], iterations [1-4]$' summary
    same "$(jq -r 'select(.kind == "mxp" and .p > 1) | "\(.precision)/\(.gpu_panel)/\(.p)x\(.q)"' \
        gpu-check/mixed-*.json | sort -u | xargs)" "$(echo {bf16,fp16,fp32}/{cusolver,device,host}/{2x2,4x1})"

    # As if fp32 ran in TF32, fp16 in FP32 or in BF16, and bf16 in FP16.
    first() { printf '/"gpu_panel":"%s"/{/"precision":"%s"/s/("first_residual"):[^,}]*/\\1:%s/}' "$@"; }
    tamper -e "$(first host fp32 1e-4)" -e "$(first device fp16 4e-7)" -e "/\"p\":4/{$(first cusolver fp16 1.3e-3)}" \
        -e "/\"p\":1/{$(first cusolver bf16 2e-4)}"
    check 1 mixed
    has 1 '^mixed-1x1 FAILED: bf16 at N=100 on 1x1 has a first residual of 2.0e-04, which is not between 0.0005 ' out
    has 1 '^mixed-host FAILED: fp32 at N=100 on 1x1 has a first residual of 1.0e-04' out
    has 1 '^mixed-device FAILED: fp16 at N=100 on 1x1 has a first residual of 4.0e-07' out
    has 1 '^mixed-cusolver FAILED: fp16 at N=100 on 4x1 has a first residual of 1.3e-03' out
}

@test "the step mixed says that it leaves out bf16 on a GPU that lacks it, and tries both transfers" {
    simulate 1
    SIMULATED_MAJOR=7 SIMULATED_MPI=aware check 0 mixed
    has 1 '^mixed .* passed: fp32,fp16 have ' summary
    has 1 '^    bf16 was NOT RUN: .* has no bf16 ' summary
    same "$(jq -r 'select(.kind == "mxp" and .p > 1).gpu_transfer' gpu-check/mixed-*.json | sort -u | xargs)" "direct staged"
}

@test "the step mixed fails for a small norm that is off by 1e-6 of itself, another x, or another precision" {
    simulate 1
    tamper -e '/"gpu_panel":"host"/s/"x_inf":0\.164893[0-9]*/"x_inf":0.1648936/' \
        -e '/"gpu_panel":"device"/{x;s/^/./;/^.$/{x;s/"x_digest":"/&0/;x};x}' \
        -e '/"p":2.*"gpu_panel":"cusolver"/s/"precision":"bf16"/"precision":"fp16"/'
    check 1 mixed
    has 1 '^mixed-host FAILED: fp32 at N=100 NB=8 on 1x1 has 0.1648936 for 0.164893338$' out
    has 1 '^mixed-device FAILED: 8 of 9 trials gave the same x twice$' out
    has 1 '^mixed-cusolver FAILED: fp16 at N=100 on 2x2 has a first residual of [0-9.]+e-03' out
}

@test "the step tensor holds the best NB against five times the FP64 rate, which it measures only once" {
    rates() {
        tamper -e "/\"kind\":\"trial\"/s/\"gflops\":null/\"gflops\":$1/" \
            -e '/"nb":4096/s/"gflops":null/"gflops":250000/' -e 's/"gflops":null/"gflops":200000/'
    }
    simulate 1
    rates 50000
    check 0 tensor
    has 1 '^tensor .* target met: 250.00 TFLOP/s, 500.0% of the FP64 rate, in fp16 at N=[0-9]+ NB=4096 ' summary
    has 1 '^ +[0-9]+ +1024 +200.00 +400.0% +unknown +unknown +[0-9] +[0-9.]+e-0[0-9]$' summary
    rates 50001
    check 2 full tensor
    has 1 '^tensor .* TARGET MISSED: 250.00 TFLOP/s' summary
    has 0 '^tensor-fp64' out
}

@test "tensor fails if its repeat gives another x, and then tries the other NBs" {
    simulate 1
    wrap shakedown <<'END'
[[ $* != *--repeat* ]] || set -- -b 2048 "$@"
"$real" "$@" && sed -i '0,/"x_digest":"/s//&0/' "${!#}"
END
    check 1 tensor
    has 1 '^tensor .* FAILED: fp16: 0 of 1 trials gave the same x twice$' summary
    same "$(jq 'select(.kind == "mxp").nb' gpu-check/tensor-fp16{,-others}.json | xargs)" "2048 2048 1024 4096"
}
