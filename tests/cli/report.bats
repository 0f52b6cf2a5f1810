#!/usr/bin/env bats
# `shakedown report` as a table and as CSV, and its readers. page.bats has the page.

# shellcheck source=tests/cli/report.bash
source "$BATS_TEST_DIRNAME/report.bash"

netlib=$top/tests/data/netlib-output.txt

# opens_with LINE FILE...
opens_with() {
    alone 0 report "${@:2}"
    same "$(head -n 1 out)" "$1"
}

# cells KIND COLUMN...: of out.csv as Python reads it, with the rows parted by blanks.
cells() {
    python3 -c '
import csv, sys
rows = list(csv.DictReader(open("out.csv", encoding="utf-8", newline=""), strict=True))
assert all(None not in row and None not in row.values() for row in rows)
print(*("|".join(row[name] for name in sys.argv[2:]) for row in rows if row["kind"] == sys.argv[1]))
' "$@"
}

# refused PATTERN: the file on standard input is.
refused() {
    cat >bad
    alone 1 report bad
    only_error "$1"
}

# ---- The score ----

@test "a results file of format 1 is read, with each of its launches" {
    alone 0 report "$fixture" -o out.csv
    has 0 '' out err
    same "$(cells trial is_score launch n gflops | grep -oE '(^| )1\|[^ ]*' | xargs)" \
        "1|1|800|7.059224236 1|2|1000|6.445792308 1|3|100|1.457022814 1|5|849|8.43174921"
    same "$(cells verdict launch status reason)" "5|not accepted|1 host is slow"
    same "$(cells fault launch host status)" "4|vm|silent"
    same "$(cells trial launch status gflops | grep -o '3|stopped[^ ]*')" "3|stopped|"
    opens_with "Not accepted" "$fixture"
    has 1 '^ +3  node01 +4.549 .* slow .* 2.918 .* 4.55 GFLOP/s is' out
    has 1 '^For Slurm: --exclude=node01$' out
    has 0 'died|Died' out
    has 1 '^Rejected as slow: node01$' <(sed '/^--/q' out)
    has 1 "^node\[01-03\] +On node01: DGEMM is 16% .* The others' figures differ.$" out
    has 1 '^sse4.2 again +1 +2.625 .* 2.388 .* \+4.7% .* unknown$' out
    has 1 '^silent +unknown +generate +vm ' out
}

@test "a run's records and its text give the same trials" {
    on 2 0 -n 100,200 -b 16,32 --json results.json
    mv out text
    alone 0 report results.json text -o out.csv
    local each
    each=$(trials '"\(.n)|\(.nb)|\(.variant)|\(.backend)|\(.isa)|passed"')
    same "$(cells trial n nb variant backend isa status)" "$each $each"
    cells trial gflops | jq -es --argjson rates "[$(trials .gflops | tr ' ' ,)]" \
        '[., $rates + $rates] | transpose | all(.[0] / .[1] - 1 | fabs < 1e-4)'
}

@test "only a trial that passed is the score" {
    for status in failed unchecked stopped planned skipped a-later-status; do
        launch 1 "if .gflops > 7 then .status = \"$status\" else . end" >results.json
        opens_with "Best score 4.756 GFLOP/s" results.json
        launch 1 ".status = \"$status\"" >results.json
        opens_with "No score" results.json
    done
    alone 0 -n 100 --dry-run --json planned.json
    opens_with "No score" planned.json
}

@test "what spoils a score is said beside it" {
    launch 1 'if .gflops > 7 then .residual = 20 | .audit = {breaches: 1}
              elif .gflops > 4 then .status = "failed" else . end' >results.json
    opens_with "Best score 7.059 GFLOP/s" results.json
    has 3 '^(Its residual would fail|It ran instructions above|1 trial gave a wrong)' out
}

@test "a part of the system never gives its score, and an unfinished acceptance has no verdict" {
    launch 5 >whole.json
    opens_with "Not accepted" whole.json
    has 1 "System's score +8.432 GFLOP/s" out
    has 1 "ran on 2 of the 3 hosts" out
    has 1 "^  Tolerance +$(jq '.tolerance // empty | . * 100' whole.json)%" out
    launch 5 'if .tolerance then .tolerance = 1.7e308 else . end' >huge.json
    alone 0 report whole.json huge.json
    has 0 'inf%' out
    for stage in host group gpu host_burn_in a-later-stage; do
        launch 5 "select(.kind != \"verdict\") | if .stage == \"system\" then .stage = \"$stage\" else . end" >part.json
        opens_with "No verdict" part.json
        has 1 "Score until then +none" out
    done
}

