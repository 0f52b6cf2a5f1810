/* Updates, as a pipeline. A request is cut into column blocks. Each block gathers its pivot rows,
 * exchanges them down the process column (laswp), and is updated (trsm and gemm). Several blocks
 * are under way at once, so the exchange for one hides behind the arithmetic of another, even of
 * one from the step before. */
#include "solver.h"

static bool overlaps(struct update_request request, int64_t k, struct span columns)
{
    return request.step <= k && length(intersection(request.columns, columns)) > 0;
}

static bool outstanding(const struct lu *lu, int64_t k, struct span local_columns)
{
    for (int slot = 0; slot < SLOTS; slot++)
        if (lu->column_blocks[slot].stage != BLOCK_FREE &&
            overlaps(lu->column_blocks[slot].request, k, local_columns))
            return true;
    for (int kind = 0; kind < UPDATE_KINDS; kind++)
        for (int i = 0; i < lu->queues[kind].waiting; i++)
            if (overlaps(lu->queues[kind].requests[i], k, local_columns))
                return true;
    return false;
}

void update_await(struct lu *lu, int64_t k, struct span columns)
{
    for (struct waiting waiting = {0}; outstanding(lu, k, local_span(lu->columns, columns));)
        comm_poll(&waiting);
}

void update_begin(struct lu *lu, int64_t k, struct span columns, enum update_kind kind)
{
    struct update_queue *queue = &lu->queues[kind];
    struct update_request request = {k, local_span(lu->columns, columns)};
    if (!has_panel(lu, k) || length(request.columns) == 0)
        return;
    for (struct waiting waiting = {0}; queue->waiting == MAX_REQUESTS;)
        comm_poll(&waiting);
    queue->requests[queue->waiting++] = request;
}

static struct view columns_of(const struct lu *lu, struct update_request request)
{
    return block(lu->a, span(0, lu->a.rows), request.columns);
}

static void start_arithmetic(struct lu *lu, int slot)
{
    struct column_block *block = &lu->column_blocks[slot];
    const struct panel *panel = panel_of(lu, block->request.step);
    struct update update = {.a = columns_of(lu, block->request),
                            .staged = block->staged,
                            .moves = panel->plan.moves,
                            .l11 = panel->l11,
                            .l21 = panel->l21,
                            .keeps_u = after_owner(lu, lu->rows, panel->step) == 0,
                            .panel = panel - lu->panels};
    guard_update(lu, slot, &update);
    lu->backend->update(lu->device, slot, update);
    block->stage = BLOCK_UPDATING;
}

static bool uses_binary_exchange(const struct lu *lu, const struct column_block *block)
{
    const struct variant *variant = &lu->shape.variant;
    return variant->swap == SWAP_BINARY_EXCHANGE ||
           (variant->swap == SWAP_MIXED &&
            length(block->request.columns) <= variant->swap_threshold);
}

/* With no pivoting, one process row has all of U12, and no row is displaced. */
static void start_u_broadcast(const struct lu *lu, struct column_block *block)
{
    struct route *route = &block->u_rows.route;
    route->kind = uses_binary_exchange(lu, block) ? ROUTE_TREE : ROUTE_LONG;
    route->pieces = route->kind == ROUTE_TREE ? 1 : route->size;
    block->u_rows.cuts = NULL;
    transfer_start(&block->u_rows);
}

/* Every process row gets all of U12. The diagonal block's owner scatters the displaced rows. */
static void start_exchange(struct lu *lu, struct column_block *block, int slot,
                           struct device_memory *memory)
{
    const struct panel *panel = panel_of(lu, block->request.step);
    int p = lu->rows.size;
    block->u_rows = (struct transfer){
        .route = {uses_binary_exchange(lu, block) ? ROUTE_ALLGATHER_BRUCK : ROUTE_ALLGATHER_RING,
                  false, p, after_owner(lu, lu->rows, panel->step), p},
        .comm = lu->grid->column,
        .root = panel_owner(lu, lu->rows, panel->step),
        .tag = FIRST_SWAP_TAG + 2 * slot,
        .kind = TRAFFIC_SWAP,
        .data = block->staged.data,
        .memory = memory,
        .units = panel->plan.u_cuts[p],
        .unit_bytes = block->staged.stride * (int64_t)sizeof(scalar),
        .cuts = panel->plan.u_cuts,
        .checksum_error = guard_checksum_error(lu, panel->step)};
    block->stage = BLOCK_EXCHANGING;
    if (lu->shape.pivoting == PIVOT_NONE) {
        start_u_broadcast(lu, block);
        return;
    }
    block->displaced_rows = block->u_rows;
    block->displaced_rows.route.kind = ROUTE_SCATTER;
    block->displaced_rows.tag++;
    block->displaced_rows.data = row_of(block->staged, panel->l11.rows);
    block->displaced_rows.units = panel->plan.displaced_cuts[p];
    block->displaced_rows.cuts = panel->plan.displaced_cuts;
    transfer_start(&block->displaced_rows);
    transfer_start(&block->u_rows);
}

