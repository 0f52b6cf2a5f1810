#include "record/json.h"

enum { FORMAT = 1 };

/* JSON holds only UTF-8, and a name on Linux is any bytes. One that Jansson refuses is kept, with
 * \xNN for each byte outside ASCII. */
json_t *text(const char *bytes)
{
    json_t *string = json_string(bytes);
    if (string)
        return string;
    char *escaped = allocate(4 * (int64_t)strlen(bytes) + 1, 1);
    char *end = escaped;
    for (const unsigned char *byte = (const unsigned char *)bytes; *byte; byte++)
        end += sprintf(end, *byte < 0x80 ? "%c" : "\\x%02x", *byte);
    string = json_string(escaped);
    free(escaped);
    return string;
}

json_t *text_or_null(const char *bytes)
{
    return bytes && *bytes ? text(bytes) : json_null();
}

json_t *new_record(const char *kind)
{
    return json_pack("{s:i, s:s}", "format", FORMAT, "kind", kind);
}

char *line_of(json_t *record)
{
    char *compact = json_dumps(record, JSON_COMPACT);
    char *line = NULL;
    if (compact && asprintf(&line, "%s\n", compact) < 0)
        line = NULL;
    free(compact);
    json_decref(record);
    return line;
}
