/* The monitor's summaries, and their merging from cores to ranks to a trial. */
#include "../../src/monitor/counters.h"
#include "../../src/monitor/probe.h"
#include "../../src/monitor/statistics.h"
#include "measures.h"

/* ---- Series ---- */

static void a_timeline_covers_any_solve_in_few_points(void **state)
{
    (void)state;
    assert_int_equal(timeline_for(0).points, 1);
    for (int power = -20; power < 60; power++) {
        double seconds = pow(1.3, power);
        struct timeline timeline = timeline_for(seconds);
        assert_in_range(timeline.points, seconds < 1 ? 1 : SERIES_POINTS / 2, SERIES_POINTS);
        assert_between(timeline.points * timeline.step_seconds - seconds, 0, timeline.step_seconds);
    }
}

static void a_series_keeps_its_means_as_it_coarsens(void **state)
{
    (void)state;
    struct series series = {0};
    for (int second = 0; second < 1000; second++)
        if (second / 16 != 3)
            series_sample(&series, second, second);
    struct timeline timeline = timeline_for(1000);
    float means[SERIES_POINTS];
    series_read(&series, &timeline, means);
    assert_near(timeline.step_seconds, 16);
    assert_near(means[0], 7.5);
    assert_unknown(means[3]);
    assert_near(means[40], 647.5);
    assert_near(means[62], 995.5);
    assert_unknown(means[63]);
}

static void stretches_are_weighted_by_their_length(void **state)
{
    (void)state;
    struct series series = {0};
    series_cover(&series, 0, 1.25, 100);
    series_cover(&series, 1.25, 40, 200);
    struct timeline timeline = timeline_for(40);
    float means[SERIES_POINTS];
    series_read(&series, &timeline, means);
    assert_near(means[0], 100);
    assert_near(means[1], 175);
    assert_near(means[39], 200);
}

static void a_series_is_read_at_the_trials_spacing(void **state)
{
    (void)state;
    struct series series = {0};
    series_sample(&series, 0.1, 2);
    series_sample(&series, 0.9, 4);
    float means[SERIES_POINTS];
    struct timeline coarser = timeline_for(60), finer = timeline_for(0.95);
    series_read(&series, &coarser, means);
    assert_near(means[0], 3);
    assert_unknown(means[1]);

    series_sample(&series, 1.01, 8);
    series_read(&series, &finer, means);
    assert_near(means[6], 2);
    assert_near(means[57], 4);
    assert_unknown(means[63]);
}

/* ---- Clocks ---- */

static struct clock_record clock_of(const double *ghz, int count)
{
    static struct clock_samples samples;
    samples = (struct clock_samples){0};
    for (int i = 0; i < count; i++)
        clock_samples_add(&samples, i, ghz[i]);
    struct clock_record clock = {0};
    struct timeline timeline = timeline_for(40);
    clock_samples_read(&samples, &timeline, &clock);
    return clock;
}

static void the_clock_is_the_median_of_the_possible_samples(void **state)
{
    (void)state;
    assert_unknown(clock_of(NULL, 0).ghz);
    assert_near(clock_of((double[]){3.7, 1, 2.5}, 3).ghz, 2.5);
    struct clock_record clock = clock_of((double[]){3, NAN, 0, -2, 2, 8.5, INFINITY}, 7);
    assert_int_equal(clock.samples, 2);
    assert_near(clock.ghz, 2.5);
    assert_near(clock.series_ghz[4], 2);
}

static void the_lowest_clock_must_hold(void **state)
{
    (void)state;
    assert_near(clock_of((double[]){1, 3, 3, 1.5, 3, 3, 1}, 7).lowest_ghz, 3);
    assert_near(clock_of((double[]){3, 3, 3, 2, 2.2, 3, 3}, 7).lowest_ghz, 2.2);
}

static void timings_that_disagree_give_no_clock(void **state)
{
    (void)state;
    assert_near(agreed_ghz(15000, 4.99e-6, 5.01e-6), 3);
    assert_unknown(agreed_ghz(15000, 5e-6, 5.2e-6));
    assert_unknown(agreed_ghz(15000, 0, 0));
    assert_unknown(agreed_ghz(15000, -5e-6, -5e-6));
}

static void a_counter_is_read_against_its_own_time(void **state)
{
    (void)state;
    assert_near(count_rate((struct count){1e9, 1}, (struct count){2e9, 1.5}), 2e9);
    assert_unknown(count_rate((struct count){1e9, 1}, (struct count){1e9, 1}));
    assert_unknown(count_rate(counter_read(NO_COUNTER), counter_read(NO_COUNTER)));
}

static void only_some_processors_count_licences(void **state)
{
    (void)state;
    assert_true(counts_licences(0x50654));  /* Skylake-SP */
    assert_true(counts_licences(0x50657));  /* Cascade Lake */
    assert_true(counts_licences(0x606a6));  /* Ice Lake-SP */
    assert_false(counts_licences(0x406f1)); /* Broadwell-EP */
    assert_false(counts_licences(0x806f8)); /* Sapphire Rapids */
    assert_false(counts_licences(0x50f54)); /* Skylake's model in another family */
}

