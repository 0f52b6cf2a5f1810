/* Short names for trials and GPUs, and words for a shell. */
#include "output.h"

#include "base/peers.h"

#include <ctype.h>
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
    struct text label =
        text_printf("N=%" PRId64 " NB=%" PRId64 " grid=%dx%d", spec->n, spec->nb, spec->p, spec->q);
    if (is_mixed(spec->precision))
        text_append(&label, " precision=%s", precision_names[spec->precision]);
    return label;
}

struct text problem_label(const struct trial_spec *spec)
{
    /* The code goes without its W, or the line would be taken for a result. */
    return text_printf("%s variant=%s backend=%s", trial_label(spec).text,
                       &variant_code(&spec->variant).text[1], backend_names[spec->backend]);
}

struct text level_label(const struct trial_spec *spec)
{
    struct text level = {""};
    if (spec->ceiling != NO_CEILING)
        text_append(&level, " isa=%s", isa_names[spec->ceiling]);
    if (spec->shm != SHM_AUTO)
        text_append(&level, " shm=%s", shm_names[spec->shm]);
    if (spec->shm == SHM_WINDOW && spec->shm_isa != ISA_UNKNOWN)
        text_append(&level, " shm-isa=%s", isa_names[spec->shm_isa]);
    return level;
}

struct text in_precision(enum precision precision)
{
    return is_mixed(precision) ? text_printf(" in %s", precision_names[precision])
                               : (struct text){""};
}

struct text gpu_settings_line(const struct gpu_method *method)
{
    struct text line = {""};
    for (int i = 0; i < GPU_SETTING_COUNT; i++)
        text_append(&line, "%s%s=%" PRId64, i > 0 ? "," : "", gpu_setting_rows[i].name,
                    method->settings[i]);
    return line;
}

struct text gpu_models_text(const char *names, size_t stride, int count)
{
    int *order = peers_sorted(names, stride, count, compare_strings);
    struct text words = {""};
    for (int first = 0, end = 0; first < count; first = end) {
        const char *name = names + (size_t)order[first] * stride;
        while (end < count && strcmp(names + (size_t)order[end] * stride, name) == 0)
            end++;
        if (end - first == count)
            words = text_printf("%s", name);
        else
            text_append(&words, "%s%d x %s", first > 0 ? " + " : "", end - first, name);
    }
    free(order);
    return words;
}

void write_shell_word(FILE *stream, const char *word)
{
    static const char plain[] =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789%+,-./:=@_";
    const char *mark = *word && !word[strspn(word, plain)] ? "" : "'";
    fputs(mark, stream);
    for (; *word; word++) {
        if (*word == '\'')
            fputs("'\\''", stream);
        else if (iscntrl((unsigned char)*word))
            fprintf(stream, "'$'\\%03o''", (unsigned)(unsigned char)*word);
        else
            fputc(*word, stream);
    }
    fputs(mark, stream);
}
