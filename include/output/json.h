/* For the commands that add to a trial record. */
#ifndef SHAKEDOWN_OUTPUT_JSON_H
#define SHAKEDOWN_OUTPUT_JSON_H

#include "output.h"
#include "record/json.h"

json_t *trial_json(const struct trial_record *record, struct trial_memory memory);

#endif
