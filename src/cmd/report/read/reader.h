/* What the readers of results share. */
#ifndef SHAKEDOWN_CMD_REPORT_READ_READER_H
#define SHAKEDOWN_CMD_REPORT_READ_READER_H

#include "summary.h"

#define BLANKS " \t\f\v"
#define DIGITS "0123456789"

struct results_reader {
    struct results *results;
    const char *file;
    FILE *warnings;
    struct text *error;
    bool refused;
    struct saved_launch *launch; /* that the current line belongs to, or NULL */
    int64_t number;              /* of the current line, from 1 */
};

/* ---- messages.c: each names the file and the current line ---- */

/* Only the first refusal is reported. */
PRINTF_LIKE(2) void reader_refuse(struct results_reader *reader, const char *format, ...);
PRINTF_LIKE(2) void reader_warn(const struct results_reader *reader, const char *format, ...);

/* Warns that a line is left out, and marks its launch. `what` follows the word "skipped". */
void reader_skip(struct results_reader *reader, const char *what);

/* Warns if the wall clock contradicts a solve's time, and marks its launch. */
void reader_compare_clocks(struct results_reader *reader, double solve_seconds,
                           double stamped_seconds);

/* ---- log.c ---- */

/* Adds the launches of a whole file. Returns false after a refusal. */
bool read_log(struct results_reader reader, FILE *stream);

/* ---- launches.c ---- */

/* Returns the current launch, and starts one if there is none. */
struct saved_launch *reader_launch(struct results_reader *reader);

/* Makes the launch with that id the current one, and starts it if no file has had it yet. */
void reader_use_launch(struct results_reader *reader, const char *id);
struct saved_launch *launch_with_id(const struct results *results, const char *id);

/* Notes that the current launch goes on to the current line. */
void reader_note_line(struct results_reader *reader);

struct record_key {
    char digits[17];
};

struct record_key record_key(json_t *record);

/* Notes the file of a record that has an id, which may begin another copy of its launch. */
void reader_note_copy(struct results_reader *reader, bool is_setup);

/* Whether the current launch already has the record, from another copy of itself. The caller counts
 * a new record in `records_read`. */
bool reader_has_read(struct results_reader *reader, bool is_setup, struct record_key key);

/* Sets the times by which launches are ordered. */
void bound_launches(struct results *results);

/* ---- fields.c ---- */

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
struct saved_host *reader_host(struct results_reader *reader, const char *name); /* a kept name */

/* A whole number that a trial must have. */
int64_t field_size(struct results_reader *reader, const json_t *object, const char *key);

/* SERIES_POINTS values, which the caller frees; or NULL. */
float *field_series(struct results_reader *reader, const json_t *object, const char *key);

/* These refuse a value outside the range that callers can compute with. An unknown whole number,
 * count or digest is 0. A rate of 0 is no measure, so it is unknown too, and gives NaN. */
int64_t field_whole(struct results_reader *reader, const json_t *object, const char *key,
                    int64_t min, int64_t max);
int field_count(struct results_reader *reader, const json_t *object, const char *key);
double field_rate(struct results_reader *reader, const json_t *object, const char *key);
uint64_t field_digest(struct results_reader *reader, const json_t *object, const char *key);

/* ---- records.c ---- */

/* Reads one record. Returns false, with the cause and nothing added, if it is not JSON. It takes
 * over `skimmed`, which is from json_text_skim_record or NULL. */
bool read_record(struct results_reader *reader, const char *json, size_t bytes, json_t *skimmed,
                 struct text *cause);

/* Reads the fields that a preview or a progress record shares with a trial. The result has no
 * status, time or rate, and owns nothing. */
struct saved_trial read_unscored(struct results_reader *reader, const json_t *record);

void read_rank(struct results_reader *reader, const json_t *object, struct saved_rank *rank);

/* ---- host_rows.c: each fills the trial's summary, and returns false if a row is not JSON ---- */

bool read_summary(struct results_reader *reader, const struct parsed_record *parsed,
                  struct saved_trial *trial, struct text *cause);
bool read_solves(struct results_reader *reader, const struct parsed_record *parsed,
                 struct saved_trial *trial, struct text *cause);

/* ---- unfinished.c ---- */

/* Returns false if the record adds nothing: it is a copy, or its solve is known to be over. */
bool read_trial_progress(struct results_reader *reader, json_t *record);

/* Call it for each trial of the system. It frees the progress of any solve that this trial shows to
 * be over. */
void note_solve_of_system(struct saved_launch *launch, const struct saved_trial *trial);
void forget_unfinished(struct saved_launch *launch);
void order_progress(struct saved_launch *launch); /* when all files are read */

/* From a `trial_progress` or a `preview` record. */
struct saved_sensors read_sensors(struct results_reader *reader, const json_t *record);

/* The key is the same for trials that agree in N, NB, grid, variant, back end and precision. */
struct text problem_key(const struct saved_trial *trial);

/* ---- previews.c ---- */

void read_preview(struct results_reader *reader, const struct parsed_record *parsed);
void summarise_previews(struct results *results); /* after the launches are summarised */

/* ---- setup.c, verdicts.c, endings.c, identity.c: the record's lists must be known to be JSON ----
 */

void read_setup(struct results_reader *reader, const struct parsed_record *parsed);
void read_fault(struct results_reader *reader, const struct parsed_record *parsed);
void read_doctor(struct results_reader *reader, const struct parsed_record *parsed);
void read_verdict(struct results_reader *reader, const struct parsed_record *parsed);
void read_progress(struct results_reader *reader, const struct parsed_record *parsed);
void read_mismatch(struct results_reader *reader, const struct parsed_record *parsed);
void read_end_record(struct results_reader *reader, const struct parsed_record *parsed);

/* These read only what tells launches apart, which the reader of a baseline needs too. read_stage
 * returns false if a later record has overtaken this progress record. */
void begin_setup(struct results_reader *reader, const json_t *record);
void begin_verdict(struct results_reader *reader, const struct parsed_record *parsed);
bool read_stage(struct results_reader *reader, const json_t *record);

/* Reads the fields that a verdict shares with the `so_far` of a progress record. */
void read_standing(struct results_reader *reader, const struct parsed_record *parsed);

/* A trial may turn out wrong after its record was written. Call this when all files are read. */
void fail_mismatched_trials(struct results *results, struct saved_launch *launch);

/* Adds an audit's findings to the current launch, except those that the user asked for. */
void read_breaches(struct results_reader *reader, const json_t *findings);

/* The host's maker, model and serial numbers, in words; NULL if `health` has none. */
const char *read_identity(struct results_reader *reader, const json_t *health);

/* Adds the launch's `settings` to its set-up. */
void describe_settings(struct results *results, struct saved_launch *launch);

#endif
