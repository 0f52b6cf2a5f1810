#include "comparison.h"

#include "base/order.h"

#include <math.h>

/* A smaller lead is a tie, however steady: the model is no better than this. */
static const double tie = 0.005;

static double lead(const struct comparison *comparison, int candidate, int other)
{
    const struct candidate *a = &comparison->candidates[candidate],
                           *b = &comparison->candidates[other];
    int rounds = (int)min64(a->rounds, b->rounds);
    double sum = 0;
    for (int round = 0; round < rounds; round++)
        sum += b->logs[round] - a->logs[round];
    return sum / rounds;
}

/* The noise of a lead over all the rounds. It is infinite until there have been two rounds. */
struct lead_noise {
    double error; /* the standard error */
    double bound; /* by Student's t, at 97.5% */
};

static struct lead_noise noise_of(const struct comparison *comparison)
{
    const struct candidate *first = &comparison->candidates[0];
    double squares = 0, terms = 0;
    for (int i = 1; i < comparison->count; i++) {
        const struct candidate *candidate = &comparison->candidates[i];
        for (int round = 0; round < candidate->rounds; round++)
            squares += pow(first->logs[round] - candidate->logs[round] - lead(comparison, i, 0), 2);
        terms += fmax(candidate->rounds - 1, 0);
    }
    if (terms == 0)
        return (struct lead_noise){INFINITY, INFINITY};
    /* All the differences share the first candidate's noise, so further ones count half. */
    double freedom = (terms + comparison->rounds - 1) / 2;
    double t = 1.96 + 2.4 / freedom + 2.4 / pow(freedom, 2) + 6 / pow(freedom, 4);
    double error = sqrt(squares / terms / comparison->rounds);
    return (struct lead_noise){error, t * error};
}

static int challengers(const struct comparison *comparison)
{
    int count = 0;
    for (int i = 1; i < comparison->count; i++)
        count += !comparison->candidates[i].out;
    return count;
}

/* The challenger furthest ahead (1) or behind (-1); 0 if there is none. */
static int extreme(const struct comparison *comparison, int sign)
{
    int found = 0;
    for (int i = 1; i < comparison->count; i++)
        if (!comparison->candidates[i].out && (found == 0 || sign * lead(comparison, i, found) > 0))
            found = i;
    return found;
}

bool comparison_end_round(struct comparison *comparison)
{
    const double hopeless = log(1.5); /* before the noise is known */
    comparison->rounds++;
    for (int i = 0; i < comparison->count; i++)
        comparison->candidates[i].rounds += !comparison->candidates[i].out;

    double bound = comparison->rounds == 1 ? hopeless : noise_of(comparison).bound;
    int leader = extreme(comparison, 1),
        kept = (int)max64(divide_up(challengers(comparison), 2), 2);
    for (int i = 1; i < comparison->count; i++)
        comparison->candidates[i].out |=
            lead(comparison, i, 0) + bound < tie || lead(comparison, leader, i) > bound + tie;
    while (comparison->rounds % 2 == 0 && challengers(comparison) > kept)
        comparison->candidates[extreme(comparison, -1)].out = true;
    /* Stopping at the first clear lead would give noise a chance in every round. */
    return challengers(comparison) == 0 ||
           (challengers(comparison) == 1 && comparison->rounds >= 3 &&
            lead(comparison, leader, 0) > 2 * bound + tie);
}

double comparison_gain(const struct comparison *comparison, int candidate)
{
    return expm1(lead(comparison, candidate, 0));
}

bool comparison_is_clear(const struct comparison *comparison, int candidate, int other)
{
    /* Among many challengers, one is likelier to be lucky. This is close to Dunnett's bound. */
    double widening = 1 + 0.11 * log2(comparison->count - 1);
    return lead(comparison, candidate, other) > fmax(widening * noise_of(comparison).bound, tie);
}

double comparison_confirmed_gain(const struct comparison *comparison, int candidate)
{
    if (!comparison_is_clear(comparison, candidate, 0))
        return 0;
    double fastest = INFINITY, first_fastest = INFINITY;
    for (int round = 0; round < comparison->candidates[candidate].rounds; round++) {
        fastest = fmin(fastest, comparison->candidates[candidate].logs[round]);
        first_fastest = fmin(first_fastest, comparison->candidates[0].logs[round]);
    }
    double confirmed = fmin(lead(comparison, candidate, 0), first_fastest - fastest);
    return confirmed > tie ? expm1(confirmed) : 0;
}

int comparison_winner(const struct comparison *comparison, bool strict)
{
    double error = noise_of(comparison).error;
    int winner = 0;
    for (int i = 1; i < comparison->count; i++) {
        const struct candidate *candidate = &comparison->candidates[i];
        if (!candidate->out &&
            (strict && !candidate->proven ? comparison_is_clear(comparison, i, winner)
                                          : lead(comparison, i, winner) > fmax(error, tie)))
            winner = i;
    }
    return winner;
}

struct predicted_time comparison_prediction(const struct comparison *comparison, int candidate)
{
    struct candidate sorted = comparison->candidates[candidate];
    const double *logs = sorted.logs;
    int last = sorted.rounds - 1;
    double median = median_of(sorted.logs, sorted.rounds);
    double flops = linpack_flops(sorted.spec.n);
    return (struct predicted_time){flops * exp(median), flops * exp(logs[0]),
                                   flops * exp(logs[last])};
}
