/* The cuda module's own parts. Only the team's leader calls CUDA.
 *
 * The files that know the matrix's entries are compiled once for each scalar; module.mk lists
 * them. The others, and so the GPU's context, serve both builds.
 *
 * A row-major matrix is its own transpose to cuBLAS, and panels are column-major. */
#ifndef SHAKEDOWN_BACKEND_CUDA_MODULE_H
#define SHAKEDOWN_BACKEND_CUDA_MODULE_H

#include "../gpu/contract.h"
#include "leaf.h"
#include "tasks.h"

#include <cublas_v2.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>

/* ---- status.c ---- */

/* NULL for success. */
const char *runtime_fault(cudaError_t status);
const char *blas_fault(cublasStatus_t status);
const char *solver_fault(cusolverStatus_t status);

#define FAULT_OF(call)                                                                             \
    _Generic((call), cudaError_t                                                                   \
             : runtime_fault, cublasStatus_t                                                       \
             : blas_fault, cusolverStatus_t                                                        \
             : solver_fault)(WATCHED(call))

/* `call` is a function's name, or the whole text of a call to it. */
bool succeeded(const char *fault, const char *call, struct text *error);
void insist(const char *fault, const char *call);
void cuda_tolerate_faults(struct text *cause);

/* For any call of the three libraries: TRY says whether it succeeded, and MUST ends the job. */
#define TRY(call, error) succeeded(FAULT_OF(call), #call, error)
#define MUST(call) insist(FAULT_OF(call), #call)

/* MUST_BLAS(gemm, ...) calls cublasSgemm or cublasDgemm. */
#ifdef SINGLE_PRECISION
#define MUST_BLAS(routine, ...) MUST(cublasS##routine(__VA_ARGS__))
#else
#define MUST_BLAS(routine, ...) MUST(cublasD##routine(__VA_ARGS__))
#endif
#define CUDA_R_SCALAR BY_SCALAR(CUDA_R_64F, CUDA_R_32F)

/* ---- wait.c: waiting for a GPU that may have hung ---- */

/* Every call into the libraries goes through this, which yields its status. */
#define WATCHED(call) (call_begins(#call), call_ends(call))
void call_begins(const char *call);
int call_ends(int status);

/* Starts the thread that ends the process if a call does not return after a request to stop. */
void watch_calls(void);

/* Ends the job if the GPU has finished nothing for long after a request to stop. */
bool is_complete(cudaEvent_t event);

/* Waits until what is now in the stream has been done. Other operations may be queued meanwhile. */
void await_stream(cudaStream_t stream);

/* ---- context.c: the GPU that this process has taken ---- */

/* cuBLAS drops a handle's workspace when its stream changes, so each stream has its own. */
struct gpu_stream {
    cudaStream_t cuda;
    cublasHandle_t blas;
    int number; /* below STREAM_COUNT */
};
enum { STREAM_COUNT = SLOTS + MAX_GEMM_STREAMS + DIRECTIONS };

struct gpu {
    struct gpu_claim claim;
    struct gpu_identity identity;
    /* The gemm streams have the lowest priority, so that short operations overtake the DGEMMs. */
    union {
        struct {
            struct gpu_stream slot_streams[SLOTS], gemm_streams[MAX_GEMM_STREAMS];
            struct gpu_stream copy_streams[DIRECTIONS]; /* these have no handle */
        };
        struct gpu_stream streams[STREAM_COUNT];
    };
    cudaEvent_t awaited;
    cusolverDnHandle_t solver; /* on the look-ahead slot's stream */
    cusolverDnParams_t solver_options;
    _Atomic double mhz, watts; /* from the thread that samples NVML */
};
extern struct gpu gpu;

bool cuda_survey(struct gpu_offer *offer, struct text *error);
bool cuda_take(struct gpu_claim claim, struct text *error);
const char *cuda_description(void);
bool cuda_has_precision(enum precision precision);

/* ---- tables.c ---- */

extern const struct offload *own_offload;
void cuda_fill_tables(struct backend *backend, struct offload *offload);
void cuda_fill_tables_fp32(struct backend *backend, struct offload *offload);

/* ---- device.c and slots.c: the state of one trial ---- */

struct buffer {
    void *memory;
    size_t bytes;
};

struct gpu_slot {
    bool busy;
    cudaEvent_t prepared, done;
    scalar *u; /* room for U12 */
    uint16_t *rounded_u;
    double update_flops; /* of the update that is under way */
};

