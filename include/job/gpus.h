/* The launch's GPUs: whether it uses any, which rank takes which, and what the user must hear. */
#ifndef SHAKEDOWN_JOB_GPUS_H
#define SHAKEDOWN_JOB_GPUS_H

#include "backend/gpu.h"
#include "comm/test_outcome.h"
#include "input.h"
#include "output.h"

#include <mpi.h>

/* Those before GPUS_EMULATING bear on a score. */
enum gpu_warning {
    GPUS_UNUSED,
    GPUS_SLOW,
    GPUS_HIDDEN,
    GPUS_SHARED,
    GPUS_IDLE,
    GPUS_BUSY,
    GPUS_FAR,
    GPUS_EMULATING,
    GPUS_OPTION_UNUSED,
    GPU_WARNINGS
};

/* What is tested at start-up. The plain path is what is left without the other three. */
enum gpu_test { TEST_OF_DIRECT, TEST_OF_CUSOLVER, TEST_OF_DEVICE, TEST_OF_PLAIN, GPU_TESTS };

struct gpus {
    bool seen;           /* by this rank, if they were wanted */
    bool taken;          /* every rank has one */
    struct text absence; /* if they were wanted and not taken, why */
    bool automatic;      /* `auto` means cuda */
    struct gpu_identity mine;
    struct text hidden; /* the address of a neighbour's GPU that this rank may not open, or "" */
    MPI_Comm sharers;   /* the ranks on this one's GPU, if they were taken */
    struct text choice; /* what `auto` means and why; "" if it was not asked for */
    struct text warnings[GPU_WARNINGS]; /* "" where there is nothing to say */
    struct gpu_use *uses;               /* on rank 0, by rank */
    struct gpu_method method;           /* the options', with the paths that the launch takes */
    struct failed_test failed_tests[GPU_TESTS]; /* each `cause` is a whole warning, or "" */
    struct text paths; /* why it takes those; "" if no GPU is used or planned for */
};

struct launch;

/* Every rank calls this. It returns false if the options force a transfer that MPI lacks or,
 * outside a dry run, if they name cuda and some rank has no GPU. Call gpus_close either way. */
bool gpus_open(struct launch *launch, const struct options *options, struct gpu_hooks hooks,
               struct text *error);
void gpus_close(struct gpus *gpus);

/* Rank 0 calls it before the trials. `grid_ranks` is the size of their largest grid. */
void gpus_write_warnings(const struct launch *launch, int64_t grid_ranks);

#endif
