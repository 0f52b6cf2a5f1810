/* A sampler on the launch's ranks: rank 0 asks, and the others serve it. */
#ifndef SHAKEDOWN_CMD_TUNE_MPI_SAMPLER_H
#define SHAKEDOWN_CMD_TUNE_MPI_SAMPLER_H

#include "job/session.h"
#include "tuning.h"

/* The session must be prepared. Only rank 0 needs more than that field. */
struct mpi_sampler {
    struct session *session;
    double start;                     /* of the sampler's clock */
    const struct trial_spec *largest; /* if not NULL, N is lowered to need no more memory than it */
    struct progress progress;         /* of `budget_seconds`, if it has a stream */
    double budget_seconds;
    int64_t samples;
    struct text refusal; /* why the latest sample was not taken */
};

/* Every rank calls this. Rank 0 runs `task` with a sampler whose context is `mpi`. */
void mpi_sampler_run(struct mpi_sampler *mpi,
                     void (*task)(const struct sampler *sampler, void *context), void *context);

#endif
