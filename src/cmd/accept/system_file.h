/* `accept FILE`: an HPL.dat of one trial, for the solve of the whole system. It calls no MPI. */
#ifndef SHAKEDOWN_CMD_ACCEPT_SYSTEM_FILE_H
#define SHAKEDOWN_CMD_ACCEPT_SYSTEM_FILE_H

#include "sizes.h"

/* Reads the options' file. It refuses a file unless that has exactly one trial, with the residual
 * check on. Each of its settings that has no effect gets a warning. */
bool system_file_read(const struct sizes *sizes, FILE *warnings, struct system_file *file,
                      struct text *error);

/* Whether the verdict's file suits the ranks and the memory of the launch. */
bool system_file_fits(const struct sizes *sizes, struct text *error);

/* Says which solves the file is for. */
void note_system_file(FILE *stream, const struct sizes *sizes);

#endif
