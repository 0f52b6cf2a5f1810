/* Finds a meter's header, and what each column holds. */
#include "meter.h"

#include "../show/document.h"

#include <inttypes.h>

/* ---- Above the header ---- */

/* A title may give the unit, as in "Power in kW". With a number, it is a rating or a summary. */
static void take_unit(struct preamble *preamble, const char *line)
{
    if (!line || !has_word(line, " in unit units power ") || has_word(line, " rated rating "))
        return;
    for (const char *at = line; (at = strpbrk(at, DIGITS)); at += strspn(at, DIGITS))
        if (strchr("kKMWw", at[strspn(at, DIGITS " ")]) && at[strspn(at, DIGITS " ")])
            return;
    double unit = watts_in_unit(line);
    if (unit > 0)
        preamble->unit = preamble->unit == 0 || preamble->unit == unit ? unit : NAN;
}

static void preamble_add(struct preamble *preamble, const char *line, int64_t number)
{
    struct buffer oldest = preamble->lines[0];
    take_unit(preamble, oldest.bytes);
    oldest.count = 0;
    buffer_add(&oldest, line, strlen(line));
    preamble->lines[0] = preamble->lines[1], preamble->numbers[0] = preamble->numbers[1];
    preamble->lines[1] = oldest, preamble->numbers[1] = number;
}

/* ---- The first reading ---- */

struct stamp row_stamp(const struct row *row, int64_t time, int64_t clock)
{
    char joined[128];
    if (clock < 0)
        return stamp_of(row_cell(row, time));
    snprintf(joined, sizeof joined, "%.60s %.60s", row_cell(row, time), row_cell(row, clock));
    return stamp_of(joined);
}

/* Of several times, the one with a zone is the surest, and a reading counts at its end. */
static bool find_time(const struct row *row, const struct row *header, struct meter_layout *layout)
{
    enum { OUTER_COLUMNS = 8 };
    int best = 0;
    for (int64_t time = 0; time < row->count; time++) {
        if (time >= OUTER_COLUMNS && time < row->count - OUTER_COLUMNS)
            continue;
        const char *name = row_cell(header, time);
        const int64_t clocks[] = {-1, time + 1, time - 1};
        for (int i = 0; i < COUNT_OF(clocks); i++) {
            struct stamp stamp = row_stamp(row, time, clocks[i]);
            int merit =
                1 + 2 * (stamp.has_zone || *time_zone_in(name).name) + has_word(name, " end to ");
            bool is_count = !strchr(row_cell(row, time), ':') && clocks[i] < 0 && time > 0 &&
                            !has_word(name, " time timestamp epoch unix date ts ");
            if (is_readable(stamp.seconds) && !is_count && merit > best)
                best = merit, layout->time = time, layout->clock = clocks[i];
        }
    }
    return best > 0;
}

static bool is_number(const char *cell)
{
    const char *rest = NULL;
    return is_readable(number_in(cell, &rest)) && (!*rest || watts_in_unit(rest) != 0);
}

/* A line such as "Start,2026-01-05 10:00,Interval,5" has a time and a number, but no header. */
static bool is_reading(const struct row *row, const struct row *header,
                       const struct meter_layout *layout)
{
    bool is_first = layout->time == 0 || layout->clock == 0;
    for (int64_t i = 0; i < row->count; i++)
        if (i != layout->time && i != layout->clock && is_number(row->cells[i]) &&
            (is_first || (*row_cell(header, i) && row->count <= header->count &&
                          !is_number(row_cell(header, i)) && *row_cell(header, layout->time))))
            return true;
    return false;
}

/* ---- Columns ---- */

static int64_t filled_cells(const struct row *row)
{
    int64_t count = 0;
    for (int64_t i = 0; i < row->count; i++)
        count += *row->cells[i] != '\0';
    return count;
}

/* Whether `lower` only adds units to the names in `upper`. */
static bool is_row_of_units(const struct row *lower, const struct row *upper)
{
    bool has_unit = false;
    for (int64_t i = 0; i < lower->count; i++)
        has_unit |=
            strlen(lower->cells[i]) <= strlen("[kW]") + 3 * has_word(lower->cells[i], " watts ") &&
            watts_in_unit(lower->cells[i]) > 0;
    return has_unit && filled_cells(upper) >= max64(filled_cells(lower), 2);
}

