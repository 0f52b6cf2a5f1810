#ifndef SHAKEDOWN_PLAN_OPTION_TABLE_H
#define SHAKEDOWN_PLAN_OPTION_TABLE_H

#include "internal.h"

/* An option reads SHAKEDOWN_<NAME> too, unless it is a question. */
struct option_row {
    const char *name;
    const char *value; /* as the help calls it; NULL for a flag */
    bool (*set)(const char *text, struct options *options, struct error *error);
    const char *help;
    char letter;
    bool sets_n;            /* only one such option counts */
    unsigned commands;      /* a bit for each that takes it; 0: all that run under MPI */
    enum question question; /* every command takes such an option, and it ends the parsing */
};

bool command_takes(enum command command, const struct option_row *row);

enum { OPTION_COUNT = 31, SPELLING_SIZE = 40 };
extern const struct option_row option_rows[];

#endif
