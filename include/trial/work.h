/* How much of a solve has been done. Ranks count the flops of their updates, which leave out only a
 * share of about 0.75 NB / N of the solve's. These functions are pure. */
#ifndef SHAKEDOWN_TRIAL_WORK_H
#define SHAKEDOWN_TRIAL_WORK_H

#include "record.h"

/* The share of a solve that is done once all ranks together have counted `update_flops`. Every
 * process row solves for U12, so each counts that part. */
double share_of_updates(const struct trial_spec *spec, double update_flops);

/* Fills in the timeline's rates in proportion to `rates`, so that `flops` are done in `seconds`. */
void timeline_fill(struct timeline *timeline, const double *rates, double flops, double seconds);

#endif
