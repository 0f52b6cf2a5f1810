/* `run`: the trials of a sweep, or with --dry-run the list of them. Rank 0 decides and writes. */
#include "run.h"

#include "cmd.h"
#include "cmd/doctor.h"
#include "comm.h"
#include "job/launcher.h"
#include "job/plan.h"

#include <inttypes.h>

/* ---- Everything that can refuse the run ---- */

static bool has_enough_ranks(struct run *run, struct text *error)
{
    const struct launch *launch = &run->session.launch;
    const struct sweep *sweep = &run->sweep;
    int64_t grid = sweep_largest_grid(sweep);
    int64_t needed = sweep_grid_ranks(sweep, grid);
    if (needed <= launch->ranks)
        return true;

    struct text advice;
    if (!launch_is_connected(launch, &advice)) {
        run->reports_refusal = launcher_is_first(); /* every task is a rank 0, and refuses */
    } else {
        advice =
            text_printf("start it with mpirun -np %" PRId64 "%s, or choose a grid with -p and -q",
                        needed, launcher_job_tasks() > 1 ? " or srun --mpi=pmix" : "");
    }
    return fail(
        error,
        "the grid %" PRId64 " x %" PRId64 " needs %" PRId64 " ranks, but this launch has %d; %s",
        sweep->rows.values[grid], sweep->columns.values[grid], needed, launch->ranks, advice.text);
}

/* Every rank tries each back end and level of rank 0's sweep. `cause` is the last refusal. */
static void try_precision(const struct run *run, enum precision precision, bool *runs_somewhere,
                          struct text *cause)
{
    const struct sweep *sweep = &run->sweep;
    const struct launch *launch = &run->session.launch;
    int64_t count =
        list_has(sweep->precisions, precision) ? sweep->backends.count * sweep->level_count : 0;
    struct trial_spec spec = {.precision = precision};
    for (int64_t i = 0;; i++) {
        if (i < count) {
            spec.backend = (enum backend_kind)sweep->backends.values[i / sweep->level_count];
            spec.ceiling = sweep->levels[i % sweep->level_count].ceiling;
        }
        if (!launch_share_spec(launch, i < count, &spec))
            return;
        struct text refusal;
        if (session_has_precision(&run->session, spec, &refusal))
            *runs_somewhere = true;
        else
            *cause = refusal;
    }
}

/* A precision that only some back ends or levels lack is not refused, so that CPUs and GPUs can
 * share a sweep. */
static bool has_precisions(const struct run *run, struct text *error)
{
    struct text causes[PRECISION_COUNT] = {{""}};
    for (enum precision precision = PRECISION_FP32; precision < PRECISION_COUNT; precision++) {
        bool runs_somewhere = false;
        try_precision(run, precision, &runs_somewhere, &causes[precision]);
        if (*causes[precision].text && !runs_somewhere)
            return fail(error, "%s", causes[precision].text);
    }
    for (enum precision precision = 0; precision < PRECISION_COUNT; precision++)
        if (*causes[precision].text && run->session.launch.rank == 0)
            warning_printf(stderr, "some trials in %s will be skipped: %s",
                           precision_names[precision], causes[precision].text);
    return true;
}

static bool prepare_ranks(struct run *run, struct text *error)
{
    const struct launch *launch = &run->session.launch;
    return comm_all_ok(launch->rank != 0 || has_enough_ranks(run, error), error, launch->world) &&
           session_prepare(&run->session, run->sweep.backends, error) && has_precisions(run, error);
}

static bool open_outputs(struct run *run, struct text *error)
{
    const struct sweep *sweep = &run->sweep;
    struct output_request request = {
        .device = run->options->dry_run ? OUTPUT_STDOUT : sweep->device,
        .text_file = sweep->device == OUTPUT_FILE ? sweep->output_file : NULL,
        .results_file = run->options->json,
        .input_file = sweep->source};
    return session_open_outputs(&run->session, request, error);
}

static bool prepare(struct run *run, struct text *error)
{
    return session_open(&run->session, run->options, error) && run_read_baseline(run, error) &&
           launch_build_sweep(&run->session.launch, run->options, &run->sweep, error) &&
           (run->options->dry_run || prepare_ranks(run, error)) && open_outputs(run, error);
}

/* ---- The sweep ---- */

