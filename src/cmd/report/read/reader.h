/* What the readers of results share. */
#ifndef SHAKEDOWN_CMD_REPORT_READ_READER_H
#define SHAKEDOWN_CMD_REPORT_READ_READER_H

#include "saved.h"

struct results_reader {
    struct results *results;
    const char *file;
    FILE *stream, *warnings;
    struct text *error;
    bool refused;
    struct saved_launch *launch; /* the file's latest, or NULL */

    int64_t number; /* of the current line, from 1 */
    char *line;     /* without its newline */
    size_t bytes, capacity;
    bool ended; /* the line had a newline */
};

/* Goes to the next line that is not blank. Returns false at the end, and after a refusal. */
bool reader_advance(struct results_reader *reader);

/* Refuses the file, naming it and the current line. Only the first refusal is reported. */
PRINTF_LIKE(2) void reader_refuse(struct results_reader *reader, const char *format, ...);
void reader_warn_torn(struct results_reader *reader, int64_t number);

/* Returns the file's latest launch, and starts one if there is none yet. */
struct saved_launch *reader_launch(struct results_reader *reader);

/* These read from the current line to the end of the file. */
void read_records(struct results_reader *reader);
void read_netlib(struct results_reader *reader);

/* A field is unknown if it is missing or null, or if `object` is NULL. A field of the wrong type is
 * refused. */
json_t *field_of(struct results_reader *reader, const json_t *object, const char *key,
                 json_type type);
const char *field_text(struct results_reader *reader, const json_t *object, const char *key);
const json_t *field_strings(struct results_reader *reader, const json_t *object, const char *key);
double field_number(struct results_reader *reader, const json_t *object, const char *key);

/* A number that is refused if it is negative. */
double field_amount(struct results_reader *reader, const json_t *object, const char *key);

/* The host that `object` names. One that the launch did not have is refused. */
struct saved_host *field_host(struct results_reader *reader, const json_t *object);

void read_setup(struct results_reader *reader, const json_t *record);
void read_fault(struct results_reader *reader, const json_t *record);
void read_doctor(struct results_reader *reader, const json_t *record);
void read_verdict(struct results_reader *reader, const json_t *record);

/* Adds the launch's `settings` to its set-up. */
void describe_settings(struct results *results, struct saved_launch *launch);

#endif
