/* Settings that are measured in turn, round after round, and compared within each round so that
 * drift cancels. The first candidate is the best so far, and wins a tie. */
#ifndef SHAKEDOWN_CMD_TUNE_COMPARISON_H
#define SHAKEDOWN_CMD_TUNE_COMPARISON_H

#include "tuning.h"

enum { MAX_ROUNDS = 16 };

struct candidate {
    struct trial_spec spec;
    bool proven;         /* it has clearly beaten the first before */
    double earlier_gain; /* over the first, in the comparisons that made it a finalist */
    bool out;            /* it has been dropped */
    int rounds;
    double logs[MAX_ROUNDS]; /* of its predicted seconds for one operation */
};

struct comparison {
    int count, rounds;
    struct candidate candidates[1 + MAX_CHOICES];
};

/* Call it once every candidate that is not out has been measured in this round. It drops the
 * losers, and returns whether the comparison is decided. */
bool comparison_end_round(struct comparison *comparison);

/* The candidate's lead, as a share of the first candidate's rate. */
double comparison_gain(const struct comparison *comparison, int candidate);

/* Whether noise would fake its lead over `other` less than one time in 40. */
bool comparison_is_clear(const struct comparison *comparison, int candidate, int other);

/* The gain that may be claimed for the candidate, which is 0 unless its lead is clear. Other work
 * only adds time, so it is at most the lead of its fastest round over the first candidate's. */
double comparison_confirmed_gain(const struct comparison *comparison, int candidate);

/* Each candidate in order replaces the best so far if it is probably faster or, if `strict`,
 * clearly so. */
int comparison_winner(const struct comparison *comparison, bool strict);

struct predicted_time comparison_prediction(const struct comparison *comparison, int candidate);

#endif
