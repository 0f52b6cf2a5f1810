#include "survey.h"

#include "backend/blas.h"
#include "comm.h"
#include "diagnosis.h"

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

/* The load average would still count the job before this one. So all ranks sleep, the others a
 * little longer than the one that looks, and whatever runs meanwhile is not ours. */
static double busy_cpus_asleep(const struct launch *launch, const struct cpu_mask *cpus,
                               long milliseconds)
{
    enum { MARGIN_MILLISECONDS = 10 };
    bool looks = launch->hosts.local_rank == 0;
    comm_barrier(launch->world);
    struct cpu_ticks before = looks ? cpu_ticks_read("", cpus) : (struct cpu_ticks){0};
    milliseconds += looks ? 0 : MARGIN_MILLISECONDS;
    nanosleep(&(struct timespec){.tv_nsec = 1000000 * milliseconds}, NULL);
    return looks ? cpus_busy_between(before, cpu_ticks_read("", cpus)) : NAN;
}

/* A glance of a few ticks shows that hosts are idle. Only a longer look tells load from a blip. */
static double background_load(const struct launch *launch, const struct cpu_mask *cpus)
{
    enum { GLANCE_MILLISECONDS = 30, LOOK_MILLISECONDS = 200 };
    double busy = busy_cpus_asleep(launch, cpus, GLANCE_MILLISECONDS);
    int suspected = busy >= NOTABLE_BUSY_CPUS;
    comm_allreduce(&suspected, 1, MPI_INT, MPI_MAX, launch->world);
    return suspected ? busy_cpus_asleep(launch, cpus, LOOK_MILLISECONDS) : busy;
}

struct host_checkup survey_host(const struct launch *launch)
{
    struct host_checkup checkup = host_checkup_blank(), *host = &checkup;
    const char *blas_kernel = "";
    host->isa = launch->ceiling.isa == NO_CEILING ? cpu_widest_isa() : launch->ceiling.isa;
    host->blas_isa = blas_file() ? blas_level(&blas_kernel) : ISA_UNKNOWN;
    snprintf(host->blas_kernel, sizeof host->blas_kernel, "%s", blas_kernel);
    host->use = use_of_cores(launch);
    if (launch->hosts.local_rank == 0)
        host->settings = host_settings_read("", &host->use.allowed);
    host->busy_cpus = background_load(launch, &host->use.allowed);
    return checkup;
}

struct checkup survey_gather(const struct host_checkup *mine, const struct launch *launch)
{
    struct checkup checkup = {.host_count = launch->rank == 0 ? launch->hosts.count : 0,
                              .with_blas = blas_file()};
    if (launch->rank == 0)
        checkup.hosts = allocate(checkup.host_count, sizeof *checkup.hosts);
    if (launch->hosts.local_rank == 0)
        comm_gather(mine, sizeof *mine, checkup.hosts, 0, launch->hosts.firsts);
    for (int i = 0; checkup.hosts && i < checkup.host_count; i++)
        checkup.hosts[i].record = launch->host_records[i];
    return checkup;
}
