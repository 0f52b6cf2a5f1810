/* HPL-MxP: the score in each precision, its refinement, and its speed-up over FP64. */
#include "base/host_list.h"
#include "sections.h"

/* ---- Words ---- */

struct text precision_text(const char *precision)
{
    return is_mxp(precision) ? text_printf(", precision %s", shortened(precision, 16).text)
                             : (struct text){""};
}

struct text score_text(const struct saved_trial *trial)
{
    return text_printf("%s%s", rate_text(trial->gflops).text,
                       precision_text(precision_of(trial)).text);
}

const char *precision_cell(const struct saved_launch *launch, const struct saved_trial *trial)
{
    return launch->has_mxp ? precision_of(trial) : "";
}

struct text refinement_cells(const struct saved_trial *trial, struct unit unit)
{
    if (!trial_is_mxp(trial))
        return (struct text){"\t\t"};
    return text_printf("%s\t%s\t%s", amount_in(unit, trial->lu_gflops).text,
                       figure_text(trial->iterations, 0).text,
                       first_residual_text(trial->first_residual).text);
}

/* ---- The opening ---- */

void put_mxp_figures(const struct document *document, const struct saved_launch *launch)
{
    const struct saved_trial *best = launch->best;
    if (trial_is_mxp(best)) {
        put_figure(document, "LU alone", rate_text(best->lu_gflops).text);
        put_figure(document, "Iterations", figure_text(best->iterations, 0).text);
        put_figure(document, "First residual", first_residual_text(best->first_residual).text);
    }
    for (int i = 1; i < launch->precision_count; i++)
        put_figure(document, "HPL-MxP score", score_text(launch->scores[i].trial).text);
}

/* ---- The section ---- */

static void put_scores(const struct document *document, const struct saved_launch *launch,
                       struct unit unit)
{
    struct text title = text_printf("Best rate in each precision, %s", unit.name);
    struct bars bars = {.title = title.text, .is_wide = true};
    struct table table = table_of(
        "Precision\t>Trial\t>N\t>NB\t>Grid\tBack end\t>%s\t" REFINEMENT_HEADINGS, unit.name);
    for (int i = 0; i < launch->precision_count; i++) {
        const struct saved_trial *trial = launch->scores[i].trial;
        struct text rate = amount_in(unit, trial->gflops);
        bars_add(&bars, precision_of(trial), trial->gflops, rate.text)->colour =
            trial_is_mxp(trial);
        table_add(&table, PLAIN,
                  "%s\t%" PRId64 "\t%" PRId64 "\t%" PRId64 "\t%" PRId64 "x%" PRId64
                  "\t%s %s\t%s\t%s",
                  precision_of(trial), trial->number, trial->n, trial->nb, trial->p, trial->q,
                  or_blank(trial->backend), level_text(trial).text, rate.text,
                  refinement_cells(trial, unit).text);
    }
    put_element(
        document, "p",
        "Each precision has a score of its own. Any but fp64 is HPL-MxP, and no Linpack score.");
    put_bars(document, &bars);
    put_table(document, &table);
}

static void put_pairs(const struct document *document, const struct saved_launch *launch,
                      const struct mxp_speedup *pairs, int64_t count, struct unit unit)
{
    struct table table =
        table_of("Precision\tOn\t>N\t>%s\tFP64 on\t>N\t>%s\t>Speed-up", unit.name, unit.name);
    bool ranks_differ = false;
    for (const struct mxp_speedup *pair = pairs; pair < pairs + min64(count, max_rows(document));
         pair++) {
        const struct saved_trial *mixed = &launch->trials[pair->mixed.index],
                                 *fp64 = &launch->trials[pair->fp64.index];
        ranks_differ |= mixed->p * mixed->q != fp64->p * fp64->q;
        table_add(&table, PLAIN, "%s\t%s\t%" PRId64 "\t%s\t%s\t%" PRId64 "\t%s\t%s",
                  precision_of(mixed), or_blank(mixed->backend), mixed->n,
                  amount_in(unit, mixed->gflops).text, or_blank(fp64->backend), fp64->n,
                  amount_in(unit, fp64->gflops).text,
                  figure_text(mixed->gflops / fp64->gflops, 2).text);
    }
    put_element(document, "p class=lead",
                "The speed-up over FP64, from the fastest trial of each:");
    put_unchecked(document, launch);
    put_rows(document, &table, count, "speed-ups");
    if (ranks_differ)
        put_caveat(document, "Some of these pairs ran on different numbers of ranks.");
}

/* The ranking goes by one precision, and a host may be slow only in another. */
static void put_low_hosts(const struct document *document, const struct saved_launch *launch,
                          const struct saved_trial *trial)
{
    struct saved_host *hosts = hosts_rated_by(launch, trial);
    const char **names = allocate(launch->host_count, sizeof *names);
    int64_t count = 0;
    for (int64_t i = 0; i < launch->host_count; i++)
        if (host_is_marked(&hosts[i]))
            names[count++] = hosts[i].name;
    if (count > 0)
        put_caveat(document,
                   "In %s, these hosts' update was more than %.0f%% below that of hosts like "
                   "them, which is a hint and no verdict: %s",
                   precision_of(trial), 100 * LOW_SHARE,
                   host_list_text(names, count, LIST_BYTES).text);
    free(names);
    free(hosts);
}

void put_precisions(const struct document *document, const struct saved_launch *launch)
{
    if (!launch->has_mxp)
        return;
    struct speedups speedups = speedups_of(launch);
    int64_t count = 0;
    struct mxp_speedup *pairs = mxp_speedups(&speedups, &count);
    if (launch->precision_count > 1 || count > 0) {
        struct unit unit = rate_unit(launch->best ? launch->best->gflops : pairs->fp64.gflops);
        put_section(document, "precisions", "Mixed precision (HPL-MxP)");
        if (launch->precision_count > 1)
            put_scores(document, launch, unit);
        if (count > 0)
            put_pairs(document, launch, pairs, count, unit);
        for (int i = 1; i < launch->precision_count; i++)
            put_low_hosts(document, launch, launch->scores[i].trial);
        put_end(document);
    }
    free(pairs);
    speedups_free(&speedups);
}
