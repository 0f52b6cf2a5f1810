/* What GPUs a host has, in words that do not depend on their order. */
#ifndef SHAKEDOWN_OUTPUT_GPU_MODELS_H
#define SHAKEDOWN_OUTPUT_GPU_MODELS_H

#include "output.h"

/* Takes `count` names that lie `stride` bytes apart. Returns the name if all are the same, or else
 * text such as "1 x A100 + 3 x H100". */
struct text gpu_models_text(const char *names, size_t stride, int count);

#endif
