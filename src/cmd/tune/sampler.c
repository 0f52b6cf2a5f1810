#include "sampler.h"

#include "comm.h"
#include "notes.h"
#include "trial/sample.h"

#include <math.h>

struct errand {
    enum { ERRAND_NONE, ERRAND_FIT, ERRAND_SAMPLE } kind;
    struct trial_spec spec;
    int64_t steps;
    double allowed_seconds;
};

static struct timing take_sample(struct sampler *sampler, const struct errand *errand)
{
    struct session *session = sampler->session;
    struct sampling sampling = {errand->steps, clock_seconds() + errand->allowed_seconds, NAN};
    struct trial_record record =
        trial_sample(session->launch.world, &errand->spec, &session->worker, &sampling);
    struct timing timing = {TIMING_TAKEN, record.seconds, record.generate_seconds,
                            sampling.update_pace};
    if (session_stop_requested(session)) {
        timing.outcome = TIMING_STOPPED;
        sampler->refusal = text_printf("it was stopped");
    } else if (record.status == TRIAL_SKIPPED) {
        timing.outcome = TIMING_REFUSED;
        sampler->refusal = record.reason;
    } else if (record.status == TRIAL_STOPPED) {
        timing.outcome = TIMING_LATE;
        sampler->refusal = text_printf("a sample took too long");
    }
    record_free(&record);
    return timing;
}

/* Every rank runs rank 0's errand. */
static struct timing run_errand(struct sampler *sampler, struct errand *errand)
{
    const struct launch *launch = &sampler->session->launch;
    comm_broadcast(errand, sizeof *errand, 0, launch->world);
    if (errand->kind == ERRAND_SAMPLE)
        return take_sample(sampler, errand);
    bool ok = errand->kind == ERRAND_NONE || launch_fits(launch, &errand->spec, &sampler->refusal);
    return (struct timing){.outcome = ok ? TIMING_TAKEN : TIMING_REFUSED};
}

static double elapsed_seconds(void *context)
{
    const struct sampler *sampler = context;
    return clock_seconds() - sampler->start;
}

static struct timing sample(void *context, const struct trial_spec *spec, int64_t steps,
                            double allowed_seconds)
{
    struct sampler *sampler = context;
    if (sampler->progress.stream && outputs_stderr_is_ready())
        print_search_progress(&sampler->progress, sampler->samples, elapsed_seconds(sampler),
                              sampler->budget_seconds);
    sampler->samples++;
    return run_errand(sampler, &(struct errand){ERRAND_SAMPLE, *spec, steps, allowed_seconds});
}

static bool needs_more(const struct trial_spec *spec, const struct trial_spec *other, int threads)
{
    struct trial_memory need = grid_memory(spec, threads), most = grid_memory(other, threads);
    return spec->backend == BACKEND_CUDA
               ? need.gpu_bytes > most.gpu_bytes
               : need.rank_bytes > most.rank_bytes || need.total_bytes > most.total_bytes;
}

static bool fit(void *context, struct trial_spec *spec)
{
    struct sampler *sampler = context;
    int threads = sampler->session->launch.max_threads;
    if (sampler->largest) {
        /* Rates at sizes much further apart would not compare. */
        int64_t least = spec->n - spec->n / 10;
        spec->n -= spec->n >= spec->nb ? spec->n % spec->nb : 0;
        while (spec->n >= least && needs_more(spec, sampler->largest, threads))
            spec->n -= spec->nb;
        if (spec->n < least)
            return false;
    }
    return run_errand(sampler, &(struct errand){.kind = ERRAND_FIT, .spec = *spec}).outcome ==
           TIMING_TAKEN;
}

void sampler_lead(struct sampler *sampler, void (*task)(const struct gauge *gauge, void *context),
                  void *context)
{
    if (sampler->session->launch.rank == 0)
        task(&(struct gauge){sample, fit, elapsed_seconds, sampler}, context);
    struct errand errand = {0};
    do
        run_errand(sampler, &errand);
    while (errand.kind != ERRAND_NONE);
}
