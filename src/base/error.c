#include "base.h"
#include "base/array.h"

enum exit_status worse_status(enum exit_status a, enum exit_status b)
{
    static const int precedence[] = {[EXIT_PASSED] = 0,
                                     [EXIT_LIMIT_MISSED] = 1,
                                     [EXIT_REFUSED] = 2,
                                     [EXIT_CUT_SHORT] = 3,
                                     [EXIT_WRONG] = 4};
    return precedence[a] >= precedence[b] ? a : b;
}

bool fail(struct text *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *error = text_vprintf(format, arguments);
    va_end(arguments);
    return false;
}

static void *or_exit(void *memory)
{
    if (!memory) {
        fputs("# error: out of memory\n", stderr);
        exit(EXIT_CUT_SHORT);
    }
    return memory;
}

void *allocate(int64_t count, size_t size)
{
    return or_exit(calloc((size_t)max64(count, 1), size));
}

/* The capacity is the count rounded up to a power of two, so it need not be stored. */
void *grown(void *items, int64_t count, size_t size)
{
    bool is_full = (count & (count - 1)) == 0;
    return is_full ? or_exit(reallocarray(items, (size_t)max64(2 * count, 1), size)) : items;
}
