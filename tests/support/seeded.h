/* cmocka, and random numbers that are the same on every run and rank. */
#ifndef SHAKEDOWN_TESTS_SEEDED_H
#define SHAKEDOWN_TESTS_SEEDED_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#include <cmocka.h>

/* From low to high, both included. */
static inline int64_t between(uint64_t *seed, int64_t low, int64_t high)
{
    *seed = *seed * UINT64_C(2862933555777941757) + UINT64_C(3037000493);
    return low + (int64_t)((*seed >> 24) % (uint64_t)(high - low + 1));
}

/* Under qemu-user, /proc and the CPU's time are the host's, and madvise does nothing. */
static inline void need_real_machine(void)
{
    if (getenv("EMULATED"))
        skip();
}

#endif
