/* The stages of one trial, and the record that they fill. */
#include "live.h"
#include "system.h"

#include "backend/pages.h"
#include "comm/stop.h"
#include "monitor.h"
#include "trial/work.h"

#include <math.h>
#include <time.h>

struct trial {
    struct worker *worker;
    const struct offload *offload; /* NULL on the CPU */
    struct grid grid;
    int rank;
    struct system system;
    struct trial_record record;
    struct rank_record mine;
    struct monitor *monitor;
    double share_done;
};

static double max_over_ranks(const struct trial *trial, double value)
{
    comm_allreduce(&value, 1, MPI_DOUBLE, MPI_MAX, trial->grid.all);
    return value;
}

static enum isa min_isa_over_ranks(const struct trial *trial, enum isa isa)
{
    return (enum isa)(-max_over_ranks(trial, -(double)isa));
}

static void measure_peak(struct trial *trial)
{
    trial->mine.peak_gflops = trial->record.peak_gflops =
        trial->offload ? trial->offload->peak_gflops(trial->record.spec.precision)
                       : system_cpu_peak_gflops(&trial->system, &trial->record.spec, trial->worker);
    comm_allreduce(&trial->record.peak_gflops, 1, MPI_DOUBLE, MPI_SUM, trial->grid.all);
}

static void record_fault(struct trial *trial, const struct fault *fault)
{
    trial->record.fault = *fault;
    for (int i = 0; i < fault->culprit_count; i++) {
        struct culprit *culprit = &trial->record.fault.culprits[i];
        snprintf(culprit->host, sizeof culprit->host, "%s", trial->worker->host);
        comm_broadcast(culprit->host, sizeof culprit->host, culprit->rank, trial->grid.all);
    }
}

/* A GPU's libraries load each kernel when it is first used. That takes longer than a small solve,
 * and may wait for all other work. A sample of a few steps needs no warm-up, because it does not
 * time its first step. */
static bool warm_up_and_generate(struct trial *trial, double *warm_seconds)
{
    enum { EVERY_STEP_BELOW = 8192 };
    const struct sampling *sampling = trial->worker->sampling;
    double start = clock_seconds();
    bool needed = trial->offload && !(sampling && sampling->steps > 0);
    bool warm = !needed || system_warm_up(&trial->system, EVERY_STEP_BELOW);
    *warm_seconds = clock_seconds() - start;
    return warm && system_generate(&trial->system);
}

/* Finds the share of the solve that was done, and replaces this rank's rates in the timeline by
 * those of all ranks together. */
static void sum_work(struct trial *trial, double update_flops, bool stopped)
{
    struct trial_record *record = &trial->record;
    struct timeline *timeline = &record->timeline;
    double sums[1 + SERIES_POINTS] = {update_flops};
    for (int point = 0; point < timeline->points; point++)
        sums[1 + point] = isnan(timeline->gflops[point]) ? 0 : timeline->gflops[point];
    comm_allreduce(sums, 1 + timeline->points, MPI_DOUBLE, MPI_SUM, trial->grid.all);
    trial->share_done = stopped ? share_of_updates(&record->spec, sums[0]) : 1;
    timeline_fill(timeline, sums + 1, trial->share_done * linpack_flops(record->spec.n),
                  record->seconds);
}

/* Collecting the timers and the traffic also resets them. */
static void open_measurements(struct trial *trial)
{
    const struct trial_spec *spec = &trial->record.spec;
    struct system *system = &trial->system;
    trial->monitor = monitor_open(system->team,
                                  (struct monitor_request){trial->rank, trial->worker->sensor_root,
                                                           system_probe_kernel(spec, trial->worker),
                                                           trial->offload, system->device});
    system->live = live_open(system, spec, trial->worker, trial->monitor);
    team_collect_seconds(system->team, trial->mine.seconds);
    comm_collect_traffic(trial->mine.sent);
    if (trial->offload)
        trial->offload->watch_begin(system->device);
}

