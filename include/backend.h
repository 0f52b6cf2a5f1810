/* One table of operations for each back end. Nothing here calls MPI. */
#ifndef SHAKEDOWN_BACKEND_H
#define SHAKEDOWN_BACKEND_H

#include "backend/operands.h"
#include "team.h"

/* Queued operations each take a slot, which is free again once `finished` says so; their operands
 * must last until then. They run in any order, or at once. Slot 0 is urgent and overtakes. */
enum { LOOKAHEAD_SLOT = 0, SLOTS = 5 };

/* The most that a device will be asked for. */
struct device_shape {
    int threads;
    int64_t rows, panel_columns, update_columns;
    int64_t columns, panels;
    bool factorises; /* it has whole panels */
    struct gpu_method gpu;
};

struct device;
struct gpu_record;
struct rank_record;

/* What a device adds when its memory is not the host's. Each operand in host memory, but for those
 * of `generate`, `measure` and `copy`, must lie in the one range that the device mirrors. */
struct offload {
    /* The most entries that one operand of the vendor's libraries may span. Other operations are
     * cut to fit, but `factorise` takes no larger panel. */
    int64_t largest_operand;

    /* Starts to copy a panel and its row plan to their twin. `panel` is below shape.panels; the
     * operations that name it wait for the copy, and one of them must follow unless bytes is 0. */
    void (*upload_panel)(struct device *device, int64_t panel, const void *memory, int64_t bytes);

    /* Queued. `fetch` is pack_panel from the device. `factorise` leaves L in its twin. */
    void (*fetch)(struct device *device, int slot, struct view from, struct packed_panel to);
    void (*getrf)(struct device *device, int slot, struct getrf_args panel);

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
    bool (*prepare)(int threads, struct text *error);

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

    /* Gives host memory a twin on the device, and pins it if it can; false if memory ran out. */
    bool (*mirror)(struct device *device, void *memory, int64_t bytes);
    void (*unmirror)(struct device *device);

    /* Queued. */
    void (*generate)(struct device *device, int slot, struct entries entries, struct view a);
    void (*residual_sums)(struct device *device, int slot, struct entries entries,
                          struct residual_sums sums);
    void (*gather)(struct device *device, int slot, struct gathering gathering);
    void (*update)(struct device *device, int slot, struct update update);
    void (*gemv)(struct device *device, int slot, struct view a, const double *x, double *y);
    void (*checksum_rows)(struct device *device, int slot, struct checksum_args checksum_args);
    void (*checksum_panel)(struct device *device, int slot,
                           struct panel_checksum_args checksum_args);
    bool (*finished)(struct device *device, int slot);

    /* May be NULL. From now on, queued operations finish at once with nothing done. */
    bool (*abandon)(struct device *device);

    /* Lends the leader to the queue for a short time; false if there was nothing for it to do. */
    bool (*help)(struct device *device);

    /* Immediate; either view may be on the device or on the host. */
    void (*copy)(struct device *device, struct view from, struct view to);

    /* Pure: the form in which this back end wants its panels. */
    struct packed_panel (*lay_out)(double *data, int64_t rows, int64_t columns);

    void (*trsv)(struct device *device, struct view u, const double *y, double *x);
    const struct kernel *(*host_kernel)(enum isa isa);
};

/* Not for BACKEND_AUTO. */
const struct backend *backend_for(enum backend_kind kind);

#endif
