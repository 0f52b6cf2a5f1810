/* What `report` reads from a job's log: vendors' text, labels, damaged lines and the wall clock. */
#include "../../src/cmd/report/read/summary.h"

#include <setjmp.h>

#include <cmocka.h>

#define BANNER "HPLinpack 2.3  --  made-up sample\n"
#define HEADING "T/V   N   NB   P   Q   Time   Gflops\n------\n"
#define RESULT "WR11C2R4   30000   256   1   2   180.00   1.0001e+02\n"
#define SLOWER "WR11C2R4   30000   256   1   2   360.00   5.0004e+01\n"
#define CHECK "||Ax-b||_oo/(eps*(||A||_oo*||x||_oo+||b||_oo)*N)=   "
#define PASSED CHECK "2.0e-03 ...... PASSED\n"
#define FAILED CHECK "9.0e+09 ...... FAILED\n"
#define SUMMARY(failed)                                                                            \
    "  " #failed " tests completed and failed residual checks,\n"                                  \
    "  0 tests skipped because of illegal input values.\n"
#define STAMPS(start, end) "HPL_pdgesv() start time " start "\nHPL_pdgesv() end time   " end "\n"
#define LAUNCH BANNER HEADING RESULT PASSED

#define SETUP "{\"format\":1,\"kind\":\"setup\"}\n"
#define TRIAL_START                                                                                \
    "{\"format\":1,\"kind\":\"trial\",\"n\":30000,\"nb\":256,\"p\":1,\"q\":2,\"gflops\":100.01,"
#define TRIAL(status) TRIAL_START "\"status\":\"" status "\"}\n"
#define OWN_BANNER "Shakedown 0.1.0  --  a Linpack benchmark in the format of HPLinpack 2.3\n"

/* ---- Reading ---- */

static char warnings[4096], page[1 << 16];

static void describe_launch(struct text *reading, const struct saved_launch *launch)
{
    text_append(reading, "[%s%s", or_blank(launch->label), launch->label ? ":" : "");
    for (int64_t i = 0; i < launch->trial_count; i++) {
        const struct saved_trial *trial = &launch->trials[i];
        text_append(reading, " %g %s%s%s", trial->gflops, trial->status,
                    trial->precision ? " in " : "", or_blank(trial->precision));
    }
    if (launch->unlisted_failures > 0)
        text_append(reading, " +%d failed", (int)launch->unlisted_failures);
    if (launch->fault_count > 0)
        text_append(reading, " +%d faults", (int)launch->fault_count);
    text_append(reading, " ]");
}

/* Each launch in brackets and then the lines that were warned of; or the refusal. */
static struct text reading_of(FILE *stream)
{
    struct results *results = results_new();
    struct text reading = {""};
    assert_non_null(stream);
    warnings[0] = '\0';
    FILE *notes = fmemopen(warnings, sizeof warnings, "w");
    bool ok = results_read(results, stream, "log", notes, &reading);
    fclose(notes);
    fclose(stream);
    if (ok)
        results_summarise(results);
    for (int64_t i = 0; ok && i < results->launch_count; i++)
        describe_launch(&reading, &results->launches[i]);
    for (const char *at = warnings; ok && (at = strstr(at, "warning: log:")); at++)
        text_append(&reading, " !%ld", strtol(at + strlen("warning: log:"), NULL, 10));
    if (ok) {
        FILE *output = fmemopen(page, sizeof page, "w");
        results_write_page(output, results);
        fclose(output);
    }
    results_free(results);
    return reading;
}

static struct text reading(const char *log)
{
    return reading_of(fmemopen((char *)log, strlen(log), "r"));
}

#define assert_reads(log, expected) assert_string_equal(reading(log).text, expected)

/* Puts a label before each line. The label is a format, and gets a number that counts up. */
static const char *labelled(const char *format, const char *log)
{
    static char lines[1 << 14];
    char *end = lines;
    for (int number = 8; *log; number++) {
        size_t bytes = strcspn(log, "\n") + 1;
        end = mempcpy(end + sprintf(end, format, number), log, bytes);
        log += bytes;
    }
    *end = '\0';
    return lines;
}

/* Takes a line from each in turn. */
static const char *interleaved(const char *first, const char *second)
{
    static char lines[1 << 14];
    const char *logs[] = {first, second};
    char *end = lines;
    for (int turn = 0; *logs[0] || *logs[1]; turn ^= 1) {
        size_t bytes = *logs[turn] ? strcspn(logs[turn], "\n") + 1 : 0;
        end = mempcpy(end, logs[turn], bytes);
        logs[turn] += bytes;
    }
    *end = '\0';
    return lines;
}

