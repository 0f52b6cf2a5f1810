/* The operands of the operations in struct backend. */
#ifndef SHAKEDOWN_BACKEND_OPERANDS_H
#define SHAKEDOWN_BACKEND_OPERANDS_H

#include "grid/random.h"
#include "kernel.h"

/* The form of a panel that a BLAS or cuBLAS takes. */
static inline struct packed_panel column_major(int64_t rows, int64_t columns)
{
    return (struct packed_panel){NULL, rows, columns, MR, odd_stride(rows)};
}

/* A column-major panel, seen as a row-major matrix. */
static inline struct view transposed_view(struct packed_panel a)
{
    return (struct view){a.data, a.columns, a.rows, a.column_stride};
}

/* The sums over the matrix that the residual check needs. The caller zeroes the three results. */
struct residual_sums {
    const double *x;
    double *products;    /* A x */
    double *row_sums;    /* of magnitudes */
    double *column_sums; /* of magnitudes */
};

/* An index that is not negative names a row of the local matrix. A negative one names row ~index of
 * the staged rows, which are those exchanged with other ranks. */
typedef int64_t row_index;
#define NO_ROW INT64_MIN

/* A row of U12 is read from `source`, which then takes the contents of `refill`, if any. */
struct row_move {
    row_index source, refill;
};

/* One panel applied to some columns: laswp; U12 = L11 \ A12 (trsm); A22 -= L21 U12 (gemm). */
struct update {
    struct view a;                /* those columns of all local rows */
    struct view staged;           /* those columns of the rows that other ranks sent */
    const struct row_move *moves; /* one for each row of U12 */
    struct packed_panel l11, l21; /* L21 matches the last rows of `a` */
    bool keeps_u;                 /* U12 belongs just above them */
    int64_t panel;                /* as given to upload_panel */
    const double *weights;        /* the guard's, by column; or NULL */
    struct row_checksum *u_sums;  /* U12 w, if there are weights; the caller zeroes them */
};

/* sums = A w. The caller zeroes the sums. */
struct checksum_args {
    struct view a;
    const double *weights;
    const int64_t *firsts; /* the column at which each row begins; NULL for whole rows */
    struct row_checksum *sums;
};

/* products = L x, as in struct kernel, from the device's copy of L. The caller zeroes the
 * products. */
struct panel_checksum_args {
    struct packed_panel l;
    const struct checksum_pair *x;
    struct checksum_pair *products;
    int64_t panel; /* as given to upload_panel */
};

/* staged(i, :) = a(rows[i], :) for each i whose rows[i] is not NO_ROW. */
struct gather_args {
    struct view a, staged;
    const row_index *rows;
    int64_t panel; /* as given to upload_panel */
};

/* P A = L U for a whole panel. L11 and U11 also replace the top of `a`. */
struct getrf_args {
    struct view a;
    struct packed_panel l11, l21;
    int64_t *pivots;  /* rows of `a`, counted from 1 */
    double *diagonal; /* of U11 */
    bool fetches;     /* L is needed on the host as well */
};

#endif
