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
    struct unit unit = rate_unit(launch->host_rates.median);
    struct text title = text_printf("%s of each host, fastest first", unit.name);
    struct bars bars = {.title = title.text, .is_wide = true};
    for (int64_t i = 0; i < launch->host_count; i++) {
        const struct saved_host *host = launch->ranking[i];
        struct text note = amount_in(unit, host_rate(host));
        if (host_is_marked(host))
            text_append(&note, ", %s", shortened(host->status, 16).text);
        bars_add(&bars, host->name, host_rate(host), note.text)->colour =
            host_is_marked(host) ? COLOUR_BAD : 0;
    }
    put_bars(document, &bars);
}

static void draw_curve(const struct document *document, const struct saved_launch *launch)
{
    struct plot plot = {.title = "All hosts, fastest first",
                        .x_name = "Place",
                        .is_wide = true,
                        .x_is_whole = true,
                        .curves = {{{"Hosts"}, 0, .has_line = true},
                                   {{"Marked in the table"}, COLOUR_BAD, .has_dots = true}}};
    for (int64_t i = 0; i < launch->host_count; i++) {
        curve_add(&plot.curves[0], (double)i + 1, host_rate(launch->ranking[i]));
        if (host_is_marked(launch->ranking[i]))
            curve_add(&plot.curves[1], (double)i + 1, host_rate(launch->ranking[i]));
    }
    put_plot(document, &plot);
}

/* ---- The table ---- */

/* The host's reason goes into `reasons`, unless that is NULL. */
static void add_host(struct table *table, struct table *reasons, const struct saved_launch *launch,
                     int64_t place)
{
    const struct saved_host *host = launch->ranking[place];
    enum highlight highlight = !host_is_marked(host)    ? PLAIN
                               : host_is_rejected(host) ? BAD
                                                        : DOUBTFUL;
    const char *status = !launch->has_standing ? or_blank(host->status) : or_unknown(host->status);
    struct unit unit = rate_unit(launch->host_rates.median);
    double rate = host_rate(host);
    double peers = isnan(host->median_gflops) ? host->peers_gflops : host->peers_median_gflops;
    struct text solves = {"\t\t\t"}, benchmarks = {""};
    if (launch->has_medians)
        solves = text_printf("\t%s\t%s\t%s", amount_in(unit, host->gflops).text,
                             amount_in(unit, host->lowest_gflops).text,
                             figure_text(host->short_solves, 0).text);
    if (launch->has_medians && !isnan(host->short_solves + host->solves))
        text_append(&solves, " of %s", figure_text(host->solves, 0).text);
    for (int benchmark = BENCHMARK_DGEMM; benchmark < BENCHMARK_COUNT; benchmark++) {
        bool is_rate = benchmark == BENCHMARK_DGEMM;
        bool is_shown =
            launch->has_benchmark[benchmark] && !(is_rate && launch->rate_source == RATE_OF_DGEMM);
        double amount = host->benchmarks[benchmark] / (is_rate ? unit.size : 1);
        text_append(&benchmarks, "\t%s", is_shown ? amount_text(amount).text : "");
    }
    struct text past = {"\t"};
    if (host->baseline_gflops > 0)
        past = text_printf("%s\t%s", amount_in(unit, host->baseline_gflops).text,
                           change_text(rate, host->baseline_gflops).text);
    if (reasons && host->reason)
        table_add(reasons, highlight, "%s\t%s\t%s", host->name, status, host->reason);
    table_add(table, highlight, "%s\t%s\t%s\t%s\t%s\t%s%s%s\t%s",
              isnan(rate) ? "" : count_text(place + 1).text, host->name, amount_in(unit, rate).text,
              isnan(peers) ? "" : change_text(rate, peers).text, past.text, status, solves.text,
              benchmarks.text, reasons ? "" : or_blank(host->reason));
}

