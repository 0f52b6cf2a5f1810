/* Checksums of messages. */
#include "internal.h"

static double seconds;

/* Each word is mixed one to one and takes an odd factor of its own, so a change to any one word
 * always shows, and words that change places do too. */
uint64_t checksum_of(const void *data, int64_t bytes)
{
    enum { LINE_BYTES = 64, AHEAD_BYTES = 2048 };
    const uint64_t stride = UINT64_C(0x9e3779b97f4a7c16);
    uint64_t checksum = 0, factor = 1;
    for (int64_t line = 0; line < bytes; line += LINE_BYTES) {
        uint64_t words[LINE_BYTES / sizeof(uint64_t)] = {0};
        const char *from = (const char *)data + line;
        __builtin_prefetch(from + AHEAD_BYTES);
        if (bytes - line >= LINE_BYTES)
            memcpy(words, from, LINE_BYTES);
        else
            memcpy(words, from, (size_t)(bytes - line));
#pragma GCC unroll 8
        for (int64_t i = 0; i < COUNT_OF(words); i++, factor += stride)
            checksum += (words[i] ^ words[i] >> 32) * factor;
    }
    return checksum;
}

void checksum_timer_add(double since)
{
    seconds += clock_seconds() - since;
}

double comm_collect_checksum_seconds(void)
{
    double collected = seconds;
    seconds = 0;
    return collected;
}

void checksum_note_error(struct checksum_error *error, enum traffic_kind kind, int sender)
{
    if (!error->found)
        *error = (struct checksum_error){true, kind, sender};
}
