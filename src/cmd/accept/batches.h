/* Runs many solves at once, each on a part of the launch. Rank 0 assigns the ranks to the solves
 * and writes the results. */
#ifndef SHAKEDOWN_CMD_ACCEPT_BATCHES_H
#define SHAKEDOWN_CMD_ACCEPT_BATCHES_H

#include "inventory.h"
#include "job/session.h"
#include "stages.h"

/* Rank 0 alone calls this for each batch. It is the `run` of a struct cluster. */
bool batch_run(void *inventory, const struct batch *batch);

/* Rank 0 alone calls this after the last batch. */
void batches_end(struct inventory *inventory);

/* Every other rank calls this. It takes part in each batch, and returns after batches_end. */
void batches_follow(struct inventory *inventory);

#endif
