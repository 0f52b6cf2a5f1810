#include "comm/stop.h"

#include "internal.h"

#include <signal.h>
#include <stdatomic.h>

/* ---- Notices ---- */

/* A broadcast that any rank may start, and that travels along a binary tree. Each rank sends to
 * each of its neighbours exactly once, at the latest when it closes the notice. So no message is
 * ever left over. */
enum { NEIGHBOURS = 3, NOTICE_SIZE = 128 };
struct tree_notice {
    bool open, sent;
    MPI_Comm comm;
    int peers[NEIGHBOURS];
    MPI_Request receives[NEIGHBOURS], sends[NEIGHBOURS];
    char text[NOTICE_SIZE], received[NEIGHBOURS][NOTICE_SIZE]; /* "" for none */
};

static void notice_open(struct tree_notice *notice, MPI_Comm comm)
{
    int me, size;
    MPI_Comm_rank(comm, &me);
    MPI_Comm_size(comm, &size);
    *notice = (struct tree_notice){.comm = comm_duplicate(comm),
                                   .peers = {me > 0 ? (me - 1) / 2 : size, 2 * me + 1, 2 * me + 2}};
    for (int i = 0; i < NEIGHBOURS; i++) {
        if (notice->peers[i] >= size)
            notice->peers[i] = MPI_PROC_NULL;
        MPI_Irecv(notice->received[i], NOTICE_SIZE, MPI_CHAR, notice->peers[i], 0, notice->comm,
                  &notice->receives[i]);
    }
    notice->open = true;
}

static void notice_send(struct tree_notice *notice, const char *text)
{
    if (notice->sent)
        return;
    notice->sent = true;
    text_copy(notice->text, NOTICE_SIZE, text_printf("%s", text));
    for (int i = 0; i < NEIGHBOURS; i++)
        MPI_Isend(notice->text, NOTICE_SIZE, MPI_CHAR, notice->peers[i], 0, notice->comm,
                  &notice->sends[i]);
}

static void notice_poll(struct tree_notice *notice)
{
    int count, which[NEIGHBOURS];
    MPI_Status statuses[NEIGHBOURS];
    MPI_Testsome(NEIGHBOURS, notice->receives, &count, which, statuses);
    for (int i = 0; count != MPI_UNDEFINED && i < count; i++)
        if (*notice->received[which[i]])
            notice_send(notice, notice->received[which[i]]);
}

static void notice_close(struct tree_notice *notice)
{
    notice->open = false;
    notice_send(notice, "");
    for (int i = 0; i < NEIGHBOURS; i++) {
        comm_wait(&notice->receives[i], false);
        comm_wait(&notice->sends[i], false);
    }
    MPI_Comm_free(&notice->comm);
}

/* ---- The launch ---- */

static atomic_int signalled;
static atomic_bool request_received;
static struct tree_notice request;
static char this_rank[NOTICE_SIZE - 16];

void stop_request(int signal)
{
    atomic_store(&signalled, signal);
}

void stop_open(MPI_Comm world, const char *host_name)
{
    int rank;
    MPI_Comm_rank(world, &rank);
    snprintf(this_rank, sizeof this_rank, "rank %d on %s", rank, host_name);
    notice_open(&request, world);
}

void stop_close(void)
{
    if (request.open)
        notice_close(&request);
}

const char *stop_cause(void)
{
    int signal = atomic_load(&signalled);
    if (signal && request.open && !request.sent) {
        const char *name = signal == SIGINT ? "SIGINT" : signal == SIGTERM ? "SIGTERM" : "SIGUSR1";
        notice_send(&request, text_printf("%s to %s", name, this_rank).text);
    }
    if (!*request.text)
        return NULL;
    atomic_store(&request_received, true);
    return request.text;
}

bool stop_is_requested(void)
{
    return atomic_load(&signalled) || atomic_load(&request_received);
}

/* ---- One solve ---- */

/* Each rank votes once, from whatever wait it is in, for the first step that it has not begun. */
static struct halt {
    struct tree_notice notice;
    int64_t next_step;
    bool voted, agreed;
    int64_t end; /* the maximum of the votes */
    MPI_Request vote;
} halt;

void halt_open(MPI_Comm comm)
{
    halt = (struct halt){0};
    notice_open(&halt.notice, comm);
}

bool halt_is_heard(void)
{
    return halt.notice.open && *halt.notice.text;
}

static void vote(void)
{
    if (halt.voted)
        return;
    halt.voted = true;
    halt.end = halt.next_step;
    MPI_Iallreduce(MPI_IN_PLACE, &halt.end, 1, MPI_INT64_T, MPI_MAX, halt.notice.comm, &halt.vote);
}

void halt_raise(void)
{
    if (!halt.notice.open)
        return;
    notice_send(&halt.notice, "halt");
    vote();
}

bool halt_forbids(int64_t step)
{
    return halt.notice.open && halt.agreed && step >= halt.end;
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

void halt_close(void)
{
    vote();
    comm_wait(&halt.vote, false);
    notice_close(&halt.notice);
}

void stop_advance(void)
{
    if (request.open && !request.sent)
        notice_poll(&request);
    bool requested = stop_cause(); /* which passes a signal on, from a spare rank too */
    if (!halt.notice.open)
        return;
    if (!halt.notice.sent)
        notice_poll(&halt.notice);
    if (requested || halt_is_heard()) {
        int done;
        halt_raise();
        MPI_Test(&halt.vote, &done, MPI_STATUS_IGNORE);
        halt.agreed = done;
    }
}
