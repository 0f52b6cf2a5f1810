/* What the supervisor and the process that it starts know of each other. */
#ifndef SHAKEDOWN_CMD_CHECK_OUTCOME_H
#define SHAKEDOWN_CMD_CHECK_OUTCOME_H

#include "input.h"

#include <sys/types.h>

enum { DEFAULT_BUDGET_SECONDS = 20, MIN_BUDGET_SECONDS = 2, MIN_GPU_BUDGET_SECONDS = 10 };

/* Deadlines, as shares of the budget. Each leaves time for what must follow it. */
#define WORK_ENDS 0.92       /* no work is planned to end later, except a first retest */
#define TESTERS_STOPPED 1.5  /* they are asked to stop */
#define TESTERS_GIVEN_UP 1.7 /* those that have not answered are killed */
#define CHECK_GIVEN_UP 1.85  /* the supervisor kills everything, and writes its own line */
#define LINE_GIVEN_UP 1.95   /* it ends even if nobody reads that line */

struct budget {
    double start, seconds;
};

/* The time until that deadline, which is negative once it has passed. */
static inline double seconds_until(struct budget budget, double share)
{
    return budget.start + share * budget.seconds - clock_seconds();
}

/* What the supervisor reports. It is in shared memory and always up to date, since the check may
 * hang at any point. */
struct outcome {
    enum exit_status status;
    struct text line;     /* "" until something is known */
    const char *activity; /* a literal that can follow "while"; NULL once the check has ended */
    bool waits_for_file;  /* so a hang is likely to be a file server's, which all hosts share */
};

/* ---- line.c ---- */

/* Turns the outcome so far into that of a check that could not finish. */
struct outcome cut_short(struct outcome so_far, struct text cause);

/* ---- check.c ---- */

/* Runs in a child of the supervisor, whose standard streams lead to a log. */
void check_host(const struct options *options, struct budget budget, struct outcome *outcome);

/* ---- processes.c. Without the resources, these end the process with status 4. ---- */

/* Unless `ok`, it reports errno as the failure of that system call, and ends the process. */
void require_call(bool ok, const char *call);

/* Zeroed memory that later children share. It lasts as long as the process. */
void *shared_allocate(size_t bytes);

/* A file in memory. */
int log_open(void);
void log_clear(int log);

/* All that the file holds; free() it. */
char *log_text(int log);

/* The first error in a log, or else the first words of a library; or "". */
struct text log_error(int log);

/* As fork. The child dies with its parent, and writes to `log` in place of its standard streams,
 * so that nobody who reads those waits for a child that cannot be killed. */
pid_t child_start(int log);

/* Whether the child ended within that time. `status` is as waitpid gives it. With -1 it waits for
 * all children. */
bool child_await(pid_t child, double seconds, int *status);

/* As in "was killed by signal 9 (Killed)". */
struct text child_ending(int status);

#endif
