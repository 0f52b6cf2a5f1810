/* A solve that is still going or was killed, by its progress records. */
#include "sections.h"

/* ---- Words ---- */

static struct text unfinished_name(const struct saved_launch *launch)
{
    return launch->is_acceptance
               ? (struct text){"The system's solve"}
               : text_printf("Trial %s", count_text(launch->solve_count + 1).text);
}

struct text unfinished_text(const struct saved_launch *launch)
{
    const struct saved_progress *last = last_progress(launch);
    if (!last)
        return (struct text){""};
    return text_printf("%s (%s) was %s done after %s. It has no score.%s",
                       unfinished_name(launch).text, problem_text(&launch->unfinished->trial).text,
                       done_text(last->share_done).text, seconds_text(last->seconds, false).text,
                       trial_is_mxp(&launch->unfinished->trial)
                           ? " Its projection leaves out the refinement."
                           : "");
}

/* ---- The section ---- */

void put_outlook(const struct document *document, const struct saved_progress *last)
{
    put_figure(document, "Projected score", rate_text(last->projected_gflops).text);
    put_figure(document, "Projected time", seconds_text(last->projected_seconds, false).text);
    put_figure(document, "Projected end",
               utc_text(last->time - last->seconds + last->projected_seconds).text);
}

static void put_last_figures(const struct document *document, const struct saved_progress *last)
{
    put_markup(document, "<dl>");
    put_figure(document, "Done", done_text(last->share_done).text);
    put_figure(document, "Last heard of", utc_text(last->time).text);
    put_figure(document, "Recent rate", rate_text(last->recent_gflops).text);
    put_outlook(document, last);
    put_sensors(document, last->sensors, false);
    put_markup(document, "</dl>\n");
}

static void draw_progress(const struct document *document, const struct saved_unfinished *solve)
{
    const struct saved_progress *last = &solve->progress[solve->count - 1];
    struct unit unit = time_unit(last->seconds);
    struct text x_name = text_printf("%s into the solve", unit.name);
    struct plot rate = {
        .x_name = x_name.text, .from_zero = true, .x_end = last->seconds / unit.size};
    struct plot clock = rate, power = rate;
    const struct curve line = {.has_line = true, .has_dots = solve->count <= 12};
    rate.title = "Rate until then", clock.title = "Clock until then";
    power.title = "Power until then";
    static const char *const names[][2] = {{"Recent rate", "CPUs"}, {"Projection", "GPUs"}};
    for (int i = 0; i < 2; i++) {
        rate.curves[i] = clock.curves[i] = line;
        rate.curves[i].name = text_printf("%s", names[i][0]), rate.curves[i].colour = i;
        clock.curves[i].name = text_printf("%s", names[i][1]), clock.curves[i].colour = 2 + 2 * i;
        power.curves[i] = clock.curves[i];
    }
    bool in_kilowatts = fmax(last->sensors.watts, last->sensors.gpu_watts) >= 1e4;
    clock.y_name = "GHz", power.y_name = in_kilowatts ? "kW" : "Watts";
    for (const struct saved_progress *at = solve->progress; at <= last; at++) {
        double x = at->seconds / unit.size, watts = in_kilowatts ? 1e3 : 1;
        curve_add(&rate.curves[0], x, at->recent_gflops);
        curve_add(&rate.curves[1], x, at->projected_gflops);
        curve_add(&clock.curves[0], x, at->sensors.ghz);
        curve_add(&clock.curves[1], x, at->sensors.gpu_mhz / 1e3);
        curve_add(&power.curves[0], x, at->sensors.watts / watts);
        curve_add(&power.curves[1], x, at->sensors.gpu_watts / watts);
    }
    put_plot(document, &rate);
    put_plot(document, &clock);
    put_plot(document, &power);
}

