#include "shm.h"

#include "internal.h"

#include <sys/wait.h>
#include <unistd.h>

/* ---- Before MPI starts ---- */

static struct {
    enum shm shm;
    struct text refusal; /* or ""; it waits until one rank can speak for all */
} asked;

/* What Open MPI's files of settings say, which our variable will replace. A child asks, since
 * Open MPI 5 crashes if it is started after its tool interface has been closed. */
static struct text site_btl(void)
{
    struct text list = {""};
    int ends[2];
    if (getenv("OMPI_MCA_btl") || pipe(ends) != 0)
        return list;
    pid_t child = fork();
    if (child == 0)
        _exit(!mpi_variable("btl", &list) || write(ends[1], &list, sizeof list) < 0);
    close(ends[1]);
    if (read(ends[0], &list, sizeof list) != sizeof list)
        *list.text = '\0';
    close(ends[0]);
    if (child > 0)
        waitpid(child, NULL, 0);
    return list;
}

void shm_request(const struct options *own)
{
    asked.shm = own->shm;
    enum mpi_maker maker = mpi_maker();
    bool changes_btl = asked.shm == SHM_OFF && maker == MADE_BY_OPEN_MPI;
    shm_set(asked.shm, maker, changes_btl ? site_btl().text : "", &asked.refusal);
    shared_memory_watch();
}

/* ---- What MPI really does ---- */

/* Each rank sends to the next of its host. */
static void ring_exchange(const struct hosts *hosts, const void *mine, void *received, int bytes)
{
    int ranks = hosts->local_size, me = hosts->local_rank;
    MPI_Request requests[2];
    MPI_Irecv(received, bytes, MPI_BYTE, (me + ranks - 1) % ranks, 0, hosts->local, &requests[0]);
    MPI_Isend(mine, bytes, MPI_BYTE, (me + 1) % ranks, 0, hosts->local, &requests[1]);
    comm_wait(&requests[0], false);
    comm_wait(&requests[1], false);
}

/* Without this check the library would find out in mid-message, and complain from every rank or
 * abort. */
static bool cma_is_permitted(const struct hosts *hosts, struct text *error)
{
    struct {
        int64_t process;
        void *address;
    } mine = {getpid(), &asked}, neighbour = {0};
    struct text cause;
    ring_exchange(hosts, &mine, &neighbour, sizeof mine);
    return shm_cma_reaches((int)neighbour.process, neighbour.address, &cause) ||
           fail(error, "--shm cma is not available: %s", cause.text);
}

/* Finds the transport from the traces of one message, which has a panel's size and so is past every
 * library's thresholds. Only with `search` does it read the memory that other libraries share, to
 * tell the transports other than CMA apart. */
static enum shm observe(const struct hosts *hosts, bool search)
{
    enum { WORDS = 1 << 18, BYTES = WORDS * sizeof(uint64_t) };
    const uint64_t mark = UINT64_C(0x9e3779b97f4a7c15);
    uint64_t *words = allocate(2, BYTES);
    for (int i = 0; i < WORDS; i++)
        words[i] = mark;
    int64_t cma_before = shm_cma_bytes();
    ring_exchange(hosts, words, words + WORDS, BYTES);
    free(words);

    if (shm_cma_bytes() - cma_before >= BYTES / 4) /* the two ends may share the copying */
        return SHM_CMA;
    if (!search)
        return SHM_AUTO;
    if (shm_buffers_hold(mark))
        return SHM_COPY;
    bool xpmem = shm_device_is_open(shm_devices[SHM_XPMEM]);
    bool knem = shm_device_is_open(shm_devices[SHM_KNEM]);
    return xpmem && knem ? SHM_AUTO : xpmem ? SHM_XPMEM : knem ? SHM_KNEM : SHM_OFF;
}

static bool is_as_asked(enum shm found, struct text *error)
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

bool shm_confirm(const struct hosts *hosts, const struct options *options, enum shm *in_force,
                 struct text *error)
{
    shared_memory_watch(); /* MPI has set handlers of its own */
    bool alone = hosts->local_size == 1;
    enum isa widest_copy =
        options->shm_isas.count > 0 ? (enum isa)list_largest(options->shm_isas) : ISA_C;
    const char *variable = widest_copy > ISA_C ? "SHAKEDOWN_SHM_ISA" : "SHAKEDOWN_SHM";
    if (!hosts_agree(hosts, "--shm", variable, shm_names[asked.shm], shm_names[options->shm],
                     error))
        return false;
    *error = asked.refusal;
    if (!hosts_all_ok(hosts, !*error->text && cpu_can_run("--shm-isa", widest_copy, error),
                      error) ||
        !hosts_all_ok(hosts, alone || asked.shm != SHM_CMA || cma_is_permitted(hosts, error),
                      error))
        return false;
    /* A full /dev/shm refuses the launch only on proof that MPI has turned to the network. */
    bool search =
        options->shm_given || asked.shm != SHM_AUTO || !shared_memory_has_room(WINDOW_BYTES, error);
    *in_force = alone ? SHM_NONE : observe(hosts, search);
    return hosts_all_ok(hosts, is_as_asked(*in_force, error), error);
}
