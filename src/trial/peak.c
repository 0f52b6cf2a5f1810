/* The peak of a rank's CPUs in a trial: which kernel measures it, and when it is measured again. */
#include "system.h"

#include "backend/blas.h"
#include "comm.h"
#include "machine/arm.h"

#include <math.h>

/* A BLAS picks its own kernel, so its peak is that of the widest one that it is allowed. Plain C
 * has no peak, and stands for units that no native kernel can measure. */
static enum isa isa_of_peak(const struct trial_spec *spec, const struct worker *worker)
{
    if (spec->backend == BACKEND_NATIVE)
        return system_isa(spec, worker->isa);
    return cpu_needs_blas() ? ISA_C : system_isa(spec, cpu_widest_isa());
}

/* The clock depends on how many cores are busy, and drifts, so the peak is measured again for all
 * but tiny trials. Threads that share a CPU would each claim the whole of it. */
double system_cpu_peak_gflops(const struct system *system, const struct trial_spec *spec,
                              struct worker *worker)
{
    const double tiny_flops_per_rank = 1e9;
    int ranks = spec->p * spec->q;
    enum isa isa = isa_of_peak(spec, worker);
    bool stale = worker->peak_ranks != ranks || worker->peak_isa != isa ||
                 worker->peak_precision != spec->precision ||
                 linpack_flops(spec->n) > tiny_flops_per_rank * ranks;
    if (!comm_all(!stale, system->grid->all)) {
        worker->peak_gflops =
            worker->placement->crowded
                ? NAN
                : team_peak_gflops(system->team, precision_kernel(isa, spec->precision));
        worker->peak_ranks = ranks;
        worker->peak_isa = isa;
        worker->peak_precision = spec->precision;
    }
    return worker->peak_gflops;
}

/* A probe on a core that another thread shares would get an unknown part of that core. A probe that
 * is wider than the BLAS's kernel would change the clock, and slow the solve. That cannot happen on
 * Arm, where no kernel is narrower than NEON. */
const struct kernel *system_probe_kernel(const struct trial_spec *spec, const struct worker *worker)
{
    enum isa isa = isa_of_peak(spec, worker);
    const char *name;
    if (spec->backend == BACKEND_CUDA || worker->placement->crowded ||
        worker->placement->shares_cores ||
        (spec->backend == BACKEND_BLAS && isa != ISA_NEON && blas_level(&name) != isa))
        return NULL;
    const struct kernel *kernel = precision_kernel(isa, spec->precision);
    return kernel->fma_peak ? kernel : NULL;
}
