#include "storage.h"

static void *or_exit(void *memory)
{
    if (!memory) {
        error_printf(stderr, "out of memory");
        exit(EXIT_CUT_SHORT);
    }
    return memory;
}

static void *malloc_or_exit(size_t bytes)
{
    return or_exit(malloc(bytes));
}

void json_exit_without_memory(void)
{
    json_set_alloc_funcs(malloc_or_exit, free);
}

void buffer_add(struct buffer *buffer, const char *bytes, size_t count)
{
    if (buffer->count + count >= buffer->room) {
        buffer->room = (buffer->count + count) * 5 / 4 + 1;
        buffer->bytes = or_exit(realloc(buffer->bytes, buffer->room));
    }
    *(char *)mempcpy(buffer->bytes + buffer->count, bytes, count) = '\0';
    buffer->count += count;
}

int64_t count_up(json_t *counts, const char *key)
{
    int64_t count = json_integer_value(json_object_get(counts, key)) + 1;
    json_object_set_new_nocheck(counts, key, json_integer(count));
    return count;
}

void memory_stream_open(struct memory_stream *memory)
{
    memory->stream = or_exit(open_memstream(&memory->text, &memory->bytes));
}

char *memory_stream_close(struct memory_stream *memory)
{
    bool whole = !ferror(memory->stream);
    return or_exit(fclose(memory->stream) == 0 && whole ? memory->text : NULL);
}

char *formatted(const char *format, va_list arguments)
{
    char *bytes = NULL;
    return or_exit(vasprintf(&bytes, format, arguments) < 0 ? NULL : bytes);
}
