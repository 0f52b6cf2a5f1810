/* What a launch opens with: its verdict or its score, and what went wrong. */
#include "../read/submission.h"
#include "sections.h"

/* ---- Words ---- */

struct text level_text(const struct saved_trial *trial)
{
    return text_printf("%s%s%s",
                       shortened(or_blank(trial->isa ? trial->isa : trial->ceiling), 24).text,
                       trial->shm_isa ? "/" : "", shortened(or_blank(trial->shm_isa), 24).text);
}

struct text problem_text(const struct saved_trial *trial)
{
    struct text line = text_printf("N = %" PRId64 ", NB = %" PRId64 ", grid %" PRId64 " x %" PRId64,
                                   trial->n, trial->nb, trial->p, trial->q);
    if (trial->variant)
        text_append(&line, ", %s", shortened(trial->variant, 40).text);
    if (trial->backend)
        text_append(&line, ", back end %s", shortened(trial->backend, 40).text);
    text_append(&line, "%s", precision_text(precision_of(trial)).text);
    return line;
}

/* ---- The outcome ---- */

int64_t launch_failures(const struct saved_launch *launch)
{
    return count_trials(launch, "failed") + count_trials(launch, "disputed") + launch->fault_count +
           launch->failed_self_tests;
}

/* What follows the words for its ending. */
static struct text lack_text(const struct saved_launch *launch)
{
    const struct saved_progress *progress = last_progress(launch);
    if (launch->is_acceptance)
        return text_printf(": no verdict%s",
                           (progress || launch->partial) && !launch->best ? ", and no score" : "");
    if (!progress && !launch->partial)
        return text_printf("%s", launch_is_preview(launch) ? ": a preview, with no score" : "");
    struct text done = done_text(progress ? progress->share_done : launch->partial->share_done);
    int64_t number = progress ? launch->solve_count + 1 : launch->partial->number;
    return launch->best
               ? text_printf(": no score for trial %s, %s done", count_text(number).text, done.text)
               : text_printf(": no score, %s done", done.text);
}

static bool opens_with_score(const struct saved_launch *launch)
{
    return launch->best && !launch->is_acceptance && !ending_words(launch);
}

/* For a launch that does not open with its score. */
static struct headline outcome_of(const struct saved_launch *launch)
{
    bool has_failures = launch_failures(launch) > 0;
    if (launch->is_check && launch->verdict != NO_VERDICT)
        return check_headline(launch);
    if (launch->verdict == VERDICT_ACCEPTED)
        return accepted_headline(launch);
    if (launch->verdict == VERDICT_REJECTED)
        return (struct headline){{"Not accepted"}, BAD};
    if (ending_words(launch))
        return (struct headline){text_printf("%s%s", ending_words(launch), lack_text(launch).text),
                                 has_failures || launch_died(launch) ? BAD : DOUBTFUL};
    if (launch->is_acceptance)
        return (struct headline){{"No verdict"}, has_failures ? BAD : DOUBTFUL};
    if (launch->has_doctor && launch->trial_count == 0)
        return has_failures ? (struct headline){{"A self-test failed"}, BAD}
                            : (struct headline){{"Checks only, no score"}, PLAIN};
    if (launch_is_preview(launch))
        return preview_headline(launch);
    return (struct headline){{"No score"}, has_failures ? BAD : DOUBTFUL};
}

struct headline headline_of(const struct saved_launch *launch)
{
    bool is_mixed_outcome = is_mxp(launch->precision);
    if (opens_with_score(launch))
        return (struct headline){text_printf("Best %sscore %s", is_mixed_outcome ? "HPL-MxP " : "",
                                             score_text(launch->best).text),
                                 launch_failures(launch) > 0 ? DOUBTFUL : PLAIN};
    struct headline headline = outcome_of(launch);
    /* A sweep may have stopped or failed in any of its precisions. */
    bool has_one = launch->is_acceptance || (launch->best_preview && !ending_words(launch));
    if (is_mixed_outcome)
        text_append(&headline.words, " (HPL-MxP%s)",
                    has_one ? precision_text(launch->precision).text : "");
    return headline;
}

static struct text tally_text(const struct saved_launch *launch)
{
    struct text line = {""};
    int64_t others = launch->solve_count + launch->unlisted_skips + launch->unlisted_failures;
    for (int64_t i = 0; i < COUNT_OF(saved_statuses); i++) {
        int64_t count = count_trials(launch, saved_statuses[i]);
        if (count > 0)
            text_append(&line, "%s%s %s", *line.text ? ", " : "", count_text(count).text,
                        saved_statuses[i]);
        others -= count;
    }
    if (others > 0)
        text_append(&line, "%s%" PRId64 " other", *line.text ? ", " : "", others);
    if (launch->unfinished)
        text_append(&line, "%s1 unfinished", *line.text ? ", " : "");
    return line;
}