/* ---- Vendors ---- */

static void the_sample_logs_are_read(void **state)
{
    (void)state;
    static const char *const samples[][2] = {
        {"amd-letter-code", ""},    {"amd-swp-column", ""},    {"amd-mixed", "[ 100.01 failed ]"},
        {"clock-disagrees", " !4"}, {"cr-only", ""},           {"echoed-input", ""},
        {"label-host", ""},         {"label-hydra", ""},       {"label-timestamp", ""},
        {"summary-line", " !7"},    {"torn-then-slurm", " !9"}};
    for (int64_t i = 0; i < COUNT_OF(samples); i++) {
        FILE *file = fopen(text_printf("tests/data/logs/%s.txt", samples[i][0]).text, "r");
        assert_string_equal(reading_of(file).text,
                            text_printf("[ 100.01 passed ]%s", samples[i][1]).text);
        assert_non_null(strstr(page, "N = 30000, NB = 256, grid 1 x 2"));
    }
    assert_non_null(strstr(reading_of(fopen("tests/data/logs/xlinpack.txt", "r")).text,
                           "log:1: cannot report the table of Intel's shared-memory Linpack"));
    assert_reads(LAUNCH "Size   LDA    Align. Time(s)    GFlops\n", "[ 100.01 passed ] !6");
}

static void columns_go_by_the_heading(void **state)
{
    (void)state;
    static const char *const tables[] = {
        "T/V N NB P Q Time Gflops (   per GPU)\nWC0 30000 256 1 2 180.00 1.0001e+02 ( 5.000e+01)\n",
        "T/V N NB P Q Time CPU Gflops\nWC26L2C64 30000 256 1 2 180.00 1700.00 1.0001e+02\n",
        "T/V N NB Q P Time Gflops\nW11C2R4 30000 256 2 1 180.00 1.0001e+02\n",
        "n1   : Column=000384 Fraction=0.005 Kernel=  0.25 Mflops=2001.51\n" HEADING
        "WC00C2R2 30000 256 1 2 180.00 1.00010e+02\nFinal Score:    1.0001e+02 GFLOPS\n"};
    for (int64_t i = 0; i < COUNT_OF(tables); i++) {
        assert_reads(text_printf(BANNER "%s" PASSED, tables[i]).text, "[ 100.01 passed ]");
        assert_non_null(strstr(page, "N = 30000, NB = 256, grid 1 x 2"));
    }
}

static void hpccs_other_tests_are_not_trials(void **state)
{
    (void)state;
#define PTRANS(word, count)                                                                        \
    "WALL  1280  1280  80  80   1   1     0.01 " word "  1.250  0.00\n" SUMMARY(count)
    assert_reads(PTRANS("PASSED", 0) LAUNCH SUMMARY(0) PTRANS("FAILED", 1) LAUNCH SUMMARY(0),
                 "[ 100.01 passed ][ 100.01 passed ] !11 !12");
}

static void a_rate_without_its_refinement_is_skipped(void **state)
{
    (void)state;
    assert_reads(BANNER "     " HEADING "HPL_AI   " RESULT PASSED, "[ ] !4");
    assert_reads(labelled("0: ", BANNER HEADING "HPL_AI   " RESULT FAILED), "[ +1 failed ] !4 !5");
}

#define MXP_STAMP(event) "HPLMXP_pdgesv() " event " time Mon Jan  5 10:00:00 2026\n"
#define MXP_NOTE(precision) "# mxp: precision " precision ", 3 iterations, first residual 1.4e-03\n"

static void any_one_mark_makes_a_result_mixed(void **state)
{
    (void)state;
    assert_reads(BANNER HEADING RESULT MXP_STAMP("start") PASSED, "[ 100.01 passed in unknown ]");
    assert_reads(BANNER HEADING RESULT MXP_STAMP("end") PASSED, "[ 100.01 passed in unknown ]");
    assert_reads(HEADING RESULT PASSED MXP_NOTE("bf16"), "[ 100.01 passed in bf16 ]");
    assert_reads(HEADING RESULT PASSED "# mxp: precision bf", "[ 100.01 passed in unknown ]");
    assert_reads(
        "HPL-AI Mixed-Precision Benchmark v2.3d  --  made up\n" HEADING RESULT PASSED LAUNCH,
        "[ 100.01 passed in unknown ][ 100.01 passed ]");
    assert_reads("+ mpirun ./xhpl-ai_intel64_dynamic\n" LAUNCH
                 "+ mpirun ./xhpl_intel64_dynamic\n" LAUNCH,
                 "[ 100.01 passed in unknown ][ 100.01 passed ] !2");
}

