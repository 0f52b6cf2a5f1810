/* What `accept` and `check` both take from a launch into the verdict on a host. */
#ifndef SHAKEDOWN_CMD_ACCEPT_HOST_H
#define SHAKEDOWN_CMD_ACCEPT_HOST_H

#include "cmd/accept/verdict.h"
#include "input.h"

/* Sets the host's name, processor, cores, sockets and memory. */
void host_describe(struct host_verdict *host, const struct host_record *record);

/* The instruction set that a kernel of this level uses under the ceiling. */
static inline enum isa isa_under_ceiling(enum isa isa, enum isa ceiling)
{
    return ceiling != NO_CEILING && ceiling < isa ? ceiling : isa;
}

/* The FP64 rate that the host's threads should reach at that level. It is not measured, so the
 * sizes that follow from it are the same in every launch. */
double host_nominal_gflops(const struct host_verdict *host, enum isa isa,
                           const struct options *options);

static inline double tolerance_of(const struct options *options)
{
    const double usual = 0.05;
    return isnan(options->tolerance) ? usual : options->tolerance;
}

#endif
