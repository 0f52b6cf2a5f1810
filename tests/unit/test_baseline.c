/* `accept --baseline` and `--hosts-only`, and the commands that drain, on made-up clusters. */
#include "made_up_weeks.h"

static struct host_verdict *a_week_later(int count, int gpus_each, const char *words)
{
    make_up(count, gpus_each, "accept -n 30000 -b 200");
    assert_int_equal(keep_as_baseline(), EXIT_PASSED);
    return make_up(count, gpus_each, words);
}

static void assert_refused(const char *part)
{
    assert_int_equal(accept_against_baseline(NULL), EXIT_REFUSED);
    if (!strstr(baseline_refusal.text, part))
        fail_msg("expected '%s' in '%s'", part, baseline_refusal.text);
}

/* ---- Rates ---- */

static void the_same_cluster_repeats_its_solves_and_passes(void **state)
{
    (void)state;
    struct host_verdict *hosts = a_week_later(6, 0, "accept");
    assert_int_equal(accept_against_baseline(NULL), EXIT_PASSED);
    assert_int_equal(made_up.rounds, 2);
    assert_int_equal(hosts[5].score.n, 30000);
    assert_int_equal(hosts[5].score.shape.nb, 200);
    assert_int_equal(made_up.verdict.system.score.n, made_up_baseline.system.n);
    assert_int_equal(made_up.verdict.system.score.shape.nb, 200);
    assert_verdict_says("6 hosts judged against their own past, 0 against their kind; the median "
                        "host has 100.0% of its rate\n# baseline: the system has 100.0% of its");
    assert_verdict_says("; 6 hosts also with the baseline");
    assert_null(strstr(verdict_text(), "caution"));
}

static void a_fleet_that_is_slow_alike_is_rejected(void **state)
{
    (void)state;
    a_week_later(500, 0, "accept");
    age_made_up(ALL_SLOW_BY_12);
    assert_int_equal(accept_against_baseline(NULL), EXIT_LIMIT_MISSED);
    assert_verdict_says("880.00 GFLOP/s is 12.0% below its baseline of 1000.00");
    assert_verdict_says("# to drain: scontrol update NodeName='n[00000-00499]' State=DRAIN "
                        "Reason='shakedown: slow: one of 500 such hosts; see the verdict'\n");
    assert_verdict_says("not accepted: 500 hosts are slow\n");
}

static void the_tolerance_holds_against_the_past(void **state)
{
    for (int percent = 94; percent <= 96; percent += 2) {
        a_week_later(1, 0, "accept");
        *made_up.gflops = 10 * percent;
        assert_int_equal(accept_against_baseline(NULL),
                         percent < 95 ? EXIT_LIMIT_MISSED : EXIT_PASSED);
        forget_weeks(state);
    }
}

static void noisy_weeks_pass_and_slow_ones_do_not(void **state)
{
    (void)state;
    assert_int_equal(count_rejected_weeks(16, HEALTHY_WEEK, 2, 52, 3), 0);
    assert_int_equal(count_rejected_weeks(500, HEALTHY_WEEK, 1, 8, 3), 0);
    assert_int_equal(count_rejected_weeks(16, ALL_SLOW_BY_7, 10, 2, 3), 20);
}

static void a_new_or_repaired_host_is_judged_against_its_kind(void **state)
{
    for (int is_new = 0; is_new < 2; is_new++) {
        make_up(5, 0, "accept -n 30000");
        made_up.gflops[0] = 500;
        assert_int_equal(keep_as_baseline(), EXIT_LIMIT_MISSED);
        struct host_verdict *host = make_up(1, 0, "accept");
        *host->name = is_new ? 'x' : 'n';
        *made_up.gflops = 900;
        assert_int_equal(accept_against_baseline(NULL), EXIT_LIMIT_MISSED);
        assert_int_equal(host->score.n, 30000);
        assert_verdict_says("is 10.0% below its kind's baseline of 1000.00");
        assert_verdict_says(is_new ? "# missing: 5 hosts of the baseline: n[00000-00004]\n"
                                   : "# missing: 4 hosts of the baseline: n[00001-00004]\n");
        forget_weeks(state);
    }
}

static void one_host_renewed_at_another_size_does_not_set_that_of_its_kind(void **state)
{
    for (int renewed = 0; renewed < 5; renewed++) {
        struct host_verdict *hosts = a_week_later(5, 0, "accept");
        struct past_host *past = &made_up_baseline.hosts[renewed];
        past->launch++;
        past->solve.n = 3000;
        past->solve.gflops = 1100;
        assert_int_equal(accept_against_baseline(NULL), EXIT_PASSED);
        assert_int_equal(hosts[renewed].score.n, 30000);
        assert_verdict_says("4 hosts judged against their own past, 1 against its kind");
        forget_weeks(state);
    }
}

