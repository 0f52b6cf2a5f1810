/* Where the options' values come from: the command line, and then the environment. */
#include "given.h"

#include <ctype.h>
#include <getopt.h>
#include <math.h>

/* ---- The command line ---- */

/* getopt_long's code for a row's long form; the short form's is its letter. */
enum { OPERAND = 1, FIRST_LONG_CODE = 256 };

struct getopt_tables {
    char letters[2 * MAX_OPTIONS + 3];
    struct option names[MAX_OPTIONS + 1];
};

static struct getopt_tables getopt_tables(void)
{
    /* "-" yields operands in order, whatever POSIXLY_CORRECT says; ":" keeps getopt silent. */
    struct getopt_tables tables = {.letters = "-:"};
    char *letter = tables.letters + strlen(tables.letters);
    for (int i = 0; i < option_count; i++) {
        int has_value = option_rows[i].value ? required_argument : no_argument;
        tables.names[i] =
            (struct option){option_rows[i].name, has_value, NULL, FIRST_LONG_CODE + i};
        if (option_rows[i].letter)
            *letter++ = option_rows[i].letter;
        if (option_rows[i].letter && option_rows[i].value)
            *letter++ = ':';
    }
    return tables;
}

/* The row for getopt_long's `code`, or -1. It has none for an abbreviated `word`, which an option
 * added later could make ambiguous. */
static int find_row(int code, const char *word)
{
    for (int i = 0; i < option_count; i++) {
        if (option_rows[i].letter && code == option_rows[i].letter)
            return i;
        if (code == FIRST_LONG_CODE + i && strcspn(word + 2, "=") == strlen(option_rows[i].name))
            return i;
    }
    return -1;
}

static bool take_option(int code, const char *word, struct given_option *settings,
                        struct options *options, struct text *error)
{
    bool misused = code == '?' || code == ':';
    int i = find_row(misused ? optopt : code, word);
    if (i < 0)
        return fail(error, "unknown option %s; --help lists the options", quoted(word).text);

    struct given_option *setting = &settings[i];
    if (word[1] == '-')
        snprintf(setting->spelling, SPELLING_SIZE, "--%s", option_rows[i].name);
    else
        snprintf(setting->spelling, SPELLING_SIZE, "-%c", option_rows[i].letter);
    if (code == '?')
        return fail(error, "%s: expected no value, found %s", setting->spelling, quoted(word).text);
    if (code == ':')
        return fail(error, "%s: expected %s, found nothing", setting->spelling,
                    option_rows[i].value);

    setting->text = option_rows[i].value ? optarg : "1";
    if (starts_with(setting->text, "--")) /* --json --dry-run must not start a real run */
        return fail(error, "%s: expected %s, found the option %s", setting->spelling,
                    option_rows[i].value, quoted(setting->text).text);
    options->question = option_rows[i].question;
    return true;
}

static bool take_operand(const char *word, int position, struct options *options,
                         struct text *error)
{
    for (enum command command = 0; position == 0 && command < COMMAND_COUNT; command++) {
        if (strcmp(word, command_rows[command].name) != 0)
            continue;
        options->command = command;
        return true;
    }
    const struct command_row *command = &command_rows[options->command];
    if (command->operands == NO_FILE)
        return fail(error, "%s reads no file, found %s", command->name, quoted(word).text);
    if (command->operands == ONE_FILE && options->file)
        return fail(error,
                    "expected one input file, found %s and %s; a list takes commas, as in "
                    "-n 1000,2000",
                    quoted(options->file).text, quoted(word).text);
    options->files[options->file_count++] = word;
    options->file = options->files[0];
    return *word != '\0' || fail(error, "expected an input file's name, found an empty argument");
}

