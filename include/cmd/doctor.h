/* Doctor's checks, for any command. Every rank calls these on a prepared session. */
#ifndef SHAKEDOWN_CMD_DOCTOR_H
#define SHAKEDOWN_CMD_DOCTOR_H

#include "job/session.h"

/* This rank's. */
struct examination_sizes {
    int64_t cpu_n, gpu_n; /* the second is 0 until the GPU has been timed, unless it was given */
    int64_t memory_bytes;
};

/* `n` is the size for DGEMM, or 0 to have it chosen. False on all ranks if some host or GPU
 * lacks the memory. */
bool examination_choose(const struct launch *launch, int64_t n, struct examination_sizes *sizes,
                        struct text *error);

struct examination {
    /* The same on all ranks. EXIT_WRONG if any self-test was; else EXIT_CUT_SHORT after a request
     * to stop, or EXIT_REFUSED if memory ran out, which has been reported. */
    enum exit_status status;
    /* On every rank: what was wrong on its host, GPUs and links included, or "". */
    struct text wrong;
};

/* Tests and times every host, the BLAS if one is loaded and the GPUs if they were taken. Writes the
 * findings and a record for each host, but not the setup. It takes seconds. */
struct examination examination_run(struct session *session, struct examination_sizes sizes);

/* For `run` and `tune`: warns on standard error of those findings that need no measurement, less
 * those that the session gives itself. Only rank 0's sweep is read. */
void warn_of_hosts(const struct launch *launch, const struct sweep *sweep);

#endif
