/* Writes the results of large made-up launches, and holds them to their limits: results_size CASE
 * leaves results.json in the current folder. doc/internals/results.md has the figures. */
#include "../unit/made_up_results.h"
#include "cmd/report/baseline.h"

#include <sys/resource.h>

enum { HOSTS = 10000, DAY_SECONDS = 86400, MAX_DAY_BYTES = 500000000 };

static double peak_megabytes(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return (double)usage.ru_maxrss * 1024 / 1e6;
}

static void line(void **state)
{
    (void)state;
    struct host_verdict *hosts = make_up(HOSTS, 0, "accept --json results.json --quiet");
    for (int i = 0; i < HOSTS; i++)
        hosts[i].ranks = 10;
    struct trial_record record = made_up_system_record(1000);
    open_made_up_launch();
    double before = peak_megabytes(), start = clock_seconds();
    write_made_up_repeats(&record, 0);
    double seconds = clock_seconds() - start, growth = peak_megabytes() - before;
    printf("# %d ranks: %.0f MB in %.1f s, with %.0f MB of memory\n", record.rank_count,
           (double)close_made_up_launch() / 1e6, seconds, growth);
    record_free(&record);
    assert_between(growth, 0, 10);
}

/* The hosts spread by 1%, and so do their solves. One in 1000 is slow, and as many dip. */
static void make_up_fleet(int count, const char *words)
{
    struct host_verdict *hosts =
        make_up(count, 0, text_printf("accept --json results.json %s", words).text);
    made_up.noise = 0.01;
    for (int i = 0; i < count; i++) {
        snprintf(hosts[i].name, sizeof hosts[i].name, "node%05d", i);
        made_up.gflops[i] = cpu_nominal_gflops(ISA_AVX2, 64) * made_up_noise();
        made_up.gflops[i] *= i % 1000 == 7 ? 0.8 : 1;
        made_up.dips[i].chance = i % 1000 == 8 ? 0.1 : 0;
        made_up.dips[i].share = 0.7;
    }
}

static void accept_day(void **state)
{
    (void)state;
    make_up_fleet(HOSTS, "--json-detail hosts --duration 24h");
    int64_t bytes = write_made_up_acceptance();
    printf("# accept: %d rounds on the hosts and %d on the system, %.0f MB\n",
           made_up.rounds_of[STAGE_HOST_BURN_IN], made_up.rounds_of[STAGE_SYSTEM_BURN_IN],
           (double)bytes / 1e6);
    assert_between(made_up.verdict.burn_in_seconds, 0.9 * DAY_SECONDS, DAY_SECONDS);
    assert_in_range(bytes, 1, MAX_DAY_BYTES);
}

/* With a row for every host in every trial, it would be too large. */
static void run_day(void **state)
{
    (void)state;
    const double trial_seconds = 60;
    make_up_fleet(HOSTS, "--json-detail hosts");
    struct trial_record record = made_up_system_record(trial_seconds);
    open_made_up_launch();
    write_made_up_repeats(&record, DAY_SECONDS);
    int64_t bytes = close_made_up_launch();
    printf("# run: %" PRId64 " trials of %.0f s, %.0f MB\n", made_up.rounds, trial_seconds,
           (double)bytes / 1e6);
    record_free(&record);
    assert_in_range(bytes, 1, MAX_DAY_BYTES);
}

/* ---- Launches that serve as baselines ---- */

enum { WEEKS = 52, WEEKLY_HOSTS = 500 };

