/* Reads the records of the guard, the watchdog, the audit, `doctor` and `accept`. */
#include "base/host_list.h"
#include "json_text.h"

const char *const benchmark_keys[] = {"peak_gflops", "dgemm_gflops", "memory_gbytes_per_second",
                                      "network_gbytes_per_second", "latency_microseconds"};

void read_fault(struct results_reader *reader, const struct parsed_record *parsed)
{
    const json_t *record = parsed->fields;
    struct saved_launch *launch = reader_launch(reader);
    const json_t *culprits = field_strings(reader, record, "culprits");
    int64_t count = (int64_t)json_array_size(culprits);
    const char **each = allocate(count, sizeof *each);
    struct memory_stream names;
    memory_stream_open(&names);
    for (int64_t i = 0; i < count; i++) {
        const char *name = each[i] =
            keep(reader->results, json_string_value(json_array_get(culprits, (size_t)i)));
        fprintf(names.stream, "%s%s", i > 0 ? ", " : "", name);
        struct saved_host *host = launch_find_host(launch, name);
        if (host && !host_is_marked(host) && launch->verdict == NO_VERDICT) {
            host->status = "suspect"; /* A verdict later in the file replaces this mark. */
            host->reason = "a fault names it";
        }
    }
    const char *cause = field_text(reader, record, "cause");
    launch->has_fatal_fault |= is(cause, "crashed") || is(cause, "silent") || is(cause, "stalled");
    const char *folded = keep(reader->results, host_list_text(each, count, LIST_BYTES).text);
    free(each);
    *APPEND(launch->faults, launch->fault_count) =
        (struct saved_fault){.cause = cause,
                             .phase = field_text(reader, record, "phase"),
                             .culprits = memory_stream_keep(&names, reader->results),
                             .folded_culprits = count > 0 ? folded : NULL,
                             .detail = field_text(reader, record, "detail"),
                             .step = field_amount(reader, record, "step")};
}

/* ---- The audit ---- */

static void read_breach(struct results_reader *reader, const json_t *finding)
{
    struct saved_launch *launch = reader->launch;
    const json_t *callers = field_strings(reader, finding, "callers");
    struct memory_stream words;
    memory_stream_open(&words);
    fprintf(words.stream, "%s of %s ran %s, above the ceiling",
            or_unknown(field_text(reader, finding, "symbol")),
            or_unknown(field_text(reader, finding, "library")),
            or_unknown(field_text(reader, finding, "isa")));
    for (size_t i = 0; i < json_array_size(callers); i++)
        fprintf(words.stream, "%s%s", i > 0 ? ", " : "; called from ",
                json_string_value(json_array_get(callers, i)));
    const char *text = memory_stream_keep(&words, reader->results);
    /* Most trials of a launch find the same. */
    if (count_up(launch->breaches, text) == 1)
        *APPEND(launch->findings, launch->finding_count) =
            (struct saved_finding){.host = field_text(reader, finding, "host"),
                                   .kind = "breach",
                                   .text = text,
                                   .is_wrong = true};
}

void read_breaches(struct results_reader *reader, const json_t *findings)
{
    for (size_t i = 0; i < json_array_size(findings); i++)
        if (!json_is_true(field_of(reader, json_array_get(findings, i), "asked_for", JSON_TRUE)))
            read_breach(reader, json_array_get(findings, i));
}

/* ---- Doctor ---- */

/* The rate of a host with GPUs is the sum of their rates. */
static double host_gflops(struct results_reader *reader, const struct parsed_record *parsed,
                          const char *key)
{
    struct list_walk gpus = list_walk_start(reader, parsed, LIST_GPUS);
    double gflops = gpus.is_empty ? field_amount(reader, parsed->fields, key) : 0;
    while (list_walk_next(reader, &gpus, NULL))
        gflops += field_amount(reader, gpus.item, key);
    return gflops;
}

