#include "cmd/tune/expected.h"

#include "base/peers.h"
#include "base/units.h"
#include "comm.h"

#include <inttypes.h>
#include <math.h>

/* ---- The hosts ---- */

static int compare_kinds(const void *first, const void *second)
{
    const struct past_host *a = first, *b = second;
    int order = strcmp(a->cpu_model, b->cpu_model);
    order = order != 0 ? order : compare_ints(&a->cores, &b->cores);
    order = order != 0 ? order : compare_ints(&a->ranks, &b->ranks);
    order = order != 0 ? order : compare_ints(&a->threads, &b->threads);
    order = order != 0 ? order : compare_ints(&a->gpu_count, &b->gpu_count);
    return order != 0 || a->gpu_count == 0 ? order : strcmp(a->gpus->name, b->gpus->name);
}

static const struct past_host *commonest_host(const struct baseline *baseline)
{
    int count = baseline->host_count, most = 0;
    int *kinds = peers_split(NULL, baseline->hosts, sizeof *baseline->hosts, count, compare_kinds);
    int *passed = allocate(count, sizeof *passed);
    for (int i = 0; i < count; i++)
        passed[kinds[i]] += baseline->hosts[i].passed;
    for (int i = 0; i < count; i++)
        if (baseline->hosts[i].passed &&
            (!baseline->hosts[most].passed || passed[kinds[i]] > passed[kinds[most]]))
            most = i;
    free(passed);
    free(kinds);
    return &baseline->hosts[most];
}

/* A baseline has a GPU's whole memory. A run finds less free, by CUDA's context and the reserve. */
static int64_t available_of(const struct past_gpu *gpu)
{
    const int64_t taken_bytes = INT64_C(1536) << 20;
    return max64(gpu->memory_bytes - taken_bytes, gpu->memory_bytes / 2);
}

static struct planned_host host_like(const struct past_host *past)
{
    enum isa isa = past->solve.isa == ISA_UNKNOWN ? ISA_C : past->solve.isa;
    struct planned_host host = {.packages = past->packages,
                                .cores = past->cores,
                                .gpus = past->gpu_count,
                                .ranks = (int)max64(past->ranks, 1),
                                .threads = past->threads > 0 ? past->threads : past->cores,
                                .isa = isa,
                                .core_gflops = cpu_nominal_gflops(isa, 1),
                                .memory_bytes = past->memory_bytes,
                                .gpu_bytes = past->gpu_count > 0 ? INT64_MAX : 0};
    memcpy(host.name, past->name, sizeof host.name);
    memcpy(host.cpu_model, past->cpu_model, sizeof host.cpu_model);
    return host;
}

/* ---- Their rates ---- */

/* The share of its ranks' peak that a solve reaches. There is no such model of GPUs. */
static double efficiency(const struct planned_host *host, const struct trial_spec *spec,
                         double hosts)
{
    if (spec->backend == BACKEND_CUDA)
        return 1;
    struct processors processors =
        processors_of(host->isa, host->core_gflops, host->packages,
                      min64(host->threads, host->cores), (int64_t)ceil(hosts));
    return 1 / relative_time(&processors, spec);
}

static struct trial_spec spec_of(const struct past_solve *solve)
{
    return (struct trial_spec){.n = solve->n,
                               .nb = solve->nb,
                               .p = solve->p,
                               .q = solve->q,
                               .backend = solve->backend,
                               .precision = solve->precision};
}

/* How many whole hosts worked on a solve; its grid may have left ranks spare. */
static double hosts_at_work(const struct planned_host *host, enum rate_basis basis,
                            const struct past_solve *solve)
{
    return basis == BASIS_GPU ? 1.0 / host->gpus : (double)solve->p * solve->q / host->ranks;
}

static struct known_rate rate_of(const struct planned_host *host, enum rate_basis basis,
                                 const struct past_solve *solve)
{
    struct trial_spec spec = spec_of(solve);
    double hosts = hosts_at_work(host, basis, solve);
    return (struct known_rate){basis, *solve, .hosts = 1,
                               .host_gflops =
                                   solve->gflops / hosts / efficiency(host, &spec, hosts)};
}

/* A ceiling holds only the CPUs. */
static enum isa ceiling_on(enum backend_kind backend, enum isa ceiling)
{
    return backend == BACKEND_CUDA ? NO_CEILING : ceiling;
}

static void offer_rate(struct known_hosts *known, const struct past_host *past,
                       enum rate_basis basis, const struct past_solve *solve)
{
    if (solve->n == 0 || isnan(solve->gflops))
        return;
    struct known_rate rate = rate_of(&known->host, basis, solve);
    struct known_rate *slowest =
        &known->slowest[solve->backend][ceiling_on(solve->backend, solve->ceiling)];
    memcpy(rate.host, past->name, sizeof rate.host);
    if (basis > slowest->basis ||
        (basis == slowest->basis && rate.host_gflops < slowest->host_gflops))
        *slowest = rate;
}

