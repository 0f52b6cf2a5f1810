/* What the files of report/ share. */
#ifndef SHAKEDOWN_REPORT_INTERNAL_H
#define SHAKEDOWN_REPORT_INTERNAL_H

#include "report.h"

/* Notes are for reading; the results file has every host and rank. */
enum { MOST_HOSTS_NAMED = 8, MOST_RANKS_NAMED = 16 };

/* ---- words.c ---- */

/* As the results file has them. */
extern const char *const swap_names[SWAP_MIXED + 1];

/* ---- notes.c ---- */

/* Built piece by piece; what does not fit is dropped. */
struct line {
    char text[2048];
};

__attribute__((format(printf, 2, 3))) void line_add(struct line *line, const char *format, ...);

/* A column of a table, after a blank; "-" if the value is not finite. */
void line_add_figure(struct line *line, int width, int decimals, double value);

const char *plural(int64_t count);

/* ---- ceiling_notes.c ---- */

void note_ceiling(FILE *stream, const struct ceiling_record *ceiling);

/* ---- gpu_notes.c ---- */

void note_gpus(FILE *stream, const struct setup_record *setup);
void note_gpu_trial(FILE *stream, const struct trial_record *record);

/* As --gpu-settings takes them. */
struct line gpu_settings_line(const struct gpu_method *method);

/* ---- monitor_notes.c ---- */

void note_monitoring(FILE *stream, const struct trial_record *record);

#endif
