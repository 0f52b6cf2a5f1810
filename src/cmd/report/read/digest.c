/* What a launch comes to: its score, and its hosts in order. */
#include "saved.h"

#include "base/order.h"

#include <stdlib.h>

/* ---- Trials ---- */

bool trial_is_of_system(const struct saved_trial *trial)
{
    return !trial->stage || is(trial->stage, "system") || is(trial->stage, "system_burn_in");
}

bool trial_is_of_one_host(const struct saved_trial *trial)
{
    return is(trial->stage, "host") || is(trial->stage, "host_burn_in") || is(trial->stage, "gpu");
}

bool trial_scores(const struct saved_trial *trial)
{
    return trial_is_of_system(trial) && is(trial->status, "passed") && trial->gflops > 0;
}

/* In a text, a trial also lacks its check if the log was cut short. That trial may have failed. */
bool trial_is_comparable(const struct saved_trial *trial)
{
    bool check_was_off = is(trial->status, "unchecked") && !(trial->threshold > 0);
    return trial_scores(trial) || (check_was_off && trial_is_of_system(trial) && trial->gflops > 0);
}

bool trials_are_alike(const struct saved_trial *a, const struct saved_trial *b)
{
    bool alike = b != NULL;
    for (const struct field *field = saved_trial_fields(); alike && field->key; field++) {
        if (!field->is_setting)
            continue;
        struct field_value of_a = trial_value(a, field), of_b = trial_value(b, field);
        alike = of_a.text == of_b.text &&
                (of_a.number == of_b.number || (isnan(of_a.number) && isnan(of_b.number)));
    }
    return alike;
}

bool trials_share_level(const struct saved_trial *a, const struct saved_trial *b)
{
    return a->isa == b->isa && a->ceiling == b->ceiling && a->shm_isa == b->shm_isa;
}

int64_t trial_hosts(const struct saved_launch *launch, const struct saved_trial *trial)
{
    bool *seen = allocate(launch->host_count, sizeof *seen);
    int64_t count = 0;
    for (int64_t i = 0; i < trial->rank_count; i++) {
        count += !seen[trial->ranks[i].host];
        seen[trial->ranks[i].host] = true;
    }
    free(seen);
    return count;
}

int64_t launch_count(const struct saved_launch *launch, const char *status)
{
    int64_t count = is(status, "skipped")  ? launch->unlisted_skips
                    : is(status, "failed") ? launch->unlisted_failures
                                           : 0;
    for (int64_t i = 0; i < launch->trial_count; i++)
        count += is(launch->trials[i].status, status);
    return count;
}

static int by_size(const void *first, const void *second)
{
    const struct saved_trial *a = *(const struct saved_trial *const *)first;
    const struct saved_trial *b = *(const struct saved_trial *const *)second;
    return a->n != b->n ? (a->n > b->n) - (a->n < b->n) : ascending(&b->gflops, &a->gflops);
}

static void choose_trials(struct saved_launch *launch)
{
    size_t size = sizeof(struct saved_trial *);
    launch->by_size = allocate(launch->trial_count, size);
    for (int64_t i = 0; i < launch->trial_count; i++) {
        const struct saved_trial *trial = &launch->trials[i];
        launch->is_acceptance |= trial->stage != NULL;
        if (trial_scores(trial))
            launch->by_size[launch->score_count++] = trial;
        /* A verdict goes by the last solves of the hosts that are left, not by the fastest. */
        bool may_be_best = launch->ruling == RULING_NONE || trial->gflops == launch->judged_gflops;
        if (trial_scores(trial) && may_be_best &&
            (!launch->best || trial->gflops > launch->best->gflops))
            launch->best = trial;
        if (is(trial->stage, "host"))
            launch->measured = trial;
        if (trial_is_of_system(trial) && trial->rank_count > 0 && trial->gflops > 0)
            launch->featured = trial;
    }
    if (launch->best)
        launch->featured = launch->best;
    qsort(launch->by_size, (size_t)launch->score_count, size, by_size);
}

/* ---- Each host's rate ---- */

/* Of an acceptance that did not reach its verdict. */
static bool rate_by_screening(struct saved_launch *launch)
{
    bool found = false;
    for (int64_t i = 0; i < launch->trial_count; i++) {
        const struct saved_trial *trial = &launch->trials[i];
        if (trial->rank_count == 0 || !is(trial->stage, "host"))
            continue;
        struct saved_host *host = &launch->hosts[trial->ranks[0].host];
        found = true;
        if (is(trial->status, "passed"))
            host->gflops = fmax(host->gflops, trial->gflops);
        else if (is(trial->status, "failed"))
            host->status = "wrong", host->reason = "it failed a solve by itself";
    }
    return found;
}

