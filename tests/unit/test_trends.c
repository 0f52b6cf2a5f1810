/* A report of several launches: each host's trend, its falls, and what may be compared. */
#include "../../src/cmd/report/read/trends.h"
#include "plan_support.h"

#include "measures.h"
#include "occurrences.h"

#include <time.h>

/* ---- Made-up weeks ---- */

static uint64_t seed;

static double uniform(void)
{
    seed = seed * UINT64_C(6364136223846793005) + 1442695040888963407;
    return ((double)(seed >> 11) + 0.5) * 0x1p-53;
}

static double noisy(double value, double noise)
{
    double radius = sqrt(-2 * log(uniform()));
    return value * (1 + noise * radius * cos(2 * M_PI * uniform()));
}

/* What a host does in a week. */
struct host_week {
    double gflops; /* 0 if it is away */
    int n, threads;
    const char *status, *trial_status, *bios, *more; /* `more` goes into its trial */
};

typedef void story(int host, int week, struct host_week *is);

static struct memory_stream file;
static int launches;

/* In these records, ' stands for ". */
PRINTF_LIKE(2) static void record(const char *kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (!file.stream)
        memory_stream_open(&file);
    launches += strcmp(kind, "setup") == 0;
    fprintf(file.stream, "{'format':1,'kind':'%s','launch':'%d',", kind, launches);
    vfprintf(file.stream, format, arguments);
    fputs("}\n", file.stream);
    va_end(arguments);
}

/* Week 0 starts on 2026-01-05. */
static void begin(int week, int minute)
{
    char stamp[32];
    time_t seconds = 1767607200 + 604800 * (time_t)week + 60 * (time_t)minute;
    strftime(stamp, sizeof stamp, "%FT%TZ", gmtime(&seconds));
    record("setup", "'started':'%s'", stamp);
}

#define SOLVE "'n':%d,'nb':8,'p':1,'q':1,'threads':%d,'status':'%s','gflops':%.3f"

static void write_week(story *tell, int first, int end, int week, double noise, const char *kind)
{
    struct memory_stream hosts;
    bool accepted = true;
    memory_stream_open(&hosts);
    begin(week, first);
    for (int host = first; host < end; host++) {
        struct host_week is = {1000, 100, 4, "ok", "passed", "1.2", ""};
        tell(host, week, &is);
        if (is.gflops == 0)
            continue;
        accepted &= strcmp(is.status, "ok") == 0;
        record("doctor", "'host':'n%d','settings':{'bios':'%s'}", host, is.bios);
        record("trial", SOLVE ",'stage':'host','ranks':[{'host':'n%d'}]%s", is.n, is.threads,
               is.trial_status, noisy(is.gflops, noise), host, is.more);
        fprintf(hosts.stream, ",{'host':'n%d','status':'%s','gflops':%f}", host, is.status,
                is.gflops);
    }
    char *list = memory_stream_close(&hosts);
    record("verdict", "'accepted':%s,'%s':true,'hosts':[%s]", accepted ? "true" : "false", kind,
           list + (*list == ','));
    record("end", "'status':%d", accepted ? 0 : 3);
    free(list);
}

static void write_weeks(story *tell, int hosts, int weeks, double noise)
{
    seed = 1;
    for (int week = 0; week < weeks; week++)
        write_week(tell, 0, hosts, week, noise, "hosts_only");
}

static void write_check(story *tell, int host, int week, double noise)
{
    write_week(tell, host, host + 1, week, noise, "check");
}

/* A run on hosts `first` up to `end`. */
static void write_run(int first, int end, double gflops)
{
    struct text ranks = {""};
    for (int host = first; host < end; host++)
        text_append(&ranks, "%s{'host':'n%d'}", host > first ? "," : "", host);
    begin(0, launches);
    record("trial", "'n':9,'nb':1,'p':1,'q':%d,'status':'passed','gflops':%f,'ranks':[%s]",
           end - first, gflops, ranks.text);
    record("end", "'status':0");
}

/* ---- Their report ---- */

static char *text, *page;

