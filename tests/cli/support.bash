# shellcheck shell=bash
# What the tests of the program share. Each test runs in an empty folder of its own.

# Several files of helpers may each ask for this one.
! declare -F exits >/dev/null || return 0

top=$(realpath "$BATS_TEST_DIRNAME/../..")
program=$(realpath "${BUILD:-build}/shakedown")

# shellcheck source=tests/support/mpi.bash
source "$top/tests/support/mpi.bash"
# shellcheck source=tests/support/system.bash
source "$top/tests/support/system.bash"
read_own_cpus

# What --backend auto means on the CPUs.
# shellcheck disable=SC2034
cpu_backend=$([[ $HOSTTYPE == @(x86_64|aarch64) ]] && echo native || echo blas)

# Words that `on` and `on_hosts` put before the program.
wrapper=()

setup() {
    cd "$BATS_TEST_TMPDIR" || return
    # Where there are real GPUs, auto must still mean the CPUs.
    export CUDA_VISIBLE_DEVICES=
}

# tests/run binds a file with the tag one_cpu to one CPU. This frees a test that needs several.
use_all_cpus() {
    [[ -z ${TEST_CPUS-} ]] || taskset -pc "${TEST_CPUS// /,}" $$ >/dev/null
    unset "${on_one_cpu[@]%%=*}"
    read_own_cpus
}

# From now on each host has one core and no cache. Doctor's test of memory takes four times the cache.
small_hosts() {
    unset HWLOC_COMPONENTS # or hwloc would not read HWLOC_SYNTHETIC
    export HWLOC_SYNTHETIC="core:1 pu:1(indexes=${own_cpus[0]})"
}

# A machine may itself set a BLAS's kernel below its processor's level. The program rightly warns of
# that on every launch, which is no part of a test that did not set the variable.
machines_kernels="OPENBLAS_CORETYPE=${OPENBLAS_CORETYPE-}|BLIS_ARCH_TYPE=${BLIS_ARCH_TYPE-}"

drop_machines_warning() {
    sed -i -E "/^# warning: host [^ ]+: ($machines_kernels) holds only /d" "$1"
    # Likewise a container's quota of whole CPUs.
    sed -i -E '/^# warning: host [^ ]+: a cgroup allows the time of [1-9]/d' "$1"
}

# exits STATUS COMMAND...: keeps the command's streams in the files out and err.
exits() {
    local status=0
    timeout 300 "${@:2}" </dev/null >out 2>err || status=$?
    drop_launchers_notices err
    drop_machines_warning err
    if ((status != $1)); then
        echo "expected status $1, found $status, from ${*:2}"
        tail -n 20 out err
        return 1
    fi
}

# on RANKS STATUS ARGUMENT...: the program under mpirun.
on() {
    exits "$2" "${mpirun[@]}" -np "$1" "${wrapper[@]}" "$program" "${@:3}"
}

# alone STATUS ARGUMENT...: the program without mpirun.
alone() {
    exits "$1" "$program" "${@:2}"
}

# preload LIBRARY: from now on, into the ranks that `on` and `on_hosts` start.
preload() {
    wrapper=(env "LD_PRELOAD=$PWD/$1")
}

# Sets `as_root`: words that run a command as root, or as the root of a user namespace.
needs_namespaces() {
    as_root=()
    ((EUID == 0)) || as_root=(unshare --map-root-user)
    "${as_root[@]}" unshare --mount --uts true 2>/dev/null || skip "namespaces are not allowed"
}

# blas_may_run_at LEVEL: false if this machine's own setting holds OpenBLAS to a wider kernel. A machine
# sets that where OpenBLAS misjudges the processor, so it is left alone.
blas_may_run_at() {
    [[ $1:${OPENBLAS_CORETYPE,,} == @(*:|*:nehalem|avx*:sandybridge|avx2:haswell|avx2:zen|avx512:*) ]]
}

# needs_blas_at LEVEL: otherwise skips the test, or the rest of it.
needs_blas_at() {
    blas_may_run_at "$1" || skip "this machine sets OPENBLAS_CORETYPE above $1"
}

needs_plain_build() {
    [[ -z ${SANITIZED-} ]] || skip "AddressSanitizer reserves terabytes of address space"
}

# across "RANKS RANKS..." STATUS COMMAND...: on pretend hosts node1, node2 and so on, which have the
# CPUs in $host_cpus or else the first range of this process.
across() {
    local cpus hosts="" count=0 ranks
    needs_namespaces
    cpus=$(awk '/^Cpus_allowed_list/ { sub(/,.*/, "", $2); print $2 }' /proc/self/status)
    for ranks in $1; do
        hosts+=,node$((++count)):${host_cpus:-$cpus}:$ranks
    done
    exits "$2" "${as_root[@]}" "$top/tests/fake-hosts" "${hosts#,}" "${@:3}"
}

# jq's status is lost in "$(...)" and in a pipe, and does not tell of every error. So its messages are
# kept, and they fail the next `same` or `has`.
jq_errors=$BATS_RUN_TMPDIR/jq-errors.$$

jq() {
    command jq "$@" 2>>"$jq_errors" && return
    local status=$?
    cat "$jq_errors" >&2
    return "$status"
}

jq_has_not_failed() {
    [[ -s $jq_errors ]] || return 0
    cat "$jq_errors"
    return 1
}

# same FOUND EXPECTED
same() {
    jq_has_not_failed || return
    [[ $1 == "$2" ]] || diff -u --label expected --label found <(echo "$2") <(echo "$1")
}