@test "a system that slowed in its burn-in has the score that the verdict gives it" {
    launch 5 'if .stage == "system" then (.gflops = 99), (.stage = "system_burn_in") else . end' >results.json
    alone 0 report results.json
    has 1 "System's score +8.432 GFLOP/s" out
    # After it lost a host, the rest never passed a solve.
    launch 5 'if .kind == "verdict" then .system.gflops = null else . end' >results.json
    alone 0 report results.json -o out.html
    alone 0 report results.json
    has 1 "System's score +none" out
}

@test "a verdict is not lent to another job that wrote to the same file" {
    { launch 5 | head -n 1 && made_up accept 2 && launch 5 | tail -n 1; } |
        refused "bad:9: the launch above has no host 'node03'"
}

@test "a second verdict does not hide the first" {
    { launch 5 && launch 5 'select(.kind == "verdict") | .accepted |= not'; } >results.json
    alone 0 report results.json -o out.csv
    has 1 '"verdict",+"accepted",' out.csv
    has 1 '"verdict",+"not accepted",' out.csv
}

@test "without a verdict a host is marked only against hosts like it" {
    made_up accept 5 1 3 | jq -c 'select(.kind == "setup" or .stage == "system") | del(.stage) |
        if .hosts then .command_line = ["xhpl"] | .hosts[3].cpu_model = "older" else . end' >results.json
    alone 0 report results.json -o out.csv
    same "$(cells host status host | xargs -n 1 | grep low)" "low|node00001"
    launch 4 'select(.kind == "fault") | .culprits = ["node00004"]' >>results.json
    alone 0 report results.json -o out.csv
    same "$(cells host status host | xargs -n 1 | grep suspect)" "suspect|node00004"
}

@test "null is unknown, and unknown kinds and fields are passed over" {
    launch 1 '.later = [{}] | if .ranks then .peak_gflops = null | .ranks[1].update_gflops = null
              else ., {format: 1, kind: "later", n: "many"} end' >results.json
    opens_with "Best score 7.059 GFLOP/s" results.json
    has 1 'Share of peak +unknown' out
    has 1 '^ +node02 +unknown$' out
    alone 0 report results.json -o out.csv
    same "$(cells host host gflops status | cut -d ' ' -f 2)" "node02||"
}

@test "the sustained peak is read from records and from notes" {
    launch 1 'if .ranks then .sustained_peak_gflops = 10 | .sustained_peak_share = .gflops / 10
              else . end' >results.json
    alone 0 report results.json
    has 1 'Share of sustained peak +70.6%' out
    alone 0 report results.json -o out.html
    grep -q 'Sustained peak.*70.6%.*at the clock that the update held' out.html
    sed '/PASSED/a# sustained peak: 8.0 GFLOP/s, of which the solve reached 53.7%' "$netlib" >notes
    alone 0 report notes -o out.csv
    same "$(cells trial sustained_peak_gflops sustained_peak_share | cut -d ' ' -f 1)" "8|0.537"
}

@test "before and after a repair, in either order" {
    made_up accept 4 2 >before.json
    made_up accept 4 | jq -c '.started = "2030-01-01T00:00:00Z" | if .kind == "setup" then
        .environment.OMP_PLACES = "cores" | .hosts[2].memory_bytes *= 2
        elif .settings then .settings.governor = "performance" else . end' >after.json
    for files in "before.json after.json" "after.json before.json"; do
        # shellcheck disable=SC2086
        opens_with Accepted $files
        has 1 '^node00002 +2\.4.., slow +3\.0.., ok +\+24\..% .* 24 GiB became .* 47 GiB$' out
        has 1 'after.json +cores$' out
        has 1 'before.json +none$' out
        has 1 '^Of the other launches, 1 ended in "Not accepted"' out
        sed '/^-- Submission/,/^$/d' out >compared
        has 0 '^(MPI|Program) |different problems' compared
    done
    sed -i 's/"n":50000/"n":60000/' after.json
    alone 0 report before.json after.json
    has 1 '^The figures come from different problems' out
}

