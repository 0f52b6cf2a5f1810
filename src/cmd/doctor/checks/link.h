/* Links between hosts, which are measured in rounds of pairs. */
#ifndef SHAKEDOWN_CMD_DOCTOR_CHECKS_LINK_H
#define SHAKEDOWN_CMD_DOCTOR_CHECKS_LINK_H

#include <stdbool.h>

enum { LINK_ROUNDS = 3, NO_PARTNER = -1 };

/* Plain data. Both ends have the same figures. */
struct link {
    int partner;
    bool damaged; /* a message arrived changed, at either end */
    double microseconds, gbytes;
};

/* Pure. No pair meets twice, and from three hosts up each has at least two partners. */
int link_partner(int host, int hosts, int round);

#endif
