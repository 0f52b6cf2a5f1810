#include "internal.h"

#include <inttypes.h>

void choose_variant(struct sweep *sweep)
{
    sweep->device = OUTPUT_STDOUT;
    sweep->mapping = MAP_ROW_MAJOR;
    sweep->threshold = 16;
    sweep->pfacts = list_of(ORDER_RIGHT);
    sweep->nbmins = list_of(4);
    sweep->ndivs = list_of(2);
    sweep->rfacts = list_of(ORDER_CROUT);
    sweep->broadcasts = list_of(BROADCAST_RING_MODIFIED);
    sweep->depths = list_of(1);
    sweep->swap = SWAP_MIXED;
    sweep->swap_threshold = 384;
    sweep->l1_transposed = sweep->u_transposed = sweep->equilibrate = true;
    sweep->alignment = 8;
}

struct trial_spec usual_trial(void)
{
    struct sweep sweep = {.sizes = list_of(0),
                          .blocks = list_of(0),
                          .rows = list_of(0),
                          .columns = list_of(0),
                          .backends = list_of(BACKEND_AUTO)};
    choose_variant(&sweep);
    struct trial_spec spec = sweep_trial(&sweep, 0);
    sweep_free(&sweep);
    return spec;
}

static int64_t cuda_count(const struct sweep *sweep)
{
    int64_t count = 0;
    for (int64_t i = 0; i < sweep->backends.count; i++)
        count += sweep->backends.values[i] == BACKEND_CUDA;
    return count;
}

static bool has_only_gpus(const struct sweep *sweep)
{
    return cuda_count(sweep) == sweep->backends.count;
}

static bool has_both_kinds(const struct sweep *sweep)
{
    return cuda_count(sweep) > 0 && !has_only_gpus(sweep);
}

/* A GPU's panel and its broadcast take a large part of a step, which a second panel of look-ahead
 * hides. The modified ring would have the root send each panel twice. */
void adapt_variant_to_gpus(struct sweep *sweep)
{
    if (!has_only_gpus(sweep) || sweep_needed_ranks(sweep) == 1)
        return;
    sweep->mapping = MAP_COLUMN_MAJOR;
    sweep->broadcasts.values[0] = BROADCAST_RING;
    sweep->depths.values[0] = 2;
}

/* ---- Grids ---- */

/* P of the squarest grid with P <= Q. */
static int64_t squarest_rows(int ranks)
{
    int64_t best = 1;
    for (int64_t rows = 2; rows * rows <= ranks; rows++)
        if (ranks % rows == 0)
            best = rows;
    return best;
}

/* Without pivoting, cuSOLVER has only the diagonal block to factorise, whatever P is. */
static bool has_host_panels(const struct gpu_method *gpu, int64_t rows, bool pivots)
{
    return !gpu_allows_panel(gpu, GPU_PANEL_DEVICE) &&
           !((rows == 1 || !pivots) && gpu_allows_panel(gpu, GPU_PANEL_CUSOLVER));
}

/* The host's panel takes longer than the update beside it, and a larger P shortens it. So P > Q
 * where a grid allows that with P <= 4 Q, and otherwise P >= Q. */
static int64_t tall_rows(int ranks)
{
    int64_t best = squarest_rows(ranks);
    for (int64_t columns = 1; columns * columns < ranks; columns++)
        if (ranks % columns == 0 && 4 * columns * columns >= ranks)
            best = columns;
    return ranks / best;
}

/* The device's panel waits for an allreduce at every column, which is quickest within a host. So a
 * process column stays in one, unless that makes the grid too thin. */
static int64_t rows_within_host(int ranks, int64_t hosts)
{
    int64_t host_ranks = hosts > 0 && ranks % hosts == 0 ? ranks / hosts : 1;
    for (int64_t rows = squarest_rows(ranks); rows > 1 && rows * rows * MAX_ASPECT_RATIO >= ranks;
         rows--)
        if (host_ranks % rows == 0)
            return rows;
    return squarest_rows(ranks);
}

/* One process row exchanges no pivots and no rows, but every rank must get the whole of each panel.
 * doc/internals/predictions.md has the figures behind the GPUs' grid, NB and variant. */
