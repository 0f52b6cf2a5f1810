/* The storage of results that were read back. */
#include "saved.h"

#include <locale.h>
#include <time.h>

/* ---- Strings ---- */

const char *keep(struct results *results, const char *bytes)
{
    void *known = json_object_iter_at(results->strings, bytes);
    if (!known) {
        char *shown = escaped(bytes, strlen(bytes), SIZE_MAX, ESCAPE_UNPRINTABLE);
        json_object_set_new_nocheck(results->strings, shown, json_null());
        known = json_object_iter_at(results->strings, shown);
        free(shown);
    }
    return json_object_iter_key(known);
}

const char *memory_stream_keep(struct memory_stream *memory, struct results *results)
{
    char *bytes = memory_stream_close(memory);
    const char *kept = *bytes ? keep(results, bytes) : NULL;
    free(bytes);
    return kept;
}

const char *keepf(struct results *results, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *bytes = formatted(format, arguments);
    va_end(arguments);
    const char *kept = keep(results, bytes);
    free(bytes);
    return kept;
}

double epoch_seconds(const char *stamp)
{
    struct tm time = {0}, zone = {0};
    const char *rest = stamp ? strptime(stamp, "%Y-%m-%dT%T", &time) : NULL;
    if (!rest)
        return NAN;
    return (double)(timegm(&time) - (strptime(rest, "%z", &zone) ? zone.tm_gmtoff : 0));
}

/* ---- Launches ---- */

struct saved_launch *launch_add(struct results *results, const char *file)
{
    struct saved_launch *launch = APPEND(results->launches, results->launch_count);
    *launch = (struct saved_launch){.file = file,
                                    .records_launch = -1,
                                    .cores = NAN,
                                    .tolerance = NAN,
                                    .min_gflops = NAN,
                                    .min_host_gflops = NAN,
                                    .min_efficiency = NAN,
                                    .system_gflops = NAN,
                                    .sum_gflops = NAN,
                                    .judged_efficiency = NAN,
                                    .baseline_gflops = NAN,
                                    .rate_drift = NAN,
                                    .burn_in_seconds = NAN,
                                    .breaches = json_object(),
                                    .records_read = json_object(),
                                    .mismatches = json_object(),
                                    .solves_over = json_object(),
                                    .settings = json_object(),
                                    .setup = json_object(),
                                    .host_indices = json_object()};
    return launch;
}

struct saved_trial saved_trial_blank(void)
{
    struct saved_trial trial = {.status = "unchecked", .host = -1};
    for (const struct field *field = saved_trial_fields(); field->key; field++)
        if (field->type == FIELD_NUMBER)
            *(double *)((char *)&trial + field->offset) = NAN;
    return trial;
}

struct saved_trial *launch_add_trial(struct saved_launch *launch)
{
    struct saved_trial *trial = APPEND(launch->trials, launch->trial_count);
    *trial = saved_trial_blank();
    return trial;
}

struct field_value trial_value(const struct saved_trial *trial, const struct field *field)
{
    const void *member = (const char *)trial + field->offset;
    return (struct field_value){field->type == FIELD_TEXT ? *(const char *const *)member : NULL,
                                field->type == FIELD_NUMBER ? *(const double *)member
                                : field->type == FIELD_SIZE ? (double)*(const int64_t *)member
                                : field->type == FIELD_FLAG ? *(const bool *)member
                                                            : NAN};
}

struct saved_host *launch_find_host(const struct saved_launch *launch, const char *name)
{
    const json_t *index = json_object_get(launch->host_indices, name);
    return index ? &launch->hosts[json_integer_value(index)] : NULL;
}

struct saved_host *launch_host(struct saved_launch *launch, const char *name)
{
    struct saved_host *host = launch_find_host(launch, name);
    if (host)
        return host;
    json_object_set_new_nocheck(launch->host_indices, name, json_integer(launch->host_count));
    host = APPEND(launch->hosts, launch->host_count);
    *host = (struct saved_host){.name = name,
                                .gflops = NAN,
                                .peers_gflops = NAN,
                                .median_gflops = NAN,
                                .peers_median_gflops = NAN,
                                .lowest_gflops = NAN,
                                .baseline_gflops = NAN,
                                .solves = NAN,
                                .short_solves = NAN};
    for (int benchmark = 0; benchmark < BENCHMARK_COUNT; benchmark++)
        host->benchmarks[benchmark] = NAN;
    return host;
}

void launch_describe(struct saved_launch *launch, const char *label, const char *value)
{
    if (value)
        json_object_set_new_nocheck(launch->setup, label, json_string_nocheck(value));
}

const char *setup_value(const struct saved_launch *launch, const char *label)
{
    return json_string_value(json_object_get(launch->setup, label));
}

void saved_trial_free_series(struct saved_trial *trial)
{
    for (const struct field *field = saved_trial_fields(); field->key; field++) {
        if (field->type != FIELD_SERIES)
            continue;
        float **series = (float **)((char *)trial + field->offset);
        free(*series);
        *series = NULL;
    }
}

void saved_trial_free(struct saved_trial *trial)
{
    saved_trial_free_series(trial);
    free(trial->ranks);
    if (trial->summary) {
        free(trial->summary->rows);
        free(trial->summary->row_pcis);
        free(trial->summary->outliers);
    }
    free(trial->summary);
}

void unfinished_free(struct saved_unfinished *solve)
{
    if (solve) {
        json_decref(solve->records_read);
        free(solve->progress);
    }
    free(solve);
}

void launch_free(struct saved_launch *launch)
{
    unfinished_free(launch->unfinished);
    json_decref(launch->solves_over);
    for (int64_t i = 0; i < launch->preview_count; i++) {
        free(launch->previews[i].stretches);
        free(launch->previews[i].slowest);
    }
    free(launch->previews);
    free(launch->preview_notes);
    for (int64_t i = 0; i < launch->trial_count; i++)
        saved_trial_free(&launch->trials[i]);
    for (int64_t i = 0; i < launch->host_count; i++)
        free(launch->hosts[i].gpu_uuids);
    json_decref(launch->setup);
    json_decref(launch->settings);
    json_decref(launch->breaches);
    json_decref(launch->host_indices);
    json_decref(launch->records_read);
    json_decref(launch->records_in_copy);
    json_decref(launch->mismatches);
    free(launch->places);
    free(launch->gpus);
    free(launch->cautions);
    free(launch->remarks);
    free(launch->missing_hosts);
    free(launch->drains);
    free(launch->hosts);
    free(launch->trials);
    free(launch->faults);
    free(launch->findings);
    free(launch->by_size);
    free(launch->ranking);
}

struct results *results_blank(void)
{
    json_exit_without_memory();
    struct results *results = allocate(1, sizeof *results);
    results->strings = json_object();
    results->launch_indices = json_object();
    return results;
}

struct results *results_new(void)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    struct results *results = results_blank();
    results->plan = plan_for_report(true);
    results->plan_without_series = plan_for_report(false);
    return results;
}

void results_free(struct results *results)
{
    for (int64_t i = 0; i < results->launch_count; i++)
        launch_free(&results->launches[i]);
    json_decref(results->plan);
    json_decref(results->plan_without_series);
    json_decref(results->strings);
    json_decref(results->launch_indices);
    free(results->appearances);
    free(results->launches);
    free(results);
}
