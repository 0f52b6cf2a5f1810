/* What the files of gpu-probe share. Each probe_ function is one case, and prints its table. */
#ifndef SHAKEDOWN_RUN_GPU_PROBE_PROBE_H
#define SHAKEDOWN_RUN_GPU_PROBE_PROBE_H

#include "../gpu-tools.h"

#include <cublas_v2.h>
#include <math.h>

/* Sizes before they are shrunk. FULL_N is the order of a solve that fills an H100; with that stride
 * a column block spans just under 2^31 entries, as the solver's largest operands do. */
enum { SHORTEST_PANEL = 1 << 13, TALLEST_PANEL = 1 << 19 };
enum { BLOCK_COLUMNS = 8192, BLOCK_ROWS = 20480, FULL_N = 94208 };

/* The memory that is left to the libraries. */
enum { LIBRARY_BYTES = 512 << 20 };

/* ---- gpu.c ---- */

extern struct timed_stream panel_stream;                   /* of the highest priority */
extern struct timed_stream gemm_stream, other_gemm_stream; /* of the lowest */
extern cublasHandle_t blas, other_blas;                    /* on the two gemm streams */
extern double *random_numbers;                             /* on the device */

/* From now on, `shrunk` divides sizes by `divisor`. */
void open_gpu(int64_t divisor);
int64_t shrunk(int64_t size);

size_t bytes_of(int64_t doubles);
bool fits(int64_t doubles);

/* Fills device memory with random numbers, and waits for that. */
void fill(struct timed_stream timed, double *data, int64_t count);

struct timing {
    double seconds;      /* on the device */
    double host_seconds; /* until the call returned */
};

/* end_timing takes what start_timing returned, and waits for the stream. */
double start_timing(struct timed_stream timed);
struct timing end_timing(struct timed_stream timed, double began);

/* Prints one column of a table. */
void print_figure(double value);

/* ---- blas.c ---- */

/* C -= A B', called as in the update. */
struct product {
    int64_t m, n, k, ldc;
    double *a, *b, *c;
};

int64_t lda_of(struct product p);

/* The sizes of the update of one column block. */
struct product column_block(int64_t k);

/* All three operands are in one allocation, at `a`. Returns false if there is no room. */
bool open_product(struct product *p);
void enqueue_product(cublasHandle_t handle, struct product p);

/* The seconds of one product, in a run of at least `min_seconds` after about as long again. */
double product_seconds(struct product p, double min_seconds);

/* The seconds to solve X B' = A. It overwrites A. */
double trsm_seconds(struct product p);

/* Opens two products with k = NB. Returns the seconds of one, or 0 if there is no room. */
double open_pair(struct product pair[2], int64_t nb);

/* start_pairs queues both products `count` times, and returns once the first has begun.
 * pairs_seconds waits for the last. */
void start_pairs(const struct product pair[2], int64_t count);
double pairs_seconds(void);

void probe_dgemm(int64_t nb);
void probe_trsm(int64_t nb);

/* ---- getrf.c ---- */

/* Call this once, before open_panel. */
void open_panel_solver(void);

/* Returns why there can be no such panel, or NULL. */
const char *open_panel(struct getrf *panel, int64_t rows, int64_t nb);
void close_panel(const struct getrf *panel);

struct overlap {
    double alone_seconds;
    struct timing beside;
    double products_seconds, lost_seconds;
};

/* These factorise a random panel, on an idle GPU or beside products that take `each_seconds`. */
struct timing time_alone(const struct getrf *panel);
struct overlap time_beside(const struct getrf *panel, const struct product pair[2],
                           double each_seconds);

void probe_getrf(int64_t nb);
void probe_beside(int64_t nb);

/* ---- bus.c ---- */

/* The best of three copies. */
struct timing time_copy(void *to, const void *from, size_t bytes);
void probe_bus(int64_t nb);

/* ---- round_trip.c ---- */

/* A 1 x 1 product on the panel's stream, and the event that follows it. */
struct tiny_product {
    cublasHandle_t blas;
    struct product product;
    cudaEvent_t done;
};
struct tiny_product open_tiny(void);

/* The mean of many trips. Given an event, it counts only those that begin before that is complete.
 */
double trip_seconds(struct tiny_product tiny, cudaEvent_t before);
void probe_round_trip(int64_t nb);

/* ---- inputs.c ---- */

void probe_inputs(int64_t nb);

#endif
