/* A solve's progress: its sums, its projection, and its lines and records. */
#include "comm.h"
#include "job/progress_writer.h"
#include "made_up_root.h"
#include "measures.h"
#include "record/ranks.h"
#include "trial/live_projection.h"
#include "trial/live_sum.h"
#include "trial/work.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static char written[1 << 16];

static FILE *capture(void)
{
    written[0] = '\0';
    return fmemopen(written, sizeof written, "w");
}

static int lines_written(void)
{
    int lines = 0;
    for (const char *at = written; *at; at++)
        lines += *at == '\n';
    return lines;
}

static struct trial_progress made_up_report(void)
{
    return (struct trial_progress){.spec = {.n = 1000000, .nb = 384, .p = 2, .q = 4},
                                   .started = 1000,
                                   .time = 3500,
                                   .seconds = 2500,
                                   .share_done = 0.25,
                                   .recent_gflops = 66000,
                                   .projected_seconds = 11000,
                                   .cluster = {"", NAN, NAN, NAN, NAN, NAN}};
}

/* ---- The slowest host and the GPUs of a record ---- */

static struct rank_record cpu_rank(const char *host, int threads, double gflops)
{
    struct rank_record rank = {.threads = threads, .update_gflops = gflops};
    snprintf(rank.host, sizeof rank.host, "%s", host);
    return rank;
}

static struct rank_record gpu_rank(const char *host, const char *pci, double mhz, double watts)
{
    struct rank_record rank = cpu_rank(host, 1, mhz);
    rank.gpu = (struct gpu_record){.identity.uuid = "GPU-1",
                                   .readings = {[GPU_MHZ] = mhz, [GPU_WATTS] = watts}};
    snprintf(rank.gpu.identity.pci, sizeof rank.gpu.identity.pci, "%s", pci);
    return rank;
}

/* A mean would give c 98%, and a rate for each thread would not show that d has lost cores. */
static void a_host_is_as_slow_as_its_slowest_rank_during_the_solve_and_after_it(void **state)
{
    (void)state;
    static const char *const hosts[] = {"a", "b", "c", "d", "e"};
    enum { HOSTS = COUNT_OF(hosts), RANKS = 8 * HOSTS };
    struct rank_record ranks[RANKS];
    for (int i = 0; i < RANKS; i++)
        ranks[i] = cpu_rank(hosts[i % HOSTS], 10, 100);
    ranks[0].update_gflops = ranks[6].update_gflops = NAN;
    ranks[17] = cpu_rank("c", 10, 84);
    ranks[3] = cpu_rank("d", 9, 90);
    struct trial_record record = {.ranks = ranks, .rank_count = RANKS};
    struct slow_host slowest[8];
    assert_int_equal(slowest_hosts(&record, slowest, 8), HOSTS);
    assert_string_equal(slowest[0].host, "c");
    assert_near(slowest[0].share, 0.84);
    assert_near(slowest[1].share, 0.9);
    assert_near(slowest[2].share, 1);

    struct live_sum all = {0};
    for (int host = 0; host < HOSTS; host++) {
        for (int i = host; i < RANKS; i += HOSTS)
            live_sum_add(&all, &(struct live_sum){.host_gflops = fmax(ranks[i].update_gflops, 0)});
        live_sum_end_host(&all, hosts[host]);
    }
    struct cluster_state live = live_sum_state(&all);
    assert_string_equal(live.slowest_host, "c");
    assert_near(live.slowest_share, 0.84);

    assert_int_equal(slowest_hosts(&record, slowest, 1), 1);
    record.rank_count = 3; /* of which one has no rate */
    assert_int_equal(slowest_hosts(&record, slowest, 8), 2);
    record.rank_count = 2;
    assert_int_equal(slowest_hosts(&record, slowest, 8), 0);
    assert_unknown(gpu_totals_of(&record).watts);
}

