/* Which of some like hosts or GPUs are slow, allowing for their noise. doc/reference/judging.md
 * gives the rules, and how often they err. Everything here is pure, and O(n log n). */
#ifndef SHAKEDOWN_CMD_ACCEPT_SPEED_H
#define SHAKEDOWN_CMD_ACCEPT_SPEED_H

#include "cmd/accept/score.h"

struct peer {
    struct score *score;
    bool has_left; /* it solves no more */
    bool is_final; /* its score keeps the figures that its reason quotes */
};

struct speed_limits {
    double tolerance, floor_gflops; /* the floor is 0 if there is none */
    int fleet_size;                 /* how many are judged in all, of any kind */
    bool last_look;                 /* no further solve will come */
    bool ignores_past;              /* the system is compared with its own in judge.c */
};

/* Compares each new solve with its round, and sets the rest of each score. It must be called before
 * a score has more than RECENT_SOLVES new solves. */
void grade_peers(const struct peer *peers, int count, struct speed_limits limits);

/* Whether `gflops` is further below `reference` than noise explains for any of `fleet_size` hosts.
 * Both are medians of `solves` solves. */
bool is_surely_below(double gflops, double reference, struct noise noise, int64_t solves,
                     int fleet_size);

/* Whether the score's median is further below its past than noise explains. The noise is taken to
 * be at least `least`. */
bool is_surely_below_past(struct score score, struct noise least);

static inline bool is_slow(enum grade grade)
{
    return grade >= SLOW_AT_TIMES;
}

#endif
