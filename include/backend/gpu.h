/* Finding and taking a GPU. The cuda back end works on the one that this process has taken. */
#ifndef SHAKEDOWN_BACKEND_GPU_H
#define SHAKEDOWN_BACKEND_GPU_H

#include "machine.h"
#include "record/gpu.h"

enum { MAX_GPUS = 32 };

/* Unless they are 0, these variables let NVIDIA's libraries emulate FP64 on integer units, emulate
 * FP32 in BF16, or round FP32 to TF32. The survey sets them to 0. */
enum gpu_variable { EMULATED_FP64, EMULATED_FP32, TF32, GPU_VARIABLES };
extern const char *const gpu_variable_names[GPU_VARIABLES];

/* The GPUs that one rank can see, in CUDA's order. Plain data. */
struct gpu_offer {
    int count;
    bool overridden[GPU_VARIABLES]; /* the user had set it to something else */
    struct offered_gpu {
        struct gpu_identity identity;
        double nominal_gflops;    /* in FP64, from its data sheet's figures */
        bool busy;                /* some process computes on it */
        struct nearness nearness; /* to the rank's CPUs; left for the caller to fill in */
    } gpus[MAX_GPUS];
};

/* Loads the cuda module from beside the executable. False, with the cause, if there is no GPU. It
 * starts nothing on any of them. */
bool gpu_survey(struct gpu_offer *offer, struct text *error);

/* Whether a survey got as far as loading the driver's library and the module. */
bool gpu_module_is_loaded(void);

/* Pure: chooses a GPU for each rank of a host, as an index into its offer. A rank shares a GPU only
 * if all that it can see are taken. Among free GPUs it prefers one that it can be placed near, then
 * one that is not busy, and then one that it is near already. */
void gpu_assign(const struct gpu_offer *offers, int ranks, int *choices);

/* What a GPU needs of the layers above. */
struct gpu_hooks {
    /* The team's leader calls these. `abandon` ends the job after a CUDA call has failed. `await`
     * polls until `done`, and serves the other ranks and the watchdog meanwhile. */
    void (*abandon)(const struct text *cause);
    void (*warn)(const struct text *warning);
    void (*await)(bool (*done)(void *context), void *context);

    /* Any thread may call these. `leave` ends the process while the leader is stuck in a CUDA
     * call. */
    bool (*is_stopping)(void);
    void (*leave)(const struct text *cause);
};

struct gpu_claim {
    int index;
    bool shared; /* with other ranks */
    struct gpu_hooks hooks;
};

/* Call this once, after gpu_survey. It returns false if the GPU cannot be used. */
bool gpu_take(struct gpu_claim claim, struct text *error);

/* Until this is called with NULL, a CUDA call that fails does not end the job. The first such
 * failure is written to `cause`, which must be "" at first, and no result can then be trusted. */
void gpu_tolerate_faults(struct text *cause);

/* The memory that trials may have now on the GPU that was taken. */
int64_t gpu_free_bytes(void);

/* Whether the GPU that was taken has the units for that precision. */
bool gpu_has_precision(enum precision precision);

/* The driver, the libraries and their arithmetic, or NULL if no GPU has been taken. */
const char *gpu_description(void);

#endif