static int64_t gpu_rows(const struct sweep *sweep, int ranks)
{
    int longest_row = sweep->gpu.transfer == GPU_TRANSFER_DIRECT ? 8 : 6;
    bool pivots = has_fp64(sweep->precisions),
         has_gpu_panels = !has_host_panels(&sweep->gpu, 1, pivots);
    if ((pivots && sweep->gpu.panel == GPU_PANEL_CUSOLVER) ||
        (ranks <= longest_row && has_gpu_panels))
        return 1;
    if (!pivots && has_gpu_panels)
        return squarest_rows(ranks);
    return gpu_allows_panel(&sweep->gpu, GPU_PANEL_DEVICE)
               ? rows_within_host(ranks, sweep->processors.hosts)
               : tall_rows(ranks);
}

/* In a sweep over CPUs and GPUs, each gets the grid that suits it. */
static void choose_rows(struct sweep *sweep, int ranks)
{
    sweep->rows = list_of(has_only_gpus(sweep) ? gpu_rows(sweep, ranks) : squarest_rows(ranks));
    if (has_both_kinds(sweep))
        sweep->gpu_rows = (int)gpu_rows(sweep, ranks);
}

static int64_t max_gpu_rows(const struct sweep *sweep)
{
    return sweep->gpu_rows > 0 ? sweep->gpu_rows : list_largest(sweep->rows);
}

bool check_gpu_panel(const struct sweep *sweep, struct text *error)
{
    return sweep->gpu.panel != GPU_PANEL_CUSOLVER || cuda_count(sweep) == 0 ||
           !has_fp64(sweep->precisions) || max_gpu_rows(sweep) == 1 ||
           fail(error, "--gpu-panel cusolver needs P = 1, but a grid has P = %" PRId64,
                max_gpu_rows(sweep));
}

static bool derive_side(const char *name, struct list given, int ranks, struct list *other,
                        struct text *error)
{
    for (int64_t i = 0; i < given.count; i++) {
        if (ranks % given.values[i] != 0)
            return fail(error,
                        "%s = %" PRId64 " does not divide the number of ranks, %d; give both -p "
                        "and -q, or start a multiple of %" PRId64 " ranks",
                        name, given.values[i], ranks, given.values[i]);
        list_append(other, ranks / given.values[i]);
    }
    return true;
}

bool choose_grids(struct sweep *sweep, int ranks, struct text *error)
{
    sweep->grid_is_chosen = sweep->rows.count == 0 && sweep->columns.count == 0;
    if (sweep->grid_is_chosen)
        choose_rows(sweep, ranks);
    if (sweep->columns.count == 0)
        return derive_side("P", sweep->rows, ranks, &sweep->columns, error);
    if (sweep->rows.count == 0)
        return derive_side("Q", sweep->columns, ranks, &sweep->rows, error);
    return true;
}

/* ---- N and NB ---- */

/* Small systems take a smaller NB than the fastest, so that every rank has a few blocks. */
static int64_t balanced_block(int64_t fastest, const struct trial_spec *spec)
{
    enum { BLOCKS_EACH = 4, VECTOR_BYTES = 64 };
    int64_t lanes = VECTOR_BYTES / entry_bytes(spec->precision);
    int64_t nb = min64(fastest, spec->n / (BLOCKS_EACH * max64(spec->p, spec->q)));
    return nb >= lanes ? nb - nb % lanes : max64(nb, 1);
}

/* The host's panel has a cost that grows with NB and must stay hidden. DGEMM gains from a larger
 * NB, which one GPU can afford once the tail is a small part of its work. In 16 bits, the tensor
 * cores would wait for C's memory at the smaller NB. */
static int64_t fastest_gpu_block(const struct trial_spec *spec)
{
    if (has_host_panels(&spec->gpu, spec->p, !is_mixed(spec->precision)))
        return 512;
    bool is_large_on_one = spec->p == 1 && spec->q == 1 && spec->n >= 65536;
    return is_large_on_one || has_16_bits(spec->precision) ? 2048 : 1024;
}

