/* A gauge on the launch's ranks: rank 0 asks, and the others serve it. */
#ifndef SHAKEDOWN_CMD_TUNE_SAMPLER_H
#define SHAKEDOWN_CMD_TUNE_SAMPLER_H

#include "job/session.h"
#include "tuning.h"

/* The session must be prepared. Only rank 0 needs more than that field. */
struct sampler {
    struct session *session;
    double start;                     /* of the gauge's clock */
    const struct trial_spec *largest; /* if not NULL, N is lowered to need no more memory than it */
    struct progress progress;         /* of `budget_seconds`, if it has a stream */
    double budget_seconds;
    int64_t samples;
    struct text refusal; /* the cause of the gauge's latest */
};

/* Every rank calls this. Rank 0 runs `task` with a gauge whose context is the sampler. */
void sampler_lead(struct sampler *sampler, void (*task)(const struct gauge *gauge, void *context),
                  void *context);

#endif
