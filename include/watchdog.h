/* The watchdog. Each rank watches the one before it in a ring, which sends it heartbeats from
 * inside comm_poll. When those cease, the watcher tells rank 0. Rank 0 asks all ranks to reply (a
 * liveness poll), and ends the job if some do not. Another rank does that only if rank 0 does not
 * answer. A rank that is only waiting goes on sending heartbeats and replies. */
#ifndef SHAKEDOWN_WATCHDOG_H
#define SHAKEDOWN_WATCHDOG_H

#include "comm/hosts.h"

struct watchdog_request {
    const struct hosts *hosts;
    int backup_root; /* the rank that reports if rank 0 cannot */
    double limit_seconds;
    const int64_t *failures; /* of this rank's trials so far */

    /* Called once, on one rank, perhaps on another thread while the main one hangs. It must not
     * call MPI or comm_poll. `status` is EXIT_CUT_SHORT or EXIT_WRONG; the job ends with the status
     * that it returns. */
    enum exit_status (*report)(void *context, const struct fault *fault, enum exit_status status);
    void *context;
};

/* Every rank calls these, with the same limit. watchdog_close does nothing if the watchdog was
 * never opened. */
void watchdog_open(struct watchdog_request request);
void watchdog_close(void);

/* For a rank whose GPU has failed, on the thread that calls MPI: has rank 0 report it as stalled
 * and end the job. It returns only if there is no watchdog, or rank 0 does not answer. */
void watchdog_report_lost_gpu(void);

#endif
