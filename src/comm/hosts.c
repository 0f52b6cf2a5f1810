#include "comm/hosts.h"

#include "comm/library.h"

#include <unistd.h>

/* A rank's colour is the first rank that has its host's name. */
static MPI_Comm split_by_name(const struct hosts *hosts)
{
    char(*names)[NAME_SIZE] = allocate(hosts->ranks, sizeof *names);
    comm_allgather(hosts->name, NAME_SIZE, names, hosts->world);
    int first = 0;
    while (strcmp(names[first], hosts->name) != 0)
        first++;
    free(names);
    return comm_split(hosts->world, first, 0);
}

/* Any rank may have to name any other, so each keeps the name of every host. */
static void gather_table(struct hosts *hosts)
{
    bool is_first = hosts->local_rank == 0;
    hosts->firsts = comm_split(hosts->world, is_first ? 0 : MPI_UNDEFINED, 0);
    if (is_first)
        MPI_Comm_rank(hosts->firsts, &hosts->index);
    comm_broadcast(&hosts->index, sizeof hosts->index, 0, hosts->local);
    hosts->of_rank = allocate(hosts->ranks, sizeof *hosts->of_rank);
    comm_allgather(&hosts->index, sizeof hosts->index, hosts->of_rank, hosts->world);
    for (int rank = 0; rank < hosts->ranks; rank++)
        hosts->count = (int)max64(hosts->count, hosts->of_rank[rank] + 1);

    char name[HOST_NAME_SIZE] = "";
    memcpy(name, hosts->name, sizeof name - 1);
    hosts->names = allocate(hosts->count, sizeof name);
    if (is_first)
        comm_allgather(name, sizeof name, hosts->names, hosts->firsts);
    comm_broadcast(hosts->names, hosts->count * (int64_t)sizeof name, 0, hosts->local);
}

void hosts_open(struct hosts *hosts, MPI_Comm world)
{
    *hosts = (struct hosts){.world = world};
    MPI_Comm_size(world, &hosts->ranks);
    gethostname(hosts->name, sizeof hosts->name - 1);
    hosts->local =
        comm_all(!mpi_hides_hosts(), world) ? comm_split_shared(world) : split_by_name(hosts);
    MPI_Comm_rank(hosts->local, &hosts->local_rank);
    MPI_Comm_size(hosts->local, &hosts->local_size);
    gather_table(hosts);
}

void hosts_close(struct hosts *hosts)
{
    if (hosts->firsts != MPI_COMM_NULL)
        MPI_Comm_free(&hosts->firsts);
    MPI_Comm_free(&hosts->local);
    free(hosts->of_rank);
    free(hosts->names);
}

bool hosts_all_ok(const struct hosts *hosts, bool ok, struct text *error)
{
    return comm_all_ok(ok || fail(error, "host %s: %s", hosts->name, error->text), error,
                       hosts->world);
}

struct text hosts_first_text(const struct hosts *hosts, struct text mine)
{
    return comm_first_text(*mine.text ? text_printf("host %s: %s", hosts->name, mine.text) : mine,
                           hosts->world);
}

bool hosts_agree(const struct hosts *hosts, const char *option, const char *variable,
                 const char *own, const char *given, struct text *error)
{
    int rank = 0;
    MPI_Comm_rank(hosts->world, &rank);
    bool same = strcmp(own, given) == 0 ||
                fail(error,
                     "rank %d has %s %s where rank 0 has %s, and it is needed before MPI starts; "
                     "give all ranks the same option, or pass the variable on with mpirun -x %s",
                     rank, option, own, given, variable);
    return hosts_all_ok(hosts, same, error);
}
