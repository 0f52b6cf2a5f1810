/* Waiting: the hooks that move a solve along during every wait, and the wait for a device. */
#include "solver.h"

#include "comm/stop.h"

/* ---- The hooks of comm_poll ---- */

/* MPI may copy one message while it is asked about another, so a pass is timed as a whole. */
static bool advance(void *context)
{
    struct lu *lu = context;
    /* After a signal, the work under way is dropped, once all ranks have agreed to stop. After a
     * halt by the guard it is finished, because the guard needs its last checks. */
    if (halt_forbids(lu->widths.count - 1) && stop_cause())
        lu->dropped_work = lu->backend->abandon(lu->device);
    guard_timer_flush(lu);
    double start = team_poll_monitor(lu->team, 0);
    bool broadcast = panel_bcast_advance(lu), swapped = update_advance(lu);
    if (broadcast || swapped)
        team_timer_add(lu->team, 0, broadcast ? PHASE_BROADCAST : PHASE_SWAP,
                       start + guard_timer_flush(lu));
    return broadcast || swapped;
}

static bool work(void *context)
{
    struct lu *lu = context;
    return lu->backend->help(lu->device);
}

static bool is_busy(void *context)
{
    const struct lu *lu = context;
    for (int slot = 0; slot < SLOTS; slot++)
        if (!lu->backend->finished(lu->device, slot))
            return true;
    return false;
}

void lu_begin(struct lu *lu)
{
    comm_set_progress_hooks((struct progress_hooks){advance, work, lu, is_busy});
}

void lu_end(void)
{
    comm_set_progress_hooks((struct progress_hooks){0});
}

/* ---- Waiting for a slot, in or outside a solve ---- */

static bool await_slot(const struct backend *backend, struct device *device, int slot,
                       bool may_stop)
{
    bool abandoned = false;
    comm_heartbeat();
    for (struct waiting waiting = {.for_device = true}; !backend->finished(device, slot);) {
        if (may_stop && !abandoned && stop_cause())
            abandoned = backend->abandon(device);
        if (backend->help(device))
            comm_heartbeat();
        else
            comm_poll(&waiting);
    }
    return !abandoned;
}

void lu_await_slot(const struct backend *backend, struct device *device, int slot)
{
    await_slot(backend, device, slot, false);
}

bool lu_await_unless_stopped(const struct backend *backend, struct device *device, int slot)
{
    return await_slot(backend, device, slot, true);
}
