/* Rpeak, the launch's time zone, and the report's figures for a submission. */
#include "output/lines.h"
#include "report_support.h"

/* ---- Made-up files, in which ' stands for " ---- */

#define NODE(name, model, cores)                                                                   \
    "{'host':'" name "','cpu_model':'" model "','cores':" #cores ",'ranks':2}"
#define NODES "'hosts':[" NODE("n1", "Zen", 96) "," NODE("n2", "Xeon", 64) "]"
#define LAUNCH(more) RECORD("setup", "a", "'version':'1'," NODES more)
#define PEAK ",'rpeak_gflops':2500000.5"
#define RANKS ",'ranks':[{'host':'n1'},{'host':'n1'},{'host':'n2'},{'host':'n2'}]"
#define SOLVE(id, n, q, status, gflops, more)                                                      \
    RECORD("trial", id,                                                                            \
           "'n':" #n ",'nb':8,'p':1,'q':" #q ",'status':'" status "','gflops':" #gflops more)
#define SOUND ",'residual':0.002"
#define WHOLE(gflops, more) SOLVE("a", 9000, 4, "passed", gflops, SOUND RANKS more)
#define SIZED(n, gflops) SOLVE("a", n, 4, "passed", gflops, SOUND)

#define GPU(host, name, uuid) "{'host':'" host "','name':'" name "','uuid':'" uuid "'}"
/* The ranks of n2 share a GPU. */
#define GPUS                                                                                       \
    ",'gpus':[" GPU("n1", "H100", "1") "," GPU("n1", "A100", "2") "," GPU(                         \
        "n2", "H100", "3") "," GPU("n2", "H100", "3") "]"
#define CUDA ",'backend':'cuda'"

#define XHPL(grid, threshold, residual)                                                            \
    "HPLinpack 2.3  --  made-up sample\n"                                                          \
    "- Computational tests pass if scaled residuals are less than " threshold "\n"                 \
    "T/V N NB P Q Time Gflops\nWR11C2R4 30000 256 " grid " 180.00 1.0001e+02\n"                    \
    "HPL_pdgesv() start time Wed Jul  1 23:59:00 2026\n"                                           \
    "HPL_pdgesv() end time   Thu Jul  2 00:02:00 2026\n"                                           \
    "||Ax-b||_oo/(eps*(||A||_oo*||x||_oo+||b||_oo)*N)= " residual " ...... PASSED\n"

static void report(const char *file, double rpeak)
{
    report_with_rpeak((const char *[]){file, NULL}, rpeak);
}

/* The value in the section's table, or "" if it has no such row. */
static struct text figure(const char *label)
{
    const char *section = strstr(text, "-- Submission\n");
    const char *row = strstr(or_blank(section), text_printf("\n%s  ", label).text);
    const char *value = row ? row + 1 + strlen(label) : "";
    value += strspn(value, " ");
    return text_printf("%.*s", (int)strcspn(value, "\n"), value);
}

#define has_figure(label, value) assert_string_equal(figure(label).text, value)
#define says(words) has(text, 1, words)
#define does_not_say(words) has(text, 0, words)

/* ---- Rpeak ---- */

static void a_share_that_is_hard_to_believe_says_why(void **state)
{
    (void)state;
    struct rpeak rpeak = {2000, 8, false}, with_gpus = {2000, 8, true};
    assert_string_equal(rpeak_text(rpeak, 1624, 8, false).text, "81.2% of Rpeak, 2.000 TFLOP/s");
    assert_string_equal(rpeak_text(with_gpus, 2000, 8, true).text,
                        "100.0% of Rpeak, 2.000 TFLOP/s");
    assert_string_equal(rpeak_text((struct rpeak){0, 8, false}, 1624, 8, false).text, "");
    assert_string_equal(rpeak_text(rpeak, NAN, 8, false).text, "");
    assert_non_null(strstr(rpeak_text(rpeak, 2100, 8, false).text, "turbo"));
    assert_non_null(strstr(rpeak_text(rpeak, 1.6e6, 8, false).text, "far above Rpeak"));
    assert_non_null(strstr(rpeak_text(rpeak, 1.6, 8, false).text, "not in GFLOP/s"));
    assert_string_equal(rpeak_text(rpeak, 10, 1, false).text,
                        "0.5% of Rpeak, 2.000 TFLOP/s; that is not the whole system's efficiency, "
                        "since it ran on 1 of the 8 ranks");
    assert_non_null(strstr(rpeak_text(rpeak, 1.6e6, 1, false).text, "far above Rpeak"));
    assert_non_null(strstr(rpeak_text(with_gpus, 100, 8, false).text, "left out the GPUs"));
}

static struct text note_of(enum trial_status status)
{
    struct trial_record record = record_blank(&(struct trial_spec){.p = 1, .q = 2}, status);
    struct text note = {""};
    FILE *stream = fmemopen(note.text, sizeof note.text, "w");
    record.gflops = 50;
    print_rpeak_note(stream, (struct rpeak){100, 2, false}, &record);
    fclose(stream);
    return note;
}

static void a_wrong_result_has_no_efficiency(void **state)
{
    (void)state;
    assert_string_equal(note_of(TRIAL_PASSED).text,
                        "# efficiency: 50.0% of Rpeak, 100.0 GFLOP/s\n");
    assert_true(starts_with(note_of(TRIAL_UNCHECKED).text, "# efficiency, unchecked: 50.0%"));
    assert_string_equal(note_of(TRIAL_FAILED).text, "");
    assert_string_equal(note_of(TRIAL_STOPPED).text, "");
}

static void the_option_overrides_the_launchs_own_rpeak(void **state)
{
    (void)state;
    report(LAUNCH(PEAK) WHOLE(2000000.4, "") END("a", 0), 0);
    has_figure("Rmax", "2000000 GFLOP/s (2.000 PFLOP/s)");
    has_figure("Rpeak", "2500000.5 GFLOP/s (2.500 PFLOP/s)");
    has_figure("Efficiency", "80.0%");
    says("Share of Rpeak     80.0%");
    report(LAUNCH(PEAK) WHOLE(2000000, "") END("a", 0), 4e6);
    has_figure("Efficiency", "50.0%");
    assert_non_null(strstr(csv, ",rpeak_gflops,rpeak_share"));
    has(csv, 1, ",4000000,0.5");
    report(LAUNCH("") WHOLE(2000000, "") END("a", 0), 2500);
    has(text, 2, "far above Rpeak");
}

static void part_of_a_launch_has_no_efficiency(void **state)
{
    (void)state;
    report(LAUNCH("") SOLVE("a", 9000, 2, "passed", 50,
                            SOUND ",'ranks':[{'host':'n1'},{'host':'n1'}]") END("a", 0),
           200);
    has_figure("Efficiency",
               "unknown: Rmax is 25.0% of Rpeak, but the solve ran on 2 of the 4 ranks");
    has_figure("Hosts", "1");
    has_figure("CPU cores", "96 of Zen");
    does_not_say("Share of Rpeak");
    assert_null(strstr(csv, ",0.25"));

    report(LAUNCH(GPUS) WHOLE(50, ",'backend':'native'") END("a", 0), 200);
    has_figure("Efficiency", "unknown: Rmax is 25.0% of Rpeak, but the solve left out the GPUs");
    has_figure("GPUs", "0");

    /* In text, the note or else the largest grid tells the launch's size. */
    report(XHPL("1 2", "16.0",
                "2.0e-03") "T/V N NB P Q Time Gflops\nWR11C2R4 3000 256 2 2 1.80 1.0007e+01\n",
           200);
    says("no share of Rpeak, since the solve ran on 2 of the 4 ranks");
    report(XHPL("1 2", "16.0", "2.0e-03") "# launch: 3 hosts, 6 ranks x 1 thread\n", 200);
    says("no share of Rpeak, since the solve ran on 2 of the 6 ranks");
    report(XHPL("1 2", "16.0",
                "2.0e-03") "# back end blas, kernel k\nT/V N NB P Q Time Gflops\nWR11C2R4 3000 256 "
                           "1 2 1.80 1.0007e+01\n# back end cuda, kernel k\n",
           200);
    says("no share of Rpeak, since the solve left out the GPUs");
}

static void a_later_command_in_the_log_does_not_resize_a_launch(void **state)
{
    (void)state;
#define OWN "# launch: 1 host, 2 ranks x 1 thread\n"
#define OTHER "# launch: 4 hosts, 8 ranks x 1 thread\n"
    static const char *const logs[] = {OWN_BANNER OWN FAST OTHER, OWN_BANNER FAST SUMMARY(0) OTHER,
                                       OWN_BANNER FAST
                                       "# launch: mpirun -np 8 shakedown --host a, 8\n"};
    for (int64_t i = 0; i < COUNT_OF(logs); i++) {
        report(logs[i], 200);
        has_figure("Efficiency", "50.0%");
    }
    report(OWN_BANNER OTHER FAST OWN, 200);
    says("no share of Rpeak, since the solve ran on 2 of the 8 ranks");
}

#define ONE_HOST(id, more)                                                                         \
    RECORD("setup", id, "'hosts':[" NODE("n1", "Zen", 96) "]" more)                                \
    SOLVE(id, 9000, 2, "passed", 60, SOUND)

static void the_option_is_only_for_the_largest_system(void **state)
{
    (void)state;
    report(ONE_HOST("b", "") LAUNCH("") WHOLE(100, "") END("a", 0)
               ONE_HOST("c", ",'rpeak_gflops':80"),
           200);
    assert_non_null(strstr(warnings, "that of a #2. It is not applied to a #1 and 1 more,"));
    has(csv, 1, ",200,");
    has(csv, 1, ",80,0.75");

    /* Also if the large launch has no score. */
    report(ONE_HOST("b", "") LAUNCH(""), 200);
    assert_null(strstr(csv, ",200,"));

    report(XHPL("1 2", "16.0", "2.0e-03") XHPL("2 2", "16.0", "2.0e-03")
               XHPL("1 4", "16.0", "2.0e-03"),
           200);
    assert_non_null(strstr(warnings, "not applied to a #1,"));
    has(csv, 2, ",200,0.50005");
}

/* ---- Rmax ---- */

static void only_a_checked_solve_of_the_system_is_an_rmax(void **state)
{
    (void)state;
    static const char *const files[] = {
        LAUNCH("") SOLVE("a", 9000, 4, "unchecked", 100, ",'threshold':-16"),
        LAUNCH("") SOLVE("a", 9000, 4, "failed", 100, SOUND),
        LAUNCH("") SOLVE("a", 9000, 4, "stopped", null, ""),
        LAUNCH("") SOLVE("a", 9000, 4, "passed", 100, ",'threshold':99,'residual':16"),
        LAUNCH("") SOLVE("a", 9000, 4, "passed", 100, ",'threshold':99"),
        LAUNCH("") WHOLE(100, ",'stage':'host'"),
        LAUNCH(",'command_line':['shakedown','check']") WHOLE(100, ""),
        LAUNCH("") RECORD("preview", "a", "'n':9000,'nb':8,'p':1,'q':4,'projected_gflops':100"),
        LAUNCH("") WHOLE(100, ",'x_class':'c','x_digest':'1'")
            RECORD("mismatch", "a", "'x_class':'c','x_digest':'2'"),
        XHPL("1 2", "99.0", "2.0e+01")};
    for (int64_t i = 0; i < COUNT_OF(files); i++) {
        report(files[i], 200);
        says("There is no Rmax: ");
        has_figure("Rmax", "");
    }
}

static void a_lax_threshold_goes_by_the_residual(void **state)
{
    (void)state;
    report(LAUNCH("") SOLVE("a", 9500, 4, "passed", 150, ",'threshold':99,'residual':20")
               WHOLE(100, ",'threshold':99") END("a", 0),
           200);
    has_figure("Rmax", "100.00 GFLOP/s");
    has_figure("Nmax", "9000");
    says("The best score, 150.0 GFLOP/s, is no Rmax");
}

static struct text half_size(const char *file)
{
    report(file, 200);
    return figure("N1/2");
}

static void the_half_size_needs_like_trials_closely_on_both_sides(void **state)
{
    (void)state;
    assert_string_equal(half_size(SIZED(500, 10) SIZED(1000, 49) SIZED(2000, 30) SIZED(2000, 50)
                                      SIZED(4000, 80) SIZED(9000, 100) SIZED(20000, 5))
                            .text,
                        "above 1000, and at most 2000");
    static const char *const files[] = {
        SIZED(9000, 100), SIZED(2000, 50) SIZED(9000, 100), SIZED(1000, 49) SIZED(9000, 100),
        SIZED(1000, 49) SIZED(2000, 50) SIZED(3000, 40) SIZED(9000, 100),
        SOLVE("a", 1000, 1, "passed", 49, SOUND) SIZED(2000, 50) SIZED(9000, 100)};
    for (int64_t i = 0; i < COUNT_OF(files); i++)
        assert_true(starts_with(half_size(files[i]).text, "unknown: "));
}

/* ---- The machine ---- */

#define ALL_RANKS(ranks, hosts)                                                                    \
    ",'all_ranks':{'rank_count':" #ranks ",'host_count':" #hosts ",'outlier_count':0}"

static void cores_and_gpus_are_those_that_took_part(void **state)
{
    (void)state;
    static const char *const whole[] = {
        LAUNCH(GPUS) WHOLE(100, CUDA),
        LAUNCH(GPUS) SOLVE("a", 9000, 4, "passed", 100, SOUND CUDA ALL_RANKS(4, 2))};
    for (int64_t i = 0; i < COUNT_OF(whole); i++) {
        report(whole[i], 200);
        has_figure("Hosts", "2");
        has_figure("CPU cores", "160: 96 of Zen; 64 of Xeon");
        has_figure("GPUs", "3: 2 of H100; 1 of A100");
    }
    report(LAUNCH(GPUS) SOLVE("a", 9000, 1, "passed", 9, SOUND CUDA ",'ranks':[{'host':'n1'}]"),
           200);
    has_figure("GPUs", "1 of H100");
    report(LAUNCH("") SOLVE("a", 9000, 1, "passed", 9,
                            SOUND ",'backend':'native','ranks':[{'host':'n1','threads':48}]"),
           200);
    says("only 48 threads on these 96 cores");
    report(LAUNCH(",'blas_file':'/lib/libblis.so'") WHOLE(100, ",'backend':'blas'"), 200);
    has_figure("GPUs", "0");
    report(LAUNCH(",'blas_file':'/lib/libnvblas.so'") WHOLE(100, ",'backend':'blas'"), 200);
    assert_true(starts_with(figure("GPUs").text, "unknown"));

    /* As in an acceptance that has rejected n1. */
    report(LAUNCH(GPUS)
               SOLVE("a", 9000, 2, "passed", 9,
                     SOUND CUDA ALL_RANKS(2, 1) ",'host_columns':['host'],'hosts':[['n2']]"),
           200);
    has_figure("CPU cores", "64 of Xeon");
    has_figure("GPUs", "1 of H100");

    report(LAUNCH(GPUS) SOLVE("a", 9000, 2, "passed", 9, SOUND CUDA ALL_RANKS(2, 1)), 200);
    has_figure("Hosts", "1");
    assert_true(starts_with(figure("CPU cores").text, "unknown"));
    assert_true(starts_with(figure("GPUs").text, "unknown"));
}

static void the_software_is_named_and_stays_text(void **state)
{
    (void)state;
    report(LAUNCH(",'blas':'MKL 9','build':{'commit':'abc','compiler':'gcc 8','flags':'-DA=<b>'}")
               WHOLE(100, ",'backend':'blas'"),
           200);
    has_figure("Program", "Shakedown 1, commit abc");
    has_figure("Compiler", "gcc 8, with -DA=<b>");
    has_figure("Math library", "MKL 9");
    says("Strassen");
    has(page, 2, "-DA=&#60;b&#62;"); /* also in the set-up */

    /* An earlier version had a compiler too. */
    report(RUN("b", "01", 5) LAUNCH(",'build':{'commit':'abc','compiler':'gcc 8','flags':'-O2'}"),
           0);
    says("What differs");
    does_not_say("Compiler");
    does_not_say("Commit");
}

/* ---- Times ---- */

/* Through the real writer. The solve starts an hour before Europe's clocks go back. */
static void report_in_zone(const char *zone)
{
    setenv("TZ", zone, true);
    char *none[] = {NULL};
    struct setup_record setup = {.started = (int64_t)epoch_seconds("2026-10-24T23:50:07Z"),
                                 .command_line = none,
                                 .environment = none,
                                 .rpeak_gflops = 400};
    char *line = line_with_launch(whole_line(setup_line(&setup)), "a"), *file = NULL;
    assert_true(asprintf(&file, "%s%s", line,
                         SOLVE("a", 9000, 4, "passed", 100,
                               SOUND ",'seconds':3600,'started':'2026-10-25T00:00:00Z',"
                                     "'ended':'2026-10-25T01:00:00Z'")) > 0);
    report(file, 0);
    free(line);
    free(file);
}

static void times_are_in_utc_and_in_the_launchs_zone(void **state)
{
    (void)state;
    report_in_zone("CET-1CEST,M3.5.0,M10.5.0/3");
    has_figure("Solve started", "2026-10-25 00:00:00 UTC, or 2026-10-25 02:00:00 CEST (UTC+02:00)");
    has_figure("Solve ended", "2026-10-25 01:00:00 UTC, or 2026-10-25 02:00:00 CET (UTC+01:00)");
    has_figure("Efficiency", "25.0%");
    report_in_zone("NST3:30");
    has_figure("Solve ended", "2026-10-25 01:00:00 UTC, or 2026-10-24 21:30:00 NST (UTC-03:30)");
    report_in_zone("UTC0");
    has_figure("Solve ended", "2026-10-25 01:00:00 UTC");
    does_not_say("time zone");

    report(LAUNCH("") WHOLE(100, ",'started':'2026-10-25T00:00:00Z'"), 200);
    has_figure("Solve ended", "unknown");
    has_figure("Solve took", "unknown");
    says("does not tell the launch's local time zone");
}

static void a_text_log_has_no_zone_and_no_hardware(void **state)
{
    (void)state;
    report(XHPL("1 2", "16.0", "2.0e-03"), 200);
    has_figure("Rmax", "100.01 GFLOP/s");
    has_figure("Solve started", "2026-07-01 23:59:00, local time in an unknown zone");
    has_figure("Solve ended", "2026-07-02 00:02:00, local time in an unknown zone");
    has_figure("GPUs", "unknown: take it from the job's allocation");
    has_figure("Program", "HPLinpack 2.3");
}

/* ---- The section ---- */

static void it_is_open_only_for_a_likely_submission(void **state)
{
    (void)state;
    report(LAUNCH("") WHOLE(100, ",'seconds':1799") END("a", 0), 0);
    does_not_say("Submission");
    assert_non_null(strstr(page, "<details><summary>The figures that TOP500"));
    report(LAUNCH("") WHOLE(100, ",'seconds':1800") END("a", 0), 0);
    has_figure("Rpeak", "unknown: report this launch with --rpeak, in GFLOP/s");
    has_figure("Efficiency", "unknown");
    assert_null(strstr(page, "<details><summary>The figures that TOP500"));
    report(LAUNCH("") END("a", 0), 0);
    assert_null(strstr(page, "Submission"));
}

static void what_bears_on_a_submission_is_said(void **state)
{
    (void)state;
    static const char *const remarks[] = {"under the ceiling avx2",
                                          "The guard was on",
                                          "also has failed trials",
                                          "as far apart as it took",
                                          "above the peak that the cores sustained",
                                          "only the best of the trials that finished"};
    report(LAUNCH("") WHOLE(100, "") END("a", 0), 200);
    for (int64_t i = 0; i < COUNT_OF(remarks); i++)
        does_not_say(remarks[i]);
    report(LAUNCH("") SOLVE("a", 9000, 4, "failed", 100, "")
               WHOLE(100, ",'ceiling':'avx2','guard':true,'sustained_peak_share':1.2,'seconds':9,"
                          "'started':'2026-10-25T00:00:00Z','ended':'2026-10-25T01:00:00Z'")
                   END("a", 4),
           200);
    for (int64_t i = 0; i < COUNT_OF(remarks); i++)
        says(remarks[i]);
    report(LAUNCH("") WHOLE(100, ",'stage':'system'"), 200);
    says("The acceptance has no verdict, so this solve has not been judged");
    report(LAUNCH("") WHOLE(100, "") "{'format':1,'kind':'mism", 200);
    says("may have told of a wrong result");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_share_that_is_hard_to_believe_says_why),
        cmocka_unit_test(a_wrong_result_has_no_efficiency),
        cmocka_unit_test(the_option_overrides_the_launchs_own_rpeak),
        cmocka_unit_test(part_of_a_launch_has_no_efficiency),
        cmocka_unit_test(a_later_command_in_the_log_does_not_resize_a_launch),
        cmocka_unit_test(the_option_is_only_for_the_largest_system),
        cmocka_unit_test(only_a_checked_solve_of_the_system_is_an_rmax),
        cmocka_unit_test(a_lax_threshold_goes_by_the_residual),
        cmocka_unit_test(the_half_size_needs_like_trials_closely_on_both_sides),
        cmocka_unit_test(cores_and_gpus_are_those_that_took_part),
        cmocka_unit_test(the_software_is_named_and_stays_text),
        cmocka_unit_test(times_are_in_utc_and_in_the_launchs_zone),
        cmocka_unit_test(a_text_log_has_no_zone_and_no_hardware),
        cmocka_unit_test(it_is_open_only_for_a_likely_submission),
        cmocka_unit_test(what_bears_on_a_submission_is_said),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
