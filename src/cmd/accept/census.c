#include "census.h"

#include "backend.h"
#include "comm.h"
#include "judge.h"
#include "monitor/edac.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Every rank's `mine`, on rank 0; free() it on all. */
static void *gathered(const struct launch *launch, const void *mine, int bytes)
{
    void *all = allocate(launch->rank == 0 ? launch->ranks : 0, (size_t)bytes);
    comm_gather(mine, bytes, all, 0, launch->world);
    return all;
}

/* ---- Who is there ---- */

struct answer {
    int first_on_gpu; /* a rank of the launch; -1 for no GPU */
    struct room room; /* of this rank */
};

static bool fill_answer(const struct session *session, struct answer *mine, struct text *error)
{
    const struct launch *launch = &session->launch;
    struct host_memory memory;
    if (!launch_read_memory(launch, &memory, error))
        return false;
    enum isa isa = session->worker.isa, ceiling = launch->ceiling.isa;
    *mine = (struct answer){launch->gpus.taken ? launch->rank : -1,
                            {.available_bytes = memory.available_bytes,
                             .threads = launch->placement.threads,
                             .isa = ceiling != NO_CEILING && ceiling < isa ? ceiling : isa}};
    if (launch->gpus.taken) {
        comm_broadcast(&mine->first_on_gpu, sizeof(int), 0, launch->gpus.sharers);
        MPI_Comm_size(launch->gpus.sharers, &mine->room.sharers);
        mine->room.gpu_bytes = gpu_free_bytes() / mine->room.sharers;
    }
    return true;
}

static void seat_on_hosts(struct census *census, const struct answer *answers)
{
    const struct launch *launch = &census->session->launch;
    for (int rank = 0; rank < launch->ranks; rank++) {
        const struct answer *answer = &answers[rank];
        int index = launch->hosts.of_rank[rank];
        struct host_verdict *host = &census->verdict.hosts[index];
        struct room *room = &census->rooms[index];
        if (host->ranks == 0) {
            const struct host_record *record = &launch->host_records[index];
            memcpy(host->name, record->name, sizeof host->name);
            memcpy(host->hardware.cpu_model, record->summary.cpu_model, NAME_SIZE);
            host->hardware.cores = record->summary.cores;
            host->hardware.memory_bytes = record->memory_bytes;
            *room = answer->room;
        }
        census->seats[rank] = (struct seat){index, -1};
        host->ranks++;
        host->threads += answer->room.threads;
        host->hardware.gpus += answer->first_on_gpu == rank;
        room->gpu_bytes = min64(room->gpu_bytes, answer->room.gpu_bytes);
        room->sharers = (int)max64(room->sharers, answer->room.sharers);
        room->threads = (int)max64(room->threads, answer->room.threads);
    }
}

static void seat_on_gpus(struct census *census, const struct answer *answers)
{
    const struct launch *launch = &census->session->launch;
    struct verdict *verdict = &census->verdict;
    for (int i = 0, first = 0; i < verdict->host_count; i++) {
        verdict->hosts[i].first_gpu = first;
        first += verdict->hosts[i].hardware.gpus;
        verdict->hosts[i].hardware.gpus = 0; /* counted again as they are listed */
    }
    for (int rank = 0; rank < launch->ranks; rank++) {
        struct seat *seat = &census->seats[rank];
        struct host_verdict *host = &verdict->hosts[seat->host];
        seat->gpu = answers[rank].first_on_gpu == rank
                        ? host->first_gpu + host->hardware.gpus++
                        : census->seats[answers[rank].first_on_gpu].gpu;
        struct gpu_verdict *gpu = &verdict->gpus[seat->gpu];
        gpu->host = seat->host;
        gpu->identity = launch->gpus.uses[rank].identity;
        gpu->ranks++;
    }
}

