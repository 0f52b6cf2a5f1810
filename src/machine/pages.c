#include "machine.h"

#include <sys/mman.h>
#include <unistd.h>

enum { HUGE_PAGE_BYTES = 2 << 20 };

static size_t mapped_bytes(int64_t bytes)
{
    return (size_t)round_up(max64(bytes, 1), sysconf(_SC_PAGESIZE));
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
    size_t lead_bytes = -(uintptr_t)pages % HUGE_PAGE_BYTES;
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
    /* Small neighbours merge into one mapping, which could be given a huge page unasked. A kernel
     * without huge pages refuses either advice, and that is harmless. */
    if (pages)
        madvise(pages, size, huge ? MADV_HUGEPAGE : MADV_NOHUGEPAGE);
    return pages;
}

void pages_free(void *pages, int64_t bytes)
{
    if (pages)
        munmap(pages, mapped_bytes(bytes));
}
