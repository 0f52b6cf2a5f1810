/* Sorting doubles, none of which may be NaN. */
#ifndef SHAKEDOWN_BASE_ORDER_H
#define SHAKEDOWN_BASE_ORDER_H

#include <math.h>
#include <stdint.h>
#include <stdlib.h>

/* For qsort. */
static inline int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

/* Sorts the values and returns their median, or NaN if there are none. */
static inline double median_of(double *values, int64_t count)
{
    if (count == 0)
        return NAN;
    qsort(values, (size_t)count, sizeof *values, ascending);
    return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

#endif
