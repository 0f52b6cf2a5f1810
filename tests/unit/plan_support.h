/* What the tests of plan/ share. */
#ifndef SHAKEDOWN_TESTS_PLAN_SUPPORT_H
#define SHAKEDOWN_TESTS_PLAN_SUPPORT_H

#include "input.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>
#include <unistd.h>

/* Parses a command line whose arguments are separated by spaces. The options point into memory that
 * the next call reuses. */
static inline bool parse_words(const char *words, struct options *options, struct text *error)
{
    static char text[4096];
    char *argv[64] = {"shakedown"};
    int argc = 1;
    snprintf(text, sizeof text, "%s", words);
    for (char *word = strtok(text, " "); word; word = strtok(NULL, " "))
        argv[argc++] = word;
    return options_parse(argv, environ, options, error);
}

static inline void assert_list(struct list list, const char *expected)
{
    char text[1024] = "";
    for (int64_t i = 0; i < list.count; i++)
        snprintf(text + strlen(text), sizeof text - strlen(text), "%s%" PRId64, i > 0 ? " " : "",
                 list.values[i]);
    assert_string_equal(text, expected);
}

static inline void assert_says(const struct text *error, const char *part)
{
    if (!strstr(error->text, part))
        assert_string_equal(error->text, part); /* fails, and shows both */
}

#endif
