/* This host: its processor, its memory, and where a rank's threads go. Nothing here calls MPI. */
#ifndef SHAKEDOWN_MACHINE_H
#define SHAKEDOWN_MACHINE_H

#include "base.h"

/* ---- Processor ---- */

/* The widest level that both the processor and the operating system support; ISA_C off x86-64 and
 * Arm. */
enum isa cpu_widest_isa(void);

/* Whether AVX512-BF16 can be used, which includes that AVX-512 can. */
bool cpu_has_bf16(void);

/* The family, model and stepping: EAX of CPUID's leaf 1 on x86-64, and otherwise 0. */
uint32_t cpu_signature(void);

/* A rough rate that is the same in every launch, since nothing is measured for it. */
double cpu_nominal_gflops(enum isa isa, int64_t cores);

/* Whether this processor has the level. If not, the error names the option that asked for it. */
bool cpu_can_run(const char *option, enum isa isa, struct text *error);

/* The kinds of core of an Arm processor, as in "Cortex-A725 and Cortex-X925"; "" for any other.
 * Reads /proc below `root`: "" for this host. */
struct text cpu_arm_model(const char *root);

/* ---- The environment ---- */

/* Whether a list names a component, and whether it allows it. In the lists of Open MPI and UCX,
 * "a,b" means only those, "^a,b" all others, "" all. */
bool components_name(const char *list, const char *name);
bool components_allow(const char *list, const char *name);

/* Takes a component out of the list in the variable `name`, or in `if_unset` (a site's value, which
 * the variable would replace). A list that asks for it is reported as a conflict with `option`. */
bool environment_exclude(const char *name, const char *if_unset, const char *component,
                         const char *option, struct text *error);

/* ---- Topology ---- */

struct topology;

/* This host's topology, or a made-up one from a description such as "pack:2 core:4 pu:2". NULL on
 * error. */
struct topology *topology_open(const char *synthetic, struct text *error);
void topology_close(struct topology *topology); /* takes NULL too */

/* Plain data. Counts cover what this job's cgroup allows. */
struct host_summary {
    char cpu_model[NAME_SIZE]; /* "" if unknown */
    int packages, numa_nodes, cores, cpus;
};
struct host_summary topology_summary(const struct topology *topology);

/* ---- Placement ---- */

enum { MAX_CPUS = 4096, MAX_THREADS = 4096 };

/* Bit i is the operating system's CPU i. */
struct cpu_mask {
    uint64_t words[MAX_CPUS / 64];
};

/* Where a GPU is attached. Plain data. If its CPUs are unknown, the masks are empty, and every CPU
 * counts as near. */
struct locality {
    struct cpu_mask node_cpus, package_cpus;
    struct cpu_mask memory_node; /* empty if it is unknown, or has no memory */
};

/* From a CPU to a GPU. */
enum distance { SAME_NODE, SAME_PACKAGE, OTHER_PACKAGE, DISTANCES };

struct nearness {
    enum distance possible; /* of the nearest CPU that the rank could be given */
    enum distance present;  /* of its leader now; see placement_nearness */
};

/* How a rank was started. Plain data, so that the ranks of a host can exchange theirs. */
struct launch_binding {
    struct cpu_mask bound;     /* the CPUs that the rank was started on */
    struct cpu_mask launcher;  /* the CPUs that its launcher may use */
    struct cpu_mask listed;    /* those that its OMP_PLACES or GOMP_CPU_AFFINITY lists by number */
    bool by_default;           /* Open MPI bound it without having been asked to */
    bool mpi_started_on_share; /* launch_enter_share moved it */
    struct locality gpu;       /* launch_binding_read leaves it empty */
};

/* The binding is the one from before main(), whatever OpenMP has done since. */
struct launch_binding launch_binding_read(const struct topology *topology);

/* From now on, the CPUs that this thread has count as those that the process was started on. */
void launch_keep_binding(void);

/* MPI picks the network adapters near the calling thread as it starts. So call launch_enter_share
 * before MPI_Init. If Open MPI's default binding is going to be replaced, it moves the thread to
 * the CPUs that the rank can expect. launch_leave_share moves the thread back, if it was moved. */
void launch_enter_share(void);
void launch_leave_share(void);

/* Executes this program again, with its arguments and on the CPUs that it was started on. */
bool launch_again(struct text *error);

/* Plain data: --threads, --bind and --smt. */
struct placement_request {
    int threads; /* 0: OMP_NUM_THREADS if positive, else the rank's share */
    bool bind, smt;
};

struct thread_place {
    struct cpu_mask cpus; /* empty: leave the thread where it is */
    /* Both are counted from 0 within the rank. A group's threads are consecutive, and have their L3
     * cache, their NUMA node and their kind of core in common. The fastest kind comes first. */
    int group, node;
    double speed; /* a rough one of its core, relative to the host's fastest kind */
};

