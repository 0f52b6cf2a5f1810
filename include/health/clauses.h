/* The words in which a host's health is judged: clauses, with "; " between them. */
#ifndef SHAKEDOWN_HEALTH_CLAUSES_H
#define SHAKEDOWN_HEALTH_CLAUSES_H

#include "base.h"

/* An empty clause is left out. */
PRINTF_LIKE(2) void clause_add(struct text *clauses, const char *format, ...);

/* Where a host falls short. The `doubts` may be by design, or another host's fault. */
struct shortfalls {
    struct text faults, doubts;
};

/* A host is compared with the host named `peer` or, if that is NULL, with its own past. This gives
 * "is STATE on PEER" or "was STATE". */
struct text state_elsewhere(const char *peer, struct text state);

/* Adds "WHAT has changed from BEFORE to NOW", if both are known and they differ. */
void clause_add_change(struct text *clauses, struct text what, const char *before, const char *now);

#endif