/* Where trials have differed and no later one has shown which is wrong, one more is run. */
static int64_t choose_retest(struct run *run)
{
    run->is_retesting = true;
    for (const struct class_history *history; (history = repeats_next_retest(&run->repeats));) {
        if (!schedule_add(&run->schedule, history->first.index, clock_seconds() - run->start))
            continue;
        if (!run->options->quiet)
            note_printf(run->session.outputs.stream,
                        "trial %" PRId64 " repeats trial %" PRId64 ", to tell which x is wrong",
                        run->schedule.started, history->first.number);
        outputs_flush(&run->session.outputs);
        return history->first.index;
    }
    return -1;
}

/* The sweep ends early when its results have nowhere left to go. */
static int64_t choose_trial(struct run *run, struct trial_spec *spec)
{
    struct schedule *schedule = &run->schedule;
    if (!outputs_alive(&run->session.outputs))
        return -1;
    int64_t index = schedule_next(schedule, clock_seconds() - run->start);
    if (index < 0)
        index = choose_retest(run);
    if (index >= 0) {
        *spec = sweep_trial(&run->sweep, index);
        int64_t trials =
            schedule->duration_seconds > 0 || run->is_retesting ? 0 : sweep_count(&run->sweep);
        run->progress = (struct progress){stderr, schedule->started, trials, 0};
    }
    return index;
}

/* Returns false if no trial was left. */
static bool run_next_trial(struct run *run)
{
    struct session *session = &run->session;
    const struct launch *launch = &session->launch;
    struct trial_spec spec = {0};
    int64_t index = launch->rank == 0 ? choose_trial(run, &spec) : -1;
    if (!launch_share_spec(launch, index >= 0, &spec))
        return false;

    double start = clock_seconds();
    struct tally before = session->tally;
    struct trial_record record = record_blank(&spec, TRIAL_SKIPPED);
    struct preview preview = {.deadline = start + run->options->preview_seconds};
    bool is_preview = run->options->preview_seconds > 0;
    session->worker.preview = is_preview ? &preview : NULL;
    if (launch_fits(launch, &spec, &record.reason))
        record = session_run_trial(session, launch->world, &spec);
    session->worker.preview = NULL;
    if (launch->rank == 0 && is_preview && record.status == TRIAL_STOPPED) {
        if (preview.finished)
            schedule_record(&run->schedule, &record, clock_seconds() - start);
        run_write_preview(run, &record, &preview, clock_seconds() - start);
    } else if (launch->rank == 0) {
        struct x_comparison comparison =
            repeats_compare(&run->repeats, run->schedule.started, index, &record);
        session->tally = before; /* The comparison may have failed the trial. */
        tally_add(&session->tally, &record);
        if (record.status != TRIAL_STOPPED || record.fault.cause != FAULT_NONE)
            schedule_record(&run->schedule, &record, clock_seconds() - start);
        run_write_trial(run, index, &record, &comparison, before);
    }
    /* Whichever rank ends the job after a fault must know of any wrong result. */
    comm_broadcast(&session->tally, sizeof session->tally, 0, launch->world);
    record_free(&record);
    return true;
}

static void run_trials(struct run *run)
{
    struct session *session = &run->session;
    warn_of_hosts(&session->launch, &run->sweep);
    if (session->launch.rank == 0) {
        run->schedule = schedule_open(&run->sweep, run->options->duration_seconds);
        session->context = run;
        session->on_fatal_fault = run_write_after_fault; /* only rank 0 knows the sweep */
        session_show_progress(session, &run->progress);
    }
    while (!session_stop_requested(session) && run_next_trial(run))
        continue;
    session->on_fatal_fault = NULL;
}

static enum exit_status run_or_plan(struct run *run)
{
    bool writes = run->session.launch.rank == 0;
    if (writes) {
        run_write_opening(run);
        write_spare_ranks(run->session.outputs.stream, &run->session.launch, run->options,
                          &run->sweep);
        outputs_flush(&run->session.outputs);
    }
    if (run->options->dry_run)
        run_plan_trials(run);
    else
        run_trials(run);
    return session_finish(&run->session, writes ? run_write_closing(run) : EXIT_PASSED);
}

enum exit_status command_run(const struct options *options)
{
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    struct run run = {.options = options, .reports_refusal = rank == 0, .start = clock_seconds()};

    struct text error = {""};
    enum exit_status status = EXIT_REFUSED;
    if (prepare(&run, &error))
        status = run_or_plan(&run);
    else if (run.reports_refusal)
        error_printf(stderr, "%s", error.text);
    schedule_close(&run.schedule);
    repeats_free(&run.repeats);
    free(run.rates);
    levels_free(&run.levels);
    speedups_free(&run.speedups);
    sweep_free(&run.sweep);
    session_close(&run.session);
    return status;
}
