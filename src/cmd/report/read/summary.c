/* Summarises a launch: chooses its score, and ranks its hosts. */
#include "summary.h"

#include "base/hash.h"
#include "base/peers.h"

/* ---- Trials ---- */

bool trial_is_of_system(const struct saved_trial *trial)
{
    return !trial->stage || is(trial->stage, "system") || is(trial->stage, "system_burn_in");
}

bool trial_is_of_one_host(const struct saved_trial *trial)
{
    return is(trial->stage, "host") || is(trial->stage, "host_burn_in") || is(trial->stage, "gpu");
}

bool saved_trial_is_partial(const struct saved_trial *trial)
{
    return is(trial->status, "stopped") && !isnan(trial->share_done);
}

bool trial_scores(const struct saved_trial *trial)
{
    return trial_is_of_system(trial) && is(trial->status, "passed") && trial->gflops > 0;
}

/* A trial in a log is also unchecked if the log was cut short. That trial may have failed. */
bool trial_is_comparable(const struct saved_trial *trial)
{
    bool check_was_off = is(trial->status, "unchecked") && !(trial->threshold > 0);
    return trial_scores(trial) || (check_was_off && trial_is_of_system(trial) && trial->gflops > 0);
}

static struct field_value setting_of(const struct saved_trial *trial, const struct field *field)
{
    struct field_value value = trial_value(trial, field);
    return (struct field_value){value.text ? value.text : field->usual_text,
                                isnan(value.number) ? field->usual_number : value.number};
}

bool trials_are_alike(const struct saved_trial *a, const struct saved_trial *b)
{
    bool alike = b != NULL;
    for (const struct field *field = saved_trial_fields(); alike && field->key; field++) {
        if (!field->is_setting)
            continue;
        struct field_value of_a = setting_of(a, field), of_b = setting_of(b, field);
        alike = (of_a.text == of_b.text || (of_b.text && is(of_a.text, of_b.text))) &&
                of_a.number == of_b.number;
    }
    return alike;
}

uint64_t trial_likeness(const struct saved_trial *trial)
{
    uint64_t hash = FIRST_HASH;
    for (const struct field *field = saved_trial_fields(); field->key; field++) {
        if (!field->is_setting)
            continue;
        struct field_value value = setting_of(trial, field);
        hash = value.text ? hash_bytes(hash, value.text, strlen(value.text) + 1)
                          : hash_bytes(hash, &value.number, sizeof value.number);
    }
    return hash;
}

bool trials_share_level(const struct saved_trial *a, const struct saved_trial *b)
{
    return a->isa == b->isa && a->ceiling == b->ceiling && a->shm_isa == b->shm_isa;
}

bool launch_is_preview(const struct saved_launch *launch)
{
    return launch->preview_count + launch->preview_note_count > 0;
}

const struct saved_progress *last_progress(const struct saved_launch *launch)
{
    const struct saved_unfinished *solve = launch->unfinished;
    return solve ? &solve->progress[solve->count - 1] : NULL;
}

const char *const saved_statuses[] = {"passed",  "failed",  "disputed", "unchecked",
                                      "stopped", "skipped", "planned"};

int64_t count_trials(const struct saved_launch *launch, const char *status)
{
    int64_t count = is(status, "skipped")  ? launch->unlisted_skips
                    : is(status, "failed") ? launch->unlisted_failures
                                           : 0;
    for (int64_t i = 0; i < launch->trial_count; i++)
        count += is(launch->trials[i].status, status) ? trial_weight(&launch->trials[i]) : 0;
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
        struct saved_trial *trial = &launch->trials[i];
        trial->number = launch->solve_count + 1;
        launch->solve_count += trial_weight(trial);
        launch->solves_without_rows += trial_weight(trial) - trial_known_solves(trial);
        launch->is_acceptance |= trial->stage != NULL;
        launch->has_mxp |= trial_is_mxp(trial);
        if (trial_scores(trial))
            launch->by_size[launch->score_count++] = trial;
        /* A verdict goes by the last solves of the hosts that are left, not by the fastest. */
        bool may_be_best = (launch->verdict == NO_VERDICT && isnan(launch->system_gflops)) ||
                           trial->gflops == launch->system_gflops;
        if (trial_scores(trial) && may_be_best)
            offer_score(launch, trial);
        if (is(trial->stage, "host"))
            launch->rate_trial = trial;
        if (trial_is_of_system(trial) && saved_trial_is_partial(trial))
            launch->partial = trial;
        else if (trial_is_of_system(trial) && trial_has_rank_figures(trial) && trial->gflops > 0)
            launch->featured = trial;
    }
    launch->best = launch->scores->trial;
    if (launch->best)
        launch->featured = launch->best;
    qsort(launch->by_size, (size_t)launch->score_count, size, by_size);
}