static void a_shared_gpu_counts_once(void **state)
{
    (void)state;
    struct rank_record ranks[] = {gpu_rank("a", "1", 1000, 600), gpu_rank("b", "1", 1600, 500),
                                  gpu_rank("a", "1", 1000, 600), gpu_rank("b", "2", NAN, 400)};
    struct trial_record record = {.ranks = ranks, .rank_count = COUNT_OF(ranks)};
    struct cluster_state cluster = cluster_state_of(&record);
    assert_near(cluster.gpu_mhz, 1300);
    assert_near(cluster.gpu_watts, 1500);
    assert_string_equal(cluster.slowest_host, "a");
    ranks[3].gpu.readings[GPU_WATTS] = NAN;
    assert_unknown(gpu_totals_of(&record).watts);
}

static void a_stopped_trial_has_a_note_but_no_rate(void **state)
{
    (void)state;
    struct rank_record ranks[] = {cpu_rank("a", 1, 50), cpu_rank("b", 1, 45)};
    struct trial_record record = record_blank(&(struct trial_spec){0}, TRIAL_STOPPED);
    FILE *stream = capture();
    print_partial_notes(stream, &record);
    record.ranks = ranks, record.rank_count = 2;
    record.partial = (struct partial){4680, 0.26};
    record.observed.clock.ghz = 2.4;
    print_partial_notes(stream, &record);
    fclose(stream);
    assert_string_equal(written, "# partial, with no score: 26.0% done in 4680.0 s; slowest host "
                                 "b, at 90.0% of the median; CPUs 2.40 GHz\n");

    record.partial.share_done = 1; /* as when the refinement is stopped */
    stream = capture();
    print_partial_notes(stream, &record);
    fclose(stream);
    assert_non_null(strstr(written, ": 99.9% done in "));
}

/* ---- Sums over a tree ---- */

/* The rates are 1000 + 0, 1, 2 and so on, in a scrambled order. */
static struct live_sum subtree_of(int host, int hosts)
{
    struct live_sum sum = {.host_gflops = 1000 + (double)((host + 1) * INT64_C(7919) % hosts),
                           .watts = 100};
    for (int child = 2 * host + 1; child <= 2 * host + 2 && child < hosts; child++) {
        struct live_sum part = subtree_of(child, hosts);
        live_sum_add(&sum, &part);
    }
    live_sum_end_host(&sum, text_printf("n%d", host).text);
    return sum;
}

static void the_median_of_many_hosts_is_found_in_a_fixed_size(void **state)
{
    (void)state;
    const int counts[] = {2, 3, 64, 65, 1000, 12500};
    for (int i = 0; i < COUNT_OF(counts); i++) {
        int hosts = counts[i], middle = hosts / 2;
        struct live_sum sum = subtree_of(0, hosts);
        struct cluster_state cluster = live_sum_state(&sum);
        double slack = hosts <= QUANTILES ? 1e-6 : 0.05 * hosts;
        assert_between(1000 / cluster.slowest_share - 1000, middle - slack, middle + slack);
        assert_string_equal(cluster.slowest_host, text_printf("n%d", hosts - 1).text);
        assert_near(cluster.watts, 100 * hosts);
    }
}

static void what_was_not_measured_stays_unknown(void **state)
{
    (void)state;
    struct live_sum sum = subtree_of(0, 1), unmetered = {.watts = NAN};
    live_sum_end_host(&unmetered, "idle");
    live_sum_add(&sum, &unmetered);
    struct cluster_state cluster = live_sum_state(&sum);
    assert_string_equal(cluster_state_text(&cluster).text, "");
    assert_unknown(cluster.slowest_share);
}

/* ---- The curve ---- */

static void the_mean_of_the_curve_is_the_score(void **state)
{
    (void)state;
    struct timeline timeline = {.points = 3, .step_seconds = 2};
    timeline_fill(&timeline, (double[]){4, 0, 2}, 100e9, 5);
    assert_near(timeline.gflops[0], 40);
    assert_near(timeline.gflops[1], 0);
    assert_near(timeline.gflops[2], 20);
    timeline_fill(&timeline, (double[]){0, 0, 0}, 100e9, 5);
    assert_near(timeline.gflops[1], 20);
}

