/* Which hosts and systems are slow, and what the verdict says of them, on made-up clusters. */
#include "base/order.h"
#include "made_up_speeds.h"

/* A solve's rate is multiplied by the share that its letter stands for. The last letter repeats. */
static struct {
    const char *hosts[2], *others, *system;
} scripts;

static double scripted_share(const char *script, int64_t solves)
{
    if (!script)
        return 1;
    char letter = script[min64(solves, (int64_t)strlen(script) - 1)];
    return letter == 'h' ? 0.5 : letter == 't' ? 0.9 : 1;
}

FAULT_INJECTOR(follow_scripts)
{
    const struct verdict *verdict = &made_up.verdict;
    int host = *solve->hosts;
    if (batch->stage == STAGE_SYSTEM || batch->stage == STAGE_SYSTEM_BURN_IN)
        record->gflops *=
            scripted_share(scripts.system, made_up.rounds_of[STAGE_SYSTEM] +
                                               made_up.rounds_of[STAGE_SYSTEM_BURN_IN] - 1);
    else if (batch->stage != STAGE_GROUP)
        record->gflops *= scripted_share(host < 2 ? scripts.hosts[host] : scripts.others,
                                         verdict->hosts[host].score.rates.count);
}

static struct host_verdict *make_up_scripted(int count, const char *words)
{
    forget_made_up(NULL);
    struct host_verdict *hosts = make_up(count, 0, words);
    memset(&scripts, 0, sizeof scripts);
    made_up.inject_fault = follow_scripts;
    return hosts;
}

static void assert_verdict_lacks(const char *part)
{
    if (strstr(verdict_text(), part))
        fail_msg("did not expect '%s' in\n%s", part, verdict_text());
}

static void assert_record_has(const char *part)
{
    char *line = whole_line(verdict_line(&made_up.verdict, json_object()));
    if (!strstr(line, part))
        fail_msg("expected '%s' in\n%s", part, line);
    free(line);
}

/* ---- A score ---- */

static void the_median_is_exact_at_first_and_close_ever_after(void **state)
{
    (void)state;
    enum { SOLVES = 20001 };
    static double rates[SOLVES];
    struct score score = score_blank();
    made_up.noise = 0.02;
    for (int count = 1; count <= SOLVES; count++) {
        rates[count - 1] = (happens(0.2) ? 500 : 1000) * made_up_noise() - 0.002 * count;
        score_add(&score, 1, rates[count - 1], NAN);
        if (count > 100 && count % 1000 != 1)
            continue;
        double median = median_of(rates, count), error = count <= HISTOGRAM_BINS ? 0 : 0.001;
        assert_between(score.median_gflops, (1 - error) * median, (1 + error) * median);
        assert_near(score.lowest_gflops, rates[0]);
    }
}

/* ---- Hosts ---- */

static void half_speed_in_12_of_19_solves_is_slow(void **state)
{
    (void)state;
    for (int count = 2; count <= 8; count += 6) {
        struct host_verdict *hosts = make_up_scripted(count, "accept --duration 1h");
        scripts.hosts[0] = ".hh.hh.hh.hh.hh.hh."; /* one of any three is good */
        assert_int_equal(accept_made_up(), EXIT_LIMIT_MISSED);
        assert_excluded("n00000");
        assert_near(hosts[0].score.gflops, 1000);
        assert_near(hosts[0].score.lowest_gflops, 500);
    }
    assert_verdict_says("8 n00000     500.00     50.0  slow    500.00 GFLOP/s is 50.0% below");
    assert_record_has("\"hosts\":[{\"host\":\"n00000\""); /* by its best recent rate */
    assert_record_has(
        "\"solves\":5,\"median_gflops\":500.0,\"lowest_gflops\":500.0,\"short_solves\":3");
}

