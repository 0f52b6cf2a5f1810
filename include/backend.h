/* The interface between the solver and the hardware that does its arithmetic. Each back end fills
 * one table of operations, and opens one `device` for each trial. A device is a GPU, or the rank's
 * own threads. Nothing here calls MPI. */
#ifndef SHAKEDOWN_BACKEND_H
#define SHAKEDOWN_BACKEND_H

#include "backend/operands.h"
#include "record/phase.h"
#include "team.h"

/* A queued operation takes one of the device's slots, which is free again once `finished` says so.
 * Its operands must last until then. Operations in different slots run in any order, or at once.
 * The one in LOOKAHEAD_SLOT overtakes those in the slots from TRAILING_SLOT on. */
enum { LOOKAHEAD_SLOT, TRAILING_SLOT, SLOTS = 5 };

/* The largest sizes that a trial will ask a device for. */
struct device_shape {
    int threads;
    int64_t rows, panel_columns, update_columns;
    int64_t columns, panels;
    bool uses_getrf, uses_panel_routines;
    struct gpu_method gpu;
    int hops; /* P + Q - 2: the most messages that follow each other in one step */
    int64_t n;
    enum precision precision; /* in which an update's gemm multiplies */
};

struct device;
struct gpu_record;
struct rank_record;

/* The operations that factorise a device_panel, in the order of their first use. All but
 * `candidate` are queued in LOOKAHEAD_SLOT, where they run in order. Only three leave the slot
 * busy, and the caller must wait for those: read_diagonal, a leaf that searches, and end. */
struct panel_routines {
    /* finished = home */
    void (*read_diagonal)(struct device *device, const struct device_panel *panel);
    /* Takes the panel's rows from `finished` and `below`. */
    void (*begin)(struct device *device, const struct device_panel *panel);
    /* As panel_trsm in struct kernel, on `finished`. */
    void (*trsm)(struct device *device, const struct device_panel *panel, struct span rows,
                 struct span columns, int64_t from);
    /* A(:, columns) -= A(:, done) U(done, columns) */
    void (*gemm)(struct device *device, const struct device_panel *panel, struct span done,
                 struct span columns);
    void (*leaf)(struct device *device, const struct device_panel *panel, struct leaf_args args);
    /* Returns the idamax of the last search, and copies that whole row to `entries`. If the search
     * found no nonzero entry, that is the diagonal row. */
    struct amax (*candidate)(struct device *device, const struct device_panel *panel,
                             double *entries);
    /* l11 = home = finished */
    void (*end)(struct device *device, const struct device_panel *panel);
};

/* The further operations of a device whose memory is not the host's. */
struct offload {
    /* The most entries that one operand of the vendor's libraries may span. Other operations are
     * cut to fit, but no larger panel is factorised on the device. */
    int64_t largest_operand;

    /* Starts to copy some of a panel's operands to the mirror. `panel` is a number below
     * shape.panels. Each operation that is given this number waits for the copy. Unless `bytes` is
     * 0, one such operation must follow. */
    void (*upload_panel)(struct device *device, int64_t panel, const void *memory, int64_t bytes);

    /* These are queued. `fetch` is pack_panel from the device to the host, and `store` copies a
     * panel from the host to the mirror. `unpack` copies it from there into the matrix. getrf
     * leaves L in the mirror. */
    void (*fetch)(struct device *device, int slot, struct view from, struct packed_panel to);
    void (*store)(struct device *device, int slot, struct packed_panel panel);
    void (*unpack)(struct device *device, int slot, struct packed_panel from, struct view to);
    void (*getrf)(struct device *device, int slot, struct getrf_args panel);
    const struct panel_routines *panel;

    /* Queued in LOOKAHEAD_SLOT, in place of the panel_routines from `begin` to `end`: getrf on the
     * diagonal block, and L21 = A21 / U11. The host's `finished` begins with U11's diagonal. */
    void (*getrf_unpivoted)(struct device *device, const struct device_panel *panel);

    /* The device's address for some mirrored memory. */
    void *(*mirror_of)(const struct device *device, const void *host);

    /* `stage` copies between host memory and its mirror. It and checksum_message take no slot. Each
     * queues an operation and returns a number above 0, which has_staged then takes. The operations
     * of one direction finish in order, and a checksum counts as an upload. */
    int64_t (*stage)(struct device *device, enum direction direction, void *memory, int64_t bytes,
                     enum traffic_kind kind);
    int64_t (*checksum_message)(struct device *device, struct message_checksum_args args);
    bool (*has_staged)(struct device *device, enum direction direction, int64_t number);

