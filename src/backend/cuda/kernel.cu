/* All that nvcc compiles. */
#include <math.h>
#include <stdint.h>

#define ALSO_ON_DEVICE __host__ __device__
extern "C" {
#include "tasks.h"
}

static __global__ void do_task(const struct gpu_task task)
{
    do_thread(&task, (int64_t)blockIdx.x * blockDim.x + threadIdx.x, blockIdx.y, gridDim.y);
}

const void *task_kernel(void)
{
    return (const void *)do_task;
}
