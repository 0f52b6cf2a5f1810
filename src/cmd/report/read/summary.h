/* What follows from the results in saved.h: the order of the launches, their scores, and their
 * hosts' rates. */
#ifndef SHAKEDOWN_CMD_REPORT_READ_SUMMARY_H
#define SHAKEDOWN_CMD_REPORT_READ_SUMMARY_H

#include "saved.h"

/* ---- launches.c ---- */

/* The order of two launches in one file counts first, then their time stamps, and last the order in
 * which the files were given. */
bool launch_began_before(const struct saved_launch *a, const struct saved_launch *b);

/* False if they overlap, or if a clock that went back leaves it in doubt. */
bool launch_was_over_before(const struct saved_launch *a, const struct saved_launch *b);

/* ---- detail.c: a trial in either --json-detail ---- */

struct rank_totals trial_totals(const struct saved_trial *trial);
bool trial_has_rank_figures(const struct saved_trial *trial);

/* trial_weight is the number of solves that the trial stands for, and trial_known_solves the number
 * of those that have a row. */
int64_t trial_weight(const struct saved_trial *trial);
int64_t trial_known_solves(const struct saved_trial *trial);

/* One of the known solves as a trial of its own, which owns nothing. */
struct saved_trial trial_solve(const struct saved_trial *trial, int64_t index);

/* The PCI address of that solve's first GPU, or NULL. */
const char *trial_solve_gpu(const struct saved_trial *trial, int64_t index);

/* The parts of a trial are its ranks, or its hosts under --json-detail hosts. A host may thus have
 * several parts. */
struct trial_part {
    int64_t host;
    double threads, update_gflops;
};

int64_t trial_part_count(const struct saved_trial *trial);
struct trial_part trial_part(const struct saved_trial *trial, int64_t index);

/* Says for each of the launch's hosts whether the trial ran on it, and counts those. The count is 0
 * if the file does not name them. The caller frees the array. */
bool *hosts_of_trial(const struct saved_launch *launch, const struct saved_trial *trial,
                     int64_t *count);

/* What the report lacks because the file has less than a row for every host; or "". */
struct text detail_gaps_text(const struct saved_launch *launch);

/* ---- precisions.c: a rate is compared only with those of its own precision ---- */

/* The precision of an HPL-MxP result whose log does not name it. */
#define UNKNOWN_PRECISION "unknown"

const char *precision_of(const struct saved_trial *trial); /* never NULL */
bool is_mxp(const char *precision);                        /* any but "fp64" */
bool trial_is_mxp(const struct saved_trial *trial);

/* PRECISION_COUNT if this version cannot run it. */
enum precision known_precision(const struct saved_trial *trial);

/* Which of two rates a report puts first: FP64 before HPL-MxP, and then the higher. */
bool outranks(const struct saved_trial *a, double a_gflops, const struct saved_trial *b,
              double b_gflops);
bool trial_outranks(const struct saved_trial *a, const struct saved_trial *b); /* `b` may be NULL */

/* Keeps the trial among the launch's scores if it is the best of its precision so far. */
void offer_score(struct saved_launch *launch, const struct saved_trial *trial);
const struct saved_score *score_in(const struct saved_launch *launch,
                                   const char *precision); /* or NULL */

/* Whether the trial is the score of its precision. It may be a copy from trial_solve. */
bool is_score(const struct saved_launch *launch, const struct saved_trial *trial);

const char *host_rates_precision(const struct saved_launch *launch);

/* ---- summary.c ---- */

/* A host is marked "low" when it is this far below its peers, where no verdict judges it. */
#define LOW_SHARE 0.05

void launch_summarise(struct saved_launch *launch);

/* Whether the trial ran on the whole launch, and not on some hosts to test them. */
bool trial_is_of_system(const struct saved_trial *trial);
bool trial_is_of_one_host(const struct saved_trial *trial);

/* Whether it was stopped in its solve, and has figures for the part that was done. */
bool saved_trial_is_partial(const struct saved_trial *trial);

/* Whether its rate can be the system's score in its precision. */
bool trial_scores(const struct saved_trial *trial);

/* Whether its rate can be compared with others: it scores, or it ran with the check off. */
bool trial_is_comparable(const struct saved_trial *trial);

/* Whether they agree in every setting of output/fields.c; levels may differ. `b` may be NULL. */
bool trials_are_alike(const struct saved_trial *a, const struct saved_trial *b);
uint64_t trial_likeness(const struct saved_trial *trial); /* a hash of those settings */
bool trials_share_level(const struct saved_trial *a, const struct saved_trial *b);

/* The rate by which a host is ranked. Where the median of its solves is known, it is that, since
 * `accept` judges by it. */
double host_rate(const struct saved_host *host);

/* Copies of all the launch's hosts, whose `gflops`, `peers_gflops` and `status` come from this
 * trial's update alone. The caller frees the array, and nothing in it. */
struct saved_host *hosts_rated_by(const struct saved_launch *launch,
                                  const struct saved_trial *trial);

bool host_is_marked(const struct saved_host *host);
bool host_is_rejected(const struct saved_host *host); /* marked, and more than low or suspect */

bool launch_is_preview(const struct saved_launch *launch);

/* The latest progress of the launch's unfinished solve, or NULL. */
const struct saved_progress *last_progress(const struct saved_launch *launch);

/* The statuses that a saved trial may have in this version. */
extern const char *const saved_statuses[7];

/* Counts the trials that have `status`. */
int64_t count_trials(const struct saved_launch *launch, const char *status);

#endif
