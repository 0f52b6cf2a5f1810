/* Results as they were read back. Every string is printable UTF-8 that lives as long as the
 * results, and equal strings share an address. What is unknown is NULL or NaN. */
#ifndef SHAKEDOWN_CMD_REPORT_READ_SAVED_H
#define SHAKEDOWN_CMD_REPORT_READ_SAVED_H

#include "cmd/report.h"
#include "output.h"
#include "output/fields.h"
#include "output/spread.h"

/* What `doctor` measures of a host. */
enum gauge { GAUGE_PEAK, GAUGE_DGEMM, GAUGE_MEMORY, GAUGE_LINK, GAUGE_LATENCY, GAUGE_COUNT };

struct saved_host {
    const char *name;
    const char *hardware; /* in words */
    const char *model;    /* the part of that which peers share */
    const char *gpu_model, **gpu_uuids;
    int64_t gpu_count;
    double gauges[GAUGE_COUNT];
    const char *status, *reason; /* the verdict's; without one, a mark or NULL */
    double gflops;               /* as the launch's `measure` says */
    double typical_gflops;       /* of its peers */
    double threads;              /* behind an update rate, which peers must share; else 0 */
};

struct saved_fault {
    const char *cause, *phase, *culprits, *detail;
    double step;
};

/* Something that `doctor` found, or that `accept` remarked on. */
struct saved_finding {
    const char *host, *kind, *text, *remedy;
    bool is_wrong;
};

enum ruling { RULING_NONE, RULING_ACCEPTED, RULING_REJECTED };

/* Where the hosts' rates come from, best last. */
enum measure { MEASURE_NONE, MEASURE_DGEMM, MEASURE_UPDATE, MEASURE_ALONE };

struct saved_launch {
    const char *file;
    int64_t number; /* in its file, from 1 */
    const char *name, *started;
    json_t *setup;    /* strings by their labels, in the order in which they are shown */
    json_t *settings; /* for each of doctor's, how many hosts have each value */
    struct saved_host *hosts;
    json_t *host_places; /* by name */
    struct saved_trial *trials;
    struct saved_fault *faults;
    struct saved_finding *findings;
    int64_t host_count, trial_count, fault_count, finding_count;
    int64_t unlisted_skips, unlisted_failures; /* that only the summary of a text counts */
    double cores;
    bool has_setup, has_host_list, is_torn;

    bool has_checkup, has_gauge[GAUGE_COUNT], is_unfinished;
    int64_t failed_checkups;

    bool is_acceptance;
    enum ruling ruling;
    const char *ruling_reason, *exclude;
    double tolerance;
    double judged_gflops, sum_gflops, rate_drift, burn_in_seconds; /* of the system */

    /* From launch_digest. */
    const struct saved_trial *best;     /* the score, or NULL */
    const struct saved_trial *featured; /* that, or else the system's last trial with ranks */
    const struct saved_trial **by_size; /* those that score: by N, and then fastest first */
    int64_t score_count;
    enum measure measure;
    const struct saved_trial *measured; /* a trial that the hosts' rates come from, or NULL */
    struct saved_host **ranking;        /* all hosts, fastest first and unknown last */
};

struct results {
    json_t *strings;
    struct saved_launch *launches;
    int64_t launch_count;
};

static inline bool is(const char *word, const char *expected)
{
    return word && strcmp(word, expected) == 0;
}

/* ---- saved.c ---- */

/* The array, with room for item `count`. It must have got all its room here. */
void *with_room(void *items, int64_t count, size_t size);

/* Adds one to the count of `key`, and returns it. */
int64_t count_up(json_t *counts, const char *key);

/* Any bytes, as one of the results' strings: what cannot be printed becomes \xNN. */
const char *keep(struct results *results, const char *bytes);
PRINTF_LIKE(2) const char *keepf(struct results *results, const char *format, ...);

/* Text of any length, written to `stream` and then kept. */
struct draft {
    FILE *stream;
    char *text;
    size_t bytes;
};

void draft_start(struct draft *draft);
char *draft_end(struct draft *draft);                                 /* the caller frees it */
const char *draft_keep(struct draft *draft, struct results *results); /* NULL if it is empty */

/* Each pointer holds until the next of its kind is added. */
struct saved_launch *launch_add(struct results *results, const char *file);
struct saved_trial *launch_add_trial(struct saved_launch *launch);
struct saved_host *launch_host(struct saved_launch *launch, const char *name); /* adds a new one */

/* A field's value is text or a number. It is unknown if the text is NULL and the number NaN. */
struct field_value {
    const char *text;
    double number;
};

struct field_value trial_value(const struct saved_trial *trial, const struct field *field);

void launch_add_fault(struct saved_launch *launch, struct saved_fault fault);
const struct saved_host *launch_find_host(const struct saved_launch *launch, const char *name);

/* A NULL value is left out. */
void launch_describe(struct saved_launch *launch, const char *label, const char *value);

/* ---- digest.c ---- */

/* A host is marked "low" when it is this far below its peers, where no verdict judges it. */
#define LOW_SHARE 0.05

void launch_digest(struct saved_launch *launch);

/* Whether it ran on the whole launch, and not on some hosts to test them. */
bool trial_is_of_system(const struct saved_trial *trial);
bool trial_is_of_one_host(const struct saved_trial *trial);

/* Whether its rate can be the system's score. */
bool trial_scores(const struct saved_trial *trial);

/* Whether its rate can be compared with others: it scores, or would but that the check was off. */
bool trial_is_comparable(const struct saved_trial *trial);

/* Whether they solve the same problem in the same way, instruction sets aside. `b` may be NULL. */
bool trials_are_alike(const struct saved_trial *a, const struct saved_trial *b);
bool trials_share_level(const struct saved_trial *a, const struct saved_trial *b);

bool host_is_marked(const struct saved_host *host);

/* How many it ran on; 0 if that is unknown. */
int64_t trial_hosts(const struct saved_launch *launch, const struct saved_trial *trial);

/* The trials that have `status`. */
int64_t launch_count(const struct saved_launch *launch, const char *status);

#endif
