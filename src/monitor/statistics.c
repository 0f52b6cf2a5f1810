#include "statistics.h"

#include <math.h>

/* ---- Series ---- */

/* The finest step is 1/64 s, which holds a sample or two of the clock. Powers of two keep the edges
 * exact. */
static double step_after(int doublings)
{
    return ldexp(1, doublings - 6);
}

static void halve(double points[SERIES_POINTS])
{
    for (int i = 0; i < SERIES_POINTS; i++)
        points[i] = 2 * i < SERIES_POINTS ? points[2 * i] + points[2 * i + 1] : 0;
}

/* Returns the step. */
static double make_room(struct series *series, double until)
{
    for (; until >= SERIES_POINTS * step_after(series->doublings); series->doublings++) {
        halve(series->sums);
        halve(series->weights);
    }
    return step_after(series->doublings);
}

void series_sample(struct series *series, double at, double value)
{
    int point = (int)(at / make_room(series, at));
    series->sums[point] += value;
    series->weights[point] += 1;
}

void series_cover(struct series *series, double from, double to, double value)
{
    double step = make_room(series, to);
    for (int point = (int)(from / step); from < to && point * step < to; point++) {
        double overlap = fmin(to, (point + 1) * step) - fmax(from, point * step);
        series->sums[point] += value * overlap;
        series->weights[point] += overlap;
    }
}

struct timeline timeline_for(double seconds)
{
    double step = make_room(&(struct series){0}, seconds);
    return (struct timeline){.points = (int)max64((int64_t)ceil(seconds / step), 1),
                             .step_seconds = step};
}

void series_read(const struct series *series, const struct timeline *timeline,
                 float means[SERIES_POINTS])
{
    /* Below 1 for a core that was watched a moment longer than the solve took. */
    double ratio = timeline->step_seconds / step_after(series->doublings);
    for (int point = 0; point < SERIES_POINTS; point++) {
        double sum = 0, weight = 0, end = fmin((point + 1) * ratio, SERIES_POINTS);
        for (int64_t i = (int64_t)(point * ratio); (double)i < end; i++) {
            sum += series->sums[i];
            weight += series->weights[i];
        }
        means[point] = point < timeline->points && weight > 0 ? (float)(sum / weight) : NAN;
    }
}

/* ---- Clock samples ---- */

static double middle_of(double a, double b, double c)
{
    return fmax(fmin(a, b), fmin(fmax(a, b), c));
}

bool clock_samples_add(struct clock_samples *samples, double at, double ghz)
{
    double mhz = round(1000 * ghz);
    if (!(mhz >= 1 && mhz <= HIGHEST_MHZ))
        return false;
    ghz = mhz / 1000;
    samples->by_mhz[(int)mhz]++;
    series_sample(&samples->series, at, ghz);

    /* The lowest single sample would be whichever was disturbed most. */
    double *latest = samples->latest_ghz;
    if (++samples->count >= 3) {
        double held = middle_of(latest[0], latest[1], ghz);
        samples->lowest_ghz = samples->count == 3 ? held : fmin(samples->lowest_ghz, held);
    }
    latest[0] = latest[1];
    latest[1] = ghz;
    return true;
}

/* The clock of the sample that has `slower` others before it. */
static double ranked_ghz(const struct clock_samples *samples, int64_t slower)
{
    int mhz = 0;
    while ((slower -= samples->by_mhz[mhz]) >= 0)
        mhz++;
    return mhz / 1000.0;
}

void clock_samples_read(const struct clock_samples *samples, const struct timeline *timeline,
                        struct clock_record *clock)
{
    int64_t count = clock->samples = samples->count;
    clock->ghz = count > 0
                     ? (ranked_ghz(samples, (count - 1) / 2) + ranked_ghz(samples, count / 2)) / 2
                     : NAN;
    clock->lowest_ghz = count >= 3 ? fmin(samples->lowest_ghz, clock->ghz) : clock->ghz;
    series_read(&samples->series, timeline, clock->series_ghz);
    series_read(&samples->series, timeline, clock->series_lowest_ghz);
}

/* ---- Interruptions ---- */

void interruptions_add(struct interruptions *all, double watched, double lost)
{
    all->watched_seconds += watched;
    all->lost_seconds += lost;
    all->count += lost > 0;
    all->longest_seconds = fmax(all->longest_seconds, lost);
    all->share = all->watched_seconds > 0 ? all->lost_seconds / all->watched_seconds : 0;
}
