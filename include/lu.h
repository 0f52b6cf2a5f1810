/* LU of a distributed matrix, and the solves with its factors. All ranks of the grid call each
 * function, from the leaders of their teams, unless it is marked pure or local. */
#ifndef SHAKEDOWN_LU_H
#define SHAKEDOWN_LU_H

#include "backend.h"
#include "base.h"
#include "grid.h"
#include "grid/matrix.h"
#include "record/fault.h"

/* Where the panels are factorised. */
enum panel_method {
    PANEL_ON_HOST,   /* by the team, from a matrix in the host's memory */
    PANEL_FETCHED,   /* by the team, from a matrix in a device's memory */
    PANEL_BY_GETRF,  /* by the getrf of the device's vendor, which needs P = 1 to pivot */
    PANEL_ON_DEVICE, /* by the devices of the process column, with their panel_routines */
    PANEL_METHODS
};

/* Row swaps are not applied to the columns left of a panel. So the matrix holds a usable L only
 * with PIVOT_NONE. */
enum pivoting { PIVOT_PARTIAL, PIVOT_NONE };

/* Everything that decides how much memory a solver needs. */
struct lu_shape {
    struct matrix matrix;
    struct variant variant;
    const struct backend *backend;
    int threads;
    int min_threads; /* the minimum over ranks; it fixes the size of messages */
    bool guarded;    /* FP64 only: the solve checks itself, and halts if a check fails */
    struct gpu_method gpu;
    /* Once no more than `tail_order` columns are left, a block is cut into panels of `tail_nb`. */
    int64_t tail_order, tail_nb;
    enum panel_method panel_method; /* the same on all ranks */
    const struct kernel *kernel;    /* from backend->host_kernel; only lu_open needs it */
    enum pivoting pivoting;
    enum precision precision; /* of the updates */
};

/* Pure: the host memory of a solver, and what it will ask of its device. */
int64_t lu_bytes(const struct lu_shape *shape);
struct device_shape lu_device_shape(const struct lu_shape *shape);

/* Every rank's observer is told of each panel, in order, once the panel has been applied there. */
struct lu_observer {
    void (*panel_done)(void *context, struct span columns);
    void *context;
};

struct lu_result {
    const double *x; /* for this rank's columns of A; lasts until lu_close. Or NULL */

    /* The same on all ranks. */
    int64_t breakdown;  /* the first column with no finite, nonzero pivot, or -1 */
    struct fault fault; /* the guard's, without the hosts' names */
    bool stopped;       /* by a halt, so there is no x */
};

struct lu;

/* Local. Allocates and touches all that the solve needs, or returns NULL if memory ran out. The
 * grid, the team, the device and the matrix must last until lu_close. */
struct lu *lu_open(const struct lu_shape *shape, const struct grid *grid, struct team *team,
                   struct device *device);
void lu_close(struct lu *lu);

/* Runs some steps of a solve before lu_solve, so that a device's libraries have loaded their
 * kernels for each size. It overwrites the matrix. It runs every step among the last `order`
 * columns, and only a few of those before. */
void lu_warm_up(struct lu *lu, int64_t order);

/* Solves [A|b] in FP64, as HPL_pdgesv does. Call it once for each solver. */
struct lu_result lu_solve(struct lu *lu, struct lu_observer observer);

/* ---- getrf and getrs apart, in place of lu_solve and without the guard ---- */

/* Local. Call lu_factor and lu_getrs between these two. There, every wait moves the solver's
 * messages and updates along. */
void lu_begin(struct lu *lu);
void lu_end(void);

/* Call this once for each solver. The result has no x. */
struct lu_result lu_factor(struct lu *lu, struct lu_observer observer);

/* x = U \ (L \ b) in the scalar's precision, after lu_factor with PIVOT_NONE. Every rank gives b
 * for its rows, and gets x for its columns of A. */
void lu_getrs(struct lu *lu, const double *b, double *x);

/* ---- Stretches: some consecutive steps of a solve, run in place of lu_solve and without the
 * guard. Other steps are left out, so the numbers are wrong, but the times are right. ---- */

/* Local. The number of steps, and the global columns of the panel that a step applies. */
int64_t lu_step_count(const struct lu *lu);
struct span lu_step_columns(const struct lu *lu, int64_t step);

/* This rank's times. All ranks begin each of the two parts together. */
struct stretch_times {
    double first_panels_seconds; /* the DEPTH panels that look-ahead would have had ready */
    double steps_seconds;
    bool stopped; /* by a halt; the same on all ranks */
};

/* Runs and times those steps. It also factorises the DEPTH panels after them, so the next stretch
 * must begin after those panels. */
struct stretch_times lu_time_stretch(struct lu *lu, struct span steps);

/* This rank's seconds for the back substitution, on whatever the matrix holds. */
double lu_time_substitution(struct lu *lu);

/* ---- Waiting ---- */

/* Local. Waits until a slot of the device is free, and keeps messages moving meanwhile. */
void lu_await_slot(const struct backend *backend, struct device *device, int slot);

/* As lu_await_slot, but returns false if a request to stop made it drop the device's work. */
bool lu_await_unless_stopped(const struct backend *backend, struct device *device, int slot);

#endif
