#include "system_file.h"

#include <inttypes.h>

enum { USUAL_THRESHOLD = 16 }; /* that of every solve of accept */

/* ---- Reading ---- */

/* The variant's code loses its W here, or scripts would take the line for a result. */
static struct text settings_text(const struct trial_spec *spec)
{
    return text_printf("%s variant=%s swap=%d swap-threshold=%" PRId64, trial_label(spec).text,
                       &variant_code(&spec->variant).text[1], (int)spec->variant.swap,
                       spec->variant.swap_threshold);
}

static bool is_one_checked_trial(const struct sweep *sweep, struct text *error)
{
    if (sweep_count(sweep) != 1)
        return fail(error,
                    "expected one trial, found %" PRId64 "; `run` it with --json, and `report -o "
                    "best.dat` writes the best of them",
                    sweep_count(sweep));
    if (*sweep->sizes.values < 1)
        return fail(error, "expected an N of 1 or more, found 0");
    return (sweep->threshold > 0 && sweep->threshold <= USUAL_THRESHOLD) ||
           fail(error, "its threshold of %g %s; accept needs it to be %d", sweep->threshold,
                sweep->threshold > 0 ? "would pass wrong results" : "turns the residual check off",
                USUAL_THRESHOLD);
}

/* People lower the threshold to make netlib print the residual. Here a lower threshold would get
 * sound hosts drained, so it is not used. */
static void warn_of_unused(FILE *warnings, const char *name, const struct sweep *sweep)
{
    for (int64_t i = 0; i < sweep->warning_count; i++)
        warning_printf(warnings, "%s", sweep->warnings[i].text);
    if (sweep->device != OUTPUT_STDOUT)
        warning_printf(warnings,
                       "%s: its output device is not used; accept writes to standard output", name);
    if (sweep->threshold < USUAL_THRESHOLD)
        warning_printf(warnings,
                       "%s: its threshold of %g is not used; accept calls a result wrong only if "
                       "it fails at %d",
                       name, sweep->threshold, USUAL_THRESHOLD);
}

bool system_file_read(const struct sizes *sizes, FILE *warnings, struct system_file *file,
                      struct text *error)
{
    struct options options = *sizes->options; /* Its sizes are for the hosts' own solves. */
    options.sizes = options.blocks = (struct list){0};
    options.memory = (struct memory_request){0};
    struct sweep_machine machine = {
        .ranks = 1, .auto_is_cuda = sizes->verdict->gpu_count > 0, .gpu = sizes->gpu};
    struct sweep sweep;
    bool ok =
        sweep_build(&options, &machine, &sweep, error) &&
        (is_one_checked_trial(&sweep, error) || fail(error, "%s: %s", options.file, error->text));
    if (ok) {
        struct trial_spec spec = sweep_trial(&sweep, 0);
        *file = (struct system_file){text_printf("%s", options.file), settings_text(&spec), spec};
        warn_of_unused(warnings, options.file, &sweep);
    }
    sweep_free(&sweep);
    return ok;
}

/* ---- The launch ---- */

/* A grid may leave some hosts as spares. One for a far smaller launch would have the whole system
 * accepted on the solve of a part. */
static bool suits_ranks(const struct sizes *sizes, struct text *error)
{
    enum { MIN_PERCENT = 90 };
    const struct trial_spec *spec = &sizes->verdict->file.spec;
    int64_t ranks = sizes_ranks(sizes), used = (int64_t)spec->p * spec->q;
    struct text grid = text_printf("the grid %d x %d", spec->p, spec->q);
    if (used > ranks)
        return fail(error, "%s needs %" PRId64 " ranks, but there %s only %" PRId64, grid.text,
                    used, ranks == 1 ? "is" : "are", ranks);
    return 100 * used >= MIN_PERCENT * ranks ||
           fail(error,
                "%s uses only %" PRId64 " of the %" PRId64
                " ranks, and the system's solve needs at least %d%% of them",
                grid.text, used, ranks, MIN_PERCENT);
}

bool system_file_fits(const struct sizes *sizes, struct text *error)
{
    return (suits_ranks(sizes, error) && sizes_fit_file(sizes, error)) ||
           fail(error, "%s: %s", sizes->verdict->file.name.text, error->text);
}

void note_system_file(FILE *stream, const struct sizes *sizes)
{
    const struct options *options = sizes->options;
    const struct system_file *file = &sizes->verdict->file;
    note_printf(stream, "input: the system solves the trial of %s%s: %s", file->name.text,
                options->duration_seconds > 0 ? ", in the burn-in too" : "", file->settings.text);
    note_printf(stream, "input: %s; -n, -m and -b apply only to that",
                sizes_hosts(sizes) == 1 ? "the one host is the system, and first solves by itself"
                                        : "each host first solves by itself");
}
