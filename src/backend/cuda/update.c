/* Applying a panel. A piece is swapped and solved on its slot's stream, while the bulk lane is
 * still multiplying the piece before it. */
#include "module.h"

#include <string.h>

void cuda_publish(struct device *device, int64_t panel, const void *memory, int64_t bytes)
{
    enqueue_bytes(gpu.uploads, memory, twin_of(device, memory), bytes);
    MUST(cudaEventRecord(device->published[panel], gpu.uploads));
    note_host_phase(device, PHASE_WAIT);
}

void wait_for_panel(const struct device *device, cudaStream_t stream, int64_t panel)
{
    MUST(cudaStreamWaitEvent(stream, device->published[panel], 0));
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

void cuda_gather(struct device *device, int slot, struct gathering gathering)
{
    cudaStream_t stream = gpu.slots[slot].stream;
    struct view staged = twin_view(device, gathering.staged);
    wait_for_panel(device, stream, gathering.panel);
    enqueue_task(stream, (struct task){TASK_GATHER, staged.rows, staged.columns, gathering.a,
                                       staged, .gathered = twin_of(device, gathering.rows)});
    for (int64_t i = 0; i < staged.rows; i++)
        device->marks[i] = gathering.rows[i] != NO_ROW;
    copy_marked_rows(device, stream, staged, gathering.staged);
    occupy(device, slot, stream, PHASE_SWAP);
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
    struct view staged = twin_view(device, update->staged);
    copy_marked_rows(device, stream, update->staged, staged);
    return staged;
}

/* U = L \ U. To cuBLAS: X L' = U'. */
static void enqueue_solve(struct lane lane, struct view lt, struct view u)
{
    const double one = 1;
    MUST(cublasDtrsm(lane.blas, CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_T,
                     CUBLAS_DIAG_UNIT, (int)u.columns, (int)u.rows, &one, lt.data, (int)lt.stride,
                     u.data, (int)u.stride));
}

void cuda_update(struct device *device, int slot, struct update update)
{
    struct lane lane = gpu.slots[slot];
    struct span columns = span(0, update.a.columns);
    struct span below = span(update.a.rows - update.l21.rows, update.a.rows);
    struct view u = {device->slots[slot].u, update.l11.rows, columns.end,
                     gpu_u_stride(columns.end)};

    struct view staged = upload_staged(device, lane.stream, &update);
    MUST(cudaStreamWaitEvent(lane.stream, device->published[update.panel], 0));
    enqueue_task(lane.stream, (struct task){TASK_SWAP, u.rows, u.columns, update.a, staged, u,
                                            .moves = twin_of(device, update.moves)});
    enqueue_solve(lane, twin_view(device, transposed(update.l11)), u);
    if (update.weights)
        enqueue_weighing(
            device, lane.stream,
            (struct weighing){.a = u, .weights = update.weights, .sums = update.u_sums});
    if (update.keeps_u)
        enqueue_copy(lane.stream, u,
                     block(update.a, span(below.begin - u.rows, below.begin), columns));

    if (slot != URGENT_SLOT) {
        MUST(cudaEventRecord(device->slots[slot].prepared, lane.stream));
        lane = gpu.bulk;
        MUST(cudaStreamWaitEvent(lane.stream, device->slots[slot].prepared, 0));
    }
    enqueue_product(lane, twin_view(device, transposed(update.l21)), u,
                    block(update.a, below, columns));
    occupy(device, slot, lane.stream, PHASE_UPDATE);
}