static void new_hosts_of_a_new_kind_get_a_caution(void **state)
{
    (void)state;
    a_week_later(2, 0, "accept");
    forget_made_up(state);
    struct host_verdict *hosts = make_up(4, 0, "accept");
    hosts[2].hardware.memory_bytes = hosts[3].hardware.memory_bytes = 128 * GIB;
    assert_int_equal(accept_against_baseline(NULL), EXIT_PASSED);
    assert_verdict_says("# caution: the baseline has no rate for 2 hosts, nor for a like one: "
                        "n[00002-00003]\n");
    assert_verdict_says("the system is not compared, as its hosts are not the 2 of then");
}

FAULT_INJECTOR(slow_down_all_gpus)
{
    (void)batch;
    record->gflops *= solve->gpu >= 0 ? 0.9 : 1;
}

static void each_gpu_is_judged_against_its_past(void **state)
{
    (void)state;
    a_week_later(2, 4, "accept");
    made_up.inject_fault = slow_down_all_gpus;
    assert_int_equal(accept_against_baseline(NULL), EXIT_LIMIT_MISSED);
    assert_verdict_says("GPU 0000:00:00.0: 225.00 GFLOP/s is 10.0% below its baseline of 250.00");
}

static void a_system_that_fell_names_no_host(void **state)
{
    (void)state;
    a_week_later(8, 0, "accept");
    age_made_up(NETWORK_FELL);
    assert_int_equal(accept_against_baseline(NULL), EXIT_LIMIT_MISSED);
    assert_verdict_says("not accepted: the system's 6624.00 GFLOP/s is 10.0% below its baseline");
    assert_excluded("");
}

/* ---- Hardware ---- */

static void a_host_that_lost_hardware_is_degraded_and_left_out(void **state)
{
    const char *const reasons[] = {
        "it has lost hardware: 224.00 GiB of 256.00 GiB", "it has lost hardware: 63 of 64 cores",
        "it has less than the baseline's hosts of its model: 224.00 GiB"};
    for (int i = 0; i < COUNT_OF(reasons); i++) {
        struct host_verdict *host = a_week_later(4, 0, "accept") + 2;
        if (i == 1)
            host->hardware.cores = host->threads = 63;
        else
            host->hardware.memory_bytes = 224 * GIB;
        *host->name = i == 2 ? 'x' : 'n';
        assert_int_equal(accept_against_baseline(NULL), EXIT_LIMIT_MISSED);
        assert_int_equal(host->status, HOST_DEGRADED);
        assert_true(starts_with(host->reason, reasons[i]));
        assert_int_equal(host->score.rates.count, 1);
        assert_int_equal(made_up.verdict.system.hosts, 3);
        assert_verdict_says("not accepted: 1 host is degraded\n");
        forget_weeks(state);
    }
}

/* The floor of the first run suited only the larger hosts. */
static void a_few_hosts_that_lacked_hardware_then_are_degraded_but_not_a_whole_kind(void **state)
{
    for (int small = 2; small <= 20; small += 18) {
        for (int week = 0; week < 2; week++) {
            struct host_verdict *hosts =
                make_up(40, 0, week == 0 ? "accept --min-host-gflops 950" : "accept");
            for (int i = 0; i < small; i++) {
                hosts[i].hardware.memory_bytes = 128 * GIB;
                made_up.gflops[i] = 900;
            }
            if (week == 0)
                assert_int_equal(keep_as_baseline(), EXIT_LIMIT_MISSED);
        }
        accept_against_baseline(NULL);
        assert_excluded(small == 2 ? "n[00000-00001]" : "");
        forget_weeks(state);
    }
}

static void a_job_with_less_memory_has_lost_nothing(void **state)
{
    (void)state;
    struct host_verdict *hosts = a_week_later(2, 0, "accept");
    for (int i = 0; i < 2; i++) {
        hosts[i].parts = (struct host_parts){64, 0, 256 * GIB};
        hosts[i].hardware.memory_bytes = 200 * GIB;
    }
    assert_int_equal(accept_against_baseline(NULL), EXIT_PASSED);
    assert_verdict_says("2 hosts judged against their own past");
}

static void fewer_gpus_are_lost_unless_the_job_was_given_fewer(void **state)
{
    for (int on_bus = 3; on_bus <= 4; on_bus++) {
        a_week_later(2, 4, "accept");
        forget_made_up(state);
        struct host_verdict *hosts = make_up(2, 3, "accept");
        hosts[0].parts.gpus = 4;
        hosts[1].parts.gpus = on_bus;
        if (on_bus == 4) {
            assert_refused("n00000 used 4 GPUs, and now uses 3");
        } else {
            assert_int_equal(accept_against_baseline(NULL), EXIT_LIMIT_MISSED);
            assert_string_equal(hosts[1].reason, "it has lost hardware: 3 of 4 GPUs");
        }
        forget_weeks(state);
    }
}

