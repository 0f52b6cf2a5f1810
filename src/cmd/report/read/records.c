/* Reads a results file. doc/results.md describes its records. */
#include "reading.h"

#include <stdlib.h>

/* ---- Fields ---- */

json_t *field_of(struct reading *reading, const json_t *object, const char *key, json_type type)
{
    static const char *const names[] = {[JSON_OBJECT] = "an object",
                                        [JSON_ARRAY] = "a list",
                                        [JSON_STRING] = "a string",
                                        [JSON_REAL] = "a number",
                                        [JSON_TRUE] = "true or false"};
    if (object && !json_is_object(object))
        reading_refuse(reading, "expected an object with \"%s\"", key);
    json_t *value = json_object_get(object, key);
    if (!value || json_is_null(value))
        return NULL;
    if (json_typeof(value) == type || (type == JSON_TRUE && json_is_false(value)) ||
        (type == JSON_REAL && json_is_integer(value)))
        return value;
    reading_refuse(reading, "\"%s\" must be %s", key, names[type]);
    return NULL;
}

const char *field_text(struct reading *reading, const json_t *object, const char *key)
{
    const char *bytes = json_string_value(field_of(reading, object, key, JSON_STRING));
    return bytes && *bytes ? keep(reading->results, bytes) : NULL;
}

static double number_or_nan(const json_t *value)
{
    return json_is_number(value) ? json_number_value(value) : NAN;
}

double field_number(struct reading *reading, const json_t *object, const char *key)
{
    return number_or_nan(field_of(reading, object, key, JSON_REAL));
}

double field_amount(struct reading *reading, const json_t *object, const char *key)
{
    double amount = field_number(reading, object, key);
    if (amount < 0)
        reading_refuse(reading, "\"%s\" must not be negative", key);
    return amount;
}

static int64_t field_size(struct reading *reading, const json_t *object, const char *key)
{
    double size = field_amount(reading, object, key);
    if (size >= 0 && size <= (double)MAX_VALUE && size == floor(size))
        return (int64_t)size;
    reading_refuse(reading, "a trial needs \"%s\", a whole number up to %.0f", key,
                   (double)MAX_VALUE);
    return 0;
}

static float *field_series(struct reading *reading, const json_t *object, const char *key)
{
    const json_t *list = field_of(reading, object, key, JSON_ARRAY);
    float *series = list ? allocate(SERIES_POINTS, sizeof *series) : NULL;
    for (size_t point = 0; series && point < SERIES_POINTS; point++)
        series[point] = (float)number_or_nan(json_array_get(list, point));
    return series;
}

struct saved_host *field_host(struct reading *reading, const json_t *object)
{
    const char *name = field_text(reading, object, "host");
    struct saved_launch *launch = reading_launch(reading);
    if (name && launch->has_host_list && !launch_find_host(launch, name))
        reading_refuse(reading,
                       "the launch above has no host '%s'; give jobs that run at the same time a "
                       "file each",
                       name);
    return launch_host(launch, name ? name : keep(reading->results, "unknown"));
}

const json_t *field_strings(struct reading *reading, const json_t *object, const char *key)
{
    const json_t *list = field_of(reading, object, key, JSON_ARRAY);
    for (size_t i = 0; i < json_array_size(list); i++) {
        if (!json_string_value(json_array_get(list, i))) {
            reading_refuse(reading, "\"%s\" must be a list of strings", key);
            return NULL;
        }
    }
    return list;
}

/* ---- Trials ---- */

/* Fills the member of `saved`, a trial or a rank, that holds the field. */
static void read_field(struct reading *reading, const json_t *object, const struct field *field,
                       void *saved)
{
    void *member = (char *)saved + field->offset;
    for (const char *const *parent = field->parents; *parent; parent++)
        object = field_of(reading, object, *parent, JSON_OBJECT);
    if (field->type == FIELD_SIZE)
        *(int64_t *)member = field_size(reading, object, field->key);
    else if (field->type == FIELD_FLAG)
        *(bool *)member = field_of(reading, object, field->key, JSON_TRUE) == json_true();
    else if (field->type == FIELD_TEXT)
        *(const char **)member = field_text(reading, object, field->key);
    else if (field->type == FIELD_SERIES)
        *(float **)member = field_series(reading, object, field->key);
    else if (field->may_be_negative)
        *(double *)member = field_number(reading, object, field->key);
    else
        *(double *)member = field_amount(reading, object, field->key);
}

