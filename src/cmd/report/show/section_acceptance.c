/* What an acceptance adds to its opening: the hosts that it names, its floors and its cautions. */
#include "base/host_list.h"
#include "sections.h"

static double efficiency_of(const struct saved_launch *launch)
{
    return launch->system_gflops / launch->sum_gflops;
}

/* A floor that the user gave takes the place of ours. */
static bool has_low_efficiency(const struct saved_launch *launch)
{
    return efficiency_of(launch) < LOW_EFFICIENCY && isnan(launch->min_efficiency);
}

struct headline accepted_headline(const struct saved_launch *launch)
{
    if (launch->ending == ENDING_MISSING || launch->exit_status != EXIT_PASSED)
        return (struct headline){{"Accepted, but the launch did not end well"}, DOUBTFUL};
    if (has_low_efficiency(launch))
        return (struct headline){text_printf("Accepted, but at %.0f%% of its hosts' sum",
                                             floor(100 * efficiency_of(launch) + 1e-9)),
                                 DOUBTFUL};
    if (launch->caution_count > 0 || launch_failures(launch) > 0 || launch->skipped_lines > 0)
        return (struct headline){{"Accepted, with cautions"}, DOUBTFUL};
    return (struct headline){{"Accepted"}, GOOD};
}

struct headline check_headline(const struct saved_launch *launch)
{
    struct text host = shortened(launch->host_count == 1 ? launch->hosts->name : "The host", 64);
    if (launch->verdict != VERDICT_ACCEPTED)
        return (struct headline){text_printf("%s did not pass its check", host.text), BAD};
    struct headline accepted = accepted_headline(launch);
    const char *qualification = accepted.words.text + strcspn(accepted.words.text, ",");
    return (struct headline){text_printf("%s passed its check%s", host.text, qualification),
                             accepted.highlight};
}

/* ---- Hosts ---- */

/* Names the hosts that have `status`, which may be NULL. */
static void put_hosts_of(const struct document *document, const struct saved_launch *launch,
                         const char *label, const char *status)
{
    const char **names = allocate(launch->host_count, sizeof *names);
    int64_t count = 0;
    for (int64_t i = 0; i < launch->host_count; i++)
        if (is(or_blank(launch->hosts[i].status), or_blank(status)))
            names[count++] = launch->hosts[i].name;
    if (count > 0)
        put_element(document, "p class=named", "%s: %s", label,
                    host_list_text(names, count, LIST_BYTES).text);
    free(names);
}

void put_named_hosts(const struct document *document, const struct saved_launch *launch)
{
    enum { MAX_STATUSES = 8 }; /* A later version may have others than ours. */
    bool is_final = launch->verdict != NO_VERDICT;
    json_t *statuses = json_pack("{snsnsnsn}", "wrong", "silent", "slow", "degraded");
    for (int64_t i = 0; i < launch->host_count && json_object_size(statuses) < MAX_STATUSES; i++)
        if (host_is_rejected(&launch->hosts[i]))
            json_object_set_new_nocheck(statuses, launch->hosts[i].status, json_null());
    const char *status = NULL;
    const json_t *unused = NULL;
    json_object_foreach (statuses, status, unused)
        put_hosts_of(document, launch,
                     text_printf("%s %s", is_final ? "Rejected as" : "Found until then to be",
                                 shortened(status, 40).text)
                         .text,
                     status);
    json_decref(statuses);
    put_hosts_of(document, launch, is_final ? "Suspect, but not rejected" : "Suspect", "suspect");
    if (launch->has_standing)
        put_hosts_of(document, launch, "Not judged", NULL);
    if (launch->missing_count > 0)
        put_element(document, "p class=named", "In the baseline, but missing: %s",
                    host_list_text(launch->missing_hosts, launch->missing_count, LIST_BYTES).text);
}

/* ---- Figures ---- */

void put_system_figures(const struct document *document, const struct saved_launch *launch)
{
    if (launch->is_check || launch->is_hosts_only) {
        put_figure(document, "Tested",
                   launch->is_check ? "one host by itself" : "each host by itself");
        if (launch->host_rates.count > 0)
            put_figure(document, launch->host_count > 1 ? "Median host" : "Host's rate",
                       text_printf("%s%s", rate_text(launch->host_rates.median).text,
                                   precision_text(launch->precision).text)
                           .text);
        return;
    }
    put_figure(document, launch->verdict == NO_VERDICT ? "Score until then" : "System's score",
               launch->best ? score_text(launch->best).text : "none");
    if (launch->baseline_gflops > 0)
        put_figure(document, "In the baseline", rate_text(launch->baseline_gflops).text);
    if (isfinite(efficiency_of(launch)))
        put_figure(
            document, "Efficiency",
            text_printf("%s of the hosts' sum", percent_text(efficiency_of(launch)).text).text);
    else if (launch->best)
        put_figure(document, "Efficiency", "unknown");
}

/* With every digit that was given. */
static struct text limit_text(double share)
{
    return isfinite(100 * share) ? text_printf("%.10g%%", 100 * share) : percent_text(share);
}

void put_criteria(const struct document *document, const struct saved_launch *launch)
{
    static const char none[] = "not given";
    if (!launch->has_criteria)
        return;
    bool has_judged = !isnan(launch->min_efficiency + launch->judged_efficiency);
    put_markup(document, "<dl>");
    put_figure(document, "Host floor",
               isnan(launch->min_host_gflops) ? none : floor_text(launch->min_host_gflops).text);
    if (!launch->is_check && !launch->is_hosts_only) {
        put_figure(document, "System floor",
                   isnan(launch->min_gflops) ? none : floor_text(launch->min_gflops).text);
        put_figure(document, "Efficiency floor",
                   isnan(launch->min_efficiency) ? none : limit_text(launch->min_efficiency).text);
    }
    if (has_judged) /* It has the digits of the verdict's reason. */
        put_figure(document, "Judged efficiency",
                   text_printf("%s%%", figure_text(100 * launch->judged_efficiency, 2).text).text);
    if (!isnan(launch->tolerance))
        put_figure(document, "Tolerance", limit_text(launch->tolerance).text);
    put_markup(document, "</dl>\n");
    if (has_judged)
        put_note(document,
                 "The floor applies to the judged efficiency, which uses the median solve, or the "
                 "system's better solve of two. The other efficiency uses the best of the last "
                 "three.");
    if (launch->baseline)
        put_element(document, "p", "The baseline was %s.", launch->baseline);
    else if (isnan(launch->min_host_gflops) && launch->verdict == VERDICT_ACCEPTED)
        put_element(
            document, "p", "%s",
            launch->is_check
                ? "With no floor and no baseline, nothing tells what rate the host should have."
                : "With no host floor, the hosts were only compared with each other.");
    if (is_mxp(launch->precision))
        put_element(document, "p",
                    "The guard works only in FP64, so it was off. Each solve's first residual was "
                    "judged instead.");
    if (launch->x_comparison)
        put_element(document, "p", "The solution x was %s.", launch->x_comparison);
}

void put_cautions(const struct document *document, const struct saved_launch *launch)
{
    for (int64_t i = 0; i < min64(launch->caution_count, max_rows(document)); i++)
        put_caveat(document, "Caution: %s", launch->cautions[i]);
    /* Earlier versions wrote no cautions. */
    if (launch->caution_count == 0 && has_low_efficiency(launch))
        put_caveat(document,
                   "Caution: the system reached only %s of its hosts' sum of %s, and no "
                   "--min-efficiency was given",
                   percent_text(efficiency_of(launch)).text, rate_text(launch->sum_gflops).text);
}
