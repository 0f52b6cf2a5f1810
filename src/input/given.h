/* The options as the user gave them. An array of these has an entry for each of option_rows. */
#ifndef SHAKEDOWN_INPUT_GIVEN_H
#define SHAKEDOWN_INPUT_GIVEN_H

#include "option_table.h"

enum { SPELLING_SIZE = 40 };

/* An option's value, and how the user named it: -n, --size or SHAKEDOWN_SIZE. */
struct given_option {
    const char *text; /* NULL if it was not given */
    char spelling[SPELLING_SIZE];
};

static inline bool is_variable(const struct given_option *setting)
{
    return setting->text && starts_with(setting->spelling, VARIABLE_PREFIX);
}

/* ---- options.c ---- */

/* The variable's value, or NULL if it is not set. */
const char *find_variable(char *const *environment, const char *name);

/* ---- option_rules.c ---- */

/* Call it before the values are parsed. It drops, with a warning, each variable that was probably
 * set for another command. */
void drop_stray_variables(char *const *environment, struct given_option *settings,
                          struct options *options);

/* Call it after the values are parsed. It refuses options that cannot go together, and sets those
 * that others imply. */
bool settle_options(struct given_option *settings, struct options *options, struct text *error);

#endif
