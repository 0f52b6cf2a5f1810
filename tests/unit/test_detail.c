/* --json-detail: what is written under each, how large it gets, and what `report` makes of it. */
#include "../../src/cmd/report/read/summary.h"
#include "made_up_results.h"
#include "made_up_root.h"

#define HOSTS_DETAIL "--json results.json --json-detail hosts"

static int enter_root(void **state)
{
    return make_empty_root(state) || chdir(root);
}

static int leave_root(void **state)
{
    return forget_made_up(state) || chdir("/") || remove_root(state);
}

static struct host_verdict *start_afresh(int hosts, int gpus, const char *words)
{
    forget_made_up(NULL);
    unlink("results.json");
    return make_up(hosts, gpus, words);
}

/* The caller frees the list. */
static json_t *records_of_kind(const char *kind)
{
    json_t *records = json_array();
    FILE *file = fopen("results.json", "re");
    char *line = NULL;
    for (size_t room = 0; getline(&line, &room, file) > 0;)
        if (strstr(line, text_printf("\"kind\":\"%s\"", kind).text))
            assert_int_equal(json_array_append_new(records, json_loads(line, 0, NULL)), 0);
    free(line);
    fclose(file);
    return records;
}

static void assert_json(const json_t *value, const char *expected)
{
    char *text = json_dumps(value, JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(6));
    assert_string_equal(text ? text : "nothing", expected);
    free(text);
}

static json_t *last_of(const json_t *list)
{
    return json_array_get(list, json_array_size(list) - 1);
}

/* ---- A trial ---- */

static void a_line_that_is_written_as_it_comes_has_the_bytes_of_the_whole_tree(void **state)
{
    (void)state;
    struct host_verdict *hosts = start_afresh(3, 0, "accept");
    snprintf(hosts[1].name, NAME_SIZE, "%s", "[\"\\u0000\"]\xff");
    struct trial_record record = made_up_system_record(10);
    record.reason = text_printf("%s", "[\"\\u0000\"]");
    json_t *tree = trial_json(&record, (struct trial_memory){0});
    for (int rank = 0; rank < record.rank_count; rank++)
        json_array_append_new(json_object_get(tree, "ranks"), rank_json(&record, rank));
    set_field(tree, "stage", json_string("system"));
    set_field(tree, "round", json_integer(2));
    char *expected = record_line(tree);
    char *line =
        whole_line(trial_line((struct trial_entry){&record, .stage = "system", 2}, WITH_RANKS));
    assert_string_equal(line, expected);
    assert_null(strstr(line, "json_detail"));
    free(line);
    free(expected);
    record_free(&record);
}

static struct {
    int64_t now, most;
} blocks;

static void *counted_malloc(size_t bytes)
{
    blocks.most = max64(blocks.most, ++blocks.now);
    return malloc(bytes);
}

static void counted_free(void *block)
{
    blocks.now -= block != NULL;
    free(block);
}

static int64_t most_blocks_for(int hosts)
{
    start_afresh(hosts, 0, "accept --json results.json --quiet");
    struct trial_record record = made_up_system_record(10);
    blocks.most = blocks.now = 0;
    json_set_alloc_funcs(counted_malloc, counted_free);
    open_made_up_launch();
    write_made_up_repeats(&record, 0);
    outputs_append_long(&writer.session.outputs, verdict_line(&made_up.verdict, json_object()));
    close_made_up_launch();
    json_set_alloc_funcs(malloc, free);
    record_free(&record);
    return blocks.most;
}

static void the_trees_in_memory_do_not_grow_with_the_launch(void **state)
{
    (void)state;
    assert_int_equal(most_blocks_for(20), most_blocks_for(2));
}

