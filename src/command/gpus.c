#include "gpus.h"

#include "backend.h"
#include "comm.h"
#include "launch.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* ---- What the options ask for ---- */

struct wishes {
    bool cuda, automatic, dry;
    char cpu_option[16];      /* one that has no point on a GPU, and so settles `auto`; or "" */
    enum backend_kind on_cpu; /* what it then means */
    struct gpu_method method;
    bool has_settings;
};

static const char *cpu_option_in(const struct options *options)
{
    return options->blas                    ? "--blas"
           : options->kernel != ISA_UNKNOWN ? "--kernel"
           : options->ceilings.count > 0    ? "--isa"
                                            : "";
}

static struct wishes wishes_of(const struct options *options)
{
    struct wishes wishes = {.automatic = options->backends.count == 0,
                            .dry = options->dry_run,
                            .method = options->gpu,
                            .has_settings = options->gpu_settings_given};
    for (int64_t i = 0; i < options->backends.count; i++) {
        wishes.cuda |= options->backends.values[i] == BACKEND_CUDA;
        wishes.automatic |= options->backends.values[i] == BACKEND_AUTO;
    }
    snprintf(wishes.cpu_option, sizeof wishes.cpu_option, "%s", cpu_option_in(options));
    wishes.on_cpu = options->blas                    ? BACKEND_BLAS
                    : options->kernel != ISA_UNKNOWN ? BACKEND_NATIVE
                                                     : BACKEND_AUTO;
    return wishes;
}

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
    struct deal deal = {launch->host_ranks, allocate(launch->host_ranks, sizeof *deal.offers),
                        allocate(launch->host_ranks, sizeof *deal.choices)};
    comm_allgather(mine, sizeof *mine, deal.offers, launch->host);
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

static bool is_unshared(const struct launch *launch, const struct deal *deal, struct error *error)
{
    const struct offered_gpu *gpu = gpu_of(deal, launch->host_rank);
    int takers = takers_of(deal, gpu).count;
    return launch_all_ok(
        launch,
        takers == 1 || fail(error, "%d ranks have to share GPU %s", takers, gpu->identity.pci),
        error);
}

/* By nominal figures, so that like hosts agree, and so that a GPU that is slow by a fault is taken
 * and found out. A BLAS on a processor with no native kernel still has vectors. */
static bool outrun_cpus(const struct launch *launch, const struct deal *deal, struct error *error)
{
    double gpu_gflops = 0;
    for (int rank = 0; rank < deal->ranks; rank++)
        if (takers_of(deal, gpu_of(deal, rank)).first == rank)
            gpu_gflops += gpu_of(deal, rank)->nominal_gflops;
    int threads = launch->placement.threads;
    comm_allreduce(&threads, 1, MPI_INT, MPI_SUM, launch->host);
    double cpu_gflops =
        cpu_nominal_gflops(cpu_widest_isa() == ISA_C ? ISA_AVX : cpu_widest_isa(),
                           smaller(threads, topology_summary(launch->topology).cores));
    bool slower = gpu_gflops < cpu_gflops;
    return launch_all_ok(launch,
                         !slower ||
                             fail(error, "nominally %.0f GFLOP/s on %s, and %.0f on its CPUs",
                                  gpu_gflops, gpu_of(deal, 0)->identity.name, cpu_gflops),
                         error);
}

/* ---- Warnings, each of the first rank that has cause ---- */

static bool leaves_none_idle(const struct deal *deal, int host_rank, struct error *warning)
{
    const struct gpu_offer *offer = &deal->offers[host_rank];
    const char *first = NULL;
    int idle = 0;
    for (int i = 0; i < offer->count; i++)
        if (takers_of(deal, &offer->gpus[i]).count == 0 && idle++ == 0)
            first = offer->gpus[i].identity.pci;
    return idle == 0 ||
           fail(warning, "no rank uses %d of its %d GPUs, such as %s; start one rank for each",
                idle, offer->count, first);
}

static void find_warnings(struct launch *launch, const struct deal *deal)
{
    struct error *warnings = launch->gpus.warnings, cause;
    const struct offered_gpu *gpu = gpu_of(deal, launch->host_rank);
    if (!is_unshared(launch, deal, &cause))
        fail(&warnings[GPUS_SHARED], "%s, which lowers the score; start one rank for each GPU",
             cause.text);
    launch_all_ok(launch, leaves_none_idle(deal, launch->host_rank, &warnings[GPUS_IDLE]),
                  &warnings[GPUS_IDLE]);
    launch_all_ok(launch,
                  !gpu->busy || fail(&warnings[GPUS_BUSY],
                                     "another process is using GPU %s, which lowers the score",
                                     gpu->identity.pci),
                  &warnings[GPUS_BUSY]);
    launch_all_ok(launch,
                  gpu->nearness != DEVICE_FAR ||
                      fail(&warnings[GPUS_FAR],
                           "rank %d runs on another NUMA node than its GPU %s, which slows their "
                           "copies; bind it to the CPUs that nvidia-smi topo -m lists",
                           launch->rank, gpu->identity.pci),
                  &warnings[GPUS_FAR]);
    launch_all_ok(launch,
                  !deal->offers[launch->host_rank].emulation_overridden ||
                      fail(&warnings[GPUS_EMULATING],
                           "CUBLAS_EMULATE_DOUBLE_PRECISION is overridden: Linpack's rules allow "
                           "only native FP64"),
                  &warnings[GPUS_EMULATING]);
}

