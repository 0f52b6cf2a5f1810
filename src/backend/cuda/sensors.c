/* A GPU as NVML sees it. A reading is unknown if NVML cannot give it or is not installed. */
#include "module.h"
#include "nvml_calls.h"

#include <dlfcn.h>
#include <pthread.h>
#include <semaphore.h>
#include <time.h>

/* ---- NVML ---- */

/* NULL if the library or this function is missing. */
static void *function(const char *name)
{
    static bool tried;
    static void *library;
    if (!tried) {
        tried = true;
        library = dlopen("libnvidia-ml.so.1", RTLD_NOW | RTLD_LOCAL);
        nvml_init *init = library ? dlsym(library, "nvmlInit_v2") : NULL;
        if (!init || init() != NVML_SUCCESS)
            library = NULL;
    }
    return library ? dlsym(library, name) : NULL;
}

/* By address, since NVML numbers the GPUs in its own way and ignores CUDA_VISIBLE_DEVICES. */
static struct nvmlDevice_st *find(const char *pci)
{
    nvml_find *call = function("nvmlDeviceGetHandleByPciBusId_v2");
    struct nvmlDevice_st *device = NULL;
    return call && call(pci, &device) == NVML_SUCCESS ? device : NULL;
}

static double value(struct nvmlDevice_st *device, const char *name)
{
    nvml_value *call = function(name);
    unsigned found = 0;
    return call && call(device, &found) == NVML_SUCCESS ? (double)found : NAN;
}

static double value_of(struct nvmlDevice_st *device, const char *name, unsigned kind)
{
    nvml_value_of *call = function(name);
    unsigned found = 0;
    return call && call(device, kind, &found) == NVML_SUCCESS ? (double)found : NAN;
}

static double ecc_errors(struct nvmlDevice_st *device, unsigned kind)
{
    nvml_errors *call = function("nvmlDeviceGetTotalEccErrors");
    unsigned long long count = 0;
    return call && call(device, kind, NVML_VOLATILE_ECC, &count) == NVML_SUCCESS ? (double)count
                                                                                 : NAN;
}

/* Drivers before 535 have only the second name. */
static int64_t throttles(struct nvmlDevice_st *device)
{
    nvml_reasons *call = function("nvmlDeviceGetCurrentClocksEventReasons");
    if (!call)
        call = function("nvmlDeviceGetCurrentClocksThrottleReasons");
    unsigned long long bits = 0;
    return call && call(device, &bits) == NVML_SUCCESS ? (int64_t)(bits & INT64_MAX) : -1;
}

const char *sensors_driver_version(void)
{
    static char version[NVML_SYSTEM_DRIVER_VERSION_BUFFER_SIZE];
    nvml_version *call = function("nvmlSystemGetDriverVersion");
    return call && call(version, sizeof version) == NVML_SUCCESS ? version : "unknown";
}

/* Given no room for a list, the call complains only if the list is not empty. */
bool sensors_see_processes(const char *pci)
{
    struct nvmlDevice_st *device = find(pci);
    nvml_processes *call = function("nvmlDeviceGetComputeRunningProcesses_v3");
    return device && call && call(device, &(unsigned){0}, NULL) == NVML_ERROR_INSUFFICIENT_SIZE;
}

/* ---- Sampling ---- */

struct sensor_series {
    double sum, count, min, max;
};

enum { CLOCK, MEMORY_CLOCK, POWER, TEMPERATURE, GENERATION, PCIE_LANES, SERIES };

static struct {
    struct nvmlDevice_st *device;
    bool running;
    pthread_t thread;
    sem_t stop;
    struct sensor_series series[SERIES];
    int64_t throttles;
} watch;

static void add(struct sensor_series *series, double sample)
{
    if (!isnan(sample))
        *series = (struct sensor_series){series->sum + sample, series->count + 1,
                                         fmin(series->min, sample), fmax(series->max, sample)};
}

