/* An arena cuts one range of memory into buffers. Under AddressSanitizer a poisoned red zone
 * follows each buffer, so that an overrun into the next one is reported. */
#ifndef SHAKEDOWN_BASE_ARENA_H
#define SHAKEDOWN_BASE_ARENA_H

#include "base/views.h"

#include <stddef.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
enum { RED_ZONE_BYTES = 128 };
#define POISON(memory, bytes) __asan_poison_memory_region(memory, (size_t)(bytes))
#define UNPOISON(memory, bytes) __asan_unpoison_memory_region(memory, (size_t)(bytes))
#else
enum { RED_ZONE_BYTES = 0 };
#define POISON(memory, bytes) ((void)(memory), (void)(bytes))
#define UNPOISON(memory, bytes) ((void)(memory), (void)(bytes))
#endif

/* An arena whose base is NULL gives NULL for each buffer and only counts the bytes. One routine can
 * thus both measure a range and divide it. */
struct arena {
    char *base;
    int64_t used, alignment;
};

/* Nothing may touch the range from now on, except through the buffers that are taken from it. */
static inline struct arena arena_over(void *base, int64_t bytes, int64_t alignment)
{
    if (base)
        POISON(base, bytes);
    return (struct arena){base, 0, alignment};
}

static inline void *arena_take(struct arena *arena, int64_t count, size_t size)
{
    char *buffer = arena->base ? arena->base + arena->used : NULL;
    arena->used += round_up(count * (int64_t)size + RED_ZONE_BYTES, arena->alignment);
    if (buffer)
        UNPOISON(buffer, count * (int64_t)size);
    return buffer;
}

#endif
