/* A power meter's log in CSV, as it is read. doc/reference/power.md says which files are taken. */
#ifndef SHAKEDOWN_CMD_REPORT_POWER_METER_H
#define SHAKEDOWN_CMD_REPORT_POWER_METER_H

#include "../read/reader.h"

enum { MAX_READINGS = 4000000, MAX_METER_COLUMNS = 16384, MAX_PREAMBLE_LINES = 1000 };

/* 03/04/2026 and 1,234 can each be read in two ways, and only another row can tell which. Both are
 * kept until the file ends. */
enum { DAY_FIRST, MONTH_FIRST };
enum { DECIMAL_POINT, DECIMAL_COMMA };

struct two_ways {
    double as[2]; /* NaN for a way in which the text makes no sense */
};

static inline bool is_readable(struct two_ways value)
{
    return !isnan(value.as[0]) || !isnan(value.as[1]);
}

/* ---- stamps.c ---- */

struct time_zone {
    char name[64];        /* as it was written; "" if there is none */
    double offset;        /* seconds ahead of UTC; NaN for a name such as Europe/Berlin */
    bool has_summer_name; /* such as CET, which people also write when they mean CEST */
};

/* The first zone that the text names. */
struct time_zone time_zone_in(const char *text);

/* Whether the system has the rules of a zone that has no fixed offset. */
bool time_zone_is_known(const struct time_zone *zone);

/* Turns what the zone's clocks showed, given as if in UTC, into seconds since the epoch. Of a time
 * that they showed twice it takes the one nearer to `near`, or gives NaN if that is NaN. It also
 * gives NaN for a time that they skipped. It sets TZ. */
double time_zone_to_utc(const struct time_zone *zone, double local, double near);

struct stamp {
    struct two_ways seconds; /* since the epoch; without a zone, as if in UTC */
    bool has_zone;
};

struct stamp stamp_of(const char *cell);
struct text stamp_text(double seconds, bool is_utc); /* "2026-01-05 10:00:00 UTC" */

/* ---- cells.c ---- */

struct row {
    struct buffer text;
    char **cells;  /* without their quotes and outer blanks */
    int64_t count; /* up to the last that is not empty; above MAX_METER_COLUMNS it stops counting */
};

void row_split(struct row *row, const char *line, char separator);
const char *row_cell(const struct row *row, int64_t column); /* "" past its end */
void row_free(struct row *row);

/* The number that starts a cell. `rest` gets what follows it, without blanks. */
struct two_ways number_in(const char *cell, const char **rest);

/* Whether one of `words`, which have a blank on both sides, is in the text, in any case. */
bool has_word(const char *text, const char *words);

/* The watts in the unit that a text names. It is 0 if it names none, and NaN if it names another
 * quantity. */
double watts_in_unit(const char *text);

/* ---- columns.c ---- */

enum column_role {
    ROLE_TIME,
    ROLE_PART,  /* of the power */
    ROLE_TOTAL, /* which is taken in place of the parts */
    ROLE_OTHER, /* another quantity, a minimum or a limit */
    ROLE_LABEL, /* by its name, such as a number of the row */
    ROLE_TEXT   /* by its first cell */
};

struct meter_column {
    const char *name;
    enum column_role role;
    double unit; /* in watts; 0 if only its cells have one */
};

struct meter_layout {
    char separator;
    int64_t time, clock; /* columns; `clock` is -1 unless the time of day is apart from the date */
    struct meter_column *columns;
    int64_t count;
    enum column_role summed; /* ROLE_TOTAL if there is such a column */
    bool lacks_unit;         /* so its columns are taken to be in watts */
    struct time_zone zone;
};

/* What stands above the first reading. */
struct preamble {
    struct buffer lines[2]; /* the last two that have no time; lines[1] is the later */
    int64_t numbers[2];
    double unit; /* that the lines before those name, as watts_in_unit; NaN if they differ */
    struct time_zone zone;
    int64_t timed_lines, last_timed_line; /* that have a time, but no number */
};

/* "'a', 'b' and 7 more", of the columns that are summed, or of the others but for the time. */
struct text columns_text(const struct meter_layout *layout, bool are_summed, int64_t *count);

struct stamp row_stamp(const struct row *row, int64_t time, int64_t clock);

/* Returns true if `line` is the first reading. It then fills the layout, whose columns the caller
 * frees, or refuses the header. Any other line is added to the preamble. */
bool find_layout(struct results_reader *reader, struct preamble *preamble, const char *line,
                 struct meter_layout *layout);

/* ---- readings.c ---- */

struct reading {
    double seconds;
    double watts; /* of all columns; NaN if one has no reading */
    int64_t line;
    int64_t empty_column; /* the first such; or -1 */
    bool has_dropped;     /* that column shows 0, but has watts in other rows */
};

struct meter_file {
    const char *name;
    struct meter_layout layout;
    bool is_utc;              /* or else its times have no zone */
    struct reading *readings; /* at least two, by time */
    int64_t count;
    const char *doubtful_number; /* such as 1.234, if its mark was taken for a decimal one */
};

/* Free it after a refusal too. */
bool meter_file_read(struct results_reader reader, FILE *stream, struct meter_file *meter);
void meter_file_free(struct meter_file *meter);

#endif