@test "trials that differ in the guard, the swap or the GPU's method are not alike" {
    made_up accept 4 2 >before.json
    for change in '.guard = true' '.swap = "spread-roll"' '.gpu_panel = "host"' '.gpu_settings.tail = 9' \
        '.gpu_transfer = "direct"' '.gpu_settings.leaf = 8'; do
        jq -c "if .ranks then $change else . end" before.json >after.json
        alone 0 report before.json after.json
        has 1 '^The figures come from different problems or settings' out
    done
    # A record without these fields had no guard, and was staged.
    jq -c 'if .ranks then .guard = false | .gpu_transfer = "staged" | .gpu_settings.leaf = 16 else . end' \
        before.json >after.json
    jq -c 'del(.guard, .gpu_transfer, .gpu_settings)' before.json >older.json
    alone 0 report older.json after.json
    has 1 '^node00002 .* slow .* slow ' out
    has 0 'different problems' out
}

@test "of many launches the fastest is among those shown" {
    for i in {1..20}; do
        launch 2 "if .gflops then .gflops *= $((i == 5 ? 10 : 1)) else . end"
    done >results.json
    opens_with "Best score 64.46 GFLOP/s" results.json
    same "$(grep '^====' out | cut -d '#' -f 2 | xargs)" "1 5 15 16 17 18 19 20"
}

@test "a file that is given twice, or copied, counts once" {
    launch 1 >old.json
    ln old.json link.json
    alone 0 report old.json link.json -o out.csv
    has 1 "^# warning: 'link.json' is the file 'old.json' again" err
    has 8 '"trial"' out.csv
    alone 0 -n 100,200 --json results.json
    jq -c . results.json >copy.json
    head -n 2 results.json >moved.json
    opens_with "Died, or still running" moved.json
    has 1 'It got as far as trial 1 \(N = 100, .*last heard of at 20' out
    alone 0 report moved.json results.json copy.json -o out.csv
    same "$(cells trial launch n ending)" "1|100|whole 1|200|whole"
    same "$(cat err)" "# warning: 'copy.json' adds nothing: each of its records is in an earlier file"
}

# ---- The comparisons that `run` also makes ----

conclusions() {
    grep -E '^(# )?([a-z0-9.]+ against |drift of the rate at |the clock at )' "$1" | sed 's/^# //'
}

@test "a report draws the same conclusions about levels as the run, with or without the check" {
    [[ $HOSTTYPE == x86_64 ]] && grep -qw avx /proc/cpuinfo || skip "the processor has no AVX"
    for threshold in 16 0; do
        hpl_dat n=200 q=1 threshold=$threshold
        alone 0 --threads 1 --isa sse4.2,avx --repeat 4 --json $threshold.json
        conclusions out >expected
        has 3 '' expected
        alone 0 report $threshold.json
        same "$(conclusions out)" "$(cat expected)"
        has $((threshold == 0)) '^The check was off, so these rates are no scores' out
        alone 0 report $threshold.json -o out.html
        grep -qF "<p>$(head -n 1 expected)</p>" out.html
    done
}

@test "levels that were cut short have no drift, and a trial that lost its check is not compared" {
    launch 2 | head -n 3 >results.json
    alone 0 report results.json
    has 1 '^avx2 against sse4.2: rate \+188.3%, too few trials' out
    has 1 '^drift of the rate at sse4.2: not measured$' out
    launch 2 'if .isa == "avx2" then .status = "unchecked" else . end' >results.json
    alone 0 report results.json
    has 0 'Instruction sets' out
}

@test "a report says when the CPUs were held back in a speed-up" {
    made_up sweep 1130 | sed -n '1,11p; 1122,$p' >sweep.json
    for cores in 1 4; do
        jq -c "if .hosts then .hosts[].cores = $cores else .ranks[].threads = 1 end" sweep.json >results.json
        alone 0 report results.json
        has 1 '^-- CPU against GPU' out
        has $((cores > 1)) 'HELD BACK' out
    done
    has 1 '^CPU side: native, 2 threads for 8 cores: HELD BACK, so the speed-up is overstated$' out
    jq -c 'if .n > 20000 then .ranks[].threads = 4 else . end' results.json >mixed.json
    alone 0 report mixed.json
    has 1 'HELD BACK' out
    has 1 '^CPU side from the row of N=30000: native, 8 threads on all 8 cores$' out
    jq -c 'if .ranks then .status = "unchecked" | .threshold = 0 else . end' results.json >unchecked.json
    opens_with "No score" unchecked.json
    has 2 '^The check was off|HELD BACK' out
}

