/* The order of the stages: screening, the solve of the system, and the burn-in. */
#include "runner.h"

#include <math.h>

/* ---- Screening ---- */

/* If one host is in doubt, all hosts solve again. That takes no longer, keeps the same load on
 * cooling and power, and gives every host equally many solves. */
static void screen(struct stage_runner *runner)
{
    for (int attempt = 0; attempt < MAX_SCREENING_ROUNDS; attempt++)
        if (!solve_on_gpus(runner) || !solve_on_hosts(runner, STAGE_HOST) ||
            (judge_hosts(runner->verdict) == 0 &&
             !(repeats_for_x(runner->sizes) && has_lone_x(runner->verdict))))
            break;
    run_retests(runner);
}

/* ---- The system ---- */

enum system_outcome { PASSED, WRONG, NOT_RUN };

static bool has_suspects(const struct verdict *verdict)
{
    for (int i = 0; i < verdict->host_count; i++)
        if (verdict->hosts[i].status == HOST_SUSPECT)
            return true;
    return false;
}

/* If the system is wrong again although its pairs were right, the fault may need larger groups. */
static void retest_after_system(struct stage_runner *runner)
{
    bool explained = list_members(runner);
    if (!explained && runner->fruitless_retests == 1)
        bisect_group(runner, true,
                     (struct host_group){runner->members, runner->member_count, 0, 1});
    int members = runner->member_count;
    run_retests(runner);
    list_members(runner);
    runner->fruitless_retests +=
        !explained && (runner->fruitless_retests > 0 ||
                       (runner->member_count == members && !has_suspects(runner->verdict)));
}

static void remark_on_smaller_grid(struct stage_runner *runner, const struct solve *solve)
{
    const struct system_file *file = &runner->verdict->file;
    if (solve->spec.p * solve->spec.q >= file->spec.p * file->spec.q ||
        runner->hosts_without_file == solve->host_count)
        return;
    runner->hosts_without_file = solve->host_count;
    verdict_remark(runner->verdict,
                   "the grid %dx%d of %s has too many ranks for the %d host%s left, so the system "
                   "took %s, with the file's variant",
                   file->spec.p, file->spec.q, file->name.text, solve->host_count,
                   plural(solve->host_count), trial_label(&solve->spec).text);
}

/* Rejected hosts are left out: a slow one would set the pace, and a wrong one spoil the result. */
static enum system_outcome solve_on_system(struct stage_runner *runner, enum stage stage)
{
    list_members(runner);
    if (runner->member_count == 0 || runner->verdict->criteria.hosts_only)
        return NOT_RUN;
    struct solve *solve = &runner->solves[0];
    *solve = solve_on(runner->members, runner->member_count, -1,
                      spec_of_system(runner->sizes, runner->members, runner->member_count));
    bool ran = run_batch(runner, stage, 1, runner->verdict->system_seconds);
    runner->system_skipped = solve->skipped;
    if (ran)
        remark_on_smaller_grid(runner, solve);
    if (!ran || solve->skipped)
        return NOT_RUN;
    runner->verdict->system_seconds = fmax(runner->verdict->system_seconds, solve->wall_seconds);
    if (!solve->wrong)
        return PASSED;
    retest_after_system(runner);
    return WRONG;
}

/* Call it after a solve of the system that passed. */
static bool system_solves_again(const struct stage_runner *runner)
{
    bool is_lone = runner->solves->x.x_class && !runner->verdict->evidence.system_x_compared;
    return system_needs_retest(runner->verdict) || (is_lone && repeats_for_x(runner->sizes));
}

/* Returns whether to try again: after a wrong result, or without a host that has become slow or has
 * a bad link. */
