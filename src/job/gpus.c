#include "job/gpus.h"

#include "comm.h"
#include "job/launch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* ---- Which rank of a host takes which GPU ---- */

struct deal {
    int ranks;
    struct gpu_offer *offers;
    int *choices;
};

static struct deal deal_gpus(const struct launch *launch, struct gpu_offer *mine)
{
    for (int i = 0; i < mine->count; i++)
        mine->gpus[i].nearness =
            placement_nearness(&launch->placement, "", mine->gpus[i].identity.pci);
    struct deal deal = {launch->hosts.local_size,
                        allocate(launch->hosts.local_size, sizeof *deal.offers),
                        allocate(launch->hosts.local_size, sizeof *deal.choices)};
    comm_allgather(mine, sizeof *mine, deal.offers, launch->hosts.local);
    gpu_assign(deal.offers, deal.ranks, deal.choices);
    return deal;
}

static const struct offered_gpu *gpu_of(const struct deal *deal, int host_rank)
{
    return &deal->offers[host_rank].gpus[deal->choices[host_rank]];
}

struct takers {
    int count, first;
};

static struct takers takers_of(const struct deal *deal, const struct offered_gpu *gpu)
{
    struct takers takers = {0, 0};
    for (int rank = deal->ranks - 1; rank >= 0; rank--)
        if (strcmp(gpu_of(deal, rank)->identity.uuid, gpu->identity.uuid) == 0)
            takers = (struct takers){takers.count + 1, rank};
    return takers;
}

static bool is_unshared(const struct launch *launch, const struct deal *deal, struct text *error)
{
    const struct offered_gpu *gpu = gpu_of(deal, launch->hosts.local_rank);
    int takers = takers_of(deal, gpu).count;
    return hosts_all_ok(&launch->hosts,
                        takers == 1 ||
                            fail(error, "%d ranks have to share GPU %s", takers, gpu->identity.pci),
                        error);
}

/* By nominal figures, so that like hosts agree, and so that a GPU that is slow by a fault is taken
 * and found out. A BLAS on a processor with no native kernel still has vectors. */
static bool outrun_cpus(const struct launch *launch, const struct deal *deal, struct text *error)
{
    double gpu_gflops = 0;
    for (int rank = 0; rank < deal->ranks; rank++)
        if (takers_of(deal, gpu_of(deal, rank)).first == rank)
            gpu_gflops += gpu_of(deal, rank)->nominal_gflops;
    int threads = launch->placement.threads;
    comm_allreduce(&threads, 1, MPI_INT, MPI_SUM, launch->hosts.local);
    double cpu_gflops =
        cpu_nominal_gflops(cpu_widest_isa() == ISA_C ? ISA_AVX : cpu_widest_isa(),
                           min64(threads, topology_summary(launch->topology).cores));
    bool slower = gpu_gflops < cpu_gflops;
    return hosts_all_ok(&launch->hosts,
                        !slower || fail(error, "nominally %.0f GFLOP/s on %s, and %.0f on its CPUs",
                                        gpu_gflops, gpu_of(deal, 0)->identity.name, cpu_gflops),
                        error);
}

/* ---- Warnings, each of the first rank that has cause ---- */

static struct text idle_warning(const struct deal *deal, int host_rank)
{
    const struct gpu_offer *offer = &deal->offers[host_rank];
    const char *first = NULL;
    int idle = 0;
    for (int i = 0; i < offer->count; i++)
        if (takers_of(deal, &offer->gpus[i]).count == 0 && idle++ == 0)
            first = offer->gpus[i].identity.pci;
    if (idle == 0)
        return (struct text){""};
    return text_printf("no rank uses %d of its %d GPUs, such as %s; start one rank for each", idle,
                       offer->count, first);
}

static void find_warnings(struct launch *launch, const struct deal *deal)
{
    struct text *warnings = launch->gpus.warnings, cause;
    const struct offered_gpu *gpu = gpu_of(deal, launch->hosts.local_rank);
    if (!is_unshared(launch, deal, &cause))
        warnings[GPUS_SHARED] =
            text_printf("%s, which lowers the score; start one rank for each GPU", cause.text);
    warnings[GPUS_IDLE] = idle_warning(deal, launch->hosts.local_rank);
    if (gpu->busy)
        warnings[GPUS_BUSY] = text_printf("another process is using GPU %s, which lowers the score",
                                          gpu->identity.pci);
    if (gpu->nearness == DEVICE_FAR)
        warnings[GPUS_FAR] =
            text_printf("rank %d runs on another NUMA node than its GPU %s, which slows their "
                        "copies; bind it to the CPUs that nvidia-smi topo -m lists",
                        launch->rank, gpu->identity.pci);
    if (deal->offers[launch->hosts.local_rank].emulation_overridden)
        warnings[GPUS_EMULATING] = text_printf("CUBLAS_EMULATE_DOUBLE_PRECISION is overridden: "
                                               "Linpack's rules allow only native FP64");
    for (int i = GPUS_IDLE; i <= GPUS_EMULATING; i++)
        warnings[i] = hosts_first_text(&launch->hosts, warnings[i]);
}

