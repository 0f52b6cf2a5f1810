/* The steps of a check. This process starts neither MPI nor CUDA, so it can still give a verdict
 * when a tester hangs or crashes. */
#include "check.h"

#include "busy.h"
#include "cmd/accept/host.h"

#include <math.h>
#include <unistd.h>

/* ---- Before anything heavy ---- */

static bool is_idle(struct check *check, const struct cpu_ticks *since)
{
    publish(check, "looking for jobs");
    struct text cause = host_busy_reason("", getppid(), since);
    return !*cause.text || end_as_busy(check, cause);
}

static bool open_files(struct check *check)
{
    const struct options *options = check->options;
    struct text error;
    publish(check, "reading the baseline");
    check->outcome->waits_for_file = true;
    if (options->baseline && !baseline_read(options->baseline, &check->baseline, &error))
        return end_as_not_judged(check, "%s", error.text);
    publish(check, "opening the results file");
    check->outcome->waits_for_file = true;
    struct output_request request = {OUTPUT_STDOUT, .results_file = options->json};
    check->has_outputs =
        outputs_open(&check->outputs, cpu_report(check)->session.launch.id, request, &error);
    check->outputs.no_polling = true;
    return check->has_outputs || end_as_not_judged(check, "%s", error.text);
}

/* ---- Tasks ---- */

static bool run_orders(struct check *check, const char *activity)
{
    publish(check, activity);
    testers_run(check->testers, check->tester_count, check->budget);
    bool done = take_answers(check, activity);
    for (int i = 0; i < check->tester_count; i++)
        check->testers[i].order.task = TASK_END;
    return done;
}

static bool on_cpus(struct check *check, enum task task, const char *activity)
{
    check->testers[0].order.task = task;
    return run_orders(check, activity);
}

/* The survey takes no GPU, so any process that it sees on one is somebody else's. */
static bool find_gpus(struct check *check)
{
    const struct gpu_offer *offer = &cpu_report(check)->offer;
    if (options_want_gpus(check->options) && !on_cpus(check, TASK_FIND_GPUS, "looking for GPUs"))
        return false;
    for (int i = 0; i < offer->count; i++)
        if (offer->gpus[i].busy)
            return end_as_busy(
                check, text_printf("another process is using GPU %s", offer->gpus[i].identity.pci));
    return offer->count == 0 || check->budget.seconds >= MIN_GPU_BUDGET_SECONDS ||
           end_as_not_judged(check, "a host with GPUs needs a --budget of at least %ds",
                             MIN_GPU_BUDGET_SECONDS);
}

/* One process makes both readings, since it collects the GPUs' XID events in between. */
static bool read_health(struct check *check)
{
    return on_cpus(check, TASK_READ_HEALTH, "reading the state of links and GPUs");
}

/* The health comes first, because a GPU that is unwell may make CUDA fail or hang. */
static bool look_at_hardware(struct check *check)
{
    take_memory_errors(check);
    if (!read_health(check))
        return false;
    check->first_health = cpu_report(check)->health;
    bool found = find_gpus(check);
    if (found || check->host->status == HOST_SILENT)
        accuse(check, found ? HOST_DEGRADED : HOST_SILENT, health_faults(&check->first_health));
    return found;
}

static bool test_cpus(struct check *check)
{
    if (!on_cpus(check, TASK_SELF_TEST, "running the self-tests"))
        return false;
    take_changes(check);
    return true;
}

/* Timing a GPU that is slow in FP64 would take more than the budget, so it gets only the small
 * solves of its start-up. */
static bool test_gpus(struct check *check)
{
    int count = cpu_report(check)->offer.count;
    for (int i = 0; i < count; i++) {
        check->testers[1 + i] = tester_start(i, check->options);
        check->testers[check->tester_count++].order.task = TASK_OPEN;
    }
    if (count == 0 || !run_orders(check, "starting CUDA"))
        return count == 0;
    take_start_up_tests(check);
    for (int i = 0; i < check->verdict.gpu_count; i++)
        check->testers[1 + i].order.task = TASK_SELF_TEST;
    return run_orders(check, "running the self-tests");
}

static bool solve(struct check *check, int64_t round)
{
    for (const struct solver *at = check->solvers; at < check->solvers + check->solver_count; at++)
        at->tester->order = (struct task_order){TASK_SOLVE, at->n, at->nb, round};
    if (!run_orders(check, "solving"))
        return false;
    check->verdict.rounds = round;
    take_solves(check);
    return check->verdict.wrong_solves == 0;
}

/* ---- Speed ---- */

enum { MIN_TRIES = 2, MAX_TRIES = 6 }; /* before a host is called slow */

/* What is too slow in even its best try; or "". */
struct slowness {
    struct text of_solves, of_figures;
};

