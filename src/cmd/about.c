/* --help and --version. */
#include "cmd.h"

#include <errno.h>

enum exit_status command_about(const struct options *options)
{
    if (options->question == ASKS_HELP)
        options_write_help(stdout, options->command);
    else
        puts("shakedown " SHAKEDOWN_VERSION);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return EXIT_PASSED;

    error_printf(stderr, "cannot write to standard output: %s", strerror(errno));
    return EXIT_CUT_SHORT;
}
