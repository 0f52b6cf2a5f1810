#include "host_info.h"

#include "backend/blas.h"
#include "comm.h"
#include "findings.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

static struct core_use use_of_cores(const struct launch *launch)
{
    int ranks = launch->hosts.local_rank == 0 ? launch->hosts.local_size : 0;
    struct footprint *footprints = allocate(ranks, sizeof *footprints);
    comm_gather(&launch->placement.footprint, sizeof *footprints, footprints, 0,
                launch->hosts.local);
    struct core_use use = core_use_of(launch->topology, footprints, ranks);
    free(footprints);
    return use;
}

/* The load average would still include the previous job. So all ranks sleep, and whatever runs
 * meanwhile is another process. The rank that measures wakes first. */
static double busy_cpus_asleep(const struct launch *launch, const struct cpu_mask *cpus,
                               long milliseconds)
{
    enum { MARGIN_MILLISECONDS = 10 };
    bool measures = launch->hosts.local_rank == 0;
    comm_barrier(launch->world);
    struct cpu_ticks before = measures ? cpu_ticks_read("", cpus) : (struct cpu_ticks){0};
    milliseconds += measures ? 0 : MARGIN_MILLISECONDS;
    nanosleep(&(struct timespec){.tv_nsec = 1000000 * milliseconds}, NULL);
    return measures ? cpus_busy_between(before, cpu_ticks_read("", cpus)) : NAN;
}

/* A sample of a few ticks is enough to show that hosts are idle. If one seems busy, a longer sample
 * tells lasting load from a brief spike. */
static double background_load(const struct launch *launch, const struct cpu_mask *cpus)
{
    enum { SHORT_MILLISECONDS = 30, LONG_MILLISECONDS = 200 };
    double busy = busy_cpus_asleep(launch, cpus, SHORT_MILLISECONDS);
    int suspected = busy >= NOTABLE_BUSY_CPUS;
    comm_allreduce(&suspected, 1, MPI_INT, MPI_MAX, launch->world);
    return suspected ? busy_cpus_asleep(launch, cpus, LONG_MILLISECONDS) : busy;
}

struct host_results read_host_info(const struct launch *launch)
{
    struct host_results host = host_results_blank();
    const char *blas_kernel = "";
    host.isa = launch->ceiling.isa == NO_CEILING ? cpu_widest_isa() : launch->ceiling.isa;
    host.blas_isa = blas_file() ? blas_level(&blas_kernel) : ISA_UNKNOWN;
    snprintf(host.blas_kernel, sizeof host.blas_kernel, "%s", blas_kernel);
    host.use = use_of_cores(launch);
    if (launch->hosts.local_rank == 0)
        host.settings = host_settings_read("", &host.use.allowed);
    host.busy_cpus = background_load(launch, &host.use.allowed);
    return host;
}

struct doctor_results gather_host_results(const struct host_results *mine,
                                          const struct launch *launch)
{
    struct doctor_results results = {.host_count = launch->rank == 0 ? launch->hosts.count : 0,
                                     .with_blas = blas_file()};
    if (launch->rank == 0)
        results.hosts = allocate(results.host_count, sizeof *results.hosts);
    if (launch->hosts.local_rank == 0)
        comm_gather(mine, sizeof *mine, results.hosts, 0, launch->hosts.firsts);
    for (int i = 0; results.hosts && i < results.host_count; i++)
        results.hosts[i].record = launch->host_records[i];
    return results;
}