# ---- Bad lines ----

@test "a line torn at any byte is skipped, at the end and before a later launch" {
    launch 2 | head -n 2 >start
    echo '{"format":1,"kind":"trial","a":"ü€𝄞\"\u00e9\ud834\udd1e","b":[-1.5e-3,null,true,false],"ranks":[{"clock":{"c":[1]},"d":{}}]}' >record
    local cuts=$(($(wc -c <record) - 2))
    for ((bytes = 1; bytes <= cuts; bytes++)); do
        cat start && head -c "$bytes" record && echo
    done >results.json
    truncate -s -1 results.json
    opens_with "Best score 2.236 GFLOP/s" results.json
    same "$(cat err)" "$(seq -f '# warning: results.json:%g: skipped a line that was cut short' 3 3 $((3 * cuts)))"
}

@test "the file that a launch leaves after a torn one is read" {
    launch 2 | head -c -100 >results.json
    alone 0 -n 100 --json results.json
    alone 0 report results.json
    has 1 '^# warning: results.json:4: ' err
    has 1 '^A line of its file was cut short' <(sed -n '/^====/,$p' out)
    # So is one with a torn setup, zeros from a host that went down, and another rank's fault.
    { launch 2 | head -c -100 && printf '\n{"format":1,"ki\n' && launch 2 && printf '{"f\0\0\n' &&
        launch 4 | tail -n 1; } >results.json
    alone 0 report results.json
    same "$(cut -d : -f 3 err | xargs)" "4 5 10"
}

@test "any other bad line is refused by file and line" {
    launch 1 | sed -E '3s/.{100}$//' | refused 'bad:3: the record is incomplete'
    launch 1 | sed '3s/.*/text/' | refused 'bad:3: expected one JSON record'
    launch 1 | sed '1s/^/text\n/' | refused 'bad:1: expected a JSON record, as on line 2'
    launch 1 | sed '$s/}$/,}/' | refused 'bad:9: expected one JSON record'
    launch 1 | sed '$s/$/x/' | refused 'bad:9: expected one JSON record'
    for damage in '?' ',' 'nul,' '1.2.3,' '{],' '"\\q",'; do # in a part that no report shows
        launch 1 | sed "3s/\"cores\":\[/&$damage/" | refused 'bad:3: expected one JSON record'
    done
    launch 1 | sed '3s/"n":/"n":1,&/' | refused 'bad:3: .*duplicate'
    launch 1 | sed '3s/.*/[]/' | refused 'bad:3: expected an object'
    launch 1 | sed '$s/"format":1/"format":2/' | refused 'bad:9: format 2 needs a newer Shakedown'
    launch 1 'del(.format)' | refused 'bad:1: expected a record with "format"'
    launch 1 '.gflops = "9"' | refused 'bad:2: "gflops" must be a number'
    launch 1 '.gflops = -1' | refused 'bad:2: "gflops" must not be negative'
    launch 1 '.n = 1e30' | refused 'bad:2: a trial needs "n"'
    launch 1 'del(.status)' | refused 'bad:2: a trial needs "status"'
    launch 1 '.ranks = [1]' | refused 'bad:2: expected an object'
    launch 4 '.culprits = [1]' | refused 'bad:2: "culprits" must be a list of strings'
    launch 5 'del(.accepted)' | refused 'bad:19: a verdict needs "accepted"'
    launch 1 | jq . | refused 'bad:1: the record is indented'
    launch 1 | iconv -t UTF-16 | refused 'bad:1: .*UTF-16'
    launch 1 | jq -s . | refused 'bad:1: the records are in a JSON list'
    launch 1 | jq -cs . | refused 'bad:1: the records are in a JSON list'
    : | refused "'bad' holds neither"
    alone 1 report missing
    only_error "cannot read 'missing': No such file"
    alone 1 report .
    only_error "cannot read '.': Is a directory"
}

@test "a report of no file is refused, and writes nothing" {
    for output in "" "-o out.html" "-o out.csv"; do
        # shellcheck disable=SC2086
        alone 1 report $output
        only_error "report needs a file"
    done
    [[ ! -e out.html && ! -e out.csv ]]
}

