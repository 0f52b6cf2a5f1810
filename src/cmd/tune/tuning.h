/* The search for the best settings, and the model that predicts a solve from parts of smaller ones.
 * Both are pure: the caller's sampler takes the samples and tells the time. */
#ifndef SHAKEDOWN_CMD_TUNE_TUNING_H
#define SHAKEDOWN_CMD_TUNE_TUNING_H

#include "input.h"
#include "output.h"

struct launch;

/* ---- What is searched ---- */

/* In the order of the search: those that usually matter most come first. */
enum parameter {
    PARAM_GRID,
    PARAM_NB,
    PARAM_PMAP,
    PARAM_DEPTH,
    PARAM_BCAST,
    PARAM_SWAP,
    PARAM_SWAP_THRESHOLD,
    PARAM_NBMIN,
    PARAM_RFACT,
    PARAM_PFACT,
    PARAM_NDIV,
    PARAM_COUNT
};

enum { MAX_CHOICES = 32 };

struct space {
    struct trial_spec start; /* as `run` would choose it */
    struct processors processors;
    int grid_count;
    int rows[MAX_CHOICES], columns[MAX_CHOICES];
    struct list blocks; /* the options', or empty */
};

/* Refuses options that give more than MAX_CHOICES values for a parameter. */
bool space_check(const struct options *options, struct text *error);

/* `sweep` was built from the options, which must outlive the space. */
struct space space_of(const struct options *options, const struct sweep *sweep, int ranks);

/* Fills `specs`, which has room for MAX_CHOICES, with those that differ from `from` in one
 * parameter, and gives their number: 0 where the parameter has no effect. */
int space_vary(const struct space *space, const struct trial_spec *from, enum parameter parameter,
               struct trial_spec *specs);

/* Whether the two agree in every parameter that `tune` searches. */
bool same_settings(const struct trial_spec *a, const struct trial_spec *b);

/* ---- The machine ---- */

enum timing_outcome {
    TIMING_TAKEN,
    TIMING_REFUSED, /* these settings cannot run */
    TIMING_LATE,    /* the sample took longer than it was allowed */
    TIMING_STOPPED  /* by a signal; no more samples may be asked for */
};

/* A time that the machine cannot tell is NaN. */
struct timing {
    enum timing_outcome outcome;
    double seconds, generate_seconds;
    double update_pace; /* the seconds for one operation, if nothing were slower than the update */
};

struct sampler {
    /* Times `steps` steps of the factorisation, after its first; with 0, the whole solve. */
    struct timing (*sample)(void *context, const struct trial_spec *spec, int64_t steps,
                            double allowed_seconds);
    /* Whether there is memory for the whole trial. It may lower N to make it so. */
    bool (*fit)(void *context, struct trial_spec *spec);
    double (*elapsed_seconds)(void *context);
    void *context;
};

/* ---- The search ---- */

/* The time of a full solve: the median of the rounds, and their extremes. NaN if unknown. */
struct predicted_time {
    double seconds, min_seconds, max_seconds;
};

/* What became of one parameter. */
struct parameter_result {
    enum parameter parameter;
    int values, rounds;
    struct trial_spec from, to;
    double gain; /* in the predicted rate, as a share */
    bool clear;  /* beyond the noise */
};

enum tuning_end {
    TUNING_DONE,
    TUNING_STOPPED, /* `best` is what had been shown by then */
    TUNING_NOTHING, /* stopped before anything had been compared */
    TUNING_NO_TIME, /* the budget allows not even a prediction */
    TUNING_REFUSED  /* the starting settings cannot run */
};

struct tuning {
    enum tuning_end end;
    struct trial_spec best;
    struct predicted_time prediction;
    bool compared;              /* at least one parameter was searched */
    bool changed;               /* `best` is not the start */
    double gain;                /* over the start; 0 unless the final confirmed it */
    bool left_out[PARAM_COUNT]; /* for lack of time */
    double needed_seconds;      /* a budget that would let more be searched; NaN if unknown */
};

/* Returns before the sampler's clock passes the budget, unless a sample overruns what it is
 * allowed. `on_result`, which may be NULL, is called with the sampler's context. */
struct tuning tune(const struct space *space, const struct sampler *sampler, double budget_seconds,
                   void (*on_result)(void *context, const struct parameter_result *result));

/* ---- A sweep's duration ---- */

/* Estimates it from samples that take about `budget_seconds` together, and little memory. The
 * sweep's back ends must be resolved. If there is no estimate, it returns NaN and sets `cause`,
 * except that the sampler keeps the cause of its own refusals. */
double sweep_seconds(const struct sweep *sweep, const struct sampler *sampler,
                     double budget_seconds, struct text *cause);

/* The same for one trial. `of_solve` gets the time without generation and the check. */
double one_trial_seconds(const struct trial_spec *spec, const struct sampler *sampler,
                         double budget_seconds, double *of_solve, struct text *cause);

/* ---- notes.c: what is said of predictions. No line has the form of a result. ---- */

void print_search_start(FILE *stream, const struct trial_spec *start, double budget_seconds);

/* It writes a line only when one is due. Only the progress's stream need be set. */
void print_search_progress(struct progress *progress, int64_t samples, double seconds,
                           double budget_seconds);

void print_parameter_result(FILE *stream, const struct parameter_result *result);

/* The settings, their prediction, what was left out, and the command that runs `file` as tuned. */
void print_tuning(FILE *stream, const struct tuning *tuning, const struct launch *launch,
                  const struct options *options, const char *file);

#endif
