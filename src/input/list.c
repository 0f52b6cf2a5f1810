#include "internal.h"

#include "base/array.h"

void list_append(struct list *list, int64_t value)
{
    *APPEND(list->values, list->count) = value;
}

void list_free(struct list *list)
{
    free(list->values);
    *list = (struct list){0};
}

struct list list_of(int64_t value)
{
    struct list list = {0};
    list_append(&list, value);
    return list;
}

int64_t list_largest(struct list list)
{
    int64_t largest = list.values[0];
    for (int64_t i = 1; i < list.count; i++)
        largest = max64(largest, list.values[i]);
    return largest;
}

bool list_has(struct list list, int64_t value)
{
    for (int64_t i = 0; i < list.count; i++)
        if (list.values[i] == value)
            return true;
    return false;
}

enum precision first_precision(struct list precisions)
{
    return precisions.count > 0 ? (enum precision)precisions.values[0] : PRECISION_FP64;
}

bool has_fp64(struct list precisions)
{
    return precisions.count == 0 || list_has(precisions, PRECISION_FP64);
}

bool has_mixed(struct list precisions)
{
    return precisions.count > 0 && is_mixed((enum precision)list_largest(precisions));
}
