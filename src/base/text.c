#include "base.h"

#include <ctype.h>
#include <math.h>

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

    struct text words;
    snprintf(words.text, sizeof words.text, "%.2f %s", amount, units[unit]);
    return words;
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