static char *written(void (*write)(FILE *, const struct results *), const struct results *results)
{
    struct memory_stream memory;
    memory_stream_open(&memory);
    write(memory.stream, results);
    return memory_stream_close(&memory);
}

static int forget_report(void **state)
{
    (void)state;
    free(text), free(page);
    text = page = NULL;
    return 0;
}

static void report(void)
{
    struct results *results = results_new();
    struct text error;
    char *bytes = memory_stream_close(&file);
    for (char *quote = bytes; (quote = strchr(quote, '\''));)
        *quote = '"';
    FILE *stream = fmemopen(bytes, strlen(bytes), "r");
    if (!results_read(results, stream, "a", stderr, &error))
        fail_msg("%s", error.text);
    fclose(stream);
    free(bytes);
    results_summarise(results);
    forget_report(NULL);
    text = written(results_write_text, results);
    page = written(results_write_page, results);
    results_free(results);
    file.stream = NULL, launches = 0;
}

/* The rest of the first line that starts so, with single blanks. */
static struct text row(const char *start)
{
    struct text line = {""};
    const char *at = strstr(text, text_printf("\n%s ", start).text);
    assert_non_null(at);
    for (at += 1 + strlen(start); *at != '\n'; at++)
        if (*at != ' ' || at[1] != ' ')
            text_append(&line, "%c", *at);
    return line;
}

/* ---- How often a fall is found ---- */

/* A host that loses `step` in its last `runs_ago` runs, and `sink` evenly over all of them. */
struct history {
    int runs;
    double step;
    int runs_ago;
    double sink;
};

/* The percentage of such hosts, with 2% noise, whose fall is found among so many trends. The
 * manual's table is what this prints. */
static double falls_found(struct history host, int trends)
{
    enum { SERIES = 5000, MAX_RUNS = 52 };
    int found = 0, since = host.runs - host.runs_ago;
    for (int series = 0; series < SERIES; series++) {
        double rates[MAX_RUNS];
        for (int run = 0; run < host.runs; run++)
            rates[run] =
                noisy(1 - (run >= since ? host.step : 0) - host.sink * run / (host.runs - 1), 0.02);
        struct fall fall = find_fall(rates, host.runs, 0.02, trends);
        found += fall.is_found &&
                 (host.step <= 0 || (!fall.is_gradual && llabs(fall.since - since) <= 2));
    }
    print_message("%d runs, %g%% lost in the last %d and %g%% evenly, among %d hosts: %.2f%%\n",
                  host.runs, 100 * host.step, host.runs_ago, 100 * host.sink, trends,
                  100.0 * found / SERIES);
    return 100.0 * found / SERIES;
}

static void noise_is_no_fall_and_a_step_or_a_decline_is(void **state)
{
    (void)state;
    const struct {
        struct history host;
        double least, most; /* among 500 hosts */
    } cases[] = {
        {{52, 0, 0, 0}, 0, 0.1},      {{2, 0, 0, 0}, 0, 0.1},       {{52, -0.08, 26, 0}, 0, 0.1},
        {{52, 0.08, 48, 0}, 97, 100}, {{52, 0.08, 26, 0}, 97, 100}, {{52, 0.08, 4, 0}, 97, 100},
        {{52, 0.08, 2, 0}, 80, 100},  {{52, 0.08, 1, 0}, 45, 100},  {{52, 0.12, 1, 0}, 95, 100},
        {{2, 0.12, 1, 0}, 75, 100},   {{52, 0, 0, 0.08}, 97, 100},  {{52, 0, 0, 0.06}, 80, 100}};
    seed = 1;
    for (int i = 0; i < COUNT_OF(cases); i++) {
        assert_between(falls_found(cases[i].host, 50), cases[i].least, cases[i].most + 0.3);
        assert_between(falls_found(cases[i].host, 500), cases[i].least, cases[i].most);
    }
}

#define FALL(...) find_fall((double[]){__VA_ARGS__}, COUNT_OF(((double[]){__VA_ARGS__})), 0.01, 1)

