/* The figures that TOP500 and HPL-MxP ask for, and what whoever submits them should know. */
#include "../read/submission.h"
#include "sections.h"

/* ---- The figures ---- */

/* Digits that can be pasted into a form in GFLOP/s, and then the unit that a list would print. */
static struct text in_gflops(struct text digits, double gflops)
{
    text_append(&digits, " GFLOP/s");
    if (rate_unit(gflops).size > 1)
        text_append(&digits, " (%s)", rate_text(gflops).text);
    return digits;
}

static struct text submitted_rate_text(double gflops)
{
    int decimals = (int)fmin(fmax(4 - floor(log10(gflops)), 0), 9); /* netlib's five digits */
    return in_gflops(text_printf("%.*f", decimals, gflops), gflops);
}

static void add_rates(struct table *table, const struct saved_launch *launch,
                      const struct saved_trial *rmax)
{
    double rpeak = launch->rpeak_gflops, share = rpeak_share(launch, rmax);
    struct text part = part_text(launch, rmax);
    table_add(table, PLAIN, "Rmax\t%s", submitted_rate_text(rmax->gflops).text);
    table_add(table, PLAIN, "Rpeak\t%s",
              rpeak > 0 ? in_gflops(text_printf("%.15g", rpeak), rpeak).text
                        : "unknown: report this launch with --rpeak, in GFLOP/s");
    if (rpeak > 0 && *part.text)
        table_add(table, DOUBTFUL, "Efficiency\tunknown: Rmax is %s of Rpeak, but the solve %s",
                  percent_text(rmax->gflops / rpeak).text, part.text);
    else
        table_add(table, *rpeak_doubt(share) ? DOUBTFUL : PLAIN, "Efficiency\t%s",
                  percent_text(share).text);
}

static void add_sizes(struct table *table, const struct saved_launch *launch,
                      const struct saved_trial *rmax)
{
    struct half_size half = half_size_of(launch, rmax);
    table_add(table, PLAIN, "Nmax\t%" PRId64, rmax->n);
    if (half.reached > 0)
        table_add(table, PLAIN, "N1/2\tabove %" PRId64 ", and at most %" PRId64, half.below,
                  half.reached);
    else
        table_add(table, PLAIN, "N1/2\tunknown: it needs a sweep of N on the same NB and grid");
}

static void add_mxp_figures(struct table *table, const struct saved_launch *launch,
                            const struct saved_trial *trial)
{
    const struct saved_trial *rmax = submitted_trial(launch, LIST_TOP500);
    table_add(table, PLAIN, "HPL-MxP score\t%s", submitted_rate_text(trial->gflops).text);
    if (rmax && rmax->p * rmax->q == trial->p * trial->q &&
        is(rmax->backend, "cuda") == is(trial->backend, "cuda"))
        table_add(table, PLAIN, "HPL score\t%s", submitted_rate_text(rmax->gflops).text);
    else
        table_add(table, PLAIN,
                  "HPL score\tunknown: take Rmax from an FP64 run on the same hardware");
    table_add(table, PLAIN, "Precision\t%s", precision_of(trial));
    table_add(table, PLAIN, "Iterations\t%s, against a limit of %d",
              figure_text(trial->iterations, 0).text, MAX_ITERATIONS);
    table_add(table, PLAIN, "N\t%" PRId64, trial->n);
}

static void add_problem(struct table *table, const struct saved_trial *rmax)
{
    table_add(table, PLAIN, "NB\t%" PRId64, rmax->nb);
    table_add(table, PLAIN, "Grid\t%" PRId64 " x %" PRId64, rmax->p, rmax->q);
    table_add(table, PLAIN, "Residual\t%s, against a limit of %d",
              residual_text(rmax->residual).text, TOP500_THRESHOLD);
}

/* As in "96 of this", or "128: 96 of this; 32 of that". */
static void add_count(struct table *table, const char *label, double count, json_t *models)
{
    struct text line = isnan(count) ? (struct text){"unknown: take it from the job's allocation"}
                                    : text_printf("%.0f", count);
    const char *model = NULL;
    const json_t *number = NULL;
    size_t named = 0;
    json_object_foreach (count > 0 ? models : NULL, model, number) {
        if (json_object_size(models) == 1)
            text_append(&line, " of %s", shortened(model, 50).text);
        else if (named < MAX_HOSTS_NAMED)
            text_append(&line, "%s %lld of %s", named > 0 ? ";" : ":", json_integer_value(number),
                        shortened(model, 50).text);
        else if (named == MAX_HOSTS_NAMED)
            text_append(&line, "; and others");
        named++;
    }
    table_add(table, PLAIN, "%s\t%s", label, line.text);
}

