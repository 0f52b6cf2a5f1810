/* A stand-in for libnvidia-ml.so.1. GPU k's clock is 1000 + k MHz, so that readings can be traced
 * to their GPU, and odd GPUs have no ECC. A copy of it stands in for libcuda.so.1. */
#include "../../src/backend/cuda/nvml_calls.h"
#include "simulation.h"

#include <cuda.h>
#include <stdio.h>
#include <string.h>

enum { INVALID_ARGUMENT = 2, NOT_SUPPORTED = 3, NOT_FOUND = 6, DRIVER_NOT_LOADED = 9, GPUS = 32 };

struct nvmlDevice_st {
    unsigned number;
};

nvml_init nvmlInit_v2;
nvml_version nvmlSystemGetDriverVersion;
nvml_find nvmlDeviceGetHandleByPciBusId_v2;
nvml_value_of nvmlDeviceGetClockInfo, nvmlDeviceGetTemperature;
nvml_reasons nvmlDeviceGetCurrentClocksThrottleReasons;
nvml_errors nvmlDeviceGetTotalEccErrors;
nvml_processes nvmlDeviceGetComputeRunningProcesses_v3;

int nvmlInit_v2(void)
{
    return simulated_setting("SIMULATED_NO_NVML", 0) ? DRIVER_NOT_LOADED : NVML_SUCCESS;
}

int nvmlSystemGetDriverVersion(char *version, unsigned length)
{
    snprintf(version, length, "0.simulated");
    return NVML_SUCCESS;
}

int nvmlDeviceGetHandleByPciBusId_v2(const char *pci, struct nvmlDevice_st **device)
{
    static struct nvmlDevice_st devices[GPUS];
    unsigned number =
        (unsigned)strtoul(pci + strcspn(pci, ":") + 1, NULL, 16) - SIMULATED_FIRST_BUS;
    if (number >= GPUS)
        return NOT_FOUND;
    devices[number].number = number;
    *device = &devices[number];
    return NVML_SUCCESS;
}

int nvmlDeviceGetClockInfo(struct nvmlDevice_st *device, unsigned kind, unsigned *value)
{
    *value = 1000 * kind + device->number;
    return NVML_SUCCESS;
}

int nvmlDeviceGetTemperature(struct nvmlDevice_st *device, unsigned kind, unsigned *value)
{
    *value = 60 + device->number;
    return kind == NVML_TEMPERATURE_GPU ? NVML_SUCCESS : INVALID_ARGUMENT;
}

#define CONSTANT(name, constant)                                                                   \
    int name(struct nvmlDevice_st *device, unsigned *value)                                        \
    {                                                                                              \
        *value = constant;                                                                         \
        return device ? NVML_SUCCESS : INVALID_ARGUMENT;                                           \
    }
CONSTANT(nvmlDeviceGetPowerUsage, 650500)
CONSTANT(nvmlDeviceGetEnforcedPowerLimit, 700000)
CONSTANT(nvmlDeviceGetCurrPcieLinkGeneration, 4)
CONSTANT(nvmlDeviceGetCurrPcieLinkWidth, 8)
CONSTANT(nvmlDeviceGetMaxPcieLinkGeneration, 5)
CONSTANT(nvmlDeviceGetMaxPcieLinkWidth, 16)

/* The power cap, and the hardware's thermal slowdown. */
int nvmlDeviceGetCurrentClocksThrottleReasons(struct nvmlDevice_st *device,
                                              unsigned long long *bits)
{
    *bits = 0x4 | 0x40;
    return device ? NVML_SUCCESS : INVALID_ARGUMENT;
}

int nvmlDeviceGetTotalEccErrors(struct nvmlDevice_st *device, unsigned kind, unsigned counter,
                                unsigned long long *count)
{
    *count = kind == NVML_MEMORY_ERROR_TYPE_CORRECTED ? 3 : 0;
    return device->number % 2 || counter != NVML_VOLATILE_ECC ? NOT_SUPPORTED : NVML_SUCCESS;
}

int nvmlDeviceGetComputeRunningProcesses_v3(struct nvmlDevice_st *device, unsigned *count,
                                            void *processes)
{
    if (*count > 0 || processes)
        return INVALID_ARGUMENT;
    *count = device->number == simulated_setting("SIMULATED_BUSY", -1);
    return *count > 0 ? NVML_ERROR_INSUFFICIENT_SIZE : NVML_SUCCESS;
}

/* ---- The driver ---- */

CUresult cuDeviceGet(CUdevice *device, int ordinal)
{
    *device = simulated_gpu(ordinal);
    return *device >= 0 ? CUDA_SUCCESS : CUDA_ERROR_INVALID_DEVICE;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice dev)
{
    for (size_t i = 0; i < sizeof uuid->bytes; i++)
        uuid->bytes[i] = (char)(i == 0 ? SIMULATED_FIRST_BUS + dev : (int)i);
    return CUDA_SUCCESS;
}
