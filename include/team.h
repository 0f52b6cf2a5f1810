/* A rank's team of threads. Nothing here calls MPI. */
#ifndef SHAKEDOWN_TEAM_H
#define SHAKEDOWN_TEAM_H

#include "kernel.h"
#include "machine.h"
#include "record/phase.h"

struct team;

/* Runs `lead` on the calling thread, which is thread 0, while the others wait for work. Unless it
 * says otherwise, whatever takes a team or a device is for the leader alone. */
void team_run(const struct placement *placement, void (*lead)(struct team *, void *),
              void *context);
int team_size(const struct team *team);

/* Runs `task` on the first `size` threads at once. Each joins when its present piece of queued
 * work is done, and the other threads go on with theirs. */
void team_parallel(struct team *team, int size, void (*task)(void *context, int thread),
                   void *context);

/* A barrier for the threads of the gang. */
void team_barrier(struct team *team);

/* Zeroes memory, a share by each thread, so that its pages exist and are spread like the team. */
void team_touch(struct team *team, void *memory, int64_t bytes);

/* Any thread, for itself: counts the time from `since` towards a phase, and returns the time. */
double team_timer_add(struct team *team, int thread, enum phase phase, double since);

/* The same for a part of an update, whose operations are counted too. */
double team_timer_add_update(struct team *team, int thread, int64_t flops, double since);

/* A thread visits its watcher, once that is due, after a charge or while it waits. It tells the
 * time and the length of the piece of update that has just ended, or 0; the visit gives the time.
 */
struct monitor_hook {
    double due;
    double (*visit)(struct monitor_hook *watcher, double now, double update_seconds);
};

/* Any thread, for itself: sets its watcher, or NULL for none; and visits it, in a wait of its own.
 */
void team_set_monitor(struct team *team, int thread, struct monitor_hook *watcher);
double team_poll_monitor(const struct team *team, int thread);

/* The mean over threads of what has been charged. */
double team_seconds(const struct team *team, enum phase phase);

/* The same for every phase, while the others are idle. The accounts then start again. */
void team_collect_seconds(struct team *team, double seconds[PHASE_COUNT]);

/* The sum over threads of the operations charged since the team began. */
double team_update_flops(const struct team *team);

/* The rate of register arithmetic on all threads at once; NaN if the kernel has no probe. */
double team_peak_gflops(struct team *team, const struct kernel *kernel);

/* ---- For the back ends ---- */

/* What threads write often is kept this far apart. Processors fetch lines in pairs. */
enum { APART = 128 };

const struct placement *team_placement(const struct team *team);

/* Threads outside a gang call `work` again and again; it says whether it found anything to do.
 * When this returns, no thread is inside the previous one. NULL leaves them idle. */
void team_set_worker(struct team *team, bool (*work)(void *context, int thread), void *context);

/* Any thread: one turn of a busy wait. `turns` starts at 0. */
void team_spin(const struct team *team, int *turns);

#endif
