/* What a trial measured before it was stopped. */
#include "sections.h"

static double share_of_peers(const struct saved_host *host)
{
    return host->gflops / host->peers_gflops;
}

/* A host that has no peers goes last. */
static int by_share(const void *first, const void *second)
{
    const struct saved_host *a = first, *b = second;
    int order = ascending(&(double){fmin(share_of_peers(a), INFINITY)},
                          &(double){fmin(share_of_peers(b), INFINITY)});
    return order != 0 ? order : strverscmp(a->name, b->name);
}

/* These rates stay out of the launch's hosts, which are ranked, marked and compared. */
static void put_partial_hosts(const struct document *document, const struct saved_launch *launch)
{
    enum { MAX_LISTED = 10 };
    struct saved_host *hosts = hosts_rated_by(launch, launch->partial);
    int64_t count = 0;
    for (int64_t i = 0; i < launch->host_count; i++)
        if (hosts[i].gflops > 0)
            hosts[count++] = hosts[i];
    if (count > 1) {
        qsort(hosts, (size_t)count, sizeof *hosts, by_share);
        struct unit unit = rate_unit(hosts[count / 2].gflops);
        struct table table = table_of("Host\t>Partial %s\t>To peers", unit.name);
        for (const struct saved_host *host = hosts; host < hosts + min64(count, MAX_LISTED); host++)
            table_add(&table, host_is_marked(host) ? DOUBTFUL : PLAIN, "%s\t%s\t%s", host->name,
                      amount_in(unit, host->gflops).text,
                      change_text(host->gflops, host->peers_gflops).text);
        put_element(document, "p class=lead", "%s %s hosts, by their %s, slowest first:",
                    count > MAX_LISTED ? "The slowest of" : "The", count_text(count).text,
                    rate_source_texts[RATE_OF_UPDATE]);
        put_table(document, &table);
    }
    free(hosts);
}

void put_partial(const struct document *document, const struct saved_launch *launch)
{
    const struct saved_trial *trial = launch->partial;
    if (!trial)
        return;
    put_section(document, "partial", "The stopped trial, in part");
    put_element(document, "p",
                "Trial %s (%s) was stopped when %s done, after %s. Its figures are partial, and it "
                "has no score.",
                count_text(trial->number).text, problem_text(trial).text,
                done_text(trial->share_done).text,
                seconds_text(trial->partial_seconds, false).text);
    struct saved_sensors sensors = {trial->ghz, trial->watts, trial->gpu_mhz, trial->gpu_watts};
    put_markup(document, "<dl>");
    put_sensors(document, sensors, trial->clock_is_estimate);
    put_markup(document, "</dl>\n");
    put_watts_note(document, launch, fmax(sensors.watts, sensors.gpu_watts) > 0);
    if (trial->gflops_series)
        draw_solve(document, trial);
    if (trial_has_rank_figures(trial))
        put_phases_of(document, launch, trial);
    put_partial_hosts(document, launch);
    put_end(document);
}