static void an_accident_and_a_repaired_fall_are_none(void **state)
{
    (void)state;
    assert_false(FALL(100, 100, 50, 100, 100).is_found);
    assert_false(FALL(100, 100, 150, 100, 100).is_found);
    assert_false(FALL(100, 100, 100, 80, 80, 80, 100).is_found);
    assert_false(FALL(100, 100, 100, 100, 100, 100, 100, 98, 98, 98, 98, 98, 98, 98).is_found);
    assert_int_equal(FALL(100, 80).since, 1);
    assert_int_equal(FALL(100, 100, 80).since, 2);
    assert_int_equal(FALL(100, 100, 100, 70, 70, 70, 90, 90, 90).since, 3);
    assert_int_equal(FALL(90, 90, 90, 100, 100, 100, 90, 90, 90).since, 6);
    assert_true(FALL(100, 97, 94, 91, 88, 85, 82).is_gradual);
}

/* ---- Trends ---- */

static void healthy(int host, int week, struct host_week *is)
{
    (void)week;
    is->gflops += host;
}

static void two_fall(int host, int week, struct host_week *is)
{
    if (host == 7 && week >= 30)
        is->gflops = 920, is->bios = "1.4";
    if (host == 11 && week == 20)
        is->gflops = 0;
    if (host == 9)
        is->gflops -= 2.5 * week;
}

static void of_500_hosts_only_those_that_fell_are_listed(void **state)
{
    (void)state;
    write_weeks(two_fall, 500, 52, 0.02);
    report();
    has(text, 1, "Fell against their own earlier runs: n[7,9]\n");
    has(text, 0, "hosts fell by");
    has(row("n7").text, 1, " 2026-08-03 22 2026-12-28 the BIOS version was 1.2 and is 1.4");
    has(row("n9").text, 1, " 2026-01-05, gradually 52 2026-12-28 nothing that the files tell");
    has(row("n11").text, 1, " 100 51 ");
    has(page, 500, "<svg viewBox");
    assert_in_range(times(text, "\n"), 1, 400);
    assert_in_range(strlen(page), 1, 400000);
}

static void checks_at_their_own_times_make_one_trend_a_host(void **state)
{
    (void)state;
    seed = 1;
    for (int host = 0; host < 30; host++)
        for (int week = 0; week < 52; week++)
            write_check(two_fall, host, week, 0.02);
    report();
    has(text, 1, "Fell against their own earlier runs: n[7,9]\n");
    has(row("n10").text, 1, "."); /* its decimal point */
    has(row("n11").text, 2, ".");
    has(page, 30, "<svg viewBox");
    assert_in_range(times(text, "\n"), 1, 300);
}

static double fleet_loss;

static void all_fall(int host, int week, struct host_week *is)
{
    if (week >= 10)
        is->gflops *= 1 - fleet_loss - (host == 3 ? 0.2 : 0), is->bios = "2.0";
}

static void a_fleet_that_fell_alike_is_said_once(void **state)
{
    (void)state;
    static const struct {
        double loss;
        int weeks;
    } cases[] = {{0.12, 20}, {0.04, 11}};
    for (int i = 0; i < COUNT_OF(cases); i++) {
        fleet_loss = cases[i].loss;
        write_weeks(all_fall, 40, cases[i].weeks, 0.02);
        report();
        has(text, 2, "The median of 40 hosts fell by ");
        has(text, 1,
            "% since 2026-03-16 (N = 100, NB = 8, grid 1 x 1, 4 threads a rank). On 40 of them, "
            "the BIOS version was 1.2 and is 2.0.\n");
        has(page, 1, "<td class=long>the BIOS version was 1.2 and is 2.0</td>");
        has(row("n3").text, 1, "% 2026-03-16 ");
    }
}

static void one_falls_in_week_1(int host, int week, struct host_week *is)
{
    is->gflops = host == 0 && week > 0 ? 1000 * (1 - fleet_loss) : 1000;
}

static void two_runs_show_a_fall_of_a_tenth(void **state)
{
    (void)state;
    static const int sizes[] = {1, 2, 16, 500};
    for (int i = 0; i < COUNT_OF(sizes); i++)
        for (int weeks = 2; weeks <= 3; weeks++) {
            fleet_loss = 0.1;
            write_weeks(one_falls_in_week_1, sizes[i], weeks, 0.003);
            report();
            has(text, 1, "Fell against their own earlier runs: n0\n");
            has(row("n0").text, 1, "% 2026-01-12 ");
        }
    fleet_loss = 0.05; /* Two runs of one host cannot tell that from noise. */
    write_weeks(one_falls_in_week_1, 1, 2, 0);
    report();
    has(text, 0, "ell against");
}

