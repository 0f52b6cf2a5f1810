/* What cusolver-solve and gpu-probe share. Both use the first visible GPU, and end at the first
 * call that fails. */
#ifndef SHAKEDOWN_RUN_GPU_TOOLS_H
#define SHAKEDOWN_RUN_GPU_TOOLS_H

#include "base.h"

#include <cuda_runtime_api.h>
#include <cusolverDn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The runtime and both libraries return 0 for success. */
#define MUST(call) insist(call, #call)

static inline void insist(int status, const char *call)
{
    if (status == 0)
        return;
    fprintf(stderr, "%s: %.*s: status %d\n", program_invocation_short_name, (int)strcspn(call, "("),
            call, status);
    exit(1);
}

/* Returns 0 unless the text is a whole number from 1 to `max`. */
static inline int64_t count_in(const char *text, int64_t max)
{
    char *rest = NULL;
    int64_t count = strtol(text, &rest, 10);
    return count >= 1 && count <= max && !*rest ? count : 0;
}

static inline void take_gpu(void)
{
    setenv("CUBLAS_EMULATE_DOUBLE_PRECISION", "0", true);
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "16", false);
    MUST(cudaSetDevice(0));
}

static inline void *on_device(size_t bytes)
{
    void *memory = NULL;
    MUST(cudaMalloc(&memory, bytes > 0 ? bytes : 1));
    return memory;
}

/* ---- Timing, by the device's clock ---- */

struct timed_stream {
    cudaStream_t stream;
    cudaEvent_t start, end;
};

static inline struct timed_stream open_stream(int priority)
{
    struct timed_stream timed;
    MUST(cudaStreamCreateWithPriority(&timed.stream, cudaStreamNonBlocking, priority));
    MUST(cudaEventCreateWithFlags(&timed.start, cudaEventDefault));
    MUST(cudaEventCreateWithFlags(&timed.end, cudaEventDefault));
    return timed;
}

static inline void mark_start(struct timed_stream timed)
{
    MUST(cudaEventRecord(timed.start, timed.stream));
}

static inline void mark_end(struct timed_stream timed)
{
    MUST(cudaEventRecord(timed.end, timed.stream));
}

/* Waits for the end. The simulated runtime gives NaN. */
static inline double marked_seconds(struct timed_stream timed)
{
    float milliseconds = 0;
    MUST(cudaEventSynchronize(timed.end));
    MUST(cudaEventElapsedTime(&milliseconds, timed.start, timed.end));
    return 1e-3 * milliseconds;
}

/* ---- cuSOLVER's LU ---- */

struct solver {
    cusolverDnHandle_t handle;
    cusolverDnParams_t options;
    int *info;
};

static inline struct solver open_solver(cudaStream_t stream)
{
    struct solver solver = {.info = on_device(sizeof *solver.info)};
    MUST(cusolverDnCreate(&solver.handle));
    MUST(cusolverDnSetStream(solver.handle, stream));
#if CUSOLVER_VER_MAJOR >= 12
    MUST(cusolverDnSetMathMode(solver.handle, CUSOLVER_DEFAULT_MATH));
#endif
    MUST(cusolverDnCreateParams(&solver.options));
    return solver;
}

/* A column-major matrix on the device, with the pivots and workspace that getrf needs for it. */
struct getrf {
    double *a;
    int64_t rows, columns, lda;
    int64_t *pivots;
    size_t work_bytes, host_work_bytes;
    void *work, *host_work;
};

static inline struct getrf open_getrf(struct solver solver, double *a, int64_t rows,
                                      int64_t columns, int64_t lda)
{
    struct getrf f = {a, rows, columns, lda, .pivots = on_device(columns * sizeof *f.pivots)};
    MUST(cusolverDnXgetrf_bufferSize(solver.handle, solver.options, rows, columns, CUDA_R_64F, a,
                                     lda, CUDA_R_64F, &f.work_bytes, &f.host_work_bytes));
    f.work = on_device(f.work_bytes);
    f.host_work = allocate((int64_t)f.host_work_bytes, 1);
    return f;
}

static inline void enqueue_getrf(struct solver solver, const struct getrf *f)
{
    MUST(cusolverDnXgetrf(solver.handle, solver.options, f->rows, f->columns, CUDA_R_64F, f->a,
                          f->lda, f->pivots, CUDA_R_64F, f->work, f->work_bytes, f->host_work,
                          f->host_work_bytes, solver.info));
}

/* The matrix stays the caller's. */
static inline void close_getrf(const struct getrf *f)
{
    MUST(cudaFree(f->pivots));
    MUST(cudaFree(f->work));
    free(f->host_work);
}

#endif
