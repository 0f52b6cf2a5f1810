/* `accept` runs doctor's checks and then the stages of stages.h. It gives a verdict however the run
 * ends. */
#include "cmd.h"

#include "acceptance.h"
#include "base/units.h"
#include "job/detail.h"
#include "job/gpu_paths.h"
#include "job/plan.h"

#include <math.h>

/* ---- Everything that can refuse ---- */

/* Without this refusal, one host with a missing GPU would get every host accepted on its CPUs
 * alone. */
static bool leaves_no_gpu_out(const struct gpus *gpus, struct text *error)
{
    return !*gpus->warnings[GPUS_UNUSED].text ||
           fail(error, "%s", gpus->warnings[GPUS_UNUSED].text);
}

static bool has_system_if_needed(const struct options *options, struct text *error)
{
    const char *needs = options->min_gflops > 0       ? "--min-gflops"
                        : options->min_efficiency > 0 ? "--min-efficiency"
                        : options->file               ? "an input file"
                                                      : NULL;
    return !options->hosts_only || !needs ||
           fail(error, "%s needs the system's solve, which --hosts-only leaves out", needs);
}

/* The hosts of a plan need not be like this one. Nothing is solved if a host has lost its GPUs. */
static bool all_have_precision(const struct session *session, const struct trial_spec *settings,
                               struct text *error)
{
    const struct launch *launch = &session->launch;
    bool is_elsewhere =
        plans_for_baseline(launch) || (settings->backend == BACKEND_CUDA && !launch->gpus.taken);
    return is_elsewhere || *launch->gpus.warnings[GPUS_UNUSED].text ||
           session_has_precision(session, *settings, error);
}

static bool open_outputs(struct session *session, struct text *error)
{
    struct output_request outputs = {.device = OUTPUT_STDOUT,
                                     .results_file = session->options->json,
                                     .input_file = session->options->file};
    return session_open_outputs(session, outputs, error);
}

static bool prepare(struct acceptance *acceptance, struct text *error)
{
    struct session *session = &acceptance->session;
    const struct options *options = session->options;
    const struct launch *launch = &session->launch;
    struct trial_spec settings = {0};
    /* A plan for other hosts is not held to the GPUs that this one has. */
    bool is_planned = options->hosts > 0;
    bool lacks_gpus = list_has(options->backends, BACKEND_CUDA) && !launch->gpus.taken;
    return has_one_value_each(options, ": every host solves the same", error) &&
           has_system_if_needed(options, error) &&
           sizes_settings(options, launch->gpus.automatic, &settings, error) &&
           (options->may_share_gpus || is_planned || leaves_no_gpu_out(&launch->gpus, error)) &&
           (!lacks_gpus || is_planned ||
            fail(error,
                 "--backend cuda needs a GPU for every rank, or --hosts K to plan without: %s",
                 launch->gpus.absence.text)) &&
           session_prepare(session, (struct list){&(int64_t){settings.backend}, !lacks_gpus},
                           error) &&
           all_have_precision(session, &settings, error) && take_inventory(acceptance, error) &&
           open_outputs(session, error);
}

/* ---- The verdict ---- */

static void close_checkpoint(const struct acceptance *acceptance, enum exit_status status)
{
    const char *folder = acceptance->checkpoint.folder;
    if (folder)
        checkpoint_note(folder, CHECKPOINT_STATUS, text_printf("%d", status).text);
}

/* It judges again after writing the record, because a failed write cuts the run short. */
static enum exit_status write_verdict(struct acceptance *acceptance)
{
    struct outputs *outputs = &acceptance->session.outputs;
    struct verdict *verdict = &acceptance->verdict;
    acceptance->judged = true;
    verdict->cut_short |= outputs->text.broken;
    judge_all(verdict);
    outputs_append_long(outputs, verdict_line(verdict, missing_hosts_field(acceptance)));
    verdict->cut_short |= outputs->results.broken;
    judge_all(verdict);
    print_verdict(outputs->stream, verdict);
    outputs_flush(outputs);
    close_checkpoint(acceptance, verdict->status);
    return verdict->status;
}

/* The verdict is left to the launch that carries on. */
static enum exit_status on_fault_with_checkpoint(void *context, const struct fault *fault)
{
    struct acceptance *acceptance = context;
    if (acceptance->judged)
        return acceptance->verdict.status;
    progress_name_culprits(acceptance, fault);
    solves_flush(&acceptance->solves, &acceptance->session.outputs);
    note_printf(stderr, "to carry on, start accept again with the same --checkpoint and options");
    return EXIT_CUT_SHORT;
}