/* The record must have its `seconds`. A rank's wait is the time that no other phase took. */
static void record_measurements(struct trial *trial, bool stopped)
{
    struct trial_record *record = &trial->record;
    struct rank_record *mine = &trial->mine;
    monitor_record(trial->monitor, record, mine);
    double update_flops = monitor_update_flops(trial->monitor);
    sum_work(trial, update_flops, stopped);
    record->gflops =
        record->spec.n > 0 ? 1e-9 * linpack_flops(record->spec.n) / record->seconds : 0;

    team_collect_seconds(trial->system.team, mine->seconds);
    comm_collect_traffic(mine->sent);
    if (trial->offload)
        trial->offload->watch_end(trial->system.device, mine);
    double busy = 0;
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        busy += mine->seconds[phase];
    mine->seconds[PHASE_WAIT] = isnan(busy) ? NAN : fmax(record->seconds - busy, 0);
    mine->update_gflops =
        update_flops > 0 ? 1e-9 * update_flops / mine->seconds[PHASE_UPDATE] : NAN;
}

static struct lu_result timed_solve(struct trial *trial)
{
    struct trial_record *record = &trial->record;
    halt_open(trial->grid.all);
    comm_begin_activity(ACTIVITY_FACTORISE);
    open_measurements(trial);

    /* A rank may fall asleep in the first barrier; by the second, all are awake. */
    comm_barrier(trial->grid.all);
    record->started = time(NULL);
    monitor_ready(trial->monitor);
    comm_barrier(trial->grid.all);
    monitor_start(trial->monitor);
    double start = clock_seconds();
    live_start(trial->system.live, start, record->started);
    struct preview *preview = trial->worker->preview;
    struct lu_result result = preview ? system_preview(&trial->system, preview)
                                      : system_solve(&trial->system, (struct lu_observer){0});
    double seconds = clock_seconds() - start;
    monitor_stop(trial->monitor);

    halt_close();
    live_close(trial->system.live);
    trial->system.live = NULL;
    record->seconds = max_over_ranks(trial, seconds);
    record->ended = time(NULL); /* before the sensors are read, which can take seconds */
    record_measurements(trial, result.stopped);
    return result;
}

/* A rank's neighbours on its host may all be spare. */
static enum shm shm_in_force(const struct trial *trial)
{
    const struct trial_spec *spec = &trial->record.spec;
    if (spec->shm == SHM_WINDOW)
        return window_is_open() ? SHM_WINDOW : SHM_NONE;
    int host_ranks;
    MPI_Comm host = comm_split(trial->grid.all, trial->worker->host_index, 0);
    MPI_Comm_size(host, &host_ranks);
    MPI_Comm_free(&host);
    return host_ranks == 1 ? SHM_NONE : trial->worker->shm;
}

/* The transport of the ranks that share a host, or SHM_MIXED if the hosts differ. */
static enum shm common_shm(const struct trial_record *record)
{
    enum shm common = SHM_NONE;
    for (int rank = 0; rank < record->rank_count && common != SHM_AUTO; rank++) {
        enum shm shm = record->ranks[rank].shm;
        if (shm != SHM_NONE && shm != common)
            common = common == SHM_NONE || shm == SHM_AUTO ? shm : SHM_MIXED;
    }
    return common;
}

static void describe_rank(struct trial *trial)
{
    struct trial_record *record = &trial->record;
    struct rank_record *mine = &trial->mine;
    mine->rank = trial->rank;
    mine->threads = team_size(trial->system.team);
    snprintf(mine->host, sizeof mine->host, "%s", trial->worker->host);
    snprintf(mine->cpus, sizeof mine->cpus, "%s", trial->worker->placement->cpus);
    snprintf(mine->kernel, sizeof mine->kernel, "%s",
             trial->system.shape.backend->kernel_name(trial->system.device));

    mine->shm = shm_in_force(trial);
    if (max_over_ranks(trial, window_is_open()) > 0)
        record->shm_isa = min_isa_over_ranks(trial, system_copy_isa(&record->spec, trial->worker));
    record->threads = (int)max_over_ranks(trial, mine->threads);
    if (record->spec.backend == BACKEND_NATIVE)
        record->isa = min_isa_over_ranks(trial, system_isa(&record->spec, trial->worker->isa));
    else if (record->spec.backend == BACKEND_BLAS && record->spec.ceiling != NO_CEILING)
        record->isa = record->spec.ceiling;
}

