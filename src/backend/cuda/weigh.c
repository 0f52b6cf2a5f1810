/* The guard's weighted sums. Only vectors cross the bus. */
#include "module.h"

static void *upload(const struct device *device, cudaStream_t stream, const void *host,
                    int64_t count, size_t size)
{
    enqueue_bytes(stream, host, twin_of(device, host), count * (int64_t)size);
    return twin_of(device, host);
}

void enqueue_weighing(const struct device *device, struct lane lane, struct weighing weighing)
{
    cudaStream_t stream = lane.stream;
    struct view a = weighing.a;
    if (a.rows == 0 || a.columns == 0)
        return;
    mark(device, lane, PART_GUARD);
    struct weighing twin = {.a = a};
    twin.sums = upload(device, stream, weighing.sums, a.rows, sizeof *twin.sums);
    twin.weights = upload(device, stream, weighing.weights, a.columns, sizeof *twin.weights);
    if (weighing.firsts)
        twin.firsts = upload(device, stream, weighing.firsts, a.rows, sizeof *twin.firsts);
    enqueue_task(stream, (struct task){TASK_WEIGH, 1, a.rows * WEIGHERS_PER_ROW, .weighing = twin});
    enqueue_bytes(stream, twin.sums, weighing.sums, a.rows * (int64_t)sizeof *twin.sums);
}

void cuda_weigh(struct device *device, int slot, struct weighing weighing)
{
    enqueue_weighing(device, gpu.slots[slot], weighing);
    occupy(device, slot, gpu.slots[slot]);
}

void cuda_weigh_panel(struct device *device, int slot, struct panel_weighing weighing)
{
    cudaStream_t stream = gpu.slots[slot].stream;
    struct panel_weighing twin = weighing;
    twin.l.data = twin_of(device, weighing.l.data);
    twin.x = upload(device, stream, weighing.x, twin.l.columns, sizeof *twin.x);
    twin.products = twin_of(device, weighing.products);
    wait_for_panel(device, stream, weighing.panel);
    mark(device, gpu.slots[slot], PART_GUARD);
    enqueue_task(stream, (struct task){TASK_WEIGH_PANEL, 1, twin.l.rows, .panel = twin});
    enqueue_bytes(stream, twin.products, weighing.products,
                  twin.l.rows * (int64_t)sizeof *twin.products);
    occupy(device, slot, gpu.slots[slot]);
}
