/* Whom the watchdog blames, from made-up replies. */
#include "../../src/watchdog/internal.h"
#include "plan_support.h"

enum { LIMIT = 600, HOSTS = 10000, EACH = 4, RANKS = HOSTS * EACH };

static struct liveness_reply replies[RANKS];
static int hosts[RANKS];
static char names[HOSTS][HOST_NAME_SIZE];

static int all_reply(void **state)
{
    (void)state;
    for (int rank = 0; rank < RANKS; rank++) {
        replies[rank] = (struct liveness_reply){.given = true, .watched_quiet_seconds = 1};
        hosts[rank] = rank / EACH;
        snprintf(names[rank / EACH], HOST_NAME_SIZE, "n%d", rank / EACH);
    }
    return 0;
}

/* Returns the reply of their watcher. */
static struct liveness_reply *silence(int first, int count, double seconds)
{
    for (int i = 0; i < count; i++)
        replies[(first + i) % RANKS] = (struct liveness_reply){0};
    struct liveness_reply *watcher = &replies[(first + count) % RANKS];
    watcher->watched_quiet_seconds = seconds;
    return watcher;
}

static struct fault judged(void)
{
    return watchdog_judge(replies,
                          &(struct hosts){.ranks = RANKS, .of_rank = hosts, .names = names}, LIMIT);
}

static void names_every_host_of_a_run_across_rank_0(void **state)
{
    (void)state;
    silence(RANKS - 2, 7, LIMIT)->watched =
        (struct rank_status){.activity = ACTIVITY_FACTORISE, .step = 41};
    silence(401, 1, LIMIT - 5);
    struct fault fault = judged();
    assert_int_equal(fault.cause, FAULT_SILENT);
    assert_string_equal(fault.phase, "factorise");
    assert_int_equal(fault.step, 41);
    static const struct culprit expected[] = {
        {0, "n0"}, {4, "n1"}, {401, "n100"}, {RANKS - 2, "n9999"}};
    assert_int_equal(fault.culprit_count, COUNT_OF(expected));
    assert_memory_equal(fault.culprits, expected, sizeof expected);
}

static void spares_the_busy_and_those_that_came_back(void **state)
{
    (void)state;
    silence(100, 3, 5);
    replies[201].watched_quiet_seconds = LIMIT;
    assert_int_equal(judged().cause, FAULT_NONE);
    silence(300, 1, LIMIT);
    struct fault fault = judged();
    assert_int_equal(fault.culprit_count, 1);
    assert_int_equal(fault.culprits[0].rank, 300);
}

static void names_only_what_a_blocking_call_leaves_certain(void **state)
{
    (void)state;
    silence(8, 1, LIMIT)->watched.blocking = true;
    assert_int_equal(judged().culprits[0].rank, 8);
    silence(8, 4, LIMIT)->watched.blocking = true;
    assert_int_equal(judged().culprit_count, 1);
    assert_int_equal(judged().culprits[0].rank, -1);
    silence(8, 5, LIMIT)->watched.blocking = true;
    assert_int_equal(judged().cause, FAULT_SILENT);
    assert_int_equal(judged().culprit_count, 0);
}

static void counts_more_hosts_than_it_can_name(void **state)
{
    (void)state;
    silence(EACH, RANKS - EACH, LIMIT);
    struct fault fault = judged();
    assert_int_equal(fault.culprit_count, MAX_CULPRITS);
    assert_non_null(strstr(fault.detail.text, "on 9999 hosts"));
    assert_non_null(strstr(fault.detail.text, "lost their network"));
}

static void names_a_rank_that_has_stalled(void **state)
{
    (void)state;
    replies[13].own = (struct rank_status){.activity = ACTIVITY_CHECK, .step = -1, .stalled = true};
    struct fault fault = judged();
    assert_int_equal(fault.cause, FAULT_STALLED);
    assert_string_equal(fault.phase, "check");
    assert_int_equal(fault.culprit_count, 1);
    assert_string_equal(fault.culprits[0].host, "n3");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(names_every_host_of_a_run_across_rank_0, all_reply),
        cmocka_unit_test_setup(spares_the_busy_and_those_that_came_back, all_reply),
        cmocka_unit_test_setup(names_only_what_a_blocking_call_leaves_certain, all_reply),
        cmocka_unit_test_setup(counts_more_hosts_than_it_can_name, all_reply),
        cmocka_unit_test_setup(names_a_rank_that_has_stalled, all_reply)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
