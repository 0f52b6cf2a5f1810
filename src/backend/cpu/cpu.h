/* What the two CPU back ends share: a device that is the rank's own threads and memory. */
#ifndef SHAKEDOWN_BACKEND_CPU_CPU_H
#define SHAKEDOWN_BACKEND_CPU_CPU_H

#include "queue.h"

/* The operands of the operation in one slot. They are the context of its job. */
struct operation {
    struct device *device;
    scalar *scratch; /* room for U12 */
    union {
        struct update update;
        struct gather_args gather;
        struct checksum_args checksum_args;
        struct panel_checksum_args panel_checksum_args;
        struct {
            struct entries entries;
            struct view matrix;
            struct residual_sums sums;
        };
        struct {
            struct view a;
            const scalar *x;
            scalar *y;
        } gemv;
    };
};

struct device {
    struct team *team;
    struct queue *queue;
    const struct kernel *kernel;
    const struct kernel *gemm_kernel; /* the same, except in BF16 */
    struct device_shape shape;
    int64_t band_rows;
    scalar *scratch;
    struct operation operations[SLOTS];
};

/* Where U12 is kept while a strip is updated. A column takes micro_panel_rows(rows) scalars. */
scalar *cpu_scratch(const struct operation *operation, struct span columns);

/* laswp: carries out the update's row moves on some columns, and hands `take` each row of U12. */
void cpu_swap_rows(const struct operation *operation, struct span columns,
                   void (*take)(const scalar *from, struct strip u, int64_t row), struct strip u);

/* The place of U12 in those columns of the matrix. It has no data if another process row keeps
 * U12. */
struct view cpu_home_of_u(const struct update *update, struct span columns);

/* Any thread: adds a strip's part of a row of U12 to the update's sums. */
void cpu_add_u_sum(const struct update *update, int64_t row, struct row_checksum part);

/* A loop whose rows lie far apart in memory prefetches this many rows ahead. */
enum { ROWS_AHEAD = 2 };

static inline void prefetch_row(const scalar *row, int64_t columns)
{
    /* The processor's own prefetcher takes over in a longer run. */
    enum { MAX_COLUMNS = 64 * LINE_SCALARS };
    for (int64_t j = 0; j < min64(columns, MAX_COLUMNS); j += LINE_SCALARS)
        __builtin_prefetch(row + j);
}

static inline struct span rows_of_a22(const struct update *update)
{
    return span(update->a.rows - update->l21.rows, update->a.rows);
}

static inline struct packed_panel l21_beside(const struct update *update, struct span rows)
{
    int64_t first = rows_of_a22(update).begin;
    return packed_rows(update->l21, span(rows.begin - first, rows.end - first));
}

/* These count the time and flops of a strip's trsm and of a chunk's gemm, and return the time
 * now. */
static inline double time_trsm(const struct operation *operation, int thread, struct span columns,
                               double since)
{
    int64_t depth = operation->update.l11.rows;
    return team_timer_add_update(operation->device->team, thread, depth * depth * length(columns),
                                 since);
}

static inline double time_gemm(const struct operation *operation, int thread, struct span rows,
                               struct span columns, double since)
{
    int64_t flops = 2 * length(rows) * operation->update.l11.rows * length(columns);
    return team_timer_add_update(operation->device->team, thread, flops, since);
}

/* Entries of struct backend. Only the FP32 solver refines, and only the FP64 one has the guard. */
int64_t cpu_device_bytes(struct device_shape shape);
struct device *cpu_open(struct team *team, enum isa isa, struct device_shape shape);
void cpu_close(struct device *device);
bool cpu_mirror(struct device *device, void *memory, int64_t bytes);
void cpu_unmirror(struct device *device);
void cpu_generate(struct device *device, int slot, struct entries entries, struct view a);
void cpu_residual_sums(struct device *device, int slot, struct entries entries,
                       struct residual_sums sums);
void cpu_multiply(struct device *device, int slot, struct entries entries,
                  struct residual_sums sums);
void cpu_gather(struct device *device, int slot, struct gather_args gather);
void cpu_gemv(struct device *device, int slot, struct view a, const scalar *x, scalar *y);
bool cpu_finished(struct device *device, int slot);
bool cpu_abandon(struct device *device);
bool cpu_help(struct device *device);
void cpu_copy(struct device *device, struct view from, struct view to);
void cpu_trsv(struct device *device, enum triangle triangle, struct view a, const scalar *y,
              scalar *x);
void cpu_checksum_rows(struct device *device, int slot, struct checksum_args args);
void cpu_checksum_panel(struct device *device, int slot, struct panel_checksum_args args);

#define CPU_OPERATIONS                                                                             \
    .device_bytes = cpu_device_bytes, .column_unit = MAX_NR, .close = cpu_close,                   \
    .allocate = pages_allocate, .release = pages_free, .mirror = cpu_mirror,                       \
    .unmirror = cpu_unmirror, .generate = cpu_generate, .residual_sums = cpu_residual_sums,        \
    .gather = cpu_gather, .gemv = cpu_gemv, .finished = cpu_finished, .abandon = cpu_abandon,      \
    .help = cpu_help, .copy = cpu_copy, .trsv = cpu_trsv,                                          \
    .multiply = BY_SCALAR(NULL, cpu_multiply),                                                     \
    .checksum_rows = BY_SCALAR(cpu_checksum_rows, NULL),                                           \
    .checksum_panel = BY_SCALAR(cpu_checksum_panel, NULL)

extern const struct backend native_backend, blas_backend;

#endif
