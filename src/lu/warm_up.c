/* Some steps of a solve, untimed, so that a GPU's libraries load the kernels that it will use. */
#include "solver.h"

#include "comm/stop.h"

/* Libraries choose kernels by the power of two that a size is near, so the height falls by at most
 * a third from one of these steps to the next. Both sides of a change of width are among them. */
static int64_t next_to_warm(const struct lu *lu, int64_t k, int64_t order)
{
    struct span columns = panel_columns(lu, k);
    int64_t min_height = max64((lu->n - columns.begin) * 2 / 3, order), next = k + 1;
    while (length(panel_columns(lu, next + 1)) == length(columns) &&
           length(panel_columns(lu, next)) == length(columns) &&
           lu->n - panel_columns(lu, next + 1).begin >= min_height)
        next++;
    return next;
}

/* Each process loads its own kernels, but owns only some of the steps that lu_warm_up runs. So it
 * also factorises its own panels, without sending them. It skips a panel whose height is within a
 * fifth of the last one's. */
void warm_up_own_panels(struct lu *lu)
{
    int64_t last_height = 0, last_width = 0;
    for (int64_t k = 0; lu->columns.size > 1 && has_panel(lu, k); k++) {
        struct span columns = panel_columns(lu, k);
        int64_t height = lu->n - columns.begin;
        bool is_new = length(columns) != last_width || height <= last_height * 4 / 5;
        if (is_new && after_owner(lu, lu->columns, k) == 0) {
            if (!comm_all(!stop_cause(), lu->grid->column))
                return;
            comm_note_step(ACTIVITY_FACTORISE, k);
            panel_lay_out(lu, k, lu->panels);
            lu->panel_ops->factor(lu, lu->panels);
            last_height = height;
            last_width = length(columns);
        }
    }
}

/* The refinement solves with both triangles. Its product with A needs no warm-up, since it is part
 * of the GPU kernel that generated the matrix. */
static void warm_up_getrs(struct lu *lu)
{
    double *b = allocate(lu->a.rows + lu->a.columns, sizeof *b);
    lu_getrs(lu, b, b + lu->a.rows);
    free(b);
}

/* Some steps are left out, so the numbers are wrong, and the guard must be off. */
void lu_warm_up(struct lu *lu, int64_t order)
{
    struct guard *guard = lu->guard;
    lu->guard = NULL;
    lu_begin(lu);
    lu->panel_ops->warm_up(lu);
    for (int64_t k = 0; has_panel(lu, k); k = next_to_warm(lu, k, order)) {
        int64_t last_ahead = min64(k + lu->depth, lu->panel_count - 1);
        comm_note_step(ACTIVITY_FACTORISE, k);
        lu->panels_begun = lu->panels_sent = k;
        factor_and_send(lu, k);
        update_begin(lu, k, columns_after(lu, last_ahead), TRAILING);
        for (int64_t j = k + 1; j <= last_ahead; j++)
            update_begin(lu, k, panel_columns(lu, j), LOOKAHEAD);
        update_end(lu, k);
    }
    (lu->shape.pivoting == PIVOT_NONE ? warm_up_getrs : back_substitute)(lu);
    lu_end();
    memset(lu->y, 0, (size_t)lu->a.rows * sizeof *lu->y);
    memset(lu->x, 0, (size_t)lu->a.columns * sizeof *lu->x);
    lu->panels_begun = lu->panels_sent = 0;
    lu->guard = guard;
}
