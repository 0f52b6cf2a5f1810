/* Solves on groups of hosts: for the search in bisect.c, and for hosts outside the grid. */
#include "runner.h"

#include <math.h>

/* ---- The search ---- */

/* The search for a slow link must not cost the job its verdict. The first group is the largest, and
 * may be as slow for each host as the system was. */
static bool has_time_for_groups(const struct stage_runner *runner)
{
    const struct verdict *verdict = runner->verdict;
    const struct solve *first = runner->solves;
    double flops = linpack_flops(first->spec.n) / linpack_flops(verdict->system.score.n);
    double seconds = verdict->system_seconds * flops * verdict->system.hosts / first->host_count;
    return !(runner->cluster.seconds() + seconds > runner->search_deadline);
}

static void keep_best_of_kind(struct stage_runner *runner, struct host_group group)
{
    const struct host_verdict *hosts = runner->verdict->hosts;
    int kind = hosts[*group.hosts].kind;
    for (int i = 1; i < group.count; i++)
        if (hosts[group.hosts[i]].kind != kind)
            return;
    runner->best_of_kind[kind] = fmax(runner->best_of_kind[kind], group.efficiency);
}

static bool solve_on_groups(void *context, struct host_group *groups, int count)
{
    struct stage_runner *runner = context;
    for (int i = 0; i < count; i++)
        runner->solves[i] =
            solve_on(groups[i].hosts, groups[i].count, -1,
                     spec_of_group(runner->sizes, groups[i].hosts, groups[i].count));
    if ((!runner->seeks_wrong && !has_time_for_groups(runner)) ||
        !run_batch(runner, STAGE_GROUP, count, runner->verdict->system_seconds))
        return false;
    for (int i = 0; i < count; i++) {
        const struct solve *solve = &runner->solves[i];
        if (!runner->seeks_wrong) {
            double gflops = attainable_gflops(runner->verdict, solve);
            groups[i].efficiency = solve->gflops / gflops;
            groups[i].expected = expected_share(solve->spec.n, solve->host_count, gflops);
            keep_best_of_kind(runner, groups[i]);
        } else if (!solve->skipped) {
            enum group_result result = result_of_group(runner->verdict, solve);
            groups[i].efficiency = result == GROUP_RIGHT ? 1 : 0;
            groups[i].expected = result == GROUP_UNDECIDED ? 0 : 1;
        }
    }
    return true;
}

static struct text range_text(const struct stage_runner *runner, const int *hosts, int count)
{
    const struct host_verdict *all = runner->verdict->hosts;
    if (count == 1)
        return text_printf("%s", all[hosts[0]].name);
    return text_printf("%s %s %s", all[hosts[0]].name, count == 2 ? "and" : "to",
                       all[hosts[count - 1]].name);
}

static void remark_on_group(const struct stage_runner *runner, struct host_group group)
{
    struct text outcome = {"gave a wrong result"}, parts = {""};
    if (!runner->seeks_wrong)
        outcome = text_printf("reach only %.0f%%", 100 * group.efficiency);
    for (int taken = 0; taken < group.count; taken += part_size(group.count, taken))
        text_append(&parts, "%s%s", taken > 0 ? " | " : "",
                    range_text(runner, group.hosts + taken, part_size(group.count, taken)).text);
    verdict_remark(runner->verdict,
                   "%d hosts %s together, but no part of them is to blame; suspect %swhat joins %s",
                   group.count, outcome.text, runner->seeks_wrong ? "a rare fault, or " : "",
                   parts.text);
}

static void take_bisect_result(struct stage_runner *runner, const struct bisect_result *found)
{
    enum { MAX_GROUPS_NAMED = 6 };
    struct verdict *verdict = runner->verdict;
    for (int i = 0; !runner->seeks_wrong && i < found->culprit_count; i++) {
        struct host_verdict *host = &verdict->hosts[found->culprits[i].host];
        host->link_efficiency = found->culprits[i].efficiency;
        /* The network may hold back all hosts, or all of a fast kind. And beside the luckiest of
         * many pairs, a sound one may be a tenth slower again and again. */
        if (found->culprits[i].is_sure &&
            host->link_efficiency < POOR_EFFICIENCY * fmin(runner->best_of_kind[host->kind], 1))
            host_add_defect(host, HOST_DEGRADED, bad_link_text(host));
    }
    verdict->suspects_network |=
        !runner->seeks_wrong && found->culprit_count + found->weak_count > 0;
    if (!found->complete) {
        verdict_remark(
            verdict, "the search by groups was not finished%s",
            verdict->cut_short || runner->seeks_wrong ? "" : "; it needs a job with more time");
    } else if (!found->any_good && !runner->seeks_wrong && found->weak_count > 0) {
        verdict_remark(verdict, "each host does well by itself, but no group was found that does: "
                                "suspect the network, or an N that is too small (see -m)");
    } else {
        for (int i = 0; i < min64(found->weak_count, MAX_GROUPS_NAMED); i++)
            remark_on_group(runner, found->weak[i]);
        if (found->weak_count > MAX_GROUPS_NAMED)
            verdict_remark(verdict, "%d more groups did badly",
                           found->weak_count - MAX_GROUPS_NAMED);
    }
}

void bisect_group(struct stage_runner *runner, bool seeks_wrong, struct host_group group)
{
    runner->seeks_wrong = seeks_wrong;
    struct bisect_result found = bisect(group, solve_on_groups, runner);
    take_bisect_result(runner, &found);
    free(found.culprits);
    free(found.weak);
    run_retests(runner);
}

/* ---- Hosts outside the system's grid ---- */

struct spare_hosts spare_hosts_of(const struct verdict *verdict, const int *hosts, int count,
                                  int spare_ranks)
{
    int spare = 0;
    while ((spare_ranks -= verdict->hosts[hosts[count - 1 - spare]].ranks) >= 0)
        spare++;
    return (struct spare_hosts){spare, spare > 0 ? (int)min64(4 << ilogb(spare), count) : 0};
}

void try_spare_hosts(struct stage_runner *runner)
{
    struct verdict *verdict = runner->verdict;
    const int *end = runner->members + runner->member_count;
    struct spare_hosts spare =
        spare_hosts_of(verdict, runner->members, runner->member_count, verdict->system.spare_ranks);
    int count = spare.count;
    if (count == 0)
        return;
    struct host_group group = {end - spare.group_size, spare.group_size, NAN, 1};
    runner->seeks_wrong = false;
    bool solved = solve_on_groups(runner, &group, 1);
    verdict_remark(verdict, "%s %s left out of the system's grid%s",
                   range_text(runner, end - count, count).text, count == 1 ? "was" : "were",
                   solved ? ", and solved in a smaller group" : "");
    if (solved && group.efficiency < POOR_EFFICIENCY)
        bisect_group(runner, false, group);
    else
        run_retests(runner);
}
