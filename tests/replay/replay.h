/* The replay runs the program's own objects of lu/, comm/ and grid/ in virtual time. The files here
 * stand in for the clock, MPI, the team and the device. doc/internals/predictions.md describes the
 * model. */
#ifndef SHAKEDOWN_TESTS_REPLAY_H
#define SHAKEDOWN_TESTS_REPLAY_H

#include "lu.h"
#include "trial/preview.h"

#include <math.h>

/* ---- inputs.c ---- */

struct link {
    double seconds, bytes_per_second;
};

/* Rates are in flops or bytes a second, and times in seconds. A rate may be infinite. */
struct gpu_inputs {
    double bytes, multiprocessors;
    double dgemm, dgemm_1024_share, trsm, trsm_row_seconds, memory_rate, bus_rate;
    double launch_seconds, call_seconds, kernel_seconds, event_seconds, wait_seconds, leaf_seconds;
    double getrf_seconds, getrf_row_seconds, getrf_share, getrf_kernels, getrf_tall;
    double peer_rate, message_seconds;
    const char *panel, *transfer, *settings; /* as the program's options take them, or NULL */
};

struct inputs {
    double n, nb, p, q, depth, bcast, swap, pmap, blas; /* NaN: as the program chooses */
    double hosts, ranks, threads;                       /* ranks of a host; threads of a rank */
    double sockets;                                     /* of a host; only the choice of NB asks */
    double peak, gemm_share, trsm_share, panel_share;   /* of one thread */
    double pivot_seconds, barrier_seconds;
    double copy_rate, memory_rate; /* of one thread; of a host */
    double chunk_seconds, strip_columns, main_works;
    struct link shm, network;
    double message_seconds, eager_bytes;
    double slow_host, slow_link; /* factors on the last host's speeds */
    double last_rank;            /* a factor on its threads' speed */
    double sample, preview_seconds;
    double on_gpus, adapter_ranks;
    struct gpu_inputs gpu;
};

/* Of all hosts. */
static inline double inputs_peak(const struct inputs *inputs)
{
    return inputs->hosts * inputs->ranks * inputs->threads * inputs->peak;
}

static inline double inputs_dgemm(const struct inputs *inputs)
{
    return inputs->on_gpus ? inputs->hosts * inputs->ranks * inputs->gpu.dgemm
                           : inputs_peak(inputs) * inputs->gemm_share;
}

/* Reads arguments of the form name=value, up to a NULL. */
bool inputs_read(char *const *arguments, struct inputs *inputs, struct text *error);
void inputs_print(const struct inputs *inputs);
void inputs_print_help(void);

/* ---- solve.c and sample.c ---- */

struct replayed {
    double seconds;
    double phase_seconds[PHASE_COUNT]; /* means over all threads, or GPUs; not PHASE_WAIT */
    double messages[TRAFFIC_COUNT], bytes[TRAFFIC_COUNT]; /* means over ranks */
    struct preview preview;                               /* if the inputs ask for one */
    double mean_update_rate, min_update_rate;             /* of the ranks, in that preview */
};

/* Replays a whole solve if `steps` is empty. Otherwise it ends after those steps, and gives only
 * their seconds, on the rank that took longest over them. */
bool replay_solve(const struct inputs *inputs, const struct trial_spec *spec, struct span steps,
                  struct replayed *replayed, struct text *error);

/* The seconds of a solve, from a few steps at orders that fall by the factor inputs->sample. It
 * prints each sample as it comes. */
bool replay_samples(const struct inputs *inputs, const struct trial_spec *spec, double *seconds,
                    int64_t *steps_replayed, struct text *error);

/* How many of a message's first bytes the running rank's solver will look at. */
int64_t solver_reads(const void *data, int64_t bytes);

/* As comm_await_device, but time passes outside a solve too. */
void solver_await_device(bool (*done)(void *context), void *context);

/* ---- clock.c: events in the order of time, and ranks as coroutines ---- */

/* A zeroed event is not scheduled. Events of equal time fire in the order of their scheduling. */
struct event {
    double time;
    int64_t order, place;
    void (*fire)(struct event *event);
};
void event_schedule(struct event *event, double time);

struct rank {
    struct event resumption; /* it comes first, and has no `fire` */
    int index, host;
    struct team *team;
    double now;   /* what clock_seconds returns */
    double speed; /* a factor on the rates of its threads */
    bool asleep;
    bool active; /* set when the rank spends time, or begins or completes an operation */
};

/* The inputs of the replay under way, and the rank that is running. */
extern const struct inputs *machine;
extern struct rank *running;

/* Runs `body` as each of so many ranks. It returns once one of them calls ranks_end, or else false
 * once none can go on. A process may call it only once. */
bool ranks_run(int count, void (*body)(void));
_Noreturn void ranks_end(void);
struct rank *rank_at(int index);

/* These three act on the running rank. Time that it spends lets it get ahead of the others, so it
 * must call rank_synchronise before it looks at messages. */
void rank_spend(double seconds);
void rank_synchronise(void);
void rank_sleep(double until);

/* Ends the rank's sleep at that time, unless it ends sooner. */
void rank_wake(struct rank *rank, double time);

/* ---- mpi.c ---- */

void mpi_open(int ranks);
MPI_Comm mpi_world(void);

/* Sleeps until that time, or until MPI has something new for the running rank. */
void mpi_sleep(double until);

/* ---- network.c ---- */

/* Between two ranks, for the host's memory. */
struct link link_between(int rank, int other);

/* A large message that no thread copies. The caller sets the first three fields. */
struct flow {
    int ranks[2]; /* from, and to */
    double bytes_left;
    void (*arrive)(struct flow *flow, double time);

    struct event event;
    double rate, since;
    struct flow *next[2]; /* through the same port, in the same direction */
};

void network_open(void);
void flow_start(struct flow *flow, double time);

/* ---- The device: cpu.c and gpu/ ---- */

/* A back end that only charges time, and what the rest of the replay must know of it. */
struct device_model {
    /* The program's table, with every entry that the solver calls during a solve replaced. Its
     * `help` may sleep, with mpi_sleep, for as long as the leader would find nothing new. */
    struct backend (*backend)(const struct backend *real);

    /* When `finished` will next change if the leader does not help; INFINITY for never. */
    double (*next_change)(struct device *device);

    /* From now on so many threads beside the leader are in a panel. It returns the seconds until
     * the last has joined. */
    double (*lend_threads)(struct device *device, int threads);
};
extern const struct device_model cpu_model, gpu_model;

/* A GPU's addresses lie above any that a process can map. */
#define DEVICE_ADDRESSES ((uintptr_t)1 << 60)

static inline bool is_on_device(const void *address)
{
    return (uintptr_t)address >= DEVICE_ADDRESSES;
}

/* ---- team.c ---- */

struct team {
    const struct device_model *model;
    struct device *device;
    int task_threads;            /* those in team_parallel, or 1 */
    double seconds[PHASE_COUNT]; /* sums over threads */
};

/* ---- panel_kernel.c: the host's routines for a panel ---- */

extern const struct kernel panel_kernel;

/* A panel as large as the real one, in which all columns of a row are one double, so that swapping
 * a pivot touches little memory. */
struct packed_panel folded_panel(struct packed_panel real);

/* The largest of so many magnitudes. Of two such results, each is the larger with a chance in
 * proportion to its rows, as in a random matrix. */
double largest_of(int64_t rows);

#endif
