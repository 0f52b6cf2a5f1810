/* Turns the checks that failed on all ranks into one fault. */
#include "guard.h"

#include "comm/stop.h"

#include <inttypes.h>
#include <limits.h>

bool is_beyond(double difference, double tolerance, bool bounded)
{
    return isfinite(difference) && isfinite(tolerance) ? fabs(difference) > tolerance : bounded;
}

int rank_at(const struct lu *lu, int process_row, int process_column)
{
    return lu->shape.variant.mapping == MAP_ROW_MAJOR
               ? process_row * lu->columns.size + process_column
               : process_column * lu->rows.size + process_row;
}

void add_suspect(struct failed_check *check, int rank)
{
    for (int i = 0; i < check->suspect_count; i++)
        if (check->suspects[i] == rank)
            return;
    check->suspects[check->suspect_count++] = rank;
}

/* A lower number explains the fault better. An earlier step comes first, since whatever is found
 * later may be a consequence. Within a step, a damaged message explains the rest, and after that
 * the check with the fewest suspects does. */
static int64_t precedence(const struct failed_check *check)
{
    enum { PER_STEP = 16 };
    if (check->cause == FAULT_NONE)
        return INT64_MAX;
    int within = check->cause == FAULT_MESSAGE
                     ? 0
                     : 2 * check->suspect_count + (check->cause == FAULT_MATRIX);
    return check->step * PER_STEP + within;
}

void guard_note(struct lu *lu, struct failed_check check)
{
    add_suspect(&check, rank_at(lu, lu->rows.me, lu->columns.me));
    if (precedence(&check) < precedence(&lu->guard->best))
        lu->guard->best = check;
    if (!halt_is_heard())
        lu->guard->before_halt = lu->guard->best;
    halt_raise();
}

void guard_note_checksums(struct lu *lu, int64_t k)
{
    static const enum phase phases[TRAFFIC_COUNT] = {[TRAFFIC_PIVOT] = PHASE_PANEL,
                                                     [TRAFFIC_BROADCAST] = PHASE_BROADCAST,
                                                     [TRAFFIC_SWAP] = PHASE_SWAP};
    const struct checksum_error *error = guard_checksum_error(lu, k);
    if (!error->found)
        return;
    struct failed_check check = {.cause = FAULT_MESSAGE, .phase = phases[error->kind], .step = k};
    add_suspect(&check, error->kind == TRAFFIC_BROADCAST
                            ? rank_at(lu, lu->rows.me, error->sender)
                            : rank_at(lu, error->sender, lu->columns.me));
    guard_note(lu, check);
}

static void describe(const struct failed_check *check, struct text *detail)
{
    if (check->cause == FAULT_MESSAGE)
        *detail = text_printf("a message from rank %d to rank %d did not match its checksum",
                              check->suspects[0], check->suspects[1]);
    else if (isfinite(check->difference) && isfinite(check->tolerance))
        *detail =
            text_printf("the sum of row %" PRId64 " is off by %.2g, where rounding explains %.2g",
                        check->row, fabs(check->difference), check->tolerance);
    else
        *detail = text_printf("the sums of row %" PRId64 " are not finite", check->row);
}

struct fault guard_agree(struct lu *lu)
{
    int dropped = lu->dropped_work;
    comm_allreduce(&dropped, 1, MPI_INT, MPI_MAX, lu->grid->all);
    struct failed_check check = dropped ? lu->guard->before_halt : lu->guard->best;

    /* Among equals, the rank nearest the panel's owner wins: the others may have the damage from
     * it. */
    struct {
        long order;
        int rank;
    } first = {LONG_MAX, rank_at(lu, lu->rows.me, lu->columns.me)};
    if (check.cause != FAULT_NONE)
        first.order =
            precedence(&check) * lu->columns.size + after_owner(lu, lu->columns, check.step);
    comm_allreduce(&first, 1, MPI_LONG_INT, MPI_MINLOC, lu->grid->all);
    if (first.order == LONG_MAX)
        return (struct fault){.cause = FAULT_NONE};
    comm_broadcast(&check, sizeof check, first.rank, lu->grid->all);

    struct fault fault = {.cause = check.cause, .step = check.step};
    snprintf(fault.phase, sizeof fault.phase, "%s", phase_names[check.phase]);
    for (; fault.culprit_count < check.suspect_count; fault.culprit_count++)
        fault.culprits[fault.culprit_count].rank = check.suspects[fault.culprit_count];
    describe(&check, &fault.detail);
    return fault;
}
