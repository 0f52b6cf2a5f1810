/* The watch on real threads. Load only adds to what a thread loses, so each figure is held to a
 * lower bound, or to the kernel's own account of the same thread. */
#include "../../src/monitor/core.h"
#include "../../src/monitor/probe.h"
#include "made_up_placement.h"
#include "made_up_root.h"
#include "measures.h"
#include "monitor.h"

#include <linux/perf_event.h>
#include <unistd.h>

static const double piece_seconds = 300e-6, nap_seconds = 0.05;

/* Keeps the CPU for that long, and returns the time at which it began. */
static double work_for(double cpu_seconds)
{
    double start = clock_seconds(), until = thread_cpu_seconds() + cpu_seconds;
    while (thread_cpu_seconds() < until)
        continue;
    return start;
}

/* ---- One core ---- */

/* Counts nanoseconds, so it stands in for a processor's counter with a clock of exactly 1 GHz. */
static const struct event one_gigahertz = {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK};
static const struct event no_such_event = {PERF_TYPE_SOFTWARE, UINT32_MAX};

static struct core core;

/* Pieces of work that are all updates, or all something else, until there are enough samples. */
static struct observation watch(struct events events, bool updates, int max_pieces)
{
    enum { ENOUGH_SAMPLES = 9 };
    core_open(&core, &events, false);
    core_begin(&core);
    for (int piece = 0; piece < max_pieces && core.clock.count < ENOUGH_SAMPLES; piece++) {
        double start = work_for(piece_seconds), now = clock_seconds();
        core_visit(&core, now, updates ? now - start : 0);
    }
    core_end(&core);
    double seconds = clock_seconds() - core.began;
    struct timeline timeline = timeline_for(seconds);
    return core_read(&core, 0, &timeline, seconds);
}

static void need_counters(void)
{
    int counter = counter_open(one_gigahertz);
    if (counter == NO_COUNTER)
        skip();
    counter_close(counter);
}

static void a_cycle_counter_gives_the_clock_and_the_licences(void **state)
{
    (void)state;
    need_counters();
    const struct event never = {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY};
    struct events events = {one_gigahertz, true, {one_gigahertz, never, one_gigahertz}};
    struct clock_record clock = watch(events, true, 100000).clock;
    assert_int_equal(clock.method, CLOCK_BY_CYCLES);
    assert_between(clock.ghz, 0.98, 1.02);
    assert_between(clock.licence_shares[0], 0.49, 0.51);
    assert_near(clock.licence_shares[1], 0);
}

static void without_a_counter_that_counts_the_clock_is_estimated(void **state)
{
    (void)state;
#ifndef __x86_64__
    skip();
#endif
    const struct event useless[] = {no_such_event, {PERF_TYPE_SOFTWARE, PERF_COUNT_SW_DUMMY}};
    for (int64_t i = 0; i < COUNT_OF(useless); i++) {
        struct clock_record clock =
            watch((struct events){.cycles = useless[i]}, true, 100000).clock;
        assert_int_equal(clock.method, CLOCK_BY_ADD_CHAIN);
        assert_between(clock.ghz, 0.4, 7);
        assert_unknown(clock.licence_shares[0]);
    }
}

static void a_core_that_does_no_update_is_sampled_only_at_the_end(void **state)
{
    (void)state;
    struct observation seen = watch((struct events){.cycles = no_such_event}, false, 200);
    assert_in_range(seen.clock.samples, 0, 1);
    assert_unknown(seen.jitter.gaps.count);
}

/* ---- A team ---- */

enum { THREADS = 3, SLEEPER = 2, NAPS = 6 };

struct rehearsal {
    double inside[THREADS], around[THREADS]; /* CPU seconds, within the watch and all round it */
    struct trial_record trial;
    struct rank_record rank;
};

static void read_cpu_time(void *context, int thread)
{
    double *seconds = context;
    seconds[thread] = thread_cpu_seconds() - seconds[thread];
}

static void work_and_nap(void *team, int thread)
{
    for (int nap = 0; nap < NAPS; nap++) {
        if (thread == SLEEPER)
            usleep((useconds_t)(1e6 * nap_seconds));
        for (int piece = 0; piece < 100; piece++)
            team_timer_add(team, thread, PHASE_UPDATE, work_for(piece_seconds));
    }
}

static void rehearse(struct team *team, void *context)
{
    struct rehearsal *rehearsal = context;
    struct trial_record *trial = &rehearsal->trial;
    put("sys/class/hwmon/hwmon0/name", "k10temp");
    put("sys/class/hwmon/hwmon0/temp1_input", "50000");
    struct monitor *monitor = monitor_open(team, (struct monitor_request){0, root, false});
    team_parallel(team, THREADS, read_cpu_time, rehearsal->around);
    monitor_ready(monitor);
    monitor_start(monitor);
    double start = clock_seconds();
    put("sys/class/hwmon/hwmon0/temp1_input", "90000");
    team_parallel(team, THREADS, read_cpu_time, rehearsal->inside);
    team_parallel(team, THREADS, work_and_nap, team);
    team_parallel(team, THREADS, read_cpu_time, rehearsal->inside);
    put("sys/class/hwmon/hwmon0/temp1_input", "60000");
    trial->seconds = clock_seconds() - start;
    monitor_stop(monitor);
    team_parallel(team, THREADS, read_cpu_time, rehearsal->around);
    monitor_record(monitor, trial, &rehearsal->rank);
    monitor_close(monitor, trial, MPI_COMM_SELF);
}

static void each_thread_is_charged_with_the_time_that_it_lost(void **state)
{
    (void)state;
    need_real_machine();
    if (!thread_cpu_is_exact())
        skip();
    struct rehearsal rehearsal = {.trial = {.spec = {.n = 1000, .p = 1, .q = 1},
                                            .threads = THREADS,
                                            .rank_count = 1,
                                            .ranks = &rehearsal.rank}};
    struct placement placement = made_up_placement(THREADS, 1);
    team_run(&placement, rehearse, &rehearsal);
    placement_free(&placement);

    const struct trial_record *trial = &rehearsal.trial;
    for (int thread = 0; thread < THREADS; thread++) {
        const struct interruptions *lost = &trial->cores[thread].jitter.off_cpu;
        double slack = 0.03 * lost->watched_seconds;
        assert_between(lost->watched_seconds - lost->lost_seconds, rehearsal.inside[thread] - slack,
                       rehearsal.around[thread] + slack);
    }
    const struct interruptions *slept = &trial->cores[SLEEPER].jitter.off_cpu;
    assert_between(slept->count, NAPS, INFINITY);
    assert_between(slept->longest_seconds, 0.9 * nap_seconds, slept->lost_seconds);
    assert_between(slept->lost_seconds, 0.9 * NAPS * nap_seconds, slept->watched_seconds);
    assert_int_equal(trial->observed.cores, THREADS);
    assert_near(trial->sensors.celsius, 90);
    free(trial->cores);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cycle_counter_gives_the_clock_and_the_licences),
        cmocka_unit_test(without_a_counter_that_counts_the_clock_is_estimated),
        cmocka_unit_test(a_core_that_does_no_update_is_sampled_only_at_the_end),
        cmocka_unit_test(each_thread_is_charged_with_the_time_that_it_lost),
    };
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 1); /* no daemon */
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &(int){0});
    int failed = cmocka_run_group_tests(tests, make_empty_root, remove_root);
    MPI_Finalize();
    return failed;
}
