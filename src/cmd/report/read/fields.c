/* Reads one field of a record, and refuses a value that it cannot have. */
#include "reader.h"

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

int64_t field_size(struct results_reader *reader, const json_t *object, const char *key)
{
    double size = field_amount(reader, object, key);
    if (size >= 0 && size <= (double)MAX_VALUE && size == floor(size))
        return (int64_t)size;
    reader_refuse(reader, "a trial needs \"%s\", a whole number up to %.0f", key,
                  (double)MAX_VALUE);
    return 0;
}

float *field_series(struct results_reader *reader, const json_t *object, const char *key)
{
    const json_t *list = field_of(reader, object, key, JSON_ARRAY);
    float *series = list ? allocate(SERIES_POINTS, sizeof *series) : NULL;
    for (size_t point = 0; series && point < SERIES_POINTS; point++)
        series[point] = (float)number_or_nan(json_array_get(list, point));
    return series;
}

struct saved_host *reader_host(struct results_reader *reader, const char *name)
{
    struct saved_launch *launch = reader_launch(reader);
    /* With ids, jobs cannot be mixed, and a verdict may have hosts that died before the launch. */
    if (name && !launch->id && launch->has_host_list && !launch_find_host(launch, name))
        reader_refuse(
            reader,
            "the launch above has no host '%s'; give jobs that run at the same time a file each",
            name);
    return launch_host(launch, name ? name : keep(reader->results, "unknown"));
}

struct saved_host *field_host(struct results_reader *reader, const json_t *object)
{
    return reader_host(reader, field_text(reader, object, "host"));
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

/* ---- Numbers that a caller can compute with ---- */

int64_t field_whole(struct results_reader *reader, const json_t *object, const char *key,
                    int64_t min, int64_t max)
{
    double number = field_number(reader, object, key);
    if (number >= (double)min && number <= (double)max && number == floor(number))
        return (int64_t)number;
    if (!isnan(number))
        reader_refuse(reader, "\"%s\" must be a whole number from %lld to %lld", key,
                      (long long)min, (long long)max);
    return 0;
}

int field_count(struct results_reader *reader, const json_t *object, const char *key)
{
    return (int)field_whole(reader, object, key, 0, MAX_VALUE);
}

double field_rate(struct results_reader *reader, const json_t *object, const char *key)
{
    const double min = 1e-12, max = 1e12;
    double rate = field_amount(reader, object, key);
    if (rate > max || (rate > 0 && rate < min))
        reader_refuse(reader, "\"%s\" must be a rate from %g to %g", key, min, max);
    return rate > 0 ? rate : NAN;
}

uint64_t field_digest(struct results_reader *reader, const json_t *object, const char *key)
{
    const char *digits = json_string_value(field_of(reader, object, key, JSON_STRING));
    if (digits && (strspn(digits, "0123456789abcdefABCDEF") != 16 || digits[16]))
        reader_refuse(reader, "\"%s\" must be 16 hexadecimal digits", key);
    return digits ? strtoull(digits, NULL, 16) : 0;
}
