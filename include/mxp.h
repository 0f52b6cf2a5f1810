/* The mixed-precision benchmark, HPL-MxP: LU in FP32 or less, refined to FP64's accuracy. It exists
 * only for the FP32 solver. All ranks of the grid call each function, unless it is pure or local.
 */
#ifndef SHAKEDOWN_MXP_H
#define SHAKEDOWN_MXP_H

#include "lu.h"
#include "record.h"

/* All of these must last until mxp_close. */
struct mxp_problem {
    const struct lu_shape *shape;
    const struct grid *grid;
    struct device *device;
    struct lu *lu;
    const struct entries *entries;
    double threshold; /* as in struct trial_spec */
};

struct mxp;

/* Pure: the memory that mxp_open allocates. */
int64_t mxp_bytes(const struct matrix *matrix);

/* Local. NULL if memory ran out. */
struct mxp *mxp_open(struct mxp_problem problem);
void mxp_close(struct mxp *mxp);

/* Factorises the matrix, which has been generated, and refines x. Call it once. */
struct lu_result mxp_solve(struct mxp *mxp, struct lu_observer observer);

/* For a preview: this rank's seconds for one use of the factors and for one product with A, on
 * whatever the matrix holds. The product's are NaN if a request to stop cut it short. */
struct mxp_step_times {
    double getrs_seconds, product_seconds;
};
struct mxp_step_times mxp_time_steps(struct mxp *mxp);

/* After mxp_solve. Fills `refinement`, and returns why the trial fails whatever its residual, or
 * "". x_inf is of the refined x. */
struct text mxp_judge(const struct mxp *mxp, double x_inf, struct refinement *refinement);

/* ---- bound.c ---- */

struct first_residual_case {
    enum precision precision;
    int64_t n, nb, panels;
    double x_inf, b_inf;
};

/* Pure: the largest first residual that rounding explains. doc/internals/guard.md derives it. */
double first_residual_bound(struct first_residual_case solve);

#endif
