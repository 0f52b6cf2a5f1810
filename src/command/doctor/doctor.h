/* Doctor's checks, for any command. Every rank calls these on an open session. */
#ifndef SHAKEDOWN_COMMAND_DOCTOR_H
#define SHAKEDOWN_COMMAND_DOCTOR_H

#include "report/checkup.h"

struct session;

/* session_open, but it refuses tasks that MPI did not connect: each would pass by itself. */
bool doctor_open(struct session *session, const struct options *options, struct error *error);

/* Reports that refusal, or a later one, once. */
void doctor_refuse(const struct session *session, const struct error *error);

struct examination {
    /* The same on all ranks. EXIT_WRONG if any self-test was; else EXIT_CUT_SHORT after a request
     * to stop, or EXIT_REFUSED if memory ran out, which has been reported. */
    enum exit_status status;
    /* On every rank: what was wrong on its host, GPUs and links included, or "". */
    struct error wrong;
    /* On rank 0. Its hosts are in the order of the launch's. */
    struct checkup checkup;
};

/* Tests and times every host, the BLAS if one is loaded and the GPUs if they were taken. Writes the
 * findings and a record for each host, but not the setup. `n` is rank 0's size for DGEMM, or 0 to
 * have it chosen. It takes seconds. Call checkup_free on the checkup. */
struct examination doctor_examine(struct session *session, int64_t n);

void checkup_free(struct checkup *checkup);

/* The findings that need no measurement, as warnings on standard error, less those that the session
 * gives itself. Only rank 0's sweep is read. */
void doctor_warn(struct session *session, const struct sweep *sweep);

#endif
