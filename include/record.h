/* What a trial measured. A double that was not measured is NaN. */
#ifndef SHAKEDOWN_RECORD_H
#define SHAKEDOWN_RECORD_H

#include "base.h"
#include "record/fault.h"
#include "record/gpu.h"
#include "record/monitor.h"
#include "record/pages.h"
#include "record/phase.h"

enum trial_status {
    TRIAL_PASSED,
    TRIAL_FAILED,
    TRIAL_UNCHECKED,
    TRIAL_SKIPPED,
    TRIAL_PLANNED,
    TRIAL_STOPPED /* by a signal or a fault; it has no time, rate or residual */
};

struct rank_record {
    int rank, threads;
    char host[NAME_SIZE];
    char cpus[NAME_SIZE]; /* as in "0-3,8" */
    char kernel[32];      /* one of isa_names, or the BLAS's name for its kernel */
    enum shm shm;
    double peak_gflops, update_gflops;
    double seconds[PHASE_COUNT]; /* the mean over threads, so they add up to the rank's time */
    struct traffic sent[TRAFFIC_COUNT]; /* during the factorisation */
    struct gpu_record gpu;              /* zero unless the back end is cuda */
    struct page_record pages;
    struct observation observed;
    struct sensor_record sensors;
};

struct norms {
    double a_inf, a_one, x_inf, x_one, b_inf;
    double r_inf; /* of Ax - b */
};

/* How long a stopped trial had been solving, and how far it got. Its other measurements cover only
 * that part. */
struct partial {
    double seconds, share_done;
};

/* What only a mixed-precision trial has. */
struct refinement {
    int64_t iterations;    /* uses of the factors after x0; -1 if there was no x0 */
    double first_residual; /* max |b - A x0| / max |b| */
    double lu_gflops;      /* the trial's operations over the time of the factorisation alone */
};

/* The rules of HPL-MxP allow no more. */
enum { MAX_ITERATIONS = 50 };

/* trial_run broadcasts this as bytes, so a new pointer needs a line in its broadcast_record. */
struct trial_record {
    struct trial_spec spec; /* as asked for, but with `auto` resolved */
    enum trial_status status;
    struct text reason; /* why it was skipped or stopped, or failed whatever the residual; or "" */
    enum isa isa;       /* the narrowest native kernel of any rank; on a BLAS, its ceiling */
    enum shm shm;       /* the transport that was in force */
    enum isa shm_isa;   /* the narrowest window copy of any rank; unknown with no window */
    int threads;        /* the maximum over the ranks */
    int64_t started, ended; /* seconds since the epoch */
    double seconds, gflops, peak_gflops;
    struct partial partial; /* unknown unless the trial was stopped after its solve began */
    double generate_seconds, check_seconds;
    double residual;
    struct norms norms;
    struct refinement refinement;
    uint64_t x_digest; /* it differs if any bit of x does; 0 if there is no x */
    /* Healthy solves of one class have the same x, bit for bit. It is 0 if there is no x, or if no
     * manual promises that; `x_not_compared` then says which does not, and is otherwise "". */
    uint64_t x_class;
    char x_not_compared[NAME_SIZE];
    struct observation observed; /* on all cores of all ranks */
    struct sensor_record sensors;
    struct timeline timeline;
    struct fault fault;
    int rank_count;
    struct rank_record *ranks;  /* record_free frees `ranks`, `cores` and `audit` */
    struct observation *cores;  /* `threads` places for each rank; NULL in a large job */
    struct audit_record *audit; /* NULL without an audit */
};

/* A record of a trial that has not run: nothing is measured and it has no ranks. */
struct trial_record record_blank(const struct trial_spec *spec, enum trial_status status);
void record_free(struct trial_record *record);

bool trial_is_partial(const struct trial_record *record);

/* Whether the rate is above the CPUs' sustained peak or, if that is unknown, above the peak that
 * was measured before the solve. */
bool trial_exceeds_its_peak(const struct trial_record *record);

/* Returns a warning if a solve's time differs from the time between its start and end stamps, or
 * else "". It allows for the stamps' whole seconds, and for the drift of a clock. */
struct text clock_disagreement(double solve_seconds, double stamped_seconds);

#endif
