/* The hosts through the burn-in: a row for each odd one, and one for all the rest. The rows and
 * their columns are bounded, so the page does not grow with the hosts or with the solves. */
#include "base/host_list.h"
#include "sections.h"

enum { MAX_NAMED = 16, COLUMNS = 180, LEFT = 196, RIGHT = WIDE_CHART - 110 };

/* ---- Which hosts get a row ---- */

struct burn_in_host {
    const struct saved_host *host;
    double usual_gflops; /* its peers' rate, or else its own */
    double lowest;       /* a share of that */
    int64_t solves, wrong_solves;
    int row;
};

static bool is_drawn(const struct saved_trial *trial)
{
    return is(trial->stage, "host_burn_in") && !is(trial->status, "stopped") &&
           (trial->host >= 0 || (trial->summary && trial->summary->row_count > 0));
}

/* NaN unless it passed the residual check. The limit keeps an axis from overflowing. */
static double share_of_usual(const struct saved_trial *trial, const struct burn_in_host *host)
{
    double share = trial->gflops / host->usual_gflops;
    return (is(trial->status, "passed") || is(trial->status, "disputed")) && share < 10 ? share
                                                                                        : NAN;
}

static struct burn_in_host *burn_in_hosts(const struct saved_launch *launch)
{
    struct burn_in_host *hosts = allocate(launch->host_count, sizeof *hosts);
    for (int64_t i = 0; i < launch->host_count; i++) {
        const struct saved_host *host = &launch->hosts[i];
        double usual = host->peers_median_gflops > 0 ? host->peers_median_gflops
                       : host->peers_gflops > 0      ? host->peers_gflops
                                                     : host_rate(host);
        hosts[i] = (struct burn_in_host){host, usual, .lowest = NAN};
    }
    for (int64_t i = 0; i < launch->trial_count; i++) {
        const struct saved_trial *trial = &launch->trials[i];
        if (!is_drawn(trial))
            continue;
        for (int64_t k = 0; k < trial_known_solves(trial); k++) {
            struct saved_trial solve = trial_solve(trial, k);
            struct burn_in_host *host = &hosts[solve.host];
            if (!(host->usual_gflops > 0))
                host->usual_gflops = solve.gflops;
            host->solves++;
            host->wrong_solves += is(solve.status, "failed");
            host->lowest = fmin(host->lowest, share_of_usual(&solve, host));
        }
    }
    return hosts;
}

static bool is_odd(const struct burn_in_host *host)
{
    return host_is_marked(host->host) || host->wrong_solves > 0;
}

/* The marked hosts come first, and among them those that are more than slow. */
static int by_oddness(const void *first, const void *second)
{
    const struct burn_in_host *a = *(struct burn_in_host *const *)first;
    const struct burn_in_host *b = *(struct burn_in_host *const *)second;
    int order = is_odd(b) - is_odd(a);
    order = order ? order : is(a->host->status, "slow") - is(b->host->status, "slow");
    order = order ? order : ascending(&(double){fmax(a->lowest, 0)}, &(double){fmax(b->lowest, 0)});
    return order ? order : strverscmp(a->host->name, b->host->name);
}

struct burn_in_row {
    struct text name, status;
    bool is_odd;
    int64_t hosts, wrong_solves;
    double lowest;
    struct burn_in_column {
        double x, low, high, sum;
        int64_t count;
        bool has_wrong;
    } columns[COLUMNS];
};

struct burn_in {
    struct burn_in_host *hosts;
    int row_count;
    struct burn_in_row rows[MAX_NAMED + 2];
    struct text unnamed; /* the odd hosts that share a row */
};

static void add_to_row(struct burn_in *chart, struct burn_in_host *host, bool starts_row)
{
    chart->row_count += starts_row;
    struct burn_in_row *row = &chart->rows[host->row = chart->row_count - 1];
    row->is_odd = is_odd(host);
    row->wrong_solves += host->wrong_solves;
    row->lowest = starts_row ? host->lowest : fmin(row->lowest, host->lowest);
    if (++row->hosts == 1) {
        row->name = shortened(host->host->name, 20);
        row->status = shortened(or_blank(host->host->status), 20);
    } else {
        row->name =
            text_printf("%s %s hosts", count_text(row->hosts).text, row->is_odd ? "more" : "other");
        row->status = text_printf("%s", row->is_odd ? "marked" : "not marked");
    }
}

