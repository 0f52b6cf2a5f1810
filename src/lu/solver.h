/* The state of a solve, and the steps that the driver puts together. A panel is a block of NB
 * columns from the diagonal down, or in the tail a part of one; steps with no such panel do
 * nothing. */
#ifndef SHAKEDOWN_LU_SOLVER_H
#define SHAKEDOWN_LU_SOLVER_H

#include "base/arena.h"
#include "comm.h"
#include "lu.h"

/* ---- Panels ---- */

/* A panel travels as this header followed by its tiles: the diagonal block, padded to whole tiles,
 * and then the process row's part of L21. */
struct panel_header {
    int64_t breakdown;    /* as in struct lu_result */
    int64_t pivot_rows[]; /* global */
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
    bool ready; /* it is here, and its row plan is made */
    struct panel_header *header;
    struct prediction *sums; /* for the rows of L11 and then of L21 */
    struct packed_panel all, l11, l21;
    struct transfer broadcast;
    struct row_plan plan;
};

/* The first `whole_blocks` panels are NB wide. Each later block has `parts` panels. */
struct panel_widths {
    int64_t whole_blocks, parts, tail_nb;
    int64_t count; /* of the whole matrix */
};

/* The steps that differ from one panel_method to another. */
struct panel_ops {
    /* For the process column that owns the panel, once its columns are up to date. */
    void (*factor)(struct lu *lu, struct panel *panel);
    /* For every rank, once the panel has arrived: makes it available to the device. */
    void (*upload)(const struct lu *lu, const struct panel *panel);
    /* For every rank, before the steps of lu_warm_up. */
    void (*warm_up)(struct lu *lu);
};
extern const struct panel_ops panel_ops[PANEL_METHODS];

/* ---- Updates ---- */

/* A panel to apply to some local columns. */
struct request {
    int64_t step;
    struct span columns;
};

enum piece_stage { PIECE_FREE, PIECE_GATHERING, PIECE_EXCHANGING, PIECE_UPDATING, PIECE_SWEEPING };

/* Part of a request, on its way through one of the device's slots. */
struct piece {
    enum piece_stage stage;
    struct request request;
    struct view staged;
    struct transfer u_rows, displaced_rows;
};

/* Requests wait here in order. Their pieces take the lane's slots in turn, on every rank alike. */
enum lane_kind { URGENT, BULK, LANES };
enum { LANE_REQUESTS = 2 };
enum { MIN_PIECES = 3, NARROWEST_PIECE = 10 * MAX_NR };
struct lane {
    struct request requests[LANE_REQUESTS];
    int waiting;
    int64_t piece_columns; /* of the first request; 0 until it has begun */
    int64_t pieces_begun;
};

/* Tags on the column communicator; those on the row communicator are all for panels. */
enum { DIAGONAL_TAG = FIRST_FREE_TAG, FIRST_PIECE_TAG };

struct lu {
    struct lu_shape shape;
    const struct grid *grid;
    const struct backend *backend;
    const struct panel_ops *panel_ops;
    struct team *team;
    struct device *device;
    struct view a;
    struct axis rows, columns;
    struct panel_widths widths;
    int64_t n, panel_count, depth; /* a halt lowers the count */

    void *memory;
    struct panel *panels; /* depth + 1, used in turn */
    char *panel_memory;
    int64_t panels_begun, panels_settled; /* broadcasts still going on lie between these */
    struct lane lanes[LANES];
    struct piece pieces[SLOTS];

    struct view diagonal; /* room for one diagonal block, on the host */
    struct pivot_candidate *ballots[2];
    struct amax *candidates; /* by thread */
    int64_t *plan_scratch;
    double *y, *x; /* by local row, and by local column */

    struct guard *guard; /* or NULL */
    bool dropped_work;   /* on this rank, after a signal */
    struct lu_observer observer;
    struct lu_result result;
};

static inline bool has_panel(const struct lu *lu, int64_t k)
{
    return k >= 0 && k < lu->panel_count;
}

