/* What the files of the guard share. doc/guard.md explains the method and derives the bounds.
 *
 * For each of its rows, a rank predicts the weighted sum of its own columns. What comes from other
 * ranks is weighed as it arrives and taken as given, so damage shows only where it was done. */
#ifndef SHAKEDOWN_LU_GUARD_GUARD_H
#define SHAKEDOWN_LU_GUARD_GUARD_H

#include "../solver.h"

#include <float.h>
#include <math.h>

enum { STEPS_PER_SWEEP = 8 };

/* What a row should weigh. `size` bounds the magnitudes in it, and `error` the rounding so far. */
struct prediction {
    double sum, size, error;
};

/* The two vectors that L is applied to. */
enum { OF_U12, OF_U11 }; /* times w */

/* What is collected while one panel is under way. */
struct guard_step {
    struct checksum_error checksum_error;
    int64_t *pivot_rows;         /* by majority */
    struct row_checksum *panel;  /* by local row: the panel's columns, before it was factorised */
    struct row_checksum *staged; /* the rows that were exchanged */
    struct row_checksum *u;      /* U12 */
    struct row_checksum *swept;  /* by local row, after the update */
};

/* A failed check. Ranks are those of grid->all. */
struct finding {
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
    struct row_checksum *row_sums[SLOTS], *u_sums[SLOTS], *staged_sums;
    struct checksum_pair *x, *top_products, *products;

    struct finding finding;     /* the one that says most */
    struct finding before_halt; /* likewise, of those made before any rank could drop work */
    double uncharged_seconds;
};

static inline struct guard_step *guard_step_of(const struct lu *lu, int64_t k)
{
    return &lu->guard->steps[k % (lu->depth + 1)];
}

/* The last step's sweep is left until after the back substitution. */
static inline bool sweeps_after(const struct lu *lu, int64_t k)
{
    return (k + 1) % STEPS_PER_SWEEP == 0 && panel_columns(lu, k).end < lu->n;
}

/* What so many roundings in a row can lose, doubled to cover the terms of higher order. */
static inline double rounding(int64_t roundings, double size)
{
    return (double)roundings * (DBL_EPSILON * size + DBL_MIN);
}

static inline struct prediction predict(struct row_checksum row, int64_t columns)
{
    return (struct prediction){row.sum, row.size, rounding(columns, row.size)};
}

/* Arithmetic on such a row yields no infinity and no NaN. A kernel's size may leave a NaN out. */
static inline bool is_bounded(struct prediction row)
{
    return row.size < 1e100 && isfinite(row.sum);
}

/* ---- guard.c ---- */

/* Of a global column: of either sign, and from 1/2 to 1 in size. */
double guard_weight(int64_t column);

/* Through the urgent slot, which must be free. */
void guard_weigh(struct lu *lu, struct checksum_args checksum_args);
void guard_await_urgent_slot(struct lu *lu);

/* The panel's row moves: `top` gets the rows of U12. */
void guard_swap(const struct panel *panel, struct prediction *rows, const struct prediction *staged,
                struct prediction *top);

/* ---- guard_panel.c ---- */

/* Fills x, top_products and products, and checks P A w = L (U11 w). False if L11 is not fit for
 * judging anything else. */
bool guard_apply_panel(struct lu *lu, const struct panel *panel);

/* ---- guard_verdict.c ---- */

/* Whether the difference is more than rounding explains. If either is not finite, that counts only
 * if the inputs were tame. */
bool is_beyond(double difference, double tolerance, bool tame);

int rank_at(const struct lu *lu, int process_row, int process_column);
void add_suspect(struct finding *finding, int rank);

/* Adds this rank to the suspects, and keeps the finding if it says more than those before it. */
void guard_note(struct lu *lu, struct finding finding);
void guard_note_checksums(struct lu *lu, int64_t k);

/* All ranks: the finding that says most, of any rank. */
struct fault guard_agree(struct lu *lu);

#endif
