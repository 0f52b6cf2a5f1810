/* Times the library calls that a solve on a GPU is made of, one case in each process, so that a
 * call that hangs costs only the rest of its case. doc/reference/gpu-check.md explains the tables.
 */
#include "gpu-tools.h"

#include <cublas_v2.h>
#include <math.h>

/* Sizes before they are shrunk. FULL_N is the order of a solve that fills an H100; with that stride
 * a column block spans just under 2^31 entries, as the solver's largest operands do. */
enum { SHORTEST_PANEL = 1 << 13, TALLEST_PANEL = 1 << 19 };
enum { BLOCK_COLUMNS = 8192, BLOCK_ROWS = 20480, FULL_N = 94208 };

/* A prime above the tallest panel, so that repeating these numbers makes no two columns equal. */
enum { RANDOM_COUNT = 1048573 };

/* The memory that is left to the libraries. */
enum { LIBRARY_BYTES = 512 << 20 };

static int64_t shrink;
static struct timed_stream panel_stream;                   /* of the highest priority */
static struct timed_stream gemm_stream, other_gemm_stream; /* of the lowest */
static struct solver solver;                               /* on the panel's stream */
static cublasHandle_t blas, other_blas;                    /* on the two gemm streams */
static double *random_numbers;

static int64_t shrunk(int64_t size)
{
    return divide_up(size, shrink);
}

static size_t bytes_of(int64_t doubles)
{
    return (size_t)doubles * sizeof(double);
}

static bool fits(int64_t doubles)
{
    size_t free_bytes = 0, total_bytes = 0;
    MUST(cudaMemGetInfo(&free_bytes, &total_bytes));
    return bytes_of(doubles) + LIBRARY_BYTES <= free_bytes;
}

/* Random, because pivoting depends on the data, and a GPU at its power limit is faster on zeros. */
static void fill(struct timed_stream timed, double *data, int64_t count)
{
    for (int64_t done = 0; done < count; done += RANDOM_COUNT)
        MUST(cudaMemcpyAsync(data + done, random_numbers,
                             bytes_of(min64(RANDOM_COUNT, count - done)), cudaMemcpyDefault,
                             timed.stream));
    MUST(cudaStreamSynchronize(timed.stream));
}

