/* The benchmark's random numbers, in a form that any device can evaluate. */
#ifndef SHAKEDOWN_GRID_RANDOM_H
#define SHAKEDOWN_GRID_RANDOM_H

#include <stdint.h>

/* Marks what a GPU's compiler must compile too. */
#ifndef ALSO_ON_DEVICE
#define ALSO_ON_DEVICE
#endif

/* The map s -> multiplier s + increment, modulo 2^64. */
struct jump {
    uint64_t multiplier, increment;
};

/* A matrix of random numbers, given by a state for each column and a jump for each row. */
struct entries {
    const struct jump *row_jumps;
    const uint64_t *column_states;
    int64_t rows, columns;
    /* `shift` is added to the diagonal. For each row, diagonal_columns gives the column of its
     * diagonal entry, or -1 if that is on another rank. The array is NULL if there is no shift. */
    const int64_t *diagonal_columns;
    double shift;
};

ALSO_ON_DEVICE static inline double entry_value(struct jump row_jump, uint64_t column_state)
{
    uint64_t state = row_jump.multiplier * column_state + row_jump.increment;
    /* Both parts are exact, so their sum rounds as (double)state does, without its branch. */
    double high = (double)(int64_t)(state >> 11) * 0x1p-53;
    double low = (double)(int64_t)(state & 0x7ff) * 0x1p-64;
    return 0.5 - (high + low);
}

#endif
