/* Arrays, buffers and text that grow. Without the memory, each ends the process with status 4. */
#ifndef SHAKEDOWN_CMD_REPORT_READ_STORAGE_H
#define SHAKEDOWN_CMD_REPORT_READ_STORAGE_H

#include "base.h"
#include "base/array.h"

#include <jansson.h>

/* Makes Jansson end the process in the same way. Otherwise a lack of memory would look like a bad
 * line, or silently drop a name. */
void json_exit_without_memory(void);

/* Bytes that end in a NUL once some have been added. free() them. */
struct buffer {
    char *bytes;
    size_t count, room;
};

void buffer_add(struct buffer *buffer, const char *bytes, size_t count);

/* Adds one to the count of `key`, and returns it. */
int64_t count_up(json_t *counts, const char *key);

/* Formats text of any length, which the caller frees. */
__attribute__((format(printf, 1, 0))) char *formatted(const char *format, va_list arguments);

/* An open_memstream, for text that may outgrow a struct text, such as a list of all hosts. */
struct memory_stream {
    FILE *stream;
    char *text;
    size_t bytes;
};

void memory_stream_open(struct memory_stream *memory);
char *memory_stream_close(struct memory_stream *memory); /* the caller frees the text */

#endif
