/* The table of options. doc/internals/design.md says how to add one. */
#ifndef SHAKEDOWN_INPUT_OPTION_TABLE_H
#define SHAKEDOWN_INPUT_OPTION_TABLE_H

#include "internal.h"

/* The type of the field of struct options that an option sets. */
enum option_type {
    OPTION_QUESTION,
    OPTION_FLAG,
    OPTION_REAL,
    OPTION_LIST,
    OPTION_STRING,
    OPTION_OTHER
};

/* An option reads SHAKEDOWN_<NAME> too, unless it is a question. */
struct option_row {
    const char *name;
    const char *value; /* as the help calls it; NULL for a flag */
    const char *help;
    enum option_type type;
    unsigned commands;  /* a bit for each command that takes it; 0: all that run under MPI */
    unsigned lists;     /* a bit for each command that takes a list, if there is a `single` */
    const char *single; /* what the help of the other commands calls their one value */
    const char *help_of[COMMAND_COUNT]; /* in place of `help`, where the meaning differs */
    size_t offset;                      /* of its field */
    union {
        bool (*real)(const char *text, double *field, struct text *error);
        bool (*list)(const char *text, struct list *field, struct text *error);
        bool (*string)(const char *text, struct text *error);
        bool (*other)(const char *text, struct options *options, struct text *error);
    } parse;
    char letter;
    bool sets_n;            /* only one such option counts */
    enum question question; /* every command takes such an option, and it ends the parsing */
};

extern const struct option_row option_rows[];
extern const int option_count;

/* The index of a row that must exist. */
int row_named(const char *name);

bool command_takes(enum command command, const struct option_row *row);

/* Whether the command takes only one value for an option of which others take a list. */
bool takes_single(enum command command, const struct option_row *row);

/* After a failure, `error` says what was expected. */
bool option_set(const struct option_row *row, const char *text, struct options *options,
                struct text *error);

#endif
