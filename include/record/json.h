/* What the files that write JSON share. */
#ifndef SHAKEDOWN_RECORD_JSON_H
#define SHAKEDOWN_RECORD_JSON_H

#include "record.h"

#include <jansson.h>
#include <math.h>

static inline json_t *number_json(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static inline json_t *whole_number_json(double value)
{
    return value < 0x1p63 ? json_integer((json_int_t)value) : number_json(value);
}

static inline json_t *isa_json(enum isa isa)
{
    return isa == ISA_UNKNOWN ? json_null() : json_string(isa_names[isa]);
}

/* Takes over the reference to `value`. */
static inline void set_field(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, value);
}

/* These take any bytes. text_or_null gives null for NULL and for "". */
json_t *text_json(const char *bytes);
json_t *text_or_null(const char *bytes);

/* A string, since most readers of JSON keep only 53 bits of a number. 0 gives null. */
json_t *digest_json(uint64_t digest);

/* A time of 0 stands for never, and gives null. */
json_t *timestamp_json(int64_t epoch_seconds);

/* An object with the "format" and the "kind" that every record starts with. */
json_t *new_record(const char *kind);

/* As new_record, for a record that has rates. In mixed precision it adds the field `precision`. A
 * record with a score or a verdict then also gets another kind, so that no older script or release
 * takes it for FP64. */
json_t *new_record_in(enum precision precision, const char *kind);

/* The kind that a mixed-precision one stands for, as "trial" for "mxp"; NULL for any other. */
const char *fp64_kind_of(const char *kind);

/* Returns one line with its newline, which the caller frees, or NULL if memory ran out. It takes
 * over the reference to `record`. */
char *record_line(json_t *record);

#endif
