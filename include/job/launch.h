/* The ranks of this job: their hosts, their threads and what their memory can hold. Every rank
 * calls each function that takes a launch, unless it says otherwise; all get the same answer. */
#ifndef SHAKEDOWN_JOB_LAUNCH_H
#define SHAKEDOWN_JOB_LAUNCH_H

#include "comm/hosts.h"
#include "input.h"
#include "job/gpus.h"
#include "machine/core_use.h"
#include "output.h"
#include "trial.h"

enum { LAUNCH_ID_SIZE = 16 + 1 };

/* What a plan takes each host to be. Plain data. */
struct planned_host {
    char name[NAME_SIZE], cpu_model[NAME_SIZE];
    int packages, cores, gpus;
    int ranks, threads; /* summed over the host */
    enum isa isa;
    double core_gflops;              /* nominal */
    int64_t memory_bytes, gpu_bytes; /* what -m takes its share of; 0 if that is unknown */
};

struct launch {
    char id[LAUNCH_ID_SIZE]; /* hexadecimal, and the same on every rank */
    MPI_Comm world;
    int rank, ranks;
    int started_ranks; /* more than `ranks` if srun's tasks were not connected */
    int backup_root;   /* the first rank that is not on rank 0's host, or else the last */
    struct hosts hosts;
    int64_t host_memory_bytes;    /* what -m takes its share of */
    struct cpu_mask memory_nodes; /* the NUMA nodes that this rank may use */
    bool nodes_differ;            /* among the ranks of this host */
    struct topology *topology;
    struct placement_request request;
    struct placement placement;
    int min_threads, max_threads;
    struct text placement_note; /* of the first rank that has one, or "" */
    struct text crowding;       /* a warning, if any rank's threads share CPUs, or "" */
    struct text pinning_warning, quota_warning; /* of the first host that has one, or "" */
    struct text pinning_failure;                /* why this host's threads are not pinned, or "" */
    struct core_use core_use;                   /* on the first rank of each host */
    enum isa common_isa;                        /* the widest that every rank's processor has */
    struct gpus gpus;
    struct ceiling_record ceiling;
    struct planned_host baseline_host; /* that a dry run plans for; or zeros, for this one */

    /* On rank 0 only. */
    struct host_record *host_records;
    char *first_host_cpus;
    char mpi_version[MPI_MAX_LIBRARY_VERSION_STRING];
};

/* ---- launch.c ---- */

/* launch_open finds the hosts, which is all that the watchdog needs. launch_place then reads their
 * hardware and places the threads. Call launch_close even if that fails. */
void launch_open(struct launch *launch);
bool launch_place(struct launch *launch, struct placement_request request, struct text *error);
void launch_close(struct launch *launch);

/* Local. How near this rank is, and could be, to the GPU at a PCI address. */
struct nearness launch_nearness(const struct launch *launch, const char *pci);

/* Places the threads again, near that GPU, and moves the calling thread there. Call it before the
 * GPU is taken, so that CUDA's memory lies on its node too. With NULL on all ranks, the placement
 * becomes that of launch_place again. */
bool launch_follow_gpu(struct launch *launch, const char *pci, struct text *error);

/* Local. A warning if this rank's CPUs or memory are still far from that GPU, or "". */
struct text launch_far_warning(const struct launch *launch, const char *pci);

/* Rank 0 alone. Warns of threads that are not pinned, share CPUs or exceed a CPU quota. */
void launch_write_warnings(const struct launch *launch);

/* Local. False if srun started tasks that MPI did not connect. */
bool launch_is_connected(const struct launch *launch, struct text *error);

/* The memory of this rank's host, as it is now. */
bool launch_read_memory(const struct launch *launch, struct host_memory *memory,
                        struct text *error);

/* What this host needs of that memory, if each rank needs its own `bytes`. */
double launch_memory_demand(const struct launch *launch, double bytes);

/* Broadcasts rank 0's `spec`, with `auto` resolved, and returns rank 0's `more`. */
bool launch_share_spec(const struct launch *launch, bool more, struct trial_spec *spec);

/* ---- fit.c ---- */

/* Whether every host and GPU has the memory for the trial now. If not, `reason` names the first
 * host that lacks it, and the largest N that fits on all. */
bool launch_fits(const struct launch *launch, const struct trial_spec *spec, struct text *reason);

/* The same for the ranks of `comm` alone, which are whole hosts or else share one GPU. */
bool launch_part_fits(const struct launch *launch, MPI_Comm comm, bool on_one_gpu,
                      const struct trial_spec *spec, struct text *reason);

/* sweep_build on rank 0, while the other ranks help to turn -m into N. Only rank 0's sweep is
 * filled. Call sweep_free there either way. */
bool launch_build_sweep(const struct launch *launch, const struct options *options,
                        struct sweep *sweep, struct text *error);

/* Pure. The memory that the trial takes on its whole grid. The cost does not grow with the grid. */
struct trial_memory grid_memory(const struct trial_spec *spec, int threads);

#endif
