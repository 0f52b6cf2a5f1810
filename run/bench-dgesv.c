/* The benchmark's shared-memory peers: a library's dgesv on Linpack's system, or its dsgesv on that
 * of HPL-MxP, with as many threads as the library is told to use. Prints the GFLOP/s by Linpack's
 * count, and how many CPUs it kept busy. The program links no BLAS, or a vendor's LAPACK would call
 * that one and not its own. */
#include "base.h"
#include "grid/matrix.h"
#include "machine.h"

#include <dlfcn.h>
#include <hwloc.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

static void (*dgesv)(const int *n, const int *right_sides, double *a, const int *lda, int *pivots,
                     double *b, const int *ldb, int *info);
static void (*dsgesv)(const int *n, const int *right_sides, double *a, const int *lda, int *pivots,
                      const double *b, const int *ldb, double *x, const int *ldx, double *work,
                      float *swork, int *iterations, int *info);

/* Column-major. The columns after A are b, x and a vector to work in. */
struct problem {
    int n, lda;
    double *a;
    float *swork; /* NULL for dgesv */
    int *pivots;
};

static double *column_of(struct problem problem, int64_t j)
{
    return problem.a + j * problem.lda;
}

/* Otherwise the thread that fills the matrix would draw all of it to its own NUMA node. */
static void interleave_memory(void)
{
    hwloc_topology_t topology;
    hwloc_topology_init(&topology);
    hwloc_topology_load(topology);
    hwloc_set_membind(topology, hwloc_topology_get_allowed_nodeset(topology),
                      HWLOC_MEMBIND_INTERLEAVE, HWLOC_MEMBIND_BYNODESET);
    hwloc_topology_destroy(topology);
}

static void generate(struct problem problem)
{
    int64_t n = problem.n;
    struct axis whole = {.nb = 1, .size = 1};
    struct matrix matrix = matrix_share(n, (struct position){whole, whole});
    struct entries entries = random_entries(&matrix);
    for (int64_t j = 0; j <= n; j++)
        for (int64_t i = 0; i < n; i++)
            column_of(problem, j)[i] = entry_value(entries.row_jumps[i], entries.column_states[j]);
    for (int64_t i = 0; i < n; i++)
        column_of(problem, n + 1)[i] = column_of(problem, n)[i];
    entries_free(&entries);
    if (!problem.swork)
        return;
    for (int64_t j = 0; j < n; j++)
        column_of(problem, j)[j] += diagonal_shift(n);
    /* The first touch of its pages is not the library's work. */
    memset(problem.swork, 0, (size_t)(n * (n + 1)) * sizeof(float));
}

/* False also if dsgesv gave up refining, and factorised again in FP64. */
static bool solve(struct problem problem)
{
    int n = problem.n, lda = problem.lda, info = 0, iterations = 0;
    double *x = column_of(problem, n + 1);
    if (problem.swork)
        dsgesv(&n, &(int){1}, problem.a, &lda, problem.pivots, column_of(problem, n), &lda, x, &lda,
               column_of(problem, n + 2), problem.swork, &iterations, &info);
    else
        dgesv(&n, &(int){1}, problem.a, &lda, problem.pivots, x, &lda, &info);
    return info == 0 && iterations >= 0;
}

/* HPL's check, on a system that is generated again. */
static bool passes(struct problem problem)
{
    int64_t n = problem.n;
    double *x = allocate(2 * n, sizeof *x), *row_sums = x + n, *r = column_of(problem, n + 1);
    for (int64_t i = 0; i < n; i++)
        x[i] = r[i];
    generate(problem);
    for (int64_t j = 0; j < n; j++)
        for (int64_t i = 0; i < n; i++) {
            r[i] -= column_of(problem, j)[i] * x[j];
            row_sums[i] += fabs(column_of(problem, j)[i]);
        }
    double a_inf = 0, x_inf = 0, b_inf = 0;
    for (int64_t i = 0; i < n; i++) {
        a_inf = fmax(a_inf, row_sums[i]);
        x_inf = fmax(x_inf, fabs(x[i]));
        b_inf = fmax(b_inf, fabs(column_of(problem, n)[i]));
    }
    bool is_small = true;
    for (int64_t i = 0; i < n; i++)
        is_small &= fabs(r[i]) < 16 * 0x1p-53 * (a_inf * x_inf + b_inf) * (double)n;
    free(x);
    return is_small;
}

int main(int argc, char **argv)
{
    bool mixed = argc == 4 && strcmp(argv[3], "dsgesv") == 0;
    int n = argc == 3 || mixed ? (int)strtol(argv[1], NULL, 10) : 0;
    /* The same pages and padding as Shakedown's. */
    struct problem problem = {n, .lda = (int)odd_stride(n)};
    if (n > 0)
        problem.a = pages_allocate((n + INT64_C(3)) * problem.lda * (int64_t)sizeof(double));
    if (problem.a && mixed)
        problem.swork = pages_allocate((n + INT64_C(1)) * n * (int64_t)sizeof(float));
    if (!problem.a || (mixed && !problem.swork)) {
        fputs("usage: bench-dgesv N LIBRARY [dsgesv], for an N that fits in memory\n", stderr);
        return 1;
    }
    void *library = dlopen(argv[2], RTLD_NOW | RTLD_GLOBAL);
    void **routine = mixed ? (void **)&dsgesv : (void **)&dgesv;
    if (!library || !(*routine = dlsym(library, mixed ? "dsgesv_" : "dgesv_"))) {
        fprintf(stderr, "bench-dgesv: %s\n", dlerror());
        return 1;
    }
    interleave_memory();
    problem.pivots = allocate(n, sizeof *problem.pivots);
    double seconds = 0, cpu_seconds = 0;
    bool solved = false;
    /* A small solve first, so that the BLAS's threads and buffers exist before the clock starts. */
    const int orders[] = {(int)min64(n, 1000), n};
    for (int64_t run = 0; run < COUNT_OF(orders); run++) {
        problem.n = orders[run];
        generate(problem);
        clock_t cpu_start = clock();
        double start = clock_seconds();
        solved = solve(problem);
        seconds = clock_seconds() - start;
        cpu_seconds = (double)(clock() - cpu_start) / CLOCKS_PER_SEC;
    }
    bool passed = solved && passes(problem);
    free(problem.pivots);
    if (!passed) {
        fputs(solved ? "bench-dgesv: the solution is wrong\n"
                     : "bench-dgesv: a pivot was zero, or dsgesv fell back to FP64\n",
              stderr);
        return 2;
    }
    printf("%.3f %.2f\n", 1e-9 * linpack_flops(n) / seconds, cpu_seconds / seconds);
    return 0;
}
