/* Sets of CPUs, or of NUMA nodes, as values. */
#ifndef SHAKEDOWN_MACHINE_MASK_H
#define SHAKEDOWN_MACHINE_MASK_H

#include "machine.h"

bool mask_has(struct cpu_mask mask, int cpu);
void mask_add(struct cpu_mask *mask, int cpu);

struct cpu_mask mask_and(struct cpu_mask a, struct cpu_mask b);
struct cpu_mask mask_or(struct cpu_mask a, struct cpu_mask b);
struct cpu_mask mask_without(struct cpu_mask a, struct cpu_mask b);

/* Those of `cpus` that are `preferred`, or all if none is. */
struct cpu_mask mask_narrowed(struct cpu_mask cpus, struct cpu_mask preferred);

int mask_count(struct cpu_mask mask);
bool mask_is_empty(struct cpu_mask mask);
bool mask_equal(struct cpu_mask a, struct cpu_mask b);
bool mask_overlaps(struct cpu_mask a, struct cpu_mask b);
bool mask_is_within(struct cpu_mask part, struct cpu_mask whole);

/* From "0-3,8", up to the first character that does not belong. */
struct cpu_mask mask_parse(const char *list);

/* As in "0-3,8". A list that does not fit ends in ",...". */
void mask_format(struct cpu_mask mask, char *text, size_t size);

/* The caller of a function that returns such a list frees `masks`. */
struct mask_list {
    int count;
    struct cpu_mask *masks;
};

/* The union of some of a list's masks. */
struct cpu_mask mask_union(struct mask_list list, struct span indices);

#endif
