/* Transfers between the GPUs of one host, as the solver makes them. Each GPU in turn sends to each
 * of the others, one at a time. */
#include "reference.h"

#include "base/peers.h"
#include "comm/device_buffer.h"
#include "comm/stop.h"

#include <math.h>

/* It goes by address and not by UUID, because the MIG instances of one card have no link. */
MPI_Comm one_rank_for_each_gpu(MPI_Comm local, const struct gpu_identity *mine)
{
    int me, ranks;
    MPI_Comm_rank(local, &me);
    MPI_Comm_size(local, &ranks);
    struct gpu_identity *all = allocate(ranks, sizeof *all);
    comm_allgather(mine, sizeof *mine, all, local);
    int *first = peers_split(NULL, all->pci, sizeof *all, ranks, compare_strings), number = 0;
    for (int rank = 0; rank < ranks; rank++)
        number += first[rank] == rank && strcmp(all[rank].pci, mine->pci) < 0;
    bool takes_part = first[me] == me && number < MAX_GPUS;
    free(first);
    free(all);
    return comm_split(local, takes_part ? 0 : MPI_UNDEFINED, number);
}

/* ---- One link ---- */

enum { SENDER, RECEIVER };

struct link_test {
    MPI_Comm comm; /* of those two */
    struct device_buffer *buffer;
    int64_t bytes;
};

static void transfer_once(const struct link_test *test, int me)
{
    struct transfer transfer = {.comm = test->comm,
                                .route = {ROUTE_TREE, .size = 2, .me = me, .pieces = 1},
                                .root = SENDER,
                                .tag = FIRST_FREE_TAG,
                                .kind = TRAFFIC_BROADCAST,
                                .data = test->buffer->host,
                                .memory = &test->buffer->memory,
                                .units = test->bytes,
                                .unit_bytes = 1};
    transfer_start(&transfer);
    for (struct waiting waiting = {0}; !transfer_finished(&transfer);)
        if (transfer_advance(&transfer))
            comm_heartbeat();
        else
            comm_poll(&waiting);
}

static void send_on_request(const struct link_test *test)
{
    for (bool more; comm_receive(&more, sizeof more, RECEIVER, test->comm), more;)
        transfer_once(test, SENDER);
}

/* The clock runs from the request until the last byte is on this GPU. */
static double receive_seconds(const struct link_test *test)
{
    double start = clock_seconds();
    comm_send(&(bool){true}, sizeof(bool), SENDER, test->comm);
    transfer_once(test, RECEIVER);
    return clock_seconds() - start;
}

/* The first message has to connect the two, and to map or register their memory. */
static double receive_gbytes(const struct link_test *test, bool timed, double enough_seconds)
{
    enum { MIN_MESSAGES = 2, MAX_MESSAGES = 10 };
    receive_seconds(test);
    double best = NAN, deadline = clock_seconds() + enough_seconds;
    for (int i = 0; timed && i < MAX_MESSAGES && (i < MIN_MESSAGES || clock_seconds() < deadline);
         i++)
        best = fmin(best, receive_seconds(test));
    comm_send(&(bool){false}, sizeof(bool), SENDER, test->comm);
    return 1e-9 * (double)test->bytes / best;
}

/* ---- One sender ---- */

struct host_test {
    MPI_Comm comm;
    int me, gpus;
    struct pairs_request requests[MAX_GPUS];
    struct device_buffer buffer;
};

static bool is_wanted(const struct host_test *host, int from, int to)
{
    return from != to && host->requests[to].senders >> from & 1;
}

static int64_t message_bytes(const struct host_test *host, int from, int to)
{
    return min64(host->requests[from].bytes, host->requests[to].bytes);
}

/* Word i of a message is i + 1 times this odd factor, so all words differ and none is 0. */
static uint64_t factor_of(int sender)
{
    return test_column(sender) | 1;
}

static void fill(const struct device_buffer *buffer, uint64_t factor)
{
    uint64_t *words = buffer->host;
    for (uint64_t i = 0; i < (uint64_t)buffer->bytes / sizeof *words; i++)
        words[i] = (i + 1) * factor;
    device_buffer_copy(buffer, UPLOAD);
}

static bool holds(const struct device_buffer *buffer, int64_t bytes, uint64_t factor)
{
    const uint64_t *words = buffer->host;
    uint64_t differences = 0;
    device_buffer_copy(buffer, DOWNLOAD);
    for (uint64_t i = 0; i < (uint64_t)bytes / sizeof *words; i++)
        differences |= words[i] ^ (i + 1) * factor;
    return differences == 0;
}

/* Every rank calls it, and the receiver gets the rate. The split waits for the link before. */
static double time_link(struct host_test *host, int from, int to, double enough_seconds)
{
    bool takes_part = host->me == from || host->me == to;
    struct link_test test = {
        comm_split(host->comm, takes_part ? 0 : MPI_UNDEFINED, host->me == to ? RECEIVER : SENDER),
        &host->buffer, message_bytes(host, from, to)};
    if (!takes_part)
        return NAN;
    double gbytes = NAN;
    stay_awake(true);
    if (host->me == from)
        send_on_request(&test);
    else
        gbytes = receive_gbytes(&test, host->requests[from].timed && host->requests[to].timed,
                                enough_seconds);
    stay_awake(false);
    MPI_Comm_free(&test.comm);
    return gbytes;
}

/* The receivers clear and check their buffers all at once, while no link is being timed. A second
 * measurement may take longer. A damaged link has no rate. */
static void test_sender(struct host_test *host, int from, struct gpu_link *link)
{
    bool receives = is_wanted(host, from, host->me);
    if (receives || host->me == from)
        fill(&host->buffer, receives ? 0 : factor_of(from));
    double gbytes = link->gbytes, enough_seconds = link->measurements == 0 ? 0.005 : 0.05;
    for (int to = 0; to < host->gpus; to++)
        if (is_wanted(host, from, to))
            gbytes = fmax(gbytes, time_link(host, from, to, enough_seconds));
    comm_barrier(host->comm);
    if (!receives)
        return;
    link->measurements++;
    link->damaged |= !holds(&host->buffer, message_bytes(host, from, host->me), factor_of(from));
    link->gbytes = link->damaged ? NAN : (float)gbytes;
}

bool check_gpu_pairs(struct pairs_request request, MPI_Comm comm, struct gpu_link from[MAX_GPUS])
{
    struct host_test host = {.comm = comm};
    MPI_Comm_rank(comm, &host.me);
    MPI_Comm_size(comm, &host.gpus);
    if (host.gpus < 2 || comm_all(request.senders == 0, comm))
        return true;
    comm_allgather(&request, sizeof request, host.requests, comm);
    bool opened = device_buffer_open(&host.buffer, request.bytes, &request.method);
    bool ready = comm_all(opened, comm);
    for (int gpu = 0; ready && gpu < host.gpus && comm_all(!stop_is_requested(), comm); gpu++)
        test_sender(&host, gpu, &from[gpu]);
    if (opened)
        device_buffer_close(&host.buffer);
    return ready;
}
