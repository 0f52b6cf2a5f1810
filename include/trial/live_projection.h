/* How long a solve that is under way will take, and when to report on it. All of it is pure.
 * doc/internals/projections.md gives the model's errors. */
#ifndef SHAKEDOWN_TRIAL_LIVE_PROJECTION_H
#define SHAKEDOWN_TRIAL_LIVE_PROJECTION_H

#include "base.h"

enum { PROJECTION_POINTS = 20 };

/* Set the spec, and zero the rest. */
struct live_projection {
    struct trial_spec spec;
    double generate_seconds; /* inside the clock, as a mixed trial's are; set it when it is known */
    /* The latest report in each twentieth of the work. Closer ones would differ mostly by noise. */
    struct live_point {
        double share_done, seconds;
    } points[PROJECTION_POINTS];
};

/* Takes in a report, and returns the projected time of the whole solve; NaN unless the share lies
 * between 0 and 1. It leaves out a mixed trial's refinement, of which nothing is measured yet. */
double live_projection_add(struct live_projection *projection, double share_done, double seconds,
                           int64_t hosts);

/* The time of the next report after one at `seconds`, which is 0 at the start. The projection may
 * be NaN. */
double next_report_seconds(double seconds, double projected_seconds);

#endif
