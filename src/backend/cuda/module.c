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

static void pack_panel(const struct device *device, struct view from, struct packed_panel to)
{
    device->kernel->pack_panel(from, to);
}

static struct amax eliminate(const struct device *device, struct packed_panel a,
                             const struct elimination *step)
{
    return device->kernel->eliminate(a, step);
}

static void panel_trsm(const struct device *device, struct view a, struct span rows,
                       struct span columns, int64_t from)
{
    device->kernel->panel_trsm(a, rows, columns, from);
}

static void checksum_on_host(const struct device *device, struct view a, const double *weights,
                             struct row_checksum *sums)
{
    device->kernel->checksum_rows(a, weights, sums);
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
    backend->residual_sums = cuda_residual_sums;
    backend->gather = cuda_gather;
    backend->update = cuda_update;
    backend->gemv = cuda_gemv;
    backend->checksum_rows = cuda_checksum_rows;
    backend->checksum_panel = cuda_checksum_panel;
    backend->checksum_on_host = checksum_on_host;
    backend->finished = cuda_finished;
    backend->help = help;
    backend->copy = cuda_copy;
    backend->pack_panel = pack_panel;
    backend->eliminate = eliminate;
    backend->panel_trsm = panel_trsm;

    offload->mirror = cuda_mirror;
    offload->unmirror = cuda_unmirror;
    offload->upload_panel = cuda_upload_panel;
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