static void open_gpu(void)
{
    int lowest = 0, highest = 0;
    take_gpu();
    MUST(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
    panel_stream = open_stream(highest);
    gemm_stream = open_stream(lowest);
    MUST(cublasCreate(&blas));
    MUST(cublasSetStream(blas, gemm_stream.stream));
    other_gemm_stream = open_stream(lowest);
    MUST(cublasCreate(&other_blas));
    MUST(cublasSetStream(other_blas, other_gemm_stream.stream));

    double *host = allocate(RANDOM_COUNT, sizeof *host);
    for (int64_t i = 0; i < RANDOM_COUNT; i++)
        host[i] = drand48() - 0.5;
    random_numbers = on_device(bytes_of(RANDOM_COUNT));
    MUST(cudaMemcpyAsync(random_numbers, host, bytes_of(RANDOM_COUNT), cudaMemcpyDefault,
                         gemm_stream.stream));
    MUST(cudaStreamSynchronize(gemm_stream.stream));
    free(host);
}

static void print_figure(double value)
{
    if (isfinite(value))
        printf(" %10.2f", value);
    else
        printf(" %10s", "unknown");
}

/* ---- Timing one call ---- */

struct timing {
    double seconds;      /* on the device */
    double host_seconds; /* until the call returned */
};

static double start_timing(struct timed_stream timed)
{
    mark_start(timed);
    return clock_seconds();
}

/* A device that keeps no time is simulated, and then the host's time means nothing either. */
static struct timing end_timing(struct timed_stream timed, double began)
{
    double host_seconds = clock_seconds() - began;
    mark_end(timed);
    double seconds = marked_seconds(timed);
    return (struct timing){seconds, isnan(seconds) ? NAN : host_seconds};
}

/* ---- DGEMM, called as in the update: C -= A B' ---- */

struct product {
    int64_t m, n, k, ldc;
    double *a, *b, *c;
};

static int64_t lda_of(struct product p)
{
    return round_up(p.m, 16);
}

static struct product column_block(int64_t k)
{
    int64_t m = shrunk(BLOCK_COLUMNS);
    return (struct product){m, shrunk(BLOCK_ROWS), k, .ldc = odd_stride(m)};
}

/* All three operands are in one allocation, at `a`. Returns false if there is no room. */
static bool open_product(struct product *p)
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

static void enqueue_product(cublasHandle_t handle, struct product p)
{
    const double one = 1, minus_one = -1;
    MUST(cublasDgemm(handle, CUBLAS_OP_N, CUBLAS_OP_T, (int)p.m, (int)p.n, (int)p.k, &minus_one,
                     p.a, (int)lda_of(p), p.b, (int)odd_stride(p.n), &one, p.c, (int)p.ldc));
}

/* The seconds of one product, in a run of at least `min_seconds` after about as long again. */
static double product_seconds(struct product p, double min_seconds)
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
static void probe_dgemm(int64_t nb)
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

/* ---- trsm, called as in the update: X B' = A ---- */

/* Each run gets new data, since solving again and again would overflow. */
static double trsm_seconds(struct product p)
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

static void probe_trsm(int64_t nb)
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

/* ---- cuSOLVER's panel ---- */

static struct timing time_getrf(const struct getrf *panel)
{
    int info = 0;
    double began = start_timing(panel_stream);
    enqueue_getrf(solver, panel);
    struct timing timing = end_timing(panel_stream, began);
    MUST(cudaMemcpyAsync(&info, solver.info, sizeof info, cudaMemcpyDefault, panel_stream.stream));
    MUST(cudaStreamSynchronize(panel_stream.stream));
    insist(info, "the info of cusolverDnXgetrf");
    return timing;
}

static struct timing time_alone(const struct getrf *panel)
{
    fill(panel_stream, panel->a, panel->lda * panel->columns);
    return time_getrf(panel);
}

/* The first run loads the kernels for this height. */
static void print_alone(const struct getrf *panel)
{
    struct timing first = time_alone(panel), second = time_alone(panel);
    print_figure(1e3 * first.seconds);
    print_figure(1e3 * second.seconds);
    print_figure(1e3 * second.host_seconds);
    print_figure((double)panel->work_bytes / (1 << 20));
}

/* On two streams, as in the update, so that the panel finds no gap as a DGEMM ends. Returns once
 * the first has begun. */
static void start_pairs(const struct product pair[2], int64_t count)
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

static double pairs_seconds(void)
{
    struct timed_stream across = {other_gemm_stream.stream, gemm_stream.start,
                                  other_gemm_stream.end};
    return fmax(marked_seconds(gemm_stream), marked_seconds(across));
}

/* Opens two products with k = NB. Returns the seconds of one, or 0 if there is no room. */
static double open_pair(struct product pair[2], int64_t nb)
{
    pair[0] = pair[1] = column_block(nb);
    if (!open_product(&pair[0]) || !open_product(&pair[1]))
        return 0;
    double each_seconds = product_seconds(pair[0], 0.2);
    start_pairs(pair, 1); /* the second handle's first call is slow */
    pairs_seconds();
    return each_seconds;
}

struct overlap {
    double alone_seconds;
    struct timing beside;
    double products_seconds, lost_seconds;
};

/* The panel starts just as a DGEMM has, so if it must wait for whole ones, that shows in full. The
 * DGEMMs are timed alone just before, since their rate drifts by as much as the panel costs. */
static struct overlap time_beside(const struct getrf *panel, const struct product pair[2],
                                  double each_seconds)
{
    time_alone(panel);
    double alone = time_alone(panel).seconds;
    int64_t count = 4 + (int64_t)fmin(fmax(1.5 * alone / each_seconds, 0), 250);

    fill(panel_stream, panel->a, panel->lda * panel->columns);
    start_pairs(pair, count);
    double undisturbed = pairs_seconds();
    start_pairs(pair, count);
    struct timing beside = time_getrf(panel);
    double products = pairs_seconds();
    return (struct overlap){alone, beside, products, products - undisturbed};
}

static void print_beside(struct overlap times)
{
    print_figure(1e3 * times.alone_seconds);
    print_figure(1e3 * times.beside.seconds);
    print_figure(1e3 * times.beside.host_seconds);
    print_figure(1e3 * times.products_seconds);
    print_figure(1e3 * times.lost_seconds);
}

/* Returns why there can be no such panel, or NULL. Its workspace may be as large as the panel. */
static const char *open_panel(struct getrf *panel, int64_t rows, int64_t nb)
{
    int64_t lda = odd_stride(rows);
    if (lda * nb > INT32_MAX)
        return "has too many entries for cuSOLVER";
    if (!fits(2 * lda * nb))
        return "does not fit";
    *panel = open_getrf(solver, on_device(bytes_of(lda * nb)), rows, nb, lda);
    return NULL;
}

static void close_panel(const struct getrf *panel)
{
    close_getrf(panel);
    MUST(cudaFree(panel->a));
}

/* Beside a pair of products, if there is one. */
static void probe_panels(const char *name, int64_t nb, const struct product *pair,
                         double each_seconds)
{
    solver = open_solver(panel_stream.stream);
    for (int64_t height = SHORTEST_PANEL; height <= TALLEST_PANEL; height *= 2) {
        printf("%-6s %6ld %6ld", name, shrunk(height), nb);
        fflush(stdout); /* so that a hang leaves its size in the log */
        struct getrf panel;
        const char *refusal = open_panel(&panel, shrunk(height), nb);
        if (refusal) {
            printf(" %s\n", refusal);
            continue;
        }
        if (pair)
            print_beside(time_beside(&panel, pair, each_seconds));
        else
            print_alone(&panel);
        putchar('\n');
        close_panel(&panel);
    }
}

static void probe_getrf(int64_t nb)
{
    printf("%-6s %6s %6s %10s %10s %10s %10s\n", "getrf", "rows", "NB", "first ms", "ms", "host ms",
           "work MiB");
    probe_panels("getrf", nb, NULL, NAN);
}

static void probe_beside(int64_t nb)
{
    struct product pair[2];
    double each_seconds = open_pair(pair, nb);
    printf("%-6s %6s %6s %10s %10s %10s %10s %10s\n", "beside", "rows", "NB", "alone ms",
           "beside ms", "host ms", "DGEMMs ms", "lost ms");
    if (each_seconds != 0)
        probe_panels("beside", nb, pair, each_seconds);
    else
        puts("beside: the DGEMM does not fit");
}

/* ---- The bus ---- */

static struct timing time_copy(void *to, const void *from, size_t bytes)
{
    struct timing best = {NAN, NAN};
    for (int run = 0; run < 3; run++) {
        double began = start_timing(gemm_stream);
        MUST(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, gemm_stream.stream));
        struct timing timing = end_timing(gemm_stream, began);
        best = best.seconds < timing.seconds ? best : timing;
    }
    return best;
}

