/* Finds the hosts or the groups of hosts that make a system slow or wrong. It calls no MPI. */
#ifndef SHAKEDOWN_CMD_ACCEPT_BISECT_H
#define SHAKEDOWN_CMD_ACCEPT_BISECT_H

#include "base.h"

/* A solve is poor below this share of the rate that its hosts' own solves promise. */
#define POOR_EFFICIENCY 0.8

/* An `expected` of 0 says that the result is undecided, so the group may be sound after all. Such a
 * group is searched, but never named. */
struct host_group {
    const int *hosts;
    int count;
    double efficiency; /* NaN if it could not be measured */
    double expected;   /* the efficiency that its N allows on a sound network */
};

/* Solves on all the groups at once, and sets their efficiencies and those expected. No two groups
 * share a host. Returning false ends the search. */
typedef bool group_solver(void *context, struct host_group *groups, int count);

/* A host that did badly with a partner that did well without it. */
struct bad_link {
    int host;
    double efficiency; /* its best */
    bool is_sure;      /* it was poor three times of three, and not with all its neighbours */
};

struct bisect_result {
    bool complete;
    bool any_good; /* some group did well */
    int culprit_count;
    struct bad_link *culprits;
    /* A weak group did badly, although neither its N nor any of its parts and hosts is to blame. */
    int weak_count;
    struct host_group *weak;
};

/* `whole` is a group of two or more hosts that has done badly. The search takes O(log n) rounds.
 * The caller frees `culprits`, and `weak`, which points into `whole`'s hosts. */
struct bisect_result bisect(struct host_group whole, group_solver *solve, void *context);

/* The size of a group's next part, when `taken` of its hosts are in earlier parts. It is a power of
 * two, because a part of 13 hosts would be slow for its grid alone. */
int part_size(int count, int taken);

#endif
