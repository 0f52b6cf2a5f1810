/* What GPUs a host has, in words that do not depend on their order. */
#ifndef SHAKEDOWN_OUTPUT_GPU_MODELS_H
#define SHAKEDOWN_OUTPUT_GPU_MODELS_H

#include "output.h"

/* Of `count` names, `stride` bytes apart: the name if all have the same, or else as in
 * "1 x A100 + 3 x H100". Pure. */
struct text gpu_models_text(const char *names, size_t stride, int count);

#endif
