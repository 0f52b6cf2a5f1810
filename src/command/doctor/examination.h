/* Doctor's checks, for any command. Every rank calls these on a prepared session. */
#ifndef SHAKEDOWN_COMMAND_EXAMINATION_H
#define SHAKEDOWN_COMMAND_EXAMINATION_H

#include "../session.h"

/* This rank's. */
struct examination_sizes {
    int64_t cpu_n, gpu_n; /* the second is 0 until the GPU has been timed, unless it was given */
    int64_t memory_bytes;
};

/* `n` is rank 0's size for DGEMM, or 0 to have it chosen. False on all ranks if some host or GPU
 * lacks the memory. */
bool examination_choose(const struct launch *launch, int64_t n, struct examination_sizes *sizes,
                        struct error *error);

struct examination {
    /* The same on all ranks. EXIT_WRONG if any self-test was; else EXIT_CUT_SHORT after a request
     * to stop, or EXIT_REFUSED if memory ran out, which has been reported. */
    enum exit_status status;
    /* On every rank: what was wrong on its host, GPUs and links included, or "". */
    struct error wrong;
};

/* Tests and times every host, the BLAS if one is loaded and the GPUs if they were taken. Writes the
 * findings and a record for each host, but not the setup. It takes seconds. */
struct examination examination_run(struct session *session, struct examination_sizes sizes);

#endif
