/* Errors and exit statuses. It comes with base.h. */
#ifndef SHAKEDOWN_BASE_ERROR_H
#define SHAKEDOWN_BASE_ERROR_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum exit_status { EXIT_PASSED, EXIT_REFUSED, EXIT_WRONG, EXIT_LIMIT_MISSED, EXIT_CUT_SHORT };

/* Whichever takes precedence: wrong, cut short, refused, limit missed, passed. */
enum exit_status worse_status(enum exit_status a, enum exit_status b);

/* One line for the user that names a cause. Plain data, so it can be sent between ranks. */
struct error {
    char text[1024];
};

/* Fills `error` and returns false, for `return fail(error, ...)`. */
__attribute__((format(printf, 2, 3))) bool fail(struct error *error, const char *format, ...);

/* Zeroed memory for bookkeeping; free() it. Ends the process with status 4 if there is none. */
__attribute__((returns_nonnull)) void *allocate(int64_t count, size_t size);

#endif
