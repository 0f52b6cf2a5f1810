/* How long a sweep would take. Trials that are alike share one ladder of samples. */
#include "model.h"

#include <math.h>

/* Back ends and levels alone never make more. */
enum { MAX_KINDS = BACKEND_COUNT * ISA_COUNT, FEW_KINDS = 8 };

/* What else tells kinds apart, until there are too many. */
enum detail { BY_GRID_AND_NB, BY_GRID, BY_RANKS, BY_NOTHING };

struct kind {
    struct trial_spec largest;
    struct meter meter;
    struct ladder ladder;
};

struct kinds {
    enum detail detail;
    int count;
    struct kind kinds[MAX_KINDS];
};

static bool are_alike(const struct trial_spec *a, const struct trial_spec *b, enum detail detail)
{
    return a->backend == b->backend && a->ceiling == b->ceiling &&
           (detail > BY_RANKS || a->p * a->q == b->p * b->q) &&
           (detail > BY_GRID || a->p == b->p) && (detail > BY_GRID_AND_NB || a->nb == b->nb);
}

static int kind_of(const struct kinds *kinds, const struct trial_spec *spec)
{
    int i = 0;
    while (i < kinds->count && !are_alike(&kinds->kinds[i].largest, spec, kinds->detail))
        i++;
    return i;
}

/* Of a rank's matrix and panels. */
static double entries_of(const struct trial_spec *spec)
{
    double n = (double)spec->n;
    return n / spec->p * (n / spec->q + (double)(spec->variant.depth + 1) * (double)spec->nb);
}

static bool sort_trials(const struct sweep *sweep, struct kinds *kinds)
{
    kinds->count = 0;
    for (int64_t trial = 0, trials = sweep_count(sweep); trial < trials; trial++) {
        struct trial_spec spec = sweep_trial(sweep, trial);
        int i = kind_of(kinds, &spec);
        if (i == FEW_KINDS && kinds->detail != BY_NOTHING)
            return false;
        if (i == kinds->count || entries_of(&spec) > entries_of(&kinds->kinds[i].largest))
            kinds->kinds[i].largest = spec;
        kinds->count += i == kinds->count;
    }
    return true;
}

static bool measure(struct kind *kind, const struct gauge *gauge, double seconds)
{
    const double patience_seconds = 10, enough_share = 0.25;
    struct trial_spec spec = kind->largest;
    double max_bytes = spec.backend == BACKEND_CUDA ? 0x1p31 : 0x1p27; /* of a rank's matrix */
    double max_n = sqrt(max_bytes / sizeof(double) * spec.p * spec.q);
    spec.n = max64(min64(spec.n, (int64_t)max_n), 1);
    kind->meter = (struct meter){.gauge = gauge,
                                 .deadline_seconds =
                                     gauge->elapsed_seconds(gauge->context) + patience_seconds};
    enum timing_outcome outcome = climb(&kind->meter, &spec, enough_share * seconds, &kind->ladder);
    return outcome == TIMING_TAKEN;
}

/* The check generates the matrix again. */
static double trial_seconds(const struct kind *kind, const struct trial_spec *spec)
{
    double n = (double)spec->n, passes = spec->threshold > 0 ? 2 : 1;
    double ranks_ratio = (double)kind->largest.p * kind->largest.q / spec->p / spec->q;
    return kind->meter.overhead_seconds +
           ranks_ratio * (linpack_flops(spec->n) *
                              ladder_seconds_per_flop(&kind->ladder, mean_order(spec->n)) +
                          passes * n * n * kind->meter.generate_seconds_per_entry);
}

/* A prediction that is mostly extrapolation would be a guess. */
static bool is_within_reach(const struct kind *kind)
{
    const double max_speed_up = 2, min_blocks_each = 2;
    const struct trial_spec *spec = &kind->largest;
    struct point top = kind->ladder.rungs[kind->ladder.count - 1];
    double order = mean_order(spec->n);
    double least_order = min_blocks_each * (double)(spec->nb * max64(spec->p, spec->q));
    return top.order >= fmin(least_order, order / 2) &&
           top.seconds_per_flop < max_speed_up * ladder_seconds_per_flop(&kind->ladder, order);
}

double sweep_seconds(const struct sweep *sweep, const struct gauge *gauge, double budget_seconds,
                     struct text *cause)
{
    struct kinds kinds = {0};
    while (!sort_trials(sweep, &kinds))
        kinds.detail++;
    for (int i = 0; i < kinds.count; i++)
        if (!gauge->fit(gauge->context, &kinds.kinds[i].largest))
            return NAN;
    for (int i = 0; i < kinds.count; i++) {
        struct kind *kind = &kinds.kinds[i];
        if (!measure(kind, gauge, budget_seconds / kinds.count))
            return NAN;
        if (isnan(kind->ladder.rungs[0].seconds_per_flop))
            return NAN;
        if (!is_within_reach(kind)) {
            *cause = text_printf("samples as short as a dry run's say too little of these trials");
            return NAN;
        }
    }

    double seconds = 0;
    for (int64_t trial = 0, trials = sweep_count(sweep); trial < trials; trial++) {
        struct trial_spec spec = sweep_trial(sweep, trial);
        seconds += trial_seconds(&kinds.kinds[kind_of(&kinds, &spec)], &spec);
    }
    return seconds;
}
