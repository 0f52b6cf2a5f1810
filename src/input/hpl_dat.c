/* HPL.dat, read by position as netlib reads it. doc/reference/hpl-dat.md has the rules. */
#include "base/files.h"
#include "internal.h"

#include <ctype.h>
#include <inttypes.h>
#include <limits.h>
#include <strings.h>

struct hpl_dat_reader {
    struct text path;
    struct lines lines;
    struct sweep *sweep;
    struct text *error;
    /* How many labels in a row have named a line other than the one they are on. */
    int stray_labels;
    int stray_value_labels; /* without those on a count's line, which may say "N count" */
    struct text first_stray;
};

/* ---- What the lines hold ---- */

enum field_name {
    FIELD_OUTPUT,
    FIELD_DEVICE,
    FIELD_N,
    FIELD_NB,
    FIELD_PMAP,
    FIELD_P,
    FIELD_Q,
    FIELD_THRESHOLD,
    FIELD_PFACT,
    FIELD_NBMIN,
    FIELD_NDIV,
    FIELD_RFACT,
    FIELD_BCAST,
    FIELD_DEPTH,
    FIELD_SWAP,
    FIELD_SWAP_THRESHOLD,
    FIELD_L1,
    FIELD_U,
    FIELD_EQUIL,
    FIELD_ALIGN,
    FIELD_COUNT
};

enum { TITLE_LINES = 2, REFUSE = -1 };

struct hpl_dat_field {
    const char *name;
    const char *label; /* how its comment customarily starts, less a plural s; NULL: a count */
    int64_t min, max;
    int64_t fallback; /* what netlib puts in for a value out of range, or REFUSE */
};

static const struct hpl_dat_field fields[FIELD_COUNT] = {
    [FIELD_OUTPUT] = {.name = "the output file's name", .label = "output"},
    [FIELD_DEVICE] = {.name = "the output device", .label = "device"},
    [FIELD_N] = {"N", "N", 0, MAX_VALUE, REFUSE},
    [FIELD_NB] = {"NB", "NB", 1, MAX_VALUE, REFUSE},
    [FIELD_PMAP] = {"PMAP", "PMAP", 0, MAP_COLUMN_MAJOR, MAP_ROW_MAJOR},
    [FIELD_P] = {"P", "P", 1, MAX_VALUE, REFUSE},
    [FIELD_Q] = {"Q", "Q", 1, MAX_VALUE, REFUSE},
    [FIELD_THRESHOLD] = {.name = "the threshold", .label = "threshold"},
    [FIELD_PFACT] = {"PFACT", "PFACT", 0, ORDER_RIGHT, ORDER_RIGHT},
    [FIELD_NBMIN] = {"NBMIN", "NBMIN", 1, MAX_VALUE, REFUSE},
    [FIELD_NDIV] = {"NDIV", "NDIV", 2, MAX_VALUE, REFUSE},
    [FIELD_RFACT] = {"RFACT", "RFACT", 0, ORDER_RIGHT, ORDER_RIGHT},
    [FIELD_BCAST] = {"BCAST", "BCAST", 0, BROADCAST_LONG_MODIFIED, BROADCAST_RING_MODIFIED},
    [FIELD_DEPTH] = {"DEPTH", "DEPTH", 0, MAX_VALUE, REFUSE},
    [FIELD_SWAP] = {"SWAP", "SWAP", 0, SWAP_MIXED, SWAP_SPREAD_ROLL},
    [FIELD_SWAP_THRESHOLD] = {"the swapping threshold", "swapping", 0, MAX_VALUE, 0},
    [FIELD_L1] = {"the form of L1", "L1", 0, 1, 0},
    [FIELD_U] = {"the form of U", "U", 0, 1, 0},
    [FIELD_EQUIL] = {"EQUIL", "equilibration", 0, 1, 1},
    [FIELD_ALIGN] = {"ALIGN", "memory", 1, MAX_VALUE, 4},
};

/* The field whose label `text` starts with, or NULL. */
static const struct hpl_dat_field *find_label(const char *text)
{
    for (int i = 0; i < FIELD_COUNT; i++) {
        const struct hpl_dat_field *field = &fields[i];
        if (strncasecmp(text, field->label, strlen(field->label)) != 0)
            continue;
        const char *end = text + strlen(field->label);
        if (!isalnum((unsigned char)end[*end == 's']))
            return field;
    }
    return NULL;
}

/* ---- Words ---- */

static const char separators[] = " ,;";

static const char *skip(const char *text, const char *these)
{
    return text + strspn(text, these);
}

