/* The state of `run`, and what its rank 0 writes. */
#ifndef SHAKEDOWN_CMD_RUN_RUN_H
#define SHAKEDOWN_CMD_RUN_RUN_H

#include "cmd/tune/expected.h"
#include "job/session.h"
#include "output/levels.h"
#include "output/repeated.h"
#include "output/speedups.h"
#include "repeats.h"
#include "schedule.h"
#include "trial/preview.h"

struct run {
    struct session session;
    const struct options *options;
    bool reports_refusal;

    /* On rank 0 only. */
    struct sweep sweep;
    struct known_hosts known; /* from the baseline of a dry run; or zeros */
    struct schedule schedule;
    double start;
    struct progress progress;
    struct speedups speedups;
    struct levels levels;
    struct repeats repeats;
    struct repeat_sample *rates; /* of each trial so far; the index is the sweep's */
    int64_t rate_count;
    bool is_retesting;    /* the sweep's own trials are over */
    bool said_uncompared; /* the note that x is not compared has been written */
};

/* The sweep's trial, with the back end that `auto` means here. */
static inline struct trial_spec planned_trial(const struct sweep *sweep, int64_t index)
{
    struct trial_spec spec = sweep_trial(sweep, index);
    spec.backend = trial_backend(spec.backend);
    return spec;
}

/* Every rank calls this before the sweep is built. It does nothing without --baseline. */
bool run_read_baseline(struct run *run, struct text *error);

/* Every rank calls this in a dry run. */
void run_plan_trials(struct run *run);

void run_write_opening(struct run *run);

/* `index` is the sweep's, and `before` counts the earlier trials. */
void run_write_trial(struct run *run, int64_t index, const struct trial_record *record,
                     const struct x_comparison *comparison, struct tally before);

/* In place of run_write_trial, for a preview that was not skipped, and took so many seconds. */
void run_write_preview(struct run *run, const struct trial_record *record,
                       const struct preview *preview, double seconds);

/* Call one of these, once. run_write_after_fault is the session's on_fatal_fault, with the run as
 * its context. */
enum exit_status run_write_after_fault(void *context, const struct fault *fault);
enum exit_status run_write_closing(struct run *run);

#endif
