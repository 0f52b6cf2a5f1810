/* The back end on Shakedown's own kernels. */
#include "cpu.h"

static bool prepare(int threads, struct text *error)
{
    (void)threads, (void)error;
    return true;
}

static bool multiplies_in(enum precision precision, enum isa isa)
{
    return precision_kernel(isa, precision);
}

static int64_t update_columns(int threads, const struct gpu_method *gpu)
{
    (void)gpu;
    return INT64_C(20) * MAX_NR * max64(threads, 2);
}

static const char *kernel_name(const struct device *device)
{
    return isa_names[device->kernel->isa];
}

static struct strip strip_of(const struct operation *operation, struct span columns)
{
    return (struct strip){cpu_scratch(operation, columns), operation->update.l11.rows,
                          length(columns)};
}

/* The same strip as gemm takes it, once it is prepared. */
static struct strip gemm_strip_of(const struct operation *operation, struct span columns)
{
    struct strip u = strip_of(operation, columns);
    return operation->device->gemm_kernel->round_strip ? rounded_strip(u) : u;
}

/* Rows are swapped straight into packed form and solved there, so U12 is in L2 for the update. */
static void prepare_strip(void *context, int thread, struct span columns)
{
    const struct operation *operation = context;
    const struct device *device = operation->device;
    const struct update *update = &operation->update;
    struct strip u = strip_of(operation, columns);
    double since = clock_seconds();
    cpu_swap_rows(operation, columns, device->kernel->pack_row, u);
    since = team_timer_add(device->team, thread, PHASE_SWAP, since);
    device->kernel->trsm(update->l11, u, cpu_home_of_u(update, columns));
    if (device->gemm_kernel->round_strip)
        device->gemm_kernel->round_strip(u);
    since = time_trsm(operation, thread, columns, since);
    if (!update->weights)
        return;
    for (int64_t i = 0; i < u.rows; i++)
        cpu_add_u_sum(update, i,
                      device->kernel->checksum_packed_row(u, i, update->weights + columns.begin));
    team_timer_add(device->team, thread, PHASE_GUARD, since);
}

/* A lone thread crosses a band from strip to strip, and each strip must come from memory again. So
 * each of its chunks prefetches a part of the next strip. A band has at least half of band_rows
 * rows. */
static struct view part_of_next_strip(const struct operation *operation, struct span rows,
                                      struct span columns)
{
    const struct device *device = operation->device;
    struct span all = rows_of_a22(&operation->update);
    if (device->shape.threads > 1 || length(all) <= device->band_rows)
        return (struct view){0};
    int64_t width = operation->update.a.columns, first = columns.end % width;
    struct strip next =
        gemm_strip_of(operation, span(first, min64(first + length(columns), width)));
    int64_t parts = max64(device->band_rows / 2 / length(rows), 1);
    int64_t scalars = next.columns * micro_panel_rows(next.rows) / parts;
    int64_t part = (rows.begin - all.begin) / length(rows) % parts;
    return (struct view){next.data + part * scalars, 1, scalars, scalars};
}

static void gemm_chunk(void *context, int thread, struct span rows, struct span columns)
{
    const struct operation *operation = context;
    double start = clock_seconds();
    operation->device->gemm_kernel->gemm(
        l21_beside(&operation->update, rows), gemm_strip_of(operation, columns),
        block(operation->update.a, rows, columns), part_of_next_strip(operation, rows, columns));
    time_gemm(operation, thread, rows, columns, start);
}

/* The strips are equal, and fill about half of L2. They are narrower if that gives more threads one
 * to prepare. */
static int64_t strip_columns(const struct device *device, int64_t depth, int64_t columns)
{
    enum { NARROWEST = 4 * MAX_NR };
    int64_t nr = device->kernel->nr;
    int64_t fitting =
        team_placement(device->team)->l2_bytes / 2 / (depth * (int64_t)sizeof(scalar));
    int64_t shared = max64(divide_up(columns, device->shape.threads), NARROWEST);
    int64_t strips = divide_up(columns, round_up(max64(min64(fitting, shared), 1), nr));
    return round_up(divide_up(columns, strips), nr);
}

static void queue_update(struct device *device, int slot, struct update update)
{
    /* A few tenths of a millisecond: how long a message or a panel waits for a thread. */
    enum { CHUNK_MULTIPLICATIONS = BY_SCALAR(8, 16) << 20 };
    /* In BF16 a strip takes the room and the time of one that is half as deep. */
    int64_t depth = divide_up(update.l11.rows, device->gemm_kernel->round_strip ? 2 : 1);
    int64_t columns = strip_columns(device, depth, update.a.columns);
    device->operations[slot].update = update;
    queue_post(
        device->queue, slot,
        (struct job){.rows = rows_of_a22(&update),
                     .columns = update.a.columns,
                     .chunk_rows = round_up(divide_up(CHUNK_MULTIPLICATIONS, depth * columns), MR),
                     .strip_columns = columns,
                     .urgent = slot == LOOKAHEAD_SLOT,
                     .prepare = prepare_strip,
                     .work = gemm_chunk,
                     .context = &device->operations[slot]});
}

/* The micro-panels are an odd number of cache lines apart, so that a column uses every cache
 * set. */
static struct packed_panel lay_out(int64_t rows, int64_t columns)
{
    return (struct packed_panel){NULL, rows, columns, MR * (columns | 1), MR};
}

const struct backend native_backend = {
    CPU_OPERATIONS,
    .prepare = prepare,
    .multiplies_in = multiplies_in,
    .open = cpu_open,
    .update_columns = update_columns,
    .kernel_name = kernel_name,
    .update = queue_update,
    .lay_out = lay_out,
    .host_kernel = kernel_for,
};
