/* What the module exports. */
#include "module.h"

static const char *kernel_name(const struct device *device)
{
    (void)device;
    return "cublas";
}

static bool help(struct device *device)
{
    (void)device;
    return false;
}

/* A panel that is spread over several ranks is factorised by the host's own kernels. */

static void load_tiles(const struct device *device, struct view from, struct tiles to)
{
    device->kernel->load_tiles(from, to);
}

static struct candidate eliminate(const struct device *device, struct tiles a,
                                  const struct elimination *step)
{
    return device->kernel->eliminate(a, step);
}

static void finish_rows(const struct device *device, struct view a, struct span rows,
                        struct span columns, int64_t from)
{
    device->kernel->finish_rows(a, rows, columns, from);
}

static void weigh_on_host(const struct device *device, struct view a, const double *weights,
                          struct weighed *sums)
{
    device->kernel->weigh(a, weights, sums);
}

static void fill_tables(struct backend *backend, struct offload *offload,
                        const struct kernel *(*host_kernel_for)(enum isa isa))
{
    gpu.kernel_for = host_kernel_for;
    gpu.offload = offload;

    backend->open = cuda_open;
    backend->close = cuda_close;
    backend->kernel_name = kernel_name;
    backend->allocate = cuda_allocate;
    backend->release = cuda_release;
    backend->generate = cuda_generate;
    backend->measure = cuda_measure;
    backend->gather = cuda_gather;
    backend->update = cuda_update;
    backend->subtract_product = cuda_subtract_product;
    backend->weigh = cuda_weigh;
    backend->weigh_panel = cuda_weigh_panel;
    backend->weigh_on_host = weigh_on_host;
    backend->finished = cuda_finished;
    backend->help = help;
    backend->copy = cuda_copy;
    backend->load_tiles = load_tiles;
    backend->eliminate = eliminate;
    backend->finish_rows = finish_rows;

    offload->mirror = cuda_mirror;
    offload->unmirror = cuda_unmirror;
    offload->publish = cuda_publish;
    offload->fetch = cuda_fetch;
    offload->factorise = cuda_factorise;
    offload->solve_upper = cuda_solve_upper;
    offload->watch_begin = cuda_watch_begin;
    offload->watch_end = cuda_watch_end;
    offload->peak_gflops = cuda_peak_gflops;
    offload->repeat_peak = cuda_repeat_peak;
}

__attribute__((visibility("default"))) const struct gpu_module shakedown_gpu_module = {
    .version = SHAKEDOWN_VERSION,
    .sizes = GPU_CONTRACT_SIZES,
    .survey = cuda_survey,
    .take = cuda_take,
    .fill_tables = fill_tables,
    .free_bytes = cuda_free_bytes,
    .description = cuda_description,
};
