/* Plays each route for all ranks at once, a round at a time. */
#include "comm.h"
#include "seeded.h"

#include <string.h>

enum { MAX_RANKS = 70 };

struct outcome {
    bool has[MAX_RANKS][MAX_RANKS];           /* by rank and piece */
    int sent[MAX_RANKS], received[MAX_RANKS]; /* pieces */
    int source[MAX_RANKS];                    /* of the first piece to arrive */
    int hops_away[MAX_RANKS];                 /* the longest chain of messages that ends here */
};

static struct round round_of(struct route route, int me, int round)
{
    route.me = me;
    return round < route_rounds(&route) ? route_round(&route, round) : (struct round){0};
}

/* Each receive must meet the sender's next send to that rank, of pieces that it already has. */
static bool deliver(struct route route, int me, int *next_receive, int *next_send,
                    struct outcome *outcome)
{
    const int last = 4 * MAX_RANKS;
    while (next_receive[me] < last && round_of(route, me, next_receive[me]).receive.count == 0)
        next_receive[me]++;
    if (next_receive[me] == last)
        return false;
    struct hop receive = round_of(route, me, next_receive[me]).receive;
    int peer = receive.peer;
    while (next_send[peer] < last && round_of(route, peer, next_send[peer]).send.count == 0)
        next_send[peer]++;
    for (int round = next_receive[peer]; round < next_send[peer]; round++)
        if (round_of(route, peer, round).receive.count > 0)
            return false;
    struct hop send = round_of(route, peer, next_send[peer]).send;
    if (send.count == 0 || send.peer != me)
        return false;
    assert_int_equal(send.first, receive.first);
    assert_int_equal(send.count, receive.count);
    for (int i = 0; i < send.count; i++) {
        int piece = (send.first + i) % route.pieces;
        assert_true(outcome->has[peer][piece] && !outcome->has[me][piece]);
        outcome->has[me][piece] = true;
    }
    if (outcome->received[me] == 0) {
        outcome->source[me] = peer;
        outcome->hops_away[me] = outcome->hops_away[peer] + 1;
    }
    outcome->sent[peer] += send.count;
    outcome->received[me] += send.count;
    next_send[peer]++, next_receive[me]++;
    return true;
}

static void play(struct route route, struct outcome *outcome)
{
    bool gathers = route.kind == ROUTE_ALLGATHER_RING || route.kind == ROUTE_ALLGATHER_BRUCK;
    memset(outcome, 0, sizeof *outcome);
    for (int piece = 0; piece < route.pieces; piece++)
        outcome->has[gathers ? piece : 0][piece] = true;
    int next_receive[MAX_RANKS] = {0}, next_send[MAX_RANKS] = {0};
    for (bool moved = true; moved;) {
        moved = false;
        for (int me = 0; me < route.size; me++)
            moved |= deliver(route, me, next_receive, next_send, outcome);
    }
    for (int me = 0; me < route.size; me++) {
        for (int round = next_send[me]; round < 4 * MAX_RANKS; round++)
            assert_int_equal(round_of(route, me, round).send.count, 0);
        for (int piece = 0; piece < route.pieces; piece++)
            assert_true(outcome->has[me][piece] || (route.kind == ROUTE_SCATTER && piece != me));
    }
}

static void every_broadcast_reaches_everyone_once(void **state)
{
    (void)state;
    struct outcome outcome;
    for (int size = 1; size < MAX_RANKS; size += size < 20 ? 1 : 11) {
        for (enum broadcast kind = BROADCAST_RING; kind <= BROADCAST_LONG_MODIFIED; kind++) {
            struct route route = route_of_broadcast(kind, size, 0, size % 2 ? 100 : 20 << 20);
            play(route, &outcome);
            for (int me = 0; me < size; me++)
                assert_in_range(outcome.sent[me], 0, 3 * route.pieces);
            if (kind % 2 == 1 && size > 1) {
                assert_int_equal(outcome.sent[1], 0);
                assert_int_equal(route_round(&route, 0).send.peer, 1);
                assert_int_equal(route_round(&route, 0).send.count, route.pieces);
            }
        }
    }
}

static void rings_run_as_documented(void **state)
{
    (void)state;
    static const int sources[][6] = {[BROADCAST_RING] = {0, 0, 1, 2, 3, 4},
                                     [BROADCAST_RING_MODIFIED] = {0, 0, 0, 2, 3, 4},
                                     [BROADCAST_TWO_RINGS] = {0, 0, 1, 0, 3, 4},
                                     [BROADCAST_TWO_RINGS_MODIFIED] = {0, 0, 0, 2, 0, 4}};
    struct outcome outcome;
    for (int kind = 0; kind < COUNT_OF(sources); kind++) {
        play(route_of_broadcast(kind, 6, 0, 100), &outcome);
        assert_memory_equal(outcome.source, sources[kind], sizeof sources[kind]);
    }
}

static void exchanges_cost_what_their_contract_says(void **state)
{
    (void)state;
    struct outcome outcome;
    for (int size = 1, levels = 0; size < MAX_RANKS; size++) {
        levels += size > 1 << levels;
        for (enum route_kind kind = ROUTE_ALLGATHER_RING; kind <= ROUTE_ALLGATHER_BRUCK; kind++) {
            struct route route = {kind, false, size, 0, size};
            play(route, &outcome);
            assert_int_equal(route_rounds(&route),
                             kind == ROUTE_ALLGATHER_RING ? size - 1 : levels);
            for (int me = 0; me < size; me++)
                assert_int_equal(outcome.sent[me], size - 1);
        }
        play((struct route){ROUTE_SCATTER, false, size, 0, size}, &outcome);
        assert_int_equal(outcome.sent[0], size - 1);
        play((struct route){ROUTE_TREE, false, size, 0, 1}, &outcome);
        for (int me = 0; me < size; me++)
            assert_in_range(outcome.hops_away[me], 0, levels);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_broadcast_reaches_everyone_once),
        cmocka_unit_test(rings_run_as_documented),
        cmocka_unit_test(exchanges_cost_what_their_contract_says),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
