/* One check of this host. */
#ifndef SHAKEDOWN_CMD_CHECK_CHECK_H
#define SHAKEDOWN_CMD_CHECK_CHECK_H

#include "cmd/accept/past.h"
#include "tester.h"

/* What solves by itself: the CPUs, or one GPU. The pointers lead into the verdict. */
struct solver {
    struct tester *tester;
    const struct gpu_identity *gpu; /* or NULL */
    struct score *score;
    struct own_x *x;
    struct error_counts *errors;
    double nominal_gflops;
    int64_t memory_bytes;
    int64_t n, nb;          /* an NB of 0 is left to the tester */
    struct past_solve past; /* its `n` is 0 if there is none */
    bool has_past_layout;   /* the baseline had one rank too, with as many threads */
    double best_gflops, best_update_gflops;
};

struct check {
    const struct options *options;
    struct budget budget;
    struct outcome *outcome;
    struct outputs outputs;
    bool has_outputs;
    struct baseline baseline;
    struct past past; /* its `like` is NULL without a baseline */
    struct verdict verdict;
    struct host_verdict *host; /* the verdict's only one */

    int tester_count, solver_count;
    struct tester testers[1 + MAX_GPUS]; /* the first is that of the CPUs */
    struct solver solvers[MAX_GPUS];
    struct health first_health;
    struct text limit; /* what the check lacks through no fault of the host; or "" */

    /* Why the check ended without a judgement, if it did. A rejection of the host comes first. */
    enum exit_status ending_status;
    struct text ending;
    struct text notes; /* what a line that says ok must add; each starts with "; " */
};

static inline struct tester_report *cpu_report(const struct check *check)
{
    return check->testers[0].report;
}

/* ---- line.c ---- */

/* These end the check without accusing the host, and return false. */
bool end_as_busy(struct check *check, struct text cause);
PRINTF_LIKE(2) bool end_as_not_judged(struct check *check, const char *format, ...);
bool end_as_cut_short(struct check *check, struct text cause);

/* Copies the status and the line, as they stand, to the verdict and to the supervisor's outcome.
 * `activity` is what the check does next. */
void publish(struct check *check, const char *activity);

/* ---- inventory.c ---- */

/* Once the CPUs' tester is open: fills the verdict, the past and the solvers, and finds what the
 * host has lost. False if the check cannot go on. */
bool survey_host(struct check *check);

/* ---- speed.c ---- */

/* After the self-tests: sets each solver's N and NB. False if the user's N would take too long. */
bool choose_solves(struct check *check);

/* Call it after each solve. It notes in each solver's score whether the solve fell short. The score
 * gets the baseline's rate only if the baseline's solve was repeated. */
void keep_comparisons(struct check *check);

/* The host's best rate so far. With GPUs it is the sum of their best rates. */
double host_gflops(const struct check *check);

/* Why the best of the solves, or of doctor's figures, is too slow; or "". */
struct text solves_shortfall(const struct check *check);
struct text figures_shortfall(const struct check *check);

/* The rate, and what it was compared with. */
struct text speed_text(const struct check *check);

/* ---- results.c: each takes what the testers have just reported into the verdict ---- */

/* Gives the host that status, unless it has a graver one or the cause is "". A second cause for the
 * same status is appended to the reason. */
void accuse(struct check *check, enum host_status status, struct text cause);

/* Call it after every task. It returns false if a tester did not do the task, or the host is
 * wrong. */
bool take_answers(struct check *check, const char *activity);

void take_start_up_tests(struct check *check);
void take_changes(struct check *check);
void take_later_health(struct check *check);
void take_solves(struct check *check);
void take_memory_errors(struct check *check);

/* ---- records.c ---- */

/* Appends the testers' records as those of one launch, and then the verdict. */
void write_records(struct check *check);

#endif