static void a_summary_has_every_host_and_only_the_ranks_that_lag(void **state)
{
    (void)state;
    start_afresh(10, 0, "accept");
    struct trial_record record = made_up_system_record(10);
    for (int i = 0; i < record.rank_count; i++) {
        struct rank_record *rank = &record.ranks[i];
        snprintf(rank->host, NAME_SIZE, "n%d", 9 - i % 10); /* dealt round robin */
        rank->update_gflops = i == 13 ? 250 : 500.123456;
        rank->seconds[PHASE_WAIT] = i;
        rank->observed.clock.ghz = i < 10 ? 2 : 3.004;
        rank->sensors = (struct sensor_record){i < 10, 700.4, .celsius = NAN, .core_throttles = 2};
    }
    record.ranks[4].observed.clock.lowest_ghz = 2;
    record.ranks[5].observed.jitter.worst_share = 0.2;
    record.ranks[1].pages.remote_cause = PAGES_NODE_FULL;
    for (enum trial_form form = WITH_HOSTS; form <= WITH_LEAST; form++) {
        char *line = whole_line(trial_line((struct trial_entry){.record = &record}, form));
        json_t *trial = json_loads(line, 0, NULL), *all = json_object_get(trial, "all_ranks");
        json_t *outliers = json_object_get(trial, "outlier_ranks");
        struct text ranks = {""};
        for (size_t i = 0; i < json_array_size(outliers); i++)
            text_append(&ranks, "%.0f ",
                        json_number_value(json_object_get(json_array_get(outliers, i), "rank")));
        assert_string_equal(ranks.text, form == WITH_HOSTS ? "13 4 5 1 " : "13 ");
        assert_json(json_object_get(trial, "json_detail"), "\"hosts\"");
        assert_json(json_object_get(trial, "ranks"), "null");
        assert_json(json_object_get(json_object_get(all, "seconds"), "wait"), "9.5");
        json_object_del(all, "seconds");
        assert_json(all, "{\"rank_count\":20,\"host_count\":10,\"outlier_count\":4,\"threads\":640,"
                         "\"update_gflops\":9752.35}");
        assert_non_null(strstr(
            line, form == WITH_LEAST
                      ? "\"host_columns\":null,\"hosts\":null}"
                      : "\"host_columns\":[\"host\",\"threads\",\"update_gflops\",\"wait_seconds\","
                        "\"ghz\",\"watts\",\"throttles\"],\"hosts\":[[\"n9\",64,1000.25,5.0,2.5,"
                        "700,2],"));
        assert_int_equal(strstr(line, "[\"n6\",64,750.123,8.0,2.5,700,2]") != NULL,
                         form == WITH_HOSTS);
        json_decref(trial);
        free(line);
    }
    record_free(&record);
}

static void only_a_large_launch_that_has_not_chosen_gets_the_suggestion(void **state)
{
    (void)state;
    static const struct {
        const char *words;
        int hosts, ranks;
        bool is_suggested;
    } cases[] = {{"--json r", 99, 999, false},
                 {"--json r", 100, 100, true},
                 {"accept --json r", 8, 1000, true},
                 {"", 100, 1000, false},
                 {"--json r --quiet", 100, 1000, false},
                 {"--json r --json-detail ranks", 100, 1000, false},
                 {"--json r --json-detail HOSTS", 100, 1000, false}};
    for (int64_t i = 0; i < COUNT_OF(cases); i++) {
        struct text text = {""};
        start_afresh(1, 0, cases[i].words);
        struct outputs outputs = {fmemopen(text.text, sizeof text, "w"), .clock = clock_seconds};
        detail_open(&outputs, &made_up.options, cases[i].hosts, cases[i].ranks);
        fclose(outputs.stream);
        assert_int_equal(strstr(text.text, "--json-detail hosts") != NULL, cases[i].is_suggested);
    }
}

/* ---- Reports ---- */

/* The caller frees the text. */
static char *report(void (*write)(FILE *, const struct results *))
{
    struct results *results = results_new();
    struct text error = {""}, warnings = {""};
    FILE *file = fopen("results.json", "re"),
         *stream = fmemopen(warnings.text, sizeof warnings, "w");
    results_read(results, file, "results.json", stream, &error);
    fclose(stream);
    fclose(file);
    assert_string_equal(error.text, "");
    assert_string_equal(warnings.text, "");
    results_summarise(results);
    struct memory_stream text;
    memory_stream_open(&text);
    write(text.stream, results);
    results_free(results);
    return memory_stream_close(&text);
}

static void assert_reported(void (*write)(FILE *, const struct results *), const char *part)
{
    char *text = report(write);
    if (!strstr(text, part))
        fail_msg("expected '%s' in\n%.3000s", part, text);
    free(text);
}