static bool try_system(struct stage_runner *runner)
{
    const struct system_verdict *system = &runner->verdict->system;
    enum system_outcome outcome = solve_on_system(runner, STAGE_SYSTEM);
    for (int i = 1; i < TRIES && outcome == PASSED && system_solves_again(runner); i++)
        outcome = solve_on_system(runner, STAGE_SYSTEM);
    if (outcome != PASSED)
        return outcome == WRONG;

    double efficiency = system->score.gflops / system->attainable_gflops;
    if (runner->member_count == 1 ||
        !(efficiency < POOR_EFFICIENCY || *system_shortfall_text(runner->verdict).text)) {
        try_spare_hosts(runner);
        return false;
    }
    int members = runner->member_count;
    screen(runner); /* A host may have become slow since its own solve. */
    list_members(runner);
    if (runner->member_count == members) {
        bisect_group(runner, false,
                     (struct host_group){runner->members, runner->member_count, efficiency,
                                         system->expected_share});
        judge_hosts(runner->verdict);
        if (!list_members(runner) ||
            runner->cluster.seconds() + runner->verdict->system_seconds > runner->search_deadline)
            return false;
    }
    runner->verdict->system_seconds = 0;
    return true;
}

/* ---- The burn-in ---- */

/* How many rounds of host solves come between two system solves. With only one, a day of long
 * solves would give each host a handful, too few to find one that is slow at times. But the system
 * keeps about half of the time. */
static int host_rounds_due(const struct stage_runner *runner, double duration_seconds)
{
    const double wanted_solves = 64;
    const struct verdict *verdict = runner->verdict;
    if (!verdict->system.score.burnt_in)
        return 1;
    double host_seconds = 0;
    for (int i = 0; i < runner->member_count; i++)
        host_seconds = fmax(host_seconds, verdict->hosts[runner->members[i]].solve_seconds);
    double spare_seconds = fmax(duration_seconds - wanted_solves * host_seconds, 0);
    double rounds = fmin(ceil(wanted_solves * verdict->system_seconds / spare_seconds),
                         round(verdict->system_seconds / host_seconds));
    return (int)fmin(fmax(rounds, 1), wanted_solves);
}

/* Host solves and system solves alternate. Host solves show each host's drift, and system solves
 * load the network. */
static void burn_in(struct stage_runner *runner, double seconds)
{
    struct verdict *verdict = runner->verdict;
    list_members(runner);
    if (runner->member_count == 0 || verdict->cut_short)
        return;
    verdict->burn_in_seconds = fmax(verdict->burn_in_seconds, 0);
    runner->start = runner->cluster.seconds() - verdict->burn_in_seconds;
    runner->deadline = runner->start + seconds;
    for (int64_t before = -1; verdict->burn_in_rounds > before && runner->member_count > 0;) {
        before = verdict->burn_in_rounds;
        for (int due = host_rounds_due(runner, seconds); due > 0; due--) {
            if (solve_on_hosts(runner, STAGE_HOST_BURN_IN))
                judge_hosts(verdict);
            run_retests(runner);
        }
        /* A system that could not run would fail again at once, and fill the results. */
        if (!runner->system_skipped)
            solve_on_system(runner, STAGE_SYSTEM_BURN_IN);
        list_members(runner);
    }
    if (verdict->burn_in_rounds == 0)
        verdict->burn_in_seconds = NAN;
    if (runner->member_count == 0 || verdict->cut_short)
        return;
    if (verdict->burn_in_rounds == 0)
        verdict->refusal = text_printf("--duration is too short for a single solve");
    else if (!verdict->system.score.burnt_in && !verdict->criteria.hosts_only)
        verdict_remark(verdict, "the burn-in had no solve on the whole system");
}

/* ---- All the stages ---- */

void run_stages(struct verdict *verdict, const struct sizes *sizes, struct cluster cluster)
{
    struct stage_runner runner = {
        .verdict = verdict,
        .sizes = sizes,
        .cluster = cluster,
        .members = allocate(verdict->host_count, sizeof *runner.members),
        .solves = allocate(max64(verdict->host_count, verdict->gpu_count), sizeof *runner.solves),
        .best_of_kind = allocate(verdict->host_count, sizeof *runner.best_of_kind),
        .deadline = INFINITY,
        .search_deadline = cluster.seconds() + sizes->search_ends - clock_seconds()};
    if (isnan(verdict->burn_in_seconds)) {
        screen(&runner);
        for (int attempt = 0; attempt < TRIES && try_system(&runner);)
            attempt++;
    }
    if (sizes->options->duration_seconds > 0)
        burn_in(&runner, sizes->options->duration_seconds);
    remark_on_retests(verdict);
    free(runner.best_of_kind);
    free(runner.solves);
    free(runner.members);
}
