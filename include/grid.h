/* The P x Q process grid, and the block-cyclic distribution over it. */
#ifndef SHAKEDOWN_GRID_H
#define SHAKEDOWN_GRID_H

#include "base.h"

#include <mpi.h>

/* ---- Block-cyclic arithmetic. All of it is pure. ---- */

/* One dimension as process `me` of `size` sees it: block b belongs to process b mod size. */
struct axis {
    int64_t nb;
    int size, me;
};

int owner_of(struct axis axis, int64_t global);

/* How many of this process's indices lie before `global`, as numroc counts them. If the process
 * owns `global`, that is its local index. */
int64_t local_index(struct axis axis, int64_t global);
struct span local_span(struct axis axis, struct span global);
int64_t global_index(struct axis axis, int64_t local);

struct position {
    struct axis rows, columns;
};

/* The place in the grid of a rank below p * q. */
struct position position_of(const struct trial_spec *spec, int rank);

/* ---- Communicators ---- */

struct grid {
    struct position at;
    MPI_Comm all;    /* ranked as in the communicator it came from */
    MPI_Comm row;    /* my process row, ranked by process column */
    MPI_Comm column; /* my process column, ranked by process row */
};

/* Every rank of `comm` calls this. It returns false on the spare ones, which have no grid. */
bool grid_open(MPI_Comm comm, const struct trial_spec *spec, struct grid *grid);
void grid_close(struct grid *grid);

#endif
