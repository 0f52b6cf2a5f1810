/* The rules between options. A site may export a SHAKEDOWN_ variable for all its jobs, so one that
 * does not suit the command often gets a warning where the option would be refused. */
#include "given.h"

#include <strings.h>

static void warn(struct options *options, struct text warning)
{
    options->warnings[options->warning_count++] = warning;
}

/* ---- Variables that were set for other commands ---- */

/* `run` takes --baseline, and `accept` --hosts, only in a dry run. A site may have set the variable
 * for another command, so a real run passes over it, whatever it holds. */
static void drop_planning_variable(struct given_option *settings, struct options *options)
{
    int dry_run = row_named("dry-run");
    if (settings[dry_run].text)
        option_set(&option_rows[dry_run], settings[dry_run].text, options, &(struct text){""});
    struct given_option *setting =
        options->command == COMMAND_RUN      ? &settings[row_named("baseline")]
        : options->command == COMMAND_ACCEPT ? &settings[row_named("hosts")]
                                             : NULL;
    if (options->dry_run || !setting || !is_variable(setting))
        return;
    warn(options, text_printf("%s has no effect on %s without --dry-run", setting->spelling,
                              command_rows[options->command].name));
    setting->text = NULL;
}

/* A site may have set the variable for `run`. `check` gives no warning, since it prints only one
 * line. */
static void drop_precision_variable(char *const *environment, struct given_option *settings,
                                    struct options *options)
{
    const char *text = find_variable(environment, VARIABLE_PREFIX "PRECISION");
    bool is_fp64_only = options->command == COMMAND_TUNE || options->command == COMMAND_DOCTOR;
    if (is_fp64_only && text && *text && strcasecmp(text, precision_names[PRECISION_FP64]) != 0)
        warn(options,
             text_printf(VARIABLE_PREFIX "PRECISION has no effect on %s, which works in fp64",
                         command_rows[options->command].name));

    struct given_option *setting = &settings[row_named("precision")];
    if (options->command != COMMAND_ACCEPT || !is_variable(setting) || !strchr(setting->text, ','))
        return;
    warn(options, text_printf("%s has no effect on accept, which takes one precision and not a "
                              "list; it runs in fp64",
                              setting->spelling));
    setting->text = NULL;
}

void drop_stray_variables(char *const *environment, struct given_option *settings,
                          struct options *options)
{
    drop_planning_variable(settings, options);
    drop_precision_variable(environment, settings, options);
}

/* ---- Options that exclude or imply each other ---- */

/* For an option that is only for FP64. A site may have set either variable for other runs, so only
 * a command line that contradicts itself is refused. */
static bool needs_fp64(struct given_option *settings, const char *name, const char *why,
                       struct options *options, struct text *error)
{
    struct given_option *setting = &settings[row_named(name)];
    const struct given_option *precision = &settings[row_named("precision")];
    if (!has_mixed(options->precisions))
        return true;
    if (has_fp64(options->precisions)) {
        warn(options,
             text_printf("%s acts only on the trials in fp64: %s", setting->spelling, why));
        return true;
    }
    if (!is_variable(setting) && !is_variable(precision))
        return fail(error, "%s cannot go with --precision %s: %s", setting->spelling,
                    precision->text, why);
    warn(options, text_printf("%s has no effect with %s %s: %s", setting->spelling,
                              precision->spelling, precision->text, why));
    setting->text = NULL;
    return true;
}

static bool settle_precision(struct given_option *settings, struct options *options,
                             struct text *error)
{
    /* sbatch passes on a variable that was set for `run`, and the status would not show it. */
    const struct given_option *setting = &settings[row_named("precision")];
    if (options->command == COMMAND_ACCEPT && is_variable(setting) &&
        has_mixed(options->precisions))
        warn(options, text_printf("%s is set, so the hosts are tested in %s and not in fp64, and "
                                  "any floors are taken as rates in %s",
                                  setting->spelling, setting->text, setting->text));
    bool ok = (!options->guard || needs_fp64(settings, "guard",
                                             "the guard cannot work in mixed precision, where a "
                                             "trial is judged by its first residual",
                                             options, error)) &&
              (options->rpeak_gflops == 0 ||
               needs_fp64(settings, "rpeak",
                          "Rpeak is the peak in FP64, of which a mixed-precision rate is no share",
                          options, error));
    if (!has_fp64(options->precisions)) {
        options->guard = false;
        options->rpeak_gflops = 0;
    }
    return ok;
}

static bool planning_has_dry_run(const struct options *options, struct text *error)
{
    if (options->hosts > 0 && !options->dry_run)
        return fail(error,
                    "--hosts (SHAKEDOWN_HOSTS) is for --dry-run; the hosts of a real run are "
                    "those on which the launcher starts it");
    return options->command != COMMAND_RUN || !options->baseline || options->dry_run ||
           fail(error, "run takes --baseline only with --dry-run, to estimate the duration; accept "
                       "and check judge hosts against a baseline");
}

static bool preview_stands_alone(const struct given_option *settings, const struct options *options,
                                 struct text *error)
{
    const char *preview = settings[row_named("preview")].spelling;
    if (options->preview_seconds > 0 && options->guard)
        return fail(error,
                    "%s cannot go with %s: a preview leaves out steps, so the guard has nothing "
                    "that it could check",
                    preview, settings[row_named("guard")].spelling);
    return options->preview_seconds == 0 || options->duration_seconds == 0 ||
           fail(error, "%s cannot go with %s: a preview has its own time; --repeat K repeats it",
                preview, settings[row_named("duration")].spelling);
}

/* If it comes from the variable, detail_open gives a warning instead. */
static bool detail_has_file(const struct given_option *settings, const struct options *options,
                            struct text *error)
{
    const struct given_option *detail = &settings[row_named("json-detail")];
    return options->json || !detail->text || is_variable(detail) ||
           fail(error, "--json-detail says what --json keeps, but no --json FILE is given");
}

static bool settle_shm(struct options *options, struct text *error)
{
    if (options->shm_isas.count == 0)
        return true;
    if (options->shm == SHM_AUTO)
        options->shm = SHM_WINDOW;
    return options->shm == SHM_WINDOW ||
           fail(error, "only --shm window has copies for --shm-isa to choose, but --shm is %s",
                shm_names[options->shm]);
}

static bool transfer_suits_shm(const struct options *options, struct text *error)
{
    return options->gpu.transfer != GPU_TRANSFER_DIRECT || options->shm != SHM_WINDOW ||
           fail(error,
                "--gpu-transfer direct cannot go with %s, because the window carries only "
                "the host's memory",
                options->shm_isas.count > 0 ? "--shm-isa" : "--shm window");
}

bool settle_options(struct given_option *settings, struct options *options, struct text *error)
{
    return settle_precision(settings, options, error) && planning_has_dry_run(options, error) &&
           preview_stands_alone(settings, options, error) &&
           detail_has_file(settings, options, error) && settle_shm(options, error) &&
           transfer_suits_shm(options, error);
}