static void choose_rows(struct burn_in *chart, int64_t host_count)
{
    enum { LOWEST_OTHERS = 3, MAX_ODD = MAX_NAMED - LOWEST_OTHERS };
    size_t size = sizeof(struct burn_in_host *);
    struct burn_in_host **order = allocate(host_count, size);
    const char **unnamed = allocate(host_count, sizeof *unnamed);
    int64_t count = 0, odd = 0, unnamed_count = 0;
    for (int64_t i = 0; i < host_count; i++) {
        if (chart->hosts[i].solves > 0) {
            order[count++] = &chart->hosts[i];
            odd += is_odd(&chart->hosts[i]);
        }
    }
    qsort(order, (size_t)count, size, by_oddness);
    for (int64_t i = 0; i < count; i++) {
        bool starts_row = count <= MAX_NAMED || (i < odd ? i <= MAX_ODD : i - odd <= LOWEST_OTHERS);
        add_to_row(chart, order[i], starts_row);
        if (count > MAX_NAMED && odd > MAX_ODD + 1 && i >= MAX_ODD && i < odd)
            unnamed[unnamed_count++] = order[i]->host->name;
    }
    chart->unnamed = host_list_text(unnamed, unnamed_count, LIST_BYTES);
    free(unnamed);
    free(order);
}

/* ---- Where a solve goes ---- */

struct timed_round {
    double round, started;
};

static int by_round(const void *first, const void *second)
{
    return ascending(&((const struct timed_round *)first)->round,
                     &((const struct timed_round *)second)->round);
}

/* Gives each trial the seconds from the first round to its own. A round's time is the median of its
 * solves' stamps, since a host's clock may be wrong. Returns false if the stamps are of no use:
 * they are whole seconds, and the clock may have gone back. */
static bool place_by_time(const struct saved_launch *launch, double *places)
{
    struct timed_round *rounds = allocate(launch->trial_count, sizeof *rounds);
    double *stamps = allocate(launch->trial_count, sizeof *stamps);
    int64_t count = 0, distinct = 0;
    bool is_usable = true;
    for (int64_t i = 0; i < launch->trial_count; i++)
        if (is_drawn(&launch->trials[i]))
            rounds[count++] = (struct timed_round){fmax(launch->trials[i].round, 0),
                                                   epoch_seconds(launch->trials[i].started)};
    qsort(rounds, (size_t)count, sizeof *rounds, by_round);
    for (int64_t first = 0, next = 0; first < count; first = next, distinct++) {
        for (; next < count && rounds[next].round == rounds[first].round; next++)
            stamps[next - first] = rounds[next].started;
        rounds[distinct] =
            (struct timed_round){rounds[first].round, spread_of(stamps, next - first).median};
        is_usable &= distinct == 0 || rounds[distinct].started > rounds[distinct - 1].started;
    }
    is_usable &= distinct > 1 && rounds[distinct - 1].started - rounds->started >= 120;
    for (int64_t i = 0; i < launch->trial_count; i++) {
        struct timed_round key = {fmax(launch->trials[i].round, 0), 0};
        const struct timed_round *own =
            bsearch(&key, rounds, (size_t)distinct, sizeof key, by_round);
        places[i] = own && is_usable ? own->started - rounds->started : fmin(key.round, 1e9);
    }
    free(stamps);
    free(rounds);
    return is_usable;
}

