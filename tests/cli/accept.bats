#!/usr/bin/env bats
# accept, on pretend hosts. Where a rate matters, a made-up clock separates the slow from the healthy by
# a factor of 1e10, and the tolerance is a factor of 1e5.
# bats file_tags=one_cpu

# shellcheck source=tests/cli/accept.bash
source "$BATS_TEST_DIRNAME/accept.bash"
# shellcheck source=tests/cli/gpu.bash
source "$BATS_TEST_DIRNAME/gpu.bash"
# shellcheck source=tests/cli/ceiling.bash
source "$BATS_TEST_DIRNAME/ceiling.bash"

@test "healthy hosts are accepted, with their ranks dealt round robin" {
    inject none '-DPACE=ranks > 2 ? 1 : 1e4'
    across "2 2" 0 "${round_robin[@]}" "${wired[@]}" --watchdog 0 --min-gflops 1e-9 \
        --min-efficiency 1%
    same "$(verdict .min_efficiency)" 0.01
    same "$(verdict '.system.judged_efficiency > 0.01')" true
    same "$(jq -r .kind results.json | uniq | xargs)" \
        "setup progress doctor progress trial progress trial verdict end"
    same "$(trials '"\(.stage):\(.n):\([.ranks[].host[4:]] | join(""))"' | xargs -n 1 | sort | xargs)" \
        "host:200:11 host:200:22 system:283:1122"
    same "$(trials .guard)" "true true true"
    same "$(verdict '.accepted, .reason, .exclude == "", .system.host_count')" "true null true 2"
    same "$(statuses)" "ok ok"
    same "$(verdict '[.hosts[].gflops], .system.gflops | tojson')" "$(jq -r -s '
        map(select(.kind == "trial").gflops) | (.[:2] | sort | reverse), .[2] | tojson' results.json |
        paste -s -d ' ')"
    same "$(tail -n 1 out)" "# verdict: accepted"
    has 0 '^[^#]' out
    all_records_are_valid
    manual_names_every_field
}

@test "a slow host is retested, named and left out of the system" {
    inject node2 '-DPACE=ranks > 1 ? 1 : bad ? 1e14 : 1e4'
    wired_hosts "1 1 1" 3 --watchdog 0
    same "$(stages)" "host host host system"
    same "$(statuses)" "ok slow ok"
    same "$(verdict '.accepted, .exclude, .hosts[2].host')" "false node2 node2"
    same "$(trials 'select(.stage == "system") | .ranks[].host')" "node1 node3"
    has 1 '^# +3 node2 .* slow +.* below the median of its peers' out
    same "$(tail -n 1 out)" "# for Slurm: --exclude='node2'"
}

@test "a bad link is told from a bad host, and its host is degraded" {
    inject node3 '-DPACE=ranks == 1 ? 1e4 : bad ? 1e10 : 1'
    wired_hosts "1 1 1 1" 3 --watchdog 0
    same "$(stages)" "host system host group group group group system"
    same "$(statuses)" "ok ok degraded ok"
    same "$(verdict '.hosts[] | select(.link_efficiency) | .host, .reason[:16]')" \
        "node3 suspect its link"
}

@test "a host that is wrong by itself is named, and so is one that is wrong only in the system" {
    inject node1 '-DPACE=ranks > 1 ? 1 : 1e4' -DSPOIL=1
    wired_hosts "1 1" 2 --watchdog 0
    same "$(stages | xargs -n 1 | uniq -c | xargs)" "13 host 1 system"
    same "$(statuses)" "wrong ok"
    has 1 'node1 .* wrong +in its own solve, ' out

    rm results.json
    inject node3 '-DPACE=ranks > 1 ? 1 : 1e4' '-DSPOIL=ranks > 1'
    wired_hosts "1 1 1" 2 --watchdog 0
    same "$(statuses)" "ok ok wrong"
    same "$(stages | xargs -n 1 | uniq | xargs)" "host system host group system"
    same "$(verdict .system.host_count)" 2
}

