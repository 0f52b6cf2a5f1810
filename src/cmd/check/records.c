/* Each tester has written records as a launch of its own. They become those that accept writes for
 * one host, so that report and --baseline read both alike. */
#include "check.h"

#include <unistd.h>

/* A tester that was killed may have left half a line. */
static json_t *records_of(const struct tester *tester)
{
    json_t *records = json_array();
    char *text = log_text(tester->results), *rest = NULL;
    for (char *line = strtok_r(text, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        json_t *record = json_loads(line, 0, NULL);
        json_object_del(record, "launch");
        json_array_append_new(records, record);
    }
    free(text);
    return records;
}

static bool is_kind(const json_t *record, const char *kind)
{
    return strcmp(json_string_value(json_object_get(record, "kind")), kind) == 0;
}

/* NULL if there is none. */
static json_t *find_kind(const json_t *records, const char *kind)
{
    for (size_t i = 0; i < json_array_size(records); i++)
        if (is_kind(json_array_get(records, i), kind))
            return json_array_get(records, i);
    return NULL;
}

/* Either record may be NULL. */
static void add_gpu(json_t *hosts, const json_t *gpus, int rank)
{
    json_t *gpu = json_array_get(json_object_get(gpus, "gpus"), 0);
    if (!hosts || !gpu)
        return;
    if (!json_is_array(json_object_get(hosts, "gpus")))
        set_field(hosts, "gpus", json_array());
    set_field(gpu, "rank", json_integer(rank));
    json_array_append(json_object_get(hosts, "gpus"), gpu);
}

static void merge_setup(json_t *hosts, const json_t *gpus, int rank)
{
    static const char *const keys[] = {"cuda", "fp64_emulation", "gpu_paths"};
    add_gpu(hosts, gpus, rank);
    for (int i = 0; gpus && i < COUNT_OF(keys); i++)
        json_object_set(hosts, keys[i], json_object_get(gpus, keys[i]));
    set_field(json_array_get(json_object_get(hosts, "hosts"), 0), "ranks", json_integer(rank + 1));
}

static void merge_doctor(json_t *hosts, const json_t *gpus, int rank)
{
    const char *status = json_string_value(json_object_get(gpus, "status"));
    add_gpu(hosts, gpus, rank);
    if (!hosts || !status || strcmp(status, "failed") != 0)
        return;
    set_field(hosts, "status", json_string(status));
    const json_t *findings = json_object_get(gpus, "findings");
    json_array_insert(json_object_get(hosts, "findings"), 0, json_array_get(findings, 0));
}

static void add_gpus_records(json_t *all, const struct tester *tester)
{
    json_t *records = records_of(tester);
    merge_setup(find_kind(all, "setup"), find_kind(records, "setup"), tester->gpu);
    merge_doctor(find_kind(all, "doctor"), find_kind(records, "doctor"), tester->gpu);
    for (size_t i = 0; i < json_array_size(records); i++) {
        json_t *record = json_array_get(records, i);
        if (is_kind(record, "trial") || is_kind(record, "fault"))
            json_array_append(all, record);
    }
    json_decref(records);
}

static void append_all(struct check *check, json_t *all)
{
    for (int i = 0; i < check->verdict.gpu_count && 1 + i < check->tester_count; i++)
        add_gpus_records(all, &check->testers[1 + i]);
    for (size_t i = 0; i < json_array_size(all); i++)
        if (!is_kind(json_array_get(all, i), "end"))
            outputs_append(&check->outputs, record_line(json_incref(json_array_get(all, i))));
    outputs_append_long(&check->outputs,
                        verdict_line(&check->verdict, json_pack("{s:b}", "check", true)));
}

/* What a busy host measured must not become a baseline, and a refusal leaves the file alone. */
void write_records(struct check *check)
{
    struct outputs *outputs = &check->outputs;
    struct outcome *outcome = check->outcome;
    json_t *all = records_of(&check->testers[0]);
    if (outcome->status == EXIT_REFUSED || !find_kind(all, "setup")) {
        destination_undo_open(&outputs->results);
        outputs->results.descriptor = -1;
    } else {
        append_all(check, all);
    }
    json_decref(all);
    if (outputs_close(outputs, outcome->status) != outcome->status)
        *outcome = cut_short(*outcome, log_error(STDERR_FILENO));
}
