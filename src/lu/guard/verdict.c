/* From the checks that failed on each rank to one fault. */
#include "guard.h"

#include "comm/stop.h"

#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>

bool is_beyond(double difference, double tolerance, bool tame)
{
    return isfinite(difference) && isfinite(tolerance) ? fabs(difference) > tolerance : tame;
}

int rank_at(const struct lu *lu, int process_row, int process_column)
{
    return lu->shape.variant.mapping == MAP_ROW_MAJOR
               ? process_row * lu->columns.size + process_column
               : process_column * lu->rows.size + process_row;
}

void add_suspect(struct finding *finding, int rank)
{
    for (int i = 0; i < finding->suspect_count; i++)
        if (finding->suspects[i] == rank)
            return;
    finding->suspects[finding->suspect_count++] = rank;
}

/* Lower says more. Whatever is found later may be a consequence. Within a step, a broken seal
 * explains the rest, and then whatever points at the fewest ranks does. */
static int64_t precedence(const struct finding *finding)
{
    enum { PER_STEP = 16 };
    if (finding->cause == FAULT_NONE)
        return INT64_MAX;
    int within = finding->cause == FAULT_MESSAGE
                     ? 0
                     : 2 * finding->suspect_count + (finding->cause == FAULT_MATRIX);
    return finding->step * PER_STEP + within;
}

void guard_note(struct lu *lu, struct finding finding)
{
    add_suspect(&finding, rank_at(lu, lu->rows.me, lu->columns.me));
    if (precedence(&finding) < precedence(&lu->guard->finding))
        lu->guard->finding = finding;
    if (!halt_is_heard())
        lu->guard->before_halt = lu->guard->finding;
    halt_raise();
}

void guard_note_checksums(struct lu *lu, int64_t k)
{
    static const enum phase phases[TRAFFIC_COUNT] = {[TRAFFIC_PIVOT] = PHASE_PANEL,
                                                     [TRAFFIC_BROADCAST] = PHASE_BROADCAST,
                                                     [TRAFFIC_SWAP] = PHASE_SWAP};
    const struct checksum_error *log = guard_checksum_error(lu, k);
    if (!log->broken)
        return;
    struct finding finding = {.cause = FAULT_MESSAGE, .phase = phases[log->kind], .step = k};
    add_suspect(&finding, log->kind == TRAFFIC_BROADCAST
                              ? rank_at(lu, lu->rows.me, log->sender)
                              : rank_at(lu, log->sender, lu->columns.me));
    guard_note(lu, finding);
}

static void describe(const struct finding *finding, struct text *detail)
{
    if (finding->cause == FAULT_MESSAGE)
        *detail = text_printf("a message from rank %d to rank %d did not match its checksum",
                              finding->suspects[0], finding->suspects[1]);
    else if (isfinite(finding->difference) && isfinite(finding->tolerance))
        *detail =
            text_printf("the sum of row %" PRId64 " is off by %.2g, where rounding explains %.2g",
                        finding->row, fabs(finding->difference), finding->tolerance);
    else
        *detail = text_printf("the sums of row %" PRId64 " are not finite", finding->row);
}

struct fault guard_agree(struct lu *lu)
{
    int dropped = lu->dropped_work;
    comm_allreduce(&dropped, 1, MPI_INT, MPI_MAX, lu->grid->all);
    struct finding finding = dropped ? lu->guard->before_halt : lu->guard->finding;

    /* Of equal findings, the one nearest the panel's owner: the others may have it from there. */
    struct {
        long order;
        int rank;
    } first = {LONG_MAX, rank_at(lu, lu->rows.me, lu->columns.me)};
    if (finding.cause != FAULT_NONE)
        first.order =
            precedence(&finding) * lu->columns.size + after_owner(lu, lu->columns, finding.step);
    comm_allreduce(&first, 1, MPI_LONG_INT, MPI_MINLOC, lu->grid->all);
    if (first.order == LONG_MAX)
        return (struct fault){.cause = FAULT_NONE};
    comm_broadcast(&finding, sizeof finding, first.rank, lu->grid->all);

    struct fault fault = {.cause = finding.cause, .step = finding.step};
    snprintf(fault.phase, sizeof fault.phase, "%s", phase_names[finding.phase]);
    for (; fault.culprit_count < finding.suspect_count; fault.culprit_count++)
        fault.culprits[fault.culprit_count].rank = finding.suspects[fault.culprit_count];
    describe(&finding, &fault.detail);
    return fault;
}
