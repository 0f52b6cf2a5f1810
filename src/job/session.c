#include "job/session.h"

#include "backend/blas.h"
#include "comm/stop.h"
#include "isa/default.h"
#include "isa/output.h"
#include "job/crash.h"
#include "job/gpu_paths.h"
#include "job/launcher.h"
#include "job/progress_writer.h"
#include "kernel.h"
#include "output/lines.h"
#include "shm.h"
#include "watchdog.h"

#include <math.h>
#include <stdatomic.h>
#include <time.h>
#include <unistd.h>

/* ---- The watchdog ---- */

/* For the rank that is about to end the job, whichever that is. */
static void take_over_outputs(struct session *session)
{
    static atomic_flag taken = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&taken))
        for (;;) /* another thread is ending the job */
            pause();
    progress_writer_end_records();
    if (session->launch.rank != 0 || !session->writing)
        outputs_open_backup(&session->outputs, session->launch.id,
                            session->writing && *session->results_file ? session->results_file
                                                                       : NULL);
    session->outputs.no_polling = true;
    /* During the GPUs' tests, the setup record is still waiting for their outcome. */
    if (session->launch.rank == 0 && session->writing && *gpu_paths_advice())
        session_write_setup(session, session->options->file);
}

static void write_advice(void)
{
    if (!*gpu_paths_advice())
        return;
    error_printf(stderr, "%s", gpu_paths_advice());
    crash_advice_close(); /* or MPI_Abort could have it said again */
}

static enum exit_status report_fault(void *context, const struct fault *fault,
                                     enum exit_status status)
{
    struct session *session = context;
    take_over_outputs(session);
    session_write_fault(session, fault);
    write_advice();
    if (session->on_fatal_fault)
        status = worse_status(status, session->on_fatal_fault(session->context, fault));
    outputs_append(&session->outputs, end_json_line(status));
    outputs_flush(&session->outputs);
    return status;
}

static void start_watchdog(struct session *session)
{
    const struct launch *launch = &session->launch;
    double limit = session->options->dry_run ? 0 : options_watchdog_seconds(session->options);
    if (limit != 0)
        watchdog_open((struct watchdog_request){.hosts = &launch->hosts,
                                                .backup_root = launch->backup_root,
                                                .limit_seconds = limit,
                                                .failures = &session->tally.failed,
                                                .report = report_fault,
                                                .context = session});
}

/* ---- A GPU in trouble ---- */

static struct session *running;

static void warn(const struct text *cause)
{
    warning_printf(stderr, "host %s: %s", running->launch.hosts.name, cause->text);
}

static enum exit_status write_own_end(void)
{
    enum exit_status status = running->tally.failed > 0 ? EXIT_WRONG : EXIT_CUT_SHORT;
    take_over_outputs(running);
    write_advice();
    outputs_append(&running->outputs, end_json_line(status));
    return status;
}

/* The other ranks are waiting for this one, and rank 0 has flushed every finished trial. Rank 0 is
 * asked to end the job, since only it is sure to reach the results file. */
static void abort_job(const struct text *cause)
{
    error_printf(stderr, "host %s: %s", running->launch.hosts.name, cause->text);
    watchdog_report_lost_gpu();
    MPI_Abort(running->launch.world, write_own_end());
}

static void exit_rank(const struct text *cause)
{
    error_printf(stderr, "host %s: %s", running->launch.hosts.name, cause->text);
    _exit(write_own_end());
}

/* A test at start-up that is past its limit has as little time left as a job after a signal. */
static bool is_stopping(void)
{
    return stop_is_requested() || gpu_paths_test_is_late();
}

/* ---- The session ---- */

bool session_open(struct session *session, const struct options *options, struct text *error)
{
    *session = (struct session){.options = options};
    struct launch *launch = &session->launch;
    launch_open(launch);
    start_watchdog(session);
    if (!launch_place(launch, options->placement, error))
        return false;
    stop_open(launch->world, launch->hosts.name);
    /* The variables are read now, because loading a BLAS overrides some of them. */
    session->unused_variables = comm_first_text(
        unused_variables(environ, options, launch->placement.threads), launch->world);
    running = session;
    struct gpu_hooks hooks = {abort_job, warn, comm_await_device, is_stopping, exit_rank};
    return gpus_open(launch, options, hooks, error) &&
           (options->command == COMMAND_ACCEPT || gpu_paths_test(launch, options, error));
}

