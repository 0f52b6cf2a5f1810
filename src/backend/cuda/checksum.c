/* The guard's checksums. Only vectors cross the bus. */
#include "module.h"

static void *upload(const struct device *device, cudaStream_t stream, const void *host,
                    int64_t count, size_t size)
{
    enqueue_bytes(stream, host, mirror_of(device, host), count * (int64_t)size);
    return mirror_of(device, host);
}

void enqueue_checksums(const struct device *device, struct gpu_stream stream,
                       struct checksum_args args)
{
    struct view a = args.a;
    if (a.rows == 0 || a.columns == 0)
        return;
    mark(device, stream, PART_GUARD);
    struct checksum_args mirror = {.a = a};
    mirror.sums = upload(device, stream.cuda, args.sums, a.rows, sizeof *mirror.sums);
    mirror.weights = upload(device, stream.cuda, args.weights, a.columns, sizeof *mirror.weights);
    if (args.firsts)
        mirror.firsts = upload(device, stream.cuda, args.firsts, a.rows, sizeof *mirror.firsts);
    enqueue_task(stream.cuda, (struct gpu_task){TASK_CHECKSUM_ROWS, 1, a.rows * THREADS_PER_ROW,
                                                .checksum_args = mirror});
    enqueue_bytes(stream.cuda, mirror.sums, args.sums, a.rows * (int64_t)sizeof *mirror.sums);
}

void cuda_checksum_rows(struct device *device, int slot, struct checksum_args args)
{
    enqueue_checksums(device, gpu.slot_streams[slot], args);
    occupy(device, slot, gpu.slot_streams[slot]);
}

void cuda_checksum_panel(struct device *device, int slot, struct panel_checksum_args args)
{
    cudaStream_t stream = gpu.slot_streams[slot].cuda;
    struct panel_checksum_args mirror = args;
    mirror.l.data = mirror_of(device, args.l.data);
    mirror.x = upload(device, stream, args.x, mirror.l.columns, sizeof *mirror.x);
    mirror.products = mirror_of(device, args.products);
    wait_for_panel(device, stream, args.panel);
    mark(device, gpu.slot_streams[slot], PART_GUARD);
    enqueue_task(stream, (struct gpu_task){TASK_CHECKSUM_PANEL, 1, mirror.l.rows, .panel = mirror});
    enqueue_bytes(stream, mirror.products, args.products,
                  mirror.l.rows * (int64_t)sizeof *mirror.products);
    occupy(device, slot, gpu.slot_streams[slot]);
}