static void add_to_column(struct burn_in *chart, const struct saved_trial *solve, double at)
{
    const struct burn_in_host *host = &chart->hosts[solve->host];
    double share = share_of_usual(solve, host);
    int index = (int)fmin(fmax((at - LEFT) / (RIGHT - LEFT) * COLUMNS, 0), COLUMNS - 1);
    struct burn_in_column *column = &chart->rows[host->row].columns[index];
    column->x = at;
    column->has_wrong |= is(solve->status, "failed");
    if (isnan(share))
        return;
    column->low = column->count++ == 0 ? share : fmin(column->low, share);
    column->high = fmax(column->high, share);
    column->sum += share;
}

/* Fills the rows' columns, and returns the axis and its name. */
static struct plot_axis fill_columns(struct burn_in *chart, const struct saved_launch *launch,
                                     struct text *name)
{
    struct plot_axis x = {.min = NAN, .max = NAN, .from = LEFT, .to = RIGHT};
    double *places = allocate(launch->trial_count, sizeof *places);
    bool by_time = place_by_time(launch, places);
    for (int64_t i = 0; i < launch->trial_count; i++)
        if (is_drawn(&launch->trials[i]))
            axis_include(&x, places[i]);
    struct unit unit = by_time ? time_unit(x.max) : (struct unit){"Round", 1};
    *name = text_printf("%s%s", unit.name, by_time ? " into the burn-in" : "");
    x.max /= unit.size;
    axis_round_out(&x, 8, by_time ? 0 : 1);

    for (int64_t i = 0; i < launch->trial_count; i++) {
        const struct saved_trial *trial = &launch->trials[i];
        for (int64_t k = 0; is_drawn(trial) && k < trial_known_solves(trial); k++) {
            struct saved_trial solve = trial_solve(trial, k);
            add_to_column(chart, &solve, pixel_of(&x, places[i] / unit.size));
        }
    }
    free(places);
    return x;
}

/* ---- Drawing ---- */

/* All rows have one scale, in whole steps of 5%. */
static struct plot_axis scale_of(const struct burn_in *chart)
{
    struct plot_axis y = {.min = 0.9, .max = 1.05};
    for (const struct burn_in_row *row = chart->rows; row < chart->rows + chart->row_count; row++) {
        axis_include(&y, floor(20 * row->lowest) / 20);
        for (int i = 0; i < COLUMNS; i++)
            y.max = fmax(y.max, ceil(20 * row->columns[i].high) / 20);
    }
    return y;
}

static void draw_solves(const struct document *document, const struct burn_in_row *row,
                        const struct plot_axis *y)
{
    enum { FEW = 40 };
    const struct burn_in_column *filled[COLUMNS];
    int count = 0, colour = row->is_odd ? COLOUR_BAD : 0;
    for (int i = 0; i < COLUMNS; i++)
        if (row->columns[i].count > 0)
            filled[count++] = &row->columns[i];
    put_markup(document, "<path class=\"range c%d\" d=\"", colour);
    for (int i = 0; i < 2 * count; i++) {
        const struct burn_in_column *column = filled[i < count ? i : 2 * count - 1 - i];
        put_markup(document, "%c%.0f %.1f", i == 0 ? 'M' : 'L', column->x,
                   pixel_of(y, i < count ? column->high : column->low));
    }
    put_markup(document, "\"/><path class=\"line thin c%d\" d=\"", colour);
    for (int i = 0; i < count; i++)
        put_markup(document, "%c%.0f %.1f", i == 0 ? 'M' : 'L', filled[i]->x,
                   pixel_of(y, filled[i]->sum / (double)filled[i]->count));
    put_markup(document, "\"/><g class=\"dots c%d\">", colour);
    for (int i = 0; count <= FEW && i < count; i++)
        put_markup(document, "<circle cx=\"%.0f\" cy=\"%.1f\" r=\"2.5\"/>", filled[i]->x,
                   pixel_of(y, filled[i]->sum / (double)filled[i]->count));
    put_markup(document, "</g>");
    for (int i = 0; i < COLUMNS; i++)
        if (row->columns[i].has_wrong)
            put_markup(document, "<path class=\"line cross c5\" d=\"M%.0f %.0fl8 8m0-8l-8 8\"/>",
                       row->columns[i].x - 4, (y->from + y->to) / 2 - 4);
}

