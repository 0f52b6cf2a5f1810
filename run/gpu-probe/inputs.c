/* The replay's inputs, by the names and definitions of tests/replay/inputs.c. */
#include "probe.h"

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
    struct tiny_product tiny = open_tiny();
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

    double trip = trip_seconds(tiny, NULL);
    start_pairs(pair, PAIRS);
    double wait = trip_seconds(tiny, gemm_stream.end) - trip;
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
    open_panel_solver();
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
void probe_inputs(int64_t nb)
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