static void half_speed_in_one_solve_of_five_is_slow(void **state)
{
    (void)state;
    make_up_scripted(8, "accept --duration 1h");
    scripts.hosts[1] = "....h....h....h.";
    assert_int_equal(accept_made_up(), EXIT_LIMIT_MISSED);
    assert_verdict_says("n00001    1000.00    100.0  slow    3 of its 15 solves fell short (median "
                        "1000.00 GFLOP/s, lowest 500.00)");
    assert_excluded("n00001");
}

static void one_dip_in_five_solves_is_a_caution_and_one_in_a_day_a_comment(void **state)
{
    (void)state;
    make_up_scripted(8, "accept --duration 850s");
    scripts.hosts[1] = "..h.";
    assert_int_equal(accept_made_up(), EXIT_PASSED);
    assert_verdict_says(
        "ok      1 of its 5 solves fell short (median 1000.00 GFLOP/s, lowest 500.00)");
    assert_verdict_says("# caution: 1 host fell short, though not enough to be rejected: n00001\n");
    assert_verdict_says("# solves of the hosts: 40, of which 1 short; median 1000.00 GFLOP/s; "
                        "lowest 500.00, on n00001\n"
                        "# solves of n00001: 5, of which 1 short; median 1000.00 GFLOP/s; lowest "
                        "500.00\n# solves of the system");

    make_up_scripted(8, "accept --duration 150s");
    scripts.hosts[1] = ".h";
    assert_int_equal(accept_made_up(), EXIT_PASSED);
    assert_verdict_says("# caution: 1 host fell short");

    make_up_scripted(8, "accept --duration 24h");
    scripts.hosts[1] = "..h.";
    assert_int_equal(accept_made_up(), EXIT_PASSED);
    assert_verdict_says("ok      1 of its 433 solves fell short");
    assert_verdict_lacks("caution");
}

static void of_two_hosts_with_the_same_median_neither_is_slow(void **state)
{
    (void)state;
    static const char *const pairs[][2] = {{"........ttt", "..........."},
                                           {"........hhh", ".h..h..h..."},
                                           {".h.h....hhh", "..h.hh.h..."}};
    for (int i = 0; i < COUNT_OF(pairs); i++) {
        struct host_verdict *hosts = make_up_scripted(2, "accept --duration 2050s");
        memcpy(scripts.hosts, pairs[i], sizeof scripts.hosts);
        assert_int_equal(accept_made_up(), EXIT_PASSED);
        assert_int_equal(hosts[0].score.rates.count, 11);
        assert_near(hosts[0].score.median_gflops, hosts[1].score.median_gflops);
    }
}

static void dips_of_all_hosts_at_once_count_only_against_a_floor(void **state)
{
    (void)state;
    for (int count = 2; count <= 5; count++) {
        struct host_verdict *hosts = make_up_scripted(count, "accept --duration 2h");
        scripts.hosts[0] = scripts.hosts[1] = scripts.others = "h.h..hhh...t.h";
        assert_int_equal(accept_made_up(), EXIT_PASSED);
        assert_int_equal(hosts[0].score.short_solves, 0);

        make_up_scripted(count, "accept --duration 2h --min-host-gflops 800");
        scripts.hosts[0] = scripts.hosts[1] = scripts.others = "..h.";
        assert_int_equal(accept_made_up(), EXIT_PASSED);
        assert_verdict_says("ok      1 of its 37 solves fell short");

        make_up_scripted(count, "accept --duration 2h --min-host-gflops 800");
        scripts.hosts[0] = scripts.hosts[1] = scripts.others = "..h..h..h..h..h..h..h..h..h..h.";
        assert_int_equal(accept_made_up(), EXIT_LIMIT_MISSED);
    }
}

static void a_host_that_turns_slow_late_is_found(void **state)
{
    (void)state;
    accept_with_noise(16, SHORT_SOLVES, SLOW_LATE, 1);
    assert_int_equal(made_up.verdict.hosts[ailing_host].status, HOST_SLOW);
    assert_verdict_says("(median of its last 15 solves of ");
    assert_between(made_up.seconds / 3600, 18, 19);
}

