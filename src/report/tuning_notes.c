#include "report/tuning.h"

#include "internal.h"
#include "shell_word.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

static struct short_text time_text(double seconds)
{
    struct short_text words;
    double amount = seconds < 600 ? seconds : seconds < 36000 ? seconds / 60 : seconds / 3600;
    snprintf(words.text, sizeof words.text, amount < 100 ? "%.3g %s" : "%.0f %s", amount,
             seconds < 600     ? "s"
             : seconds < 36000 ? "min"
                               : "h");
    return words;
}

void report_estimate(FILE *stream, double seconds, const struct error *cause)
{
    if (isnan(seconds))
        report_note(stream, "estimated duration: unknown: %s", cause->text);
    else
        report_note(stream, "estimated duration: roughly %s for the listed trials",
                    time_text(seconds).text);
}

/* ---- Settings ---- */

static const char *const knob_names[KNOB_COUNT] = {
    "grid",           "NB",    "PMAP",  "DEPTH", "BCAST", "SWAP",
    "swap-threshold", "NBMIN", "RFACT", "PFACT", "NDIV"};

/* As in HPL.dat. */
static struct short_text value_text(const struct trial_spec *spec, enum knob knob)
{
    const struct variant *variant = &spec->variant;
    const int64_t values[KNOB_COUNT] = {
        [KNOB_NB] = spec->nb,          [KNOB_PMAP] = variant->mapping,
        [KNOB_DEPTH] = variant->depth, [KNOB_BCAST] = variant->broadcast,
        [KNOB_SWAP] = variant->swap,   [KNOB_SWAP_THRESHOLD] = variant->swap_threshold,
        [KNOB_NBMIN] = variant->nbmin, [KNOB_RFACT] = variant->rfact,
        [KNOB_PFACT] = variant->pfact, [KNOB_NDIV] = variant->ndiv};
    struct short_text words;
    if (knob == KNOB_GRID)
        snprintf(words.text, sizeof words.text, "%dx%d", spec->p, spec->q);
    else
        snprintf(words.text, sizeof words.text, "%" PRId64, values[knob]);
    return words;
}

static struct line settings_text(const struct trial_spec *spec)
{
    struct line line = {""};
    line_add(&line, "N=%" PRId64, spec->n);
    for (enum knob knob = 0; knob < KNOB_COUNT; knob++)
        line_add(&line, " %s=%s", knob_names[knob], value_text(spec, knob).text);
    return line;
}

/* ---- The search ---- */

void report_search_start(FILE *stream, const struct trial_spec *start, double budget_seconds)
{
    report_note(stream, "tune: searching for %s at most, on %s, from %s",
                time_text(budget_seconds).text, backend_names[start->backend],
                settings_text(start).text);
}

void report_search_progress(struct progress *progress, int64_t samples, double seconds,
                            double budget_seconds)
{
    if (seconds - progress->reported_seconds < fmin(fmax(budget_seconds / 20, 3), 600))
        return;
    progress->reported_seconds = seconds;
    report_note(progress->stream, "progress: %" PRId64 " sample%s in %s of %s", samples,
                plural(samples), time_text(seconds).text, time_text(budget_seconds).text);
}

void report_turn(FILE *stream, const struct turn *turn)
{
    struct line line = {""};
    line_add(&line, "%s: %d values, %d round%s: %s ", knob_names[turn->knob], turn->values,
             turn->rounds, plural(turn->rounds), value_text(&turn->to, turn->knob).text);
    if (turn->gain > 0)
        line_add(&line, "leads %s by a predicted %.1f%%%s",
                 value_text(&turn->from, turn->knob).text, 100 * turn->gain,
                 turn->clear ? "" : ", which may be noise");
    else
        line_add(&line, "stays");
    report_note(stream, "%s", line.text);
}

static void note_prediction(FILE *stream, const struct tuning *tuning)
{
    struct predicted_time prediction = tuning->prediction;
    if (isnan(prediction.seconds)) {
        report_note(stream, "prediction: unknown");
        return;
    }
    struct line gain = {""};
    if (tuning->gain > 0)
        line_add(&gain, ", %.1f%% above the starting settings", 100 * tuning->gain);
    report_note(stream, "prediction, not a result: %.4g s (rounds: %.4g to %.4g), %.1f GFLOP/s%s",
                prediction.seconds, prediction.least_seconds, prediction.most_seconds,
                1e-9 * linpack_flops(tuning->best.n) / prediction.seconds, gain.text);
}

void report_tuning(FILE *stream, const struct tuning *tuning)
{
    report_note(stream, "%s: %s", tuning->end == TUNING_STOPPED ? "best so far" : "best",
                settings_text(&tuning->best).text);
    if (!tuning->compared)
        report_note(stream, "these are the starting settings; no others were tried");
    else if (!tuning->changed)
        report_note(stream, "nothing was shown to be faster than the starting settings");
    note_prediction(stream, tuning);
    struct line left_out = {""};
    for (enum knob knob = 0; knob < KNOB_COUNT; knob++)
        if (tuning->left_out[knob])
            line_add(&left_out, " %s", knob_names[knob]);
    if (*left_out.text)
        report_note(stream, "not searched%s:%s",
                    tuning->end == TUNING_STOPPED ? "" : ", for lack of time", left_out.text);
    if (*left_out.text && tuning->end == TUNING_DONE && !isnan(tuning->needed_seconds))
        report_note(stream, "to search more, try --budget %.0fs or more",
                    ceil(tuning->needed_seconds));
}

/* ---- The launch line ---- */

static void write_argument(FILE *stream, const char *prefix, const char *word)
{
    fprintf(stream, " %s", prefix);
    write_shell_word(stream, word);
}

/* What HPL.dat cannot say, whether it came from the command line or the environment. */
static void write_options(FILE *stream, const struct launch_line *line)
{
    const struct options *options = line->options;
    const struct trial_spec *spec = line->spec;
    fprintf(stream, " --backend %s", backend_names[spec->backend]);
    if (options->blas)
        write_argument(stream, "--blas ", options->blas);
    if (options->gpu.panel != GPU_PANEL_AUTO)
        fprintf(stream, " --gpu-panel %s", gpu_panel_names[options->gpu.panel]);
    if (options->gpu_settings_given)
        fprintf(stream, " --gpu-settings %s", gpu_settings_line(&options->gpu).text);
    if (options->kernel != ISA_UNKNOWN)
        fprintf(stream, " --kernel %s", isa_names[options->kernel]);
    if (spec->ceiling != NO_CEILING)
        fprintf(stream, " --isa %s", isa_names[spec->ceiling]);
    if (spec->shm != SHM_AUTO)
        fprintf(stream, " --shm %s", shm_names[spec->shm]);
    if (options->shm_isas.count > 0)
        fprintf(stream, " --shm-isa %s", isa_names[options->shm_isas.values[0]]);
    if (line->threads > 0)
        fprintf(stream, " --threads %d", line->threads);
    fprintf(stream, "%s%s", options->placement.bind ? "" : " --bind none",
            options->placement.smt ? " --smt" : "");
}

void report_launch_line(FILE *stream, const struct launch_line *line)
{
    fprintf(stream, "# launch: %s", line->launcher);
    write_argument(stream, "", line->program);
    /* Neither mpirun nor we must take the file for an option or a separator. */
    write_argument(stream, strchr("-:", *line->file) ? "run ./" : "run ", line->file);
    write_options(stream, line);
    fputc('\n', stream);
}
