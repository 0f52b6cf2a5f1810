/* The rates that a dry run's plan rests on. */
#include "acceptance.h"

#include "cmd/tune.h"
#include "cmd/tune/expected.h"
#include "comm.h"

#include <math.h>

static const char by_model[] = "; the system's is the sum of its hosts', less a model of latency";

static double entries_of(const struct trial_spec *spec)
{
    return (double)spec->n * (double)spec->n;
}

static double gflops_of(const struct trial_spec *spec, struct trial_estimate sample)
{
    return linpack_flops(spec->n) / sample.solve_seconds / 1e9;
}

/* Each host gets the rate as if it had solved, which is how the sizes expect it. */
static void give_rates(struct verdict *verdict, double rank_gflops)
{
    for (int i = 0; i < verdict->host_count; i++) {
        struct score *score = &verdict->hosts[i].score;
        score_add(score, 0,
                  score->past.n > 0 ? score->past.gflops : rank_gflops * verdict->hosts[i].ranks,
                  NAN);
    }
}

/* ---- From a baseline ---- */

/* The rate for hosts that the baseline has none for. A baseline from `check` may have only the
 * rates of the GPUs. */
static double lowest_past_rank_gflops(const struct verdict *verdict)
{
    double gflops = NAN;
    for (int i = 0; i < verdict->host_count; i++)
        if (verdict->hosts[i].score.past.n > 0)
            gflops = fmin(gflops, verdict->hosts[i].score.past.gflops / verdict->hosts[i].ranks);
    for (int i = 0; i < verdict->gpu_count; i++)
        if (verdict->gpus[i].score.past.n > 0)
            gflops = fmin(gflops, verdict->gpus[i].score.past.gflops / verdict->gpus[i].ranks);
    return gflops;
}

/* The solves that repeat the baseline's get its rates. Any other solve of the system gets the rate
 * that `run --dry-run` would expect. */
struct pace pace_of_baseline(struct acceptance *acceptance, struct text *rates)
{
    struct verdict *verdict = &acceptance->verdict;
    const struct baseline_use *use = &verdict->baseline;
    struct known_hosts known = known_hosts_of(&acceptance->baseline);
    struct layout layout = {verdict->hosts->ranks, verdict->hosts->threads};
    double rank_gflops = lowest_past_rank_gflops(verdict);
    give_rates(verdict, rank_gflops);
    *rates = isnan(rank_gflops) ? text_printf("the baseline has no rate for any of these hosts")
                                : text_printf("those in %s", use->file.text);

    struct trial_spec spec = spec_of_host(&acceptance->sizes, 0);
    struct pace pace = {entry_seconds(&spec), NAN};
    int hosts = sizes_hosts(&acceptance->sizes);
    if (isnan(rank_gflops) || verdict->criteria.hosts_only)
        return pace;
    if (use->system.n > 0) {
        pace.system_gflops = use->system.gflops;
        return pace;
    }
    spec = planned_system(&acceptance->sizes);
    struct expectation system = expect_trial(&known, layout, &spec, &(struct text){""});
    if (hosts > 1 && system.rate && (known.others == 0 || acceptance->sizes.planned_hosts > 0)) {
        pace.system_gflops = system.gflops;
        text_append(rates, "; the system's is scaled from %s",
                    basis_text(&known, system.rate, hosts).text);
    } else if (hosts > 1) {
        text_append(rates, "%s", by_model);
    }
    return pace;
}

/* ---- From samples ---- */

/* A lone task that stands for several ranks samples one GPU, or all its cores. */
static struct trial_spec spec_to_sample(const struct acceptance *acceptance)
{
    struct trial_spec spec = spec_of_host(&acceptance->sizes, 0);
    if (spec.p * spec.q <= acceptance->session.launch.ranks)
        return spec;
    if (spec.backend == BACKEND_CUDA)
        return spec_of_gpu(&acceptance->sizes, 0);
    spec.p = spec.q = 1;
    return spec;
}

static struct pace take_host_sample(struct acceptance *acceptance, const struct trial_spec *spec,
                                    struct trial_estimate sample)
{
    const struct host_verdict *host = acceptance->verdict.hosts;
    int ranks = spec->p * spec->q;
    double threads = ranks == host->ranks ? host->threads : acceptance->session.launch.max_threads;
    double rank_share =
        spec->backend == BACKEND_CUDA ? 1.0 / ranks : host->threads / threads / host->ranks;
    give_rates(&acceptance->verdict, rank_share * gflops_of(spec, sample));
    return (struct pace){(sample.seconds - sample.solve_seconds) * threads / entries_of(spec), NAN};
}

/* The system is sampled second, because its N may follow from the first. */
struct pace pace_of_samples(struct acceptance *acceptance, struct text *rates)
{
    struct session *session = &acceptance->session;
    const struct launch *launch = &session->launch;
    const struct options *options = session->options;
    struct pace pace = {NAN, NAN};
    struct trial_spec spec = {0};
    if (launch->rank == 0)
        spec = spec_to_sample(acceptance);
    struct trial_estimate sample = estimate_trial(session, spec, rates);
    bool is_known = isfinite(sample.seconds);
    comm_broadcast(&is_known, sizeof is_known, 0, launch->world);
    if (!is_known) {
        text_append(rates, "; --baseline FILE gives the rates of an earlier run");
        return pace;
    }
    if (launch->rank == 0)
        pace = take_host_sample(acceptance, &spec, sample);
    *rates = text_printf("that of short samples on %s, taken for every host", launch->hosts.name);
    if (options->hosts_only || (options->hosts > 0 ? options->hosts : launch->hosts.count) == 1)
        return pace;
    if (options->hosts == 0) {
        if (launch->rank == 0)
            spec = planned_system(&acceptance->sizes);
        pace.system_gflops = gflops_of(&spec, estimate_trial(session, spec, &(struct text){""}));
    }
    text_append(rates, "%s", isnan(pace.system_gflops) ? by_model : "; the system was sampled too");
    return pace;
}