struct uploaded_panel {
    cudaEvent_t uploaded, inverted, rounded;
    bool has_inverses;    /* they are made, or on their way */
    int64_t rounded_rows; /* of L21, likewise */
    scalar *inverses;
    uint16_t *rounded_l;
};

enum { COPY_EVENTS = 16 };
struct copy_queue {
    cudaEvent_t events[COPY_EVENTS]; /* used in turn */
    int64_t begun, finished;
};

/* Host memory that the leaf kernel reads and writes itself, which saves two copies a column. */
struct mapped_rows {
    struct amax best;
    scalar entries[]; /* its candidate row, and then the pivot row */
};

struct device {
    double update_flops; /* of those that have finished */
    int updates_under_way;
    double update_seconds, updating_since; /* until the latest update ended, and from then on */
    struct device_shape shape;
    void *memory; /* one allocation, whose parts are sized in contract.h */
    scalar *l21_room;
    double *vectors;
    struct gpu_slot slots[SLOTS];
    struct uploaded_panel *panels;
    char *mirrored;
    struct buffer mirror;
    bool pinned;
    struct copy_queue copy_queues[DIRECTIONS];

    struct mapped_rows *mapped_rows;
    struct leaf_blocks *leaf_blocks;

    int *solver_info;
    struct buffer workspace, host_workspace;

    struct timer *timer; /* NULL outside the timed solve */
};

struct device *cuda_open(struct team *team, enum isa isa, struct device_shape shape);
void cuda_close(struct device *device);

/* The slot stays busy until what is now in the stream has been done. `occupy` also ends the part
 * that is being timed there. */
void occupy(struct device *device, int slot, struct gpu_stream stream);
void occupy_unmarked(struct device *device, int slot, struct gpu_stream stream);
bool cuda_finished(struct device *device, int slot);

/* Counts the update that is being queued in a slot, once it has finished. */
void count_update(struct device *device, int slot, double flops);
double cuda_update_flops(const struct device *device);
struct gpu_live cuda_read_live(const struct device *device);

/* ---- memory.c ---- */

int64_t cuda_free_bytes(void);

/* False if an allocation found too little memory. Any other failure ends the job. */
bool was_granted(cudaError_t status, const char *call);
void *cuda_allocate(int64_t bytes);
void cuda_release(void *memory, int64_t bytes);
bool cuda_mirror(struct device *device, void *memory, int64_t bytes);
void cuda_unmirror(struct device *device);

static inline void *mirror_of(const struct device *device, const void *host)
{
    return (char *)device->mirror.memory + ((const char *)host - device->mirrored);
}

static inline struct view mirror_view(const struct device *device, struct view host)
{
    host.data = mirror_of(device, host.data);
    return host;
}

/* ---- timer.c ---- */

/* Blocks until `end` is complete. */
double seconds_between(cudaEvent_t start, cudaEvent_t end);

/* From now on, the time of the stream, or of the host, counts for this part, or for PART_NONE. */
void mark(const struct device *device, struct gpu_stream stream, enum gpu_part part);
void mark_host(const struct device *device, enum gpu_part part);
void cuda_watch_begin(struct device *device);
void cuda_watch_end(struct device *device, struct rank_record *record);

/* ---- sensors.c ---- */

const char *sensors_driver_version(void);
bool sensors_see_processes(const char *pci);

/* Between these calls a thread reads the sensors ten times a second, without CUDA or MPI. */
void sensors_begin(const char *pci);
void sensors_end(struct gpu_record *record);

/* ---- enqueue.c: each adds to a stream, and does nothing if its operands are empty ---- */

/* How many rows of a matrix with this stride one call of cuBLAS may be given. */
int64_t band_rows(int64_t stride);

/* The `width` indices from `begin` on, or those of them that lie before `end`. */
static inline struct span band(int64_t begin, int64_t width, int64_t end)
{
    return span(begin, min64(begin + width, end));
}

void enqueue_task(cudaStream_t stream, struct gpu_task task);
void enqueue_bytes(cudaStream_t stream, const void *from, void *to, int64_t bytes);
/* enqueue_copy copies between the host and the device. enqueue_device_copy copies within the
 * device, and only the rows that both views have. */
void enqueue_copy(cudaStream_t stream, struct view from, struct view to);
void enqueue_device_copy(cudaStream_t stream, struct view from, struct view to);
void enqueue_transpose(struct gpu_stream stream, struct view from, struct view to);

