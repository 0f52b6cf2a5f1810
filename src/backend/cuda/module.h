/* The cuda module's own parts. Only the team's leader calls CUDA.
 *
 * A row-major matrix is its own transpose to cuBLAS, and panels are column-major. */
#ifndef SHAKEDOWN_BACKEND_CUDA_MODULE_H
#define SHAKEDOWN_BACKEND_CUDA_MODULE_H

#include "../gpu/contract.h"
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

/* `call` may be the whole text of one. */
bool succeeded(const char *fault, const char *call, struct text *error);
void insist(const char *fault, const char *call);

/* For any call of the three libraries: TRY says whether it succeeded, and MUST ends the job. */
#define TRY(call, error) succeeded(FAULT_OF(call), #call, error)
#define MUST(call) insist(FAULT_OF(call), #call)

/* ---- wait.c: waiting for a GPU that may have hung ---- */

/* Every call into the libraries goes through this, which yields its status. */
#define WATCHED(call) (call_begins(#call), call_ends(call))
void call_begins(const char *call);
int call_ends(int status);

/* Starts the thread that ends the process if a call does not return after a request to stop. */
void watch_calls(void);

/* Ends the job if the GPU has finished nothing for long after a request to stop. */
bool is_complete(cudaEvent_t event);

/* Until what is now in the stream has been done. Other operations may be queued meanwhile. */
void await_stream(cudaStream_t stream);

/* ---- context.c: the GPU that this process has taken ---- */

/* cuBLAS drops a handle's workspace when its stream changes, so each stream has its own. */
struct lane {
    cudaStream_t stream;
    cublasHandle_t blas;
    int number; /* below LANES */
};
enum { LANES = SLOTS + MAX_GEMM_STREAMS + 1 };

struct gpu {
    struct gpu_claim claim;
    struct gpu_identity identity;
    /* Each slot's short operations overtake the bulk lanes, which run one DGEMM after another. */
    union {
        struct {
            struct lane slots[SLOTS], bulk[MAX_GEMM_STREAMS], uploads;
        };
        struct lane lanes[LANES];
    };
    cudaEvent_t awaited;
    cusolverDnHandle_t solver; /* on the urgent slot's stream */
    cusolverDnParams_t solver_options;
    const struct offload *offload;
};
extern struct gpu gpu;

bool cuda_survey(struct gpu_offer *offer, struct text *error);
bool cuda_take(struct gpu_claim claim, struct text *error);
int64_t cuda_free_bytes(void);
const char *cuda_description(void);

/* ---- device.c: the state of one trial ---- */

struct buffer {
    void *memory;
    size_t bytes;
};

struct slot {
    bool busy;
    cudaEvent_t prepared, done;
    double *u; /* room for U12 */
};

struct published_panel {
    cudaEvent_t uploaded, inverted;
    bool has_inverses; /* they are made, or on their way */
    double *inverses;
};

struct device {
    struct device_shape shape;
    double *memory, *vectors; /* the slots' and the vectors; see gpu.h */
    struct slot slots[SLOTS];
    struct published_panel *panels;
    char *mirrored, *twin;
    bool pinned;
    bool *marks; /* by staged row */

    int *solver_info;
    struct buffer workspace, host_workspace;

    struct timer *timer; /* NULL outside the timed solve */
};

struct device *cuda_open(struct team *team, enum isa isa, struct device_shape shape);
void cuda_close(struct device *device);
void *cuda_allocate(int64_t bytes);
void cuda_release(void *memory, int64_t bytes);
bool cuda_mirror(struct device *device, void *memory, int64_t bytes);
void cuda_unmirror(struct device *device);

static inline void *twin_of(const struct device *device, const void *host)
{
    return device->twin + ((const char *)host - device->mirrored);
}

static inline struct view twin_view(const struct device *device, struct view host)
{
    host.data = twin_of(device, host.data);
    return host;
}

/* The slot is taken until what is now in the lane has been done. */
void occupy(struct device *device, int slot, struct lane lane);
bool cuda_finished(struct device *device, int slot);