static void a_note_belongs_to_its_own_result(void **state)
{
    (void)state;
#define MIXED(precision) HEADING RESULT MXP_STAMP("start") PASSED MXP_NOTE(precision)
#define IN_FP64 HEADING SLOWER STAMPS("Mon Jan  5 10:00:00 2026", "Mon Jan  5 10:06:00 2026") PASSED
    assert_reads(BANNER MIXED("fp32") IN_FP64 MXP_NOTE("bf16"),
                 "[ 100.01 passed in fp32 50.004 passed ]");
    assert_reads(BANNER MIXED("fp32") MXP_NOTE("bf16"), "[ 100.01 passed in fp32 ]");
    char other[1 << 10];
    snprintf(other, sizeof other, "%s", labelled("n1: ", BANNER MIXED("bf16")));
    assert_reads(interleaved(other, labelled("n2: ", BANNER IN_FP64)),
                 "[n1: 100.01 passed in bf16 ][n2: 50.004 passed ]");
}

#define NVIDIA_FRAME " ****** HPL MxP Result    ****** \n"
#define NVIDIA_CHECK(word)                                                                         \
    NVIDIA_FRAME                                                                                   \
    "  ||Ax-b||_oo     . . . . = 8.0E-14\n"                                                        \
    "  ||Ax-b||_oo / (EPS * (||A||_oo * ||x||_oo + ||b||_oo) * N) = 5.0E-04 ...... " word "\n"
#define NVIDIA_SIZES(type) "    N = 30000, NB = 256, NPROW = 1, NPCOL = 2, SLOPPY-TYPE = " type "\n"
#define NVIDIA(type, word)                                                                         \
    NVIDIA_CHECK(word)                                                                             \
    NVIDIA_SIZES(type)                                                                             \
    "       GFLOPS = 9.0000e+02, per GPU = 450.00\n"                                               \
    "    LU GFLOPS = 2.0000e+03, per GPU = 1000.00\n" NVIDIA_FRAME

static void nvidias_mxp_has_no_table(void **state)
{
    (void)state;
    assert_reads(
        NVIDIA("2", "PASSED") NVIDIA("1", "PASSED") NVIDIA("FP4", "FAILED") NVIDIA("x", "PASSED"),
        "[ 900 passed in fp16 900 passed in fp8 900 failed in fp4 900 passed in unknown ]");
    assert_reads(
        labelled("0: ", LAUNCH "HPL-MxP-NVIDIA 25.4.0  -- made up\n" NVIDIA("FP16", "FAILED")),
        "[ 100.01 passed ][ 900 failed in fp16 ]");
    assert_reads(NVIDIA("FP16", "PASSED"), "[ 900 passed in fp16 ]");
    assert_non_null(strstr(page, "N = 30000, NB = 256, grid 1 x 2, precision fp16"));
    assert_non_null(strstr(page, "<dt>LU alone</dt><dd>2.000 TFLOP/s"));
    assert_reads(NVIDIA_CHECK("PASSED") NVIDIA_SIZES("2") "GFLOPS = 9.0",
                 "[ nan passed in fp16 ] !5");
}

static void a_vendors_code_is_not_made_into_an_input_file(void **state)
{
    (void)state;
#define OPENING                                                                                    \
    BANNER "The following parameter values\nSWAP : Binary\n- Computational tests pass if less "    \
           "than 16\n"
    reading(OPENING HEADING RESULT PASSED);
    assert_non_null(strstr(page, "An HPL.dat"));
    reading(OPENING HEADING "WR11C2R4c 30000 256 1 2 180.00 1.0001e+02\n" PASSED);
    assert_null(strstr(page, "An HPL.dat"));
}

/* ---- Labels ---- */

