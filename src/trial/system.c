#include "system.h"

#include "base/arena.h"
#include "comm.h"
#include "live.h"

#include <math.h>

static bool can_factorise(const struct trial_spec *spec, const struct offload *offload,
                          enum gpu_panel panel)
{
    int64_t width = max64(min64(spec->nb, spec->n), 1);
    /* A rank may have a block more than its share, and has a copy of the diagonal block. */
    int64_t rows = spec->p == 1 ? spec->n : spec->n / spec->p + 2 * width;
    return gpu_allows_panel(&spec->gpu, panel) &&
           (rows + 3 * MR) * width <= offload->largest_operand;
}

enum panel_method panel_method_of(const struct trial_spec *spec)
{
    const struct offload *offload = backend_for(trial_backend(spec->backend))->offload;
    if (!offload)
        return PANEL_ON_HOST;
    if ((spec->p == 1 || is_mixed(spec->precision)) &&
        can_factorise(spec, offload, GPU_PANEL_CUSOLVER))
        return PANEL_BY_GETRF;
    return can_factorise(spec, offload, GPU_PANEL_DEVICE) ? PANEL_ON_DEVICE : PANEL_FETCHED;
}

struct lu_shape system_shape(const struct trial_spec *spec, struct position at, int threads,
                             int min_threads)
{
    int64_t tail = spec->backend == BACKEND_CUDA ? spec->gpu.settings[GPU_TAIL] : 0;
    return (struct lu_shape){matrix_share(spec->n, at),
                             spec->variant,
                             backend_for(trial_backend(spec->backend)),
                             threads,
                             min_threads,
                             spec->guard,
                             spec->gpu,
                             .tail_order = llround((double)tail * sqrt((double)spec->p * spec->q)),
                             .tail_nb = spec->gpu.settings[GPU_NARROW],
                             .panel_method = panel_method_of(spec),
                             .pivoting = is_mixed(spec->precision) ? PIVOT_NONE : PIVOT_PARTIAL,
                             .precision = spec->precision};
}

static const int64_t max_bytes = (INT64_C(1) << 60) - 1;

static int64_t device_bytes(const struct lu_shape *shape)
{
    return matrix_bytes(&shape->matrix) + shape->backend->device_bytes(lu_device_shape(shape));
}

int64_t system_bytes(const struct trial_spec *spec, int rank, int threads)
{
    if (rank >= spec->p * spec->q)
        return 0;
    struct lu_shape shape = system_shape(spec, position_of(spec, rank), threads, threads);
    struct view local = shape.matrix.local;
    /* The generator and the residual check allocate these vectors. */
    int64_t vectors = (5 * local.rows + 2 * local.columns) * 8;
    int64_t bytes =
        lu_bytes(&shape) + vectors + (shape.backend->offload ? 0 : device_bytes(&shape));
    if (is_mixed(spec->precision))
        bytes += mxp_bytes(&shape.matrix) + local.rows * (int64_t)sizeof(int64_t);
    if (spec->shm == SHM_WINDOW && spec->p * spec->q > 1)
        bytes += WINDOW_BYTES;
    return min64(bytes, max_bytes);
}

int64_t system_gpu_bytes(const struct trial_spec *spec, int rank)
{
    if (rank >= spec->p * spec->q)
        return 0;
    struct lu_shape shape = system_shape(spec, position_of(spec, rank), 1, 1);
    return shape.backend->offload ? min64(device_bytes(&shape) + lu_bytes(&shape), max_bytes) : 0;
}

enum isa system_copy_isa(const struct trial_spec *spec, const struct worker *worker)
{
    if (spec->shm_isa != ISA_UNKNOWN)
        return spec->shm_isa;
    return worker->copies_are_free ? worker->isa : system_isa(spec, worker->isa);
}

/* This lets AddressSanitizer see an overrun of a row into the padding before the next row. */
static void poison_padding(struct view a)
{
    for (int64_t i = 0; i < a.rows; i++)
        POISON(row_of(a, i) + a.columns, (a.stride - a.columns) * (int64_t)sizeof(scalar));
}

