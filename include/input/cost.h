/* A cost model of a solve on CPUs, from which NB and the grid are chosen, and one of the network's
 * latency. They are pure, and nothing is timed for them, so every launch on like hosts makes the
 * same choice. */
#ifndef SHAKEDOWN_INPUT_COST_H
#define SHAKEDOWN_INPUT_COST_H

#include "base.h"

/* The processors that a solve runs on. */
struct processors {
    enum isa isa;         /* the widest that they have, whatever the kernel or the ceiling */
    double socket_gflops; /* of the cores that work on one socket, and share its bandwidth */
    int64_t cores;        /* the cores that work on all hosts */
    int64_t hosts;
};

/* Describes so many like hosts, on each of which `cores` are at work. `core_gflops` is nominal. */
struct processors processors_of(enum isa isa, double core_gflops, int sockets, int64_t cores,
                                int64_t hosts);

/* The most that a CPU's peak in that precision is known to be, as a multiple of its FP64 peak. */
double peak_ratio(enum precision precision);

/* The NB with the shortest predicted time for the spec's N, grid, back end and precision. */
int64_t fastest_block(const struct processors *processors, const struct trial_spec *spec);

/* The time of the spec's solve, as a multiple of the time of its arithmetic at the peak of its
 * ranks. */
double relative_time(const struct processors *processors, const struct trial_spec *spec);

/* The time for each column that no number of hosts shortens: the pivot's exchange, and a share of
 * the swap and the broadcast that the next panel waits for. The update spends 2 N^2 flops on it. */
double column_latency_seconds(int hosts);

/* The share of its attainable rate that a solve of order n on so many hosts is predicted to reach,
 * given the network's latency. It holds for CPUs and for GPUs. */
double expected_share(int64_t n, int hosts, double attainable_gflops);

/* A grid is too thin if Q is more than this many times P. */
enum { MAX_ASPECT_RATIO = 16 };

/* The most ranks, up to `ranks`, that make a grid with P <= Q that is not too thin. */
int ranks_for_grid(int ranks);

#endif
