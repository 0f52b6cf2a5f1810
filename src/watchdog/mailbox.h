/* The watchdog's messages. Sending never waits, whatever state the receiver is in. */
#ifndef SHAKEDOWN_WATCHDOG_MAILBOX_H
#define SHAKEDOWN_WATCHDOG_MAILBOX_H

#include "watchdog.h"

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
