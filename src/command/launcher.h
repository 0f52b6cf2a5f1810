/* What mpirun or srun says of this process, read from the environment without MPI. */
#ifndef SHAKEDOWN_COMMAND_LAUNCHER_H
#define SHAKEDOWN_COMMAND_LAUNCHER_H

#include "base.h"

/* Whether this is the first of the processes that were started together, or alone. */
bool launcher_is_first(void);

/* The tasks of the srun step that started this process; 0 if srun did not start it. */
int64_t launcher_srun_tasks(void);

/* The tasks of the Slurm job that this process belongs to; 0 outside one. */
int64_t launcher_job_tasks(void);

/* A command that would start the ranks as these were, up to the number of them: "mpirun -np". */
struct launcher_command {
    char text[NAME_SIZE];
};
struct launcher_command launcher_command(void);

#endif
