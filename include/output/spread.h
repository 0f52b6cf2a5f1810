/* The median and the range of repeated measurements of one figure. */
#ifndef SHAKEDOWN_OUTPUT_SPREAD_H
#define SHAKEDOWN_OUTPUT_SPREAD_H

#include "base.h"
#include "base/order.h"

/* The doubles are NaN if the count is 0. */
struct spread {
    int64_t count;
    double min, median, max;
    double low, high; /* the median's 95% confidence interval; the whole range up to 10 values */
};

/* Only the finite values count. They are moved to the front and sorted. */
static inline struct spread spread_of(double *values, int64_t count)
{
    int64_t known = 0;
    for (int64_t i = 0; i < count; i++)
        if (isfinite(values[i]))
            values[known++] = values[i];
    if (known == 0)
        return (struct spread){0, NAN, NAN, NAN, NAN, NAN};
    double median = median_of(values, known);
    int64_t last = known - 1;
    int64_t outside = max64((int64_t)(((double)known - 1.96 * sqrt((double)known)) / 2) - 1, 0);
    return (struct spread){known,        values[0],       median,
                           values[last], values[outside], values[last - outside]};
}

#endif
