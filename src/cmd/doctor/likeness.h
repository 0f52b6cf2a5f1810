/* Which of many things are alike, and what is usual among those. Pure, in n log n. A grouping gives
 * each item the index of the first item of its group; NULL puts all in one. free() each result. */
#ifndef SHAKEDOWN_CMD_DOCTOR_LIKENESS_H
#define SHAKEDOWN_CMD_DOCTOR_LIKENESS_H

#include "base.h"

/* Divides groups further by the items' texts, which lie `stride` bytes apart. */
int *divide_by_text(const int *groups, const char *texts, size_t stride, int count);

/* For each item, the largest of the `parts` of its group; of equal ones, the first. */
int *largest_parts(const int *groups, const int *parts, int count);

/* For each item, the median of its group's values, NaN aside: of two in the middle, the higher.
 * NaN if there are fewer than two. */
double *group_medians(const int *groups, const double *values, int count);

#endif
