/* One rank's share of [A|b], and the benchmark's generator. */
#ifndef SHAKEDOWN_GRID_MATRIX_H
#define SHAKEDOWN_GRID_MATRIX_H

#include "grid.h"
#include "grid/random.h"

/* ---- Storage ---- */

/* N rows and N + 1 columns, block-cyclic; the last column is b. */
struct matrix {
    int64_t n;
    struct position at;
    struct view local; /* in device memory */
};

/* Pure: the shape of a rank's share, with no memory yet, and the memory that it needs. */
struct matrix matrix_share(int64_t n, struct position at);
int64_t matrix_bytes(const struct matrix *matrix);

/* ---- The generator ---- */

/* Entry (i, j) of the benchmark's [A|b] of order n. It takes logarithmic time. */
double random_entry(int64_t n, int64_t i, int64_t j);

/* The entries of a rank's share; entries_free releases them. */
struct entries random_entries(const struct matrix *matrix);
void entries_free(struct entries *entries);

#endif
