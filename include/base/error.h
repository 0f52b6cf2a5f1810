/* Errors and exit statuses. It comes with base.h. */
#ifndef SHAKEDOWN_BASE_ERROR_H
#define SHAKEDOWN_BASE_ERROR_H

#include "base/text.h"

#include <stddef.h>

enum exit_status { EXIT_PASSED, EXIT_REFUSED, EXIT_WRONG, EXIT_LIMIT_MISSED, EXIT_CUT_SHORT };

/* Whichever takes precedence: wrong, cut short, refused, limit missed, passed. */
enum exit_status worse_status(enum exit_status a, enum exit_status b);

/* For `return fail(error, ...)`: puts one line that names the cause in `error`, and returns false.
 * The arguments may point into `error`. */
PRINTF_LIKE(2) bool fail(struct text *error, const char *format, ...);

/* Zeroed memory for bookkeeping; free() it. Ends the process with status 4 if there is none. */
__attribute__((returns_nonnull)) void *allocate(int64_t count, size_t size);

#endif
