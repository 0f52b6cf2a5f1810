/* The pivot search between the ranks of a process column. */
#include "internal.h"

enum { PIVOT_TAG = FIRST_FREE_TAG - 1 };

static bool beats(const struct pivot_candidate *a, const struct pivot_candidate *b)
{
    return a->magnitude > b->magnitude || (a->magnitude == b->magnitude && a->row < b->row);
}

static void exchange(const void *mine, int to, void *theirs, int from, int64_t bytes, MPI_Comm comm)
{
    for (int64_t sent = 0; sent < bytes; sent += comm_message_limit()) {
        int part = (int)min64(comm_message_limit(), bytes - sent);
        MPI_Request send, receive;
        MPI_Irecv((char *)theirs + sent, part, MPI_BYTE, from, PIVOT_TAG, comm, &receive);
        MPI_Isend((const char *)mine + sent, part, MPI_BYTE, to, PIVOT_TAG, comm, &send);
        comm_count_message(TRAFFIC_PIVOT, part);
        comm_wait(&receive, true);
        comm_wait(&send, true);
    }
}

/* Under the guard, this follows a candidate. The candidate's head chooses the pivot, so the head is
 * sent three times. */
enum { HEAD_WORDS = sizeof(struct pivot_candidate) / sizeof(uint64_t) };
struct trailer {
    uint64_t heads[2][HEAD_WORDS], checksum;
};
_Static_assert(sizeof(struct trailer) == PIVOT_CHECKSUM_BYTES, "callers make room for it");

static struct trailer trailer_for(const struct pivot_candidate *candidate, int64_t bytes)
{
    struct trailer trailer = {.checksum = checksum_of(candidate, bytes)};
    memcpy(trailer.heads[0], candidate, sizeof *candidate);
    memcpy(trailer.heads[1], candidate, sizeof *candidate);
    return trailer;
}

/* False if the candidate was damaged. Its head is then restored by majority. */
static bool verify_candidate(struct pivot_candidate *candidate, int64_t bytes)
{
    struct trailer found, expected = trailer_for(candidate, bytes);
    memcpy(&found, (char *)candidate + bytes, sizeof found);
    uint64_t head[HEAD_WORDS];
    for (int i = 0; i < HEAD_WORDS; i++)
        head[i] = majority(expected.heads[0][i], found.heads[0][i], found.heads[1][i]);
    memcpy(candidate, head, sizeof head);
    return memcmp(&found, &expected, sizeof found) == 0;
}

static void exchange_with_checksum(struct pivot_candidate *mine, int to,
                                   struct pivot_candidate *theirs, int from, int64_t bytes,
                                   struct checksum_error *checksum_error, MPI_Comm comm)
{
    double start = clock_seconds();
    struct trailer trailer = trailer_for(mine, bytes);
    memcpy((char *)mine + bytes, &trailer, sizeof trailer);
    checksum_timer_add(start);
    exchange(mine, to, theirs, from, bytes + PIVOT_CHECKSUM_BYTES, comm);
    start = clock_seconds();
    memcpy(mine, trailer.heads[0], sizeof *mine); /* as the other rank will have it */
    if (!verify_candidate(theirs, bytes))
        checksum_note_error(checksum_error, TRAFFIC_PIVOT, from);
    checksum_timer_add(start);
}

/* The distance doubles each round. Seeing a candidate twice does no harm, so any size works. */
struct pivot_candidate *pivot_allreduce(struct pivot_candidate *mine, struct pivot_candidate *spare,
                                        int64_t entries, struct checksum_error *checksum_error,
                                        MPI_Comm comm)
{
    int size, me;
    MPI_Comm_size(comm, &size);
    MPI_Comm_rank(comm, &me);
    int64_t bytes = (int64_t)(sizeof *mine + (size_t)entries * sizeof(double));
    for (int distance = 1; distance < size; distance *= 2) {
        int to = (me + distance) % size, from = (me + size - distance) % size;
        if (checksum_error)
            exchange_with_checksum(mine, to, spare, from, bytes, checksum_error, comm);
        else
            exchange(mine, to, spare, from, bytes, comm);
        if (beats(spare, mine)) {
            struct pivot_candidate *loser = mine;
            mine = spare;
            spare = loser;
        }
    }
    return mine;
}
