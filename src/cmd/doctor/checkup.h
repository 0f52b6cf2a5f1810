/* What `doctor` learned of a launch, and how that is written. A double that was not measured is
 * NaN. */
#ifndef SHAKEDOWN_CMD_DOCTOR_CHECKUP_H
#define SHAKEDOWN_CMD_DOCTOR_CHECKUP_H

#include "checks/link.h"
#include "condition.h"
#include "machine/core_use.h"
#include "output.h"

/* ---- What was gathered. Plain data. ---- */

enum figure {
    /* A host's, with all its ranks at work. */
    FIGURE_PEAK,
    FIGURE_DGEMM,
    FIGURE_BLAS_DGEMM,
    FIGURE_MEMORY,
    /* The best of its links. */
    FIGURE_LATENCY,
    FIGURE_NETWORK,
    HOST_FIGURES,
    /* A GPU's. */
    FIGURE_GPU_PEAK = HOST_FIGURES,
    FIGURE_GPU_DGEMM,
    FIGURE_UPLOAD,
    FIGURE_DOWNLOAD,
    FIGURE_COUNT
};

struct figure_words {
    const char *key, *name, *unit;
};
extern const struct figure_words figure_words[FIGURE_COUNT];

struct setting_words {
    const char *key, *name;
};
extern const struct setting_words setting_words[SETTING_COUNT];

struct host_checkup {
    struct host_record record;
    struct host_settings settings;
    struct core_use use;
    double busy_cpus; /* of use.cpus, with other processes */
    enum isa isa;     /* the widest that the processor has and the ceiling allows */
    enum isa kernel;  /* the widest that was tested, and the one that was timed */
    enum isa blas_isa;
    char blas_kernel[32];
    int first_gpu, gpu_count; /* in the checkup */
    int64_t n;                /* of its first rank's DGEMM on the CPUs; 0 if there was none */
    int wrong_count;          /* how many self-tests failed, its GPUs' aside */
    char wrong[NAME_SIZE];    /* what the first of them found */
    double figures[HOST_FIGURES];
    struct link links[LINK_ROUNDS];
};

/* As one rank found it, so a GPU that is shared has several. */
struct gpu_checkup {
    int host, rank;
    struct gpu_identity identity;
    int64_t n;
    char wrong[NAME_SIZE];        /* or "" */
    double figures[FIGURE_COUNT]; /* from HOST_FIGURES on */
};

/* ---- What follows from it ---- */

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
struct checkup {
    bool complete; /* every self-test ran */
    bool on_gpus;  /* the CPUs are not meant to do the work */
    bool with_blas;
    int host_count, gpu_count;
    struct host_checkup *hosts; /* in the order of the setup record's */
    struct gpu_checkup *gpus;   /* by host */
    /* By host and kind: what was seen, without the host's name, or NULL. */
    char *(*findings)[FINDING_KINDS];
};

/* The first of a host's findings that is a wrong result, or NULL. */
const char *checkup_wrong(const struct checkup *checkup, int host);

/* ---- Writing it. The text is as long for 10,000 hosts as for 10. ---- */

/* The figures, unless `quiet`; the findings with their remedies; and a conclusion. */
void print_checkup(FILE *stream, const struct checkup *checkup, bool quiet);

/* One warning for each kind of finding. */
void print_checkup_warnings(FILE *stream, const struct checkup *checkup);

/* As setup_json_line: the record of one host. */
char *checkup_json_line(const struct checkup *checkup, int host);

#endif
