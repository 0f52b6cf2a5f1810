/* The guard's weighted sums. Only vectors cross the bus. */
#include "module.h"

static void *upload(const struct device *device, cudaStream_t stream, const void *host,
                    int64_t count, size_t size)
{
    enqueue_bytes(stream, host, twin_of(device, host), count * (int64_t)size);
    return twin_of(device, host);
}

void enqueue_weighing(const struct device *device, struct lane lane,
                      struct checksum_args checksum_args)
{
    cudaStream_t stream = lane.stream;
    struct view a = checksum_args.a;
    if (a.rows == 0 || a.columns == 0)
        return;
    mark(device, lane, PART_GUARD);
    struct checksum_args twin = {.a = a};
    twin.sums = upload(device, stream, checksum_args.sums, a.rows, sizeof *twin.sums);
    twin.weights = upload(device, stream, checksum_args.weights, a.columns, sizeof *twin.weights);
    if (checksum_args.firsts)
        twin.firsts = upload(device, stream, checksum_args.firsts, a.rows, sizeof *twin.firsts);
    enqueue_task(stream, (struct task){TASK_CHECKSUM_ROWS, 1, a.rows * WEIGHERS_PER_ROW,
                                       .checksum_args = twin});
    enqueue_bytes(stream, twin.sums, checksum_args.sums, a.rows * (int64_t)sizeof *twin.sums);
}

void cuda_checksum_rows(struct device *device, int slot, struct checksum_args checksum_args)
{
    enqueue_weighing(device, gpu.slots[slot], checksum_args);
    occupy(device, slot, gpu.slots[slot]);
}

void cuda_checksum_panel(struct device *device, int slot, struct panel_checksum_args checksum_args)
{
    cudaStream_t stream = gpu.slots[slot].stream;
    struct panel_checksum_args twin = checksum_args;
    twin.l.data = twin_of(device, checksum_args.l.data);
    twin.x = upload(device, stream, checksum_args.x, twin.l.columns, sizeof *twin.x);
    twin.products = twin_of(device, checksum_args.products);
    wait_for_panel(device, stream, checksum_args.panel);
    mark(device, gpu.slots[slot], PART_GUARD);
    enqueue_task(stream, (struct task){TASK_CHECKSUM_PANEL, 1, twin.l.rows, .panel = twin});
    enqueue_bytes(stream, twin.products, checksum_args.products,
                  twin.l.rows * (int64_t)sizeof *twin.products);
    occupy(device, slot, gpu.slots[slot]);
}
