#include "submission.h"

#include <inttypes.h>

/* ---- Rmax and N1/2 ---- */

enum benchmark_list list_for(const struct saved_trial *trial)
{
    return trial_is_mxp(trial) ? LIST_HPL_MXP : LIST_TOP500;
}

static bool meets_rules(const struct saved_trial *trial, enum benchmark_list list)
{
    bool is_accurate = isnan(trial->residual) ? trial->threshold <= TOP500_THRESHOLD
                                              : trial->residual < TOP500_THRESHOLD;
    return trial_scores(trial) && list_for(trial) == list && is_accurate &&
           !(trial->iterations > MAX_ITERATIONS);
}

const struct saved_trial *submitted_trial(const struct saved_launch *launch,
                                          enum benchmark_list list)
{
    if (!launch->best || launch->is_check)
        return NULL;
    if (meets_rules(launch->best, list))
        return launch->best;
    /* An acceptance's other solves may have had hosts that it later rejected. */
    const struct saved_trial *fastest = NULL;
    for (int64_t i = 0; i < launch->score_count && !launch->is_acceptance; i++) {
        const struct saved_trial *trial = launch->by_size[i];
        if (meets_rules(trial, list) && trial_outranks(trial, fastest))
            fastest = trial;
    }
    return fastest;
}

static bool differs_only_in_size(const struct saved_trial *trial, const struct saved_trial *rmax)
{
    struct saved_trial resized = *trial;
    resized.n = rmax->n;
    return trials_are_alike(&resized, rmax) && trials_share_level(trial, rmax);
}

struct half_size half_size_of(const struct saved_launch *launch, const struct saved_trial *rmax)
{
    enum { WIDEST_RATIO = 2 };
    struct half_size half = {0};
    for (int64_t i = 0, n = 0; i < launch->score_count; i++) {
        const struct saved_trial *trial = launch->by_size[i];
        if (trial->n == n || trial->n > rmax->n || !meets_rules(trial, LIST_TOP500) ||
            !differs_only_in_size(trial, rmax))
            continue;
        n = trial->n; /* The first of each size is its fastest. */
        bool reaches = trial->gflops >= rmax->gflops / 2;
        if (!reaches && half.reached > 0)
            return (struct half_size){0}; /* The rate crosses the half more than once. */
        if (half.reached == 0)
            *(reaches ? &half.reached : &half.below) = n;
    }
    return half.reached <= WIDEST_RATIO * half.below ? half : (struct half_size){0};
}

/* ---- Times ---- */

static bool names_zone(const char *stamp)
{
    return stamp && strpbrk(or_blank(strchr(stamp, 'T')), "Z+-");
}

struct solve_window solve_window(const struct saved_trial *trial)
{
    return (struct solve_window){epoch_seconds(trial->started), epoch_seconds(trial->ended),
                                 names_zone(trial->started)};
}

struct saved_zone zone_at(const struct saved_launch *launch, double seconds)
{
    return launch->zones[launch->zones[1].name && seconds >= launch->zones[1].from];
}

/* ---- Rpeak ---- */

struct text part_text(const struct saved_launch *launch, const struct saved_trial *trial)
{
    struct rpeak rpeak = {launch->rpeak_gflops, launch->ranks, launch->has_gpus};
    return rpeak_part_text(rpeak, trial->p * trial->q, is(trial->backend, "cuda"));
}

double rpeak_share(const struct saved_launch *launch, const struct saved_trial *trial)
{
    bool is_known = launch->rpeak_gflops > 0 && trial_scores(trial) && !trial_is_mxp(trial) &&
                    !launch->is_check;
    return is_known && !*part_text(launch, trial).text ? trial->gflops / launch->rpeak_gflops : NAN;
}

struct system_size {
    int64_t hosts, gpus, cores, ranks; /* Only the ranks are known if there are no hosts. */
};

static struct system_size size_of(const struct saved_launch *launch)
{
    struct system_size size = {.hosts = launch->has_host_list ? launch->host_count : 0,
                               .cores = (int64_t)fmin(fmax(launch->cores, 0), (double)MAX_VALUE),
                               .ranks = launch->ranks};
    for (int64_t i = 0; i < size.hosts; i++)
        size.gpus += launch->hosts[i].gpu_count;
    return size;
}

