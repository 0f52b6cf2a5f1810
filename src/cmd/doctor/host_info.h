/* What can be learned of the hosts without putting them to work. Every rank calls these. */
#ifndef SHAKEDOWN_CMD_DOCTOR_HOST_INFO_H
#define SHAKEDOWN_CMD_DOCTOR_HOST_INFO_H

#include "job/launch.h"
#include "results.h"

/* Reads this rank's host. Only the result on the host's first rank is complete. Call it before any
 * team has run, because spinning threads would be taken for load. */
struct host_results read_host_info(const struct launch *launch);

/* Gives rank 0 all the hosts, with no findings yet. */
struct doctor_results gather_host_results(const struct host_results *mine,
                                          const struct launch *launch);

#endif