struct known_hosts known_hosts_of(const struct baseline *baseline)
{
    const struct past_host *first = commonest_host(baseline);
    struct known_hosts known = {.host = host_like(first), .precision = baseline->precision};
    for (int i = 0; i < baseline->host_count; i++) {
        const struct past_host *past = &baseline->hosts[i];
        bool is_alike = compare_kinds(past, first) == 0;
        known.others += past->passed && !is_alike;
        if (!past->passed || !is_alike)
            continue;
        known.count++;
        known.host.memory_bytes = min64(known.host.memory_bytes, past->memory_bytes);
        offer_rate(&known, past, BASIS_HOST, &past->solve);
        for (int k = 0; k < past->gpu_count; k++) {
            known.host.gpu_bytes = min64(known.host.gpu_bytes, available_of(&past->gpus[k]));
            offer_rate(&known, past, BASIS_GPU, &past->gpus[k].solve);
        }
    }
    /* A system of several kinds says little of one kind, and one of one host no more than that. */
    if (known.others == 0 && baseline->system_hosts > 1 && baseline->system.gflops > 0) {
        known.system = rate_of(&known.host, BASIS_SYSTEM, &baseline->system);
        known.system.hosts = baseline->system_hosts;
    }
    return known;
}

void plan_like_baseline(struct launch *launch, const struct options *options,
                        const struct known_hosts *known)
{
    struct planned_host host = known->host, own = planned_host(launch);
    comm_broadcast(&host, sizeof host, 0, launch->world);
    comm_broadcast(&own, sizeof own, 0, launch->world);
    if (options->hosts == 0 || host.cores == 0 || host.memory_bytes == 0)
        return;
    bool on_gpus = host.gpus > 0 && options_want_gpus(options);
    host.ranks = own.ranks > 1 ? own.ranks : on_gpus ? host.gpus : host.ranks;
    if (!options->placement.smt)
        host.threads = (int)min64(host.threads, host.cores);
    /* The baseline knows its kernel, which a ceiling may have narrowed, but not its processor's. */
    if (strcmp(host.cpu_model, own.cpu_model) == 0)
        host.isa = own.isa, host.core_gflops = own.core_gflops;
    launch->baseline_host = host;
}

void warn_of_other_kinds(const struct known_hosts *known)
{
    if (known->others > 0)
        warning_printf(stderr,
                       "the plan goes by the baseline's %d host%s like %s, and not by its %d "
                       "other%s, with other processors, GPUs, ranks or threads",
                       known->count, plural(known->count), known->host.name, known->others,
                       plural(known->others));
}

/* ---- A trial ---- */

static const struct known_rate *slowest_for(const struct known_hosts *known,
                                            const struct trial_spec *spec)
{
    return &known->slowest[spec->backend][ceiling_on(spec->backend, spec->ceiling)];
}

static const struct known_rate *rate_for(const struct known_hosts *known,
                                         const struct trial_spec *spec, double hosts)
{
    const struct past_solve *system = &known->system.solve;
    enum isa ceiling = ceiling_on(spec->backend, spec->ceiling);
    const struct known_rate *slowest = slowest_for(known, spec);
    bool system_suits = known->system.basis != BASIS_NONE && system->backend == spec->backend &&
                        ceiling_on(system->backend, system->ceiling) == ceiling;
    return system_suits && (hosts > 1 || slowest->basis == BASIS_NONE) ? &known->system : slowest;
}

static bool layout_is_known(const struct planned_host *host, struct layout layout,
                            const struct trial_spec *spec, struct text *cause)
{
    if (spec->backend == BACKEND_CUDA)
        return layout.ranks <= host->gpus ||
               fail(cause, "%" PRId64 " ranks on a host would share the baseline's %d GPU%s",
                    layout.ranks, host->gpus, plural(host->gpus));
    /* Ranks that cannot divide the cores evenly differ by a thread. */
    return llabs(layout.threads - host->threads) < layout.ranks ||
           fail(cause, "the baseline's hosts ran %d thread%s each, and these would run %" PRId64,
                host->threads, plural(host->threads), layout.threads);
}

static double entries_per_host(const struct trial_spec *spec, double hosts)
{
    return (double)spec->n * (double)spec->n / hosts;
}