static void list_all(struct census *census, const struct answer *answers)
{
    const double default_tolerance = 0.05;
    const struct launch *launch = &census->session->launch;
    const struct options *options = census->session->options;
    int gpus = 0;
    for (int rank = 0; rank < launch->ranks; rank++)
        gpus += answers[rank].first_on_gpu == rank;
    struct criteria criteria = {isnan(options->tolerance) ? default_tolerance : options->tolerance,
                                options->min_gflops, options->min_host_gflops};
    census->verdict = verdict_blank(launch->hosts.count, gpus, criteria);
    census->seats = allocate(launch->ranks, sizeof *census->seats);
    census->rooms = allocate(launch->hosts.count, sizeof *census->rooms);
    seat_on_hosts(census, answers);
    if (gpus > 0)
        seat_on_gpus(census, answers);
    find_kinds(&census->verdict);
}

bool census_take(struct census *census, struct session *session, struct text *error)
{
    *census = (struct census){.session = session};
    struct answer mine;
    if (!fill_answer(session, &mine, error))
        return false;
    struct answer *answers = gathered(&session->launch, &mine, sizeof mine);
    if (session->launch.rank == 0)
        list_all(census, answers);
    free(answers);
    return true;
}

void census_free(struct census *census)
{
    verdict_free(&census->verdict);
    free(census->seats);
    free(census->rooms);
}

/* ---- What becomes known later ---- */

void census_share(struct census *census)
{
    const struct launch *launch = &census->session->launch;
    struct verdict *verdict = &census->verdict;
    if (launch->backup_root == 0)
        return;
    if (launch->rank == 0) {
        comm_send(verdict, sizeof *verdict, launch->backup_root, launch->world);
        comm_send(verdict->hosts, verdict->host_count * (int64_t)sizeof *verdict->hosts,
                  launch->backup_root, launch->world);
        comm_send(verdict->gpus, verdict->gpu_count * (int64_t)sizeof *verdict->gpus,
                  launch->backup_root, launch->world);
    } else if (launch->rank == launch->backup_root) {
        /* The old copy stays whole until the new one is, as rank 0 may stop in between. */
        struct verdict copy;
        comm_receive(&copy, sizeof copy, 0, launch->world);
        copy.hosts = allocate(copy.host_count, sizeof *copy.hosts);
        copy.gpus = allocate(copy.gpu_count, sizeof *copy.gpus);
        comm_receive(copy.hosts, copy.host_count * (int64_t)sizeof *copy.hosts, 0, launch->world);
        comm_receive(copy.gpus, copy.gpu_count * (int64_t)sizeof *copy.gpus, 0, launch->world);
        verdict_free(verdict);
        *verdict = copy;
    }
}

void census_read_memory_errors(struct census *census)
{
    const struct launch *launch = &census->session->launch;
    struct edac_counts mine =
        launch->hosts.local_rank == 0 ? edac_read("") : (struct edac_counts){NAN, NAN};
    struct edac_counts *all = gathered(launch, &mine, sizeof mine);
    for (int rank = 0; launch->rank == 0 && rank < launch->ranks; rank++) {
        struct growth *growth = &census->verdict.hosts[census->seats[rank].host].growth;
        growth_read(growth, WEAR_CORRECTED, all[rank].corrected);
        growth_read(growth, WEAR_UNCORRECTED, all[rank].uncorrected);
    }
    free(all);
}

void census_take_self_tests(struct census *census, const struct text *wrong)
{
    const struct launch *launch = &census->session->launch;
    char mine[NAME_SIZE];
    snprintf(mine, sizeof mine, "%.*s", NAME_SIZE - 1, wrong->text);
    char(*all)[NAME_SIZE] = gathered(launch, mine, sizeof mine);
    for (int rank = 0; launch->rank == 0 && rank < launch->ranks; rank++)
        if (*all[rank])
            reject(&census->verdict.hosts[census->seats[rank].host], STANDING_WRONG,
                   "self-test: %s", all[rank]);
    free(all);
}
