/* The ranks' figures for a report of progress, summed in a size that does not grow with their
 * number. All of it is pure. */
#ifndef SHAKEDOWN_TRIAL_LIVE_SUM_H
#define SHAKEDOWN_TRIAL_LIVE_SUM_H

#include "record/monitor.h"

enum { QUANTILES = 64 };

/* The rates of some hosts, in ascending order. With more than QUANTILES hosts, each entry stands
 * for an equal share of them. */
struct host_rates {
    int64_t hosts;
    double rates[QUANTILES];
    double slowest_rate;
    char slowest_host[HOST_NAME_SIZE];
};

/* Plain data. Each double but host_gflops is a sum over ranks, and a rank leaves at 0 a figure that
 * it does not supply. `ranks`, `clocks` and `gpu_clocks` count the terms of the sums beside
 * them. */
struct live_sum {
    double ranks, seconds, update_flops;
    double clocks, ghz;
    double watts; /* NaN from a host that does not know its own */
    double gpu_clocks, gpu_mhz, gpu_watts;
    double host_gflops; /* the minimum over this host's ranks, until live_sum_end_host */
    struct host_rates ended;
};

void live_sum_add(struct live_sum *sum, const struct live_sum *part);

/* Moves the host's rate into `ended`. Call it once the sum has all the ranks of that host. */
void live_sum_end_host(struct live_sum *sum, const char *host);

struct cluster_state live_sum_state(const struct live_sum *sum);

#endif
