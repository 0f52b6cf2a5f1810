/* The records of a round's solves. Under --json-detail hosts, those of single hosts, GPUs and pairs
 * that went as they should become the rows of a `solves` record. Rank 0 alone calls these. */
#ifndef SHAKEDOWN_CMD_ACCEPT_SOLVES_H
#define SHAKEDOWN_CMD_ACCEPT_SOLVES_H

#include "job/detail.h"
#include "stages.h"

enum { MAX_HELD_RECORDS = 32 };

/* Zero it to start. It holds no memory after solves_flush. */
struct held_solves {
    int64_t round;
    int outliers; /* the solves of that round that were written with all their ranks */
    double due;
    int count;
    struct like_solves *records[MAX_HELD_RECORDS];
};

/* Call it after verdict_add_result. */
void solves_add(struct held_solves *held, struct outputs *outputs, const struct verdict *verdict,
                const struct solve *solve, enum stage stage, struct trial_entry trial);

/* These write the rows that are held. Call solves_flush at the end of a round. Call
 * solves_flush_if_due during the round, so that a host that hangs does not keep the others' solves
 * out of the file. */
void solves_flush(struct held_solves *held, struct outputs *outputs);
void solves_flush_if_due(struct held_solves *held, struct outputs *outputs);

#endif
