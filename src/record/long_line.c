#include "record/long_line.h"

#include "base.h"

/* No record has this text by chance: no name holds a NUL, and a quotation mark in a name is
 * escaped. */
static const char place[] = "[\"\\u0000\"]";

json_t *item_list_place(void)
{
    return json_pack("[o]", json_stringn("", 1));
}

static bool write_items(const struct item_list *list, json_dump_callback_t put, void *sink)
{
    bool written = true;
    for (int64_t i = 0; written && i < list->count; i++) {
        json_t *item = list->item(list, i);
        written = (i == 0 || put(",", 1, sink) == 0) &&
                  json_dump_callback(item, put, sink,
                                     JSON_COMPACT | JSON_REAL_PRECISION(list->digits)) == 0;
        json_decref(item);
    }
    return written;
}

bool long_line_write(const struct long_line *line, json_dump_callback_t put, void *sink)
{
    const char *rest = line->text;
    for (int i = 0; rest && i < COUNT_OF(line->lists) && line->lists[i].item; i++) {
        const char *bracket = strstr(rest, place);
        if (!bracket || put(rest, (size_t)(bracket + 1 - rest), sink) != 0 ||
            !write_items(&line->lists[i], put, sink))
            return false;
        rest = bracket + strlen(place) - 1;
    }
    return rest && put(rest, strlen(rest), sink) == 0;
}

static int put_in_stream(const char *bytes, size_t count, void *stream)
{
    return fwrite(bytes, 1, count, stream) == count ? 0 : -1;
}

char *long_line_text(const struct long_line *line)
{
    char *text = NULL;
    size_t bytes = 0;
    FILE *stream = open_memstream(&text, &bytes);
    if (!stream)
        return NULL;
    bool written = long_line_write(line, put_in_stream, stream);
    if (fclose(stream) == 0 && written)
        return text;
    free(text);
    return NULL;
}

void long_line_free(struct long_line *line)
{
    free(line->text);
    for (int i = 0; i < COUNT_OF(line->lists); i++)
        free(line->lists[i].owned);
}

char *whole_line(struct long_line line)
{
    char *text = long_line_text(&line);
    long_line_free(&line);
    return text;
}
