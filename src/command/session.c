#include "session.h"

#include "ceiling.h"
#include "comm/stop.h"
#include "launcher.h"
#include "monitor/watchdog.h"
#include "transport.h"

#include <math.h>
#include <unistd.h>

/* ---- The watchdog ---- */

static enum exit_status report_silence(void *context, const struct fault *fault,
                                       enum exit_status status)
{
    struct session *session = context;
    struct outputs *outputs = &session->outputs;
    if (session->launch.rank != 0 || !session->writing)
        outputs_stand_in(outputs,
                         session->writing && *session->results_file ? session->results_file : NULL);
    outputs->hurried = true;
    session_write_fault(session, fault);
    if (session->last_words)
        status = worse_status(status, session->last_words(session->context, fault));
    outputs_flush(outputs);
    return status;
}

static void start_watchdog(struct session *session)
{
    /* The longest that a healthy rank goes without polling is to load libraries from a busy file
     * server, or to give a huge matrix back. */
    const double default_seconds = 600;
    const struct launch *launch = &session->launch;
    double limit = session->options->dry_run ? 0 : session->options->watchdog_seconds;
    comm_broadcast(&limit, sizeof limit, 0, launch->world);
    if (limit != 0)
        watchdog_open(
            (struct watchdog_request){.world = launch->world,
                                      .host = launch->host,
                                      .host_name = launch->host_name,
                                      .deputy = launch->deputy,
                                      .limit_seconds = isnan(limit) ? default_seconds : limit,
                                      .failures = &session->tally.failed,
                                      .report = report_silence,
                                      .context = session});
}

/* ---- A GPU in trouble ---- */

static const struct session *running;

static struct error on_this_host(const struct error *cause)
{
    struct error error;
    fail(&error, "host %s: %s", running->launch.host_name, cause->text);
    return error;
}

static void warn(const struct error *cause)
{
    struct error warning = on_this_host(cause);
    report_warning(stderr, &warning);
}

static enum exit_status report_loss(const struct error *cause)
{
    struct error error = on_this_host(cause);
    report_error(stderr, &error);
    return worse_status(EXIT_CUT_SHORT, running->tally.failed > 0 ? EXIT_WRONG : EXIT_PASSED);
}

/* The other ranks are waiting for this one, and rank 0 has flushed every finished trial. */
static void abandon(const struct error *cause)
{
    enum exit_status status = report_loss(cause);
    if (running->last_words)
        watchdog_report_lost_gpu();
    MPI_Abort(running->launch.world, status);
}

static void leave(const struct error *cause)
{
    _exit(report_loss(cause));
}

/* ---- The session ---- */

bool session_open(struct session *session, const struct options *options, struct error *error)
{
    *session = (struct session){.options = options};
    struct launch *launch = &session->launch;
    if (!launch_open(launch, options->placement, error))
        return false;
    start_watchdog(session);
    stop_open(launch->world, launch->host_name);
    running = session;
    struct gpu_hooks hooks = {abandon, warn, comm_await_device, stop_is_requested, leave};
    return gpus_open(launch, options, hooks, error);
}

bool session_open_connected(struct session *session, const struct options *options,
                            struct error *error)
{
    return session_open(session, options, error) && launch_is_connected(&session->launch, error);
}

void session_refuse(const struct session *session, const struct error *error)
{
    const struct launch *launch = &session->launch;
    if (launch->started_ranks > launch->ranks ? launcher_is_first() : launch->rank == 0)
        report_error(stderr, error);
}

bool session_prepare(struct session *session, struct list backends, struct error *error)
{
    struct launch *launch = &session->launch;
    const struct options *options = session->options;
    launch_choose_blas(launch, options->blas);
    return ceiling_check(launch, options, error) &&
           launch_worker(launch, options->kernel, &session->worker, error) &&
           transport_confirm(launch, &session->worker.shm, error) &&
           launch_prepare_backends(launch, backends, &session->worker, error) &&
           ceiling_open(launch, options, error);
}

bool session_open_outputs(struct session *session, struct output_request request,
                          struct error *error)
{
    const struct launch *launch = &session->launch;
    if (!comm_all_ok(launch->rank != 0 || outputs_open(&session->outputs, request, error), error,
                     launch->world))
        return false;
    if (launch->rank == 0)
        outputs_locate_results(&session->outputs, session->results_file);
    comm_broadcast(session->results_file, PATH_MAX, 0, launch->world);
    session->writing = true;
    comm_begin_activity(ACTIVITY_IDLE);
    return true;
}

struct setup_record session_write_setup(struct session *session, char *const *command_line,
                                        const char *input)
{
    struct setup_record setup = launch_setup_record(&session->launch, command_line, input);
    outputs_append(&session->outputs, report_setup_json(&setup));
    return setup;
}

void session_write_warnings(const struct session *session, int64_t grid_ranks)
{
    const struct launch *launch = &session->launch;
    if (*launch->crowding.text)
        report_warning(stderr, &launch->crowding);
    gpus_write_warnings(launch, grid_ranks);
    report_ceiling_warnings(stderr, &launch->ceiling);
}

void session_write_opening(struct session *session, char *const *command_line, int64_t grid_ranks)
{
    struct setup_record setup = session_write_setup(session, command_line, NULL);
    session_write_warnings(session, grid_ranks);
    if (!session->options->quiet)
        report_setup_notes(session->outputs.stream, &setup);
    outputs_flush(&session->outputs);
}

static void write_progress(void *progress, double share_done, double seconds)
{
    if (outputs_stderr_is_ready()) /* or a slow reader would be timed too */
        report_progress(progress, share_done, seconds);
}

void session_show_progress(struct session *session, struct progress *progress)
{
    session->worker.progress = progress ? write_progress : NULL;
    session->worker.context = progress;
}

struct trial_record session_run_trial(struct session *session, MPI_Comm comm,
                                      const struct trial_spec *spec)
{
    struct trial_record record = ceiling_run_trial(&session->launch, comm, spec, &session->worker);
    tally_add(&session->tally, &record);
    session->breached |= record.audit && record.audit->breaches > 0;
    return record;
}

void session_write_fault(struct session *session, const struct fault *fault)
{
    if (fault->cause == FAULT_NONE)
        return;
    outputs_append(&session->outputs, report_fault_json(fault));
    report_fault(stderr, fault);
}

bool session_stop_requested(struct session *session)
{
    const char *cause = stop_cause();
    if (cause && !*session->stop.text)
        fail(&session->stop, "cut short by %s", cause);
    return !comm_all_ok(!*session->stop.text, &session->stop, session->launch.world);
}

enum exit_status session_finish(struct session *session, enum exit_status status)
{
    if (session->launch.rank == 0) {
        status = worse_status(status, outputs_close(&session->outputs));
        session->writing = false;
        if (*session->stop.text) {
            report_error(stderr, &session->stop);
            status = worse_status(status, EXIT_CUT_SHORT);
        }
    }
    comm_broadcast(&status, sizeof status, 0, session->launch.world);
    session->writing = false;
    return status;
}

void session_close(struct session *session)
{
    stop_close();
    watchdog_close();
    ceiling_close(&session->launch);
    launch_close(&session->launch);
}
