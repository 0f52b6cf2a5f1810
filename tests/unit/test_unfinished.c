/* What a report says of solves that are still going, were killed or were stopped. */
#include "../../src/cmd/report/read/summary.h"
#include "cmd/report/baseline.h"
#include "report_support.h"

#define SOLVE(n, hour) "'n':" #n ",'nb':1,'p':1,'q':3,'started':'2026-01-01T" #hour ":00:00Z'"
#define STEP_OF(id, n, hour, minute, share, more)                                                  \
    RECORD("trial_progress", id,                                                                   \
           SOLVE(n, hour) ",'time':'2026-01-01T" #hour ":" #minute ":00Z','seconds':" #minute      \
                          "e2,'share_done':" #share ",'recent_gflops':1" #minute                   \
                          ",'projected_gflops':777,'projected_seconds':9000" more)
#define STEP(...) STEP_OF("1", __VA_ARGS__)
#define SLOWEST(host, share) ",'slowest_host':'" host "','slowest_share':" #share
#define DONE(n, hour, gflops, more)                                                                \
    RECORD("trial", "1", SOLVE(n, hour) ",'status':'passed','gflops':" #gflops more)
#define OPENING SETUP("1", "01")
#define FIRST STEP(100, 10, 10, 0.3, "") STEP(100, 10, 20, 0.6, "") DONE(100, 10, 5, "")
#define EARLY STEP(200, 11, 10, 0.1, SLOWEST("n2", 0.99)) STEP(200, 11, 20, 0.2, SLOWEST("n3", 0.8))
#define LATE STEP(200, 11, 30, 0.26, SLOWEST("n3", 0.9) ",'ghz':2.5,'gpu_watts':12345")
#define SECOND_OF_TWO "Died, or still running: no score for trial 2, 26.0% done"

/* ---- Progress ---- */

static void a_run_in_flight_has_no_score(void **state)
{
    (void)state;
    opens_with("Died, or still running: no score, 26.0% done", OPENING EARLY LATE);
    has(text, 1, "It was in trial 1, and was last heard of at 2026-01-01 11:30:00 UTC.");
    has(text, 1,
        "  Recent rate        130.0 GFLOP/s\n  Projected score    777.0 GFLOP/s\n"
        "  Projected time     2 h 30 min\n  Projected end      2026-01-01 13:10:00 UTC\n"
        "  CPU clock          2.50 GHz\n  CPU power          unknown\n"
        "  GPU power          12.35 kW\n");
    has(text, 1, "\nn3         2 of 3             -15.0%    -20.0%\nn2         1 of 3 ");
    has(text, 2, "  Projected score ");
    has(page, 3, " until then</figcaption>");
    has(csv, 1, "\"unfinished\",,,,0,200,1,1,3,,,,,,,,\"2026-01-01T11:00:00Z\",,,,,2.5,");
    has(csv, 1, ",0.26,777,9000,,,\"fp64\",,,,0\r\n");
    opens_with("Died, or still running: no score, 99.9% done",
               OPENING STEP(200, 11, 10, 0.99999, ""));
    has(page, 1, " until then</figcaption>");
    has(text, 0, "slowest");
}

static void only_the_last_trial_of_a_sweep_is_unfinished(void **state)
{
    (void)state;
    opens_with("Best score 5.000 GFLOP/s", OPENING FIRST END("1", 0));
    has(text, 0, "nfinished");
    opens_with("Died, or still running", OPENING FIRST);
    has(csv, 0, "nfinished");
    opens_with(SECOND_OF_TWO, OPENING FIRST EARLY LATE);
    has(text, 1, "  Best until then    5.000 GFLOP/s\n");
    has(text, 1, "1 passed, 1 unfinished\n");
    has(text, 0, "60.0%");
    has(text, 1, "Projected score");
    /* A trial of another size may begin within the same second. */
    opens_with(SECOND_OF_TWO, OPENING DONE(100, 11, 5, "") EARLY LATE);
    /* So may one after the clock was set back. */
    opens_with(SECOND_OF_TWO, OPENING DONE(200, 12, 5, "") EARLY LATE);
}

static void copies_and_pieces_give_the_same_progress(void **state)
{
    (void)state;
    static const char whole[] = OPENING FIRST EARLY LATE;
    const char *const forms[][3] = {
        {whole, whole},
        {OPENING FIRST EARLY LATE OPENING FIRST EARLY LATE},
        {OPENING STEP(100, 10, 10, 0.3, ""), whole},
        {whole, OPENING STEP(100, 10, 10, 0.3, "")},
        {LATE, OPENING FIRST EARLY},
        {whole, EARLY DONE(100, 10, 5, "")},
        {OPENING LATE FIRST EARLY},
        {OPENING FIRST EARLY LATE "{'format':1,'kind':'trial_progress','launch':'1','n':2"},
        {"0: " OPENING "0: # progress: trial 1\n0: " DONE(100, 10, 5, "") "srun: hello\n0: " STEP(
            200, 11, 10, 0.1, SLOWEST("n2", 0.99)) "0: " STEP(200, 11, 20, 0.2,
                                                              SLOWEST("n3", 0.8)) "0: " LATE}};
    for (int64_t i = 0; i < COUNT_OF(forms); i++) {
        assert_string_equal(report_files(forms[i]).text, SECOND_OF_TWO);
        has(text, 1, "1 passed, 1 unfinished\n");
        has(text, 1, "n3         2 of 3 ");
        has(warnings, i == 0 || i == 3 || i == 5, "adds nothing");
        has(warnings, i == 7, "cut short");
    }
    opens_with("Best score 6.000 GFLOP/s", DONE(200, 11, 6, "") END("1", 0), whole);
    has(text, 0, "nfinished");
}

static void a_solve_whose_record_was_lost_is_over_when_the_next_ends(void **state)
{
    (void)state;
    static const char file[] = OPENING EARLY DONE(300, 12, 5, "") END("1", 0);
    opens_with("Best score 5.000 GFLOP/s", file, file);
    has(text, 0, "nfinished");
}

static void the_opening_tells_of_a_run_in_flight_beside_a_score(void **state)
{
    (void)state;
    opens_with("Best score 3.000 GFLOP/s", RUN("0", "01", 3) OPENING EARLY LATE);
    has(text, 1,
        "a #2 was last heard of at 2026-01-01 11:30:00 UTC. Trial 1 (N = 200, NB = 1, grid 1 x 3) "
        "was 26.0% done after 50 min.");
    /* Its last progress shows that it was not over when the other file's acceptance began. */
    opens_with("Died, or still running: no score, 26.0% done", OPENING LATE,
               RECORD("setup", "2", "'started':'2026-01-01T11:15:00Z'," HOSTS)
                   VERDICT("2", true, "") END("2", 0));
}

#define IN_SYSTEM_SOLVE OPENING PROGRESS("1", 2, "system", "") EARLY LATE

static void an_acceptance_shows_its_solve_of_the_system(void **state)
{
    (void)state;
    opens_with("Died, or still running: no verdict, and no score", IN_SYSTEM_SOLVE);
    has(text, 1, "The system's solve (N = 200, NB = 1, grid 1 x 3) was 26.0% done");
    has(text, 1, "the system's solve, and was last heard of at 2026-01-01 11:30:00 UTC.");
    static const char resumed[] = IN_SYSTEM_SOLVE SETUP("2", "02")
        PROGRESS("2", 2, "system", ",'resumes':'1'") VERDICT("2", true, "") END("2", 0);
    opens_with("Accepted", resumed, resumed);
    has(text, 0, "nfinished");
}

static FILE *stream_of(const char *bytes)
{
    FILE *stream = tmpfile();
    for (; *bytes; bytes++)
        fputc(*bytes == '\'' ? '"' : *bytes, stream);
    rewind(stream);
    return stream;
}

/* The strings and keys that are held once the file has been read twice. */
static size_t things_kept(const char *file)
{
    struct results *results = results_new();
    FILE *stream = stream_of(file), *notes = tmpfile();
    for (int copy = 0; copy < 2; copy++, rewind(stream))
        assert_true(results_read(results, stream, "a", notes, &(struct text){""}));
    const struct saved_launch *launch = results->launches;
    assert_null(launch->unfinished);
    size_t count = json_object_size(results->strings) + json_object_size(launch->records_read) +
                   json_object_size(launch->records_in_copy) +
                   json_object_size(launch->solves_over);
    results_free(results);
    fclose(stream);
    fclose(notes);
    return count;
}

static void nothing_is_kept_of_a_finished_trials_progress(void **state)
{
    (void)state;
    assert_int_equal(things_kept(OPENING FIRST),
                     things_kept(OPENING STEP(100, 10, 10, 0.3, "") DONE(100, 10, 5, "")));
}

static void a_baseline_passes_over_progress_and_previews(void **state)
{
    (void)state;
#define SETTINGS "'n':200,'nb':1,'p':1,'q':1,'backend':'native','median_gflops':9"
    FILE *stream =
        stream_of(IN_SYSTEM_SOLVE RECORD("verdict", "1",
                                         "'accepted':true,'system':{" SETTINGS "},"
                                         "'hosts':[{'host':'n1','status':'ok'," SETTINGS "}]")
                      RECORD("preview", "2", SOLVE(200, 12) ",'projected_gflops':777")
                          STEP_OF("3", 200, 13, 10, 0.5, ""));
    struct baseline baseline;
    assert_true(baseline_read_stream(stream, "a", stderr, &baseline, &(struct text){""}));
    assert_true(baseline.host_count == 1 && baseline.system.gflops == 9);
    baseline_free(&baseline);
    fclose(stream);
}

static void impossible_progress_is_refused(void **state)
{
    (void)state;
    struct results *results = results_new();
    struct text error;
    FILE *stream = stream_of(OPENING STEP(200, 11, 10, 26, ""));
    assert_false(results_read(results, stream, "a", stderr, &error));
    has(error.text, 1, "a:2: a trial's progress needs \"seconds\", and a \"share_done\" from 0");
    results_free(results);
    fclose(stream);
}

/* ---- A stopped trial ---- */

#define RANK(host, gflops)                                                                         \
    "{'host':'" host "','update_gflops':" #gflops ",'seconds':{'update':9,'wait':1}}"
#define RANKS(a, b, c) ",'ranks':[" RANK("n1", a) "," RANK("n2", b) "," RANK("n3", c) "]"
#define STOPPED(more)                                                                              \
    RECORD("trial", "1",                                                                           \
           SOLVE(200, 11) ",'status':'stopped','partial':{'seconds':600,'share_done':0.27},"       \
                          "'timeline':{'step_seconds':300,'gflops':[900,800]}" more)

static void a_stopped_trial_is_shown_as_partial(void **state)
{
    (void)state;
    opens_with("Cut short: no score, 27.0% done",
               OPENING EARLY LATE STOPPED(RANKS(400, 200, 440)) END("1", 4));
    has(text, 0, "nfinished");
    has(text, 1, "was stopped when 27.0% done, after 10 min. Its figures are partial");
    has(text, 1, "To peers\nn2              200.0    -50.0%\nn1 ");
    has(text, 1, "stopped (partial, 27.0% done)");
    has(page, 1, "<figcaption>Rate until the stop (partial)");
    has(page, 1, ">Minutes into the solve<");
    has(page, 2, "s time (partial)</figcaption>");
    has(csv, 1, ",0.27,,,,,\"fp64\",,,,0\r\n");
    has(csv, 0, "\"update\"");
    opens_with("Cut short: no score, 27.0% done",
               OPENING STOPPED(",'all_ranks':{'rank_count':3,'host_count':2,'outlier_count':0},"
                               "'host_columns':['host','update_gflops'],"
                               "'hosts':[['n1',300],['n2',100]]") END("1", 4));
    has(text, 1, "To peers\nn2              100.0    -66.7%\nn1 ");
}

static void a_stopped_trial_keeps_its_gpus_clock_and_power(void **state)
{
    (void)state;
    static struct rank_record ranks[2] = {
        {.host = "n1",
         .gpu = {.identity = {.uuid = "a"}, .readings = {[GPU_MHZ] = 1500, [GPU_WATTS] = 600}}},
        {.host = "n2",
         .gpu = {.identity = {.uuid = "b"}, .readings = {[GPU_MHZ] = 1700, [GPU_WATTS] = 700}}}};
    struct trial_record record = record_blank(&(struct trial_spec){.p = 1, .q = 2}, TRIAL_STOPPED);
    record.ranks = ranks, record.rank_count = COUNT_OF(ranks);
    record.partial.seconds = 600, record.partial.share_done = 0.27;
    char *line = record_line(trial_json(&record, (struct trial_memory){0}));
    report_files((const char *[]){line, NULL});
    has(text, 1, "  GPU clock          1,600 MHz\n  GPU power          1.300 kW\n");
    free(line);
}

static void a_host_with_spare_ranks_is_not_called_slow(void **state)
{
    (void)state;
    opens_with("Cut short: no score, 27.0% done",
               OPENING STOPPED(",'ranks':[" RANK("n1", 100) "," RANK("n1", 100) "," RANK(
                   "n2", 90) "," RANK("n2", 90) "," RANK("n3", 100) "]") END("1", 4));
    has(text, 1, "To peers\nn2              180.0    -10.0%\nn1 ");
    has(text, 1, "\nn3              100.0   unknown\n");
}

static void a_stopped_trial_never_outranks_a_whole_one(void **state)
{
    (void)state;
    opens_with("Cut short: no score for trial 2, 27.0% done",
               OPENING DONE(200, 10, 5, RANKS(2, 2, 2)) STOPPED(RANKS(400, 200, 440)) END("1", 4));
    has(text, 1, "from 2.000 to 2.000 GFLOP/s, median 2.000");
    has(text, 0, "marked\n");
    has(text, 0, "-- Repeats");
    has(page, 1, "Trial 1 (the score)");
    opens_with("Cut short: no verdict",
               OPENING STOPPED(",'stage':'host_burn_in','ranks':[" RANK("n1", 400) "]")
                   END("1", 4));
    has(page, 0, "<section class=hosts");
    has(page, 0, "<section class=burn-in");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_run_in_flight_has_no_score),
        cmocka_unit_test(only_the_last_trial_of_a_sweep_is_unfinished),
        cmocka_unit_test(copies_and_pieces_give_the_same_progress),
        cmocka_unit_test(a_solve_whose_record_was_lost_is_over_when_the_next_ends),
        cmocka_unit_test(the_opening_tells_of_a_run_in_flight_beside_a_score),
        cmocka_unit_test(an_acceptance_shows_its_solve_of_the_system),
        cmocka_unit_test(nothing_is_kept_of_a_finished_trials_progress),
        cmocka_unit_test(a_baseline_passes_over_progress_and_previews),
        cmocka_unit_test(impossible_progress_is_refused),
        cmocka_unit_test(a_stopped_trial_is_shown_as_partial),
        cmocka_unit_test(a_stopped_trial_keeps_its_gpus_clock_and_power),
        cmocka_unit_test(a_host_with_spare_ranks_is_not_called_slow),
        cmocka_unit_test(a_stopped_trial_never_outranks_a_whole_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
