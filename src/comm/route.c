#include "comm.h"

static int ceil_log2(int size)
{
    int rounds = 0;
    while ((INT64_C(1) << rounds) < size)
        rounds++;
    return rounds;
}

static int wrapped(int rank, int size)
{
    return (rank + size) % size;
}

/* Piece s reaches a rank in round 2s and moves on in round 2s + 1. The root serves the first ring
 * in the even rounds and the second in the odd ones. */
static struct round ring_round(const struct route *route, int round)
{
    int me = route->me, piece = round / 2;
    int second = route->kind == ROUTE_TWO_RINGS && route->size > 2 ? (route->size + 1) / 2 : 0;
    bool even = round % 2 == 0;
    struct round hops = {0};
    if (me == 0) {
        int head = even ? 1 : second;
        if (head > 0 && head < route->size)
            hops.send = (struct hop){head, piece, 1};
    } else if (even) {
        hops.receive = (struct hop){me == second ? 0 : me - 1, piece, 1};
    } else if (me + 1 != second && me + 1 < route->size) {
        hops.send = (struct hop){me + 1, piece, 1};
    }
    return hops;
}

/* Each holder passes the upper half of its range of ranks on: their pieces, or the only piece. */
static struct round halving_round(const struct route *route, int round)
{
    int me = route->me, half = 1 << (ceil_log2(route->size) - 1 - round);
    int upper = me % (2 * half) == 0 ? me + half : me;
    if (me % half != 0 || upper >= route->size)
        return (struct round){0};
    struct hop hop = {upper == me ? me - half : upper, upper,
                      (int)min64(half, route->size - upper)};
    if (route->kind == ROUTE_TREE)
        hop.first = 0, hop.count = 1;
    return upper == me ? (struct round){.receive = hop} : (struct round){.send = hop};
}

static bool held_after_scatter(int rank, int piece)
{
    return rank == 0 || (piece >= rank && piece < rank + (rank & -rank));
}

static struct round allgather_ring_round(const struct route *route, int round)
{
    int size = route->size, me = route->me;
    struct round hops = {.send = {wrapped(me + 1, size), wrapped(me - round, size), 1},
                         .receive = {wrapped(me - 1, size), wrapped(me - 1 - round, size), 1}};
    if (route->kind == ROUTE_LONG) {
        hops.send.count = !held_after_scatter(hops.send.peer, hops.send.first);
        hops.receive.count = !held_after_scatter(me, hops.receive.first);
    }
    return hops;
}

/* A rank that has the `distance` pieces up to its own passes on those that the next one lacks. */
static struct round allgather_bruck_round(const struct route *route, int round)
{
    int size = route->size, me = route->me, distance = 1 << round;
    int count = (int)min64(distance, size - distance), source = wrapped(me - distance, size);
    return (struct round){
        .send = {wrapped(me + distance, size), wrapped(me - count + 1, size), count},
        .receive = {source, wrapped(source - count + 1, size), count}};
}

static struct round plain_round(const struct route *route, int round)
{
    switch (route->kind) {
    case ROUTE_RING:
    case ROUTE_TWO_RINGS:
        return ring_round(route, round);
    case ROUTE_TREE:
    case ROUTE_SCATTER:
        return halving_round(route, round);
    case ROUTE_LONG:
        return round < ceil_log2(route->size)
                   ? halving_round(route, round)
                   : allgather_ring_round(route, round - ceil_log2(route->size));
    case ROUTE_ALLGATHER_RING:
        return allgather_ring_round(route, round);
    case ROUTE_ALLGATHER_BRUCK:
        return allgather_bruck_round(route, round);
    }
    return (struct round){0};
}

static struct route without_next(const struct route *route)
{
    return (struct route){route->kind, false, route->size - 1, (int)max64(route->me - 1, 0),
                          route->pieces};
}

int route_rounds(const struct route *route)
{
    if (route->serves_next_first) {
        struct route rest = without_next(route);
        return 1 + (route->me == 1 ? 0 : route_rounds(&rest));
    }
    switch (route->kind) {
    case ROUTE_RING:
    case ROUTE_TWO_RINGS:
        return 2 * route->pieces;
    case ROUTE_LONG:
        return ceil_log2(route->size) + route->size - 1;
    case ROUTE_ALLGATHER_RING:
        return route->size - 1;
    default:
        return ceil_log2(route->size);
    }
}

struct round route_round(const struct route *route, int round)
{
    if (!route->serves_next_first)
        return plain_round(route, round);
    if (round == 0)
        return (struct round){.send = {1, 0, route->me == 0 ? route->pieces : 0},
                              .receive = {0, 0, route->me == 1 ? route->pieces : 0}};
    struct route rest = without_next(route);
    struct round hops = plain_round(&rest, round - 1);
    hops.send.peer += hops.send.peer > 0;
    hops.receive.peer += hops.receive.peer > 0;
    return hops;
}

struct route route_of_broadcast(enum broadcast broadcast, int size, int me, int64_t bytes)
{
    /* Cutting lets a ring forward one piece while the next arrives. */
    enum { RING_PIECE_BYTES = 4 << 20 };
    static const enum route_kind kinds[] = {ROUTE_RING, ROUTE_TWO_RINGS, ROUTE_LONG};
    struct route route = {kinds[broadcast / 2], broadcast % 2 == 1 && size > 1, size, me, 0};
    int members = size - route.serves_next_first;
    int64_t ring_pieces = max64(min64(divide_up(bytes, RING_PIECE_BYTES), members - 1), 1);
    route.pieces = route.kind == ROUTE_LONG ? members : (int)ring_pieces;
    return route;
}
