/* What `accept` has found out about each host and about the system, and the ways to write it. */
#ifndef SHAKEDOWN_CMD_ACCEPT_VERDICT_H
#define SHAKEDOWN_CMD_ACCEPT_VERDICT_H

#include "cmd/accept/blame.h"
#include "cmd/accept/speed.h"
#include "cmd/report/baseline.h"
#include "isa/record.h"
#include "output.h"
#include "record/json.h"
#include "record/long_line.h"
#include "trial/straggler.h"

/* ---- The records. A double that was not measured is NaN. ---- */

/* A suspect is one of several hosts that may be wrong. It goes on solving. From HOST_SLOW on, a
 * host is rejected for the rest of the run. */
enum host_status {
    HOST_UNKNOWN,
    HOST_OK,
    HOST_SUSPECT,
    HOST_SLOW,
    HOST_DEGRADED,
    HOST_WRONG,
    HOST_SILENT
};
extern const char *const host_status_names[HOST_SILENT + 1]; /* NULL for HOST_UNKNOWN */

enum stage {
    STAGE_GPU,
    STAGE_HOST,
    STAGE_SYSTEM,
    STAGE_GROUP,
    STAGE_HOST_BURN_IN,
    STAGE_SYSTEM_BURN_IN
};
extern const char *const stage_names[STAGE_SYSTEM_BURN_IN + 1];

/* Screening repeats while a host is in doubt, up to this many rounds. */
enum { MAX_SCREENING_ROUNDS = 8 };

/* Memory errors, and the times that a processor or a GPU was throttled for heat or power supply. */
enum error_counter { COUNTER_CORRECTED, COUNTER_UNCORRECTED, COUNTER_THROTTLES, COUNTER_COUNT };

/* How far each counter has increased during the run, even across a reset. Zero it to start. */
struct error_counts {
    bool known[COUNTER_COUNT];
    double latest[COUNTER_COUNT], increase[COUNTER_COUNT];
};

struct hardware {
    char cpu_model[NAME_SIZE], gpu_model[96];
    int cores, gpus;
    int64_t memory_bytes;
};

/* The memory that Linux reserves differs a little between equal hosts. One DIMM of 48 is 2%. */
static inline bool has_less_memory(const struct hardware *a, const struct hardware *b)
{
    return (double)a->memory_bytes < 0.99 * (double)b->memory_bytes;
}

/* The core that has been slow most often in a host's latest solves. Zero it to start. */
struct core_tally {
    struct slow_core core;
    int lead; /* the solves in which it was slow, less those in which it was not */
};

/* A fault that was found outside the solves. The host is rejected for it only after it has solved,
 * so that its rate and any wrong result are on record too. Zero it to start. */
struct defect {
    enum host_status status; /* HOST_SLOW or HOST_DEGRADED */
    char reason[NAME_SIZE];
};

struct host_verdict {
    char name[NAME_SIZE];
    struct hardware hardware; /* what the launch has of it */
    struct host_parts parts;
    int ranks, threads; /* summed over the host */
    int sockets;        /* after find_kinds, these three are the most that a host of its kind has */
    enum isa widest_isa;
    double core_gflops;
    int first_gpu;      /* an index into the verdict's GPUs */
    int kind;           /* hosts of one kind are peers; counted from 0 */
    int reference_host; /* a host of a commoner kind, with hardware that this one lacks; or -1 */
    int64_t max_n;      /* if it has lost hardware, that of its baseline; or 0 */
    int max_peer_threads;
    int usual_ranks; /* the ranks that more than half of its kind have, or 0 */
    enum host_status status;
    bool withdrawn;              /* it cannot be judged, and gets no further solve */
    bool fell_silent;            /* even if it is wrong too */
    char reason[NAME_SIZE];      /* why it is not ok, or a doubt, or "" */
    char failed_test[NAME_SIZE]; /* why it failed a test at start-up that others passed, or "" */
    char changes[2 * NAME_SIZE]; /* since the baseline, or "" */
    char concern[NAME_SIZE];     /* about its links or GPUs, which rejects nothing; or "" */
    struct defect defect;
    struct suspicion suspicion;
    struct score score;
    double solve_seconds; /* the longest that its own solve has taken, with generation and check */
    double link_efficiency; /* measured with a good partner; NaN unless it was poor */
    struct core_tally cores;
    struct page_record pages; /* the worst of its ranks in its latest own solve */
    struct error_counts errors;
    struct audit_finding breach; /* the largest of any of its ranks in any solve, or zero */
};

struct gpu_verdict {
    int host, ranks;
    struct gpu_identity identity;
    struct own_x x;
    struct score score;
    struct error_counts errors;
};

struct system_verdict {
    int hosts, ranks;         /* in its latest solve */
    int spare_ranks;          /* those of `ranks` that were left out of the grid */
    double sum_gflops;        /* the sum of the hosts' own rates */
    double sum_median_gflops; /* the sum of their medians, for the floor of efficiency */
    double attainable_gflops; /* the rate if every rank ran as fast as the slowest */
    double expected_share;    /* of that rate: what latency is predicted to leave at this N */
    struct score score;
};