/* ---- Merging ---- */

/* Watched for 10 s, with two interruptions, of which the longer is three quarters of the loss. */
static struct observation core_with(int cpu, double ghz, double lost_seconds)
{
    struct observation seen = observation_blank();
    seen.cores = 1;
    seen.cost_share = 0.001 * cpu;
    seen.clock.method = CLOCK_BY_CYCLES;
    seen.clock.samples = 100;
    seen.clock.ghz = seen.clock.series_ghz[0] = seen.clock.series_lowest_ghz[0] = (float)ghz;
    seen.clock.lowest_ghz = ghz - 0.5;
    seen.clock.lowest_at = seen.jitter.worst_at = (struct cpu_location){cpu / 2, cpu};
    seen.jitter.off_cpu = (struct interruptions){0};
    interruptions_add(&seen.jitter.off_cpu, 4, 0.75 * lost_seconds);
    interruptions_add(&seen.jitter.off_cpu, 5, 0);
    interruptions_add(&seen.jitter.off_cpu, 1, 0.25 * lost_seconds);
    seen.jitter.worst_share = seen.jitter.off_cpu.share;
    seen.jitter.context_switches = seen.jitter.steal_seconds = 1;
    return seen;
}

static void the_slowest_and_the_most_disturbed_core_stay_in_view(void **state)
{
    (void)state;
    struct observation cores[] = {core_with(0, 3, 0), core_with(1, 2, 1), core_with(2, 4, 2)};
    cores[1].clock.method = CLOCK_BY_ADD_CHAIN;
    struct observation ranks[] = {observations_merge(cores, 2), observations_merge(cores + 2, 1)};
    struct observation all = observations_merge(ranks, 2);
    assert_near(observations_merge(cores, 3).clock.ghz, 3);
    assert_near(all.clock.ghz, (2.5 + 4) / 2);
    assert_int_equal(all.clock.method, CLOCK_BY_ADD_CHAIN);
    assert_int_equal(all.clock.samples, 300);
    assert_near(all.clock.lowest_ghz, 1.5);
    assert_int_equal(all.clock.lowest_at.cpu, 1);
    assert_near(all.clock.series_ghz[0], 3);
    assert_near(all.clock.series_lowest_ghz[0], 2);
    assert_unknown(all.clock.series_ghz[1]);

    assert_near(all.jitter.off_cpu.count, 4);
    assert_near(all.jitter.off_cpu.longest_seconds, 1.5);
    assert_near(all.jitter.off_cpu.share, 0.1);
    assert_near(all.jitter.worst_share, 0.2);
    assert_int_equal(all.jitter.worst_at.rank, 1);
    assert_int_equal(all.jitter.worst_at.cpu, 2);
    assert_near(all.jitter.context_switches, 3);
    assert_near(all.cost_share, 0.002);
}

static void a_core_that_knows_nothing_dilutes_nothing(void **state)
{
    (void)state;
    struct observation cores[] = {observation_blank(), core_with(1, 2, 1), observation_blank()};
    cores[0].cores = cores[2].cores = 1;
    struct observation all = observations_merge(cores, 3);
    assert_near(all.clock.ghz, 2);
    assert_near(all.clock.series_ghz[0], 2);
    assert_near(all.jitter.off_cpu.share, 0.1);
    assert_unknown(all.jitter.gaps.count);
    assert_unknown(all.jitter.steal_seconds);
    assert_unknown(all.clock.licence_shares[0]);
}

static void power_is_summed_only_if_every_host_has_it(void **state)
{
    (void)state;
    struct rank_record ranks[] = {{.sensors = {.hosts = 1, .watts = 300, .celsius = 70}},
                                  {.sensors = sensor_record_blank()},
                                  {.sensors = {.hosts = 1, .watts = 200, .celsius = NAN}}};
    assert_near(sensors_merge(ranks, 3).watts, 500);
    assert_unknown(sensors_merge(ranks + 1, 1).watts);
    ranks[2].sensors.watts = NAN;
    assert_unknown(sensors_merge(ranks, 3).watts);
    assert_near(sensors_merge(ranks, 3).celsius, 70);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_timeline_covers_any_solve_in_few_points),
        cmocka_unit_test(a_series_keeps_its_means_as_it_coarsens),
        cmocka_unit_test(stretches_are_weighted_by_their_length),
        cmocka_unit_test(a_series_is_read_at_the_trials_spacing),
        cmocka_unit_test(the_clock_is_the_median_of_the_possible_samples),
        cmocka_unit_test(the_lowest_clock_must_hold),
        cmocka_unit_test(timings_that_disagree_give_no_clock),
        cmocka_unit_test(a_counter_is_read_against_its_own_time),
        cmocka_unit_test(only_some_processors_count_licences),
        cmocka_unit_test(the_slowest_and_the_most_disturbed_core_stay_in_view),
        cmocka_unit_test(a_core_that_knows_nothing_dilutes_nothing),
        cmocka_unit_test(power_is_summed_only_if_every_host_has_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
