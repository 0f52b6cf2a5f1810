/* Doctor's text. Hosts with the same finding share a line, and the results file has the rest. */
#include "results.h"

#include <math.h>

/* ---- Metrics ---- */

struct metric_value {
    double value;
    const char *host, *gpu, *to_gpu;
};

static int by_value(const void *left, const void *right)
{
    const struct metric_value *a = left, *b = right;
    return (a->value > b->value) - (a->value < b->value);
}

static void add_reading(struct text *line, const char *before, const struct metric_value *reading)
{
    text_append(line, ", %s %.2f (%s", before, reading->value, reading->host);
    if (*reading->gpu)
        text_append(line, " GPU %s", reading->gpu);
    if (*reading->to_gpu)
        text_append(line, " to %s", reading->to_gpu);
    text_append(line, ")");
}

/* It sorts the `known` readings, of the `count` that were due. */
static struct text spread_text(struct metric_value *readings, int known, int count,
                               const char *unit)
{
    qsort(readings, (size_t)known, sizeof *readings, by_value);
    struct text line = {""};
    if (known == 0)
        text_append(&line, "unknown");
    else
        text_append(&line, "%s%.2f %s", known > 1 ? "median " : "",
                    (readings[(known - 1) / 2].value + readings[known / 2].value) / 2, unit);
    if (known > 1) {
        add_reading(&line, "lowest", &readings[0]);
        add_reading(&line, "highest", &readings[known - 1]);
    }
    if (known > 0 && known < count)
        text_append(&line, "; unknown on %d", count - known);
    return line;
}

static void note_metric(FILE *stream, const struct doctor_results *results, enum metric metric)
{
    bool of_gpu = metric >= HOST_METRICS;
    int count = of_gpu ? results->gpu_count : results->host_count, known = 0;
    struct metric_value *readings = allocate(count, sizeof *readings);
    for (int i = 0; i < count; i++) {
        const struct host_results *host = &results->hosts[of_gpu ? results->gpus[i].host : i];
        readings[known] = (struct metric_value){
            of_gpu ? results->gpus[i].metrics[metric] : host->metrics[metric], host->record.name,
            of_gpu ? results->gpus[i].identity.pci : "", ""};
        known += isfinite(readings[known].value);
    }
    note_printf(stream, "%s: %s", metric_words[metric].name,
                spread_text(readings, known, count, metric_words[metric].unit).text);
    free(readings);
}

static void note_gpu_links(FILE *stream, const struct doctor_results *results)
{
    int count = 0, known = 0;
    for (int i = 0; i < results->host_count; i++) {
        int gpus = host_gpus(results, &results->hosts[i]).count;
        count += gpus * (gpus - 1);
    }
    if (count == 0)
        return;
    struct metric_value *readings = allocate(count, sizeof *readings);
    for (int i = 0; i < results->host_count; i++) {
        struct host_gpus gpus = host_gpus(results, &results->hosts[i]);
        for (int from = 0; from < gpus.count; from++)
            for (int to = 0; to < gpus.count; to++)
                if (from != to && isfinite(gpu_link(&gpus, from, to)->gbytes))
                    readings[known++] = (struct metric_value){
                        gpu_link(&gpus, from, to)->gbytes, results->hosts[i].record.name,
                        gpus.at[from]->identity.pci, gpus.at[to]->identity.pci};
    }
    note_printf(stream, "GPU-to-GPU bandwidth (%s): %s", gpu_transfer_names[results->transfer],
                spread_text(readings, known, count, "GB/s").text);
    free(readings);
}

static bool applies(const struct doctor_results *results, enum metric metric)
{
    if (metric == METRIC_BLAS_DGEMM)
        return results->with_blas;
    if (metric == METRIC_LATENCY || metric == METRIC_NETWORK)
        return results->host_count > 1;
    return metric < HOST_METRICS || results->gpu_count > 0;
}

/* ---- Findings ---- */