static bool read_command_line(int argc, char *const *argv, struct given_option *settings,
                              struct options *options, struct text *error)
{
    struct getopt_tables tables = getopt_tables();
    int operands = 0;
    optind = 0; /* starts getopt afresh */
    while (!options->question && max64(optind, 1) < argc) {
        const char *word = argv[max64(optind, 1)];
        int code = getopt_long(argc, argv, tables.letters, tables.names, NULL);
        if (code == -1)
            break;
        if (code == OPERAND ? !take_operand(word, operands++, options, error)
                            : !take_option(code, word, settings, options, error))
            return false;
    }
    for (int64_t i = max64(optind, 1); !options->question && i < argc; i++) /* after "--" */
        if (!take_operand(argv[i], operands++, options, error))
            return false;
    return true;
}

/* ---- The environment ---- */

static void spell_variable(const struct option_row *row, char name[SPELLING_SIZE])
{
    snprintf(name, SPELLING_SIZE, VARIABLE_PREFIX "%s", row->name);
    for (char *letter = name; *letter; letter++)
        *letter = (char)(*letter == '-' ? '_' : toupper((unsigned char)*letter));
}

/* The first setting from row `first` on that gives N, or -1. */
static int find_n(const struct given_option *settings, int first)
{
    for (int i = first; i < option_count; i++)
        if (option_rows[i].sets_n && settings[i].text)
            return i;
    return -1;
}

const char *find_variable(char *const *environment, const char *name)
{
    for (; *environment; environment++)
        if (starts_with(*environment, name) && (*environment)[strlen(name)] == '=')
            return *environment + strlen(name) + 1;
    return NULL;
}

static void read_environment(char *const *environment, enum command command,
                             struct given_option *settings)
{
    bool has_n = find_n(settings, 0) >= 0;
    for (int i = 0; i < option_count; i++) {
        if (option_rows[i].question || !command_takes(command, &option_rows[i]) ||
            settings[i].text || (option_rows[i].sets_n && has_n))
            continue;
        spell_variable(&option_rows[i], settings[i].spelling);
        const char *text = find_variable(environment, settings[i].spelling);
        settings[i].text = text && *text ? text : NULL;
    }
}

/* ---- The values ---- */

static bool apply_settings(const struct given_option *settings, struct options *options,
                           struct text *error)
{
    const char *command = command_rows[options->command].name;
    for (int i = 0; i < option_count; i++)
        if (settings[i].text && !command_takes(options->command, &option_rows[i]))
            return fail(error, "%s is not an option of %s; shakedown %s --help lists those",
                        settings[i].spelling, command, command);

    int first = find_n(settings, 0);
    int second = find_n(settings, first + 1);
    if (second >= 0)
        return fail(error, "%s %s and %s %s both set N; give only one", settings[first].spelling,
                    quoted(settings[first].text).text, settings[second].spelling,
                    quoted(settings[second].text).text);

    struct text expected;
    for (int i = 0; i < option_count; i++)
        if (settings[i].text && !option_set(&option_rows[i], settings[i].text, options, &expected))
            return fail(error, "%s: expected %s, found %s", settings[i].spelling, expected.text,
                        quoted(settings[i].text).text);
    return true;
}

static void list_given(const struct given_option *settings, struct options *options)
{
    struct named_value *next = options->given;
    for (int i = 0; i < option_count; i++) {
        const struct option_row *row = &option_rows[i];
        if (settings[i].text && (row->value || *(bool *)((char *)options + row->offset)))
            *next++ = (struct named_value){row->name, row->value ? settings[i].text : NULL};
    }
}

/* Only N is large enough to be typed in groups of digits. */
static struct text grouping_warning(const struct given_option *sizes)
{
    size_t bytes = 0;
    for (const char *value = sizes->text; value; value = strchr(value, ',')) {
        value += strspn(value, ", ");
        if (find_grouping(value, &bytes) != GROUPING_POSSIBLE)
            continue;
        if (bytes >= strlen("100,000,000"))
            break; /* As one number it would be above MAX_VALUE. */
        return text_printf("%s: %s is read as several values of N, since a comma separates them; "
                           "write one number without commas",
                           sizes->spelling, quoted_part(value, bytes).text);
    }
    return (struct text){""};
}