/* A host that is slow only now and then may stand anywhere in the ranking. */
static void list_most_short_solves(const struct saved_launch *launch, bool *listed)
{
    enum { MOST = 5 };
    for (int taken = 0; taken < MOST; taken++) {
        int64_t worst = -1;
        for (int64_t i = 0; i < launch->host_count; i++) {
            double most = worst < 0 ? 0 : launch->ranking[worst]->short_solves;
            if (!listed[i] && launch->ranking[i]->short_solves > most)
                worst = i;
        }
        if (worst >= 0)
            listed[worst] = true;
    }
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
    list_most_short_solves(launch, listed);
    const char *unit = rate_unit(launch->host_rates.median).name;
    struct table table =
        table_of(">Place\tHost\t>%s%s\t>To peers\t>Baseline\t>To baseline\tStatus\t>Recent "
                 "best\t>Lowest\t>Short solves\t"
                 ">DGEMM %s\t>Memory GB/s\t>Network GB/s\t>Latency \u00b5s\tReason",
                 launch->has_medians ? "Median " : "", unit, unit);
    /* Beside the medians, a page has no room left for sentences. */
    struct table reasons = table_of("Host\tStatus\tReason");
    for (int64_t i = 0; i < count; i++)
        if (listed[i])
            add_host(&table, document->is_page && launch->has_medians ? &reasons : NULL, launch, i);
    free(listed);
    put_rows(document, &table, count, "hosts");
    put_table(document, &reasons);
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

/* The commands are shown as `accept` quoted them. */
static void put_drains(const struct document *document, const struct saved_launch *launch)
{
    int64_t listed = min64(launch->drain_count, max_rows(document));
    for (int64_t i = 0; i < listed; i++)
        put_element(document, "pre class=exclude", "%s", launch->drains[i]);
    if (listed < launch->drain_count)
        put_note(document, "The verdict's record has %s more such commands.",
                 count_text(launch->drain_count - listed).text);
}

void put_hosts(const struct document *document, const struct saved_launch *launch)
{
    if (launch->rate_source == RATE_UNKNOWN || launch->host_count == 0 ||
        (launch->host_count == 1 && launch->rate_source == RATE_OF_UPDATE))
        return;
    struct spread spread = launch->host_rates;
    struct unit unit = rate_unit(spread.median);
    put_section(document, "hosts", "Hosts");
    struct text line = text_printf("Each host's %s%s", launch->has_medians ? "median " : "",
                                   rate_source_texts[launch->rate_source]);
    if (spread.count > 2)
        text_append(&line, ": from %s to %s %s, median %s", amount_in(unit, spread.min).text,
                    amount_in(unit, spread.max).text, unit.name,
                    amount_in(unit, spread.median).text);
    if (launch->has_mxp || is_mxp(launch->precision))
        text_append(&line, ". These rates are in %s",
                    shortened(host_rates_precision(launch), 16).text);
    put_element(document, "p", "%s.", line.text);
    if (!launch->has_standing && spread.count > 1)
        put_note(document,
                 "A host is marked low when it is more than %.0f%% below hosts like it. That is "
                 "a hint, and no verdict.",
                 100 * LOW_SHARE);
    if (launch->has_standing && launch->verdict == NO_VERDICT)
        put_caveat(document, "This is how they stood %s%s. It is no verdict.",
                   launch->standing_round > 0 ? "before round " : "when it was last carried on",
                   launch->standing_round > 0 ? figure_text(launch->standing_round, 0).text : "");
    if (launch->has_medians)
        put_note(document,
                 "The recent best is that of the last three solves. A short solve is below the "
                 "floor, or more than the tolerance below the peers; noise gives a sound host "
                 "a few.");
    if (launch->host_count > MAX_BARS)
        draw_curve(document, launch);
    else if (launch->host_count > 1)
        draw_bars(document, launch);
    put_ranking(document, launch);
    if (launch->exclude)
        put_exclude(document, launch->exclude);
    put_drains(document, launch);
    put_end(document);
}

void put_identities(const struct document *document, const struct saved_launch *launch)
{
    struct table table = table_of("Host\tStatus\tIdentity");
    int64_t rejected = 0;
    bool is_any_known = false;
    for (int64_t i = launch->host_count - 1; i >= 0; i--) {
        const struct saved_host *host = launch->ranking[i];
        if (!host_is_rejected(host) || ++rejected > max_rows(document))
            continue;
        is_any_known |= host->identity != NULL;
        table_add(&table, PLAIN, "%s\t%s\t%s", host->name, host->status,
                  or_unknown(host->identity));
    }
    if (!is_any_known) {
        table_free(&table);
        return;
    }
    put_section(document, "identities", "Rejected hosts, for the vendor");
    put_table(document, &table);
    put_note(document,
             "%sOnly root can read a board's serial numbers. The memory modules are in each "
             "host's doctor record.",
             rejected > max_rows(document) ? "Only the slowest hosts are listed. " : "");
    put_end(document);
}
