#include "kernel.h"

extern const struct kernel kernel_c, kernel_neon, kernel_sse42, kernel_avx, kernel_avx2,
    kernel_avx512;

const struct kernel *kernel_for(enum isa isa)
{
    static const struct kernel *const kernels[ISA_COUNT] = {
        [ISA_C] = &kernel_c,
#ifdef __x86_64__
        [ISA_SSE42] = &kernel_sse42, [ISA_AVX] = &kernel_avx,
        [ISA_AVX2] = &kernel_avx2,   [ISA_AVX512] = &kernel_avx512,
#elif defined(__aarch64__)
        [ISA_NEON] = &kernel_neon,
#endif
    };
    return kernels[isa];
}

#ifndef SINGLE_PRECISION
copy_routine *window_copy_for(enum isa isa)
{
    return kernel_for(isa)->window_copy;
}
#endif
