/* Sums the watts in each row of a meter's log, and notes what the row shows of the whole file. */
#include "rows.h"

#include "base/hash.h"

#include <inttypes.h>

static void weigh(struct evidence *evidence, struct two_ways value, const char *cell, int64_t line)
{
    if (isnan(value.as[0]) != isnan(value.as[1])) {
        int64_t *only = &evidence->only[isnan(value.as[0]) ? 1 : 0];
        *only = *only ? *only : line;
    } else if (value.as[0] != value.as[1] && !isnan(value.as[0]) && !evidence->in_doubt) {
        evidence->in_doubt = line;
        snprintf(evidence->example, sizeof evidence->example, "%s", cell);
    }
}

static struct two_ways either_way(struct two_ways value)
{
    return (struct two_ways){
        {value.as[isnan(value.as[0]) ? 1 : 0], value.as[isnan(value.as[1]) ? 0 : 1]}};
}

/* Meters write -1 or -9999 for a reading that failed. */
static struct two_ways watts_of_cell(struct meter_reader *meter, int64_t column)
{
    const double more_than_any_machine = 1e10;
    const char *cell = row_cell(&meter->row, column), *rest = NULL;
    struct two_ways value = number_in(cell, &rest);
    double unit = *rest ? watts_in_unit(rest) : meter->layout->columns[column].unit;
    meter->has_commas |= strchr(cell, ',') != NULL;
    weigh(&meter->numbers, value, cell, meter->log.reader.number);
    value = either_way(value);
    for (int way = 0; way < 2; way++) {
        double watts = value.as[way] * unit;
        value.as[way] = unit > 0 && watts >= 0 && watts < more_than_any_machine ? watts : NAN;
    }
    return value;
}

static void follow_label(struct meter_reader *meter, int64_t column)
{
    struct column_history *label = &meter->history[column];
    const char *cell = row_cell(&meter->row, column), *rest = NULL;
    uint64_t hash = hash_bytes(FIRST_HASH, cell, strlen(cell));
    if (meter->layout->columns[column].role == ROLE_TEXT && is_readable(number_in(cell, &rest)) &&
        (!*rest || watts_in_unit(rest) > 0))
        reader_refuse(&meter->log.reader,
                      "the column '%s' began with text, and now has a number. Name its unit in the "
                      "header, or take it out if it is not power",
                      meter->layout->columns[column].name);
    if (meter->count == 0)
        label->first_label = hash;
    if (meter->count == 0 || hash != label->first_label)
        return;
    ++*(label->last_seen == meter->count - 1 ? &label->stays : &label->returns);
    label->last_seen = meter->count;
}

/* The columns of a row that fell to 0, or that rose from it for the first time. */
struct change {
    double watts;
    int64_t column; /* the last of them */
};

static void follow_watts(struct meter_reader *meter, int64_t column, double watts,
                         struct change *fall, struct change *rise)
{
    double *latest = &meter->history[column].watts;
    if (watts == 0 && *latest > 0)
        *fall = (struct change){fall->watts + *latest, column};
    if (watts > 0 && *latest == 0)
        *rise = (struct change){rise->watts + watts, column};
    if (watts > 0)
        *latest = watts;
}

struct row_sums {
    double summed, others, max; /* `others` are the parts beside a total */
    int64_t largest, in_use;
};

static void add_cell(struct row_sums *row, int64_t column, double watts, bool is_summed)
{
    if (!is_summed) {
        row->others += watts;
        return;
    }
    row->summed += watts;
    row->in_use += watts > 0;
    if (watts > row->max)
        row->max = watts, row->largest = column;
}

static void add_row(struct sums *sums, struct row_sums row, bool has_two_units)
{
    const double rounding = 0.005;
    if (!(row.summed > 0 && row.others >= 0))
        return;
    sums->rows++;
    sums->totals += row.summed;
    sums->parts += row.others;
    if ((row.in_use > 2 || has_two_units) && fabs(2 * row.max - row.summed) <= rounding * row.max) {
        sums->rows_with_sum++;
        sums->largest = row.largest;
    }
}

