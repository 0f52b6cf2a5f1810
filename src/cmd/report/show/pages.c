/* The order of a report, for a terminal and as a page. */
#include "sections.h"

/* clang-format off */
static section *const sections[] = {
    put_faults, put_unfinished, put_previews, put_precisions, put_submission, put_power, put_hosts,
    put_identities, put_burn_in, put_findings, put_sweep, put_levels, put_repeats, put_time,
    put_phases, put_speedups, put_limits, put_partial, put_trials, put_folded_submission, put_setup};
/* clang-format on */

/* Selects the first launch, the leading one, and as many of the last as there are colours for. */
static struct selection select_launches(const struct results *results,
                                        const struct saved_launch *leader)
{
    struct selection shown = {0};
    int64_t from = results->launch_count - (COLOURS - 1);
    from += leader != results->launches && leader - results->launches < from;
    for (int64_t i = 0; i < results->launch_count; i++)
        if (i == 0 || i >= from || &results->launches[i] == leader)
            shown.launches[shown.count++] = &results->launches[i];
    return shown;
}

static bool stands_rejected(const struct trend_host *host)
{
    return host->judged && host_is_rejected(host->judged->host);
}

/* The leader names its own hosts, so this is said only if another launch has some. */
static void put_rejected(const struct document *document, const struct trends *trends,
                         const struct saved_launch *leader)
{
    bool has_others = false;
    for (int64_t i = 0; i < trends->host_count; i++)
        has_others |=
            stands_rejected(&trends->hosts[i]) && trends->hosts[i].judged->launch != leader;
    if (has_others)
        put_caveat(document, "Rejected by their latest verdict: %s",
                   trend_hosts_text(trends, stands_rejected).text);
}

/* A run that is being watched has no score yet, so it seldom leads. */
static void put_latest_unfinished(const struct document *document, const struct results *results,
                                  const struct saved_launch *leader)
{
    const struct saved_launch *latest = NULL;
    for (int64_t i = 0; i < results->launch_count; i++) {
        const struct saved_launch *launch = &results->launches[i];
        if (launch_died(launch) && launch->unfinished &&
            (!latest || launch_began_before(latest, launch)))
            latest = launch;
    }
    if (latest && latest != leader)
        put_element(document, "p", "%s was last heard of at %s. %s", latest->name,
                    utc_text(last_progress(latest)->time).text, unfinished_text(latest).text);
}

static void put_opening(const struct document *document, const struct results *results,
                        const struct trends *trends, const struct saved_launch *leader)
{
    int64_t failures = 0, rejections = 0, failed_checks = 0, deaths = 0, stops = 0;
    for (const struct saved_launch *launch = results->launches;
         launch < results->launches + results->launch_count; launch++) {
        if (launch == leader)
            continue;
        failures += launch_failures(launch);
        *(launch->is_check ? &failed_checks : &rejections) += launch->verdict == VERDICT_REJECTED;
        deaths += launch_died(launch);
        stops += launch->ending == ENDING_CUT_SHORT && launch->verdict == NO_VERDICT;
    }
    put_markup(document, "<header><p class=note>Linpack report</p>");
    if (results->title)
        put_element(document, "h1", document->is_page ? "%s" : "%s\n", results->title);
    put_outcome(document, leader, results->title ? "h2" : "h1");
    if (results->launch_count > 1)
        put_choice(document, results, leader);
    if (failed_checks > 0)
        put_caveat(document, "Of the other launches, %" PRId64 " check%s did not pass.",
                   failed_checks, plural(failed_checks));
    if (rejections > 0 && (leader->verdict != VERDICT_REJECTED || leader->is_check))
        put_caveat(document, "Of the other launches, %" PRId64 " ended in \"Not accepted\".",
                   rejections);
    if (deaths > 0)
        put_caveat(document, "Of the other launches, %" PRId64 " died or %s still running.", deaths,
                   deaths == 1 ? "is" : "are");
    put_latest_unfinished(document, results, leader);
    if (stops > 0)
        put_caveat(document, "Of the other launches, %" PRId64 " %s cut short.", stops,
                   stops == 1 ? "was" : "were");
    if (failures > 0)
        put_caveat(document, "The other launches have failed trials or faults: %" PRId64 " in all.",
                   failures);
    put_rejected(document, trends, leader);
    put_falls_in_brief(document, trends);
    put_markup(document, "</header>");
}

static void put_report(const struct document *document, const struct results *results,
                       const struct trends *trends)
{
    const struct saved_launch *leader = leading_launch(results, trends);
    struct selection shown = select_launches(results, leader);
    put_opening(document, results, trends, leader);
    put_trends(document, trends);
    if (shown.count > 1)
        put_comparison(document, results, &shown);
    for (int i = 0; i < shown.count; i++) {
        const struct saved_launch *launch = shown.launches[i];
        put_markup(document, "<article>");
        if (shown.count > 1) {
            fputc('\n', document->stream);
            put_element(document, "h2", document->is_page ? "%s" : "==== %s", launch->name);
            put_outcome(document, launch, "h4");
        }
        for (int64_t part = 0; part < COUNT_OF(sections); part++)
            sections[part](document, launch);
        put_markup(document, "</article>\n");
    }
}

void results_write_text(FILE *stream, const struct results *results)
{
    struct trends trends = trends_of(results);
    put_report(&(struct document){stream, false}, results, &trends);
    trends_free(&trends);
}

void results_write_page(FILE *stream, const struct results *results)
{
    const struct document *page = &(struct document){stream, true};
    struct trends trends = trends_of(results);
    put_markup(page,
               "<!DOCTYPE html>\n<html lang=en><head><meta charset=utf-8>\n"
               "<meta name=viewport content=\"width=device-width,initial-scale=1\">\n"
               "<meta http-equiv=Content-Security-Policy "
               "content=\"default-src 'none';style-src 'unsafe-inline'\">\n<style>\n%s</style>\n",
               style_sheet);
    if (results->title)
        put_element(page, "title", "%s", results->title);
    else
        put_element(page, "title", "Linpack report: %s",
                    headline_of(leading_launch(results, &trends)).words.text);
    put_markup(page, "</head><body>\n");
    put_report(page, results, &trends);
    trends_free(&trends);
    put_element(page, "footer",
                "Report by Shakedown %s. A GFLOP/s is 10\u2079 operations a second, a TFLOP/s "
                "10\u00b9\u00b2, and a PFLOP/s 10\u00b9\u2075.",
                SHAKEDOWN_VERSION);
    put_markup(page, "</body></html>\n");
}
