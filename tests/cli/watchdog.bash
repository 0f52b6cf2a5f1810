# shellcheck shell=bash
# For tests that give the watchdog a short limit, which a starved machine can spoil.

# shellcheck source=tests/cli/faults.bash
source "$BATS_TEST_DIRNAME/faults.bash"

# The limit in seconds. Each retry has a longer one.
limit=$((2 * 4 ** (${BATS_TEST_TRY_NUMBER:-1} - 1)))

# watchdog_may_name [RANK...]: these are the ranks that the test stops or slows. Also starts a process
# that writes to the file `starved` whenever it is kept from running for a quarter of the limit.
watchdog_may_name() {
    stopped_ranks=("$@")
    [[ -z ${starvation_timer-} ]] || return 0
    "$top/tests/support/time-starvation" $((250 * limit)) >starved 3>&- &
    starvation_timer=$!
}

# Prints the ranks that were named and that the test did not stop, and hosts named without a rank.
wrongly_named() {
    {
        grep -sh '^# error: watchdog: ' err | grep -oE '\(rank [0-9]+' | cut -d ' ' -f 2
        grep -sh '^# error: watchdog: host ' err | grep -vE 'host unknown|\(rank [0-9]'
        grep -shoP '^# rank \K[0-9]+(?= on .* holds the others back)' out
        command jq -R 'fromjson? | select(.kind == "fault") |
            if .ranks == [] then .culprits[] else .ranks[].rank end' results.json 2>/dev/null
    } | sort -u | grep -vxFf <(printf '%s\n' "${stopped_ranks[@]}") || true
}

# A test that has failed is tried again, twice at most, if it was starved and named no wrong rank.
teardown() {
    [[ -n ${starvation_timer-} ]] || return 0
    kill "$starvation_timer"
    [[ -z $BATS_TEST_COMPLETED && -z $BATS_TEST_SKIPPED && -s starved ]] || return 0
    cat starved
    [[ -z $(wrongly_named) ]] && ((BATS_TEST_TRY_NUMBER <= 2)) || return 0
    # shellcheck disable=SC2034
    BATS_TEST_RETRIES=2
    echo "# retry: $BATS_TEST_DESCRIPTION: $(tail -n 1 starved)" >&3
}
