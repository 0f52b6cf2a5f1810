/* From MPI_COMM_WORLD to hosts, placed threads and loaded back ends. */
#include "launch.h"

#include "backend.h"
#include "comm.h"
#include "launcher.h"
#include "transport.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

bool launch_all_ok(const struct launch *launch, bool ok, struct error *error)
{
    if (!ok) {
        struct error cause = *error;
        fail(error, "host %s: %s", launch->host_name, cause.text);
    }
    return comm_all_ok(ok, error, launch->world);
}

static void count_ranks(struct launch *launch)
{
    MPI_Comm_rank(launch->world, &launch->rank);
    MPI_Comm_size(launch->world, &launch->ranks);
    /* Without a PMI plug-in that suits the MPI library, each task of srun is a world of its own. */
    int64_t tasks = launch->ranks == 1 ? smaller(launcher_srun_tasks(), INT_MAX) : 0;
    launch->started_ranks = (int)larger(launch->ranks, tasks);
}

bool launch_is_connected(const struct launch *launch, struct error *error)
{
    return launch->started_ranks == launch->ranks ||
           fail(error, "srun started %d tasks that MPI did not connect: use srun --mpi=pmix",
                launch->started_ranks);
}

static void find_host(struct launch *launch)
{
    gethostname(launch->host_name, sizeof launch->host_name - 1);
    launch->host = transport_split_hosts(launch);
    MPI_Comm_rank(launch->host, &launch->host_rank);
    MPI_Comm_size(launch->host, &launch->host_ranks);

    int first_on_host = launch->rank;
    comm_broadcast(&first_on_host, sizeof first_on_host, 0, launch->host);
    launch->deputy = first_on_host > 0 ? first_on_host : launch->ranks - 1;
    comm_allreduce(&launch->deputy, 1, MPI_INT, MPI_MIN, launch->world);
}

bool launch_read_memory(const struct launch *launch, struct host_memory *memory,
                        struct error *error)
{
    *memory = (struct host_memory){0};
    bool ok = launch->host_rank != 0 || host_memory_read("", memory, error);
    comm_broadcast(memory, sizeof *memory, 0, launch->host);
    return launch_all_ok(launch, ok, error);
}

static bool read_host(struct launch *launch, struct error *error)
{
    struct host_memory memory;
    launch->topology = topology_open(NULL, error);
    if (!launch_all_ok(launch, launch->topology, error) ||
        !launch_read_memory(launch, &memory, error))
        return false;
    launch->host_memory_bytes = memory.total_bytes;
    return true;
}

static bool place_threads(struct launch *launch, struct placement_request request,
                          struct error *error)
{
    struct launch_binding mine = launch_binding_read(launch->topology);
    struct launch_binding *bindings = allocate(launch->host_ranks, sizeof *bindings);
    comm_allgather(&mine, sizeof mine, bindings, launch->host);
    bool ok = placement_choose(launch->topology, request, bindings, launch->host_ranks,
                               launch->host_rank, &launch->placement, error);
    free(bindings);
    return launch_all_ok(launch, ok, error);
}

static void summarise_placement(struct launch *launch)
{
    const struct placement *placement = &launch->placement;
    int extremes[] = {placement->threads, -placement->threads, -cpu_widest_isa()};
    comm_allreduce(extremes, COUNT_OF(extremes), MPI_INT, MPI_MAX, launch->world);
    launch->most_threads = extremes[0];
    launch->fewest_threads = -extremes[1];
    launch->common_isa = (enum isa)(-extremes[2]);

    bool plain = !*placement->note || fail(&launch->placement_note, "%s", placement->note);
    comm_all_ok(plain, &launch->placement_note, launch->world);

    bool roomy = !placement->crowded ||
                 fail(&launch->crowding,
                      "threads have to share CPUs (rank %d runs %d on CPUs %s), which lowers the "
                      "score; use fewer ranks or threads",
                      launch->rank, placement->threads, placement->cpus);
    launch_all_ok(launch, roomy, &launch->crowding);
}

/* The first rank of each host describes it to rank 0. */
static void gather_hosts(struct launch *launch)
{
    MPI_Comm firsts = MPI_COMM_NULL;
    MPI_Comm_split(launch->world, launch->host_rank == 0 ? 0 : MPI_UNDEFINED, launch->rank,
                   &firsts);
    if (firsts == MPI_COMM_NULL)
        return;

    struct host_record mine = {.summary = topology_summary(launch->topology),
                               .memory_bytes = launch->host_memory_bytes,
                               .ranks = launch->host_ranks};
    memcpy(mine.name, launch->host_name, sizeof mine.name);
    if (launch->rank == 0) {
        MPI_Comm_size(firsts, &launch->host_count);
        launch->hosts = allocate(launch->host_count, sizeof *launch->hosts);
    }
    comm_gather(&mine, sizeof mine, launch->hosts, 0, firsts);
    MPI_Comm_free(&firsts);
}