static void add_software(struct table *table, const struct saved_launch *launch,
                         const struct saved_trial *rmax)
{
    const char *commit = setup_value(launch, "Commit"),
               *flags = setup_value(launch, "Compiler flags");
    table_add(table, PLAIN, "Program\t%s%s%s", or_unknown(setup_value(launch, "Program")),
              commit ? ", commit " : "", or_blank(commit));
    table_add(table, PLAIN, "Compiler\t%s%s%s", or_unknown(setup_value(launch, "Compiler")),
              flags ? ", with " : "", or_blank(flags));
    if (is(rmax->backend, "native"))
        table_add(table, PLAIN, "Math library\tShakedown's own kernel, %s", or_unknown(rmax->isa));
    else
        table_add(table, PLAIN, "Math library\t%s",
                  or_unknown(setup_value(launch, is(rmax->backend, "cuda") ? "CUDA" : "BLAS")));
    table_add(table, PLAIN, "MPI\t%s", shortened(or_unknown(setup_value(launch, "MPI")), 100).text);
}

static struct text instant_text(const struct saved_launch *launch, double seconds, bool is_utc)
{
    if (isnan(seconds))
        return (struct text){"unknown"};
    if (!is_utc)
        return text_printf("%s, local time in an unknown zone", date_time_text(seconds).text);
    struct saved_zone zone = zone_at(launch, seconds);
    struct text line = utc_text(seconds);
    int minutes = (int)fabs(zone.offset_seconds) / 60;
    if (zone.name && minutes > 0)
        text_append(&line, ", or %s %s (UTC%c%02d:%02d)",
                    date_time_text(seconds + zone.offset_seconds).text,
                    shortened(zone.name, 16).text, zone.offset_seconds < 0 ? '-' : '+',
                    minutes / 60, minutes % 60);
    return line;
}

static void put_form(const struct document *document, const struct saved_launch *launch,
                     const struct saved_trial *rmax)
{
    struct table table = table_of("Figure\tValue");
    struct machine_used used = machine_used(launch, rmax);
    double threads = trial_totals(rmax).threads;
    struct solve_window window = solve_window(rmax);
    if (trial_is_mxp(rmax)) {
        add_mxp_figures(&table, launch, rmax);
    } else {
        add_rates(&table, launch, rmax);
        add_sizes(&table, launch, rmax);
    }
    add_problem(&table, rmax);
    add_count(&table, "Hosts", used.hosts, NULL);
    add_count(&table, "CPU cores", used.cores, used.processors);
    add_count(&table, "GPUs", used.gpus, used.gpu_models);
    add_software(&table, launch, rmax);
    table_add(&table, PLAIN, "Solve started\t%s",
              instant_text(launch, window.start, window.is_utc).text);
    table_add(&table, PLAIN, "Solve ended\t%s",
              instant_text(launch, window.end, window.is_utc).text);
    table_add(&table, PLAIN, "Solve took\t%s",
              rmax->seconds >= 1 ? text_printf("%.2f s", rmax->seconds).text
                                 : seconds_text(rmax->seconds, true).text);
    put_table(document, &table);
    if (used.gpus == 0 && threads > 0 && threads < used.cores)
        put_caveat(document, "The solve ran only %.0f thread%s on these %.0f cores.", threads,
                   threads == 1 ? "" : "s", used.cores);
    json_decref(used.processors);
    json_decref(used.gpu_models);
}

/* ---- What bears on them ---- */

static void put_doubts_of_rate(const struct document *document, const struct saved_launch *launch,
                               const struct saved_trial *rmax)
{
    struct text part = part_text(launch, rmax);
    double share = launch->rpeak_gflops > 0 ? rmax->gflops / launch->rpeak_gflops : NAN;
    if (rmax != launch->best)
        put_caveat(document, "The best score, %s, is no Rmax: its residual is not below %d.",
                   rate_text(launch->best->gflops).text, TOP500_THRESHOLD);
    if (*part.text)
        put_caveat(document,
                   "The solve %s. Submit the Rpeak of the part that it used, not the system's.",
                   part.text);
    if (*rpeak_doubt(share) && (!*part.text || share > 1))
        put_caveat(document, "The efficiency is in doubt: %s.", rpeak_doubt(share));
    if (rmax->sustained_peak_share > 1)
        put_caveat(document,
                   "Rmax is above the peak that the cores sustained. Either that measurement was "
                   "disturbed, or the solve did less FP64 arithmetic than is counted.");
}

static void put_mxp_method(const struct document *document, const struct saved_launch *launch,
                           const struct saved_trial *trial)
{
    struct text part = part_text(launch, trial);
    for (int i = 0; i < launch->precision_count; i++) {
        const struct saved_trial *score = launch->scores[i].trial;
        if (trial_is_mxp(score) && score->gflops > trial->gflops)
            put_caveat(document, "A higher score, %s, is outside the limits above.",
                       score_text(score).text);
    }
    if (*part.text)
        put_caveat(document, "The solve %s. Describe only the part that it used.", part.text);
    if (starts_with(or_blank(setup_value(launch, "Program")), "Shakedown"))
        put_element(document, "p",
                    "The method: A is HPL's matrix with sqrt(N) / 2 added to its diagonal. It is "
                    "stored in FP32 and factorised by LU without pivoting, whose update multiplies "
                    "in %s and sums in FP32. GMRES in FP64, preconditioned by the factors, refines "
                    "x. The time covers the conversion, the LU and the refinement.",
                    precision_of(trial));
    put_note(
        document,
        "Send the text of the run with these figures. They are not for TOP500 or the Green500.");
}

