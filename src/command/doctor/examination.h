/* The two halves of doctor_examine, for a command that must refuse before it opens its outputs. */
#ifndef SHAKEDOWN_COMMAND_EXAMINATION_H
#define SHAKEDOWN_COMMAND_EXAMINATION_H

#include "doctor.h"
#include "../session.h"

/* This rank's. */
struct examination_sizes {
    int64_t cpu_n, gpu_n; /* the second is 0 until the GPU has been timed, unless it was given */
    int64_t memory_bytes;
};

/* False on all ranks if some host or GPU lacks the memory. */
bool examination_choose(const struct launch *launch, int64_t n, struct examination_sizes *sizes,
                        struct error *error);

struct examination examination_run(struct session *session, struct examination_sizes sizes);

#endif
