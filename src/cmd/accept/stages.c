#include "stages.h"

#include "narrow.h"

#include <math.h>
#include <stdlib.h>

struct course {
    struct verdict *verdict;
    const struct sizes *sizes;
    struct cluster cluster;
    int64_t rounds;
    int *members; /* the hosts that are still in the running */
    int member_count;
    struct solve *solves;  /* room for one batch */
    double *alone_seconds; /* by host: the longest that its solve has taken */
    double system_seconds; /* likewise */
    double deadline;       /* of the burn-in, once that has begun */
    bool system_skipped;
    bool seeks_wrong; /* the search by groups is after a wrong result, not a low rate */
};

static double now(const struct course *course)
{
    return course->cluster.seconds(course->cluster.context);
}

/* Returns whether any host has left. */
static bool list_members(struct course *course)
{
    const struct verdict *verdict = course->verdict;
    int before = course->member_count;
    course->member_count = 0;
    for (int i = 0; i < verdict->host_count; i++)
        if (!is_rejected(&verdict->hosts[i]) && !verdict->hosts[i].withdrawn)
            course->members[course->member_count++] = i;
    return course->member_count < before;
}

/* False if the batch was cut short, or did not start as it might not end before the deadline. */
static bool run_batch(struct course *course, enum stage stage, int count, double expected_seconds)
{
    const double margin = 1.1;
    if (course->verdict->cut_short || now(course) + margin * expected_seconds > course->deadline)
        return false;
    struct batch batch = {stage, count > 0 ? ++course->rounds : 0, count, course->solves};
    if (count > 0 && !course->cluster.run(course->cluster.context, &batch))
        course->verdict->cut_short = true;
    return !course->verdict->cut_short;
}

static struct solve solve_on(const int *hosts, int count, int gpu, struct trial_spec spec)
{
    return (struct solve){hosts, count, gpu, spec, .gflops = NAN};
}

/* ---- Each by itself ---- */

static bool solve_on_gpus(struct course *course)
{
    int count = 0;
    list_members(course);
    for (int i = 0; i < course->member_count; i++) {
        const struct host_verdict *host = &course->verdict->hosts[course->members[i]];
        for (int gpu = host->first_gpu; gpu < host->first_gpu + host->hardware.gpus; gpu++)
            course->solves[count++] =
                solve_on(&course->members[i], 1, gpu, spec_of_gpu(course->sizes, gpu));
    }
    return run_batch(course, STAGE_GPU, count, 0);
}

static bool solve_on_hosts(struct course *course, enum stage stage)
{
    double longest_seconds = 0;
    list_members(course);
    for (int i = 0; i < course->member_count; i++) {
        const int *host = &course->members[i];
        course->solves[i] = solve_on(host, 1, -1, spec_of_host(course->sizes, *host));
        longest_seconds = fmax(longest_seconds, course->alone_seconds[*host]);
    }
    if (!run_batch(course, stage, course->member_count, longest_seconds))
        return false;
    for (int i = 0; i < course->member_count; i++) {
        double *seconds = &course->alone_seconds[course->members[i]];
        *seconds = fmax(*seconds, course->solves[i].wall_seconds);
    }
    return true;
}

/* An outlier's peers are retested with it. That takes no longer, keeps the racks as hot and the
 * supplies as loaded, and gives every host the best of equally many solves. */
static void screen(struct course *course)
{
    for (int attempt = 0; attempt < TRIES; attempt++)
        if (!solve_on_gpus(course) || !solve_on_hosts(course, STAGE_HOST) ||
            judge_hosts(course->verdict) == 0)
            return;
}

/* ---- Groups ---- */

static bool solve_on_groups(void *context, struct group *groups, int count)
{
    struct course *course = context;
    for (int i = 0; i < count; i++)
        course->solves[i] =
            solve_on(groups[i].hosts, groups[i].count, -1,
                     spec_of_group(course->sizes, groups[i].hosts, groups[i].count));
    if (!run_batch(course, STAGE_GROUP, count, course->system_seconds))
        return false;
    for (int i = 0; i < count; i++) {
        const struct solve *solve = &course->solves[i];
        if (!course->seeks_wrong)
            groups[i].efficiency = solve->gflops / even_gflops(course->verdict, solve);
        else if (!solve->skipped)
            groups[i].efficiency = solve->wrong ? 0 : 1;
    }
    return true;
}

static struct text range_text(const struct course *course, const int *hosts, int count)
{
    const struct host_verdict *all = course->verdict->hosts;
    struct text words;
    if (count == 1)
        words = text_printf("%s", all[hosts[0]].name);
    else
        words = text_printf("%s %s %s", all[hosts[0]].name, count == 2 ? "and" : "to",
                            all[hosts[count - 1]].name);
    return words;
}

static void remark_on_group(const struct course *course, struct group group)
{
    struct text outcome, parts = {""};
    if (course->seeks_wrong)
        outcome = text_printf("gave a wrong result");
    else
        outcome = text_printf("reach only %.0f%%", 100 * group.efficiency);
    for (int taken = 0; taken < group.count; taken += part_size(group.count, taken)) {
        struct text before = parts;
        parts = text_printf(
            "%s%s%s", before.text, taken > 0 ? " | " : "",
            range_text(course, group.hosts + taken, part_size(group.count, taken)).text);
    }
    verdict_remark(course->verdict,
                   "%d hosts %s together, but no part of them is to blame; suspect %swhat joins %s",
                   group.count, outcome.text, course->seeks_wrong ? "a rare fault, or " : "",
                   parts.text);
}

