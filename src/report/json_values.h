/* What the files that write JSON share. */
#ifndef SHAKEDOWN_REPORT_JSON_VALUES_H
#define SHAKEDOWN_REPORT_JSON_VALUES_H

#include "report.h"

#include <jansson.h>
#include <math.h>

static inline json_t *number(double value)
{
    return isfinite(value) ? json_real(value) : json_null();
}

static inline json_t *whole_number(double value)
{
    return value < 0x1p63 ? json_integer((json_int_t)value) : number(value);
}

static inline json_t *isa_json(enum isa isa)
{
    return isa == ISA_UNKNOWN ? json_null() : json_string(isa_names[isa]);
}

/* Takes over the reference to `value`. */
static inline void set(json_t *object, const char *key, json_t *value)
{
    json_object_set_new(object, key, value);
}

/* ---- json.c ---- */

/* Any bytes, as a string. */
json_t *text(const char *bytes);
json_t *text_or_null(const char *bytes);

json_t *new_record(const char *kind);
json_t *trial_json(const struct trial_record *record, struct trial_memory memory);

/* As report_*_json give it. Takes over the reference to `record`. */
char *line_of(json_t *record);

/* ---- ceiling_json.c ---- */

json_t *ceiling_json(const struct ceiling_record *ceiling);
void set_trial_ceiling(json_t *object, const struct trial_record *record);

/* ---- gpu_json.c ---- */

void set_gpus(json_t *object, const struct setup_record *setup);
void set_gpu_method(json_t *object, const struct trial_spec *spec);
json_t *gpu_json(const struct gpu_record *gpu);

/* ---- monitor_json.c ---- */

void set_trial_monitoring(json_t *object, const struct trial_record *record);
void set_rank_monitoring(json_t *object, const struct trial_record *record, int rank);

#endif
