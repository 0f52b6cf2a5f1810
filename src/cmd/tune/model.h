/* The first steps of a system of order m are the stage of a larger factorisation at which m columns
 * are left. A step there takes m^2 NB for its update, and m NB for panels, swaps and messages. So
 * the seconds for one operation are a + b / m: a line in 1 / m, which two samples fix. Averaged
 * over the operations of a whole solve, 1 / m is 3 / 2N. Each column also costs a latency,
 * whatever m is. That bends the line in small systems, so a third sample takes it out first.
 *
 * If a sample reports the pace of its update, that pace is a, and one tiny sample beside it gives
 * the latency. This is more accurate, because a system of a few blocks has no pipeline. It lies far
 * above the line, and further with wider blocks. */
#ifndef SHAKEDOWN_CMD_TUNE_MODEL_H
#define SHAKEDOWN_CMD_TUNE_MODEL_H

#include "tuning.h"

struct sample_point {
    double order; /* the harmonic mean of m */
    double seconds_per_flop, columns_per_flop;
    double update_pace; /* NaN if unknown */
};

static inline double mean_order(int64_t n)
{
    return 2.0 / 3.0 * (double)n;
}

/* A sampler, and what its samples have cost so far. Set the first two fields and zero the rest. */
struct cost_model {
    const struct sampler *sampler;
    double deadline_seconds;
    double overhead_seconds; /* of the cheapest sample */
    double paces[2]; /* seconds per operation in the last two large samples; one may have stalled */
    double generate_seconds_per_entry;
    bool tells_update_pace;
};

double seconds_left(const struct cost_model *costs);

/* ---- One prediction ---- */

/* `fraction` says how much of the solve a prediction samples. Up to 1, the samples are taken at
 * that fraction of the solve's mean order. Above 1, they are taken at the mean order, for that many
 * times as many steps. With INFINITY, the whole solve is run. */

/* Below this fraction, ranks have too few blocks for the line to hold. */
double min_sample_fraction(const struct trial_spec *spec);

double expected_cost_seconds(const struct cost_model *costs, const struct trial_spec *spec,
                             double fraction);

/* Only a `typical` prediction changes what later samples are expected to cost. */
enum timing_outcome predict(struct cost_model *costs, const struct trial_spec *spec,
                            double fraction, bool typical, double *seconds_per_flop);

/* ---- Ever larger samples, for a machine of which nothing is known ---- */

enum { MAX_SIZES = 48 };
struct size_series {
    int count;
    struct sample_point samples[MAX_SIZES];
};

/* Adds ever larger samples to the series. It stops at the solve's mean order, or once a sample has
 * taken about `enough_seconds`. */
enum timing_outcome sample_sizes(struct cost_model *costs, const struct trial_spec *spec,
                                 double enough_seconds, struct size_series *series);

/* The series must have a sample. */
double series_seconds_per_flop(const struct size_series *series, double order);

#endif