    /* Between these calls, the device's sensors are read and its time is divided into phases. */
    void (*watch_begin)(struct device *device);
    void (*watch_end)(struct device *device, struct rank_record *record);

    /* The flops of the updates that `finished` has seen end since the device was opened. */
    double (*update_flops)(const struct device *device);

    /* The GPU's latest readings. This calls no library, so it never waits. */
    struct gpu_live (*read_live)(const struct device *device);

    /* The sustained rate of the vendor's gemm in a precision of this scalar, or NaN. The first call
     * for each measures it, and needs the device's memory to be free. */
    double (*peak_gflops)(enum precision precision);

    /* Measures that rate again while the device is hot from a solve. It overwrites the matrix. */
    void (*repeat_peak)(struct view matrix, int64_t nb, enum precision precision,
                        struct gpu_record *record);
};

/* Views of the matrix point into the device's memory, which only these operations may read or
 * write. Every other operand has a host address. On a device with a mirror, L and the staged rows
 * are read and written only in the mirror of that address. */
struct backend {
    /* Loads the libraries that the back end needs. It may be called again. */
    bool (*prepare)(int threads, struct text *error);

    /* Whether its update can multiply in a precision of this scalar, at that level of the CPU. */
    bool (*multiplies_in)(enum precision precision, enum isa isa);

    /* Pure: how many columns an update should cover, and the memory that a device allocates. */
    int64_t (*update_columns)(int threads, const struct gpu_method *gpu);
    int64_t (*device_bytes)(struct device_shape shape);
    int64_t column_unit; /* updates are best cut at multiples of this */

    const struct offload *offload; /* NULL if the device is the host's own threads */

    /* `open` returns NULL if memory ran out. */
    struct device *(*open)(struct team *team, enum isa isa, struct device_shape shape);
    void (*close)(struct device *device);
    const char *(*kernel_name)(const struct device *device);

    /* Names the libraries, and every setting that must be equal for the same calls to give the same
     * bits. It returns "" if their manuals do not promise the same bits. This entry is NULL if the
     * back end calls no library. */
    struct text (*libraries)(void);

    /* Secures the memory that a library would allocate during the solve, once a trial has the rest
     * of its own. It returns the bytes that were refused, or 0. This entry may be NULL. */
    int64_t (*reserve)(struct team *team);

    /* These manage device memory. `allocate` returns NULL if there is too little. */
    void *(*allocate)(int64_t bytes);
    void (*release)(void *memory, int64_t bytes);

    /* Gives a range of host memory a mirror on the device, and pins it if it can; false if memory
     * ran out. Every host operand must lie in that range, except those of generate, residual_sums,
     * multiply and copy. A CPU back end has nothing to do here. */
    bool (*mirror)(struct device *device, void *memory, int64_t bytes);
    void (*unmirror)(struct device *device);

    /* These are queued. backend/operands.h gives their equations; gemv is y -= A x. */
    void (*generate)(struct device *device, int slot, struct entries entries, struct view a);
    void (*residual_sums)(struct device *device, int slot, struct entries entries,
                          struct residual_sums sums);
    /* For the refinement: as residual_sums, by the fastest means and in a fixed order. There are no
     * column_sums, and row_sums may be NULL. */
    void (*multiply)(struct device *device, int slot, struct entries entries,
                     struct residual_sums sums);
    void (*gather)(struct device *device, int slot, struct gather_args args);
    void (*update)(struct device *device, int slot, struct update update);
    void (*gemv)(struct device *device, int slot, struct view a, const scalar *x, scalar *y);
    void (*checksum_rows)(struct device *device, int slot, struct checksum_args args);
    void (*checksum_panel)(struct device *device, int slot, struct panel_checksum_args args);
    bool (*finished)(struct device *device, int slot);

    /* If it returns true, queued operations from now on finish at once with nothing done. */
    bool (*abandon)(struct device *device);

    /* Lends the leader to the queue for a short time; false if there was nothing for it to do. */
    bool (*help)(struct device *device);

    /* These finish before they return. Either view of `copy` may be on the device or on the host.
     * trsv solves T x = y for a triangle of a square part of the matrix. */
    void (*copy)(struct device *device, struct view from, struct view to);
    void (*trsv)(struct device *device, enum triangle triangle, struct view a, const scalar *y,
                 scalar *x);

    /* Pure: the form in which this back end wants its panels. The caller supplies the data. */
    struct packed_panel (*lay_out)(int64_t rows, int64_t columns);

    /* The routines with which the host's threads pack, factorise and checksum such a panel. */
    const struct kernel *(*host_kernel)(enum isa isa);
};

/* `kind` must not be BACKEND_AUTO. */
const struct backend *backend_for(enum backend_kind kind);

#endif
