/* Writes a solve's progress without holding up the solve. A line is left out if standard error has
 * no room. The records are written by a thread, and a report that finds it still busy replaces the
 * one that waits. Rank 0 alone calls these. */
#ifndef SHAKEDOWN_JOB_PROGRESS_WRITER_H
#define SHAKEDOWN_JOB_PROGRESS_WRITER_H

#include "job/outputs.h"
#include "output.h"

struct progress_writer;

/* Call it before the audit begins, and leave the results file alone until it is closed. `lines` may
 * be NULL. It returns NULL if there is nothing to write to. */
struct progress_writer *progress_writer_open(struct outputs *outputs, struct progress *lines);

/* It is a worker's `progress`, whose context is the writer. */
void progress_writer_post(void *context, const struct trial_progress *report);

/* Waits until all has been written, as outputs_append would. It does nothing with NULL. */
void progress_writer_close(struct progress_writer *writer);

/* Any thread calls this before it ends the job. It waits for the record that is being written, if
 * any, and allows no more. */
void progress_writer_end_records(void);

#endif
