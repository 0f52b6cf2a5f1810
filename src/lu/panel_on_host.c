/* A panel on some threads of each rank of the process column.
 *
 * A chosen row moves to `finished` and zeros take its place, so the kernels can always work on
 * whole micro-panels. */
#include "panel.h"

#include <math.h>

struct panel_work {
    struct lu *lu;
    struct panel *panel;
    struct span columns;  /* global */
    struct view finished; /* L11 and U11, a row for each pivot so far */
    int threads;
    bool packed;  /* the rows below the diagonal block are in panel->l21 from the start */
    double scale; /* of the latest pivot's column */
};

/* One thread's part. All threads walk through the same recursion. */
struct panel_thread {
    struct panel_work *shared;
    int thread;
    struct span rows; /* its own, of panel->all, below the diagonal block */
    double since;
};

static void add_seconds(struct panel_thread *me)
{
    me->since = team_timer_add(me->shared->lu->team, me->thread, PHASE_PANEL, me->since);
}

static void barrier(struct panel_thread *me)
{
    if (me->shared->threads == 1)
        return;
    add_seconds(me);
    team_barrier(me->shared->lu->team);
    me->since = clock_seconds();
}

/* ---- Pivots: the leader's work ---- */

static int64_t first_row_below(const struct panel *panel)
{
    return panel->all.rows - panel->l21.rows;
}

/* This rank's best row for column j. If it has no nonzero entry, it offers the diagonal row. */
static void fill_candidate(const struct panel_work *work, int64_t j,
                           struct pivot_candidate *candidate)
{
    struct amax best = {0, j};
    for (int thread = 0; thread < work->threads; thread++)
        if (work->lu->thread_amax[thread].magnitude > best.magnitude)
            best = work->lu->thread_amax[thread];
    candidate->magnitude = best.magnitude;
    candidate->row = global_row(work->lu, work->panel, first_row_below(work->panel), best.row);
    struct packed_panel all = work->panel->all;
    const scalar *row = packed_entry(all, best.row, 0);
    for (int64_t c = 0; c < all.columns; c++)
        candidate->entries[c] = row[c * all.column_stride];
}

static void swap_in(const struct panel_work *work, int64_t j, const struct pivot_candidate *pivot)
{
    struct packed_panel all = work->panel->all;
    int64_t vacated = panel_row(work->lu, work->panel, first_row_below(work->panel), pivot->row);
    scalar *finished = row_of(work->finished, j), *diagonal = packed_entry(all, j, 0);
    scalar *home = vacated == NO_ROW ? diagonal : packed_entry(all, vacated, 0);
    for (int64_t c = 0; c < all.columns; c++) {
        finished[c] = (scalar)pivot->entries[c];
        home[c * all.column_stride] = diagonal[c * all.column_stride];
        diagonal[c * all.column_stride] = 0;
    }
}

/* The idamax results are reduced down the process column with MAXLOC, as in HPL_pdmxswp. */
static void choose_pivot(struct panel_thread *leader, int64_t j)
{
    /* Reading the clock and polling cost as much as a short column, so most columns skip them. */
    enum { COLUMNS_PER_POLL = 8 };
    struct panel_work *work = leader->shared;
    struct lu *lu = work->lu;
    struct pivot_candidate *pivot = lu->pivot_candidates[0];
    bool searches = lu->shape.pivoting == PIVOT_PARTIAL;
    if (!searches)
        lu->thread_amax[0] = (struct amax){fabs(*packed_entry(work->panel->all, j, j)), j};
    fill_candidate(work, j, pivot);
    if ((searches && lu->rows.size > 1) || j % COLUMNS_PER_POLL == 0) {
        add_seconds(leader);
        comm_poll(&(struct waiting){.impatient = true});
        if (searches)
            pivot = pivot_allreduce(pivot, lu->pivot_candidates[1], work->finished.columns,
                                    guard_checksum_error(lu, work->panel->step), lu->grid->column);
        leader->since = clock_seconds();
    }
    swap_in(work, j, pivot);
    work->scale = record_pivot(lu, work->panel, j, pivot);
}

/* ---- The three operations of the recursion ---- */

