/* What a solve executes and sends, seen through the back end's table and MPI's profiling layer. */
#include "harness.h"

#include <math.h>
#include <sys/mman.h>

/* ---- Messages ---- */

static struct {
    bool synchronous;
    int longest;
    uint64_t fingerprint; /* of where they went and how long they were, in any order */
} messages;

static uint64_t mix(uint64_t hash, int64_t value)
{
    hash = (hash ^ (uint64_t)value) * UINT64_C(0x9e3779b97f4a7c15);
    return hash ^ hash >> 29;
}

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    messages.longest = (int)max64(messages.longest, count);
    messages.fingerprint += mix(mix(mix(mix(1, world_rank()), dest), tag), count);
    return (messages.synchronous ? PMPI_Issend : PMPI_Isend)(buf, count, datatype, dest, tag, comm,
                                                             request);
}

/* ---- A back end whose matrix the solver cannot touch: it is given a range of addresses that is
 * not mapped, and only the table translates them. It also notes the panel's operations. ---- */

static struct {
    const struct backend *real;
    const struct kernel *real_kernel;
    struct view seen, actual;
    uint64_t fingerprint;
    int64_t panels_factorised, max_ahead;
} device;

static struct view actual(struct view view)
{
    uintptr_t offset = ((uintptr_t)view.data - (uintptr_t)device.seen.data) / sizeof(double);
    if (offset <= (uintptr_t)((device.seen.rows + 1) * device.seen.stride))
        view.data = device.actual.data + offset;
    return view;
}

static void gather(struct device *real, int slot, struct gather_args args)
{
    args.a = actual(args.a);
    device.real->gather(real, slot, args);
}

static void update(struct device *real, int slot, struct update operands)
{
    operands.a = actual(operands.a);
    device.real->update(real, slot, operands);
}

static void gemv(struct device *real, int slot, struct view a, const double *x, double *y)
{
    device.real->gemv(real, slot, actual(a), x, y);
}

static void trsv(struct device *real, enum triangle triangle, struct view u, const double *y,
                 double *x)
{
    device.real->trsv(real, triangle, actual(u), y, x);
}

static void copy(struct device *real, struct view from, struct view to)
{
    device.real->copy(real, actual(from), actual(to));
}

static void pack_panel(struct view from, struct packed_panel to)
{
    device.real_kernel->pack_panel(actual(from), to);
}

static void note(struct span a, struct span b)
{
    device.fingerprint = mix(mix(mix(mix(device.fingerprint, a.begin), a.end), b.begin), b.end);
}

static struct amax eliminate(struct packed_panel a, const struct elimination *step)
{
    note(step->done, step->columns);
    /* A panel's last elimination has no columns; it is made below and then on the diagonal. */
    device.panels_factorised += length(step->columns) == 0;
    return device.real_kernel->eliminate(a, step);
}

static void panel_trsm(struct view a, struct span rows, struct span columns, int64_t from)
{
    note(rows, columns);
    device.real_kernel->panel_trsm(a, rows, columns, from);
}

static void note_lead(void *context, struct span columns)
{
    const struct trial_spec *spec = context;
    device.max_ahead =
        max64(device.max_ahead, device.panels_factorised / 2 - 1 - columns.begin / spec->nb);
}