/* ---- The projection ---- */

/* A made-up machine of 64 GPUs, on which a column takes the longer of its update and a latency. */
static const struct trial_spec on_64_gpus = {.n = 750000, .nb = 1000, .p = 8, .q = 8};

/* The projected score over the true one, less 1, and the same of the rate so far. */
struct errors {
    double projected, so_far;
};

static struct errors errors_at(double share, double latency_seconds)
{
    struct live_projection projection = {.spec = on_64_gpus};
    double seconds = 0, projected = NAN, linear = NAN, n = (double)on_64_gpus.n;
    for (int64_t left = on_64_gpus.n; left > 0; left -= 1000) {
        double m = (double)left - 500, done = 1 - pow((m - 500) / n, 3);
        seconds += 1000 * fmax(2 * m * m / 3.2e15, latency_seconds);
        if (done <= share && left % 5000 == 0) {
            projected = live_projection_add(&projection, done, seconds, 8);
            linear = seconds / done;
        }
    }
    return (struct errors){seconds / projected - 1, seconds / linear - 1};
}

static void the_projection_allows_for_the_tail_before_it_shows(void **state)
{
    (void)state;
    struct errors errors = errors_at(0.1, 50e-6);
    assert_between(errors.so_far, 0.1, 0.12);
    assert_between(errors.projected, -0.02, 0.02);
}

static void the_projection_learns_of_a_worse_tail(void **state)
{
    (void)state;
    struct errors errors = errors_at(0.75, 200e-6);
    assert_between(errors.so_far, 0.6, 1);
    assert_between(errors.projected, 0, errors.so_far / 2);
}

static void a_mixed_trials_generation_counts_once(void **state)
{
    (void)state;
    struct live_projection lu = {.spec = on_64_gpus};
    lu.spec.precision = PRECISION_FP16;
    struct live_projection whole = lu;
    whole.generate_seconds = 7;
    assert_unknown(live_projection_add(&whole, 0.01, 7, 8));
    for (int tenths = 1; tenths < 10; tenths++)
        assert_near(live_projection_add(&whole, tenths / 10.0, 7 + 3 * tenths, 8),
                    7 + live_projection_add(&lu, tenths / 10.0, 3 * tenths, 8));
}

static void any_report_leaves_some_time(void **state)
{
    (void)state;
    uint64_t seed = 1;
    for (int turn = 0; turn < 200; turn++) {
        struct live_projection projection = {.spec = {.n = between(&seed, 1, 1 << (1 + turn % 24)),
                                                      .nb = between(&seed, 1, 2048),
                                                      .p = (int)between(&seed, 1, 300),
                                                      .q = (int)between(&seed, 1, 300)}};
        assert_unknown(live_projection_add(&projection, 0, 3, 0));
        double share = 1e-12, seconds = 3;
        for (int report = 0; report < 4; report++) {
            assert_between(live_projection_add(&projection, share, seconds, turn), seconds, 1e30);
            share += (1 - share) * (double)between(&seed, 0, 4) / 4.0001;
            seconds += (double)between(&seed, 1, 1000);
        }
        assert_unknown(live_projection_add(&projection, 1, seconds, 1));
    }
}

/* ---- Lines and records ---- */

/* Returns the number of reports; the lines are in `written`. */
static int report_on(double trial_seconds)
{
    struct progress progress = {.stream = capture()};
    struct trial_progress report = made_up_report();
    report.projected_seconds = trial_seconds;
    int count = 0;
    for (report.seconds = next_report_seconds(0, NAN); report.seconds < trial_seconds; count++) {
        print_progress(&progress, &report);
        report.seconds = next_report_seconds(report.seconds, trial_seconds);
    }
    fclose(progress.stream);
    return count;
}

