/* What `doctor` learned of a launch, and how that is written. A double that was not measured is
 * NaN. */
#ifndef SHAKEDOWN_CMD_DOCTOR_RESULTS_H
#define SHAKEDOWN_CMD_DOCTOR_RESULTS_H

#include "checks/link.h"
#include "host_state.h"
#include "machine/core_use.h"
#include "output.h"

/* ---- What was gathered. Plain data. ---- */

enum metric {
    /* These are measured on a host with all its ranks at work. */
    METRIC_PEAK,
    METRIC_DGEMM,
    METRIC_BLAS_DGEMM,
    METRIC_MEMORY,
    /* These are those of the host's best link. */
    METRIC_LATENCY,
    METRIC_NETWORK,
    HOST_METRICS,
    /* These are measured on each GPU. */
    METRIC_GPU_PEAK = HOST_METRICS,
    METRIC_GPU_DGEMM,
    METRIC_UPLOAD,
    METRIC_DOWNLOAD,
    METRIC_COUNT
};

struct metric_words {
    const char *key, *name, *unit;
};
extern const struct metric_words metric_words[METRIC_COUNT];

struct setting_words {
    const char *key, *name;
};
extern const struct setting_words setting_words[SETTING_COUNT];

struct host_results {
    struct host_record record;
    struct host_settings settings;
    struct core_use use;
    double busy_cpus; /* how many of use.cpus other processes kept busy */
    enum isa isa;     /* the widest that the processor has and the ceiling allows */
    enum isa kernel;  /* the widest that was tested, and the one that was timed */
    enum isa blas_isa;
    char blas_kernel[32];
    int first_gpu, gpu_count; /* its range in doctor_results.gpus */
    int64_t n;                /* of its first rank's DGEMM on the CPUs; 0 if there was none */
    int wrong_count;          /* how many self-tests failed, not counting those on GPUs */
    char wrong[NAME_SIZE];    /* what the first of them found */
    double metrics[HOST_METRICS];
    struct link links[LINK_ROUNDS];
};

/* What one rank found on its GPU. A GPU that ranks share has several of these. */
struct gpu_results {
    int host, rank;
    struct gpu_identity identity;
    int64_t n;
    char wrong[NAME_SIZE];        /* or "" */
    double metrics[METRIC_COUNT]; /* from HOST_METRICS on */
};

/* ---- The findings ---- */

/* In the order of the report. */
enum finding_kind {
    FINDING_WRONG_HOST,
    FINDING_WRONG_GPU,
    FINDING_WRONG_MESSAGE,
    WRONG_FINDINGS, /* the rest are advice */
    FINDING_OVERLAP = WRONG_FINDINGS,
    FINDING_CROWDED,
    FINDING_IDLE_CORES,
    FINDING_HYPERTHREADS,
    FINDING_LOAD,
    FINDING_GOVERNOR,
    FINDING_SWAP,
    FINDING_BLAS_LEVEL,
    FINDING_OTHER_HARDWARE,
    FINDING_OTHER_MEMORY,
    FINDING_OTHER_SETTINGS,
    FINDING_SLOW_ARITHMETIC,
    FINDING_SLOW_MEMORY,
    FINDING_SLOW_GPU,
    FINDING_SLOW_BUS,
    FINDING_SLOW_NETWORK,
    FINDING_SLOW_LINK,
    FINDING_KINDS
};

struct finding_words {
    const char *key, *title, *remedy;
};
extern const struct finding_words finding_words[FINDING_KINDS];

/* It owns all that it points to. */
struct doctor_results {
    bool complete; /* every self-test ran */
    bool on_gpus;  /* the CPUs are not meant to do the work */
    bool with_blas;
    int host_count, gpu_count;
    struct host_results *hosts; /* by host number */
    struct gpu_results *gpus;   /* by host */
    /* By host and kind: the text of the finding, without the host's name, or NULL. */
    char *(*findings)[FINDING_KINDS];
};

/* The first of a host's findings that is a wrong result, or NULL. */
const char *first_wrong_finding(const struct doctor_results *results, int host);

/* ---- Writing it. The text is as long for 10,000 hosts as for 10. ---- */

/* Prints the metrics unless `quiet`, then the findings with their remedies, then a conclusion. */
void print_doctor_results(FILE *stream, const struct doctor_results *results, bool quiet);

/* One warning for each kind of finding. */
void print_doctor_warnings(FILE *stream, const struct doctor_results *results);

/* The line of the results file for one host; free() it. */
char *doctor_json_line(const struct doctor_results *results, int host);

#endif
