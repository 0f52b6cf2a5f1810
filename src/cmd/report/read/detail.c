/* Lets the sections treat a trial alike, whichever --json-detail it was written with. */
#include "summary.h"

#include "output/lines.h"

#include <inttypes.h>

struct rank_totals trial_totals(const struct saved_trial *trial)
{
    if (trial->summary)
        return trial->summary->totals;
    struct rank_totals totals = {.ranks = (double)trial->rank_count};
    for (int64_t i = 0; i < trial->rank_count; i++) {
        totals.threads += trial->ranks[i].threads;
        totals.update_gflops += trial->ranks[i].update_gflops;
        for (int phase = 0; phase < PHASE_COUNT; phase++)
            totals.seconds[phase] += trial->ranks[i].seconds[phase] / totals.ranks;
    }
    return totals;
}

bool trial_has_rank_figures(const struct saved_trial *trial)
{
    return trial->summary ? trial->summary->totals.ranks > 0 : trial->rank_count > 0;
}

static bool is_several(const struct saved_trial *trial)
{
    return trial->summary && trial->summary->solves > 0;
}

int64_t trial_weight(const struct saved_trial *trial)
{
    return is_several(trial) ? trial->summary->solves : 1;
}

int64_t trial_known_solves(const struct saved_trial *trial)
{
    return is_several(trial) ? trial->summary->row_count : 1;
}

static double as_written(float figure)
{
    return round_to_digits(figure, ROW_DIGITS);
}

struct saved_trial trial_solve(const struct saved_trial *trial, int64_t index)
{
    struct saved_trial solve = *trial;
    if (!is_several(trial))
        return solve;
    const struct saved_row *row = &trial->summary->rows[index];
    solve.summary = NULL;
    solve.started = NULL; /* The record has only the median. */
    solve.number += index;
    solve.host = row->host;
    solve.gflops = as_written(row->gflops);
    solve.seconds = round_to_digits(1e-9 * linpack_flops(trial->n) / solve.gflops, ROW_DIGITS);
    solve.peak_gflops = as_written(row->peak_gflops);
    solve.ghz = as_written(row->ghz);
    solve.jitter_share = as_written(row->jitter_share);
    solve.watts = as_written(row->watts);
    return solve;
}

const char *trial_solve_gpu(const struct saved_trial *trial, int64_t index)
{
    if (is_several(trial))
        return trial->summary->row_pcis ? trial->summary->row_pcis[index] : NULL;
    return trial->rank_count > 0 ? trial->ranks->gpu_pci : NULL;
}

int64_t trial_part_count(const struct saved_trial *trial)
{
    return !trial->summary ? trial->rank_count : is_several(trial) ? 0 : trial->summary->row_count;
}

struct trial_part trial_part(const struct saved_trial *trial, int64_t index)
{
    if (trial->summary) {
        const struct saved_row *row = &trial->summary->rows[index];
        return (struct trial_part){row->host, row->threads, as_written(row->gflops)};
    }
    const struct saved_rank *rank = &trial->ranks[index];
    return (struct trial_part){rank->host, rank->threads, rank->update_gflops};
}

bool *hosts_of_trial(const struct saved_launch *launch, const struct saved_trial *trial,
                     int64_t *count)
{
    /* Without rows, its hosts are known only if they are all there are. */
    bool has_all = trial->summary && trial->summary->host_count == (double)launch->host_count;
    bool *is_used = allocate(launch->host_count, sizeof *is_used);
    *count = 0;
    for (int64_t i = 0; i < (has_all ? launch->host_count : trial_part_count(trial)); i++) {
        int64_t host = has_all ? i : trial_part(trial, i).host;
        *count += !is_used[host];
        is_used[host] = true;
    }
    return is_used;
}

struct text detail_gaps_text(const struct saved_launch *launch)
{
    const struct saved_trial *featured = launch->featured;
    struct text gaps = {""};
    if (launch->solves_without_rows > 0)
        text_append(&gaps, " %" PRId64 " of the hosts' own solves are counted, but not shown.",
                    launch->solves_without_rows);
    if (featured && featured->summary && trial_part_count(featured) == 0)
        text_append(&gaps, " The hosts' rates in trial %" PRId64 " are unknown.", featured->number);
    if (launch->has_older_rates && launch->verdict == NO_VERDICT)
        text_append(&gaps, " A host's rate may be older than its status.");
    return *gaps.text ? text_printf("--json-detail hosts kept the file small.%s", gaps.text) : gaps;
}