bool session_open_connected(struct session *session, const struct options *options,
                            struct text *error)
{
    return session_open(session, options, error) && launch_is_connected(&session->launch, error);
}

void session_refuse(const struct session *session, const struct text *error)
{
    const struct launch *launch = &session->launch;
    if (launch->started_ranks > launch->ranks ? launcher_is_first() : launch->rank == 0)
        error_printf(stderr, "%s", error->text);
}

static bool make_worker(struct session *session, struct text *error)
{
    const struct launch *launch = &session->launch;
    enum isa kernel = session->options->kernel;
    session->worker = (struct worker){.placement = &launch->placement,
                                      .isa = kernel == ISA_UNKNOWN ? cpu_widest_isa() : kernel,
                                      .host = launch->hosts.name,
                                      .host_index = launch->hosts.index,
                                      .sensor_root = launch->hosts.local_rank == 0 ? "" : NULL};
    return hosts_all_ok(&launch->hosts, cpu_can_run("--kernel", session->worker.isa, error), error);
}

/* The list may come from the sweep, which only rank 0 has. */
static bool load_backends(const struct session *session, struct list backends, struct text *error)
{
    bool wanted[BACKEND_COUNT] = {false};
    for (int64_t i = 0; i < backends.count; i++)
        wanted[trial_backend((enum backend_kind)backends.values[i])] = true;
    comm_broadcast(wanted, sizeof wanted, 0, session->launch.world);

    bool ok = true;
    for (enum backend_kind kind = 0; ok && kind < BACKEND_COUNT; kind++)
        ok = !wanted[kind] || trial_prepare_backend(kind, &session->worker, error);
    return hosts_all_ok(&session->launch.hosts, ok, error);
}

bool session_prepare(struct session *session, struct list backends, struct text *error)
{
    struct launch *launch = &session->launch;
    const struct options *options = session->options;
    if (options->blas)
        blas_choose(options->blas);
    bool ok = isa_check(&launch->hosts, options, error) && make_worker(session, error) &&
              shm_confirm(&launch->hosts, options, &session->worker.shm, error) &&
              load_backends(session, backends, error) &&
              isa_open(&launch->hosts, options, &launch->ceiling, error);
    if (!ok && options->isa_from_mkl && strstr(error->text, "--isa"))
        text_append(error, " (--isa comes from MKL_ENABLE_INSTRUCTIONS; --isa auto lifts it)");
    return ok;
}

bool session_has_precision(const struct session *session, struct trial_spec spec,
                           struct text *error)
{
    comm_broadcast(&spec, sizeof spec, 0, session->launch.world);
    spec.backend = trial_backend(spec.backend);
    return comm_all_ok(trial_has_precision(&spec, &session->worker, error), error,
                       session->launch.world);
}

bool session_open_outputs(struct session *session, struct output_request request,
                          struct text *error)
{
    const struct launch *launch = &session->launch;
    if (!comm_all_ok(launch->rank != 0 ||
                         outputs_open(&session->outputs, launch->id, request, error),
                     error, launch->world))
        return false;
    if (launch->rank == 0)
        outputs_locate_results(&session->outputs, session->results_file);
    comm_broadcast(session->results_file, PATH_MAX, 0, launch->world);
    session->writing = true;
    crash_report_open(launch, session->results_file);
    comm_begin_activity(ACTIVITY_IDLE);
    return true;
}

struct setup_record session_write_setup(struct session *session, const char *input)
{
    const struct launch *launch = &session->launch;
    struct setup_record setup = {.started = time(NULL),
                                 .command_line = session->options->command_line,
                                 .environment = environ,
                                 .input = input,
                                 .mpi = launch->mpi_version,
                                 .blas = blas_description(),
                                 .blas_file = blas_file(),
                                 .ranks = launch->ranks,
                                 .min_threads = launch->min_threads,
                                 .max_threads = launch->max_threads,
                                 .host_count = launch->hosts.count,
                                 .hosts = launch->host_records,
                                 .first_host_cpus = launch->first_host_cpus,
                                 .placement_note = launch->placement_note.text,
                                 .backend_choice = launch->gpus.choice.text,
                                 .ceiling = launch->ceiling,
                                 .rpeak_gflops = session->options->rpeak_gflops,
                                 .gpus = launch->gpus.uses,
                                 .gpu_paths = launch->gpus.paths.text,
                                 .cuda = launch->gpus.taken ? gpu_description() : NULL};
    outputs_append_long(&session->outputs, setup_line(&setup));
    return setup;
}

