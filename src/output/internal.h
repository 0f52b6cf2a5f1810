/* What the files of report/ share. */
#ifndef SHAKEDOWN_OUTPUT_INTERNAL_H
#define SHAKEDOWN_OUTPUT_INTERNAL_H

#include "isa/output.h"
#include "output.h"
#include "output/json.h"

/* ---- gpu_notes.c ---- */

void note_gpus(FILE *stream, const struct setup_record *setup);
void note_gpu_trial(FILE *stream, const struct trial_record *record);

/* ---- monitor_notes.c ---- */

void note_monitoring(FILE *stream, const struct trial_record *record);

/* ---- gpu_json.c ---- */

void set_gpus(json_t *object, const struct setup_record *setup);
void set_gpu_method(json_t *object, const struct trial_spec *spec);
json_t *gpu_json(const struct gpu_record *gpu);

/* ---- monitor_json.c ---- */

void set_trial_monitoring(json_t *object, const struct trial_record *record);
void set_rank_monitoring(json_t *object, const struct trial_record *record, int rank);

#endif
