/* Results as they were read back. Every string is printable UTF-8 that lives as long as the
 * results, and equal strings share an address. What is unknown is NULL or NaN. summary.h has the
 * questions that can be asked of them. */
#ifndef SHAKEDOWN_CMD_REPORT_READ_SAVED_H
#define SHAKEDOWN_CMD_REPORT_READ_SAVED_H

#include "cmd/report.h"
#include "health/host_state.h"
#include "output.h"
#include "output/fields.h"
#include "output/spread.h"
#include "storage.h"

/* What `doctor` measures on each host. */
enum benchmark {
    BENCHMARK_PEAK,
    BENCHMARK_DGEMM,
    BENCHMARK_MEMORY,
    BENCHMARK_NETWORK,
    BENCHMARK_LATENCY,
    BENCHMARK_COUNT
};
extern const char *const benchmark_keys[BENCHMARK_COUNT];

struct saved_host {
    const char *name;
    const char *hardware; /* its processor and memory, in words */
    const char *model;    /* its processor and cores, which peers share */
    const char *cpu_model;
    double cores; /* 0 or NaN if unknown */
    const char *gpu_model, **gpu_uuids;
    int64_t gpu_count;
    double benchmarks[BENCHMARK_COUNT];
    bool is_checked;             /* by doctor */
    const char *status, *reason; /* from the verdict; without one, a mark such as "low", or NULL */
    double gflops;               /* from the launch's rate_source */
    double peers_gflops;         /* the rate that it is compared with */
    /* Of its solves by itself, as `accept` counted them. */
    double median_gflops, peers_median_gflops, lowest_gflops, solves, short_solves;
    double threads; /* of all its ranks if its rate is the update's; else 0 */
    double baseline_gflops;
    const char *changes;                 /* since the baseline */
    const char *identity;                /* its maker, model and serial numbers, in words */
    const char *settings[SETTING_COUNT]; /* as doctor read them */
};

/* The GPU that a rank took. */
struct saved_gpu {
    const char *host, *name, *uuid;
};

/* The zone of the launch's first host. */
struct saved_zone {
    const char *name;      /* "CET"; NULL if the zone is unknown */
    double offset_seconds; /* ahead of UTC */
    double from;           /* seconds since the epoch */
};

/* Sums over all the ranks of a trial. */
struct rank_totals {
    double ranks; /* 0 if the file tells nothing of them */
    double threads, update_gflops;
    double seconds[PHASE_COUNT]; /* means */
};

/* One row under --json-detail hosts: a host's part in a trial, or a whole solve of that host. It is
 * kept small, since a day of burn-in may have millions. */
struct saved_row {
    int32_t host;
    float gflops; /* of its update, or of its solve */
    float threads, peak_gflops, ghz, jitter_share, watts;
};

/* What --json-detail hosts keeps. A `solves` record is one saved_trial that stands for several. */
struct saved_summary {
    int64_t solves;         /* 0 in a `trial` record */
    struct saved_row *rows; /* none if the allowance had no room for them */
    int64_t row_count;
    const char **row_pcis; /* the GPU of each row, in the stage "gpu"; or NULL */
    struct rank_totals totals;
    double host_count, outlier_count;
    struct saved_rank *outliers;
    int64_t listed_outliers;
};

struct saved_fault {
    const char *cause, *phase, *detail;
    const char *culprits, *folded_culprits; /* "n1, n2" and "n[1-2]" */
    double step;
};

/* Something that `doctor` or the audit found, or that `accept` remarked on. */
struct saved_finding {
    const char *host, *kind, *text, *remedy;
    bool is_wrong;
};

/* Of all hosts: the clocks are means, and the watts are sums. */
struct saved_sensors {
    double ghz, watts, gpu_mhz, gpu_watts;
};

struct saved_slow_host {
    const char *name;
    double share; /* its update rate, over that of the median host */
};

/* A `trial_progress` record. */
struct saved_progress {
    double time; /* since the epoch */
    double seconds, share_done, recent_gflops, projected_gflops, projected_seconds;
    struct saved_slow_host slowest;
    struct saved_sensors sensors;
};

/* A solve that has progress records, but no record of its own. */
struct saved_unfinished {
    struct saved_trial trial; /* its settings and its start; it has no rate */
    struct saved_progress *progress;
    int64_t count;        /* at least 1 */
    json_t *records_read; /* by record_key */
};

struct saved_stretch {
    double first_column, columns, seconds, gflops;
};

struct saved_preview {
    struct saved_trial trial; /* its settings, its start and its number; it has no rate */
    double projected_gflops, projected_seconds, low_gflops, high_gflops, preview_seconds;
    struct saved_sensors sensors;
    struct saved_stretch *stretches;
    struct saved_slow_host *slowest;
    int64_t stretch_count, slowest_count;
    struct real_run {
        const struct saved_launch *launch;
        const struct saved_trial *trial;
    } run; /* that scored with the same settings, or NULLs */
};

