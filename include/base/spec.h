/* What a trial is asked to do. It comes with base.h. */
#ifndef SHAKEDOWN_BASE_SPEC_H
#define SHAKEDOWN_BASE_SPEC_H

#include <stdbool.h>
#include <stdint.h>

/* The instruction sets, narrowest first. All architectures share one order, since ranks and files
 * may mix them. A processor can run each level up to its widest for which kernel_for has a kernel.
 * Only the levels of x86-64, from ISA_SSE42 up, can be a ceiling. */
enum isa { ISA_UNKNOWN = -1, ISA_C, ISA_NEON, ISA_SSE42, ISA_AVX, ISA_AVX2, ISA_AVX512, ISA_COUNT };
extern const char *const isa_names[ISA_COUNT];

/* No process can be held to plain C, so as a ceiling that value stands for "auto": no ceiling. */
#define NO_CEILING ISA_C
const char *ceiling_name(enum isa ceiling);

enum backend_kind { BACKEND_AUTO, BACKEND_NATIVE, BACKEND_BLAS, BACKEND_CUDA, BACKEND_COUNT };
extern const char *const backend_names[BACKEND_COUNT];

/* The precision in which the update multiplies. All but FP64 are the mixed-precision benchmark,
 * HPL-MxP, which stores and sums in FP32. */
enum precision { PRECISION_FP64, PRECISION_FP32, PRECISION_BF16, PRECISION_FP16, PRECISION_COUNT };
extern const char *const precision_names[PRECISION_COUNT];

/* The transport between ranks of one host. Those before SHM_CHOICES can be asked for. In a record,
 * SHM_AUTO is unknown, SHM_NONE that no ranks share a host, and SHM_MIXED that hosts differ. */
enum shm {
    SHM_AUTO,
    SHM_COPY,
    SHM_CMA,
    SHM_XPMEM,
    SHM_KNEM,
    SHM_WINDOW,
    SHM_OFF,
    SHM_CHOICES,
    SHM_NONE = SHM_CHOICES,
    SHM_MIXED,
    SHM_COUNT
};
extern const char *const shm_names[SHM_COUNT];

/* These four have the values that HPL.dat gives them. */
enum mapping { MAP_ROW_MAJOR, MAP_COLUMN_MAJOR };
enum order { ORDER_LEFT, ORDER_CROUT, ORDER_RIGHT };
enum swap { SWAP_BINARY_EXCHANGE, SWAP_SPREAD_ROLL, SWAP_MIXED };
enum broadcast {
    BROADCAST_RING,
    BROADCAST_RING_MODIFIED,
    BROADCAST_TWO_RINGS,
    BROADCAST_TWO_RINGS_MODIFIED,
    BROADCAST_LONG,
    BROADCAST_LONG_MODIFIED
};

struct variant {
    enum mapping mapping;
    int64_t depth;
    enum broadcast broadcast;
    enum order rfact, pfact;
    int64_t ndiv, nbmin;
    enum swap swap;
    int64_t swap_threshold;
};

/* Who factorises a panel on the cuda back end. */
enum gpu_panel {
    GPU_PANEL_AUTO,
    GPU_PANEL_CUSOLVER,
    GPU_PANEL_DEVICE,
    GPU_PANEL_HOST,
    GPU_PANEL_COUNT
};
extern const char *const gpu_panel_names[GPU_PANEL_COUNT];

/* Whether MPI is given a GPU's memory, or a copy of it on the host. A trial takes `auto` to mean
 * `staged`, so a launch sets `direct` once it has chosen that. */
enum gpu_transfer {
    GPU_TRANSFER_AUTO,
    GPU_TRANSFER_DIRECT,
    GPU_TRANSFER_STAGED,
    GPU_TRANSFER_COUNT
};
extern const char *const gpu_transfer_names[GPU_TRANSFER_COUNT];

enum gpu_setting {
    GPU_INVERSE, /* the width of L11's inverted diagonal blocks; 0 leaves U12 to trsm */
    GPU_TAIL,    /* panels narrow once each rank has a square of this order left */
    GPU_NARROW,  /* to this width */
    GPU_PIECE,   /* the columns in a piece of an update */
    GPU_STREAMS, /* how many take turns at the pieces' DGEMMs */
    GPU_ALIGN,   /* 1 gives an odd last row or column a DGEMM of its own */
    GPU_LEAF,    /* the widest leaf of the device's panel */
    GPU_CHUNK,   /* the bytes that a staged transfer copies and sends at a time */
    GPU_SETTING_COUNT
};
enum { MAX_GEMM_STREAMS = 2, MAX_LEAF = 32 };

struct gpu_setting_row {
    const char *name;
    int64_t usual, min, max;
};
extern const struct gpu_setting_row gpu_setting_rows[GPU_SETTING_COUNT];

/* What --gpu-panel, --gpu-transfer and --gpu-settings choose. */
struct gpu_method {
    enum gpu_panel panel;
    bool failed_panels[GPU_PANEL_COUNT]; /* at start-up, so `auto` passes over them */
    enum gpu_transfer transfer;
    int64_t settings[GPU_SETTING_COUNT];
};

struct gpu_method gpu_usual_method(void);

/* Whether the method allows that panel. The panel may still not suit the grid or the size. */
static inline bool gpu_allows_panel(const struct gpu_method *gpu, enum gpu_panel panel)
{
    return gpu->panel == GPU_PANEL_AUTO ? !gpu->failed_panels[panel] : gpu->panel == panel;
}

/* N, NB and every other whole number of a trial are at most this. */
#define MAX_VALUE INT64_C(100000000)

/* Plain data, so it can be sent between ranks. */
struct trial_spec {
    int64_t n, nb;
    int p, q;
    struct variant variant;
    enum backend_kind backend;
    enum isa ceiling;
    enum shm shm;
    enum isa shm_isa; /* of SHM_WINDOW's copies; ISA_UNKNOWN: that of the rank's kernel */
    double threshold; /* of the scaled residual; not above 0 turns the check off */
    bool guard;
    enum precision precision;
    struct gpu_method gpu;
};

static inline bool is_mixed(enum precision precision)
{
    return precision != PRECISION_FP64;
}

static inline bool has_16_bits(enum precision precision)
{
    return precision == PRECISION_FP16 || precision == PRECISION_BF16;
}

/* The size of one entry of the stored matrix. */
static inline int64_t entry_bytes(enum precision precision)
{
    return is_mixed(precision) ? sizeof(float) : sizeof(double);
}

/* Whether the window's copies are asked to be wider than the ceiling. */
static inline bool exceeds_ceiling(const struct trial_spec *spec)
{
    return spec->ceiling != NO_CEILING && spec->shm == SHM_WINDOW && spec->shm_isa > spec->ceiling;
}

/* The operations that the benchmark credits a solve of order n with. */
static inline double linpack_flops(int64_t n)
{
    return (2.0 / 3.0 * (double)n + 1.5) * (double)n * (double)n;
}

#endif