/* ---- Doctor's checks ---- */

static void lose_bandwidth(int host, struct doctor_figures *figures, struct host_settings *settings)
{
    figures->of[DOCTOR_MEMORY] *= host == 1 ? 0.8 : 0.9;
    figures->of[DOCTOR_NETWORK] *= host == 2 ? 0.5 : 0.8;
    snprintf(settings->values[SETTING_BIOS], SETTING_SIZE, "%s", host == 1 ? "2'$(x)" : "2.0");
}

static void bandwidths_are_judged_and_changes_told(void **state)
{
    (void)state;
    struct host_verdict *hosts = a_week_later(5, 0, "accept");
    for (int i = 0; i < 5; i++)
        strcpy(made_up_baseline.hosts[i].settings.values[SETTING_BIOS], "1.0");
    assert_int_equal(accept_against_baseline(lose_bandwidth), EXIT_LIMIT_MISSED);
    assert_excluded("n[00001-00002]");
    assert_int_equal(hosts[2].status, HOST_DEGRADED);
    assert_string_equal(hosts[2].reason,
                        "its network bandwidth of 10.00 GB/s is 50% below its baseline of 20.00");
    assert_verdict_says("# changed on n[00000,00002-00004]: the BIOS version was 1.0 and is 2.0\n");
    assert_verdict_says(
        "NodeName='n00001' State=DRAIN Reason='shakedown: slow: its memory bandwidth of 160.00 "
        "GB/s is 20% below its baseline of 200.00; since the baseline, the BIOS version was 1.0 "
        "and is 2'\\''$(x)'\n");
}

static void lose_network(int host, struct doctor_figures *figures, struct host_settings *settings)
{
    (void)host, (void)settings;
    figures->of[DOCTOR_NETWORK] = 2;
}

static void a_network_that_is_slow_alike_drains_no_host(void **state)
{
    a_week_later(5, 0, "accept");
    assert_int_equal(accept_against_baseline(lose_network), EXIT_LIMIT_MISSED);
    assert_verdict_says("not accepted: the network is slower than in the baseline on 5 of 5 hosts");
    assert_excluded("");
    forget_weeks(state);

    struct host_verdict *hosts = a_week_later(3, 0, "accept");
    hosts[0].hardware.memory_bytes = hosts[1].hardware.memory_bytes = 224 * GIB;
    assert_int_equal(accept_against_baseline(lose_network), EXIT_LIMIT_MISSED);
    assert_excluded("n[00000-00001]");
}

/* ---- x ---- */

FAULT_INJECTOR(change_x_on_the_first)
{
    (void)batch;
    record->x_digest += has_host(solve, 0);
}

static void another_x_than_the_stored_one_is_wrong_unless_a_library_may_explain_it(void **state)
{
    for (int on_blas = 0; on_blas < 2; on_blas++) {
        const char *words = on_blas ? "accept --backend blas" : "accept --backend native";
        make_up(1, 0, words);
        keep_as_baseline();
        struct host_verdict *host = make_up(1, 0, words);
        made_up.inject_fault = change_x_on_the_first;
        assert_int_equal(accept_against_baseline(NULL), EXIT_WRONG);
        assert_int_equal(host->status, on_blas ? HOST_SUSPECT : HOST_WRONG);
        assert_non_null(strstr(host->reason, "from that in the baseline"));
        forget_weeks(state);
    }
}

static void a_slow_host_does_not_hide_its_other_x(void **state)
{
    (void)state;
    make_up(1, 0, "accept --backend blas");
    keep_as_baseline();
    struct host_verdict *host = make_up(1, 0, "accept --backend blas");
    made_up.inject_fault = change_x_on_the_first;
    *made_up.gflops = 500;
    assert_int_equal(accept_against_baseline(NULL), EXIT_WRONG);
    assert_int_equal(host->status, HOST_SLOW);
    assert_verdict_says("; its x differs from that in the baseline");
    assert_verdict_says("not accepted: x differs on 1 rejected host; 1 host is slow\n");
    assert_null(strstr(verdict_text(), "gave no second x"));
}

static void an_x_of_another_class_is_not_compared(void **state)
{
    (void)state;
    a_week_later(1, 0, "accept");
    made_up_baseline.xs->x_class++;
    made_up.inject_fault = change_x_on_the_first;
    assert_int_equal(accept_against_baseline(NULL), EXIT_PASSED);
    assert_verdict_says("no host with the baseline, which has no x of this build and solve");
}

/* ---- Refusals ---- */

