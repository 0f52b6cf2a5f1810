#include "job/gpus.h"

#include "job/gpu_paths.h"
#include "machine/pci.h"

#include <inttypes.h>

/* ---- Which rank of a host takes which GPU ---- */

struct gpu_assignment {
    int ranks;
    struct gpu_offer *offers;
    int *choices;
};

static struct gpu_assignment assign_gpus(const struct launch *launch, struct gpu_offer *mine)
{
    for (int i = 0; i < mine->count; i++)
        mine->gpus[i].nearness = launch_nearness(launch, mine->gpus[i].identity.pci);
    struct gpu_assignment assignment = {
        launch->hosts.local_size, allocate(launch->hosts.local_size, sizeof *assignment.offers),
        allocate(launch->hosts.local_size, sizeof *assignment.choices)};
    comm_allgather(mine, sizeof *mine, assignment.offers, launch->hosts.local);
    gpu_assign(assignment.offers, assignment.ranks, assignment.choices);
    return assignment;
}

static const struct offered_gpu *gpu_of(const struct gpu_assignment *assignment, int host_rank)
{
    return &assignment->offers[host_rank].gpus[assignment->choices[host_rank]];
}

struct gpu_users {
    int count, first;
};

static struct gpu_users users_of(const struct gpu_assignment *assignment,
                                 const struct offered_gpu *gpu)
{
    struct gpu_users users = {0, 0};
    for (int rank = assignment->ranks - 1; rank >= 0; rank--)
        if (strcmp(gpu_of(assignment, rank)->identity.uuid, gpu->identity.uuid) == 0)
            users = (struct gpu_users){users.count + 1, rank};
    return users;
}

/* The first GPU of the host's ranks that this rank neither sees nor may open, or "". CUDA IPC
 * reaches one that only CUDA_VISIBLE_DEVICES hides. */
static struct text hidden_gpu(const struct gpu_assignment *assignment, int host_rank)
{
    const struct gpu_offer *offer = &assignment->offers[host_rank];
    for (int rank = 0; rank < assignment->ranks; rank++) {
        const char *pci = gpu_of(assignment, rank)->identity.pci;
        bool seen = false;
        for (int i = 0; i < offer->count; i++)
            seen |= strcmp(offer->gpus[i].identity.pci, pci) == 0;
        if (!seen && !may_open_gpu("", pci))
            return text_printf("%s", pci);
    }
    return (struct text){""};
}

static bool is_unshared(const struct launch *launch, const struct gpu_assignment *assignment,
                        struct text *error)
{
    const struct offered_gpu *gpu = gpu_of(assignment, launch->hosts.local_rank);
    int users = users_of(assignment, gpu).count;
    return hosts_all_ok(&launch->hosts,
                        users == 1 ||
                            fail(error, "%d ranks have to share GPU %s", users, gpu->identity.pci),
                        error);
}

/* It goes by nominal figures, so that like hosts agree, and so that a GPU that is slow by a fault
 * is taken and found out. A BLAS on a processor with no native kernel still has vectors. */
static bool are_faster_than_cpus(const struct launch *launch,
                                 const struct gpu_assignment *assignment, struct text *error)
{
    double gpu_gflops = 0;
    for (int rank = 0; rank < assignment->ranks; rank++)
        if (users_of(assignment, gpu_of(assignment, rank)).first == rank)
            gpu_gflops += gpu_of(assignment, rank)->nominal_gflops;
    int threads = launch->placement.threads;
    comm_allreduce(&threads, 1, MPI_INT, MPI_SUM, launch->hosts.local);
    double cpu_gflops =
        cpu_nominal_gflops(cpu_widest_isa() == ISA_C ? ISA_AVX : cpu_widest_isa(),
                           min64(threads, topology_summary(launch->topology).cores));
    bool slower = gpu_gflops < cpu_gflops;
    return hosts_all_ok(&launch->hosts,
                        !slower ||
                            fail(error, "nominally %.0f GFLOP/s on %s, and %.0f on its CPUs",
                                 gpu_gflops, gpu_of(assignment, 0)->identity.name, cpu_gflops),
                        error);
}

/* ---- Warnings. Each comes from the first rank that has cause for it. ---- */

static struct text idle_warning(const struct gpu_assignment *assignment, int host_rank)
{
    const struct gpu_offer *offer = &assignment->offers[host_rank];
    const char *first = NULL;
    int idle = 0;
    for (int i = 0; i < offer->count; i++)
        if (users_of(assignment, &offer->gpus[i]).count == 0 && idle++ == 0)
            first = offer->gpus[i].identity.pci;
    if (idle == 0)
        return (struct text){""};
    return text_printf("no rank uses %d of its %d GPUs, such as %s; start one rank for each", idle,
                       offer->count, first);
}