static enum exit_status on_fatal_fault(void *context, const struct fault *fault)
{
    struct acceptance *acceptance = context;
    struct verdict *verdict = &acceptance->verdict;
    if (acceptance->judged)
        return verdict->status;
    solves_flush(&acceptance->solves, &acceptance->session.outputs);
    if (!verdict->hosts) {
        struct criteria unknown = {
            NAN, .precision = first_precision(acceptance->session.options->precisions)};
        *verdict = verdict_blank(fault->culprit_count, 0, unknown);
        for (int i = 0; i < fault->culprit_count; i++)
            memcpy(verdict->hosts[i].name, fault->culprits[i].host, HOST_NAME_SIZE);
        verdict_remark(verdict, "what was known of the other hosts is lost with the silent ones");
    }
    verdict_add_silence(verdict, fault);
    judge_all(verdict);
    if (verdict->status != EXIT_WRONG && acceptance->session.tally.failed > 0)
        verdict_remark(verdict, "a wrong result came too late for this table; see the errors");
    return write_verdict(acceptance);
}

/* ---- The run ---- */

static void compare_gpu_paths(struct acceptance *acceptance)
{
    const struct gpus *gpus = &acceptance->session.launch.gpus;
    struct gpu_method *before = &acceptance->checkpoint.head.gpu;
    if (*acceptance->progress.resumes && (before->transfer != gpus->method.transfer ||
                                          memcmp(before->failed_panels, gpus->method.failed_panels,
                                                 sizeof before->failed_panels) != 0))
        verdict_remark(&acceptance->verdict,
                       "launch %d took other GPU paths than the one before, so their rates may "
                       "differ: %s",
                       acceptance->verdict.dead_launches + 1, gpus->paths.text);
    *before = gpus->method;
}

void write_option_notes(struct acceptance *acceptance)
{
    const struct options *options = acceptance->session.options;
    const struct verdict *verdict = &acceptance->verdict;
    if (options->baseline && options_ask_memory(options))
        warning_printf(stderr, "the baseline's sizes are repeated, so -m sizes only what it lacks");
    if (*verdict->baseline.other_system.text)
        warning_printf(stderr, "%s", caution_text(verdict, CAUTION_SYSTEM_PAST).text);
    if (options->hosts_only && options->rpeak_gflops > 0)
        warning_printf(stderr, "--rpeak has no effect, because --hosts-only leaves out the "
                               "system's solve");
    /* A launch that carries on needs only the rest of the burn-in. */
    if (!*acceptance->progress.resumes &&
        job_reserved_seconds(options) >= job_limit_seconds(options))
        warning_printf(stderr,
                       "the job's time limit of %s is too short for a --duration of %s, so the run "
                       "may be cut short; give sbatch the --time that --dry-run suggests",
                       seconds_text(job_limit_seconds(options), false).text,
                       seconds_text(options->duration_seconds, false).text);
    if (!options->quiet)
        note_precision(acceptance->session.outputs.stream, verdict->criteria.precision);
    if (options->file && !options->quiet)
        note_system_file(acceptance->session.outputs.stream, &acceptance->sizes);
}

/* GPUs that are shared, idle or busy bear on the verdict, so the verdict repeats those warnings. */
static void write_opening(struct acceptance *acceptance)
{
    struct session *session = &acceptance->session;
    const struct launch *launch = &session->launch;
    session_write_opening(session, launch->ranks);
    detail_open(&session->outputs, session->options, launch->hosts.count, launch->ranks);
    outputs_flush(&session->outputs);
    for (int i = 0; !*acceptance->progress.resumes && i < GPUS_EMULATING; i++)
        if (*launch->gpus.warnings[i].text)
            verdict_remark(&acceptance->verdict, "%s", launch->gpus.warnings[i].text);
    write_option_notes(acceptance);
    take_failed_tests(acceptance);
    compare_gpu_paths(acceptance);
    progress_begin_round(acceptance, 0, "checks");
}

/* A launch that was given up as hung may come back to life. */
static bool is_superseded(const struct acceptance *acceptance)
{
    const char *folder = acceptance->checkpoint.folder;
    if (!folder || !checkpoint_has(folder, CHECKPOINT_STATUS))
        return false;
    error_printf(stderr, "another launch has given the verdict of --checkpoint '%s'", folder);
    return true;
}