@test "CRLF, CR, a byte-order mark, blank lines and no last newline read like a clean file" {
    for clean in "$fixture" "$netlib"; do
        cp "$clean" results
        alone 0 report results
        mv out expected
        { printf '\xef\xbb\xbf' && sed 's/$/\r\n\r/' "$clean" | head -c -4; } >results
        alone 0 report results
        cmp out expected
        has 0 '' err
        tr '\n' '\r' <"$clean" >results
        alone 0 report results
        cmp out expected
    done
}

# ---- Netlib's text ----

@test "netlib's output is read, also twice in a log and with a launcher's labels" {
    { echo "job 7 starts" && sed 's/^/ 0: /' "$netlib" && sed 's/^/[1,0]<stdout>:/' "$netlib"; } >log
    alone 0 report log -o out.csv
    same "$(cells trial launch n nb p q variant gflops residual status is_score | xargs -n 2)" \
        "$(for i in 1 2; do
            echo "$i|200|80|1|1|WR11C2R4|4.057|0.0062632|passed|0 $i|400|80|1|1|WR11C2R4|4.297|0.007365|passed|1"
        done)"
}

@test "a launch that mpirun labelled and stamped is read once, from its records" {
    case $TEST_MPI in
    open_mpi_4) mpirun+=(--tag-output --timestamp-output) ;;
    mpich) mpirun+=(-prepend-rank) ;;
    *) mpirun+=(--output "tag,timestamp") ;;
    esac
    on 2 0 -n 300,400 --json /dev/stdout
    mv out log
    alone 0 report log -o out.csv
    has 0 '' err
    same "$(cells trial launch n status) $(cells host host)" "1|300|passed 1|400|passed $HOSTNAME"
}

@test "a line past the limit is refused without reading on, and so is one of little but values" {
    needs_plain_build
    (ulimit -d 100000 && alone 1 report /dev/zero)
    only_error '/dev/zero:1: the line is longer than 16 MiB'
    alone 1 report <(launch 1 && printf '{"format":1,' && cat /dev/zero)
    only_error ':10: the line is longer than 1 GiB'
    for list in '"later":[0' '"later":[{"a":{"a":{"a":0}}}' '"ranks":[{}' '"ranks":[[0' '"hosts":[{}'; do
        python3 -c 'import sys; key, item = sys.argv[1].rsplit("[", 1)
print(sys.argv[2][:-1], ",", key, "[", ",".join([item] * 1000000), "]" * key.count("["), "]}")' \
            "$list" '{"format":1,"kind":"trial","n":1,"nb":1,"p":1,"q":1,"status":"passed"}' >bad
        (ulimit -d 100000 && alone 1 report bad)
        only_error 'bad:1: the record has more (ranks|than [0-9]+ values)'
    done
    # A long list of hosts is never parsed whole.
    launch 5 | jq -c 'select(.kind == "verdict") | .hosts[0] as $host |
        .hosts = [range(20000) | $host]' >long
    (ulimit -d 40000 && alone 0 report long)
    # A rank with the most threads is within the limit.
    launch 1 | sed -n 2p | jq -c '.ranks[0].cores |= (.[0] | .clock.mhz = [range(64)] |
        [limit(4096; repeat(.))])' >long
    alone 0 report long
}

@test "in text too, only a trial that is seen to pass is the score" {
    for edit in '/0073650/s/PASSED/FAILED/' '/0073650/d' 's/0.0073650/-nan/' \
        '/0073650/{h;s/PASSED/FAILED/;G}' '/^WR.* 400 /s/^WR11C2R4/other/'; do
        sed "$edit" "$netlib" >log
        opens_with "Best score 4.057 GFLOP/s" log
    done
    hpl_dat q=1 threshold=1e-9
    alone 2
    mv out failed
    opens_with "No score" failed
    has 1 'Trials +1 failed$' out
    hpl_dat 'n=50 60 9000000' q=1 threshold=-1
    alone 1
    mv out unchecked
    opens_with "No score" unchecked
    has 1 'Trials +2 unchecked, 1 skipped$' out
}

