#include "document.h"

#include <wchar.h>

const char *const highlight_names[] = {"plain", "good", "doubt", "bad"};

/* ---- Text ---- */

void put_text(const struct document *document, const char *text)
{
    for (; *text; text++) {
        if (document->is_page && strchr("&<>\"'", *text))
            fprintf(document->stream, "&#%d;", *text);
        else
            fputc(*text, document->stream);
    }
}

void put_markup(const struct document *document, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (document->is_page)
        vfprintf(document->stream, format, arguments);
    va_end(arguments);
}

__attribute__((format(printf, 3, 0))) static void put_formatted(const struct document *document,
                                                                const char *tag, const char *format,
                                                                va_list arguments)
{
    char *text = formatted(format, arguments);
    put_markup(document, "<%s>", tag);
    put_text(document, text);
    put_markup(document, "</%.*s>", (int)strcspn(tag, " "), tag);
    fputc('\n', document->stream);
    free(text);
}

void put_element(const struct document *document, const char *tag, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put_formatted(document, tag, format, arguments);
    va_end(arguments);
}

void put_caveat(const struct document *document, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put_formatted(document, "p class=caveat", format, arguments);
    va_end(arguments);
}

void put_note(const struct document *document, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    put_formatted(document, "p class=note", format, arguments);
    va_end(arguments);
}

void put_section(const struct document *document, const char *name, const char *title)
{
    fputc('\n', document->stream);
    put_markup(document, "<section class=%s>", name);
    put_element(document, "h3", document->is_page ? "%s" : "-- %s", title);
}

void put_end(const struct document *document)
{
    put_markup(document, "</section>\n");
}

void put_figure(const struct document *document, const char *label, const char *value)
{
    if (!document->is_page) {
        fprintf(document->stream, "  %-18s %s\n", label, value);
        return;
    }
    put_markup(document, "<div><dt>%s</dt>", label);
    put_element(document, "dd", "%s", value);
    put_markup(document, "</div>");
}

/* ---- Tables ---- */

/* A cell wider than WIDEST_COLUMN shifts the rest of its own row, and not the whole table. */
enum { MAX_COLUMNS = 20, WIDEST_COLUMN = 48 };

struct table_row {
    enum highlight highlight;
    char *cells[MAX_COLUMNS]; /* cells[0] owns the memory of all */
};

struct table_column {
    bool is_used, has_figures;
    int width;
};

void table_add(struct table *table, enum highlight highlight, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *rest = formatted(format, arguments);
    va_end(arguments);
    struct table_row *row = APPEND(table->rows, table->count);
    row->highlight = highlight;
    for (int i = 0; i < MAX_COLUMNS; i++)
        row->cells[i] = rest ? strsep(&rest, "\t") : "";
}

struct table table_of(const char *headings, ...)
{
    struct table table = {0};
    va_list arguments;
    va_start(arguments, headings);
    table_add(&table, PLAIN, "%s", text_vprintf(headings, arguments).text);
    va_end(arguments);
    return table;
}

void table_free(struct table *table)
{
    for (int64_t row = 0; row < table->count; row++)
        free(table->rows[row].cells[0]);
    free(table->rows);
}

void table_add_cells(struct table *table, const char *first, struct memory_stream *rest)
{
    char *cells = memory_stream_close(rest);
    table_add(table, PLAIN, "%s%s", first, cells);
    free(cells);
}

static int width_of(const char *text)
{
    wchar_t characters[2 * WIDEST_COLUMN];
    size_t count = mbstowcs(characters, text, COUNT_OF(characters));
    return count == (size_t)-1 ? (int)strlen(text) : wcswidth(characters, count);
}

static const char *cell_of(const struct table *table, int64_t row, int column)
{
    const char *cell = table->rows[row].cells[column];
    return cell + (row == 0 && *cell == '>');
}

static void put_text_row(FILE *stream, const struct table *table, int64_t row,
                         const struct table_column *columns)
{
    int blanks = 0; /* Blanks are written only when something follows them. */
    for (int i = 0; i < MAX_COLUMNS; i++) {
        if (!columns[i].is_used)
            continue;
        const char *cell = cell_of(table, row, i);
        int padding = (int)max64(columns[i].width - width_of(cell), 0);
        blanks += columns[i].has_figures ? padding : 0;
        if (*cell) {
            fprintf(stream, "%*s%s", blanks, "", cell);
            blanks = 0;
        }
        blanks += (columns[i].has_figures ? 0 : padding) + 2;
    }
    fputc('\n', stream);
}

static void put_page_row(const struct document *document, const struct table *table, int64_t row,
                         const struct table_column *columns)
{
    const char *tag = row == 0 ? "th" : "td";
    put_markup(document, "%s<tr class=%s>", row == 0 ? "<thead>" : "",
               highlight_names[table->rows[row].highlight]);
    for (int i = 0; i < MAX_COLUMNS; i++) {
        if (!columns[i].is_used)
            continue;
        const char *cell = cell_of(table, row, i);
        put_markup(document, "<%s%s>", tag,
                   columns[i].has_figures               ? " class=figure"
                   : width_of(cell) > WIDEST_COLUMN / 2 ? " class=long"
                                                        : "");
        put_text(document, cell);
        put_markup(document, "</%s>", tag);
    }
    put_markup(document, "</tr>%s\n", row == 0 ? "</thead>" : "");
}

void put_table(const struct document *document, struct table *table)
{
    struct table_column columns[MAX_COLUMNS] = {{0}};
    for (int64_t row = 0; row < table->count; row++) {
        for (int i = 0; i < MAX_COLUMNS; i++) {
            const char *cell = cell_of(table, row, i);
            columns[i].is_used |= row > 0 && *cell;
            columns[i].has_figures = *table->rows[0].cells[i] == '>';
            columns[i].width = (int)min64(max64(columns[i].width, width_of(cell)), WIDEST_COLUMN);
        }
    }
    if (table->count > 1) {
        put_markup(document, "<div class=scroll><table>");
        for (int64_t row = 0; row < table->count; row++) {
            if (document->is_page)
                put_page_row(document, table, row, columns);
            else
                put_text_row(document->stream, table, row, columns);
        }
        put_markup(document, "</table></div>\n");
    }
    table_free(table);
}

void put_listed(const struct document *document, int64_t listed, int64_t count, const char *things)
{
    if (listed < count)
        put_note(document, "Listed: %s of %s %s. The report as CSV has all.",
                 count_text(listed).text, count_text(count).text, things);
}

void put_rows(const struct document *document, struct table *table, int64_t count,
              const char *things)
{
    int64_t listed = table->count - 1;
    put_table(document, table);
    put_listed(document, listed, count, things);
}
