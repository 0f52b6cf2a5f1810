/* Ending early: a request that reaches every rank of the launch, and an agreement on the step at
 * which a solve ends. Both move along in comm_poll, and send nothing while nobody asks. */
#ifndef SHAKEDOWN_COMM_STOP_H
#define SHAKEDOWN_COMM_STOP_H

#include "comm.h"

/* ---- The launch ---- */

/* A signal handler may call this, on any thread and at any time. */
void stop_request(int signal);

/* Every rank of `world` calls these. Between them, a request to one rank spreads to all. */
void stop_open(MPI_Comm world, const char *host_name);
void stop_close(void);

/* Local: the request that this rank has heard of, as in "SIGTERM to rank 3 on node07", or NULL. */
const char *stop_cause(void);

/* Whether there is such a request. Any thread may ask. */
bool stop_is_requested(void);

/* ---- Halting one solve. Without halt_open, every step is allowed. ---- */

/* Every rank of `comm` calls this before the clock starts. */
void halt_open(MPI_Comm comm);

/* Local: asks all ranks to begin no more steps. A request to stop the launch does so too. */
void halt_raise(void);
bool halt_is_heard(void);

/* Call this before each step, in order. All ranks get the same answer for the same step. After a
 * halt, the solve ends at the first step that no rank had begun when it heard of the halt. A rank
 * waits here only once it has heard. */
bool halt_allows(int64_t step);

/* Local: whether all ranks are known to leave this step out. */
bool halt_forbids(int64_t step);

/* Every rank calls this after the clock has stopped. */
void halt_close(void);

#endif
