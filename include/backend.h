/* Who does the arithmetic: a rank's team of threads, and one table of operations for each back
 * end. Nothing here calls MPI. */
#ifndef SHAKEDOWN_BACKEND_H
#define SHAKEDOWN_BACKEND_H

#include "base.h"
#include "kernel.h"
#include "machine.h"

/* ---- The team ---- */

struct team;

/* Runs `lead` on the calling thread, which is thread 0, while the others wait for work. Unless it
 * says otherwise, whatever takes a team or a device is for the leader alone. */
void team_lead(const struct placement *placement, void (*lead)(struct team *, void *),
               void *context);
int team_size(const struct team *team);

/* Runs `task` on the first `size` threads at once. Each joins when its present piece of queued
 * work is done, and the other threads go on with theirs. */
void team_gang(struct team *team, int size, void (*task)(void *context, int thread), void *context);

/* A barrier for the threads of the gang. */
void team_meet(struct team *team);

/* Zeroes memory, a share by each thread, so that its pages exist and are spread like the team. */
void team_touch(struct team *team, void *memory, int64_t bytes);

/* Any thread, for itself: counts the time from `since` towards a phase, and returns the time. */
double team_charge(struct team *team, int thread, enum phase phase, double since);

/* The same for a part of an update, whose operations are counted too. */
double team_charge_update(struct team *team, int thread, int64_t flops, double since);

/* A thread visits its watcher, once that is due, after a charge or while it waits. It tells the
 * time and the length of the piece of update that has just ended, or 0; the visit gives the time.
 */
struct watcher {
    double due;
    double (*visit)(struct watcher *watcher, double now, double update_seconds);
};

/* Any thread, for itself: sets its watcher, or NULL for none; and visits it, in a wait of its own.
 */
void team_watch(struct team *team, int thread, struct watcher *watcher);
double team_attend(const struct team *team, int thread);

/* The mean over threads of what has been charged. */
double team_seconds(const struct team *team, enum phase phase);

/* The same for every phase, while the others are idle. The accounts then start again. */
void team_collect_seconds(struct team *team, double seconds[PHASE_COUNT]);

/* The sum over threads of the operations charged since the team began. */
double team_update_flops(const struct team *team);

/* The rate of register arithmetic on all threads at once; NaN if the kernel has no probe. */
double team_peak_gflops(struct team *team, const struct kernel *kernel);

/* ---- Operands ---- */

/* Marks what a GPU's compiler must compile too. */
#ifndef ALSO_ON_DEVICE
#define ALSO_ON_DEVICE
#endif

/* The map s -> multiplier s + increment, modulo 2^64. */
struct jump {
    uint64_t multiplier, increment;
};

/* A matrix of the benchmark's random numbers, as a state for each column and a jump for each row.
 */
struct entries {
    const struct jump *row_jumps;
    const uint64_t *column_states;
    int64_t rows, columns;
};

ALSO_ON_DEVICE static inline double entry_value(struct jump row_jump, uint64_t column_state)
{
    uint64_t state = row_jump.multiplier * column_state + row_jump.increment;
    /* Both parts are exact, so their sum rounds as (double)state does, without its branch. */
    double high = (double)(int64_t)(state >> 11) * 0x1p-53;
    double low = (double)(int64_t)(state & 0x7ff) * 0x1p-64;
    return 0.5 - (high + low);
}

/* What the check needs of a matrix. The caller zeroes the three results. */
struct measures {
    const double *x;
    double *products;    /* A x */
    double *row_sums;    /* of magnitudes */
    double *column_sums; /* of magnitudes */
};

/* A row of the local matrix if it is not negative, or else row ~index of the staged rows. */
typedef int64_t row_index;
#define NO_ROW INT64_MIN

/* A row of U12 is read from `source`, which then takes the contents of `refill`, if any. */
struct row_move {
    row_index source, refill;
};

/* One panel applied to some columns: swap; U12 = L11 \ A12; A22 -= L21 U12. */
struct update {
    struct view a;                /* those columns of all local rows */
    struct view staged;           /* those columns of the rows that other ranks sent */
    const struct row_move *moves; /* one for each row of U12 */
    struct tiles l11, l21;        /* L21 matches the last rows of `a` */
    bool keeps_u;                 /* U12 belongs just above them */
    int64_t panel;                /* as it was published */
    const double *weights;        /* by column; or NULL */
    struct weighed *u_sums;       /* then U12 w, zeroed by the caller */
};

