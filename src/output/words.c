/* Short names for quantities and trials. */
#include "internal.h"

#include <inttypes.h>

const char *const swap_names[] = {"binary-exchange", "spread-roll", "mixed"};

struct text variant_code(const struct variant *variant)
{
    static const char mappings[] = "RC";
    static const char orders[] = "LCR";
    return text_printf("W%c%" PRId64 "%d%c%" PRId64 "%c%" PRId64, mappings[variant->mapping],
                       variant->depth, (int)variant->broadcast, orders[variant->rfact],
                       variant->ndiv, orders[variant->pfact], variant->nbmin);
}

struct text trial_label(const struct trial_spec *spec)
{
    return text_printf("N=%" PRId64 " NB=%" PRId64 " grid=%dx%d", spec->n, spec->nb, spec->p,
                       spec->q);
}
