/* The stages of an acceptance: which solves run when, and what their results mean. This code calls
 * no MPI, so tests can run it on a made-up cluster. */
#ifndef SHAKEDOWN_CMD_ACCEPT_STAGES_H
#define SHAKEDOWN_CMD_ACCEPT_STAGES_H

#include "sizes.h"

/* The x of a solve that passed its checks, if it can be compared. Otherwise it is zero. */
struct solve_x {
    uint64_t x_class, digest;
    bool disputed;   /* this solve opened or settled a difference within its class */
    uint64_t agreed; /* the digest that is taken as right, or 0 */
};

/* A solve runs on all the ranks of its hosts, in the order given, or on the ranks of one GPU. */
struct solve {
    const int *hosts;
    int host_count;
    int gpu; /* or -1 */
    struct trial_spec spec;
    /* Set by verdict_add_result and verdict_end_batch. */
    bool wrong, skipped;
    struct solve_x x;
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
    /* Runs the batch and calls verdict_add_result for each solve, and then verdict_end_batch.
     * Returns false if the run must stop. */
    bool (*run)(void *context, const struct batch *batch);
    double (*seconds)(void);
    void *context;
};

/* The hosts that are neither rejected nor withdrawn, in their order. */
struct members {
    int *hosts;
    int count;
};

static inline bool is_alone(enum stage stage)
{
    return stage == STAGE_GPU || stage == STAGE_HOST || stage == STAGE_HOST_BURN_IN;
}

/* ---- stages.c ---- */

/* In a burn-in, a solve starts only if there is time for this multiple of its length. */
#define START_MARGIN 1.1

/* Screens the hosts, solves on the system, and burns in for the time that the options give. The
 * verdict may be that of an earlier launch, with the absent hosts withdrawn. If its burn-in had
 * begun, only the rest of the burn-in is run. */
void run_stages(struct verdict *verdict, const struct sizes *sizes, struct cluster cluster);

/* Whether a solve is repeated when its x has been compared with no other. In mixed precision there
 * is no guard, so only a comparison shows an error that the refinement has mended. A burn-in
 * repeats the solve anyway, or else the verdict has a caution. */
static inline bool repeats_for_x(const struct sizes *sizes)
{
    return is_mixed(sizes->verdict->criteria.precision) && sizes->options->duration_seconds == 0;
}

/* ---- groups.c ---- */

/* The ranks that the system's grid leaves spare are its last ones. `count` is the number of hosts
 * that they fill. To test those hosts' links, the last `group_size` hosts solve together, and that
 * size needs no spare ranks. */
struct spare_hosts {
    int count, group_size;
};
struct spare_hosts spare_hosts_of(const struct verdict *verdict, const int *hosts, int count,
                                  int spare_ranks);

/* ---- results.c ---- */

/* Adds one solve to the verdict. If its x is already known to be wrong, the record becomes a failed
 * one. */
void verdict_add_result(struct verdict *verdict, enum stage stage, struct solve *solve,
                        struct trial_record *record);

/* Compares the solves of a batch with each other, and calls judge_suspects. */
void verdict_end_batch(struct verdict *verdict, const struct batch *batch);

/* Rejects the hosts that the watchdog has named. */
void verdict_add_silence(struct verdict *verdict, const struct fault *fault);

/* The rate that the solve could reach. All its ranks get equal shares, so they all run as fast as
 * those of the slowest host. */
double attainable_gflops(const struct verdict *verdict, const struct solve *solve);

/* ---- blame.c ---- */

/* A host is singled out if the chance of its having so many of the wrong results is below this. */
#define MAX_CHANCE 1e-6

/* The chance that `own` would have so many of the wrong results, if all solves were alike. */
double chance_of_so_many(struct wrong_count own, struct wrong_count others);

void group_add(struct small_group *group, int host);
struct small_group group_of(const struct solve *solve);

/* Records a wrong result of the solve, which arose on one of the group's hosts. `what` says how it
 * showed. */
void blame(struct verdict *verdict, const struct solve *solve, struct small_group group,
           const char *what);

/* Takes a wrong result of a test at start-up, on one host or between two. It calls for no retest,
 * since the solves avoid the path that failed. */
void blame_for_test(struct verdict *verdict, struct small_group group, struct text cause);

/* Stops suspecting hosts only because they took part in a wrong solve of a large group. */
void clear_large_group(struct verdict *verdict);

/* ---- retests.c ---- */

/* The limits on the rounds of retests that follow one wrong result. */
enum { MIN_RETESTS = 12, MAX_RETESTS_ALONE = 60, MAX_RETESTS_IN_PAIRS = 120 };

/* The limit on the time of all retests before the burn-in. Solves of the default size need less,
 * but large ones could take days. */
enum { MAX_RETEST_HOURS = 3 };

static inline bool has_time_for_retests(const struct evidence *evidence)
{
    return evidence->retest_seconds < MAX_RETEST_HOURS * 3600;
}

struct pair_findings {
    bool convicted;
    double chance; /* the lowest of any host that was not */
};

/* Gives the members their partners, and rejects those that the retests in pairs single out. If it
 * rejects any, call it again with the new members before the functions below. */
struct pair_findings judge_pairs(struct verdict *verdict, struct members members);

/* With RETEST_NONE the retests have ended. */
enum retest { RETEST_NONE, RETEST_ALONE, RETEST_IN_PAIRS };
enum retest next_retest(struct verdict *verdict, struct members members, double pair_chance);

/* Fills `pairs` for one round, and returns their number. add_pair takes the result of each. */
int choose_pairs(const struct verdict *verdict, struct members members, int (*pairs)[2]);
void add_pair(struct verdict *verdict, const struct solve *solve);

/* Sums a host's retests with all its partners except the host `but`, which may be -1. */
struct wrong_count count_with_partners(const struct suspicion *suspicion, int but);

/* Says what the retests have left unexplained. */
void remark_on_retests(struct verdict *verdict);

/* ---- digests.c ---- */

/* Both set the `x` of the solves, and set `wrong` if an x is wrong. The record must be that of a
 * solve that passed. */
void compare_x_with_earlier(struct verdict *verdict, enum stage stage, struct solve *solve,
                            const struct trial_record *record);
void compare_x_with_peers(struct verdict *verdict, const struct batch *batch);

/* Call it when the solve's batch has ended, since a later solve may settle whose x was right. */
enum group_result { GROUP_RIGHT, GROUP_WRONG, GROUP_UNDECIDED };
enum group_result result_of_group(struct verdict *verdict, const struct solve *solve);

/* Whether a host that still solves, or one of its GPUs, has an x that was compared with none. */
bool has_lone_x(const struct verdict *verdict);

/* The `mismatch` record for a solve whose x is disputed; free() it. */
char *x_mismatch_json_line(const struct solve_x *x);

/* The x of the host, or of one of its GPUs, that differs from that of like ones; or NULL. */
const struct own_x *differing_x(const struct verdict *verdict, const struct host_verdict *host);
struct text differing_x_text(const struct verdict *verdict, const struct host_verdict *host,
                             const struct own_x *x);

/* As differing_x, but NULL unless the host is slow or degraded, and so cannot be a suspect. */
const struct own_x *x_of_rejected(const struct verdict *verdict, const struct host_verdict *host);

#endif
