/* What `doctor` learned of a launch, and how that is written. A double that was not measured is
 * NaN. */
#ifndef SHAKEDOWN_CMD_DOCTOR_RESULTS_H
#define SHAKEDOWN_CMD_DOCTOR_RESULTS_H

#include "checks/checks.h"
#include "health.h"
#include "job/launch.h"
#include "machine/core_use.h"

/* ---- The findings ---- */

/* In the order of the report. */
enum finding_kind {
    FINDING_WRONG_HOST,
    FINDING_WRONG_GPU,
    FINDING_WRONG_PAIR,
    FINDING_WRONG_MESSAGE,
    FINDING_WRONG_PATH,
    WRONG_FINDINGS, /* the rest are advice */
    FINDING_UNWELL = WRONG_FINDINGS,
    FINDING_ERRORS,
    FINDING_DOUBTFUL,
    FINDING_OVERLAP,
    FINDING_CROWDED,
    FINDING_QUOTA,
    FINDING_UNPINNED,
    FINDING_IDLE_CORES,
    FINDING_HYPERTHREADS,
    FINDING_LOAD,
    FINDING_GOVERNOR,
    FINDING_SWAP,
    FINDING_BLAS_LEVEL,
    FINDING_FAILED_PATH,
    FINDING_OTHER_HARDWARE,
    FINDING_OTHER_MEMORY,
    FINDING_OTHER_SETTINGS,
    FINDING_SLOW_ARITHMETIC,
    FINDING_SLOW_MEMORY,
    FINDING_SLOW_GPU,
    FINDING_SLOW_BUS,
    FINDING_SLOW_PAIR,
    FINDING_SLOW_NETWORK,
    FINDING_SLOW_LINK,
    FINDING_KINDS
};

struct finding_words {
    const char *key, *title, *remedy;
};
extern const struct finding_words finding_words[FINDING_KINDS];

/* ---- What is measured ---- */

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

/* What a host's first rank read before and after the checks. */
struct host_health {
    struct health now;
    char worsened[NAME_SIZE], remarks[NAME_SIZE];
};

struct host_results {
    struct host_record record;
    struct host_settings settings;
    struct core_use use;
    char pinning_failure[NAME_SIZE]; /* or "" */
    double busy_cpus;                /* how many of use.cpus other processes kept busy */
    enum isa isa;                    /* the widest that the processor has and the ceiling allows */
    enum isa kernel;                 /* the widest that was tested, and the one that was timed */
    enum isa blas_isa;
    char blas_kernel[32];
    int first_gpu, gpu_count; /* its range in doctor_results.gpus */
    int gpus_on_bus;          /* NVIDIA's, whether or not the launch has them */
    int64_t n;                /* of its first rank's DGEMM on the CPUs; 0 if there was none */
    struct mistakes mistakes; /* not counting those on GPUs */
    double metrics[HOST_METRICS];
    struct link links[LINK_ROUNDS];
    /* The text of each finding, without the host's name, or NULL. Until derive_findings has set
     * these, the results are plain data that can be sent. */
    char *findings[FINDING_KINDS];
    const struct host_health *health; /* in doctor_results.health; NULL if it was not read */
};

enum { NO_GPU_NUMBER = -1 };

/* What one rank found on its GPU. A GPU that ranks share has several of these. */
struct gpu_results {
    int host, rank;
    struct gpu_identity identity;
    int64_t n;
    char wrong[NAME_SIZE];        /* or "" */
    double metrics[METRIC_COUNT]; /* from HOST_METRICS on */

    /* A host's GPUs are numbered by PCI address. If ranks share a GPU, all but the first have
     * NO_GPU_NUMBER. */
    int number;
    struct gpu_link from[MAX_GPUS]; /* the links to it, by the sender's number */
};

