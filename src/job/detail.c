/* One row for each host does not bound a file's size, since solves can be as short as the user
 * likes. That is why there is an allowance of bytes too. */
#include "job/detail.h"

void detail_open(struct outputs *outputs, const struct options *options, int hosts, int64_t ranks)
{
    enum { MANY_HOSTS = 100, MANY_RANKS = 1000 };
    outputs->detail =
        (struct detail_state){options->json_detail, hosts, outputs->clock(), .spent_bytes = 0};
    for (enum precision precision = 0; precision < PRECISION_COUNT; precision++)
        outputs->detail.lowest_gflops[precision] = INFINITY;
    if (options->json_detail_given && !options->json)
        warning_printf(stderr, "SHAKEDOWN_JSON_DETAIL has no effect, since neither --json nor "
                               "SHAKEDOWN_JSON names a file for the results");
    if (options->json && !options->json_detail_given && !options->quiet &&
        (hosts >= MANY_HOSTS || ranks >= MANY_RANKS))
        note_printf(outputs->stream,
                    "results: every trial adds more than 1 kB for each rank; on a launch this "
                    "large, consider --json-detail hosts");
}

/* The other records of a day on 10,000 hosts take about 60 MB, and 170 MB with 8 GPUs each. */
bool detail_has_room(const struct outputs *outputs, bool urgent)
{
    const double first_bytes = 30e6, bytes_per_day = 300e6, reserve_bytes = 10e6, per_hosts = 1e4;
    const struct detail_state *detail = &outputs->detail;
    double days = (outputs->clock() - detail->opened) / 86400;
    double allowed = first_bytes + days * bytes_per_day - (urgent ? 0 : reserve_bytes);
    return (double)detail->spent_bytes < allowed * fmax(detail->hosts / per_hosts, 1);
}

void detail_append(struct outputs *outputs, struct long_line line)
{
    outputs->detail.spent_bytes += outputs_append_long(outputs, line);
}

/* Each precision's score and slowest trial, and a wrong one, are those that people look into. */
static bool stands_out(struct detail_state *detail, const struct trial_record *record)
{
    if (record->status == TRIAL_FAILED)
        return true;
    double *best = &detail->best_gflops[record->spec.precision];
    double *lowest = &detail->lowest_gflops[record->spec.precision];
    bool is_extreme = record->gflops > *best || record->gflops < *lowest;
    *best = fmax(*best, record->gflops);
    *lowest = fmin(*lowest, record->gflops);
    return is_extreme;
}

void detail_append_trial(struct outputs *outputs, struct trial_entry trial)
{
    if (!outputs_take_results(outputs))
        return;
    enum trial_form form = WITH_RANKS;
    if (outputs->detail.chosen == DETAIL_HOSTS)
        form = detail_has_room(outputs, stands_out(&outputs->detail, trial.record)) ? WITH_HOSTS
                                                                                    : WITH_LEAST;
    detail_append(outputs, trial_line(trial, form));
}
