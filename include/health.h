/* The state of a host's parts, as Linux and NVML show it without putting them to work. All of it is
 * plain data, and all zero means that nothing is known. Files are read below `root`, which is ""
 * except in tests. Nothing here calls MPI. */
#ifndef SHAKEDOWN_HEALTH_H
#define SHAKEDOWN_HEALTH_H

#include "health/devices.h"
#include "health/gpu.h"
#include "health/host_state.h"
#include "health/identity.h"

/* What the whole host has, whatever share of it a job is given. 0 is unknown. */
struct host_parts {
    int cores;
    int gpus; /* NVIDIA's, on the PCI bus */
    int64_t memory_bytes;
};

struct host_parts host_parts_read(const char *root);

/* Those of doctor's figures that a baseline keeps: GFLOP/s and GB/s, or NaN. */
enum doctor_figure { DOCTOR_DGEMM, DOCTOR_MEMORY, DOCTOR_NETWORK, DOCTOR_FIGURES };

struct doctor_figures {
    double of[DOCTOR_FIGURES];
};

struct health {
    struct host_parts parts;
    struct devices devices;
    struct identity identity;
    struct gpu_states gpus;
};

void health_read(const char *root, struct health *health);

/* ---- Judging. These are pure. Each gives clauses with "; " between them, or "". ---- */

/* These judge one reading by itself. A fault is surely wrong, and a doubt may be by design. */
struct text health_faults(const struct health *now);
struct text health_doubts(const struct health *now);

/* The links that are worse than in a baseline. `is_own` is false if `before` is another host of
 * the same kind. It leaves out `parts`. */
struct text health_losses(const struct health *now, const struct health *before, bool is_own);

/* These compare two readings of one run. The first gives what has gone wrong. The second gives
 * error counts that have grown only a little, and what may be another host's fault. */
struct text health_worsened(const struct health *start, const struct health *now);
struct text health_remarks(const struct health *start, const struct health *now);

/* The parts of one host that were replaced, updated or removed. These reject nothing. */
struct text health_changes(const struct health *now, const struct health *before);

#endif
