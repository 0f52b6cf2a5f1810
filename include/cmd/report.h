/* Reads results files, and netlib's text, back in, and presents them. Nothing here calls MPI. */
#ifndef SHAKEDOWN_CMD_REPORT_H
#define SHAKEDOWN_CMD_REPORT_H

#include "base.h"

/* Below this share of the sum of its hosts' rates, `accept` and `report` caution about a system. */
#define LOW_EFFICIENCY 0.7

struct results;

/* Sets the process's LC_CTYPE to UTF-8, which decides what is printable and how wide it is. */
struct results *results_new(void);
void results_free(struct results *results);

/* Adds the launches in `stream`, which messages call `name`. A torn line gets a note on `warnings`.
 * After a refusal the results can only be freed. */
bool results_read(struct results *results, FILE *stream, const char *name, FILE *warnings,
                  struct text *error);

/* Call it once, after the last file and before any writing. A launch may be spread over files. */
void results_summarise(struct results *results);

/* Read at least one file first. The caller flushes the stream and checks it for errors. */
void results_write_text(FILE *stream, const struct results *results);
void results_write_csv(FILE *stream, const struct results *results);
void results_write_page(FILE *stream, const struct results *results);

#endif