static const char *const labels[] = {" 0: ",
                                     "[0] ",
                                     "[1,0]<stdout>:",
                                     "node01: ",
                                     "10.0.0.1: ",
                                     "> ",
                                     "hpl-1  | ",
                                     "\033[36mn1\033[0m ",
                                     "Mon Jan  5 10:00:%02d 2026[1,0]<stdout>:",
                                     "Mon Jan %2d 10:00:00 2026<stdout>:",
                                     "[Mon Jan  5 10:00:%02d 2026][prterun-n1-7@1,0]<stdout>: ",
                                     "Jan %02d 10:00:00 ",
                                     "Jan  5 10:00:%02d node01 xhpl[77]: ",
                                     "2026-01-05T10:00:00.%09dZ ",
                                     "[pod/hpl-0/main] 2026-01-05T10:00:00.%dZ ",
                                     "2026-01-%02dT10:00:00.1234567Z 01O ",
                                     "2026-01-05T10:00:%02d+01:00 n1 ",
                                     "[2026-01-05 10:00:00,%03d] INFO ",
                                     "[10:00:%02d] ",
                                     "2026-01-05_10:00:%02d ",
                                     "2026-01-05_10-00-%02d ",
                                     "20260105_1000%02d ",
                                     "[05/Jan/2026:10:00:%02d +0100] ",
                                     "Mon Jan  5 10:00:%02d CET 2026: ",
                                     "01/%02d/2026 10:00:00 AM ",
                                     "17676072%02d ",
                                     "[%5d.000100] ",
                                     "#12 %d.50 ",
                                     "%d.25s: ",
                                     "[%5ds] ",
                                     "+%dms ",
                                     "[1m%02ds] ",
                                     "Jan-%02d 10:00:00.123 ",
                                     "%02d-Jan-2026 10:00:00 "};

static void no_label_changes_a_report(void **state)
{
    (void)state;
    static const char *const logs[] = {
        BANNER
        "The following parameter values will be used:\n\nN      :  10 20\n         30000\n"
        "SWAP   : Mix (threshold = 64)\nALIGN  : 8 double precision words\n"
        "- Computational tests pass if scaled residuals are less than 16.0\n" HEADING RESULT STAMPS(
            "Mon Jan  5 10:00:00 2026", "Mon Jan  5 10:03:00 2026")
            PASSED HEADING SLOWER FAILED SUMMARY(2),
        SETUP TRIAL("passed") TRIAL("failed")};
    static const char *const readings[] = {"[ 100.01 passed 50.004 failed +1 failed ]",
                                           "[ 100.01 passed 100.01 failed ]"};
    for (int64_t i = 0; i < COUNT_OF(logs); i++) {
        assert_reads(logs[i], readings[i]);
        assert_true(i > 0 || strstr(page, ">10 20 30000<"));
        char *plain = strdup(page);
        for (int64_t k = 0; k < COUNT_OF(labels); k++) {
            if (!is(reading(labelled(labels[k], logs[i])).text, readings[i]) || !is(page, plain))
                fail_msg("the label '%s' changes the report", labels[k]);
        }
        free(plain);
    }
}

static void hosts_that_take_turns_keep_their_own_checks(void **state)
{
    (void)state;
    static const char *const pairs[][4] = {
        {"node1: ", "node10: ", "node1", "node10"},
        {"10.0.0.1: ", "10.0.0.2: ", "10.0.0.1", "10.0.0.2"},
        {"10:00:%02d 1024: ", "10:00:%02d 1025: ", "1024", "1025"},
        {"Jan  5 10:00:%02d n1 hpl: ", "Jan  5 10:00:%02d n2 hpl: ", "n1 hpl", "n2 hpl"},
        {"[1,0]<stdout>:", "[1,1]<stdout>:", "[1,0]", "[1,1]"}};
    static const char *const logs[][3] = {
        {BANNER HEADING RESULT FAILED, BANNER HEADING SLOWER PASSED, "50.004"},
        {SETUP TRIAL("failed"), SETUP TRIAL("passed"), "100.01"}};
    for (int64_t i = 0; i < COUNT_OF(pairs); i++) {
        for (int64_t k = 0; k < COUNT_OF(logs); k++) {
            char *first = strdup(labelled(pairs[i][0], logs[k][0]));
            assert_reads(interleaved(first, labelled(pairs[i][1], logs[k][1])),
                         text_printf("[%s: 100.01 failed ][%s: %s passed ]", pairs[i][2],
                                     pairs[i][3], logs[k][2])
                             .text);
            free(first);
        }
    }
}

