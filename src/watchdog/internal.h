/* What the files of watchdog/ share. */
#ifndef SHAKEDOWN_WATCHDOG_INTERNAL_H
#define SHAKEDOWN_WATCHDOG_INTERNAL_H

#include "watchdog.h"

/* ---- judge.c: which hosts are to blame. Pure. ---- */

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

/* ---- mailbox.c: sending never waits, whatever state the receiver is in ---- */

struct watchdog_message {
    enum { MESSAGE_HEARTBEAT, MESSAGE_POLL, MESSAGE_REPLY, MESSAGE_LOST_GPU, MESSAGE_END } kind;
    int from;
    int round;               /* of the sender's liveness polls */
    enum exit_status status; /* that the job ends with */
    struct liveness_reply reply;
};

struct mailbox {
    MPI_Comm comm;
    MPI_Request receive;
    struct watchdog_message inbox;
    struct pending_send *sent; /* and not yet received */
    int64_t under_way;
};

/* Every rank of `world` calls these. Closing discards what is still under way. */
void mailbox_open(struct mailbox *mailbox, MPI_Comm world);
void mailbox_close(struct mailbox *mailbox);

void mailbox_send(struct mailbox *mailbox, struct watchdog_message message, int to);

/* False if there is none. */
bool mailbox_receive(struct mailbox *mailbox, struct watchdog_message *message);

#endif
