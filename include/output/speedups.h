/* Compares the GPUs with the CPUs at each N and precision, and mixed precision with FP64. `run`
 * prints the comparisons after a sweep, and `report` makes the same ones from a results file. */
#ifndef SHAKEDOWN_OUTPUT_SPEEDUPS_H
#define SHAKEDOWN_OUTPUT_SPEEDUPS_H

#include "output.h"

/* A trial that gave no wrong result. */
struct speedup_trial {
    const char *backend; /* NULL if that side has no such trial */
    double seconds, gflops;
    double threads; /* of all its ranks; NaN if that is unknown */
    enum isa isa;
    int64_t index;            /* the caller's own number for the trial */
    enum precision precision; /* it chooses the row, so set it even where `backend` is NULL */
};

struct speedup_trial speedup_trial_of(const struct trial_record *record);

/* The fastest trial on each side. */
struct speedup_row {
    int64_t n;
    struct speedup_trial cpu, gpu;
    enum precision precision;
};

/* Set the first four members and zero the rest. */
struct speedups {
    int64_t max_sizes;
    double cores;      /* of all the launch's hosts; NaN if that is unknown */
    enum isa best_isa; /* the widest that all their processors have, or ISA_UNKNOWN */
    bool crowded;      /* some threads share a CPU */
    bool tried_cpu, tried_gpu;
    int64_t count;
    struct speedup_row *rows; /* in the order in which their N and precision first came */
};

/* Keeps the trial if it is the fastest so far of its side at that N and precision. */
void speedups_offer(struct speedups *table, int64_t n, bool on_gpu, struct speedup_trial trial);
void speedups_free(struct speedups *table);

/* Whether the CPUs are known to have had less than all their cores and their best kernel. */
bool cpu_is_held_back(const struct speedups *table, const struct speedup_trial *cpu);

/* What the CPUs ran on in row `row`, and whether they were held back. It is "" if the row has no
 * trial of theirs, or if the latest row that has one says the same. */
struct text speedups_baseline(const struct speedups *table, int64_t row);

/* A side's fastest mixed-precision trial at one N, and the FP64 trial that it is compared with.
 * That is the same side's fastest at the same N or, if FP64 was not tried there, as with -m, at any
 * N. */
struct mxp_speedup {
    int64_t n, fp64_n;
    struct speedup_trial mixed, fp64;
};

/* Lists every such pair, the CPUs' first. The speed-up is the ratio of the rates. free() it. */
struct mxp_speedup *mxp_speedups(const struct speedups *table, int64_t *count);

/* Writes the GPUs against the CPUs if both sides were tried, and then any mxp_speedups. */
void print_speedups(FILE *stream, const struct speedups *table);

#endif