@test "a fault in Shakedown's text is reported, and its trial has no rate" {
    sed 's/0.01  *4.297e+00/nan nan/; s/0.0073650 .*/nan ...... FAILED\n# error: guard: host n1: a bit/' "$netlib" >log
    opens_with "Best score 4.057 GFLOP/s" log
    has 1 '^guard .* host n1: a bit$' out
    has 1 '^2 +400 .* unknown +unknown +unknown +failed$' out
}

@test "a failure that only the summary counts is said beside the score" {
    sed '/0073650/s/PASSED/FAILED/; s/0 tests completed and failed/3 tests completed and failed/' "$netlib" >log
    opens_with "Best score 4.057 GFLOP/s" log
    has 1 'Trials +1 passed, 3 failed$' out
    has 1 '^3 trials gave a wrong result' out
}

@test "a torn result in text is skipped, and a damaged one refused" {
    for cut in '4.297e+0' '4.297' 'WR11C2R4         400' '0.0073650 ...... PASS'; do
        text=$(<"$netlib")
        printf %s "${text%%"$cut"*}$cut" >log
        opens_with "Died, or still running" log
        has 1 '^  Best until then +4.057 GFLOP/s$' out
        has 1 '^# warning: log:[0-9]+: skipped' err
    done
    sed 's/4.297e+00/4.297e+03/' "$netlib" | refused 'bad:53: N = 400 in 0.01 seconds is not 4297'
    sed 's/4.297e+00/4,297e+00/' "$netlib" | refused 'bad:53: expected N, NB, P, Q'
}

# ---- Mixed precision ----

@test "real results in mixed precision are read, and none is an FP64 score" {
    opens_with "Accepted (HPL-MxP, precision fp32)" "$mxp_fixture"
    has 0 '' err
    has 1 '^The real run, trial 4 of .* #2, scored 258.7 GFLOP/s' out
    alone 0 report "$mxp_fixture" -o out.csv
    same "$(cells trial launch precision is_score is_mxp_score)" "2|fp64|0|0 2|fp64|1|0"
    same "$(cells mxp launch precision is_score is_mxp_score iterations)" \
        "2|fp32|0|0|1 2|fp32|0|1|1 3|fp32|0|0|1 3|fp32|0|0|1 3|fp32|0|0|1 3|fp32|0|1|1"
    same "$(cells preview precision) $(cells verdict precision status)" "fp32 fp32|accepted"
}

@test "a sweep's text and its records give the same scores, and the speed-ups that it printed" {
    fixture=$mxp_fixture launch 2 >sweep.json
    for file in sweep.json "$top/tests/data/logs/shakedown-mxp.txt"; do
        alone 0 report "$file"
        has 1 '^Best score 129.[12] GFLOP/s$' out # The text rounds it to 1.2915e+02.
        has 0 '' err
        has 1 '^fp32 +4 +10000 +256 +1x2 +native avx512 +258.7 +274.7 +1 +2.2e-06$' out
        same "$(awk '/^fp32 +native/ { print $NF }' out | xargs)" "2.14 2.00"
    done
}

@test "best.dat is of FP64 if any trial was, and otherwise its launch line has the precision" {
    alone 0 report "$mxp_fixture" -o best.dat
    has 1 '^# best: trial 2 of ' best.dat
    has 0 'precision' best.dat
    fixture=$mxp_fixture launch 2 'select(.kind != "trial")' >fp32.json
    alone 0 report fp32.json -o best.dat
    has 1 '^# launch: .* run best.dat --backend native --precision fp32$' best.dat
    sed '/^WR/a HPLMXP_pdgesv() start time' "$netlib" >rochpl-mxp.txt
    alone 0 report rochpl-mxp.txt
    has 1 '^Best HPL-MxP score .*, precision unknown$' out
    alone 1 report rochpl-mxp.txt -o best.dat
    only_error 'the best trial is of HPL-MxP, and its precision \(unknown\) is not one that --precision takes'
}

# ---- The output ----

