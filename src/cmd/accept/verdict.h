/* What `accept` has found out about each host and about the system, and the ways to write it. */
#ifndef SHAKEDOWN_CMD_ACCEPT_VERDICT_H
#define SHAKEDOWN_CMD_ACCEPT_VERDICT_H

#include "output.h"

/* ---- The records. A double that was not measured is NaN. ---- */

/* Best first, but for the unknown. From STANDING_SLOW on, a host is rejected for good. */
enum standing { STANDING_UNKNOWN, STANDING_OK, STANDING_SLOW, STANDING_WRONG, STANDING_SILENT };

enum stage {
    STAGE_GPU,
    STAGE_HOST,
    STAGE_SYSTEM,
    STAGE_GROUP,
    STAGE_HOST_BURN_IN,
    STAGE_SYSTEM_BURN_IN
};

/* A host is slow when so many solves in a row were. */
enum { TRIES = 3 };

/* The two ends of a series of any length. Zero it to start. */
struct trend {
    int64_t count;
    double first[TRIES], last[TRIES]; /* last[0] is the latest */
};

/* The solves of one host, of one GPU or of the system. */
struct score {
    struct trend rates, clocks;
    bool burnt_in; /* some of them were in the burn-in */
    int64_t n;
    double gflops;                  /* the best of the last TRIES */
    double peers_gflops;            /* what that is compared with */
    int peers;                      /* the others of its kind that have a rate */
    double rate_drift, clock_drift; /* fractions; NaN without a burn-in */
};

/* Errors of memory, and times that a processor or a GPU was slowed for its heat or its supply. */
enum wear { WEAR_CORRECTED, WEAR_UNCORRECTED, WEAR_THROTTLES, WEAR_COUNT };

/* Of counters that may be reset. Zero it to start. */
struct growth {
    bool known[WEAR_COUNT];
    double latest[WEAR_COUNT], rise[WEAR_COUNT];
};

struct hardware {
    char cpu_model[NAME_SIZE], gpu_model[96];
    int cores, gpus;
    int64_t memory_bytes;
};

/* What the kernel keeps for itself differs a little between equal hosts. One DIMM of 48 is 2%. */
static inline bool has_less_memory(const struct hardware *a, const struct hardware *b)
{
    return (double)a->memory_bytes < 0.99 * (double)b->memory_bytes;
}

struct host_verdict {
    char name[NAME_SIZE];
    struct hardware hardware;
    int ranks, threads; /* all of the host's */
    int first_gpu;      /* among the verdict's */
    int kind;           /* hosts of one kind are peers; counted from 0 */
    int fuller;         /* a host of a commoner kind that has what this one lacks, or -1 */
    int usual_threads;  /* the most of any peer */
    int usual_ranks;    /* of more than half of its kind, or 0 */
    enum standing standing;
    bool withdrawn;         /* it cannot be judged, and gets no further solve */
    char reason[NAME_SIZE]; /* why it is not ok, or a doubt, or "" */
    struct score score;
    double link_efficiency; /* with a sound partner, if that was poor */
    struct growth growth;
};

struct gpu_verdict {
    int host, ranks;
    struct gpu_identity identity;
    struct score score;
    struct growth growth;
};

struct system_verdict {
    int hosts, ranks;   /* in its latest solve, with ... */
    int spare_ranks;    /* ... those that the grid left over */
    double sum_gflops;  /* of those hosts, each by itself */
    double even_gflops; /* the same, if every rank kept the pace of the slowest */
    struct score score;
};

/* A floor of 0 was not given. */
struct criteria {
    double tolerance, min_gflops, min_host_gflops;
};

enum { MAX_REMARKS = 24 };

/* Plain data but for the two arrays, which it owns. */
struct verdict {
    struct criteria criteria;
    enum exit_status status; /* accepted, if it is EXIT_PASSED */
    struct text reason;      /* why not, or "" */
    bool cut_short;
    struct text refusal; /* what could not be done, or "" */
    int64_t wrong_solves;
    struct system_verdict system;
    double burn_in_seconds; /* so far */
    int64_t burn_in_rounds;
    int remark_count;
    struct text remarks[MAX_REMARKS];
    int host_count, gpu_count;
    struct host_verdict *hosts; /* in the order of their ranks */
    struct gpu_verdict *gpus;   /* in the order of their hosts */
};

static inline bool is_rejected(const struct host_verdict *host)
{
    return host->standing >= STANDING_SLOW;
}

/* ---- Writing ---- */

/* The ranked tables, the remarks, the verdict itself and the hosts to exclude. */
void print_verdict(FILE *stream, const struct verdict *verdict);

/* As setup_json_line. */
char *verdict_json_line(const struct verdict *verdict);
char *stage_trial_json_line(const struct trial_record *record, struct trial_memory memory,
                            enum stage stage, int64_t round);

/* The rejected hosts as Slurm lists them, as in "node[01-03,07]", or ""; free() it. It holds only
 * letters, digits and "._-[,]": a name with anything else is counted in `left_out` instead. */
char *exclude_list(const struct verdict *verdict, int *left_out);

#endif
