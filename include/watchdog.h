/* The watchdog. Each rank sends beats to the next, in a ring, from inside comm_poll. A rank whose
 * ward falls silent calls the roll, to find all that are silent, and one rank ends the job. A rank
 * that only waits goes on beating and answering. */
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
     * call MPI or comm_poll. `status` is EXIT_CUT_SHORT or EXIT_WRONG; the job ends with the
     * result.
     */
    enum exit_status (*report)(void *context, const struct fault *fault, enum exit_status status);
    void *context;
};

/* Every rank calls these, with the same limit. Closing is harmless if none was opened.
 */
void watchdog_open(struct watchdog_request request);
void watchdog_close(void);

/* For a rank whose GPU has failed, on the thread that calls MPI: has rank 0 report it as stalled
 * and end the job. It returns only if there is no watchdog, or rank 0 does not answer. */
void watchdog_report_lost_gpu(void);

/* ---- Judging. Pure. ---- */

/* What a rank says when the roll is called. Its ward is the rank before it. Plain data. */
struct answer {
    bool given, failed;
    struct rank_status own, ward; /* `stalled` here means for the whole limit */
    double ward_quiet_seconds;
};

/* From the answers by rank. FAULT_NONE if nobody has been gone for long enough after all. */
struct fault watchdog_judge(const struct answer *answers, const struct hosts *hosts,
                            double limit_seconds);

/* That of a rank whose own main thread has not polled for so long. */
struct fault watchdog_judge_self(const struct rank_status *rank_status, int rank, const char *host,
                                 double seconds);

struct fault watchdog_judge_lost_gpu(const struct hosts *hosts, int rank,
                                     const struct rank_status *rank_status);

#endif