static void eventful(int host, int week, struct host_week *is)
{
    (void)host;
    is->gflops = week == 2 ? 0 : week >= 5 ? 880 : 1000;
    if (week == 4)
        is->gflops = 5000, is->status = "wrong", is->trial_status = "failed";
}

static void time_orders_a_trend_which_shows_gaps_and_rejections(void **state)
{
    (void)state;
    static const int weeks[] = {5, 0, 7, 3, 1, 6, 4};
    for (int i = 0; i < COUNT_OF(weeks); i++)
        write_check(eventful, 0, weeks[i], 0);
    report();
    has(text, 1, " 88.0%  \u2587\u2587.\u2587x\u2583\u2583\u2583\n");
    has(row("n0").text, 1, " -12.0% 2026-02-09 3 2026-02-23 ");
}

static struct host_week later;

static void changed(int host, int week, struct host_week *is)
{
    (void)host;
    if (week >= 3)
        is->gflops = 500, is->n = later.n, is->threads = later.threads, is->more = later.more;
}

static void unlike_solves_are_neither_joined_nor_a_fall(void **state)
{
    (void)state;
    static const struct host_week unlike[] = {{.n = 50, 4, .more = ""},
                                              {.n = 100, 2, .more = ""},
                                              {.n = 100, 4, .more = ",'backend':'blas'"},
                                              {.n = 100, 4, .more = ",'ceiling':'avx'"},
                                              {.n = 100, 4, .more = ",'guard':true"}};
    for (int i = 0; i < COUNT_OF(unlike); i++) {
        later = unlike[i];
        write_weeks(changed, 3, 6, 0);
        report();
        has(text, 0, "ell against");
        has(text, 0, "hosts fell by");
        has(text, 1, "another setting: n[0-2]. Unlike solves are neither joined nor compared.");
        has(text, 6, "  \u2587\u2587\u2587...\n");
        has(text, 6, "  ...\u2587\u2587\u2587\n");
    }
    later = (struct host_week){.n = 100, 4, .more = ",'isa':'avx2'"};
    write_weeks(changed, 3, 6, 0);
    report();
    has(text, 1, "The median of 3 hosts fell by 50.0%.");
}

static void each_gpu_of_a_check_has_its_own_trend(void **state)
{
    (void)state;
    for (int week = 0; week < 4; week++) {
        begin(week, 0);
        record("trial", SOLVE ",'stage':'gpu','ranks':[{'host':'n1','gpu':{'pci':'A'}}]", 9, 1,
               "passed", 900.0);
        record("solves",
               SOLVE ",'stage':'gpu','count':2,'host_columns':['host','pci','gflops'],"
                     "'hosts':[['n1','B',%d],['n1','C',1100]]",
               9, 1, "passed", 0.0, week < 2 ? 1000 : 700);
    }
    report();
    has(row("n1, GPU B").text, 1, " -30.0% 2026-01-19 2 ");
    has(text, 1, "\nn1, GPU A ");
    has(text, 1, "\nn1, GPU C ");
    has(text, 0, "Unlike");
}

/* ---- One host and the system ---- */

static void one_hosts_score_is_never_set_against_a_systems(void **state)
{
    (void)state;
    write_run(0, 20, 1000);
    write_run(0, 1, 4000);
    write_run(20, 40, 500);
    write_run(1, 20, 900);
    write_run(0, 1, 2000);
    report();
    has(text, 1, "This is from a #1, the fastest on several hosts among 5 launches.");
    has(row("a #2").text, 0, "%");
    has(row("a #3").text, 1, " -50.0% 20 ");
    has(row("a #4").text, 1, " -10.0% 19 ");
    has(row("a #5").text, 1, " -50.0% 1 9 1 1x1");
    has(text, 1, "not compared with that of several, so changes are from a #1 or from a #2.");
    has(text, 1, "These scores are for different numbers of hosts or ranks.");
    const char *chart = strstr(page, "<figcaption>Score");
    *strstr(chart, "</figure>") = '\0';
    has(chart, 3, ">a #");
}

