#include "mailbox.h"

#include <stdlib.h>

struct envelope {
    struct letter letter;
    MPI_Request request;
    struct envelope *next;
};

void post_open(struct post *post, MPI_Comm world)
{
    *post = (struct post){.comm = comm_duplicate(world), .receive = MPI_REQUEST_NULL};
}

/* A synchronous send completes only once it has been matched, which post_close relies on. */
void post_send(struct post *post, struct letter letter, int to)
{
    struct envelope *envelope = allocate(1, sizeof *envelope);
    *envelope = (struct envelope){.letter = letter, .next = post->sent};
    MPI_Comm_rank(post->comm, &envelope->letter.from);
    MPI_Issend(&envelope->letter, sizeof letter, MPI_BYTE, to, 0, post->comm, &envelope->request);
    post->sent = envelope;
    post->under_way++;
}

static void free_delivered(struct post *post)
{
    for (struct envelope **link = &post->sent; *link;) {
        struct envelope *envelope = *link;
        int done;
        MPI_Test(&envelope->request, &done, MPI_STATUS_IGNORE);
        if (done) {
            *link = envelope->next;
            free(envelope);
            post->under_way--;
        } else {
            link = &envelope->next;
        }
    }
}

bool post_receive(struct post *post, struct letter *letter)
{
    int done = false, from;
    if (post->receive == MPI_REQUEST_NULL && comm_has_message(0, post->comm, &from))
        MPI_Irecv(&post->inbox, sizeof post->inbox, MPI_BYTE, from, 0, post->comm, &post->receive);
    if (post->receive != MPI_REQUEST_NULL)
        MPI_Test(&post->receive, &done, MPI_STATUS_IGNORE);
    if (done)
        *letter = post->inbox;
    else
        free_delivered(post);
    return done;
}

/* A rank enters the barrier once its own letters have arrived, and receives until all have. */
void post_close(struct post *post)
{
    struct letter ignored;
    struct waiting waiting = {0};
    while (post_receive(post, &ignored) || post->under_way > 0)
        comm_poll(&waiting);
    MPI_Request barrier;
    MPI_Ibarrier(post->comm, &barrier);
    for (int done; MPI_Test(&barrier, &done, MPI_STATUS_IGNORE), !done;)
        if (!post_receive(post, &ignored))
            comm_poll(&waiting);
    comm_wait(&post->receive, false);
    MPI_Comm_free(&post->comm);
}
