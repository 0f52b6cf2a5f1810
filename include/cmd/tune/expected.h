/* What a baseline lets a dry run expect: the hosts to plan for, and the rate and the time of a
 * trial on them. Nothing is timed. doc/reference/plan.md has the rules. */
#ifndef SHAKEDOWN_CMD_TUNE_EXPECTED_H
#define SHAKEDOWN_CMD_TUNE_EXPECTED_H

#include "cmd/report/baseline.h"
#include "job/plan.h"

/* What a rate was measured on. A later basis is a better one. */
enum rate_basis { BASIS_NONE, BASIS_GPU, BASIS_HOST, BASIS_SYSTEM };

struct known_rate {
    enum rate_basis basis;
    struct past_solve solve;
    int hosts;            /* that it ran on */
    char host[NAME_SIZE]; /* the slowest, unless it is the system's */
    double host_gflops;   /* a whole host's; on CPUs, without the losses that input/cost.h knows */
};

/* The passed hosts of the baseline's commonest kind. Plain data. */
struct known_hosts {
    int count, others;        /* `others` passed too, and are of other kinds */
    enum precision precision; /* of all the rates */
    struct planned_host host; /* with the least memory of any */
    struct known_rate system, slowest[BACKEND_COUNT][ISA_COUNT]; /* the latter by ceiling */
};

/* Pure. The baseline must have been read without a refusal. */
struct known_hosts known_hosts_of(const struct baseline *baseline);

/* Every rank calls this before launch_build_sweep, and rank 0's `known` counts. With --hosts, the
 * functions of job/plan.h then go by the baseline's hosts, unless it has none or does not tell
 * their cores and memory. A launcher that put several ranks on this host overrides their ranks. */
void plan_like_baseline(struct launch *launch, const struct options *options,
                        const struct known_hosts *known);

/* Rank 0 alone, if the plan is for the baseline's hosts. Warns if it leaves out other kinds. */
void warn_of_other_kinds(const struct known_hosts *known);

/* The time that one thread takes for an entry of the matrix, to generate it and to check x, outside
 * the clock. */
double entry_seconds(const struct trial_spec *spec);

struct expectation {
    const struct known_rate *rate; /* that it rests on; NULL if the baseline cannot tell */
    double gflops, solve_seconds;
    double other_seconds; /* to generate the matrix and check x */
};

/* Pure. The spec's back end is not `auto`. `cause` is set if the baseline cannot tell. */
struct expectation expect_trial(const struct known_hosts *known, struct layout layout,
                                const struct trial_spec *spec, struct text *cause);

/* What an expectation for so many hosts rests on, and what it leaves out. */
struct text basis_text(const struct known_hosts *known, const struct known_rate *rate,
                       int64_t hosts);

#endif
