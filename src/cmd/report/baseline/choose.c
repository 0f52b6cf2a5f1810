/* Chooses for each host the launch that counts, by the rules in doc/reference/baselines.md. */
#include "judged.h"

#include <errno.h>
#include <locale.h>
#include <malloc.h>
#include <sys/stat.h>

/* ---- Which launch counts ---- */

/* How strongly a launch is preferred as a host's baseline, best last. */
enum preference { CHOICE_NONE, CHOICE_NOT_PASSED, CHOICE_PASSED_AGAINST_BASELINE, CHOICE_PASSED };

struct choice {
    enum preference preference;
    int64_t launch, place; /* its index, and its first line */
};

struct chosen_host {
    struct choice choice;
    struct past_host *past;
};

struct launch_x {
    struct claimed_x claim;
    int64_t launch;
};

struct chooser {
    struct baseline *baseline;
    struct open_launches open;
    struct chosen_host *hosts;
    json_t *host_indices; /* by name */
    struct launch_x *xs;
    struct judged_launch *launches; /* without their hosts and xs */
    int64_t host_count, x_count, launch_count;
    bool has_records;
    const char *other_precision; /* of the last verdict that does not count, or NULL */
};

/* Of the launches that had a baseline the earliest counts, so that a slow decline adds up. */
static bool choose(struct choice *choice, const struct judged_launch *launch, bool passed)
{
    enum preference preference = !passed                ? CHOICE_NOT_PASSED
                                 : launch->had_baseline ? CHOICE_PASSED_AGAINST_BASELINE
                                                        : CHOICE_PASSED;
    bool is_later = launch->place > choice->place;
    if (preference < choice->preference ||
        (preference == choice->preference &&
         is_later == (preference == CHOICE_PASSED_AGAINST_BASELINE)))
        return false;
    *choice = (struct choice){preference, launch->index, launch->place};
    return true;
}

static void offer_host(struct chooser *chooser, const struct judged_launch *launch,
                       struct past_host *past)
{
    if (!json_object_get(chooser->host_indices, past->name)) {
        json_object_set_new_nocheck(chooser->host_indices, past->name,
                                    json_integer(chooser->host_count));
        *APPEND(chooser->hosts, chooser->host_count) = (struct chosen_host){0};
    }
    struct chosen_host *host =
        &chooser->hosts[json_integer_value(json_object_get(chooser->host_indices, past->name))];
    bool is_chosen = choose(&host->choice, launch, past->passed);
    past_host_free(is_chosen ? host->past : past);
    host->past = is_chosen ? past : host->past;
}

/* A rate or an x of one precision is no measure for another. */
static void drop_if_other_precision(struct chooser *chooser, struct judged_launch *launch)
{
    if (is(launch->precision, precision_names[chooser->baseline->precision]))
        return;
    chooser->other_precision = launch->precision;
    while (launch->host_count > 0)
        past_host_free(launch->hosts[--launch->host_count]);
    launch->x_count = 0;
}

static void take_record(struct results_reader *reader, const char *kind,
                        const struct parsed_record *record)
{
    struct chooser *chooser = reader->results->chooser;
    struct judged_launch launch;
    chooser->has_records = true;
    if (!read_until_judged(reader, &chooser->open, kind, record, &launch))
        return;
    drop_if_other_precision(chooser, &launch);
    for (int64_t i = 0; i < launch.host_count; i++)
        offer_host(chooser, &launch, launch.hosts[i]);
    for (int64_t i = 0; i < launch.x_count; i++)
        *APPEND(chooser->xs, chooser->x_count) = (struct launch_x){launch.xs[i], launch.index};
    free(launch.hosts);
    free(launch.xs);
    launch.hosts = NULL, launch.xs = NULL;
    *APPEND(chooser->launches, chooser->launch_count) = launch;
}

/* A launch that has a baseline cannot count for a host that has passed before, so that host's
 * trials and checks need no parsing. They are nearly all of a file of weekly runs. */
