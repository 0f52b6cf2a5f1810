/* The course of an acceptance: which solves run when, and what their results mean. It calls no MPI,
 * so a made-up cluster can stand in for the real one. */
#ifndef SHAKEDOWN_CMD_ACCEPT_STAGES_H
#define SHAKEDOWN_CMD_ACCEPT_STAGES_H

#include "judge.h"
#include "sizes.h"

/* On all the ranks of its hosts, in that order, or on those of one GPU. */
struct solve {
    const int *hosts;
    int host_count;
    int gpu; /* or -1 */
    struct trial_spec spec;
    /* Set by take_result. */
    bool wrong, skipped;
    double gflops;
    double wall_seconds; /* with generation and check */
};

/* Solves that run at once. */
struct batch {
    enum stage stage;
    int64_t round; /* from 1 */
    int count;
    struct solve *solves;
};

struct cluster {
    /* Calls take_result for each solve. False once the launch is to stop. */
    bool (*run)(void *context, const struct batch *batch);
    double (*seconds)(void *context);
    void *context;
};

/* ---- stages.c ---- */

/* Screens the hosts, solves on the system, and burns in for the time that the options give. */
void run_stages(struct verdict *verdict, const struct sizes *sizes, struct cluster cluster);

/* ---- results.c ---- */

void take_result(struct verdict *verdict, enum stage stage, struct solve *solve,
                 const struct trial_record *record);

/* The watchdog's. */
void take_silence(struct verdict *verdict, const struct fault *fault);

/* What the solve could reach, given that all its ranks get equal shares and so keep the pace of the
 * slowest host's. */
double even_gflops(const struct verdict *verdict, const struct solve *solve);

#endif