static void solve_through_the_table(struct experiment *experiment, struct system *system)
{
    struct lu_shape shape = system->shape;
    struct backend watched = *shape.backend;
    watched.gather = gather, watched.update = update, watched.gemv = gemv;
    watched.trsv = trsv, watched.copy = copy;
    struct kernel kernel = *shape.kernel;
    kernel.pack_panel = pack_panel, kernel.eliminate = eliminate, kernel.panel_trsm = panel_trsm;

    size_t bytes = (size_t)matrix_bytes(&shape.matrix) + (1 << 20);
    device.real = shape.backend, device.real_kernel = shape.kernel;
    device.actual = shape.matrix.local;
    shape.backend = &watched, shape.kernel = &kernel;
    shape.matrix.local.data = mmap(NULL, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    device.seen = shape.matrix.local;

    struct lu *lu = lu_open(&shape, system->grid, system->team, system->device);
    struct lu_result result = lu_solve(lu, (struct lu_observer){note_lead, &experiment->spec});
    experiment->holds = verdict_on(experiment, system, result).status == TRIAL_PASSED;
    lu_close(lu);
    munmap(device.seen.data, bytes);
}

static uint64_t fingerprint_of(struct trial_spec spec)
{
    messages.fingerprint = device.fingerprint = 0;
    messages.longest = 0;
    device.panels_factorised = device.max_ahead = 0;
    run_experiment((struct experiment){.spec = spec, .body = solve_through_the_table}, "passes");
    uint64_t fingerprint = messages.fingerprint + device.fingerprint;
    comm_allreduce(&fingerprint, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
    return fingerprint;
}

/* ---- Tests ---- */

/* Each value executes something else than every other, and the same thing twice. */
#define REQUIRE_ALL_DIFFER(spec, field, first, last)                                               \
    do {                                                                                           \
        struct trial_spec specs[(last) - (first) + 1];                                             \
        for (int i = 0; i < COUNT_OF(specs); i++)                                                  \
            specs[i] = (spec), specs[i].variant.field = (first) + i;                               \
        require_all_differ(specs, COUNT_OF(specs), #field);                                        \
    } while (0)

static void require_all_differ(const struct trial_spec *specs, int64_t count, const char *what)
{
    uint64_t fingerprints[8];
    for (int64_t i = 0; i < count; i++) {
        fingerprints[i] = fingerprint_of(specs[i]);
        require(fingerprint_of(specs[i]) == fingerprints[i], "a solve repeats itself", &specs[i]);
        for (int64_t j = 0; j < i; j++)
            require(fingerprints[i] != fingerprints[j], what, &specs[i]);
    }
}

static void each_panel_setting_acts(void **state)
{
    (void)state;
    for (enum backend_kind backend = BACKEND_NATIVE; backend <= BACKEND_BLAS; backend++) {
        struct trial_spec spec = usual_spec(130, 60, 2, 1);
        spec.backend = backend;
        spec.variant.ndiv = 3;
        REQUIRE_ALL_DIFFER(spec, pfact, ORDER_LEFT, ORDER_RIGHT);
        REQUIRE_ALL_DIFFER(spec, rfact, ORDER_LEFT, ORDER_RIGHT);
        REQUIRE_ALL_DIFFER(spec, nbmin, 1, 6);
        REQUIRE_ALL_DIFFER(spec, ndiv, 2, 5);
    }
}

static void each_communication_setting_acts(void **state)
{
    (void)state;
    REQUIRE_ALL_DIFFER(usual_spec(100, 8, 1, 6), broadcast, BROADCAST_RING,
                       BROADCAST_LONG_MODIFIED);
    REQUIRE_ALL_DIFFER(usual_spec(100, 8, 3, 2), mapping, MAP_ROW_MAJOR, MAP_COLUMN_MAJOR);
    struct trial_spec spec = usual_spec(100, 8, 6, 1);
    REQUIRE_ALL_DIFFER(spec, swap, SWAP_BINARY_EXCHANGE, SWAP_MIXED);
    REQUIRE_ALL_DIFFER(spec, swap_threshold, 7, 8);
}

static void depth_is_how_many_panels_are_ahead(void **state)
{
    (void)state;
    struct trial_spec spec = usual_spec(200, 10, 2, 1);
    for (spec.variant.depth = 0; spec.variant.depth <= 5; spec.variant.depth++) {
        fingerprint_of(spec);
        require(world_rank() > 1 || device.max_ahead == spec.variant.depth, "panels ahead", &spec);
    }
}

static void nothing_relies_on_buffering_or_long_messages(void **state)
{
    (void)state;
    enum { LIMIT = 104 };
    messages.synchronous = true;
    comm_set_message_limit(LIMIT);
    for (int i = 0; i < 18; i++) {
        struct trial_spec spec = usual_spec(70, 14 - i / 2, 1 + i % 3 * 2, 6 / (1 + i % 3 * 2));
        spec.variant.broadcast = i / 3;
        spec.variant.swap = i % 2;
        spec.variant.depth = i % 4;
        fingerprint_of(spec);
        require(messages.longest <= LIMIT, "messages are split", &spec);
    }
    comm_set_message_limit(1 << 30);
    messages.synchronous = false;
}

/* The model of doc/internals/performance.md: what the average rank sends. */
static void require_modelled_traffic(struct trial_spec spec)
{
    double n = (double)spec.n, nb = (double)spec.nb, p = spec.p, q = spec.q;
    double levels = ceil(log2(p)), spread = 0;
    for (int rank = 1; rank < spec.p; rank++)
        spread += __builtin_popcount((unsigned)rank) / p;
    const double bytes[TRAFFIC_COUNT] = {
        [TRAFFIC_PIVOT] = 8 * n / q * (levels * (nb + 2) + (p - 1) / p * nb),
        [TRAFFIC_BROADCAST] = 8 * (q - 1) / q * (n * (n - nb) / 2 / p + n * nb),
        [TRAFFIC_SWAP] = 8 * (p - 1 + spread) / p * n * (n - nb) / 2 / q};
    const double messages_at_least[TRAFFIC_COUNT] = {
        [TRAFFIC_PIVOT] = n / q * levels,
        [TRAFFIC_BROADCAST] = n / nb * (q - 1) / q,
        [TRAFFIC_SWAP] =
            (n / nb - p - q) * (spec.variant.swap == SWAP_SPREAD_ROLL ? p - 1 : levels)};
    const double column_blocks = 4,
                 hops = (spec.variant.swap == SWAP_SPREAD_ROLL ? p - 1 : 2 * levels) + 1;
    const double messages_at_most[TRAFFIC_COUNT] = {
        [TRAFFIC_PIVOT] = n / q * levels + n / nb / q,
        [TRAFFIC_BROADCAST] = n / nb * (spec.variant.broadcast >= BROADCAST_LONG ? q : 1),
        [TRAFFIC_SWAP] = n / nb * column_blocks * hops};

    struct trial_record record = run_trial(&spec, 1, cpu_widest_isa());
    for (int kind = 0; kind < TRAFFIC_COUNT; kind++) {
        double sent = 0, count = 0, max_sent = 0;
        for (int rank = 0; rank < record.rank_count; rank++) {
            sent += (double)record.ranks[rank].sent[kind].bytes / (p * q);
            count += (double)record.ranks[rank].sent[kind].messages / (p * q);
            max_sent = fmax(max_sent, (double)record.ranks[rank].sent[kind].bytes);
        }
        require(world_rank() > 0 ||
                    (fabs(sent - bytes[kind]) <= 0.05 * bytes[kind] && max_sent <= 1.25 * sent &&
                     count >= messages_at_least[kind] && count <= messages_at_most[kind]),
                traffic_names[kind], &spec);
    }
    record_free(&record);
}

static void traffic_follows_the_cost_model(void **state)
{
    (void)state;
    static const int grids[][2] = {{1, 6}, {2, 3}, {3, 2}, {6, 1}};
    for (int i = 0; i < 12; i++) {
        struct trial_spec spec = usual_spec(1680, 40, grids[i % 4][0], grids[i % 4][1]);
        spec.variant.broadcast = i % 6;
        spec.variant.swap = i / 4 % 2;
        require_modelled_traffic(spec);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_panel_setting_acts),
        cmocka_unit_test(each_communication_setting_acts),
        cmocka_unit_test(depth_is_how_many_panels_are_ahead),
        cmocka_unit_test(nothing_relies_on_buffering_or_long_messages),
        cmocka_unit_test(traffic_follows_the_cost_model),
    };
    start_ranks();
    return finish_ranks(cmocka_run_group_tests(tests, NULL, NULL));
}
