/* Where the options' values come from: the command line, and then the environment. */
#include "option_table.h"

#include <ctype.h>
#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* An option's value, and how the user named it: -n, --size or SHAKEDOWN_SIZE. */
struct setting {
    const char *text;
    char spelling[SPELLING_SIZE];
};

/* getopt_long's code for a row's long form; the short form's is its letter. */
enum { OPERAND = 1, FIRST_LONG_CODE = 256 };

struct getopt_tables {
    char letters[2 * OPTION_COUNT + 3];
    struct option names[OPTION_COUNT + 1];
};

static struct getopt_tables getopt_tables(void)
{
    /* "-" yields operands in order, whatever POSIXLY_CORRECT says; ":" keeps getopt silent. */
    struct getopt_tables tables = {.letters = "-:"};
    char *letter = tables.letters + strlen(tables.letters);
    for (int i = 0; i < OPTION_COUNT; i++) {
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
    for (int i = 0; i < OPTION_COUNT; i++) {
        if (option_rows[i].letter && code == option_rows[i].letter)
            return i;
        if (code == FIRST_LONG_CODE + i && strcspn(word + 2, "=") == strlen(option_rows[i].name))
            return i;
    }
    return -1;
}

static bool take_option(int code, const char *word, struct setting *settings,
                        struct options *options, struct error *error)
{
    bool misused = code == '?' || code == ':';
    int i = find_row(misused ? optopt : code, word);
    if (i < 0)
        return fail(error, "unknown option %s; --help lists the options", quoted(word).text);

    struct setting *setting = &settings[i];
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
    if (strncmp(setting->text, "--", 2) == 0) /* --json --dry-run must not start a real run */
        return fail(error, "%s: expected %s, found the option %s", setting->spelling,
                    option_rows[i].value, quoted(setting->text).text);
    options->question = option_rows[i].question;
    return true;
}

static bool take_operand(const char *word, int position, struct options *options,
                         struct error *error)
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

static bool read_command_line(int argc, char **argv, struct setting *settings,
                              struct options *options, struct error *error)
{
    struct getopt_tables tables = getopt_tables();
    int operands = 0;
    optind = 0; /* starts getopt afresh */
    while (!options->question) {
        const char *word = argv[smaller(larger(optind, 1), argc)];
        int code = getopt_long(argc, argv, tables.letters, tables.names, NULL);
        if (code == -1)
            break;
        if (code == OPERAND ? !take_operand(word, operands++, options, error)
                            : !take_option(code, word, settings, options, error))
            return false;
    }
    for (int i = optind; !options->question && i < argc; i++) /* after "--" */
        if (!take_operand(argv[i], operands++, options, error))
            return false;
    return true;
}

static void spell_variable(const struct option_row *row, char name[SPELLING_SIZE])
{
    snprintf(name, SPELLING_SIZE, "SHAKEDOWN_%s", row->name);
    for (char *letter = name; *letter; letter++)
        *letter = (char)(*letter == '-' ? '_' : toupper((unsigned char)*letter));
}

/* The first setting from row `first` on that gives N, or -1. */
static int find_n(const struct setting *settings, int first)
{
    for (int i = first; i < OPTION_COUNT; i++)
        if (option_rows[i].sets_n && settings[i].text)
            return i;
    return -1;
}

static void read_environment(enum command command, struct setting *settings)
{
    bool has_n = find_n(settings, 0) >= 0;
    for (int i = 0; i < OPTION_COUNT; i++) {
        if (!option_rows[i].set || !command_takes(command, &option_rows[i]) || settings[i].text ||
            (option_rows[i].sets_n && has_n))
            continue;
        spell_variable(&option_rows[i], settings[i].spelling);
        const char *text = getenv(settings[i].spelling);
        settings[i].text = text && *text ? text : NULL;
    }
}

static bool apply_settings(const struct setting *settings, struct options *options,
                           struct error *error)
{
    const char *command = command_rows[options->command].name;
    for (int i = 0; i < OPTION_COUNT; i++)
        if (settings[i].text && !command_takes(options->command, &option_rows[i]))
            return fail(error, "%s is not an option of %s; shakedown %s --help lists those",
                        settings[i].spelling, command, command);

    int first = find_n(settings, 0);
    int second = find_n(settings, first + 1);
    if (second >= 0)
        return fail(error, "%s %s and %s %s both set N; give only one", settings[first].spelling,
                    quoted(settings[first].text).text, settings[second].spelling,
                    quoted(settings[second].text).text);

    struct error expected;
    for (int i = 0; i < OPTION_COUNT; i++)
        if (settings[i].text && !option_rows[i].set(settings[i].text, options, &expected))
            return fail(error, "%s: expected %s, found %s", settings[i].spelling, expected.text,
                        quoted(settings[i].text).text);
    return true;
}

static bool settle_shm(struct options *options, struct error *error)
{
    if (options->shm_isas.count == 0)
        return true;
    if (options->shm == SHM_AUTO)
        options->shm = SHM_WINDOW;
    return options->shm == SHM_WINDOW ||
           fail(error, "only --shm window has copies for --shm-isa to choose, but --shm is %s",
                shm_names[options->shm]);
}

bool options_parse(int argc, char **argv, struct options *options, struct error *error)
{
    *options = (struct options){.files = allocate(argc, sizeof *options->files),
                                .gpu = gpu_usual_method(),
                                .placement.bind = true,
                                .kernel = ISA_UNKNOWN,
                                .repeat = 1,
                                .watchdog_seconds = NAN,
                                .tolerance = NAN};
    struct setting settings[OPTION_COUNT] = {0};
    if (!read_command_line(argc, argv, settings, options, error))
        return false;
    if (options->question)
        return true;
    read_environment(options->command, settings);
    return apply_settings(settings, options, error) && settle_shm(options, error);
}

void options_free(struct options *options)
{
    free(options->files);
    options->files = NULL;
    list_free(&options->sizes);
    list_free(&options->blocks);
    list_free(&options->rows);
    list_free(&options->columns);
    list_free(&options->backends);
    list_free(&options->ceilings);
    list_free(&options->shm_isas);
}