static struct text hosts_text(const struct saved_launch *launch)
{
    struct text line = count_text(launch->host_count);
    int64_t marked = 0, rejected = 0;
    for (int64_t i = 0; i < launch->host_count; i++) {
        marked += host_is_marked(&launch->hosts[i]);
        rejected += launch->verdict != NO_VERDICT && host_is_rejected(&launch->hosts[i]);
    }
    if (rejected > 0)
        text_append(&line, ", of which %s rejected", count_text(rejected).text);
    if (marked > rejected)
        text_append(&line, "%s %s %s", rejected > 0 ? " and" : ", of which",
                    count_text(marked - rejected).text,
                    launch->verdict == NO_VERDICT ? "marked" : "suspect");
    return line;
}

static void put_figures(const struct document *document, const struct saved_launch *launch)
{
    const struct saved_trial *best = launch->best;
    struct text tally = tally_text(launch);
    put_markup(document, "<dl>");
    if (launch->is_acceptance)
        put_system_figures(document, launch);
    else if (launch->best_preview && !best)
        put_projection(document, launch);
    else if (ending_words(launch))
        put_figure(document, "Best until then", best ? score_text(best).text : "none");
    if (best) {
        put_figure(document,
                   !is(best->backend, "cuda") ? "Share of peak"
                   : trial_is_mxp(best)       ? "Share of GEMM"
                                              : "Share of DGEMM",
                   percent_text(best->gflops / best->peak_gflops).text);
        if (best->sustained_peak_share > 0)
            put_figure(document, "Share of sustained peak",
                       percent_text(best->sustained_peak_share).text);
        if (!isnan(rpeak_share(launch, best)))
            put_figure(document, "Share of Rpeak", percent_text(rpeak_share(launch, best)).text);
        put_figure(document, "Time of the solve", seconds_text(best->seconds, true).text);
        put_mxp_figures(document, launch);
    }
    if (launch->burn_in_seconds > 0) {
        put_figure(document, "Burn-in", seconds_text(launch->burn_in_seconds, false).text);
        put_figure(document, "Drift of the rate", change_text(1 + launch->rate_drift, 1).text);
    }
    if (launch->host_count > 0)
        put_figure(document, "Hosts", hosts_text(launch).text);
    if (launch->preview_count > 0)
        put_figure(document, "Previews", count_text(launch->preview_count).text);
    if (*tally.text || !launch_is_preview(launch))
        put_figure(document, "Trials", *tally.text ? tally.text : "none");
    put_markup(document, "</dl>\n");
}

static void put_score(const struct document *document, const struct saved_trial *best)
{
    /* The other units round a large score, and HPL's lists and --min-gflops take this one. */
    struct text exact = {""};
    if (best->gflops >= 1e4)
        exact = text_printf(" In full, the rate is %s GFLOP/s.", amount_text(best->gflops).text);
    put_element(document, "p", "Scored with %s%s%s; residual %s.%s", problem_text(best).text,
                *level_text(best).text ? ", " : "", level_text(best).text,
                residual_text(best->residual).text, exact.text);
}

static void put_score_caveats(const struct document *document, const struct saved_launch *launch)
{
    const struct saved_trial *best = launch->best;
    int64_t hosts = launch->scores->host_count;
    if (hosts > 0 && hosts < launch->host_count)
        put_caveat(document, "That solve ran on %" PRId64 " of the %" PRId64 " hosts.", hosts,
                   launch->host_count);
    struct text part = part_text(launch, best);
    const char *doubt = rpeak_doubt(rpeak_share(launch, best));
    if (trial_is_mxp(best))
        put_element(document, "p", "This is the mixed-precision benchmark, and no Linpack score.%s",
                    launch->rpeak_gflops > 0 ? " It has no share of Rpeak, which is a peak in FP64."
                                             : "");
    else if (launch->rpeak_gflops > 0 && *part.text)
        put_caveat(document, "There is no share of Rpeak, since the solve %s.", part.text);
    if (*doubt)
        put_caveat(document, "Its share of Rpeak is in doubt: %s.", doubt);
    if (best->residual >= TOP500_THRESHOLD)
        put_caveat(document, "Its residual would fail at the usual threshold of %d.",
                   TOP500_THRESHOLD);
    if (best->breaches > 0 || best->exceeds_ceiling)
        put_caveat(document, "It ran instructions above its ceiling%s.",
                   best->breaches > 0 ? "" : ", on purpose");
}

