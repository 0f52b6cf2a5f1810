/* Solves on parts of the launch, many at once. Rank 0 gives the orders and writes the results. */
#ifndef SHAKEDOWN_CMD_ACCEPT_BATCHES_H
#define SHAKEDOWN_CMD_ACCEPT_BATCHES_H

#include "census.h"
#include "job/session.h"
#include "stages.h"

/* Rank 0 calls the first, which is a cluster's `run` with a census as its context, and then the
 * second. Meanwhile the other ranks are in the third. */
bool batch_run(void *census, const struct batch *batch);
void batches_end(struct census *census);
void batches_follow(struct census *census);

#endif