static bool advance_exchange(struct column_block *block)
{
    bool moved = transfer_advance(&block->displaced_rows);
    return transfer_advance(&block->u_rows) || moved;
}

static bool exchange_finished(const struct column_block *block)
{
    return transfer_finished(&block->displaced_rows) && transfer_finished(&block->u_rows);
}

void update_exchange(struct lu *lu, const struct panel *panel, struct view staged)
{
    struct column_block block = {.request = {panel->step, span(0, staged.columns)},
                                 .staged = staged};
    start_exchange(lu, &block, LOOKAHEAD_SLOT, NULL);
    for (struct waiting waiting = {.impatient = true}; !exchange_finished(&block);
         advance_exchange(&block))
        comm_poll(&waiting);
}

static void start_block(struct lu *lu, int slot, struct update_request request)
{
    struct column_block *block = &lu->column_blocks[slot];
    const struct panel *panel = panel_of(lu, request.step);
    block->request = request;
    if (lu->rows.size == 1) {
        start_arithmetic(lu, slot);
        return;
    }
    int64_t columns = length(request.columns);
    block->staged = (struct view){block->staged.data, 2 * panel->l11.rows, columns, columns};
    lu->backend->gather(lu->device, slot,
                        (struct gather_args){columns_of(lu, block->request), block->staged,
                                             panel->plan.gathered, panel - lu->panels});
    block->stage = BLOCK_GATHERING;
}

static int trailing_slot(int64_t block)
{
    return TRAILING_SLOT + (int)(block % (SLOTS - 1));
}

/* On a GPU, exchanges that run together share a link and the leader's copies. All would end late,
 * and the GPU would be idle until then. So there the trailing blocks exchange their rows one at a
 * time, in order. */
static bool may_exchange(const struct lu *lu, int slot)
{
    return !lu->device_memory || slot == LOOKAHEAD_SLOT ||
           slot == trailing_slot(lu->queues[TRAILING].blocks_exchanged);
}

static bool advance_block(struct lu *lu, int slot)
{
    struct column_block *block = &lu->column_blocks[slot];
    if (block->stage == BLOCK_FREE)
        return false;
    bool moved = advance_exchange(block);
    bool arrived = transfer_arrived(&block->displaced_rows) && transfer_arrived(&block->u_rows);
    bool computed = lu->backend->finished(lu->device, slot);

    if (block->stage == BLOCK_GATHERING && computed && may_exchange(lu, slot)) {
        start_exchange(lu, block, slot, lu->device_memory);
    } else if (block->stage == BLOCK_EXCHANGING && arrived) {
        lu->queues[slot == LOOKAHEAD_SLOT ? LOOKAHEAD : TRAILING].blocks_exchanged++;
        start_arithmetic(lu, slot);
    } else if (block->stage == BLOCK_UPDATING && computed && exchange_finished(block)) {
        block->stage = guard_queue_scan(lu, slot) ? BLOCK_SCANNING : BLOCK_FREE;
    } else if (block->stage == BLOCK_SCANNING && computed) {
        guard_collect_scan(lu, slot);
        block->stage = BLOCK_FREE;
    } else {
        return moved;
    }
    return true;
}

/* The blocks are equally wide. There are at least MIN_COLUMN_BLOCKS unless that makes them too
 * narrow, so that one step can begin while the one before it ends. */
static int64_t block_width(const struct lu *lu, int64_t columns)
{
    int64_t widest = widest_column_block(&lu->shape);
    int64_t count =
        max64(divide_up(columns, widest), min64(columns / MIN_BLOCK_WIDTH, MIN_COLUMN_BLOCKS));
    return min64(round_up(divide_up(columns, count), lu->backend->column_unit), widest);
}

static bool advance_queue(struct lu *lu, enum update_kind kind)
{
    struct update_queue *queue = &lu->queues[kind];
    struct update_request *first = &queue->requests[0];
    int slot = kind == LOOKAHEAD ? LOOKAHEAD_SLOT : trailing_slot(queue->blocks_begun);
    if (queue->waiting == 0 || lu->column_blocks[slot].stage != BLOCK_FREE ||
        first->step >= lu->panels_begun || !panel_of(lu, first->step)->ready)
        return false;
    if (queue->block_width == 0)
        queue->block_width =
            kind == LOOKAHEAD ? length(first->columns) : block_width(lu, length(first->columns));
    struct span columns = span(
        first->columns.begin, min64(first->columns.begin + queue->block_width, first->columns.end));
    if (outstanding(lu, first->step - 1, columns))
        return false;

    start_block(lu, slot, (struct update_request){first->step, columns});
    queue->blocks_begun++;
    first->columns.begin = columns.end;
    if (length(first->columns) == 0) {
        memmove(first, first + 1, (size_t)--queue->waiting * sizeof *first);
        queue->block_width = 0;
    }
    return true;
}

bool update_advance(struct lu *lu)
{
    bool moved = false;
    for (int slot = 0; slot < SLOTS; slot++)
        moved |= advance_block(lu, slot);
    for (enum update_kind kind = LOOKAHEAD; kind < UPDATE_KINDS; kind++)
        while (advance_queue(lu, kind))
            moved = true;
    return moved;
}
