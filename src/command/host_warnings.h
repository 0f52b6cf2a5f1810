/* Those of doctor's findings that need no measurement, for `run` and `tune`. */
#ifndef SHAKEDOWN_COMMAND_HOST_WARNINGS_H
#define SHAKEDOWN_COMMAND_HOST_WARNINGS_H

#include "launch.h"

/* Every rank calls it, and only rank 0's sweep is read. The warnings go to standard error, less
 * those that the session gives itself. */
void warn_of_hosts(const struct launch *launch, const struct sweep *sweep);

#endif
