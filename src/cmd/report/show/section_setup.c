/* What it takes to repeat a launch. */
#include "sections.h"

/* The results name the input file but do not hold it, so an HPL.dat is made from the trial. */
static void put_input(const struct document *document, const struct saved_trial *trial)
{
    static const char orders[] = "LCR";
    char mapping[2], route[10], rfact[2], ndiv[10], pfact[2], nbmin[10], vendors_own;
    if (known_precision(trial) == PRECISION_COUNT || !trial->variant || !trial->swap ||
        isnan(trial->threshold) ||
        sscanf(trial->variant, "W%1[RC]%9[0-9]%1[LCR]%9[0-9]%1[LCR]%9[0-9]%c", mapping, route,
               rfact, ndiv, pfact, nbmin, &vendors_own) != 6 ||
        strlen(route) < 2)
        return;
    int depth_digits = (int)strlen(route) - 1;
    int swap = index_among(trial->swap, swap_names, COUNT_OF(swap_names), SWAP_MIXED);
    put_element(document, "p class=lead", "An HPL.dat for the trial that gave the score%s%s:",
                trial_is_mxp(trial) ? ", to be run with --precision " : "",
                trial_is_mxp(trial) ? trial->precision : "");
    put_element(
        document, "pre class=input",
        "HPL.dat for one trial\nfrom a Shakedown report\nHPL.out   output file\n"
        "6         device\n1         count of N\n%-9" PRId64 " N\n1         count of NB\n"
        "%-9" PRId64 " NB\n%-9d PMAP\n1         count of grids\n%-9" PRId64 " P\n%-9" PRId64 " Q\n"
        "%-9g threshold\n1         count of PFACT\n%-9td PFACT\n1         count of NBMIN\n"
        "%-9s NBMIN\n1         count of NDIV\n%-9s NDIV\n1         count of RFACT\n%-9td RFACT\n"
        "1         count of BCAST\n%-9s BCAST\n1         count of DEPTH\n%-9.*s DEPTH\n"
        "%-9d SWAP\n%-9.0f swapping threshold\n0         L1\n0         U\n1         EQUIL\n"
        "8         ALIGN",
        trial->n, trial->nb, *mapping == 'C', trial->p, trial->q, trial->threshold,
        strchr(orders, *pfact) - orders, nbmin, ndiv, strchr(orders, *rfact) - orders,
        route + depth_digits, depth_digits, route, swap, fmax(trial->swap_threshold, 0));
}

void put_setup(const struct document *document, const struct saved_launch *launch)
{
    const struct saved_trial *best = launch->best;
    if (!document->is_page)
        return;
    struct table table = table_of("Setting\tValue");
    const char *label = NULL;
    const json_t *value = NULL;
    json_object_foreach (launch->setup, label, value)
        table_add(&table, PLAIN, "%s\t%s", label, json_string_value(value));
    if (best && trial_has_rank_figures(best)) {
        table_add(&table, PLAIN, "Threads per rank\t%s", figure_text(best->threads, 0).text);
        table_add(&table, PLAIN, "Shared memory\t%s", or_unknown(best->shm));
    }
    put_section(document, "setup", "Set-up");
    if (table.count == 1)
        put_element(document, "p", "The file does not tell.");
    put_table(document, &table);
    if (best)
        put_input(document, best);
    put_end(document);
}
