/* Which scores may be set against each other. One host's may not be set against a system's. */
#include "sections.h"

static double ranks_of(const struct saved_trial *trial)
{
    return (double)(trial->p * trial->q);
}

/* Shakedown's text begins its note on the launch with the number of hosts. */
int64_t score_hosts(const struct saved_score *score)
{
    if (!score->trial || score->host_count > 0)
        return score->host_count;
    const char *note = setup_value(score->launch, "Launch");
    return ranks_of(score->trial) == 1 ? 1 : max64(strtoll(or_blank(note), NULL, 10), 0);
}

/* Another Linpack's text gives only the ranks, and it may have a rank on each hardware thread. */
static bool is_host_and_system(const struct saved_score *one, const struct saved_score *other)
{
    const double threads_per_core = 2;
    if (score_hosts(one) != 1 || score_hosts(other) > 0)
        return score_hosts(one) == 1 && score_hosts(other) > 1;
    return ranks_of(other->trial) > threads_per_core * ranks_of(one->trial) * one->trial->threads;
}

bool scores_compare(const struct saved_score *a, const struct saved_score *b)
{
    return !is_host_and_system(a, b) && !is_host_and_system(b, a);
}
