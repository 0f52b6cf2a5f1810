#include "base.h"

#include <ctype.h>
#include <math.h>
#include <wchar.h>

struct text text_vprintf(const char *format, va_list arguments)
{
    struct text text;
    vsnprintf(text.text, sizeof text.text, format, arguments);
    return text;
}

struct text text_printf(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct text text = text_vprintf(format, arguments);
    va_end(arguments);
    return text;
}

void text_append(struct text *text, const char *format, ...)
{
    size_t used = strlen(text->text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text->text + used, sizeof text->text - used, format, arguments);
    va_end(arguments);
}

void text_copy(char *to, size_t size, struct text text)
{
    snprintf(to, size, "%s", text.text);
}

void text_append_figure(struct text *text, int width, int decimals, double value)
{
    if (isfinite(value))
        text_append(text, " %*.*f", width, decimals, value);
    else
        text_append(text, " %*s", width, "-");
}

struct text bytes_text(double bytes)
{
    static const char *const units[] = {"KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double amount = bytes / 1024;
    int64_t unit = 0;
    for (; amount >= 1024 && unit + 1 < COUNT_OF(units); unit++)
        amount /= 1024;
    return text_printf("%.2f %s", amount, units[unit]);
}

/* Returns the bytes of the first character, or 0 if its first byte is to be escaped. */
static size_t plain_bytes(const char *bytes, size_t count, enum escapes which)
{
    unsigned char byte = (unsigned char)*bytes;
    if (which != ESCAPE_UNPRINTABLE)
        return isascii(byte) ? !(which & ESCAPE_CONTROLS && iscntrl(byte))
                             : !(which & ESCAPE_NON_ASCII);
    wchar_t character = 0;
    size_t taken = mbrtowc(&character, bytes, count, &(mbstate_t){0});
    /* libc calls the bidirectional controls printable, but they would reorder a table's figures. */
    bool turns_direction = (character >= 0x202a && character <= 0x202e) ||
                           (character >= 0x2066 && character <= 0x2069);
    return taken > count || wcwidth(character) < 0 || turns_direction ? 0 : taken;
}

char *escaped(const char *bytes, size_t count, size_t max_bytes, enum escapes which)
{
    char *copy = allocate((int64_t)count + 1, strlen("\\xNN")), *end = copy;
    size_t done = 0;
    while (done < count && (size_t)(end - copy) < max_bytes) {
        size_t plain = plain_bytes(bytes + done, count - done, which);
        end = mempcpy(end, bytes + done, plain);
        done += plain;
        if (plain == 0)
            end += sprintf(end, "\\x%02x", (unsigned char)bytes[done++]);
    }
    stpcpy(end, done < count ? "..." : "");
    return copy;
}

static void print_line(FILE *stream, const char *label, struct text line)
{
    for (char *character = line.text; *character; character++)
        if (iscntrl((unsigned char)*character))
            *character = '?';
    fprintf(stream, "# %s%s\n", label, line.text);
}

void note_printf(FILE *stream, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(stream, "", text_vprintf(format, arguments));
    va_end(arguments);
}

void warning_printf(FILE *stream, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(stream, "warning: ", text_vprintf(format, arguments));
    va_end(arguments);
}

void error_printf(FILE *stream, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_line(stream, "error: ", text_vprintf(format, arguments));
    va_end(arguments);
}
