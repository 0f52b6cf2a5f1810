/* cuBLAS's DGEMM and trsm, called as in the update. */
#include "probe.h"

/* ---- DGEMM ---- */

int64_t lda_of(struct product p)
{
    return round_up(p.m, 16);
}

struct product column_block(int64_t k)
{
    int64_t m = shrunk(BLOCK_COLUMNS);
    return (struct product){m, shrunk(BLOCK_ROWS), k, .ldc = odd_stride(m)};
}

bool open_product(struct product *p)
{
    int64_t a_count = round_up(lda_of(*p) * p->k, 32);
    int64_t b_count = round_up(odd_stride(p->n) * p->k, 32);
    int64_t count = a_count + b_count + p->ldc * p->n;
    if (!fits(count))
        return false;
    p->a = on_device(bytes_of(count));
    p->b = p->a + a_count;
    p->c = p->b + b_count;
    fill(gemm_stream, p->a, count);
    return true;
}

void enqueue_product(cublasHandle_t handle, struct product p)
{
    const double one = 1, minus_one = -1;
    MUST(cublasDgemm(handle, CUBLAS_OP_N, CUBLAS_OP_T, (int)p.m, (int)p.n, (int)p.k, &minus_one,
                     p.a, (int)lda_of(p), p.b, (int)odd_stride(p.n), &one, p.c, (int)p.ldc));
}

double product_seconds(struct product p, double min_seconds)
{
    enqueue_product(blas, p);
    for (int64_t count = 1;; count *= 2) {
        mark_start(gemm_stream);
        for (int64_t i = 0; i < count; i++)
            enqueue_product(blas, p);
        mark_end(gemm_stream);
        double seconds = marked_seconds(gemm_stream);
        if (!(seconds < min_seconds))
            return seconds / (double)count;
    }
}

static void print_product(const char *name, struct product p, double min_seconds)
{
    printf("%-14s %6ld %6ld %6ld %6ld", name, p.m, p.n, p.k, p.ldc);
    if (open_product(&p)) {
        print_figure(2e-12 * (double)(p.m * p.n * p.k) / product_seconds(p, min_seconds));
        MUST(cudaFree(p.a));
    } else {
        printf(" does not fit");
    }
    putchar('\n');
}

/* The first line is longest, to bring the GPU to its power limit. The last shows any drift. */
void probe_dgemm(int64_t nb)
{
    const double seconds = 0.1;
    const int64_t quarters[] = {1, 2, 3, 6, 8, 16, 32};
    const struct product p = column_block(nb);
    const int64_t wide = round_up(shrunk(FULL_N), 16);
    printf("%-14s %6s %6s %6s %6s %10s\n", "DGEMM", "m", "n", "k", "ldc", "TFLOP/s");
    print_product("base", p, 10 * seconds);
    for (int i = 0; i < COUNT_OF(quarters); i++)
        print_product("k", column_block(divide_up(nb * quarters[i], 4)), seconds);
    print_product("odd m", (struct product){(p.m - 1) | 1, p.n, nb, .ldc = p.ldc}, seconds);
    print_product("odd n", (struct product){p.m, (p.n - 1) | 1, nb, .ldc = p.ldc}, seconds);
    print_product("ldc = m", (struct product){p.m, p.n, nb, .ldc = p.m}, seconds);
    print_product("ldc = 16 i", (struct product){p.m, p.n, nb, .ldc = wide}, seconds);
    print_product("ldc = 16 i + 8", (struct product){p.m, p.n, nb, .ldc = wide + 8}, seconds);
    print_product("odd ldc", (struct product){p.m, p.n, nb, .ldc = wide + 1}, seconds);
    print_product("base again", p, seconds);
}

/* ---- trsm ---- */

/* Each run gets new data, since solving again and again would overflow. */
double trsm_seconds(struct product p)
{
    const double one = 1;
    double best = NAN;
    for (int run = 0; run < 5; run++) {
        fill(gemm_stream, p.a, lda_of(p) * p.k);
        mark_start(gemm_stream);
        MUST(cublasDtrsm(blas, CUBLAS_SIDE_RIGHT, CUBLAS_FILL_MODE_LOWER, CUBLAS_OP_T,
                         CUBLAS_DIAG_UNIT, (int)p.m, (int)p.k, &one, p.b, (int)odd_stride(p.n), p.a,
                         (int)lda_of(p)));
        mark_end(gemm_stream);
        best = fmin(best, marked_seconds(gemm_stream));
    }
    return best;
}

void probe_trsm(int64_t nb)
{
    printf("%-6s %6s %6s %10s %10s %10s\n", "trsm", "m", "order", "trsm ms", "GEMM ms", "ratio");
    for (int64_t quarters = 1; quarters <= 8; quarters *= 2) {
        struct product p = column_block(divide_up(nb * quarters, 4));
        p.n = p.k;
        printf("%-6s %6ld %6ld", "trsm", p.m, p.k);
        if (open_product(&p)) {
            double gemm = product_seconds(p, 0.02), trsm = trsm_seconds(p);
            print_figure(1e3 * trsm);
            print_figure(1e3 * gemm);
            print_figure(trsm / gemm);
            MUST(cudaFree(p.a));
        } else {
            printf(" does not fit");
        }
        putchar('\n');
    }
}

/* ---- DGEMMs that keep the GPU busy beside another call ---- */

/* On two streams, as in the update, so that the panel finds no gap as a DGEMM ends. */
void start_pairs(const struct product pair[2], int64_t count)
{
    mark_start(gemm_stream);
    for (int64_t i = 0; i < count; i++) {
        enqueue_product(blas, pair[0]);
        enqueue_product(other_blas, pair[1]);
    }
    mark_end(gemm_stream);
    mark_end(other_gemm_stream);
    MUST(cudaEventSynchronize(gemm_stream.start));
}

double pairs_seconds(void)
{
    struct timed_stream across = {other_gemm_stream.stream, gemm_stream.start,
                                  other_gemm_stream.end};
    return fmax(marked_seconds(gemm_stream), marked_seconds(across));
}

double open_pair(struct product pair[2], int64_t nb)
{
    pair[0] = pair[1] = column_block(nb);
    if (!open_product(&pair[0]) || !open_product(&pair[1]))
        return 0;
    double each_seconds = product_seconds(pair[0], 0.2);
    start_pairs(pair, 1); /* the second handle's first call is slow */
    pairs_seconds();
    return each_seconds;
}
