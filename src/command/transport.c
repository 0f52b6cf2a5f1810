#include "transport.h"

#include "comm.h"
#include "command.h"
#include "early.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

/* ---- Before MPI starts ---- */

static struct {
    enum shm shm;
    enum isa widest_copy;
    struct error refusal; /* or ""; it waits until one rank can speak for all */
} asked;

/* What Open MPI's files of settings say, which our variable will replace. A child asks, since
 * Open MPI 5 crashes if it is started after its tool interface has been closed. */
static struct error site_btl(void)
{
    struct error list = {""};
    int ends[2];
    if (getenv("OMPI_MCA_btl") || pipe(ends) != 0)
        return list;
    pid_t child = fork();
    if (child == 0)
        _exit(!early_mpi_value("btl", &list) || write(ends[1], &list, sizeof list) < 0);
    close(ends[1]);
    if (read(ends[0], &list, sizeof list) != sizeof list)
        *list.text = '\0';
    close(ends[0]);
    if (child > 0)
        waitpid(child, NULL, 0);
    return list;
}

void command_set_transport(const struct options *options)
{
    asked.shm = options->shm;
    for (int64_t i = 0; i < options->shm_isas.count; i++)
        asked.widest_copy = (enum isa)larger(asked.widest_copy, options->shm_isas.values[i]);

    enum mpi_maker maker = early_mpi_maker();
    bool changes_btl = asked.shm == SHM_OFF && maker == MADE_BY_OPEN_MPI;
    shm_set(asked.shm, maker, changes_btl ? site_btl().text : "", &asked.refusal);
    shared_memory_watch();
}

/* ---- Hosts ---- */

/* A rank's colour is the first rank that has its host's name. */
static MPI_Comm split_by_name(const struct launch *launch)
{
    char(*names)[NAME_SIZE] = allocate(launch->ranks, sizeof *names);
    comm_allgather(launch->host_name, NAME_SIZE, names, launch->world);
    int first = 0;
    while (strcmp(names[first], launch->host_name) != 0)
        first++;
    free(names);
    return comm_split(launch->world, first, launch->rank);
}

MPI_Comm transport_split_hosts(const struct launch *launch)
{
    int hidden = shm_hosts_are_hidden();
    comm_allreduce(&hidden, 1, MPI_INT, MPI_MAX, launch->world);
    return hidden ? split_by_name(launch) : comm_split_shared(launch->world);
}

/* ---- What MPI really does ---- */

/* Each rank sends to the next of its host. */
static void pass_on(const struct launch *launch, const void *mine, void *received, int bytes)
{
    int ranks = launch->host_ranks, me = launch->host_rank;
    MPI_Request requests[2];
    MPI_Irecv(received, bytes, MPI_BYTE, (me + ranks - 1) % ranks, 0, launch->host, &requests[0]);
    MPI_Isend(mine, bytes, MPI_BYTE, (me + 1) % ranks, 0, launch->host, &requests[1]);
    comm_wait(&requests[0], false);
    comm_wait(&requests[1], false);
}

/* Otherwise the library would find out in mid-message, and complain from every rank or abort. */
static bool cma_is_permitted(const struct launch *launch, struct error *error)
{
    struct {
        int64_t process;
        void *address;
    } mine = {getpid(), &asked}, neighbour = {0};
    struct error cause;
    pass_on(launch, &mine, &neighbour, sizeof mine);
    return shm_cma_reaches((int)neighbour.process, neighbour.address, &cause) ||
           fail(error, "--shm cma is not available: %s", cause.text);
}

/* From the traces of one message, of a panel's size and so past every library's thresholds. */
static enum shm observe(const struct launch *launch)
{
    enum { WORDS = 1 << 18, BYTES = WORDS * sizeof(uint64_t) };
    const uint64_t mark = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t *words = allocate(2, BYTES);
    for (int i = 0; i < WORDS; i++)
        words[i] = mark;
    int64_t cma_before = shm_cma_bytes();
    pass_on(launch, words, words + WORDS, BYTES);
    free(words);

    if (shm_cma_bytes() - cma_before >= BYTES / 4) /* the two ends may share the copying */
        return SHM_CMA;
    if (shm_buffers_hold(mark))
        return SHM_COPY;
    bool xpmem = shm_device_is_open(shm_device(SHM_XPMEM));
    bool knem = shm_device_is_open(shm_device(SHM_KNEM));
    return xpmem && knem ? SHM_AUTO : xpmem ? SHM_XPMEM : knem ? SHM_KNEM : SHM_OFF;
}

static bool is_as_asked(enum shm found, struct error *error)
{
    /* Without room for its buffers, which are about a window's size, MPI turns to the network. */
    if (found == SHM_OFF && asked.shm != SHM_OFF && !shared_memory_has_room(WINDOW_BYTES, error))
        return false;
    if (asked.shm == SHM_AUTO || asked.shm == SHM_WINDOW || found == SHM_NONE || found == asked.shm)
        return true;
    return fail(error,
                "--shm %s is not available: a test message showed the way in force to be %s; the "
                "MPI library lacks %s, or its own settings prefer another way",
                shm_names[asked.shm], found == SHM_AUTO ? "unknown" : shm_names[found],
                shm_names[asked.shm]);
}

bool transport_confirm(const struct launch *launch, enum shm *in_force, struct error *error)
{
    shared_memory_watch(); /* MPI has set handlers of its own */
    bool alone = launch->host_ranks == 1;
    enum isa widest_copy = asked.widest_copy;
    comm_broadcast(&widest_copy, sizeof widest_copy, 0, launch->world);
    const char *variable = widest_copy > ISA_C ? "SHAKEDOWN_SHM_ISA" : "SHAKEDOWN_SHM";
    if (!early_same_everywhere(launch, "--shm", variable, shm_names[asked.shm], error))
        return false;
    *error = asked.refusal;
    if (!launch_all_ok(launch, !*error->text && cpu_can_run("--shm-isa", widest_copy, error),
                       error) ||
        !launch_all_ok(launch, alone || asked.shm != SHM_CMA || cma_is_permitted(launch, error),
                       error))
        return false;
    *in_force = alone ? SHM_NONE : observe(launch);
    return launch_all_ok(launch, is_as_asked(*in_force, error), error);
}
