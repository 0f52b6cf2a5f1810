/* A rank is a straggler if it computes slowly and the others wait for it. Neither is enough alone:
 * a rank with few blocks is inefficient but idle, and one with many is waited for but as fast as
 * any. */
#include "trial/straggler.h"

#include "base/peers.h"

#include <math.h>

static const double min_update_seconds = 1; /* In less, one interruption could decide. */
static const double min_rate_share = 0.9;
/* The others must wait longer than the straggler by this share of the solve. */
static const double min_wait_share = 0.05;

static struct straggler find_usual(const struct trial_record *record)
{
    const struct rank_record *ranks = record->ranks;
    int count = record->rank_count;
    struct straggler usual = {.rank = -1};
    double *values = allocate(count, sizeof *values);
    for (int i = 0; i < count; i++)
        values[i] = isfinite(ranks[i].update_gflops) ? ranks[i].update_gflops : NAN;
    usual.usual_gflops = peers_median(values, count, MEDIAN_UPPER).value;
    for (int i = 0; i < count; i++)
        values[i] =
            ranks[i].update_gflops >= usual.usual_gflops ? ranks[i].seconds[PHASE_WAIT] : NAN;
    usual.usual_wait_seconds = peers_median(values, count, MEDIAN_UPPER).value;
    free(values);
    return usual;
}

struct straggler straggler_of(const struct trial_record *record)
{
    struct straggler straggler = find_usual(record);
    for (int i = 0; i < record->rank_count; i++) {
        const struct rank_record *rank = &record->ranks[i];
        bool slow = rank->seconds[PHASE_UPDATE] >= min_update_seconds &&
                    rank->update_gflops < min_rate_share * straggler.usual_gflops;
        bool awaited = straggler.usual_wait_seconds - rank->seconds[PHASE_WAIT] >=
                       min_wait_share * record->seconds;
        if (slow && awaited &&
            (straggler.count++ == 0 ||
             rank->update_gflops < record->ranks[straggler.rank].update_gflops))
            straggler.rank = i;
    }
    return straggler;
}