void gpus_write_warnings(const struct launch *launch, int64_t grid_ranks)
{
    const struct gpus *gpus = &launch->gpus;
    for (int i = 0; i < GPU_WARNINGS; i++)
        if (*gpus->warnings[i].text)
            report_warning(stderr, &gpus->warnings[i]);
    if (gpus->taken && !*gpus->warnings[GPUS_SHARED].text && grid_ranks < launch->ranks) {
        struct error spare;
        fail(&spare, "the largest grid uses %" PRId64 " of the launch's %d GPUs", grid_ranks,
             launch->ranks);
        report_warning(stderr, &spare);
    }
}

/* ---- Taking them ---- */

static bool take_gpus(struct launch *launch, const struct deal *deal, struct error *error)
{
    struct gpus *gpus = &launch->gpus;
    const struct offered_gpu *gpu = gpu_of(deal, launch->host_rank);
    struct takers takers = takers_of(deal, gpu);
    struct gpu_claim claim = {deal->choices[launch->host_rank], takers.count > 1, gpus->hooks};
    if (!launch_all_ok(launch, gpu_take(claim, error), error))
        return false;

    gpus->mine = gpu->identity;
    gpus->sharers = comm_split(launch->host, takers.first, launch->host_rank);
    struct gpu_use mine = {.identity = gpu->identity, .ranks = takers.count, .busy = gpu->busy};
    memcpy(mine.host, launch->host_name, sizeof mine.host);
    gpus->uses = launch->rank == 0 ? allocate(launch->ranks, sizeof mine) : NULL;
    comm_gather(&mine, sizeof mine, gpus->uses, 0, launch->world);
    find_warnings(launch, deal);
    return true;
}

/* Returns whether any rank can see a GPU. `auto` alone takes none that would be shared: so many
 * ranks were started for the CPUs. Nor does it take any if they are `slow`, which says how slow. */
static bool look_for_gpus(struct launch *launch, bool by_name, struct error *slow)
{
    struct gpus *gpus = &launch->gpus;
    struct gpu_offer offer;
    int seen = gpu_survey(&offer, &gpus->absence);
    if (launch_all_ok(launch, seen, &gpus->absence)) {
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

static void settle_auto(struct gpus *gpus, const struct wishes *wishes, bool seen,
                        const struct error *slow)
{
    const char *on_cpu = backend_names[trial_backend(wishes->on_cpu)];
    gpus->automatic = gpus->taken && !*wishes->cpu_option && !*slow->text;
    if (*wishes->cpu_option)
        fail(&gpus->choice, "auto is %s, because %s is given", on_cpu, wishes->cpu_option);
    else if (*slow->text)
        fail(&gpus->choice, "auto is %s, because the GPUs are slower in FP64 (%s)", on_cpu,
             slow->text);
    else if (gpus->taken)
        fail(&gpus->choice, "auto is cuda, because every rank has a GPU");
    else
        fail(&gpus->choice, "auto is %s, because not every rank has a GPU of its own (%s)", on_cpu,
             gpus->absence.text);
    if (*slow->text && !gpus->taken)
        fail(&gpus->warnings[GPUS_SLOW],
             "the GPUs are not used, because they are slower in FP64 (%s); --backend cuda takes "
             "them",
             slow->text);
    else if (seen && !gpus->taken)
        fail(&gpus->warnings[GPUS_UNUSED],
             "the GPUs are not used (%s); --backend %s says that "
             "this is meant",
             gpus->absence.text, on_cpu);
}

bool gpus_open(struct launch *launch, const struct options *options, struct gpu_hooks hooks,
               struct error *error)
{
    struct gpus *gpus = &launch->gpus;
    struct wishes wishes = wishes_of(options);
    comm_broadcast(&wishes, sizeof wishes, 0, launch->world);
    gpus->hooks = hooks;
    gpus->method = wishes.method;

    bool wanted = wishes.cuda || (wishes.automatic && !*wishes.cpu_option);
    struct error slow = {""};
    bool seen = wanted && look_for_gpus(launch, wishes.cuda, &slow);
    if (wishes.automatic)
        settle_auto(gpus, &wishes, seen, &slow);
    if (!gpus->taken && (wishes.has_settings || wishes.method.panel != GPU_PANEL_AUTO))
        fail(&gpus->warnings[GPUS_OPTION_UNUSED], "%s no effect, because no GPU is used",
             wishes.method.panel == GPU_PANEL_AUTO ? "--gpu-settings has"
             : wishes.has_settings                 ? "--gpu-panel and --gpu-settings have"
                                                   : "--gpu-panel has");
    return gpus->taken || !wishes.cuda || wishes.dry ||
           fail(error, "--backend cuda needs a GPU for every rank: %s", gpus->absence.text);
}

void gpus_close(struct gpus *gpus)
{
    if (gpus->taken)
        MPI_Comm_free(&gpus->sharers);
    free(gpus->uses);
}
