/* What `tune` and a dry run say of their predictions. No line has the form of a result. */
#ifndef SHAKEDOWN_CMD_TUNE_NOTES_H
#define SHAKEDOWN_CMD_TUNE_NOTES_H

#include "output.h"
#include "tuning.h"

/* `cause` counts only if `seconds` is NaN. */
void print_estimate(FILE *stream, double seconds, const struct text *cause);

void print_search_start(FILE *stream, const struct trial_spec *start, double budget_seconds);

/* It writes a line only when one is due. Only the progress's stream need be set. */
void print_search_progress(struct progress *progress, int64_t samples, double seconds,
                           double budget_seconds);

void print_parameter_result(FILE *stream, const struct parameter_result *result);

/* The settings, their prediction, and what was left out. */
void print_tuning(FILE *stream, const struct tuning *tuning);

/* How to run the file as it was tuned. */
struct launch_line {
    const char *launcher; /* with its options */
    int threads;          /* 0: as they were chosen */
    const char *program, *file;
    const struct options *options;
    const struct trial_spec *spec;
};

void print_launch_line(FILE *stream, const struct launch_line *line);

#endif
