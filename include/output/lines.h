/* The records of the results file that grow with a launch, and what --json-detail hosts makes of
 * them. A line points into what it was made from. */
#ifndef SHAKEDOWN_OUTPUT_LINES_H
#define SHAKEDOWN_OUTPUT_LINES_H

#include "output.h"
#include "record/json.h"
#include "record/long_line.h"

/* ---- json.c ---- */

struct long_line setup_line(const struct setup_record *setup);

enum trial_form {
    WITH_RANKS,
    WITH_HOSTS, /* a row for each host, and the outliers' ranks */
    WITH_LEAST  /* only the worst outlier, unless the hosts are few */
};

struct trial_entry {
    const struct trial_record *record;
    struct trial_memory memory;
    const char *stage; /* NULL outside `accept` */
    int64_t round;
};

struct long_line trial_line(struct trial_entry trial, enum trial_form form);

/* Gives a record its `ranks`, or the summary that stands for them, and returns the line's list. */
struct item_list set_ranks(json_t *object, const struct trial_record *record, enum trial_form form);

/* ---- host_rows.c ---- */

enum host_figure {
    ROW_THREADS,
    ROW_UPDATE_GFLOPS,
    ROW_WAIT_SECONDS,
    ROW_GFLOPS,
    ROW_PEAK_GFLOPS,
    ROW_GHZ,
    ROW_JITTER_SHARE,
    ROW_WATTS,
    ROW_CELSIUS,
    ROW_THROTTLES,
    ROW_GPU_MHZ,
    ROW_GPU_CELSIUS,
    ROW_FIGURES
};
extern const char *const host_figure_names[ROW_FIGURES];

/* No figure in a row has more digits than this, so a float holds it. */
enum { ROW_DIGITS = 6 };
double round_to_digits(double value, int digits);

struct host_row {
    char host[HOST_NAME_SIZE];
    char other[HOST_NAME_SIZE]; /* a second name, for the column that the table names */
    int64_t started;            /* it is not written */
    double figures[ROW_FIGURES];
};

/* free() it. */
struct host_table {
    const char *other_column; /* or NULL */
    bool has_figure[ROW_FIGURES];
    int64_t count;
    struct host_row rows[];
};

/* Returns the table with the row added. Start with NULL. */
struct host_table *host_table_add(struct host_table *table, const struct host_row *row);

/* One row for a whole solve, under the name of its first host. The record must have its ranks. */
struct host_row row_of_solve(const struct trial_record *record);

/* A row for each host of a trial that has ranks, in the order of their first ranks. */
struct host_table *table_of_hosts(const struct trial_record *record);

/* Sets `host_columns` and `hosts`, which are null unless `is_wanted`. The list that it returns owns
 * the table. */
struct item_list set_host_table(json_t *object, struct host_table *table, bool is_wanted);

/* ---- outliers.c ---- */

/* Whatever falls below this share of the usual is an outlier. */
#define OUTLIER_SHARE 0.9

/* Sets `all_ranks` and `outlier_ranks`, for a trial that has ranks. */
void set_rank_summary(json_t *object, const struct trial_record *record, int64_t hosts,
                      int max_listed);

#endif