/* The sections that both details fill alike, and the CSV without its trials' own figures. */
static void write_comparable(FILE *stream, const struct results *results)
{
    static const char *const sections[] = {"hosts", "burn-in", "limits"};
    struct memory_stream all;
    memory_stream_open(&all);
    results_write_text(all.stream, results);
    fflush(all.stream);
    const char *end = strstr(all.text, "those that did not pass");
    fprintf(stream, "%.*s", end ? (int)(end - all.text) : (int)all.bytes, all.text);
    results_write_page(all.stream, results);
    results_write_csv(all.stream, results);
    char *text = memory_stream_close(&all);
    for (int i = 0; i < COUNT_OF(sections); i++) {
        const char *at = strstr(text, text_printf("<section class=%s", sections[i]).text);
        assert_true(at || i == 1);
        fprintf(stream, "%.*s\n", at ? (int)(strstr(at, "</section>") - at) : 0, at ? at : "");
    }
    int64_t trials = 0;
    for (char *line = strtok(strstr(text, "file,launch,"), "\n"); line; line = strtok(NULL, "\n"))
        if (strstr(line, ",\"trial\","))
            trials++;
        else if (!strstr(line, "\"update\""))
            fprintf(stream, "%s\n", line);
    fprintf(stream, "%" PRId64 " trials\n", trials);
    free(text);
}

/* Returns the size under `hosts`, as a share of that under `ranks`. */
static double compare_details(int64_t (*write)(const char *detail))
{
    double ranks_bytes = (double)write("--json results.json --json-detail ranks");
    char *of_ranks = report(write_comparable);
    double hosts_bytes = (double)write(HOSTS_DETAIL);
    char *of_hosts = report(write_comparable);
    size_t same = 0;
    while (of_ranks[same] && of_ranks[same] == of_hosts[same])
        same++;
    if (of_ranks[same] || of_hosts[same])
        fail_msg("ranks: %.400s\nhosts: %.400s", of_ranks + max64((int64_t)same - 200, 0),
                 of_hosts + max64((int64_t)same - 200, 0));
    free(of_ranks);
    free(of_hosts);
    return hosts_bytes / ranks_bytes;
}

/* Host 2 fails once, and host 3 once gives another x. Rates have no more digits than a row. */
FAULT_INJECTOR(err_twice)
{
    record->gflops = round(record->gflops);
    if (batch->round == 6 && solve->host_count == 1 && *solve->hosts == 2)
        record->status = TRIAL_FAILED;
    record->x_digest += batch->round == 1 && *solve->hosts == 3;
}

static int64_t troubled_acceptance(const char *detail)
{
    start_afresh(6, 0, text_printf("accept --duration 10m %s", detail).text);
    made_up.noise = 0.005;
    made_up.gflops[1] = 700;
    made_up.dips[4] = (struct dip){0.2, 0.6};
    made_up.inject_fault = err_twice;
    return write_made_up_acceptance();
}

static void an_acceptance_is_reported_alike_from_both_details(void **state)
{
    (void)state;
    assert_between(compare_details(troubled_acceptance), 0, 0.5);
    assert_reported(results_write_text, "2 failed");
    assert_reported(results_write_text, "--exclude='n[00001-00003]'");
    assert_reported(results_write_page, "Hosts through the burn-in");
}

static int64_t acceptance_with_a_bad_link(const char *detail)
{
    start_afresh(4, 2, text_printf("accept %s", detail).text);
    made_up.links[2] = 0.3;
    return write_made_up_acceptance();
}

static void gpus_and_pairs_have_rows_that_name_them(void **state)
{
    (void)state;
    compare_details(acceptance_with_a_bad_link);
    json_t *records = records_of_kind("solves");
    json_t *first = json_array_get(records, 0), *last = last_of(records);
    assert_json(json_array_get(json_object_get(first, "host_columns"), 1), "\"pci\"");
    assert_json(json_array_get(last_of(json_object_get(first, "hosts")), 1), "\"0000:01:00.0\"");
    assert_json(json_object_get(last, "stage"), "\"group\"");
    assert_json(json_array_get(json_object_get(last, "host_columns"), 1), "\"partner\"");
    json_decref(records);
}

static int64_t run_with_a_slow_host(const char *detail)
{
    start_afresh(12, 0, text_printf("accept %s", detail).text);
    made_up.noise = 0.01;
    made_up.gflops[7] = 800;
    struct trial_record record = made_up_system_record(100);
    open_made_up_launch();
    write_made_up_repeats(&record, 300);
    record_free(&record);
    return close_made_up_launch();
}