@test "the columns of the CSV keep their positions, and the manual names each" {
    alone 0 report "$fixture" -o out.csv
    same "$(head -n 1 out.csv | tr -d '\r' | cut -d , -f 1-47 | tr , ' ')" "$(echo file launch kind \
        host stage status is_score n nb p q variant backend isa ceiling shm shm_isa threads started \
        seconds gflops peak_gflops residual ghz jitter_share watts measure peers_gflops dgemm_gflops \
        memory_gbytes_per_second network_gbytes_per_second latency_microseconds reason label \
        isa_hold x_digest ending median_gflops lowest_gflops short_solves efficiency min_gflops \
        min_host_gflops min_efficiency sustained_peak_gflops sustained_peak_share gpu_transfer | xargs)"
    same "$(head -n 1 out.csv | tr -d '\r' | cut -d , -f 55-59)" \
        precision,iterations,first_residual,lu_gflops,is_mxp_score
    same "$(cells trial isa_hold | xargs -n 1 | sort -u | xargs)" all
    for heading in $(head -n 1 out.csv | tr ',\r' '  '); do
        grep -qF "\`$heading\`" "$top/doc/reference/report.md"
    done
}

@test "users' text stays text in a terminal and in a spreadsheet" {
    oddly_named >=sum.json
    alone 0 report =sum.json
    grep -qF "${shown_name}node01" out
    has 0 $'[\x01-\x1f]|\xc2\x9b|\xe2\x80\xae' out err
    alone 0 report =sum.json -o out.csv
    same "$(cells fault file host)" "'=sum.json|'${shown_name/;@/;\'@}vm"
    has 0 '(^|[,;])"?[=+@]' out.csv
    launch 5 '.exclude = "node[01-02];x"' >results.json
    alone 0 report results.json
    grep -qxF "For Slurm: --exclude='node[01-02];x'" out
}

@test "-o never overwrites an input, and a refused report leaves its output alone" {
    cp "$fixture" results.csv
    ln -s results.csv link.html
    ln results.csv hard.csv
    for output in results.csv link.html hard.csv; do
        alone 1 report "$netlib" results.csv -o "$output"
        only_error "is the input file"
    done
    cmp results.csv "$fixture"
    echo old >out.html
    alone 1 report "$fixture" missing -o out.html
    alone 1 report "$fixture" -o out.pdf
    only_error "must end in .html, .csv or .dat"
    alone 1 report "$fixture" -o nowhere/out.csv
    only_error "cannot write to nowhere/out.csv: No such file"
    (ulimit -f 4 && alone 4 report "$fixture" -o out.html)
    only_error "cannot write to out.html: File too large"
    same "$(cat out.*)" old
}

@test "an output that is replaced keeps its mode and its links, and a full terminal is an error" {
    install -m 640 /dev/null kept
    ln -s kept OUT.HTML
    alone 0 report "$fixture" -o OUT.HTML
    same "$(stat -c %a kept) $(head -n 1 kept)" "640 <!DOCTYPE html>"
    exits 4 sh -c '"$@" >/dev/full' sh "$program" report "$fixture"
    only_error "cannot write to standard output: No space"
}

@test "10,000 hosts and 5,000 trials make a short report, in bounded memory" {
    needs_plain_build
    made_up accept 10000 17 9001 >hosts.json
    made_up sweep 5000 >trials.json
    # Ten times the time that they need, so only a worse order of growth fails.
    (ulimit -t 40 -d 400000 && alone 0 report hosts.json trials.json)
    has 2 '^ *(9,999|10,000)  node(00017|09001) .* slow' out
    has 7 ' failed$' <(grep WR out)
    has 1 '^On cuda the peak is the measured rate of DGEMM' out
    (($(wc -l <out) < 150))
    alone 0 report hosts.json trials.json -o out.csv
    has 15001 '"trial"' out.csv
    has 10002 ',"host",".*,"(alone|update)",' out.csv
}

@test "the efficiency that was judged stands beside its floor" {
    "$top/tests/made-up-results" accept 4 |
        jq -c 'if .kind == "verdict" then .min_efficiency = 0.7 else . end' >old.json
    # with FLOOR: the verdict, with that floor and a judged efficiency.
    with() {
        jq -c "if .kind == \"verdict\" then .min_efficiency = $1 | .system.judged_efficiency = 0.6996
            else . end" old.json >new.json
        alone 0 report new.json
    }
    with 0.7
    same "$(grep -A 1 '^  Efficiency floor' out | xargs)" "Efficiency floor 70% Judged efficiency 69.96%"
    has 1 '^The floor applies to the judged efficiency' out
    with null
    has 0 '[Jj]udged efficiency' out
    alone 0 report old.json
    has 1 '^  Efficiency floor +70%' out
    has 0 '[Jj]udged efficiency' out
}
