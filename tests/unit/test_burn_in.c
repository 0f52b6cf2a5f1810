/* accept's burn-in and its error counters, on made-up clusters. */
#include "made_up_cluster.h"

/* All lose 2% of rate and clock after an hour, and host 2 loses a tenth and throttles. */
FAULT_INJECTOR(heat_up)
{
    double share = made_up.seconds < 3600 ? 1 : has_host(solve, 2) ? 0.9 : 0.98;
    record->gflops *= share;
    record->observed.clock.ghz = 3 * share;
    if (batch->stage == STAGE_HOST_BURN_IN) {
        record->rank_count = 1;
        record->ranks = allocate(1, sizeof *record->ranks);
        record->ranks->sensors = (struct sensor_record){
            .hosts = 1, .core_throttles = share < 0.95, .package_throttles = NAN};
    }
}

static void a_day_shows_drift_and_ends_in_time(void **state)
{
    (void)state;
    struct host_verdict *hosts = make_up(6, 0, "accept --duration 24h");
    made_up.inject_fault = heat_up;
    assert_int_equal(accept_made_up(), EXIT_LIMIT_MISSED);
    assert_between(made_up.verdict.burn_in_seconds, 86400 - 200, 86400);
    assert_excluded("n00002");
    assert_near(-hosts[0].score.rate_drift, 0.02);
    assert_verdict_says(
        "its rate fell by 10.0%; its clock fell by 10.0%; 3 new throttling events\n");
    assert_verdict_says("hosts -10.0% to -2.0%\n");
    assert_in_range(made_up.rounds_of[STAGE_SYSTEM_BURN_IN], 430, 432);
}

FAULT_INJECTOR(collapse_at_the_end)
{
    if (batch->stage == STAGE_HOST_BURN_IN && made_up.seconds > 3600 && has_host(solve, 2))
        record->gflops /= 2;
}

static void a_fall_with_no_time_for_retests_is_told(void **state)
{
    (void)state;
    make_up(4, 0, "accept --duration 1h");
    made_up.inject_fault = collapse_at_the_end;
    assert_int_equal(accept_made_up(), EXIT_PASSED);
    assert_verdict_says("ok      its last solve fell short, at 500.00 GFLOP/s\n");
}

FAULT_INJECTOR(count_gpu_errors)
{
    if (batch->stage != STAGE_HOST && batch->stage != STAGE_HOST_BURN_IN)
        return;
    record->rank_count = 3;
    record->ranks = allocate(3, sizeof *record->ranks);
    for (int i = 0; i < 2; i++) {
        struct gpu_record *gpu = &record->ranks[i].gpu;
        gpu->identity = made_up.verdict.gpus[2 * *solve->hosts + i].identity;
        gpu->readings[GPU_ECC_CORRECTED] = 40;
        gpu->readings[GPU_ECC_UNCORRECTED] = i == 1 && batch->round > 5;
        gpu->throttles = 0x4 | (i == 0 && batch->round == 4 ? 0x40 : 0); /* power cap; heat */
    }
    record->ranks[2] = record->ranks[0]; /* a shared GPU counts once */
}

static void a_gpus_counts_are_reported(void **state)
{
    (void)state;
    make_up(1, 2, "accept --duration 1h")->ranks = 3;
    made_up.inject_fault = count_gpu_errors;
    assert_int_equal(accept_made_up(), EXIT_WRONG);
    assert_verdict_says("wrong   its memory lost data; 1 new throttling event on GPU 0000:00:00.0; "
                        "1 new uncorrected memory error on GPU 0000:01:00.0\n");
    assert_verdict_says("2 GPUs: corrected memory errors +0, uncorrected +1, throttling +1\n");
}

/* All have old errors of both kinds. Host 1 corrects more; in round 6, host 2 fails to. */
FAULT_INJECTOR(count_memory_errors)
{
    (void)record;
    for (const int *host = solve->hosts; host < solve->hosts + solve->host_count; host++) {
        struct error_counts *errors = &made_up.verdict.hosts[*host].errors;
        errors_add_reading(errors, COUNTER_CORRECTED, 9 + (*host == 1 ? (double)batch->round : 0));
        errors_add_reading(errors, COUNTER_UNCORRECTED, 5 + (*host == 2 && batch->round >= 6));
    }
}

static void only_a_new_uncorrected_memory_error_rejects(void **state)
{
    /* Round 6 is the last of the shorter burn-in. */
    const char *const launches[] = {"accept --duration 450s", "accept --duration 1h"};
    for (int i = 0; i < COUNT_OF(launches); i++) {
        make_up(4, 0, launches[i]);
        made_up.inject_fault = count_memory_errors;
        assert_int_equal(accept_made_up(), EXIT_WRONG);
        assert_excluded("n00002");
        assert_verdict_says("wrong   its memory lost data; 1 new uncorrected memory error\n");
        assert_int_equal(made_up.verdict.system.hosts, 4 - i);
        forget_made_up(state);
    }
}

FAULT_INJECTOR(throttle_beside_the_gpus)
{
    (void)solve;
    record->rank_count = 1;
    record->ranks = allocate(1, sizeof *record->ranks);
    record->ranks->sensors =
        (struct sensor_record){.hosts = 1, .core_throttles = batch->stage == STAGE_GPU};
}

static void solves_at_once_count_a_throttle_once(void **state)
{
    (void)state;
    struct host_verdict *hosts = make_up(2, 4, "accept");
    made_up.inject_fault = throttle_beside_the_gpus;
    assert_int_equal(accept_made_up(), EXIT_PASSED);
    assert_near(hosts[1].errors.increase[COUNTER_THROTTLES], 1);
}

static void a_burn_in_with_no_time_for_a_solve_is_refused(void **state)
{
    make_up(2, 0, "accept --duration 99s");
    assert_int_equal(accept_made_up(), EXIT_REFUSED);
    assert_int_equal(made_up.rounds, 2);
    assert_verdict_says("--duration is too short");
    forget_made_up(state);

    make_up(2, 0, "accept --duration 150s");
    assert_int_equal(accept_made_up(), EXIT_PASSED);
    assert_verdict_says("remark: the burn-in had no solve on the whole system");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MADE_UP_TEST(a_day_shows_drift_and_ends_in_time),
        MADE_UP_TEST(a_fall_with_no_time_for_retests_is_told),
        MADE_UP_TEST(a_gpus_counts_are_reported),
        MADE_UP_TEST(only_a_new_uncorrected_memory_error_rejects),
        MADE_UP_TEST(solves_at_once_count_a_throttle_once),
        MADE_UP_TEST(a_burn_in_with_no_time_for_a_solve_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