static void jobs_that_are_mixed_without_labels_give_no_score(void **state)
{
    (void)state;
#define BOTH HEADING SLOWER HEADING RESULT
    assert_reads(BANNER BANNER BOTH PASSED FAILED,
                 "[ ][ 50.004 unchecked 100.01 unchecked +1 failed ] !9 !10");
    assert_reads(BANNER BANNER BOTH PASSED, "[ ][ 50.004 unchecked 100.01 unchecked ] !9");
    assert_reads(BOTH FAILED PASSED, "[ 50.004 unchecked 100.01 unchecked +1 failed ] !8");
    /* A job that was killed in its check, and then another. */
    assert_reads(BANNER HEADING SLOWER LAUNCH, "[ 50.004 unchecked ][ 100.01 passed ]");
}

static void a_label_inside_a_line_is_taken_out(void **state)
{
    (void)state;
    static const char *const tags[] = {"[1,0]<stdout>:", "[0] ", "2026-01-05T10:00:00.%09dZ ",
                                       "Mon Jan  5 10:00:%02d 2026[1,0]<stdout>:"};
    static const char *const lines[][2] = {{BANNER HEADING, RESULT PASSED},
                                           {SETUP, TRIAL("passed")}};
    for (int64_t i = 0; i < COUNT_OF(tags) * COUNT_OF(lines); i++) {
        const char *tag = tags[i / 2], *rest = lines[i % 2][1];
        for (int cut = 1; rest[cut - 1] != '\n'; cut++) {
            struct text log = text_printf("%s%.*s%s%s", lines[i % 2][0], cut, rest,
                                          text_printf(tag, 59).text, rest + cut);
            assert_reads(labelled(tag, log.text), "[ 100.01 passed ]");
        }
    }
}

static void a_fault_may_come_from_another_rank(void **state)
{
    (void)state;
    assert_reads("0: " OWN_BANNER "3: # error: watchdog: n1 is silent\n", "[ +1 faults ]");
    assert_reads("0: " SETUP "3: {\"format\":1,\"kind\":\"fault\"}\n", "[ +1 faults ]");
    assert_reads("a: " OWN_BANNER "b: " OWN_BANNER "a: # error: guard: a bit\n",
                 "[a: +1 faults ][b: ]");
}

/* ---- Stray and damaged lines ---- */

static void what_a_job_script_prints_is_no_launch(void **state)
{
    (void)state;
    assert_reads("Running HPLinpack 2.3 now\nW0105 10:00:00.1 klog\n" LAUNCH, "[ 100.01 passed ]");
    assert_reads("# T/V N NB P Q Time Gflops\n# " SLOWER "# " PASSED LAUNCH,
                 "[ 100.01 passed ] !2");
    assert_reads(LAUNCH RESULT "HPL.out:" RESULT "Last week: " SLOWER,
                 "[ 100.01 passed ] !6 !7 !8");
    assert_reads(BANNER HEADING RESULT FAILED SUMMARY(1) HEADING RESULT FAILED,
                 "[ 100.01 failed ] !10");
    /* A repeat is no copy, with the check on or off. */
    assert_reads(LAUNCH HEADING RESULT PASSED, "[ 100.01 passed 100.01 passed ]");
    assert_reads(BANNER HEADING RESULT RESULT, "[ 100.01 unchecked 100.01 unchecked ]");
}

static void a_result_that_is_cut_anywhere_is_warned_of(void **state)
{
    (void)state;
    static const char *const tails[] = {"\n", "slurmstepd: error: cancelled\n", " 7 errors\n"};
    for (int64_t i = 0; i < COUNT_OF(tails); i++) {
        for (int cut = (int)strlen("WR"); cut < (int)strlen(SLOWER) - 2; cut++) {
            struct text log = text_printf(LAUNCH HEADING "%.*s%s", cut, SLOWER, tails[i]);
            assert_reads(log.text, "[ 100.01 passed ] !8");
            text_append(&log, FAILED);
            assert_reads(log.text, "[ 100.01 passed +1 failed ] !8 !9");
        }
    }
    assert_reads(LAUNCH HEADING "XY1 30000 256 1 2 360.00 5.0004e+01\n" PASSED,
                 "[ 100.01 passed ] !8");
    assert_non_null(strstr(page, "A line of its file was cut short or damaged"));
    assert_reads(BANNER "XY1 30000 256 1 2 360.00 5.0004e+01\n", "[ ] !2");
}

