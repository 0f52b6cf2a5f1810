/* What the readers of results share. */
#ifndef SHAKEDOWN_CMD_REPORT_READ_READING_H
#define SHAKEDOWN_CMD_REPORT_READ_READING_H

#include "saved.h"

struct reading {
    struct results *results;
    const char *file;
    FILE *stream, *warnings;
    struct text *error;
    bool refused;
    struct saved_launch *launch; /* the file's latest, or NULL */

    int64_t number;
    char *line; /* without its ending */
    size_t bytes, room;
    bool ended; /* it had one */
};

/* To the next line that is not blank. False at the end, and after a refusal. */
bool reading_advance(struct reading *reading);

/* Names file and line. Only the first refusal counts. */
PRINTF_LIKE(2) void reading_refuse(struct reading *reading, const char *format, ...);
void reading_warn_torn(struct reading *reading, int64_t number);

/* The latest launch, which it starts if the file has none yet. */
struct saved_launch *reading_launch(struct reading *reading);

/* Both go from the current line to the end. */
void read_records(struct reading *reading);
void read_netlib(struct reading *reading);

/* A field that is missing or null is unknown, also of an `object` that is. Another type than the
 * one asked for is refused. */
json_t *field_of(struct reading *reading, const json_t *object, const char *key, json_type type);
const char *field_text(struct reading *reading, const json_t *object, const char *key);
const json_t *field_strings(struct reading *reading, const json_t *object, const char *key);
double field_number(struct reading *reading, const json_t *object, const char *key);
double field_amount(struct reading *reading, const json_t *object, const char *key); /* not < 0 */

/* The host that `object` names. One that the launch did not have is refused. */
struct saved_host *field_host(struct reading *reading, const json_t *object);

void read_setup(struct reading *reading, const json_t *record);
void read_fault(struct reading *reading, const json_t *record);
void read_doctor(struct reading *reading, const json_t *record);
void read_verdict(struct reading *reading, const json_t *record);

/* Adds the launch's `settings` to its set-up. */
void describe_settings(struct results *results, struct saved_launch *launch);

#endif