static void count_settings(struct results_reader *reader, json_t *settings)
{
    json_t *all = reader->launch->settings;
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach (settings, key, value) {
        if (!json_is_string(value))
            continue;
        const char *label = keepf(reader->results, "Hosts' %s", key);
        if (!json_object_get(all, label))
            json_object_set_new_nocheck(all, label, json_object());
        count_up(json_object_get(all, label), keep(reader->results, json_string_value(value)));
    }
}

void read_doctor(struct results_reader *reader, const struct parsed_record *parsed)
{
    const json_t *record = parsed->fields;
    struct saved_host *host = field_host(reader, record);
    struct saved_launch *launch = reader->launch;
    launch->has_doctor = true;
    for (int i = 0; i < BENCHMARK_COUNT; i++) {
        host->benchmarks[i] = i <= BENCHMARK_DGEMM
                                  ? host_gflops(reader, parsed, benchmark_keys[i])
                                  : field_amount(reader, record, benchmark_keys[i]);
        launch->has_benchmark[i] |= !isnan(host->benchmarks[i]);
    }
    /* A launch that carries another on checks its hosts again. */
    json_t *settings = field_of(reader, record, "settings", JSON_OBJECT);
    if (!host->is_checked)
        count_settings(reader, settings);
    for (int i = 0; i < SETTING_COUNT; i++) {
        const char *value = json_string_value(json_object_get(settings, setting_words[i].key));
        host->settings[i] = value ? keep(reader->results, value) : NULL;
    }
    host->identity = read_identity(reader, json_object_get(record, "health"));
    host->is_checked = true;

    const char *status = field_text(reader, record, "status");
    launch->checks_were_stopped |= is(status, "stopped");
    if (is(status, "failed")) {
        host->status = "wrong";
        host->reason = "it failed a self-test";
        launch->failed_self_tests++;
    }
    const json_t *findings = field_of(reader, record, "findings", JSON_ARRAY);
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        const char *code = field_text(reader, finding, "code");
        *APPEND(launch->findings, launch->finding_count) =
            (struct saved_finding){.host = host->name,
                                   .kind = code,
                                   .text = field_text(reader, finding, "detail"),
                                   .remedy = field_text(reader, finding, "remedy"),
                                   .is_wrong = code && starts_with(code, "wrong")};
    }
}

/* ---- Accept ---- */

static void describe_amount(struct results_reader *reader, const char *label, double amount,
                            const char *unit)
{
    if (isfinite(amount))
        launch_describe(reader->launch, label, keepf(reader->results, "%.10g%s", amount, unit));
}

static void read_criteria(struct results_reader *reader, const json_t *record)
{
    struct saved_launch *launch = reader->launch;
    launch->has_criteria = true;
    launch->tolerance = field_amount(reader, record, "tolerance");
    launch->min_gflops = field_amount(reader, record, "min_gflops");
    launch->min_host_gflops = field_amount(reader, record, "min_host_gflops");
    launch->min_efficiency = field_amount(reader, record, "min_efficiency");
    describe_amount(reader, "Tolerance", 100 * launch->tolerance, "%");
    describe_amount(reader, "Floor for the system", launch->min_gflops, " GFLOP/s");
    describe_amount(reader, "Floor for a host", launch->min_host_gflops, " GFLOP/s");
    describe_amount(reader, "Floor for the efficiency", 100 * launch->min_efficiency, "%");
}

static void read_judged_host(struct results_reader *reader, const json_t *object)
{
    struct saved_host *host = field_host(reader, object);
    host->gflops = field_amount(reader, object, "gflops");
    host->status = field_text(reader, object, "status");
    host->reason = field_text(reader, object, "reason");
    bool has_peers = field_amount(reader, object, "peers") > 0;
    host->peers_gflops = has_peers ? field_amount(reader, object, "peers_gflops") : NAN;
    host->peers_median_gflops =
        has_peers ? field_amount(reader, object, "peers_median_gflops") : NAN;
    host->median_gflops = field_amount(reader, object, "median_gflops");
    host->lowest_gflops = field_amount(reader, object, "lowest_gflops");
    host->solves = field_amount(reader, object, "solves");
    host->short_solves = field_amount(reader, object, "short_solves");
    host->baseline_gflops = field_amount(reader, object, "baseline_gflops");
    const char *changes = field_text(reader, object, "changes");
    host->changes = changes ? keepf(reader->results, "since the baseline: %s", changes) : NULL;
    reader->launch->has_medians |= !isnan(host->median_gflops);
    reader->launch->has_standing |= host->status != NULL;
}

