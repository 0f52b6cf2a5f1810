/* The state of a solve, and the functions that the driver puts together. A panel is NB columns from
 * the diagonal down, or fewer in the tail. Step k is the application of panel k. The functions that
 * the driver calls do nothing if there is no panel k. */
#ifndef SHAKEDOWN_LU_SOLVER_H
#define SHAKEDOWN_LU_SOLVER_H

#include "base/arena.h"
#include "comm.h"
#include "lu.h"

/* ---- Panels ---- */

/* A panel travels as this header followed by L: the diagonal block, padded to a multiple of MR
 * rows, and then the process row's part of L21. */
struct panel_header {
    int64_t breakdown;    /* as in struct lu_result */
    int64_t pivot_rows[]; /* getrf's ipiv, as global rows counted from 0 */
};

/* Under the guard the pivots are repeated, and the panel's sums follow them. */
enum { GUARDED_PIVOT_COPIES = 3 };

/* How a panel's pivots move rows. The staged rows are those of U12 and then the rows that they
 * displace, both grouped by process row, counting from the one with the diagonal block. */
struct row_plan {
    struct row_move *moves;           /* for each row of U12 */
    row_index *gathered;              /* for each staged row: the local row to send, or NO_ROW */
    int64_t *u_cuts, *displaced_cuts; /* where each process row's group begins */
};

struct panel {
    int64_t step;
    bool ready; /* it has arrived, and its row plan is made */
    struct panel_header *header;
    struct prediction *sums; /* for the rows of L11 and then of L21 */
    struct packed_panel all, l11, l21;
    /* One broadcast has it all, unless L is on a device. Then the header and L have one each. */
    struct transfer broadcasts[2];
    struct row_plan plan;
};

/* The first `whole_blocks` panels are NB wide. Each later block has `parts` panels. */
struct panel_widths {
    int64_t whole_blocks, parts, tail_nb;
    int64_t count; /* of the whole matrix */
};

/* The steps that differ from one panel_method to another. */
struct panel_ops {
    /* For the process column that owns the panel, once its columns are up to date. It leaves the
     * header on the host, and L in the matrix's kind of memory. */
    void (*factor)(struct lu *lu, struct panel *panel);
    /* For every rank, before the steps of lu_warm_up. */
    void (*warm_up)(struct lu *lu);
};
extern const struct panel_ops panel_ops[PANEL_METHODS];

/* The steps that depend on whether L and the exchanged rows are in the host's memory or in a
 * device's. They are for every rank. */
struct exchange_ops {
    /* Starts the panel's broadcasts, once the owner has factorised it. */
    void (*broadcast)(struct lu *lu, struct panel *panel);
    /* Once the panel has arrived: gives its row plan to the device. */
    void (*upload_plan)(const struct lu *lu, const struct panel *panel);
    /* For the guard. fetch_l11 brings L11 to the host. sum_staged_rows sees to it that `sums` has
     * the checksums of the staged rows by the time the update ends. */
    void (*fetch_l11)(const struct lu *lu, const struct panel *panel);
    void (*sum_staged_rows)(const struct lu *lu, struct update *update, struct row_checksum *sums);
};
extern const struct exchange_ops host_exchange, device_exchange;

/* ---- Updates ---- */

/* A panel to apply to some local columns. */
struct update_request {
    int64_t step;
    struct span columns;
};

enum update_stage { BLOCK_FREE, BLOCK_GATHERING, BLOCK_EXCHANGING, BLOCK_UPDATING, BLOCK_SCANNING };

/* Some columns of a request, on their way through one of the device's slots. */
struct column_block {
    enum update_stage stage;
    struct update_request request;
    struct view staged;
    struct transfer u_rows, displaced_rows;
};

/* The next panel's columns are updated ahead of the trailing matrix. Each kind of update has its
 * own queue, whose column blocks take their slots in the same order on every rank. */
