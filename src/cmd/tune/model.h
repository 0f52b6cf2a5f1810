/* The first steps of a system of order m are the stage of a larger factorisation at which m columns
 * are left. A step there takes m^2 NB for its update, and m NB for panels, swaps and messages. So
 * the seconds for one operation are a + b / m: a line in 1 / m, which two samples fix. Averaged
 * over the operations of a whole solve, 1 / m is 3 / 2N. Each column also costs a latency,
 * whatever m is. That bends the line in small systems, so a third sample takes it out first.
 *
 * Where a sample tells the pace of its update, that is a, and it needs only a tiny one beside it
 * for the latency. This is truer: a system of a few blocks has no pipeline, and lies far above the
 * line, the more so the wider its blocks. */
#ifndef SHAKEDOWN_CMD_TUNE_MODEL_H
#define SHAKEDOWN_CMD_TUNE_MODEL_H

#include "tuning.h"

struct point {
    double order; /* the harmonic mean of m */
    double seconds_per_flop, columns_per_flop;
    double update_pace; /* NaN if unknown */
};

static inline double mean_order(int64_t n)
{
    return 2.0 / 3.0 * (double)n;
}

/* A gauge, and what its samples have cost so far. Set the first two fields and zero the rest. */
struct meter {
    const struct gauge *gauge;
    double deadline_seconds;
    double overhead_seconds; /* of the cheapest sample */
    double paces[2]; /* seconds for each operation of the latest large ones; one may have stalled */
    double generate_seconds_per_entry;
    bool tells_update_pace;
};

double meter_seconds_left(const struct meter *meter);

/* ---- One prediction ---- */

/* Its reach is how much it samples. Up to 1, that is the share of the solve's mean order at which
 * it does; above 1, how many times longer it stays there. With INFINITY it is the solve itself. */

/* Below this, ranks have too few blocks for the line to hold. */
double least_reach(const struct trial_spec *spec);

double expected_cost_seconds(const struct meter *meter, const struct trial_spec *spec,
                             double reach);

/* Only a `typical` one changes what later samples are expected to cost. */
enum timing_outcome predict(struct meter *meter, const struct trial_spec *spec, double reach,
                            bool typical, double *seconds_per_flop);

/* ---- Ever larger samples, for a machine of which nothing is known ---- */

enum { MAX_RUNGS = 48 };
struct ladder {
    int count;
    struct point rungs[MAX_RUNGS];
};

/* Goes on from the ladder's top. Stops at the solve's mean order, or once a sample has taken about
 * `enough_seconds`. */
enum timing_outcome climb(struct meter *meter, const struct trial_spec *spec, double enough_seconds,
                          struct ladder *ladder);

/* The ladder must have a rung. */
double ladder_seconds_per_flop(const struct ladder *ladder, double order);

#endif