/* A launch's best trial in one precision. */
struct saved_score {
    const struct saved_launch *launch;
    const struct saved_trial *trial;
    int64_t host_count; /* that it ran on; 0 if that is unknown */
};

enum { MAX_PRECISIONS = 8 }; /* Other programs and later versions have more than ours. */

enum saved_verdict { NO_VERDICT, VERDICT_ACCEPTED, VERDICT_REJECTED };

/* Where the hosts' rates come from, best last. */
enum rate_source { RATE_UNKNOWN, RATE_OF_DGEMM, RATE_OF_UPDATE, RATE_ALONE };

enum ending {
    ENDING_UNKNOWN, /* an earlier version wrote it, or it is part of a text */
    ENDING_MISSING, /* it died, or it is still running */
    ENDING_CUT_SHORT,
    ENDING_WHOLE
};

/* The lines of a launch in one file. Files count from 0, in the order given. */
struct launch_place {
    int64_t file, first_line, last_line;
};

struct saved_launch {
    const char *id;   /* as its records have it */
    const char *file; /* the first that has it */
    int64_t number;   /* in its file, from 1 */
    const char *name, *started;
    const char *label;      /* of its lines, if the file's launches differ in that */
    int64_t records_launch; /* of a text, the launch that has its records; or -1 */
    json_t *setup;          /* strings by their labels, in the order in which they are shown */
    json_t *settings;       /* for each setting that doctor read, how many hosts have each value */
    struct saved_host *hosts;
    json_t *host_indices; /* each host's index, by its name */
    struct saved_trial *trials;
    struct saved_fault *faults;
    struct saved_finding *findings;
    int64_t host_count, trial_count, fault_count, finding_count;
    int64_t unlisted_skips, unlisted_failures; /* that have no trial of their own */
    int64_t skipped_lines, clock_disagreements;
    double cores;
    int64_t ranks, gpu_count;   /* 0 if unknown */
    struct saved_gpu *gpus;     /* by rank */
    struct saved_zone zones[2]; /* as it began, and after the clocks next change */
    double rpeak_gflops; /* from report's --rpeak, or else from its setup; 0 if neither has one */
    const struct meter_log *meter; /* --power, or NULL */
    bool has_setup, has_host_list, has_gpus;
    bool has_mxp; /* some trial or preview is in mixed precision; from launch_summarise */

    struct launch_place *places;
    int64_t place_count;
    json_t *records_read;    /* how many have each record_key */
    json_t *records_in_copy; /* likewise, in the copy that is being read; NULL in the first */
    double earliest, latest, order_seconds; /* since the epoch: bounds of its time, and its start */

    enum ending ending;
    enum exit_status exit_status;
    const char *last_stamp; /* the end of its last trial */
    const char *stage;      /* and the round, of its last progress record */
    double round;
    int64_t resumptions;  /* the later launches that carried it on, and are read as part of it */
    bool is_continuation; /* it is one of those, and holds only its setup */
    bool has_fatal_fault; /* a crash, or what the watchdog reported */
    json_t *mismatches;   /* for each x_class, the x_digest that stands and the reason */
    bool has_withdrawal; /* of a trial of `run`; a sound one has then failed by differing from it */

    struct saved_unfinished *unfinished; /* or NULL */
    json_t *solves_over;                 /* those whose progress records are passed over */
    struct saved_preview *previews;
    const char **preview_notes; /* of a text, which has no previews */
    int64_t preview_count, preview_note_count;

    const char *hold;          /* what its ceiling held: "all" or "arithmetic" */
    const char *unheld_layers; /* on which the ceiling was not enforced, as in "libc, mpi" */
    json_t *breaches;          /* the texts of the audit's findings so far */

    bool has_doctor, has_benchmark[BENCHMARK_COUNT], checks_were_stopped;
    int64_t failed_self_tests;

    enum saved_verdict verdict;
    bool is_acceptance, has_medians;
    bool is_given_baseline;          /* as its setup tells */
    bool is_check, is_hosts_only;    /* neither has a solve of the system */
    bool has_criteria, has_standing; /* of its hosts; from the verdict, or from a progress record */
    bool has_older_rates;            /* since the last whole table, only changes were recorded */
    double standing_round;           /* of that record; the standing is that before this round */
    const char *verdict_reason, *exclude, *x_comparison, **cautions, **remarks;
    int64_t caution_count, remark_count;
    double tolerance, min_gflops, min_host_gflops, min_efficiency; /* NaN if not given */
    double system_gflops, sum_gflops, rate_drift, burn_in_seconds; /* of the system */
    const char *baseline, **missing_hosts, **drains;
    int64_t missing_count, drain_count;
    double baseline_gflops, judged_efficiency; /* of the system */

