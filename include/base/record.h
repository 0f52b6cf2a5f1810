/* What a trial measured. A double that was not measured is NaN. It comes with base.h. */
#ifndef SHAKEDOWN_BASE_RECORD_H
#define SHAKEDOWN_BASE_RECORD_H

#include "base/error.h"
#include "base/spec.h"

enum phase {
    PHASE_PANEL,
    PHASE_BROADCAST,
    PHASE_SWAP,
    PHASE_UPDATE,
    PHASE_WAIT,
    PHASE_SOLVE,
    PHASE_GUARD,
    PHASE_COUNT
};
extern const char *const phase_names[PHASE_COUNT];

/* What a rank is at, as the watchdog tells it. */
enum activity {
    ACTIVITY_SETUP,
    ACTIVITY_IDLE,
    ACTIVITY_GENERATE,
    ACTIVITY_FACTORISE,
    ACTIVITY_SOLVE,
    ACTIVITY_CHECK,
    ACTIVITY_COUNT
};
extern const char *const activity_names[ACTIVITY_COUNT];

enum trial_status {
    TRIAL_PASSED,
    TRIAL_FAILED,
    TRIAL_UNCHECKED,
    TRIAL_SKIPPED,
    TRIAL_PLANNED,
    TRIAL_STOPPED /* by a signal or a fault; it has no time, rate, residual or ranks */
};

enum traffic_kind { TRAFFIC_PIVOT, TRAFFIC_BROADCAST, TRAFFIC_SWAP, TRAFFIC_COUNT };
extern const char *const traffic_names[TRAFFIC_COUNT];

struct traffic {
    int64_t messages, bytes;
    int64_t window_bytes; /* those of the bytes that were copied into the shared window */
};

enum { NAME_SIZE = 256 };

/* Plain data. All "" where there is no GPU. */
struct gpu_identity {
    char name[96];
    char pci[24]; /* as in "0000:3b:00.0" */
    char uuid[48];
    int64_t memory_bytes;
};

/* What slows a GPU's clock; bit i is throttle_names[i]. */
enum { THROTTLE_COUNT = 9 };
extern const char *const throttle_names[THROTTLE_COUNT];

/* A GPU's sensors during one solve. */
enum gpu_reading {
    GPU_MHZ, /* the mean */
    GPU_LOWEST_MHZ,
    GPU_MEMORY_MHZ,
    GPU_WATTS, /* the mean */
    GPU_WATTS_LIMIT,
    GPU_CELSIUS,         /* the highest */
    GPU_PCIE_GENERATION, /* the highest, since an idle link slows down */
    GPU_PCIE_LANES,
    GPU_PCIE_BEST_GENERATION,
    GPU_PCIE_BEST_LANES,
    GPU_ECC_CORRECTED, /* at the end, since the driver was loaded */
    GPU_ECC_UNCORRECTED,
    GPU_READING_COUNT
};
extern const char *const gpu_reading_names[GPU_READING_COUNT];

/* A series has at most this many points, however long the trial; struct timeline spaces them. */
enum { SERIES_POINTS = 64 };

/* What a GPU does or waits for in a solve. Parts overlap, and an earlier one hides a later. */
enum gpu_part {
    PART_GEMM,
    PART_TRSM,
    PART_INVERT,
    PART_GETRF,
    PART_TRANSPOSE,
    PART_DOWNLOAD,
    PART_HOST_PANEL,
    PART_SWAP,
    PART_UPLOAD,
    PART_SOLVE,
    PART_GUARD,
    PART_COUNT,
    PART_NONE = PART_COUNT
};
extern const char *const gpu_part_names[PART_COUNT];

struct gpu_times {
    double seconds[PART_COUNT];         /* under way, on any stream */
    double exposed_seconds[PART_COUNT]; /* and hidden by nothing */
    float gemm_shares[SERIES_POINTS];   /* of equal stretches, from the first part to the last */
};

struct gpu_record {
    struct gpu_identity identity;
    double readings[GPU_READING_COUNT];
    int64_t throttles; /* all that were seen, or -1 if unknown */
    bool pinned;       /* the host's end of the copies was */
    struct gpu_times times;
    double dgemm_after_gflops, dgemm_nb_gflops; /* straight after the solve; the second, k = NB */
};

/* Best first. The add chain gives an estimate. */
enum clock_method { CLOCK_UNMEASURED, CLOCK_BY_CYCLES, CLOCK_BY_ADD_CHAIN, CLOCK_METHOD_COUNT };
extern const char *const clock_method_names[CLOCK_METHOD_COUNT];

enum { LICENCE_LEVELS = 3 };

/* A rank of the trial and one of its host's CPUs; either is -1 if unknown. */
struct whereabouts {
    int rank, cpu;
};

struct clock_record {
    enum clock_method method; /* the worst of any core */
    int64_t samples;
    double ghz;        /* the median */
    double lowest_ghz; /* that any core held for two samples out of three */
    struct whereabouts lowest_at;
    double licence_shares[LICENCE_LEVELS];  /* of the cycles */
    float series_ghz[SERIES_POINTS];        /* the mean of the cores */
    float series_lowest_ghz[SERIES_POINTS]; /* the slowest core's */
};

struct interruptions {
    double watched_seconds, count, lost_seconds; /* summed over cores */
    double longest_seconds;
    double share; /* lost over watched */
};

struct jitter_record {
    struct interruptions off_cpu; /* all through the solve, as the kernel accounts for them */
    struct interruptions gaps;    /* of any cause, but only in short samples */
    double worst_share;           /* off_cpu.share of the core that lost most */
    struct whereabouts worst_at;
    double context_switches, steal_seconds; /* summed over cores */
};

