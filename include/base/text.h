/* Text of bounded length, and the lines that start with "# ". It comes with base.h. */
#ifndef SHAKEDOWN_BASE_TEXT_H
#define SHAKEDOWN_BASE_TEXT_H

#include <stdarg.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PRINTF_LIKE(format_at) __attribute__((format(printf, format_at, (format_at) + 1)))

/* Plain data, so it can be returned, and sent between ranks. What does not fit is dropped. A text
 * that a function returns lives to the end of the expression, so it can be used as in printf("%s",
 * bytes_text(1e9).text). */
struct text {
    char text[2048];
};

PRINTF_LIKE(1) struct text text_printf(const char *format, ...);
PRINTF_LIKE(2) void text_append(struct text *text, const char *format, ...);
__attribute__((format(printf, 1, 0))) struct text text_vprintf(const char *format,
                                                               va_list arguments);

/* Copies as much of the text as fits into a field of `size` bytes. */
void text_copy(char *to, size_t size, struct text text);

/* Appends a blank and a column of a table, which is "-" if the value is not finite. */
void text_append_figure(struct text *text, int width, int decimals, double value);

struct text bytes_text(double bytes); /* "1.50 GiB" */

enum escapes {
    ESCAPE_CONTROLS = 1,
    ESCAPE_NON_ASCII = 2,
    ESCAPE_UNPRINTABLE = 4 /* in LC_CTYPE's encoding; it cannot be combined with the others */
};

/* Returns a copy of `count` bytes, with \xNN for each that `which` names. A copy that reaches
 * `max_bytes` ends there with "...". The caller frees it. */
char *escaped(const char *bytes, size_t count, size_t max_bytes, enum escapes which);

static inline const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

static inline bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static inline const char *getenv_or_empty(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

/* ---- Notes: every line of output that is not netlib's ----
 *
 * Tools that read netlib's text match loosely. So notes have none of WR, WC, PASSED, FAILED,
 * Finished, HPLinpack, _oo/, T/V and " Gflops", and never four whole numbers and then a decimal
 * with only blanks between them. */

/* Each prints exactly one line, whatever the arguments hold: control characters become '?'. */
PRINTF_LIKE(2) void note_printf(FILE *stream, const char *format, ...);
PRINTF_LIKE(2) void warning_printf(FILE *stream, const char *format, ...);
PRINTF_LIKE(2) void error_printf(FILE *stream, const char *format, ...);

#endif
