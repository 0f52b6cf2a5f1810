#include "model.h"

#include <math.h>

/* ---- Stages ---- */

/* So many timed steps of a system of order n; 0: all of it. */
struct stage {
    int64_t n, steps;
};

/* Process columns take turns at the panel, so a few are each timed over a whole turn. */
static int64_t min_steps(const struct trial_spec *spec)
{
    enum { LONGEST_TURN = 4 };
    return spec->q <= LONGEST_TURN ? round_up(2, spec->q) : LONGEST_TURN;
}

/* Where too few panels are left to keep the pipeline full, the whole end is timed. */
static struct stage stage_at(const struct trial_spec *spec, double order, double stretch)
{
    int64_t steps = min_steps(spec), blocks = llround(order / (double)spec->nb);
    steps *= (int64_t)fmax(fmin(stretch, (double)blocks / 3 / (double)steps), 1);
    int64_t n = llround(order) + spec->nb + steps * spec->nb / 2;
    if (blocks < steps + max64(spec->variant.depth, 3) || n > spec->n)
        return (struct stage){max64(min64(llround(1.5 * order), spec->n), 1), 0};
    return (struct stage){n, steps};
}

static double timed_flops(struct stage stage, int64_t nb)
{
    return stage.steps == 0
               ? linpack_flops(stage.n)
               : linpack_flops(stage.n - nb) - linpack_flops(stage.n - nb - stage.steps * nb);
}

/* The first step fills the pipeline. Setting up and draining cost about as much as another. */
static double all_flops(struct stage stage, int64_t nb)
{
    double step = 2 * (double)stage.n * (double)stage.n * (double)min64(nb, stage.n);
    return timed_flops(stage, nb) + (stage.steps == 0 ? 0.5 : 2) * step;
}

static double order_of(struct stage stage, int64_t nb)
{
    if (stage.steps == 0)
        return mean_order(stage.n);
    double first = (double)(stage.n - nb), last = first - (double)(stage.steps * nb);
    return 2.0 / 3.0 * (first * first + first * last + last * last) / (first + last);
}

/* ---- The line ---- */

static double on_line(struct point low, struct point high, double order)
{
    double b = (low.seconds_per_flop - high.seconds_per_flop) / (1 / low.order - 1 / high.order);
    return high.seconds_per_flop + b * (1 / order - 1 / high.order);
}

/* Neither a nor b can be negative; only noise would make them so. */
static double beyond(struct point low, struct point high, double order)
{
    if (low.order >= high.order)
        return high.seconds_per_flop;
    return fmin(fmax(on_line(low, high, order), high.seconds_per_flop * high.order / order),
                high.seconds_per_flop);
}

enum { MAX_STAGES = 3 };

static struct point columns_of(struct point point)
{
    return (struct point){.order = point.order, .seconds_per_flop = point.columns_per_flop};
}

/* As much as puts the points, the largest first, on one line whose b is not negative. */
static double latency_seconds(const struct point points[MAX_STAGES])
{
    struct point high = points[0], low = points[1], lowest = points[2];
    if (lowest.order >= low.order || low.order >= high.order)
        return 0;
    double bend = lowest.seconds_per_flop - on_line(low, high, lowest.order);
    double unit_bend =
        lowest.columns_per_flop - on_line(columns_of(low), columns_of(high), lowest.order);
    double most = (low.seconds_per_flop - high.seconds_per_flop) /
                  (low.columns_per_flop - high.columns_per_flop);
    return unit_bend > 0 ? fmax(fmin(bend / unit_bend, most), 0) : 0;
}

/* The seconds for one operation of a whole solve. */
static double extrapolate(const struct point points[MAX_STAGES], int64_t n)
{
    double latency = latency_seconds(points);
    struct point high = points[0], low = points[1];
    high.seconds_per_flop -= latency * high.columns_per_flop;
    low.seconds_per_flop -= latency * low.columns_per_flop;
    /* Noise may make the latency seem more than all of a sample, but not a solve take no time. */
    double least = points[0].seconds_per_flop * pow(high.order / mean_order(n), 2);
    return fmax(beyond(low, high, mean_order(n)) + latency * (double)n / linpack_flops(n), least);
}

/* The same, where a is known. All that is not arithmetic in a `tiny` system is latency. */
static double from_update_pace(struct point high, struct point tiny, int64_t n)
{
    double a = fmin(high.update_pace, high.seconds_per_flop), rest = high.seconds_per_flop - a;
    double latency = fmin(fmax(tiny.seconds_per_flop - a, 0) / tiny.columns_per_flop,
                          rest / high.columns_per_flop);
    return a + (rest - latency * high.columns_per_flop) * high.order / mean_order(n) +
           latency * (double)n / linpack_flops(n);
}

/* Far enough apart that the lower sample's noise counts for little. */
static const double stage_ratio = 3.5;

/* ---- Samples ---- */

double meter_seconds_left(const struct meter *meter)
{
    return meter->deadline_seconds - meter->gauge->elapsed_seconds(meter->gauge->context);
}

