#ifndef SHAKEDOWN_HEALTH_JSON_H
#define SHAKEDOWN_HEALTH_JSON_H

#include "health.h"
#include "record/json.h"

/* These write and read the `health` of a doctor record. A member that is missing or malformed is
 * read as unknown. */
json_t *health_json(const struct health *health);
void health_from_json(const json_t *object, struct health *health);

#endif
