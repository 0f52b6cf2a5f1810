/* --hosts: the one host that stands for all that are planned for. */
#include "acceptance.h"

#include "cmd/tune/expected.h"

#include <inttypes.h>
#include <limits.h>

void plan_for_past_hosts(struct acceptance *acceptance)
{
    struct launch *launch = &acceptance->session.launch;
    struct known_hosts known = {0};
    if (launch->rank == 0)
        known = known_hosts_of(&acceptance->baseline);
    plan_like_baseline(launch, acceptance->session.options, &known);
    if (plans_for_baseline(launch))
        warn_of_other_kinds(&known);
}

/* The planned host takes the past host's name, so that it finds its own past in the baseline. */
static void take_past_host(const struct planned_host *planned, const struct past_host *past,
                           struct host_verdict *host, struct capacity *capacity)
{
    if (planned->isa != host->widest_isa)
        host->widest_isa = capacity->isa = planned->isa;
    memcpy(host->name, past->name, NAME_SIZE);
    memcpy(host->hardware.cpu_model, past->cpu_model, NAME_SIZE);
    host->hardware.cores = past->cores;
    host->hardware.gpus = past->gpu_count;
    host->hardware.memory_bytes = past->memory_bytes;
    host->parts = past->health.parts;
    host->sockets = planned->packages;
    host->core_gflops = planned->core_gflops;
    capacity->usable_bytes = planned->memory_bytes;
    capacity->sharers = (int)divide_up(host->ranks, max64(past->gpu_count, 1));
    capacity->gpu_bytes =
        planned->gpu_bytes > 0 ? planned->gpu_bytes / capacity->sharers : UNKNOWN_GPU_BYTES;
}

/* A lone task says nothing of the ranks, so a file's grid is dealt to the hosts, as by `run`. */
static void deal_ranks(const struct acceptance *acceptance, struct host_verdict *host,
                       struct capacity *capacity)
{
    const struct launch *launch = &acceptance->session.launch;
    const struct options *options = acceptance->session.options;
    const struct trial_spec *file = &acceptance->verdict.file.spec;
    bool is_dealt = options->file && launch->ranks == 1 && !plans_for_baseline(launch);
    struct layout layout = planned_layout(
        launch, options, is_dealt ? (int64_t)file->p * file->q : planned_ranks(launch, options));
    if (layout.ranks == host->ranks && !plans_for_baseline(launch))
        return;
    host->ranks = (int)layout.ranks;
    host->threads = (int)layout.threads;
    host->hardware.gpus *= host->ranks;
    capacity->threads = (int)divide_up(layout.threads, layout.ranks);
}

bool plan_hosts(struct acceptance *acceptance, struct text *error)
{
    enum { MAX_HOSTS = 1000000, MAX_HOST_RANKS = 4096 };
    const struct launch *launch = &acceptance->session.launch;
    const struct options *options = acceptance->session.options;
    struct verdict launched = acceptance->verdict, *verdict = &acceptance->verdict;
    struct host_verdict host = *launched.hosts;
    struct capacity *capacity = acceptance->sizes.capacities;
    const struct past_host *past = NULL;
    deal_ranks(acceptance, &host, capacity);
    if (host.ranks > MAX_HOST_RANKS)
        return fail(error, "the grid would put %d ranks on each host; give a larger --hosts",
                    host.ranks);
    if (plans_for_baseline(launch)) {
        past = own_entry(&acceptance->baseline, launch->baseline_host.name);
        take_past_host(&launch->baseline_host, past, &host, capacity);
    } else if (!launch->gpus.taken && list_has(options->backends, BACKEND_CUDA)) {
        host.hardware.gpus = host.ranks;
        capacity->sharers = 1;
        capacity->gpu_bytes = UNKNOWN_GPU_BYTES;
    }
    capacity->available_bytes = capacity->usable_bytes; /* Others' work here will not be there. */

    *verdict = verdict_blank(1, host.hardware.gpus, launched.criteria);
    *verdict->hosts = host;
    verdict->file = launched.file;
    for (int i = 0; i < verdict->gpu_count; i++) {
        struct gpu_verdict *gpu = &verdict->gpus[i];
        gpu->ranks = capacity->sharers;
        if (past) {
            text_copy(gpu->identity.pci, sizeof gpu->identity.pci,
                      text_printf("%s", past->gpus[i].pci));
            memcpy(gpu->identity.name, past->gpus[i].name, sizeof past->gpus[i].name);
        }
    }
    find_kinds(verdict);
    verdict_free(&launched);

    int64_t max_hosts = min64(MAX_HOSTS, INT_MAX / host.ranks);
    acceptance->sizes.planned_hosts = (int)options->hosts;
    return options->hosts <= max_hosts ||
           fail(error, "--hosts: accept plans for at most %" PRId64 " hosts, found %" PRId64,
                max_hosts, options->hosts);
}
