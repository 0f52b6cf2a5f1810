/* How much of a trial goes into the results file: --json-detail. Rank 0 alone calls these. */
#ifndef SHAKEDOWN_JOB_DETAIL_H
#define SHAKEDOWN_JOB_DETAIL_H

#include "job/outputs.h"
#include "output/lines.h"

/* Call it before the first trial. It warns of a detail that has no file, and suggests `hosts` to a
 * large launch that has not chosen. */
void detail_open(struct outputs *outputs, const struct options *options, int hosts, int64_t ranks);

/* Under --json-detail hosts, the records of solves have an allowance of bytes that grows with time.
 * This says whether any is left. Part of it is kept for records that are `urgent`. */
bool detail_has_room(const struct outputs *outputs, bool urgent);

/* outputs_append_long, for a line that counts against the allowance. */
void detail_append(struct outputs *outputs, struct long_line line);

/* Appends the trial in the form that the detail and the allowance call for. */
void detail_append_trial(struct outputs *outputs, struct trial_entry trial);

#endif