# has COUNT PATTERN FILE...: so many lines match the extended regular expression.
has() {
    local file found
    jq_has_not_failed || return
    for file in "${@:3}"; do
        [[ -r $file && ! -d $file ]] || { echo "cannot read $file" && return 1; }
    done
    found=$(cat "${@:3}" | grep -cE -e "$2") || true
    if [[ $found != "$1" ]]; then # grep prints no count if the pattern is bad
        echo "expected $1 lines that match '$2', found $found"
        tail -n 40 "${@:3}"
        return 1
    fi
}

# The last command wrote no error and no warning, except that its ranks share the test's one CPU.
no_warning() {
    has 0 '' <(grep -v '^# warning: .*threads have to share CPUs' err)
}

# The last command wrote one line in all: an error that matches the pattern.
only_error() {
    has 0 '' out
    has 1 '' err
    has 1 "^# error: .*$1" err
}

# Writes HPL.dat: one trial of N = 100 on 1 x 2, except for the lines given, as in 'n=10 20'.
hpl_dat() {
    local file=HPL.out device=6 n=100 nb=32 pmap=0 p=1 q=2 threshold=16.0 pfact=2 nbmin=4 ndiv=2
    local rfact=1 bcast=1 depth=1 swap=2 l1=0 u=0 equil=1 align=8
    (($# == 0)) || local "$@"
    counted() { printf '%s\n%s' "$(wc -w <<<"$1")" "$1"; }
    printf '%s\n' "A title" "in two lines" "$file" "$device" "$(counted "$n")" "$(counted "$nb")" \
        "$pmap" "$(counted "$p")" "$q" "$threshold" "$(counted "$pfact")" "$(counted "$nbmin")" \
        "$(counted "$ndiv")" "$(counted "$rfact")" "$(counted "$bcast")" "$(counted "$depth")" \
        "$swap" 64 "$l1" "$u" "$equil" "$align" >HPL.dat
}

# trials EXPRESSION: its value for each trial in results.json, on one line.
trials() {
    jq -r "select(.kind == \"trial\") | $1" results.json | paste -s -d ' '
}

# ended_with STATUS: results.json has one launch, and its one `end` is last and has that status.
ended_with() {
    same "$(jq -c -s '[(map(.launch | strings) | length) == length, (map(.launch) | unique | length),
        map(select(.kind == "end").status), last.kind]' results.json)" "[true,1,[$1],\"end\"]"
}

# What DeepOps's verify_hpl_experiment.py looks for in the text `out`, to call a job complete.
deepops_calls_it_complete() {
    grep -q 'End of Tests' out
}

# The three patterns of the sanity check that ReFrame's tests of HPL share.
reframe_calls_it_sane() {
    grep -q 'End of Tests.' out && grep -q '0 tests completed and failed residual checks' out &&
        grep -q '0 tests skipped because of illegal input values.' out
}

# looks_cut_short FINISHED UNFINISHED: the summary in `out` has these counts, and fools neither tool.
looks_cut_short() {
    has 1 "^Finished +$(($1 + $2)) tests" out
    has 1 "^ +$2 tests skipped because of illegal input values\.$" out
    ! deepops_calls_it_complete && ! reframe_calls_it_sane
}

# Every trial in results.json has netlib's norms, within 1e-6.
has_netlibs_norms() {
    jq --exit-status --slurp --rawfile table "$top/tests/data/netlib-norms.tsv" '
        ($table | split("\n")[1:-1] | map(split("\t") | {(.[0]): .[1:] | map(tonumber)}) | add)
        as $netlib | map(select(.kind == "trial")) | length > 0 and all(
            [(.norms | [.a_inf, .a_one, .x_inf, .x_one, .b_inf]), $netlib["\(.n)"]] | transpose
            | all((.[0] - .[1] | fabs) <= 1e-6 * ([1, .[1]] | max)))' results.json
}

# Prints "valid" or "invalid" for each record on standard input, on one line.
judge() {
    local python=/usr/bin/python3
    $python -c 'import jsonschema' 2>/dev/null || python=python3
    $python -c '
import json, sys, jsonschema
schema = json.load(open(sys.argv[1]))
jsonschema.Draft202012Validator.check_schema(schema)
validator = jsonschema.Draft202012Validator(schema)
print(*("valid" if validator.is_valid(json.loads(line)) else "invalid" for line in sys.stdin))
' "$top/doc/results.schema.json"
}

# doc/reference/results.md names every field in results.json.
manual_names_every_field() {
    jq -r 'del(.environment) | paths | last | strings' results.json | sort -u >fields
    has 1 '^update_gflops$' fields
    same "$(grep -oE '.[a-z0-9_]+`' "$top/doc/reference/results.md" | tr -d '`' | sort -u | comm -13 - fields)" ""
}

# library NAME [COMPILER'S ARGUMENT...]: builds ./NAME.so from the C on standard input.
library() {
    gcc -shared -fPIC -D_GNU_SOURCE -o "$1.so" -x c - -x none "${@:2}"
}

# shim LIBRARY SOURCE [COMPILER'S ARGUMENT...]: builds it from tests/data/SOURCE.c, which may use MPI.
shim() {
    "${mpicc[@]}" -shared -fPIC -D_GNU_SOURCE -o "$1" "$top/tests/data/$2.c" "${@:3}" -ldl
}

# The lines of the files that start with "# " cannot be taken for netlib's.
notes_are_harmless() {
    grep -h '^# ' "$@" | sed "s/$HOSTNAME/HOST/g" >notes
    [ -s notes ]
    has 0 'WR|WC|PASSED|FAILED|Finished|HPLinpack|_oo/|T/V| Gflops' notes
    has 0 '([0-9]+[[:blank:]]+){4}[0-9]*\.[0-9]' notes
}