static void read_watts(struct meter_reader *meter, struct raw_reading *reading)
{
    const struct meter_layout *layout = meter->layout;
    struct row_sums sums[2] = {{0}};
    struct change fall = {0}, rise = {0};
    double unit = NAN;
    bool has_two_units = false; /* so two equal columns are one, and not a pair of feeds */
    for (int64_t i = 0; i < layout->count; i++) {
        enum column_role role = layout->columns[i].role;
        if (role == ROLE_LABEL || role == ROLE_TEXT)
            follow_label(meter, i);
        if (role != ROLE_PART && role != ROLE_TOTAL)
            continue;
        struct two_ways watts = watts_of_cell(meter, i);
        has_two_units |= !isnan(unit) && unit != layout->columns[i].unit;
        unit = layout->columns[i].unit;
        for (int way = 0; way < 2; way++)
            add_cell(&sums[way], i, watts.as[way], role == layout->summed);
        if (role != layout->summed)
            continue;
        if (!is_readable(watts) && reading->empty_column < 0)
            reading->empty_column = (int16_t)i;
        follow_watts(meter, i, fmin(watts.as[0], watts.as[1]), &fall, &rise);
    }
    for (int way = 0; way < 2; way++) {
        reading->watts.as[way] = sums[way].summed > 0 ? sums[way].summed : NAN;
        add_row(&meter->sums[way], sums[way], has_two_units);
    }
    /* A meter that is out of reach is often logged as 0, which would flatter the efficiency. */
    double negligible = fmax(0.005 * fmin(sums[0].summed, sums[1].summed), 0);
    if (fall.watts > negligible)
        reading->empty_column = (int16_t)fall.column, reading->has_dropped = true;
    if (rise.watts > negligible)
        meter->late_row = meter->count, meter->late_column = rise.column;
}

/* A line with no time is a footer, a title or a header. Only a header that differs from the first
 * matters. */
static void pass_other_line(struct meter_reader *meter, const char *line)
{
    const struct preamble *first = &meter->preamble;
    struct time_zone zone = time_zone_in(line);
    const char *rest = NULL;
    bool is_header = meter->row.count > 1 && watts_in_unit(line) != 0;
    for (int64_t i = 0; i < meter->row.count; i++)
        is_header &= !is_readable(number_in(meter->row.cells[i], &rest));
    is_header |=
        has_word(line, " zone timezone ") && *zone.name && !is(zone.name, first->zone.name);
    if (is_header && !is(first->lines[0].bytes, line) && !is(first->lines[1].bytes, line))
        meter->new_header = meter->log.reader.number;
}

void read_meter_row(struct meter_reader *meter, const char *line)
{
    struct results_reader *reader = &meter->log.reader;
    const struct meter_layout *layout = meter->layout;
    row_split(&meter->row, line, layout->separator);
    struct stamp stamp = row_stamp(&meter->row, layout->time, layout->clock);
    if (!meter->log.ended && meter->count > 0 && meter->row.count == 1)
        return; /* the logger is still writing this row's time */
    if (!is_readable(stamp.seconds)) {
        pass_other_line(meter, line);
    } else if (meter->new_header) {
        reader->number = meter->new_header;
        reader_refuse(reader, "this header differs from the first. Give all rows the same columns, "
                              "units and zone, or keep only the part that has the run");
    } else if (meter->row.count > layout->count) {
        reader_refuse(reader,
                      "the row has %" PRId64 " cells, but the log has %" PRId64 " columns. %s",
                      meter->row.count, layout->count,
                      layout->separator == ',' ? "If its numbers have commas, export it with "
                                                 "semicolons; or else name every column"
                                               : "Name every column in the header");
    } else if (meter->count == MAX_READINGS || reader->number > INT32_MAX) {
        reader_refuse(reader,
                      "the log has more than %d readings, which is the limit. Export only "
                      "the days of the run",
                      MAX_READINGS);
    } else {
        struct raw_reading reading = {either_way(stamp.seconds),
                                      .hash = (uint32_t)hash_bytes(FIRST_HASH, line, strlen(line)),
                                      (int32_t)reader->number,
                                      -1,
                                      stamp.has_zone,
                                      false};
        weigh(&meter->dates, stamp.seconds, row_cell(&meter->row, layout->time), reader->number);
        read_watts(meter, &reading);
        *APPEND(meter->readings, meter->count) = reading;
    }
}
