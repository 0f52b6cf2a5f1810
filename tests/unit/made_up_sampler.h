/* A machine that exists only as a formula, with a clock of its own. */
#ifndef SHAKEDOWN_TESTS_MADE_UP_SAMPLER_H
#define SHAKEDOWN_TESTS_MADE_UP_SAMPLER_H

#include "../../src/cmd/tune/tuning.h"
#include "seeded.h"

#include <math.h>

struct made_up {
    double (*slowness)(const struct trial_spec *spec); /* 1 is 40 GFLOP/s a rank; may be NULL */
    double panel_weight; /* the order at which a step's other work equals its update, over NB */
    double noise, drift; /* shares: of each sample; of a wave half a minute long */
    int64_t stop_after;  /* so many samples, if not 0 */
    int64_t refused_nb;  /* by the samples */
    int64_t max_nb;      /* that fits, if not 0 */
    int64_t stalled_n;   /* samples of this order take three times as long */
    int stall_percent;   /* of the samples lose a fifth of a second */
    /* How many times as long other work makes a sample that starts now; may be NULL. */
    double (*load)(const struct trial_spec *spec, double now);
    double column_latency_seconds;
    double tail_weight; /* what the last four panels cost besides, over their operations */
    bool tells_no_time;
    bool hides_update_pace; /* as a GPU does */
    uint64_t seed;

    double now;
    int64_t samples, largest_n;
};

static inline double generate_seconds(const struct trial_spec *spec)
{
    return 1e-8 * (double)spec->n * (double)spec->n / (spec->p * spec->q);
}

static inline double update_pace(const struct made_up *machine, const struct trial_spec *spec)
{
    return 1 / 40e9 / (spec->p * spec->q) * (machine->slowness ? machine->slowness(spec) : 1);
}

static inline double steps_seconds(const struct made_up *machine, const struct trial_spec *spec,
                                   struct span steps)
{
    double flops = 0, latency_seconds = 0;
    for (int64_t k = steps.begin; k < steps.end && k * spec->nb < spec->n; k++) {
        int64_t m = spec->n - k * spec->nb, after = max64(m - spec->nb, 0);
        flops += linpack_flops(m) - linpack_flops(after) +
                 machine->panel_weight * (double)(spec->nb * (m + after) * (m - after));
        if (m <= 4 * spec->nb)
            flops += machine->tail_weight * (double)(m * (m - after) * (m - after));
        latency_seconds += machine->column_latency_seconds * (double)(m - after);
    }
    return latency_seconds + flops * update_pace(machine, spec);
}

static inline double solve_seconds(const struct made_up *machine, const struct trial_spec *spec)
{
    return steps_seconds(machine, spec, span(0, spec->n));
}

static inline struct timing made_up_sample(void *context, const struct trial_spec *spec,
                                           int64_t steps, double allowed_seconds)
{
    struct made_up *machine = context;
    assert_true(!machine->stop_after || machine->samples <= machine->stop_after);
    assert_true(steps == 0 || divide_up(spec->n, spec->nb) >= steps + spec->variant.depth + 2);
    machine->largest_n = max64(machine->largest_n, spec->n);
    if (machine->samples++ == machine->stop_after && machine->stop_after)
        return (struct timing){.outcome = TIMING_STOPPED};
    if (spec->nb == machine->refused_nb)
        return (struct timing){.outcome = TIMING_REFUSED};

    double normal = -6;
    for (int i = 0; i < 12; i++)
        normal += (double)between(&machine->seed, 0, 1000) / 1000;
    double factor = exp(machine->noise * normal + machine->drift * sin(machine->now / 5));
    factor *= spec->n == machine->stalled_n ? 3 : 1;
    factor *= machine->load ? machine->load(spec, machine->now) : 1;
    double timed =
        factor * steps_seconds(machine, spec, steps ? span(1, 1 + steps) : span(0, spec->n));
    if (machine->stall_percent && between(&machine->seed, 1, 100) <= machine->stall_percent)
        timed += 0.2;
    double cost = 0.002 + generate_seconds(spec) + timed +
                  (steps ? 1.2 * factor * steps_seconds(machine, spec, span(0, 1)) : 0);
    machine->now += fmin(cost, allowed_seconds);
    if (cost > allowed_seconds)
        return (struct timing){.outcome = TIMING_LATE};
    if (machine->tells_no_time)
        return (struct timing){TIMING_TAKEN, NAN, NAN, NAN};
    return (struct timing){TIMING_TAKEN, timed, generate_seconds(spec),
                           machine->hides_update_pace ? NAN : factor * update_pace(machine, spec)};
}

static inline bool made_up_fit(void *context, struct trial_spec *spec)
{
    const struct made_up *machine = context;
    return !machine->max_nb || spec->nb <= machine->max_nb;
}

static inline double made_up_now(void *context)
{
    return ((const struct made_up *)context)->now;
}

static inline struct sampler sampler_of(struct made_up *machine)
{
    return (struct sampler){made_up_sample, made_up_fit, made_up_now, machine};
}

#endif