static void a_long_trial_has_about_100_records_and_20_lines(void **state)
{
    (void)state;
    assert_int_equal(report_on(2.5), 0);
    assert_int_equal(report_on(10), 3);
    assert_int_equal(lines_written(), 3);
    assert_in_range(report_on(1000), 100, 103);
    assert_in_range(lines_written(), 20, 23);
    assert_in_range(report_on(5 * 3600), 100, 108);
    assert_in_range(lines_written(), 27, 36);
    assert_in_range(report_on(20 * 3600), 120, 130);
    assert_in_range(lines_written(), 115, 125);
}

static void the_first_line_of_a_long_trial_is_soon_corrected(void **state)
{
    (void)state;
    struct progress progress = {.stream = capture()};
    struct trial_progress report = made_up_report();
    for (int seconds = 3; seconds < 60; seconds *= 2) {
        report.seconds = seconds;
        print_progress(&progress, &report);
    }
    fclose(progress.stream);
    assert_int_equal(lines_written(), 3);
}

static void the_line_gives_what_is_known(void **state)
{
    (void)state;
    setenv("TZ", "CET-1", 1);
    tzset();
    struct trial_progress report = made_up_report();
    struct progress progress = {.stream = capture(), .trial = 2, .trials = 3};
    print_progress(&progress, &report);
    progress.reported_seconds = 0;
    report.cluster = (struct cluster_state){"n7", 0.931, 2.4, 310, 1755, 5200};
    print_progress(&progress, &report);
    fclose(progress.stream);
#define START                                                                                      \
    "# progress: trial 2 of 3, 25.0% done, 66666.8 GFLOP/s, about 2 h 22 min left; at 01:58:20 "   \
    "CET, recently 66000.0, projected 60606.2"
    assert_string_equal(written, START "\n" START "; slowest host n7, at 93.1% of the median; CPUs "
                                       "2.40 GHz, 310 W; GPUs 1755 MHz, 5200 W\n");
}

static void only_a_mixed_trials_line_and_record_name_a_precision(void **state)
{
    (void)state;
    struct trial_progress report = made_up_report();
    char *fp64 = progress_json_line(&report);
    report.spec.precision = PRECISION_BF16;
    char *mixed = progress_json_line(&report);
    assert_null(strstr(fp64, "precision"));
    assert_non_null(strstr(mixed, "\"precision\":\"bf16\""));
    free(fp64);
    free(mixed);

    struct progress progress = {.stream = capture()};
    print_progress(&progress, &report);
    fclose(progress.stream);
    assert_non_null(
        strstr(written, "projected 60606.2; precision bf16, projected without the refinement\n"));
}

static void open_outputs(struct outputs *outputs, const char *results_file)
{
    struct output_request request = {OUTPUT_STDERR, .results_file = results_file};
    assert_true(outputs_open(outputs, "0123abcd", request, &(struct text){""}));
}

/* If a post waited for the pipe, this would never end. */
static void a_full_pipe_holds_up_no_report_and_gets_the_latest(void **state)
{
    (void)state;
    int ends[2];
    assert_int_equal(pipe2(ends, O_NONBLOCK), 0);
    struct outputs outputs;
    struct text path = text_printf("/proc/self/fd/%d", ends[1]);
    open_outputs(&outputs, path.text);
    int filled = 0;
    while (write(ends[1], "\n", 1) == 1)
        filled++;

    struct progress_writer *writer = progress_writer_open(&outputs, NULL);
    struct trial_progress report = made_up_report();
    for (report.spec.nb = 1; report.spec.nb <= 1000; report.spec.nb++)
        progress_writer_post(writer, &report);
    while (filled > 0)
        filled -= (int)read(ends[0], written, (size_t)min64(filled, 4096));
    progress_writer_close(writer);
    written[max64(read(ends[0], written, sizeof written - 1), 0)] = '\0';
    assert_in_range(lines_written(), 1, 2);
    assert_non_null(strstr(written, "\"trial_progress\",\"launch\":\"0123abcd\",\"n\":1000000,"
                                    "\"nb\":1000,"));
    assert_int_equal(outputs_close(&outputs, EXIT_PASSED), EXIT_PASSED);
    close(ends[0]);
    close(ends[1]);
}

