/* The BLAS, loaded at run time and called on views. Each call runs on the calling thread alone. */
#ifndef SHAKEDOWN_BACKEND_BLAS_LIBRARY_H
#define SHAKEDOWN_BACKEND_BLAS_LIBRARY_H

#include "backend.h"
#include "backend/blas.h"

bool blas_load(int threads, struct text *error);

/* As `reserve` in struct backend. */
int64_t blas_reserve(struct team *team);

/* The BLAS's name for the kernel that it chose, or "". */
const char *blas_core_name(void);

/* A view, or its transpose: that is how a column-major matrix is passed. */
struct operand {
    struct view stored;
    bool transposed;
};

static inline struct operand plain(struct view stored)
{
    return (struct operand){stored, false};
}

static inline struct operand transpose(struct view stored)
{
    return (struct operand){stored, true};
}

/* C -= A B */
void blas_gemm(struct operand a, struct operand b, struct view c);

/* B = L \ B for the unit lower triangle of L */
void blas_trsm(struct operand l, struct view b);

void blas_scal(double *x, int64_t count, double factor);

/* The first index with the largest magnitude; any index if there is a NaN. count is not 0. */
int64_t blas_idamax(const double *x, int64_t count);

#endif
