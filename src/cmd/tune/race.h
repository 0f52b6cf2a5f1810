/* Settings that are measured in turn, round after round, and compared within each round so that
 * drift cancels. The first entrant holds the title, and keeps it in a tie. */
#ifndef SHAKEDOWN_CMD_TUNE_RACE_H
#define SHAKEDOWN_CMD_TUNE_RACE_H

#include "tuning.h"

enum { MAX_ROUNDS = 16 };

struct entrant {
    struct trial_spec spec;
    bool proven; /* it has clearly beaten the first before */
    bool out;
    int rounds;
    double logs[MAX_ROUNDS]; /* of its predicted seconds for one operation */
};

struct race {
    int count, rounds;
    struct entrant entrants[1 + MAX_CHOICES];
};

/* Once all who are not out have their entry for the round. Drops the losers, and says whether the
 * race is decided. */
bool race_end_round(struct race *race);

/* As a share of the rate of `other`. */
double race_gain(const struct race *race, int entrant, int other);

/* Whether noise would fake such a lead less than one time in 40. */
bool race_is_clear(const struct race *race, int entrant, int other);

/* Each in order takes the title if it is probably faster or, if `strict`, clearly so. */
int race_winner(const struct race *race, bool strict);

struct predicted_time race_prediction(const struct race *race, int entrant);

#endif
