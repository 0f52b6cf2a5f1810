/* Panels, when the matrix is in a device's own memory. The urgent slot is free here, since the
 * panel's columns are up to date. */
#include "solver.h"

#include <math.h>

/* LAPACK's pivots become global rows. One that is out of range, as a column of NaN might give,
 * must not move anything. */
static void fill_header(struct panel_header *header, struct span columns, int64_t n,
                        const double *diagonal)
{
    header->breakdown = -1;
    for (int64_t j = 0; j < length(columns); j++) {
        int64_t own = columns.begin + j, row = columns.begin + header->pivot_rows[j] - 1;
        bool in_range = row >= own && row < n;
        header->pivot_rows[j] = in_range ? row : own;
        if (header->breakdown < 0 && !(in_range && diagonal[j] != 0 && isfinite(diagonal[j])))
            header->breakdown = own;
    }
}

static void fetch_diagonal_block(const struct lu *lu, struct view from, struct packed_panel to)
{
    struct view host = block(lu->diagonal, span(0, from.rows), span(0, from.columns));
    lu->backend->copy(lu->device, from, host);
    lu->backend->pack_panel(lu->device, host, to);
}

void offload_factor(struct lu *lu, struct panel *panel)
{
    const struct offload *offload = lu->backend->offload;
    struct span columns = panel_columns(lu, panel->step), local = local_span(lu->columns, columns);
    if (lu_offloads_panels(&lu->shape)) {
        offload->factorise(
            lu->device, LOOKAHEAD_SLOT,
            (struct factorisation){.a = block(lu->a, span(columns.begin, lu->n), local),
                                   .l11 = panel->l11,
                                   .l21 = panel->l21,
                                   .pivots = panel->header->pivot_rows,
                                   .diagonal = lu->diagonal.data,
                                   .fetches = lu->columns.size > 1});
        lu_await_slot(lu->backend, lu->device, LOOKAHEAD_SLOT);
        fill_header(panel->header, columns, lu->n, lu->diagonal.data);
        if (lu->guard && lu->columns.size == 1)
            fetch_diagonal_block(lu, block(lu->a, columns, local), panel->l11);
    } else {
        struct span below = span(lu->a.rows - panel->l21.rows, lu->a.rows);
        offload->fetch(lu->device, LOOKAHEAD_SLOT, block(lu->a, below, local), panel->l21);
        lu_await_slot(lu->backend, lu->device, LOOKAHEAD_SLOT);
        panel_factor(lu, panel);
    }
}

/* In memory the row plan comes first, then the header, then the tiles. */
void offload_upload_panel(const struct lu *lu, const struct panel *panel)
{
    bool needed = lu->guard || length(local_span(lu->columns, columns_after(lu, panel->step))) > 0;
    bool has_tiles =
        lu_offloads_panels(&lu->shape) && after_owner(lu, lu->columns, panel->step) == 0;
    const char *begin = (const char *)panel->plan.moves;
    const char *end = has_tiles ? (const char *)panel->header
                                : (const char *)(panel->all.data + packed_extent(panel->all));
    lu->backend->offload->upload_panel(lu->device, panel - lu->panels, begin,
                                       needed ? end - begin : 0);
}
