/* What is known of who gave wrong results. It is plain data, and zero to start with. Hosts are
 * given by their indices in the verdict. stages.h has the functions that fill it. */
#ifndef SHAKEDOWN_CMD_ACCEPT_BLAME_H
#define SHAKEDOWN_CMD_ACCEPT_BLAME_H

#include "base.h"

enum {
    MAX_GROUP_LISTED = 4, /* the guard names at most so many ranks */
    MAX_WRONG_GROUPS = 8,
    MAX_PARTNERS = 6,
    MAX_KNOWN_X = 16
};

struct wrong_count {
    int64_t solves, wrong;
};

/* The hosts on which a wrong result may have arisen. Only a small group lists them. */
struct small_group {
    int count;
    int hosts[MAX_GROUP_LISTED];
};

/* The x that a host or a GPU gives when it solves by itself. Solves of one x_class must give the
 * same digest of x. */
struct own_x {
    uint64_t x_class, digest;
    int64_t solves;   /* that gave it */
    int alike, other; /* the like hosts or GPUs, with this one, that give it; and that do not */
    int most;         /* those that give the commonest x */
    bool differs;     /* another x is at least as common */
    uint64_t agreed;  /* the commonest x, if two solves have given it; or 0 */
    enum { NO_STORED_X, STORED_X_SAME, STORED_X_DIFFERS } stored; /* in the baseline */
};

/* The x of a class of solves on several hosts. */
struct known_x {
    uint64_t x_class;
    uint64_t digests[2];      /* the latest first; only the first counts once it is confirmed */
    bool confirmed;           /* two solves have given it */
    struct small_group group; /* of the latest solve, until then */
};

/* The evidence for and against one host. */
struct suspicion {
    /* All the solves that it took part in, and the wrong results that arose on it and no other. */
    struct wrong_count own;
    char own_cause[NAME_SIZE]; /* of the first of those */
    bool revocable;            /* it becomes a suspect again if more like hosts go wrong */

    /* The wrong results that may have arisen on it or on others. */
    int group_count; /* above MAX_WRONG_GROUPS if some did not fit */
    struct small_group groups[MAX_WRONG_GROUPS];
    bool in_large_group;          /* until the retests have narrowed that down */
    char shared_cause[NAME_SIZE]; /* of the first that is not explained */

    /* Its retests in pairs. The first two partners are its neighbours. */
    int partner_count;
    struct partner {
        int host;
        struct wrong_count count;
    } partners[MAX_PARTNERS];

    struct own_x x;
};

/* The retests that are under way. */
struct retests {
    bool after_own_solve, after_joint_solve; /* which kinds of solve were wrong */
    int rounds_alone, rounds_in_pairs;
};

/* The evidence that belongs to the whole run, and to no one host. */
struct evidence {
    struct retests retests;
    double retest_seconds;             /* before the burn-in */
    struct wrong_count pairs;          /* all the retests in pairs */
    struct known_x known[MAX_KNOWN_X]; /* the latest first */
    bool system_x_compared;
    char x_not_compared[NAME_SIZE]; /* why some solve's x could not be compared, or "" */
};

struct verdict;

/* What the wrong results that arose on one host leave open. */
struct own_findings {
    double chance;               /* the lowest chance_of_so_many of any suspect */
    int64_t fewest_other_solves; /* that like hosts have made, beside any revocable conviction */
};

/* Sets the statuses wrong and suspect by the evidence. A host that is cleared becomes unknown. */
struct own_findings judge_suspects(struct verdict *verdict);

/* Where x was compared, and why not elsewhere. */
struct text x_comparison_text(const struct verdict *verdict);

#endif
