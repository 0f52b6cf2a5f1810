#include "internal.h"

#include <ctype.h>
#include <strings.h>

/* ---- Tokens. Each function moves `at` past what it accepts, ignoring case and blanks. ---- */

static bool take(const char **at, const char *token)
{
    while (isspace((unsigned char)**at))
        ++*at;
    if (strncasecmp(*at, token, strlen(token)) != 0)
        return false;
    *at += strlen(token);
    return true;
}

static bool take_number(const char **at, int64_t min, int64_t max, int64_t *number)
{
    char *end = NULL;
    *number = strtoll(*at, &end, 10);
    bool found = end > *at;
    *at = end;
    return found && min <= *number && *number <= max;
}

static bool at_end(const char *at)
{
    return take(&at, "") && *at == '\0';
}

static bool at_end_of_item(const char *at)
{
    return at_end(at) || take(&at, ",");
}

/* ---- Counts and policy ---- */

int64_t openmp_count(const char *name)
{
    const char *at = getenv_or_empty(name);
    int64_t count = 0;
    return take_number(&at, 1, INT64_MAX, &count) && at_end_of_item(at) ? count : 0;
}

enum policy openmp_policy(void)
{
    static const struct {
        const char *name;
        enum policy policy;
    } policies[] = {{"false", POLICY_UNBOUND},
                    {"close", POLICY_CLOSE},
                    {"primary", POLICY_PRIMARY},
                    {"master", POLICY_PRIMARY}};
    for (int i = 0; i < COUNT_OF(policies); i++) {
        const char *at = getenv_or_empty("OMP_PROC_BIND");
        if (take(&at, policies[i].name) && at_end_of_item(at))
            return policies[i].policy;
    }
    return POLICY_SPREAD;
}

/* ---- Places by number, as in "{0:4}:4:4,!{4:4}" ---- */

struct repetition {
    int64_t count, stride;
};

/* [":" count [":" stride]] */
static bool take_repetition(const char **at, struct repetition *repetition)
{
    *repetition = (struct repetition){1, 1};
    if (!take(at, ":"))
        return true;
    return take_number(at, 1, MAX_CPUS, &repetition->count) &&
           (!take(at, ":") || take_number(at, -MAX_CPUS, MAX_CPUS, &repetition->stride));
}

/* CPUs that are shifted out of range are lost, like any that the host does not have. */
static struct cpu_mask shifted(struct cpu_mask cpus, int64_t distance)
{
    struct cpu_mask moved = {0};
    for (int cpu = 0; cpu < MAX_CPUS; cpu++)
        if (mask_has(cpus, (int)(cpu - distance)))
            mask_add(&moved, cpu);
    return moved;
}

static bool take_cpus(const char **at, bool may_repeat, struct cpu_mask *cpus)
{
    int64_t cpu = 0;
    struct repetition repetition = {1, 1};
    if (!take_number(at, 0, MAX_CPUS - 1, &cpu) ||
        (may_repeat && !take_repetition(at, &repetition)))
        return false;
    for (; repetition.count-- > 0 && 0 <= cpu && cpu < MAX_CPUS; cpu += repetition.stride)
        mask_add(cpus, (int)cpu);
    return true;
}

/* cpu | "{" (cpu repetition | "!" cpu), ... "}" */
static bool take_place(const char **at, struct cpu_mask *place)
{
    if (!take(at, "{"))
        return take_cpus(at, false, place);
    struct cpu_mask excluded = {0};
    do {
        bool exclude = take(at, "!");
        if (!take_cpus(at, !exclude, exclude ? &excluded : place))
            return false;
    } while (take(at, ","));
    *place = mask_without(*place, excluded);
    return take(at, "}");
}

/* place repetition | "!" place. An excluded place stays in the list, empty. */
static bool take_places(const char **at, struct mask_list *places)
{
    struct cpu_mask place = {0};
    struct repetition repetition;
    bool exclude = take(at, "!");
    if (!take_place(at, &place))
        return false;
    if (exclude) {
        for (int i = 0; i < places->count; i++)
            if (mask_equal(places->masks[i], place))
                places->masks[i] = (struct cpu_mask){0};
        return true;
    }
    if (!take_repetition(at, &repetition) || places->count + repetition.count > MAX_THREADS)
        return false;
    for (int64_t i = 0; i < repetition.count; i++)
        places->masks[places->count++] = shifted(place, i * repetition.stride);
    return true;
}

static struct mask_list listed_places(void)
{
    const char *at = getenv_or_empty("OMP_PLACES");
    struct mask_list places = {.masks = allocate(MAX_THREADS, sizeof *places.masks)};
    bool valid = take_places(&at, &places);
    while (valid && take(&at, ","))
        valid = take_places(&at, &places);
    if (!valid || !at_end(at))
        places.count = 0;
    return places;
}

struct cpu_mask openmp_listed_cpus(void)
{
    if (openmp_policy() == POLICY_UNBOUND)
        return (struct cpu_mask){0};
    struct mask_list places = listed_places();
    struct cpu_mask cpus = mask_union(places, span(0, places.count));
    free(places.masks);
    return cpus;
}

/* ---- Places by name, as in "cores" and "sockets(2)" ---- */

static bool named_places(enum topology_level *level, int64_t *max)
{
    static const char *const names[LEVEL_COUNT] = {[LEVEL_CPU] = "threads",
                                                   [LEVEL_CORE] = "cores",
                                                   [LEVEL_NUMA] = "numa_domains",
                                                   [LEVEL_L3] = "ll_caches",
                                                   [LEVEL_PACKAGE] = "sockets"};
    const char *at = getenv_or_empty("OMP_PLACES");
    *max = MAX_CPUS;
    for (*level = LEVEL_CPU; *level < LEVEL_COUNT; ++*level)
        if (names[*level] && take(&at, names[*level]))
            return at_end(at) || (take(&at, "(") && take_number(&at, 1, INT64_MAX, max) &&
                                  take(&at, ")") && at_end(at));
    return false;
}

struct mask_list openmp_places(const struct topology *topology, struct cpu_mask cpus)
{
    enum topology_level level = LEVEL_CPU;
    int64_t max = 0;
    if (named_places(&level, &max)) {
        struct mask_list places = topology_split(topology, level, cpus);
        places.count = (int)min64(places.count, max);
        return places;
    }
    struct mask_list listed = listed_places(), kept = {.masks = listed.masks};
    for (int i = 0; i < listed.count; i++)
        if (mask_overlaps(listed.masks[i], cpus))
            kept.masks[kept.count++] = mask_and(listed.masks[i], cpus);
    return kept;
}
