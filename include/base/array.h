/* Arrays that grow by one item at a time. One starts as NULL, and its owner frees it. */
#ifndef SHAKEDOWN_BASE_ARRAY_H
#define SHAKEDOWN_BASE_ARRAY_H

#include "base.h"

/* Adds an item, which is not initialised, and gives its address. The array may move. */
#define APPEND(items, count) ((items) = grown(items, count, sizeof *(items)), &(items)[(count)++])

/* Returns the array with room for one item more than `count`. Like allocate, it ends the process if
 * there is no memory. */
void *grown(void *items, int64_t count, size_t size);

#endif