static void a_run_is_reported_alike_from_both_details(void **state)
{
    (void)state;
    assert_between(compare_details(run_with_a_slow_host), 0, 0.3);
    assert_reported(results_write_csv, "\"n00007\",,\"low\"");
    assert_reported(results_write_page, "n00007, rank 15");
    assert_reported(results_write_page, "2 did, and the file has 2.");
}

/* ---- Size ---- */

FAULT_INJECTOR(slow_down_late)
{
    if (batch->stage == STAGE_HOST_BURN_IN && *solve->hosts == 5)
        record->gflops /= 2;
}

/* A table of all hosts in each progress record would take more than all else. */
static void a_dead_launch_of_many_hosts_leaves_only_changes_and_yet_every_status(void **state)
{
    (void)state;
    start_afresh(70, 0, "accept --duration 24h -n 2000 " HOSTS_DETAIL);
    made_up.inject_fault = slow_down_late;
    made_up.last_round = 14;
    write_made_up_acceptance();
    json_t *records = records_of_kind("progress"), *record = NULL;
    size_t tables = 0, changed = 0, i = 0;
    json_array_foreach(records, i, record)
    {
        tables += json_is_object(json_object_get(record, "so_far"));
        changed += json_array_size(json_object_get(json_object_get(record, "changes"), "hosts"));
    }
    json_decref(records);
    assert_int_equal(tables, 1);
    assert_int_equal(changed, 1);
    assert_reported(results_write_text, "--exclude=n00005");
    assert_reported(results_write_csv, "\"n00005\",,\"slow\"");
    assert_reported(results_write_csv, "\"n00069\",,\"ok\"");
    assert_reported(results_write_csv, "A host's rate may be older than its status.");
}

/* `make results-size` writes whole days. This takes what a round adds for each host, and the rounds
 * that the real stages make of a day on 10,000 hosts. */
static void a_day_on_10000_hosts_fits_with_a_row_for_every_solve(void **state)
{
    (void)state;
    int64_t bytes[2];
    for (int i = 0; i < 2; i++) {
        start_afresh(100, 0, "accept --duration 24h -n 2000 " HOSTS_DETAIL);
        made_up.noise = 0.005;
        made_up.last_round = 4 + 2 * i;
        bytes[i] = write_made_up_acceptance();
    }
    const double base_bytes = 6000; /* of the system's trial, and of the rest of the two rounds */
    double row_bytes = ((double)(bytes[1] - bytes[0]) - base_bytes) / 200;
    assert_between(row_bytes, 30, 55);

    const double gflops = cpu_nominal_gflops(ISA_AVX2, 64);
    struct host_verdict *all = start_afresh(10000, 0, "accept --duration 24h");
    int *hosts = allocate(10000, sizeof *hosts);
    for (int i = 0; i < 10000; i++) {
        hosts[i] = i;
        score_add(&all[i].score, 1, gflops, 3);
    }
    const struct sizes *sizes = size_made_up();
    double host_seconds = 1e-9 * linpack_flops(spec_of_host(sizes, 0).n) / gflops;
    double system_seconds =
        1e-9 * linpack_flops(spec_of_group(sizes, hosts, 10000).n) / (10000 * gflops);
    free(hosts);
    start_afresh(2, 0, "accept --duration 24h");
    made_up.alone_seconds = host_seconds;
    made_up.system_seconds = system_seconds;
    accept_made_up();
    assert_between((double)made_up.rounds * 10000 * row_bytes, 1e6, 320e6);
}

