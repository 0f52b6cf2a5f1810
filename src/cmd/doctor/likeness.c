#include "likeness.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct item {
    int index, group;
    const char *text;
    double value;
};

static int group_of(const int *groups, int index)
{
    return groups ? groups[index] : 0;
}

static int compare_items(const void *left, const void *right)
{
    const struct item *a = left, *b = right;
    if (a->group != b->group)
        return a->group - b->group;
    int order = a->text ? strcmp(a->text, b->text) : (a->value > b->value) - (a->value < b->value);
    return order != 0 ? order : a->index - b->index;
}

int *divide_by_text(const int *groups, const char *texts, size_t stride, int count)
{
    struct item *items = allocate(count, sizeof *items);
    for (int i = 0; i < count; i++)
        items[i] = (struct item){i, group_of(groups, i), .text = texts + (size_t)i * stride};
    qsort(items, (size_t)count, sizeof *items, compare_items);

    int *parts = allocate(count, sizeof *parts);
    for (int i = 0, first = 0; i < count; i++) {
        if (items[i].group != items[first].group || strcmp(items[i].text, items[first].text) != 0)
            first = i;
        parts[items[i].index] = items[first].index;
    }
    free(items);
    return parts;
}

int *largest_parts(const int *groups, const int *parts, int count)
{
    int *sizes = allocate(count, sizeof *sizes), *largest = allocate(count, sizeof *largest);
    for (int i = 0; i < count; i++)
        sizes[parts[i]]++;
    for (int i = 0; i < count; i++) {
        int group = group_of(groups, i);
        if (i == group || sizes[i] > sizes[largest[group]])
            largest[group] = i;
    }
    for (int i = 0; i < count; i++)
        largest[i] = largest[group_of(groups, i)];
    free(sizes);
    return largest;
}

double *group_medians(const int *groups, const double *values, int count)
{
    struct item *items = allocate(count, sizeof *items);
    double *medians = allocate(count, sizeof *medians);
    int known = 0;
    for (int i = 0; i < count; i++) {
        medians[i] = NAN;
        if (!isnan(values[i]))
            items[known++] = (struct item){i, group_of(groups, i), .value = values[i]};
    }
    qsort(items, (size_t)known, sizeof *items, compare_items);

    for (int first = 0, end = 0; first < known; first = end) {
        while (end < known && items[end].group == items[first].group)
            end++;
        if (end - first > 1)
            medians[items[first].group] = items[(first + end) / 2].value;
    }
    for (int i = 0; i < count; i++)
        medians[i] = medians[group_of(groups, i)];
    free(items);
    return medians;
}