static double mean(struct sensor_series series)
{
    return series.count > 0 ? series.sum / series.count : NAN;
}

static void take_sample(void)
{
    struct nvmlDevice_st *device = watch.device;
    add(&watch.series[CLOCK], value_of(device, "nvmlDeviceGetClockInfo", NVML_CLOCK_SM));
    add(&watch.series[MEMORY_CLOCK], value_of(device, "nvmlDeviceGetClockInfo", NVML_CLOCK_MEM));
    add(&watch.series[POWER], 1e-3 * value(device, "nvmlDeviceGetPowerUsage"));
    add(&watch.series[TEMPERATURE],
        value_of(device, "nvmlDeviceGetTemperature", NVML_TEMPERATURE_GPU));
    add(&watch.series[GENERATION], value(device, "nvmlDeviceGetCurrPcieLinkGeneration"));
    add(&watch.series[PCIE_LANES], value(device, "nvmlDeviceGetCurrPcieLinkWidth"));
    int64_t bits = throttles(device);
    if (bits >= 0)
        watch.throttles = max64(watch.throttles, 0) | bits;
}

static bool stopped_within(long nanoseconds)
{
    const long second = 1000000000;
    struct timespec deadline;
    clock_gettime(CLOCK_REALTIME, &deadline);
    deadline.tv_sec += (deadline.tv_nsec + nanoseconds) / second;
    deadline.tv_nsec = (deadline.tv_nsec + nanoseconds) % second;
    return sem_timedwait(&watch.stop, &deadline) == 0;
}

static void *keep_sampling(void *unused)
{
    while (!stopped_within(100000000))
        take_sample();
    return unused;
}

void sensors_begin(const char *pci)
{
    watch.device = find(pci);
    watch.throttles = -1;
    for (int i = 0; i < SERIES; i++)
        watch.series[i] = (struct sensor_series){0, 0, NAN, NAN};
    sem_init(&watch.stop, false, 0);
    watch.running = watch.device && pthread_create(&watch.thread, NULL, keep_sampling, NULL) == 0;
}

static void summarise(double readings[GPU_READING_COUNT])
{
    struct nvmlDevice_st *device = watch.device;
    readings[GPU_MHZ] = mean(watch.series[CLOCK]);
    readings[GPU_LOWEST_MHZ] = watch.series[CLOCK].min;
    readings[GPU_MEMORY_MHZ] = mean(watch.series[MEMORY_CLOCK]);
    readings[GPU_WATTS] = mean(watch.series[POWER]);
    readings[GPU_WATTS_LIMIT] = 1e-3 * value(device, "nvmlDeviceGetEnforcedPowerLimit");
    readings[GPU_CELSIUS] = watch.series[TEMPERATURE].max;
    readings[GPU_PCIE_GENERATION] = watch.series[GENERATION].max;
    readings[GPU_PCIE_LANES] = watch.series[PCIE_LANES].max;
    readings[GPU_PCIE_BEST_GENERATION] = value(device, "nvmlDeviceGetMaxPcieLinkGeneration");
    readings[GPU_PCIE_BEST_LANES] = value(device, "nvmlDeviceGetMaxPcieLinkWidth");
    readings[GPU_ECC_CORRECTED] = ecc_errors(device, NVML_MEMORY_ERROR_TYPE_CORRECTED);
    readings[GPU_ECC_UNCORRECTED] = ecc_errors(device, NVML_MEMORY_ERROR_TYPE_UNCORRECTED);
}

/* A solve too short for a sample gets one just after it. */
void sensors_end(struct gpu_record *record)
{
    if (watch.running) {
        sem_post(&watch.stop);
        pthread_join(watch.thread, NULL);
    }
    sem_destroy(&watch.stop);
    for (int i = 0; i < GPU_READING_COUNT; i++)
        record->readings[i] = NAN;
    if (watch.device) {
        if (watch.series[CLOCK].count == 0)
            take_sample();
        summarise(record->readings);
    }
    record->throttles = watch.throttles;
}