static void take_narrowing(struct course *course, const struct narrowing *found)
{
    enum { MAX_GROUPS_NAMED = 6 };
    struct verdict *verdict = course->verdict;
    for (int i = 0; i < found->culprit_count; i++) {
        struct host_verdict *host = &verdict->hosts[*found->culprits[i].hosts];
        if (course->seeks_wrong)
            reject(
                host, STANDING_WRONG,
                "wrong results in the system, and again with a partner that was right without it");
        else
            host->link_efficiency = found->culprits[i].efficiency;
    }
    if (!found->complete) {
        verdict_remark(verdict, "the search by groups was not finished");
    } else if (!found->any_sound && !course->seeks_wrong) {
        verdict_remark(verdict, "each host does well by itself, but no group was found that does: "
                                "suspect the network, or an N that is too small (see -m)");
    } else {
        for (int i = 0; i < min64(found->weak_count, MAX_GROUPS_NAMED); i++)
            remark_on_group(course, found->weak[i]);
        if (found->weak_count > MAX_GROUPS_NAMED)
            verdict_remark(verdict, "%d more groups did badly",
                           found->weak_count - MAX_GROUPS_NAMED);
    }
}

static void narrow(struct course *course, bool seeks_wrong, double efficiency)
{
    course->seeks_wrong = seeks_wrong;
    struct narrowing found = narrow_down(
        (struct group){course->members, course->member_count, efficiency}, solve_on_groups, course);
    take_narrowing(course, &found);
    narrowing_free(&found);
}

/* ---- The system ---- */

enum outcome { PASSED, WRONG, NOT_RUN };

/* Rejected hosts are left out: a slow one would set the pace, and a wrong one spoil the result. */
static enum outcome solve_on_system(struct course *course, enum stage stage)
{
    list_members(course);
    if (course->member_count == 0)
        return NOT_RUN;
    struct solve *solve = &course->solves[0];
    *solve = solve_on(course->members, course->member_count, -1,
                      spec_of_group(course->sizes, course->members, course->member_count));
    bool ran = run_batch(course, stage, 1, course->system_seconds);
    course->system_skipped = solve->skipped;
    if (!ran || solve->skipped)
        return NOT_RUN;
    course->system_seconds = fmax(course->system_seconds, solve->wall_seconds);
    if (!solve->wrong)
        return PASSED;
    if (!list_members(course))
        narrow(course, true, 0);
    return WRONG;
}

/* Returns whether to try again: after a wrong result, or without a host that has become slow. */
static bool try_system(struct course *course)
{
    const struct system_verdict *system = &course->verdict->system;
    enum outcome outcome = solve_on_system(course, STAGE_SYSTEM);
    if (outcome == PASSED && system->score.gflops < course->verdict->criteria.min_gflops)
        outcome = solve_on_system(course, STAGE_SYSTEM);
    if (outcome != PASSED)
        return outcome == WRONG;

    double efficiency = system->score.gflops / system->even_gflops;
    if (course->member_count == 1 || !(efficiency < POOR_EFFICIENCY))
        return false;
    int members = course->member_count;
    screen(course); /* a host may have become slow since */
    list_members(course);
    if (course->member_count < members) {
        course->system_seconds = 0;
        return true;
    }
    narrow(course, false, efficiency);
    return false;
}

/* ---- The burn-in ---- */

/* By itself a host shows its own drift; the system loads the network. So the two take turns. */
static void burn_in(struct course *course, double seconds)
{
    struct verdict *verdict = course->verdict;
    double start = now(course);
    course->deadline = start + seconds;
    list_members(course);
    for (int64_t before = -1; verdict->burn_in_rounds > before && course->member_count > 0;) {
        before = verdict->burn_in_rounds;
        if (solve_on_hosts(course, STAGE_HOST_BURN_IN)) {
            judge_hosts(verdict);
            verdict->burn_in_rounds++;
            verdict->burn_in_seconds = now(course) - start;
        }
        /* A system that could not run would fail again at once, and fill the results. */
        if (!course->system_skipped && solve_on_system(course, STAGE_SYSTEM_BURN_IN) != NOT_RUN) {
            verdict->burn_in_rounds++;
            verdict->burn_in_seconds = now(course) - start;
        }
        list_members(course);
    }
    if (course->member_count == 0 || verdict->cut_short)
        return;
    if (verdict->burn_in_rounds == 0)
        verdict->refusal = text_printf("--duration is too short for a single solve");
    else if (!verdict->system.score.burnt_in)
        verdict_remark(verdict, "the burn-in had no solve on the whole system");
}

void run_stages(struct verdict *verdict, const struct sizes *sizes, struct cluster cluster)
{
    struct course course = {
        .verdict = verdict,
        .sizes = sizes,
        .cluster = cluster,
        .members = allocate(verdict->host_count, sizeof *course.members),
        .solves = allocate(max64(verdict->host_count, verdict->gpu_count), sizeof *course.solves),
        .alone_seconds = allocate(verdict->host_count, sizeof *course.alone_seconds),
        .deadline = INFINITY};
    screen(&course);
    for (int attempt = 0; attempt < TRIES && try_system(&course);)
        attempt++;
    if (sizes->options->duration_seconds > 0)
        burn_in(&course, sizes->options->duration_seconds);
    free(course.alone_seconds);
    free(course.solves);
    free(course.members);
}
