/* What the files of output/ share. */
#ifndef SHAKEDOWN_OUTPUT_INTERNAL_H
#define SHAKEDOWN_OUTPUT_INTERNAL_H

#include "isa/output.h"
#include "output.h"
#include "output/fields.h"

void note_gpus(FILE *stream, const struct setup_record *setup);
void note_gpu_trial(FILE *stream, const struct trial_record *record);
void note_monitoring(FILE *stream, const struct trial_record *record);

/* A time of 0 stands for never, and gives null. */
json_t *timestamp_json(int64_t epoch_seconds);

#endif
