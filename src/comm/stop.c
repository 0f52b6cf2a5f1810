#include "comm/stop.h"

#include "internal.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>

/* ---- Rumours ---- */

/* News that any rank may start, and that travels along a binary tree. Each rank tells each of its
 * neighbours exactly once, at the latest as it closes, so no message is ever left over. */
enum { NEIGHBOURS = 3, NEWS_SIZE = 128 };
struct rumour {
    bool open, told;
    MPI_Comm comm;
    int peers[NEIGHBOURS];
    MPI_Request receives[NEIGHBOURS], sends[NEIGHBOURS];
    char news[NEWS_SIZE], heard[NEIGHBOURS][NEWS_SIZE]; /* "" for none */
};

static void rumour_open(struct rumour *rumour, MPI_Comm comm)
{
    int me, size;
    MPI_Comm_rank(comm, &me);
    MPI_Comm_size(comm, &size);
    *rumour = (struct rumour){.comm = comm_duplicate(comm),
                              .peers = {me > 0 ? (me - 1) / 2 : size, 2 * me + 1, 2 * me + 2}};
    for (int i = 0; i < NEIGHBOURS; i++) {
        if (rumour->peers[i] >= size)
            rumour->peers[i] = MPI_PROC_NULL;
        MPI_Irecv(rumour->heard[i], NEWS_SIZE, MPI_CHAR, rumour->peers[i], 0, rumour->comm,
                  &rumour->receives[i]);
    }
    rumour->open = true;
}

static void rumour_tell(struct rumour *rumour, const char *news)
{
    if (rumour->told)
        return;
    rumour->told = true;
    snprintf(rumour->news, NEWS_SIZE, "%s", news);
    for (int i = 0; i < NEIGHBOURS; i++)
        MPI_Isend(rumour->news, NEWS_SIZE, MPI_CHAR, rumour->peers[i], 0, rumour->comm,
                  &rumour->sends[i]);
}

static void rumour_listen(struct rumour *rumour)
{
    int count, which[NEIGHBOURS];
    MPI_Status statuses[NEIGHBOURS];
    MPI_Testsome(NEIGHBOURS, rumour->receives, &count, which, statuses);
    for (int i = 0; count != MPI_UNDEFINED && i < count; i++)
        if (*rumour->heard[which[i]])
            rumour_tell(rumour, rumour->heard[which[i]]);
}

static void rumour_close(struct rumour *rumour)
{
    rumour->open = false;
    rumour_tell(rumour, "");
    for (int i = 0; i < NEIGHBOURS; i++) {
        comm_wait(&rumour->receives[i], false);
        comm_wait(&rumour->sends[i], false);
    }
    MPI_Comm_free(&rumour->comm);
}

/* ---- The launch ---- */

static atomic_int signalled;
static atomic_bool heard_of;
static struct rumour request;
static char me_in_words[NEWS_SIZE - 16];

void stop_request(int signal)
{
    atomic_store(&signalled, signal);
}

void stop_open(MPI_Comm world, const char *host_name)
{
    int rank;
    MPI_Comm_rank(world, &rank);
    snprintf(me_in_words, sizeof me_in_words, "rank %d on %s", rank, host_name);
    rumour_open(&request, world);
}

void stop_close(void)
{
    if (request.open)
        rumour_close(&request);
}

const char *stop_cause(void)
{
    int signal = atomic_load(&signalled);
    if (signal && request.open && !request.told) {
        char news[NEWS_SIZE];
        snprintf(news, sizeof news, "%s to %s",
                 signal == SIGINT    ? "SIGINT"
                 : signal == SIGTERM ? "SIGTERM"
                                     : "SIGUSR1",
                 me_in_words);
        rumour_tell(&request, news);
    }
    if (!*request.news)
        return NULL;
    atomic_store(&heard_of, true);
    return request.news;
}

bool stop_is_requested(void)
{
    return atomic_load(&signalled) || atomic_load(&heard_of);
}

/* ---- One solve ---- */

/* Each rank votes once, from whatever wait it is in, for the first step that it has not begun. */
static struct halt {
    struct rumour rumour;
    int64_t next_step;
    bool voted, agreed;
    struct {
        int64_t end, raised;
    } most;
    MPI_Request vote;
} halt;

void halt_open(MPI_Comm comm)
{
    halt = (struct halt){0};
    rumour_open(&halt.rumour, comm);
}

bool halt_is_heard(void)
{
    return halt.rumour.open && *halt.rumour.news;
}

static void vote(void)
{
    if (halt.voted)
        return;
    halt.voted = true;
    halt.most.end = halt.next_step;
    halt.most.raised = halt_is_heard();
    MPI_Iallreduce(MPI_IN_PLACE, &halt.most, 2, MPI_INT64_T, MPI_MAX, halt.rumour.comm, &halt.vote);
}

void halt_raise(void)
{
    if (!halt.rumour.open)
        return;
    rumour_tell(&halt.rumour, "halt");
    vote();
}

bool halt_forbids(int64_t step)
{
    return halt.rumour.open && halt.agreed && step >= halt.most.end;
}

bool halt_allows(int64_t step)
{
    if (halt_is_heard()) {
        comm_wait(&halt.vote, false);
        halt.agreed = true;
    }
    halt.next_step = step + 1;
    return !halt_forbids(step);
}

bool halt_close(void)
{
    vote();
    comm_wait(&halt.vote, false);
    rumour_close(&halt.rumour);
    return halt.most.raised;
}

void stop_advance(void)
{
    if (request.open && !request.told)
        rumour_listen(&request);
    bool requested = stop_cause(); /* which passes a signal on, from a spare rank too */
    if (!halt.rumour.open)
        return;
    if (!halt.rumour.told)
        rumour_listen(&halt.rumour);
    if (requested || halt_is_heard()) {
        int done;
        halt_raise();
        MPI_Test(&halt.vote, &done, MPI_STATUS_IGNORE);
        halt.agreed = done;
    }
}
