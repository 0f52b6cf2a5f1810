/* Each host's trend: a small chart on a page, and a row of blocks in a terminal. Time is cut into
 * columns, so neither grows with the number of launches. */
#include "sections.h"

enum { MAX_FLEETS = 4, MAX_CELLS = 2000 };

static double latest_share(const struct trend *trend)
{
    return trend->runs[trend->count - 1].gflops / trend->first_gflops;
}

static bool has_strips(const struct trends *trends, int64_t fleet)
{
    return fleet < min64(trends->fleet_count, MAX_FLEETS) &&
           trends->fleets[fleet].host_count >= MIN_FLEET_HOSTS;
}

/* ---- Which hosts ---- */

enum interest { HOST_FELL, HOST_WAS_REJECTED, HOST_WAS_AWAY, HOST_IS_USUAL };

struct drawn_host {
    const struct trend_host *host;
    enum interest interest;
    double lowest_share; /* in the latest run of any of its trends; NaN if it has none */
};

struct drawn_hosts {
    struct drawn_host *hosts; /* in the order of their names; free() them */
    int64_t count, candidates;
};

static bool has_gap(const struct trends *trends, const struct trend *trend)
{
    double next = trends->first_seconds + trends->column_seconds * (trends->columns - 1);
    for (int64_t i = trend->count - 1; i >= 0; next = trend->runs[i--].seconds)
        if (next - trend->runs[i].seconds > trends->gap_seconds)
            return true;
    return false;
}

static struct drawn_host drawn_host_of(const struct trends *trends, const struct trend_host *host)
{
    struct drawn_host drawn = {host, host->rejected_columns ? HOST_WAS_REJECTED : HOST_IS_USUAL,
                               NAN};
    for (const struct trend *trend = host->trends; trend < host->trends + host->trend_count;
         trend++) {
        if (trend->count < 2)
            continue;
        drawn.lowest_share = fmin(drawn.lowest_share, latest_share(trend));
        if (trend->fall.is_found && !fell_with_fleet(trends, trend))
            drawn.interest = HOST_FELL;
        else if (drawn.interest == HOST_IS_USUAL && has_gap(trends, trend))
            drawn.interest = HOST_WAS_AWAY;
    }
    return drawn;
}

static int by_interest(const void *first, const void *second)
{
    const struct drawn_host *a = first, *b = second;
    return a->interest != b->interest ? (int)a->interest - (int)b->interest
                                      : ascending(&a->lowest_share, &b->lowest_share);
}

static int by_name(const void *first, const void *second)
{
    const struct drawn_host *a = first, *b = second;
    return (a->host > b->host) - (a->host < b->host);
}

/* If there are more than `max`, at most `max_usual` of the usual ones are chosen. */
static struct drawn_hosts choose_hosts(const struct trends *trends, int64_t max, int64_t max_usual)
{
    struct drawn_hosts drawn = {allocate(trends->host_count, sizeof *drawn.hosts), 0, 0};
    int64_t unusual = 0;
    for (int64_t i = 0; i < trends->host_count; i++) {
        struct drawn_host host = drawn_host_of(trends, &trends->hosts[i]);
        if (isnan(host.lowest_share))
            continue;
        drawn.hosts[drawn.candidates++] = host;
        unusual += host.interest != HOST_IS_USUAL;
    }
    drawn.count = drawn.candidates <= max ? drawn.candidates : min64(unusual + max_usual, max);
    qsort(drawn.hosts, (size_t)drawn.candidates, sizeof *drawn.hosts, by_interest);
    qsort(drawn.hosts, (size_t)drawn.count, sizeof *drawn.hosts, by_name);
    return drawn;
}

static void put_left_out(const struct document *document, struct drawn_hosts drawn)
{
    if (drawn.count < drawn.candidates)
        put_note(document,
                 "Drawn: %s of %s hosts, which fell, were rejected, missed runs or ended lowest.%s",
                 count_text(drawn.count).text, count_text(drawn.candidates).text,
                 drawn.candidates <= MAX_CELLS ? " The page (-o report.html) draws all." : "");
}

/* ---- In a terminal ---- */

static struct text blocks_text(const struct trends *trends, struct strip strip, uint64_t rejected)
{
    static const char *const blocks[] = {"\u2588", "\u2587", "\u2586", "\u2585",
                                         "\u2584", "\u2583", "\u2582", "\u2581"};
    struct text line = {""};
    for (int column = 0; column < trends->columns; column++) {
        double share = strip.shares[column], steps = round((1.03 - share) / 0.03);
        text_append(&line, "%s",
                    rejected >> column & 1 ? "x"
                    : isnan(share)         ? "."
                                           : blocks[(int)fmin(fmax(steps, 0), 7)]);
    }
    return line;
}

