#include "survey.h"

#include "backend.h"
#include "comm.h"
#include "diagnosis.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

static struct core_use use_of_cores(const struct launch *launch)
{
    int ranks = launch->host_rank == 0 ? launch->host_ranks : 0;
    struct footprint *footprints = allocate(ranks, sizeof *footprints);
    comm_gather(&launch->placement.footprint, sizeof *footprints, footprints, 0, launch->host);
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
    bool looks = launch->host_rank == 0;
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

struct survey survey_open(const struct launch *launch)
{
    struct survey survey = {.host = host_checkup_blank()};
    survey.firsts =
        comm_split(launch->world, launch->host_rank == 0 ? 0 : MPI_UNDEFINED, launch->rank);
    if (launch->host_rank == 0)
        MPI_Comm_rank(survey.firsts, &survey.index);
    comm_broadcast(&survey.index, sizeof survey.index, 0, launch->host);

    struct host_checkup *host = &survey.host;
    const char *blas_kernel = "";
    host->isa = launch->ceiling.isa == NO_CEILING ? cpu_widest_isa() : launch->ceiling.isa;
    host->blas_isa = blas_file() ? blas_level(&blas_kernel) : ISA_UNKNOWN;
    snprintf(host->blas_kernel, sizeof host->blas_kernel, "%s", blas_kernel);
    host->use = use_of_cores(launch);
    if (launch->host_rank == 0)
        host->settings = host_settings_read("", &host->use.allowed);
    host->busy_cpus = background_load(launch, &host->use.allowed);
    return survey;
}

struct checkup survey_gather(const struct survey *survey, const struct launch *launch)
{
    struct checkup checkup = {.host_count = launch->host_count, .with_blas = blas_file()};
    if (launch->rank == 0)
        checkup.hosts = allocate(checkup.host_count, sizeof *checkup.hosts);
    if (launch->host_rank == 0)
        comm_gather(&survey->host, sizeof survey->host, checkup.hosts, 0, survey->firsts);
    for (int i = 0; checkup.hosts && i < checkup.host_count; i++)
        checkup.hosts[i].record = launch->hosts[i];
    return checkup;
}

void survey_close(struct survey *survey)
{
    if (survey->firsts != MPI_COMM_NULL)
        MPI_Comm_free(&survey->firsts);
}
