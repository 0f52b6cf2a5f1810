/* A solver's memory. One routine both measures and divides it, so the two cannot disagree. */
#include "guard/guard.h"

#include <stdlib.h>

enum { ALIGNMENT = 128 };

/* With no base it only counts. */
struct arena {
    char *base;
    int64_t used;
};

static void *take(struct arena *arena, int64_t count, size_t size)
{
    char *memory = arena->base ? arena->base + arena->used : NULL;
    arena->used += round_up(count * (int64_t)size, ALIGNMENT);
    return memory;
}

static int64_t widest_panel(const struct lu_shape *shape)
{
    return max64(min64(shape->matrix.at.columns.nb, shape->matrix.n), 1);
}

/* A roll cuts a piece into P messages, so pieces widen with P to keep those long, until their room
 * would cost more than it gains. A wide update is cut into at least MIN_PIECES, so no room is
 * kept for more than that share. */
int64_t widest_piece(const struct lu_shape *shape)
{
    enum { MAX_WIDENING = 3 };
    int64_t columns = shape->backend->update_columns(shape->agreed_threads, &shape->gpu) *
                      min64(divide_up(shape->matrix.at.rows.size, 8), MAX_WIDENING);
    int64_t share =
        round_up(divide_up(shape->matrix.local.columns, MIN_PIECES), shape->backend->column_unit);
    columns = min64(columns, max64(share, (int64_t)2 * NARROWEST_PIECE));
    return max64(min64(max64(columns, widest_panel(shape)), shape->matrix.local.columns), 1);
}

static void divide_panel(const struct lu_shape *shape, int64_t width, int64_t rows_below,
                         struct arena *arena, struct panel *panel)
{
    int64_t p = shape->matrix.at.rows.size, padded = round_up(width, MR);
    panel->plan.moves = take(arena, width, sizeof(struct row_move));
    panel->plan.gathered = take(arena, 2 * width, sizeof(row_index));
    panel->plan.u_cuts = take(arena, p + 1, sizeof(int64_t));
    panel->plan.displaced_cuts = take(arena, p + 1, sizeof(int64_t));
    panel->header =
        take(arena, 1 + width * (shape->guarded ? GUARDED_PIVOT_COPIES : 1), sizeof(int64_t));
    panel->sums = take(arena, shape->guarded ? width + rows_below : 0, sizeof *panel->sums);
    panel->all = shape->backend->lay_out(NULL, padded + rows_below, width);
    panel->all.data = take(arena, packed_extent(panel->all), sizeof(double));
}

static int64_t panel_bytes(const struct lu_shape *shape)
{
    struct arena arena = {0};
    divide_panel(shape, widest_panel(shape), shape->matrix.local.rows, &arena, &(struct panel){0});
    return arena.used;
}

int64_t panel_lay_out(const struct lu *lu, int64_t k, struct panel *panel)
{
    struct span columns = panel_columns(lu, k);
    int64_t width = length(columns);
    struct arena arena = {lu->panel_memory, (panel - lu->panels) * panel_bytes(&lu->shape)};
    divide_panel(&lu->shape, width, lu->a.rows - local_index(lu->rows, columns.end), &arena, panel);
    panel->step = k;
    panel->l11 = packed_rows(panel->all, span(0, width));
    panel->l21 = packed_rows(panel->all, span(round_up(width, MR), panel->all.rows));
    return (char *)(panel->all.data + packed_extent(panel->all)) - (char *)panel->header;
}

static struct panel_widths widths_of(const struct lu_shape *shape)
{
    int64_t n = shape->matrix.n, nb = shape->matrix.at.columns.nb;
    int64_t tail_nb = shape->tail_order > 0 ? min64(shape->tail_nb, nb) : nb;
    int64_t whole_blocks = divide_up(max64(n - shape->tail_order, 0), nb);
    int64_t tail = max64(n - whole_blocks * nb, 0), parts = divide_up(nb, tail_nb);
    return (struct panel_widths){whole_blocks, parts, tail_nb,
                                 whole_blocks + tail / nb * parts + divide_up(tail % nb, tail_nb)};
}

static int64_t depth_of(const struct lu_shape *shape)
{
    return min64(shape->variant.depth, max64(widths_of(shape).count - 1, 0));
}