static void put_ceiling_caveats(const struct document *document, const struct saved_launch *launch)
{
    int64_t breached = 0;
    for (int64_t i = 0; i < launch->trial_count; i++)
        breached += launch->trials[i].breaches > 0 ? trial_weight(&launch->trials[i]) : 0;
    if (breached > (launch->best && launch->best->breaches > 0))
        put_caveat(document, "The audit saw %" PRId64 " trial%s breach the ceiling.", breached,
                   plural(breached));
    if (is(launch->hold, "arithmetic"))
        put_caveat(document,
                   "The ceiling held only the kernels and the BLAS (--isa-hold arithmetic). "
                   "libc and MPI were free to run wider instructions.");
    if (launch->unheld_layers)
        put_caveat(document, "The ceiling was not enforced for %s.", launch->unheld_layers);
}

static void put_caveats(const struct document *document, const struct saved_launch *launch)
{
    int64_t failed = count_trials(launch, "failed"), crashes = 0;
    int64_t disputed = count_trials(launch, "disputed");
    for (int64_t i = 0; i < launch->fault_count; i++)
        crashes += is(launch->faults[i].cause, "crashed");
    int64_t faults = launch->fault_count - crashes;
    if (launch->best)
        put_score_caveats(document, launch);
    put_cautions(document, launch);
    put_ceiling_caveats(document, launch);
    if (failed > 0)
        put_caveat(document, "%" PRId64 " trial%s gave a wrong result%s.", failed, plural(failed),
                   launch->has_withdrawal && failed > 1 ? ", or another x than one that did" : "");
    if (disputed > 0)
        put_caveat(document,
                   "%" PRId64 " trial%s disputed: like solves gave different x, and nothing "
                   "shows which is right.",
                   disputed, disputed == 1 ? " is" : "s are");
    if (crashes > 0)
        put_caveat(document, "%" PRId64 " rank%s crashed.", crashes, plural(crashes));
    if (faults > 0)
        put_caveat(document, "The guard or the watchdog reported %" PRId64 " fault%s.", faults,
                   plural(faults));
    if (launch->failed_self_tests > 0)
        put_caveat(document, "%" PRId64 " host%s failed a self-test.", launch->failed_self_tests,
                   plural(launch->failed_self_tests));
    if (launch->checks_were_stopped)
        put_caveat(document, "The checks of the hosts were cut short.");
    if (launch->clock_disagreements > 0)
        put_caveat(document,
                   "The wall clock disagrees with the time of %" PRId64
                   " trial%s, so a rate may be wrong.",
                   launch->clock_disagreements, plural(launch->clock_disagreements));
    if (launch->skipped_lines == 1)
        put_caveat(document, "A line of its file was cut short or damaged, and is left out.");
    else if (launch->skipped_lines > 1)
        put_caveat(document,
                   "%" PRId64 " lines of its file were cut short or damaged, and are left out.",
                   launch->skipped_lines);
}

void put_outcome(const struct document *document, const struct saved_launch *launch,
                 const char *tag)
{
    const struct saved_trial *best = launch->best;
    struct headline headline = headline_of(launch);
    put_markup(document, "<div class=\"outcome %s\">", highlight_names[headline.highlight]);
    put_element(document, tag, "%s", headline.words.text);
    if (launch->verdict_reason)
        put_element(document, "p class=reason", "Reason: %s", launch->verdict_reason);
    struct text ending = ending_text(launch);
    if (*ending.text)
        put_caveat(document, "%s", ending.text);
    else if (launch->is_acceptance && launch->verdict == NO_VERDICT)
        put_element(document, "p", "The %s did not reach its end.",
                    launch->is_check ? "check" : "acceptance");
    if (launch->unfinished)
        put_element(document, "p", "%s", unfinished_text(launch).text);
    if (launch_is_preview(launch))
        put_element(document, "p", "A preview runs only parts of a solve, and checks no result.");
    if (!best && !launch->is_acceptance && launch->trial_count > 0)
        put_element(document, "p", "Only a trial that passed the residual check gives a score.");
    if (launch->resumptions > 0)
        put_element(document, "p", "The acceptance was carried on over %" PRId64 " launches.",
                    launch->resumptions + 1);
    if (launch->is_acceptance || launch_died(launch))
        put_named_hosts(document, launch);
    put_figures(document, launch);
    /* Beside another trial's score, a projection could be taken for that trial's. */
    if (launch->unfinished && launch_died(launch) && !launch->has_fatal_fault && !best) {
        put_markup(document, "<dl>");
        put_outlook(document, last_progress(launch));
        put_markup(document, "</dl>\n");
    }
    put_criteria(document, launch);
    if (best)
        put_score(document, best);
    put_caveats(document, launch);
    struct text gaps = detail_gaps_text(launch);
    if (*gaps.text)
        put_note(document, "%s", gaps.text);
    put_note(document, "%s, started %s", launch->name,
             launch->started ? time_text(launch->started).text : "at an unknown time");
    put_markup(document, "</div>\n");
}
