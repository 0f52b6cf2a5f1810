/* The records that are written, doc/results.schema.json and doc/reference/results.md have the same
 * fields. */
#include "../../src/cmd/run/repeats.h"
#include "output.h"
#include "output/fields.h"
#include "output/lines.h"

#include <setjmp.h>

#include <cmocka.h>

/* ---- Records in which no object is null and no list is empty ---- */

static json_t *parsed(char *line)
{
    json_t *record = json_loads(line, 0, NULL);
    assert_non_null(record);
    free(line);
    return record;
}

static json_t *full_trial(enum precision precision)
{
    struct observation seen = {.cores = 1, .clock.method = CLOCK_BY_CYCLES};
    struct rank_record rank = {
        .threads = 1, .gpu.identity.uuid = "GPU-0", .observed = seen, .sensors.hosts = 1};
    struct audit_record audit = {.finding_count = 1};
    struct trial_record record = {.spec.backend = BACKEND_CUDA,
                                  .spec.precision = precision,
                                  .status = TRIAL_STOPPED,
                                  .observed = seen,
                                  .sensors.hosts = 1,
                                  .timeline.points = 1,
                                  .rank_count = 1,
                                  .ranks = &rank,
                                  .cores = &seen,
                                  .audit = &audit};
    json_t *trial = parsed(trial_json_line(&record, (struct trial_memory){0}));
    /* What --json-detail hosts adds. Its outliers are ranks like any other. */
    json_t *summary =
        parsed(whole_line(trial_line((struct trial_entry){.record = &record}, WITH_HOSTS)));
    json_object_set(summary, "outlier_ranks", json_object_get(trial, "ranks"));
    json_object_update_missing(trial, summary);
    json_decref(summary);
    set_field(trial, "stage", json_null()); /* `accept` adds these two */
    set_field(trial, "round", json_null());
    return trial;
}

static json_t *full_setup(void)
{
    struct setup_record setup = {.command_line = (char *[]){NULL},
                                 .environment = (char *[]){NULL},
                                 .ranks = 1,
                                 .host_count = 1,
                                 .hosts = &(struct host_record){.ranks = 1},
                                 .gpus = &(struct gpu_use){.ranks = 1},
                                 .ceiling.isa = ISA_AVX};
    for (int i = 0; i < LAYER_COUNT; i++)
        setup.ceiling.layers[i].status = LAYER_ENFORCED;
    return parsed(whole_line(setup_line(&setup)));
}

static json_t *full_records(void)
{
    struct fault fault = {.cause = FAULT_MATRIX, .culprit_count = 1};
    return json_pack(
        "{s:o, s:o, s:o, s:o, s:o, s:o}", "setup", full_setup(), "trial",
        full_trial(PRECISION_FP64), "mxp", full_trial(PRECISION_BF16), "trial_progress",
        parsed(progress_json_line(&(struct trial_progress){.spec.precision = PRECISION_FP32})),
        "fault", parsed(fault_json_line(&fault)), "mismatch",
        parsed(mismatch_json_line(&(struct x_comparison){.trials = {1}}, 1)));
}

/* ---- The schema ---- */

static json_t *schema;

/* Follows a reference of the form "#/$defs/NAME", if the node has one. */
static json_t *referred_to(const json_t *node)
{
    const char *reference = json_string_value(json_object_get(node, "$ref"));
    return reference
               ? json_object_get(json_object_get(schema, "$defs"), strrchr(reference, '/') + 1)
               : NULL;
}

static json_t *keyword(const json_t *node, const char *name)
{
    while (node && !json_object_get(node, name))
        node = referred_to(node);
    return json_object_get(node, name);
}

/* Returns the schema of each key that the node names. */
static json_t *named_keys(const json_t *node)
{
    json_t *keys = json_object(), *others = keyword(node, "additionalProperties");
    for (; node; node = referred_to(node)) {
        const json_t *required = json_object_get(node, "required");
        json_object_update(keys, json_object_get(node, "properties"));
        for (size_t i = 0; i < json_array_size(required); i++) {
            const char *key = json_string_value(json_array_get(required, i));
            if (!json_object_get(keys, key))
                json_object_set(keys, key, others ? others : json_true());
        }
    }
    return keys;
}

/* An object for which the schema names no key, such as `environment`, may have any. */
static void compare(json_t *value, const json_t *node, const char *path, struct text *differences)
{
    if (json_is_array(value) || keyword(node, "items")) {
        compare(json_array_get(value, 0), keyword(node, "items"), path, differences);
        return;
    }
    json_t *keys = named_keys(node), *member = NULL;
    const json_t *any = json_object_size(keys) == 0 ? keyword(node, "additionalProperties") : NULL;
    const char *key = NULL;
    json_object_foreach (keys, key, member) {
        if (!json_object_get(value, key))
            text_append(differences, "%s.%s is not written; ", path, key);
    }
    json_object_foreach (value, key, member) {
        const json_t *described = any ? any : json_object_get(keys, key);
        if (described)
            compare(member, described, text_printf("%s.%s", path, key).text, differences);
        else
            text_append(differences, "%s.%s is not in the schema; ", path, key);
    }
    json_decref(keys);
}