static bool passes_over(struct results_reader *reader, const char *launch_id, const char *line)
{
    static const char key[] = "\"host\":\"";
    const struct chooser *chooser = reader->results->chooser;
    const struct saved_launch *launch = launch_with_id(reader->results, launch_id);
    bool is_of_host = starts_with(line, "{\"format\":1,\"kind\":\"trial\"") ||
                      starts_with(line, "{\"format\":1,\"kind\":\"mxp\"") ||
                      starts_with(line, "{\"format\":1,\"kind\":\"doctor\"");
    const char *host = launch && launch->is_given_baseline && is_of_host ? strstr(line, key) : NULL;
    if (!host)
        return false;
    host += strlen(key);
    char name[NAME_SIZE];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(host, "\""), host);
    const json_t *index = json_object_get(chooser->host_indices, name);
    const struct choice *choice = index ? &chooser->hosts[json_integer_value(index)].choice : NULL;
    return choice && choice->preference > CHOICE_NOT_PASSED &&
           choice->place < launch->places->first_line;
}

/* ---- The result ---- */

static int by_name(const void *first, const void *second)
{
    const struct chosen_host *a = first, *b = second;
    return strcmp(a->past->name, b->past->name);
}

static int by_class(const void *first, const void *second)
{
    uint64_t a = ((const struct launch_x *)first)->claim.x.x_class,
             b = ((const struct launch_x *)second)->claim.x.x_class;
    return (a > b) - (a < b);
}

static void take_agreed_xs(struct chooser *chooser, const int64_t *hosts_served)
{
    struct baseline *baseline = chooser->baseline;
    struct launch_x *xs = chooser->xs;
    int64_t count = 0;
    for (int64_t i = 0; i < chooser->x_count; i++)
        if (hosts_served[xs[i].launch] > 0)
            xs[count++] = xs[i];
    if (count > 0)
        qsort(xs, (size_t)count, sizeof *xs, by_class);
    for (int64_t first = 0, next = 0; first < count; first = next) {
        struct past_x x = xs[first].claim.x;
        bool is_agreed = x.digest != 0, is_sound = false;
        for (; next < count && xs[next].claim.x.x_class == x.x_class; next++) {
            is_agreed &= xs[next].claim.x.digest == x.digest;
            is_sound |= xs[next].claim.is_sound;
        }
        if (is_agreed && is_sound)
            *APPEND(baseline->xs, baseline->x_count) = x;
    }
}

/* A later acceptance of one repaired host must not replace the fleet's system. */
static void take_system(struct chooser *chooser, const int64_t *hosts_served)
{
    const struct judged_launch *best = NULL;
    for (int64_t i = 0; i < chooser->launch_count; i++) {
        const struct judged_launch *launch = &chooser->launches[i];
        if (launch->system.n > 0 &&
            hosts_served[launch->index] >= (best ? hosts_served[best->index] : 1))
            best = launch;
    }
    if (!best)
        return;
    chooser->baseline->system = best->system;
    chooser->baseline->system.precision = chooser->baseline->precision;
    chooser->baseline->system_hosts = best->system_hosts;
    chooser->baseline->system_ranks = best->system_ranks;
    snprintf(chooser->baseline->system_settings, NAME_SIZE, "%s", or_blank(best->system_settings));
}

static void set_precision(struct past_host *host, enum precision precision)
{
    host->solve.precision = precision;
    for (int i = 0; i < host->gpu_count; i++)
        host->gpus[i].solve.precision = precision;
}

/* Returns false if no host passed. */
static bool take_chosen(struct chooser *chooser, const struct results *results)
{
    struct baseline *baseline = chooser->baseline;
    struct choice latest = {.preference = CHOICE_NONE};
    int64_t *hosts_served = allocate(results->launch_count, sizeof *hosts_served);
    if (chooser->host_count > 0)
        qsort(chooser->hosts, (size_t)chooser->host_count, sizeof *chooser->hosts, by_name);
    baseline->hosts = allocate(chooser->host_count, sizeof *baseline->hosts);
    for (int64_t i = 0; i < chooser->host_count; i++) {
        struct chosen_host *host = &chooser->hosts[i];
        set_precision(host->past, baseline->precision);
        baseline->hosts[baseline->host_count++] = *host->past;
        if (host->past->passed) {
            hosts_served[host->choice.launch]++;
            latest = host->choice.place > latest.place ? host->choice : latest;
        }
        free(host->past);
        host->past = NULL;
        if (i % 1000 == 999) /* so that a large fleet is not in memory twice */
            malloc_trim(0);
    }
    take_agreed_xs(chooser, hosts_served);
    take_system(chooser, hosts_served);
    free(hosts_served);
    snprintf(baseline->started, sizeof baseline->started, "%s",
             or_blank(results->launches[latest.launch].started));
    return latest.preference != CHOICE_NONE;
}

