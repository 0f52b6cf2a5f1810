/* The watchdog's letters. Sending never waits, whatever state the receiver is in. */
#ifndef SHAKEDOWN_WATCHDOG_MAILBOX_H
#define SHAKEDOWN_WATCHDOG_MAILBOX_H

#include "watchdog.h"

struct letter {
    enum { LETTER_BEAT, LETTER_CALL, LETTER_ANSWER, LETTER_LOST_GPU, LETTER_END } kind;
    int from;
    int round;               /* of the caller's roll calls */
    enum exit_status status; /* that the job ends with */
    struct answer answer;
};

struct post {
    MPI_Comm comm;
    MPI_Request receive;
    struct letter inbox;
    struct envelope *sent; /* and not yet received */
    int64_t under_way;
};

/* Every rank of `world` calls these. Closing discards what is still under way. */
void post_open(struct post *post, MPI_Comm world);
void post_close(struct post *post);

void post_send(struct post *post, struct letter letter, int to);

/* False if there is none. */
bool post_receive(struct post *post, struct letter *letter);

#endif