/* Frees the records. */
static struct text differences_from_schema(json_t *records)
{
    struct text differences = {""};
    const char *kind = NULL;
    json_t *record = NULL;
    schema = json_load_file("doc/results.schema.json", JSON_REJECT_DUPLICATES, NULL);
    assert_non_null(schema);
    json_object_foreach (records, kind, record) {
        assert_string_equal(json_string_value(json_object_get(record, "kind")), kind);
        json_object_del(record, "format");
        json_object_del(record, "kind");
        compare(record, json_object_get(json_object_get(schema, "$defs"), kind), kind,
                &differences);
    }
    json_decref(schema);
    json_decref(records);
    return differences;
}

static void the_schema_has_the_fields_that_are_written(void **state)
{
    (void)state;
    assert_string_equal(differences_from_schema(full_records()).text, "");
}

static void a_difference_from_the_schema_is_seen_in_either_direction(void **state)
{
    (void)state;
    json_t *records = full_records();
    json_t *trial = json_object_get(records, "trial");
    set_field(trial, "outlier_ranks", json_deep_copy(json_object_get(trial, "ranks")));
    json_t *rank = json_array_get(json_object_get(trial, "ranks"), 0);
    json_object_del(json_object_get(rank, "gpu"), "pinned");
    set_field(json_object_get(rank, "sensors"), "volts", json_null());
    assert_string_equal(differences_from_schema(records).text,
                        "trial.ranks.gpu.pinned is not written; "
                        "trial.ranks.sensors.volts is not in the schema; ");
}

/* ---- The manual ---- */

static void collect_keys(json_t *value, json_t *keys)
{
    const char *key = NULL;
    json_t *member = NULL;
    if (json_is_array(value))
        collect_keys(json_array_get(value, 0), keys);
    json_object_foreach (value, key, member) {
        set_field(keys, key, json_null());
        collect_keys(member, keys);
    }
}

/* The first cell of each row in the manual's tables names fields. */
static void the_manual_has_the_fields_that_are_written(void **state)
{
    (void)state;
    static char manual[1 << 16];
    FILE *file = fopen("doc/reference/results.md", "r");
    assert_non_null(file);
    assert_in_range(fread(manual, 1, sizeof manual - 1, file), 1, sizeof manual - 2);
    fclose(file);
    char *end = strstr(manual, "\n## `doctor`");
    assert_non_null(end);
    *end = '\0';

    json_t *records = full_records(), *keys = json_object(), *unused = NULL;
    const char *key = NULL;
    struct text differences = {""};
    collect_keys(records, keys);
    for (int figure = 0; figure < ROW_FIGURES; figure++)
        if (figure != ROW_JITTER_SHARE) /* Only `solves` has it, further down. */
            set_field(keys, host_figure_names[figure], json_null());
    json_object_foreach (keys, key, unused) {
        if (!strstr(manual, text_printf("`%s`", key).text))
            text_append(&differences, "%s is not in the manual; ", key);
    }
    for (const char *at = manual; (at = strstr(at, "\n| `"));) {
        char name[64];
        int bytes = 0;
        for (at += strlen("\n|"); sscanf(at, "%*[, ]`%63[^`]`%n", name, &bytes) == 1; at += bytes)
            if (!json_object_get(keys, name))
                text_append(&differences, "%s is not written; ", name);
    }
    json_decref(records);
    json_decref(keys);
    assert_string_equal(differences.text, "");
}

/* ---- What is read back ---- */

static void no_two_fields_share_a_member_or_a_column(void **state)
{
    (void)state;
    const struct field *lists[] = {saved_trial_fields(), saved_rank_fields()};
    for (int64_t i = 0; i < COUNT_OF(lists); i++) {
        assert_non_null(lists[i]->key);
        for (const struct field *a = lists[i]; a->key; a++) {
            assert_in_range(a->column, 0, i == 0 ? MAX_CSV_COLUMNS - 1 : 0);
            assert_true(i == 0 || a->offset < sizeof(struct saved_rank));
            for (const struct field *b = a + 1; b->key; b++)
                assert_true(a->offset != b->offset && (a->column == 0 || a->column != b->column));
        }
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_schema_has_the_fields_that_are_written),
        cmocka_unit_test(a_difference_from_the_schema_is_seen_in_either_direction),
        cmocka_unit_test(the_manual_has_the_fields_that_are_written),
        cmocka_unit_test(no_two_fields_share_a_member_or_a_column),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
