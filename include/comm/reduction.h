/* A reduction to rank 0 that goes on in the background, as often as rank 0 asks for one. It moves
 * along in comm_poll, so no rank waits for it, and it sends nothing while rank 0 does not ask. The
 * ranks form a binary tree on each host, and the hosts' first ranks form another. */
#ifndef SHAKEDOWN_COMM_REDUCTION_H
#define SHAKEDOWN_COMM_REDUCTION_H

#include "comm.h"

/* The functions are called from comm_poll, so they must neither wait nor poll. */
struct reduction {
    void *context;
    int bytes;                     /* of a sum, which is plain data */
    bool (*is_due)(void *context); /* rank 0 is asked this while no reduction is under way */
    void (*measure)(void *context, void *sum); /* fills in this rank's part */
    void (*add)(void *sum, const void *part);
    /* Called on a host's first rank, once the sum covers all ranks of that host and of the hosts
     * below it in the tree. */
    void (*end_host)(void *context, void *sum);
    void (*deliver)(void *context, const void *sum); /* on rank 0 */
};

/* Every rank of `comm` calls these. There is one reduction for the process. `host` has the ranks of
 * `comm` on this host in their order, and is freed by reduction_close. A sum that is under way when
 * rank 0 closes is completed, but not delivered. */
void reduction_open(MPI_Comm comm, MPI_Comm host, struct reduction reduction);
void reduction_close(void);

#endif
