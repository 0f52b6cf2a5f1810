/* What the parts of the simulation share. */
#ifndef SHAKEDOWN_TESTS_GPU_INTERNAL_H
#define SHAKEDOWN_TESTS_GPU_INTERNAL_H

#include "base.h"
#include "simulation.h"

#include <cuda_runtime_api.h>

/* ---- devices.c ---- */

__attribute__((noreturn, format(printf, 1, 2))) void misuse(const char *format, ...);

/* Every simulated call begins with this, which says whether a test has told it to fail. */
bool fails(const char *function);

/* The same for a call that works on the current device, which must have been chosen. */
bool fails_on_device(const char *function);

/* These two report the hang once on standard error, which tells a test when to send its signal. */
void hang(void);
__attribute__((noreturn)) void never_return(void);

int64_t memory_capacity(void);

static inline uint64_t height_bit(int64_t height)
{
    return height > 1 ? UINT64_C(2) << (63 - __builtin_clzll((uint64_t)height - 1)) : 1;
}

/* ---- memory.c ---- */

/* Where the simulation keeps that range of device memory, which must lie in one allocation. */
void *reach(const void *device, int64_t bytes);

/* The same for `lines` runs of `width` doubles, `stride` apart. */
double *reach_matrix(const double *device, int64_t width, int64_t lines, int64_t stride);

/* The same for an operand of a library, whose span is noted. */
double *reach_operand(const double *device, int64_t width, int64_t lines, int64_t stride);

bool is_on_device(const void *address);

/* ---- streams.c ---- */

/* `work` will be called with a copy of the operands. */
void defer(cudaStream_t stream, void (*work)(void *operands), const void *operands, size_t bytes);
void maybe_finish(cudaStream_t stream);
bool all_streams_idle(void);
void finish_all_streams(void);

#endif
