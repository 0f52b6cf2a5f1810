/* U12 = L11 \ A12, a block of rows at a time. cuBLAS's trsm is far slower than its DGEMM, so L11's
 * diagonal blocks are inverted once for each panel, and each update then needs only DGEMMs:
 *
 *     U(i) = inverse(L(i, i)) (A(i) - L(i, 0:i) U(0:i))
 *
 * A(i) lies one block further down than U(i), which so overwrites only A(i - 1). */
#include "module.h"

static struct view l11_transposed(const struct device *device, const struct update *update)
{
    return mirror_view(device, transposed_view(update->l11));
}

/* The width of the inverted blocks, or 0 for cuBLAS's trsm. The look-ahead update always uses trsm,
 * so that the next panel does not wait for the inverses. */
static int64_t inverse_width(const struct device *device, int slot, const struct update *update)
{
    return slot == LOOKAHEAD_SLOT
               ? 0
               : min64(gpu_inverse_width(device->shape), band_rows(update->l11.column_stride));
}

/* The inverses are stored transposed, like L11. */
static struct view inverses_of(const struct device *device, const struct update *update,
                               int64_t width)
{
    return (struct view){device->panels[update->panel].inverses, update->l11.rows, width,
                         gpu_u_stride(width)};
}

/* Solving L X = I, and not X L = I, is what keeps L (X A) close to A. */
static void invert(struct gpu_stream stream, struct view lt, struct view inverses)
{
    const double one = 1;
    enqueue_task(stream.cuda,
                 (struct gpu_task){TASK_IDENTITY, inverses.rows, inverses.columns, .a = inverses});
    for (int64_t i = 0; i < lt.rows; i += inverses.columns) {
        struct span rows = band(i, inverses.columns, lt.rows);
        MUST(cublasDtrsm(stream.blas, CUBLAS_SIDE_LEFT, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_N,
                         CUBLAS_DIAG_UNIT, (int)length(rows), (int)length(rows), &one,
                         block(lt, rows, rows).data, (int)lt.stride, row_of(inverses, i),
                         (int)inverses.stride));
    }
}

void enqueue_inversion(struct device *device, int slot, const struct update *update)
{
    struct gpu_stream stream = gpu.slot_streams[slot];
    struct uploaded_panel *panel = &device->panels[update->panel];
    int64_t width = inverse_width(device, slot, update);
    if (width > 0 && panel->has_inverses) {
        MUST(cudaStreamWaitEvent(stream.cuda, panel->inverted, 0));
    } else if (width > 0) {
        mark(device, stream, PART_INVERT);
        invert(stream, l11_transposed(device, update), inverses_of(device, update, width));
        MUST(cudaEventRecord(panel->inverted, stream.cuda));
        panel->has_inverses = true;
    }
}

static struct view u12_of(const struct device *device, int slot, const struct update *update)
{
    return (struct view){device->slots[slot].u, update->l11.rows, update->a.columns,
                         gpu_u_stride(update->a.columns)};
}

struct view a12_of(const struct device *device, int slot, const struct update *update)
{
    struct view a12 = u12_of(device, slot, update);
    a12.data = row_of(a12, inverse_width(device, slot, update));
    return a12;
}

/* It solves in place. cuBLAS sees the transposed equation, X L' = U'. */
static void enqueue_trsm(struct gpu_stream stream, struct view lt, struct view u)
{
    const double one = 1;
    MUST(cublasDtrsm(stream.blas, CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_T,
                     CUBLAS_DIAG_UNIT, (int)u.columns, (int)u.rows, &one, lt.data, (int)lt.stride,
                     u.data, (int)u.stride));
}

struct view enqueue_u12(const struct device *device, int slot, const struct update *update)
{
    struct gpu_stream stream = gpu.slot_streams[slot];
    struct view lt = l11_transposed(device, update);
    struct view a = a12_of(device, slot, update), u = u12_of(device, slot, update);
    struct span columns = span(0, u.columns);
    int64_t width = inverse_width(device, slot, update);
    int64_t height = width > 0 ? width : band_rows(max64(lt.stride, u.stride));
    for (int64_t i = 0; i < u.rows; i += height) {
        struct span above = span(0, i), rows = band(i, height, u.rows);
        struct view a_i = block(a, rows, columns), u_i = block(u, rows, columns);
        enqueue_aligned_product(
            device, stream,
            (struct gemm_args){-1, block(lt, above, rows), block(u, above, columns), 1, a_i});
        if (width == 0) {
            enqueue_trsm(stream, block(lt, rows, rows), u_i);
        } else {
            struct view inverse =
                block(inverses_of(device, update, width), rows, span(0, length(rows)));
            enqueue_aligned_product(device, stream, (struct gemm_args){1, inverse, a_i, 0, u_i});
        }
    }
    return u;
}