int64_t usual_block(const struct processors *processors, const struct trial_spec *spec)
{
    return balanced_block(spec->backend == BACKEND_CUDA ? fastest_gpu_block(spec)
                                                        : fastest_block(processors, spec),
                          spec);
}

static int64_t gpu_block_for(const struct sweep *sweep, int64_t n)
{
    int64_t columns = sweep->gpu_rows > 0
                          ? sweep->rows.values[0] * sweep->columns.values[0] / sweep->gpu_rows
                          : list_largest(sweep->columns);
    struct trial_spec spec = {.n = n,
                              .p = (int)max_gpu_rows(sweep),
                              .q = (int)columns,
                              .backend = BACKEND_CUDA,
                              .gpu = sweep->gpu,
                              .precision = first_precision(sweep->precisions)};
    return usual_block(&sweep->processors, &spec);
}

/* The trials on CPUs share one NB, so that they can be compared. It suits the longest sides, and
 * the native back end if that is among them. */
static struct trial_spec cpu_trial(const struct sweep *sweep, int64_t n)
{
    return (struct trial_spec){.n = n,
                               .p = (int)list_largest(sweep->rows),
                               .q = (int)list_largest(sweep->columns),
                               .precision = first_precision(sweep->precisions),
                               .backend = list_has(sweep->backends, BACKEND_NATIVE) ? BACKEND_NATIVE
                                          : list_has(sweep->backends, BACKEND_AUTO) ? BACKEND_AUTO
                                                                                    : BACKEND_BLAS};
}

static int64_t block_for(const struct sweep *sweep, int64_t n)
{
    if (has_only_gpus(sweep))
        return gpu_block_for(sweep, n);
    struct trial_spec spec = cpu_trial(sweep, n);
    return usual_block(&sweep->processors, &spec);
}

/* In a sweep over CPUs and GPUs, each gets the NB that suits it. */
static void choose_gpu_block(struct sweep *sweep, int64_t n)
{
    if (has_both_kinds(sweep))
        sweep->gpu_block = gpu_block_for(sweep, n);
}

/* The next panel waits for its own columns, so those take the route with fewest rounds. A given NB
 * counts too: a plan's launch line and a baseline give the NB that was once chosen. */
static void raise_swap_threshold(struct sweep *sweep)
{
    if (!sweep->source && sweep->blocks.count == 1 && !has_both_kinds(sweep))
        sweep->swap_threshold = max64(sweep->swap_threshold, sweep->blocks.values[0]);
}

/* The largest N that fits on every grid and back end with each of `blocks`. */
static int64_t largest_fitting(const struct sweep *sweep, struct list blocks,
                               const struct sweep_machine *machine)
{
    /* A view of the sweep along only the axes that change the need for memory. */
    struct sweep probe = *sweep;
    probe.sizes = (struct list){&(int64_t){0}, 1};
    probe.blocks = blocks;
    probe.depths = (struct list){&(int64_t){list_largest(sweep->depths)}, 1};
    probe.pfacts.count = probe.nbmins.count = probe.ndivs.count = 1;
    probe.rfacts.count = probe.broadcasts.count = probe.repeat = 1;

    int64_t n = MAX_VALUE;
    for (int64_t i = 0; i < sweep_count(&probe); i++) {
        struct trial_spec spec = sweep_trial(&probe, i);
        n = min64(n, machine->largest_n(&spec, machine->context));
    }
    return n;
}

/* NB follows N, and the N that fits falls as NB grows. So start from the NB for an N that is too
 * large, and step down until they agree. Returns that N. */
static int64_t fit_with_block(struct sweep *sweep, const struct sweep_machine *machine)
{
    sweep->blocks = list_of(1);
    int64_t *nb = &sweep->blocks.values[0];
    int64_t too_large = largest_fitting(sweep, sweep->blocks, machine);
    *nb = block_for(sweep, too_large);
    choose_gpu_block(sweep, too_large);
    for (;;) {
        int64_t n = largest_fitting(sweep, sweep->blocks, machine);
        if (block_for(sweep, n) >= *nb)
            return n;
        *nb = max64(block_for(sweep, n), *nb / 2);
    }
}

/* The owner of the last whole block has the most work, and the next rank the least. In one row of
 * GPUs, whose blocks are few and wide, most of a block more for that rank evens out the shares. */
