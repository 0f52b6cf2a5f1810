/* Waiting for a device, in and outside a solve. */
#include "solver.h"

#include "comm/stop.h"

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
