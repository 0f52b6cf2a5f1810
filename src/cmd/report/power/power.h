/* `report --power`: a meter's log, cut to the timed solves. The rules are those of the EE HPC WG's
 * Power Measurement Methodology, which calls that solve the core phase. */
#ifndef SHAKEDOWN_CMD_REPORT_POWER_POWER_H
#define SHAKEDOWN_CMD_REPORT_POWER_POWER_H

#include "../read/submission.h"
#include "meter.h"

/* ---- core_phase.c ---- */

/* A reading stands for the time since the one before, and counts if all of that is in the phase. */
struct core_phase {
    double start, end;
    double watts, min_watts, max_watts;          /* the mean is weighted by time */
    int64_t max_line;                            /* of max_watts */
    int64_t readings;                            /* that count */
    double covered_seconds;                      /* by those */
    double interval, min_interval, max_interval; /* the first is the median */
    int64_t uneven_line; /* of the first interval that is not near the median; or 0 */
    double gap_seconds;
    char gaps[400]; /* in words, or "" */
};

/* The index of the first reading at that time or later. */
int64_t first_reading_from(const struct meter_file *meter, double seconds);

/* Whether the time between that reading and the one before it is a gap in the log. */
bool follows_gap(const struct meter_file *meter, int64_t reading, double interval);

/* Returns false if the log gives no mean from `start` to `end`. `what` names that time. */
bool cut_core_phase(const struct meter_file *meter, double start, double end, const char *what,
                    struct core_phase *phase, struct text *error);

/* ---- levels.c ---- */

enum { LEVELS = 3, MIN_CORE_SECONDS = 60, MIN_CORE_READINGS = 10 };

/* Only the sampling and the timing are judged. */
struct sampling {
    int level;                   /* the highest that the log could meet, or 0 */
    struct text reasons[LEVELS]; /* for Level 1 and up */
};

struct sampling judge_sampling(const struct meter_file *meter, const struct core_phase *phase,
                               struct solve_window launch);

/* ---- power.c ---- */

/* What a launch's `meter` points to. */
struct meter_log {
    const struct meter_file *file;
    const struct saved_trial *trial; /* NULL if the launch has no score */
    const char *refusal;             /* why the log gives that trial no mean; or NULL */
    const char *warnings[5];         /* of zones, units, decimal marks, gaps and columns */
    int warning_count;
    struct core_phase phase;
    struct solve_window launch; /* from its start to the end of its last solve; NaN if unknown */
};

struct power {
    struct meter_file file;
    struct meter_log *logs; /* one for each launch */
};

/* Reads the log, and gives each of the summarised launches its part. It fails if there are scores
 * and the log gives a mean for none of them. Call power_free even after a refusal, but only after
 * the report is written. */
bool power_read(struct power *power, struct results *results, FILE *stream, const char *name,
                FILE *warnings, struct text *error);
void power_free(struct power *power);

#endif
