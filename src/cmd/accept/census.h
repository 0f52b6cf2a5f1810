/* The hosts and GPUs of a launch, as `accept` needs them. Every rank calls these. */
#ifndef SHAKEDOWN_CMD_ACCEPT_CENSUS_H
#define SHAKEDOWN_CMD_ACCEPT_CENSUS_H

#include "job/session.h"
#include "sizes.h"

/* Where a rank is. */
struct seat {
    int host, gpu; /* among the verdict's; -1 for no GPU */
};

struct census {
    struct session *session;
    /* On rank 0; and on the deputy, who speaks if rank 0 falls silent, as of census_share. */
    struct verdict verdict;
    /* On rank 0 only. */
    struct seat *seats; /* by rank */
    struct room *rooms; /* by host */
    double note_due[2]; /* when each stage of the burn-in may next write a line */
};

/* On a prepared session. Call census_free either way. */
bool census_take(struct census *census, struct session *session, struct text *error);
void census_free(struct census *census);

void census_share(struct census *census);

/* Adds what the hosts' memory controllers have counted since the last call. */
void census_read_memory_errors(struct census *census);

/* Rejects each host on a rank of which `wrong` is not "". */
void census_take_self_tests(struct census *census, const struct text *wrong);

#endif