@test "a flip that passes every check shows in x, and its host is retested and named" {
    inject node2 '-DPACE=ranks > 1 ? 1 : 1e4' "$(nudge 'turn == 1')"
    wired_hosts "1 1 1" 2 --watchdog 0 --backend native
    same "$(trials 'select(.round == 1) | .status') $(statuses)" "passed passed passed ok wrong ok"
    has 1 '^# round 1: .*, 1 wrong$' out
    has 1 'node2 .* wrong +in its own solve, x differed ' out
    has 1 '^# x: compared bit for bit on 3 of 3 hosts, but not on the system' out
    same "$(jq -r 'select(.kind == "mismatch").x_digest' results.json | uniq)" \
        "$(trials 'select(.round == 1 and .ranks[0].host == "node1").x_digest')"
    all_records_are_valid
    manual_names_every_field
}

@test "the host that the guard names is wrong, and the rest solve again" {
    inject node2 '-DPACE=ranks > 1 ? 1 : 1e4' -DSPOIL_LATER
    wired_hosts "1 1 1" 2 --watchdog 0
    same "$(stages)" "host system system"
    same "$(faults .culprits) $(statuses)" '["node2"] ok wrong ok'
    has 1 'node2 .* wrong +in a solve on 3 hosts, the guard found a corrupted matrix at step' out
}

@test "a breach of the ceiling on one host is named in each of its solves and in the verdict" {
    needs_level avx2
    library leak -ldl <<'C'
#include <dlfcn.h>
#include <unistd.h>
/* Each solve makes its own communicators. */
int MPI_Comm_free(void *comm)
{
    char host[64];
    if (gethostname(host, sizeof host) == 0 && host[4] == '2')
        __asm__ volatile("vzeroupper");
    return ((int (*)(void *))dlsym(RTLD_NEXT, "MPI_Comm_free"))(comm);
}
C
    across "1 1" 3 env "LD_PRELOAD=$PWD/leak.so" "$program" "${usual[@]}" --watchdog 0 --isa sse4.2 --isa-audit
    same "$(trials '"\([.ranks[].host[4:]] | join("")):\(.audit.findings[0].host)"' | xargs -n 1 |
        LC_ALL=C sort -u | xargs)" "12:node2 1:null 2:node2"
    same "$(verdict '.accepted, .exclude == "", .audit_findings[].library')" "false true leak.so"
    same "$(verdict '.hosts | sort_by(.host)[] | .status, .breach.symbol')" "ok null ok MPI_Comm_free"
    has 1 '^# breach: leak.so, MPI_Comm_free: .* up to avx, first on node2$' out
    has 1 '^# verdict: not accepted: the ceiling sse4.2 was breached on node2 \(MPI_Comm_free of leak' out
    all_records_are_valid
    manual_names_every_field
}

@test "a wrong self-test rejects a host before any solve" {
    wrong_dgemm "$HOSTNAME" 1
    alone 2 "${usual[@]}" --blas ./fault.so
    same "$(verdict '.hosts[] | .status, .gflops, .reason[:10]')" "wrong null self-test:"
    same "$(stages)" ""
}

# The clock runs 30 times too fast in the round in which a host stops.
@test "a stopped host is named silent, even if it is rank 0's" {
    local stop=('-DSIGNAL=ranks > 1 ? SIGSTOP : 0' '-DPACE=ranks > 1 ? 30 : 1')
    watchdog_may_name 2
    inject node3 "${stop[@]}"
    wired_hosts "1 1 1" 4 --watchdog $((30 * limit))s
    same "$(statuses)" "ok ok silent"
    same "$(tail -n 1 out)" "# for Slurm: --exclude='node3'"

    rm results.json
    watchdog_may_name 0
    inject node1 "${stop[@]}"
    wired_hosts "1 1" 4 --watchdog $((30 * limit))s
    same "$(statuses)" "silent ok"
    same "$(verdict '.accepted, .exclude')" "false node1"
    has 1 '^# verdict: not accepted: 1 host is silent' err
    manual_names_every_field
}

