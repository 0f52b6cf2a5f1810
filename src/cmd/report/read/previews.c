/* Reads what --preview projected, and finds the real run of each preview. */
#include "log.h"

/* ---- Records ---- */

static void read_stretches(struct results_reader *reader, const json_t *record,
                           struct saved_preview *preview)
{
    const json_t *list = field_of(reader, record, "stretches", JSON_ARRAY);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        *APPEND(preview->stretches, preview->stretch_count) = (struct saved_stretch){
            field_amount(reader, item, "first_column"), field_amount(reader, item, "columns"),
            field_amount(reader, item, "seconds"), field_amount(reader, item, "stretch_gflops")};
    }
}

static void read_slowest(struct results_reader *reader, const json_t *record,
                         struct saved_preview *preview)
{
    const json_t *list = field_of(reader, record, "slowest_hosts", JSON_ARRAY);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        *APPEND(preview->slowest, preview->slowest_count) = (struct saved_slow_host){
            or_unknown(field_text(reader, item, "host")), field_amount(reader, item, "share")};
    }
}

void read_preview(struct results_reader *reader, const struct parsed_record *parsed)
{
    const json_t *record = parsed->fields;
    struct saved_launch *launch = reader_launch(reader);
    struct saved_preview *preview = APPEND(launch->previews, launch->preview_count);
    *preview = (struct saved_preview){
        .trial = read_unscored(reader, record),
        .projected_gflops = field_amount(reader, record, "projected_gflops"),
        .projected_seconds = field_amount(reader, record, "projected_seconds"),
        .low_gflops = field_amount(reader, record, "low_gflops"),
        .high_gflops = field_amount(reader, record, "high_gflops"),
        .preview_seconds = field_amount(reader, record, "preview_seconds"),
        .sensors = read_sensors(reader, record)};
    preview->trial.number = launch->preview_count;
    launch->last_stamp = preview->trial.ended ? preview->trial.ended : launch->last_stamp;
    read_breaches(reader, field_of(reader, field_of(reader, record, "audit", JSON_OBJECT),
                                   "findings", JSON_ARRAY));
    read_stretches(reader, record, preview);
    read_slowest(reader, record, preview);
}

/* ---- Text ---- */

/* The text has no banner, so its first note starts a launch. */
void read_preview_note(struct log *log, struct source *source, const char *note)
{
    struct saved_launch *launch = log->reader.launch;
    if (!launch || launch->preview_note_count == 0) {
        end_netlib_echo(log, source);
        source->netlib = netlib_blank();
        source->netlib.launch = log->reader.results->launch_count;
        log->reader.launch = NULL;
        launch = reader_launch(&log->reader);
        launch->label = source->label;
        launch->records_launch = source->records_launch;
    }
    *APPEND(launch->preview_notes, launch->preview_note_count) = keep(log->reader.results, note);
}

/* ---- The real run ---- */

static bool differ(const char *a, const char *b)
{
    return a && b && !is(a, b);
}

/* What only one of the two tells is taken to agree. */
static bool is_run_of(const struct saved_preview *preview, const struct saved_launch *launch,
                      struct real_run run)
{
    const struct saved_trial *a = &preview->trial, *b = run.trial;
    int64_t hosts = run.launch->host_count;
    for (const struct field *field = saved_trial_fields(); field->key; field++) {
        struct field_value of_a = trial_value(a, field), of_b = trial_value(b, field);
        if (field->is_setting &&
            (differ(of_a.text, of_b.text) || fabs(of_a.number - of_b.number) > 0))
            return false;
    }
    return !differ(a->isa, b->isa) && !differ(a->ceiling, b->ceiling) &&
           !(fabs(a->threads - b->threads) > 0) &&
           (hosts == 0 || launch->host_count == 0 || hosts == launch->host_count);
}

/* For each problem, the index of each launch that scored with it, and of its first such trial of
 * each kind. Later repeats are left out, so the best of many is never set against a preview. */
static json_t *index_scores(const struct results *results)
{
    json_t *scores = json_object();
    for (int64_t i = 0; i < results->launch_count; i++) {
        for (int64_t k = 0; k < results->launches[i].trial_count; k++) {
            const struct saved_trial *trial = &results->launches[i].trials[k];
            if (!trial_scores(trial))
                continue;
            struct text problem = problem_key(trial);
            struct text kind = text_printf("%lld %llx %p %p", (long long)i,
                                           (unsigned long long)trial_likeness(trial),
                                           (const void *)trial->isa, (const void *)trial->ceiling);
            if (!json_object_get(scores, problem.text))
                json_object_set_new_nocheck(scores, problem.text, json_object());
            json_t *runs = json_object_get(scores, problem.text);
            if (!json_object_get(runs, kind.text))
                json_object_set_new_nocheck(runs, kind.text,
                                            json_pack("[II]", (json_int_t)i, (json_int_t)k));
        }
    }
    return scores;
}

/* The first launch after the preview's counts, or else the last before it. */
static bool is_nearer(const struct saved_launch *own, const struct saved_launch *a,
                      const struct saved_launch *b)
{
    bool a_is_before = launch_began_before(a, own), b_is_before = launch_began_before(b, own);
    return a_is_before != b_is_before ? b_is_before
           : a_is_before              ? launch_began_before(b, a)
                                      : launch_began_before(a, b);
}

static void find_run(const struct results *results, const json_t *scores,
                     const struct saved_launch *launch, struct saved_preview *preview)
{
    json_t *runs = json_object_get(scores, problem_key(&preview->trial).text);
    const char *kind = NULL;
    const json_t *place = NULL;
    json_object_foreach (runs, kind, place) {
        struct real_run run = {&results->launches[json_integer_value(json_array_get(place, 0))],
                               NULL};
        run.trial = &run.launch->trials[json_integer_value(json_array_get(place, 1))];
        if (is_run_of(preview, launch, run) &&
            (!preview->run.trial || is_nearer(launch, run.launch, preview->run.launch)))
            preview->run = run;
    }
}

void summarise_previews(struct results *results)
{
    json_t *scores = NULL;
    for (int64_t i = 0; i < results->launch_count; i++) {
        struct saved_launch *launch = &results->launches[i];
        for (int64_t k = 0; k < launch->preview_count; k++) {
            struct saved_preview *preview = &launch->previews[k];
            scores = scores ? scores : index_scores(results);
            find_run(results, scores, launch, preview);
        }
    }
    json_decref(scores);
}