/* The others slow down together after it has left, and must not be held to its old rate. */
static void a_host_that_has_left_convicts_no_other(void **state)
{
    (void)state;
    for (int count = 2; count <= 3; count++) {
        struct host_verdict *hosts = make_up_scripted(count, "accept --duration 3h");
        scripts.hosts[1] = scripts.others = "...t";
        made_up.gflops[count - 1] = count == 3 ? 1100 : 1000;
        score_add(&hosts[0].score, 1000, 1000, NAN);
        reject(&hosts[0], HOST_WRONG, "wrong");
        assert_int_equal(accept_made_up(), EXIT_WRONG);
        assert_excluded("n00000");
    }
}

static void a_noisy_host_is_not_retested_against_a_rejected_peer(void **state)
{
    (void)state;
    make_up_scripted(2, "accept");
    scripts.hosts[0] = ".t.t.t.t";
    made_up.gflops[1] = 400;
    assert_int_equal(accept_made_up(), EXIT_LIMIT_MISSED);
    assert_int_equal(made_up.rounds_of[STAGE_HOST], TRIES);
}

static void the_tolerance_and_the_floor_draw_the_line(void **state)
{
    (void)state;
    static const struct {
        double tolerance, floor_gflops;
        const char *excluded;
    } cases[] = {{0.05, 0, "n00001"},   {0.07, 0, ""},   {0.02, 0, "n[00001-00002]"},
                 {0.10, 950, "n00001"}, {0.10, 930, ""}, {0.50, 1010, "n[00000-00008]"}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        make_up_scripted(9, "accept --duration 12h");
        made_up.verdict.criteria =
            (struct criteria){cases[i].tolerance, .min_host_gflops = cases[i].floor_gflops};
        made_up.noise = 0.02;
        made_up.gflops[1] = 940;
        made_up.gflops[2] = 970;
        accept_made_up();
        assert_excluded(cases[i].excluded);
    }
}

static void a_median_that_noise_may_have_put_below_the_floor_is_a_caution(void **state)
{
    (void)state;
    accept_with_noise(200, NO_BURN_IN, NEAR_FLOOR, 1);
    assert_int_equal(made_up.verdict.status, EXIT_PASSED);
    assert_verdict_says("), but that may be chance\n");
    assert_verdict_says(" fell short, though not enough to be rejected: n");
}

FAULT_INJECTOR(halve_a_gpu_at_times)
{
    if (batch->stage == STAGE_GPU && solve->gpu == 5 && made_up.rounds_of[STAGE_GPU] % 2 == 1)
        record->gflops /= 2;
}

static void a_gpu_is_judged_on_every_solve(void **state)
{
    (void)state;
    make_up(2, 4, "accept");
    made_up.inject_fault = halve_a_gpu_at_times;
    made_up.gflops[0] = 970;
    assert_int_equal(accept_made_up(), EXIT_LIMIT_MISSED);
    assert_verdict_says("slow    GPU 0000:01:00.0: 125.00 GFLOP/s is");
    assert_record_has(
        "\"solves\":5,\"median_gflops\":125.0,\"lowest_gflops\":125.0,\"short_solves\":3");
}

/* ---- The system ---- */

