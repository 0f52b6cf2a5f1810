/* Turns what was measured on the hosts into findings. Pure. doc/doctor.md lists the thresholds. */
#ifndef SHAKEDOWN_CMD_DOCTOR_FINDINGS_H
#define SHAKEDOWN_CMD_DOCTOR_FINDINGS_H

#include "results.h"

/* A load below this many CPUs is taken to be the operating system's own. */
#define NOTABLE_BUSY_CPUS 0.5

/* Results with nothing measured. */
struct host_results host_results_blank(void);
struct gpu_results gpu_results_blank(void);

/* Sorts the GPUs by host, gives each host the metrics of its best links, and fills the findings. */
void derive_findings(struct doctor_results *results);

/* Leaves out one host's finding. */
void finding_drop(struct doctor_results *results, int host, enum finding_kind kind);

void doctor_results_free(struct doctor_results *results);

#endif
