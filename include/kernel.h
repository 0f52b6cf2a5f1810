/* The native arithmetic: one contract, met once for each instruction set. Every routine works on
 * host memory, on the calling thread, and needs no alignment beyond a double's. */
#ifndef SHAKEDOWN_KERNEL_H
#define SHAKEDOWN_KERNEL_H

#include "base.h"

/* ---- Panels ---- */

/* Rows in a tile. It is the same for every kernel, so hosts that differ can share panels. */
enum { MR = 8 };

/* A matrix stored as tiles of MR rows, in each of which a column is contiguous. Rows that fill
 * up the last tile are zero. Packed means column_stride == MR; column-major, micro_panel_stride ==
 * MR.
 */
struct packed_panel {
    double *data;
    int64_t rows, columns, micro_panel_stride, column_stride;
};

static inline double *packed_entry(struct packed_panel matrix, int64_t row, int64_t column)
{
    return matrix.data + row / MR * matrix.micro_panel_stride + column * matrix.column_stride +
           row % MR;
}

/* rows.begin is a multiple of MR. */
static inline struct packed_panel packed_rows(struct packed_panel matrix, struct span rows)
{
    matrix.data += rows.begin / MR * matrix.micro_panel_stride;
    matrix.rows = length(rows);
    return matrix;
}

/* The doubles that a whole matrix takes up. */
static inline int64_t packed_extent(struct packed_panel matrix)
{
    return max64(divide_up(matrix.rows, MR) * matrix.micro_panel_stride,
                 matrix.columns * matrix.column_stride);
}

/* What happens to a panel's rows between two pivots, in this order:
 *   1. the column before `columns`, if there is one, is multiplied by `scale`;
 *   2. A(:, columns) -= A(:, done) U(done, columns);
 *   3. the first of `columns`, if there is one, is searched for the next pivot. */
struct elimination {
    struct span done, columns;
    struct view u;
    double scale;
};

/* The first row with the largest magnitude, NaN aside. With magnitude 0, there is none. */
struct amax {
    double magnitude;
    int64_t row;
};

/* ---- Strips of U ---- */

/* `rows` x `columns`, stored as slivers of kernel->nr columns, each row-major. */
struct strip {
    double *data;
    int64_t rows, columns;
};

/* Every kernel's nr divides this. */
enum { MAX_NR = 24 };

/* Rows stored in a sliver: whole tiles, and one more so that slivers fall in different sets. */
static inline int64_t micro_panel_rows(int64_t rows)
{
    return round_up(rows, MR) + 1;
}

/* ---- Weighted sums ---- */

/* Of one row: the sum of a(j) w(j), and the sum of their magnitudes. */
struct row_checksum {
    double sum, size;
};

struct checksum_pair {
    struct row_checksum of[2];
};

/* ---- The routines ---- */

struct kernel {
    enum isa isa;
    int64_t nr;

    /* U(row, :) = from */
    void (*pack_row)(const double *from, struct strip u, int64_t row);
    /* U = L \ U for the unit lower triangle of the packed L; also into `copy` if that has data. */
    void (*trsm)(struct packed_panel l, struct strip u, struct view copy);
    /* C -= L U, for a packed L */
    void (*gemm)(struct packed_panel l, struct strip u, struct view c);

    /* to = from */
    void (*pack_panel)(struct view from, struct packed_panel to);
    struct amax (*eliminate)(struct packed_panel a, const struct elimination *step);
    /* For each i of `rows` in turn: A(i, columns) -= A(i, from:i) A(from:i, columns) */
    void (*panel_trsm)(struct view a, struct span rows, struct span columns, int64_t from);

    /* y -= A x */
    void (*gemv)(struct view a, const double *x, double *y);

    /* sums = A w; the same for one row of a strip; and products += L x, with |L| for the sizes. */
    void (*checksum_rows)(struct view a, const double *weights, struct row_checksum *sums);
    struct row_checksum (*checksum_packed_row)(struct strip u, int64_t row, const double *weights);
    void (*checksum_packed_panel)(struct packed_panel l, const struct checksum_pair *x,
                                  struct checksum_pair *products);

    /* As memcpy, but in this level's instructions. Both ends are aligned like doubles. */
    void (*window_copy)(void *to, const void *from, int64_t bytes);

    /* Keeps the arithmetic units full and returns the flops done. NULL in plain C, whose speed
     * says nothing of the hardware's. */
    double (*fma_peak)(int64_t rounds);
};

/* NULL if this build has none for that level. The caller checks that the processor can run it. */
const struct kernel *kernel_for(enum isa isa);

/* Whether this build has any kernel but the one in plain C. Only x86 does. */
static inline bool has_simd_kernels(void)
{
    return kernel_for(ISA_SSE42);
}

#endif