static void system_solves_far_below_the_floor_are_counted_and_judged(void **state)
{
    (void)state;
    make_up_scripted(4, "accept --duration 24h --min-gflops 3600");
    scripts.system = ".h..h.....h.h...h.........h.";
    assert_int_equal(accept_made_up(), EXIT_LIMIT_MISSED);
    assert_verdict_says("not accepted: 6 of the system's 432 solves fell below the floor of 3600 "
                        "(median 3680.00 GFLOP/s, lowest 1840.00)\n");
    assert_verdict_says(
        "# summary: 3.680 TFLOP/s on 4 hosts, at an efficiency of 92.0%; burn-in: 23 h 58 min\n");
    assert_record_has("\"lowest_gflops\":1840.0,\"short_solves\":6,\"host_count\":4");

    make_up_scripted(4, "accept --duration 1h --min-gflops 3600");
    scripts.system = "...h.";
    assert_int_equal(accept_made_up(), EXIT_PASSED);
    assert_verdict_says("# solves of the system: 18, of which 1 short; median 3680.00 GFLOP/s");
    assert_verdict_says("# caution: 1 of the system's 18 solves fell below the floor of 3600");
}

static void short_system_solves_are_not_forgotten_when_a_host_leaves(void **state)
{
    (void)state;
    make_up_scripted(8, "accept --duration 1h --min-gflops 6000");
    scripts.system = ".hh.";
    scripts.hosts[0] = "....h";
    assert_int_equal(accept_made_up(), EXIT_LIMIT_MISSED);
    assert_verdict_says("2 system solves fell below the floor before the last host left\n");
}

static void the_median_of_three_decides_a_system_in_doubt(void **state)
{
    (void)state;
    for (int fails = 0; fails < 2; fails++) {
        make_up_scripted(4, "accept --min-gflops 3600");
        scripts.system = fails ? "t.t" : "t..";
        assert_int_equal(accept_made_up(), fails ? EXIT_LIMIT_MISSED : EXIT_PASSED);
        assert_int_equal(made_up.rounds_of[STAGE_SYSTEM], 3);
    }
    assert_verdict_says(
        "the system's 3312.00 GFLOP/s is below the floor of 3600 (median of 3 solves)");
}

FAULT_INJECTOR(fade_the_system)
{
    (void)solve;
    if (batch->stage == STAGE_SYSTEM_BURN_IN && made_up.seconds > 22 * 3600)
        record->gflops *= 0.93;
}

static void a_noisy_system_just_above_its_floor_passes_unless_it_fades(void **state)
{
    (void)state;
    for (int run = 0; run < 8; run++) {
        make_up_scripted(3, "accept --duration 24h --min-gflops 2730"); /* 1% below its rate */
        made_up.noise = 0.02;
        made_up.seed = (uint64_t)run;
        made_up.inject_fault = run == 7 ? fade_the_system : NULL;
        assert_int_equal(accept_made_up(), run == 7 ? EXIT_LIMIT_MISSED : EXIT_PASSED);
    }
    assert_verdict_says("is below the floor of 2730 (median of its last 15 solves of ");
    assert_true(judged_efficiency(&made_up.verdict) * made_up.verdict.system.sum_median_gflops <
                2730);
}

static enum exit_status accept_at_28_percent(const char *words)
{
    make_up_scripted(4, words);
    for (int i = 0; i < 4; i++)
        made_up.links[i] = 0.28;
    return accept_made_up();
}

static void a_low_efficiency_is_a_caution_unless_it_has_a_floor(void **state)
{
    (void)state;
    assert_int_equal(accept_at_28_percent("accept --min-gflops 1000"), EXIT_PASSED);
    assert_verdict_says("# limits: --tolerance 5%, --min-gflops 1000; not given: "
                        "--min-host-gflops, --min-efficiency\n"
                        "# caution: the system reached only 28.0% of the sum of its hosts, and no "
                        "--min-efficiency was given\n# verdict: accepted\n");
    assert_record_has("\"cautions\":[\"the system reached only 28.0%");
    assert_record_has("\"min_efficiency\":null");

    assert_int_equal(accept_at_28_percent("accept --min-efficiency 25%"), EXIT_PASSED);
    assert_record_has("\"cautions\":[]");
    assert_record_has("\"min_efficiency\":0.25");

    assert_int_equal(accept_at_28_percent("accept --min-efficiency 70%"), EXIT_LIMIT_MISSED);
    assert_int_equal(made_up.rounds_of[STAGE_SYSTEM], 2);
    assert_verdict_says(
        "not accepted: the system's efficiency of 28.00% is below the floor of 70%\n");
    assert_excluded("");
}

