/* Reads each file, and at last names and summarises the launches of all. */
#include "reader.h"

#include <inttypes.h>

/* With --json /dev/stdout a launch is there twice. Its text is kept only if it has a trial, a
 * failure or a fault that the records lack. */
static bool is_redundant(const struct results *results, const struct saved_launch *text)
{
    if (text->records_launch < 0)
        return false;
    const struct saved_launch *records = &results->launches[text->records_launch];
    if (launch_is_preview(text))
        return launch_is_preview(records);
    return records->trial_count >= text->trial_count && records->fault_count >= text->fault_count &&
           count_trials(records, "failed") + records->fault_count >= count_trials(text, "failed");
}

static void remove_redundant(struct results *results)
{
    bool *redundant = allocate(results->launch_count, sizeof *redundant);
    int64_t kept = 0;
    for (int64_t i = 0; i < results->launch_count; i++)
        redundant[i] =
            results->launches[i].is_continuation || is_redundant(results, &results->launches[i]);
    for (int64_t i = 0; i < results->launch_count; i++)
        if (redundant[i])
            launch_free(&results->launches[i]);
        else
            results->launches[kept++] = results->launches[i];
    results->launch_count = kept;
    free(redundant);
}

static void name_launches(struct results *results, struct saved_launch *launches, int64_t count)
{
    bool labels_differ = false;
    for (int64_t i = 0; i < count; i++)
        labels_differ |= !is(or_blank(launches[i].label), or_blank(launches->label));
    for (struct saved_launch *launch = launches; launch < launches + count; launch++) {
        if (!labels_differ || !*or_blank(launch->label))
            launch->label = NULL;
        launch->number = launch - launches + 1;
        launch->name = count == 1 ? launch->file
                                  : keepf(results, "%s #%" PRId64, launch->file, launch->number);
        if (launch->label) {
            int bytes = (int)strlen(launch->label);
            bytes -= bytes > 1 && launch->label[bytes - 1] == ':';
            launch->label = keepf(results, "%.*s", bytes, launch->label);
            launch->name = keepf(results, "%s (%s)", launch->name, launch->label);
        }
    }
}

/* A `run` takes its hosts' memory bandwidth from a `doctor` earlier in the same file. */
static void borrow_bandwidth(struct saved_launch *launch, const struct saved_launch *doctor)
{
    for (int64_t i = 0; i < launch->host_count; i++) {
        const struct saved_host *checked = launch_find_host(doctor, launch->hosts[i].name);
        if (checked)
            launch->hosts[i].benchmarks[BENCHMARK_MEMORY] = checked->benchmarks[BENCHMARK_MEMORY];
    }
}

static void summarise_file(struct results *results, struct saved_launch *launches, int64_t count)
{
    const struct saved_launch *doctor = NULL;
    name_launches(results, launches, count);
    for (struct saved_launch *launch = launches; launch < launches + count; launch++) {
        describe_settings(results, launch);
        if (launch->has_doctor)
            doctor = launch;
        else if (doctor)
            borrow_bandwidth(launch, doctor);
        launch_summarise(launch);
    }
}

bool results_read(struct results *results, FILE *stream, const char *name, FILE *warnings,
                  struct text *error)
{
    int64_t launches = results->launch_count, appearances = results->appearance_count,
            records = results->new_records;
    struct results_reader reader = {
        .results = results, .file = keep(results, name), .warnings = warnings, .error = error};
    if (!read_log(reader, stream))
        return false;
    if (results->appearance_count == appearances)
        return fail(error, "'%s' holds neither records from --json nor the output of xhpl",
                    reader.file);
    if (results->launch_count == launches && results->new_records == records)
        warning_printf(warnings, "'%s' adds nothing: each of its records is in an earlier file",
                       reader.file);
    results->file_count++;
    return true;
}

void results_summarise(struct results *results)
{
    for (int64_t i = 0; i < results->launch_count; i++) {
        fail_mismatched_trials(results, &results->launches[i]);
        order_progress(&results->launches[i]);
    }
    bound_launches(results);
    remove_redundant(results);
    struct saved_launch *end = results->launches + results->launch_count;
    for (struct saved_launch *first = results->launches, *next = first; first < end; first = next) {
        while (next < end && next->places->file == first->places->file)
            next++;
        summarise_file(results, first, next - first);
    }
    summarise_previews(results);
}
