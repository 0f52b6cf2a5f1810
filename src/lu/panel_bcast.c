/* A panel's life: factorised by one process column, broadcast along the rows, and retired. */
#include "solver.h"

void factor_and_send(struct lu *lu, int64_t k)
{
    if (!has_panel(lu, k))
        return;
    struct panel *panel = panel_of(lu, k);
    int64_t bytes = panel_lay_out(lu, k, panel);
    int me = after_owner(lu, lu->columns, k);
    if (me == 0) {
        update_await(lu, k - 1, panel_columns(lu, k));
        guard_checksum_panel(lu, panel);
        lu->panel_ops->factor(lu, panel);
        guard_attach_checksums(lu, panel);
    }
    guard_timer_flush(lu);
    double start = clock_seconds();
    panel->broadcast = (struct transfer){
        .route = route_of_broadcast(lu->shape.variant.broadcast, lu->columns.size, me, bytes),
        .comm = lu->grid->row,
        .root = panel_owner(lu, lu->columns, k),
        .tag = FIRST_FREE_TAG + (int)(k % (LAST_TAG - FIRST_FREE_TAG)),
        .kind = TRAFFIC_BROADCAST,
        .data = panel->header,
        .units = bytes / (int64_t)sizeof(double),
        .unit_bytes = sizeof(double),
        .checksum_error = guard_checksum_error(lu, k)};
    if (lu->columns.size > 1) /* The red zones within the message are sent too. */
        UNPOISON(panel->header, bytes);
    transfer_start(&panel->broadcast);
    lu->panels_begun = k + 1;
    team_timer_add(lu->team, 0, PHASE_BROADCAST, start + guard_timer_flush(lu));
}

bool panel_bcast_advance(struct lu *lu)
{
    bool moved = false;
    for (int64_t k = lu->panels_sent; k < lu->panels_begun; k++) {
        struct panel *panel = panel_of(lu, k);
        moved |= transfer_advance(&panel->broadcast);
        if (!panel->ready && transfer_arrived(&panel->broadcast)) {
            plan_rows(lu, panel, guard_pivot_rows(lu, panel));
            lu->panel_ops->upload(lu, panel);
            moved = panel->ready = true;
        }
        if (k == lu->panels_sent && transfer_finished(&panel->broadcast))
            lu->panels_sent++;
    }
    return moved;
}

void panel_bcast_await(struct lu *lu, int64_t k)
{
    for (struct waiting waiting = {0}; lu->panels_sent <= k;)
        comm_poll(&waiting);
}

void panel_bcast_retire(struct lu *lu, int64_t k)
{
    struct panel *panel = panel_of(lu, k);
    panel->ready = false;
    if (lu->result.breakdown < 0)
        lu->result.breakdown = panel->header->breakdown;
    if (lu->observer.panel_done)
        lu->observer.panel_done(lu->observer.context, panel_columns(lu, k));
}