/* What the monitor saw of one worker's core, of a rank's cores, or of a trial's. Plain data. */
struct observation {
    int cores; /* 0 if nothing was watched */
    struct clock_record clock;
    struct jitter_record jitter;
    double cost_share; /* of the solve, that the monitor took from the core that paid most */
};

struct observation observation_blank(void);

/* What the sensors of one host, or of a trial's hosts, said. Plain data. */
struct sensor_record {
    int hosts;            /* 0 on a rank that leaves them to another rank of its host */
    double watts, joules; /* of processors and, where it is metered, memory */
    double memory_watts;  /* that part of `watts` */
    double celsius;       /* the highest of any processor */
    double core_throttles, package_throttles;
    float series_watts[SERIES_POINTS];
};

struct sensor_record sensor_record_blank(void);

/* Point i of each series of a trial covers the solve from i to i + 1 times `step_seconds`. */
struct timeline {
    int points;
    double step_seconds;
    float gflops[SERIES_POINTS];
};

/* The parts of a process that choose instructions. */
enum layer { LAYER_PROGRAM, LAYER_LIBC, LAYER_MPI, LAYER_BLAS, LAYER_COUNT };
extern const char *const layer_names[LAYER_COUNT];

/* Worst last. */
enum layer_status { LAYER_UNUSED, LAYER_ENFORCED, LAYER_UNKNOWN, LAYER_NOT_ENFORCED };
extern const char *const layer_status_names[LAYER_NOT_ENFORCED + 1];

struct layer_record {
    enum layer_status status; /* the worst of any rank */
    int ranks;                /* that have it */
    struct error evidence;    /* what the first of them read back */
};

/* What holds for a whole launch. Zero if there is no ceiling. */
struct ceiling_record {
    enum isa isa; /* of the libraries */
    bool audited;
    struct layer_record layers[LAYER_COUNT];
};

/* One function that ran instructions above the ceiling. */
struct audit_finding {
    char library[96], symbol[96];
    char host[72];        /* of the first rank that ran any */
    enum isa isa;         /* the widest of them */
    bool asked_for;       /* with --shm-isa, and so no breach */
    int64_t instructions; /* each counts once on each rank, however often it ran */
};

enum { MOST_FINDINGS = 64 };

/* Plain data. */
struct audit_record {
    int64_t breaches;          /* the findings' instructions, without those that were asked for */
    int64_t watched;           /* instructions above the ceiling: the most of any rank */
    int64_t unwatched_bytes;   /* of code: likewise */
    char unwatched[NAME_SIZE]; /* the libraries that hold most of those */
    int finding_count;
    struct audit_finding findings[MOST_FINDINGS];
};

struct rank_record {
    int rank, threads;
    char host[NAME_SIZE];
    char cpus[NAME_SIZE]; /* as in "0-3,8" */
    char kernel[32];      /* one of isa_names, or the BLAS's name for its kernel */
    enum shm shm;
    double peak_gflops, update_gflops;
    double seconds[PHASE_COUNT]; /* the mean over threads, so they add up to the rank's time */
    struct traffic sent[TRAFFIC_COUNT]; /* during the factorisation */
    struct gpu_record gpu;              /* zero unless the back end is cuda */
    struct observation observed;
    struct sensor_record sensors;
};

struct norms {
    double a_inf, a_one, x_inf, x_one, b_inf;
    double r_inf; /* of Ax - b */
};

enum fault_cause {
    FAULT_NONE,
    /* The guard's. */
    FAULT_MATRIX,
    FAULT_PANEL,
    FAULT_MESSAGE,
    /* The watchdog's: a rank does not answer; it does, but its thread or GPU finishes nothing. */
    FAULT_SILENT,
    FAULT_STALLED,
    FAULT_CAUSE_COUNT
};
extern const char *const fault_cause_names[FAULT_CAUSE_COUNT];

enum { MOST_CULPRITS = 64, HOST_NAME_SIZE = 72 };

/* What went wrong, and where. Plain data; all zero if nothing did. */
struct fault {
    enum fault_cause cause;
    int64_t step;   /* the panel, from 0; -1 if unknown */
    char phase[16]; /* one of phase_names or, from the watchdog, of activity_names; "" if unknown */
    int culprit_count;
    struct culprit {
        int rank; /* in the trial's communicator; from the watchdog, the host's first, or -1 */
        char host[HOST_NAME_SIZE];
    } culprits[MOST_CULPRITS];
    struct error detail; /* what was seen */
};

static inline bool fault_is_wrong_result(const struct fault *fault)
{
    return fault->cause != FAULT_NONE && fault->cause < FAULT_SILENT;
}

struct trial_record {
    struct trial_spec spec; /* as asked for, but with `auto` resolved    */
    enum trial_status status;
    struct error reason; /* why it was skipped or stopped, or failed whatever the residual; or "" */
    enum isa isa;        /* the narrowest native kernel of any rank; on a BLAS, its ceiling */
    enum shm shm;        /* in force */
    enum isa shm_isa;    /* the narrowest window copy of any rank; unknown with no window */
    int threads;         /* the most of any rank */
    int64_t started, ended; /* seconds since the epoch */
    double seconds, gflops, peak_gflops;
    double generate_seconds, check_seconds;
    double residual;
    struct norms norms;
    struct observation observed; /* on all cores of all ranks */
    struct sensor_record sensors;
    struct timeline timeline;
    struct fault fault;
    int rank_count;
    struct rank_record *ranks;  /* the record owns these */
    struct observation *cores;  /* and these: `threads` places for each rank; NULL in a large job */
    struct audit_record *audit; /* and this; NULL without an audit */
};

/* A record of a trial that has not run: nothing is measured and it has no ranks. */
struct trial_record record_blank(const struct trial_spec *spec, enum trial_status status);
void record_free(struct trial_record *record);

#endif