/* The first record, the last, and others at even steps between them. */
static void put_history(const struct document *document, const struct saved_unfinished *solve)
{
    enum { MAX_LISTED = 12 };
    int64_t listed = min64(solve->count, MAX_LISTED);
    struct unit unit = rate_unit(solve->progress[solve->count - 1].recent_gflops);
    struct table table = table_of(">After\t>Done\t>Recent %s\t>Projected\t>CPU GHz\t>CPU power\t"
                                  ">GPU MHz\t>GPU power\tSlowest host\t>To median",
                                  unit.name);
    for (int64_t i = 0; i < listed; i++) {
        const struct saved_progress *at =
            &solve->progress[i * (solve->count - 1) / max64(listed - 1, 1)];
        const struct saved_sensors *seen = &at->sensors;
        table_add(&table, PLAIN, "%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s\t%s",
                  seconds_text(at->seconds, false).text, done_text(at->share_done).text,
                  amount_in(unit, at->recent_gflops).text,
                  amount_in(unit, at->projected_gflops).text,
                  isnan(seen->ghz) ? "" : figure_text(seen->ghz, 2).text,
                  isnan(seen->watts) ? "" : watts_text(seen->watts).text,
                  isnan(seen->gpu_mhz) ? "" : figure_text(seen->gpu_mhz, 0).text,
                  isnan(seen->gpu_watts) ? "" : watts_text(seen->gpu_watts).text,
                  or_blank(at->slowest.name),
                  at->slowest.name ? change_text(at->slowest.share, 1).text : "");
    }
    put_table(document, &table);
    if (listed < solve->count)
        put_note(document, "Listed: %s of %s progress records.", count_text(listed).text,
                 count_text(solve->count).text);
}

static int by_name_and_share(const void *first, const void *second)
{
    const struct saved_slow_host *a = first, *b = second;
    return a->name != b->name ? strverscmp(a->name, b->name) : ascending(&a->share, &b->share);
}

struct often_slowest {
    const struct saved_slow_host *times; /* lowest first */
    int64_t count;
};

static int by_count(const void *first, const void *second)
{
    const struct often_slowest *a = first, *b = second;
    return a->count != b->count ? (a->count < b->count) - (a->count > b->count)
                                : ascending(&a->times->share, &b->times->share);
}

static void put_often_slowest(const struct document *document, const struct saved_unfinished *solve)
{
    enum { MAX_LISTED = 5 };
    struct saved_slow_host *named = allocate(solve->count, sizeof *named);
    struct often_slowest *hosts = allocate(solve->count, sizeof *hosts);
    int64_t count = 0, host_count = 0;
    for (int64_t i = 0; i < solve->count; i++)
        if (solve->progress[i].slowest.name && !isnan(solve->progress[i].slowest.share))
            named[count++] = solve->progress[i].slowest;
    qsort(named, (size_t)count, sizeof *named, by_name_and_share);
    for (int64_t i = 0; i < count; i++) {
        if (i == 0 || named[i].name != named[i - 1].name)
            hosts[host_count++].times = &named[i];
        hosts[host_count - 1].count++;
    }
    qsort(hosts, (size_t)host_count, sizeof *hosts, by_count);
    struct table table = table_of("Host\t>Was slowest\t>Usually to median\t>At worst");
    for (const struct often_slowest *host = hosts; host < hosts + min64(host_count, MAX_LISTED);
         host++) {
        double usual =
            (host->times[(host->count - 1) / 2].share + host->times[host->count / 2].share) / 2;
        table_add(&table, usual < 1 - LOW_SHARE ? DOUBTFUL : PLAIN, "%s\t%s of %s\t%s\t%s",
                  host->times->name, count_text(host->count).text, count_text(count).text,
                  change_text(usual, 1).text, change_text(host->times->share, 1).text);
    }
    if (count > 0)
        put_element(document, "p class=lead",
                    "The hosts that were most often the slowest in the update%s:",
                    host_count > MAX_LISTED
                        ? text_printf(", of %s that ever were", count_text(host_count).text).text
                        : "");
    put_table(document, &table);
    free(hosts);
    free(named);
}

void put_unfinished(const struct document *document, const struct saved_launch *launch)
{
    const struct saved_unfinished *solve = launch->unfinished;
    if (!solve)
        return;
    put_section(document, "unfinished", "The unfinished solve, which has no score");
    put_element(document, "p", "%s, started %s: %s.", unfinished_name(launch).text,
                solve->trial.started ? time_text(solve->trial.started).text : "at an unknown time",
                problem_text(&solve->trial).text);
    const struct saved_progress *last = last_progress(launch);
    put_last_figures(document, last);
    put_watts_note(document, launch, fmax(last->sensors.watts, last->sensors.gpu_watts) > 0);
    draw_progress(document, solve);
    put_history(document, solve);
    put_often_slowest(document, solve);
    put_end(document);
}
