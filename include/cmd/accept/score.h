/* The solves of one host, of one GPU or of the system. It is plain data of a fixed size, however
 * many solves there are. A double that was not measured is NaN. */
#ifndef SHAKEDOWN_CMD_ACCEPT_SCORE_H
#define SHAKEDOWN_CMD_ACCEPT_SCORE_H

#include "record.h"

#include <math.h>

/* A host is not called slow until at least this many of its solves have fallen short. */
enum { TRIES = 3 };

enum { RECENT_SOLVES = 15 };

/* The first few and the last few values of a series. Zero it to start. */
struct history {
    int64_t count;
    double first[TRIES], last[RECENT_SOLVES]; /* last[0] is the latest */
};

enum { HISTOGRAM_BINS = 32 };

/* Bins that follow the values, in ascending order. Each value has a bin to itself until they run
 * out, and then the closest neighbours merge. Zero it to start. */
struct histogram {
    int bin_count;
    struct histogram_bin {
        double min, max;
        int64_t count;
    } bins[HISTOGRAM_BINS + 1];
};

/* How much a rate varies from one solve to the next. */
struct noise {
    double deviation; /* the standard deviation of the rate's logarithm */
    double degrees;   /* of freedom; 0 if nothing is known */
};

/* The solves that fell short by far more than the noise. */
struct dips {
    int64_t count;
    uint64_t recent; /* a bit for each of the last 64 solves; bit 0 is the latest */
};

/* How the rates of a score stand against their limit, best first. From SLOW_AT_TIMES on, the host
 * is rejected. */
enum grade {
    FAST_ENOUGH,
    DIPPED,
    BORDERLINE_LATELY,
    BORDERLINE, /* its median is below its limit, but that may be chance */
    UNMEASURED,
    UNCONFIRMED, /* it is below its limit, on fewer than TRIES solves */
    SLOW_AT_TIMES,
    SLOW_LATELY,
    SLOW_THROUGHOUT
};

/* The rate that a baseline has for the same solve. Zero it if there is none. */
struct past_rate {
    double gflops;
    int64_t solves; /* of which that is the median */
    bool is_own;    /* if false, it is the median of its kind */
    int64_t n, nb;
    int p, q;
};

/* What a later run needs to repeat a solve, beside N. */
struct solve_shape {
    int64_t nb; /* 0 if it is unknown */
    int p, q;
    enum backend_kind backend;
    enum isa isa, ceiling;
};

struct score {
    struct history rates, clocks, update_rates;
    struct histogram histogram; /* of the rates */
    bool burnt_in;              /* its latest solve was in the burn-in */
    int64_t n;
    struct solve_shape shape;
    struct past_rate past;
    double gflops; /* the best of the last TRIES */
    double median_gflops, lowest_gflops;
    double recent_gflops;           /* the median of the last RECENT_SOLVES */
    double rate_drift, clock_drift; /* fractions; NaN without a burn-in */

    /* The rest is set by speed.c. */
    enum grade grade;
    bool in_doubt; /* further solves may well show it to be slow */
    int peers;     /* the others of its kind that have a rate */
    /* The medians of gflops, median_gflops and recent_gflops over itself and its peers. */
    double peers_gflops, peers_median_gflops, peers_recent_gflops;
    struct noise noise;      /* of itself and its peers */
    int64_t compared_solves; /* those that the next three members have taken in */
    int64_t short_solves;
    struct dips dips, floor_dips; /* below the peers, and below the floor */
};

struct score score_blank(void);

/* Adds a solve. The rate or the clock may be NaN. */
void score_add(struct score *score, int64_t n, double gflops, double ghz);

/* Adds a trial that passed, with its clock, its shape and the rate of its update. */
void score_add_solve(struct score *score, const struct trial_record *record);

/* The rate of the update, summed over the ranks. It is the median of the latest solves. */
double score_update_gflops(const struct score *score);

/* The median rate divided by the baseline's, or NaN without a baseline. */
static inline double share_of_past(const struct score *score)
{
    return score->past.n > 0 ? score->median_gflops / score->past.gflops : NAN;
}

/* Compares two rates for a ranking, in which NaN comes last. */
int fastest_first(const void *first, const void *second);

/* After a burn-in, sets each drift: the relative change from the median of the first few values to
 * the median of the last few. It is NaN with fewer than two values. */
void score_find_drift(struct score *score);

#endif
