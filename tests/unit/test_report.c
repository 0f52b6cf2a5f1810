/* What the reports make of records, above all of those that a healthy run never yields. */
#include "output.h"
#include "output/lines.h"

#include <jansson.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static char written[1 << 16];

/* What goes to the stream is in `written` once it is closed. */
static FILE *capture(void)
{
    written[0] = '\0';
    return fmemopen(written, sizeof written, "w");
}

static void assert_written(const char *part)
{
    if (!strstr(written, part))
        fail_msg("expected \"%s\" in:\n%s", part, written);
}

static int lines_written(void)
{
    int lines = 0;
    for (const char *character = written; *character; character++)
        lines += *character == '\n';
    return lines;
}

static const struct trial_spec example = {.n = 100,
                                          .nb = 32,
                                          .p = 1,
                                          .q = 2,
                                          .variant = {.depth = 1,
                                                      .broadcast = BROADCAST_RING_MODIFIED,
                                                      .rfact = ORDER_CROUT,
                                                      .pfact = ORDER_RIGHT,
                                                      .ndiv = 2,
                                                      .nbmin = 4},
                                          .backend = BACKEND_NATIVE,
                                          .threshold = 16};

static json_t *parse_line(char *line)
{
    assert_non_null(line);
    assert_ptr_equal(strchr(line, '\n'), line + strlen(line) - 1);
    json_t *record = json_loads(line, 0, NULL);
    assert_non_null(record);
    free(line);
    return record;
}

static void a_result_has_netlibs_columns(void **state)
{
    (void)state;
    setenv("TZ", "UTC", 1);
    struct trial_record record = record_blank(&example, TRIAL_PASSED);
    record.seconds = 0.004;
    record.gflops = 1.4426;
    record.residual = 1.22195924e-02;
    record.started = 86400;
    record.ended = 864000 + 3661;
    FILE *stream = capture();
    print_result(stream, &record, (struct tally){0});
    fclose(stream);
    assert_string_equal(
        written,
        "================================================================================\n"
        "T/V                N    NB     P     Q               Time                 Gflops\n"
        "--------------------------------------------------------------------------------\n"
        "WR11C2R4         100    32     1     2               0.00             1.4426e+00\n"
        "HPL_pdgesv() start time Fri Jan  2 00:00:00 1970\n\n"
        "HPL_pdgesv() end time   Sun Jan 11 01:01:01 1970\n\n"
        "--------------------------------------------------------------------------------\n"
        "||Ax-b||_oo/(eps*(||A||_oo*||x||_oo+||b||_oo)*N)=   1.22195924e-02 ...... PASSED\n");
}

static void a_code_spells_every_setting(void **state)
{
    (void)state;
    struct variant variant = {.mapping = MAP_COLUMN_MAJOR,
                              .depth = 12,
                              .broadcast = BROADCAST_LONG_MODIFIED,
                              .rfact = ORDER_LEFT,
                              .pfact = ORDER_CROUT,
                              .ndiv = 3,
                              .nbmin = 128};
    assert_string_equal(variant_code(&variant).text, "WC125L3C128");
}

static void a_failure_is_shown_and_counted_with_the_check_off(void **state)
{
    (void)state;
    struct trial_record record = record_blank(&example, TRIAL_FAILED);
    record.spec.threshold = -1;
    FILE *stream = capture();
    print_result(stream, &record, (struct tally){.unchecked = 2});
    print_summary(stream, (struct tally){.unchecked = 2, .failed = 1}, false);
    fclose(stream);
    assert_written("nan ...... FAILED\n");
    assert_written("Finished      3 tests");
    assert_written("\n              1 tests completed and failed residual checks,\n");
}

static void a_note_is_one_line(void **state)
{
    (void)state;
    FILE *stream = capture();
    note_printf(stream, "host %s", "a\nb\r\033[2J\177\303\251");
    fclose(stream);
    assert_string_equal(written, "# host a?b??[2J?\303\251\n");

    stream = capture();
    note_printf(stream, "%10000s", "long");
    fclose(stream);
    assert_int_equal(lines_written(), 1);
}

