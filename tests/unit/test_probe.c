/* The search for gaps, on made-up sources of time. */
#include "../../src/monitor/probe.h"
#include "measures.h"

static struct source {
    double reading_seconds, tick_seconds;
    int readings;
} source;

enum { INTERRUPTED_READING = 4 };
static const double interruption_seconds = 5e-6;

/* The linker takes this in place of the library's. */
double clock_seconds(void)
{
    double now = ++source.readings * source.reading_seconds;
    if (source.readings >= INTERRUPTED_READING)
        now += interruption_seconds;
    return floor(now / source.tick_seconds) * source.tick_seconds;
}

static struct interruptions gaps_with(double reading_seconds, double tick_seconds)
{
    struct interruptions gaps = {0};
    source = (struct source){reading_seconds, tick_seconds, 0};
    probe_gaps(&gaps);
    return gaps;
}

static void an_interruption_is_found_with_the_counters_of_x86_and_arm(void **state)
{
    (void)state;
    const double ticks_seconds[] = {1e-9, 1 / 25e6};
    for (int64_t i = 0; i < COUNT_OF(ticks_seconds); i++) {
        struct interruptions gaps = gaps_with(20e-9, ticks_seconds[i]);
        assert_near(gaps.count, 1);
        assert_between(gaps.lost_seconds, interruption_seconds - 1e-7, interruption_seconds + 1e-7);
    }
}

static void a_slow_or_coarse_source_tells_nothing(void **state)
{
    (void)state;
    assert_near(gaps_with(2e-6, 1e-9).watched_seconds, 0);
    assert_near(gaps_with(20e-9, 1e-3).watched_seconds, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_interruption_is_found_with_the_counters_of_x86_and_arm),
        cmocka_unit_test(a_slow_or_coarse_source_tells_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