/* Four ports on two adapters, and 16 memory modules. */
static void make_up_health(struct health *health)
{
    *health = (struct health){.parts = {.cores = 64, .memory_bytes = 256 * GIB},
                              .devices = {.port_count = 4, .card_count = 2},
                              .identity = {.module_source = MODULES_SMBIOS, .module_count = 16}};
    for (int i = 0; i < health->devices.port_count; i++)
        health->devices.ports[i] =
            (struct port){"mlx5_0:1", "0000:41:00.0", 1, PORT_INFINIBAND, PORT_UP, 200000, {0}};
    for (int i = 0; i < health->devices.card_count; i++)
        health->devices.cards[i] = (struct card){"0000:41:00.0", "15b3:101b", .lanes = 16,
                                                 .max_lanes = 16, .firmware = "20.39.1002"};
    for (int i = 0; i < DMI_FIELDS; i++)
        strcpy(health->identity.dmi[i], "made up");
    for (int i = 0; i < health->identity.module_count; i++)
        health->identity.modules[i] = (struct memory_module){"P0 CHANNEL A", "12345678", "made up",
                                                             "M393A2K43DB3", 16384,      3200};
}

static void make_up_launch(int week, int count, const char *words)
{
    static struct host_health health;
    make_up_health(&health.now);
    made_up_launch.health = &health;
    made_up_launch.baseline = week > 0 ? "results.json" : NULL;
    made_up_launch.started = 1900000000 + (int64_t)week * 7 * DAY_SECONDS;
    make_up_fleet(count, words);
    made_up.seed = ++made_up_launch.id;
}

static void print_rounds(void)
{
    printf("# the last launch: %d rounds on the hosts and %d on the system\n",
           made_up.rounds_of[STAGE_HOST], made_up.rounds_of[STAGE_SYSTEM]);
}

static void write_weeks(void **state, int weeks, const char *words)
{
    for (int week = 0; week < weeks; week++) {
        forget_made_up(state);
        make_up_launch(week, WEEKLY_HOSTS, words);
        write_made_up_acceptance();
    }
    print_rounds();
}

static void year(void **state)
{
    write_weeks(state, WEEKS, "--json-detail ranks");
}

static void year_of_hosts(void **state)
{
    write_weeks(state, WEEKS, "--json-detail hosts");
}

/* Each of a host's 64 cores has its clock and jitter, as in a real solve on the CPUs. */
static void week_of_cores(void **state)
{
    made_up_launch.has_cores = true;
    write_weeks(state, 1, "--json-detail ranks");
}

static void year_of_checks(void **state)
{
    made_up_launch.is_check = true;
    for (int i = 0; i < WEEKS * WEEKLY_HOSTS; i++) {
        forget_made_up(state);
        make_up_launch(i / WEEKLY_HOSTS, 1, "--hosts-only");
        snprintf(made_up.verdict.hosts->name, NAME_SIZE, "node%05d", i % WEEKLY_HOSTS);
        write_made_up_acceptance();
    }
}

/* Hosts that dip would have all hosts solve some 30 times. */
static void accept_once(void **state)
{
    (void)state;
    make_up_launch(0, HOSTS, "--json-detail ranks");
    memset(made_up.dips, 0, HOSTS * sizeof *made_up.dips);
    write_made_up_acceptance();
    print_rounds();
}

/* It reads the file that another case has left. */
static void baseline(void **state)
{
    (void)state;
    struct baseline past;
    struct text error;
    if (!baseline_read("results.json", &past, &error))
        fail_msg("%s", error.text);
    assert_true(past.host_count == HOSTS || past.host_count == WEEKLY_HOSTS);
    baseline_free(&past);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        MADE_UP_TEST(line),           MADE_UP_TEST(accept_day),    MADE_UP_TEST(run_day),
        MADE_UP_TEST(year),           MADE_UP_TEST(year_of_hosts), MADE_UP_TEST(week_of_cores),
        MADE_UP_TEST(year_of_checks), MADE_UP_TEST(accept_once),   cmocka_unit_test(baseline)};
    for (int i = 0; argc == 2 && i < COUNT_OF(tests); i++) {
        const struct CMUnitTest chosen[] = {tests[i]};
        if (strcmp(argv[1], tests[i].name) == 0)
            return cmocka_run_group_tests(chosen, NULL, NULL);
    }
    error_printf(stderr, "expected the name of a case");
    return 1;
}