static void trial_notes_tell_of_every_rank(void **state)
{
    (void)state;
    struct rank_record ranks[] = {{.kernel = "avx2", .seconds[PHASE_UPDATE] = 1},
                                  {.kernel = "avx512", .seconds[PHASE_UPDATE] = 2},
                                  {.kernel = "avx2", .seconds[PHASE_UPDATE] = 6}};
    struct trial_record record = record_blank(&example, TRIAL_FAILED);
    record.ranks = ranks;
    record.rank_count = COUNT_OF(ranks);
    record.gflops = 60;
    strcpy(record.reason.text, "a zero pivot");
    FILE *stream = capture();
    print_trial_notes(stream, &record);
    record.peak_gflops = 80;
    print_trial_notes(stream, &record);
    fclose(stream);
    assert_written("# a zero pivot\n");
    assert_written("kernel avx2 and avx512: share of the measured peak unknown\n");
    assert_written(": 75.0% of the measured peak of 80.0 GFLOP/s\n");
    assert_written("update 3.000,");
}

static void notes_stay_short_on_ten_thousand_hosts(void **state)
{
    (void)state;
    enum { HOSTS = 10000 };
    struct host_record *hosts = allocate(HOSTS, sizeof *hosts);
    hosts[0].ranks = 1;
    struct setup_record setup = {.ranks = 20000,
                                 .min_threads = 31,
                                 .max_threads = 32,
                                 .host_count = HOSTS,
                                 .hosts = hosts,
                                 .first_host_cpus = "0-31",
                                 .placement_note = ""};
    FILE *stream = capture();
    print_setup_notes(stream, &setup);
    fclose(stream);
    free(hosts);
    assert_written("# launch: 10000 hosts, 20000 ranks x 31 to 32 threads\n");
    assert_written("# and 9992 more");
    assert_int_equal(lines_written(), 11);
}

static void what_is_not_a_number_is_null(void **state)
{
    (void)state;
    struct trial_record record = record_blank(&example, TRIAL_FAILED);
    record.residual = INFINITY;
    json_t *trial = parse_line(trial_json_line(&record, (struct trial_memory){1e3, 1e20, 0}));
    const char *const unknown[] = {"residual", "seconds", "gflops", "isa", "threads", "started"};
    for (int64_t i = 0; i < COUNT_OF(unknown); i++)
        assert_true(json_is_null(json_object_get(trial, unknown[i])));
    assert_true(json_is_null(json_object_get(json_object_get(trial, "norms"), "x_inf")));
    assert_true(json_number_value(json_object_get(trial, "total_memory_bytes")) > 9e19);
    json_decref(trial);
}

static void any_bytes_are_kept(void **state)
{
    (void)state;
    struct host_record host = {.name = "n\377de"};
    struct setup_record setup = {.command_line = (char *[]){"caf\303\251", "caf\351\n", NULL},
                                 .environment = (char *[]){"OMP_\376=\375", "no value", NULL},
                                 .host_count = 1,
                                 .hosts = &host};
    json_t *record = parse_line(whole_line(setup_line(&setup)));
    const char *valid = NULL;
    const char *invalid = NULL;
    const char *name = NULL;
    const char *value = NULL;
    assert_int_equal(json_unpack(record, "{s:[s,s], s:[{s:s}], s:{s:s}}", "command_line", &valid,
                                 &invalid, "hosts", "host", &name, "environment", "OMP_\\xfe",
                                 &value),
                     0);
    assert_string_equal(valid, "caf\303\251");
    assert_string_equal(invalid, "caf\\xe9\n");
    assert_string_equal(name, "n\\xffde");
    assert_string_equal(value, "\\xfd");
    json_decref(record);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_result_has_netlibs_columns),
        cmocka_unit_test(a_code_spells_every_setting),
        cmocka_unit_test(a_failure_is_shown_and_counted_with_the_check_off),
        cmocka_unit_test(a_note_is_one_line),
        cmocka_unit_test(trial_notes_tell_of_every_rank),
        cmocka_unit_test(notes_stay_short_on_ten_thousand_hosts),
        cmocka_unit_test(what_is_not_a_number_is_null),
        cmocka_unit_test(any_bytes_are_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
