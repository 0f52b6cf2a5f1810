/* What can be learned of the hosts without putting them to work. Every rank calls these. */
#ifndef SHAKEDOWN_CMD_DOCTOR_SURVEY_H
#define SHAKEDOWN_CMD_DOCTOR_SURVEY_H

#include "checkup.h"
#include "job/launch.h"

/* This rank's host; only the first rank's answer counts. Call it before any team has run, whose
 * threads might still spin and be taken for load. */
struct host_checkup survey_host(const struct launch *launch);

/* Gives rank 0 all the hosts, with no findings yet. */
struct checkup survey_gather(const struct host_checkup *mine, const struct launch *launch);

#endif