static void stray_text_does_not_part_a_trial(void **state)
{
    (void)state;
    assert_reads(BANNER HEADING "UCX WARN 1 2 3\n" RESULT "srun: warning\n" PASSED,
                 "[ 100.01 passed ]");
    assert_reads(BANNER HEADING "45%" RESULT "10%\r20%\r" PASSED "WR11C2R4 1\n",
                 "[ 100.01 passed ] !6");
    assert_reads("HPLinpack 2.3 --\r"
                 "T/V\rWR11C2R4 1\r",
                 "[ ] !3");
}

static void a_failure_never_vanishes(void **state)
{
    (void)state;
#define SECOND LAUNCH HEADING SLOWER
#define UNLISTED "[ 100.01 passed 50.004 unchecked +1 failed ]"
    assert_reads(SECOND "junk" FAILED SUMMARY(1), UNLISTED " !9");
    assert_reads(SECOND CHECK "\n9.0e+09 ...... FAILED\n", UNLISTED " !9 !10");
    assert_reads(SECOND CHECK "9.0e+09 ...... " FAILED, UNLISTED " !9 !9");
    assert_reads(SECOND CHECK "9.0e+09 ...... " PASSED, "[ 100.01 passed 50.004 unchecked ] !9 !9");
    assert_reads(text_printf(SECOND "%300s" FAILED, "x").text, UNLISTED " !9");
    assert_reads(SECOND FAILED "Residual Check: FAILED\n", "[ 100.01 passed 50.004 failed ]");
    assert_reads(SECOND "Residual Check: FAILED\n", "[ 100.01 passed 50.004 failed ]");
    assert_reads(SECOND "9.0e+09 ...... FAILED" HEADING, UNLISTED " !9");
    assert_reads(LAUNCH "Job HPLinpack 2.3 FAILED\n", "[ 100.01 passed ] !6");
    assert_reads(FAILED, "[ +1 failed ] !1");
    assert_reads(LAUNCH "State: FAILED (exit code 1)\n", "[ 100.01 passed ] !6");
    assert_reads(SETUP TRIAL_START "\"status\":\"failed\",\"ra", "[ +1 failed ] !2");
#define OLD_CHECK "||Ax-b||_oo / ( eps * ||A||_1  * N ) = 0.5 ...... "
    assert_reads(HEADING RESULT OLD_CHECK "PASSED\n" OLD_CHECK "FAILED\n" OLD_CHECK
                                          "FAILED\n" SUMMARY(1),
                 "[ 100.01 failed ]");
}

/* ---- Records in a log ---- */

static void a_launch_in_both_forms_is_read_once(void **state)
{
    (void)state;
    assert_reads(SETUP OWN_BANNER TRIAL("passed") HEADING RESULT PASSED "Job done\n",
                 "[ 100.01 passed ]");
    assert_reads("Job 7\n" SETUP TRIAL("passed") "slurmstepd: error\n" LAUNCH,
                 "[ 100.01 passed ][ 100.01 passed ]");
    assert_reads(SETUP OWN_BANNER TRIAL_START "\n" HEADING RESULT FAILED,
                 "[ ][ 100.01 failed ] !3");
}

static void a_damaged_record_in_a_log_is_skipped(void **state)
{
    (void)state;
    assert_reads(labelled("0: ", SETUP TRIAL_START "\n" TRIAL("passed")), "[ 100.01 passed ] !2");
    assert_reads(labelled("0: ", SETUP TRIAL_START "\"status\":\"failed\",\"ranks\":[{},{?}]}\n"),
                 "[ +1 failed ] !2");
    assert_reads(labelled("0: ", SETUP "{\"format\":1,\"kind\":\"set\n" TRIAL("passed")),
                 "[ ][ 100.01 passed ] !2");
    assert_reads(labelled("0: ", SETUP "256,\"gflops\":100.01,\"status\":\"passed\"}\n"), "[ ] !2");
}

static void stray_text_before_a_record_starts_no_launch(void **state)
{
    (void)state;
    assert_reads(SETUP "45%" TRIAL("failed") TRIAL("passed"), "[ 100.01 failed 100.01 passed ]");
    assert_reads(labelled("0: ", SETUP "45%" TRIAL("failed")), "[ 100.01 failed ]");
}