static char *copy_text(const char *text, size_t bytes)
{
    return memcpy(allocate((int64_t)bytes + 1, 1), text, bytes);
}

/* The length of a k for thousands that stands apart at the start of `text`, or 0. */
static size_t loose_unit_bytes(const char *text)
{
    const char *word = skip(text, " ");
    bool is_unit = tolower((unsigned char)*word) == 'k' && strcspn(word, " ") == 1;
    return is_unit ? (size_t)(word + 1 - text) : 0;
}

static struct text quoted_word(const char *text)
{
    size_t bytes = strcspn(text, " ");
    return quoted_part(text, bytes + loose_unit_bytes(text + bytes));
}

/* Whether a value may be followed by `text`: 900Ns is 900, but 100k and 100 k are not 100. */
static bool ends_value(const char *text)
{
    if (loose_unit_bytes(text) > 0)
        return false;
    return *text == '\0' || strchr(separators, *text) || strchr("#!(", *text) || find_label(text);
}

static int64_t count_values(const char *text)
{
    int64_t count = 0;
    for (; starts_number(text); count++)
        text = skip(text + strcspn(text, " ,;#!("), separators);
    return count;
}

/* ---- Messages ---- */

/* "FILE:LINE: expected " and the rest, about the current line. */
static struct text expected(const struct hpl_dat_reader *reader, struct text rest)
{
    return text_printf("%s:%" PRId64 ": expected %s", reader->path.text, reader->lines.number,
                       rest.text);
}

PRINTF_LIKE(2) static bool refuse(struct hpl_dat_reader *reader, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    *reader->error = expected(reader, text_vprintf(format, arguments));
    va_end(arguments);
    return false;
}

static bool refuse_value(struct hpl_dat_reader *reader, const struct hpl_dat_field *field,
                         const char *text)
{
    return refuse(reader, "%s, a whole number from %" PRId64 " to %" PRId64 ", found %s",
                  field->name, field->min, field->max, quoted_word(text).text);
}

static bool refuse_grouping(struct hpl_dat_reader *reader, const struct hpl_dat_field *field,
                            const char *text, size_t bytes)
{
    return refuse(reader,
                  "%s, found %s, which can be read in two ways; write numbers without digit groups",
                  field->name, quoted_part(text, bytes).text);
}

static void warn(struct hpl_dat_reader *reader, struct text rest)
{
    sweep_warn(reader->sweep, expected(reader, rest));
}

/* ---- Lines ---- */

/* Comments decide no value, but where a line is missing or extra they show the place. */
static void follow_label(struct hpl_dat_reader *reader, const struct hpl_dat_field *field,
                         const char *text)
{
    const char *comment = skip(text + strcspn(text, " "), "0123456789 ,;#");
    const struct hpl_dat_field *labelled = find_label(comment);
    if (!labelled)
        return;
    if (labelled == field) {
        reader->stray_labels = reader->stray_value_labels = 0;
        return;
    }
    reader->stray_value_labels += field->label != NULL;
    if (reader->stray_labels++ == 0)
        reader->first_stray =
            expected(reader, text_printf("%s, found a line labelled %s: a line seems to be missing "
                                         "or extra here or just above",
                                         field->name, quoted_word(comment).text));
}

static bool next_line(struct hpl_dat_reader *reader, const char *name)
{
    lines_advance(&reader->lines);
    if (!reader->lines.line)
        return refuse(reader, "%s, found the end of the file", name);
    if (reader->lines.binary)
        return refuse(reader,
                      "text in ASCII or UTF-8, found a NUL byte, as in UTF-16 or binary data");
    return true;
}

/* The next line that is neither blank nor a comment, from its first word on; NULL on error. */
static const char *next_values(struct hpl_dat_reader *reader, const struct hpl_dat_field *field)
{
    while (next_line(reader, field->name)) {
        const char *text = skip(reader->lines.line, " ");
        if (*text != '\0' && *text != '#')
            return text;
    }
    return NULL;
}

static const char *next_labelled(struct hpl_dat_reader *reader, const struct hpl_dat_field *field)
{
    const char *text = next_values(reader, field);
    if (text)
        follow_label(reader, field, text);
    return text;
}

/* ---- Whole numbers ---- */

static bool in_range(const struct hpl_dat_field *field, int64_t value)
{
    return value >= field->min && value <= field->max;
}

