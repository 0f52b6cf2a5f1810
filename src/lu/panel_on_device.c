/* A panel on the devices of the process column. The hosts see only the pivot rows.
 *
 * A leaf is right-looking, so one launch can swap a pivot in, eliminate with it, and search the
 * next column. A pivot therefore stays pending until the operation after it is known. */
#include "panel.h"

#include <math.h>

struct panel_work {
    struct lu *lu;
    struct panel *panel;
    const struct panel_routines *routines;
    struct device_panel operands;
    struct leaf_args pending; /* nothing, if it has no pivot row */
};

static void launch(struct panel_work *work, struct span columns)
{
    work->pending.columns = columns;
    work->routines->leaf(work->lu->device, &work->operands, work->pending);
    work->pending = (struct leaf_args){0};
}

static void swap_in_pending(struct panel_work *work)
{
    if (work->pending.pivot)
        launch(work, work->pending.columns);
}

static void eliminate(void *context, struct span done, struct span columns)
{
    struct panel_work *work = context;
    if (work->pending.pivot && length(done) <= 1 && length(columns) <= MAX_LEAF) {
        launch(work, columns);
        return;
    }
    swap_in_pending(work);
    if (length(done) > 0)
        work->routines->gemm(work->lu->device, &work->operands, done, columns);
    launch(work, span(columns.begin, columns.begin + 1));
}

static void pivot(void *context, int64_t j)
{
    struct panel_work *work = context;
    struct lu *lu = work->lu;
    int64_t width = work->panel->l11.rows;
    struct pivot_candidate *pivot = lu->pivot_candidates[0];
    lu_await_slot(lu->backend, lu->device, LOOKAHEAD_SLOT);
    struct amax best = work->routines->candidate(lu->device, &work->operands, pivot->entries);
    /* A faulty device must give a wrong x, and not a row that does not exist. */
    if (work->operands.unpivoted ||
        !(best.magnitude > 0 && best.row >= j && best.row < width + work->panel->l21.rows))
        best = (struct amax){0, j};
    pivot->magnitude = best.magnitude;
    pivot->row = global_row(lu, work->panel, width, best.row);
    if (work->operands.unpivoted)
        pivot->magnitude = fabs(pivot->entries[j]);
    else
        pivot = pivot_allreduce(pivot, lu->pivot_candidates[1], width,
                                guard_checksum_error(lu, work->panel->step), lu->grid->column);
    work->pending = (struct leaf_args){span(j + 1, j + 1), pivot->entries,
                                       panel_row(lu, work->panel, width, pivot->row),
                                       record_pivot(lu, work->panel, j, pivot)};
}

static void trsm(void *context, struct span rows, struct span columns, int64_t from)
{
    struct panel_work *work = context;
    if (rows.end - from == 1) /* That row of U is the pivot row as it came. */
        return;
    swap_in_pending(work);
    work->routines->trsm(work->lu->device, &work->operands, rows, columns, from);
}

struct device_panel panel_begin_on_device(struct lu *lu, const struct panel *panel)
{
    struct span all = span(0, panel->l11.rows);
    struct device_panel operands = {diagonal_block(lu, panel),
                                    rows_below(lu, panel),
                                    block(lu->diagonal, all, all),
                                    panel->l11,
                                    panel->l21,
                                    lu->shape.pivoting == PIVOT_NONE};
    lu->backend->offload->panel->read_diagonal(lu->device, &operands);
    lu_await_slot(lu->backend, lu->device, LOOKAHEAD_SLOT);
    share_diagonal(lu, panel->step, operands.finished, lu->device_memory);
    return operands;
}

void panel_getrf_on_device(struct lu *lu, struct panel *panel)
{
    struct panel_work work = {lu, panel, lu->backend->offload->panel,
                              .operands = panel_begin_on_device(lu, panel)};
    struct variant variant = lu->shape.variant;
    variant.pfact = ORDER_RIGHT;
    variant.nbmin = lu->shape.gpu.settings[GPU_LEAF];

    panel->header->breakdown = -1;
    work.routines->begin(lu->device, &work.operands);
    panel_recurse((struct panel_steps){eliminate, pivot, trsm, &work}, &variant, panel->l11.rows);
    work.routines->end(lu->device, &work.operands);
    lu_await_slot(lu->backend, lu->device, LOOKAHEAD_SLOT);
}