static void choose_preview(struct saved_launch *launch)
{
    for (int64_t i = 0; i < launch->preview_count; i++) {
        const struct saved_preview *preview = &launch->previews[i], *best = launch->best_preview;
        launch->has_mxp |= trial_is_mxp(&preview->trial);
        if (!best || outranks(&preview->trial, preview->projected_gflops, &best->trial,
                              best->projected_gflops))
            launch->best_preview = preview;
    }
}

static const char *precision_of_outcome(const struct saved_launch *launch)
{
    return launch->best              ? precision_of(launch->best)
           : launch->best_preview    ? precision_of(&launch->best_preview->trial)
           : launch->precision       ? launch->precision
           : launch->trial_count > 0 ? precision_of(launch->trials)
           : launch->unfinished      ? precision_of(&launch->unfinished->trial)
                                     : precision_names[PRECISION_FP64];
}

static void count_hosts(struct saved_launch *launch, struct saved_score *score)
{
    bool *is_used = hosts_of_trial(launch, score->trial, &score->host_count);
    for (int64_t i = 0; score->trial == launch->best && i < launch->host_count; i++)
        for (int benchmark = 0; is_used[i] && benchmark < BENCHMARK_COUNT; benchmark++)
            launch->best_benchmarks[benchmark] += launch->hosts[i].benchmarks[benchmark];
    free(is_used);
    if (score->trial->summary)
        score->host_count = (int64_t)score->trial->summary->host_count;
}

/* ---- Each host's rate ---- */

static void take_host_solve(struct saved_launch *launch, const struct saved_trial *trial)
{
    struct saved_host *host = &launch->hosts[trial->host];
    if (is(trial->status, "passed") && is(trial->stage, "host") && !launch->has_standing)
        host->gflops = fmax(host->gflops, trial->gflops);
    /* `accept` retests such a host before it convicts it. Earlier versions did not. */
    if (is(trial->status, "failed") && !host_is_rejected(host)) {
        host->status = launch->id ? "suspect" : "wrong";
        host->reason = "it failed a solve by itself";
    } else if (is(trial->status, "disputed") && !host_is_marked(host)) {
        host->status = "suspect";
        host->reason = trial->reason;
    }
}

/* An acceptance that did not reach its verdict still has the solves of single hosts. If it recorded
 * how they stood, only the wrong results since then are added. */
static bool rate_by_host_solves(struct saved_launch *launch)
{
    bool found = launch->has_standing;
    for (int64_t i = 0; i < launch->trial_count; i++) {
        const struct saved_trial *trial = &launch->trials[i];
        if (!trial_is_of_one_host(trial) || is(trial->status, "stopped") ||
            (launch->has_standing && trial->round < launch->standing_round))
            continue;
        for (int64_t k = 0; k < trial_known_solves(trial); k++) {
            struct saved_trial solve = trial_solve(trial, k);
            if (solve.host < 0)
                continue;
            found |= !is(trial->stage, "gpu");
            take_host_solve(launch, &solve);
        }
    }
    return found;
}

static void add_update_rates(struct saved_host *hosts, const struct saved_trial *trial)
{
    for (int64_t i = 0; i < trial_part_count(trial); i++)
        hosts[trial_part(trial, i).host].gflops = 0;
    for (int64_t i = 0; i < trial_part_count(trial); i++) {
        struct trial_part part = trial_part(trial, i);
        hosts[part.host].gflops += part.update_gflops;
        hosts[part.host].threads += isnan(part.threads) ? 1 : part.threads;
    }
}

static bool rate_by_update(struct saved_launch *launch)
{
    const struct saved_trial *trial = launch->featured;
    if (!trial || trial_part_count(trial) == 0)
        return false;
    launch->rate_trial = trial;
    add_update_rates(launch->hosts, trial);
    return true;
}

static bool rate_by_dgemm(struct saved_launch *launch)
{
    bool found = false;
    for (int64_t i = 0; i < launch->host_count; i++)
        found |= !isnan(launch->hosts[i].gflops = launch->hosts[i].benchmarks[BENCHMARK_DGEMM]);
    return found;
}

/* ---- Ranking ---- */

double host_rate(const struct saved_host *host)
{
    return isnan(host->median_gflops) ? host->gflops : host->median_gflops;
}

