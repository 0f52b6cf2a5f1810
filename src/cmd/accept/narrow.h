/* From a system that does badly to the hosts or the groups that are the cause. Pure. */
#ifndef SHAKEDOWN_CMD_ACCEPT_NARROW_H
#define SHAKEDOWN_CMD_ACCEPT_NARROW_H

#include "base.h"

/* Below this share of what its hosts do by themselves, a solve is poor. */
#define POOR_EFFICIENCY 0.8

struct group {
    const int *hosts;
    int count;
    double efficiency; /* NaN if it could not be measured */
};

/* Solves on all the groups at once; none share a host. False ends the search. */
typedef bool group_solver(void *context, struct group *groups, int count);

struct narrowing {
    bool complete;
    bool any_sound; /* some group did well */
    /* Each is one host that did badly with a partner that did well without it. */
    int culprit_count;
    struct group *culprits;
    /* Groups that did badly, though none of their parts and hosts is to blame. */
    int weak_count;
    struct group *weak;
};

/* `whole`, of two hosts or more, has done badly. O(log n) rounds. The result points into it. */
struct narrowing narrow_down(struct group whole, group_solver *solve, void *context);
void narrowing_free(struct narrowing *narrowing);

/* How many hosts the next part of a group has, once `taken` of them are in earlier parts. Powers of
 * two, since a group of 13 would have a poor grid and not only a poor link. */
int part_size(int count, int taken);

#endif
