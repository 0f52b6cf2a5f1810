#include "judge.h"

#include "base/order.h"

#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* ---- The verdict ---- */

struct verdict verdict_blank(int host_count, int gpu_count, struct criteria criteria)
{
    struct verdict verdict = {
        .criteria = criteria,
        .system = {.sum_gflops = NAN, .even_gflops = NAN, .score = score_blank()},
        .burn_in_seconds = NAN,
        .host_count = host_count,
        .gpu_count = gpu_count,
        .hosts = allocate(host_count, sizeof *verdict.hosts),
        .gpus = allocate(gpu_count, sizeof *verdict.gpus)};
    for (int i = 0; i < host_count; i++)
        verdict.hosts[i] =
            (struct host_verdict){.fuller = -1, .score = score_blank(), .link_efficiency = NAN};
    for (int i = 0; i < gpu_count; i++)
        verdict.gpus[i].score = score_blank();
    return verdict;
}

void verdict_free(struct verdict *verdict)
{
    free(verdict->hosts);
    free(verdict->gpus);
    *verdict = (struct verdict){0};
}

void verdict_remark(struct verdict *verdict, const char *format, ...)
{
    if (verdict->remark_count == MAX_REMARKS)
        return;
    struct text *remark = &verdict->remarks[verdict->remark_count++];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(remark->text, sizeof remark->text, format, arguments);
    va_end(arguments);
}

void reject(struct host_verdict *host, enum standing standing, const char *format, ...)
{
    if (host->standing == STANDING_WRONG || host->standing == standing)
        return;
    host->standing = standing;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(host->reason, sizeof host->reason, format, arguments);
    va_end(arguments);
}

/* ---- Series ---- */

static void trend_add(struct trend *trend, double value)
{
    if (!isfinite(value))
        return;
    if (trend->count < TRIES)
        trend->first[trend->count] = value;
    memmove(trend->last + 1, trend->last, (TRIES - 1) * sizeof *trend->last);
    trend->last[0] = value;
    trend->count++;
}

double trend_drift(const struct trend *trend)
{
    struct trend ends = *trend;
    int64_t few = min64(TRIES, trend->count / 2);
    return median_of(ends.last, few) / median_of(ends.first, few) - 1;
}

struct score score_blank(void)
{
    return (struct score){
        .gflops = NAN, .peers_gflops = NAN, .rate_drift = NAN, .clock_drift = NAN};
}

void score_add(struct score *score, int64_t n, double gflops, double ghz)
{
    trend_add(&score->rates, gflops);
    trend_add(&score->clocks, ghz);
    score->n = n;
    score->gflops = NAN;
    for (int i = 0; i < min64(TRIES, score->rates.count); i++)
        score->gflops = fmax(score->gflops, score->rates.last[i]);
}

/* ---- Counters ---- */

void growth_add(struct growth *growth, enum wear wear, double rise)
{
    if (isnan(rise))
        return;
    growth->known[wear] = true;
    growth->rise[wear] += rise;
}

/* A sum of counters that falls has been reset, perhaps in part: count on from there. */
void growth_read(struct growth *growth, enum wear wear, double reading)
{
    if (isnan(reading))
        return;
    growth_add(growth, wear, growth->known[wear] ? fmax(reading - growth->latest[wear], 0) : 0);
    growth->latest[wear] = reading;
}
