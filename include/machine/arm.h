/* Which processors the native kernels suit. */
#ifndef SHAKEDOWN_MACHINE_ARM_H
#define SHAKEDOWN_MACHINE_ARM_H

#include "base.h"

/* Whether this processor has FP64 units that no native kernel uses. Only a BLAS can then reach its
 * peak, and that peak is unknown. This holds for an Arm that is faster in SVE or SME than in NEON,
 * and for every processor other than x86-64 and Arm. */
bool cpu_needs_blas(void);

/* Pure: whether an Arm core is as fast in NEON as in anything. `midr` is its MIDR_EL1, and
 * `sve_bytes` the length of its SVE vectors, or 0. */
bool arm_neon_reaches_peak(uint64_t midr, int sve_bytes, bool sme_has_fp64);

#endif
