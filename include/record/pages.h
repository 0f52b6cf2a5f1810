/* Where a rank's matrix lay once it had been generated. */
#ifndef SHAKEDOWN_RECORD_PAGES_H
#define SHAKEDOWN_RECORD_PAGES_H

#include "base.h"

/* The likely reason why pages are remote, or small. */
enum page_cause {
    PAGES_AS_MEANT, /* or nothing is known */
    PAGES_BY_POLICY,
    PAGES_HUGE_OFF,
    FIRST_UNMEANT_CAUSE, /* The causes above follow from settings, and are no fault. */
    PAGES_NODE_FULL = FIRST_UNMEANT_CAUSE,
    PAGES_NODE_UNUSABLE,
    PAGES_FRAGMENTED,
    PAGE_CAUSES
};
extern const char *const page_cause_names[PAGE_CAUSES]; /* NULL for PAGES_AS_MEANT */

struct page_record {
    double remote_share; /* on no NUMA node of the threads that update it; NaN if unknown */
    double huge_share;   /* on transparent huge pages; NaN if unknown */
    enum page_cause remote_cause, small_cause;
};

static inline bool pages_are_misplaced(const struct page_record *pages)
{
    return pages->remote_cause >= FIRST_UNMEANT_CAUSE || pages->small_cause >= FIRST_UNMEANT_CAUSE;
}

struct rank_record;

/* The worst of the ranks' remote pages, and of their small pages. */
struct page_record pages_worst(const struct rank_record *ranks, int count);

/* As in "up to 40% of a rank's matrix lay on small pages". It leaves out the causes that follow
 * from settings. */
struct text pages_brief(const struct page_record *pages);

/* Each gives one line with the hosts and their causes, or "". The note has the causes that follow
 * from settings, and the warning has the others. */
struct text pages_warning(const struct rank_record *ranks, int count);
struct text pages_note(const struct rank_record *ranks, int count);

#endif
