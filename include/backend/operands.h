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

/* The sums over the matrix that the residual check needs. The caller zeroes the three results.
 * They leave out the shift of the diagonal, for which there is add_shift. */
struct residual_sums {
    const double *x;
    double *products;    /* A x */
    double *row_sums;    /* of magnitudes */
    double *column_sums; /* of magnitudes */
};

/* One of the two factors that share a square part of the matrix. */
enum triangle { UPPER, UNIT_LOWER };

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
    struct view a;                    /* those columns of all local rows */
    struct view staged;               /* those columns of the rows that other ranks sent */
    const struct row_move *moves;     /* one for each row of U12 */
    struct packed_panel l11, l21;     /* L21 matches the last rows of `a` */
    bool keeps_u;                     /* U12 belongs just above them */
    int64_t panel;                    /* as given to upload_panel */
    const double *weights;            /* the guard's, by column; or NULL */
    struct row_checksum *u_sums;      /* U12 w, if there are weights; the caller zeroes them */
    struct row_checksum *staged_sums; /* likewise staged w, on a device with a mirror; or NULL */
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
    scalar *diagonal; /* of U11 */
};

/* A panel that the device factorises together with the rest of its process column. Its rows count
 * from 0 in the diagonal block, of which every rank has a copy, and go on through `below`. */
struct device_panel {
    struct view home;     /* the diagonal block in the matrix; no rows in other process rows */
    struct view below;    /* this rank's rows under it */
    struct view finished; /* the diagonal block at first; then L11 and U11, a row for each pivot */
    struct packed_panel l11, l21;
    bool unpivoted; /* a search yields the diagonal row */
};

/* What one launch does to a device_panel, with j = columns.begin - 1. If there is a pivot row:
 *   1. it becomes row j of `finished`, and the panel's row j takes the place that it vacated;
 *   2. column j is multiplied by `scale`, and A(:, columns) -= A(:, j) pivot(columns).
 * Then the first of `columns`, if there is one, is searched for the next pivot. Only the owner of
 * the diagonal block searches that block. */
struct leaf_args {
    struct span columns; /* at most MAX_LEAF */
    const double *pivot; /* or NULL; it is copied at once */
    int64_t vacated;     /* or NO_ROW, if another process row had it */
    double scale;
};

/* A copy between some host memory and its mirror. */
enum direction { DOWNLOAD, UPLOAD, DIRECTIONS };

/* The sum of checksum_term over each run of bytes, which are whole words. */
struct message_checksum_args {
    const void *data;
    struct span runs[2];
    uint64_t *checksum;
};

/* Each word is scrambled reversibly, and multiplied by an odd factor that depends on its index. So
 * the checksum changes if any one word does, or if words change places. */
ALSO_ON_DEVICE static inline uint64_t checksum_term(uint64_t word, int64_t index)
{
    return (word ^ word >> 32) * (1 + (uint64_t)index * UINT64_C(0x9e3779b97f4a7c16));
}

#endif
