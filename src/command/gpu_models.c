#include "gpu_models.h"

#include <stdlib.h>
#include <string.h>

static int by_name(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

struct short_text gpu_models_text(const char *names, size_t stride, int count)
{
    const char **sorted = allocate(count, sizeof *sorted);
    for (int i = 0; i < count; i++)
        sorted[i] = names + (size_t)i * stride;
    qsort(sorted, (size_t)count, sizeof *sorted, by_name);

    struct short_text words = {""};
    for (int first = 0, end = 0; first < count; first = end) {
        while (end < count && strcmp(sorted[end], sorted[first]) == 0)
            end++;
        size_t used = strlen(words.text);
        if (end - first == count)
            snprintf(words.text, sizeof words.text, "%s", sorted[first]);
        else
            snprintf(words.text + used, sizeof words.text - used, "%s%d x %s",
                     first > 0 ? " + " : "", end - first, sorted[first]);
    }
    free(sorted);
    return words;
}
