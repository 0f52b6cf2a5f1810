/* The native arithmetic: one contract, met once for each instruction set. Every routine works on
 * host memory, on the calling thread, and needs no alignment beyond a scalar's. */
#ifndef SHAKEDOWN_KERNEL_H
#define SHAKEDOWN_KERNEL_H

#include "base.h"
#include "grid/random.h"

/* ---- Panels ---- */

/* The rows in a micro-panel of L. It is the same for every kernel, so that hosts with different
 * instruction sets can share panels. */
enum { MR = LINE_SCALARS };

/* A matrix stored as micro-panels of MR rows, in each of which a column is contiguous. The last
 * micro-panel is padded with zeros. The native back end packs it as BLIS does, with column_stride
 * == MR. A column-major matrix has micro_panel_stride == MR. */
struct packed_panel {
    scalar *data;
    int64_t rows, columns, micro_panel_stride, column_stride;
};

static inline scalar *packed_entry(struct packed_panel matrix, int64_t row, int64_t column)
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

/* The scalars that a whole matrix takes up. */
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

/* The result of idamax: the first row with the largest magnitude, NaN aside. A magnitude of 0 means
 * that there is none. */
struct amax {
    double magnitude;
    int64_t row;
};

/* ---- Strips of U ---- */

/* A strip is some columns of U12, packed as row-major micro-panels of kernel->nr columns. */
struct strip {
    scalar *data;
    int64_t rows, columns;
};

/* Every kernel's nr divides this. */
enum { MAX_NR = 3 * MR };

/* The rows that a micro-panel of U takes up. They are a multiple of MR and one more, so that
 * successive micro-panels fall in different cache sets. */
static inline int64_t micro_panel_rows(int64_t rows)
{
    return round_up(rows, MR) + 1;
}

/* A strip after round_strip. Each scalar then holds the entries of two rows, in BF16. */
static inline struct strip rounded_strip(struct strip u)
{
    return (struct strip){u.data, divide_up(u.rows, 2), u.columns};
}

/* ---- Generated rows, for the mixed-precision benchmark. The FP64 kernels have none. ---- */

/* For one row a: the sum of a(j) x(j), and the sum of |a(j)|. */
struct row_product {
    double product, magnitudes;
};

/* ---- Checksums, for the guard. The FP32 kernels have none. ---- */

/* For one row a and weights w: the sum of the terms a(j) w(j), and the sum of their magnitudes. */
struct row_checksum {
    double sum, size;
};

struct checksum_pair {
    struct row_checksum of[2];
};

/* ---- The routines ---- */

typedef void copy_routine(void *to, const void *from, int64_t bytes);

struct kernel {
    enum isa isa;
    int64_t nr;

    /* U(row, :) = from */
    void (*pack_row)(const scalar *from, struct strip u, int64_t row);
    /* U = L \ U for the unit lower triangle of L. U is also stored in `copy`, if that has data. */
    void (*trsm)(struct packed_panel l, struct strip u, struct view copy);
    /* C -= L U, for a packed L. Meanwhile it prefetches `later`, which is one row or empty. */
    void (*gemm)(struct packed_panel l, struct strip u, struct view c, struct view later);
    /* Only the BF16 kernel has this. It rounds u in place, and gemm then takes rounded_strip(u). */
    void (*round_strip)(struct strip u);

    /* to = from */
    void (*pack_panel)(struct view from, struct packed_panel to);
    void (*unpack_panel)(struct packed_panel from, struct view to);
    /* scal, gemm and idamax in one pass over the rows */
    struct amax (*eliminate)(struct packed_panel a, const struct elimination *step);
    /* For each i of `rows` in turn: A(i, columns) -= A(i, from:i) A(from:i, columns) */
    void (*panel_trsm)(struct view a, struct span rows, struct span columns, int64_t from);

    /* y -= A x */
    void (*gemv)(struct view a, const scalar *x, scalar *y);

    /* row(j) = entry_value(row_jump, column_states(j)), rounded to a scalar */
    void (*generate_row)(struct jump row_jump, const uint64_t *column_states, int64_t columns,
                         scalar *row);
    /* Multiplies x by that row as it is in FP64. The order of the sums is fixed. */
    struct row_product (*multiply_row)(struct jump row_jump, const uint64_t *column_states,
                                       int64_t columns, const double *x);

    /* sums = A w */
    void (*checksum_rows)(struct view a, const double *weights, struct row_checksum *sums);
    /* Returns U(row, :) w. */
    struct row_checksum (*checksum_packed_row)(struct strip u, int64_t row, const double *weights);
    /* products += L x, with |L| for the sizes */
    void (*checksum_packed_panel)(struct packed_panel l, const struct checksum_pair *x,
                                  struct checksum_pair *products);

    /* As memcpy, but in this instruction set. Only FP64 has it; see window_copy_for. */
    copy_routine *window_copy;

    /* Runs nothing but multiply-adds, and returns the flops done. It is NULL in plain C and in an
     * unoptimised build, whose speed says nothing of the hardware's. */
    double (*fma_peak)(int64_t rounds);
};

/* NULL if this build has no kernel for `isa`. The caller checks that the processor can run it. */
const struct kernel *kernel_for(enum isa isa);

/* The FP64 kernel's window_copy. Every precision uses this one, so that the audit need know only
 * one address. */
copy_routine *window_copy_for(enum isa isa);

/* The kernel whose gemm multiplies in `precision`, or NULL if there is none at that level or this
 * processor lacks what it needs beyond the level. The one for BF16 has only round_strip, gemm and
 * fma_peak, and goes with the other routines of kernel_for(isa). */
const struct kernel *precision_kernel(enum isa isa, enum precision precision);

/* Whether the SIMD kernels were compiled below -O2, so that they are slow and have no fma_peak. */
static inline bool simd_kernels_are_unoptimised(void)
{
    const struct kernel *narrowest = kernel_for(kernel_for(ISA_NEON) ? ISA_NEON : ISA_SSE42);
    return narrowest && !narrowest->fma_peak;
}

#endif
