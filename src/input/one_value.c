#include "input.h"

bool has_one_value_each(const struct options *options, const char *advice, struct text *error)
{
    const char *command = command_rows[options->command].name;
    bool lists_blocks = options->blocks.count > 1 && options->command != COMMAND_TUNE;
    const char *listed = options->sizes.count > 1      ? "-n"
                         : lists_blocks                ? "-b"
                         : options->backends.count > 1 ? "--backend"
                         : options->ceilings.count > 1 ? "--isa"
                         : options->shm_isas.count > 1 ? "--shm-isa"
                                                       : NULL;
    if (listed)
        return fail(error, "%s takes one value for %s, not a list%s", command, listed, advice);
    return options->sizes.count == 0 || options->sizes.values[0] > 0 ||
           fail(error, "%s needs an N of 1 or more", command);
}
