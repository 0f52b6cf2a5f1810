/* What a check solves, and whether that was fast enough. doc/reference/check.md gives the rules. */
#include "check.h"

#include "base/units.h"

#include <inttypes.h>
#include <math.h>

/* ---- Sizes ---- */

/* N comes from nominal figures, so every check of a host solves the same problem. A GPU's solve
 * gets a smaller share of the budget, since its start-up and its self-tests take longer. But a
 * budget below the default does not lower a GPU's N, because its update would then slow down by
 * nearly the whole tolerance. */
static int64_t usual_n(const struct solver *solver, double budget_seconds)
{
    enum { STEP = 256 };
    double seconds =
        solver->gpu ? fmax(budget_seconds, DEFAULT_BUDGET_SECONDS) / 20 : budget_seconds / 12;
    double n = fmin(cbrt(1.5e9 * seconds * solver->nominal_gflops),
                    sqrt((double)solver->memory_bytes / 2 / sizeof(double)));
    return max64((int64_t)n / STEP, 1) * STEP;
}

static bool may_repeat_past(const struct solver *solver, double budget_seconds)
{
    return solver->has_past_layout &&
           1e-9 * linpack_flops(solver->past.n) / solver->past.gflops <= budget_seconds / 4;
}

/* With its generation and its check. */
static double likely_seconds(const struct solver *solver, int64_t n)
{
    const double share_of_dgemm = 0.7;
    return 1e-9 * linpack_flops(n) / (share_of_dgemm * solver->tester->report->dgemm_gflops);
}

bool choose_solves(struct check *check)
{
    const struct options *options = check->options;
    struct budget budget = check->budget;
    /* A slow start must not lower the N of a healthy host, since its rate would fall with it. */
    double max_seconds = fmax(seconds_until(budget, WORK_ENDS) / 2, budget.seconds / 4);
    for (struct solver *at = check->solvers; at < check->solvers + check->solver_count; at++) {
        at->nb = options->blocks.count > 0 ? options->blocks.values[0] : at->past.nb;
        at->n = options->sizes.count > 0              ? options->sizes.values[0]
                : may_repeat_past(at, budget.seconds) ? at->past.n
                                                      : usual_n(at, budget.seconds);
        if (options->sizes.count > 0 && likely_seconds(at, at->n) > budget.seconds)
            return end_as_not_judged(check,
                                     "a solve with -n %" PRId64 " would take about %s; "
                                     "give a larger --budget",
                                     at->n, seconds_text(likely_seconds(at, at->n), false).text);
        while (options->sizes.count == 0 && likely_seconds(at, at->n) > max_seconds &&
               smaller_n(at->n) > 0)
            at->n = smaller_n(at->n);
    }
    return true;
}

/* ---- Comparisons ---- */

/* Of a rate with an earlier one, or with that of a like GPU. */
struct comparison {
    bool is_exact; /* both are of the same solve; otherwise they are those of the updates */
    double gflops, reference_gflops;
};

/* The update is never slower than the whole solve. So if somebody has raised the solve's rate in
 * the baseline, the update must reach that rate too. */
static struct comparison compare(const struct solver *solver, struct past_solve other,
                                 bool has_same_layout)
{
    if (has_same_layout && other.n == solver->score->n && other.nb == solver->score->shape.nb)
        return (struct comparison){true, solver->best_gflops, other.gflops};
    return (struct comparison){false, solver->best_update_gflops,
                               other.update_gflops < other.gflops ? other.gflops
                                                                  : other.update_gflops};
}

static struct comparison with_past(const struct solver *solver)
{
    return solver->past.n > 0 ? compare(solver, solver->past, solver->has_past_layout)
                              : (struct comparison){false, NAN, NAN};
}

