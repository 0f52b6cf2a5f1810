/* Updates, as a pipeline. A request is cut into pieces of columns, and each piece gathers its rows,
 * exchanges them down the process column, and is updated. Several are under way at once, so the
 * exchange for one hides behind the arithmetic of another, even of the step before. */
#include "solver.h"

#include <string.h>

static bool blocks(struct request request, int64_t k, struct span columns)
{
    return request.step <= k && length(intersection(request.columns, columns)) > 0;
}

static bool outstanding(const struct lu *lu, int64_t k, struct span local_columns)
{
    for (int slot = 0; slot < SLOTS; slot++)
        if (lu->pieces[slot].stage != PIECE_FREE &&
            blocks(lu->pieces[slot].request, k, local_columns))
            return true;
    for (int kind = 0; kind < LANES; kind++)
        for (int i = 0; i < lu->lanes[kind].waiting; i++)
            if (blocks(lu->lanes[kind].requests[i], k, local_columns))
                return true;
    return false;
}

void update_await(struct lu *lu, int64_t k, struct span columns)
{
    for (struct waiting waiting = {0}; outstanding(lu, k, local_span(lu->columns, columns));)
        comm_poll(&waiting);
}

void update_begin(struct lu *lu, int64_t k, struct span columns, enum lane_kind kind)
{
    struct lane *lane = &lu->lanes[kind];
    struct request request = {k, local_span(lu->columns, columns)};
    if (!has_panel(lu, k) || length(request.columns) == 0)
        return;
    for (struct waiting waiting = {0}; lane->waiting == LANE_REQUESTS;)
        comm_poll(&waiting);
    lane->requests[lane->waiting++] = request;
}

static struct view columns_of(const struct lu *lu, const struct piece *piece)
{
    return block(lu->a, span(0, lu->a.rows), piece->request.columns);
}

static void start_arithmetic(struct lu *lu, int slot)
{
    struct piece *piece = &lu->pieces[slot];
    const struct panel *panel = panel_of(lu, piece->request.step);
    struct update update = {.a = columns_of(lu, piece),
                            .staged = piece->staged,
                            .moves = panel->plan.moves,
                            .l11 = panel->l11,
                            .l21 = panel->l21,
                            .keeps_u = after_owner(lu, lu->rows, panel->step) == 0,
                            .panel = panel - lu->panels};
    guard_update(lu, slot, &update);
    lu->backend->update(lu->device, slot, update);
    piece->stage = PIECE_UPDATING;
    double width = (double)panel->l11.rows;
    lu->result.update_flops +=
        (2 * (double)panel->l21.rows + width - 1) * width * (double)length(piece->request.columns);
}

static bool uses_binary_exchange(const struct lu *lu, const struct piece *piece)
{
    const struct variant *variant = &lu->shape.variant;
    return variant->swap == SWAP_BINARY_EXCHANGE ||
           (variant->swap == SWAP_MIXED &&
            length(piece->request.columns) <= variant->swap_threshold);
}

/* Every process row gets all of U12; the displaced rows are spread from the diagonal block's. */
static void start_exchange(struct lu *lu, struct piece *piece, int slot)
{
    const struct panel *panel = panel_of(lu, piece->request.step);
    int p = lu->rows.size;
    piece->u_rows = (struct transfer){
        .route = {uses_binary_exchange(lu, piece) ? ROUTE_ALLGATHER_BRUCK : ROUTE_ALLGATHER_RING,
                  false, p, after_owner(lu, lu->rows, panel->step), p},
        .comm = lu->grid->column,
        .root = panel_owner(lu, lu->rows, panel->step),
        .tag = FIRST_PIECE_TAG + 2 * slot,
        .kind = TRAFFIC_SWAP,
        .data = piece->staged.data,
        .units = panel->plan.u_cuts[p],
        .unit_bytes = piece->staged.stride * (int64_t)sizeof(double),
        .cuts = panel->plan.u_cuts,
        .checksum_error = guard_checksum_error(lu, panel->step)};
    piece->displaced_rows = piece->u_rows;
    piece->displaced_rows.route.kind = ROUTE_SCATTER;
    piece->displaced_rows.tag++;
    piece->displaced_rows.data = row_of(piece->staged, panel->l11.rows);
    piece->displaced_rows.units = panel->plan.displaced_cuts[p];
    piece->displaced_rows.cuts = panel->plan.displaced_cuts;
    transfer_start(&piece->displaced_rows);
    transfer_start(&piece->u_rows);
    piece->stage = PIECE_EXCHANGING;
}