static bool rate_by_update(struct saved_launch *launch)
{
    const struct saved_trial *trial = launch->featured;
    if (!trial || trial->rank_count == 0)
        return false;
    launch->measured = trial;
    for (int64_t i = 0; i < trial->rank_count; i++)
        launch->hosts[trial->ranks[i].host].gflops = 0;
    for (int64_t i = 0; i < trial->rank_count; i++) {
        const struct saved_rank *rank = &trial->ranks[i];
        launch->hosts[rank->host].gflops += rank->update_gflops;
        launch->hosts[rank->host].threads += isnan(rank->threads) ? 1 : rank->threads;
    }
    return true;
}

static bool rate_by_dgemm(struct saved_launch *launch)
{
    bool found = false;
    for (int64_t i = 0; i < launch->host_count; i++)
        found |= !isnan(launch->hosts[i].gflops = launch->hosts[i].gauges[GAUGE_DGEMM]);
    return found;
}

/* ---- Ranking ---- */

bool host_is_marked(const struct saved_host *host)
{
    return host->status && !is(host->status, "ok");
}

static int compare_kinds(const struct saved_host *a, const struct saved_host *b)
{
    const double first[] = {(double)(uintptr_t)a->model, (double)(uintptr_t)a->gpu_model,
                            (double)a->gpu_count, a->threads};
    const double second[] = {(double)(uintptr_t)b->model, (double)(uintptr_t)b->gpu_model,
                             (double)b->gpu_count, b->threads};
    int order = 0;
    for (int64_t i = 0; i < COUNT_OF(first) && order == 0; i++)
        order = ascending(&first[i], &second[i]);
    return order;
}

static int by_kind(const void *a, const void *b)
{
    return compare_kinds(*(struct saved_host *const *)a, *(struct saved_host *const *)b);
}

static int by_rate(const void *first, const void *second)
{
    const struct saved_host *a = *(struct saved_host *const *)first;
    const struct saved_host *b = *(struct saved_host *const *)second;
    int order = ascending(&(double){fmax(b->gflops, -1)}, &(double){fmax(a->gflops, -1)});
    return order != 0 ? order : strverscmp(a->name, b->name);
}

/* As `accept` does: the median of the hosts of one kind, and of two hosts the faster. */
static void compare_with_peers(struct saved_host **peers, int64_t count)
{
    double *rates = allocate(count, sizeof *rates);
    for (int64_t i = 0; i < count; i++)
        rates[i] = is(peers[i]->status, "wrong") ? NAN : peers[i]->gflops;
    struct spread spread = spread_of(rates, count);
    free(rates);
    for (int64_t i = 0; i < count && spread.count > 1; i++) {
        struct saved_host *host = peers[i];
        host->typical_gflops = spread.count == 2 ? spread.max : spread.median;
        if (!host->status && host->gflops < (1 - LOW_SHARE) * host->typical_gflops)
            host->status = "low";
    }
}

static void rank_hosts(struct saved_launch *launch)
{
    int64_t count = launch->host_count;
    size_t size = sizeof(struct saved_host *);
    struct saved_host **hosts = launch->ranking = allocate(count, size);
    for (int64_t i = 0; i < count; i++)
        hosts[i] = &launch->hosts[i];
    qsort(hosts, (size_t)count, size, by_kind);
    for (int64_t first = 0, end = 0; first < count && launch->ruling == RULING_NONE; first = end) {
        while (end < count && compare_kinds(hosts[first], hosts[end]) == 0)
            end++;
        compare_with_peers(&hosts[first], end - first);
    }
    qsort(hosts, (size_t)count, size, by_rate);
}

void launch_digest(struct saved_launch *launch)
{
    launch->is_acceptance |= launch->ruling != RULING_NONE;
    choose_trials(launch);
    launch->measure = launch->ruling != RULING_NONE || rate_by_screening(launch) ? MEASURE_ALONE
                      : rate_by_update(launch)                                   ? MEASURE_UPDATE
                      : rate_by_dgemm(launch)                                    ? MEASURE_DGEMM
                                                                                 : MEASURE_NONE;
    rank_hosts(launch);
}