static bool refuse_memory(const struct system *system, const struct trial_spec *spec,
                          int64_t library_bytes, const char *host, struct text *error)
{
    const double mebibyte = 1 << 20;
    int rank;
    MPI_Comm_rank(system->grid->all, &rank);
    double host_bytes = (double)(system_bytes(spec, rank, team_size(system->team)) + library_bytes);
    if (system->shape.backend->offload)
        return fail(error, "rank %d on %s was refused %.1f MiB on its GPU or %.1f MiB on its host",
                    rank, host, (double)system_gpu_bytes(spec, rank) / mebibyte,
                    host_bytes / mebibyte);
    return fail(error, "rank %d on %s was refused %.1f MiB of memory; see ulimit -v", rank, host,
                host_bytes / mebibyte);
}

bool system_open(struct system *system, const struct trial_spec *spec, const struct grid *grid,
                 struct team *team, const struct worker *worker, struct text *error)
{
    int min_threads = team_size(team);
    comm_allreduce(&min_threads, 1, MPI_INT, MPI_MIN, grid->all);
    *system = (struct system){.grid = grid,
                              .team = team,
                              .cpu_signature = cpu_signature(),
                              .shape = system_shape(spec, grid->at, team_size(team), min_threads)};
    struct lu_shape *shape = &system->shape;
    shape->kernel = shape->backend->host_kernel(system_isa(spec, worker->isa));

    shape->matrix.local.data = shape->backend->allocate(matrix_bytes(&shape->matrix));
    if (shape->matrix.local.data && !shape->backend->offload)
        poison_padding(shape->matrix.local);
    if (shape->matrix.local.data)
        system->device =
            shape->backend->open(team, system_isa(spec, worker->isa), lu_device_shape(shape));
    if (system->device)
        system->lu = lu_open(shape, grid, team, system->device);
    bool mixed = is_mixed(spec->precision);
    if (system->lu)
        system->entries = (mixed ? shifted_entries : random_entries)(&shape->matrix);
    if (system->lu && mixed)
        system->mxp = mxp_open((struct mxp_problem){shape, grid, system->device, system->lu,
                                                    &system->entries, spec->threshold});
    int64_t refused_bytes =
        system->lu && shape->backend->reserve ? shape->backend->reserve(team) : 0;

    bool granted = system->lu && (system->mxp || !mixed) && refused_bytes == 0;
    return comm_all_ok(granted || refuse_memory(system, spec, refused_bytes, worker->host, error),
                       error, grid->all) &&
           (spec->shm != SHM_WINDOW ||
            window_open(grid->all, window_copy_for(system_copy_isa(spec, worker)), worker->host,
                        error));
}

void system_close(struct system *system)
{
    const struct lu_shape *shape = &system->shape;
    window_close();
    if (system->mxp)
        mxp_close(system->mxp);
    entries_free(&system->entries);
    if (system->lu)
        lu_close(system->lu);
    if (system->device)
        shape->backend->close(system->device);
    if (shape->matrix.local.data)
        shape->backend->release(shape->matrix.local.data, matrix_bytes(&shape->matrix));
}

static bool generate(const struct system *system, struct entries entries)
{
    const struct backend *backend = system->shape.backend;
    backend->generate(system->device, TRAILING_SLOT, entries, system->shape.matrix.local);
    return system_await(system);
}

bool system_generate(const struct system *system)
{
    return generate(system, system->entries);
}

/* Nothing may touch the real system before the clock starts, so the columns get other states. */
bool system_warm_up(struct system *system, int64_t order)
{
    struct entries other = system->entries;
    uint64_t *states = allocate(other.columns, sizeof *states);
    for (int64_t j = 0; j < other.columns; j++)
        states[j] = ~other.column_states[j];
    other.column_states = states;
    bool generated = generate(system, other);
    free(states);
    if (generated)
        lu_warm_up(system->lu, order);
    comm_begin_activity(ACTIVITY_GENERATE);
    return generated;
}

/* The rules count making the FP32 matrix as part of the solve. */
struct lu_result system_solve(const struct system *system, struct lu_observer observer)
{
    if (!system->mxp)
        return lu_solve(system->lu, observer);
    if (!system_generate(system))
        return (struct lu_result){.breakdown = -1, .stopped = true};
    live_begin_lu(system->live);
    return mxp_solve(system->mxp, observer);
}

bool system_await(const struct system *system)
{
    bool whole = lu_await_unless_stopped(system->shape.backend, system->device, TRAILING_SLOT);
    return comm_all(whole, system->grid->all);
}
