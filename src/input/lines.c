#include "internal.h"

#include <errno.h>

static const char byte_order_mark[] = "\xef\xbb\xbf";
static const char no_break_space[] = "\xc2\xa0";

/* The length of `prefix` if `text` starts with it, else 0. */
static size_t match(const char *text, const char *prefix)
{
    return starts_with(text, prefix) ? strlen(prefix) : 0;
}

static bool fail_to_read(const char *path, int cause, struct text *error)
{
    return fail(error, "cannot read %s: %s%s", shown_path(path).text, strerror(cause),
                cause == ENOENT ? "; copy run/HPL.dat from Shakedown's source or manual, or give "
                                  "-n or -m and no file, as in: shakedown -n 8000"
                                : "");
}

bool lines_open(const char *path, struct lines *lines, struct text *error)
{
    *lines = (struct lines){0};
    FILE *file = fopen(path, "rb");
    if (!file)
        return fail_to_read(path, errno, error);

    /* One byte more shows that there is too much, even in a pipe that never ends. */
    lines->text = allocate(MAX_INPUT_BYTES + 1, 1);
    size_t bytes = fread(lines->text, 1, MAX_INPUT_BYTES + 1, file);
    int cause = ferror(file) ? errno : 0;
    fclose(file);
    if (cause)
        return fail_to_read(path, cause, error);
    if (bytes > MAX_INPUT_BYTES)
        return fail(error, "%s: expected at most %d bytes of input, found more",
                    shown_path(path).text, MAX_INPUT_BYTES);

    lines->next = lines->text + match(lines->text, byte_order_mark);
    lines->end = lines->text + bytes;
    return true;
}

/* The length of the line ending that `text` starts with, or 0. */
static size_t match_ending(const char *text)
{
    static const char *const endings[] = {"\r\r\n" /* converted twice */, "\r\n", "\r", "\n"};
    size_t bytes = 0;
    for (int64_t i = 0; i < COUNT_OF(endings) && bytes == 0; i++)
        bytes = match(text, endings[i]);
    return bytes;
}

static size_t match_blank(const char *text)
{
    return *text == '\t' || *text == '\f' || *text == '\v' ? 1 : match(text, no_break_space);
}

void lines_advance(struct lines *lines)
{
    lines->number++;
    lines->line = lines->next < lines->end ? lines->next : NULL;
    lines->binary = false;
    if (!lines->line)
        return;

    char *in = lines->line;
    char *out = lines->line;
    while (in < lines->end && !match_ending(in)) {
        size_t blank_bytes = match_blank(in);
        lines->binary |= *in == '\0';
        if (blank_bytes > 0) {
            *out++ = ' ';
            in += blank_bytes;
        } else {
            *out++ = *in++;
        }
    }
    lines->next = in + match_ending(in);
    *out = '\0';
}
