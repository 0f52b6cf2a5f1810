# shellcheck shell=bash
# What the tests of doctor and of run's warnings share. Which warnings there are depends on this
# machine and its load, so a test looks only for those that it has caused or ruled out.

# shellcheck source=tests/cli/support.bash
source "$BATS_TEST_DIRNAME/support.bash"

# fault HOST COMPILER'S ARGUMENT...: builds ./fault.so from tests/data/faulty_host.c.
fault() {
    shim fault.so faulty_host "-DBAD=\"$1\"" "${@:2}"
}

# wrong_dgemm HOST TEST: ./fault.so is a BLAS that errs there when the C expression holds.
wrong_dgemm() {
    local openblas
    read -r -a openblas < <("${PKG_CONFIG:-pkg-config}" --libs openblas)
    fault "$1" "-DDGEMM=$2" -Wl,--no-as-needed "${openblas[@]}" \
        "-Wl,-rpath,$("${PKG_CONFIG:-pkg-config}" --variable=libdir openblas)"
}

# on_hosts COUNT STATUS ARGUMENT...: a rank on each of node1, node2..., with ./fault.so if it exists.
on_hosts() {
    [[ ! -e fault.so || ${wrapper[*]} ]] || preload fault.so
    small_hosts
    host_cpus=${own_cpus[0]} across "$(yes 1 | head -n "$1")" "$2" "${wrapper[@]}" "$program" "${@:3}"
}

# doctors EXPRESSION: its value for each doctor record in results.json, on one line.
doctors() {
    jq -r "select(.kind == \"doctor\") | $1" results.json | paste -s -d ' '
}

# The check of the manual asks for a trial among the records.
manual_names_doctors_fields() {
    alone 0 -n 8 --threads 1 --backend native --json results.json
    manual_names_every_field
}

# hosts_with CODE: those that have this finding.
hosts_with() {
    doctors "select(any(.findings[]; .code == \"$1\")) | .host"
}

# misconfigure_host HOST: there, the first CPU saves power and 1 GiB of swap is in use.
misconfigure_host() {
    local cpufreq=root/sys/devices/system/cpu/cpu${own_cpus[0]}/cpufreq
    mkdir -p "$cpufreq" root/proc
    echo made-up >"$cpufreq/scaling_driver"
    echo powersave >"$cpufreq/scaling_governor"
    printf '%s kB\n' 'MemTotal: 1048576' 'MemAvailable: 1048576' 'SwapTotal: 1048576' \
        'SwapFree: 0' >root/proc/meminfo
    fault "$1" "-DROOT=\"$PWD/root\""
}
