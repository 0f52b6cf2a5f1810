#include "model.h"

#include <math.h>

/* ---- The shapes of samples ---- */

/* A sample times `steps` steps of a system of order n, or the whole solve if `steps` is 0. */
struct sample_shape {
    int64_t n, steps;
};

/* Process columns take turns at the panel. If there are few, each gets as many timed turns. */
static int64_t min_steps(const struct trial_spec *spec)
{
    enum { LONGEST_TURN = 4 };
    return spec->q <= LONGEST_TURN ? round_up(2, spec->q) : LONGEST_TURN;
}

/* Where too few panels are left to keep the pipeline full, the whole end is timed. */
static struct sample_shape shape_at(const struct trial_spec *spec, double order, double stretch)
{
    int64_t steps = min_steps(spec), blocks = llround(order / (double)spec->nb);
    steps *= (int64_t)fmax(fmin(stretch, (double)blocks / 3 / (double)steps), 1);
    int64_t n = llround(order) + spec->nb + steps * spec->nb / 2;
    if (blocks < steps + max64(spec->variant.depth, 3) || n > spec->n)
        return (struct sample_shape){max64(min64(llround(1.5 * order), spec->n), 1), 0};
    return (struct sample_shape){n, steps};
}

static double timed_flops(struct sample_shape shape, int64_t nb)
{
    return shape.steps == 0
               ? linpack_flops(shape.n)
               : linpack_flops(shape.n - nb) - linpack_flops(shape.n - nb - shape.steps * nb);
}

/* The first step fills the pipeline. Setting up and draining cost about as much as another. */
static double all_flops(struct sample_shape shape, int64_t nb)
{
    double step = 2 * (double)shape.n * (double)shape.n * (double)min64(nb, shape.n);
    return timed_flops(shape, nb) + (shape.steps == 0 ? 0.5 : 2) * step;
}

static double order_of(struct sample_shape shape, int64_t nb)
{
    if (shape.steps == 0)
        return mean_order(shape.n);
    double first = (double)(shape.n - nb), last = first - (double)(shape.steps * nb);
    return 2.0 / 3.0 * (first * first + first * last + last * last) / (first + last);
}

/* ---- The line ---- */

static double on_line(struct sample_point low, struct sample_point high, double order)
{
    double b = (low.seconds_per_flop - high.seconds_per_flop) / (1 / low.order - 1 / high.order);
    return high.seconds_per_flop + b * (1 / order - 1 / high.order);
}

/* Extends the line beyond `high`. Noise could make a or b negative, so both are clamped at 0. */
static double beyond(struct sample_point low, struct sample_point high, double order)
{
    if (low.order >= high.order)
        return high.seconds_per_flop;
    return fmin(fmax(on_line(low, high, order), high.seconds_per_flop * high.order / order),
                high.seconds_per_flop);
}

enum { MAX_SHAPES = 3 };

static struct sample_point columns_of(struct sample_point point)
{
    return (struct sample_point){.order = point.order, .seconds_per_flop = point.columns_per_flop};
}

/* The latency of a column that puts the points, largest first, on one line with b >= 0. */
static double latency_seconds(const struct sample_point points[MAX_SHAPES])
{
    struct sample_point high = points[0], low = points[1], lowest = points[2];
    if (lowest.order >= low.order || low.order >= high.order)
        return 0;
    double bend = lowest.seconds_per_flop - on_line(low, high, lowest.order);
    double unit_bend =
        lowest.columns_per_flop - on_line(columns_of(low), columns_of(high), lowest.order);
    double max = (low.seconds_per_flop - high.seconds_per_flop) /
                 (low.columns_per_flop - high.columns_per_flop);
    return unit_bend > 0 ? fmax(fmin(bend / unit_bend, max), 0) : 0;
}

/* The seconds for one operation of a whole solve. */
static double extrapolate(const struct sample_point points[MAX_SHAPES], int64_t n)
{
    double latency = latency_seconds(points);
    struct sample_point high = points[0], low = points[1];
    high.seconds_per_flop -= latency * high.columns_per_flop;
    low.seconds_per_flop -= latency * low.columns_per_flop;
    /* Noise may make the latency seem more than all of a sample, but not a solve take no time. */
    double min = points[0].seconds_per_flop * pow(high.order / mean_order(n), 2);
    return fmax(beyond(low, high, mean_order(n)) + latency * (double)n / linpack_flops(n), min);
}

/* The same as extrapolate, where a is known. All that is not arithmetic in a `tiny` system is
 * latency. */
static double from_update_pace(struct sample_point high, struct sample_point tiny, int64_t n)
{
    double a = fmin(high.update_pace, high.seconds_per_flop), rest = high.seconds_per_flop - a;
    double latency = fmin(fmax(tiny.seconds_per_flop - a, 0) / tiny.columns_per_flop,
                          rest / high.columns_per_flop);
    return a + (rest - latency * high.columns_per_flop) * high.order / mean_order(n) +
           latency * (double)n / linpack_flops(n);
}

/* Samples' orders lie so far apart that the lower sample's noise counts for little. */
static const double order_ratio = 3.5;

/* ---- Samples ---- */

double seconds_left(const struct cost_model *costs)
{
    return costs->deadline_seconds - costs->sampler->elapsed_seconds(costs->sampler->context);
}

static enum timing_outcome take(struct cost_model *costs, struct trial_spec spec,
                                struct sample_shape shape, bool typical, struct sample_point *point)
{
    double allowed_seconds = seconds_left(costs);
    if (allowed_seconds <= 0)
        return TIMING_LATE;
    spec.n = shape.n;
    struct timing timing =
        costs->sampler->sample(costs->sampler->context, &spec, shape.steps, allowed_seconds);
    if (timing.outcome != TIMING_TAKEN)
        return timing.outcome;

