#include "tuning.h"

#include "cmd/tune.h"
#include "job/launch.h"
#include "job/launcher.h"
#include "output/launch_line.h"

#include <inttypes.h>
#include <math.h>

static struct text time_text(double seconds)
{
    double amount = seconds < 600 ? seconds : seconds < 36000 ? seconds / 60 : seconds / 3600;
    const char *unit = seconds < 600 ? "s" : seconds < 36000 ? "min" : "h";
    return text_printf(amount < 100 ? "%.3g %s" : "%.0f %s", amount, unit);
}

void print_estimate(FILE *stream, double seconds, const struct text *cause)
{
    if (isnan(seconds))
        note_printf(stream, "estimated duration: unknown: %s", cause->text);
    else
        note_printf(stream, "estimated duration: roughly %s for the listed trials",
                    time_text(seconds).text);
}

/* ---- Settings ---- */

static const char *const parameter_names[PARAM_COUNT] = {
    "grid",           "NB",    "PMAP",  "DEPTH", "BCAST", "SWAP",
    "swap-threshold", "NBMIN", "RFACT", "PFACT", "NDIV"};

/* The value is written as in HPL.dat. */
static struct text value_text(const struct trial_spec *spec, enum parameter parameter)
{
    const struct variant *variant = &spec->variant;
    const int64_t values[PARAM_COUNT] = {
        [PARAM_NB] = spec->nb,          [PARAM_PMAP] = variant->mapping,
        [PARAM_DEPTH] = variant->depth, [PARAM_BCAST] = variant->broadcast,
        [PARAM_SWAP] = variant->swap,   [PARAM_SWAP_THRESHOLD] = variant->swap_threshold,
        [PARAM_NBMIN] = variant->nbmin, [PARAM_RFACT] = variant->rfact,
        [PARAM_PFACT] = variant->pfact, [PARAM_NDIV] = variant->ndiv};
    return parameter == PARAM_GRID ? text_printf("%dx%d", spec->p, spec->q)
                                   : text_printf("%" PRId64, values[parameter]);
}

static struct text settings_text(const struct trial_spec *spec)
{
    struct text line = text_printf("N=%" PRId64, spec->n);
    for (enum parameter parameter = 0; parameter < PARAM_COUNT; parameter++)
        text_append(&line, " %s=%s", parameter_names[parameter], value_text(spec, parameter).text);
    return line;
}

/* ---- The search ---- */

void print_search_start(FILE *stream, const struct trial_spec *start, double budget_seconds)
{
    note_printf(stream, "tune: searching for %s at most, on %s, from %s",
                time_text(budget_seconds).text, backend_names[start->backend],
                settings_text(start).text);
}

void print_search_progress(struct progress *progress, int64_t samples, double seconds,
                           double budget_seconds)
{
    if (seconds - progress->reported_seconds < fmin(fmax(budget_seconds / 20, 3), 600))
        return;
    progress->reported_seconds = seconds;
    note_printf(progress->stream, "progress: %" PRId64 " sample%s in %s of %s", samples,
                plural(samples), time_text(seconds).text, time_text(budget_seconds).text);
}

void print_parameter_result(FILE *stream, const struct parameter_result *result)
{
    struct text line = text_printf(
        "%s: %d values, %d round%s: %s ", parameter_names[result->parameter], result->values,
        result->rounds, plural(result->rounds), value_text(&result->to, result->parameter).text);
    if (result->gain > 0)
        text_append(&line, "leads %s by a predicted %.1f%%%s",
                    value_text(&result->from, result->parameter).text, 100 * result->gain,
                    result->clear ? "" : ", which may be noise");
    else
        text_append(&line, "stays");
    note_printf(stream, "%s", line.text);
}

static void note_prediction(FILE *stream, const struct tuning *tuning)
{
    struct predicted_time prediction = tuning->prediction;
    if (isnan(prediction.seconds)) {
        note_printf(stream, "prediction: unknown");
        return;
    }
    struct text gain = {""};
    if (tuning->gain > 0)
        text_append(&gain, ", %.1f%% above the starting settings", 100 * tuning->gain);
    note_printf(stream, "prediction, not a result: %.4g s (rounds: %.4g to %.4g), %.1f GFLOP/s%s",
                prediction.seconds, prediction.min_seconds, prediction.max_seconds,
                1e-9 * linpack_flops(tuning->best.n) / prediction.seconds, gain.text);
}

static void note_outcome(FILE *stream, const struct tuning *tuning)
{
    note_printf(stream, "%s: %s", tuning->end == TUNING_STOPPED ? "best so far" : "best",
                settings_text(&tuning->best).text);
    if (!tuning->compared)
        note_printf(stream, "these are the starting settings; no others were tried");
    else if (!tuning->changed)
        note_printf(stream, "nothing was shown to be faster than the starting settings");
    else if (tuning->gain == 0 && tuning->end == TUNING_DONE)
        note_printf(stream, "these settings led in the search, but their gain is not confirmed; "
                            "compare whole runs");
    note_prediction(stream, tuning);
    struct text left_out = {""};
    for (enum parameter parameter = 0; parameter < PARAM_COUNT; parameter++)
        if (tuning->left_out[parameter])
            text_append(&left_out, " %s", parameter_names[parameter]);
    if (*left_out.text)
        note_printf(stream, "not searched%s:%s",
                    tuning->end == TUNING_STOPPED ? "" : ", for lack of time", left_out.text);
    if (*left_out.text && tuning->end == TUNING_DONE && !isnan(tuning->needed_seconds))
        note_printf(stream, "to search more, try --budget %.0fs or more",
                    ceil(tuning->needed_seconds));
}

void print_tuning(FILE *stream, const struct tuning *tuning, const struct launch *launch,
                  const struct options *options, const char *file)
{
    bool has_threads = threads_are_given(options) && launch->min_threads == launch->max_threads;
    note_outcome(stream, tuning);
    begin_launch_line(stream, "launch", launcher_command(launch->ranks).text,
                      options->command_line[0], file);
    write_trial_options(stream, options, &tuning->best, has_threads ? launch->max_threads : 0);
    fputc('\n', stream);
}