static void a_record_that_srun_cut_into_lines_is_joined(void **state)
{
    (void)state;
    char record[3000], log[4000] = SETUP;
    for (int padding = 1900; padding < 2100; padding++) {
        int bytes = sprintf(record,
                            TRIAL_START
                            "\"reason\":\"%*s\",\"variant\":\"WR11C2R4\",\"status\":\"passed\"}",
                            padding, "x");
        char *end = log + strlen(SETUP);
        for (int at = 0; at < bytes; at += 1024)
            end += sprintf(end, "%.1024s\n%s", record + at, at == 0 ? "a message\n" : "");
        assert_reads(labelled("10:00:%02d  0: ", log), "[ 100.01 passed ]");
    }
}

static void colours_and_no_break_spaces_are_passed_over(void **state)
{
    (void)state;
    assert_reads("\033[1m" TRIAL_START "\"status\":\033[0;32m\"passed\"\033[0m}\n",
                 "[ 100.01 passed ]");
    assert_reads(HEADING "WR11C2R4\u00a030000 256 1 2 180.00 1.0001e+02\n" CHECK
                         "0.1 ...... \033[32mPASSED\n",
                 "[ 100.01 passed ]");
}

static void ranks_are_found_in_any_layout(void **state)
{
    (void)state;
    assert_reads(TRIAL_START
                 "\"a\":{\"ranks\":[7]},\"b\":\"\\\"ranks\\\":[\",\"status\":\"passed\", "
                 "\"ranks\" : [ {\"host\":\"a],\\\\\"} , {\"host\":\"b\"} ] }\n",
                 "[ 100.01 passed ]");
    assert_non_null(strstr(page, ">a],\\<"));
    assert_non_null(strstr(page, ">b<"));
    assert_non_null(strstr(reading(TRIAL_START "\"status\":\"passed\",\"ranks\":[{},]}\n").text,
                           "log:1: expected one JSON record"));
}

/* ---- The ceiling ---- */

static int64_t times_on_page(const char *words)
{
    int64_t count = 0;
    for (const char *at = page; (at = strstr(at, words)); at++)
        count++;
    return count;
}

static void a_ceiling_that_was_not_whole_is_said_to_be_so(void **state)
{
    (void)state;
#define CEILING(fields)                                                                            \
    "{\"format\":1,\"kind\":\"setup\",\"ceiling\":{\"isa\":\"avx\"" fields "}}\n"
    reading(CEILING("") TRIAL("passed") CEILING(",\"hold\":\"all\"") TRIAL("passed"));
    assert_int_equal(times_on_page("The ceiling ") + times_on_page("avx, "), 0);
    reading(CEILING(",\"hold\":\"arithmetic\"") TRIAL("passed"));
    assert_int_equal(times_on_page("The ceiling held only the kernels and the BLAS"), 1);
    assert_int_equal(times_on_page(">avx, arithmetic only<"), 1);
    reading(CEILING(",\"layers\":{\"libc\":{\"status\":\"not enforced\"}}") TRIAL("passed"));
    assert_int_equal(times_on_page("The ceiling was not enforced for libc."), 1);

    reading(OWN_BANNER "# --isa-hold arithmetic: only the kernels\n" HEADING RESULT PASSED
                       "# audit: the ceiling avx was BREACHED by 7 instructions\n");
    assert_int_equal(times_on_page("The ceiling held only the kernels and the BLAS"), 1);
    assert_int_equal(times_on_page("It ran instructions above its ceiling."), 1);
}

static void each_breach_is_named_once_with_its_callers(void **state)
{
    (void)state;
#define BREACH(symbol, more)                                                                       \
    "{\"library\":\"libc.so.6\",\"symbol\":\"" symbol "\",\"isa\":\"avx2\"," more "}"
#define MEMCPY BREACH("memcpy", "\"callers\":[\"libmpi.so\",\"xhpl\"]")
#define AUDITED                                                                                    \
    TRIAL_START "\"status\":\"passed\",\"audit\":{\"breaches\":9,\"findings\":[" MEMCPY            \
                "," BREACH("window_copy", "\"asked_for\":true") "]}}\n"
    reading(SETUP TRIAL("passed") AUDITED AUDITED);
    assert_int_equal(times_on_page("The audit saw 2 trials breach the ceiling."), 1);
    assert_int_equal(times_on_page("memcpy of libc.so.6 ran avx2, above the ceiling; called from "
                                   "libmpi.so, xhpl<"),
                     1);
    assert_int_equal(times_on_page("window_copy"), 0);
    reading("{\"format\":1,\"kind\":\"verdict\",\"accepted\":false,\"audit_findings\":[" MEMCPY
            "]}");
    assert_int_equal(times_on_page("memcpy of libc.so.6 ran avx2"), 1);
}

