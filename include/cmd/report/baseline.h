/* What the results of an earlier `accept` or `check` say of each host, for later runs to be judged
 * against. A figure that they lack is NaN, and a count 0. doc/reference/baselines.md says which
 * launch of a file counts. */
#ifndef SHAKEDOWN_CMD_REPORT_BASELINE_H
#define SHAKEDOWN_CMD_REPORT_BASELINE_H

#include "health.h"

/* The solves of one host by itself, of one GPU or of the system. */
struct past_solve {
    int64_t n, nb; /* 0 if there was none */
    int p, q;
    enum backend_kind backend;
    enum isa isa, ceiling; /* as in a trial's record; ISA_UNKNOWN and NO_CEILING if null */
    int64_t solves;
    double gflops;        /* their median */
    double update_gflops; /* the median of their ranks' sums */
    enum precision precision;
};

struct past_gpu {
    char pci[32], name[96];
    int ranks;
    int64_t memory_bytes;
    struct past_solve solve;
};

struct past_host {
    char name[NAME_SIZE], cpu_model[NAME_SIZE];
    bool passed;    /* it was ok and has a rate; the figures of other hosts are no measure */
    int64_t launch; /* the place of its launch in time; the latest is the highest */
    int packages;
    int cores; /* this and the next are what its job was given */
    int64_t memory_bytes;
    int ranks, threads; /* summed over the host */
    struct past_solve solve;
    int gpu_count;
    struct past_gpu *gpus;
    struct doctor_figures figures;
    struct host_settings settings;
    struct health health;
};

/* The x on which the passed solves of a class agree. */
struct past_x {
    uint64_t x_class, digest;
};

struct baseline {
    const char *file;
    enum precision precision; /* of all its rates */
    char started[32];         /* of the latest launch that counts, or "" */
    int host_count, x_count;
    struct past_host *hosts; /* each name once, in the order of strcmp */
    struct past_x *xs;       /* each class once, in ascending order */
    /* Of the accepted launch with a system's rate that counts for the most hosts. */
    struct past_solve system;
    int system_hosts, system_ranks;
    char system_settings[NAME_SIZE]; /* of the file that its system solved, or "" */
};

/* These read the launches of one precision, which is FP64 unless it is given. They refuse a file in
 * which no host passed. Call baseline_free even after a refusal. A line that was cut short gets a
 * warning on `warnings`, or on stderr. */
bool baseline_read_in(enum precision precision, const char *path, struct baseline *baseline,
                      struct text *error);
bool baseline_read(const char *path, struct baseline *baseline, struct text *error);
bool baseline_read_stream(FILE *stream, const char *name, FILE *warnings, struct baseline *baseline,
                          struct text *error);
void baseline_free(struct baseline *baseline);

#endif
