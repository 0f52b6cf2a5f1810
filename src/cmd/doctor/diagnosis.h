/* From what was gathered of the hosts to findings. Pure; doc/doctor.md lists the thresholds. */
#ifndef SHAKEDOWN_CMD_DOCTOR_DIAGNOSIS_H
#define SHAKEDOWN_CMD_DOCTOR_DIAGNOSIS_H

#include "checkup.h"

/* Less load than this is taken for the system's own. */
#define NOTABLE_BUSY_CPUS 0.5

/* Of which nothing is known. */
struct host_checkup host_checkup_blank(void);
struct gpu_checkup gpu_checkup_blank(void);

/* Sorts the GPUs by host, gives each host the figures of its best links, and fills the findings. */
void diagnose(struct checkup *checkup);

/* Leaves out one host's finding. */
void finding_drop(struct checkup *checkup, int host, enum finding_kind kind);

void checkup_free(struct checkup *checkup);

#endif
