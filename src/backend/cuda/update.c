/* Applying a panel. A column block's laswp and trsm run on its slot's stream, while a gemm stream
 * is still multiplying the block before it. */
#include "module.h"

void cuda_upload_panel(struct device *device, int64_t panel, const void *memory, int64_t bytes)
{
    mark_host(device, PART_NONE);
    mark(device, gpu.upload_stream, bytes > 0 ? PART_UPLOAD : PART_NONE);
    enqueue_bytes(gpu.upload_stream.cuda, memory, mirror_of(device, memory), bytes);
    mark(device, gpu.upload_stream, PART_NONE);
    MUST(cudaEventRecord(device->panels[panel].uploaded, gpu.upload_stream.cuda));
    device->panels[panel].has_inverses = false;
}

void wait_for_panel(const struct device *device, cudaStream_t stream, int64_t panel)
{
    MUST(cudaStreamWaitEvent(stream, device->panels[panel].uploaded, 0));
}

/* Only the rows that cross between ranks cross the bus. They lie in a few runs. */
static void copy_marked_rows(const struct device *device, cudaStream_t stream, struct view from,
                             struct view to)
{
    for (int64_t first = 0; first < from.rows; first++) {
        int64_t end = first;
        while (end < from.rows && device->marks[end])
            end++;
        enqueue_bytes(stream, row_of(from, first), row_of(to, first),
                      (end - first) * from.stride * (int64_t)sizeof(double));
        first = end;
    }
}

void cuda_gather(struct device *device, int slot, struct gather_args args)
{
    cudaStream_t stream = gpu.slot_streams[slot].cuda;
    struct view staged = mirror_view(device, args.staged);
    wait_for_panel(device, stream, args.panel);
    mark(device, gpu.slot_streams[slot], PART_SWAP);
    enqueue_task(stream, (struct gpu_task){TASK_GATHER, staged.rows, staged.columns, args.a, staged,
                                           .gathered = mirror_of(device, args.rows)});
    for (int64_t i = 0; i < staged.rows; i++)
        device->marks[i] = args.rows[i] != NO_ROW;
    copy_marked_rows(device, stream, staged, args.staged);
    occupy(device, slot, gpu.slot_streams[slot]);
}

static struct view upload_staged(struct device *device, cudaStream_t stream,
                                 const struct update *update)
{
    if (update->staged.rows == 0)
        return update->staged;
    memset(device->marks, 0, (size_t)update->staged.rows * sizeof *device->marks);
    for (int64_t i = 0; i < update->l11.rows; i++) {
        struct row_move move = update->moves[i];
        if (move.source < 0)
            device->marks[~move.source] = true;
        if (move.refill < 0 && move.refill != NO_ROW)
            device->marks[~move.refill] = true;
    }
    struct view staged = mirror_view(device, update->staged);
    copy_marked_rows(device, stream, update->staged, staged);
    return staged;
}

/* With two gemm streams, the next block's DGEMM fills the multiprocessors that this one leaves idle
 * as it ends. */
static struct gpu_stream hand_over_to_gemm(const struct device *device, int slot)
{
    struct gpu_stream gemm =
        gpu.gemm_streams[device->shape.gpu.settings[GPU_STREAMS] > 1 ? slot % 2 : 0];
    mark(device, gpu.slot_streams[slot], PART_NONE);
    MUST(cudaEventRecord(device->slots[slot].prepared, gpu.slot_streams[slot].cuda));
    MUST(cudaStreamWaitEvent(gemm.cuda, device->slots[slot].prepared, 0));
    return gemm;
}

void cuda_update(struct device *device, int slot, struct update update)
{
    struct gpu_stream stream = gpu.slot_streams[slot];
    struct span columns = span(0, update.a.columns);
    struct span below = span(update.a.rows - update.l21.rows, update.a.rows);
    struct view a12 = a12_of(device, slot, &update);

    MUST(cudaStreamWaitEvent(stream.cuda, device->panels[update.panel].uploaded, 0));
    enqueue_inversion(device, slot, &update);
    mark(device, stream, PART_SWAP);
    struct view staged = upload_staged(device, stream.cuda, &update);
    enqueue_task(stream.cuda, (struct gpu_task){TASK_SWAP, a12.rows, a12.columns, update.a, staged,
                                                a12, .moves = mirror_of(device, update.moves)});
    mark(device, stream, PART_TRSM);
    struct view u = enqueue_u12(device, slot, &update);
    if (update.keeps_u) {
        struct view home = block(update.a, span(below.begin - u.rows, below.begin), columns);
        mark(device, stream, PART_SWAP);
        enqueue_task(stream.cuda, (struct gpu_task){TASK_COPY, u.rows, u.columns, home, .u = u});
    }
    if (update.weights)
        enqueue_checksums(
            device, stream,
            (struct checksum_args){.a = u, .weights = update.weights, .sums = update.u_sums});

    if (slot != LOOKAHEAD_SLOT)
        stream = hand_over_to_gemm(device, slot);
    mark(device, stream, PART_GEMM);
    enqueue_aligned_product(device, stream,
                            (struct gemm_args){-1, mirror_view(device, transposed_view(update.l21)),
                                               u, 1, block(update.a, below, columns)});
    occupy(device, slot, stream);
}
