/* Rank 0's command line and SHAKEDOWN_ variables, for every rank to parse alike. mpirun does not
 * pass the environment on to other hosts. */
#ifndef SHAKEDOWN_JOB_SETTINGS_H
#define SHAKEDOWN_JOB_SETTINGS_H

/* Every rank calls it, and gets those of rank 0's strings that start with `prefix`. Both lists end
 * with NULL. One free() releases the result and its strings. */
char **settings_broadcast(char *const *strings, const char *prefix);

#endif