/* The cgroups above a process that limit its CPU time. Plain data. */
struct cpu_quotas {
    int count;
    struct cpu_quota {
        uint64_t cgroup; /* an inode: containers show different cgroups by the same path */
        double cpus;
    } list[16];
};

/* Reads /proc and /sys below `root`: "" for this host. */
struct cpu_quotas cpu_quotas_read(const char *root);

/* What a rank takes of its host. Plain data. */
struct footprint {
    struct cpu_quotas quotas; /* placement_choose leaves them empty */
    struct cpu_mask allowed;  /* where the rank's threads may run */
    struct cpu_mask busy;     /* one CPU for each thread that can have one to itself */
    int threads;
    bool crowded;
};

struct placement {
    int threads, groups;
    struct thread_place *places; /* one per thread */
    bool crowded;                /* some thread has no CPU to itself */
    bool shares_cores;           /* a thread may be on a core beside another of the job */
    bool mpi_started_on_share;   /* as in its binding */
    int64_t l2_bytes;            /* one thread's share; never 0 */
    int64_t l3_bytes;            /* one group's share; never 0 */
    int64_t thread_l3_bytes;     /* one thread's share; never 0 */
    int64_t huge_page_bytes;     /* what a first touch places at once; 0 if there are none */
    char cpus[NAME_SIZE];        /* all of the rank's, as in "0-3,8" */
    char note[NAME_SIZE];        /* what the user should hear about it, or "" */
    struct text ignored; /* which of the user's variables are not followed, and why; or "" */
    struct footprint footprint;
    struct cpu_mask group_cpus; /* what it divided with the ranks that are bound as it is */
    struct cpu_mask home_cpus;  /* the part of its share that is nearest its GPU */
    const struct topology *topology;
};

/* Decides for one of the `ranks` ranks of a host, from the bindings and the GPUs of all of them
 * and from OpenMP's variables. It moves nothing. The topology must outlive the placement, which
 * placement_free releases. */
bool placement_choose(const struct topology *topology, struct placement_request request,
                      const struct launch_binding *bindings, int ranks, int rank,
                      struct placement *placement, struct text *error);
void placement_free(struct placement *placement);

/* How many of the first `threads` threads finish soonest if they divide a task equally. That is all
 * of them, unless the slow cores among them would hold up the others. */
int placement_fastest_threads(const struct placement *placement, int threads);

/* Moves the calling thread to its place. Memory that it then touches first is local to it. */
void placement_enter(const struct placement *placement, int thread);

/* Moves the calling thread to home_cpus, unless threads are to be left where they are. Threads that
 * a library then starts inherit those CPUs, and so need not share the leader's core. */
void placement_enter_home(const struct placement *placement);

/* Tries each place on the calling thread, and moves it back. */
bool placement_can_pin(const struct placement *placement, struct text *cause);

/* ---- Memory ---- */

enum memory_limit { LIMITED_BY_HOST, LIMITED_BY_NODES, LIMITED_BY_CGROUP };

/* What a host's ranks can have together, within their NUMA nodes and their cgroups' limits. */
struct host_memory {
    int64_t total_bytes;
    /* What the ranks can have together if all take equal shares: of the total, and of what is
     * available now. If ranks are bound to different nodes, those with the least memory set the
     * share. */
    int64_t usable_bytes, available_bytes;
    enum memory_limit limit; /* what sets available_bytes */
};

/* These two read /proc and /sys below `root`: "" for this host. memory_nodes_read gives the NUMA
 * nodes that this process may use, by its cpuset and its binding. The nodes of GPUs count only if
 * it has no other. host_memory_read takes that result for each of the host's ranks. */
struct cpu_mask memory_nodes_read(const char *root);
bool host_memory_read(const char *root, const struct cpu_mask *nodes, int ranks,
                      struct host_memory *memory, struct text *error);

/* Pure. What to compare with available_bytes if each rank needs its own `bytes`: their sum, or more
 * if the ranks that are bound to some of the nodes need more than an equal share. */
double memory_demand_bytes(const struct cpu_mask *nodes, const double *bytes, int ranks);

/* Words that follow "has 1 GiB available", or "". */
const char *memory_limit_words(enum memory_limit limit);

/* Zeroed, untouched, page-aligned memory; NULL if there is none. From 2 MiB up it is on huge pages
 * where the kernel has them. pages_free takes the same size, and NULL too. */
void *pages_allocate(int64_t bytes);
void pages_free(void *pages, int64_t bytes);

/* ---- Shared memory. An error names the directory and the remedy. ---- */

/* Whether MPI can make a window of this size on this host. */
bool shared_memory_has_room(int64_t bytes, struct text *error);

/* Zeroes part of a window, so that using it later cannot raise SIGBUS. */
bool shared_memory_claim(void *memory, int64_t bytes, struct text *error);

/* From now on, a SIGBUS that a full /dev/shm explains ends the process with a message and status 4.
 * Call it again after anything that may have set a handler of its own. */
void shared_memory_watch(void);

#endif