/* Its rate is 10 GFLOP/s for each rank. */
static void write_text(int ranks, const char *note)
{
    if (!file.stream)
        memory_stream_open(&file);
    fprintf(file.stream,
            "HPLinpack 2.3\n%s\nWR11C2R4 100000 8 1 %d %.2f %d.0\n"
            "||Ax-b||_oo/(N)= 0.01 ...... PASSED\n",
            note, ranks, linpack_flops(100000) / (1e10 * ranks), 10 * ranks);
}

static void text_is_compared_unless_it_shows_one_host_and_a_system(void **state)
{
    (void)state;
    write_text(1, "");
    write_text(8, "");
    report();
    has(row("a #2").text, 1, " +700.0% ");
    has(text, 1, "different numbers of hosts or ranks");

    write_text(2, "# launch: 1 host, 2 ranks x 1 thread");
    write_text(2, "# launch: 2 hosts, 2 ranks x 1 thread");
    report();
    has(row("a #2").text, 0, "%");

    begin(0, 0);
    record("trial", SOLVE ",'ranks':[{'host':'n1'}]", 9, 8, "passed", 100.0);
    record("end", "'status':0");
    write_text(8, "");
    write_text(64, "");
    report();
    has(row("a #2").text, 1, " -20.0% ");
    has(row("a #3").text, 1, " +700.0% 100000 8 1x64");
}

static void bad_in_week_1(int host, int week, struct host_week *is)
{
    is->status = host == 1 && week == 1 ? "degraded" : "ok";
}

static void a_check_speaks_only_for_its_host(void **state)
{
    (void)state;
    write_check(healthy, 1, 0, 0);
    report();
    assert_true(starts_with(text, "n1 passed its check\n"));
    has(text, 0, "ystem");
    has(text, 0, "Accepted");

    write_weeks(healthy, 3, 1, 0);
    write_check(bad_in_week_1, 1, 1, 0);
    write_check(bad_in_week_1, 2, 1, 0);
    report();
    assert_true(starts_with(text, "n1 did not pass its check\nRejected as degraded: n1\n"));
    has(text, 0, "absent");

    write_check(bad_in_week_1, 1, 1, 0);
    write_week(healthy, 2, 4, 2, 0, "hosts_only");
    report();
    assert_true(starts_with(text, "Accepted\n"));
    has(text, 1, "Rejected by their latest verdict: n1\n");

    write_check(bad_in_week_1, 1, 1, 0);
    write_check(bad_in_week_1, 2, 2, 0);
    report();
    assert_true(starts_with(text, "n1 did not pass its check\n"));

    write_weeks(healthy, 3, 1, 0);
    write_check(bad_in_week_1, 1, 1, 0);
    write_check(bad_in_week_1, 1, 2, 0);
    report();
    assert_true(starts_with(text, "Accepted\n  Tested             each host by itself\n"));
    has(text, 0, "latest verdict");
    has(text, 0, "none");
}

static void a_repaired_host_does_not_make_its_cluster_accepted(void **state)
{
    (void)state;
    for (int repaired = 1; repaired <= 2; repaired++) {
        begin(0, 0);
        record("verdict", "'accepted':false,'hosts':[{'host':'n1','status':'ok'}]");
        record("end", "'status':3");
        begin(1, 0);
        record("verdict",
               "'accepted':true,'hosts_only':true,'hosts':[{'host':'n1','status':'ok'}%s",
               repaired == 1 ? "]" : ",{'host':'n2','status':'ok'}],'missing_hosts':['a','b','c']");
        record("end", "'status':0");
        report();
        assert_true(starts_with(text, "Not accepted\n"));
        has(text, 1, "This is from a #1, the only acceptance of the cluster among 2 launches.");
    }

    write_weeks(healthy, 3, 1, 0);
    write_week(bad_in_week_1, 1, 2, 1, 0, "hosts_only");
    write_week(healthy, 2, 3, 2, 0, "hosts_only");
    report();
    assert_true(starts_with(text, "Not accepted\nRejected as degraded: n1\n"));

    write_weeks(healthy, 3, 1, 0);
    write_week(bad_in_week_1, 1, 2, 1, 0, "hosts_only");
    write_week(healthy, 1, 2, 2, 0, "hosts_only");
    report();
    assert_true(starts_with(text, "Accepted\n"));
    has(text, 1, "This is from a #1, ");
}

