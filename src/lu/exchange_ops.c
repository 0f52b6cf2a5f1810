/* How a panel and the swapped rows are exchanged, when they are in the host's memory and when they
 * are in a device's. */
#include "solver.h"

/* Starts broadcast number `part` of the panel. AddressSanitizer's red zones within the range are
 * sent too. */
static void start_broadcast(const struct lu *lu, struct panel *panel, int part, void *begin,
                            const void *end, struct device_memory *memory)
{
    const int parts = COUNT_OF(panel->broadcasts);
    int64_t k = panel->step, bytes = (const char *)end - (char *)begin;
    panel->broadcasts[part] = (struct transfer){
        .route = route_of_broadcast(lu->shape.variant.broadcast, lu->columns.size,
                                    after_owner(lu, lu->columns, k), bytes),
        .comm = lu->grid->row,
        .root = panel_owner(lu, lu->columns, k),
        .tag = FIRST_FREE_TAG + (int)((k * parts + part) % (LAST_TAG - FIRST_FREE_TAG)),
        .kind = TRAFFIC_BROADCAST,
        .data = begin,
        .memory = memory,
        .units = bytes / (int64_t)sizeof(double),
        .unit_bytes = sizeof(double),
        .checksum_error = guard_checksum_error(lu, k)};
    if (lu->columns.size > 1)
        UNPOISON(begin, bytes);
    transfer_start(&panel->broadcasts[part]);
}

static const void *end_of(const struct panel *panel)
{
    return panel->all.data + packed_extent(panel->all);
}

/* ---- In the host's memory ---- */

static void broadcast_whole(struct lu *lu, struct panel *panel)
{
    start_broadcast(lu, panel, 0, panel->header, end_of(panel), NULL);
}

static void leave_in_place(const struct lu *lu, const struct panel *panel)
{
    (void)lu, (void)panel;
}

static void sum_on_host(const struct lu *lu, struct update *update, struct row_checksum *sums)
{
    lu->shape.kernel->checksum_rows(update->staged, update->weights, sums);
}

const struct exchange_ops host_exchange = {broadcast_whole, leave_in_place, leave_in_place,
                                           sum_on_host};

/* ---- In a device's memory ---- */

/* The hosts need the pivots, to plan the swaps. */
static void broadcast_apart(struct lu *lu, struct panel *panel)
{
    start_broadcast(lu, panel, 0, panel->header, panel->all.data, NULL);
    start_broadcast(lu, panel, 1, panel->all.data, end_of(panel), lu->device_memory);
}

/* The plan lies just before the header, and is copied as one range. Only an update waits for the
 * copy. If none follows, the copy could still be under way when the panel's memory is used again,
 * so it is left out. */
static void upload_plan(const struct lu *lu, const struct panel *panel)
{
    bool needed =
        lu->guard || length(local_span(lu->columns, updated_columns(lu, panel->step))) > 0;
    int64_t bytes = needed ? (const char *)panel->header - (const char *)panel->plan.moves : 0;
    UNPOISON(panel->plan.moves, bytes);
    lu->backend->offload->upload_panel(lu->device, panel - lu->panels, panel->plan.moves, bytes);
}

static void fetch_l11(const struct lu *lu, const struct panel *panel)
{
    struct view host = transposed_view(panel->l11), mirror = host;
    mirror.data = lu->backend->offload->mirror_of(lu->device, host.data);
    lu->backend->copy(lu->device, mirror, host);
}

static void sum_on_device(const struct lu *lu, struct update *update, struct row_checksum *sums)
{
    (void)lu;
    update->staged_sums = sums;
}

const struct exchange_ops device_exchange = {broadcast_apart, upload_plan, fetch_l11,
                                             sum_on_device};
