/* For the commands that solve one problem, where `run` would sweep. */
#ifndef SHAKEDOWN_COMMAND_ONE_VALUE_H
#define SHAKEDOWN_COMMAND_ONE_VALUE_H

#include "plan.h"

/* Refuses an N of 0, and any list but those that tune searches. `advice` ends that error. */
bool has_one_value_each(const struct options *options, const char *advice, struct error *error);

#endif
