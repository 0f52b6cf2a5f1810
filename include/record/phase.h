/* What a rank spends its time on, and what it sends. */
#ifndef SHAKEDOWN_RECORD_PHASE_H
#define SHAKEDOWN_RECORD_PHASE_H

#include <stdint.h>

enum phase {
    PHASE_PANEL,
    PHASE_BROADCAST,
    PHASE_SWAP,
    PHASE_UPDATE,
    PHASE_WAIT,
    PHASE_SOLVE,
    PHASE_GUARD,
    PHASE_COUNT
};
extern const char *const phase_names[PHASE_COUNT];

/* What a rank is doing. The watchdog names it in a fault. */
enum activity {
    ACTIVITY_SETUP,
    ACTIVITY_IDLE,
    ACTIVITY_GENERATE,
    ACTIVITY_FACTORISE,
    ACTIVITY_SOLVE,
    ACTIVITY_CHECK,
    ACTIVITY_COUNT
};
extern const char *const activity_names[ACTIVITY_COUNT];

enum traffic_kind { TRAFFIC_PIVOT, TRAFFIC_BROADCAST, TRAFFIC_SWAP, TRAFFIC_COUNT };
extern const char *const traffic_names[TRAFFIC_COUNT];

struct traffic {
    int64_t messages, bytes;
};

#endif
