/* getrf on one panel by one process column, as in HPL_pdfact: what the host's form and the device's
 * have in common.
 *
 * Every rank keeps its own copy of the diagonal block's rows in front of its rows below. A swap
 * then needs only the pivot row, which arrives with the pivot search. */
#ifndef SHAKEDOWN_LU_PANEL_H
#define SHAKEDOWN_LU_PANEL_H

#include "solver.h"

/* The three operations of the recursion. Rows and columns count from the panel's first. */
struct panel_steps {
    /* As in struct elimination. A pivot for the first of `columns` follows, if there is one. */
    void (*eliminate)(void *context, struct span done, struct span columns);
    /* Settles the pivot of column j with the other ranks, and swaps it in. */
    void (*pivot)(void *context, int64_t j);
    /* Solves for U(rows, columns), from the rows of U since `from`. */
    void (*trsm)(void *context, struct span rows, struct span columns, int64_t from);
    void *context;
};

void panel_recurse(struct panel_steps steps, const struct variant *variant, int64_t width);

/* panel_l21.c: L21 = A21 / U11 on so many threads. Unless A21 is `packed` in panel->l21 already, it
 * is taken from the matrix, and L21 also takes its place there. */
void panel_solve_l21(struct lu *lu, struct panel *panel, struct view u11, int threads, bool packed);

/* The panel's diagonal block in the matrix. The view has no rows on a rank whose process row does
 * not own the block. */
struct view diagonal_block(const struct lu *lu, const struct panel *panel);

/* This rank's rows of the panel under that block, in the matrix. */
static inline struct view rows_below(const struct lu *lu, const struct panel *panel)
{
    return block(lu->a, span(lu->a.rows - panel->l21.rows, lu->a.rows),
                 local_span(lu->columns, panel_columns(lu, panel->step)));
}

/* panel_on_device.c: gives each device of the process column its copy of the diagonal block. */
struct device_panel panel_begin_on_device(struct lu *lu, const struct panel *panel);

/* Broadcasts the owner's copy of that block down the process column. */
void share_diagonal(const struct lu *lu, int64_t k, struct view diagonal,
                    struct device_memory *memory);

/* These convert between global rows and this rank's rows of a panel, in which L21 begins at
 * `first_below`. panel_row gives NO_ROW if another process row has that row. */
int64_t global_row(const struct lu *lu, const struct panel *panel, int64_t first_below,
                   int64_t row);
int64_t panel_row(const struct lu *lu, const struct panel *panel, int64_t first_below,
                  int64_t global);

/* Puts the pivot of column j in the panel's header, and returns the factor for that column. */
double record_pivot(const struct lu *lu, struct panel *panel, int64_t j,
                    const struct pivot_candidate *pivot);

#endif