/* A matrix times `scale`, in 16 bits and with the same stride. */
struct rounded {
    struct view original;
    uint16_t *copy;
    scalar scale;
};
void enqueue_rounding(cudaStream_t stream, enum precision precision, struct rounded matrix);

/* C = alpha L U + beta C, given the transpose of L. In a precision of 16 bits, `lt` and `u` are
 * parts of the two rounded matrices, whose copies are multiplied in their place. */
struct gemm_args {
    scalar alpha;
    struct view lt, u;
    scalar beta;
    struct view c;
    enum precision precision;
    struct rounded rounded_lt, rounded_u;
};

static inline struct gemm_args part_of(struct gemm_args product, struct span rows,
                                       struct span columns)
{
    struct span depth = span(0, product.u.rows);
    product.lt = block(product.lt, depth, rows);
    product.u = block(product.u, depth, columns);
    product.c = block(product.c, rows, columns);
    return product;
}

/* It also does nothing if L has no columns. */
void enqueue_product(struct gpu_stream stream, struct gemm_args product);

/* As enqueue_product, but in the sizes that cuBLAS's fastest kernels want, unless align=0. */
void enqueue_aligned_product(const struct device *device, struct gpu_stream stream,
                             struct gemm_args product);

/* ---- The other entries of the two tables ---- */

/* entries.c */
void cuda_generate(struct device *device, int slot, struct entries entries, struct view a);
void cuda_residual_sums(struct device *device, int slot, struct entries entries,
                        struct residual_sums sums);
void cuda_multiply(struct device *device, int slot, struct entries entries,
                   struct residual_sums sums);

/* update.c */
void cuda_upload_panel(struct device *device, int64_t panel, const void *memory, int64_t bytes);
void wait_for_panel(const struct device *device, cudaStream_t stream, int64_t panel);
void cuda_gather(struct device *device, int slot, struct gather_args args);
void cuda_update(struct device *device, int slot, struct update update);

/* trsm.c: L21 = A21 / U11, in the look-ahead slot's stream. It leaves L21 in the mirror. */
void enqueue_l21(const struct device *device, const struct device_panel *panel);

/* U12 = L11 \ A12, in a slot's stream and memory. The caller calls enqueue_inversion, puts
 * A12 at a12_of, and calls enqueue_u12, which leaves U12 at slot->u. */
void enqueue_inversion(struct device *device, int slot, const struct update *update);
struct view a12_of(const struct device *device, int slot, const struct update *update);
struct view enqueue_u12(const struct device *device, int slot, const struct update *update);

/* panel.c. unpadded_panel gives the mirror of L21, transposed, with room for a diagonal block
 * directly above it. */
struct view unpadded_panel(const struct device *device, struct packed_panel l21);
bool reserve_workspace(struct device *device, struct view panel_transposed);
void cuda_getrf(struct device *device, int slot, struct getrf_args panel);
void cuda_getrf_unpivoted(struct device *device, const struct device_panel *panel);
void cuda_unpack(struct device *device, int slot, struct packed_panel from, struct view to);
void cuda_fetch(struct device *device, int slot, struct view from, struct packed_panel to);
void cuda_store(struct device *device, int slot, struct packed_panel panel);
void cuda_copy(struct device *device, struct view from, struct view to);

/* leaf.c. Call close_leaves even if open_leaves finds too little memory. */
bool open_leaves(struct device *device);
void close_leaves(struct device *device);
extern const struct panel_routines cuda_panel_routines;

/* stage.c */
int64_t cuda_stage(struct device *device, enum direction direction, void *memory, int64_t bytes,
                   enum traffic_kind kind);
int64_t cuda_checksum_message(struct device *device, struct message_checksum_args args);
bool cuda_has_staged(struct device *device, enum direction direction, int64_t number);

/* substitute.c */
void cuda_gemv(struct device *device, int slot, struct view a, const scalar *x, scalar *y);
void cuda_trsv(struct device *device, enum triangle triangle, struct view a, const scalar *y,
               scalar *x);

/* checksum.c */
void enqueue_checksums(const struct device *device, struct gpu_stream stream,
                       struct checksum_args args);
void cuda_checksum_rows(struct device *device, int slot, struct checksum_args args);
void cuda_checksum_panel(struct device *device, int slot, struct panel_checksum_args args);

/* peak.c */
double cuda_peak_gflops(enum precision precision);
void cuda_repeat_peak(struct view matrix, int64_t nb, enum precision precision,
                      struct gpu_record *record);

#endif