/* An expectation that is mostly extrapolation would be a guess. */
static bool size_is_known(const struct planned_host *host, const struct known_rate *rate,
                          const struct trial_spec *spec, double hosts, struct text *cause)
{
    const double max_speed_up = 2, min_gpu_share = 0.25;
    struct trial_spec past = spec_of(&rate->solve);
    double past_hosts = hosts_at_work(host, rate->basis, &rate->solve);
    if (spec->backend == BACKEND_CUDA)
        return entries_per_host(spec, hosts) >=
                   min_gpu_share * entries_per_host(&past, past_hosts) ||
               fail(cause,
                    "N=%" PRId64 " gives each GPU less than a quarter of what it had in the "
                    "baseline, so it would run slower by an unknown amount",
                    spec->n);
    return efficiency(host, spec, hosts) <= max_speed_up * efficiency(host, &past, past_hosts) ||
           fail(cause,
                "the baseline's solve of N=%" PRId64 " is too small to tell of N=%" PRId64
                "; make one with a larger -m",
                past.n, spec->n);
}

/* A host's part of the rate on so many hosts. A system's solve has already lost some to latency, so
 * a larger N may win that back, but never more than the slowest host has by itself. That latency is
 * the pivots', and mixed precision has none. */
static double networked_host_gflops(const struct known_hosts *known, const struct known_rate *rate,
                                    const struct trial_spec *spec, double hosts, double used_hosts)
{
    if (is_mixed(spec->precision))
        return rate->host_gflops;
    double alone = fmax(rate->host_gflops, slowest_for(known, spec)->host_gflops);
    double past_hosts = hosts_at_work(&known->host, rate->basis, &rate->solve);
    double share = expected_share(spec->n, (int)ceil(used_hosts), alone * hosts);
    double past_share = expected_share(rate->solve.n, (int)ceil(past_hosts), alone * past_hosts);
    return fmin(alone, rate->host_gflops * share / past_share);
}

/* As measured on a Xeon. GPUs generate their own entries, in far less. */
double entry_seconds(const struct trial_spec *spec)
{
    const double generate_seconds = 5e-9, check_seconds = 5e-9;
    return (spec->backend == BACKEND_CUDA ? 0 : generate_seconds) +
           (spec->threshold > 0 ? check_seconds : 0);
}

struct expectation expect_trial(const struct known_hosts *known, struct layout layout,
                                const struct trial_spec *spec, struct text *cause)
{
    const struct planned_host *host = &known->host;
    bool on_gpus = spec->backend == BACKEND_CUDA;
    double ranks = (double)spec->p * spec->q, used_hosts = ranks / (double)layout.ranks;
    double hosts = on_gpus ? ranks / host->gpus : used_hosts;
    const struct known_rate *rate = rate_for(known, spec, used_hosts);
    if (spec->precision != known->precision) {
        fail(cause, "the rates that were taken from the baseline are in %s, and say nothing of %s",
             precision_names[known->precision], precision_names[spec->precision]);
    } else if (rate->basis == BASIS_NONE) {
        enum isa ceiling = ceiling_on(spec->backend, spec->ceiling);
        fail(cause, "the baseline has no solve on %s%s%s", backend_names[spec->backend],
             on_gpus ? "" : " with --isa ", on_gpus ? "" : ceiling_name(ceiling));
    } else if (layout_is_known(host, layout, spec, cause) &&
               size_is_known(host, rate, spec, hosts, cause)) {
        double gflops = networked_host_gflops(known, rate, spec, hosts, used_hosts) * hosts *
                        efficiency(host, spec, hosts);
        return (struct expectation){rate, gflops, 1e-9 * linpack_flops(spec->n) / gflops,
                                    entry_seconds(spec) * entries_per_host(spec, used_hosts) /
                                        (double)layout.threads};
    }
    return (struct expectation){NULL, NAN, NAN, NAN};
}

struct text basis_text(const struct known_hosts *known, const struct known_rate *rate,
                       int64_t hosts)
{
    const struct past_solve *solve = &rate->solve;
    struct text words =
        rate->basis == BASIS_SYSTEM ? text_printf("the baseline's system of %d hosts", rate->hosts)
        : rate->basis == BASIS_GPU  ? text_printf("the baseline's slowest GPU, on %s", rate->host)
        : known->count == 1
            ? text_printf("the baseline's host %s", rate->host)
            : text_printf("%s, the slowest of the baseline's %d hosts", rate->host, known->count);
    text_append(&words, ", which solved N=%" PRId64 " on %s at %s", solve->n,
                backend_names[solve->backend], rate_text(solve->gflops).text);
    text_append(&words, "%s", in_precision(known->precision).text);
    if (rate->basis == BASIS_GPU)
        text_append(&words, "; transfers between GPUs are left out");
    if (rate->basis != BASIS_SYSTEM && hosts > 1)
        text_append(&words, "; the network is %s",
                    is_mixed(known->precision) ? "left out" : "only a model of latency");
    if (rate->basis == BASIS_GPU || (rate->basis == BASIS_HOST && hosts > 1))
        text_append(&words, ", so allow for a slower run");
    else if (hosts > rate->hosts)
        text_append(&words, "; the network is taken to be as good on %" PRId64 " hosts", hosts);
    return words;
}
