/* A host's energy, temperature and throttling, from /sys below a root: "" for this host. What is
 * missing, unreadable or absurd is unknown, and never an error. */
#ifndef SHAKEDOWN_MONITOR_SENSORS_H
#define SHAKEDOWN_MONITOR_SENSORS_H

#include "record/monitor.h"

struct sensors;

/* Finds the sensors. Throttling is counted from here. The root must outlive them. */
struct sensors *sensors_open(const char *root);

/* Reads energy and temperature, `at` seconds from the start; the first call is at 0. It must come
 * often enough to see each wrap of an energy counter, or else the energy is unknown. */
void sensors_poll(struct sensors *sensors, double at);

/* What processors and memory used from the first poll to the last, or NaN. */
double sensors_joules(const struct sensors *sensors);

/* Frees the sensors, and gives what they said up to the last poll. */
struct sensor_record sensors_close(struct sensors *sensors, const struct timeline *timeline);

#endif