enum update_kind { LOOKAHEAD, TRAILING, UPDATE_KINDS };
enum { MAX_REQUESTS = 2 };
enum { MIN_COLUMN_BLOCKS = 3, MIN_BLOCK_WIDTH = 10 * MAX_NR };
struct update_queue {
    struct update_request requests[MAX_REQUESTS];
    int waiting;
    int64_t block_width; /* of the first request; 0 until it has begun */
    int64_t blocks_begun, blocks_exchanged;
};

/* Tags on the column communicator; those on the row communicator are all for panels. */
enum { DIAGONAL_TAG = FIRST_FREE_TAG, FIRST_SWAP_TAG };

struct lu {
    struct lu_shape shape;
    const struct grid *grid;
    const struct backend *backend;
    const struct panel_ops *panel_ops;
    const struct exchange_ops *exchange_ops;
    struct team *team;
    struct device *device;
    struct device_memory *device_memory; /* where L and the staged rows are; NULL on the host */
    struct view a;
    struct axis rows, columns;
    struct panel_widths widths;
    int64_t n, panel_count, depth; /* a halt lowers the count */
    struct span stretch;           /* the steps of one; {0, 0} in a whole solve */

    void *memory;
    struct panel *panels; /* depth + 1, used in turn */
    char *panel_memory;
    int64_t panels_begun, panels_sent; /* broadcasts still going on lie between these */
    struct update_queue queues[UPDATE_KINDS];
    struct column_block column_blocks[SLOTS];

    struct view diagonal; /* room for one diagonal block, on the host */
    /* These are for the pivot search: the two buffers of its allreduce, and each thread's
     * idamax. */
    struct pivot_candidate *pivot_candidates[2];
    struct amax *thread_amax;
    int64_t *plan_scratch;
    scalar *y, *x; /* by local row, and by local column */

    struct guard *guard; /* or NULL */
    bool dropped_work;   /* on this rank, after a signal */
    struct lu_observer observer;
    struct lu_result result;
};

static inline bool has_panel(const struct lu *lu, int64_t k)
{
    return k >= lu->stretch.begin && k < lu->panel_count;
}

/* The global columns of one of the matrix's blocks of NB. */
static inline struct span cyclic_block(const struct lu *lu, int64_t block)
{
    int64_t nb = lu->columns.nb;
    return span(min64(block * nb, lu->n), min64((block + 1) * nb, lu->n));
}

static inline int64_t block_of(const struct lu *lu, int64_t k)
{
    int64_t whole = lu->widths.whole_blocks;
    return k < whole ? k : whole + (k - whole) / lu->widths.parts;
}

/* The global columns of panel k, which are also the rows of its diagonal block. */
static inline struct span panel_columns(const struct lu *lu, int64_t k)
{
    const struct panel_widths *widths = &lu->widths;
    struct span block = cyclic_block(lu, block_of(lu, k));
    if (k < widths->whole_blocks)
        return block;
    int64_t begin = block.begin + (k - widths->whole_blocks) % widths->parts * widths->tail_nb;
    return span(min64(begin, block.end), min64(begin + widths->tail_nb, block.end));
}

/* The global columns to the right of panel k, with b. */
static inline struct span columns_after(const struct lu *lu, int64_t k)
{
    return span(panel_columns(lu, k).end, lu->n + 1);
}

/* The global columns that panel k is applied to. The DEPTH panels after a stretch update only each
 * other. */
static inline struct span updated_columns(const struct lu *lu, int64_t k)
{
    if (length(lu->stretch) == 0 || k < lu->stretch.end)
        return columns_after(lu, k);
    int64_t last = min64(lu->stretch.end + lu->depth, lu->panel_count) - 1;
    return span(panel_columns(lu, k).end, panel_columns(lu, last).end);
}

static inline struct panel *panel_of(const struct lu *lu, int64_t k)
{
    return &lu->panels[k % (lu->depth + 1)];
}

