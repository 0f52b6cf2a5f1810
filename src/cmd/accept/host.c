#include "cmd/accept/host.h"

void host_describe(struct host_verdict *host, const struct host_record *record)
{
    memcpy(host->name, record->name, sizeof host->name);
    memcpy(host->hardware.cpu_model, record->summary.cpu_model, NAME_SIZE);
    host->hardware.cores = record->summary.cores;
    host->hardware.memory_bytes = record->memory_bytes;
    host->sockets = record->summary.packages;
}

/* A BLAS on a processor with no native kernel still has vectors. */
double host_nominal_gflops(const struct host_verdict *host, enum isa isa,
                           const struct options *options)
{
    return cpu_nominal_gflops(isa == ISA_C && options->kernel != ISA_C ? ISA_AVX : isa,
                              min64(host->threads, host->hardware.cores));
}
