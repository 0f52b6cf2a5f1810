/* What rank 0 of `run` writes, from the opening to the summary. */
#include "run.h"

#include "base/array.h"
#include "base/hash.h"
#include "isa/output.h"
#include "job/detail.h"
#include "job/plan.h"
#include "output/rpeak.h"

#include <inttypes.h>

static void open_detail(struct run *run)
{
    const struct launch *launch = &run->session.launch;
    detail_open(&run->session.outputs, run->options,
                (int)max64(launch->hosts.count, run->options->hosts),
                sweep_needed_ranks(&run->sweep));
}

void run_write_opening(struct run *run)
{
    write_sweep_warnings(&run->session.launch, run->options, &run->sweep);
    struct setup_record setup = session_write_setup(&run->session, run->sweep.source);
    if (run->options->dry_run) {
        session_write_variables(&run->session);
        open_detail(run);
        return;
    }

    session_write_warnings(&run->session, sweep_needed_ranks(&run->sweep));
    run->levels.sweep = &run->sweep;
    run->speedups = (struct speedups){.max_sizes = run->sweep.sizes.count,
                                      .best_isa = run->session.launch.common_isa,
                                      .crowded = *run->session.launch.crowding.text};
    for (int i = 0; i < setup.host_count; i++)
        run->speedups.cores += setup.hosts[i].summary.cores;
    if (run->options->preview_seconds == 0)
        print_opening(run->session.outputs.stream, &run->sweep);
    if (!run->options->quiet)
        print_setup_notes(run->session.outputs.stream, &setup);
    session_write_variables(&run->session);
    open_detail(run);
    outputs_flush(&run->session.outputs);
}

/* Netlib's text has no form for these, so they get no result line. */
static void write_unfinished(struct run *run, const struct trial_record *record)
{
    struct text error =
        text_printf("%s %s: %s", record->status == TRIAL_SKIPPED ? "skipped" : "stopped",
                    trial_label(&record->spec).text, record->reason.text);
    error_printf(stderr, "%s", error.text);
    if (run->sweep.device == OUTPUT_FILE && !run->options->quiet)
        note_printf(run->session.outputs.stream, "%s", error.text);
    if (!run->options->quiet)
        print_partial_notes(run->session.outputs.stream, record);
}

static void keep_rate(struct run *run, int64_t index, const struct trial_record *record)
{
    struct text label = problem_label(&record->spec);
    *APPEND(run->rates, run->rate_count) =
        (struct repeat_sample){hash_bytes(FIRST_HASH, label.text, strlen(label.text)), index,
                               trial_has_score(record) ? record->gflops : NAN};
}

/* The trial with the highest rate, which is the sweep's score in that precision; "" unless there
 * was a choice. Call it while the rates are still in the order of the trials. */
static struct text best_text(const struct run *run, enum precision precision)
{
    int64_t best = -1;
    bool has_choice = run->sweep.level_count > 1;
    for (int64_t i = 0; i < run->rate_count; i++) {
        has_choice |= run->rates[i].likeness != run->rates->likeness;
        if (sweep_trial(&run->sweep, run->rates[i].index).precision == precision &&
            beats_best(run->rates[i].gflops, best < 0 ? 0 : run->rates[best].gflops))
            best = i;
    }
    if (best < 0 || !has_choice)
        return (struct text){""};
    struct trial_spec spec = planned_trial(&run->sweep, run->rates[best].index);
    bool is_checked = spec.threshold > 0;
    return text_printf("%s%s%s: trial %" PRId64 ", %s%s, at %.4e GFLOP/s",
                       is_checked ? "best" : "fastest", in_precision(precision).text,
                       is_checked ? "" : ", but unchecked", best + 1, problem_label(&spec).text,
                       level_label(&spec).text, run->rates[best].gflops);
}

/* With several levels, their tables have these figures. */
static void write_repeated(struct run *run)
{
    if (run->options->quiet || sweep_stages(&run->sweep) > 1)
        return;
    int64_t count = 0;
    struct repeated_trial *repeated = find_repeated(run->rates, run->rate_count, &count);
    for (int64_t i = 0; i < count; i++) {
        struct trial_spec spec = planned_trial(&run->sweep, repeated[i].index);
        note_printf(run->session.outputs.stream, "repeats of %s%s: %s", problem_label(&spec).text,
                    spec.threshold > 0 ? "" : ", unchecked", repeated_text(&repeated[i]).text);
    }
    free(repeated);
}

/* A trial's result cannot be taken out of the text, but it can be taken out of the count and the
 * tables. `report` reads this line. */
static void withdraw(struct run *run, const struct first_trial *first, const char *why)
{
    struct tally *tally = &run->session.tally;
    struct trial_spec spec = sweep_trial(&run->sweep, first->index);
    struct trial_record failed = record_blank(&spec, TRIAL_FAILED);
    --*(first->status == TRIAL_PASSED ? &tally->passed : &tally->unchecked);
    tally_add(tally, &failed);
    levels_add(&run->levels, first->index, &failed);
    run->rates[first->number - 1].gflops = NAN;
    note_printf(run->session.outputs.stream,
                "withdrawn: trial %" PRId64 ", %s, at %.4e GFLOP/s: %s", first->number,
                trial_label(&spec).text, first->score.gflops, why);
}