static void print_copy(const char *name, void *to, const void *from, size_t bytes)
{
    struct timing best = time_copy(to, from, bytes);
    printf("%-20s", name);
    print_figure((double)bytes / (1 << 20));
    print_figure(1e-9 * (double)bytes / best.seconds);
    print_figure(1e3 * best.host_seconds);
    putchar('\n');
}

/* A host may refuse to pin memory, and the solver then goes on without. */
static void probe_bus(int64_t nb)
{
    size_t bytes = bytes_of(shrunk(BLOCK_ROWS) * nb);
    void *device = on_device(bytes), *host = memset(allocate((int64_t)bytes, 1), 1, bytes);
    printf("%-20s %10s %10s %10s\n", "bus", "MiB", "GB/s", "host ms");
    print_copy("upload, not pinned", device, host, bytes);
    print_copy("download, not pinned", host, device, bytes);
    cudaError_t refusal = cudaHostRegister(host, bytes, cudaHostRegisterDefault);
    if (refusal) {
        printf("the host cannot pin memory: %s\n", cudaGetErrorString(refusal));
    } else {
        print_copy("upload, pinned", device, host, bytes);
        print_copy("download, pinned", host, device, bytes);
        MUST(cudaHostUnregister(host));
    }
    free(host);
}

/* ---- The round trip: a tiny kernel, then an event that the host polls, as the solver does ---- */

/* On the panel's stream. */
static struct {
    cublasHandle_t blas;
    struct product product;
    cudaEvent_t done;
} tiny;

static void open_tiny(void)
{
    MUST(cublasCreate(&tiny.blas));
    MUST(cublasSetStream(tiny.blas, panel_stream.stream));
    MUST(cudaEventCreateWithFlags(&tiny.done, cudaEventDisableTiming));
    tiny.product =
        (struct product){1, 1, 1, 1, random_numbers, random_numbers, on_device(bytes_of(1))};
    fill(panel_stream, tiny.product.c, 1);
    enqueue_product(tiny.blas, tiny.product); /* loads the kernel */
    MUST(cudaStreamSynchronize(panel_stream.stream));
}

static bool is_pending(cudaEvent_t event)
{
    cudaError_t status = cudaEventQuery(event);
    if (status != cudaErrorNotReady)
        insist(status, "cudaEventQuery");
    return status == cudaErrorNotReady;
}