static void a_good_last_solve_does_not_hide_a_low_efficiency(void **state)
{
    (void)state;
    make_up_scripted(4, "accept --duration 1h");
    scripts.system = "hhhhhhhhhhhhhhhh.";
    assert_int_equal(accept_made_up(), EXIT_PASSED);
    assert_verdict_says("# system: 3680.00 GFLOP/s");
    assert_verdict_says("# summary: 1.840 TFLOP/s on 4 hosts, at an efficiency of 46.0%;");
    assert_verdict_says("# caution: the system reached only 46.0% of the sum");
    json_t *record = verdict_json(&made_up.verdict), *system = json_object_get(record, "system");
    assert_near(json_number_value(json_object_get(system, "efficiency")), 0.92);
    assert_near(json_number_value(json_object_get(system, "judged_efficiency")), 0.46);
    json_decref(record);
}

/* ---- Remarks ---- */

static void like_findings_are_grouped_and_their_hosts_folded(void **state)
{
    (void)state;
    struct host_verdict *hosts = make_up(100, 0, "accept");
    for (int i = 17; i <= 24; i++)
        made_up.gflops[i] = 500;
    for (int i = 40; i <= 42; i++)
        hosts[i].hardware.cores = 62;
    reject(&hosts[3], HOST_WRONG, "self-test");
    assert_int_equal(accept_made_up(), EXIT_WRONG);
    assert_verdict_says("# remark: 3 hosts may have lost memory, cores or a GPU: n[00040-00042]\n");
    assert_verdict_says("# rejected as slow: n[00017-00024]\n# rejected as wrong: n00003\n");
}

static void a_fleet_in_two_groups_is_remarked(void **state)
{
    (void)state;
    for (int slower = 1; slower <= 18; slower += slower < 12 ? 11 : 6) {
        make_up_scripted(24, "accept --duration 3h");
        made_up.noise = 0.02;
        for (int i = 0; i < slower; i++)
            made_up.gflops[i] = 960;
        assert_int_equal(accept_made_up(), EXIT_PASSED);
        if (slower == 1) {
            assert_verdict_lacks("two groups");
            continue;
        }
        assert_verdict_says("# remark: 24 like hosts fall into two groups, ");
        assert_verdict_says(
            text_printf("GFLOP/s (n[00000-%05d]) and %d at", slower - 1, 24 - slower).text);
        assert_record_has("\"remarks\":[\"24 like hosts fall into two groups");
    }
}

static void a_core_is_named_if_it_is_slow_again_and_again(void **state)
{
    (void)state;
    struct host_verdict *hosts = make_up(3, 0, "accept --duration 1h");
    assert_int_equal(accept_made_up(), EXIT_PASSED);
    for (int solve = 0; solve < 19; solve++) {
        host_add_slow_core(&hosts[0], (struct slow_core){solve % 5 ? 17 : -1, 1.2, 3, 0});
        host_add_slow_core(&hosts[1], (struct slow_core){solve < 15 ? -1 : 4, 3, 3, 0.5});
        host_add_slow_core(&hosts[2], (struct slow_core){solve, 1.2, 3, 0});
    }
    assert_verdict_says("ok      its CPU 17 ran at 1.20 GHz, and the others at 3.00\n");
    assert_verdict_says("ok      its CPU 4 lost 50% of the time to other work\n");
    assert_verdict_says("# remark: 2 hosts had a slow core: n[00000-00001]\n");
}

static void noise_alone_gives_no_host_a_comment(void **state)
{
    (void)state;
    accept_with_noise(500, LONG_SOLVES, NONE, 1);
    for (int i = 0; i < 500; i++)
        assert_string_equal(host_comment(&made_up.verdict, &made_up.verdict.hosts[i]).text, "");
    assert_verdict_lacks("remark");
    assert_verdict_lacks("caution");
}

