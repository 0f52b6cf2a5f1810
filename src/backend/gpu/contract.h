/* Between the program and its cuda module. The module is loaded at run time, so that the program
 * starts on a host with no driver and no CUDA libraries. */
#ifndef SHAKEDOWN_BACKEND_GPU_CONTRACT_H
#define SHAKEDOWN_BACKEND_GPU_CONTRACT_H

#include "backend.h"
#include "backend/gpu.h"
#include "record.h"

/* The pure entries work from the start, and the others once a GPU has been taken. */
extern struct backend cuda_backend, cuda_backend_fp32;
extern struct offload cuda_offload, cuda_offload_fp32;

/* The functions are those of backend/gpu.h. The first two fields must never move, because a program
 * reads them from a module of any age. */
struct gpu_module {
    char version[32];
    size_t contract; /* GPU_CONTRACT */
    bool (*survey)(struct gpu_offer *offer, struct text *error);
    bool (*take)(struct gpu_claim claim, struct text *error);
    void (*fill_tables)(struct backend *backend, struct offload *offload);
    void (*fill_fp32_tables)(struct backend *backend, struct offload *offload);
    void (*tolerate_faults)(struct text *cause);
    int64_t (*free_bytes)(void);
    bool (*has_precision)(enum precision precision);
    const char *(*description)(void);
};

/* These tell a module from that of another build, even of the same version. The sizes do not show a
 * change in the order or the meaning of the tables' entries or operands. Raise the revision after
 * such a change. */
#define GPU_CONTRACT_SIZES                                                                         \
    (sizeof(struct gpu_module) + sizeof(struct backend) + sizeof(struct offload) +                 \
     sizeof(struct update) + sizeof(struct rank_record) + sizeof(struct gpu_offer) +               \
     sizeof(struct gpu_claim) + sizeof(struct device_shape))
#define GPU_CONTRACT_REVISION 5
#define GPU_CONTRACT ((size_t)GPU_CONTRACT_REVISION << 24 | GPU_CONTRACT_SIZES)

/* ---- What a device allocates ---- */

/* The stride of a slot's U12 is a whole number of the device's cache lines. */
static inline int64_t gpu_u_stride(int64_t columns)
{
    return round_up(columns, 128 / sizeof(scalar));
}

static inline int64_t gpu_matrix_bytes(int64_t rows, int64_t columns, size_t entry_size)
{
    return rows * gpu_u_stride(columns) * (int64_t)entry_size;
}

static inline int64_t gpu_inverse_width(struct device_shape shape)
{
    return min64(shape.gpu.settings[GPU_INVERSE], shape.panel_columns);
}

/* U12, and a block of rows more: a product with an inverse cannot be made in place. */
static inline int64_t gpu_u_bytes(struct device_shape shape)
{
    return gpu_matrix_bytes(shape.panel_columns + gpu_inverse_width(shape), shape.update_columns,
                            sizeof(scalar));
}

/* One panel's inverted diagonal blocks, each below the last. */
static inline int64_t gpu_inverse_bytes(struct device_shape shape)
{
    return gpu_matrix_bytes(shape.panel_columns, gpu_inverse_width(shape), sizeof(scalar));
}

/* The copies in 16 bits of a slot's U12 and of a panel, whose strides they keep. */
static inline int64_t gpu_rounded_u_bytes(struct device_shape shape)
{
    return has_16_bits(shape.precision)
               ? gpu_matrix_bytes(shape.panel_columns, shape.update_columns, sizeof(uint16_t))
               : 0;
}

static inline int64_t gpu_rounded_l_bytes(struct device_shape shape)
{
    int64_t stride = odd_stride(round_up(shape.panel_columns, MR) + shape.rows);
    return has_16_bits(shape.precision)
               ? gpu_matrix_bytes(shape.panel_columns, stride, sizeof(uint16_t))
               : 0;
}

/* With no pivoting, getrf has only the diagonal block. The solve for L21 then needs inverses of its
 * own, and room for as many columns of A21 as they are wide. */
static inline int64_t gpu_getrf_rows(struct device_shape shape)
{
    return is_mixed(shape.precision) ? shape.panel_columns : shape.rows;
}

static inline int64_t gpu_l21_room_bytes(struct device_shape shape)
{
    return shape.uses_getrf && is_mixed(shape.precision)
               ? gpu_inverse_bytes(shape) +
                     gpu_matrix_bytes(gpu_inverse_width(shape), shape.rows, sizeof(scalar))
               : 0;
}

/* So many threads share a row of the refinement's product, to fill a GPU that has few rows. */
enum { GPU_ROW_PARTS = 8 };

/* The generator's jumps, states and diagonal, and the vectors of the check or of that product. */
static inline int64_t gpu_vector_bytes(struct device_shape shape)
{
    int64_t for_each_row = is_mixed(shape.precision) ? 3 + 2 * GPU_ROW_PARTS : 4;
    return (for_each_row * shape.rows + 3 * shape.columns) * (int64_t)sizeof(double);
}

/* Through these the leaf kernel's blocks reach each other. */
enum { GPU_LEAF_BYTES = 2056 };

static inline int64_t gpu_own_bytes(struct device_shape shape)
{
    return SLOTS * (gpu_u_bytes(shape) + gpu_rounded_u_bytes(shape)) +
           shape.panels * (gpu_inverse_bytes(shape) + gpu_rounded_l_bytes(shape)) +
           gpu_l21_room_bytes(shape) + gpu_vector_bytes(shape);
}

/* ---- figures.c: these are pure, and are linked into the module too ---- */

/* As CUDA's attributes of a device give them. */
struct gpu_design {
    int major, minor; /* the compute capability */
    int multiprocessors, kilohertz;
    int fp32_over_fp64;
};

double gpu_nominal_gflops(struct gpu_design design);

/* A stretch of time in which one stream, or the host, was at one part. */
struct gpu_interval {
    enum gpu_part part;
    double begin, end;
};

/* If the time of any interval is unknown, so is every result. */
struct gpu_times gpu_times_of(const struct gpu_interval *intervals, int64_t count);

/* A phase is the sum of its parts' exposed seconds. */
void gpu_phase_seconds(const struct gpu_times *times, double seconds[PHASE_COUNT]);

#endif
