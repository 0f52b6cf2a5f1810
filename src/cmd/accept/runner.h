/* What the files that run the stages share. None of them calls MPI. */
#ifndef SHAKEDOWN_CMD_ACCEPT_RUNNER_H
#define SHAKEDOWN_CMD_ACCEPT_RUNNER_H

#include "bisect.h"
#include "stages.h"

struct stage_runner {
    struct verdict *verdict;
    const struct sizes *sizes;
    struct cluster cluster;
    int *members; /* the hosts that are neither rejected nor withdrawn */
    int member_count;
    struct solve *solves;   /* the current batch */
    double pair_seconds;    /* the longest that a retest in pairs has taken */
    double start, deadline; /* of the burn-in, once that has begun */
    double search_deadline; /* of the search for a slow link */
    double *best_of_kind;   /* the best efficiency of a group of only that kind, or 0 */
    bool system_skipped;
    int hosts_without_file; /* the latest system that was too small for the file's grid */
    int fruitless_retests;  /* how often they left neither a culprit nor a suspect */
    bool seeks_wrong;       /* the bisection looks for a wrong result, not a low rate */
};

static inline struct solve solve_on(const int *hosts, int count, int gpu, struct trial_spec spec)
{
    return (struct solve){hosts, count, gpu, spec, .gflops = NAN};
}

/* ---- rounds.c ---- */

/* Brings `members` up to date, and returns whether any host has left. */
bool list_members(struct stage_runner *runner);

/* Runs the first `count` of the runner's solves. Returns false if the batch was cut short, or was
 * not started because it might end after the deadline. */
bool run_batch(struct stage_runner *runner, enum stage stage, int count, double expected_seconds);

/* Each GPU or each host solves by itself. They return what run_batch does. */
bool solve_on_gpus(struct stage_runner *runner);
bool solve_on_hosts(struct stage_runner *runner, enum stage stage);

/* Runs the retests that wrong results have called for, if any. Those for which there is no time
 * before the burn-in are left to it. */
void run_retests(struct stage_runner *runner);

/* ---- groups.c ---- */

/* Searches a group for the cause of its wrong result, or of its low rate, and adds what it finds to
 * the verdict. */
void bisect_group(struct stage_runner *runner, bool seeks_wrong, struct host_group group);

/* Tests the links of the hosts that the system's grid has left out. */
void try_spare_hosts(struct stage_runner *runner);

#endif
