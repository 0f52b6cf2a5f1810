/* The stages of an acceptance: which solves run when, and what their results mean. This code calls
 * no MPI, so tests can run it on a made-up cluster. */
#ifndef SHAKEDOWN_CMD_ACCEPT_STAGES_H
#define SHAKEDOWN_CMD_ACCEPT_STAGES_H

#include "sizes.h"

/* A solve runs on all the ranks of its hosts, in the order given, or on the ranks of one GPU. */
struct solve {
    const int *hosts;
    int host_count;
    int gpu; /* or -1 */
    struct trial_spec spec;
    /* Set by verdict_add_result. */
    bool wrong, skipped;
    double gflops;
    double wall_seconds; /* including generation and the residual check */
};

/* Solves that run at once. */
struct batch {
    enum stage stage;
    int64_t round; /* from 1 */
    int count;
    struct solve *solves;
};

struct cluster {
    /* Runs the batch and calls verdict_add_result for each solve. Returns false if the run must
     * stop. */
    bool (*run)(void *context, const struct batch *batch);
    double (*seconds)(void);
    void *context;
};

/* ---- stages.c ---- */

/* Screens the hosts, solves on the system, and burns in for the time that the options give. */
void run_stages(struct verdict *verdict, const struct sizes *sizes, struct cluster cluster);

/* ---- results.c ---- */

void verdict_add_result(struct verdict *verdict, enum stage stage, struct solve *solve,
                        const struct trial_record *record);

/* Rejects the hosts that the watchdog has named. */
void verdict_add_silence(struct verdict *verdict, const struct fault *fault);

/* The rate that the solve could reach. All its ranks get equal shares, so they all run as fast as
 * those of the slowest host. */
double attainable_gflops(const struct verdict *verdict, const struct solve *solve);

#endif