static struct guard *divide_guard(const struct lu_shape *shape, struct arena *arena)
{
    int64_t width = widest_panel(shape), rows = shape->matrix.local.rows;
    int64_t step_count = depth_of(shape) + 1;
    int64_t step_sums = 2 * rows + 3 * width;
    struct guard guard = {0};
    guard.steps = take(arena, step_count, sizeof *guard.steps);
    struct row_checksum *step_memory =
        take(arena, step_count, (size_t)step_sums * sizeof(struct row_checksum));
    int64_t *pivot_memory = take(arena, step_count * width, sizeof(int64_t));
    guard.weights = take(arena, shape->matrix.local.columns, sizeof(double));
    guard.diagonal = take(arena, rows, sizeof *guard.diagonal);
    guard.rows = take(arena, rows, sizeof *guard.rows);
    guard.top = take(arena, width, sizeof *guard.top);
    guard.staged = take(arena, 2 * width, sizeof *guard.staged);
    guard.moving = take(arena, rows, sizeof *guard.moving);
    for (int slot = 0; slot < SLOTS; slot++) {
        guard.row_sums[slot] = take(arena, rows, sizeof(struct row_checksum));
        guard.u_sums[slot] = take(arena, width, sizeof(struct row_checksum));
    }
    guard.staged_sums = take(arena, 2 * width, sizeof *guard.staged_sums);
    guard.x = take(arena, width, sizeof *guard.x);
    guard.top_products = take(arena, width, sizeof *guard.top_products);
    guard.products = take(arena, rows, sizeof *guard.products);
    struct guard *home = take(arena, 1, sizeof *home);
    if (!home)
        return NULL;

    for (int64_t i = 0; i < step_count; i++) {
        struct row_checksum *sums = step_memory + i * step_sums;
        guard.steps[i] = (struct guard_step){.pivot_rows = pivot_memory + i * width,
                                             .panel = sums,
                                             .swept = sums + rows,
                                             .u = sums + 2 * rows,
                                             .staged = sums + 2 * rows + width};
    }
    *home = guard;
    return home;
}

static struct lu divide(const struct lu_shape *shape, struct arena *arena)
{
    const struct matrix *matrix = &shape->matrix;
    struct lu lu = {.shape = *shape,
                    .backend = shape->backend,
                    .a = matrix->local,
                    .rows = matrix->at.rows,
                    .columns = matrix->at.columns,
                    .widths = widths_of(shape),
                    .n = matrix->n,
                    .panel_count = widths_of(shape).count,
                    .depth = depth_of(shape)};
    int64_t width = widest_panel(shape), stride = odd_stride(width);

    lu.panels = take(arena, lu.depth + 1, sizeof *lu.panels);
    lu.panel_memory = take(arena, lu.depth + 1, (size_t)panel_bytes(shape));
    for (int slot = 0; slot < SLOTS && lu.rows.size > 1; slot++) {
        int64_t columns = slot == LOOKAHEAD_SLOT ? width : widest_piece(shape);
        lu.pieces[slot].staged.data = take(arena, 2 * width * columns, sizeof(double));
    }
    lu.diagonal = (struct view){take(arena, width * stride, sizeof(double)), width, width, stride};
    for (int64_t i = 0; i < COUNT_OF(lu.ballots); i++)
        lu.ballots[i] = take(arena, 1,
                             sizeof(struct pivot_candidate) + (size_t)width * sizeof(double) +
                                 PIVOT_CHECKSUM_BYTES);
    lu.candidates = take(arena, shape->threads, sizeof *lu.candidates);
    lu.plan_scratch = take(arena, 4 * width, sizeof *lu.plan_scratch);
    lu.y = take(arena, lu.a.rows, sizeof(double));
    lu.x = take(arena, lu.a.columns, sizeof(double));
    lu.guard = shape->guarded ? divide_guard(shape, arena) : NULL;
    return lu;
}

int64_t lu_bytes(const struct lu_shape *shape)
{
    struct arena arena = {0};
    divide(shape, &arena);
    return arena.used;
}

struct device_shape lu_device_shape(const struct lu_shape *shape)
{
    return (struct device_shape){.threads = shape->threads,
                                 .rows = shape->matrix.local.rows,
                                 .panel_columns = widest_panel(shape),
                                 .update_columns = widest_piece(shape),
                                 .columns = shape->matrix.local.columns,
                                 .panels = depth_of(shape) + 1,
                                 .factorises = lu_offloads_panels(shape),
                                 .gpu = shape->gpu};
}

bool lu_offloads_panels(const struct lu_shape *shape)
{
    const struct offload *offload = shape->backend->offload;
    return offload && shape->matrix.at.rows.size == 1 && shape->gpu.panel != GPU_PANEL_HOST &&
           (shape->matrix.n + 3 * MR) * widest_panel(shape) <= offload->largest_operand;
}

struct lu *lu_open(const struct lu_shape *shape, const struct grid *grid, struct team *team,
                   struct device *device)
{
    struct arena arena = {pages_allocate(lu_bytes(shape)), 0};
    if (!arena.base)
        return NULL;
    team_touch(team, arena.base, lu_bytes(shape));
    const struct offload *offload = shape->backend->offload;
    if (offload && !offload->mirror(device, arena.base, lu_bytes(shape))) {
        pages_free(arena.base, lu_bytes(shape));
        return NULL;
    }
    struct lu *lu = allocate(1, sizeof *lu);
    *lu = divide(shape, &arena);
    lu->memory = arena.base;
    lu->grid = grid;
    lu->team = team;
    lu->device = device;
    if (lu->guard)
        guard_open(lu);
    return lu;
}

void lu_close(struct lu *lu)
{
    if (lu->backend->offload)
        lu->backend->offload->unmirror(lu->device);
    pages_free(lu->memory, lu_bytes(&lu->shape));
    free(lu);
}