/* The records of a large job take hundreds of megabytes, so the matrix must be freed first. */
static void gather_ranks(struct trial *trial)
{
    struct trial_record *record = &trial->record;
    if (trial->rank == 0) {
        record->rank_count = record->spec.p * record->spec.q;
        record->ranks = allocate(record->rank_count, sizeof *record->ranks);
    }
    comm_gather(&trial->mine, sizeof trial->mine, record->ranks, 0, trial->grid.all);
    monitor_close(trial->monitor, record, trial->grid.all);
    record->shm = common_shm(record);
}

/* What was measured of the ranks is kept, but nothing that could pass for a result. */
static void mark_stopped(struct trial *trial)
{
    struct trial_record *record = &trial->record;
    if (trial->monitor)
        record->partial = (struct partial){record->seconds, trial->share_done};
    else
        record->generate_seconds = NAN;
    record->status = TRIAL_STOPPED;
    record->seconds = record->gflops = record->check_seconds = NAN;
    record->norms = (struct norms){NAN, NAN, NAN, NAN, NAN, NAN};
    record->refinement = (struct refinement){-1, NAN, NAN};
    const char *cause = stop_cause();
    if (record->fault.cause != FAULT_NONE)
        record->reason = text_printf("the guard found a fault");
    else
        record->reason = comm_first_text(text_printf("%s", cause ? cause : ""), trial->grid.all);
}

/* Returns false if the trial was stopped. */
static bool solve_and_check(struct trial *trial)
{
    struct trial_record *record = &trial->record;
    const struct lu_shape *shape = &trial->system.shape;
    trial->mine.pages = matrix_pages(shape->backend, trial->system.device, shape->matrix.local);
    measure_peak(trial);
    struct lu_result result = timed_solve(trial);

    comm_begin_activity(ACTIVITY_CHECK);
    if (trial->offload && !result.stopped)
        trial->offload->repeat_peak(trial->system.shape.matrix.local, record->spec.nb,
                                    record->spec.precision, &trial->mine.gpu);
    double start = clock_seconds();
    record_fault(trial, &result.fault);
    if (result.stopped || result.fault.cause != FAULT_NONE)
        record->status = TRIAL_STOPPED;
    else
        system_verify(&trial->system, &result, record);
    if (record->spec.threshold > 0)
        record->check_seconds = max_over_ranks(trial, clock_seconds() - start);
    if (record->status != TRIAL_STOPPED)
        system_digest(&trial->system, result.x, record);
    describe_rank(trial);
    return record->status != TRIAL_STOPPED;
}

static void run_stages(struct team *team, void *context)
{
    struct trial *trial = context;
    struct trial_record *record = &trial->record;
    struct system *system = &trial->system;
    struct sampling *sampling = trial->worker->sampling;
    comm_begin_activity(ACTIVITY_GENERATE);
    /* A GPU measures its peak on the first call, and needs room that the matrix will take. */
    if (trial->offload && !sampling)
        trial->offload->peak_gflops(record->spec.precision);
    double start = clock_seconds(), warm_seconds = 0;
    bool stopped = false;
    if (system_open(system, &record->spec, &trial->grid, team, trial->worker, &record->reason)) {
        bool generated = warm_up_and_generate(trial, &warm_seconds);
        record->generate_seconds = max_over_ranks(trial, clock_seconds() - start - warm_seconds);
        if (generated && sampling && system_sample(system, sampling, &record->seconds))
            record->status = TRIAL_UNCHECKED;
        else
            stopped = !generated || sampling || !solve_and_check(trial);
    }
    system_close(system);
    if (stopped)
        mark_stopped(trial);
    if (trial->monitor)
        gather_ranks(trial);
}

