/* What a submission to TOP500 or HPL-MxP takes from a launch, once the results are summarised. */
#ifndef SHAKEDOWN_CMD_REPORT_READ_SUBMISSION_H
#define SHAKEDOWN_CMD_REPORT_READ_SUBMISSION_H

#include "output/rpeak.h"
#include "summary.h"

/* A scaled residual must be below this, whatever threshold HPL.dat gave. */
enum { TOP500_THRESHOLD = 16 };

enum benchmark_list { LIST_TOP500, LIST_HPL_MXP };

/* The trial to submit, which for TOP500 gives Rmax. It is the launch's score if the list's rules
 * allow that. Otherwise it is the fastest trial of a `run` that they allow, or NULL. */
const struct saved_trial *submitted_trial(const struct saved_launch *launch,
                                          enum benchmark_list list);
enum benchmark_list list_for(const struct saved_trial *trial);

/* N1/2 lies above `below` and at most at `reached`, which are sizes of trials that differ from
 * `rmax` only in N. Both are 0 unless such trials lie closely on both sides of half its rate. */
struct half_size {
    int64_t below, reached;
};

struct half_size half_size_of(const struct saved_launch *launch, const struct saved_trial *rmax);

/* ---- Times ---- */

/* In whole seconds since the epoch, rounded down; NaN if unknown. Netlib's text names no zone, so
 * its local times are read as if they were UTC, and `is_utc` is false. */
struct solve_window {
    double start, end;
    bool is_utc;
};

struct solve_window solve_window(const struct saved_trial *trial);

struct saved_zone zone_at(const struct saved_launch *launch, double seconds);

/* ---- Rpeak ---- */

/* Gives report's --rpeak, unless that is 0, to the launches on the largest system. A warning names
 * the others. */
void results_take_rpeak(struct results *results, double gflops, FILE *warnings);

/* How the trial fell short of the whole launch, as in "ran on 6 of the 8 ranks"; or "". */
struct text part_text(const struct saved_launch *launch, const struct saved_trial *trial);

/* NaN without an Rpeak, or unless the trial scores in FP64 and ran on the whole launch. */
double rpeak_share(const struct saved_launch *launch, const struct saved_trial *trial);

/* ---- What a trial ran on ---- */

/* A count is NaN if the file does not tell it. The caller frees the objects with json_decref. */
struct machine_used {
    double hosts, cores, gpus;
    json_t *processors; /* how many cores there are of each model */
    json_t *gpu_models; /* how many GPUs */
};

struct machine_used machine_used(const struct saved_launch *launch,
                                 const struct saved_trial *trial);

#endif
