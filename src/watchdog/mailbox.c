#include "internal.h"

struct pending_send {
    struct watchdog_message message;
    MPI_Request request;
    struct pending_send *next;
};

void mailbox_open(struct mailbox *mailbox, MPI_Comm world)
{
    *mailbox = (struct mailbox){.comm = comm_duplicate(world), .receive = MPI_REQUEST_NULL};
}

/* A synchronous send completes only once it has been matched, which mailbox_close relies on. */
void mailbox_send(struct mailbox *mailbox, struct watchdog_message message, int to)
{
    struct pending_send *send = allocate(1, sizeof *send);
    *send = (struct pending_send){.message = message, .next = mailbox->sent};
    MPI_Comm_rank(mailbox->comm, &send->message.from);
    MPI_Issend(&send->message, sizeof message, MPI_BYTE, to, 0, mailbox->comm, &send->request);
    mailbox->sent = send;
    mailbox->under_way++;
}

static void free_delivered(struct mailbox *mailbox)
{
    for (struct pending_send **link = &mailbox->sent; *link;) {
        struct pending_send *send = *link;
        int done;
        MPI_Test(&send->request, &done, MPI_STATUS_IGNORE);
        if (done) {
            *link = send->next;
            free(send);
            mailbox->under_way--;
        } else {
            link = &send->next;
        }
    }
}

bool mailbox_receive(struct mailbox *mailbox, struct watchdog_message *message)
{
    int done = false, from;
    if (mailbox->receive == MPI_REQUEST_NULL && comm_has_message(0, mailbox->comm, &from))
        MPI_Irecv(&mailbox->inbox, sizeof mailbox->inbox, MPI_BYTE, from, 0, mailbox->comm,
                  &mailbox->receive);
    if (mailbox->receive != MPI_REQUEST_NULL)
        MPI_Test(&mailbox->receive, &done, MPI_STATUS_IGNORE);
    if (done)
        *message = mailbox->inbox;
    else
        free_delivered(mailbox);
    return done;
}

/* A rank enters the barrier once its own messages have arrived, and receives until all have. */
void mailbox_close(struct mailbox *mailbox)
{
    struct watchdog_message ignored;
    struct waiting waiting = {0};
    while (mailbox_receive(mailbox, &ignored) || mailbox->under_way > 0)
        comm_poll(&waiting);
    MPI_Request barrier;
    MPI_Ibarrier(mailbox->comm, &barrier);
    for (int done; MPI_Test(&barrier, &done, MPI_STATUS_IGNORE), !done;)
        if (!mailbox_receive(mailbox, &ignored))
            comm_poll(&waiting);
    comm_wait(&mailbox->receive, false);
    MPI_Comm_free(&mailbox->comm);
}
