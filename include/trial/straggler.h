/* The rank that holds the others back in one solve. */
#ifndef SHAKEDOWN_TRIAL_STRAGGLER_H
#define SHAKEDOWN_TRIAL_STRAGGLER_H

#include "base.h"
#include "record.h"

struct straggler {
    int rank;            /* the slowest straggler, as an index into the record's ranks, or -1 */
    int count;           /* of the ranks that hold the others back */
    double usual_gflops; /* the median rate of the ranks' updates */
    double usual_wait_seconds; /* the median wait of the ranks that reach that rate */
};

/* Pure. It needs the record's `ranks`, so only the trial's rank 0 finds any. */
struct straggler straggler_of(const struct trial_record *record);

#endif