/* Replaces the sentences that were read before. */
static void read_sentences(struct results_reader *reader, const json_t *list,
                           const char ***sentences, int64_t *count)
{
    *count = 0;
    for (size_t i = 0; i < json_array_size(list); i++)
        *APPEND(*sentences, *count) =
            keep(reader->results, json_string_value(json_array_get(list, i)));
}

void read_standing(struct results_reader *reader, const struct parsed_record *parsed)
{
    const json_t *record = parsed->fields;
    struct saved_launch *launch = reader->launch;
    launch->exclude = field_text(reader, record, "exclude");
    launch->x_comparison = field_text(reader, record, "x_comparison");
    launch->baseline = field_text(reader, record, "baseline");
    launch->is_check |= json_is_true(field_of(reader, record, "check", JSON_TRUE));
    launch->is_hosts_only |= json_is_true(field_of(reader, record, "hosts_only", JSON_TRUE));
    read_criteria(reader, record);

    const json_t *system = field_of(reader, record, "system", JSON_OBJECT);
    launch->system_gflops = field_amount(reader, system, "gflops");
    launch->sum_gflops = field_amount(reader, system, "sum_gflops");
    launch->judged_efficiency = field_amount(reader, system, "judged_efficiency");
    launch->baseline_gflops = field_amount(reader, system, "baseline_gflops");
    launch->rate_drift = field_number(reader, system, "rate_drift");
    launch->burn_in_seconds = field_amount(reader, record, "burn_in_seconds");

    read_breaches(reader, field_of(reader, record, "audit_findings", JSON_ARRAY));
    read_sentences(reader, field_strings(reader, record, "remarks"), &launch->remarks,
                   &launch->remark_count);
    read_sentences(reader, field_strings(reader, record, "cautions"), &launch->cautions,
                   &launch->caution_count);
    read_sentences(reader, field_strings(reader, record, "missing_hosts"), &launch->missing_hosts,
                   &launch->missing_count);
    read_sentences(reader, field_strings(reader, record, "drain"), &launch->drains,
                   &launch->drain_count);
    struct list_walk hosts = list_walk_start(reader, parsed, LIST_HOSTS);
    while (list_walk_next(reader, &hosts, NULL))
        read_judged_host(reader, hosts.item);
}

/* A second verdict on the same hosts would hide the first, so it starts a launch. */
static void end_launch(struct results_reader *reader, struct list_walk hosts)
{
    while (list_walk_next(reader, &hosts, NULL))
        field_host(reader, hosts.item);
    reader->launch = NULL;
}

void begin_verdict(struct results_reader *reader, const struct parsed_record *parsed)
{
    const json_t *record = parsed->fields;
    struct list_walk hosts = list_walk_start(reader, parsed, LIST_HOSTS);
    if (reader_launch(reader)->verdict != NO_VERDICT)
        end_launch(reader, hosts);
    struct saved_launch *launch = reader_launch(reader);
    const json_t *accepted = field_of(reader, record, "accepted", JSON_TRUE);
    if (!accepted)
        reader_refuse(reader, "a verdict needs \"accepted\"");
    launch->verdict = json_is_true(accepted) ? VERDICT_ACCEPTED : VERDICT_REJECTED;
}

void read_verdict(struct results_reader *reader, const struct parsed_record *parsed)
{
    begin_verdict(reader, parsed);
    reader->launch->verdict_reason = field_text(reader, parsed->fields, "reason");
    reader->launch->has_standing = true;
    read_standing(reader, parsed);
}
