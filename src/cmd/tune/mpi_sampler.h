/* Samples on the launch's ranks. Rank 0 asks for them, and the others serve it. */
#ifndef SHAKEDOWN_CMD_TUNE_MPI_SAMPLER_H
#define SHAKEDOWN_CMD_TUNE_MPI_SAMPLER_H

#include "job/session.h"
#include "tuning.h"

/* The session must be prepared. Only rank 0 needs the other fields. */
struct mpi_sampler {
    struct session *session;
    double start;                     /* of the sampler's clock */
    const struct trial_spec *largest; /* if not NULL, N is lowered to need no more memory than it */
    struct progress progress;         /* through the options' budget, if it has a stream */
    int64_t samples;
    struct text refusal; /* why the latest sample was not taken */
};

/* For rank 0 alone. The sampler's context is `mpi`. */
struct sampler mpi_sampler_of(struct mpi_sampler *mpi);

/* Every rank calls this. The others serve until rank 0 calls it, after its last sample. */
void mpi_sampler_serve(struct mpi_sampler *mpi);

#endif
