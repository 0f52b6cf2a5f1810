/* Summaries of bounded size, and their merging. All of it is pure. */
#ifndef SHAKEDOWN_MONITOR_STATISTICS_H
#define SHAKEDOWN_MONITOR_STATISTICS_H

#include "record.h"

/* ---- A quantity over time. Zero it to start; its step doubles whenever it is full. ---- */

struct series {
    int doublings;
    double sums[SERIES_POINTS], weights[SERIES_POINTS];
};

/* series_sample adds a value at one moment, and series_cover one that held from `from` to `to`.
 * Times count from the start. */
void series_sample(struct series *series, double at, double value);
void series_cover(struct series *series, double from, double to, double value);

/* The finest spacing that covers a solve; it has no rates yet. */
struct timeline timeline_for(double seconds);

/* The mean of each of the timeline's points; NaN where there is none. */
void series_read(const struct series *series, const struct timeline *timeline,
                 float means[SERIES_POINTS]);

/* ---- The samples of one core's clock. Zero it to start. ---- */

enum { HIGHEST_MHZ = 8000 };

struct clock_samples {
    int64_t count;
    double latest_ghz[2], lowest_ghz;
    struct series series;
    uint32_t by_mhz[HIGHEST_MHZ + 1];
};

/* False, and nothing is kept, if no processor has such a clock. */
bool clock_samples_add(struct clock_samples *samples, double at, double ghz);

/* Fills in the count, the median, the lowest and both series. */
void clock_samples_read(const struct clock_samples *samples, const struct timeline *timeline,
                        struct clock_record *clock);

/* ---- Interruptions. Zero them to start. ---- */

/* Adds `watched` seconds, of which `lost` were lost. A loss above 0 counts as one interruption. */
void interruptions_add(struct interruptions *all, double watched, double lost);

/* ---- From cores to a rank, and from ranks to a trial ---- */

/* Clocks, interruptions and extremes cover the parts that know them. Any other sum is unknown if a
 * part is, since it would be too low. */
struct observation observations_merge(const struct observation *parts, int count);
struct sensor_record sensors_merge(const struct rank_record *ranks, int count);

#endif
