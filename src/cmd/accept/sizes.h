/* The trials of `accept`: N, NB and the grid for a GPU, a host or a group of hosts. It calls no
 * MPI. */
#ifndef SHAKEDOWN_CMD_ACCEPT_SIZES_H
#define SHAKEDOWN_CMD_ACCEPT_SIZES_H

#include "cmd/accept/verdict.h"

/* Stands for the memory of a GPU that a dry run plans for, but cannot see. */
#define UNKNOWN_GPU_BYTES INT64_MAX

/* What a host had to offer when the launch began. */
struct capacity {
    int64_t usable_bytes, available_bytes; /* as in struct host_memory */
    int64_t gpu_bytes; /* the smallest share of a GPU that one of its ranks has */
    int sharers;       /* the most ranks on one of its GPUs */
    int threads;       /* the most threads of one of its ranks */
    enum isa isa;
};

struct sizes {
    const struct options *options;
    const struct gpu_method *gpu;  /* as in struct sweep_machine */
    const struct verdict *verdict; /* after find_kinds */
    struct capacity *capacities;   /* by host */
    int64_t *n;                    /* the N of a host's own solve, by kind */
    double max_seconds;            /* the system's solve is not enlarged beyond this time */
    double search_ends; /* by clock_seconds: a later end would leave no time for the verdict */
    int planned_hosts;  /* with --hosts, the verdict's one host stands for so many; or 0 */
};

static inline int sizes_hosts(const struct sizes *sizes)
{
    return sizes->planned_hosts > 0 ? sizes->planned_hosts : sizes->verdict->host_count;
}

static inline bool is_sized_by_user(const struct options *options)
{
    return options->sizes.count > 0 || options_ask_memory(options);
}

/* ---- sizes.c ---- */

/* The ranks of all the hosts that sizes_hosts counts. */
int64_t sizes_ranks(const struct sizes *sizes);

/* A trial of no size, with the back end, the ceiling and the precision that the options select. */
bool sizes_settings(const struct options *options, bool auto_is_cuda, struct trial_spec *spec,
                    struct text *error);

/* Fills `n` and the two times from the other fields and the time limit of a Slurm job. The caller
 * frees `n` either way. */
bool sizes_choose(struct sizes *sizes, struct text *error);

struct trial_spec spec_of_host(const struct sizes *sizes, int index);

/* These two give each GPU or rank as much of the matrix as it had in its host's own solve. A group
 * gets less if that does not fit, and may leave a few ranks spare to have a good grid. Unless the
 * user has set the size, a large group gets an N that is just large enough to hide the network's
 * latency. */
struct trial_spec spec_of_gpu(const struct sizes *sizes, int index);
struct trial_spec spec_of_group(const struct sizes *sizes, const int *hosts, int count);

/* The trial of the whole system. Without a file it is that of spec_of_group. If the hosts have too
 * few ranks for the file's grid, the file's NB and variant are kept, and each rank gets as much of
 * the matrix as it would have had. */
struct trial_spec spec_of_system(const struct sizes *sizes, const int *hosts, int count);

/* Whether each of the hosts has the memory for its own solve, and for the file's trial. */
bool sizes_fit_hosts(const struct sizes *sizes, struct text *error);
bool sizes_fit_file(const struct sizes *sizes, struct text *error);

/* ---- time_limit.c ---- */

/* The whole time limit of the Slurm job, or INFINITY. */
double job_limit_seconds(const struct options *options);

/* The part of that limit which is set aside for the burn-in and for the verdict. */
double job_reserved_seconds(const struct options *options);

/* Sets `max_seconds` and `search_ends`. sizes_choose calls it. */
void sizes_divide_time(struct sizes *sizes);

/* Whether the system's N depends on the hosts' rates and on the time limit. */
bool sizes_follow_rates(const struct sizes *sizes);

/* The shortest time limit for the job. Stages of `stage_seconds` and the burn-in must end before
 * the job script's signal. The limit must also be long enough not to lower the N of a system that
 * solves for `system_seconds`. */
double sizes_job_limit(const struct sizes *sizes, double stage_seconds, double system_seconds);

#endif
