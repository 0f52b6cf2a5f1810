/* The GPU's peer: cuSOLVER's getrf and getrs on the benchmark's system of order argv[1], on the
 * first visible GPU. Prints the best GFLOP/s of three solves by Linpack's count, if x is right. */
#include "gpu-tools.h"
#include "grid/matrix.h"

#include <float.h>
#include <math.h>

/* Before CUDA 13.4, cuSOLVER's offsets overflow in a larger matrix. */
enum { LARGEST_N = 46336 };

/* [A|b], column-major, with columns aligned as a GPU likes them. */
struct problem {
    int64_t n, lda;
    size_t bytes;
    double *host, *device;
};

static struct problem generate(int64_t n)
{
    struct trial_spec spec = {.n = n, .nb = 1, .p = 1, .q = 1};
    struct matrix matrix = matrix_share(n, position_of(&spec, 0));
    struct entries entries = random_entries(&matrix);
    int64_t lda = round_up(n, 32);
    size_t bytes = (size_t)(lda * (n + 1)) * sizeof(double);
    struct problem problem = {n, lda, bytes, allocate((int64_t)bytes, 1), on_device(bytes)};
    for (int64_t j = 0; j <= n; j++)
        for (int64_t i = 0; i < n; i++)
            problem.host[i + j * lda] = entry_value(entries.row_jumps[i], entries.column_states[j]);
    entries_free(&entries);
    return problem;
}

/* The best of three. The seconds leave out the copies, as Shakedown's leave out generation. */
static double solve(const struct problem *problem, double *x)
{
    int64_t n = problem->n, lda = problem->lda;
    double *a = problem->device, *b = a + n * lda, seconds = NAN;
    struct timed_stream timed = open_stream(0);
    struct solver solver = open_solver(timed.stream);
    struct getrf lu = open_getrf(solver, a, n, n, lda);
    for (int run = 0; run < 3; run++) {
        MUST(cudaMemcpyAsync(a, problem->host, problem->bytes, cudaMemcpyDefault, timed.stream));
        MUST(cudaStreamSynchronize(timed.stream));
        mark_start(timed);
        enqueue_getrf(solver, &lu);
        MUST(cusolverDnXgetrs(solver.handle, solver.options, CUBLAS_OP_N, n, 1, CUDA_R_64F, a, lda,
                              lu.pivots, CUDA_R_64F, b, lda, solver.info));
        mark_end(timed);
        seconds = fmin(seconds, marked_seconds(timed));
    }
    MUST(cudaMemcpyAsync(x, b, (size_t)n * sizeof *x, cudaMemcpyDefault, timed.stream));
    MUST(cudaStreamSynchronize(timed.stream));
    close_getrf(&lu);
    MUST(cusolverDnDestroyParams(solver.options));
    MUST(cusolverDnDestroy(solver.handle));
    MUST(cudaEventDestroy(timed.start));
    MUST(cudaEventDestroy(timed.end));
    return seconds;
}

/* Unlike fmax, it keeps a NaN. */
static double greater(double largest, double value)
{
    return isnan(largest) || largest > fabs(value) ? largest : fabs(value);
}

static double scaled_residual(const struct problem *problem, const double *x)
{
    int64_t n = problem->n;
    const double *b = problem->host + n * problem->lda;
    double *products = allocate(n, sizeof *products), *sums = allocate(n, sizeof *sums);
    for (int64_t j = 0; j < n; j++) {
        const double *column = problem->host + j * problem->lda;
        for (int64_t i = 0; i < n; i++) {
            products[i] += column[i] * x[j];
            sums[i] += fabs(column[i]);
        }
    }
    double residual = 0, a_inf = 0, x_inf = 0, b_inf = 0;
    for (int64_t i = 0; i < n; i++) {
        residual = greater(residual, products[i] - b[i]);
        a_inf = greater(a_inf, sums[i]);
        x_inf = greater(x_inf, x[i]);
        b_inf = greater(b_inf, b[i]);
    }
    free(products);
    free(sums);
    return residual / (DBL_EPSILON / 2 * (a_inf * x_inf + b_inf) * (double)n);
}

int main(int argc, char **argv)
{
    int64_t n = argc == 2 ? count_in(argv[1], LARGEST_N) : 0;
    if (n == 0) {
        fprintf(stderr, "usage: cusolver-solve N, from 1 to %d\n", LARGEST_N);
        return 1;
    }
    take_gpu();
    struct problem problem = generate(n);
    double *x = allocate(n, sizeof *x);
    double seconds = solve(&problem, x);
    double residual = scaled_residual(&problem, x);
    free(x);
    free(problem.host);
    if (!(residual < 16)) {
        fprintf(stderr, "cusolver-solve: wrong result, with a scaled residual of %g\n", residual);
        return 1;
    }
    printf("%.1f\n", 1e-9 * linpack_flops(n) / seconds);
    return 0;
}