static int64_t compare_sizes(struct system_size a, struct system_size b)
{
    if (a.hosts == 0 || b.hosts == 0)
        return a.ranks - b.ranks;
    return a.hosts != b.hosts ? a.hosts - b.hosts
           : a.gpus != b.gpus ? a.gpus - b.gpus
                              : a.cores - b.cores;
}

/* Netlib's text tells only of its grids. */
static void count_ranks(struct saved_launch *launch)
{
    for (int64_t i = 0; !launch->has_setup && i < launch->trial_count; i++)
        launch->ranks = max64(launch->ranks, launch->trials[i].p * launch->trials[i].q);
}

void results_take_rpeak(struct results *results, double gflops, FILE *warnings)
{
    if (!(gflops > 0))
        return;
    for (int64_t i = 0; i < results->launch_count; i++)
        count_ranks(&results->launches[i]);
    const struct saved_launch *largest = results->launches, *first_other = NULL;
    struct system_size most = size_of(largest);
    for (int64_t i = 1; i < results->launch_count; i++) {
        struct system_size size = size_of(&results->launches[i]);
        if (compare_sizes(size, most) > 0)
            largest = &results->launches[i], most = size;
    }
    int64_t others = 0;
    for (int64_t i = 0; i < results->launch_count; i++) {
        struct saved_launch *launch = &results->launches[i];
        if (compare_sizes(size_of(launch), most) == 0)
            launch->rpeak_gflops = gflops;
        else if (launch->best && others++ == 0)
            first_other = launch;
    }
    if (first_other)
        warning_printf(warnings,
                       "--rpeak is taken for the largest system, that of %s. It is not applied to "
                       "%s%s, where the number of hosts, GPUs, cores or ranks differs",
                       largest->name, first_other->name,
                       others > 1 ? text_printf(" and %" PRId64 " more", others - 1).text : "");
}

/* ---- What a trial ran on ---- */

static double count_cores(const struct saved_launch *launch, const bool *is_used, json_t *models)
{
    double cores = 0;
    for (int64_t i = 0; i < launch->host_count; i++) {
        const struct saved_host *host = &launch->hosts[i];
        const char *model = host->cpu_model ? host->cpu_model : "an unknown processor";
        if (!is_used[i])
            continue;
        if (!(host->cores > 0 && host->cores <= (double)MAX_VALUE))
            return NAN;
        json_int_t so_far = json_integer_value(json_object_get(models, model));
        json_object_set_new_nocheck(models, model, json_integer(so_far + (json_int_t)host->cores));
        cores += host->cores;
    }
    return cores;
}

/* A grid takes the first P x Q ranks of its hosts. Several of them may share a GPU. */
static double count_gpus(const struct saved_launch *launch, const bool *is_used, int64_t ranks,
                         json_t *models)
{
    json_t *seen = json_object();
    for (int64_t i = 0; i < launch->gpu_count && ranks > 0; i++) {
        const struct saved_gpu *gpu = &launch->gpus[i];
        const struct saved_host *host = launch_find_host(launch, gpu->host);
        if (!host || !is_used[host - launch->hosts])
            continue;
        ranks--;
        if (count_up(seen, text_printf("%s %s", gpu->host, or_blank(gpu->uuid)).text) == 1)
            count_up(models, gpu->name ? gpu->name : "an unknown model");
    }
    double gpus = ranks == 0 ? (double)json_object_size(seen) : NAN;
    json_decref(seen);
    return gpus;
}

struct machine_used machine_used(const struct saved_launch *launch, const struct saved_trial *trial)
{
    struct machine_used used = {NAN, NAN, NAN, json_object(), json_object()};
    int64_t hosts = 0;
    bool *is_used = hosts_of_trial(launch, trial, &hosts);
    if (hosts > 0) {
        used.hosts = (double)hosts;
        used.cores = count_cores(launch, is_used, used.processors);
        used.gpus = count_gpus(launch, is_used, trial->p * trial->q, used.gpu_models);
    } else if (trial->summary) {
        used.hosts = trial->summary->host_count;
    }
    /* NVBLAS takes GPUs that the launch knows nothing of. */
    const char *blas = setup_value(launch, "BLAS file");
    if (is(trial->backend, "blas"))
        used.gpus = blas && !strstr(blas, "nvblas") ? 0 : NAN;
    else if (is(trial->backend, "native"))
        used.gpus = 0;
    free(is_used);
    return used;
}