void session_write_variables(const struct session *session)
{
    if (*session->unused_variables.text)
        warning_printf(stderr, "%s", session->unused_variables.text);
    write_isa_default(session->options->quiet ? NULL : session->outputs.stream, session->options);
}

void session_write_warnings(const struct session *session, int64_t grid_ranks)
{
    const struct launch *launch = &session->launch;
    if (*launch->hosts.warning.text)
        warning_printf(stderr, "%s", launch->hosts.warning.text);
    launch_write_warnings(launch);
    if (simd_kernels_are_unoptimised())
        warning_printf(stderr, "this program was built without optimisation, so it is slow and the "
                               "processor's peak is unknown; build it with -O2 in CFLAGS");
    gpus_write_warnings(launch, grid_ranks);
    print_ceiling_warnings(stderr, &launch->ceiling);
}

void session_write_opening(struct session *session, int64_t grid_ranks)
{
    struct setup_record setup = session_write_setup(session, session->options->file);
    session_write_warnings(session, grid_ranks);
    if (!session->options->quiet)
        print_setup_notes(session->outputs.stream, &setup);
    session_write_variables(session);
    outputs_flush(&session->outputs);
}

void session_show_progress(struct session *session, struct progress *progress)
{
    session->progress = progress;
}

/* The stamps are those of the first rank of `comm`. */
static void compare_clocks(const struct session *session, MPI_Comm comm,
                           const struct trial_record *record)
{
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    struct text warning =
        clock_disagreement(record->seconds, (double)(record->ended - record->started));
    if (rank == 0 && *warning.text)
        warning_printf(stderr, "host %s: %s: %s", session->launch.hosts.name,
                       trial_label(&record->spec).text, warning.text);
}

/* `accept` solves on each host again and again, and leaves those solves' pages to its verdict. */
static void warn_of_pages(const struct session *session, MPI_Comm comm,
                          const struct trial_record *record)
{
    const struct launch *launch = &session->launch;
    if (launch->rank != 0 ||
        (comm != launch->world && record->rank_count <= launch->hosts.local_size))
        return;
    struct text warning = pages_warning(record->ranks, record->rank_count);
    if (*warning.text)
        warning_printf(stderr, "%s: the score may be low: %s", trial_label(&record->spec).text,
                       warning.text);
}

struct trial_record session_run_trial(struct session *session, MPI_Comm comm,
                                      const struct trial_spec *spec)
{
    struct progress *lines = session->options->quiet ? NULL : session->progress;
    struct progress_writer *writer =
        session->progress ? progress_writer_open(&session->outputs, lines) : NULL;
    session->worker.progress = writer ? progress_writer_post : NULL;
    session->worker.context = writer;
    struct trial_record record =
        isa_run_trial(&session->launch.ceiling, comm, spec, &session->worker);
    session->worker.progress = NULL;
    progress_writer_close(writer);
    compare_clocks(session, comm, &record);
    warn_of_pages(session, comm, &record);
    tally_add(&session->tally, &record);
    session->breached |= record.audit && record.audit->breaches > 0;
    return record;
}

void session_write_fault(struct session *session, const struct fault *fault)
{
    if (fault->cause == FAULT_NONE)
        return;
    outputs_append(&session->outputs, fault_json_line(fault));
    print_fault(stderr, fault);
}

bool session_stop_requested(struct session *session)
{
    const char *cause = stop_cause();
    if (cause && !*session->stop.text)
        session->stop = text_printf("cut short by %s", cause);
    session->stop = comm_first_text(session->stop, session->launch.world);
    return *session->stop.text;
}

enum exit_status session_finish(struct session *session, enum exit_status status)
{
    crash_report_close();
    if (session->launch.rank == 0) {
        if (*session->stop.text)
            status = worse_status(status, EXIT_CUT_SHORT);
        status = outputs_close(&session->outputs, status);
        session->writing = false;
        if (*session->stop.text)
            error_printf(stderr, "%s", session->stop.text);
    }
    comm_broadcast(&status, sizeof status, 0, session->launch.world);
    session->writing = false;
    return status;
}

void session_close(struct session *session)
{
    stop_close();
    watchdog_close();
    isa_close(&session->launch.ceiling);
    launch_close(&session->launch);
}
