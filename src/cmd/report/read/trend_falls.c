/* Finds a fall in a series of rates. Binary segmentation cuts their logarithms into stretches of
 * one level, and the last stretch is compared with the highest before it. */
#include "trends.h"

/* In standard errors. Noise alone reaches it in about one series of 10,000 with 52 rates. */
#define SIGNIFICANT 4.5

double deviation_of(double *values, int64_t count)
{
    const double median_of_normal = 0.6745;
    for (int64_t i = 0; i < count; i++)
        values[i] = fabs(values[i]);
    return median_of(values, count) / median_of_normal;
}

/* ---- The series ---- */

struct stretch {
    int64_t first, end;
    double median;
};

/* The depth bounds the time at MAX_DEPTH passes. */
enum { MAX_DEPTH = 8 };

struct series {
    double *logs, *scratch;
    int64_t count;
    double noise;
    int64_t searched; /* the series of the whole report */
    int stretch_count;
    struct stretch stretches[1 << MAX_DEPTH];
};

/* It goes by the differences between neighbours, of which a step spoils only one. */
static double own_noise(const struct series *series)
{
    int64_t count = series->count - 1;
    if (count < 3)
        return 0;
    for (int64_t i = 0; i < count; i++)
        series->scratch[i] = series->logs[i + 1] - series->logs[i];
    double slope = median_of(series->scratch, count);
    for (int64_t i = 0; i < count; i++)
        series->scratch[i] -= slope;
    return deviation_of(series->scratch, count) / sqrt(2);
}

/* A run that is far from both its neighbours was an accident, and no level. */
static void drop_lone_outliers(struct series *series)
{
    for (double *at = series->logs + 1; at < series->logs + series->count - 1; at++) {
        double median = median_of((double[]){at[-1], at[0], at[1]}, 3);
        if (fabs(*at - median) > 3 * series->noise)
            *at = median;
    }
}

static double standard_error(const struct series *series, int64_t count, int64_t other_count)
{
    return series->noise * sqrt(1 / (double)count + 1 / (double)other_count);
}

/* How many standard errors a step down at `at` needs. Among n tries, noise seldom reaches sqrt(2 ln
 * 2n). A step k runs before the end counts as k^2 tries in each series. A recent step, which has
 * few runs to show it, thus needs the least: 3.0 in a small report, and 3.7 among 500 hosts. */
static double significant_at(const struct series *series, int64_t at)
{
    enum { MIN_SEARCHED = 50 };
    double tries =
        (double)max64(series->searched, MIN_SEARCHED) * pow((double)(series->count - at), 2);
    return fmin(sqrt(2 * log(2 * tries)), SIGNIFICANT);
}

static double sum_of(const double *values, int64_t first, int64_t end)
{
    double sum = 0;
    for (int64_t i = first; i < end; i++)
        sum += values[i];
    return sum;
}

static void cut(struct series *series, int64_t first, int64_t end, int depth)
{
    double all = sum_of(series->logs, first, end), before = 0, strongest = 0;
    int64_t best = 0;
    for (int64_t at = first + 1; at < end && depth < MAX_DEPTH; at++) {
        before += series->logs[at - 1];
        double step = before / (double)(at - first) - (all - before) / (double)(end - at);
        double strength = fabs(step) / standard_error(series, at - first, end - at);
        if (strength > strongest &&
            strength > (step > 0 ? significant_at(series, at) : SIGNIFICANT))
            strongest = strength, best = at;
    }
    if (best > 0) {
        cut(series, first, best, depth + 1);
        cut(series, best, end, depth + 1);
        return;
    }
    memcpy(series->scratch, series->logs + first, (size_t)(end - first) * sizeof(double));
    series->stretches[series->stretch_count++] =
        (struct stretch){first, end, median_of(series->scratch, end - first)};
}

/* ---- The fall ---- */

/* The least-squares line from `top` on, if it fits better than the stretches do. Enough stretches
 * fit anything, so each after the second must gain more than a cut in noise would. */
static struct fall gradual_fall(const struct series *series, const struct stretch *top)
{
    enum { MIN_RUNS = 6 };
    double count = (double)(series->count - top->first), half = (count - 1) / 2;
    double mean = sum_of(series->logs, top->first, series->count) / count;
    double xx = 0, xy = 0, yy = 0, off_stretches = 0;
    for (const struct stretch *at = top; at < series->stretches + series->stretch_count; at++) {
        for (int64_t i = at->first; i < at->end; i++) {
            double x = (double)(i - top->first) - half, y = series->logs[i] - mean;
            xx += x * x, xy += x * y, yy += y * y;
            off_stretches += pow(series->logs[i] - at->median, 2);
        }
    }
    int64_t further = series->stretches + series->stretch_count - top - 2;
    off_stretches += (double)further * pow(SIGNIFICANT * series->noise, 2);
    double slope = xy / xx, off_line = yy - slope * xy;
    return (struct fall){.is_gradual = count >= MIN_RUNS && off_line < off_stretches,
                         .since = top->first,
                         .from = exp(mean - slope * half),
                         .to = exp(mean + slope * half)};
}

static struct fall fall_of_stretches(const struct series *series)
{
    const struct stretch *top = series->stretches, *last = top + series->stretch_count - 1;
    for (const struct stretch *at = top + 1; at < last; at++)
        if (at->median > top->median && at->end - at->first > 1)
            top = at;
    double error = standard_error(series, top->end - top->first, last->end - last->first);
    if (top->median - last->median < significant_at(series, last->first) * error)
        return (struct fall){0};

    const struct stretch *lower = last;
    while (lower - 1 > top && top->median - lower[-1].median > MIN_FALL)
        lower--;
    struct fall fall = gradual_fall(series, top);
    if (!fall.is_gradual)
        fall = (struct fall){.since = lower->first, exp(top->median), exp(last->median)};
    fall.is_found = fall.to <= (1 - MIN_FALL) * fall.from;
    return fall.is_found ? fall : (struct fall){0};
}

struct fall find_fall(const double *rates, int64_t count, double min_noise, int64_t searched)
{
    const double least_noise = 0.005;
    if (count < 2)
        return (struct fall){0};
    struct series series = {allocate(count, sizeof(double)), allocate(count, sizeof(double)),
                            .count = count, .searched = searched};
    for (int64_t i = 0; i < count; i++)
        series.logs[i] = log(rates[i]);
    series.noise = fmax(own_noise(&series), fmax(min_noise, least_noise));
    drop_lone_outliers(&series);
    cut(&series, 0, count, 0);
    struct fall fall = fall_of_stretches(&series);
    free(series.logs);
    free(series.scratch);
    return fall;
}
