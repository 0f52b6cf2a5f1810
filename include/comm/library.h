/* What the MPI library says of itself. All of it is local, and allowed before MPI_Init. */
#ifndef SHAKEDOWN_COMM_LIBRARY_H
#define SHAKEDOWN_COMM_LIBRARY_H

#include "base.h"

enum mpi_maker { MADE_BY_OTHERS, MADE_BY_OPEN_MPI, MADE_BY_MPICH, MADE_BY_INTEL };
enum mpi_maker mpi_maker(void);

/* A control variable (MPI_T) that is a string or a whole number; false if there is no such one. */
bool mpi_variable(const char *name, struct text *value);

/* Whether MPICH reads this value of a variable as true. */
bool mpich_is_on(const char *value);

/* Whether MPI has been told to take every rank for a host of its own. */
#define MPICH_NO_LOCAL "MPIR_CVAR_NOLOCAL"
bool mpi_hides_hosts(void);

#endif