@test "each signal ends it with a verdict, in which what was not measured is not ok" {
    inject "$HOSTNAME" -DSIGNAL=SIGTERM
    exits 4 "${wired[@]}" -n 3000
    same "$(verdict '.accepted, .exclude == "", .hosts[].status, .hosts[].gflops')" \
        "false true null null"

    for signal in SIGINT SIGUSR1; do
        rm results.json
        inject "$HOSTNAME" "-DSIGNAL=turn == 4 ? $signal : 0"
        exits 4 "${wired[@]}" --duration 24h
        same "$(stages)" "host system host_burn_in system_burn_in"
        same "$(verdict '.accepted, .reason, .hosts[].status')" "false the run was cut short ok"
    done
}

@test "a lone host is judged by the floors" {
    alone 0 "${usual[@]}" --min-host-gflops 1e-9 --quiet
    has 1 ' ok +no peer, so judged by the floors alone$' out
    has 0 '^# (round|launch)' out
    alone 3 "${usual[@]}" --min-host-gflops 1e9
    has 1 ' slow +.* is below the floor of 1000000000 ' out
    alone 3 "${usual[@]}" --min-gflops 1e9
    has 1 "^# verdict: not accepted: the system's .* is below the floor" out
    same "$(verdict '.accepted, .hosts[].status')" "true ok false slow false ok"
}

@test "a burn-in starts nothing that could overrun, and counts memory errors" {
    inject node2 -DJUMP=1000 -DECC_ERRORS
    wired_hosts "1 1" 0 --watchdog 0 --duration 10500s
    same "$(stages | grep -o '[a-z]*_burn_in' | xargs)" \
        "$(yes host_burn_in system_burn_in | head -n 5 | xargs)"
    same "$(verdict '.burn_in_seconds | . >= 10000 and . <= 10500')" true
    same "$(verdict '.hosts | sort_by(.host)[] | .new_ecc_corrected, .new_ecc_uncorrected')" \
        "0 0 $(stages | wc -w) 0"
    has 1 '^# drift of the rate: system [-+][0-9.]+%; hosts [-+]' out
    has 1 'node2 .* [0-9]+ new corrected memory errors$' out
    manual_names_every_field
}

@test "a list is refused, and a solve that does not fit leaves its host unjudged" {
    on 2 1 "${usual[@]}" -b 32,64
    only_error 'accept takes one value for -b'
    alone 1 accept -m 1K --json results.json
    only_error 'no N fits'
    [ ! -e results.json ]
    alone 1 "${usual[@]}" -n 10000000
    has 1 ' unknown it could not solve: .* the largest N that fits is' out
    same "$(trials .status) $(verdict '.accepted, .hosts[].status')" "skipped false null"
}

@test "simulated GPUs solve singly and together, and with no rate are not accepted" {
    simulate 3
    on 2 1 "${usual[@]}"
    same "$(trials '"\(.stage):\(.n):\(.backend):\(.status):\(.gflops)"')" \
        "$(printf '%s:cuda:passed:null\n' gpu:141 gpu:141 host:200 system:200 | xargs)"
    same "$(verdict '.accepted, (.hosts[] | .status, (.gpus[] | .pci, .gflops, .new_ecc_corrected))')" \
        "false null ffff:a0:00.0 null 0 ffff:a1:00.0 null null"
    has 1 '^# remark: .*no rank uses 1 of its 3 GPUs' out
    manual_names_every_field
}

@test "a rank without a GPU of its own does not move the acceptance to the CPUs" {
    simulate 1
    on 2 1 "${usual[@]}"
    only_error "the GPUs are not used .*--backend $cpu_backend says"
}

@test "the job script asks for a signal before the limit, and passes on options and the status" {
    has 1 '^#SBATCH --signal=B:USR1@' "$top/run/accept.sbatch"
    # shellcheck disable=SC2016
    printf '%s\n' '#!/bin/bash' 'while [[ $1 == --* ]]; do shift; done; exec "$@"' >srun
    chmod +x srun
    PATH=$PWD:$PATH SLURM_JOB_ID=7 PROGRAM=$program \
        exits 3 "$top/run/accept.sbatch" -n 100 --threads 1 --min-gflops 1e9
    same "$(jq -r .kind accept-7.json | tail -n 2 | xargs)" "verdict end"
}