/* The back end is named, because auto means blas on POWER. */
static void a_week_after_native(const char *words)
{
    make_up(1, 0, "accept --backend native");
    assert_int_equal(keep_as_baseline(), EXIT_PASSED);
    make_up(1, 0, words);
}

static void what_cannot_be_compared_is_refused(void **state)
{
    const char *const cases[][2] = {
        {"accept -n 20000", "n00000 solved N=30000, which is repeated; leave out -n"},
        {"accept -b 100", "solved with NB=200"},
        {"accept --isa avx2", "solved with --isa auto, and would now solve with --isa avx2"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        a_week_later(2, 0, cases[i][0]);
        assert_refused(cases[i][1]);
        forget_weeks(state);
    }
    a_week_later(2, 0, "accept")[1].threads = 32;
    assert_refused("n00001 had 2 ranks and 64 threads in all, and now has 2 and 32");
    forget_weeks(state);
    strcpy(a_week_later(1, 0, "accept")->hardware.cpu_model, "Another CPU");
    assert_refused("no host that passed then is like these");
    forget_weeks(state);

    a_week_after_native("accept --backend blas");
    assert_refused("solved on native, and would now solve on blas");
    forget_weeks(state);
    a_week_after_native("accept --backend native");
    made_up.capacities->isa = ISA_AVX512;
    assert_refused("solved with the kernel avx2, and would now use avx512; give --kernel avx2");
}

/* ---- Without the system ---- */

static void hosts_only_solves_on_no_group(void **state)
{
    (void)state;
    make_up(4, 0, "accept --hosts-only --duration 1h");
    made_up.links[1] = 0.1;
    assert_int_equal(accept_made_up(), EXIT_PASSED);
    assert_int_equal(made_up.rounds, 1 + made_up.rounds_of[STAGE_HOST_BURN_IN]);
    assert_in_range(made_up.rounds_of[STAGE_HOST_BURN_IN], 34, 36);
    assert_int_equal(made_up.verdict.remark_count, 0);
    assert_verdict_says("# system: left out, as --hosts-only asks\n");
}

/* ---- Draining ---- */

static void only_rejected_hosts_with_plain_names_are_drained(void **state)
{
    (void)state;
    struct host_verdict *hosts = make_up(5, 0, "accept");
    strcpy(hosts[1].name, "ALL");
    strcpy(hosts[2].name, "a;b");
    for (int i = 0; i < 3; i++)
        reject(&hosts[i], HOST_WRONG, "two\nlines");
    hosts[3].status = HOST_SUSPECT;
    json_t *commands = drain_commands(&made_up.verdict);
    assert_int_equal(json_array_size(commands), 1);
    assert_string_equal(
        json_string_value(json_array_get(commands, 0)),
        "scontrol update NodeName='n00000' State=DRAIN Reason='shakedown: wrong: two\\x0alines'");
    json_decref(commands);
}

#define WEEKS_TEST(name) cmocka_unit_test_teardown(name, forget_weeks)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WEEKS_TEST(the_same_cluster_repeats_its_solves_and_passes),
        WEEKS_TEST(a_fleet_that_is_slow_alike_is_rejected),
        WEEKS_TEST(the_tolerance_holds_against_the_past),
        WEEKS_TEST(noisy_weeks_pass_and_slow_ones_do_not),
        WEEKS_TEST(a_new_or_repaired_host_is_judged_against_its_kind),
        WEEKS_TEST(one_host_renewed_at_another_size_does_not_set_that_of_its_kind),
        WEEKS_TEST(new_hosts_of_a_new_kind_get_a_caution),
        WEEKS_TEST(each_gpu_is_judged_against_its_past),
        WEEKS_TEST(a_system_that_fell_names_no_host),
        WEEKS_TEST(a_host_that_lost_hardware_is_degraded_and_left_out),
        WEEKS_TEST(a_few_hosts_that_lacked_hardware_then_are_degraded_but_not_a_whole_kind),
        WEEKS_TEST(a_job_with_less_memory_has_lost_nothing),
        WEEKS_TEST(fewer_gpus_are_lost_unless_the_job_was_given_fewer),
        WEEKS_TEST(bandwidths_are_judged_and_changes_told),
        WEEKS_TEST(a_network_that_is_slow_alike_drains_no_host),
        WEEKS_TEST(another_x_than_the_stored_one_is_wrong_unless_a_library_may_explain_it),
        WEEKS_TEST(a_slow_host_does_not_hide_its_other_x),
        WEEKS_TEST(an_x_of_another_class_is_not_compared),
        WEEKS_TEST(what_cannot_be_compared_is_refused),
        WEEKS_TEST(hosts_only_solves_on_no_group),
        WEEKS_TEST(only_rejected_hosts_with_plain_names_are_drained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
