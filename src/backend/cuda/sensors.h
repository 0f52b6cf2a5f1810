/* A GPU as NVML sees it. A reading is unknown if NVML cannot give it or is not installed. */
#ifndef SHAKEDOWN_BACKEND_CUDA_SENSORS_H
#define SHAKEDOWN_BACKEND_CUDA_SENSORS_H

#include "record/gpu.h"

const char *sensors_driver_version(void);
bool sensors_see_processes(const char *pci);

/* Between these calls a thread reads the sensors ten times a second. It calls neither CUDA nor
 * MPI. */
void sensors_begin(const char *pci);
void sensors_end(struct gpu_record *record);

#endif