static bool advance_exchange(struct piece *piece)
{
    bool moved = transfer_advance(&piece->displaced_rows);
    return transfer_advance(&piece->u_rows) || moved;
}

static bool exchange_finished(const struct piece *piece)
{
    return transfer_finished(&piece->displaced_rows) && transfer_finished(&piece->u_rows);
}

void update_exchange(struct lu *lu, const struct panel *panel, struct view staged)
{
    struct piece piece = {.request = {panel->step, span(0, staged.columns)}, .staged = staged};
    start_exchange(lu, &piece, LOOKAHEAD_SLOT);
    for (struct waiting waiting = {.impatient = true}; !exchange_finished(&piece);
         advance_exchange(&piece))
        comm_poll(&waiting);
}

static void start_piece(struct lu *lu, int slot, struct request request)
{
    struct piece *piece = &lu->pieces[slot];
    const struct panel *panel = panel_of(lu, request.step);
    piece->request = request;
    if (lu->rows.size == 1) {
        start_arithmetic(lu, slot);
        return;
    }
    int64_t columns = length(request.columns);
    piece->staged = (struct view){piece->staged.data, 2 * panel->l11.rows, columns, columns};
    lu->backend->gather(lu->device, slot,
                        (struct gathering){columns_of(lu, piece), piece->staged,
                                           panel->plan.gathered, panel - lu->panels});
    piece->stage = PIECE_GATHERING;
}

static bool advance_piece(struct lu *lu, int slot)
{
    struct piece *piece = &lu->pieces[slot];
    if (piece->stage == PIECE_FREE)
        return false;
    bool moved = advance_exchange(piece);
    bool arrived = transfer_arrived(&piece->displaced_rows) && transfer_arrived(&piece->u_rows);
    bool computed = lu->backend->finished(lu->device, slot);

    if (piece->stage == PIECE_GATHERING && computed) {
        start_exchange(lu, piece, slot);
    } else if (piece->stage == PIECE_EXCHANGING && arrived) {
        start_arithmetic(lu, slot);
    } else if (piece->stage == PIECE_UPDATING && computed && exchange_finished(piece)) {
        piece->stage = guard_sweep_piece(lu, slot) ? PIECE_SWEEPING : PIECE_FREE;
    } else if (piece->stage == PIECE_SWEEPING && computed) {
        guard_collect_piece(lu, slot);
        piece->stage = PIECE_FREE;
    } else {
        return moved;
    }
    return true;
}

/* Equal pieces, and three if they are not too narrow: then one step can begin as the last ends. */
static int64_t piece_columns(const struct lu *lu, int64_t columns)
{
    int64_t widest = widest_piece(&lu->shape);
    int64_t pieces =
        max64(divide_up(columns, widest), min64(columns / NARROWEST_PIECE, MIN_PIECES));
    return min64(round_up(divide_up(columns, pieces), lu->backend->column_unit), widest);
}

static bool advance_lane(struct lu *lu, enum lane_kind kind)
{
    struct lane *lane = &lu->lanes[kind];
    struct request *first = &lane->requests[0];
    int slot = kind == URGENT ? LOOKAHEAD_SLOT : 1 + (int)(lane->pieces_begun % (SLOTS - 1));
    if (lane->waiting == 0 || lu->pieces[slot].stage != PIECE_FREE ||
        first->step >= lu->panels_begun || !panel_of(lu, first->step)->ready)
        return false;
    if (lane->piece_columns == 0)
        lane->piece_columns =
            kind == URGENT ? length(first->columns) : piece_columns(lu, length(first->columns));
    struct span columns =
        span(first->columns.begin,
             min64(first->columns.begin + lane->piece_columns, first->columns.end));
    if (outstanding(lu, first->step - 1, columns))
        return false;

    start_piece(lu, slot, (struct request){first->step, columns});
    lane->pieces_begun++;
    first->columns.begin = columns.end;
    if (length(first->columns) == 0) {
        memmove(first, first + 1, (size_t)--lane->waiting * sizeof *first);
        lane->piece_columns = 0;
    }
    return true;
}

bool update_advance(struct lu *lu)
{
    bool moved = false;
    for (int slot = 0; slot < SLOTS; slot++)
        moved |= advance_piece(lu, slot);
    for (enum lane_kind kind = URGENT; kind < LANES; kind++)
        while (advance_lane(lu, kind))
            moved = true;
    return moved;
}