bool host_is_marked(const struct saved_host *host)
{
    return host->status && !is(host->status, "ok");
}

bool host_is_rejected(const struct saved_host *host)
{
    return host_is_marked(host) && !is(host->status, "low") && !is(host->status, "suspect");
}

/* Hosts are peers if they have the same processor, cores, GPUs and threads. */
static int compare_kinds(const void *first, const void *second)
{
    const struct saved_host *a = first, *b = second;
    int order = strcmp(or_blank(a->model), or_blank(b->model));
    order = order != 0 ? order : strcmp(or_blank(a->gpu_model), or_blank(b->gpu_model));
    order = order != 0 ? order : (int)(a->gpu_count - b->gpu_count);
    return order != 0 ? order : ascending(&a->threads, &b->threads);
}

static int by_rate(const void *first, const void *second)
{
    const struct saved_host *a = *(struct saved_host *const *)first;
    const struct saved_host *b = *(struct saved_host *const *)second;
    int order = ascending(&(double){fmax(host_rate(b), -1)}, &(double){fmax(host_rate(a), -1)});
    return order != 0 ? order : strverscmp(a->name, b->name);
}

/* A host is compared with the median of its kind, and one of two hosts with the faster. */
static void compare_with_peers(struct saved_host *hosts, int count)
{
    double *rates = allocate(count, sizeof *rates);
    for (int i = 0; i < count; i++)
        rates[i] = is(hosts[i].status, "wrong") || isinf(hosts[i].gflops) ? NAN : hosts[i].gflops;
    int *kinds = peers_split(NULL, hosts, sizeof *hosts, count, compare_kinds);
    struct peer_median *medians = peers_medians(kinds, rates, count, MEDIAN_MEAN_OR_MAX);
    for (int i = 0; i < count; i++) {
        hosts[i].peers_gflops = medians[i].count > 1 ? medians[i].value : NAN;
        if (!hosts[i].status && hosts[i].gflops < (1 - LOW_SHARE) * hosts[i].peers_gflops)
            hosts[i].status = "low";
    }
    free(medians);
    free(kinds);
    free(rates);
}

struct saved_host *hosts_rated_by(const struct saved_launch *launch,
                                  const struct saved_trial *trial)
{
    struct saved_host *hosts = allocate(launch->host_count, sizeof *hosts);
    for (int64_t i = 0; i < launch->host_count; i++) {
        hosts[i] = launch->hosts[i];
        hosts[i].gflops = NAN, hosts[i].threads = 0, hosts[i].status = NULL;
    }
    add_update_rates(hosts, trial);
    compare_with_peers(hosts, (int)launch->host_count);
    return hosts;
}

static void rank_hosts(struct saved_launch *launch)
{
    size_t size = sizeof(struct saved_host *);
    launch->ranking = allocate(launch->host_count, size);
    double *rates = allocate(launch->host_count, sizeof *rates);
    for (int64_t i = 0; i < launch->host_count; i++) {
        launch->ranking[i] = &launch->hosts[i];
        rates[i] = host_rate(&launch->hosts[i]);
    }
    launch->host_rates = spread_of(rates, launch->host_count);
    free(rates);
    qsort(launch->ranking, (size_t)launch->host_count, size, by_rate);
}

void launch_summarise(struct saved_launch *launch)
{
    launch->is_acceptance |= launch->verdict != NO_VERDICT;
    for (int64_t i = 0; i < launch->remark_count; i++)
        *APPEND(launch->findings, launch->finding_count) =
            (struct saved_finding){.kind = "remark", .text = launch->remarks[i]};
    for (int64_t i = 0; i < launch->host_count; i++)
        if (launch->hosts[i].changes)
            *APPEND(launch->findings, launch->finding_count) = (struct saved_finding){
                launch->hosts[i].name, .kind = "changes", .text = launch->hosts[i].changes};
    choose_trials(launch);
    choose_preview(launch);
    launch->precision = precision_of_outcome(launch);
    for (int i = 0; i < launch->precision_count; i++)
        count_hosts(launch, &launch->scores[i]);
    launch->rate_source = launch->verdict != NO_VERDICT || rate_by_host_solves(launch) ? RATE_ALONE
                          : rate_by_update(launch) ? RATE_OF_UPDATE
                          : rate_by_dgemm(launch)  ? RATE_OF_DGEMM
                                                   : RATE_UNKNOWN;
    if (!launch->has_standing)
        compare_with_peers(launch->hosts, (int)launch->host_count);
    rank_hosts(launch);
}
