/* Messages. Every wait is a nonblocking operation polled by comm_poll, on the main thread. */
#ifndef SHAKEDOWN_COMM_H
#define SHAKEDOWN_COMM_H

#include "backend.h"
#include "base.h"
#include "record/phase.h"

#include <mpi.h>

/* ---- Waiting ---- */

/* What goes on while this rank waits. `advance` and `work` return whether they did anything. */
struct progress_hooks {
    bool (*advance)(void *context); /* moves other messages along; quick */
    bool (*work)(void *context);    /* computes for a fraction of a millisecond */
    void *context;
    bool (*is_busy)(void *context); /* this rank's threads or GPU have work; may be NULL */
};

/* There is one set of hooks for the process. While none is set, a long wait sleeps. */
void comm_set_progress_hooks(struct progress_hooks hooks);

/* The state of one wait. */
struct waiting {
    bool impatient;  /* the answer is microseconds away: take on no work */
    bool for_device; /* the wait is for this rank's own threads or GPU */
    int idle_turns;
    double idle_since;
};

/* One turn of a wait:  for (struct waiting waiting = {0}; !done();) comm_poll(&waiting); */
void comm_poll(struct waiting *waiting);
void comm_wait(MPI_Request *request, bool impatient);
void comm_await_device(bool (*done)(void *context), void *context);

/* Runs a task on another thread while this one polls, so that the watchdog does not take a long
 * call, such as a write to a slow disk, for a hang. The task must not call MPI. */
void comm_call_on_thread(void (*task)(void *context), void *context);

/* ---- Heartbeats: comm_poll also passes on requests to stop, and calls the watchdog ---- */

/* A loop that computes for long calls this in place of comm_poll. */
void comm_heartbeat(void);

/* Plain data. */
struct rank_status {
    enum activity activity;
    int64_t step;  /* or -1 */
    bool blocking; /* in a collective that cannot be polled, so another rank may hold it up */
    bool stalled;  /* its threads or GPU have work, and finished none since the last heartbeat */
};

/* There is one hook for the process, or NULL. It is called about 100 times a second, and must not
 * wait. */
void comm_set_watchdog_hook(void (*watchdog_hook)(const struct rank_status *rank_status));

/* comm_begin_activity calls the watchdog's hook at once. comm_note_step leaves that to the next
 * call. */
void comm_begin_activity(enum activity activity);
void comm_note_step(enum activity activity, int64_t step);

/* Every rank of `comm` calls these around collectives of which MPI has no nonblocking form. */
void comm_blocking_begin(MPI_Comm comm);
void comm_blocking_end(void);

/* ---- Collectives: as MPI's own, but polled. In each, a rank has O(log n) peers. ---- */

void comm_barrier(MPI_Comm comm);
void comm_broadcast(void *data, int64_t bytes, int root, MPI_Comm comm);
void comm_allreduce(void *values, int64_t count, MPI_Datatype type, MPI_Op op, MPI_Comm comm);

/* These use the same tag as comm_send. So the sender and the receiver must make their calls of
 * either kind in the same order. */
void comm_gather(const void *mine, int bytes, void *all, int root, MPI_Comm comm);
void comm_scatter(const void *all, int bytes, void *mine, int root, MPI_Comm comm);
void comm_allgather(const void *mine, int bytes, void *all, MPI_Comm comm);

/* The caller frees the result. comm_split_shared groups the ranks that share memory. */
MPI_Comm comm_duplicate(MPI_Comm comm);
MPI_Comm comm_split(MPI_Comm comm, int colour, int key);
MPI_Comm comm_split_shared(MPI_Comm comm);

/* Point to point, in order. The sender and the receiver must give the same length. */
void comm_send(const void *data, int64_t bytes, int to, MPI_Comm comm);
void comm_receive(void *data, int64_t bytes, int from, MPI_Comm comm);

/* A reduction to the root, in an order that depends only on the root and the number of ranks. It
 * overwrites `count` entries of `spare`, and the other ranks' `values`. */
void comm_sum(scalar *values, scalar *spare, int64_t count, int root, MPI_Comm comm);

/* Whether a message with that tag is waiting, and from which rank. Use this in place of a receive
 * from MPI_ANY_SOURCE. On MPICH 5.0 over UCX, such a receive can fail to complete if its message
 * has already arrived. */
bool comm_has_message(int tag, MPI_Comm comm, int *from);

bool comm_all(bool holds, MPI_Comm comm);

/* Whether `ok` holds on every rank. If not, all get the error of the lowest rank that failed. */
bool comm_all_ok(bool ok, struct text *error, MPI_Comm comm);

/* The text of the lowest rank whose text is not "", or else "". */
struct text comm_first_text(struct text mine, MPI_Comm comm);

/* ---- Checksums of messages, which are made and tested at the two ends of each hop ---- */

/* The first message that did not match its checksum. It is used all the same. */
struct checksum_error {
    bool found;
    enum traffic_kind kind;
    int sender; /* in the message's communicator */
};

/* The time that checksums have taken on this rank since the last call. */
double comm_collect_checksum_seconds(void);

/* The majority, bit by bit. Words that decide what the ranks do next are sent three times, so that
 * a damaged message cannot make the ranks disagree. */
static inline uint64_t majority(uint64_t a, uint64_t b, uint64_t c)
{
    return (a & b) | (a & c) | (b & c);
}

/* ---- Routes: who sends what to whom. All of it is pure. ---- */

/* Ranks count from the root, and a buffer is cut into pieces. Each route's cost on the critical
 * path is given in messages and in bytes, for n ranks and b bytes. */
