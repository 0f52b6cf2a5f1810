/* One round of solves on the hosts that are left, and the rounds of retests. */
#include "runner.h"

#include <math.h>

bool list_members(struct stage_runner *runner)
{
    const struct verdict *verdict = runner->verdict;
    int before = runner->member_count;
    runner->member_count = 0;
    for (int i = 0; i < verdict->host_count; i++)
        if (!is_rejected(&verdict->hosts[i]) && !verdict->hosts[i].withdrawn)
            runner->members[runner->member_count++] = i;
    return runner->member_count < before;
}

static bool is_burning_in(const struct stage_runner *runner)
{
    return isfinite(runner->deadline);
}

bool run_batch(struct stage_runner *runner, enum stage stage, int count, double expected_seconds)
{
    struct verdict *verdict = runner->verdict;
    if (verdict->cut_short ||
        runner->cluster.seconds() + START_MARGIN * expected_seconds > runner->deadline)
        return false;
    if (count == 0)
        return true;
    struct batch batch = {stage, ++verdict->rounds, count, runner->solves};
    if (!runner->cluster.run(runner->cluster.context, &batch)) {
        verdict->cut_short = true;
        return false;
    }
    if (is_burning_in(runner)) {
        verdict->burn_in_rounds++;
        verdict->burn_in_seconds = runner->cluster.seconds() - runner->start;
    }
    return true;
}

/* ---- Each by itself ---- */

bool solve_on_gpus(struct stage_runner *runner)
{
    int count = 0;
    list_members(runner);
    for (int i = 0; i < runner->member_count; i++) {
        const struct host_verdict *host = &runner->verdict->hosts[runner->members[i]];
        for (int gpu = host->first_gpu; gpu < host->first_gpu + host->hardware.gpus; gpu++)
            runner->solves[count++] =
                solve_on(&runner->members[i], 1, gpu, spec_of_gpu(runner->sizes, gpu));
    }
    return run_batch(runner, STAGE_GPU, count, 0);
}

bool solve_on_hosts(struct stage_runner *runner, enum stage stage)
{
    double max_seconds = 0;
    list_members(runner);
    for (int i = 0; i < runner->member_count; i++) {
        const int *host = &runner->members[i];
        runner->solves[i] = solve_on(host, 1, -1, spec_of_host(runner->sizes, *host));
        max_seconds = fmax(max_seconds, runner->verdict->hosts[*host].solve_seconds);
    }
    if (!run_batch(runner, stage, runner->member_count, max_seconds))
        return false;
    for (int i = 0; i < runner->member_count; i++) {
        double *seconds = &runner->verdict->hosts[runner->members[i]].solve_seconds;
        *seconds = fmax(*seconds, runner->solves[i].wall_seconds);
    }
    return true;
}

/* ---- Retests ---- */

static bool retest_alone(struct stage_runner *runner)
{
    if (is_burning_in(runner))
        return solve_on_hosts(runner, STAGE_HOST_BURN_IN);
    return solve_on_gpus(runner) && solve_on_hosts(runner, STAGE_HOST);
}

static bool retest_in_pairs(struct stage_runner *runner, struct members members)
{
    struct verdict *verdict = runner->verdict;
    int(*pairs)[2] = allocate(members.count, sizeof *pairs);
    int count = choose_pairs(verdict, members, pairs);
    for (int i = 0; i < count; i++)
        runner->solves[i] = solve_on(pairs[i], 2, -1, spec_of_group(runner->sizes, pairs[i], 2));
    /* A pair should take 1.4 times as long as a host, and no longer than the system. */
    double guess = fmin(2 * verdict->hosts[pairs[0][0]].solve_seconds, verdict->system_seconds);
    bool ran = run_batch(runner, STAGE_GROUP, count, fmax(runner->pair_seconds, guess));
    for (int i = 0; ran && i < count; i++) {
        add_pair(verdict, &runner->solves[i]);
        runner->pair_seconds = fmax(runner->pair_seconds, runner->solves[i].wall_seconds);
    }
    free(pairs);
    return ran;
}

void run_retests(struct stage_runner *runner)
{
    struct verdict *verdict = runner->verdict;
    struct retests *retests = &verdict->evidence.retests;
    while (retests->after_own_solve || retests->after_joint_solve) {
        judge_hosts(verdict);
        list_members(runner);
        struct members members = {runner->members, runner->member_count};
        struct pair_findings found = judge_pairs(verdict, members);
        if (found.convicted)
            continue;
        enum retest next = next_retest(verdict, members, found.chance);
        if (!is_burning_in(runner) && !has_time_for_retests(&verdict->evidence))
            return;
        double start = runner->cluster.seconds();
        if (next == RETEST_ALONE && retest_alone(runner))
            retests->rounds_alone++;
        else if (next == RETEST_IN_PAIRS && retest_in_pairs(runner, members))
            retests->rounds_in_pairs++;
        else
            return;
        if (!is_burning_in(runner))
            verdict->evidence.retest_seconds += runner->cluster.seconds() - start;
    }
}
