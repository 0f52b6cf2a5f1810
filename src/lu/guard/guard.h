/* The guard is algorithm-based fault tolerance (ABFT) that detects errors and does not correct
 * them. doc/internals/guard.md explains the method and derives the bounds.
 *
 * For each of its rows, a rank predicts the checksum, a weighted sum of its own columns. Every few
 * steps a scan computes the checksums afresh and compares them. Rows from other ranks are summed as
 * they arrive and taken as given, so damage shows only on the rank where it was done. */
#ifndef SHAKEDOWN_LU_GUARD_GUARD_H
#define SHAKEDOWN_LU_GUARD_GUARD_H

#include "../solver.h"

#include <float.h>
#include <math.h>

enum { STEPS_PER_SCAN = 8 };

/* A row's expected checksum. `size` bounds the sum of magnitudes, and `error` the rounding so
 * far. */
struct prediction {
    double sum, size, error;
};

/* L is applied to two vectors, U12 w and U11 w. */
enum { OF_U12, OF_U11 };

/* What is collected while one panel is under way. */
struct guard_step {
    struct checksum_error checksum_error;
    int64_t *pivot_rows;          /* by majority */
    struct row_checksum *panel;   /* by local row: the panel's columns, before it was factorised */
    struct row_checksum *staged;  /* the rows that were exchanged */
    struct row_checksum *u;       /* U12 */
    struct row_checksum *scanned; /* by local row, after the update */
};

/* The suspects are ranks of grid->all. */
struct failed_check {
    enum fault_cause cause;
    enum phase phase;
    int64_t step, row; /* global */
    double difference, tolerance;
    int suspect_count, suspects[4];
};

struct guard {
    struct guard_step *steps; /* depth + 1, used in turn */
    double *weights;          /* by local column */
    int64_t *diagonal;        /* by local row: the local column at which U begins */
    struct prediction *rows;  /* by local row */

    struct prediction *top, *staged, *moving;
    struct row_checksum *row_sums[SLOTS], *u_sums[SLOTS], *staged_sums[SLOTS];
    struct checksum_pair *x, *top_products, *products;

    struct failed_check best;        /* the one that best explains the fault */
    struct failed_check before_halt; /* the best of those before any rank could drop work */
    double pending_seconds;
};

static inline struct guard_step *guard_step_of(const struct lu *lu, int64_t k)
{
    return &lu->guard->steps[k % (lu->depth + 1)];
}

/* The last step's scan is left until after the back substitution. */
static inline bool scans_after(const struct lu *lu, int64_t k)
{
    return (k + 1) % STEPS_PER_SCAN == 0 && panel_columns(lu, k).end < lu->n;
}

/* A bound on the error of so many successive roundings, doubled for the terms of higher order. */
static inline double rounding(int64_t roundings, double size)
{
    return (double)roundings * (DBL_EPSILON * size + DBL_MIN);
}

static inline struct prediction predict(struct row_checksum row, int64_t columns)
{
    return (struct prediction){row.sum, row.size, rounding(columns, row.size)};
}

/* Arithmetic on a bounded row yields no infinity and no NaN. The sum is tested too, because a
 * kernel may leave a NaN out of the size. */
static inline bool is_bounded(struct prediction row)
{
    return row.size < 1e100 && isfinite(row.sum);
}

/* ---- guard.c ---- */

/* The weight of a global column. It has either sign, and a magnitude from 1/2 to 1. */
double guard_weight(int64_t column);

/* These use the look-ahead slot. guard_checksum_rows needs it to be free, and waits for the
 * sums. */
void guard_checksum_rows(struct lu *lu, struct checksum_args args);
void guard_await_lookahead_slot(struct lu *lu);

/* Applies the panel's row moves to predictions. `top` gets those of the rows of U12. */
void guard_swap(const struct panel *panel, struct prediction *rows, const struct prediction *staged,
                struct prediction *top);

/* ---- panel.c ---- */

/* Fills the guard's x, top_products and products, and checks P A w = L (U11 w). It returns false if
 * L11 is not bounded, so that an infinity or a NaN in later checks proves nothing. */
bool guard_apply_panel(struct lu *lu, const struct panel *panel);

/* ---- verdict.c ---- */

/* Whether the difference is more than rounding explains. If it or the tolerance is not finite, that
 * counts only if the inputs were bounded. */
bool is_beyond(double difference, double tolerance, bool bounded);

int rank_at(const struct lu *lu, int process_row, int process_column);
void add_suspect(struct failed_check *check, int rank);

/* Adds this rank to the suspects and raises a halt. It keeps the check if that explains the fault
 * better than those before it. */
void guard_note(struct lu *lu, struct failed_check check);
void guard_note_checksums(struct lu *lu, int64_t k);

/* All ranks call this, and get the fault from the failed check that explains it best. */
struct fault guard_agree(struct lu *lu);

#endif