static enum timing_outcome take(struct meter *meter, struct trial_spec spec, struct stage stage,
                                bool typical, struct point *point)
{
    double allowed_seconds = meter_seconds_left(meter);
    if (allowed_seconds <= 0)
        return TIMING_LATE;
    spec.n = stage.n;
    struct timing timing =
        meter->gauge->sample(meter->gauge->context, &spec, stage.steps, allowed_seconds);
    if (timing.outcome != TIMING_TAKEN)
        return timing.outcome;

    double flops = timed_flops(stage, spec.nb);
    int64_t columns = stage.steps == 0 ? stage.n : stage.steps * spec.nb;
    *point = (struct point){order_of(stage, spec.nb), timing.seconds / flops,
                            (double)columns / flops, timing.update_pace};
    meter->tells_update_pace |= !isnan(timing.update_pace);
    double cost = allowed_seconds - meter_seconds_left(meter);
    if (meter->overhead_seconds == 0 || cost < meter->overhead_seconds)
        meter->overhead_seconds = cost;
    if (typical) {
        double pace = fmax((cost - meter->overhead_seconds) / all_flops(stage, spec.nb),
                           point->seconds_per_flop);
        meter->paces[1] = meter->paces[0] > 0 ? meter->paces[0] : pace;
        meter->paces[0] = pace;
        meter->generate_seconds_per_entry =
            timing.generate_seconds / ((double)stage.n * (double)stage.n);
    }
    return TIMING_TAKEN;
}

/* The largest first. Returns how many. */
static int stages_for(const struct meter *meter, const struct trial_spec *spec, double reach,
                      struct stage stages[MAX_STAGES])
{
    enum { TINY_N = 128 };
    double order = fmin(reach, 1) * mean_order(spec->n);
    stages[0] = isinf(reach) ? (struct stage){spec->n, 0} : stage_at(spec, order, reach);
    if (reach >= 1)
        return 1;
    if (meter->tells_update_pace) {
        stages[1] = (struct stage){min64(TINY_N, stages[0].n), 0};
        return 2;
    }
    for (int i = 1; i < MAX_STAGES; i++)
        stages[i] = stage_at(spec, order / pow(stage_ratio, i), 1);
    return MAX_STAGES;
}

double least_reach(const struct trial_spec *spec)
{
    enum { BLOCKS_EACH = 4 };
    double order = (double)(BLOCKS_EACH * spec->nb * max64(max64(spec->p, spec->q), 2));
    return fmin(order / mean_order(spec->n), 1);
}

/* A stall that a large sample hardly feels can double a small one, and so make the line steep and
 * the prediction far too hopeful. Small ones are cheap, so the faster of two counts. */
static int tries_at(int stage)
{
    return stage == 0 ? 1 : 2;
}

double expected_cost_seconds(const struct meter *meter, const struct trial_spec *spec, double reach)
{
    struct stage stages[MAX_STAGES];
    double seconds = 0, pace = fmin(meter->paces[0], meter->paces[1]);
    for (int i = stages_for(meter, spec, reach, stages) - 1; i >= 0; i--)
        seconds += tries_at(i) * (meter->overhead_seconds + pace * all_flops(stages[i], spec->nb));
    return seconds;
}

enum timing_outcome predict(struct meter *meter, const struct trial_spec *spec, double reach,
                            bool typical, double *seconds_per_flop)
{
    struct stage stages[MAX_STAGES];
    struct point points[MAX_STAGES] = {0};
    int count = stages_for(meter, spec, reach, stages);
    for (int i = count - 1; i >= 0; i--) {
        for (int try = 0; try < tries_at(i); try++) {
            struct point point;
            enum timing_outcome outcome = take(meter, *spec, stages[i], typical && i == 0, &point);
            if (outcome != TIMING_TAKEN)
                return outcome;
            if (try == 0 || point.seconds_per_flop < points[i].seconds_per_flop)
                points[i] = point;
        }
    }
    *seconds_per_flop = count == 1   ? points[0].seconds_per_flop
                        : count == 2 ? from_update_pace(points[0], points[1], spec->n)
                                     : extrapolate(points, spec->n);
    return TIMING_TAKEN;
}

/* ---- The ladder ---- */

enum timing_outcome climb(struct meter *meter, const struct trial_spec *spec, double enough_seconds,
                          struct ladder *ladder)
{
    const double first_order = 128, max_seconds = 8 * enough_seconds, stall = 1.5;
    double top = mean_order(spec->n), start = meter_seconds_left(meter);
    for (bool again = false, done = false; !done && ladder->count < MAX_RUNGS;) {
        struct point *rung = &ladder->rungs[ladder->count];
        double order = fmin(first_order * pow(M_SQRT2, ladder->count), top);
        double before = meter_seconds_left(meter);
        enum timing_outcome outcome = take(meter, *spec, stage_at(spec, order, 1), true, rung);
        if (outcome != TIMING_TAKEN)
            return outcome;
        /* Larger systems run faster. The first sample of all also wakes the libraries. */
        again = !again &&
                (ladder->count == 0 || rung->seconds_per_flop > stall * rung[-1].seconds_per_flop);
        double after = meter_seconds_left(meter);
        done = !again && (order >= top || start - after >= max_seconds ||
                          before - after - meter->overhead_seconds >= enough_seconds);
        ladder->count += !again;
    }
    return TIMING_TAKEN;
}

double ladder_seconds_per_flop(const struct ladder *ladder, double order)
{
    const struct point *rungs = ladder->rungs;
    int high = 0;
    while (high < ladder->count - 1 && rungs[high].order < order)
        high++;
    if (rungs[high].order >= order)
        return high == 0 ? rungs[0].seconds_per_flop : on_line(rungs[high - 1], rungs[high], order);
    /* A stall in a lower rung can only make the line steeper, so the flattest is the truest. */
    double slowest = beyond(rungs[0], rungs[high], order);
    for (int low = 1; low < high && 2 * rungs[low].order <= rungs[high].order; low++)
        slowest = fmax(slowest, beyond(rungs[low], rungs[high], order));
    if (high < 4)
        return slowest;
    struct point halving[MAX_STAGES] = {rungs[high], rungs[high - 2], rungs[high - 4]};
    return fmax(slowest, extrapolate(halving, llround(1.5 * order)));
}