/* The mean of many trips. Given an event, only of those that begin before it is complete. */
static double trip_seconds(cudaEvent_t before)
{
    enum { TRIPS = 1000 };
    int trips = 0;
    double began = start_timing(panel_stream);
    for (; trips < TRIPS && (!before || is_pending(before)); trips++) {
        enqueue_product(tiny.blas, tiny.product);
        MUST(cudaEventRecord(tiny.done, panel_stream.stream));
        while (is_pending(tiny.done))
            continue;
    }
    double seconds = end_timing(panel_stream, began).host_seconds;
    return trips > 0 ? seconds / trips : NAN;
}

static void probe_round_trip(int64_t nb)
{
    (void)nb;
    open_tiny();
    printf("round trip, microseconds");
    print_figure(1e6 * trip_seconds(NULL));
    putchar('\n');
}

/* ---- The replay's inputs, by the names and definitions of tests/replay/inputs.c ---- */

/* Noise can take a difference or a share beyond what the replay accepts. */
static void print_input(const char *name, double value, double min, double max)
{
    if (!isfinite(value))
        printf("%s unknown\n", name);
    else if (value < min || value > max)
        printf("%s %.4g (measured as %.4g)\n", name, value < min ? min : max, value);
    else
        printf("%s %.4g\n", name, value);
}

static void print_rate(const char *name, double value)
{
    print_input(name, value, 1e-3, 1e6);
}

static void print_time(const char *name, double value)
{
    print_input(name, value, 0, 1e6);
}

/* The memory is what `-m 90%` fills. */
static void print_size_inputs(void)
{
    size_t free_bytes = 0, total_bytes = 0;
    int multiprocessors = 0;
    MUST(cudaMemGetInfo(&free_bytes, &total_bytes));
    MUST(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, 0));
    print_input("gpu-gb", 0.9e-9 * ((double)free_bytes - LIBRARY_BYTES), 1e-3, 1e4);
    print_input("gpu-sms", multiprocessors, 1, 1e4);
}

static double tflops_at(int64_t k, double min_seconds)
{
    struct product p = column_block(k);
    if (!open_product(&p))
        return NAN;
    double seconds = product_seconds(p, min_seconds);
    MUST(cudaFree(p.a));
    return 2e-12 * (double)(p.m * p.n * p.k) / seconds;
}

static void print_blas_inputs(struct product p)
{
    double sustained = tflops_at(8 * p.k, 1);
    print_rate("gpu-dgemm-tflops", sustained);
    print_input("gpu-dgemm-1024", tflops_at(p.k, 0.3) / sustained, 0.2, 1);
    print_rate("gpu-trsm-tflops", 1e-12 * (double)(p.m * p.k * p.k) / trsm_seconds(p));
    p.m = shrunk(16);
    print_time("gpu-trsm-row-us", 1e6 * trsm_seconds(p) / (double)p.k);
}

/* The kernel transposes one C into another, as the solver does its panels. */
static void print_copy_inputs(const struct product pair[2])
{
    const double one = 1, zero = 0;
    int side = (int)pair[0].m, stride = (int)pair[0].ldc;
    double seconds = NAN;
    for (int run = 0; run < 3; run++) {
        mark_start(gemm_stream);
        MUST(cublasDgeam(blas, CUBLAS_OP_T, CUBLAS_OP_N, side, side, &one, pair[0].c, stride, &zero,
                         pair[1].c, stride, pair[1].c, stride));
        mark_end(gemm_stream);
        seconds = fmin(seconds, marked_seconds(gemm_stream));
    }
    print_rate("gpu-memory-gbs", 2e-9 * (double)bytes_of((int64_t)side * side) / seconds);

    size_t bytes = bytes_of(pair[0].m * pair[0].k);
    void *host = allocate((int64_t)bytes, 1);
    seconds = NAN;
    if (cudaHostRegister(host, bytes, cudaHostRegisterDefault) == cudaSuccess) {
        seconds = time_copy(host, pair[0].a, bytes).seconds;
        seconds = fmax(seconds, time_copy(pair[1].a, host, bytes).seconds);
        MUST(cudaHostUnregister(host));
    }
    cudaGetLastError(); /* cuBLAS would take a refusal to pin for its own error. */
    free(host);
    print_rate("gpu-bus-gbs", 1e-9 * (double)bytes / seconds);
}

/* The tiny kernels are queued behind long ones, so that the GPU never waits for the host. Returns
 * the seconds that DGEMMs add to a round trip. */