static void read_rank(struct reading *reading, const json_t *object, struct saved_rank *rank)
{
    const json_t *seconds = field_of(reading, object, "seconds", JSON_OBJECT);
    const struct saved_host *host = field_host(reading, object);
    rank->host = host - reading->launch->hosts;
    for (const struct field *field = saved_rank_fields(); field->key; field++)
        read_field(reading, object, field, rank);
    /* The schema does not require this phase. */
    if (!json_object_get(seconds, phase_names[PHASE_GUARD]))
        rank->seconds[PHASE_GUARD] = 0;
}

static void read_trial(struct reading *reading, const json_t *record)
{
    struct saved_trial *trial = launch_add_trial(reading_launch(reading));
    for (const struct field *field = saved_trial_fields(); field->key; field++)
        read_field(reading, record, field, trial);
    if (!trial->status)
        reading_refuse(reading, "a trial needs \"status\"");
    const json_t *ranks = field_of(reading, record, "ranks", JSON_ARRAY);
    trial->rank_count = (int64_t)json_array_size(ranks);
    trial->ranks = allocate(trial->rank_count, sizeof *trial->ranks);
    for (int64_t i = 0; i < trial->rank_count; i++)
        read_rank(reading, json_array_get(ranks, (size_t)i), &trial->ranks[i]);
}

/* ---- Records ---- */

static void read_record(struct reading *reading, const json_t *record)
{
    static const struct {
        const char *kind;
        void (*read)(struct reading *, const json_t *);
    } readers[] = {{"setup", read_setup},
                   {"trial", read_trial},
                   {"fault", read_fault},
                   {"doctor", read_doctor},
                   {"verdict", read_verdict}};
    double format = field_amount(reading, record, "format");
    if (format > 1)
        reading_refuse(reading, "format %g needs a newer Shakedown; this one reads format 1",
                       format);
    const char *kind = field_text(reading, record, "kind");
    if (format != 1 || !kind)
        reading_refuse(reading, "expected a record with \"format\": 1 and a \"kind\"");
    for (int64_t i = 0; i < COUNT_OF(readers) && !reading->refused; i++)
        if (is(kind, readers[i].kind))
            readers[i].read(reading, record);
}

/* ---- Lines ---- */

/* Whether the line is the beginning of a record. A cut inside a word, a number or a character is
 * not the parser's "premature end", but nothing is wrong before it. */
static bool is_torn(const struct reading *reading, const json_error_t *error)
{
    enum { MAX_BYTES_OF_CUT_CHARACTER = 3 };
    enum json_error_code code = json_error_code(error);
    int64_t unread = (int64_t)reading->bytes - error->position;
    if (*reading->line != '{')
        return false;
    if (code == json_error_invalid_utf8)
        return unread <= MAX_BYTES_OF_CUT_CHARACTER;
    return code == json_error_premature_end_of_input ||
           (code == json_error_invalid_syntax && unread <= 1 &&
            reading->line[reading->bytes - 1] != '}');
}

/* A torn line is its writer's last. So only a later launch can follow it, or the fault with which
 * another rank's watchdog reports the silence; `record` is NULL if that is torn too. */
static bool has_new_writer(const struct reading *reading, const json_t *record)
{
    static const char setup[] = "{\"format\":1,\"kind\":\"setup\"";
    const char *kind = json_string_value(json_object_get(record, "kind"));
    return record
               ? is(kind, "setup") || is(kind, "fault")
               : strncmp(reading->line, setup, (size_t)min64(reading->bytes, strlen(setup))) == 0;
}

void read_records(struct reading *reading)
{
    int64_t torn = 0;
    do {
        /* A host that went down may leave zeros in place of what it had not yet written. */
        while (reading->bytes > 0 && reading->line[reading->bytes - 1] == '\0')
            reading->bytes--;
        json_error_t error;
        json_t *record = json_loadb(reading->line, reading->bytes, JSON_REJECT_DUPLICATES, &error);
        bool cut = !record && (reading->bytes == 0 || is_torn(reading, &error));
        if (torn && !has_new_writer(reading, record)) {
            reading->number = torn;
            reading_refuse(reading, "the record is incomplete, yet its launch goes on below it");
        } else if (torn) {
            reading_warn_torn(reading, torn);
        }
        torn = cut ? reading->number : 0;
        if (record)
            read_record(reading, record);
        else if (!cut)
            reading_refuse(reading, "expected one JSON record on each line: %s", error.text);
        json_decref(record);
    } while (reading_advance(reading));
    if (torn && !reading->refused)
        reading_warn_torn(reading, torn);
}
