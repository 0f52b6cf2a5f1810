/* Compares one problem on several instruction sets. `run` prints the comparison after a sweep, and
 * `report` makes the same one from a results file. */
#ifndef SHAKEDOWN_OUTPUT_LEVELS_H
#define SHAKEDOWN_OUTPUT_LEVELS_H

#include "output.h"
#include "output/spread.h"

enum level_figure {
    LEVEL_GFLOPS,
    LEVEL_GHZ,
    LEVEL_LOWEST_GHZ,
    LEVEL_JITTER,
    LEVEL_WATTS,
    LEVEL_PER_CYCLE,
    LEVEL_OF_PEAK,
    LEVEL_LONGEST,
    LEVEL_FIGURES
};

struct level_sample {
    bool counts; /* the trial ran, and gave no wrong result */
    double figures[LEVEL_FIGURES];
};

/* The repeats of the problem at one level. */
struct level_row {
    struct text name;
    struct spread of[LEVEL_FIGURES];
};

/* The samples lie `stride` places apart. */
struct level_row level_row_of(struct text name, const struct level_sample *samples, int64_t count,
                              int64_t stride);

/* Says how the levels differ, and whether that is more than noise and drift. The last row must be
 * the first level run again, and may have no trials. An empty line ends the list; free() it. */
struct text *level_conclusions(const struct level_row *rows, int64_t count);

/* The trials of a sweep, by their index in it. Set the sweep and zero the rest. */
struct levels {
    const struct sweep *sweep;
    struct level_sample *samples;
};

void levels_add(struct levels *table, int64_t index, const struct trial_record *record);
void levels_free(struct levels *table);

/* Writes a table for each problem, unless the sweep has only one level. */
void print_levels(FILE *stream, const struct levels *table);

#endif