static double print_latency_inputs(const struct product pair[2])
{
    enum { CALLS = 200, LONG_PRODUCTS = 4, PAIRS = 16 };
    open_tiny();
    for (int i = 0; i < LONG_PRODUCTS; i++)
        enqueue_product(tiny.blas, pair[0]);
    double began = start_timing(panel_stream);
    for (int i = 0; i < CALLS; i++)
        enqueue_product(tiny.blas, tiny.product);
    struct timing kernels = end_timing(panel_stream, began);

    began = start_timing(panel_stream);
    for (int i = 0; i < CALLS; i++)
        MUST(cudaEventRecord(tiny.done, panel_stream.stream));
    double call = end_timing(panel_stream, began).host_seconds / CALLS;
    double launch = kernels.host_seconds / CALLS, kernel = kernels.seconds / CALLS;

    double trip = trip_seconds(NULL);
    start_pairs(pair, PAIRS);
    double wait = trip_seconds(gemm_stream.end) - trip;
    pairs_seconds();
    print_time("gpu-launch-us", 1e6 * launch);
    print_time("gpu-call-us", 1e6 * call);
    print_time("gpu-kernel-us", 1e6 * kernel);
    print_time("gpu-event-us", 1e6 * (trip - launch - call - kernel));
    print_time("gpu-wait-us", 1e6 * wait);
    return wait;
}

static double getrf_seconds(int64_t rows, int64_t nb)
{
    struct getrf panel;
    if (open_panel(&panel, rows, nb))
        return NAN;
    time_alone(&panel);
    double seconds = time_alone(&panel).seconds;
    close_panel(&panel);
    return seconds;
}

/* The line goes through the times of a short panel and of one 16 times as tall. */
static void print_getrf_inputs(const struct product pair[2], double each_seconds,
                               double wait_seconds)
{
    int64_t nb = pair[0].k, rows = shrunk(SHORTEST_PANEL), tallest = shrunk(TALLEST_PANEL);
    solver = open_solver(panel_stream.stream);
    double shortest = getrf_seconds(rows, nb);
    double each_row = (getrf_seconds(16 * rows, nb) - shortest) / (double)(15 * rows);
    double fixed = shortest - (double)rows * each_row;
    print_time("getrf-ms", 1e3 * fixed);
    print_time("getrf-row-us", 1e6 * each_row);

    struct getrf panel;
    struct overlap times = {NAN, {NAN, NAN}, NAN, NAN};
    if (!open_panel(&panel, 8 * rows, nb)) {
        times = time_beside(&panel, pair, each_seconds);
        close_panel(&panel);
    }
    print_input("getrf-share", times.lost_seconds / times.alone_seconds, 1e-3, 1);
    print_input("getrf-kernels", round((times.beside.seconds - times.alone_seconds) / wait_seconds),
                1, 9999);
    print_input("getrf-tall", getrf_seconds(tallest, nb) / (fixed + (double)tallest * each_row),
                0.1, 1e3);
}

/* They are defined for NB = 1024. cuSOLVER comes last, since it is the most likely to hang. */
static void probe_inputs(int64_t nb)
{
    struct product pair[2];
    print_size_inputs();
    double each_seconds = open_pair(pair, nb);
    insist(each_seconds == 0, "finding room for two DGEMMs");
    print_blas_inputs(pair[0]);
    fill(gemm_stream, pair[0].a, lda_of(pair[0]) * nb); /* trsm has made its entries huge */
    print_copy_inputs(pair);
    print_getrf_inputs(pair, each_seconds, print_latency_inputs(pair));
}

static void probe_gpus(int64_t nb)
{
    (void)nb;
    int count = 0;
    MUST(cudaGetDeviceCount(&count));
    printf("visible GPUs: %d\n", count);
}

static const struct {
    const char *name;
    void (*probe)(int64_t nb);
} cases[] = {{"getrf", probe_getrf},   {"beside", probe_beside}, {"dgemm", probe_dgemm},
             {"trsm", probe_trsm},     {"bus", probe_bus},       {"round-trip", probe_round_trip},
             {"inputs", probe_inputs}, {"gpus", probe_gpus}};

int main(int argc, char **argv)
{
    enum { MOST = 8192 };
    int64_t nb = argc > 2 ? count_in(argv[2], MOST) : 1024;
    shrink = argc > 3 ? count_in(argv[3], MOST) : 1;
    for (int i = 0; argc >= 2 && argc <= 4 && nb && shrink && i < COUNT_OF(cases); i++) {
        if (strcmp(argv[1], cases[i].name) == 0) {
            setvbuf(stdout, NULL, _IOLBF, 0);
            open_gpu();
            cases[i].probe(shrunk(nb));
            return 0;
        }
    }
    fprintf(stderr,
            "usage: gpu-probe getrf|beside|dgemm|trsm|bus|round-trip|inputs|gpus [NB [DIVISOR of "
            "all sizes]], "
            "each from 1 to %d\n",
            MOST);
    return 1;
}
