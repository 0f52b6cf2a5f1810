/* --help and --version. */
#include "cmd.h"

#include "output/build.h"

#include <errno.h>

static const char *or_unknown(const char *text)
{
    return *text ? text : "unknown";
}

/* Scripts take the whole standard output as "shakedown VERSION", so the rest goes to stderr. */
static void write_version(const struct build_record *build)
{
    puts("shakedown " SHAKEDOWN_VERSION);
    if (fflush(stdout) == 0 && build)
        fprintf(stderr, "commit: %s\ncompiler: %s\nflags: %s\n", or_unknown(build->commit),
                or_unknown(build->compiler), or_unknown(build->flags));
}

enum exit_status command_about(const struct options *options)
{
    if (options->question == ASKS_HELP)
        options_write_help(stdout, options->command);
    else
        write_version(&this_build);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return EXIT_PASSED;

    error_printf(stderr, "cannot write to standard output: %s", strerror(errno));
    return EXIT_CUT_SHORT;
}
