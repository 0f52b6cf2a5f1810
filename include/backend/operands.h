/* The operands of the operations in struct backend. */
#ifndef SHAKEDOWN_BACKEND_OPERANDS_H
#define SHAKEDOWN_BACKEND_OPERANDS_H

#include "grid/random.h"
#include "kernel.h"

/* What the check needs of a matrix. The caller zeroes the three results. */
struct residual_sums {
    const double *x;
    double *products;    /* A x */
    double *row_sums;    /* of magnitudes */
    double *column_sums; /* of magnitudes */
};

/* A row of the local matrix if it is not negative, or else row ~index of the staged rows. */
typedef int64_t row_index;
#define NO_ROW INT64_MIN

/* A row of U12 is read from `source`, which then takes the contents of `refill`, if any. */
struct row_move {
    row_index source, refill;
};

/* One panel applied to some columns: swap; U12 = L11 \ A12; A22 -= L21 U12. */
struct update {
    struct view a;                /* those columns of all local rows */
    struct view staged;           /* those columns of the rows that other ranks sent */
    const struct row_move *moves; /* one for each row of U12 */
    struct packed_panel l11, l21; /* L21 matches the last rows of `a` */
    bool keeps_u;                 /* U12 belongs just above them */
    int64_t panel;                /* as it was published */
    const double *weights;        /* by column; or NULL */
    struct row_checksum *u_sums;  /* then U12 w, zeroed by the caller */
};

/* sums = A w. The caller zeroes them. */
struct checksum_args {
    struct view a;
    const double *weights;
    const int64_t *firsts; /* the column at which each row begins; NULL for whole rows */
    struct row_checksum *sums;
};

/* products = L x, as in struct kernel, from the device's copy of L. The caller zeroes them. */
struct panel_checksum_args {
    struct packed_panel l;
    const struct checksum_pair *x;
    struct checksum_pair *products;
    int64_t panel; /* as it was published */
};

/* staged(i, :) = a(rows[i], :) for each i whose rows[i] is not NO_ROW. */
struct gathering {
    struct view a, staged;
    const row_index *rows;
    int64_t panel; /* as it was published */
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