static enum exit_status finish(struct acceptance *acceptance)
{
    struct session *session = &acceptance->session;
    if (is_superseded(acceptance))
        return session_finish(session, EXIT_CUT_SHORT);
    enum exit_status judged = session->launch.rank == 0 ? write_verdict(acceptance) : EXIT_PASSED;
    enum exit_status status = session_finish(session, judged);
    if (status != judged)
        close_checkpoint(acceptance, status);
    return status;
}

static bool carry_out(struct acceptance *acceptance, struct options *options, struct text *error)
{
    struct session *session = &acceptance->session;
    const struct launch *launch = &session->launch;
    if (!read_baseline(acceptance, options, error)) {
        MPI_Comm_rank(MPI_COMM_WORLD, &session->launch.rank);
        return false;
    }
    if (!session_open_connected(session, options, error))
        return false;
    if (options->hosts > 0 && options->baseline)
        plan_for_past_hosts(acceptance);
    session->context = acceptance;
    if (options->checkpoint)
        session->on_fatal_fault = on_fault_with_checkpoint;
    if (!prepare(acceptance, error))
        return false;

    if (options->dry_run)
        return true;
    if (!options->checkpoint)
        session->on_fatal_fault = on_fatal_fault;
    else if (launch->rank == 0 || launch->rank == launch->backup_root)
        progress_keep_requests(options->checkpoint);
    back_up_verdict(acceptance);
    /* The paths are tested only now, so that a GPU that hangs in a test gets its verdict. */
    bool has_paths = gpu_paths_test(&session->launch, options, error);
    if (launch->rank == 0)
        write_opening(acceptance);
    if (!has_paths) {
        session_refuse(session, error);
        acceptance->verdict.refusal = *error;
        return true;
    }
    if (*launch->gpus.warnings[GPUS_UNUSED].text)
        return true;
    back_up_verdict(acceptance);
    run_checks(acceptance);
    if (launch->rank == 0)
        batches_lead(acceptance);
    else
        batches_follow(acceptance);
    read_hosts(acceptance, true);
    return true;
}

/* ---- A launch that only gives the verdict of its checkpoint ---- */

static bool is_told_to_stop(const struct options *options)
{
    int rank = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    bool stop =
        rank == 0 && options->checkpoint && checkpoint_has(options->checkpoint, CHECKPOINT_STOP);
    if (options->checkpoint)
        comm_broadcast(&stop, sizeof stop, 0, MPI_COMM_WORLD);
    return stop;
}

/* It must work on any host, even one that has lost its GPUs. The copy owns nothing. */
static struct options without_hardware(const struct options *options)
{
    static int64_t native = BACKEND_NATIVE;
    struct options plain = *options;
    plain.backends = (struct list){&native, 1};
    plain.placement = (struct placement_request){.threads = 1};
    return plain;
}

static bool take_up_verdict(struct acceptance *acceptance, const struct options *options,
                            struct text *error)
{
    struct session *session = &acceptance->session;
    if (!session_open(session, options, error) || !take_checkpoint(acceptance, error) ||
        !open_outputs(session, error))
        return false;
    if (session->launch.rank == 0) {
        session_write_setup(session, options->file);
        progress_write_record(acceptance, 0, "verdict");
    }
    return true;
}

/* ---- The command ---- */

static void acceptance_free(struct acceptance *acceptance)
{
    if (acceptance->session.options)
        session_close(&acceptance->session);
    verdict_free(&acceptance->verdict);
    baseline_free(&acceptance->baseline);
    free(acceptance->pasts);
    free(acceptance->first_health);
    free(acceptance->sizes.n);
    free(acceptance->sizes.capacities);
    free(acceptance->gpu_of_rank);
    free(acceptance->verdict_host);
    free(acceptance->nodes);
    free(acceptance->progress.recorded);
    free(acceptance->checkpoint.hosts);
}

enum exit_status command_accept(const struct options *options)
{
    struct acceptance acceptance = {.sizes = {.options = options,
                                              .gpu = &acceptance.session.launch.gpus.method,
                                              .verdict = &acceptance.verdict}};
    struct options plain = without_hardware(options), own = *options; /* They own nothing. */
    if (options->dry_run)
        own.checkpoint = NULL;
    struct text error = {""};
    enum exit_status status = EXIT_REFUSED;
    if (is_told_to_stop(&own) ? take_up_verdict(&acceptance, &plain, &error)
                              : carry_out(&acceptance, &own, &error))
        status = options->dry_run ? plan_stages(&acceptance) : finish(&acceptance);
    else
        session_refuse(&acceptance.session, &error);
    acceptance_free(&acceptance);
    return status;
}
