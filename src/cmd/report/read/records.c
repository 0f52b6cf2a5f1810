/* Reads a results file. doc/results.md describes its records. */
#include "reader.h"

/* ---- Fields ---- */

json_t *field_of(struct results_reader *reader, const json_t *object, const char *key,
                 json_type type)
{
    static const char *const names[] = {[JSON_OBJECT] = "an object",
                                        [JSON_ARRAY] = "a list",
                                        [JSON_STRING] = "a string",
                                        [JSON_REAL] = "a number",
                                        [JSON_TRUE] = "true or false"};
    if (object && !json_is_object(object))
        reader_refuse(reader, "expected an object with \"%s\"", key);
    json_t *value = json_object_get(object, key);
    if (!value || json_is_null(value))
        return NULL;
    if (json_typeof(value) == type || (type == JSON_TRUE && json_is_false(value)) ||
        (type == JSON_REAL && json_is_integer(value)))
        return value;
    reader_refuse(reader, "\"%s\" must be %s", key, names[type]);
    return NULL;
}

const char *field_text(struct results_reader *reader, const json_t *object, const char *key)
{
    const char *bytes = json_string_value(field_of(reader, object, key, JSON_STRING));
    return bytes && *bytes ? keep(reader->results, bytes) : NULL;
}

static double number_or_nan(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : NAN;
}

double field_number(struct results_reader *reader, const json_t *object, const char *key)
{
    return number_or_nan(field_of(reader, object, key, JSON_REAL));
}

double field_amount(struct results_reader *reader, const json_t *object, const char *key)
{
    double amount = field_number(reader, object, key);
    if (amount < 0)
        reader_refuse(reader, "\"%s\" must not be negative", key);
    return amount;
}

static int64_t field_size(struct results_reader *reader, const json_t *object, const char *key)
{
    double size = field_amount(reader, object, key);
    if (size >= 0 && size <= (double)MAX_VALUE && size == floor(size))
        return (int64_t)size;
    reader_refuse(reader, "a trial needs \"%s\", a whole number up to %.0f", key,
                  (double)MAX_VALUE);
    return 0;
}

static float *field_series(struct results_reader *reader, const json_t *object, const char *key)
{
    const json_t *list = field_of(reader, object, key, JSON_ARRAY);
    float *series = list ? allocate(SERIES_POINTS, sizeof *series) : NULL;
    for (size_t point = 0; series && point < SERIES_POINTS; point++)
        series[point] = (float)number_or_nan(json_array_get(list, point));
    return series;
}

struct saved_host *field_host(struct results_reader *reader, const json_t *object)
{
    const char *name = field_text(reader, object, "host");
    struct saved_launch *launch = reader_launch(reader);
    if (name && launch->has_host_list && !launch_find_host(launch, name))
        reader_refuse(reader,
                      "the launch above has no host '%s'; give jobs that run at the same time a "
                      "file each",
                      name);
    return launch_host(launch, name ? name : keep(reader->results, "unknown"));
}

const json_t *field_strings(struct results_reader *reader, const json_t *object, const char *key)
{
    const json_t *list = field_of(reader, object, key, JSON_ARRAY);
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (!json_string_value(json_array_get(list, i))) {
            reader_refuse(reader, "\"%s\" must be a list of strings", key);
            return NULL;
        }
    }
    return list;
}

/* ---- Trials ---- */

/* Fills the member of `saved`, a trial or a rank, that holds the field. */
static void read_field(struct results_reader *reader, const json_t *object,
                       const struct field *field, void *saved)
{
    void *member = (char *)saved + field->offset;
    for (const char *const *parent = field->parents; *parent; parent++)
        object = field_of(reader, object, *parent, JSON_OBJECT);
    if (field->type == FIELD_SIZE)
        *(int64_t *)member = field_size(reader, object, field->key);
    else if (field->type == FIELD_FLAG)
        *(bool *)member = field_of(reader, object, field->key, JSON_TRUE) == json_true();
    else if (field->type == FIELD_TEXT)
        *(const char **)member = field_text(reader, object, field->key);
    else if (field->type == FIELD_SERIES)
        *(float **)member = field_series(reader, object, field->key);
    else if (field->may_be_negative)
        *(double *)member = field_number(reader, object, field->key);
    else
        *(double *)member = field_amount(reader, object, field->key);
}

