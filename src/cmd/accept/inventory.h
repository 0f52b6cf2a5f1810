/* The hosts and GPUs of a launch, as `accept` needs them. Every rank calls these. */
#ifndef SHAKEDOWN_CMD_ACCEPT_INVENTORY_H
#define SHAKEDOWN_CMD_ACCEPT_INVENTORY_H

#include "job/session.h"
#include "sizes.h"

struct inventory {
    struct session *session;
    /* Rank 0 keeps the verdict. The backup root has a copy, to write if rank 0 falls silent. */
    struct verdict verdict;
    /* On rank 0 only. */
    int *gpu_of_rank;            /* an index into the verdict's GPUs, if it has any */
    struct capacity *capacities; /* by host */
    double note_due[2];          /* when each stage of the burn-in may next write a line */
};

/* The session must be prepared. Call inventory_free either way. */
bool inventory_take(struct inventory *inventory, struct session *session, struct text *error);
void inventory_free(struct inventory *inventory);

/* Copies the verdict so far from rank 0 to the backup root. */
void back_up_verdict(struct inventory *inventory);

/* Adds what the hosts' memory controllers have counted since the last call. */
void inventory_read_memory_errors(struct inventory *inventory);

#endif