static const char *why_no_verdict(const struct chooser *chooser, const struct results *results)
{
    for (int64_t i = 0; i < results->launch_count; i++)
        if (results->launches[i].is_acceptance)
            return "has no verdict: its accept or check died, was refused or is still running";
    if (chooser->has_records)
        return "has results of run, doctor or tune, but none of accept or check";
    return results->launch_count > 0
               ? "is the text of a run; give the file from accept --json or check --json"
               : "is not a results file; give the file from accept --json or check --json";
}

static bool is_at_end(FILE *stream)
{
    return ungetc(getc(stream), stream) == EOF && !ferror(stream);
}

static bool read_and_choose(struct chooser *chooser, struct results_reader reader, FILE *stream)
{
    if (is_at_end(stream))
        return fail(reader.error, "the baseline '%s' is empty", reader.file);
    if (!read_log(reader, stream))
        return fail(reader.error, "the baseline is refused: %s", reader.error->text);
    if (chooser->launch_count == 0)
        return fail(reader.error, "the baseline '%s' %s", reader.file,
                    why_no_verdict(chooser, reader.results));
    const char *precision = precision_names[chooser->baseline->precision];
    if (chooser->host_count == 0 && chooser->other_precision)
        return fail(reader.error,
                    "the baseline '%s' was measured in %.40s, and its rates are no measure for %s; "
                    "give the results of accept --precision %s",
                    reader.file, chooser->other_precision, precision, precision);
    return take_chosen(chooser, reader.results) ||
           fail(reader.error, "the baseline '%s' has no host that passed with a rate%s%s",
                reader.file, chooser->other_precision ? " in " : "",
                chooser->other_precision ? precision : "");
}

static struct baseline empty_baseline(const char *name, enum precision precision)
{
    return (struct baseline){.file = name, .precision = precision, .system = no_past_solve()};
}

static bool fill_baseline(FILE *stream, FILE *warnings, struct baseline *baseline,
                          struct text *error)
{
    /* The process's locale is left alone, since other threads may be running. */
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL), before = uselocale(utf8);
    struct chooser chooser = {baseline, .host_indices = json_object()};
    struct results *results = results_blank();
    results->plan = plan_for_baseline();
    results->plan_without_series = json_incref(results->plan);
    results->passes_over = passes_over;
    results->take_record = take_record;
    results->chooser = &chooser;
    struct results_reader reader = {.results = results,
                                    .file = keep(results, baseline->file),
                                    .warnings = warnings,
                                    .error = error};
    bool ok = read_and_choose(&chooser, reader, stream);

    for (int64_t i = 0; i < chooser.host_count; i++)
        past_host_free(chooser.hosts[i].past);
    free(chooser.hosts);
    free(chooser.xs);
    free(chooser.launches);
    json_decref(chooser.host_indices);
    open_launches_free(&chooser.open);
    results_free(results);
    uselocale(before);
    if (utf8)
        freelocale(utf8);
    return ok;
}

bool baseline_read_stream(FILE *stream, const char *name, FILE *warnings, struct baseline *baseline,
                          struct text *error)
{
    *baseline = empty_baseline(name, PRECISION_FP64);
    return fill_baseline(stream, warnings, baseline, error);
}

bool baseline_read_in(enum precision precision, const char *path, struct baseline *baseline,
                      struct text *error)
{
    *baseline = empty_baseline(path, precision);
    struct stat file;
    if (stat(path, &file) == 0 && S_ISDIR(file.st_mode))
        return fail(error, "the baseline '%s' is a folder; give a results file", path);
    FILE *stream = fopen(path, "re");
    if (!stream)
        return fail(error, "cannot read the baseline '%s': %s", path, strerror(errno));
    bool ok = fill_baseline(stream, stderr, baseline, error);
    fclose(stream);
    return ok;
}

bool baseline_read(const char *path, struct baseline *baseline, struct text *error)
{
    return baseline_read_in(PRECISION_FP64, path, baseline, error);
}

void baseline_free(struct baseline *baseline)
{
    for (int i = 0; i < baseline->host_count; i++)
        free(baseline->hosts[i].gpus);
    free(baseline->hosts);
    free(baseline->xs);
    *baseline = (struct baseline){0};
}
