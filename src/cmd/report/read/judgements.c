/* Reads the records of the guard, the watchdog, `doctor` and `accept`. */
#include "reading.h"

static void add_finding(struct saved_launch *launch, struct saved_finding finding)
{
    launch->findings = with_room(launch->findings, launch->finding_count, sizeof *launch->findings);
    launch->findings[launch->finding_count++] = finding;
}

/* A verdict, which comes later, has the last word. */
static void mark_suspect(struct saved_launch *launch, const char *name)
{
    struct saved_host *host = launch_find_host(launch, name) ? launch_host(launch, name) : NULL;
    if (host && !host->status) {
        host->status = "suspect";
        host->reason = "a fault names it";
    }
}

void read_fault(struct reading *reading, const json_t *record)
{
    struct saved_launch *launch = reading_launch(reading);
    const json_t *culprits = field_strings(reading, record, "culprits");
    struct draft names;
    draft_start(&names);
    for (size_t i = 0; i < json_array_size(culprits); i++) {
        const char *name = keep(reading->results, json_string_value(json_array_get(culprits, i)));
        fprintf(names.stream, "%s%s", i > 0 ? ", " : "", name);
        mark_suspect(launch, name);
    }
    launch_add_fault(launch, (struct saved_fault){.cause = field_text(reading, record, "cause"),
                                                  .phase = field_text(reading, record, "phase"),
                                                  .culprits = draft_keep(&names, reading->results),
                                                  .detail = field_text(reading, record, "detail"),
                                                  .step = field_amount(reading, record, "step")});
}

/* ---- Doctor ---- */

/* A host with GPUs is measured by them. */
static double arithmetic_of(struct reading *reading, const json_t *record, const char *key)
{
    const json_t *gpus = field_of(reading, record, "gpus", JSON_ARRAY);
    double gflops = json_array_size(gpus) > 0 ? 0 : field_amount(reading, record, key);
    for (size_t i = 0; i < json_array_size(gpus); i++)
        gflops += field_amount(reading, json_array_get(gpus, i), key);
    return gflops;
}

static void count_settings(struct reading *reading, json_t *settings)
{
    json_t *all = reading->launch->settings;
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach(settings, key, value)
    {
        if (!json_is_string(value))
            continue;
        const char *label = keepf(reading->results, "Hosts' %s", key);
        if (!json_object_get(all, label))
            json_object_set_new_nocheck(all, label, json_object());
        count_up(json_object_get(all, label), keep(reading->results, json_string_value(value)));
    }
}

void read_doctor(struct reading *reading, const json_t *record)
{
    struct saved_host *host = field_host(reading, record);
    struct saved_launch *launch = reading->launch;
    launch->has_checkup = true;
    host->gauges[GAUGE_PEAK] = arithmetic_of(reading, record, "peak_gflops");
    host->gauges[GAUGE_DGEMM] = arithmetic_of(reading, record, "dgemm_gflops");
    host->gauges[GAUGE_MEMORY] = field_amount(reading, record, "memory_gbytes_per_second");
    host->gauges[GAUGE_LINK] = field_amount(reading, record, "network_gbytes_per_second");
    host->gauges[GAUGE_LATENCY] = field_amount(reading, record, "latency_microseconds");
    for (int gauge = 0; gauge < GAUGE_COUNT; gauge++)
        launch->has_gauge[gauge] |= !isnan(host->gauges[gauge]);
    count_settings(reading, field_of(reading, record, "settings", JSON_OBJECT));

    const char *status = field_text(reading, record, "status");
    launch->is_unfinished |= is(status, "stopped");
    if (is(status, "failed")) {
        host->status = "wrong";
        host->reason = "it failed a self-test";
        launch->failed_checkups++;
    }
    const json_t *findings = field_of(reading, record, "findings", JSON_ARRAY);
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        const char *code = field_text(reading, finding, "code");
        add_finding(launch, (struct saved_finding){
                                .host = host->name,
                                .kind = code,
                                .text = field_text(reading, finding, "detail"),
                                .remedy = field_text(reading, finding, "remedy"),
                                .is_wrong = code && strncmp(code, "wrong", strlen("wrong")) == 0});
    }
}

/* ---- Accept ---- */

static void describe_amount(struct reading *reading, const char *label, double amount,
                            const char *unit)
{
    if (isfinite(amount))
        launch_describe(reading->launch, label, keepf(reading->results, "%.10g%s", amount, unit));
}

static void read_terms(struct reading *reading, const json_t *record)
{
    reading->launch->tolerance = field_amount(reading, record, "tolerance");
    describe_amount(reading, "Tolerance", 100 * reading->launch->tolerance, "%");
    describe_amount(reading, "Floor for the system", field_amount(reading, record, "min_gflops"),
                    " GFLOP/s");
    describe_amount(reading, "Floor for a host", field_amount(reading, record, "min_host_gflops"),
                    " GFLOP/s");
}

/* A second verdict on the same hosts would hide the first, so it starts a launch. */
static void set_apart(struct reading *reading, const json_t *hosts)
{
    for (size_t i = 0; i < json_array_size(hosts); i++)
        field_host(reading, json_array_get(hosts, i));
    reading->launch = NULL;
}

void read_verdict(struct reading *reading, const json_t *record)
{
    const json_t *hosts = field_of(reading, record, "hosts", JSON_ARRAY);
    if (reading_launch(reading)->ruling != RULING_NONE)
        set_apart(reading, hosts);
    struct saved_launch *launch = reading_launch(reading);
    const json_t *accepted = field_of(reading, record, "accepted", JSON_TRUE);
    if (!accepted)
        reading_refuse(reading, "a verdict needs \"accepted\"");
    launch->ruling = json_is_true(accepted) ? RULING_ACCEPTED : RULING_REJECTED;
    launch->ruling_reason = field_text(reading, record, "reason");
    launch->exclude = field_text(reading, record, "exclude");
    read_terms(reading, record);

    const json_t *system = field_of(reading, record, "system", JSON_OBJECT);
    launch->judged_gflops = field_amount(reading, system, "gflops");
    launch->sum_gflops = field_amount(reading, system, "sum_gflops");
    launch->rate_drift = field_number(reading, system, "rate_drift");
    launch->burn_in_seconds = field_amount(reading, record, "burn_in_seconds");

    const json_t *remarks = field_strings(reading, record, "remarks");
    for (size_t i = 0; i < json_array_size(remarks); i++) {
        const char *remark = keep(reading->results, json_string_value(json_array_get(remarks, i)));
        add_finding(launch, (struct saved_finding){.kind = "remark", .text = remark});
    }
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        const json_t *object = json_array_get(hosts, i);
        struct saved_host *host = field_host(reading, object);
        host->gflops = field_amount(reading, object, "gflops");
        host->status = field_text(reading, object, "status");
        host->reason = field_text(reading, object, "reason");
        if (field_amount(reading, object, "peers") > 0)
            host->typical_gflops = field_amount(reading, object, "peers_gflops");
    }
}
