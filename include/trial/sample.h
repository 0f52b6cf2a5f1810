/* Times some steps of a solve, for tuning. The solution is not checked, and is never a result. */
#ifndef SHAKEDOWN_TRIAL_SAMPLE_H
#define SHAKEDOWN_TRIAL_SAMPLE_H

#include "trial.h"

struct sampling {
    /* How many steps to time, or 0 for the whole solve. One untimed step fills the pipeline before
     * them, and DEPTH + 1 more panels must follow them to keep it full. */
    int64_t steps;
    double deadline; /* on this rank's clock_seconds */
    /* Set by the trial: the seconds for one flop, if all ranks updated as fast as the busiest one.
     * It is NaN if nothing was updated, and on GPUs, where the phases overlap. */
    double update_pace;
};

/* As trial_run, but the record has no more than `seconds` and `generate_seconds`. Its status is
 * TRIAL_UNCHECKED, TRIAL_SKIPPED or, after a signal or the deadline, TRIAL_STOPPED. */
struct trial_record trial_sample(MPI_Comm comm, const struct trial_spec *spec,
                                 const struct worker *worker, struct sampling *sampling);

#endif
