#include "machine.h"

#include <sys/utsname.h>

enum isa cpu_widest_isa(void)
{
#ifdef __x86_64__
    /* The compiler's test includes XGETBV: registers that the kernel does not save do not count. */
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("fma"))
        return ISA_AVX512;
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return ISA_AVX2;
    if (__builtin_cpu_supports("avx"))
        return ISA_AVX;
    if (__builtin_cpu_supports("sse4.2"))
        return ISA_SSE42;
#endif
    return ISA_C;
}

bool cpu_can_run(const char *option, enum isa isa, struct text *error)
{
    if (isa <= cpu_widest_isa())
        return true;
#ifdef __x86_64__
    return fail(error, "its processor cannot run %s %s; the widest that it can is %s", option,
                isa_names[isa], isa_names[cpu_widest_isa()]);
#else
    struct utsname system;
    uname(&system);
    return fail(error,
                "%s %s names an instruction set of x86-64, and its processor is %s; leave "
                "the option out",
                option, isa_names[isa], system.machine);
#endif
}

double cpu_nominal_gflops(enum isa isa, int64_t cores)
{
    static const double flops_per_cycle[ISA_COUNT] = {2, 4, 8, 16, 32};
    const double gigahertz = 2.5;
    return gigahertz * flops_per_cycle[isa] * (double)cores;
}
