/* Messages between ranks of one host, through an MPI-3 shared window.
 *
 * Each rank has one outbox of cells for all its peers. A receiver asks for a message by sending a
 * label through MPI, which matches the two ends as it would have matched the message. The sender
 * then fills free cells and marks them with that label and the following ones; the receiver
 * empties them. A cell only ever holds what a rank is already polling for, so it always comes free
 * again, and no number of transfers can deadlock. */
#include "internal.h"
#include "machine.h"

#include <stdatomic.h>

enum { CELLS = 32, CELL_BYTES = 128 << 10, PAGE_BYTES = 4096 };

/* A label is the receiver's rank on the host above a count of cells, so none is used twice. */
enum { FREE = 0, COUNT_BITS = 48 };

/* Storing a label releases the cell, with what was written to it or read from it, to the rank that
 * acquires that label. Only a lock-free atomic works between processes. */
struct outbox {
    char cells[CELLS][CELL_BYTES];
    atomic_ullong labels[CELLS];
};
_Static_assert(ATOMIC_LLONG_LOCK_FREE == 2, "labels must be lock-free");
_Static_assert(sizeof(struct outbox) + PAGE_BYTES <= WINDOW_BYTES, "room to align an outbox");

static struct {
    bool open;
    MPI_Comm host;
    MPI_Group ranks;
    MPI_Win memory;
    struct outbox *mine;
    uint64_t next_label;
    copy_routine *copy;
} window;

/* Ranks map the window at different addresses, but at the same place in a page. */
static struct outbox *outbox_of(int host_rank)
{
    MPI_Aint bytes;
    int unit;
    char *base;
    MPI_Win_shared_query(window.memory, host_rank, &bytes, &unit, (void *)&base);
    return (struct outbox *)(base + -(uintptr_t)base % PAGE_BYTES);
}

/* ---- Opening and closing ---- */

static bool allocate_window(struct text *error)
{
    MPI_Info info;
    void *base;
    MPI_Info_create(&info);
    MPI_Info_set(info, "alloc_shared_noncontig", "true"); /* so that an outbox is near its owner */
    MPI_Comm_set_errhandler(window.host, MPI_ERRORS_RETURN);
    comm_blocking_begin(window.host);
    int code = MPI_Win_allocate_shared(WINDOW_BYTES, 1, info, window.host, &base, &window.memory);
    comm_blocking_end();
    MPI_Comm_set_errhandler(window.host, MPI_ERRORS_ARE_FATAL);
    MPI_Info_free(&info);
    if (code == MPI_SUCCESS)
        return true;
    char cause[MPI_MAX_ERROR_STRING];
    int size;
    MPI_Error_string(code, cause, &size);
    return fail(error, "MPI could not allocate a shared window: %s", cause);
}

/* The room is checked first, since Open MPI leaves the other ranks waiting if one finds none. */
static bool open_on_host(int ranks, struct text *error)
{
    int me;
    MPI_Comm_rank(window.host, &me);
    bool room = me != 0 || shared_memory_has_room((int64_t)ranks * WINDOW_BYTES, error);
    if (!comm_all_ok(room, error, window.host) ||
        !comm_all_ok(allocate_window(error), error, window.host))
        return false;
    window.open = true;
    MPI_Comm_group(window.host, &window.ranks);
    window.mine = outbox_of(me);
    window.next_label = (uint64_t)me << COUNT_BITS | 1;
    if (!shared_memory_claim(window.mine, sizeof *window.mine, error))
        return false;
    for (int cell = 0; cell < CELLS; cell++)
        atomic_store(&window.mine->labels[cell], FREE);
    return true;
}

bool window_open(MPI_Comm comm, copy_routine *copy, const char *host_name, struct text *error)
{
    int ranks;
    struct text cause = {""};
    window.host = comm_split_shared(comm);
    MPI_Comm_size(window.host, &ranks);
    window.copy = copy;
    bool ok = ranks == 1 || open_on_host(ranks, &cause) ||
              fail(error, "host %s: --shm window: %s", host_name, cause.text);
    if (!window.open)
        MPI_Comm_free(&window.host);
    if (comm_all_ok(ok, error, comm))
        return true;
    window_close();
    return false;
}

void window_close(void)
{
    if (!window.open)
        return;
    comm_blocking_begin(window.host);
    MPI_Win_free(&window.memory);
    comm_blocking_end();
    MPI_Group_free(&window.ranks);
    MPI_Comm_free(&window.host);
    window.open = false;
}

bool window_is_open(void)
{
    return window.open;
}

/* ---- Messages ---- */

static int rank_on_host(MPI_Comm comm, int peer)
{
    int host_rank = MPI_UNDEFINED;
    if (window.open) {
        MPI_Group group;
        MPI_Comm_group(comm, &group);
        MPI_Group_translate_ranks(group, 1, &peer, window.ranks, &host_rank);
        MPI_Group_free(&group);
    }
    return host_rank;
}

bool window_post(struct transfer *transfer, struct transfer_side *side, int peer, void *data,
                 int64_t bytes)
{
    int host_rank = rank_on_host(transfer->comm, peer);
    if (host_rank == MPI_UNDEFINED)
        return false;
    struct shm_message *message = &side->message;
    if (side == &transfer->sends) {
        *message = (struct shm_message){window.mine, data, bytes, FREE};
        MPI_Irecv(&message->label, 1, MPI_UINT64_T, peer, transfer->tag, transfer->comm,
                  &side->request);
    } else {
        *message = (struct shm_message){outbox_of(host_rank), data, bytes, window.next_label};
        window.next_label += (uint64_t)divide_up(bytes, CELL_BYTES);
        MPI_Isend(&message->label, 1, MPI_UINT64_T, peer, transfer->tag, transfer->comm,
                  &side->request);
    }
    return true;
}

/* The first of so many cells that has the label, or -1. */
static int find_cell(struct outbox *outbox, int cells, uint64_t label)
{
    for (int cell = 0; cell < cells; cell++)
        if (atomic_load_explicit(&outbox->labels[cell], memory_order_acquire) == label)
            return cell;
    return -1;
}

static bool move_cell(struct shm_message *message, enum traffic_kind kind)
{
    struct outbox *outbox = message->outbox;
    bool sending = outbox == window.mine;
    /* A panel for a busy neighbour must not hold up the rows. */
    int cells = kind == TRAFFIC_BROADCAST ? CELLS * 3 / 4 : CELLS;
    int cell = find_cell(outbox, cells, sending ? FREE : message->label);
    if (cell < 0)
        return false;
    int64_t bytes = min64(message->bytes_left, CELL_BYTES);
    if (sending)
        window.copy(outbox->cells[cell], message->data, bytes);
    else
        window.copy(message->data, outbox->cells[cell], bytes);
    atomic_store_explicit(&outbox->labels[cell], sending ? message->label : FREE,
                          memory_order_release);
    message->data += bytes;
    message->bytes_left -= bytes;
    message->label++;
    return true;
}

bool window_advance(struct shm_message *message, enum traffic_kind kind)
{
    int moved = 0;
    while (moved < CELLS && message->bytes_left > 0 && move_cell(message, kind))
        moved++;
    /* MPI may still hold a label that it has called sent, and moves it only inside its calls. */
    int ignored;
    if (moved == 0)
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, window.host, &ignored, MPI_STATUS_IGNORE);
    return moved > 0;
}
