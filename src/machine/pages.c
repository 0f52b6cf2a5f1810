#include "machine.h"

#include "base/arena.h"

#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE_BYTES = 2 << 20 };

/* Under AddressSanitizer, a poisoned page lies on each side of a range. Otherwise this is 0. */
static size_t margin_bytes(void)
{
    return (size_t)round_up(RED_ZONE_BYTES, sysconf(_SC_PAGESIZE));
}

static size_t mapped_bytes(int64_t bytes)
{
    return (size_t)round_up(max64(bytes, 1), sysconf(_SC_PAGESIZE)) + 2 * margin_bytes();
}

static char *map(size_t bytes)
{
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return pages == MAP_FAILED ? NULL : pages;
}

/* Maps one huge page too many, and gives back both ends. */
static char *map_aligned(size_t bytes)
{
    char *pages = map(bytes + HUGE_PAGE_BYTES);
    if (!pages)
        return NULL;
    size_t lead_bytes = -(uintptr_t)(pages + margin_bytes()) % HUGE_PAGE_BYTES;
    if (lead_bytes > 0)
        munmap(pages, lead_bytes);
    munmap(pages + lead_bytes + bytes, HUGE_PAGE_BYTES - lead_bytes);
    return pages + lead_bytes;
}

void *pages_allocate(int64_t bytes)
{
    if (bytes < 0 || bytes > INT64_MAX / 2)
        return NULL;
    bool huge = bytes >= HUGE_PAGE_BYTES;
    size_t size = mapped_bytes(bytes);
    char *pages = huge ? map_aligned(size) : map(size);
    if (!pages)
        return NULL;
    /* Small neighbours merge into one mapping, which could be given a huge page unasked. A kernel
     * without huge pages refuses either advice, and that is harmless. */
    madvise(pages, size, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    char *range = pages + margin_bytes(), *end = range + max64(bytes, 1);
    POISON(pages, margin_bytes());
    POISON(end, pages + size - end);
    return range;
}

void pages_free(void *pages, int64_t bytes)
{
    if (!pages)
        return;
    UNPOISON((char *)pages - margin_bytes(), mapped_bytes(bytes));
    munmap((char *)pages - margin_bytes(), mapped_bytes(bytes));
}
