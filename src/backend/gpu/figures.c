/* Figures that follow from what a GPU says of itself, and from its timed events. */
#include "contract.h"

#include "base/order.h"

/* Up to the A100 a multiprocessor has 64 FP32 lanes, and later ones 128. Only on the A100 and on
 * Hopper are the tensor cores faster in FP64 than those lanes. */
double gpu_nominal_gflops(struct gpu_design design)
{
    int capability = 10 * design.major + design.minor;
    double lanes = capability <= 80 ? 64 : 128,
           tensor = capability == 80 || capability == 90 ? 2 : 1;
    return 2e-6 * design.kilohertz * design.multiprocessors * lanes * tensor /
           design.fp32_over_fp64;
}

/* ---- Time by part ---- */

struct edge {
    double time; /* first, so that edges sort as doubles do */
    enum gpu_part part;
    int change; /* in how many intervals of that part are open */
};

/* `begin` and `end` are in points of the series. */
static void add_to_series(double *series, double begin, double end)
{
    for (int point = (int)begin; point < end && point < SERIES_POINTS; point++)
        series[point] += fmin(end, point + 1) - fmax(begin, point);
}

static struct gpu_times sum_edges(const struct edge *edges, int64_t count)
{
    struct gpu_times times = {0};
    int open[PART_COUNT] = {0};
    double series[SERIES_POINTS] = {0};
    for (int64_t i = 0; i + 1 < count; i++) {
        double begin = edges[i].time - edges[0].time, end = edges[i + 1].time - edges[0].time;
        double point_seconds = (edges[count - 1].time - edges[0].time) / SERIES_POINTS;
        open[edges[i].part] += edges[i].change;
        bool hidden = false;
        for (int part = 0; part < PART_COUNT; part++) {
            times.seconds[part] += open[part] > 0 ? end - begin : 0;
            times.exposed_seconds[part] += open[part] > 0 && !hidden ? end - begin : 0;
            hidden |= open[part] > 0;
        }
        if (open[PART_GEMM] > 0 && end > begin)
            add_to_series(series, begin / point_seconds, end / point_seconds);
    }
    for (int point = 0; point < SERIES_POINTS; point++)
        times.gemm_shares[point] = (float)series[point];
    return times;
}

static struct gpu_times unknown_times(void)
{
    struct gpu_times times;
    for (int part = 0; part < PART_COUNT; part++)
        times.seconds[part] = times.exposed_seconds[part] = NAN;
    for (int point = 0; point < SERIES_POINTS; point++)
        times.gemm_shares[point] = NAN;
    return times;
}

struct gpu_times gpu_times_of(const struct gpu_interval *intervals, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        if (!isfinite(intervals[i].end - intervals[i].begin))
            return unknown_times();
    struct edge *edges = allocate(2 * count, sizeof *edges);
    for (int64_t i = 0; i < count; i++) {
        edges[2 * i] = (struct edge){intervals[i].begin, intervals[i].part, 1};
        edges[2 * i + 1] = (struct edge){intervals[i].end, intervals[i].part, -1};
    }
    qsort(edges, (size_t)(2 * count), sizeof *edges, ascending);
    struct gpu_times times = sum_edges(edges, 2 * count);
    free(edges);
    return times;
}

void gpu_phase_seconds(const struct gpu_times *times, double seconds[PHASE_COUNT])
{
    static const enum phase phases[PART_COUNT] = {
        [PART_GEMM] = PHASE_UPDATE,      [PART_TRSM] = PHASE_UPDATE,
        [PART_INVERT] = PHASE_UPDATE,    [PART_GETRF] = PHASE_PANEL,
        [PART_TRANSPOSE] = PHASE_PANEL,  [PART_DOWNLOAD] = PHASE_PANEL,
        [PART_HOST_PANEL] = PHASE_PANEL, [PART_SWAP] = PHASE_SWAP,
        [PART_UPLOAD] = PHASE_BROADCAST, [PART_SOLVE] = PHASE_SOLVE,
        [PART_GUARD] = PHASE_GUARD};
    memset(seconds, 0, PHASE_COUNT * sizeof *seconds);
    for (int part = 0; part < PART_COUNT; part++)
        seconds[phases[part]] += times->exposed_seconds[part];
}
