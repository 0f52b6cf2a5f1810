/* The round trip: a tiny kernel, and then an event that the host polls, as the solver does. */
#include "probe.h"

struct tiny_product open_tiny(void)
{
    struct tiny_product tiny;
    MUST(cublasCreate(&tiny.blas));
    MUST(cublasSetStream(tiny.blas, panel_stream.stream));
    MUST(cudaEventCreateWithFlags(&tiny.done, cudaEventDisableTiming));
    tiny.product =
        (struct product){1, 1, 1, 1, random_numbers, random_numbers, on_device(bytes_of(1))};
    fill(panel_stream, tiny.product.c, 1);
    enqueue_product(tiny.blas, tiny.product); /* loads the kernel */
    MUST(cudaStreamSynchronize(panel_stream.stream));
    return tiny;
}

static bool is_pending(cudaEvent_t event)
{
    cudaError_t status = cudaEventQuery(event);
    if (status != cudaErrorNotReady)
        insist(status, "cudaEventQuery");
    return status == cudaErrorNotReady;
}

double trip_seconds(struct tiny_product tiny, cudaEvent_t before)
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

void probe_round_trip(int64_t nb)
{
    (void)nb;
    struct tiny_product tiny = open_tiny();
    printf("round trip, microseconds");
    print_figure(1e6 * trip_seconds(tiny, NULL));
    putchar('\n');
}
