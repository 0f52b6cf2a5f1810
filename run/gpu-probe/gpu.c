/* The streams, the data and the timing that every case uses. */
#include "probe.h"

/* A prime above the tallest panel, so that repeating these numbers makes no two columns equal. */
enum { RANDOM_COUNT = 1048573 };

static int64_t shrink;
struct timed_stream panel_stream, gemm_stream, other_gemm_stream;
cublasHandle_t blas, other_blas;
double *random_numbers;

int64_t shrunk(int64_t size)
{
    return divide_up(size, shrink);
}

size_t bytes_of(int64_t doubles)
{
    return (size_t)doubles * sizeof(double);
}

bool fits(int64_t doubles)
{
    size_t free_bytes = 0, total_bytes = 0;
    MUST(cudaMemGetInfo(&free_bytes, &total_bytes));
    return bytes_of(doubles) + LIBRARY_BYTES <= free_bytes;
}

/* Random, because pivoting depends on the data, and a GPU at its power limit is faster on zeros. */
void fill(struct timed_stream timed, double *data, int64_t count)
{
    for (int64_t done = 0; done < count; done += RANDOM_COUNT)
        MUST(cudaMemcpyAsync(data + done, random_numbers,
                             bytes_of(min64(RANDOM_COUNT, count - done)), cudaMemcpyDefault,
                             timed.stream));
    MUST(cudaStreamSynchronize(timed.stream));
}

void open_gpu(int64_t divisor)
{
    int lowest = 0, highest = 0;
    shrink = divisor;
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

void print_figure(double value)
{
    if (isfinite(value))
        printf(" %10.2f", value);
    else
        printf(" %10s", "unknown");
}

double start_timing(struct timed_stream timed)
{
    mark_start(timed);
    return clock_seconds();
}

/* A device that keeps no time is simulated, and then the host's time means nothing either. */
struct timing end_timing(struct timed_stream timed, double began)
{
    double host_seconds = clock_seconds() - began;
    mark_end(timed);
    double seconds = marked_seconds(timed);
    return (struct timing){seconds, isnan(seconds) ? NAN : host_seconds};
}
