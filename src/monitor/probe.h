/* What a thread can learn of its core from clocks alone, with the baseline's instructions. */
#ifndef SHAKEDOWN_MONITOR_PROBE_H
#define SHAKEDOWN_MONITOR_PROBE_H

#include "record/monitor.h"

/* Estimates the clock from a chain of dependent additions, in about 10 us. NaN if it was
 * interrupted, and always off x86-64, where an addition is not known to take one cycle. */
double probe_ghz(void);

/* Pure: the clock from two timings of the same `cycles`, or NaN if they disagree. */
double agreed_ghz(double cycles, double first_seconds, double second_seconds);

/* Reads the time in a tight loop for about 8 us, and adds the gaps in it to `gaps`. */
void probe_gaps(struct interruptions *gaps);

/* How long the calling thread has had a CPU. */
double thread_cpu_seconds(void);

/* False where thread_cpu_seconds advances only at timer ticks, as in some sandboxes. */
bool thread_cpu_is_exact(void);

#endif
