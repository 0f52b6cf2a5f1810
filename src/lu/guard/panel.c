/* The panel's own check: P A w = L (U11 w). A wrong L would pass the others, since it is applied
 * to the matrix and to the predictions alike. P A w travels with the panel, so every rank checks
 * the very copy of L that it has used, once it has finished with it. */
#include "guard.h"

/* The local rows from the diagonal down. */
static struct span rows_of_panel(const struct lu *lu, int64_t k)
{
    return local_span(lu->rows, span(panel_columns(lu, k).begin, lu->n));
}

void guard_checksum_panel(struct lu *lu, const struct panel *panel)
{
    if (!lu->guard)
        return;
    struct span rows = rows_of_panel(lu, panel->step);
    struct span columns = local_span(lu->columns, panel_columns(lu, panel->step));
    guard_checksum_rows(
        lu, (struct checksum_args){block(lu->a, rows, columns), lu->guard->weights + columns.begin,
                                   NULL, guard_step_of(lu, panel->step)->panel + rows.begin});
}

/* Swaps the predictions as the pivots swap their rows. */
static void swap_sums(struct lu *lu, struct panel *panel)
{
    enum { DOUBLES = sizeof(struct prediction) / sizeof(double) };
    struct guard *guard = lu->guard;
    int64_t width = panel->l11.rows;
    plan_rows(lu, panel, panel->header->pivot_rows);
    for (int64_t i = 0; i < 2 * width; i++)
        if (panel->plan.gathered[i] != NO_ROW)
            guard->staged[i] = guard->moving[panel->plan.gathered[i]];
    update_exchange(lu, panel, (struct view){(double *)guard->staged, 2 * width, DOUBLES, DOUBLES});
    guard_swap(panel, guard->moving, guard->staged, panel->sums);
    memcpy(panel->sums + width, guard->moving + (lu->a.rows - panel->l21.rows),
           (size_t)panel->l21.rows * sizeof *panel->sums);
}

void guard_attach_checksums(struct lu *lu, struct panel *panel)
{
    if (!lu->guard)
        return;
    int64_t width = panel->l11.rows;
    const struct row_checksum *sums = guard_step_of(lu, panel->step)->panel;
    for (int64_t i = rows_of_panel(lu, panel->step).begin; i < lu->a.rows; i++)
        lu->guard->moving[i] = predict(sums[i], width);
    swap_sums(lu, panel);
    int64_t *pivot_rows = panel->header->pivot_rows;
    for (int64_t i = width; i < GUARDED_PIVOT_COPIES * width; i++)
        pivot_rows[i] = pivot_rows[i % width];
}

const int64_t *guard_pivot_rows(const struct lu *lu, const struct panel *panel)
{
    const int64_t *copies = panel->header->pivot_rows, width = panel->l11.rows;
    if (!lu->guard)
        return copies;
    int64_t *rows = guard_step_of(lu, panel->step)->pivot_rows;
    for (int64_t i = 0; i < width; i++) {
        int64_t own = panel_columns(lu, panel->step).begin + i;
        int64_t row = (int64_t)majority((uint64_t)copies[i], (uint64_t)copies[width + i],
                                        (uint64_t)copies[2 * width + i]);
        rows[i] = row >= own && row < lu->n ? row : own;
    }
    return rows;
}

/* ---- The check ---- */

static void add_multiple(struct row_checksum *total, double factor, struct row_checksum term)
{
    total->sum += factor * term.sum;
    total->size += fabs(factor) * term.size;
}