/* sums = A w. The caller zeroes them. */
struct weighing {
    struct view a;
    const double *weights;
    const int64_t *firsts; /* the column at which each row begins; NULL for whole rows */
    struct weighed *sums;
};

/* products = L x, as in struct kernel, from the device's copy of L. The caller zeroes them. */
struct panel_weighing {
    struct tiles l;
    const struct weighed_pair *x;
    struct weighed_pair *products;
    int64_t panel; /* as it was published */
};

/* staged(i, :) = a(rows[i], :) for each i whose rows[i] is not NO_ROW. */
struct gathering {
    struct view a, staged;
    const row_index *rows;
    int64_t panel; /* as it was published */
};

/* P A = L U for a whole panel. L11 and U11 also replace the top of `a`. */
struct factorisation {
    struct view a;
    struct tiles l11, l21;
    int64_t *pivots;  /* rows of `a`, counted from 1 */
    double *diagonal; /* of U11 */
    bool fetches;     /* L is needed on the host as well */
};

/* ---- The table ---- */

/* Queued operations each take a slot, which is free again once `finished` says so; their operands
 * must last until then. They run in any order, or at once. Slot 0 is urgent and overtakes. */
enum { URGENT_SLOT = 0, SLOTS = 5 };

/* The most that a device will be asked for. */
struct device_shape {
    int threads;
    int64_t rows, panel_columns, update_columns;
    int64_t columns, panels;
    bool factorises; /* it has whole panels */
    struct gpu_method gpu;
};

struct device;

/* What a device adds when its memory is not the host's. Each operand in host memory, but for those
 * of `generate`, `measure` and `copy`, must lie in the one range that the device mirrors. */
struct offload {
    /* The most entries that one operand of the vendor's libraries may span. Other operations are
     * cut to fit, but `factorise` takes no larger panel. */
    int64_t largest_operand;

    /* Gives host memory a twin on the device, and pins it if it can; false if memory ran out. */
    bool (*mirror)(struct device *device, void *memory, int64_t bytes);
    void (*unmirror)(struct device *device);

    /* Starts to copy a panel and its row plan to their twin. `panel` is below shape.panels; the
     * operations that name it wait for the copy, and one of them must follow unless bytes is 0. */
    void (*publish)(struct device *device, int64_t panel, const void *memory, int64_t bytes);

    /* Queued. `fetch` is load_tiles from the device. `factorise` leaves L in its twin. */
    void (*fetch)(struct device *device, int slot, struct view from, struct tiles to);
    void (*factorise)(struct device *device, int slot, struct factorisation panel);

    /* Immediate: U x = y, for the upper triangle of a square part of the matrix. */
    void (*solve_upper)(struct device *device, struct view u, const double *y, double *x);

    /* What is watched between these two: the sensors, and the device's time by phase. */
    void (*watch_begin)(struct device *device);
    void (*watch_end)(struct device *device, struct rank_record *record);

    /* The sustained rate of the vendor's DGEMM, or NaN. The first call measures it, and needs the
     * device's memory to be free. */
    double (*peak_gflops)(void);

    /* The same while the device is hot from a solve, whose matrix it overwrites. */
    void (*repeat_peak)(struct view matrix, int64_t nb, struct gpu_record *record);
};

/* Views of the matrix point into the device's memory, which only these operations may read or
 * write. Everything else, panels included, is in host memory. */
struct backend {
    /* Loads what it needs; may be called again. */
    bool (*prepare)(int threads, struct error *error);

    /* Pure: how many columns an update should cover, and the memory that a device allocates. */
    int64_t (*update_columns)(int threads, const struct gpu_method *gpu);
    int64_t (*device_bytes)(struct device_shape shape);
    int64_t column_unit; /* updates are best cut at multiples of this */

    const struct offload *offload; /* NULL if the device is the host's own threads */

    /* NULL if memory ran out. */
    struct device *(*open)(struct team *team, enum isa isa, struct device_shape shape);
    void (*close)(struct device *device);
    const char *(*kernel_name)(const struct device *device);

    /* May be NULL. Once a trial has the rest of its memory: secures what a library would allocate
     * during the solve. Returns the bytes that were refused, or 0. */
    int64_t (*reserve)(struct team *team);

    /* Device memory; NULL if there is none. */
    void *(*allocate)(int64_t bytes);
    void (*release)(void *memory, int64_t bytes);