static int64_t rounded_size(const struct sweep *sweep, int64_t n)
{
    int64_t nb = sweep->blocks.values[0];
    bool is_row_of_gpus =
        has_only_gpus(sweep) && list_largest(sweep->rows) == 1 && sweep_needed_ranks(sweep) > 1;
    int64_t missing = is_row_of_gpus ? nb / 4 : 0;
    return sweep->blocks.count == 1 && n >= nb ? n - (n + missing) % nb : n;
}

/* The sweep has one precision. */
static bool choose_own_sizes(struct sweep *sweep, const struct sweep_machine *machine,
                             struct text *error)
{
    if (sweep->sizes.count > 0) {
        if (sweep->blocks.count == 0) {
            sweep->blocks = list_of(block_for(sweep, list_largest(sweep->sizes)));
            choose_gpu_block(sweep, list_largest(sweep->sizes));
        }
        raise_swap_threshold(sweep);
        return true;
    }

    int64_t n = sweep->blocks.count > 0 ? largest_fitting(sweep, sweep->blocks, machine)
                                        : fit_with_block(sweep, machine);
    if (n < 1)
        return fail(error, "no N fits in the memory that -m (SHAKEDOWN_MEMORY) allows; allow more");
    sweep->sizes = list_of(rounded_size(sweep, n));
    raise_swap_threshold(sweep);
    return true;
}

/* `open` is a copy of the sweep from before any size was chosen. It owns only what this chooses. */
static bool choose_apart(struct sweep open, const struct sweep_machine *machine,
                         struct precision_choice *choice, struct text *error)
{
    bool chooses_n = open.sizes.count == 0, chooses_nb = open.blocks.count == 0;
    bool ok = choose_own_sizes(&open, machine, error);
    if (ok)
        *choice = (struct precision_choice){chooses_n ? *open.sizes.values : 0,
                                            chooses_nb ? *open.blocks.values : 0, open.gpu_block,
                                            open.swap_threshold};
    if (chooses_n)
        list_free(&open.sizes);
    if (chooses_nb)
        list_free(&open.blocks);
    return ok;
}

bool choose_sizes(struct sweep *sweep, const struct sweep_machine *machine, struct text *error)
{
    const struct list precisions = sweep->precisions;
    struct sweep open = *sweep;
    sweep->precisions.count = min64(precisions.count, 1);
    bool ok = choose_own_sizes(sweep, machine, error);
    sweep->precisions = precisions;
    for (int64_t precision = 0; ok && precision < PRECISION_COUNT; precision++) {
        open.precisions = (struct list){&precision, 1};
        if (precision != first_precision(precisions) && list_has(precisions, precision))
            ok = choose_apart(open, machine, &sweep->of_precision[precision], error);
    }
    return ok;
}

/* ---- Spare ranks ---- */

/* The predicted rate on the squarest grid of so many ranks, in units of one rank's peak. */
static double grid_rate(const struct sweep *sweep, int64_t n, int ranks)
{
    struct trial_spec spec = cpu_trial(sweep, n);
    spec.p = (int)squarest_rows(ranks);
    spec.q = ranks / spec.p;
    spec.nb = sweep->blocks.count > 0 ? list_largest(sweep->blocks)
                                      : usual_block(&sweep->processors, &spec);
    return ranks / relative_time(&sweep->processors, &spec);
}

void choose_spare_ranks(struct sweep *sweep, const struct sweep_machine *machine)
{
    if (!machine->may_spare_ranks || !sweep->grid_is_chosen || cuda_count(sweep) > 0)
        return;
    int ranks = ranks_for_grid(machine->ranks);
    if (ranks == machine->ranks)
        return;
    int64_t n = sweep->sizes.count > 0
                    ? list_largest(sweep->sizes)
                    : largest_fitting(sweep, (struct list){&(int64_t){1}, 1}, machine);
    if (grid_rate(sweep, n, ranks) > grid_rate(sweep, n, machine->ranks)) {
        sweep->rows.values[0] = squarest_rows(ranks);
        sweep->columns.values[0] = ranks / sweep->rows.values[0];
    }
}