enum route_kind {
    /* From the root to all. */
    ROUTE_RING,      /* any number s of pieces:  n + s - 2,  b (n + s - 2) / s */
    ROUTE_TWO_RINGS, /* the same with half the ring, and twice as much from the root */
    ROUTE_TREE,      /* one piece:  log n,  b log n */
    ROUTE_LONG,      /* n pieces, a scatter and a ring allgather:  log n + n - 1,  2 b */
    /* Piece i from the root to rank i. */
    ROUTE_SCATTER, /* log n,  b */
    /* Piece i from rank i to all. */
    ROUTE_ALLGATHER_RING,  /* n - 1,  b */
    ROUTE_ALLGATHER_BRUCK, /* log n,  b */
};

struct route {
    enum route_kind kind;
    bool serves_next_first; /* rank 1 gets everything first, and is then left out */
    int size, me, pieces;
};

/* `count` pieces from `first`, wrapping around; none if count is 0. */
struct hop {
    int peer, first, count;
};

/* A rank sends in a round only what it had before that round, and receives no piece twice. */
struct round {
    struct hop send, receive;
};

struct route route_of_broadcast(enum broadcast broadcast, int size, int me, int64_t bytes);
int route_rounds(const struct route *route);
struct round route_round(const struct route *route, int round);

/* ---- Transfers: a route carried out in the background ---- */

/* A device's mirror of some host memory. A buffer in the mirror is named by its host address. The
 * device must have finished with the buffer before a transfer starts, because MPI knows nothing of
 * its queues. All ranks of a transfer must agree on `direct` and `chunk_bytes`. */
struct device_memory {
    const struct offload *offload;
    struct device *device;
    bool direct;         /* MPI is given the mirror. Otherwise messages are staged on the host */
    int64_t chunk_bytes; /* of a staged message */

    /* The device makes one checksum at a time. `checksum` is mirrored. */
    uint64_t *checksum;
    const struct transfer_side *checksum_owner;
    int64_t checksum_number;
};

struct device_memory device_memory_of(const struct offload *offload, struct device *device,
                                      const struct gpu_method *method, uint64_t *checksum);

/* A staged transfer's copies in one direction, which go a chunk at a time. */
struct staging {
    struct span left; /* the bytes that are not there yet */
    int64_t number;   /* of the copy under way, which has the first chunk of them; or 0 */
};

/* What is left of a message that goes through the window. */
struct shm_message {
    struct outbox *outbox; /* the sender's */
    char *data;
    int64_t bytes_left;
    uint64_t label; /* of the next cell */
};

/* The sends, or the receives, of a transfer: one message after another. */
struct transfer_side {
    int round;
    int64_t bytes_posted; /* of this round's hop */
    bool checksum_posted; /* it is sent before the data */
    uint64_t checksum;
    struct span run; /* of the message under way, until it is handed on for uploading */
    MPI_Request request;
    struct shm_message message;
};

/* Transfers that may overlap on one communicator need different tags, from FIRST_FREE_TAG up to
 * LAST_TAG. The buffer and the cuts must last until the transfer has finished. */
enum { FIRST_FREE_TAG = 1, LAST_TAG = 32767 };
struct transfer {
    MPI_Comm comm;
    struct route route;
    int root, tag;
    enum traffic_kind kind;
    void *data;
    struct device_memory *memory; /* where the data begin and end up; NULL for the host's */
    int64_t units, unit_bytes;
    const int64_t *cuts; /* piece i is units cuts[i] to cuts[i + 1]; NULL: equal pieces */
    struct checksum_error *checksum_error; /* NULL for none, on all ranks alike */

    int rounds;
    struct transfer_side sends, receives;
    struct staging staging[DIRECTIONS];
};

/* First set the fields down to `checksum_error`. A zeroed transfer counts as finished. */
void transfer_start(struct transfer *transfer);
bool transfer_advance(struct transfer *transfer);        /* whether anything happened */
bool transfer_arrived(const struct transfer *transfer);  /* the buffer may be read */
bool transfer_finished(const struct transfer *transfer); /* the buffer may be written */

/* Transfers, pivot searches, broadcasts, reductions and comm_send split longer messages; 1 GiB at
 * first. All ranks must set the same. */
void comm_set_message_limit(int64_t bytes);

/* What transfers and pivot searches have sent from this rank since the last call. */
void comm_collect_traffic(struct traffic sent[TRAFFIC_COUNT]);

/* ---- The window: while it is open, host memory goes through it between ranks of one host ---- */

/* Shared memory that each rank takes, however many there are. */
enum { WINDOW_BYTES = (4 << 20) + (8 << 10) };

/* Every rank of `comm` calls these, with no transfer under way, and all get the same answer. There
 * is one window for the process; a rank that is alone on its host gets none. */
bool window_open(MPI_Comm comm, copy_routine *copy, const char *host_name, struct text *error);
void window_close(void);

bool window_is_open(void);

/* ---- The pivot search: idamax over a process column, as in HPL_pdmxswp ---- */

struct pivot_candidate {
    double magnitude; /* never NaN */
    int64_t row;
    double entries[];
};

/* The room that a candidate with a checksum needs after its entries. */
enum { PIVOT_CHECKSUM_BYTES = 2 * sizeof(struct pivot_candidate) + sizeof(uint64_t) };

/* An allreduce with MAXLOC that carries the winning row along. It returns whichever of its two
 * buffers then holds the candidate with the largest magnitude, and among those the first row. It
 * costs log n messages of one candidate. */
struct pivot_candidate *pivot_allreduce(struct pivot_candidate *mine, struct pivot_candidate *spare,
                                        int64_t entries, struct checksum_error *checksum_error,
                                        MPI_Comm comm);

#endif