/* With the median of its model's GPUs, or with the faster of two. */
static struct comparison with_peers(const struct check *check, const struct solver *solver)
{
    const struct solver *sorted[MAX_GPUS];
    int count = 0;
    for (const struct solver *at = check->solvers; at < check->solvers + check->solver_count;
         at++) {
        if (!solver->gpu || !at->gpu || strcmp(at->gpu->name, solver->gpu->name) != 0)
            continue;
        int place = count++;
        for (; place > 0 && sorted[place - 1]->best_gflops > at->best_gflops; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = at;
    }
    if (count < 2)
        return (struct comparison){false, NAN, NAN};
    const struct solver *median = sorted[count / 2];
    return compare(solver,
                   (struct past_solve){median->score->n, median->score->shape.nb,
                                       .gflops = median->best_gflops,
                                       .update_gflops = median->best_update_gflops},
                   true);
}

/* The tolerance of every comparison except that with an exact repeat of the baseline's solve. */
static double wide_tolerance(const struct check *check)
{
    return isnan(check->options->tolerance) ? 0.15 : check->options->tolerance;
}

static struct text shortfall(const struct solver *solver, struct comparison comparison,
                             double tolerance, const char *reference)
{
    double loss = 1 - comparison.gflops / comparison.reference_gflops;
    if (!(loss > tolerance))
        return (struct text){""};
    return text_printf("%s%s%s%s%s is %.0f%% below %s, %s", solver->gpu ? "GPU " : "",
                       solver->gpu ? solver->gpu->pci : "", solver->gpu ? ": " : "",
                       comparison.is_exact ? "" : "the update at ",
                       rate_text(comparison.gflops).text, 100 * loss, reference,
                       rate_text(comparison.reference_gflops).text);
}

double host_gflops(const struct check *check)
{
    double gflops = 0;
    for (int i = 0; i < check->solver_count; i++)
        gflops += check->solvers[i].best_gflops;
    return gflops;
}

static struct text solver_shortfall(const struct check *check, const struct solver *solver)
{
    struct comparison past = with_past(solver);
    double tolerance = past.is_exact ? check->verdict.criteria.tolerance : wide_tolerance(check);
    struct text cause = shortfall(solver, past, tolerance, "the baseline");
    return *cause.text ? cause
                       : shortfall(solver, with_peers(check, solver), wide_tolerance(check),
                                   "the other GPUs");
}

static bool is_below_floor(const struct check *check)
{
    return host_gflops(check) < check->verdict.criteria.min_host_gflops;
}

void keep_comparisons(struct check *check)
{
    for (struct solver *at = check->solvers; at < check->solvers + check->solver_count; at++) {
        at->score->short_solves += is_below_floor(check) || *solver_shortfall(check, at).text;
        at->score->past.gflops = with_past(at).is_exact ? at->past.gflops : 0;
        at->score->past.n = check->host->score.past.n = at->past.n;
    }
}

struct text solves_shortfall(const struct check *check)
{
    const struct criteria *criteria = &check->verdict.criteria;
    for (int i = 0; i < check->solver_count; i++) {
        struct text cause = solver_shortfall(check, &check->solvers[i]);
        if (*cause.text)
            return cause;
    }
    if (!is_below_floor(check))
        return (struct text){""};
    return text_printf("%.2f GFLOP/s at N=%" PRId64 " is below the floor of %.10g",
                       host_gflops(check), check->solvers[0].score->n, criteria->min_host_gflops);
}

/* A comparison of the CPUs' solves says more than DGEMM, which is timed for under a second. */
static bool compares_figure(const struct check *check, enum doctor_figure figure)
{
    const struct past_host *like = check->past.like;
    const struct solver *first = &check->solvers[0];
    return like && check->host->threads >= min64(like->threads, like->cores) &&
           (figure != DOCTOR_DGEMM || first->gpu || isnan(with_past(first).reference_gflops));
}

struct text figures_shortfall(const struct check *check)
{
    struct text cause = {""};
    for (enum doctor_figure figure = DOCTOR_DGEMM; figure <= DOCTOR_MEMORY; figure++)
        if (!*cause.text && compares_figure(check, figure))
            cause = figure_shortfall(&check->past, cpu_report(check)->doctor.figures, figure,
                                     wide_tolerance(check));
    return cause;
}

/* ---- Words ---- */

/* With several GPUs, it gives the lowest share of the baseline. */
static struct text past_text(const struct check *check)
{
    struct comparison lowest = with_past(&check->solvers[0]);
    for (int i = 1; i < check->solver_count; i++) {
        struct comparison next = with_past(&check->solvers[i]);
        if (!(next.gflops / next.reference_gflops >= lowest.gflops / lowest.reference_gflops))
            lowest = next;
    }
    double share = lowest.gflops / lowest.reference_gflops;
    if (isfinite(share))
        return text_printf(", %s%s%.0f%% of the baseline", lowest.is_exact ? "" : "its update ",
                           check->solver_count > 1 ? "at least " : "", 100 * share);
    share =
        cpu_report(check)->doctor.figures.of[DOCTOR_DGEMM] / check->past.figures.of[DOCTOR_DGEMM];
    return isfinite(share) && !check->solvers[0].gpu
               ? text_printf(", its DGEMM %.0f%% of the baseline", 100 * share)
               : text_printf("; the baseline has no rate to compare with that");
}

struct text speed_text(const struct check *check)
{
    const struct options *options = check->options;
    int gpus = check->verdict.gpu_count;
    double gflops = host_gflops(check);
    struct text text = isnan(gflops) ? text_printf("an unknown rate") : rate_text(gflops);
    if (gpus > 0)
        text_append(&text, " on %d GPU%s", gpus, plural(gpus));
    text_append(&text, " at N=%" PRId64, check->solvers[0].score->n);
    if (options->min_host_gflops > 0)
        text_append(&text, ", above the floor of %.10g", options->min_host_gflops);
    if (options->baseline)
        text_append(&text, "%s", past_text(check).text);
    else if (options->min_host_gflops == 0)
        text_append(&text, "; no baseline or floor, so speed was %s",
                    gpus > 1 && !isnan(gflops) ? "only compared between the GPUs" : "not judged");
    return text;
}
