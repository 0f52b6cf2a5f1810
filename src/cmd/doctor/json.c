/* The `doctor` record of one host. */
#include "output/json.h"
#include "results.h"

static json_t *size_json(int64_t n)
{
    return n > 0 ? json_integer(n) : json_null();
}

static json_t *status_json(const struct doctor_results *results, bool wrong)
{
    return json_string(wrong ? "failed" : results->complete ? "passed" : "stopped");
}

static void set_metrics(json_t *object, const double *metrics, enum metric first, enum metric end)
{
    for (enum metric metric = first; metric < end; metric++)
        set(object, metric_words[metric].key, number(metrics[metric]));
}

static json_t *settings_json(const struct host_settings *settings)
{
    json_t *object = json_object();
    for (int setting = 0; setting < SETTING_COUNT; setting++)
        set(object, setting_words[setting].key, text_or_null(settings->values[setting]));
    return object;
}

static json_t *links_json(const struct doctor_results *results, const struct host_results *host)
{
    json_t *links = json_array();
    for (const struct link *link = host->links; link < host->links + LINK_ROUNDS; link++) {
        if (link->partner == NO_PARTNER)
            continue;
        json_t *object = json_object();
        set(object, "host", text(results->hosts[link->partner].record.name));
        set(object, metric_words[METRIC_LATENCY].key, number(link->microseconds));
        set(object, metric_words[METRIC_NETWORK].key, number(link->gbytes));
        set(object, "damaged", json_boolean(link->damaged));
        json_array_append_new(links, object);
    }
    return links;
}

static json_t *gpus_json(const struct doctor_results *results, const struct host_results *host)
{
    json_t *gpus = json_array();
    for (int i = host->first_gpu; i < host->first_gpu + host->gpu_count; i++) {
        const struct gpu_results *gpu = &results->gpus[i];
        json_t *object = json_object();
        set(object, "rank", json_integer(gpu->rank));
        set(object, "name", text(gpu->identity.name));
        set(object, "pci", text(gpu->identity.pci));
        set(object, "status", status_json(results, *gpu->wrong));
        set(object, "n", size_json(gpu->n));
        set_metrics(object, gpu->metrics, HOST_METRICS, METRIC_COUNT);
        json_array_append_new(gpus, object);
    }
    return gpus;
}

static json_t *findings_json(char *const texts[FINDING_KINDS])
{
    json_t *findings = json_array();
    for (int kind = 0; kind < FINDING_KINDS; kind++)
        if (texts[kind])
            json_array_append_new(
                findings, json_pack("{s:s, s:o, s:s}", "code", finding_words[kind].key, "detail",
                                    text(texts[kind]), "remedy", finding_words[kind].remedy));
    return findings;
}

char *doctor_json_line(const struct doctor_results *results, int host)
{
    const struct host_results *own = &results->hosts[host];
    json_t *record = new_record("doctor");
    set(record, "host", text(own->record.name));
    set(record, "status", status_json(results, first_wrong_finding(results, host)));
    set(record, "threads", json_integer(own->use.threads));
    set(record, "isa", isa_json(own->kernel));
    set(record, "blas_kernel", text_or_null(own->blas_kernel));
    set(record, "n", size_json(own->n));
    set_metrics(record, own->metrics, 0, HOST_METRICS);
    set(record, "busy_cpus", number(own->busy_cpus));
    set(record, "swap_bytes", whole_number(own->settings.swap_bytes));
    set(record, "settings", settings_json(&own->settings));
    set(record, "links", links_json(results, own));
    set(record, "gpus", gpus_json(results, own));
    set(record, "findings", findings_json(results->findings[host]));
    return line_of(record);
}
