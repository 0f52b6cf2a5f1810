/* What the stages would solve and how long they would take. It calls no MPI. A time that depends on
 * an unknown rate is NaN. */
#ifndef SHAKEDOWN_CMD_ACCEPT_STAGE_PLAN_H
#define SHAKEDOWN_CMD_ACCEPT_STAGE_PLAN_H

#include "stages.h"

/* What is known of the time of a solve, beside the rate in each host's score. */
struct pace {
    double entry_seconds; /* that one thread takes to generate an entry, and to check it */
    double system_gflops; /* NaN to have it predicted from the hosts' rates */
};

/* The solves of one stage on one kind of host. */
struct planned_solve {
    enum stage stage;
    int count; /* of those that run at once, or of the hosts that solve together */
    struct trial_spec spec;
    struct trial_memory memory;
    double gflops, seconds; /* the time includes generation and the check */
    bool twice;             /* so that its x can be compared; `seconds` is that of one */
};

/* The share of its rate that a system with a bad link is taken to reach. */
#define BAD_LINK_EFFICIENCY 0.7

struct stage_plan {
    int count;
    struct planned_solve *solves; /* in the order of a healthy run; free() them */
    double checks_seconds;
    double host_seconds, system_seconds; /* one round; the second is 0 under --hosts-only */
    double healthy_seconds;              /* with the burn-in */
    /* What trouble may add. */
    double slow_host_seconds, slow_system_seconds, wrong_seconds;
    int search_rounds;
    /* Time limits for the job: for a healthy cluster, and for a slow host and a slow system. */
    double min_limit_seconds, limit_seconds;
};

/* The trial of the whole system. By default its N depends on the hosts' rates. */
struct trial_spec planned_system(const struct sizes *sizes);

struct stage_plan stage_plan_of(const struct sizes *sizes, struct pace pace);

/* `rates` says where the hosts' rates came from, or why they are unknown. */
void print_stage_plan(FILE *stream, const struct sizes *sizes, const struct stage_plan *plan,
                      const struct text *rates);

#endif
