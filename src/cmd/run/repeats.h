/* Compares x between the trials of a sweep that must have the same one. An x is taken to be right
 * once two trials agree on it. Trials are numbered from 1, in the order in which they started. */
#ifndef SHAKEDOWN_CMD_RUN_REPEATS_H
#define SHAKEDOWN_CMD_RUN_REPEATS_H

#include "output/speedups.h"
#include "record/json.h"

/* The first trial of a class. It is reported as a good one before there is another to compare it
 * with, and so may have to be withdrawn. */
struct first_trial {
    int64_t number, index; /* the index is the sweep's */
    enum trial_status status;
    bool on_gpu;
    struct speedup_trial score;
};

struct seen_x {
    uint64_t digest;
    int64_t trial;
};

enum { MAX_KEPT_DIGESTS = 4 };

/* What the trials of one class have given. */
struct class_history {
    struct first_trial first;
    int64_t digests; /* that were seen before two agreed; the first and the latest are kept */
    struct seen_x seen[MAX_KEPT_DIGESTS];
    struct seen_x right; /* zero until two trials agree */
    int64_t confirmed_by;
};

/* Start with zeros. Its memory grows with the number of classes, and not with their repeats. */
struct repeats {
    json_t *places; /* in `classes`, by the class's name */
    struct class_history *classes;
    int64_t count;
    int64_t retested;   /* repeats_next_retest has passed over this many classes */
    json_t *uncompared; /* its keys are the trials that had an x and no class */
};

/* What one trial showed. */
struct x_comparison {
    bool is_first; /* of its class */
    /* It differs from an earlier trial, or it settles such a difference; or else `detail` is "". */
    struct text detail;
    int64_t trials[3];     /* those that `detail` names, in order; 0 ends a shorter list */
    uint64_t right_digest; /* 0 while no two trials agree */
    const struct first_trial *withdrawn; /* or NULL; it lasts until the next call */
    bool is_uncompared;                  /* it repeats an earlier trial, but has no class */
};

/* It fails the trial, with a reason, if x differs from the right one or, while that is unknown,
 * from that of every earlier trial. A trial that has already failed is left out. */
struct x_comparison repeats_compare(struct repeats *repeats, int64_t number, int64_t index,
                                    struct trial_record *record);

/* Whether its trials have differed, and no two have agreed yet. */
bool class_is_unsettled(const struct class_history *history);

/* Whether its first trial still counts as a good one. */
bool first_trial_stands(const struct class_history *history);

/* Gives each unsettled class once, and then NULL. */
const struct class_history *repeats_next_retest(struct repeats *repeats);

/* The `mismatch` record of a comparison that has a detail. The caller frees it. */
char *mismatch_json_line(const struct x_comparison *comparison, uint64_t x_class);

void repeats_free(struct repeats *repeats);

#endif
