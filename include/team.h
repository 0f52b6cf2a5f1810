/* A rank's team of threads. Nothing here calls MPI. */
#ifndef SHAKEDOWN_TEAM_H
#define SHAKEDOWN_TEAM_H

#include "kernel.h"
#include "machine.h"
#include "record/phase.h"

struct team;

/* Runs `lead` on the calling thread, which is thread 0 and is called the leader, while the other
 * threads wait for work. Only the leader may call a function that takes a team or a device, unless
 * its comment says "any thread". */
void team_run(const struct placement *placement, void (*lead)(struct team *, void *),
              void *context);
int team_size(const struct team *team);

/* Runs `task` on the first `size` threads at once, and returns when all have finished. Each thread
 * joins after its present chunk of queued work. The remaining threads go on with the queue. */
void team_parallel(struct team *team, int size, void (*task)(void *context, int thread),
                   void *context);

/* A barrier for the threads that are in team_parallel. */
void team_barrier(struct team *team);

/* Each thread zeroes a share of the memory, so that first touch spreads its pages like the team. */
void team_touch(struct team *team, void *memory, int64_t bytes);

/* Any thread: adds the time from `since` to its own timer of a phase, and returns the time now. */
double team_timer_add(struct team *team, int thread, enum phase phase, double since);

/* As team_timer_add for PHASE_UPDATE, and also counts the flops. */
double team_timer_add_update(struct team *team, int thread, int64_t flops, double since);

/* Once the clock has reached `due`, a thread calls `poll` from team_timer_add or from a wait.
 * update_seconds is the length of the chunk of update that has just ended, or 0. `poll` returns
 * the time at its end. */
struct monitor_hook {
    double due;
    double (*poll)(struct monitor_hook *hook, double now, double update_seconds);
};

/* Any thread may call these for itself. team_set_monitor sets the thread's hook, or removes it if
 * `monitor` is NULL. team_poll_monitor calls the hook if it is due, and returns the time now. */
void team_set_monitor(struct team *team, int thread, struct monitor_hook *monitor);
double team_poll_monitor(const struct team *team, int thread);

/* The mean over threads of a phase's timer. */
double team_seconds(const struct team *team, enum phase phase);

/* Gives team_seconds for every phase and resets the timers. The other threads must be idle. */
void team_collect_seconds(struct team *team, double seconds[PHASE_COUNT]);

/* The sum over threads of the flops counted since the team began. */
double team_update_flops(const struct team *team);

/* The rate of the kernel's fma_peak on all threads at once, or NaN if the kernel has none. */
double team_peak_gflops(struct team *team, const struct kernel *kernel);

/* ---- For the back ends ---- */

/* Data that threads write often lie this many bytes apart, to avoid false sharing. Processors fetch
 * cache lines in pairs. */
enum { APART = 128 };

const struct placement *team_placement(const struct team *team);

/* Threads that are not in team_parallel call `work` again and again, and it returns whether it
 * found anything to do. NULL leaves them idle. On return, no thread is still in the previous
 * `work`. */
void team_set_worker(struct team *team, bool (*work)(void *context, int thread), void *context);

/* Any thread: one turn of a busy wait. `turns` starts at 0. */
void team_spin(const struct team *team, int *turns);

#endif