static void apply_fallback(struct hpl_dat_reader *reader, const struct hpl_dat_field *field,
                           struct list *list)
{
    bool warned = false;
    for (int64_t i = 0; i < list->count; i++) {
        if (in_range(field, list->values[i]))
            continue;
        if (!warned)
            warn(reader,
                 text_printf("%s from %" PRId64 " to %" PRId64 ", found %" PRId64
                             "; values out of range are read as %" PRId64 ", as in netlib HPL",
                             field->name, field->min, field->max, list->values[i],
                             field->fallback));
        warned = true;
        list->values[i] = field->fallback;
    }
}

/* Reads from 1 to `count` values from the next line. */
static bool read_values(struct hpl_dat_reader *reader, const struct hpl_dat_field *field,
                        int64_t count, struct list *list)
{
    const char *text = next_labelled(reader, field);
    if (!text)
        return false;
    bool count_agrees = count_values(text) == count;
    /* Only N is large enough to be typed in groups. Unused values of NB look just the same. */
    bool may_be_spaced = field == &fields[FIELD_N] && !count_agrees;
    do {
        size_t bytes = 0;
        enum grouping grouping = find_grouping(text, &bytes);
        if (grouping == GROUPING_CERTAIN || (grouping == GROUPING_POSSIBLE && !count_agrees))
            return refuse_grouping(reader, field, text, bytes);

        int64_t value = 0;
        const char *end = scan_whole(text, &value);
        if (!end || !ends_value(end) || (!in_range(field, value) && field->fallback == REFUSE))
            return refuse_value(reader, field, text);
        if (grouping == GROUPING_SPACED && may_be_spaced) {
            warn(reader,
                 text_printf("N, found %s, in which each group of digits is read as a value "
                             "by itself, as in netlib HPL, so N is %" PRId64
                             "; write a number without blanks",
                             quoted_part(text, bytes).text, value));
            may_be_spaced = false;
        }
        list_append(list, value);
        text = skip(end, separators);
    } while (list->count < count && starts_number(text));

    if (list->count < count)
        warn(reader, text_printf("%" PRId64 " values of %s, as the count above says, found %" PRId64
                                 "; running what is there",
                                 count, field->name, list->count));
    apply_fallback(reader, field, list);
    return true;
}

static bool read_one(struct hpl_dat_reader *reader, const struct hpl_dat_field *field,
                     int64_t *value)
{
    struct list list = {0};
    bool read = read_values(reader, field, 1, &list);
    if (list.count > 0)
        *value = list.values[0];
    list_free(&list);
    return read;
}

static bool read_count(struct hpl_dat_reader *reader, const char *things, int64_t *count)
{
    struct text name = text_printf("the count of %s", things);
    return read_one(reader, &(struct hpl_dat_field){name.text, NULL, 1, MAX_VALUE, REFUSE}, count);
}

/* Two lines: a count and the values. */
static bool read_list(struct hpl_dat_reader *reader, enum field_name name, struct list *list)
{
    int64_t count = 0;
    return read_count(reader, fields[name].name, &count) &&
           read_values(reader, &fields[name], count, list);
}

/* ---- The parts of the file ---- */

static bool read_titles(struct hpl_dat_reader *reader)
{
    for (int line = 0; line < TITLE_LINES; line++)
        if (!next_line(reader, "a line of title"))
            return false;
    return true;
}

static enum output_device device_of(const char *text)
{
    long unit = strtol(text, NULL, 10);
    return unit == 6 ? OUTPUT_STDOUT : unit == 7 ? OUTPUT_STDERR : OUTPUT_FILE;
}

static bool read_output(struct hpl_dat_reader *reader)
{
    struct sweep *sweep = reader->sweep;
    const char *name = next_values(reader, &fields[FIELD_OUTPUT]);
    if (!name)
        return false;
    size_t bytes = strcspn(name, " ");
    int64_t name_line = reader->lines.number;

    /* A stream needs no name, so netlib lets its line be blank: then this is the device. */
    const char *device = name;
    if (name_line > TITLE_LINES + 1 && bytes == 1 && device_of(name) != OUTPUT_FILE)
        bytes = 0;
    else
        device = next_labelled(reader, &fields[FIELD_DEVICE]);
    if (!device)
        return false;

    sweep->device = device_of(device);
    sweep->output_file = copy_text(name, bytes);
    if (sweep->device == OUTPUT_FILE && same_file(sweep->source, sweep->output_file)) {
        reader->lines.number = name_line;
        return refuse(reader, "a file for the output, found %s, the input file itself",
                      quoted_word(name).text);
    }
    return true;
}