/* The variables for FP32 have no bearing on an FP64 solve. */
static struct text override_warning(const struct gpu_offer *offer, bool mixed)
{
    static const char *const reasons[GPU_VARIABLES] = {
        [EMULATED_FP64] = "Linpack's rules allow only native FP64",
        [EMULATED_FP32] = "FP32 is never emulated",
        [TF32] = "TF32 never takes the place of FP32"};
    struct text warning = {""};
    for (enum gpu_variable i = 0; i < GPU_VARIABLES; i++)
        if (offer->overridden[i] && (mixed || i == EMULATED_FP64))
            text_append(&warning, "%s%s is overridden: %s", *warning.text ? "; " : "",
                        gpu_variable_names[i], reasons[i]);
    return warning;
}

static void find_warnings(struct launch *launch, const struct gpu_assignment *assignment,
                          bool mixed)
{
    struct text *warnings = launch->gpus.warnings, cause;
    const struct offered_gpu *gpu = gpu_of(assignment, launch->hosts.local_rank);
    if (!is_unshared(launch, assignment, &cause))
        warnings[GPUS_SHARED] =
            text_printf("%s, which lowers the score; start one rank for each GPU", cause.text);
    warnings[GPUS_IDLE] = idle_warning(assignment, launch->hosts.local_rank);
    if (gpu->busy)
        warnings[GPUS_BUSY] = text_printf("another process is using GPU %s, which lowers the score",
                                          gpu->identity.pci);
    warnings[GPUS_FAR] = launch_far_warning(launch, gpu->identity.pci);
    warnings[GPUS_EMULATING] =
        override_warning(&assignment->offers[launch->hosts.local_rank], mixed);
    for (int i = GPUS_IDLE; i <= GPUS_EMULATING; i++)
        warnings[i] = hosts_first_text(&launch->hosts, warnings[i]);
}

void gpus_write_warnings(const struct launch *launch, int64_t grid_ranks)
{
    const struct gpus *gpus = &launch->gpus;
    for (int i = 0; i < GPU_TESTS; i++)
        if (*gpus->failed_tests[i].cause.text)
            warning_printf(stderr, "%s", gpus->failed_tests[i].cause.text);
    for (int i = 0; i < GPU_WARNINGS; i++)
        if (*gpus->warnings[i].text)
            warning_printf(stderr, "%s", gpus->warnings[i].text);
    if (gpus->taken && !*gpus->warnings[GPUS_SHARED].text && grid_ranks < launch->ranks)
        warning_printf(stderr, "the largest grid uses %" PRId64 " of the launch's %d GPUs",
                       grid_ranks, launch->ranks);
}

/* ---- Taking them ---- */

static bool take_gpus(struct launch *launch, const struct gpu_assignment *assignment, bool mixed,
                      struct gpu_hooks hooks, struct text *error)
{
    struct gpus *gpus = &launch->gpus;
    const struct offered_gpu *gpu = gpu_of(assignment, launch->hosts.local_rank);
    struct gpu_users users = users_of(assignment, gpu);
    struct gpu_claim claim = {assignment->choices[launch->hosts.local_rank], users.count > 1,
                              hooks};
    if (!launch_follow_gpu(launch, gpu->identity.pci, error) ||
        !hosts_all_ok(&launch->hosts, gpu_take(claim, error), error)) {
        launch_follow_gpu(launch, NULL, &(struct text){""}); /* `auto` goes on with the CPUs */
        return false;
    }

    gpus->mine = gpu->identity;
    gpus->hidden = hidden_gpu(assignment, launch->hosts.local_rank);
    gpus->sharers = comm_split(launch->hosts.local, users.first, launch->hosts.local_rank);
    struct gpu_use mine = {.identity = gpu->identity, .ranks = users.count, .busy = gpu->busy};
    memcpy(mine.host, launch->hosts.name, sizeof mine.host);
    gpus->uses = launch->rank == 0 ? allocate(launch->ranks, sizeof mine) : NULL;
    comm_gather(&mine, sizeof mine, gpus->uses, 0, launch->world);
    find_warnings(launch, assignment, mixed);
    return true;
}