static void write_comparison(struct run *run, const struct trial_record *record,
                             const struct x_comparison *comparison)
{
    if (*comparison->detail.text)
        error_printf(stderr, "x differs: %s", comparison->detail.text);
    if (comparison->withdrawn)
        withdraw(run, comparison->withdrawn, "its x is wrong");
    if (comparison->is_uncompared && !run->said_uncompared && !run->options->quiet) {
        note_printf(run->session.outputs.stream, "x is not compared between repeats: %s",
                    record->x_not_compared);
        run->said_uncompared = true;
    }
}

/* The fastest trial cannot be taken out of the speed-ups, so first trials go in only now. */
static void close_comparisons(struct run *run)
{
    for (int64_t i = 0; i < run->repeats.count; i++) {
        const struct class_history *history = &run->repeats.classes[i];
        const struct first_trial *first = &history->first;
        if (first_trial_stands(history))
            speedups_offer(&run->speedups, sweep_trial(&run->sweep, first->index).n, first->on_gpu,
                           first->score);
        else if (class_is_unsettled(history))
            withdraw(run, first, "its x may be wrong");
    }
}

static void write_notes(struct run *run, const struct trial_record *record)
{
    const struct launch *launch = &run->session.launch;
    struct rpeak rpeak = {run->options->rpeak_gflops, launch->ranks, launch->gpus.taken};
    print_trial_notes(run->session.outputs.stream, record);
    print_rpeak_note(run->session.outputs.stream, rpeak, record);
}

void run_write_trial(struct run *run, int64_t index, const struct trial_record *record,
                     const struct x_comparison *comparison, struct tally before)
{
    struct outputs *outputs = &run->session.outputs;
    struct trial_memory memory = grid_memory(&record->spec, run->session.launch.max_threads);
    detail_append_trial(outputs, (struct trial_entry){record, .memory = memory});
    session_write_fault(&run->session, &record->fault);
    if (*comparison->detail.text)
        outputs_append(outputs, mismatch_json_line(comparison, record->x_class));
    speedups_offer(&run->speedups, record->spec.n, record->spec.backend == BACKEND_CUDA,
                   comparison->is_first
                       ? (struct speedup_trial){.precision = record->spec.precision}
                       : speedup_trial_of(record));
    keep_rate(run, index, record);
    if (!run->is_retesting)
        levels_add(&run->levels, index, record);

    if (record->status == TRIAL_SKIPPED || record->status == TRIAL_STOPPED) {
        write_unfinished(run, record);
    } else {
        print_result(outputs->stream, record, before);
        if (!run->options->quiet)
            write_notes(run, record);
        else if (is_mixed(record->spec.precision) && *record->reason.text)
            /* It may have failed with a good residual. */
            note_printf(outputs->stream, "%s", record->reason.text);
    }
    print_trial_ceiling(outputs->stream, record, run->options->quiet);
    write_comparison(run, record, comparison);
    outputs_flush(outputs);
}

static void write_duration(struct run *run)
{
    const struct schedule *schedule = &run->schedule;
    double seconds = run->options->duration_seconds;
    if (run->options->dry_run)
        note_printf(run->session.outputs.stream,
                    "--duration: these trials would be repeated for %g s at most", seconds);
    else if (!run->options->quiet)
        note_printf(run->session.outputs.stream,
                    "--duration: %" PRId64 " trials started in %.0f of %g s", schedule->started,
                    clock_seconds() - run->start, seconds);
    if (schedule->left_out > 0) {
        warning_printf(stderr,
                       "--duration left no time for %" PRId64
                       " of the sweep's trials to run even once",
                       schedule->left_out);
    }
}

static void write_summary(struct run *run, bool is_cut_short)
{
    FILE *stream = run->session.outputs.stream;
    bool checked = run->sweep.threshold > 0;
    if (run->options->preview_seconds > 0)
        return; /* Netlib's summary would pass a preview off as a run. */
    close_comparisons(run);
    if (is_cut_short)
        print_cut_summary(stream, run->session.tally, checked, schedule_unfinished(&run->schedule));
    else
        print_summary(stream, run->session.tally, checked);
}

enum exit_status run_write_after_fault(void *context, const struct fault *fault)
{
    (void)fault;
    write_summary(context, true);
    return EXIT_CUT_SHORT;
}

enum exit_status run_write_closing(struct run *run)
{
    if (run->options->duration_seconds > 0)
        write_duration(run);
    if (!run->options->dry_run)
        write_summary(run, *run->session.stop.text || !outputs_alive(&run->session.outputs));
    struct text best[PRECISION_COUNT];
    for (enum precision precision = 0; precision < PRECISION_COUNT; precision++)
        best[precision] = best_text(run, precision);
    write_repeated(run);
    print_speedups(run->session.outputs.stream, &run->speedups);
    print_levels(run->session.outputs.stream, &run->levels);
    for (enum precision precision = 0; precision < PRECISION_COUNT; precision++)
        if (*best[precision].text && !run->options->quiet && run->options->preview_seconds == 0)
            note_printf(run->session.outputs.stream, "%s", best[precision].text);
    enum exit_status status =
        worse_status(run->session.tally.failed > 0 ? EXIT_WRONG : EXIT_PASSED,
                     run->session.tally.skipped > 0 ? EXIT_REFUSED : EXIT_PASSED);
    return worse_status(status, run->session.breached ? EXIT_LIMIT_MISSED : EXIT_PASSED);
}