/* The hosts that have one kind of finding. */
struct affected_hosts {
    int count;
    int *hosts; /* free() them */
};

static struct affected_hosts hosts_with(const struct doctor_results *results,
                                        enum finding_kind kind)
{
    struct affected_hosts list = {0, allocate(results->host_count, sizeof *list.hosts)};
    for (int host = 0; host < results->host_count; host++)
        if (results->hosts[host].findings[kind])
            list.hosts[list.count++] = host;
    return list;
}

/* Removes from the list the hosts whose finding is `text`, or all if that is NULL, and returns
 * their names. */
static struct text take_names(const struct doctor_results *results, enum finding_kind kind,
                              struct affected_hosts *list, const char *text)
{
    struct text names = {""};
    int taken = 0, left = 0;
    for (int i = 0; i < list->count; i++) {
        int host = list->hosts[i];
        if (text && strcmp(results->hosts[host].findings[kind], text) != 0)
            list->hosts[left++] = host;
        else if (taken++ < MAX_HOSTS_NAMED)
            text_append(&names, "%s%s", taken > 1 ? ", " : "", results->hosts[host].record.name);
    }
    if (taken > MAX_HOSTS_NAMED)
        text_append(&names, " and %d more", taken - MAX_HOSTS_NAMED);
    list->count = left;
    return names;
}

/* Returns whether any host has this kind of finding. */
static bool note_findings(FILE *stream, const struct doctor_results *results,
                          enum finding_kind kind)
{
    struct affected_hosts list = hosts_with(results, kind);
    bool any = list.count > 0;
    if (any)
        note_printf(stream, "%s: %s, on %d host%s", kind < WRONG_FINDINGS ? "error" : "warning",
                    finding_words[kind].title, list.count, plural(list.count));
    for (int lines = 0; list.count > 0 && lines < MAX_HOSTS_NAMED; lines++) {
        const char *text = results->hosts[list.hosts[0]].findings[kind];
        note_printf(stream, "    %s: %s", take_names(results, kind, &list, text).text, text);
    }
    if (list.count > 0)
        note_printf(stream, "    also %s; --json has each",
                    take_names(results, kind, &list, NULL).text);
    if (any)
        note_printf(stream, "    what to do: %s", finding_words[kind].remedy);
    free(list.hosts);
    return any;
}

void print_doctor_results(FILE *stream, const struct doctor_results *results, bool quiet)
{
    for (enum metric metric = 0; metric < METRIC_COUNT && !quiet; metric++)
        if (applies(results, metric))
            note_metric(stream, results, metric);
    if (!quiet)
        note_gpu_links(stream, results);

    int warnings = 0, wrong = 0;
    for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++)
        warnings += note_findings(stream, results, kind) && kind >= WRONG_FINDINGS;
    for (int host = 0; host < results->host_count; host++)
        wrong += first_wrong_finding(&results->hosts[host]) != NULL;

    struct text tests = {""};
    if (wrong > 0)
        text_append(&tests, "wrong results on %d of %d host%s%s", wrong, results->host_count,
                    plural(results->host_count), results->complete ? "" : ", and ");
    if (!results->complete)
        text_append(&tests, "not every self-test ran");
    else if (wrong == 0)
        text_append(&tests, "every self-test was right on %d host%s", results->host_count,
                    plural(results->host_count));
    note_printf(stream, "doctor: %s; %d warning%s", tests.text, warnings, plural(warnings));
}

void print_doctor_warnings(FILE *stream, const struct doctor_results *results)
{
    for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++) {
        struct affected_hosts list = hosts_with(results, kind);
        struct text others = {""};
        if (list.count > 1)
            text_append(&others, " and %d more", list.count - 1);
        if (list.count > 0)
            warning_printf(stream, "%s on host %s%s: %s; %s", finding_words[kind].title,
                           results->hosts[list.hosts[0]].record.name, others.text,
                           results->hosts[list.hosts[0]].findings[kind],
                           finding_words[kind].remedy);
        free(list.hosts);
    }
}