static struct text first_of(const struct slowness *found)
{
    return *found->of_solves.text ? found->of_solves : found->of_figures;
}

/* One slow try must not drain a host, so the second may overrun the budget. */
static bool may_try_again(const struct check *check, int tries, const struct slowness *found)
{
    double seconds = *found->of_figures.text ? check->testers[0].seconds[TASK_SELF_TEST] : 0;
    double solve_seconds = 0;
    for (int i = 0; i < check->solver_count; i++)
        solve_seconds = fmax(solve_seconds, check->solvers[i].tester->seconds[TASK_SOLVE]);
    seconds += *found->of_solves.text || !*found->of_figures.text ? solve_seconds : 0;
    double moment = *first_of(found).text && tries < MIN_TRIES ? TESTERS_STOPPED : WORK_ENDS;
    return tries < MAX_TRIES && 1.1 * seconds < seconds_until(check->budget, moment);
}

static void judge_speed(struct check *check, int tries, struct text cause)
{
    if (!*cause.text && check->options->min_host_gflops > 0 && isnan(host_gflops(check)))
        end_as_not_judged(check, "no rate was measured to compare with the floor");
    else if (*cause.text && *check->limit.text)
        end_as_not_judged(check, "%s, which may be why %s", check->limit.text, cause.text);
    else if (*cause.text && tries < MIN_TRIES)
        end_as_not_judged(check, "there was no time for a retest; %s", cause.text);
    else if (*cause.text)
        accuse(check, HOST_SLOW, text_printf("%s (best of %d)", cause.text, tries));
}

/* Solves until the speed can be judged, and returns false if a task failed. Results that may become
 * a baseline get the median of several solves, on an idle host. A host that is already degraded
 * still solves once, since a wrong result would be graver. */
static bool measure(struct check *check)
{
    bool makes_baseline = check->options->json && !check->options->baseline;
    struct cpu_ticks since = others_ticks_read("", getppid());
    struct slowness found = {{""}, {""}};
    int tries = 0;
    do {
        tries++;
        if ((*found.of_solves.text || !*found.of_figures.text) && !solve(check, tries))
            return false;
        if (*found.of_figures.text && !on_cpus(check, TASK_TIME_AGAIN, "timing DGEMM and memory"))
            return false;
        found = (struct slowness){solves_shortfall(check), figures_shortfall(check)};
        if (is_rejected(check->host) ||
            ((*first_of(&found).text || makes_baseline) && !is_idle(check, &since)))
            return true;
    } while ((*first_of(&found).text || (makes_baseline && tries < TRIES)) &&
             may_try_again(check, tries, &found));
    judge_speed(check, tries, first_of(&found));
    return true;
}

/* ---- The check ---- */

static void run_steps(struct check *check)
{
    if (!open_files(check) || !look_at_hardware(check) ||
        !on_cpus(check, TASK_OPEN, "starting MPI") || !survey_host(check))
        return;
    if (test_cpus(check) && test_gpus(check) && choose_solves(check) && measure(check) &&
        read_health(check))
        take_later_health(check);
    take_memory_errors(check);
}

/* A job that has started meanwhile can starve a tester, or have it killed for memory. */
static void excuse_if_busy(struct check *check)
{
    if (check->outcome->status != EXIT_CUT_SHORT)
        return;
    publish(check, "looking for jobs");
    struct text cause = host_busy_reason("", getppid(), NULL);
    if (!*cause.text)
        return;
    check->host->status = HOST_UNKNOWN;
    *check->ending.text = '\0';
    end_as_busy(check, cause);
}

void check_host(const struct options *options, struct budget budget, struct outcome *outcome)
{
    struct criteria criteria = {tolerance_of(options), .min_host_gflops = options->min_host_gflops,
                                .hosts_only = true};
    struct check *check = allocate(1, sizeof *check);
    check->options = options;
    check->budget = budget;
    check->outcome = outcome;
    check->verdict = verdict_blank(1, MAX_GPUS, criteria);
    check->verdict.gpu_count = 0;
    check->host = check->verdict.hosts;
    gethostname(check->host->name, sizeof check->host->name - 1);
    if (is_idle(check, NULL)) {
        check->testers[check->tester_count++] = tester_start(ON_CPUS, options);
        run_steps(check);
    }
    if (!*check->ending.text && check->host->status == HOST_UNKNOWN)
        check->host->status = HOST_OK;
    publish(check, "ending its testers");
    testers_end(check->testers, check->tester_count, budget);
    excuse_if_busy(check);
    publish(check, "writing the results file");
    if (check->has_outputs)
        write_records(check);
    outcome->activity = NULL;
    verdict_free(&check->verdict);
    baseline_free(&check->baseline);
    free(check);
}