static struct meter_column column_of(const char *name, const char *cell)
{
    static const char no_draw[] = " min minimum max maximum peak limit cap capacity rated rating "
                                  "threshold budget apparent reactive ";
    static const char labels[] =
        " no nr index id record sample number time timestamp epoch elapsed "
        "duration interval seconds date status state alarm note notes comment ";
    struct meter_column column = {name, ROLE_PART, watts_in_unit(name)};
    const char *rest = NULL;
    bool has_number = is_readable(number_in(cell, &rest));
    double own_unit = has_number ? watts_in_unit(rest) : 0;
    bool has_watts = column.unit > 0 || own_unit > 0;
    if (isnan(own_unit) || (isnan(column.unit) && !has_watts) ||
        (has_word(name, no_draw) && !has_word(name, " avg average mean ")))
        column.role = ROLE_OTHER;
    else if (!has_watts && (is(name, "#") || strcasecmp(name, "row") == 0 ||
                            (has_word(name, labels) && !strpbrk(name, DIGITS))))
        column.role = ROLE_LABEL;
    else if (!has_watts && !is_number(cell) && *cell && !has_word(cell, " n nan na null none ") &&
             !is(cell, "-"))
        column.role = ROLE_TEXT;
    else if (has_word(name, " total totals sum overall aggregate gesamt summe "))
        column.role = ROLE_TOTAL;
    column.unit = fmax(column.unit, 0);
    return column;
}

static bool is_power(const struct meter_column *column)
{
    return column->role == ROLE_PART || column->role == ROLE_TOTAL;
}

static bool has_unit(const struct meter_column *column, const char *cell)
{
    const char *rest = NULL;
    return column->unit > 0 || !is_readable(number_in(cell, &rest)) || *rest;
}

/* Whether `whole` is named as "PDU 1 (W)" is, and `part` as "PDU 1 L2 (W)". */
static bool is_named_as_part(const char *part, const char *whole)
{
    size_t stem = strcspn(whole, "([");
    while (stem > 0 && whole[stem - 1] == ' ')
        stem--;
    return stem > 0 && strncmp(part, whole, stem) == 0 && part[stem] && strchr(" _", part[stem]) &&
           !strchr("([", part[stem + 1]);
}

static bool may_overlap(const char *first, const char *second)
{
    static const char means[] = " avg average mean ";
    return is_named_as_part(first, second) ||
           (has_word(first, means) && !has_word(second, means)) ||
           (has_word(first, " input ") && has_word(second, " output ")) ||
           (has_word(first, " AC ") && has_word(second, " DC "));
}

static void check_columns(struct results_reader *reader, const struct row *row,
                          const struct meter_layout *layout)
{
    const char *previous = NULL, *other = NULL;
    for (int64_t i = 0; i < layout->count; i++) {
        const struct meter_column *column = &layout->columns[i];
        other = !other && column->role == ROLE_OTHER ? column->name : other;
        if (is_power(column) && !has_unit(column, row_cell(row, i)))
            reader_refuse(reader,
                          "the column '%s' has no unit to go by. Put it in a header, as in "
                          "'%s (W)' or '%s (kW)', or take the column out if it is not power",
                          column->name, column->name, column->name);
        if (column->role != layout->summed)
            continue;
        if (previous &&
            (may_overlap(previous, column->name) || may_overlap(column->name, previous)))
            reader_refuse(reader,
                          "the columns '%s' and '%s' may hold the same power, which would be "
                          "counted twice. Keep only the columns that are to be summed, and name "
                          "them alike",
                          previous, column->name);
        previous = column->name;
    }
    if (!previous)
        reader_refuse(reader,
                      "no column is the power drawn, in W, kW or MW%s%s%s. Export the meter's "
                      "active power, and name its unit, as in 'power (kW)'",
                      other ? "; '" : "", or_blank(other), other ? "' is another quantity" : "");
}

/* Columns whose headers have no unit take the title's. If there is no unit anywhere, they are in
 * watts, unless the log has signs of other quantities. */
static void complete_units(struct meter_layout *layout, const struct row *row, double title_unit)
{
    int64_t powers = 0, bare = 0, others = 0;
    bool has_header_unit = false, is_unclear = isnan(title_unit), has_other_unit = false;
    for (int64_t i = 0; i < layout->count; i++) {
        const struct meter_column *column = &layout->columns[i];
        const char *cell = row_cell(row, i);
        powers += is_power(column);
        bare += is_power(column) && !(is_number(cell) && has_unit(column, cell));
        others += column->role == ROLE_OTHER;
        has_header_unit |= is_power(column) && column->unit > 0;
        /* Of "A", "B" and "C", the first may be amps or a feed. "mw" may be milli or mega. */
        is_unclear |= (column->role == ROLE_OTHER && strlen(column->name) == 1) ||
                      has_word(column->name, " mw ");
        has_other_unit |=
            column->role == ROLE_TEXT && watts_in_unit(cell) != 0 && watts_in_unit(cell) != 1;
    }
    bool takes_unit = !has_header_unit && !is_unclear;
    layout->lacks_unit = takes_unit && title_unit == 0 && bare == powers && !has_other_unit &&
                         (powers == 1 || others == 0);
    for (int64_t i = 0; i < layout->count; i++) {
        struct meter_column *column = &layout->columns[i];
        if (takes_unit)
            column->unit = layout->lacks_unit ? 1 : title_unit;
        else if (column->role == ROLE_PART && column->unit == 0 && !*row_cell(row, i))
            column->role = ROLE_TEXT; /* such as remarks, which most rows lack */
    }
}