    /* From launch_summarise. */
    int64_t solve_count; /* the trials, with all that `solves` records stand for */
    int64_t solves_without_rows;
    struct saved_score scores[MAX_PRECISIONS]; /* in the order of `outranks` */
    const char *precision;              /* of its outcome; an acceptance's records set it earlier */
    const struct saved_trial *best;     /* the first of `scores`, or NULL */
    const struct saved_trial *featured; /* `best`, or else the system's last trial with ranks */
    const struct saved_trial *partial;  /* the system's last that was stopped in its solve */
    const struct saved_preview *best_preview; /* whose projection outranks all, or NULL */
    const struct saved_trial **by_size; /* the trials that score, by N and then fastest first */
    int64_t score_count;
    double best_benchmarks[BENCHMARK_COUNT]; /* summed over its hosts; NaN if any is unknown */
    int precision_count;                     /* that have a score */
    enum rate_source rate_source;
    const struct saved_trial *rate_trial; /* a trial that the hosts' rates come from, or NULL */
    struct saved_host **ranking;          /* all hosts, fastest first and unknown last */
    struct spread host_rates;
};

struct results_reader;
struct parsed_record;

struct results {
    const char *title;             /* --title, or NULL */
    const struct options *options; /* of `report`, once it is to write an HPL.dat */
    json_t *strings;
    struct saved_launch *launches;
    json_t *launch_indices; /* by id, while files are read */
    struct appearance {
        int64_t file, launch;
    } * appearances; /* each file's launches, in its order */
    int64_t launch_count, appearance_count, file_count;
    int64_t new_records;                /* that were no copies */
    json_t *plan, *plan_without_series; /* what is built of a record */

    /* Only the reader of a baseline sets these. It takes the records itself, and may skip a line
     * unparsed, so that the launches keep little. */
    bool (*passes_over)(struct results_reader *, const char *launch_id, const char *line);
    void (*take_record)(struct results_reader *, const char *kind, const struct parsed_record *);
    struct chooser *chooser;
};

static inline bool is(const char *word, const char *expected)
{
    return word && strcmp(word, expected) == 0;
}

/* The index of `name`, which may be NULL, among the names; or else `otherwise`. */
static inline int index_among(const char *name, const char *const *names, int count, int otherwise)
{
    for (int i = 0; i < count; i++)
        if (is(name, names[i]))
            return i;
    return otherwise;
}

static inline const char *or_unknown(const char *text)
{
    return text ? text : "unknown";
}

static inline const char *or_blank(const char *text)
{
    return text ? text : "";
}

/* A folded list of hosts in a sentence or a cell ends after this many bytes, and counts the
 * rest. */
enum { LIST_BYTES = 300 };

/* ---- saved.c ---- */

/* Like results_new, but it does not set the locale, and the caller must set the plans. */
struct results *results_blank(void);

/* These keep a copy of the text for as long as the results live. A byte that cannot be printed
 * becomes \xNN. */
const char *keep(struct results *results, const char *bytes);
PRINTF_LIKE(2) const char *keepf(struct results *results, const char *format, ...);

/* Closes the stream and keeps its text. Returns NULL if it is empty. */
const char *memory_stream_keep(struct memory_stream *memory, struct results *results);

struct saved_trial saved_trial_blank(void); /* of which nothing is known */

/* Each pointer is valid until another of its kind is added. launch_host adds a new name. */
struct saved_launch *launch_add(struct results *results, const char *file);
struct saved_trial *launch_add_trial(struct saved_launch *launch);
struct saved_host *launch_host(struct saved_launch *launch, const char *name);
struct saved_host *launch_find_host(const struct saved_launch *launch, const char *name);

/* These free what the item holds. The caller takes it out of its array. */
void saved_trial_free(struct saved_trial *trial);
void launch_free(struct saved_launch *launch);

void unfinished_free(struct saved_unfinished *solve);    /* which may be NULL */
void saved_trial_free_series(struct saved_trial *trial); /* and leaves them NULL */

/* A field's value is text or a number. It is unknown if the text is NULL and the number NaN. */
struct field_value {
    const char *text;
    double number;
};

struct field_value trial_value(const struct saved_trial *trial, const struct field *field);

/* A stamp with no zone is taken for UTC. One that is NULL or unreadable gives NaN. */
double epoch_seconds(const char *stamp);

/* Adds a line to the launch's set-up, unless the value is NULL. */
void launch_describe(struct saved_launch *launch, const char *label, const char *value);

/* The value of that line, or NULL. */
const char *setup_value(const struct saved_launch *launch, const char *label);

/* ---- skim_plans.c: plans for json_skim, which the caller owns ---- */

json_t *plan_for_report(bool with_series);
json_t *plan_for_baseline(void);

#endif
