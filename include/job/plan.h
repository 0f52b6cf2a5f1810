/* Where a sweep's ranks would be: on the hosts of this launch or, in a dry run with --hosts, on so
 * many hosts like this one or like a baseline's. Everything here is local. `grid_ranks` are those
 * of the sweep's largest grid, for which the launch is made. */
#ifndef SHAKEDOWN_JOB_PLAN_H
#define SHAKEDOWN_JOB_PLAN_H

#include "job/launch.h"

static inline bool plans_for_baseline(const struct launch *launch)
{
    return launch->baseline_host.ranks > 0;
}

/* The host that is planned for: the baseline's, or else this host with the ranks that it has now
 * and without its GPUs. */
struct planned_host planned_host(const struct launch *launch);

/* The ranks that a grid is chosen for. */
int64_t planned_ranks(const struct launch *launch, const struct options *options);

/* The processors that NB and the grid are chosen for. */
struct processors planned_processors(const struct launch *launch, const struct options *options);

/* How many ranks a host has at most, and the threads of them all. */
struct layout {
    int64_t ranks, threads;
};

struct layout planned_layout(const struct launch *launch, const struct options *options,
                             int64_t grid_ranks);

/* The threads of a rank, at most. */
int planned_threads(const struct launch *launch, const struct options *options, int64_t grid_ranks);

/* With --hosts: what the ranks of one host need at most. */
double planned_host_bytes(const struct launch *launch, const struct options *options,
                          const struct trial_spec *spec, int64_t grid_ranks);

/* False if no hardware at all could run the spec's precision on its back end, under its ceiling and
 * --kernel. A plan cannot ask more, since the real hosts may differ from this one. The back end
 * must not be `auto`. */
bool some_host_has_precision(const struct options *options, const struct trial_spec *spec,
                             struct text *cause);

/* The functions below are for rank 0. */

/* The sweep's own warnings, and those of grids that do not suit the ranks or the hosts. */
void write_sweep_warnings(const struct launch *launch, const struct options *options,
                          const struct sweep *sweep);

/* A note if the grid that was chosen leaves ranks spare. */
void write_spare_ranks(FILE *stream, const struct launch *launch, const struct options *options,
                       const struct sweep *sweep);

/* With --hosts: what the hosts were taken to be, and a warning if their memory is too small. */
void write_planned_hosts(FILE *stream, const struct launch *launch, const struct options *options,
                         int64_t grid_ranks, double host_bytes);

#endif
