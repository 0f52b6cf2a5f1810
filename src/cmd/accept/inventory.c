/* Lists the hosts and GPUs of the launch in the verdict. */
#include "acceptance.h"

#include "backend.h"
#include "cmd/accept/host.h"
#include "comm.h"
#include "machine/core_rate.h"

struct rank_info {
    int first_on_gpu;         /* the first rank that uses this rank's GPU, or -1 */
    struct capacity capacity; /* of this rank */
    enum isa widest_isa;
    double core_gflops;
    struct host_parts parts; /* on the first rank of a host */
    bool sees_gpu;
};

static bool read_rank_info(const struct session *session, struct rank_info *mine,
                           struct text *error)
{
    const struct launch *launch = &session->launch;
    struct host_memory memory;
    if (!launch_read_memory(launch, &memory, error))
        return false;
    enum isa isa = isa_under_ceiling(session->worker.isa, launch->ceiling.isa);
    *mine = (struct rank_info){launch->gpus.taken ? launch->rank : -1,
                               {.usable_bytes = memory.usable_bytes,
                                .available_bytes = memory.available_bytes,
                                .threads = launch->placement.threads,
                                .isa = isa},
                               cpu_widest_isa(),
                               cpu_core_gflops(),
                               launch->hosts.local_rank == 0 ? host_parts_read("")
                                                             : (struct host_parts){0},
                               launch->gpus.seen};
    if (launch->gpus.taken) {
        comm_broadcast(&mine->first_on_gpu, sizeof(int), 0, launch->gpus.sharers);
        MPI_Comm_size(launch->gpus.sharers, &mine->capacity.sharers);
        mine->capacity.gpu_bytes = gpu_free_bytes() / mine->capacity.sharers;
    }
    return true;
}

static void list_hosts(struct acceptance *acceptance, const struct rank_info *infos)
{
    const struct launch *launch = &acceptance->session.launch;
    for (int rank = 0; rank < launch->ranks; rank++) {
        const struct rank_info *info = &infos[rank];
        int index = launch->hosts.of_rank[rank];
        struct host_verdict *host = &acceptance->verdict.hosts[index];
        struct capacity *capacity = &acceptance->sizes.capacities[index];
        if (host->ranks == 0) {
            host_describe(host, &launch->host_records[index]);
            host->parts = info->parts;
            host->widest_isa = info->widest_isa;
            host->core_gflops = info->core_gflops;
            *capacity = info->capacity;
        }
        host->ranks++;
        host->threads += info->capacity.threads;
        host->hardware.gpus += info->first_on_gpu == rank;
        capacity->gpu_bytes = min64(capacity->gpu_bytes, info->capacity.gpu_bytes);
        capacity->sharers = (int)max64(capacity->sharers, info->capacity.sharers);
        capacity->threads = (int)max64(capacity->threads, info->capacity.threads);
    }
}

static void list_gpus(struct acceptance *acceptance, const struct rank_info *infos)
{
    const struct launch *launch = &acceptance->session.launch;
    struct verdict *verdict = &acceptance->verdict;
    for (int i = 0, first = 0; i < verdict->host_count; i++) {
        verdict->hosts[i].first_gpu = first;
        first += verdict->hosts[i].hardware.gpus;
        verdict->hosts[i].hardware.gpus = 0; /* counted again as they are listed */
    }
    for (int rank = 0; rank < launch->ranks; rank++) {
        int index = launch->hosts.of_rank[rank], first = infos[rank].first_on_gpu;
        struct host_verdict *host = &verdict->hosts[index];
        acceptance->gpu_of_rank[rank] = first == rank ? host->first_gpu + host->hardware.gpus++
                                                      : acceptance->gpu_of_rank[first];
        struct gpu_verdict *gpu = &verdict->gpus[acceptance->gpu_of_rank[rank]];
        gpu->host = index;
        gpu->identity = launch->gpus.uses[rank].identity;
        gpu->ranks++;
    }
}

struct criteria criteria_of(const struct options *options)
{
    return (struct criteria){tolerance_of(options),
                             options->min_gflops,
                             options->min_host_gflops,
                             options->min_efficiency,
                             options->hosts_only,
                             options->rpeak_gflops,
                             first_precision(options->precisions)};
}

static void list_all(struct acceptance *acceptance, const struct rank_info *infos)
{
    const struct launch *launch = &acceptance->session.launch;
    int hosts = launch->hosts.count, gpus = 0;
    for (int rank = 0; rank < launch->ranks; rank++)
        gpus += infos[rank].first_on_gpu == rank;
    acceptance->verdict = verdict_blank(hosts, gpus, criteria_of(acceptance->session.options));
    acceptance->gpu_of_rank = allocate(launch->ranks, sizeof *acceptance->gpu_of_rank);
    acceptance->sizes.capacities = allocate(hosts, sizeof *acceptance->sizes.capacities);
    acceptance->verdict_host = allocate(hosts, sizeof *acceptance->verdict_host);
    for (int i = 0; i < hosts; i++)
        acceptance->verdict_host[i] = i;
    list_hosts(acceptance, infos);
    if (gpus > 0)
        list_gpus(acceptance, infos);
    find_kinds(&acceptance->verdict);
}

static bool settle_sizes(struct acceptance *acceptance, const bool *sees_gpu, struct text *error)
{
    const struct options *options = acceptance->session.options;
    struct sizes *sizes = &acceptance->sizes;
    struct verdict *verdict = &acceptance->verdict;
    /* A launch that carries on may have lost hosts, and must not be refused for that. */
    return (!options->file || system_file_read(sizes, stderr, &verdict->file, error)) &&
           (options->hosts == 0 || plan_hosts(acceptance, error)) &&
           (!options->baseline || take_baseline(acceptance, sees_gpu, error)) &&
           sizes_choose(sizes, error) &&
           (!options->checkpoint || open_checkpoint(acceptance, error)) &&
           (!options->file || verdict->dead_launches > 0 || system_file_fits(sizes, error));
}

bool take_inventory(struct acceptance *acceptance, struct text *error)
{
    struct rank_info mine;
    if (!read_rank_info(&acceptance->session, &mine, error))
        return false;
    const struct launch *launch = &acceptance->session.launch;
    bool has_checkpoint = acceptance->session.options->checkpoint, ok = true;
    struct rank_info *infos = allocate(launch->rank == 0 ? launch->ranks : 0, sizeof mine);
    comm_gather(&mine, sizeof mine, infos, 0, launch->world);
    if (has_checkpoint)
        gather_nodes(acceptance);
    if (launch->rank == 0) {
        list_all(acceptance, infos);
        bool *sees_gpu = allocate(launch->hosts.count, sizeof *sees_gpu);
        for (int rank = 0; rank < launch->ranks; rank++)
            sees_gpu[launch->hosts.of_rank[rank]] |= infos[rank].sees_gpu;
        ok = settle_sizes(acceptance, sees_gpu, error);
        free(sees_gpu);
    }
    free(infos);
    return comm_all_ok(ok, error, launch->world);
}
