/* What the module exports. */
#include "module.h"

static const char *kernel_name(const struct device *device)
{
    (void)device;
    return "cublas";
}

/* The leader cannot help a GPU, and a GPU cannot drop what it has been given. */
static bool decline(struct device *device)
{
    (void)device;
    return false;
}

static void fill_tables(struct backend *backend, struct offload *offload)
{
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
    backend->finished = cuda_finished;
    backend->abandon = backend->help = decline;
    backend->copy = cuda_copy;
    backend->trsv = cuda_trsv;
    backend->mirror = cuda_mirror;
    backend->unmirror = cuda_unmirror;

    offload->upload_panel = cuda_upload_panel;
    offload->fetch = cuda_fetch;
    offload->getrf = cuda_getrf;
    offload->watch_begin = cuda_watch_begin;
    offload->watch_end = cuda_watch_end;
    offload->peak_gflops = cuda_peak_gflops;
    offload->repeat_peak = cuda_repeat_peak;
}

__attribute__((visibility("default"))) const struct gpu_module shakedown_gpu_module = {
    .version = SHAKEDOWN_VERSION,
    .contract = GPU_CONTRACT,
    .survey = cuda_survey,
    .take = cuda_take,
    .fill_tables = fill_tables,
    .free_bytes = cuda_free_bytes,
    .description = cuda_description,
};