static void gather_cpus(struct launch *launch)
{
    char *cpus = allocate(launch->host_rank == 0 ? launch->host_ranks : 0, NAME_SIZE);
    comm_gather(launch->placement.cpus, NAME_SIZE, cpus, 0, launch->host);
    if (launch->rank == 0)
        launch->first_host_cpus = cpus;
    else
        free(cpus);
}

bool launch_open(struct launch *launch, struct placement_request request, struct error *error)
{
    *launch = (struct launch){.world = MPI_COMM_WORLD};
    int version_length = 0;
    MPI_Get_library_version(launch->mpi_version, &version_length);
    count_ranks(launch);
    find_host(launch);
    comm_broadcast(&request, sizeof request, 0, launch->world);
    if (!read_host(launch, error) || !place_threads(launch, request, error))
        return false;
    summarise_placement(launch);
    gather_hosts(launch);
    gather_cpus(launch);
    return true;
}

void launch_close(struct launch *launch)
{
    gpus_close(&launch->gpus);
    free(launch->first_host_cpus);
    free(launch->hosts);
    placement_free(&launch->placement);
    if (launch->topology)
        topology_close(launch->topology);
    MPI_Comm_free(&launch->host);
}

bool launch_worker(const struct launch *launch, enum isa kernel, struct worker *worker,
                   struct error *error)
{
    comm_broadcast(&kernel, sizeof kernel, 0, launch->world);
    enum isa widest = cpu_widest_isa();
    *worker = (struct worker){.placement = &launch->placement,
                              .isa = kernel == ISA_UNKNOWN ? widest : kernel,
                              .host = launch->host_name,
                              .sensor_root = launch->host_rank == 0 ? "" : NULL};
    return launch_all_ok(launch, cpu_can_run("--kernel", worker->isa, error), error);
}

void launch_choose_blas(const struct launch *launch, const char *library)
{
    char name[PATH_MAX] = "";
    if (launch->rank == 0 && library)
        snprintf(name, sizeof name, "%s", library);
    comm_broadcast(name, sizeof name, 0, launch->world);
    if (*name)
        blas_choose(name);
}

bool launch_prepare_backends(const struct launch *launch, struct list backends,
                             const struct worker *worker, struct error *error)
{
    bool wanted[BACKEND_COUNT] = {false};
    for (int64_t i = 0; i < backends.count; i++)
        wanted[trial_backend((enum backend_kind)backends.values[i])] = true;
    comm_broadcast(wanted, sizeof wanted, 0, launch->world);

    bool ok = true;
    for (int kind = 0; ok && kind < BACKEND_COUNT; kind++)
        ok = !wanted[kind] || trial_prepare_backend((enum backend_kind)kind, worker, error);
    return launch_all_ok(launch, ok, error);
}

bool launch_share_spec(const struct launch *launch, bool more, struct trial_spec *spec)
{
    struct {
        bool more;
        struct trial_spec spec;
    } message = {more, *spec};
    message.spec.backend = trial_backend(spec->backend);
    comm_broadcast(&message, sizeof message, 0, launch->world);
    *spec = message.spec;
    return message.more;
}

struct setup_record launch_setup_record(const struct launch *launch, char *const *command_line,
                                        const char *input)
{
    return (struct setup_record){.started = time(NULL),
                                 .command_line = command_line,
                                 .environment = environ,
                                 .input = input,
                                 .mpi = launch->mpi_version,
                                 .blas = blas_description(),
                                 .blas_file = blas_file(),
                                 .ranks = launch->ranks,
                                 .fewest_threads = launch->fewest_threads,
                                 .most_threads = launch->most_threads,
                                 .host_count = launch->host_count,
                                 .hosts = launch->hosts,
                                 .first_host_cpus = launch->first_host_cpus,
                                 .placement_note = launch->placement_note.text,
                                 .backend_choice = launch->gpus.choice.text,
                                 .ceiling = launch->ceiling,
                                 .gpus = launch->gpus.uses,
                                 .cuda = launch->gpus.taken ? gpu_description() : NULL};
}

struct speedups launch_speedups(const struct launch *launch, const struct sweep *sweep)
{
    struct speedups table = {.most_sizes = sweep->sizes.count,
                             .best_isa = launch->common_isa,
                             .crowded = *launch->crowding.text};
    for (int i = 0; i < launch->host_count; i++)
        table.cores += launch->hosts[i].summary.cores;
    return table;
}
