/* Short names for quantities and trials. */
#include "internal.h"

#include <inttypes.h>

const char *const swap_names[] = {"binary-exchange", "spread-roll", "mixed"};

struct short_text bytes_text(double bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = bytes / 1024;
    int64_t unit = 0;
    for (; amount >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1024;

    struct short_text words;
    snprintf(words.text, sizeof words.text, "%.2f %s", amount, units[unit]);
    return words;
}

struct short_text variant_code(const struct variant *variant)
{
    static const char mappings[] = "RC";
    static const char orders[] = "LCR";
    struct short_text code;
    snprintf(code.text, sizeof code.text, "W%c%" PRId64 "%d%c%" PRId64 "%c%" PRId64,
             mappings[variant->mapping], variant->depth, (int)variant->broadcast,
             orders[variant->rfact], variant->ndiv, orders[variant->pfact], variant->nbmin);
    return code;
}

struct short_text trial_label(const struct trial_spec *spec)
{
    struct short_text label;
    snprintf(label.text, sizeof label.text, "N=%" PRId64 " NB=%" PRId64 " grid=%dx%d", spec->n,
             spec->nb, spec->p, spec->q);
    return label;
}
