/* Rank 0's command line and SHAKEDOWN_ variables, for every rank to parse alike. mpirun does not
 * pass the environment on to other hosts. */
#ifndef SHAKEDOWN_JOB_SETTINGS_H
#define SHAKEDOWN_JOB_SETTINGS_H

#include <mpi.h>

/* Both lists end with NULL, and point into `strings`. */
struct settings {
    char **argv, **environment;
    char *strings;
};

/* Every rank of `comm` calls it. */
struct settings settings_broadcast(char *const *argv, MPI_Comm comm);
void settings_free(struct settings *settings);

#endif
