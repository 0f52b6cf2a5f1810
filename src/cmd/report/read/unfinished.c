/* Follows a solve by its `trial_progress` records, until the trial's own record comes. */
#include "json_text.h"

#include <inttypes.h>

struct saved_sensors read_sensors(struct results_reader *reader, const json_t *record)
{
    return (struct saved_sensors){
        field_amount(reader, record, "ghz"), field_amount(reader, record, "watts"),
        field_amount(reader, record, "gpu_mhz"), field_amount(reader, record, "gpu_watts")};
}

struct text problem_key(const struct saved_trial *trial)
{
    return text_printf("%" PRId64 " %" PRId64 " %" PRId64 " %" PRId64 " %p %p %s", trial->n,
                       trial->nb, trial->p, trial->q, (const void *)trial->variant,
                       (const void *)trial->backend, precision_of(trial));
}

static struct text solve_key(const struct saved_trial *trial)
{
    return text_printf("%s %p", problem_key(trial).text, (const void *)trial->started);
}

static void note_over(struct saved_launch *launch, const struct saved_trial *trial)
{
    json_object_set_new_nocheck(launch->solves_over, solve_key(trial).text, json_null());
}

static bool began_before(const struct saved_trial *a, const struct saved_trial *b)
{
    return epoch_seconds(a->started) < epoch_seconds(b->started);
}

void forget_unfinished(struct saved_launch *launch)
{
    if (launch->unfinished)
        note_over(launch, &launch->unfinished->trial);
    unfinished_free(launch->unfinished);
    launch->unfinished = NULL;
}

/* A launch runs one solve of the system at a time, so a later trial shows that an earlier solve is
 * over. */
void note_solve_of_system(struct saved_launch *launch, const struct saved_trial *trial)
{
    if (trial->started)
        note_over(launch, trial);
    if (launch->unfinished && (trial->started ? !began_before(trial, &launch->unfinished->trial)
                                              : is(trial->status, "stopped")))
        forget_unfinished(launch);
}

static struct saved_progress read_figures(struct results_reader *reader, const json_t *record)
{
    /* The stamp is not kept, since kept strings are never freed. */
    const char *time = json_string_value(field_of(reader, record, "time", JSON_STRING));
    struct saved_progress progress = {
        .time = epoch_seconds(time),
        .seconds = field_amount(reader, record, "seconds"),
        .share_done = field_amount(reader, record, "share_done"),
        .recent_gflops = field_amount(reader, record, "recent_gflops"),
        .projected_gflops = field_amount(reader, record, "projected_gflops"),
        .projected_seconds = field_amount(reader, record, "projected_seconds"),
        .slowest = {field_text(reader, record, "slowest_host"),
                    field_amount(reader, record, "slowest_share")},
        .sensors = read_sensors(reader, record)};
    if (!(progress.seconds >= 0 && progress.share_done <= 1))
        reader_refuse(reader, "a trial's progress needs \"seconds\", and a \"share_done\" from 0 "
                              "to 1");
    return progress;
}

bool read_trial_progress(struct results_reader *reader, json_t *record)
{
    struct saved_launch *launch = reader_launch(reader);
    struct saved_trial trial = read_unscored(reader, record);
    struct saved_progress progress = read_figures(reader, record);
    bool was_carried_on = field_text(reader, record, "launch") != launch->id;
    if (was_carried_on || json_object_get(launch->solves_over, solve_key(&trial).text))
        return false;
    if (launch->unfinished && began_before(&trial, &launch->unfinished->trial))
        return false;
    if (launch->unfinished &&
        !is(solve_key(&trial).text, solve_key(&launch->unfinished->trial).text))
        forget_unfinished(launch);
    if (!launch->unfinished) {
        launch->unfinished = allocate(1, sizeof *launch->unfinished);
        *launch->unfinished = (struct saved_unfinished){trial, .records_read = json_object()};
    }
    struct saved_unfinished *solve = launch->unfinished;
    if (count_up(solve->records_read, record_key(record).digits) > 1)
        return false;
    *APPEND(solve->progress, solve->count) = progress;
    return true;
}

static int by_seconds(const void *first, const void *second)
{
    const struct saved_progress *a = first, *b = second;
    return ascending(&a->seconds, &b->seconds);
}

void order_progress(struct saved_launch *launch)
{
    struct saved_unfinished *solve = launch->unfinished;
    if (solve)
        qsort(solve->progress, (size_t)solve->count, sizeof *solve->progress, by_seconds);
}
