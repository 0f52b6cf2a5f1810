/* The parts of a report, and what the files section_*.c share. */
#ifndef SHAKEDOWN_CMD_REPORT_SHOW_SECTIONS_H
#define SHAKEDOWN_CMD_REPORT_SHOW_SECTIONS_H

#include "../read/trends.h"
#include "document.h"
#include "output/speedups.h"

#include <inttypes.h>

/* A section writes nothing if the launch has no data for it. */
typedef void section(const struct document *document, const struct saved_launch *launch);
section put_faults, put_findings, put_hosts, put_burn_in, put_sweep, put_trials, put_levels,
    put_repeats, put_identities, put_speedups, put_time, put_phases, put_limits, put_setup,
    put_submission, put_folded_submission, put_power, put_unfinished, put_partial, put_previews,
    put_precisions;

/* Writes the headline under `tag`, the main figures, and the caveats that go with them. */
void put_outcome(const struct document *document, const struct saved_launch *launch,
                 const char *tag);

/* The launches that are reported in full. */
struct selection {
    int count;
    const struct saved_launch *launches[COLOURS];
};

void put_comparison(const struct document *document, const struct results *results,
                    const struct selection *shown);

/* ---- leading.c ---- */

/* A report opens with the latest acceptance, or else with the launch that has the best score. But
 * "Accepted" gives way to any launch that went wrong, unless that is known to be over by then. */
const struct saved_launch *leading_launch(const struct results *results,
                                          const struct trends *trends);

/* Says which launch that is, and why it was chosen. */
void put_choice(const struct document *document, const struct results *results,
                const struct saved_launch *leader);

/* ---- comparable.c ---- */

/* How many hosts gave the score; 0 if it has no trial, or the file does not tell. */
int64_t score_hosts(const struct saved_score *score);

/* Whether two scores of one precision may be compared. They may not if the files show that one is
 * of a single host and the other of a system. */
bool scores_compare(const struct saved_score *a, const struct saved_score *b);

/* ---- section_trends.c and section_falls.c ---- */

void put_trends(const struct document *document, const struct trends *trends);
void put_falls(const struct document *document, const struct trends *trends);
void put_falls_in_brief(const struct document *document, const struct trends *trends);

bool trend_host_fell(const struct trend_host *host);
bool fell_with_fleet(const struct trends *trends, const struct trend *trend);

struct text trend_name(const struct trend *trend);  /* "node17, GPU 0000:3b:00.0" */
struct text solves_text(const struct trend *trend); /* what its solves have in common */
struct text fall_text(const struct trend *trend);
struct text fleet_fall_text(const struct trends *trends, const struct fleet *fleet);

/* The folded list of the hosts that are named, or "". */
struct text trend_hosts_text(const struct trends *trends,
                             bool (*is_named)(const struct trend_host *));

/* ---- Words ---- */

struct headline {
    struct text words; /* "Accepted", "Best score 12.34 GFLOP/s" */
    enum highlight highlight;
};

struct headline headline_of(const struct saved_launch *launch);

/* Counts failed trials, faults and failed self-tests. */
int64_t launch_failures(const struct saved_launch *launch);

struct text problem_text(const struct saved_trial *trial); /* "N = 100, NB = 32, grid 1 x 2" */
struct text level_text(const struct saved_trial *trial);   /* "avx2", or "" */
extern const char *const rate_source_texts[RATE_ALONE + 1];

/* ---- section_precisions.c ---- */

struct text precision_text(const char *precision);       /* ", precision bf16"; "" for FP64 */
struct text score_text(const struct saved_trial *trial); /* its rate, and the above */

/* The cell for the trial's precision. It is "" unless the launch has a mixed trial, so that only
 * such a launch gets the column. */
const char *precision_cell(const struct saved_launch *launch, const struct saved_trial *trial);

/* The cells under REFINEMENT_HEADINGS, which are empty for FP64. */
#define REFINEMENT_HEADINGS ">LU alone\t>Iterations\t>First residual"
struct text refinement_cells(const struct saved_trial *trial, struct unit unit);

/* It adds to the opening's list of figures. */
section put_mxp_figures;

/* ---- section_levels.c ---- */

/* Each side's fastest trials, in the precisions that this version has. Call speedups_free. */
struct speedups speedups_of(const struct saved_launch *launch);

section put_unchecked; /* a caveat for rates that are compared though the check was off */

/* A page's tables may be longer, since its reader may not have the results files. */
static inline int64_t max_rows(const struct document *document)
{
    return document->is_page ? 200 : 40;
}

/* ---- section_acceptance.c: parts of an acceptance's opening ---- */

struct headline accepted_headline(const struct saved_launch *launch);
struct headline check_headline(const struct saved_launch *launch); /* which has a verdict */
section put_named_hosts, put_system_figures, put_criteria, put_cautions;

/* ---- endings.c ---- */

bool launch_died(const struct saved_launch *launch);         /* or is still running */
const char *ending_words(const struct saved_launch *launch); /* "Cut short"; NULL if it is whole */
struct text ending_text(const struct saved_launch *launch);  /* in sentences, or "" */

/* ---- section_unfinished.c and section_previews.c ---- */

struct text unfinished_text(const struct saved_launch *launch); /* in sentences, or "" */
struct headline preview_headline(const struct saved_launch *launch);

/* These add to a list of figures. */
void put_outlook(const struct document *document, const struct saved_progress *last);
void put_projection(const struct document *document, const struct saved_launch *launch);

/* ---- sensors.c ---- */

/* It adds to a list of figures. */
void put_sensors(const struct document *document, struct saved_sensors sensors, bool is_estimate);

/* Beside a meter's figures, it says where the other watts are from. */
void put_watts_note(const struct document *document, const struct saved_launch *launch,
                    bool has_watts);

/* ---- section_solve.c: the trial may be partial ---- */

void draw_solve(const struct document *document, const struct saved_trial *trial);
void put_phases_of(const struct document *document, const struct saved_launch *launch,
                   const struct saved_trial *trial);

/* ---- Rate against N ---- */

bool has_several_sizes(const struct saved_launch *launch); /* among the trials that score */
struct plot plot_against_size(const char *title);          /* with no curves yet */

/* Adds the best score of that precision at each N to the curve. Only trials with the back end and
 * level of `like` count, unless it is NULL. */
void trace_best_by_size(struct curve *curve, const struct saved_launch *launch,
                        const char *precision, const struct saved_trial *like);

#endif
