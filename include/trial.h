/* One trial on any communicator: generate, solve, verify, and fill one record. */
#ifndef SHAKEDOWN_TRIAL_H
#define SHAKEDOWN_TRIAL_H

#include "base.h"
#include "machine.h"
#include "record.h"
#include "record/progress.h"

#include <mpi.h>

/* One rank's resources for its trials. Zero the fields that are not set. */
struct worker {
    const struct placement *placement;
    /* The native kernel to use, unless a trial's ceiling is lower. The processor must have it. */
    enum isa isa;
    bool copies_are_free; /* a trial's ceiling does not hold the window's copies */
    const char *host;
    int host_index;          /* the same on all the ranks of a host, and on no others */
    const char *sensor_root; /* "" on the one rank that reads its host's sensors, or else NULL */
    enum shm shm;            /* MPI's own way between the ranks of this host */
    /* Called on rank 0 from comm_poll, inside the timed region, about 100 times in a long solve. It
     * must neither wait nor poll, and may be NULL. */
    void (*progress)(void *context, const struct trial_progress *report);
    void *context;
    struct sampling *sampling; /* set by trial_sample alone */
    struct preview *preview;   /* if it is set, trials are previewed, and end as TRIAL_STOPPED */
    /* trial_run keeps the measured peak here from one trial to the next. */
    double peak_gflops;
    int peak_ranks; /* how many ranks were at work while it was measured */
    enum isa peak_isa;
    enum precision peak_precision;
};

/* Resolves BACKEND_AUTO to a back end on the CPU. A caller that has taken GPUs names cuda
 * itself. */
enum backend_kind trial_backend(enum backend_kind asked);

/* Local. Loads what the back end needs in FP64. A trial does that itself; call this to find a
 * missing library before the first one. */
bool trial_prepare_backend(enum backend_kind kind, const struct worker *worker, struct text *error);

/* Local. Loads what the back end needs for the spec's precision. It returns false if that fails, or
 * if this rank's back end, hardware or ceiling cannot multiply in that precision. The error names
 * the host, and the cause or the precisions that the host has. */
bool trial_has_precision(const struct trial_spec *spec, const struct worker *worker,
                         struct text *error);

/* Pure. The memory that a trial allocates on one rank's host, and on its GPU; 0 on a spare rank.
 * Neither falls as N grows by whole blocks, and both stay below 2^60. */
int64_t trial_bytes(const struct trial_spec *spec, int rank, int threads);
int64_t trial_gpu_bytes(const struct trial_spec *spec, int rank);

/* Every rank of `comm` calls this with the same spec; ranks from p * q on only wait. All get the
 * same record, but only rank 0 gets its `ranks`. The caller calls record_free. */
struct trial_record trial_run(MPI_Comm comm, const struct trial_spec *spec, struct worker *worker);

#endif