    double flops = timed_flops(shape, spec.nb);
    int64_t columns = shape.steps == 0 ? shape.n : shape.steps * spec.nb;
    *point = (struct sample_point){order_of(shape, spec.nb), timing.seconds / flops,
                                   (double)columns / flops, timing.update_pace};
    costs->tells_update_pace |= !isnan(timing.update_pace);
    double cost = allowed_seconds - seconds_left(costs);
    if (costs->overhead_seconds == 0 || cost < costs->overhead_seconds)
        costs->overhead_seconds = cost;
    if (typical) {
        double pace = fmax((cost - costs->overhead_seconds) / all_flops(shape, spec.nb),
                           point->seconds_per_flop);
        costs->paces[1] = costs->paces[0] > 0 ? costs->paces[0] : pace;
        costs->paces[0] = pace;
        costs->generate_seconds_per_entry =
            timing.generate_seconds / ((double)shape.n * (double)shape.n);
    }
    return TIMING_TAKEN;
}

/* Fills `shapes` from the largest down, and returns how many there are. */
static int shapes_for(const struct cost_model *costs, const struct trial_spec *spec,
                      double fraction, struct sample_shape shapes[MAX_SHAPES])
{
    enum { TINY_N = 128 };
    double order = fmin(fraction, 1) * mean_order(spec->n);
    shapes[0] =
        isinf(fraction) ? (struct sample_shape){spec->n, 0} : shape_at(spec, order, fraction);
    if (fraction >= 1)
        return 1;
    if (costs->tells_update_pace) {
        shapes[1] = (struct sample_shape){min64(TINY_N, shapes[0].n), 0};
        return 2;
    }
    for (int i = 1; i < MAX_SHAPES; i++)
        shapes[i] = shape_at(spec, order / pow(order_ratio, i), 1);
    return MAX_SHAPES;
}

double min_sample_fraction(const struct trial_spec *spec)
{
    enum { BLOCKS_EACH = 4 };
    double order = (double)(BLOCKS_EACH * spec->nb * max64(max64(spec->p, spec->q), 2));
    return fmin(order / mean_order(spec->n), 1);
}

/* A stall that hardly changes a large sample can double a small one. That makes the line steep and
 * the prediction far too short. Small samples are cheap, so the faster of two counts. */
static int tries_at(int shape)
{
    return shape == 0 ? 1 : 2;
}

double expected_cost_seconds(const struct cost_model *costs, const struct trial_spec *spec,
                             double fraction)
{
    struct sample_shape shapes[MAX_SHAPES];
    double seconds = 0, pace = fmin(costs->paces[0], costs->paces[1]);
    for (int i = shapes_for(costs, spec, fraction, shapes) - 1; i >= 0; i--)
        seconds += tries_at(i) * (costs->overhead_seconds + pace * all_flops(shapes[i], spec->nb));
    return seconds;
}

enum timing_outcome predict(struct cost_model *costs, const struct trial_spec *spec,
                            double fraction, bool typical, double *seconds_per_flop)
{
    struct sample_shape shapes[MAX_SHAPES];
    struct sample_point points[MAX_SHAPES] = {0};
    int count = shapes_for(costs, spec, fraction, shapes);
    for (int i = count - 1; i >= 0; i--) {
        for (int try = 0; try < tries_at(i); try++) {
            struct sample_point point;
            enum timing_outcome outcome = take(costs, *spec, shapes[i], typical && i == 0, &point);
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

/* ---- A series of sizes ---- */

enum timing_outcome sample_sizes(struct cost_model *costs, const struct trial_spec *spec,
                                 double enough_seconds, struct size_series *series)
{
    const double first_order = 128, max_seconds = 8 * enough_seconds, stall = 1.5;
    double top = mean_order(spec->n), start = seconds_left(costs);
    for (bool again = false, done = false; !done && series->count < MAX_SIZES;) {
        struct sample_point *sample = &series->samples[series->count];
        double order = fmin(first_order * pow(M_SQRT2, series->count), top);
        double before = seconds_left(costs);
        enum timing_outcome outcome = take(costs, *spec, shape_at(spec, order, 1), true, sample);
        if (outcome != TIMING_TAKEN)
            return outcome;
        /* Larger systems run faster. The first sample of all also wakes the libraries. */
        again = !again && (series->count == 0 ||
                           sample->seconds_per_flop > stall * sample[-1].seconds_per_flop);
        double after = seconds_left(costs);
        done = !again && (order >= top || start - after >= max_seconds ||
                          before - after - costs->overhead_seconds >= enough_seconds);
        series->count += !again;
    }
    return TIMING_TAKEN;
}

double series_seconds_per_flop(const struct size_series *series, double order)
{
    const struct sample_point *samples = series->samples;
    int high = 0;
    while (high < series->count - 1 && samples[high].order < order)
        high++;
    if (samples[high].order >= order)
        return high == 0 ? samples[0].seconds_per_flop
                         : on_line(samples[high - 1], samples[high], order);
    /* A stall in a smaller sample can only make the line steeper, so the flattest is the truest. */
    double slowest = beyond(samples[0], samples[high], order);
    for (int low = 1; low < high && 2 * samples[low].order <= samples[high].order; low++)
        slowest = fmax(slowest, beyond(samples[low], samples[high], order));
    if (high < 4)
        return slowest;
    struct sample_point halving[MAX_SHAPES] = {samples[high], samples[high - 2], samples[high - 4]};
    return fmax(slowest, extrapolate(halving, llround(1.5 * order)));
}
