/* Chooses the launch that a report of several opens with, and says why. */
#include "sections.h"

/* ---- The choice ---- */

/* A check, or `accept --hosts-only` on one host or on less than half of its baseline's. */
static bool is_of_single_hosts(const struct saved_launch *launch)
{
    return launch->is_check ||
           (launch->is_hosts_only &&
            (launch->host_count == 1 || launch->missing_count > launch->host_count));
}

/* A report does not open with one host if it has a system. So a test of single hosts gives way to
 * any other acceptance, and the score of one host gives way to that of several. */
static int precedence_of(const struct saved_launch *launch, bool has_system)
{
    return launch->is_acceptance
               ? 3 - is_of_single_hosts(launch)
               : !(has_system && score_hosts(launch->scores) == 1) && launch->best;
}

static bool has_score_of_several_hosts(const struct results *results)
{
    bool found = false;
    for (int64_t i = 0; i < results->launch_count; i++)
        found |= score_hosts(results->launches[i].scores) > 1;
    return found;
}

static const struct saved_launch *latest_acceptance_or_best(const struct results *results)
{
    const struct saved_launch *leader = results->launches;
    bool has_system = has_score_of_several_hosts(results);
    for (int64_t i = 1; i < results->launch_count; i++) {
        const struct saved_launch *launch = &results->launches[i];
        int order = precedence_of(launch, has_system) - precedence_of(leader, has_system);
        if (order != 0              ? order > 0
            : launch->is_acceptance ? launch_began_before(leader, launch)
                                    : !leader->best || !trial_outranks(leader->best, launch->best))
            leader = launch;
    }
    return leader;
}

/* Whether it is a test of single hosts, and each of its hosts has had a later verdict or stands
 * rejected in another precision. */
static bool is_superseded(const struct saved_launch *launch, const struct trends *trends)
{
    bool is_old = is_of_single_hosts(launch) && launch->host_count > 0;
    for (int64_t i = 0; is_old && i < launch->host_count; i++) {
        const struct trend_host *host = trends_find_host(trends, launch->hosts[i].name);
        const struct trend_run *judged = host ? host->judged : NULL;
        is_old =
            judged &&
            (judged->seconds > epoch_seconds(launch->started) ||
             (host_is_rejected(judged->host) && !is(judged->launch->precision, launch->precision)));
    }
    return is_old;
}

static bool went_wrong(const struct saved_launch *launch)
{
    if (launch->is_check && launch->verdict == NO_VERDICT) /* It may have left a busy host alone. */
        return ending_words(launch) != NULL;
    return launch->is_acceptance ? launch->verdict != VERDICT_ACCEPTED
                                 : launch_died(launch) || launch_failures(launch) > 0;
}

/* Whether `accepted` makes the failure of an earlier launch a thing of the past. A test of single
 * hosts covers only those hosts, so it clears no other such test. A verdict in one precision does
 * not test the arithmetic units of another, so it clears no acceptance in another precision. */
static bool clears(const struct saved_launch *accepted, const struct saved_launch *launch)
{
    return accepted->verdict == VERDICT_ACCEPTED && launch_was_over_before(launch, accepted) &&
           (!is_of_single_hosts(accepted) || !is_of_single_hosts(launch)) &&
           (!launch->is_acceptance || is(accepted->precision, launch->precision));
}

static bool is_cleared(const struct results *results, const struct saved_launch *launch,
                       const struct saved_launch *leader)
{
    bool found = clears(leader, launch);
    for (int64_t i = 0;
         !found && !is(launch->precision, leader->precision) && i < results->launch_count; i++)
        found = !is_of_single_hosts(&results->launches[i]) && clears(&results->launches[i], launch);
    return found;
}

const struct saved_launch *leading_launch(const struct results *results,
                                          const struct trends *trends)
{
    const struct saved_launch *leader = latest_acceptance_or_best(results), *later = NULL;
    for (int64_t i = 0; leader->verdict == VERDICT_ACCEPTED && i < results->launch_count; i++) {
        const struct saved_launch *launch = &results->launches[i];
        if (went_wrong(launch) && !is_superseded(launch, trends) &&
            !is_cleared(results, launch, leader) && (!later || launch_began_before(later, launch)))
            later = launch;
    }
    return later ? later : leader;
}

/* ---- The reason ---- */

static const char *acceptance_noun(const struct saved_launch *leader, bool passed_over_part)
{
    if (is_of_single_hosts(leader))
        return "test of single hosts";
    return passed_over_part ? "acceptance of the cluster" : "acceptance";
}

static void put_displaced(const struct document *document, const struct saved_launch *displaced,
                          const struct saved_launch *leader)
{
    const char *why = launch_was_over_before(displaced, leader) ? "this launch came after it"
                      : leader->is_acceptance && !is(displaced->precision, leader->precision)
                          ? "in another precision"
                          : "the files do not show that this launch was over by then";
    if (is_of_single_hosts(displaced) && is_of_single_hosts(leader))
        put_caveat(document, "This is from %s. %s has had no later verdict%s.", leader->name,
                   leader->host_count == 1 ? "Its host" : "One of its hosts",
                   is(displaced->precision, leader->precision) ? "" : " in its precision");
    else
        put_caveat(document, "This is from %s. %s %s, but %s.", leader->name, displaced->name,
                   displaced->is_check ? "passed" : "was accepted", why);
}

void put_choice(const struct document *document, const struct results *results,
                const struct saved_launch *leader)
{
    const struct saved_launch *displaced = latest_acceptance_or_best(results);
    if (displaced != leader) {
        put_displaced(document, displaced, leader);
        return;
    }
    int64_t acceptances = 0;
    bool by_stamps = false, passed_over_one_host = false, passed_over_part = false;
    bool has_mxp = false;
    for (const struct saved_launch *launch = results->launches;
         launch < results->launches + results->launch_count; launch++) {
        bool is_rival =
            launch->is_acceptance && is_of_single_hosts(launch) == is_of_single_hosts(leader);
        passed_over_part |= !is_rival && launch->is_acceptance && !launch->is_check;
        acceptances += is_rival;
        has_mxp |= launch->has_mxp;
        by_stamps |= is_rival && launch > leader && launch->file != leader->file;
        passed_over_one_host |= score_hosts(launch->scores) == 1 && score_hosts(leader->scores) > 1;
    }
    const char *noun = acceptance_noun(leader, passed_over_part);
    struct text choice =
        acceptances > 0 ? text_printf("the %s %s among", acceptances > 1 ? "latest" : "only", noun)
        : passed_over_one_host ? (struct text){"the fastest on several hosts among"}
        : leader->best && has_mxp && !is_mxp(leader->precision)
            ? (struct text){"the fastest in FP64 of"}
        : leader->best ? (struct text){"the fastest of"}
                       : (struct text){"the last of"};
    put_note(document, "This is from %s, %s %" PRId64 " launches.%s", leader->name, choice.text,
             results->launch_count,
             by_stamps ? " That goes by their time stamps, not by the order given." : "");
}
