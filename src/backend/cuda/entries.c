/* Generating the matrix, and measuring it for the check, which shares no arithmetic with cuBLAS. */
#include "module.h"

/* The device's vectors are dealt out in turn; see gpu_vector_doubles. */
static void *deal(double **next, int64_t doubles)
{
    *next += doubles;
    return *next - doubles;
}

static void *upload(cudaStream_t stream, double **next, const void *host, int64_t doubles)
{
    void *copy = deal(next, doubles);
    enqueue_bytes(stream, host, copy, doubles * (int64_t)sizeof(double));
    return copy;
}

static struct entries upload_entries(cudaStream_t stream, double **next, struct entries entries)
{
    entries.row_jumps = upload(stream, next, entries.row_jumps, 2 * entries.rows);
    entries.column_states = upload(stream, next, entries.column_states, entries.columns);
    return entries;
}

void cuda_generate(struct device *device, int slot, struct entries entries, struct view a)
{
    cudaStream_t stream = gpu.slots[slot].stream;
    double *next = device->vectors;
    enqueue_task(stream, (struct task){TASK_GENERATE, entries.rows, entries.columns, .a = a,
                                       .entries = upload_entries(stream, &next, entries)});
    occupy(device, slot, gpu.slots[slot]);
}

void cuda_residual_sums(struct device *device, int slot, struct entries entries,
                        struct residual_sums sums)
{
    const int64_t unit = sizeof(double);
    cudaStream_t stream = gpu.slots[slot].stream;
    double *next = device->vectors;
    struct task task = {.rows = 1, .entries = upload_entries(stream, &next, entries)};
    task.sums.x = upload(stream, &next, sums.x, entries.columns);
    task.sums.products = deal(&next, entries.rows);
    task.sums.row_sums = deal(&next, entries.rows);
    task.sums.column_sums = deal(&next, entries.columns);

    task.kind = TASK_SUM_ROWS, task.columns = entries.rows;
    enqueue_task(stream, task);
    task.kind = TASK_SUM_COLUMNS, task.columns = entries.columns;
    enqueue_task(stream, task);
    enqueue_bytes(stream, task.sums.products, sums.products, entries.rows * unit);
    enqueue_bytes(stream, task.sums.row_sums, sums.row_sums, entries.rows * unit);
    enqueue_bytes(stream, task.sums.column_sums, sums.column_sums, entries.columns * unit);
    occupy(device, slot, gpu.slots[slot]);
}
