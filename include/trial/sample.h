/* The time of a part of a solve. It is not checked, and is never a result. */
#ifndef SHAKEDOWN_TRIAL_SAMPLE_H
#define SHAKEDOWN_TRIAL_SAMPLE_H

#include "trial.h"

struct sampling {
    /* Timed after the first, which fills the pipeline; DEPTH + 1 more panels must follow them, to
     * keep it full. 0: the whole solve. */
    int64_t steps;
    double deadline; /* on this rank's clock_seconds */
    /* Set by a sample that is taken: the seconds for one operation, if all ranks went at the pace
     * of the busiest one's update. NaN on GPUs, where phases overlap, and if nothing was updated.
     */
    double update_pace;
};

/* As trial_run, but the record has no more than `seconds` and `generate_seconds`. Its status is
 * TRIAL_UNCHECKED, TRIAL_SKIPPED or, after a signal or the deadline, TRIAL_STOPPED. */
struct trial_record trial_sample(MPI_Comm comm, const struct trial_spec *spec,
                                 const struct worker *worker, struct sampling *sampling);

#endif