static void a_verdict_shows_what_its_baseline_showed(void **state)
{
    (void)state;
    begin(0, 0);
    record(
        "doctor",
        "'host':'n1','health':{'product':'R1','serial':'<S1>','gpus':[{'pci':'A','serial':'G1'}]},"
        "'findings':[{'code':'port_down','detail':'mlx5_0 is down'}]");
    record("doctor", "'host':'n2','health':{'serial':'S2'}");
    record("verdict",
           "'accepted':false,'baseline':'<old>.json','missing_hosts':['n4','n3'],"
           "'drain':['scontrol update NodeName=n1 Reason=<x>'],'system':{'baseline_gflops':1800},"
           "'hosts':[{'host':'n1','status':'degraded','gflops':900,'baseline_gflops':1000,"
           "'changes':'a new BIOS'},{'host':'n2','status':'ok','gflops':990}]");
    report();
    has(text, 1, "\nRejected as degraded: n1\nIn the baseline, but missing: n[3-4]\n");
    has(text, 1, "The baseline was <old>.json.");
    has(text, 1, "In the baseline    1.800 TFLOP/s");
    has(text, 1, " 1,000       -10.0%  degraded\n");
    has(text, 1, "\nscontrol update NodeName=n1 Reason=<x>\n");
    has(text, 1, "n1     mlx5_0 is down\nn1     since the baseline: a new BIOS\n");
    has(text, 1, "n1    degraded  R1, serial <S1>; GPU A has serial G1\n");
    has(text, 0, "S2");
    assert_int_equal(times(page, "<old>") + times(page, "<x>") + times(page, "<S1>"), 0);
}

static void repeats_are_like_trials_that_passed(void **state)
{
    (void)state;
    static const double rates[] = {90, 100, 120};
    begin(0, 0);
    for (int i = 0; i < COUNT_OF(rates); i++) {
        record("trial", SOLVE, 9, 1, "passed", rates[i]);
        record("trial", SOLVE, 10 + i, 1, "passed", 500.0);
    }
    record("trial", SOLVE, 9, 1, "failed", 900.0);
    report();
    has(text, 1,
        "median 100.0 GFLOP/s of 3 trials, from 90.00 to 120.0, spread 30.0%; 1 more did not "
        "count\n");
    has(text, 1, "spread");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(noise_is_no_fall_and_a_step_or_a_decline_is),
        cmocka_unit_test(an_accident_and_a_repaired_fall_are_none),
        cmocka_unit_test(of_500_hosts_only_those_that_fell_are_listed),
        cmocka_unit_test(checks_at_their_own_times_make_one_trend_a_host),
        cmocka_unit_test(a_fleet_that_fell_alike_is_said_once),
        cmocka_unit_test(two_runs_show_a_fall_of_a_tenth),
        cmocka_unit_test(time_orders_a_trend_which_shows_gaps_and_rejections),
        cmocka_unit_test(unlike_solves_are_neither_joined_nor_a_fall),
        cmocka_unit_test(each_gpu_of_a_check_has_its_own_trend),
        cmocka_unit_test(one_hosts_score_is_never_set_against_a_systems),
        cmocka_unit_test(text_is_compared_unless_it_shows_one_host_and_a_system),
        cmocka_unit_test(a_check_speaks_only_for_its_host),
        cmocka_unit_test(a_repaired_host_does_not_make_its_cluster_accepted),
        cmocka_unit_test(a_verdict_shows_what_its_baseline_showed),
        cmocka_unit_test(repeats_are_like_trials_that_passed),
    };
    return cmocka_run_group_tests(tests, NULL, forget_report);
}
