/* The one micro-kernel: a block of sums in registers, built up by outer products. */
#ifndef SHAKEDOWN_KERNEL_REGISTERS_H
#define SHAKEDOWN_KERNEL_REGISTERS_H

#include <string.h>

/* With a constant shape, these two turn loops over arrays into straight code over registers. */
#define SPECIALISED static inline __attribute__((always_inline))
#ifdef __clang__
/* Given a count, it unrolls before it knows the shape, and the sums stay in memory. */
#define UNROLLED _Pragma("clang loop unroll(full)")
#pragma clang diagnostic ignored "-Wpass-failed"
#else
#define UNROLLED _Pragma("GCC unroll 24")
#endif

enum { LINE = LINE_SCALARS };
enum { MAX_VECTORS = MR };

/* GCC before 12 takes a memcpy through the stack, 16 bytes at a time and at an eighth of the
 * speed. */
#if !defined(__clang__) && __GNUC__ < 12
typedef vector unaligned_vector __attribute__((aligned(1), may_alias));
#define copy_vector(to, from) (*(unaligned_vector *)(to) = *(const unaligned_vector *)(from))
#else
#define copy_vector(to, from) memcpy(to, from, sizeof(vector))
#endif

SPECIALISED vector load(const scalar *from)
{
    vector value;
    copy_vector(&value, from);
    return value;
}

SPECIALISED void store(scalar *to, vector value)
{
    copy_vector(to, &value);
}

SPECIALISED scalar largest_lane(vector value)
{
    scalar lanes[LANES];
    store(lanes, value);
    scalar largest = lanes[0];
    UNROLLED
    for (int lane = 1; lane < LANES; lane++)
        largest = lanes[lane] > largest ? lanes[lane] : largest;
    return largest;
}

/* Always into L1: on Zen 5, a prefetch into L2 alone fetches nothing if it misses the TLB. The
 * address may lie past the end of the array. */
SPECIALISED void prefetch(const scalar *base, int64_t offset)
{
    __builtin_prefetch(base + offset);
}

struct block_shape {
    int64_t scalars, vectors;
};

struct accumulators {
    vector at[MR][MAX_VECTORS];
};

/* Where vector v lies in a run that jumps by `gap` after every MR scalars. */
SPECIALISED int64_t vector_offset(int64_t v, int64_t gap)
{
    return v * LANES / MR * gap + v * LANES % MR;
}

SPECIALISED void clear_sums(struct accumulators *sums, struct block_shape shape)
{
    UNROLLED
    for (int64_t s = 0; s < shape.scalars; s++) {
        UNROLLED
        for (int64_t v = 0; v < shape.vectors; v++)
            sums->at[s][v] = broadcast(0);
    }
}

#ifndef HELD_VECTORS
#define HELD_VECTORS MAX_VECTORS
#define multiply_add_stored(a, b, c) multiply_add(a, load(b), c)
#endif

/* Given v < HELD_VECTORS, clang peels the loop, unrolls it too late, and stores every sum. */
enum { HELD_BITS = (1 << HELD_VECTORS) - 1 };

/* sums(s, v) += scalars(s) vectors(v) */
SPECIALISED void add_outer_product(struct accumulators *sums, struct block_shape shape,
                                   const scalar *scalars, const scalar *vectors, int64_t gap)
{
    vector loaded[MAX_VECTORS];
    UNROLLED
    for (int64_t v = 0; v < shape.vectors; v++)
        loaded[v] = load(vectors + vector_offset(v, gap));
#ifdef MULTIPLIES_BY_LANE
    vector factors = broadcast(0);
    UNROLLED
    for (int64_t s = 0; s < shape.scalars; s++) {
        if (s % LANES == 0 && s + LANES <= shape.scalars)
            factors = load(scalars + s);
        else if (s >= shape.scalars / LANES * LANES)
            factors[s % LANES] = scalars[s];
        UNROLLED
        for (int64_t v = 0; v < shape.vectors; v++)
            sums->at[s][v] = multiply_add_lane(factors, s % LANES, loaded[v], sums->at[s][v]);
    }
#else
    UNROLLED
    for (int64_t s = 0; s < shape.scalars; s++) {
        vector factor = broadcast(scalars[s]);
        UNROLLED
        for (int64_t v = 0; v < shape.vectors; v++)
            sums->at[s][v] =
                1 << v & HELD_BITS
                    ? multiply_add(factor, loaded[v], sums->at[s][v])
                    : multiply_add_stored(factor, vectors + vector_offset(v, gap), sums->at[s][v]);
    }
#endif
}

/* c(s, v) -= sums(s, v) */
SPECIALISED void subtract_sums(const struct accumulators *sums, struct block_shape shape, scalar *c,
                               int64_t stride, int64_t gap)
{
    UNROLLED
    for (int64_t s = 0; s < shape.scalars; s++) {
        UNROLLED
        for (int64_t v = 0; v < shape.vectors; v++) {
            scalar *entries = c + s * stride + vector_offset(v, gap);
            store(entries, load(entries) - sums->at[s][v]);
        }
    }
}

#endif