/* A floor that the user did not give is 0. */
struct criteria {
    double tolerance, min_gflops, min_host_gflops;
    double min_efficiency; /* a fraction of the sum of the hosts' rates */
    bool hosts_only;
    double rpeak_gflops;      /* is shown, and judges nothing */
    enum precision precision; /* of every solve, and so of the floors */
};

/* The HPL.dat that the user gave for the system's solve. Zero it if there is none. */
struct system_file {
    struct text name;
    struct text settings;   /* in words; two files give the same solve if these are the same */
    struct trial_spec spec; /* only N, NB, the grid and the variant count */
};

enum { MAX_STORED_X = 64 };

/* What the verdict keeps of --baseline, beside the past in each score. */
struct baseline_use {
    struct text file; /* or "" */
    char started[32];
    int missing_count;
    struct text missing;      /* its hosts that the launch lacks, folded */
    struct text slow_network; /* a reason not to accept that names no host, or "" */
    int system_hosts;
    struct past_rate system;  /* zero unless the launch has the same hosts and system file */
    struct text other_system; /* how the system's solve differs because of a file, or "" */
    int x_count;
    struct past_x xs[MAX_STORED_X];
};

enum { MAX_REMARKS = 24, MAX_FAILED_TESTS = 8 };

/* Plain data, except for the two arrays, which it owns. */
struct verdict {
    struct criteria criteria;
    struct baseline_use baseline;
    struct system_file file;
    enum exit_status status; /* EXIT_PASSED means accepted */
    struct text reason;      /* why it is not accepted, or "" */
    bool cut_short;
    bool suspects_network;     /* the search by groups has found what the size does not explain */
    int dead_launches;         /* the earlier launches whose evidence this one carries on */
    struct text refusal;       /* what could not be done, or "" */
    struct text general_fault; /* of the links or GPUs of most hosts, during the run; or "" */
    int64_t rounds, wrong_solves;
    struct evidence evidence;
    enum isa audited_ceiling;  /* NO_CEILING unless a solve was audited */
    struct audit_record audit; /* of all the solves */
    struct system_verdict system;
    int64_t short_system_solves; /* including those from before a host left */
    double system_seconds;       /* the longest that the system's solve has taken */
    double burn_in_seconds;      /* so far */
    int64_t burn_in_rounds;
    int remark_count;
    struct text remarks[MAX_REMARKS];
    struct text failed_tests[MAX_FAILED_TESTS]; /* of the GPUs at start-up, in any launch; or "" */
    int host_count, gpu_count;
    struct host_verdict *hosts; /* in the order of their ranks */
    struct gpu_verdict *gpus;   /* in the order of their hosts */
};

static inline bool is_rejected(const struct host_verdict *host)
{
    return host->status >= HOST_SLOW;
}

static inline bool has_system_file(const struct verdict *verdict)
{
    return verdict->file.spec.n > 0;
}

/* ---- verdict.c: collecting measurements, in memory that does not grow with time ---- */

/* A verdict with nothing measured. The caller names the hosts and GPUs, and calls verdict_free. */
struct verdict verdict_blank(int host_count, int gpu_count, struct criteria criteria);
void verdict_free(struct verdict *verdict);

/* Adds a remark, unless there are MAX_REMARKS already. */
PRINTF_LIKE(2) void verdict_remark(struct verdict *verdict, const char *format, ...);

/* Adds a caution, unless an earlier launch gave the same or there are MAX_FAILED_TESTS already. */
void verdict_add_failed_test(struct verdict *verdict, const struct text *warning);

/* Sets the host's status and reason, unless it is already wrong or already has that status. */
PRINTF_LIKE(3)
void reject(struct host_verdict *host, enum host_status status, const char *format, ...);

/* Does nothing if the reason is "", or if the host has a defect at least as grave. */
void host_add_defect(struct host_verdict *host, enum host_status status, struct text reason);

/* A breach rejects no host: it comes from the software, so it often shows on all of them. */
void host_add_breach(struct host_verdict *host, const struct audit_finding *breach);

/* Call it for each of the host's own solves, even if no core was slow. */
void host_add_slow_core(struct host_verdict *host, struct slow_core core);

/* Whether one core has been slow often enough to be named. */
bool has_slow_core(const struct host_verdict *host);

/* errors_add_reading takes a counter's value, and errors_add an increase. Both ignore NaN. */
void errors_add_reading(struct error_counts *errors, enum error_counter counter, double reading);
void errors_add(struct error_counts *errors, enum error_counter counter, double increase);

/* ---- kinds.c and judge.c: which hosts are peers, and which of them fall short. All of it is
 * pure, and O(n log n). ---- */

/* Sets each host's `gpu_model`, `kind`, `reference_host`, `max_peer_threads` and `usual_ranks`, and
 * gives peers the same `sockets`, `widest_isa` and `core_gflops`. */