/* It owns all that it points to. */
struct doctor_results {
    bool complete; /* every self-test ran */
    bool on_gpus;  /* the CPUs are not meant to do the work */
    bool with_blas;
    enum gpu_transfer transfer; /* between the GPUs of a host */
    int host_count, gpu_count;
    struct host_results *hosts; /* by host number */
    struct gpu_results *gpus;   /* by host */
    struct host_health *health; /* by host number, or NULL */
};

/* ---- host_info.c: what is learned without putting the hosts to work, on every rank ---- */

/* Reads this rank's host. Only the result on the host's first rank is complete. Call it before any
 * team has run, because spinning threads would be taken for load. */
struct host_results read_host_info(const struct launch *launch);

/* Gives rank 0 all the hosts, with no findings yet. */
struct doctor_results gather_host_results(const struct host_results *mine,
                                          const struct launch *launch);

/* Reads each host's health again, and adds it to rank 0's results. Only a host's first rank needs
 * a reading at the `start`. */
void gather_health(const struct health *start, const struct launch *launch,
                   struct doctor_results *results);

/* ---- results.c: pure ---- */

/* Results with nothing measured. */
struct host_results host_results_blank(void);
struct gpu_results gpu_results_blank(void);

void doctor_results_free(struct doctor_results *results);

/* Sorts the GPUs by host, and gives each host the metrics of its best links. */
void summarise_results(struct doctor_results *results);

/* If the host already has a finding of that kind, the text is appended to it. */
PRINTF_LIKE(3)
void add_finding(struct host_results *host, enum finding_kind kind, const char *format, ...);
void finding_drop(struct host_results *host, enum finding_kind kind);

/* The first of a host's findings that is a wrong result, or NULL. */
const char *first_wrong_finding(const struct host_results *host);

static inline const char *setting_text(const struct host_results *host, enum host_setting setting)
{
    return *host->settings.values[setting] ? host->settings.values[setting] : "unknown";
}

/* ---- findings.c: pure. doc/reference/doctor.md lists the thresholds. ---- */

/* A load below this many CPUs is taken to be the operating system's own. */
#define NOTABLE_BUSY_CPUS 0.5

/* Summarises the results, and fills the findings. */
void derive_findings(struct doctor_results *results);

/* Adds the findings of a test at start-up that some host has failed. Unless `always_wrong`, wrong
 * results that single out no host are only a warning. */
void find_in_failed_test(struct doctor_results *results, enum gpu_test which,
                         const struct failed_test *test, bool always_wrong);

/* ---- peer_findings.c: pure, on summarised results ---- */

/* Hosts are peers if this is the same. */
struct text hardware_text(const struct doctor_results *results, const struct host_results *host);

/* Compares the hosts, their GPUs and their links with each other, and judges their health. */
void find_beside_peers(struct doctor_results *results);

/* ---- health_findings.c: pure, on results whose health was gathered ---- */

/* `peers` groups the hosts by hardware. */
void find_in_health(struct doctor_results *results, const int *peers);

/* ---- pair_findings.c: pure, on summarised results ---- */

struct host_gpus {
    int count;
    struct gpu_results *at[MAX_GPUS]; /* by number */
};

struct host_gpus host_gpus(const struct doctor_results *results, const struct host_results *host);

static inline struct gpu_link *gpu_link(const struct host_gpus *gpus, int from, int to)
{
    return &gpus->at[to]->from[from];
}

/* Marks the links that are slow. */
void judge_gpu_links(struct doctor_results *results);

/* Judges the links and adds their findings. A slow link is named only if it was measured twice. */
void find_in_gpu_links(struct doctor_results *results);

/* ---- Writing it. The text is as long for 10,000 hosts as for 10. ---- */

/* Prints the metrics unless `quiet`, then the findings with their remedies, then a conclusion. */
void print_doctor_results(FILE *stream, const struct doctor_results *results, bool quiet);

/* One warning for each kind of finding. */
void print_doctor_warnings(FILE *stream, const struct doctor_results *results);

/* The line of the results file for one host; free() it. */
char *doctor_json_line(const struct doctor_results *results, const struct host_results *host);

#endif
