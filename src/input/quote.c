#include "internal.h"

#include <string.h>

enum { LONGEST_QUOTE = 48, LONGEST_PATH = 312, ESCAPE_BYTES = 4, DELETE = 0x7f };

/* Writes about `room` bytes at most, between two `marks`. */
static struct text escape(const char *text, size_t bytes, size_t room, const char *marks,
                          bool ascii_only)
{
    struct text excerpt;
    char *out = stpcpy(excerpt.text, marks);
    size_t done = 0;
    for (; done < bytes && out < excerpt.text + room; done++) {
        unsigned char byte = (unsigned char)text[done];
        if (byte < ' ' || byte == DELETE || (ascii_only && byte > DELETE))
            out += snprintf(out, ESCAPE_BYTES + 1, "\\x%02x", byte);
        else
            *out++ = text[done];
    }
    stpcpy(stpcpy(out, done < bytes ? "..." : ""), marks);
    return excerpt;
}

struct text quoted_part(const char *text, size_t bytes)
{
    return escape(text, bytes, LONGEST_QUOTE, "\"", true);
}

struct text quoted(const char *text)
{
    return quoted_part(text, strlen(text));
}

struct text shown_path(const char *path)
{
    return escape(path, strlen(path), LONGEST_PATH, "", false);
}
