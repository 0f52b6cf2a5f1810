#include "output/gpu_models.h"

static int by_name(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

struct text gpu_models_text(const char *names, size_t stride, int count)
{
    const char **sorted = allocate(count, sizeof *sorted);
    for (int i = 0; i < count; i++)
        sorted[i] = names + (size_t)i * stride;
    qsort(sorted, (size_t)count, sizeof *sorted, by_name);

    struct text words = {""};
    for (int first = 0, end = 0; first < count; first = end) {
        while (end < count && strcmp(sorted[end], sorted[first]) == 0)
            end++;
        if (end - first == count)
            words = text_printf("%s", sorted[first]);
        else
            text_append(&words, "%s%d x %s", first > 0 ? " + " : "", end - first, sorted[first]);
    }
    free(sorted);
    return words;
}
