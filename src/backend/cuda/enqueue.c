/* Single operations on a stream, in terms of views. */
#include "module.h"

static bool is_empty(struct view matrix)
{
    return matrix.rows == 0 || matrix.columns == 0;
}

void enqueue_task(cudaStream_t stream, struct gpu_task task)
{
    enum { THREADS = 256, MAX_BLOCK_ROWS = 256 };
    if (task.rows == 0 || task.columns == 0)
        return;
    dim3 threads = {THREADS, 1, 1};
    dim3 blocks = {(unsigned)divide_up(task.columns, THREADS),
                   (unsigned)min64(task.rows, MAX_BLOCK_ROWS), 1};
    void *arguments[] = {&task};
    MUST(cudaLaunchKernel(task_kernel(), blocks, threads, arguments, 0, stream));
}

void enqueue_bytes(cudaStream_t stream, const void *from, void *to, int64_t bytes)
{
    if (bytes > 0)
        MUST(cudaMemcpyAsync(to, from, (size_t)bytes, cudaMemcpyDefault, stream));
}

void enqueue_copy(cudaStream_t stream, struct view from, struct view to)
{
    const size_t unit = sizeof(double);
    if (!is_empty(from))
        MUST(cudaMemcpy2DAsync(to.data, (size_t)to.stride * unit, from.data,
                               (size_t)from.stride * unit, (size_t)from.columns * unit,
                               (size_t)from.rows, cudaMemcpyDefault, stream));
}

/* Whole tiles of cuBLAS's kernels, where there is room for one. */
int64_t band_rows(int64_t stride)
{
    enum { KERNEL_TILE = 128 };
    int64_t rows = max64(gpu.offload->largest_operand / stride, 1);
    return rows >= KERNEL_TILE ? rows - rows % KERNEL_TILE : rows;
}

/* With beta 0 the second operand is not read, and it may be the result itself. */
static void enqueue_geam(struct gpu_stream stream, struct view from, struct view to)
{
    const double one = 1, zero = 0;
    MUST(cublasDgeam(stream.blas, CUBLAS_OP_T, CUBLAS_OP_N, (int)from.rows, (int)from.columns, &one,
                     from.data, (int)from.stride, &zero, to.data, (int)to.stride, to.data,
                     (int)to.stride));
}

void enqueue_transpose(struct gpu_stream stream, struct view from, struct view to)
{
    int64_t height = band_rows(from.stride), width = band_rows(to.stride);
    for (int64_t i = 0; i < from.rows; i += height) {
        for (int64_t j = 0; j < from.columns; j += width) {
            struct span rows = band(i, height, from.rows), columns = band(j, width, from.columns);
            enqueue_geam(stream, block(from, rows, columns), block(to, columns, rows));
        }
    }
}

/* To cuBLAS: C' = alpha U' L' + beta C'. */
static void enqueue_gemm(struct gpu_stream stream, struct gemm_args p)
{
    MUST(cublasDgemm(stream.blas, CUBLAS_OP_N, CUBLAS_OP_T, (int)p.c.columns, (int)p.c.rows,
                     (int)p.u.rows, &p.alpha, p.u.data, (int)p.u.stride, p.lt.data,
                     (int)p.lt.stride, &p.beta, p.c.data, (int)p.c.stride));
}

void enqueue_product(struct gpu_stream stream, struct gemm_args product)
{
    if (is_empty(product.c))
        return;
    struct span columns = span(0, product.c.columns);
    int64_t height = band_rows(product.c.stride);
    int64_t depth = band_rows(max64(product.lt.stride, product.u.stride));
    for (int64_t i = 0; i < product.c.rows; i += height) {
        for (int64_t k = 0; k < product.u.rows; k += depth) {
            struct span rows = band(i, height, product.c.rows);
            struct span inner = band(k, depth, product.u.rows);
            enqueue_gemm(stream, (struct gemm_args){product.alpha, block(product.lt, inner, rows),
                                                    block(product.u, inner, columns),
                                                    k == 0 ? product.beta : 1,
                                                    block(product.c, rows, columns)});
        }
    }
}

/* cuBLAS's manual wants both sides of C in multiples of 16 bytes. b makes one of them odd. */
void enqueue_aligned_product(const struct device *device, struct gpu_stream stream,
                             struct gemm_args product)
{
    int64_t unit = device->shape.gpu.settings[GPU_ALIGN] ? 2 : 1;
    int64_t rows = product.c.rows, columns = product.c.columns;
    int64_t even_rows = rows - rows % unit, even_columns = columns - columns % unit;
    enqueue_product(stream, part_of(product, span(0, even_rows), span(0, even_columns)));
    enqueue_product(stream, part_of(product, span(even_rows, rows), span(0, even_columns)));
    enqueue_product(stream, part_of(product, span(0, rows), span(even_columns, columns)));
}
