/* Back substitution. x and y stay on the host, where they are summed and broadcast. */
#include "module.h"

static const int64_t unit = sizeof(double);

/* y -= A x */
static void enqueue_gemv(struct gpu_stream stream, struct view a, const double *x, double *y)
{
    const double one = 1, minus_one = -1;
    int64_t height = band_rows(a.stride);
    for (int64_t i = 0; i < a.rows; i += height)
        MUST(cublasDgemv(stream.blas, CUBLAS_OP_T, (int)a.columns,
                         (int)length(band(i, height, a.rows)), &minus_one, row_of(a, i),
                         (int)a.stride, x, 1, &one, y + i, 1));
}

/* Two slots may have the same x, so each takes its own copy. */
void cuda_gemv(struct device *device, int slot, struct view a, const double *x, double *y)
{
    if (a.rows == 0)
        return;
    struct gpu_stream stream = gpu.slot_streams[slot];
    double *own_x = device->slots[slot].u, *mirror_y = mirror_of(device, y);
    mark(device, stream, PART_SOLVE);
    enqueue_bytes(stream.cuda, x, own_x, a.columns * unit);
    enqueue_bytes(stream.cuda, y, mirror_y, a.rows * unit);
    enqueue_gemv(stream, a, own_x, mirror_y);
    enqueue_bytes(stream.cuda, mirror_y, y, a.rows * unit);
    occupy(device, slot, stream);
}

void cuda_trsv(struct device *device, struct view u, const double *y, double *x)
{
    struct gpu_stream stream = gpu.slot_streams[LOOKAHEAD_SLOT];
    double *mirror_x = mirror_of(device, x);
    mark(device, stream, PART_SOLVE);
    enqueue_bytes(stream.cuda, y, mirror_x, u.rows * unit);
    for (int64_t end = u.rows; end > 0; end -= band_rows(u.stride)) {
        struct span rows = span(max64(end - band_rows(u.stride), 0), end);
        MUST(cublasDtrsv(stream.blas, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_T, CUBLAS_DIAG_NON_UNIT,
                         (int)length(rows), block(u, rows, rows).data, (int)u.stride,
                         mirror_x + rows.begin, 1));
        enqueue_gemv(stream, block(u, span(0, rows.begin), rows), mirror_x + rows.begin, mirror_x);
    }
    enqueue_bytes(stream.cuda, mirror_x, x, u.rows * unit);
    mark(device, stream, PART_NONE);
    await_stream(stream.cuda);
}
