/* The labels are netlib's usual ones, by which people and scripts find the lines. */
#include "internal.h"

#include <inttypes.h>

static void write_value(FILE *stream, int64_t value, const char *label)
{
    fprintf(stream, "%-12" PRId64 " %s\n", value, label);
}

static void write_list(FILE *stream, const char *counted, int64_t value, const char *label)
{
    write_value(stream, 1, counted);
    write_value(stream, value, label);
}

/* Netlib's one decimal would turn a threshold of 0.01 into no check at all. */
static struct text threshold_text(double threshold)
{
    struct text usual = text_printf("%.1f", threshold);
    return threshold < 1e9 && threshold > -1e9 && strtod(usual.text, NULL) == threshold
               ? usual
               : text_printf("%.15g", threshold);
}

void hpl_dat_write(FILE *stream, const struct trial_spec *spec, const char *command)
{
    const struct variant *variant = &spec->variant;
    fprintf(stream,
            "HPLinpack benchmark input file\n"
            "Written by shakedown %s; the launch line is at the end\n"
            "HPL.out      output file name (if any)\n",
            command);
    write_value(stream, 6, "device out (6=stdout,7=stderr,file)");
    write_list(stream, "# of problems sizes (N)", spec->n, "Ns");
    write_list(stream, "# of NBs", spec->nb, "NBs");
    write_value(stream, variant->mapping, "PMAP process mapping (0=Row-,1=Column-major)");
    write_list(stream, "# of process grids (P x Q)", spec->p, "Ps");
    write_value(stream, spec->q, "Qs");
    fprintf(stream, "%-12s threshold\n", threshold_text(spec->threshold).text);
    write_list(stream, "# of panel fact", variant->pfact, "PFACTs (0=left, 1=Crout, 2=Right)");
    write_list(stream, "# of recursive stopping criterium", variant->nbmin, "NBMINs (>= 1)");
    write_list(stream, "# of panels in recursion", variant->ndiv, "NDIVs");
    write_list(stream, "# of recursive panel fact.", variant->rfact,
               "RFACTs (0=left, 1=Crout, 2=Right)");
    write_list(stream, "# of broadcast", variant->broadcast,
               "BCASTs (0=1rg,1=1rM,2=2rg,3=2rM,4=Lng,5=LnM)");
    write_list(stream, "# of lookahead depth", variant->depth, "DEPTHs (>=0)");
    write_value(stream, variant->swap, "SWAP (0=bin-exch,1=long,2=mix)");
    write_value(stream, variant->swap_threshold, "swapping threshold");
    write_value(stream, 0, "L1 in (0=transposed,1=no-transposed) form");
    write_value(stream, 0, "U  in (0=transposed,1=no-transposed) form");
    write_value(stream, 1, "Equilibration (0=no,1=yes)");
    write_value(stream, 8, "memory alignment in double (> 0)");
}
