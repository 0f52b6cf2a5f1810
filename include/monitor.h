/* What the cores and the host do during a solve: peak, clock, jitter and sensors. The workers
 * measure themselves between pieces of work, so there is no thread or signal to disturb them. */
#ifndef SHAKEDOWN_MONITOR_H
#define SHAKEDOWN_MONITOR_H

#include "backend.h"
#include "record.h"
#include "team.h"

#include <mpi.h>

/* A trial with more threads than this keeps what was seen of each rank, but not of each core. */
enum { MAX_CORES_LISTED = 4096 };

struct monitor_request {
    int rank;
    const char *sensor_root; /* sensors are read below it, "" for this host; NULL for none */
    /* This kernel's fma_peak gives the sustained peak; NULL leaves that unknown. */
    const struct kernel *peak_kernel;
    const struct offload *offload; /* NULL if the team does the update */
    const struct device *device;
};

struct monitor;

/* The team's leader calls these in this order, once for each solve. */

/* Before the barriers that start the solve. It may take milliseconds. */
struct monitor *monitor_open(struct team *team, struct monitor_request request);

/* monitor_ready comes before the last barrier, and starts to watch the other threads. monitor_start
 * comes after it, and starts to watch the leader. */
void monitor_ready(struct monitor *monitor);
void monitor_start(struct monitor *monitor);

/* At any time from now on: the flops of the updates that this rank has done since the start. */
double monitor_update_flops(const struct monitor *monitor);

/* How this rank stands. What is unknown is NaN. */
struct live_reading {
    double update_flops, update_seconds; /* since the start */
    double ghz;                          /* the mean of its cores' latest clocks */
    double joules, joules_at;            /* what the host's processors had used by that second */
    double gpu_mhz, gpu_watts;           /* the latest */
};

/* Any number of times, until monitor_record. It reads no sensor, and waits for no other thread. */
struct live_reading monitor_read(const struct monitor *monitor);

/* As soon as this rank's time has been taken. */
void monitor_stop(struct monitor *monitor);

/* Once the trial has its `seconds`: fills the rank's observation and sensors, and the trial's
 * timeline with the rates of this rank's updates alone. */
void monitor_record(struct monitor *monitor, struct trial_record *trial, struct rank_record *mine);

/* Every rank of `comm` calls this, once the trial has `threads` and, on rank 0, `ranks`. It fills
 * rank 0's `observed`, `sensors` and `cores`, and frees the monitor. */
void monitor_close(struct monitor *monitor, struct trial_record *trial, MPI_Comm comm);

#endif