static bool read_grids(struct hpl_dat_reader *reader)
{
    struct list *rows = &reader->sweep->rows;
    struct list *columns = &reader->sweep->columns;
    int64_t mapping = 0;
    int64_t count = 0;
    if (!read_one(reader, &fields[FIELD_PMAP], &mapping) || !read_count(reader, "grids", &count) ||
        !read_values(reader, &fields[FIELD_P], count, rows) ||
        !read_values(reader, &fields[FIELD_Q], count, columns))
        return false;
    reader->sweep->mapping = (enum mapping)mapping;
    rows->count = columns->count = min64(rows->count, columns->count);

    for (int64_t i = 0; i < rows->count; i++)
        if (rows->values[i] * columns->values[i] > INT_MAX)
            return refuse(reader, "a grid of at most %d ranks, found %" PRId64 " x %" PRId64,
                          INT_MAX, rows->values[i], columns->values[i]);
    return true;
}

static bool read_threshold(struct hpl_dat_reader *reader)
{
    const struct hpl_dat_field *field = &fields[FIELD_THRESHOLD];
    const char *text = next_labelled(reader, field);
    if (!text)
        return false;
    size_t bytes = 0;
    if (find_grouping(text, &bytes) > GROUPING_SPACED)
        return refuse_grouping(reader, field, text, bytes);

    /* There is no list on this line, so the comma in 16,0 is a decimal point. */
    struct text as_typed = quoted_word(text);
    char *point = reader->lines.line + (skip(text, "+-0123456789") - reader->lines.line);
    if (*point == ',')
        *point = '.';
    const char *end = scan_real(text, &reader->sweep->threshold);
    if (!end || !ends_value(end))
        return refuse(reader, "the threshold, a finite number such as 16.0, found %s",
                      as_typed.text);
    return true;
}

static bool read_swap(struct hpl_dat_reader *reader)
{
    int64_t swap = 0;
    if (!read_one(reader, &fields[FIELD_SWAP], &swap))
        return false;
    reader->sweep->swap = (enum swap)swap;
    return read_one(reader, &fields[FIELD_SWAP_THRESHOLD], &reader->sweep->swap_threshold);
}

/* A line of 0 or 1, of which `yes` sets the flag. */
static bool read_flag(struct hpl_dat_reader *reader, enum field_name name, int64_t yes, bool *flag)
{
    int64_t value = 0;
    if (!read_one(reader, &fields[name], &value))
        return false;
    *flag = value == yes;
    return true;
}

static bool read_lines(struct hpl_dat_reader *reader)
{
    struct sweep *sweep = reader->sweep;
    /* clang-format off */
    return read_titles(reader) &&
           read_output(reader) &&
           read_list(reader, FIELD_N, &sweep->sizes) &&
           read_list(reader, FIELD_NB, &sweep->blocks) &&
           read_grids(reader) &&
           read_threshold(reader) &&
           read_list(reader, FIELD_PFACT, &sweep->pfacts) &&
           read_list(reader, FIELD_NBMIN, &sweep->nbmins) &&
           read_list(reader, FIELD_NDIV, &sweep->ndivs) &&
           read_list(reader, FIELD_RFACT, &sweep->rfacts) &&
           read_list(reader, FIELD_BCAST, &sweep->broadcasts) &&
           read_list(reader, FIELD_DEPTH, &sweep->depths) &&
           read_swap(reader) &&
           read_flag(reader, FIELD_L1, 0, &sweep->l1_transposed) &&
           read_flag(reader, FIELD_U, 0, &sweep->u_transposed) &&
           read_flag(reader, FIELD_EQUIL, 1, &sweep->equilibrate) &&
           read_one(reader, &fields[FIELD_ALIGN], &sweep->alignment);
    /* clang-format on */
}

/* Lines that are out of step are only noticed further down, or not at all where HPC Challenge's
 * extra lines make up the number. The labels tell where it began. */
static bool read_in_step(struct hpl_dat_reader *reader)
{
    enum { CONVINCING_STRAYS = 3 };
    if (read_lines(reader))
        return reader->stray_value_labels < CONVINCING_STRAYS ||
               fail(reader->error, "%s", reader->first_stray.text);
    if (reader->stray_labels == 0)
        return false;
    return fail(reader->error, "%s (reading stopped at %s)", reader->first_stray.text,
                reader->error->text);
}

bool hpl_dat_read(const char *path, struct sweep *sweep, struct text *error)
{
    struct hpl_dat_reader reader = {.path = shown_path(path), .sweep = sweep, .error = error};
    sweep->source = copy_text(path, strlen(path));
    bool read = lines_open(path, &reader.lines, error) && read_in_step(&reader);
    free(reader.lines.text);
    return read;
}
