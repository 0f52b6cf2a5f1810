#include "grid/matrix.h"

struct matrix matrix_share(int64_t n, struct position at)
{
    int64_t columns = local_index(at.columns, n + 1);
    return (struct matrix){n, at, {NULL, local_index(at.rows, n), columns, odd_stride(columns)}};
}

int64_t matrix_bytes(const struct matrix *matrix)
{
    return matrix->local.rows * matrix->local.stride * (int64_t)sizeof(double);
}

/* ---- The generator: entry (i, j) is state 1 + i + jN of a linear congruential sequence ---- */

static const uint64_t seed = 100;
static const struct jump one_step = {UINT64_C(6364136223846793005), 1};

static uint64_t apply(struct jump jump, uint64_t state)
{
    return jump.multiplier * state + jump.increment;
}

static struct jump compose(struct jump first, struct jump second)
{
    return (struct jump){second.multiplier * first.multiplier, apply(second, first.increment)};
}

static struct jump jump_by(int64_t steps)
{
    struct jump total = {1, 0};
    for (struct jump power = one_step; steps > 0; steps /= 2, power = compose(power, power))
        if (steps % 2)
            total = compose(total, power);
    return total;
}

static uint64_t column_state(int64_t n, int64_t j)
{
    return apply(jump_by(1 + j * n), seed);
}

double random_entry(int64_t n, int64_t i, int64_t j)
{
    return entry_value(jump_by(i), column_state(n, j));
}

struct entries random_entries(const struct matrix *matrix)
{
    int64_t rows = matrix->local.rows, columns = matrix->local.columns;
    struct jump *jumps = allocate(rows, sizeof *jumps);
    uint64_t *states = allocate(columns, sizeof *states);
    for (int64_t i = 0; i < rows; i++)
        jumps[i] = jump_by(global_index(matrix->at.rows, i));
    for (int64_t j = 0; j < columns; j++)
        states[j] = column_state(matrix->n, global_index(matrix->at.columns, j));
    return (struct entries){jumps, states, rows, columns};
}

void entries_free(struct entries *entries)
{
    free((void *)entries->row_jumps);
    free((void *)entries->column_states);
    *entries = (struct entries){0};
}
