#include "internal.h"

enum { LONGEST_QUOTE = 47, LONGEST_PATH = 312 };

struct text quoted_part(const char *text, size_t bytes)
{
    char *shown = escaped(text, bytes, LONGEST_QUOTE, ESCAPE_CONTROLS | ESCAPE_NON_ASCII);
    struct text quote = text_printf("\"%s\"", shown);
    free(shown);
    return quote;
}

struct text quoted(const char *text)
{
    return quoted_part(text, strlen(text));
}

struct text shown_path(const char *path)
{
    char *shown = escaped(path, strlen(path), LONGEST_PATH, ESCAPE_CONTROLS);
    struct text text = text_printf("%s", shown);
    free(shown);
    return text;
}
