#include "ceiling.h"

#include "backend.h"
#include "comm.h"
#include "command.h"
#include "early.h"
#include "monitor.h"
#include "signals.h"

#include <dlfcn.h>
#include <string.h>

/* What this process did before it had a launch. The libraries stay at the narrowest level. */
static struct {
    enum isa level;
    struct error failure;
} held;

/* ---- Before MPI starts ---- */

static void hold_libraries(const struct options *options)
{
    enum isa narrowest = options_narrowest_ceiling(options);
    if (narrowest == NO_CEILING || narrowest > cpu_widest_isa())
        return;
    held.level = narrowest;
    blas_hold(held.level);
    /* libc comes last, as it restarts the process: a UCX that MPI is linked to reads its setting
     * before main. */
    if (mpi_hold(held.level, early_mpi_maker(), &held.failure) && held.level < cpu_widest_isa())
        libc_hold(held.level, &held.failure);
}

void command_set_ceiling(const struct options *options)
{
    signals_hold();
    hold_libraries(options);
    signals_catch();
}

/* ---- Refusals ---- */

static bool host_has_levels(struct list ceilings, struct error *error)
{
    for (int64_t i = 0; i < ceilings.count; i++)
        if (!cpu_can_run("--isa", (enum isa)ceilings.values[i], error))
            return false;
    return true;
}

bool ceiling_check(const struct launch *launch, const struct options *options, struct error *error)
{
    char levels[NAME_SIZE] = "auto";
    for (int64_t i = 0, used = 0; i < options->ceilings.count; i++)
        used += sprintf(levels + used, "%s%s", i > 0 ? "," : "",
                        ceiling_name((enum isa)options->ceilings.values[i]));
    return early_same_everywhere(launch, "--isa", "SHAKEDOWN_ISA", levels, error) &&
           launch_all_ok(launch, host_has_levels(options->ceilings, error), error) &&
           launch_all_ok(launch, !*held.failure.text || fail(error, "%s", held.failure.text),
                         error);
}

/* ---- Reading each layer back ---- */

static void judge(struct layer_record *layer, enum isa found, const char *what)
{
    layer->status = found <= held.level ? LAYER_ENFORCED : LAYER_NOT_ENFORCED;
    fail(&layer->evidence, "%s %s", what, isa_names[found]);
}

/* The kernels follow each trial's ceiling; the rest is as wide as CFLAGS made it. */
static void read_program(struct layer_record *layer)
{
#if defined(__AVX512F__)
    judge(layer, ISA_AVX512, "all of this program was compiled for");
#elif defined(__AVX2__) || defined(__FMA__)
    judge(layer, ISA_AVX2, "all of this program was compiled for");
#elif defined(__AVX__)
    judge(layer, ISA_AVX, "all of this program was compiled for");
#else
    judge(layer, ISA_SSE42, "outside its kernels, this program needs at most");
#endif
}

static void read_libc(struct layer_record *layer)
{
    if (libc_built_isa() > held.level) {
        judge(layer, libc_built_isa(), "glibc itself was compiled for");
    } else if (libc_chosen_isa() != ISA_UNKNOWN) {
        judge(layer, libc_chosen_isa(), "glibc chooses its routines for");
    } else {
        layer->status = LAYER_UNKNOWN;
        fail(&layer->evidence, "glibc before 2.34 does not say which routines it chose");
    }
}

/* These copy in code of their own, which may have been compiled for any level. */
static const char *loaded_transport_library(void)
{
    static const char *const names[] = {"libucp.so.0", "libfabric.so.1", "libpsm2.so.2"};
    for (int64_t i = 0; i < COUNT_OF(names); i++) {
        void *library = dlopen(names[i], RTLD_LAZY | RTLD_NOLOAD);
        if (library) {
            dlclose(library);
            return names[i];
        }
    }
    return NULL;
}

static void read_mpi(struct layer_record *layer)
{
    enum mpi_maker maker = early_mpi_maker();
    const char *name = maker == MADE_BY_OPEN_MPI ? "op" : MPICH_WIDE_COPY;
    const char *transport = loaded_transport_library(); /* first: MPI_T loads every plug-in */
    struct error value;
    layer->status = LAYER_UNKNOWN;
    if ((maker != MADE_BY_OPEN_MPI && maker != MADE_BY_MPICH) || !early_mpi_value(name, &value))
        fail(&layer->evidence, "this MPI library does not say which instructions it uses");
    else if (maker == MADE_BY_OPEN_MPI ? components_allow(value.text, "avx")
                                       : strcmp(value.text, "0") != 0)
        layer->status = LAYER_NOT_ENFORCED;
    else if (transport)
        fail(&layer->evidence, "MPI has loaded %s, which does not say which instructions it uses",
             transport);
    else
        layer->status = LAYER_ENFORCED;
    if (layer->status != LAYER_UNKNOWN)
        fail(&layer->evidence, "MPI's variable %s is '%s'", name, value.text);
}

static bool read_layers(struct layer_record layers[LAYER_COUNT], struct error *error)
{
    if (held.level == cpu_widest_isa()) {
        for (int i = 0; i < LAYER_COUNT; i++)
            if (i != LAYER_BLAS || blas_file())
                judge(&layers[i], held.level, "the processor has nothing wider than");
        return true;
    }
    read_program(&layers[LAYER_PROGRAM]);
    read_libc(&layers[LAYER_LIBC]);
    read_mpi(&layers[LAYER_MPI]);
    return !blas_file() || blas_read_ceiling(&layers[LAYER_BLAS], error);
}

static void keep_worst(const struct launch *launch, struct layer_record *layer)
{
    int worst = layer->status;
    comm_allreduce(&worst, 1, MPI_INT, MPI_MAX, launch->world);
    bool is_worst = (int)layer->status == worst;
    layer->status = (enum layer_status)worst;
    layer->ranks = is_worst;
    comm_allreduce(&layer->ranks, 1, MPI_INT, MPI_SUM, launch->world);
    launch_all_ok(launch, !is_worst, &layer->evidence);
}

bool ceiling_open(struct launch *launch, const struct options *options, struct error *error)
{
    struct ceiling_record *ceiling = &launch->ceiling;
    ceiling->isa = held.level;
    if (held.level == NO_CEILING)
        return true;
    if (!launch_all_ok(launch, read_layers(ceiling->layers, error), error))
        return false;
    for (int i = 0; i < LAYER_COUNT; i++)
        keep_worst(launch, &ceiling->layers[i]);

    bool wanted = options->isa_audit;
    comm_broadcast(&wanted, sizeof wanted, 0, launch->world);
    ceiling->audited = wanted && audit_open(error);
    if (ceiling->audited)
        audit_watch(held.level);
    return launch_all_ok(launch, ceiling->audited == wanted, error);
}

/* ---- The audit ---- */

struct trial_record ceiling_run_trial(const struct launch *launch, MPI_Comm comm,
                                      const struct trial_spec *spec, struct worker *worker)
{
    if (!launch->ceiling.audited)
        return trial_run(comm, spec, worker);
    audit_watch(spec->ceiling);
    struct trial_record record = trial_run(comm, spec, worker);
    uintptr_t asked_for =
        exceeds_ceiling(spec) ? (uintptr_t)kernel_for(spec->shm_isa)->window_copy : 0;
    record.audit = allocate(1, sizeof *record.audit);
    audit_collect(asked_for, launch->host_name, record.audit, comm);
    return record;
}

void ceiling_close(const struct launch *launch)
{
    if (launch->ceiling.audited)
        audit_close();
}
