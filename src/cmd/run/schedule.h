/* Which trial of a sweep comes next: each in turn or, with --duration, for as long as they fit.
 * Pure: the caller tells the time. */
#ifndef SHAKEDOWN_CMD_RUN_SCHEDULE_H
#define SHAKEDOWN_CMD_RUN_SCHEDULE_H

#include "input.h"
#include "record.h"

struct schedule {
    const struct sweep *sweep;
    double duration_seconds; /* 0: none */
    int64_t max_turns;       /* through the problems, in each stage */
    int64_t stage, turn, problem;
    int64_t started;  /* how many trials it has handed out */
    int64_t left_out; /* those of each stage's first turn that there was no time for */
    double *took;     /* by problem: its latest seconds; 0 if unknown, -1 if it was skipped */
    int64_t skipped;  /* problems */
    double rank_gflops[BACKEND_COUNT]; /* the most that a rank has been seen capable of */
};

/* With a duration, a `repeat` of 1 means no limit. The sweep's then becomes the number of turns
 * that have indices of their own, which later turns use again. The sweep must outlive the schedule.
 */
struct schedule schedule_open(struct sweep *sweep, double duration_seconds);
void schedule_close(struct schedule *schedule);

/* The sweep's index of the trial to start at `elapsed_seconds`, or -1 at the end. */
int64_t schedule_next(struct schedule *schedule, double elapsed_seconds);

/* After each trial, with all the time that it took. */
void schedule_note(struct schedule *schedule, const struct trial_record *record, double seconds);

#endif
