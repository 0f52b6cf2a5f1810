#include "race.h"

#include "base/order.h"

#include <math.h>
#include <stdlib.h>

/* A smaller lead is a tie, however steady: the model is no better than this. */
static const double tie = 0.005;

static double lead(const struct race *race, int entrant, int other)
{
    const struct entrant *a = &race->entrants[entrant], *b = &race->entrants[other];
    int rounds = (int)min64(a->rounds, b->rounds);
    double sum = 0;
    for (int round = 0; round < rounds; round++)
        sum += b->logs[round] - a->logs[round];
    return sum / rounds;
}

/* Of a lead over all the rounds; infinite until there have been two. */
struct noise {
    double error; /* the standard error */
    double bound; /* Student's, at 97.5% */
};

static struct noise noise_of(const struct race *race)
{
    const struct entrant *first = &race->entrants[0];
    double squares = 0, terms = 0;
    for (int i = 1; i < race->count; i++) {
        const struct entrant *entrant = &race->entrants[i];
        for (int round = 0; round < entrant->rounds; round++)
            squares += pow(first->logs[round] - entrant->logs[round] - lead(race, i, 0), 2);
        terms += fmax(entrant->rounds - 1, 0);
    }
    if (terms == 0)
        return (struct noise){INFINITY, INFINITY};
    /* All the differences share the first entrant's noise, so further ones count half. */
    double freedom = (terms + race->rounds - 1) / 2;
    double t = 1.96 + 2.4 / freedom + 2.4 / pow(freedom, 2) + 6 / pow(freedom, 4);
    double error = sqrt(squares / terms / race->rounds);
    return (struct noise){error, t * error};
}

static int challengers(const struct race *race)
{
    int count = 0;
    for (int i = 1; i < race->count; i++)
        count += !race->entrants[i].out;
    return count;
}

/* The challenger furthest ahead (1) or behind (-1); 0 if there is none. */
static int extreme(const struct race *race, int sign)
{
    int found = 0;
    for (int i = 1; i < race->count; i++)
        if (!race->entrants[i].out && (found == 0 || sign * lead(race, i, found) > 0))
            found = i;
    return found;
}

bool race_end_round(struct race *race)
{
    const double hopeless = log(1.5); /* before the noise is known */
    race->rounds++;
    for (int i = 0; i < race->count; i++)
        race->entrants[i].rounds += !race->entrants[i].out;

    double bound = race->rounds == 1 ? hopeless : noise_of(race).bound;
    int leader = extreme(race, 1), kept = (int)max64(divide_up(challengers(race), 2), 2);
    for (int i = 1; i < race->count; i++)
        race->entrants[i].out |=
            lead(race, i, 0) + bound < tie || lead(race, leader, i) > bound + tie;
    while (race->rounds % 2 == 0 && challengers(race) > kept)
        race->entrants[extreme(race, -1)].out = true;
    /* Stopping at the first clear lead would give noise a chance in every round. */
    return challengers(race) == 0 ||
           (challengers(race) == 1 && race->rounds >= 3 && lead(race, leader, 0) > 2 * bound + tie);
}

double race_gain(const struct race *race, int entrant, int other)
{
    return expm1(lead(race, entrant, other));
}

bool race_is_clear(const struct race *race, int entrant, int other)
{
    /* Among many challengers, one is likelier to be lucky. This is close to Dunnett's bound. */
    double crowd = 1 + 0.11 * log2(race->count - 1);
    return lead(race, entrant, other) > fmax(crowd * noise_of(race).bound, tie);
}

int race_winner(const struct race *race, bool strict)
{
    double error = noise_of(race).error;
    int winner = 0;
    for (int i = 1; i < race->count; i++) {
        const struct entrant *entrant = &race->entrants[i];
        if (!entrant->out &&
            (strict && !entrant->proven ? race_is_clear(race, i, winner)
                                        : lead(race, i, winner) > fmax(error, tie)))
            winner = i;
    }
    return winner;
}

struct predicted_time race_prediction(const struct race *race, int entrant)
{
    struct entrant sorted = race->entrants[entrant];
    const double *logs = sorted.logs;
    int last = sorted.rounds - 1;
    double median = median_of(sorted.logs, sorted.rounds);
    double flops = linpack_flops(sorted.spec.n);
    return (struct predicted_time){flops * exp(median), flops * exp(logs[0]),
                                   flops * exp(logs[last])};
}
