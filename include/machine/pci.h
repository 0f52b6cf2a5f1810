/* What is on the PCI bus, with or without a driver. `root` is "" outside tests. */
#ifndef SHAKEDOWN_MACHINE_PCI_H
#define SHAKEDOWN_MACHINE_PCI_H

/* The count includes the GPUs that a cgroup or CUDA_VISIBLE_DEVICES hides. */
int count_nvidia_gpus(const char *root);

#endif
