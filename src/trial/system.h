/* The linear system of a trial, and the stages that it goes through. All ranks of the grid call
 * each of these, from the leaders of their teams. */
#ifndef SHAKEDOWN_TRIAL_SYSTEM_H
#define SHAKEDOWN_TRIAL_SYSTEM_H

#include "mxp.h"
#include "precision.h"
#include "trial/preview.h"
#include "trial/sample.h"

struct system {
    const struct grid *grid;
    struct team *team;
    struct lu_shape shape;
    struct device *device;
    struct lu *lu;
    struct mxp *mxp; /* NULL in FP64 */
    struct entries entries;
    uint32_t cpu_signature;
    struct live *live; /* NULL unless the solve's progress is being reported */
};

/* Pure, so every rank chooses the same method. */
enum panel_method panel_method_of(const struct trial_spec *spec);

/* Pure: the solver of the rank at that position, with no kernel and no memory for its matrix. */
struct lu_shape system_shape(const struct trial_spec *spec, struct position at, int threads,
                             int min_threads);

/* Pure: as trial_bytes and trial_gpu_bytes. */
int64_t system_bytes(const struct trial_spec *spec, int rank, int threads);
int64_t system_gpu_bytes(const struct trial_spec *spec, int rank);

/* Pure: the level of this rank's copies through the window. */
enum isa system_copy_isa(const struct trial_spec *spec, const struct worker *worker);

/* False on all ranks if any ran out of memory. Call system_close either way. */
bool system_open(struct system *system, const struct trial_spec *spec, const struct grid *grid,
                 struct team *team, const struct worker *worker, struct text *error);
void system_close(struct system *system);

/* These return false on all ranks if a request to stop cut the work short. system_warm_up runs
 * lu_warm_up on another matrix. system_await waits for TRAILING_SLOT. */
bool system_warm_up(struct system *system, int64_t order);
bool system_generate(const struct system *system);
bool system_await(const struct system *system);

/* All that the clock covers. In mixed precision that begins with generating the matrix again. */
struct lu_result system_solve(const struct system *system, struct lu_observer observer);

/* Checks the result against A and b generated afresh, and gives the record its norms, residual,
 * refinement, status and reason, the same on all ranks. If it was cut short, the status is
 * TRIAL_STOPPED. */
void system_verify(const struct system *system, const struct lu_result *result,
                   struct trial_record *record);

/* Gives the record its x_digest, x_class and x_not_compared, the same on all ranks. */
void system_digest(const struct system *system, const double *x, struct trial_record *record);

/* The peak of this rank's cores, or NaN. The worker keeps it, and a tiny trial uses it again. */
double system_cpu_peak_gflops(const struct system *system, const struct trial_spec *spec,
                              struct worker *worker);

/* Local. The kernel with which the monitor probes the sustained peak, or NULL if such probes would
 * mislead. */
const struct kernel *system_probe_kernel(const struct trial_spec *spec,
                                         const struct worker *worker);

/* Solves as much as the sampling asks for. False on all ranks if it was cut short. */
bool system_sample(const struct system *system, struct sampling *sampling, double *seconds);

/* Runs and times stretches of the solve. The result is always `stopped`. */
struct lu_result system_preview(const struct system *system, struct preview *preview);

#endif
