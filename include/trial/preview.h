/* --preview: stretches of a solve at full size, and the time that they project for all of it. As in
 * tune's samples, nothing is checked, and nothing is a result. */
#ifndef SHAKEDOWN_TRIAL_PREVIEW_H
#define SHAKEDOWN_TRIAL_PREVIEW_H

#include "base.h"

struct stretch {
    struct span columns; /* of the panels that it applied */
    double seconds;      /* until the last rank had finished */
    double mean_seconds; /* over the ranks */
};

/* The order falls by a fixed factor from one stretch to the next, so this many are enough for any
 * N. */
enum { MAX_STRETCHES = 96 };

/* What a mixed trial's clock covers beside the LU. */
struct mixed_parts {
    double generate_seconds;
    double getrs_seconds, product_seconds; /* of one use of the factors, and of one product A x */
    int64_t iterations;                    /* assumed, since nothing is solved */
};

/* Pure: the iterations that a healthy solve takes to reach the rules' threshold. */
int64_t usual_iterations(enum precision precision, int64_t n);

/* Pure: the time from the end of the LU to the end of the clock. */
double refinement_seconds(const struct mixed_parts *parts);

/* Set the deadline, and zero the rest. The results are the same on all ranks of the grid. */
struct preview {
    double deadline; /* on this rank's clock_seconds */
    int count;
    struct stretch stretches[MAX_STRETCHES]; /* in the order of their columns */
    double first_panels_seconds, substitution_seconds;
    struct mixed_parts mixed; /* zero in FP64 */
    bool finished;            /* false if it never began, or a signal cut it short */
};

/* The operations of the steps that apply those columns of a system of order n. */
double flops_of_steps(int64_t n, struct span columns);

/* The seconds that one column takes when `order` columns are left. */
struct column_time {
    double order, seconds;
};

/* Pure: the seconds of the columns at `orders`, if a column's time is the power of the order that
 * goes through a and b. It sums by the midpoint rule, in so many parts. */
double power_law_seconds(struct column_time a, struct column_time b, struct span orders,
                         int64_t parts);

struct projection {
    double seconds, min_seconds, max_seconds;
};

/* Pure. The preview must be finished. `slowest_share` is the rate of the slowest rank's updates
 * over the mean of the ranks, or NaN if that is unknown. */
struct projection project_solve(const struct preview *preview, int64_t n, double slowest_share);

#endif