static void add_fleet_rows(struct table *table, const struct trends *trends,
                           const struct fleet *fleet)
{
    const struct strip *strips[] = {&fleet->max, &fleet->median, &fleet->min};
    static const char *const names[] = {"Highest", "Median", "Lowest"};
    for (int64_t i = 0; i < COUNT_OF(names); i++)
        table_add(table, PLAIN, "%s of %s%s\t%" PRId64 "\t\t\t%s", names[i],
                  count_text(fleet->count).text,
                  precision_text(precision_of(fleet->trends[0]->runs->trial)).text,
                  fleet->trends[0]->runs->trial->n, blocks_text(trends, *strips[i], 0).text);
}

static void add_host_rows(struct table *table, const struct trends *trends,
                          const struct trend_host *host)
{
    enum { MAX_ROWS = 16 }; /* Without a baseline, a host may have another N in each launch. */
    int64_t before = table->count;
    for (const struct trend *trend = host->trends;
         trend < host->trends + host->trend_count && table->count - before < MAX_ROWS; trend++)
        if (trend->count > 1)
            table_add(table, PLAIN, "%s\t%" PRId64 "\t%s\t%s\t%s", trend_name(trend).text,
                      trend->runs->trial->n, count_text(trend->count).text,
                      percent_text(latest_share(trend)).text,
                      blocks_text(trends, trend_strip(trends, trend), host->rejected_columns).text);
}

static void put_blocks(const struct document *document, const struct trends *trends)
{
    int64_t rows_each = (trends->fleets->count - 1) / trends->fleets->host_count + 1;
    struct drawn_hosts drawn = choose_hosts(trends, max64(max_rows(document) / rows_each, 1), 5);
    struct table table = table_of("Trend of\t>N\t>Runs\t>Latest\tOver time");
    for (int64_t i = 0; i < MAX_FLEETS; i++)
        if (has_strips(trends, i))
            add_fleet_rows(&table, trends, &trends->fleets[i]);
    for (int64_t i = 0; i < drawn.count; i++)
        add_host_rows(&table, trends, drawn.hosts[i].host);
    free(drawn.hosts);
    fputc('\n', document->stream);
    put_table(document, &table);
    put_element(document, "p",
                "\u2587 is the rate of the host's first runs, and each step is 3%%. An x is a "
                "rejection, and a dot has no run.");
    put_left_out(document, drawn);
}

/* ---- On a page ---- */

static struct unit unit_of_span(double seconds)
{
    const double day = 86400;
    return seconds >= 70 * day  ? (struct unit){"Weeks", 7 * day}
           : seconds >= 3 * day ? (struct unit){"Days", day}
                                : time_unit(seconds);
}

static void draw_fleet(const struct document *document, const struct trends *trends,
                       const struct fleet *fleet)
{
    struct unit unit = unit_of_span(trends->column_seconds * (trends->columns - 1));
    struct text title = text_printf("%s hosts: %s", count_text(fleet->host_count).text,
                                    solves_text(fleet->trends[0]).text);
    struct text x_name =
        text_printf("%s after %s", unit.name, day_text(trends->first_seconds).text);
    struct plot plot = {.title = title.text,
                        .x_name = x_name.text,
                        .y_name = "% of each host's first runs",
                        .is_wide = true,
                        .curves = {{{"Highest"}, COLOUR_GREY, .has_line = true},
                                   {{"Lowest"}, 1, .has_line = true},
                                   {{"Median"}, 0, .has_line = true, .has_dots = true}}};
    const struct strip *strips[] = {&fleet->max, &fleet->min, &fleet->median};
    for (int64_t i = 0; i < COUNT_OF(strips); i++)
        for (int column = 0; column < trends->columns; column++)
            curve_add(&plot.curves[i], column * trends->column_seconds / unit.size,
                      100 * strips[i]->shares[column]);
    put_plot(document, &plot);
}

/* A unit of height is 1%. Whole numbers keep the page small. */
enum { CELL_WIDTH = 2 * TREND_COLUMNS + 4, CELL_HEIGHT = 42, TOP_PERCENT = 110, LOW_PERCENT = 75 };

