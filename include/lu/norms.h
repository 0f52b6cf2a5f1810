/* The scaled residual and its norms. The refinement aims at it, and the check applies it. */
#ifndef SHAKEDOWN_LU_NORMS_H
#define SHAKEDOWN_LU_NORMS_H

#include "record.h"

#include <mpi.h>

/* The infinity norm over all ranks of `comm`, which all call it. A NaN counts as infinite, because
 * a maximum would lose it. */
double largest_magnitude(const double *values, int64_t count, MPI_Comm comm);

/* Pure: HPL's scaled residual, from the four infinity norms. */
double scaled_residual(const struct norms *norms, int64_t n);

#endif
