#ifndef SHAKEDOWN_TESTS_LAUNCHED_RANK_H
#define SHAKEDOWN_TESTS_LAUNCHED_RANK_H

#include <stdlib.h>

/* On any thread, and before MPI has started. */
static inline int launched_rank(void)
{
    const char *rank = getenv("OMPI_COMM_WORLD_RANK");
    rank = rank ? rank : getenv("PMI_RANK");
    return rank ? (int)strtol(rank, NULL, 10) : 0;
}

#endif
