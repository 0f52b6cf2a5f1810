/* The state of a host's GPUs, and how it is judged. doc/reference/health.md gives the rules. */
#ifndef SHAKEDOWN_HEALTH_GPU_H
#define SHAKEDOWN_HEALTH_GPU_H

#include "backend/gpu_state.h"
#include "health/devices.h"

/* NVML cannot be given another root, so it is asked only if `root` is "". NVML's width of a PCIe
 * link is kept only where `devices` has none. */
void gpus_read(const char *root, const struct devices *devices, struct gpu_states *gpus);

/* The part of gpus_read that adds the XIDs which the kernel has logged lately. */
void gpus_read_log(const char *root, const struct devices *devices, struct gpu_states *gpus);

/* ---- These are pure, and add to what has been found. For `peer`, see state_elsewhere. ---- */

void gpus_judge(const struct gpu_states *now, struct shortfalls *found);
void gpus_compare(const struct gpu_states *now, const struct gpu_states *other, const char *peer,
                  struct shortfalls *found);
void gpus_judge_run(const struct gpu_states *start, const struct gpu_states *now,
                    struct shortfalls *found);
void gpus_changes(const struct gpu_states *now, const struct gpu_states *before,
                  struct text *changes);

#endif
