#include "cmd/accept/score.h"

#include "base/order.h"

#include <math.h>

/* ---- The first and the last values ---- */

static void history_add(struct history *history, double value)
{
    if (history->count < TRIES)
        history->first[history->count] = value;
    memmove(history->last + 1, history->last, (RECENT_SOLVES - 1) * sizeof *history->last);
    history->last[0] = value;
    history->count++;
}

/* These two take a copy, because median_of sorts. */
static double recent_median(struct history history)
{
    return median_of(history.last, min64(RECENT_SOLVES, history.count));
}

static double drift_of(struct history history)
{
    int64_t few = min64(TRIES, history.count / 2);
    return median_of(history.last, few) / median_of(history.first, few) - 1;
}

/* ---- All the values ---- */

/* Width times count is the cost of a bin, so bins stay narrow where most values lie. */
static void merge_closest_bins(struct histogram *histogram)
{
    struct histogram_bin *bins = histogram->bins;
    int closest = 0;
    double min_cost = INFINITY;
    for (int i = 0; i + 1 < histogram->bin_count; i++) {
        double cost = (bins[i + 1].max - bins[i].min) * (double)(bins[i].count + bins[i + 1].count);
        if (cost < min_cost) {
            min_cost = cost;
            closest = i;
        }
    }
    bins[closest + 1].min = bins[closest].min;
    bins[closest + 1].count += bins[closest].count;
    histogram->bin_count--;
    memmove(bins + closest, bins + closest + 1,
            (size_t)(histogram->bin_count - closest) * sizeof *bins);
}

static void histogram_add(struct histogram *histogram, double value)
{
    struct histogram_bin *bin = histogram->bins, *end = bin + histogram->bin_count;
    while (bin < end && bin->max < value)
        bin++;
    if (bin < end && bin->min <= value) {
        bin->count++;
        return;
    }
    memmove(bin + 1, bin, (size_t)(end - bin) * sizeof *bin);
    *bin = (struct histogram_bin){value, value, 1};
    if (++histogram->bin_count > HISTOGRAM_BINS)
        merge_closest_bins(histogram);
}

/* The value that has `lower` others before it, if those of a bin are evenly spaced. */
static double ranked_value(const struct histogram *histogram, int64_t lower)
{
    const struct histogram_bin *bin = histogram->bins;
    for (; lower >= bin->count; bin++)
        lower -= bin->count;
    return bin->min + (bin->max - bin->min) * (double)lower / (double)max64(bin->count - 1, 1);
}

/* ---- A score ---- */

struct score score_blank(void)
{
    return (struct score){.gflops = NAN,
                          .median_gflops = NAN,
                          .lowest_gflops = NAN,
                          .recent_gflops = NAN,
                          .rate_drift = NAN,
                          .clock_drift = NAN,
                          .grade = UNMEASURED,
                          .peers_gflops = NAN,
                          .peers_median_gflops = NAN,
                          .peers_recent_gflops = NAN};
}

void score_add(struct score *score, int64_t n, double gflops, double ghz)
{
    score->n = n;
    if (isfinite(ghz))
        history_add(&score->clocks, ghz);
    if (!isfinite(gflops))
        return;
    history_add(&score->rates, gflops);
    histogram_add(&score->histogram, gflops);
    int64_t count = score->rates.count;
    score->gflops = gflops;
    for (int i = 1; i < min64(TRIES, count); i++)
        score->gflops = fmax(score->gflops, score->rates.last[i]);
    score->median_gflops = (ranked_value(&score->histogram, (count - 1) / 2) +
                            ranked_value(&score->histogram, count / 2)) /
                           2;
    score->lowest_gflops = fmin(score->lowest_gflops, gflops);
    score->recent_gflops = recent_median(score->rates);
}

/* The clock of the CPUs or of the GPUs, whichever did the work. */
static double clock_ghz(const struct trial_record *record)
{
    if (record->spec.backend != BACKEND_CUDA)
        return record->observed.clock.ghz;
    double mhz = 0;
    for (int rank = 0; rank < record->rank_count; rank++)
        mhz += record->ranks[rank].gpu.readings[GPU_MHZ];
    return mhz / record->rank_count / 1000;
}

void score_add_solve(struct score *score, const struct trial_record *record)
{
    const struct trial_spec *spec = &record->spec;
    score_add(score, spec->n, record->gflops, clock_ghz(record));
    score->shape =
        (struct solve_shape){spec->nb, spec->p, spec->q, spec->backend, record->isa, spec->ceiling};
    double update_gflops = 0;
    for (int rank = 0; rank < record->rank_count; rank++)
        update_gflops += record->ranks[rank].update_gflops;
    if (isfinite(update_gflops) && update_gflops > 0)
        history_add(&score->update_rates, update_gflops);
}

double score_update_gflops(const struct score *score)
{
    return recent_median(score->update_rates);
}

int fastest_first(const void *first, const void *second)
{
    const double *a = first, *b = second;
    return ascending(&(double){fmax(*b, -1)}, &(double){fmax(*a, -1)});
}

void score_find_drift(struct score *score)
{
    if (!score->burnt_in)
        return;
    score->rate_drift = drift_of(score->rates);
    score->clock_drift = drift_of(score->clocks);
}