bool options_parse(char *const *argv, char *const *environment, struct options *options,
                   struct text *error)
{
    int argc = 0;
    while (argv[argc])
        argc++;
    *options = (struct options){.command_line = argv,
                                .files = allocate(argc, sizeof *options->files),
                                .gpu = gpu_usual_method(),
                                .placement.bind = true,
                                .kernel = ISA_UNKNOWN,
                                .repeat = 1,
                                .watchdog_seconds = NAN,
                                .tolerance = NAN};
    struct given_option settings[MAX_OPTIONS] = {0};
    if (!read_command_line(argc, argv, settings, options, error))
        return false;
    if (options->question)
        return true;
    read_environment(environment, options->command, settings);
    drop_stray_variables(environment, settings, options);
    options->isa_given = settings[row_named("isa")].text != NULL;
    options->baseline_is_variable = is_variable(&settings[row_named("baseline")]);
    options->dry_run_is_variable = is_variable(&settings[row_named("dry-run")]);
    if (!apply_settings(settings, options, error) || !settle_options(settings, options, error))
        return false;
    list_given(settings, options);
    options->grouped_sizes = grouping_warning(&settings[row_named("size")]);
    return true;
}

void options_free(struct options *options)
{
    free(options->files);
    options->files = NULL;
    for (int i = 0; i < option_count; i++)
        if (option_rows[i].type == OPTION_LIST)
            list_free((struct list *)((char *)options + option_rows[i].offset));
}

/* ---- What the options ask for ---- */

bool threads_are_given(const struct options *options)
{
    return options->placement.threads > 0 || *getenv_or_empty("OMP_NUM_THREADS");
}

bool options_ask_memory(const struct options *options)
{
    return options->memory.fraction > 0 || options->memory.bytes > 0;
}

const char *options_cpu_only(const struct options *options)
{
    return options->blas                                       ? "--blas"
           : options->kernel != ISA_UNKNOWN                    ? "--kernel"
           : options->ceilings.count > 0 && options->isa_given ? "--isa"
                                                               : NULL;
}

bool options_ask_auto_backend(const struct options *options)
{
    return options->backends.count == 0 || list_has(options->backends, BACKEND_AUTO);
}

bool options_want_gpus(const struct options *options)
{
    return list_has(options->backends, BACKEND_CUDA) ||
           (options_ask_auto_backend(options) && !options_cpu_only(options));
}

double options_watchdog_seconds(const struct options *options)
{
    /* The longest that a healthy rank goes without polling is to load libraries from a busy file
     * server, or to give a huge matrix back. */
    const double default_seconds = 600;
    return isnan(options->watchdog_seconds) ? default_seconds : options->watchdog_seconds;
}

enum backend_kind options_auto_backend(const struct options *options, bool auto_is_cuda)
{
    if (options->blas)
        return BACKEND_BLAS;
    if (options->kernel != ISA_UNKNOWN)
        return BACKEND_NATIVE;
    return auto_is_cuda ? BACKEND_CUDA : BACKEND_AUTO;
}

bool has_one_value_each(const struct options *options, const char *advice, struct text *error)
{
    const char *command = command_rows[options->command].name;
    for (int i = 0; i < option_count; i++) {
        const struct option_row *row = &option_rows[i];
        if (!takes_single(options->command, row) ||
            ((const struct list *)((const char *)options + row->offset))->count <= 1)
            continue;
        struct text name =
            row->letter ? text_printf("-%c", row->letter) : text_printf("--%s", row->name);
        return fail(error, "%s takes one value for %s, not a list%s", command, name.text, advice);
    }
    return options->sizes.count == 0 || options->sizes.values[0] > 0 ||
           fail(error, "%s needs an N of 1 or more", command);
}