/* A column at a time: x = [U12 w, U11 w], and then L11 x. */
static void apply_diagonal_block(struct guard *guard, struct packed_panel block,
                                 int64_t first_column, const struct row_checksum *u)
{
    for (int64_t j = 0; j < block.columns; j++) {
        double weight = guard_weight(first_column + j);
        guard->x[j] = (struct checksum_pair){{[OF_U12] = u[j]}};
        for (int64_t i = 0; i <= j; i++)
            add_multiple(&guard->x[i].of[OF_U11], *packed_entry(block, i, j),
                         (struct row_checksum){weight, fabs(weight)});
    }
    memcpy(guard->top_products, guard->x, (size_t)block.rows * sizeof *guard->x);
    for (int64_t j = 0; j < block.columns; j++) {
        for (int64_t i = j + 1; i < block.rows; i++) {
            double l = *packed_entry(block, i, j);
            add_multiple(&guard->top_products[i].of[OF_U12], l, guard->x[j].of[OF_U12]);
            add_multiple(&guard->top_products[i].of[OF_U11], l, guard->x[j].of[OF_U11]);
        }
    }
}

/* The reciprocal of a subnormal pivot may be infinite. */
static bool has_bounded_pivots(const struct panel *panel)
{
    for (int64_t i = 0; i < panel->l11.rows; i++)
        if (!is_bounded(panel->sums[i]) ||
            fpclassify(*packed_entry(panel->l11, i, i)) == FP_SUBNORMAL)
            return false;
    return true;
}

/* Up to three other ranks are suspect for row i. The row may have begun in the diagonal block. The
 * rank that last held it eliminated it. It came here from this process row's owner of the panel. */
static void note_bad_row(struct lu *lu, const struct panel *panel, int64_t i,
                         struct failed_check check)
{
    const int64_t *pivot_rows = guard_step_of(lu, panel->step)->pivot_rows;
    int64_t width = panel->l11.rows;
    int column = panel_owner(lu, lu->columns, panel->step);
    check.row = i < width ? pivot_rows[i]
                          : global_index(lu->rows, lu->a.rows - panel->l21.rows + i - width);
    add_suspect(&check, rank_at(lu, owner_of(lu->rows, check.row), column));
    add_suspect(&check, rank_at(lu, lu->rows.me, column));
    for (int64_t j = 0; j < min64(i, width); j++)
        if (pivot_rows[j] == check.row)
            add_suspect(&check, rank_at(lu, panel_owner(lu, lu->rows, panel->step), column));
    guard_note(lu, check);
}

bool guard_apply_panel(struct lu *lu, const struct panel *panel)
{
    struct guard *guard = lu->guard;
    int64_t width = panel->l11.rows;
    lu->exchange_ops->fetch_l11(lu, panel);
    double start = clock_seconds();
    apply_diagonal_block(guard, panel->l11, panel_columns(lu, panel->step).begin,
                         guard_step_of(lu, panel->step)->u);
    memset(guard->products, 0, (size_t)panel->l21.rows * sizeof *guard->products);
    team_timer_add(lu->team, 0, PHASE_GUARD, start);
    lu->backend->checksum_panel(
        lu->device, LOOKAHEAD_SLOT,
        (struct panel_checksum_args){panel->l21, guard->x, guard->products, panel - lu->panels});
    guard_await_lookahead_slot(lu);

    start = clock_seconds();
    bool bounded = has_bounded_pivots(panel);
    double underflow = 0; /* what an entry of L can lose, times U11 */
    for (int64_t i = 0; i < width; i++)
        underflow += DBL_MIN * guard->x[i].of[OF_U11].size;
    for (int64_t i = 0; i < width + panel->l21.rows; i++) {
        struct row_checksum product =
            (i < width ? guard->top_products[i] : guard->products[i - width]).of[OF_U11];
        struct prediction row = panel->sums[i];
        /* The tolerance covers the rounding in A w, in L U, in U11 w and in L times that. */
        struct failed_check check = {
            FAULT_PANEL, PHASE_PANEL, panel->step, .difference = product.sum - row.sum,
            .tolerance = row.error + rounding(3 * width + 2, product.size) + underflow};
        if (is_beyond(check.difference, check.tolerance, bounded && is_bounded(row)))
            note_bad_row(lu, panel, i, check);
    }
    team_timer_add(lu->team, 0, PHASE_GUARD, start);
    return bounded;
}