/* This leaves the thread's idamax in lu->thread_amax. */
static void eliminate(void *context, struct span done, struct span columns)
{
    struct panel_thread *me = context;
    const struct panel_work *work = me->shared;
    const struct lu *lu = work->lu;
    barrier(me);
    struct elimination step = {done, columns, work->finished, work->scale};
    struct amax best = lu->shape.kernel->eliminate(packed_rows(work->panel->all, me->rows), &step);
    best.row += me->rows.begin;
    if (me->thread == 0) {
        struct span rows = span(columns.begin / MR * MR, work->finished.rows);
        struct amax top = lu->shape.kernel->eliminate(packed_rows(work->panel->all, rows), &step);
        /* Copies of the diagonal block may round differently, so only its owner's counts. */
        if (after_owner(lu, lu->rows, work->panel->step) == 0 && top.magnitude >= best.magnitude)
            best = (struct amax){top.magnitude, rows.begin + top.row};
    }
    lu->thread_amax[me->thread] = best;
}

/* A few columns are not worth a barrier, so the leader does those alone. */
static void panel_trsm(void *context, struct span rows, struct span columns, int64_t from)
{
    enum { MIN_SHARED_COLUMNS = 32 };
    struct panel_thread *me = context;
    const struct panel_work *work = me->shared;
    if (length(columns) >= MIN_SHARED_COLUMNS) {
        barrier(me);
        columns = share_of(columns, me->thread, work->threads, MR);
    } else if (me->thread != 0) {
        return;
    }
    if (length(columns) > 0)
        work->lu->shape.kernel->panel_trsm(work->finished, rows, columns, from);
}

static void pivot(void *context, int64_t j)
{
    struct panel_thread *me = context;
    barrier(me);
    if (me->thread == 0)
        choose_pivot(me, j);
}

/* ---- The whole panel ---- */

static void factor_on_thread(void *context, int thread)
{
    struct panel_work *work = context;
    const struct lu *lu = work->lu;
    const struct panel *panel = work->panel;
    int64_t width = work->finished.columns, offset = lu->a.rows - panel->all.rows;
    /* The leader has the diagonal block as well, which is half full on average. */
    struct span below = span(first_row_below(panel), panel->all.rows);
    struct span load = span(below.begin / MR / 2 * MR, below.end);
    struct span share = share_of(load, thread, work->threads, MR);
    struct panel_thread me = {work, thread, span(max64(share.begin, below.begin), share.end),
                              clock_seconds()};

    if (!work->packed)
        lu->shape.kernel->pack_panel(block(lu->a,
                                           span(me.rows.begin + offset, me.rows.end + offset),
                                           local_span(lu->columns, work->columns)),
                                     packed_rows(panel->all, me.rows));
    if (thread == 0)
        lu->shape.kernel->pack_panel(work->finished, panel->l11);
    panel_recurse((struct panel_steps){eliminate, pivot, panel_trsm, &me}, &lu->shape.variant,
                  width);
    add_seconds(&me);
}

/* With no pivot to agree on, each rank's leader factorises the diagonal block by itself. */
static void factor_diagonal_block(struct panel_work *work)
{
    struct panel_work alone = *work;
    alone.threads = 1;
    struct panel_thread me = {&alone, 0, span(0, 0), clock_seconds()};
    work->lu->shape.kernel->pack_panel(work->finished, work->panel->l11);
    panel_recurse((struct panel_steps){eliminate, pivot, panel_trsm, &me}, &work->lu->shape.variant,
                  work->finished.columns);
    add_seconds(&me);
}

void panel_getrf(struct lu *lu, struct panel *panel, int64_t threads, bool packed)
{
    enum { MIN_ROWS_PER_THREAD = 256 };
    threads = max64(min64(threads, panel->l21.rows / MIN_ROWS_PER_THREAD), 1);
    struct span columns = panel_columns(lu, panel->step), all = span(0, length(columns));
    struct panel_work work = {.lu = lu,
                              .panel = panel,
                              .columns = columns,
                              .finished = block(lu->diagonal, all, all),
                              .threads = (int)threads,
                              .packed = packed,
                              .scale = 1};
    struct view home = diagonal_block(lu, panel);

    double start = clock_seconds();
    lu->backend->copy(lu->device, home, work.finished);
    team_timer_add(lu->team, 0, PHASE_PANEL, start);
    share_diagonal(lu, panel->step, work.finished, NULL);

    panel->header->breakdown = -1;
    if (lu->shape.pivoting == PIVOT_PARTIAL) {
        team_parallel(lu->team, work.threads, factor_on_thread, &work);
    } else {
        factor_diagonal_block(&work);
        panel_solve_l21(lu, panel, work.finished, work.threads, packed);
    }

    start = clock_seconds();
    lu->shape.kernel->pack_panel(work.finished, panel->l11);
    lu->backend->copy(lu->device, block(work.finished, span(0, home.rows), all), home);
    team_timer_add(lu->team, 0, PHASE_PANEL, start);
}
