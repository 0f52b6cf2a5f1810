/* The sustained peak of one core: what its arithmetic units can do at the clock that the update
 * holds, as a mean over the solve. */
#ifndef SHAKEDOWN_MONITOR_SUSTAINED_H
#define SHAKEDOWN_MONITOR_SUSTAINED_H

#include "kernel.h"
#include "record.h"

/* Times the kernel's fma_peak for about 10 us in all. NaN if it was interrupted. */
double probe_gflops(const struct kernel *kernel);

/* The seconds that a long and a short run of fma_peak took, the reading of the time included. */
struct probe_timing {
    double long_seconds, short_seconds;
};

/* Pure: the rate from two such timings, where a long run does `flops` more than a short one. NaN if
 * one of the four runs was interrupted, or if the time is slow to read. */
double agreed_gflops(double flops, struct probe_timing first, struct probe_timing second);

/* ---- The samples of one core. Zero it to start. All of this is pure. ---- */

struct peak_samples {
    int64_t count;
    double latest_at, latest_gflops;
    double gflop; /* what the core could have done from the start to the latest sample */
};

enum { MIN_PEAK_SAMPLES = 10 };

/* Times count from the start of the solve, and do not fall. An unknown rate is passed over. */
void peak_samples_add(struct peak_samples *samples, double at, double gflops);

/* The mean over a solve of that length; NaN with fewer than MIN_PEAK_SAMPLES. */
double peak_samples_mean(const struct peak_samples *samples, double seconds);

/* ---- A trial ---- */

/* Pure. The burst is the peak that was measured before the solve. If the sustained peak allows a
 * score that the burst does not, other work disturbed the burst, and this makes it unknown. A
 * sustained peak below the score stays as evidence: on a socket at its power limit, a wrong score
 * can be well below the burst. */
void drop_disturbed_burst(struct trial_record *trial);

#endif