static void draw_row(const struct document *document, const struct burn_in_row *row,
                     const struct plot_axis *y)
{
    double middle = (y->from + y->to) / 2, full = pixel_of(y, 1);
    put_markup(document,
               "<rect x=\"%d\" y=\"%.0f\" width=\"%d\" height=\"%.0f\" fill=\"#f4f6f8\"/>"
               "<path class=\"axis dashed\" d=\"M%d %.1fH%d\"/>",
               LEFT, y->to, RIGHT - LEFT, y->from - y->to, LEFT, full, RIGHT);
    draw_solves(document, row, y);
    struct text status = row->status;
    if (row->wrong_solves > 0)
        text_append(&status, "%s%s wrong", *status.text ? ", " : "",
                    count_text(row->wrong_solves).text);
    chart_text(document, 0, middle - 3, row->is_odd ? "bad" : "name", row->name.text);
    chart_text(document, 0, middle + 12, row->is_odd ? "bad" : "faint",
               shortened(status.text, 20).text);
    chart_text(document, LEFT - 8, full + 4, "end faint", "100%");
    if (y->from - full >= 18)
        chart_text(document, LEFT - 8, y->from - 1, "end faint",
                   text_printf("%.0f%%", 100 * y->min).text);
    double sum = 0, count = 0;
    for (int i = 0; i < COLUMNS; i++)
        sum += row->columns[i].sum, count += (double)row->columns[i].count;
    if (count == 0)
        return;
    chart_text(document, RIGHT + 10, middle - 3, "faint",
               text_printf("mean %.0f%%", 100 * sum / count).text);
    chart_text(document, RIGHT + 10, middle + 12, "faint",
               text_printf("lowest %.0f%%", 100 * row->lowest).text);
}

static void draw_chart(const struct document *document, struct burn_in *chart,
                       const struct saved_launch *launch)
{
    enum { GAP = 12 };
    struct text x_name;
    struct plot_axis x = fill_columns(chart, launch, &x_name), y = scale_of(chart);
    int height = chart->row_count <= 8 ? 76 : 56;
    chart_open(document, "Each host's solves by itself, as a share of its peers' rate", FRAME_WIDE,
               height * chart->row_count + 40);
    for (int i = 0; i < chart->row_count; i++) {
        y.to = height * i + GAP, y.from = height * (i + 1);
        draw_row(document, &chart->rows[i], &y);
    }
    put_x_axis(document, &x, y.from, x_name.text);
    chart_close(document);
}

static void put_absent(const struct document *document, const struct burn_in *chart,
                       int64_t host_count)
{
    const char **names = allocate(host_count, sizeof *names);
    int64_t count = 0;
    for (int64_t i = 0; i < host_count; i++)
        if (chart->hosts[i].solves == 0)
            names[count++] = chart->hosts[i].host->name;
    if (count > 0)
        put_element(document, "p", "With no solve of their own in the burn-in: %s.",
                    host_list_text(names, count, LIST_BYTES).text);
    free(names);
}

void put_burn_in(const struct document *document, const struct saved_launch *launch)
{
    if (!document->is_page)
        return;
    struct burn_in *chart = allocate(1, sizeof *chart);
    chart->hosts = burn_in_hosts(launch);
    choose_rows(chart, launch->host_count);
    if (chart->row_count > 0) {
        put_section(document, "burn-in", "Hosts through the burn-in");
        draw_chart(document, chart, launch);
        put_note(document,
                 "Marked hosts come first, and then those that fell lowest. The dashed line is "
                 "the peers' rate, or a host's own if it has no peer. Where solves share a "
                 "place, the line is their mean and the shade their range. A cross is a wrong "
                 "result.");
        if (*chart->unnamed.text)
            put_element(document, "p", "The marked hosts that share a row: %s.",
                        chart->unnamed.text);
        put_absent(document, chart, launch->host_count);
        put_end(document);
    }
    free(chart->hosts);
    free(chart);
}
