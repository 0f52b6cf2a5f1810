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
