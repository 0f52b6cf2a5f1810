/* The algorithm: a right-looking LU with look-ahead. */
#include "solver.h"

#include "comm/stop.h"

void update_end(struct lu *lu, int64_t k)
{
    if (!has_panel(lu, k))
        return;
    update_await(lu, k, columns_after(lu, k));
    panel_bcast_await(lu, k);
    guard_check(lu, k);
    panel_bcast_retire(lu, k);
}

/* After a halt no further panel is begun, and the loop runs out as it does at the end of the
 * matrix. */
static void stop_if_agreed(struct lu *lu, int64_t k)
{
    if (!has_panel(lu, k))
        return;
    comm_note_step(ACTIVITY_FACTORISE, k);
    if (!halt_allows(k)) {
        lu->panel_count = k;
        lu->result.stopped = true;
    }
}

/* Panel k is factorised (getrf) while the trailing matrix is still `depth` panels behind. An update
 * is laswp; U12 = L11 \ A12 (trsm); A22 -= L21 U12 (gemm). update_begin only queues one. The hooks
 * in await.c carry it out whenever this thread waits. */
void factorise_step(struct lu *lu, int64_t k)
{
    stop_if_agreed(lu, k);
    int64_t oldest = k - lu->depth;
    update_begin(lu, oldest, columns_after(lu, min64(k, lu->panel_count - 1)), TRAILING);
    for (int64_t j = max64(oldest, 0); j < k && has_panel(lu, k); j++)
        update_begin(lu, j, panel_columns(lu, k), LOOKAHEAD);
    update_end(lu, oldest - 1);
    factor_and_send(lu, k);
}

/* With no pivoting, each process row has gone by its own copy of the diagonal blocks. */
static void agree_on_breakdown(struct lu *lu)
{
    int64_t first = lu->result.breakdown < 0 ? INT64_MAX : lu->result.breakdown;
    comm_allreduce(&first, 1, MPI_INT64_T, MPI_MIN, lu->grid->all);
    lu->result.breakdown = first == INT64_MAX ? -1 : first;
}

struct lu_result lu_factor(struct lu *lu, struct lu_observer observer)
{
    lu->observer = observer;
    lu->result = (struct lu_result){.breakdown = -1};
    guard_begin(lu);
    for (int64_t k = 0; k <= lu->panel_count + lu->depth; k++)
        factorise_step(lu, k);
    comm_note_step(ACTIVITY_SOLVE, -1);
    if (lu->shape.pivoting == PIVOT_NONE)
        agree_on_breakdown(lu);
    return lu->result;
}

/* b is the matrix's last column, so the updates have already solved with L. */
struct lu_result lu_solve(struct lu *lu, struct lu_observer observer)
{
    lu_begin(lu);
    if (!lu_factor(lu, observer).stopped)
        back_substitute(lu);
    guard_end(lu);
    lu_end();
    lu->result.x = BY_SCALAR(lu->x, NULL);
    return lu->result;
}
