/* The calling thread's own perf_event counters. */
#ifndef SHAKEDOWN_MONITOR_COUNTERS_H
#define SHAKEDOWN_MONITOR_COUNTERS_H

#include "record/monitor.h"

enum { NO_COUNTER = -1 };

/* `type` and `config`, as in struct perf_event_attr. */
struct event {
    uint32_t type;
    uint64_t config;
};

/* What a processor is asked to count. */
struct events {
    struct event cycles;
    bool has_licences;
    struct event licences[LICENCE_LEVELS]; /* the cycles at each level */
};

struct events events_of_this_processor(void);

/* Pure: whether the Intel processor with this signature (CPUID 1, EAX) counts its licences. */
bool counts_licences(uint32_t signature);

/* A file descriptor, or NO_COUNTER. */
int counter_open(struct event event);
void counter_close(int counter);

/* Both fields are NaN if the counter could not be read. */
struct count {
    double events;
    double seconds; /* for which the thread had both a CPU and the counter */
};

struct count counter_read(int counter);

/* Pure: events a second. The rate is right even when the counter had to take turns with others. */
double count_rate(struct count before, struct count after);

#endif
