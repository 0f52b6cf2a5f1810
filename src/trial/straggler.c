/* A rank lags if it computes slowly and the others wait for it. Neither is enough alone: a rank
 * with few blocks is inefficient but idle, and one with many is waited for but as fast as any. */
#include "trial/straggler.h"

#include "base/order.h"

#include <math.h>
#include <stdlib.h>

static const double least_update_seconds = 1; /* or one interruption could decide */
static const double least_rate_share = 0.9;
static const double least_wait_share = 0.05; /* of the solve, that the others wait longer */

/* The upper one, so that half of the ranks may be slow. */
static double median(double *values, int count)
{
    qsort(values, (size_t)count, sizeof *values, ascending);
    return count > 0 ? values[count / 2] : NAN;
}

static struct straggler find_usual(const struct trial_record *record)
{
    struct straggler usual = {.rank = -1};
    double *values = allocate(record->rank_count, sizeof *values);
    int count = 0;
    for (int i = 0; i < record->rank_count; i++)
        if (isfinite(record->ranks[i].update_gflops))
            values[count++] = record->ranks[i].update_gflops;
    usual.usual_gflops = median(values, count);

    count = 0;
    for (int i = 0; i < record->rank_count; i++)
        if (record->ranks[i].update_gflops >= usual.usual_gflops)
            values[count++] = record->ranks[i].seconds[PHASE_WAIT];
    usual.usual_wait_seconds = median(values, count);
    free(values);
    return usual;
}

struct straggler straggler_of(const struct trial_record *record)
{
    struct straggler straggler = find_usual(record);
    for (int i = 0; i < record->rank_count; i++) {
        const struct rank_record *rank = &record->ranks[i];
        bool slow = rank->seconds[PHASE_UPDATE] >= least_update_seconds &&
                    rank->update_gflops < least_rate_share * straggler.usual_gflops;
        bool awaited = straggler.usual_wait_seconds - rank->seconds[PHASE_WAIT] >=
                       least_wait_share * record->seconds;
        if (slow && awaited &&
            (straggler.count++ == 0 ||
             rank->update_gflops < record->ranks[straggler.rank].update_gflops))
            straggler.rank = i;
    }
    return straggler;
}
