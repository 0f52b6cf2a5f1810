/* A dry run's estimate of how long the sweep would take. */
#ifndef SHAKEDOWN_CMD_TUNE_H
#define SHAKEDOWN_CMD_TUNE_H

#include "job/session.h"

struct trial_estimate {
    double solve_seconds, seconds; /* the second includes generation and the check */
};

/* Every rank calls this, on a prepared session. Rank 0's spec counts, and its grid is within the
 * launch. Rank 0 gets the estimate, or else NaN and the cause. */
struct trial_estimate estimate_trial(struct session *session, struct trial_spec spec,
                                     struct text *cause);

/* Every rank calls this, on a session that is open but not prepared; rank 0's arguments count, and
 * it writes one line. Whatever stands in the way only makes the estimate unknown. */
void estimate_sweep(struct session *session, const struct sweep *sweep, int64_t needed_ranks);

/* Prints the line of estimate_sweep, for an estimate from elsewhere. It gives `cause` if `seconds`
 * is NaN. */
void print_estimate(FILE *stream, double seconds, const struct text *cause);

#endif
