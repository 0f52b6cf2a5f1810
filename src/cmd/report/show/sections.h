/* The parts of a report. Each writes nothing if the launch has no data for it. */
#ifndef SHAKEDOWN_CMD_REPORT_SHOW_SECTIONS_H
#define SHAKEDOWN_CMD_REPORT_SHOW_SECTIONS_H

#include "document.h"

#include <inttypes.h>

typedef void section(const struct document *document, const struct saved_launch *launch);

/* ---- section_outcome.c ---- */

struct headline {
    struct text words; /* "Accepted", "Best score 12.34 GFLOP/s" */
    enum highlight highlight;
};

struct headline headline_of(const struct saved_launch *launch);

/* Writes the headline under `tag`, the main figures, and the caveats that go with them. */
void put_outcome(const struct document *document, const struct saved_launch *launch,
                 const char *tag);

/* Counts failed trials, faults and failed self-tests. */
int64_t launch_failures(const struct saved_launch *launch);

struct text problem_text(const struct saved_trial *trial); /* "N = 100, NB = 32, 1 x 2, native" */
struct text level_text(const struct saved_trial *trial);   /* "avx2", or "" */

section put_faults, put_findings;

/* ---- section_hosts.c ---- */

const char *rate_source_text(enum rate_source rate_source);
section put_hosts;

/* ---- section_sweep.c ---- */

/* The plot has no curves yet. */
struct plot plot_against_size(const char *title);

/* Adds the best score at each N to the curve. Only trials with the back end and level of `like`
 * count, unless it is NULL. */
void trace_best_by_size(struct curve *curve, const struct saved_launch *launch,
                        const struct saved_trial *like);

section put_sweep, put_trials;

/* ---- section_levels.c ---- */

section put_levels, put_speedups;

/* ---- section_solve.c ---- */

section put_time, put_phases, put_limits;

/* ---- section_setup.c ---- */

/* Shortens a value of the set-up, since a list of thousands of hosts would bury the rest. */
struct text abridged(const char *label, const char *value);
section put_setup;

/* ---- section_comparison.c ---- */

/* The launches that are reported in full. */
struct selection {
    int count;
    const struct saved_launch *launches[COLOURS];
};

void put_comparison(const struct document *document, const struct results *results,
                    const struct selection *shown);

/* A page's tables may be longer, since its reader may not have the results files. */
static inline int64_t max_rows(const struct document *document)
{
    return document->is_page ? 200 : 40;
}

#endif