/* Global. */
static inline struct span block_columns(const struct lu *lu, int64_t block)
{
    int64_t nb = lu->columns.nb;
    return span(min64(block * nb, lu->n), min64((block + 1) * nb, lu->n));
}

static inline int64_t block_of(const struct lu *lu, int64_t k)
{
    int64_t whole = lu->widths.whole_blocks;
    return k < whole ? k : whole + (k - whole) / lu->widths.parts;
}

/* Global. They are also the rows of its diagonal block. */
static inline struct span panel_columns(const struct lu *lu, int64_t k)
{
    const struct panel_widths *widths = &lu->widths;
    struct span block = block_columns(lu, block_of(lu, k));
    if (k < widths->whole_blocks)
        return block;
    int64_t begin = block.begin + (k - widths->whole_blocks) % widths->parts * widths->tail_nb;
    return span(min64(begin, block.end), min64(begin + widths->tail_nb, block.end));
}

/* Global, and with b. */
static inline struct span columns_after(const struct lu *lu, int64_t k)
{
    return span(panel_columns(lu, k).end, lu->n + 1);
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

/* My process row or column, counted from that one. */
static inline int after_owner(const struct lu *lu, struct axis axis, int64_t k)
{
    return (axis.me + axis.size - panel_owner(lu, axis, k)) % axis.size;
}

/* driver.c */
void update_end(struct lu *lu, int64_t k); /* waits for all of step k, and frees its panel */
struct progress_hooks progress_hooks_of(struct lu *lu); /* what goes on while the leader waits */

/* memory.c: points the panel of step k at its memory, and returns the bytes of its message. */
int64_t panel_lay_out(const struct lu *lu, int64_t k, struct panel *panel);
int64_t widest_piece(const struct lu_shape *shape);

/* panel.c: getrf on the first `threads` threads of the team, at most. If `packed` is set, the rows
 * below the diagonal block are in panel->l21 already. */
void panel_getrf(struct lu *lu, struct panel *panel, int64_t threads, bool packed);

/* warm_up.c */
void warm_up_own_panels(struct lu *lu);

/* relay.c */
void factor_and_send(struct lu *lu, int64_t k);
bool panel_bcast_advance(struct lu *lu);
void panel_bcast_await(struct lu *lu, int64_t k); /* until it has arrived and been passed on */
void panel_bcast_retire(struct lu *lu, int64_t k);

/* row_plan.c */
void plan_rows(const struct lu *lu, struct panel *panel, const int64_t *pivot_rows);

/* update.c: an update starts once its panel is here and earlier ones have left its columns. */
void update_begin(struct lu *lu, int64_t k, struct span columns, enum lane_kind kind);
bool update_advance(struct lu *lu);
/* Waits until no update with a panel up to k is left on those columns. */
void update_await(struct lu *lu, int64_t k, struct span columns);
/* While the urgent slot is free: exchanges rows as an update would, and waits for them. */
void update_exchange(struct lu *lu, const struct panel *panel, struct view staged);

/* substitute.c */
void back_substitute(struct lu *lu);

/* ---- The guard. With none, these do nothing; the first and guard_collect_piece need one. ---- */

void guard_open(struct lu *lu);
void guard_begin(struct lu *lu);
void guard_check(struct lu *lu, int64_t k); /* each step in turn, once its updates are done */
void guard_end(struct lu *lu);

/* Before and after a panel is factorised, and on every rank once it has arrived. */
void guard_weigh_panel(struct lu *lu, const struct panel *panel);
void guard_enclose(struct lu *lu, struct panel *panel);
const int64_t *guard_pivot_rows(const struct lu *lu, const struct panel *panel);

/* Before and after a piece's arithmetic. If the second queues a sweep, the third takes it in. */
void guard_update(struct lu *lu, int slot, struct update *update);
bool guard_sweep_piece(struct lu *lu, int slot);
void guard_collect_piece(struct lu *lu, int slot);

struct checksum_error *guard_checksum_error(const struct lu *lu,
                                            int64_t k); /* for the step's messages */

/* Charges what the guard has done amid other phases since the last call; returns the seconds. */
double guard_charge(struct lu *lu);

#endif