/* ---- The wall clock ---- */

static void stamps_must_agree_with_the_time(void **state)
{
    (void)state;
    static const char *const stamps[][2] = {
        {STAMPS("Mon Jan  5 10:00:00 2026", "Mon Jan  5 10:03:01 2026"), ""},
        {STAMPS("Wed Dec 31 23:59:00 2025", "Thu Jan  1 00:02:00 2026"), ""},
        {STAMPS("Sun Mar 29 01:59:00 2026", "Sun Mar 29 03:02:00 2026"), ""},
        {STAMPS("Sun Nov  1 01:59:00 2026", "Sun Nov  1 01:02:00 2026"), ""},
        {STAMPS("Mon Jan  5 10:00:00 2026", "Mon Jan  5 10:03:00 20"), ""},
        {STAMPS("Mon Jan  5 10:00:00 2026", "Mon Jan  5 10:01:30 2026"), " !4"},
        {STAMPS("Sun Mar 29 10:00:00 2026", "Sun Mar 29 11:03:00 2026"), " !4"},
        {STAMPS("Mon Jan  5 01:59:00 2026", "Mon Jan  5 03:02:00 2026"), " !4"},
        {STAMPS("Sun Mar 29 01:59:00 2026", "Sun Mar 29 03:05:00 2026"), " !4"}};
    for (int64_t i = 0; i < COUNT_OF(stamps); i++) {
        assert_reads(text_printf(BANNER HEADING RESULT "%s" PASSED, stamps[i][0]).text,
                     text_printf("[ 100.01 passed ]%s", stamps[i][1]).text);
        assert_int_equal(strstr(page, "The wall clock disagrees") != NULL, *stamps[i][1] != '\0');
    }
#define TIMED(end)                                                                                 \
    TRIAL_START "\"status\":\"passed\",\"seconds\":180,\"started\":\"2026-01-05T10:00:00Z\","      \
                "\"ended\":" end "}\n"
    assert_reads(TIMED("\"2026-01-05T10:03:01Z\"") TIMED("null") TIMED("\"2026-01-05T10:06:00Z\""),
                 "[ 100.01 passed 100.01 passed 100.01 passed ] !3");
    assert_non_null(strstr(warnings, "timed at 180.00 s, but the wall clock moved 360 s"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sample_logs_are_read),
        cmocka_unit_test(columns_go_by_the_heading),
        cmocka_unit_test(hpccs_other_tests_are_not_trials),
        cmocka_unit_test(a_rate_without_its_refinement_is_skipped),
        cmocka_unit_test(any_one_mark_makes_a_result_mixed),
        cmocka_unit_test(a_note_belongs_to_its_own_result),
        cmocka_unit_test(nvidias_mxp_has_no_table),
        cmocka_unit_test(a_vendors_code_is_not_made_into_an_input_file),
        cmocka_unit_test(no_label_changes_a_report),
        cmocka_unit_test(hosts_that_take_turns_keep_their_own_checks),
        cmocka_unit_test(jobs_that_are_mixed_without_labels_give_no_score),
        cmocka_unit_test(a_label_inside_a_line_is_taken_out),
        cmocka_unit_test(a_fault_may_come_from_another_rank),
        cmocka_unit_test(what_a_job_script_prints_is_no_launch),
        cmocka_unit_test(a_result_that_is_cut_anywhere_is_warned_of),
        cmocka_unit_test(stray_text_does_not_part_a_trial),
        cmocka_unit_test(a_failure_never_vanishes),
        cmocka_unit_test(a_launch_in_both_forms_is_read_once),
        cmocka_unit_test(a_damaged_record_in_a_log_is_skipped),
        cmocka_unit_test(stray_text_before_a_record_starts_no_launch),
        cmocka_unit_test(a_record_that_srun_cut_into_lines_is_joined),
        cmocka_unit_test(colours_and_no_break_spaces_are_passed_over),
        cmocka_unit_test(ranks_are_found_in_any_layout),
        cmocka_unit_test(a_ceiling_that_was_not_whole_is_said_to_be_so),
        cmocka_unit_test(each_breach_is_named_once_with_its_callers),
        cmocka_unit_test(stamps_must_agree_with_the_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