void gpus_write_warnings(const struct launch *launch, int64_t grid_ranks)
{
    const struct gpus *gpus = &launch->gpus;
    for (int i = 0; i < GPU_WARNINGS; i++)
        if (*gpus->warnings[i].text)
            warning_printf(stderr, "%s", gpus->warnings[i].text);
    if (gpus->taken && !*gpus->warnings[GPUS_SHARED].text && grid_ranks < launch->ranks) {
        warning_printf(stderr, "the largest grid uses %" PRId64 " of the launch's %d GPUs",
                       grid_ranks, launch->ranks);
    }
}

/* ---- Taking them ---- */

static bool take_gpus(struct launch *launch, const struct deal *deal, struct text *error)
{
    struct gpus *gpus = &launch->gpus;
    const struct offered_gpu *gpu = gpu_of(deal, launch->hosts.local_rank);
    struct takers takers = takers_of(deal, gpu);
    struct gpu_claim claim = {deal->choices[launch->hosts.local_rank], takers.count > 1,
                              gpus->hooks};
    if (!hosts_all_ok(&launch->hosts, gpu_take(claim, error), error))
        return false;

    gpus->mine = gpu->identity;
    gpus->sharers = comm_split(launch->hosts.local, takers.first, launch->hosts.local_rank);
    struct gpu_use mine = {.identity = gpu->identity, .ranks = takers.count, .busy = gpu->busy};
    memcpy(mine.host, launch->hosts.name, sizeof mine.host);
    gpus->uses = launch->rank == 0 ? allocate(launch->ranks, sizeof mine) : NULL;
    comm_gather(&mine, sizeof mine, gpus->uses, 0, launch->world);
    find_warnings(launch, deal);
    return true;
}

/* Returns whether any rank can see a GPU. `auto` alone takes none that would be shared: so many
 * ranks were started for the CPUs. Nor does it take any if they are `slow`, which says how slow. */
static bool look_for_gpus(struct launch *launch, bool by_name, struct text *slow)
{
    struct gpus *gpus = &launch->gpus;
    struct gpu_offer offer;
    int seen = gpu_survey(&offer, &gpus->absence);
    if (hosts_all_ok(&launch->hosts, seen, &gpus->absence)) {
        struct deal deal = deal_gpus(launch, &offer);
        bool fast = outrun_cpus(launch, &deal, slow);
        gpus->taken = (by_name || (fast && is_unshared(launch, &deal, &gpus->absence))) &&
                      take_gpus(launch, &deal, &gpus->absence);
        free(deal.offers);
        free(deal.choices);
    }
    comm_allreduce(&seen, 1, MPI_INT, MPI_MAX, launch->world);
    return seen;
}

static void settle_auto(struct gpus *gpus, const struct options *options, bool seen,
                        const struct text *slow)
{
    const char *on_cpu = backend_names[trial_backend(options_auto_backend(options, false))];
    const char *cpu_option = options_cpu_only(options);
    gpus->automatic = gpus->taken && !cpu_option && !*slow->text;
    if (cpu_option)
        gpus->choice = text_printf("auto is %s, because %s is given", on_cpu, cpu_option);
    else if (*slow->text)
        gpus->choice =
            text_printf("auto is %s, because the GPUs are slower in FP64 (%s)", on_cpu, slow->text);
    else if (gpus->taken)
        gpus->choice = text_printf("auto is cuda, because every rank has a GPU");
    else
        gpus->choice = text_printf("auto is %s, because not every rank has a GPU of its own (%s)",
                                   on_cpu, gpus->absence.text);
    if (*slow->text && !gpus->taken)
        gpus->warnings[GPUS_SLOW] = text_printf(
            "the GPUs are not used, because they are slower in FP64 (%s); --backend cuda takes "
            "them",
            slow->text);
    else if (seen && !gpus->taken)
        gpus->warnings[GPUS_UNUSED] =
            text_printf("the GPUs are not used (%s); --backend %s says that "
                        "this is meant",
                        gpus->absence.text, on_cpu);
}

bool gpus_open(struct launch *launch, const struct options *options, struct gpu_hooks hooks,
               struct text *error)
{
    struct gpus *gpus = &launch->gpus;
    gpus->hooks = hooks;
    gpus->method = options->gpu;

    bool by_name = list_has(options->backends, BACKEND_CUDA);
    bool automatic = options->backends.count == 0 || list_has(options->backends, BACKEND_AUTO);
    bool wanted = by_name || (automatic && !options_cpu_only(options));
    struct text slow = {""};
    bool seen = wanted && look_for_gpus(launch, by_name, &slow);
    if (automatic)
        settle_auto(gpus, options, seen, &slow);
    if (!gpus->taken && (options->gpu_settings_given || options->gpu.panel != GPU_PANEL_AUTO))
        gpus->warnings[GPUS_OPTION_UNUSED] =
            text_printf("%s no effect, because no GPU is used",
                        options->gpu.panel == GPU_PANEL_AUTO ? "--gpu-settings has"
                        : options->gpu_settings_given        ? "--gpu-panel and --gpu-settings have"
                                                             : "--gpu-panel has");
    return gpus->taken || !by_name || options->dry_run ||
           fail(error, "--backend cuda needs a GPU for every rank: %s", gpus->absence.text);
}

void gpus_close(struct gpus *gpus)
{
    if (gpus->taken)
        MPI_Comm_free(&gpus->sharers);
    free(gpus->uses);
}