static void put_doubts_of_launch(const struct document *document, const struct saved_launch *launch)
{
    if (launch->clock_disagreements > 0)
        put_caveat(document,
                   "The wall clock disagrees with the time of a trial. Check that this solve's "
                   "start and end are as far apart as it took.");
    if (launch_failures(launch) > 0)
        put_caveat(document,
                   "This launch also has failed trials or faults. Find their cause before you "
                   "submit.");
    if (launch->is_acceptance && launch->verdict == NO_VERDICT)
        put_caveat(document, "The acceptance has no verdict, so this solve has not been judged.");
    if (!launch->is_acceptance && ending_words(launch))
        put_caveat(document,
                   "The launch has not ended well, so this is only the best of the trials that "
                   "finished. It may not be the one that you meant to submit.");
    if (launch->skipped_lines > 0)
        put_caveat(document,
                   "Part of this launch could not be read, and may have told of a wrong result.");
    if (launch->verdict == VERDICT_REJECTED)
        put_caveat(document, "The system was not accepted.");
    if (launch->is_acceptance)
        put_note(document,
                 "This is an acceptance's score, which need not be the most that the system can "
                 "reach.");
}

static void put_remarks(const struct document *document, const struct saved_launch *launch,
                        const struct saved_trial *rmax)
{
    struct solve_window window = solve_window(rmax);
    if (rmax->ceiling)
        put_note(document, "The solve ran under the ceiling %s, which may lower %s.", rmax->ceiling,
                 trial_is_mxp(rmax) ? "the score" : "Rmax");
    if (rmax->guard)
        put_note(document, "The guard was on. Its work is in the time, and lowers Rmax.");
    if (is(rmax->backend, "blas") && !trial_is_mxp(rmax))
        put_note(document,
                 "Make sure that this BLAS uses neither Strassen's method nor emulated FP64, "
                 "which TOP500 forbids. Shakedown cannot tell.");
    if (is(rmax->backend, "cuda") && !trial_is_mxp(rmax))
        put_note(document,
                 "TOP500 counts a GPU's multiprocessors among the cores. Take their number from "
                 "its data sheet.");
    if (window.is_utc && !launch->zones->name)
        put_note(document, "The file does not tell the launch's local time zone.");
    if (!launch->has_setup)
        put_note(document,
                 "The file lacks the launch's set-up. Results that Shakedown writes with --json "
                 "have the hosts, the software and the time zone.");
}

/* ---- The section ---- */

static const char *why_no_rmax(const struct saved_launch *launch)
{
    return launch->is_check ? "a check is no run of the benchmark"
           : launch->best && trial_is_mxp(launch->best)
               ? "only trials in mixed precision passed, and TOP500 takes FP64"
           : launch->best ? "the score's residual is not known to be below TOP500's limit of 16"
           : launch->score_count > 0
               ? "the acceptance has no score of the system"
               : "no solve of the system ran to its end and passed the residual check";
}

static void put_figures(const struct document *document, const struct saved_launch *launch,
                        const struct saved_trial *trial)
{
    put_form(document, launch, trial);
    (trial_is_mxp(trial) ? put_mxp_method : put_doubts_of_rate)(document, launch, trial);
    put_doubts_of_launch(document, launch);
    put_remarks(document, launch, trial);
}

static bool is_wanted(const struct saved_launch *launch, const struct saved_trial *trial)
{
    /* Nobody holds a machine for so long by chance, so such a solve gets the section unasked. */
    enum { LONG_SOLVE_SECONDS = 30 * 60 };
    return launch->rpeak_gflops > 0 ||
           (trial && (launch->meter || trial->seconds >= LONG_SOLVE_SECONDS));
}

static const char *const titles[] = {
    [LIST_TOP500] = "Submission", [LIST_HPL_MXP] = "HPL-MxP submission"};

void put_submission(const struct document *document, const struct saved_launch *launch)
{
    for (enum benchmark_list list = 0; list < COUNT_OF(titles); list++) {
        const struct saved_trial *trial = submitted_trial(launch, list);
        if (!is_wanted(launch, trial) || (!trial && list == LIST_HPL_MXP))
            continue;
        put_section(document, "submission", titles[list]);
        if (trial)
            put_figures(document, launch, trial);
        else
            put_caveat(document, "There is no Rmax: %s.", why_no_rmax(launch));
        put_end(document);
    }
}

/* A page's reader may lack the results file, so other pages have the figures folded away. */
void put_folded_submission(const struct document *document, const struct saved_launch *launch)
{
    for (enum benchmark_list list = 0; document->is_page && list < COUNT_OF(titles); list++) {
        const struct saved_trial *trial = submitted_trial(launch, list);
        if (!trial || is_wanted(launch, trial))
            continue;
        put_section(document, "submission", titles[list]);
        put_markup(document, "<details><summary>The figures that %s asks for</summary>",
                   list == LIST_TOP500 ? "TOP500" : "HPL-MxP");
        put_figures(document, launch, trial);
        put_markup(document, "</details>");
        put_end(document);
    }
}