static int x_in_cell(const struct trends *trends, int column)
{
    return 3 + column * (CELL_WIDTH - 6) / (int)max64(trends->columns - 1, 1);
}

static int y_in_cell(double share)
{
    return 1 + TOP_PERCENT - (int)fmin(fmax(round(100 * share), LOW_PERCENT), TOP_PERCENT);
}

static void draw_line(const struct document *document, const struct trends *trends,
                      const struct trend *trend)
{
    struct strip strip = trend_strip(trends, trend);
    int last_x = 0, last_y = 0;
    put_markup(document, "<path class=c%d d=\"",
               trend->fall.is_found ? COLOUR_BAD : (int)(trend->fleet % COLOURS));
    for (int column = 0; column < trends->columns; column++) {
        if (isnan(strip.shares[column]))
            continue;
        int x = x_in_cell(trends, column), y = y_in_cell(strip.shares[column]);
        if (column == 0 || isnan(strip.shares[column - 1]))
            put_markup(document, "M%d %dl0 0", x, y);
        else
            put_markup(document, " %d% d", x - last_x, y - last_y);
        last_x = x, last_y = y;
    }
    put_markup(document, "\"/>");
}

static void draw_cell(const struct document *document, const struct trends *trends,
                      const struct trend_host *host)
{
    put_markup(document, "<div%s>", trend_host_fell(host) ? " class=fell" : "");
    put_text(document, shortened(host->name, NAME_SIZE).text);
    put_markup(document, "<svg viewBox=\"0 0 %d %d\"><path class=grid d=\"M0 %dh%d\"/>", CELL_WIDTH,
               CELL_HEIGHT, y_in_cell(1), CELL_WIDTH);
    for (int64_t i = 0; i < host->trend_count; i++)
        if (host->trends[i].count > 1)
            draw_line(document, trends, &host->trends[i]);
    if (host->rejected_columns) {
        put_markup(document, "<path class=\"c%d rejected\" d=\"", COLOUR_BAD);
        for (int column = 0; column < trends->columns; column++)
            if (host->rejected_columns >> column & 1)
                put_markup(document, "M%d %dv-3", x_in_cell(trends, column), CELL_HEIGHT - 1);
        put_markup(document, "\"/>");
    }
    put_markup(document, "</svg></div>\n");
}

static void draw_hosts(const struct document *document, const struct trends *trends)
{
    for (int64_t i = 0; i < MAX_FLEETS; i++)
        if (has_strips(trends, i))
            draw_fleet(document, trends, &trends->fleets[i]);
    put_note(document,
             "Each host's chart spans the whole time, and %d%% to %d%% of its first runs, which "
             "are the grey line. A red line fell, a tick below is a rejection, and a gap has no "
             "run.",
             LOW_PERCENT, TOP_PERCENT);
    struct drawn_hosts drawn = choose_hosts(trends, MAX_CELLS, MAX_CELLS);
    put_markup(document, "<div class=cells>");
    for (int64_t i = 0; i < drawn.count; i++)
        draw_cell(document, trends, drawn.hosts[i].host);
    put_markup(document, "</div>");
    free(drawn.hosts);
    put_left_out(document, drawn);
}

/* ---- The section ---- */

static bool has_unlike_runs(const struct trend_host *host)
{
    return host->has_unlike_runs;
}

void put_trends(const struct document *document, const struct trends *trends)
{
    struct text unlike = trend_hosts_text(trends, has_unlike_runs);
    if (trends->fleet_count == 0 && !*unlike.text)
        return;
    put_section(document, "trends", "Each host's trend");
    if (trends->fleet_count > 0) {
        double last = trends->first_seconds + trends->column_seconds * (trends->columns - 1);
        put_element(document, "p",
                    "Each host's own solves against its earlier ones, from %s to %s.",
                    day_text(trends->first_seconds).text, day_text(last).text);
        put_falls(document, trends);
    }
    if (*unlike.text)
        put_caveat(
            document,
            "These hosts' launches differ in N, NB, grid, back end, precision, ceiling, threads or "
            "another setting: %s. Unlike solves are neither joined nor compared. "
            "--baseline repeats the sizes of an earlier launch.",
            unlike.text);
    if (trends->undated_launches > 0)
        put_caveat(document, "Launches that are left out for having no time: %s.",
                   count_text(trends->undated_launches).text);
    if (trends->fleet_count > 0)
        (document->is_page ? draw_hosts : put_blocks)(document, trends);
    put_end(document);
}