static bool join_grid(struct trial *trial, MPI_Comm comm)
{
    comm_blocking_begin(comm);
    bool member = grid_open(comm, &trial->record.spec, &trial->grid);
    comm_blocking_end();
    return member;
}

static bool choose_gpu_method(struct trial_spec *spec, struct text *error)
{
    static const enum gpu_panel panels[PANEL_METHODS] = {[PANEL_FETCHED] = GPU_PANEL_HOST,
                                                         [PANEL_BY_GETRF] = GPU_PANEL_CUSOLVER,
                                                         [PANEL_ON_DEVICE] = GPU_PANEL_DEVICE};
    if (spec->backend != BACKEND_CUDA)
        return true;
    if (spec->gpu.transfer == GPU_TRANSFER_AUTO)
        spec->gpu.transfer = GPU_TRANSFER_STAGED;
    enum gpu_panel panel = panels[panel_method_of(spec)];
    if (spec->gpu.panel == GPU_PANEL_CUSOLVER && panel != GPU_PANEL_CUSOLVER &&
        !is_mixed(spec->precision))
        return fail(error, "--gpu-panel cusolver needs P = 1, and N x NB below 2^31");
    if (spec->gpu.panel != GPU_PANEL_AUTO && panel != spec->gpu.panel)
        return fail(error, "--gpu-panel %s needs (N / P + 2 NB) x NB below 2^31",
                    gpu_panel_names[spec->gpu.panel]);
    spec->gpu.panel = panel;
    return true;
}

/* Every rank gets the figures of rank 0, and keeps its own pointers. */
static struct trial_record broadcast_record(struct trial_record mine, MPI_Comm comm)
{
    struct trial_record record = mine;
    comm_broadcast(&record, sizeof record, 0, comm);
    record.rank_count = mine.rank_count, record.ranks = mine.ranks;
    record.cores = mine.cores, record.audit = mine.audit;
    return record;
}

static struct trial_record run(MPI_Comm comm, const struct trial_spec *spec, struct worker *worker)
{
    struct trial trial = {.worker = worker, .record = record_blank(spec, TRIAL_SKIPPED)};
    /* Hosts may differ in what `auto` means, and a trial's panels must have one form. */
    int backend = trial_backend(spec->backend);
    comm_allreduce(&backend, 1, MPI_INT, MPI_MAX, comm);
    trial.record.spec.backend = (enum backend_kind)backend;
    bool ready = choose_gpu_method(&trial.record.spec, &trial.record.reason) &&
                 trial_has_precision(&trial.record.spec, worker, &trial.record.reason) &&
                 (!spec->guard || !is_mixed(spec->precision) ||
                  fail(&trial.record.reason, "the guard works only in fp64"));

    MPI_Comm_rank(comm, &trial.rank);
    if (comm_all_ok(ready, &trial.record.reason, comm) && join_grid(&trial, comm)) {
        struct placement placement = *worker->placement;
        /* Only the leader has work if the device factorises the panels. */
        if (trial.record.spec.backend == BACKEND_CUDA &&
            trial.record.spec.gpu.panel != GPU_PANEL_HOST)
            placement.threads = placement.groups = 1;
        trial.offload = backend_for(trial.record.spec.backend)->offload;
        team_run(&placement, run_stages, &trial);
        grid_close(&trial.grid);
    }
    comm_begin_activity(ACTIVITY_IDLE);
    return broadcast_record(trial.record, comm);
}

const struct scalar_trials FOR_SCALAR(trials) = {backend_for, system_bytes, system_gpu_bytes, run};
