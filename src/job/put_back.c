/* Finds which of a launch's records its results file has lost. */
#include "job/destination.h"

#include "base/hash.h"

#include <inttypes.h>
#include <jansson.h>

/* The bytes of the string, number, word or bracket at `at`. */
static size_t token_bytes(const char *at)
{
    size_t bytes = strcspn(at, "\"{}[],: \t\r\n");
    if (*at != '"')
        return bytes > 0 ? bytes : 1;
    for (bytes = 1; at[bytes] && at[bytes] != '"';)
        bytes += at[bytes] == '\\' && at[bytes + 1] ? 2 : 1;
    return bytes + (at[bytes] == '"');
}

static uint64_t hash_token(uint64_t before, const char *at, size_t bytes)
{
    char *end = NULL;
    double number = strtod(at, &end);
    if (end == at + bytes)
        return hash_bytes(before, &number, sizeof number);
    if (*at != '"' || bytes < 2)
        return hash_bytes(before, at, bytes);
    if (!memchr(at, '\\', bytes))
        return hash_bytes(before, at + 1, bytes - 2);
    json_t *string = json_loadb(at, bytes, JSON_DECODE_ANY, NULL);
    uint64_t hash = hash_bytes(before, json_string_value(string), json_string_length(string));
    json_decref(string);
    return hash;
}

/* A hash that stays the same if a tool such as jq has spelt the record differently, or sorted its
 * keys. It is a sum over the values with their keys, since a tree might take gigabytes. */
static struct text key_of(const char *line, void (*heartbeat)(void))
{
    enum { TOKENS_PER_HEARTBEAT = 1 << 16 };
    uint64_t sum = 0, hash = 0, before = FIRST_HASH;
    for (int64_t tokens = 1; *(line += strspn(line, ", \t\r\n")); tokens++) {
        size_t bytes = token_bytes(line);
        if (*line != ':') {
            hash = hash_token(before, line, bytes);
            sum += hash * (hash >> 32 | 1); /* or like keys that trade values could sum alike */
        }
        before = *line == ':' ? hash : FIRST_HASH;
        line += bytes;
        if (heartbeat && tokens % TOKENS_PER_HEARTBEAT == 0)
            heartbeat();
    }
    return text_printf("%" PRIx64, sum);
}

/* Returns the count that it had before. */
static json_int_t add_to_count(json_t *counts, const char *line, int change,
                               void (*heartbeat)(void))
{
    struct text key = key_of(line, heartbeat);
    json_int_t count = json_integer_value(json_object_get(counts, key.text));
    json_object_set_new(counts, key.text, json_integer(count + change));
    return count;
}

/* How often the file has each record of this launch. An editor's copy of the file has them all. */
static json_t *count_own_records(const struct destination *file, void (*heartbeat)(void))
{
    json_t *counts = json_object();
    FILE *stream = fopen(file->name, "re");
    char *line = NULL;
    for (size_t room = 0; stream && getline(&line, &room, stream) > 0;) {
        if (strstr(line, file->launch_id))
            add_to_count(counts, line, 1, heartbeat);
        if (heartbeat)
            heartbeat();
    }
    free(line);
    if (stream)
        fclose(stream);
    return counts;
}

bool put_back_records(struct destination *file,
                      bool (*write)(struct destination *, const char *line, void (*)(void)),
                      void (*heartbeat)(void))
{
    /* The copy is detached while it is read, because a write to a full disk would close it. */
    FILE *copy = file->copy;
    file->copy = NULL;
    json_t *counts = count_own_records(file, heartbeat);
    bool has_some = json_object_size(counts) > 0, written = true;
    int64_t missing = 0;
    char *line = NULL;
    rewind(copy);
    for (size_t room = 0; written && getline(&line, &room, copy) > 0;) {
        if (!has_some || add_to_count(counts, line, -1, heartbeat) <= 0) {
            written = write(file, line, heartbeat);
            missing++;
        }
        if (heartbeat)
            heartbeat();
    }
    free(line);
    json_decref(counts);
    file->copy = copy;
    if (written && !feof(copy))
        destination_report_gap(file);
    else if (written && missing > 0)
        warning_printf(stderr,
                       "%s was removed, emptied or replaced; the launch has put back %" PRId64
                       " record%s",
                       file->name, missing, plural(missing));
    return written;
}
