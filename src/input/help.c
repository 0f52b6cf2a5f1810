/* A command's --help, from the rows of the options that it takes. */
#include "option_table.h"

static void write_row(FILE *stream, enum command command, const struct option_row *row)
{
    const char *value = takes_single(command, row) ? row->single : row->value;
    struct text usage = text_printf("--%s %s", row->name, value ? value : "");
    const char *help = row->help_of[command] ? row->help_of[command] : row->help;
    if (row->letter)
        fprintf(stream, "  -%c, %-16s %s\n", row->letter, usage.text, help);
    else
        fprintf(stream, "      %-16s %s\n", usage.text, help);
}

void options_write_help(FILE *stream, enum command command)
{
    const struct command_row *about = &command_rows[command];
    fprintf(stream, "Usage: %s\n\n%s\n", about->usage, about->about);
    for (int i = 0; i < option_count; i++)
        if (command_takes(command, &option_rows[i]))
            write_row(stream, command, &option_rows[i]);
    fprintf(stream,
            "\nEvery option but --help and --version also reads SHAKEDOWN_<NAME> from the\n"
            "environment, with its name in capitals and _ for -. The command line wins.\n\n"
            "Exit status: %s.\n\nCommands, each with its own --help:",
            about->statuses);
    for (enum command other = 0; other < COMMAND_COUNT; other++)
        fprintf(stream, " %s", command_rows[other].name);
    fputc('\n', stream);
}