static struct text name_of(const char *above, const char *below, int64_t column)
{
    if (*above && *below)
        return text_printf(strchr("([", *below) ? "%.100s %.100s" : "%.100s (%.100s)", above,
                           below);
    return *above || *below ? text_printf("%.100s%.100s", above, below)
                            : text_printf("column %" PRId64, column + 1);
}

/* `upper` is empty unless `header` is a row of units. */
static void describe_columns(struct results_reader *reader, const struct row *row,
                             const struct row *upper, const struct row *header, double title_unit,
                             struct meter_layout *layout)
{
    bool has_header = header->count > layout->time && filled_cells(header) > 1 - (upper->count > 0);
    layout->count = has_header ? max64(header->count, upper->count) : row->count;
    layout->columns = allocate(layout->count, sizeof *layout->columns);
    layout->summed = ROLE_PART;
    for (int64_t i = 0; i < layout->count; i++) {
        const char *above = row_cell(upper, i), *below = has_header ? row_cell(header, i) : "";
        const char *name = keep(reader->results, name_of(above, below, i).text);
        struct meter_column *column = &layout->columns[i];
        *column = column_of(name, row_cell(row, i));
        if (i == layout->time || i == layout->clock) {
            column->role = ROLE_TIME;
            if (*time_zone_in(name).name)
                layout->zone = time_zone_in(name);
        } else if (has_header && !*above && !*below && (i < layout->time || !*row_cell(row, i))) {
            column->role = ROLE_LABEL; /* a data frame's index, or a spacer */
        }
        layout->summed = column->role == ROLE_TOTAL ? ROLE_TOTAL : layout->summed;
    }
    complete_units(layout, row, title_unit);
}

static void read_header(struct results_reader *reader, struct preamble *preamble,
                        const struct row *row, const struct row *header,
                        struct meter_layout *layout)
{
    struct row upper = {0};
    int64_t number = reader->number;
    row_split(&upper, or_blank(preamble->lines[0].bytes), layout->separator);
    if (!is_row_of_units(header, &upper)) {
        take_unit(preamble, preamble->lines[0].bytes);
        upper.count = 0;
    }
    if (filled_cells(header) > 1 || upper.count > 0)
        reader->number = preamble->numbers[1];
    else
        take_unit(preamble, preamble->lines[1].bytes);
    layout->zone = preamble->zone;
    if (max64(max64(header->count, upper.count), row->count) > MAX_METER_COLUMNS) {
        reader_refuse(reader,
                      "the log has more than %d columns, which is the limit. Sum them first",
                      MAX_METER_COLUMNS);
    } else {
        describe_columns(reader, row, &upper, header, preamble->unit, layout);
        check_columns(reader, row, layout);
    }
    if (*layout->zone.name && !time_zone_is_known(&layout->zone))
        reader_refuse(
            reader,
            "this system does not know the zone '%s'. Check its spelling, install tzdata, "
            "or write its offset, as in 'time (UTC+02:00)'",
            layout->zone.name);
    reader->number = number;
    row_free(&upper);
}

bool find_layout(struct results_reader *reader, struct preamble *preamble, const char *line,
                 struct meter_layout *layout)
{
    struct row row = {0}, header = {0};
    bool is_found = false, has_time = false;
    for (const char *separator = "\t;,"; *separator && !is_found; separator++) {
        layout->separator = *separator;
        row_split(&row, line, *separator);
        row_split(&header, or_blank(preamble->lines[1].bytes), *separator);
        bool is_timed = find_time(&row, &header, layout);
        has_time |= is_timed;
        is_found = is_timed && is_reading(&row, &header, layout);
    }
    /* The zone in "Exported 10:00 UTC" need not be that of the readings. */
    if (is_found)
        read_header(reader, preamble, &row, &header, layout);
    else if (has_word(line, " zone timezone tz times timestamps ") && *time_zone_in(line).name)
        preamble->zone = time_zone_in(line);
    if (!is_found && has_time)
        preamble->timed_lines++, preamble->last_timed_line = reader->number;
    else if (!is_found && line[strspn(line, BLANKS ",;\"-=")])
        preamble_add(preamble, line, reader->number);
    row_free(&row);
    row_free(&header);
    return is_found;
}

struct text columns_text(const struct meter_layout *layout, bool are_summed, int64_t *count)
{
    enum { MAX_NAMED = 8 };
    struct text names = {""};
    *count = 0;
    for (const struct meter_column *column = layout->columns;
         column < layout->columns + layout->count; column++)
        if (column->role != ROLE_TIME && (column->role == layout->summed) == are_summed &&
            (*count)++ < MAX_NAMED)
            text_append(&names, "%s'%s'", *count > 1 ? ", " : "", shortened(column->name, 60).text);
    if (*count > MAX_NAMED)
        text_append(&names, " and %s more", count_text(*count - MAX_NAMED).text);
    return names;
}
