/* Which of the GPUs' fast paths the launch takes: direct transfers, and the two panels on the
 * device. The outcome is `method`, `paths`, `failed_tests` and a warning in launch->gpus. */
#ifndef SHAKEDOWN_JOB_GPU_PATHS_H
#define SHAKEDOWN_JOB_GPU_PATHS_H

#include "job/launch.h"

/* Every rank calls these, and all get the same answer: false if a path that the options force
 * cannot be had. gpu_paths_choose chooses the transfer without sending a message from a GPU.
 * gpu_paths_test then tests the transfer and the panels. */
bool gpu_paths_choose(struct launch *launch, const struct options *options, struct text *error);
bool gpu_paths_test(struct launch *launch, const struct options *options, struct text *error);

/* Any thread may call these. While a path is being tested, the advice says how to avoid that path,
 * and whoever ends the job prints it. At other times it is "". The test is late once it has passed
 * its time limit. */
const char *gpu_paths_advice(void);
bool gpu_paths_test_is_late(void);

/* Local. Whether this process may open the device file of the GPU at that PCI address, which a
 * cgroup can forbid. `root` is "" outside tests. */
bool may_open_gpu(const char *root, const char *pci);

#endif
