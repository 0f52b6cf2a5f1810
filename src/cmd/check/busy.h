/* Whether other work has this host, which check must neither disturb nor blame the host for. Files
 * are read below `root`, which is "" except in tests. Processes on a GPU are not seen here: a
 * worker has gpu_survey for them. */
#ifndef SHAKEDOWN_CMD_CHECK_BUSY_H
#define SHAKEDOWN_CMD_CHECK_BUSY_H

#include "health/host_state.h"

/* `top` is the id of the check's first process. It and its descendants are not other work, even
 * after they have ended. Nor is the Slurm job in which, or in whose epilog, the check runs. */

/* Reads the ticks of the CPUs that `top` may use. Only the ticks of other work count as busy. */
struct cpu_ticks others_ticks_read(const char *root, int top);

/* "" if the host is idle, or if nothing can be read. Otherwise a cause that accuses nobody, such as
 * "Slurm job 41 is on this host". It takes 0.1 s on an idle host, and 1 s at most.
 *
 * `since` is NULL, or was read before a solve: work that has come and gone then counts too. */
struct text host_busy_reason(const char *root, int top, const struct cpu_ticks *since);

#endif