static void a_verdict_may_know_of_no_host(void **state)
{
    (void)state;
    made_up.verdict = verdict_blank(0, 0, (struct criteria){.tolerance = NAN});
    made_up.verdict.dead_launches = 2;
    judge_all(&made_up.verdict);
    assert_int_equal(made_up.verdict.status, EXIT_CUT_SHORT);
    assert_verdict_says("# verdict: not accepted: 2 launches died\n");
    assert_verdict_lacks("limits");
    assert_record_has("\"hosts\":[]");
}

/* ---- A few of the runs of `make judge-rates` ---- */

static void seeded_clusters_meet_the_targets(void **state)
{
    (void)state;
    static const int sizes[][2] = {{3, 40}, {16, 10}, {500, 1}};
    for (int i = 0; i < COUNT_OF(sizes); i++) {
        int hosts = sizes[i][0], runs = sizes[i][1];
        assert_int_equal(measure_speeds(hosts, LONG_SOLVES, NONE, runs, 1).misjudged, 0);
        for (enum schedule schedule = LONG_SOLVES; schedule <= SHORT_SOLVES; schedule++)
            for (enum ailment ailment = SLOW_BY_8; ailment <= ONE_IN_FIVE; ailment++) {
                struct speed_outcomes seen = measure_speeds(hosts, schedule, ailment, runs, 1);
                assert_int_equal(seen.named, runs);
                assert_int_equal(seen.misjudged, 0);
            }
    }
    assert_int_equal(measure_speeds(16, NO_BURN_IN, SLOW_BY_8, 20, 1).named, 20);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        MADE_UP_TEST(the_median_is_exact_at_first_and_close_ever_after),
        MADE_UP_TEST(half_speed_in_12_of_19_solves_is_slow),
        MADE_UP_TEST(half_speed_in_one_solve_of_five_is_slow),
        MADE_UP_TEST(one_dip_in_five_solves_is_a_caution_and_one_in_a_day_a_comment),
        MADE_UP_TEST(of_two_hosts_with_the_same_median_neither_is_slow),
        MADE_UP_TEST(dips_of_all_hosts_at_once_count_only_against_a_floor),
        MADE_UP_TEST(a_host_that_turns_slow_late_is_found),
        MADE_UP_TEST(a_host_that_has_left_convicts_no_other),
        MADE_UP_TEST(a_noisy_host_is_not_retested_against_a_rejected_peer),
        MADE_UP_TEST(the_tolerance_and_the_floor_draw_the_line),
        MADE_UP_TEST(a_median_that_noise_may_have_put_below_the_floor_is_a_caution),
        MADE_UP_TEST(a_gpu_is_judged_on_every_solve),
        MADE_UP_TEST(system_solves_far_below_the_floor_are_counted_and_judged),
        MADE_UP_TEST(short_system_solves_are_not_forgotten_when_a_host_leaves),
        MADE_UP_TEST(the_median_of_three_decides_a_system_in_doubt),
        MADE_UP_TEST(a_noisy_system_just_above_its_floor_passes_unless_it_fades),
        MADE_UP_TEST(a_low_efficiency_is_a_caution_unless_it_has_a_floor),
        MADE_UP_TEST(a_good_last_solve_does_not_hide_a_low_efficiency),
        MADE_UP_TEST(like_findings_are_grouped_and_their_hosts_folded),
        MADE_UP_TEST(a_fleet_in_two_groups_is_remarked),
        MADE_UP_TEST(a_core_is_named_if_it_is_slow_again_and_again),
        MADE_UP_TEST(noise_alone_gives_no_host_a_comment),
        MADE_UP_TEST(a_verdict_may_know_of_no_host),
        MADE_UP_TEST(seeded_clusters_meet_the_targets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