/* ---- timer.c ---- */

/* Blocks until `end` is complete. */
double seconds_between(cudaEvent_t start, cudaEvent_t end);

/* What is queued in the lane from now on, or what the host does, is this part, or PART_NONE. */
void mark(const struct device *device, struct lane lane, enum gpu_part part);
void mark_host(const struct device *device, enum gpu_part part);
void cuda_watch_begin(struct device *device);
void cuda_watch_end(struct device *device, struct rank_record *record);

/* ---- enqueue.c: each adds to a stream, and does nothing if its operands are empty ---- */

/* How many rows of a matrix with this stride one call of cuBLAS may be given. */
int64_t band_rows(int64_t stride);

/* The `width` indices from `begin` on, or those of them that lie before `end`. */
static inline struct span band(int64_t begin, int64_t width, int64_t end)
{
    return span(begin, min64(begin + width, end));
}

void enqueue_task(cudaStream_t stream, struct task task);
void enqueue_bytes(cudaStream_t stream, const void *from, void *to, int64_t bytes);
/* Between the host and the device. */
void enqueue_copy(cudaStream_t stream, struct view from, struct view to);
void enqueue_transpose(struct lane lane, struct view from, struct view to);

/* C = alpha L U + beta C, given the transpose of L. */
struct product {
    double alpha;
    struct view lt, u;
    double beta;
    struct view c;
};

static inline struct product part_of(struct product whole, struct span rows, struct span columns)
{
    struct span depth = span(0, whole.u.rows);
    return (struct product){whole.alpha, block(whole.lt, depth, rows),
                            block(whole.u, depth, columns), whole.beta,
                            block(whole.c, rows, columns)};
}

/* Also does nothing if L has no columns. */
void enqueue_product(struct lane lane, struct product product);

/* The same, in the even sizes that cuBLAS's fastest kernels want, unless the user says not to. */
void enqueue_aligned_product(const struct device *device, struct lane lane, struct product product);

/* A panel's memory as a row-major matrix. */
static inline struct view transposed(struct packed_panel a)
{
    return (struct view){a.data, a.columns, a.rows, a.column_stride};
}

/* ---- The other entries of the two tables ---- */

/* entries.c */
void cuda_generate(struct device *device, int slot, struct entries entries, struct view a);
void cuda_residual_sums(struct device *device, int slot, struct entries entries,
                        struct residual_sums sums);

/* update.c */
void cuda_upload_panel(struct device *device, int64_t panel, const void *memory, int64_t bytes);
void wait_for_panel(const struct device *device, cudaStream_t stream, int64_t panel);
void cuda_gather(struct device *device, int slot, struct gathering gathering);
void cuda_update(struct device *device, int slot, struct update update);

/* trsm.c: U12 = L11 \ A12, in a slot's lane and memory. The caller queues the first, puts A12
 * where the second says, and queues the third, which leaves U12 at slot->u. */
void enqueue_inversion(struct device *device, int slot, const struct update *update);
struct view a12_of(const struct device *device, int slot, const struct update *update);
struct view enqueue_u12(const struct device *device, int slot, const struct update *update);

/* panel.c */
bool reserve_workspace(struct device *device, struct view panel_transposed);
void cuda_getrf(struct device *device, int slot, struct getrf_args panel);
void cuda_fetch(struct device *device, int slot, struct view from, struct packed_panel to);
void cuda_copy(struct device *device, struct view from, struct view to);

/* substitute.c */
void cuda_gemv(struct device *device, int slot, struct view a, const double *x, double *y);
void cuda_trsv(struct device *device, struct view u, const double *y, double *x);

/* weigh.c */
void enqueue_weighing(const struct device *device, struct lane lane,
                      struct checksum_args checksum_args);
void cuda_checksum_rows(struct device *device, int slot, struct checksum_args checksum_args);
void cuda_checksum_panel(struct device *device, int slot, struct panel_checksum_args checksum_args);

/* peak.c */
double cuda_peak_gflops(void);
void cuda_repeat_peak(struct view matrix, int64_t nb, struct gpu_record *record);

#endif