void find_kinds(struct verdict *verdict);

/* Call it after each round of solves on the hosts. It rejects the hosts with new uncorrected memory
 * errors, compares every host and GPU with its peers and the floor, and sets the status of each
 * host that is not yet rejected. Returns how many of those hosts need another solve. */
int judge_hosts(struct verdict *verdict);

/* Call it after adding a solve on these hosts to the system's score. */
void judge_system(struct verdict *verdict, const int *hosts, int count);

/* The higher of the system's two floors, or 0. */
double system_floor_gflops(const struct verdict *verdict);

/* The system's rate for the verdict: the median of its solves, or with fewer than TRIES the
 * best. */
double judged_system_gflops(const struct verdict *verdict);

/* The figure that --min-efficiency is held against: that rate over the sum of the hosts' medians.
 * If the system has lately fallen below a floor, the median of its recent solves counts instead. */
double judged_efficiency(const struct verdict *verdict);

/* Says how far the system is below its baseline, if by more than the tolerance. Otherwise it is
 * "". */
struct text system_shortfall_text(const struct verdict *verdict);

/* Whether the system is below its baseline by more than the tolerance, and than noise explains. */
bool system_fell(const struct verdict *verdict);

/* Whether one more solve could change how the system stands against its floors and baseline. */
bool system_needs_retest(const struct verdict *verdict);

/* Call it only when no more solves will come. It judges as judge_hosts does, settles the hosts that
 * are still in doubt, and sets the drifts and the verdict's status and reason. */
void judge_all(struct verdict *verdict);

/* ---- verdict_parts.c: what the text and the record share ---- */

/* The function and its level, as in "memcpy of libc.so.6 ran avx512". */
struct text breach_text(const struct audit_finding *breach);

/* How a trial that failed, or that the guard stopped, was wrong. */
struct text wrong_result_text(const struct trial_record *record);

struct text bad_link_text(const struct host_verdict *host);

/* As in "63 of 64 cores, 224.00 GiB of 256.00 GiB"; or "". */
struct text lacking_text(const struct hardware *has, const struct hardware *usual);

/* Why a host is not ok, and whatever else should be known of it; or "". */
struct text host_comment(const struct verdict *verdict, const struct host_verdict *host);

/* The findings for which the verdict lists all the hosts in one line. */
enum host_finding {
    WITH_NO_PEER,
    WITH_LESS_HARDWARE,
    FAR_AHEAD,
    WITH_BAD_LINK,
    WITH_SLOW_CORE,
    NEARLY_SLOW
};
bool has_finding(const struct verdict *verdict, const struct host_verdict *host, int finding);

struct host_names {
    int count;
    struct text list; /* folded, as in "node[017-024]" */
};

/* The hosts for which `has` holds, given `what`. */
struct host_names name_hosts(const struct verdict *verdict,
                             bool (*has)(const struct verdict *, const struct host_verdict *, int),
                             int what);

/* How many of the system's solves were below a floor, and how far; or "". */
struct text short_system_text(const struct verdict *verdict);

/* The cautions that a verdict may carry. caution_text gives "" for one that does not apply. */
enum caution {
    CAUTION_HOSTS,
    CAUTION_SHORT_SYSTEM,
    CAUTION_EFFICIENCY,
    CAUTION_SIZE,
    CAUTION_WITHOUT_PAST,
    CAUTION_SYSTEM_PAST,
    CAUTION_X,
    CAUTION_FAILED_TEST,
    CAUTION_COUNT = CAUTION_FAILED_TEST + MAX_FAILED_TESTS
};
struct text caution_text(const struct verdict *verdict, enum caution caution);

/* ---- two_groups.c ---- */

/* A remark if like hosts fall into a faster and a slower group; or "". */
struct text two_groups_text(const struct verdict *verdict);

/* ---- Writing ---- */

/* The ranked tables, the remarks, the verdict itself and the hosts to exclude. */
void print_verdict(FILE *stream, const struct verdict *verdict);

/* Says what a mixed precision changes. It prints nothing in FP64. */
void note_precision(FILE *stream, enum precision precision);

/* verdict_json returns the verdict's record, which the caller owns. It has an item_list_place() for
 * its hosts. judged_hosts gives the list for that place: the hosts for which `listed` is true, or
 * all of them if `listed` is NULL. */
json_t *verdict_json(const struct verdict *verdict);
struct item_list judged_hosts(const struct verdict *verdict, const bool *listed);

/* The whole record, with the fields of `more` added. It frees `more`. */
struct long_line verdict_line(const struct verdict *verdict, json_t *more);

/* The rejected hosts in Slurm's notation, as in "node[01-03,07]", or ""; free() it. A name with
 * anything but letters, digits and "._-" is not listed, but counted in `left_out`. */
char *exclude_list(const struct verdict *verdict, int *left_out);

/* The scontrol commands that drain those hosts, as a list of strings for a POSIX shell. */
json_t *drain_commands(const struct verdict *verdict);

#endif