/* The process column that has panel k, or the process row that has its diagonal block. */
static inline int panel_owner(const struct lu *lu, struct axis axis, int64_t k)
{
    return (int)(block_of(lu, k) % axis.size);
}

/* My process row or column, counted from panel_owner. */
static inline int after_owner(const struct lu *lu, struct axis axis, int64_t k)
{
    return (axis.me + axis.size - panel_owner(lu, axis, k)) % axis.size;
}

/* ---- driver.c ---- */

/* One turn of the driver's loop. It begins panel k, and the update with panel k - depth. */
void factorise_step(struct lu *lu, int64_t k);

/* Waits for all of step k, and frees its panel. */
void update_end(struct lu *lu, int64_t k);

/* ---- memory.c ---- */

/* Points the panel of step k at its memory. */
void panel_lay_out(const struct lu *lu, int64_t k, struct panel *panel);
int64_t widest_column_block(const struct lu_shape *shape);

/* ---- panel_on_host.c and panel_on_device.c ---- */

/* Factorises a panel on at most `threads` threads. If `packed` is set, the rows below the diagonal
 * block are in panel->l21 already. */
void panel_getrf(struct lu *lu, struct panel *panel, int64_t threads, bool packed);
void panel_getrf_on_device(struct lu *lu, struct panel *panel);

/* ---- panel_bcast.c ---- */

void factor_and_send(struct lu *lu, int64_t k);
bool panel_bcast_advance(struct lu *lu);
void panel_bcast_await(struct lu *lu, int64_t k); /* until it has arrived and been passed on */
void panel_bcast_retire(struct lu *lu, int64_t k);

/* ---- update.c ---- */

/* Queues an update. It starts once its panel is here and earlier updates have left its columns. */
void update_begin(struct lu *lu, int64_t k, struct span columns, enum update_kind kind);
bool update_advance(struct lu *lu);

/* Waits until no update with a panel up to k is left on those columns. */
void update_await(struct lu *lu, int64_t k, struct span columns);

/* Exchanges rows of host memory as an update would, and waits for them. The look-ahead slot must be
 * free. */
void update_exchange(struct lu *lu, const struct panel *panel, struct view staged);

/* ---- row_plan.c, substitute.c and warm_up.c ---- */

void plan_rows(const struct lu *lu, struct panel *panel, const int64_t *pivot_rows);
void back_substitute(struct lu *lu);
void warm_up_own_panels(struct lu *lu);

/* ---- guard/: call guard_open and guard_collect_scan only when the guard is on. The other
 * functions do nothing when it is off. They are compiled only for FP64, and the FP32 solver calls
 * them with the guard off. ---- */

void guard_open(struct lu *lu);
void guard_begin(struct lu *lu);
void guard_check(struct lu *lu, int64_t k); /* each step in turn, once its updates are done */
void guard_end(struct lu *lu);

/* The owners of a panel call these before and after they factorise it. */
void guard_checksum_panel(struct lu *lu, const struct panel *panel);
void guard_attach_checksums(struct lu *lu, struct panel *panel);

/* The pivots of a panel that has arrived. Under the guard, they are the majority of its copies. */
const int64_t *guard_pivot_rows(const struct lu *lu, const struct panel *panel);

/* guard_update comes before a column block's arithmetic, and guard_queue_scan after it. If that
 * returns true, call guard_collect_scan once the slot is free again. */
void guard_update(struct lu *lu, int slot, struct update *update);
bool guard_queue_scan(struct lu *lu, int slot);
void guard_collect_scan(struct lu *lu, int slot);

/* Where the messages of step k record a wrong checksum, or NULL. */
struct checksum_error *guard_checksum_error(const struct lu *lu, int64_t k);

/* Adds to the guard's timer what it has spent amid other phases, and returns those seconds. */
double guard_timer_flush(struct lu *lu);

#endif