static void read_rank(struct results_reader *reader, const json_t *object, struct saved_rank *rank)
{
    const json_t *seconds = field_of(reader, object, "seconds", JSON_OBJECT);
    const struct saved_host *host = field_host(reader, object);
    rank->host = host - reader->launch->hosts;
    for (const struct field *field = saved_rank_fields(); field->key; field++)
        read_field(reader, object, field, rank);
    /* The schema does not require this phase. */
    if (!json_object_get(seconds, phase_names[PHASE_GUARD]))
        rank->seconds[PHASE_GUARD] = 0;
}

static void read_trial(struct results_reader *reader, const json_t *record)
{
    struct saved_trial *trial = launch_add_trial(reader_launch(reader));
    for (const struct field *field = saved_trial_fields(); field->key; field++)
        read_field(reader, record, field, trial);
    if (!trial->status)
        reader_refuse(reader, "a trial needs \"status\"");
    const json_t *ranks = field_of(reader, record, "ranks", JSON_ARRAY);
    trial->rank_count = (int64_t)json_array_size(ranks);
    trial->ranks = allocate(trial->rank_count, sizeof *trial->ranks);
    for (int64_t i = 0; i < trial->rank_count; i++)
        read_rank(reader, json_array_get(ranks, (size_t)i), &trial->ranks[i]);
}

/* ---- Records ---- */

static void read_record(struct results_reader *reader, const json_t *record)
{
    static const struct {
        const char *kind;
        void (*read)(struct results_reader *, const json_t *);
    } readers[] = {{"setup", read_setup},
                   {"trial", read_trial},
                   {"fault", read_fault},
                   {"doctor", read_doctor},
                   {"verdict", read_verdict}};
    double format = field_amount(reader, record, "format");
    if (format > 1)
        reader_refuse(reader, "format %g needs a newer Shakedown; this one reads format 1", format);
    const char *kind = field_text(reader, record, "kind");
    if (format != 1 || !kind)
        reader_refuse(reader, "expected a record with \"format\": 1 and a \"kind\"");
    for (int64_t i = 0; i < COUNT_OF(readers) && !reader->refused; i++)
        if (is(kind, readers[i].kind))
            readers[i].read(reader, record);
}

/* ---- Lines ---- */

/* Whether the line is a record that was cut short. If the cut is inside a word, a number or a
 * character, the parser reports another error than "premature end", but at the end of the line. */
static bool is_torn(const struct results_reader *reader, const json_error_t *error)
{
    enum { MAX_BYTES_OF_CUT_CHARACTER = 3 };
    enum json_error_code code = json_error_code(error);
    int64_t unread = (int64_t)reader->bytes - error->position;
    if (*reader->line != '{')
        return false;
    if (code == json_error_invalid_utf8)
        return unread <= MAX_BYTES_OF_CUT_CHARACTER;
    return code == json_error_premature_end_of_input ||
           (code == json_error_invalid_syntax && unread <= 1 &&
            reader->line[reader->bytes - 1] != '}');
}

/* A process writes nothing after a torn line. So the next line must start a later launch, or be the
 * fault from another rank's watchdog. `record` is NULL if that line is torn too. */
static bool has_new_writer(const struct results_reader *reader, const json_t *record)
{
    static const char setup[] = "{\"format\":1,\"kind\":\"setup\"";
    const char *kind = json_string_value(json_object_get(record, "kind"));
    return record ? is(kind, "setup") || is(kind, "fault")
                  : strncmp(reader->line, setup, (size_t)min64(reader->bytes, strlen(setup))) == 0;
}

void read_records(struct results_reader *reader)
{
    int64_t torn = 0;
    do {
        /* A host that went down may leave zeros in place of what it had not yet written. */
        while (reader->bytes > 0 && reader->line[reader->bytes - 1] == '\0')
            reader->bytes--;
        json_error_t error;
        json_t *record = json_loadb(reader->line, reader->bytes, JSON_REJECT_DUPLICATES, &error);
        bool cut = !record && (reader->bytes == 0 || is_torn(reader, &error));
        if (torn && !has_new_writer(reader, record)) {
            reader->number = torn;
            reader_refuse(reader, "the record is incomplete, yet its launch goes on below it");
        } else if (torn) {
            reader_warn_torn(reader, torn);
        }
        torn = cut ? reader->number : 0;
        if (record)
            read_record(reader, record);
        else if (!cut)
            reader_refuse(reader, "expected one JSON record on each line: %s", error.text);
        json_decref(record);
    } while (reader_advance(reader));
    if (torn && !reader->refused)
        reader_warn_torn(reader, torn);
}
