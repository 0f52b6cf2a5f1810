/* Sends and receives advance apart, so a slow rank downstream never delays what arrives here. */
#include "internal.h"

static int64_t message_limit = INT64_C(1) << 30;
static struct traffic traffic[TRAFFIC_COUNT];

void comm_set_message_limit(int64_t bytes)
{
    message_limit = bytes;
}

int64_t comm_message_limit(void)
{
    return message_limit;
}

void comm_count_message(enum traffic_kind kind, int64_t bytes)
{
    traffic[kind].messages++;
    traffic[kind].bytes += bytes;
}

void comm_collect_traffic(struct traffic sent[TRAFFIC_COUNT])
{
    memcpy(sent, traffic, sizeof traffic);
    memset(traffic, 0, sizeof traffic);
}

/* Pieces past the last one lie in a second lap of the buffer. */
static int64_t offset_of(const struct transfer *transfer, int piece)
{
    int pieces = transfer->route.pieces, lap = piece / pieces;
    piece %= pieces;
    int64_t unit = transfer->cuts ? transfer->cuts[piece] : transfer->units * piece / pieces;
    return (lap * transfer->units + unit) * transfer->unit_bytes;
}

static int peer_of(const struct transfer *transfer, struct hop hop)
{
    return (transfer->root + hop.peer) % transfer->route.size;
}

/* The bytes of the buffer that a hop has next, after `done` of them, up to where it wraps. */
static struct span run_of(const struct transfer *transfer, struct hop hop, int64_t done)
{
    int64_t begin = offset_of(transfer, hop.first) + done;
    int64_t left = offset_of(transfer, hop.first + hop.count) - begin;
    if (left == 0)
        return span(0, 0);
    int64_t lap_bytes = transfer->units * transfer->unit_bytes;
    return span(begin % lap_bytes, min64(begin % lap_bytes + left, lap_bytes));
}

static uint64_t checksum_of_hop(const struct transfer *transfer, struct hop hop)
{
    double start = clock_seconds();
    const char *data = transfer->data;
    struct span first = run_of(transfer, hop, 0), second = run_of(transfer, hop, length(first));
    uint64_t checksum = checksum_of(data + first.begin, length(first)) +
                        checksum_of(data + second.begin, length(second));
    checksum_timer_add(start);
    return checksum;
}

static void post_message(struct transfer *transfer, struct transfer_side *side, int peer,
                         void *data, int bytes)
{
    bool sending = side == &transfer->sends;
    if (sending)
        comm_count_message(transfer->kind, bytes);
    if (window_post(transfer, side, peer, data, bytes))
        return;
    if (sending)
        MPI_Isend(data, bytes, MPI_BYTE, peer, transfer->tag, transfer->comm, &side->request);
    else
        MPI_Irecv(data, bytes, MPI_BYTE, peer, transfer->tag, transfer->comm, &side->request);
}

/* Posts the next message of a hop, if it has one left. */
static bool post(struct transfer *transfer, struct transfer_side *side, struct hop hop)
{
    bool sending = side == &transfer->sends;
    struct span run = run_of(transfer, hop, side->bytes_posted);
    int peer = peer_of(transfer, hop), bytes = (int)min64(length(run), message_limit);
    if (bytes == 0) {
        if (side->checksum_posted && !sending && side->checksum != checksum_of_hop(transfer, hop))
            checksum_note_error(transfer->checksum_error, transfer->kind, peer);
        return false;
    }
    if (transfer->checksum_error && !side->checksum_posted) {
        side->checksum_posted = true;
        side->checksum = sending ? checksum_of_hop(transfer, hop) : 0;
        post_message(transfer, side, peer, &side->checksum, sizeof side->checksum);
    } else {
        side->bytes_posted += bytes;
        post_message(transfer, side, peer, (char *)transfer->data + run.begin, bytes);
    }
    return true;
}

static bool advance_side(struct transfer *transfer, struct transfer_side *side, int last_round)
{
    bool moved = false;
    while (side->round <= last_round) {
        int done;
        MPI_Test(&side->request, &done, MPI_STATUS_IGNORE);
        if (done && side->message.bytes_left > 0)
            moved |= window_advance(&side->message, transfer->kind);
        if (!done || side->message.bytes_left > 0)
            break;
        moved = true;
        struct round round = route_round(&transfer->route, side->round);
        if (!post(transfer, side, side == &transfer->sends ? round.send : round.receive))
            *side = (struct transfer_side){.round = side->round + 1, .request = MPI_REQUEST_NULL};
    }
    return moved;
}

void transfer_start(struct transfer *transfer)
{
    transfer->rounds = route_rounds(&transfer->route);
    transfer->sends = transfer->receives = (struct transfer_side){.request = MPI_REQUEST_NULL};
    /* Sends first: a receive may copy at once, and the peer would wait that long for ours. */
    advance_side(transfer, &transfer->sends, transfer->rounds > 0 ? 0 : -1);
    transfer_advance(transfer);
}

bool transfer_advance(struct transfer *transfer)
{
    int last = transfer->rounds - 1;
    bool received = advance_side(transfer, &transfer->receives, last);
    bool sent =
        advance_side(transfer, &transfer->sends, (int)min64(transfer->receives.round, last));
    return received || sent;
}

bool transfer_arrived(const struct transfer *transfer)
{
    return transfer->receives.round == transfer->rounds;
}

bool transfer_finished(const struct transfer *transfer)
{
    return transfer_arrived(transfer) && transfer->sends.round == transfer->rounds;
}
