/* The hosts in order of their rates, with the outliers marked. */
#include "sections.h"

const char *const rate_source_texts[] = {
    [RATE_OF_DGEMM] = "DGEMM rate",
    [RATE_OF_UPDATE] = "rate in the update, without its waiting",
    [RATE_ALONE] = "score when it solved by itself",
};

/* ---- Charts ---- */

static void draw_bars(const struct document *document, const struct saved_launch *launch)
{
    struct bars bars = {.title = "GFLOP/s of each host, fastest first", .is_wide = true};
    for (int64_t i = 0; i < launch->host_count; i++) {
        const struct saved_host *host = launch->ranking[i];
        struct text note = amount_text(host->gflops);
        if (host_is_marked(host))
            text_append(&note, ", %s", shortened(host->status, 16).text);
        bars_add(&bars, host->name, host->gflops, note.text)->colour =
            host_is_marked(host) ? COLOUR_BAD : 0;
    }
    put_bars(document, &bars);
}

static void draw_curve(const struct document *document, const struct saved_launch *launch)
{
    struct plot plot = {.title = "All hosts, fastest first",
                        .x_name = "Place",
                        .y_name = "GFLOP/s",
                        .is_wide = true,
                        .x_is_whole = true,
                        .curves = {{{"Hosts"}, 0, .has_line = true},
                                   {{"Marked in the table"}, COLOUR_BAD, .has_dots = true}}};
    for (int64_t i = 0; i < launch->host_count; i++) {
        curve_add(&plot.curves[0], (double)i + 1, launch->ranking[i]->gflops);
        if (host_is_marked(launch->ranking[i]))
            curve_add(&plot.curves[1], (double)i + 1, launch->ranking[i]->gflops);
    }
    put_plot(document, &plot);
}

/* ---- The table ---- */

static void add_host(struct table *table, const struct saved_launch *launch, int64_t place)
{
    const struct saved_host *host = launch->ranking[place];
    const char *status =
        launch->verdict == NO_VERDICT ? or_blank(host->status) : or_unknown(host->status);
    struct text benchmarks = {""};
    for (int benchmark = 0; benchmark < BENCHMARK_COUNT; benchmark++) {
        bool is_shown = launch->has_benchmark[benchmark] && benchmark != BENCHMARK_PEAK &&
                        (benchmark != BENCHMARK_DGEMM || launch->rate_source != RATE_OF_DGEMM);
        text_append(&benchmarks, "\t%s",
                    is_shown ? amount_text(host->benchmarks[benchmark]).text : "");
    }
    table_add(table,
              !host_is_marked(host)     ? PLAIN
              : is(host->status, "low") ? DOUBTFUL
                                        : BAD,
              "%s\t%s\t%s\t%s\t%s%s\t%s", isnan(host->gflops) ? "" : count_text(place + 1).text,
              host->name, amount_text(host->gflops).text,
              isnan(host->peers_gflops) ? "" : change_text(host->gflops, host->peers_gflops).text,
              status, benchmarks.text, or_blank(host->reason));
}

/* If there are many hosts, it lists both ends, and the marked hosts from the slowest up. */
static void put_ranking(const struct document *document, const struct saved_launch *launch)
{
    enum { AT_EACH_END = 3 };
    int64_t count = launch->host_count, marked = 0, unmarked = 0;
    bool *listed = allocate(count, sizeof *listed);
    for (int64_t i = count - 1; i >= 0; i--) {
        bool is_slow_end = !host_is_marked(launch->ranking[i]) && unmarked++ < AT_EACH_END;
        bool is_named = host_is_marked(launch->ranking[i]) && marked++ < max_rows(document);
        listed[i] = count <= MAX_BARS || i < AT_EACH_END || is_slow_end || is_named;
    }
    struct table table =
        table_of(">Place\tHost\t>GFLOP/s\t>To peers\tStatus\t>Peak\t>DGEMM GFLOP/s\t>Memory GB/s\t"
                 ">Network GB/s\t>Latency \u00b5s\tReason");
    for (int64_t i = 0; i < count; i++)
        if (listed[i])
            add_host(&table, launch, i);
    free(listed);
    put_rows(document, &table, count, "hosts");
}

static void put_exclude(const struct document *document, const char *hosts)
{
    struct memory_stream word;
    memory_stream_open(&word);
    write_shell_word(word.stream, hosts);
    char *quoted = memory_stream_close(&word);
    put_element(document, "pre class=exclude", "For Slurm: --exclude=%s", quoted);
    free(quoted);
}

void put_hosts(const struct document *document, const struct saved_launch *launch)
{
    if (launch->rate_source == RATE_UNKNOWN || launch->host_count == 0 ||
        (launch->host_count == 1 && launch->rate_source == RATE_OF_UPDATE))
        return;
    double *rates = allocate(launch->host_count, sizeof *rates);
    for (int64_t i = 0; i < launch->host_count; i++)
        rates[i] = launch->hosts[i].gflops;
    struct spread spread = spread_of(rates, launch->host_count);
    free(rates);

    put_section(document, "hosts", "Hosts");
    struct text line = text_printf("Each host's %s", rate_source_texts[launch->rate_source]);
    if (spread.count > 2)
        text_append(&line, ": from %s to %s GFLOP/s, median %s", amount_text(spread.min).text,
                    amount_text(spread.max).text, amount_text(spread.median).text);
    put_element(document, "p", "%s.", line.text);
    if (launch->verdict == NO_VERDICT && spread.count > 1)
        put_element(document, "p class=note",
                    "A host is marked low when it is more than %.0f%% below hosts like it. That is "
                    "a hint, and no verdict.",
                    100 * LOW_SHARE);
    if (launch->host_count > MAX_BARS)
        draw_curve(document, launch);
    else if (launch->host_count > 1)
        draw_bars(document, launch);
    put_ranking(document, launch);
    if (launch->exclude)
        put_exclude(document, launch->exclude);
    put_end(document);
}
