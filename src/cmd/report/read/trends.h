/* Each host's own solves over several launches, and whether their rate fell.
 * doc/reference/report.md and doc/internals/report.md have the rules. All of it points into the
 * results. */
#ifndef SHAKEDOWN_CMD_REPORT_READ_TRENDS_H
#define SHAKEDOWN_CMD_REPORT_READ_TRENDS_H

#include "summary.h"

/* ---- trend_falls.c: pure functions of positive rates in the order of time ---- */

#define MIN_FALL 0.03

struct fall {
    bool is_found, is_gradual;
    int64_t since;   /* the first lower rate; if it is gradual, where the decline starts */
    double from, to; /* the rate before it, and now */
};

/* Noise is the standard deviation of the logarithm of a rate. The more series are `searched`, the
 * clearer a fall must be. */
struct fall find_fall(const double *rates, int64_t count, double min_noise, int64_t searched);

/* A standard deviation about 0 that outliers do not move. It overwrites the values. */
double deviation_of(double *values, int64_t count);

/* ---- trends.c ---- */

/* The like solves of one host or GPU in one launch. */
struct trend_run {
    const struct saved_launch *launch;
    const struct saved_host *host;
    const struct saved_trial *trial; /* one of them */
    const char *gpu;                 /* its PCI address, or NULL */
    uint64_t likeness;
    double seconds; /* since the epoch */
    double gflops;  /* their median */
};

/* The like runs of one host or GPU, in the order of time. */
struct trend {
    const struct trend_run *runs;
    int64_t count;
    int64_t fleet;
    double first_gflops; /* the median of its first runs, which it is drawn against */
    struct fall fall;
};

/* Time is cut into at most this many columns. */
enum { TREND_COLUMNS = 60 };

/* A share of the first rate for each column of time, or NaN in a gap. */
struct strip {
    double shares[TREND_COLUMNS];
};

/* A fleet is the trends that have the same kind of solve, and more than one run each. */
struct fleet {
    struct trend **trends;
    int64_t count, host_count;
    struct strip min, median, max; /* only of the columns in which at least half of them ran */
    struct fall fall;              /* of the median; `since` is a column */
};

enum { MIN_FLEET_HOSTS = 3 }; /* Fewer have no strips, and no fall of their own. */

struct trend_host {
    const char *name;
    struct trend *trends;
    int64_t trend_count;
    uint64_t rejected_columns; /* a bit for each */
    /* Of its latest verdict, or NULL. A rejection stands until a verdict in the same precision. */
    const struct trend_run *judged;
    bool has_unlike_runs; /* in different launches */
};

struct trends {
    struct trend_run *runs;
    struct trend *trends;
    struct trend **by_fleet;
    struct trend_host *hosts; /* in the order of their names */
    struct fleet *fleets;     /* the largest first */
    int64_t run_count, trend_count, host_count, fleet_count;
    int64_t undated_launches; /* that have own solves, and are left out */
    double first_seconds, column_seconds;
    double gap_seconds; /* Runs that are further apart are not joined. */
    int columns;
};

struct trends trends_of(const struct results *results);
void trends_free(struct trends *trends);

const struct trend_host *trends_find_host(const struct trends *trends, const char *name);
int trend_column(const struct trends *trends, double seconds);

/* Its rates as shares of its first_gflops. */
struct strip trend_strip(const struct trends *trends, const struct trend *trend);

#endif