    /* Queued. */
    void (*generate)(struct device *device, int slot, struct entries entries, struct view a);
    void (*measure)(struct device *device, int slot, struct entries entries, struct measures sums);
    void (*gather)(struct device *device, int slot, struct gathering gathering);
    void (*update)(struct device *device, int slot, struct update update);
    void (*subtract_product)(struct device *device, int slot, struct view a, const double *x,
                             double *y);
    void (*weigh)(struct device *device, int slot, struct weighing weighing);
    void (*weigh_panel)(struct device *device, int slot, struct panel_weighing weighing);
    bool (*finished)(struct device *device, int slot);

    /* May be NULL. From now on, queued operations finish at once with nothing done. */
    void (*abandon)(struct device *device);

    /* Lends the leader to the queue for a short time; false if there was nothing for it to do. */
    bool (*help)(struct device *device);

    /* Immediate; either view may be on the device or on the host. */
    void (*copy)(struct device *device, struct view from, struct view to);

    /* Pure: the form in which this back end wants its panels. */
    struct tiles (*lay_out)(double *data, int64_t rows, int64_t columns);

    /* Immediate, for any thread, as in struct kernel. With no `offload`, `from` may be part of
     * the matrix. */
    void (*load_tiles)(const struct device *device, struct view from, struct tiles to);
    struct candidate (*eliminate)(const struct device *device, struct tiles a,
                                  const struct elimination *step);
    void (*finish_rows)(const struct device *device, struct view a, struct span rows,
                        struct span columns, int64_t from);
    void (*weigh_on_host)(const struct device *device, struct view a, const double *weights,
                          struct weighed *sums);
};

/* Not for BACKEND_AUTO. */
const struct backend *backend_for(enum backend_kind kind);

/* The BLAS's own account of itself, or NULL if it gives none or none has been loaded. */
const char *blas_description(void);

/* The file that its DGEMM came from, or NULL if none has been loaded. */
const char *blas_file(void);

/* The level of the kernel that it chose, and its name for it or ""; ISA_UNKNOWN if it is silent. */
enum isa blas_level(const char **kernel);

/* Before the blas back end is first prepared: the library to load in place of the build's own. */
void blas_choose(const char *library);

/* Before any BLAS is in the process: holds it to a ceiling that this processor has. */
void blas_hold(enum isa ceiling);

/* Once it is loaded. False if the user's own setting chose a kernel above the ceiling. */
bool blas_read_ceiling(struct layer_record *layer, struct error *error);

/* ---- GPUs. The cuda back end works on the one that this process has taken. ---- */

enum { MOST_GPUS = 32 };

/* The GPUs that one rank can see, in CUDA's order. Plain data. */
struct gpu_offer {
    int count;
    bool emulation_overridden; /* the environment asked cuBLAS to emulate FP64 */
    struct offered_gpu {
        struct gpu_identity identity;
        double nominal_gflops;  /* in FP64, from its data sheet's figures */
        bool busy;              /* some process computes on it */
        enum nearness nearness; /* to the rank's CPUs; left for the caller to fill in */
    } gpus[MOST_GPUS];
};

/* Loads the cuda module from beside the executable. False, with the cause, if there is no GPU. It
 * starts nothing on any of them. */
bool gpu_survey(struct gpu_offer *offer, struct error *error);

/* Pure: for each rank of a host, an index into its offer. A rank shares a GPU only if all that it
 * can see are taken, and otherwise prefers one that is near, and then one that is not busy. */
void gpu_assign(const struct gpu_offer *offers, int ranks, int *choices);

/* What a GPU needs of the layers above. */
struct gpu_hooks {
    /* On the team's leader. `abandon` ends the job, after a CUDA call has failed. `await` polls
     * until `done`, and attends to the other ranks and the watchdog meanwhile. */
    void (*abandon)(const struct error *cause);
    void (*warn)(const struct error *warning);
    void (*await)(bool (*done)(void *context), void *context);

    /* On any thread. `leave` ends the process, while the leader is stuck in a CUDA call. */
    bool (*is_stopping)(void);
    void (*leave)(const struct error *cause);
};

struct gpu_claim {
    int index;
    bool shared; /* with other ranks */
    struct gpu_hooks hooks;
};

/* Once, after a survey. False if the GPU cannot be used. */
bool gpu_take(struct gpu_claim claim, struct error *error);

/* Of the GPU that was taken: the memory that trials may have now. */
int64_t gpu_free_bytes(void);

/* The driver, the libraries and their arithmetic, or NULL if no GPU has been taken. */
const char *gpu_description(void);

#endif