static void beyond_the_allowance_rows_give_way_and_the_report_says_so(void **state)
{
    (void)state;
    struct outputs *outputs = &writer.session.outputs;
    start_afresh(12, 0, "accept " HOSTS_DETAIL);
    struct trial_record record = made_up_system_record(1);
    struct trial_entry trial = {.record = &record};
    open_made_up_launch();
    static const struct {
        double days, spent_bytes, gflops;
    } steps[] = {{0, 0, 5},    {0, 19e6, 5},  {0, 21e6, 5},  {0, 21e6, 6}, {0, 21e6, 4},
                 {0, 31e6, 3}, {1, 319e6, 5}, {1, 321e6, 5}, {1, 331e6, 7}};
    for (int64_t i = 0; i < COUNT_OF(steps); i++) {
        made_up.seconds = steps[i].days * 86400;
        outputs->detail.spent_bytes = (int64_t)steps[i].spent_bytes;
        record.gflops = steps[i].gflops;
        int64_t before = destination_bytes(&outputs->results);
        detail_append_trial(outputs, trial);
        assert_int_equal(outputs->detail.spent_bytes - (int64_t)steps[i].spent_bytes,
                         destination_bytes(&outputs->results) - before);
    }
    record_free(&record);
    for (int host = 0; host < 12; host++) {
        struct solve solve = {&host, 1, -1, .spec = spec_of_host(&made_up.sizes, host)};
        record = made_up_record(&solve);
        solves_add(&writer.solves, outputs, &made_up.verdict, &solve, STAGE_HOST,
                   (struct trial_entry){&record, .stage = "host", 1});
        record_free(&record);
    }
    /* They are written even if the round never ends. */
    for (int waits = 0; waits < 2; waits++) {
        assert_int_equal(writer.solves.count, 1);
        made_up.seconds += 6;
        solves_flush_if_due(&writer.solves, outputs);
    }
    close_made_up_launch();

    json_t *records = records_of_kind("trial");
    char rows[COUNT_OF(steps) + 1] = "";
    for (size_t i = 0; i < json_array_size(records); i++)
        rows[i] = json_is_null(json_object_get(json_array_get(records, i), "hosts")) ? '-' : 'r';
    json_decref(records);
    assert_string_equal(rows, "rr-rr-r--");
    assert_reported(results_write_text, "21 passed");
    assert_reported(results_write_csv, "12 of the hosts' own solves are counted, but not shown. "
                                       "The hosts' rates in trial 9 are unknown.");
}

/* ---- Bad input ---- */

#define SOLVES                                                                                     \
    "{\"format\":1,\"kind\":\"solves\",\"n\":9,\"nb\":1,\"p\":1,\"q\":1,\"status\":\"passed\","
#define TWO_COLUMNS "\"stage\":\"host\",\"count\":1,\"host_columns\":[\"host\",\"gflops\"],"

static void rows_that_do_not_fit_their_record_are_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {SOLVES TWO_COLUMNS "\"hosts\":[[\"n1\"]]}", "a value for each of \"host_columns\""},
        {SOLVES TWO_COLUMNS "\"hosts\":[[1,2]]}", "a name for \"host\""},
        {SOLVES TWO_COLUMNS "\"hosts\":[[\"n1\",\"2\"]]}", "\"gflops\" must be a number"},
        {SOLVES TWO_COLUMNS "\"hosts\":[[\"n1\",-2]]}", "\"gflops\" must be a number"},
        {SOLVES TWO_COLUMNS "\"hosts\":[]}", "as many rows as \"count\" says"},
        {SOLVES TWO_COLUMNS "\"hosts\":[[\"n1\",2,]]}", "expected one JSON record"},
        {SOLVES "\"stage\":\"system\",\"count\":1,\"gflops\":5}", "not the system's"}};
    for (int64_t i = 0; i < COUNT_OF(cases); i++) {
        struct results *results = results_new();
        struct text error = {""}, line = text_printf("%s\n", cases[i][0]);
        FILE *file = fmemopen(line.text, strlen(line.text), "r");
        assert_false(results_read(results, file, "r", stderr, &error));
        assert_says(&error, cases[i][1]);
        fclose(file);
        results_free(results);
    }
}

#define IN_ROOT(test) cmocka_unit_test_setup_teardown(test, enter_root, leave_root)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_ROOT(a_line_that_is_written_as_it_comes_has_the_bytes_of_the_whole_tree),
        IN_ROOT(the_trees_in_memory_do_not_grow_with_the_launch),
        IN_ROOT(a_summary_has_every_host_and_only_the_ranks_that_lag),
        IN_ROOT(only_a_large_launch_that_has_not_chosen_gets_the_suggestion),
        IN_ROOT(an_acceptance_is_reported_alike_from_both_details),
        IN_ROOT(gpus_and_pairs_have_rows_that_name_them),
        IN_ROOT(a_run_is_reported_alike_from_both_details),
        IN_ROOT(a_dead_launch_of_many_hosts_leaves_only_changes_and_yet_every_status),
        IN_ROOT(a_day_on_10000_hosts_fits_with_a_row_for_every_solve),
        IN_ROOT(beyond_the_allowance_rows_give_way_and_the_report_says_so),
        IN_ROOT(rows_that_do_not_fit_their_record_are_refused)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