static pid_t lock_holder;
static int heartbeats;

static void end_holder_at_the_third(const struct rank_status *status)
{
    (void)status;
    if (++heartbeats == 3)
        kill(lock_holder, SIGKILL);
}

/* Without heartbeats, the watchdog would take rank 0 for hung while another launch has the lock. */
static void waiting_for_the_lock_of_the_results_is_no_hang(void **state)
{
    (void)state;
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    struct outputs outputs;
    struct text path = text_printf("%s/locked.json", root);
    open_outputs(&outputs, path.text);
    lock_holder = fork();
    assert_true(lock_holder >= 0);
    if (lock_holder == 0) {
        if (destination_try_lock(&outputs.results) && write(ends[1], "", 1) == 1)
            sleep(2 * LOCK_PATIENCE_SECONDS);
        _exit(1);
    }
    close(ends[1]);
    assert_int_equal(read(ends[0], &(char){0}, 1), 1);
    close(ends[0]);

    comm_set_watchdog_hook(end_holder_at_the_third);
    struct progress_writer *writer = progress_writer_open(&outputs, NULL);
    struct trial_progress report = made_up_report();
    progress_writer_post(writer, &report);
    progress_writer_close(writer);
    comm_set_watchdog_hook(NULL);
    waitpid(lock_holder, NULL, 0);
    assert_true(heartbeats >= 3);
    assert_in_range(destination_bytes(&outputs.results), 300, 600);
    outputs_close(&outputs, EXIT_PASSED);
}

static void records_keep_within_the_allowance(void **state)
{
    (void)state;
    struct outputs outputs;
    struct text path = text_printf("%s/results.json", root);
    struct trial_progress report = made_up_report();
    open_outputs(&outputs, path.text);
    outputs.detail =
        (struct detail_state){DETAIL_HOSTS, .opened = clock_seconds(), .spent_bytes = 0};
    for (int64_t spent = 0; spent <= 1000000000; spent += 1000000000) {
        outputs.detail.spent_bytes += spent;
        struct progress_writer *writer = progress_writer_open(&outputs, NULL);
        progress_writer_post(writer, &report);
        progress_writer_close(writer);
        assert_in_range(destination_bytes(&outputs.results), 300, 600);
        assert_int_equal(outputs.detail.spent_bytes, spent + destination_bytes(&outputs.results));
    }
    outputs_close(&outputs, EXIT_PASSED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_host_is_as_slow_as_its_slowest_rank_during_the_solve_and_after_it),
        cmocka_unit_test(a_shared_gpu_counts_once),
        cmocka_unit_test(a_stopped_trial_has_a_note_but_no_rate),
        cmocka_unit_test(the_median_of_many_hosts_is_found_in_a_fixed_size),
        cmocka_unit_test(what_was_not_measured_stays_unknown),
        cmocka_unit_test(the_mean_of_the_curve_is_the_score),
        cmocka_unit_test(the_projection_allows_for_the_tail_before_it_shows),
        cmocka_unit_test(the_projection_learns_of_a_worse_tail),
        cmocka_unit_test(a_mixed_trials_generation_counts_once),
        cmocka_unit_test(any_report_leaves_some_time),
        cmocka_unit_test(a_long_trial_has_about_100_records_and_20_lines),
        cmocka_unit_test(the_first_line_of_a_long_trial_is_soon_corrected),
        cmocka_unit_test(the_line_gives_what_is_known),
        cmocka_unit_test(only_a_mixed_trials_line_and_record_name_a_precision),
        cmocka_unit_test(a_full_pipe_holds_up_no_report_and_gets_the_latest),
        cmocka_unit_test(waiting_for_the_lock_of_the_results_is_no_hang),
        cmocka_unit_test(records_keep_within_the_allowance),
    };
    return cmocka_run_group_tests(tests, make_empty_root, remove_root);
}
