/* The watchdog. Each rank watches the one before it in a ring, which sends it heartbeats from
 * inside comm_poll. When those cease, the watcher polls all ranks to find those that are silent,
 * and one rank ends the job. A rank that is only waiting goes on sending heartbeats and replies. */
#ifndef SHAKEDOWN_WATCHDOG_H
#define SHAKEDOWN_WATCHDOG_H

#include "comm/hosts.h"
#include "record/fault.h"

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

/* Every rank calls these, with the same limit. Closing is harmless without an opening. */
void watchdog_open(struct watchdog_request request);
void watchdog_close(void);

/* For a rank whose GPU has failed, on the thread that calls MPI: has rank 0 report it as stalled
 * and end the job. It returns only if there is no watchdog, or rank 0 does not answer. */
void watchdog_report_lost_gpu(void);

/* ---- Judging. Pure. ---- */

/* A rank's reply to a liveness poll. `watched` is the rank before it. Plain data. */
struct liveness_reply {
    bool given, failed;
    struct rank_status own, watched; /* `stalled` here means for the whole limit */
    double watched_quiet_seconds;
};

/* `replies` has one for each rank. FAULT_NONE if nobody has been gone for long enough after all. */
struct fault watchdog_judge(const struct liveness_reply *replies, const struct hosts *hosts,
                            double limit_seconds);

/* The fault of a rank whose own main thread has not polled for so long. */
struct fault watchdog_judge_self(const struct rank_status *status, int rank, const char *host,
                                 double seconds);

struct fault watchdog_judge_lost_gpu(const struct hosts *hosts, int rank,
                                     const struct rank_status *status);

#endif
