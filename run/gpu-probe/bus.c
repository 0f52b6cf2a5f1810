/* Copies between the host and the GPU. */
#include "probe.h"

struct timing time_copy(void *to, const void *from, size_t bytes)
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
void probe_bus(int64_t nb)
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