/* Returns whether any rank can see a GPU. `auto` takes none that would be shared, because a launch
 * with more ranks than GPUs was meant for the CPUs. Nor does it take GPUs that are slower than the
 * CPUs in FP64, if that is the only precision; `slow` then gives both rates. */
static bool look_for_gpus(struct launch *launch, const struct options *options, bool by_name,
                          struct gpu_hooks hooks, struct text *slow)
{
    struct gpus *gpus = &launch->gpus;
    struct gpu_offer offer;
    gpus->seen = gpu_survey(&offer, &gpus->absence);
    if (hosts_all_ok(&launch->hosts, gpus->seen, &gpus->absence)) {
        struct gpu_assignment assignment = assign_gpus(launch, &offer);
        bool mixed = has_mixed(options->precisions),
             fast = mixed || are_faster_than_cpus(launch, &assignment, slow);
        gpus->taken = (by_name || (fast && (options->may_share_gpus ||
                                            is_unshared(launch, &assignment, &gpus->absence)))) &&
                      take_gpus(launch, &assignment, mixed, hooks, &gpus->absence);
        free(assignment.offers);
        free(assignment.choices);
    }
    return !comm_all(!gpus->seen, launch->world);
}

/* Why CUDA sees no GPU matters only where there is one. */
static bool any_host_has_gpu(const struct launch *launch)
{
    bool found = launch->hosts.local_rank == 0 && count_nvidia_gpus("") > 0;
    return !comm_all(!found, launch->world);
}

static void settle_auto(struct launch *launch, const struct options *options, bool seen,
                        const struct text *slow)
{
    struct gpus *gpus = &launch->gpus;
    const char *on_cpu = backend_names[trial_backend(options_auto_backend(options, false))];
    const char *cpu_option = options_cpu_only(options);
    gpus->automatic = gpus->taken && !cpu_option && !*slow->text;
    if (cpu_option)
        gpus->choice = text_printf("auto is %s, because %s is given", on_cpu, cpu_option);
    else if (*slow->text)
        gpus->choice =
            text_printf("auto is %s, because the GPUs are slower in FP64 (%s)", on_cpu, slow->text);
    else if (gpus->taken && *gpus->warnings[GPUS_SHARED].text)
        gpus->choice = text_printf("auto is cuda, as in the baseline");
    else if (gpus->taken)
        gpus->choice = text_printf("auto is cuda, because every rank has a GPU");
    else if (!seen && !any_host_has_gpu(launch))
        gpus->choice = text_printf("auto is %s, because there is no NVIDIA GPU", on_cpu);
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
            text_printf("the GPUs are not used (%s); --backend %s says that this is meant",
                        gpus->absence.text, on_cpu);
}

static struct text unused_options_warning(const struct options *options)
{
    const char *given[3];
    int count = 0;
    if (options->gpu.panel != GPU_PANEL_AUTO)
        given[count++] = "--gpu-panel";
    if (options->gpu.transfer != GPU_TRANSFER_AUTO)
        given[count++] = "--gpu-transfer";
    if (options->gpu_settings_given)
        given[count++] = "--gpu-settings";
    struct text warning = {""};
    for (int i = 0; i < count; i++)
        text_append(&warning, "%s%s", i == 0 ? "" : i + 1 < count ? ", " : " and ", given[i]);
    if (count > 0)
        text_append(&warning, " %s no effect, because no GPU is used", count > 1 ? "have" : "has");
    return warning;
}

bool gpus_open(struct launch *launch, const struct options *options, struct gpu_hooks hooks,
               struct text *error)
{
    struct gpus *gpus = &launch->gpus;
    gpus->method = options->gpu;

    bool by_name = list_has(options->backends, BACKEND_CUDA);
    struct text slow = {""};
    bool seen = options_want_gpus(options) && look_for_gpus(launch, options, by_name, hooks, &slow);
    if (options_ask_auto_backend(options))
        settle_auto(launch, options, seen, &slow);
    if (!gpus->taken)
        gpus->warnings[GPUS_OPTION_UNUSED] = unused_options_warning(options);
    if (gpus->taken || (by_name && options->dry_run))
        return gpu_paths_choose(launch, options, error);
    return !by_name ||
           fail(error, "--backend cuda needs a GPU for every rank: %s", gpus->absence.text);
}

void gpus_close(struct gpus *gpus)
{
    if (gpus->taken)
        MPI_Comm_free(&gpus->sharers);
    free(gpus->uses);
    for (int i = 0; i < GPU_TESTS; i++)
        free(gpus->failed_tests[i].hosts);
}
