/* Launches of any size that exist only as numbers, and go through the real writers. `accept` runs
 * its own stages and sizes. Every figure has all its digits, and every host has sensors. */
#ifndef SHAKEDOWN_TESTS_MADE_UP_RESULTS_H
#define SHAKEDOWN_TESTS_MADE_UP_RESULTS_H

#include "../../src/cmd/accept/acceptance.h"
#include "../../src/cmd/doctor/results.h"
#include "made_up_cluster.h"

#include <inttypes.h>

static struct acceptance writer;

/* What sets a launch apart from the others in its file. */
static struct {
    uint64_t id;
    int64_t started;
    bool is_check, has_cores;
    char *baseline;
    const struct host_health *health; /* of every host, or NULL */
} made_up_launch = {.id = 0x0123456789abcdef, .started = 1900000000};

/* ---- Records ---- */

static inline double about(double value)
{
    return value * (0.995 + 0.01 * made_up_uniform());
}

static inline struct observation made_up_observation(int cores)
{
    struct interruptions lost = {about(900), 1234, about(0.1), about(0.002), about(1.2e-4)};
    struct observation seen = {
        .cores = cores,
        .clock =
            {.method = CLOCK_BY_CYCLES, 12345, about(2.95), about(2.8), {0, 17}, {NAN, NAN, NAN}},
        .jitter = {lost, lost, about(4e-4), {0, 17}, 321, 0},
        .cost_share = about(0.003),
        .sustained_peak_gflops = about(45.0 * cores)};
    for (int point = 0; point < SERIES_POINTS; point++)
        seen.clock.series_ghz[point] = seen.clock.series_lowest_ghz[point] = 2.9F;
    return seen;
}

static inline struct sensor_record made_up_sensors(int hosts)
{
    struct sensor_record sensors = {
        .hosts = hosts, about(712.0 * hosts), about(1e4), about(80), about(71)};
    for (int point = 0; point < SERIES_POINTS; point++)
        sensors.series_watts[point] = 712.0F * (float)hosts;
    return sensors;
}

static inline void make_up_rank(struct rank_record *rank, int index, int host, double seconds)
{
    const struct host_verdict *of = &made_up.verdict.hosts[host];
    *rank = (struct rank_record){.rank = index,
                                 .threads = of->threads / of->ranks,
                                 .cpus = "0-31",
                                 .kernel = "avx2",
                                 .shm = SHM_CMA,
                                 .peak_gflops = about(1.2 * made_up.gflops[host] / of->ranks),
                                 .update_gflops = about(made_up.gflops[host] / of->ranks)};
    memcpy(rank->host, of->name, sizeof rank->host);
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        rank->seconds[phase] = about(seconds * (phase == PHASE_UPDATE ? 0.88 : 0.02));
    for (int kind = 0; kind < TRAFFIC_COUNT; kind++)
        rank->sent[kind] = (struct traffic){123456, 123456789012};
    rank->observed = made_up_observation(rank->threads);
    if (index % of->ranks == 0)
        rank->sensors = made_up_sensors(1);
}

/* A trial that passed, and began now. */
static inline struct trial_record made_up_record(const struct solve *solve)
{
    const struct trial_spec *spec = &solve->spec;
    struct trial_record record = record_blank(spec, TRIAL_PASSED);
    int each = made_up.verdict.hosts->ranks;
    record.gflops = made_up_gflops(solve);
    record.peak_gflops = about(1.2 * record.gflops);
    record.seconds = 1e-9 * linpack_flops(spec->n) / record.gflops;
    record.started = made_up_launch.started + (int64_t)made_up.seconds;
    record.ended = record.started + (int64_t)record.seconds;
    record.generate_seconds = record.check_seconds = about(0.5);
    record.residual = 1.0 / 345;
    record.norms = (struct norms){about(1e4), about(1e4), about(10), about(1e5), about(0.5), 1e-9};
    record.isa = ISA_AVX2;
    record.shm = SHM_CMA;
    record.threads = made_up.verdict.hosts->threads / each;
    record.x_class = (uint64_t)(spec->n << 32 | spec->p << 16 | spec->q);
    record.x_digest = ~record.x_class;
    record.rank_count = spec->p * spec->q;
    record.ranks = allocate(record.rank_count, sizeof *record.ranks);
    for (int i = 0; i < record.rank_count; i++)
        make_up_rank(&record.ranks[i], i, solve->hosts[i / each], record.seconds);
    int cores = record.rank_count * record.threads;
    if (made_up_launch.has_cores && solve->host_count == 1)
        record.cores = allocate(cores, sizeof *record.cores);
    for (int i = 0; record.cores && i < cores; i++)
        record.cores[i] = made_up_observation(1);
    record.observed = made_up_observation(cores);
    record.sensors = made_up_sensors(solve->host_count);
    record.timeline = (struct timeline){.points = SERIES_POINTS, record.seconds / SERIES_POINTS};
    for (int point = 0; point < SERIES_POINTS; point++)
        record.timeline.gflops[point] = (float)about(record.gflops);
    return record;
}

/* ---- A launch ---- */

static inline void write_made_up_setup(void)
{
    const struct verdict *verdict = &made_up.verdict;
    struct host_record *hosts = allocate(verdict->host_count, sizeof *hosts);
    for (int i = 0; i < verdict->host_count; i++) {
        hosts[i] = (struct host_record){.summary = {.cpu_model = "AMD EPYC 7543 32-Core Processor",
                                                    .packages = 2,
                                                    .numa_nodes = 2,
                                                    .cores = 64,
                                                    .cpus = 128},
                                        .memory_bytes = 256 * GIB,
                                        .ranks = verdict->hosts[i].ranks};
        memcpy(hosts[i].name, verdict->hosts[i].name, NAME_SIZE);
    }
    char *baseline = made_up_launch.baseline;
    char *words[] = {"shakedown", baseline ? "accept" : NULL, "--baseline", baseline, NULL};
    made_up.verdict.baseline.file = text_printf("%s", baseline ? baseline : "");
    struct setup_record setup = {.started = made_up_launch.started,
                                 .command_line = words,
                                 .environment = (char *[]){NULL},
                                 .host_count = verdict->host_count,
                                 .hosts = hosts,
                                 .ceiling.isa = NO_CEILING};
    outputs_append_long(&writer.session.outputs, setup_line(&setup));
    free(hosts);
}

static inline void write_made_up_checks(void)
{
    int count = made_up.verdict.host_count;
    struct doctor_results results = {.complete = true, .host_count = count};
    results.hosts = allocate(count, sizeof *results.hosts);
    for (int i = 0; i < count; i++)
        memcpy(results.hosts[i].record.name, made_up.verdict.hosts[i].name, NAME_SIZE);
    for (struct host_results *host = results.hosts; host < results.hosts + count; host++) {
        host->use.threads = 64;
        host->health = made_up_launch.health;
        for (int setting = 0; host->health && setting < SETTING_COUNT; setting++)
            strcpy(host->settings.values[setting], "made up");
        for (int metric = 0; metric < HOST_METRICS; metric++)
            host->metrics[metric] = about(1000);
        for (int round = 0; round < LINK_ROUNDS; round++)
            host->links[round] = (struct link){round % count, false, about(2), about(24)};
        outputs_append(&writer.session.outputs, doctor_json_line(&results, host));
    }
    free(results.hosts);
}

/* Call it after make_up, whose words give --json and --json-detail. The text goes to "out". */
static inline void open_made_up_launch(void)
{
    struct outputs *outputs = &writer.session.outputs;
    const struct verdict *verdict = &made_up.verdict;
    static char id[17];
    snprintf(id, sizeof id, "%016" PRIx64, made_up_launch.id);
    writer = (struct acceptance){0};
    assert_true(outputs_open(
        outputs, id, (struct output_request){.device = OUTPUT_FILE, "out", made_up.options.json},
        &(struct text){""}));
    outputs->no_polling = true;
    outputs->clock = made_up_seconds;
    detail_open(outputs, &made_up.options, verdict->host_count,
                (int64_t)verdict->host_count * verdict->hosts->ranks);
    write_made_up_setup();
}

/* Returns the size of the results file. */
static inline int64_t close_made_up_launch(void)
{
    struct outputs *outputs = &writer.session.outputs;
    int64_t bytes = destination_bytes(&outputs->results);
    assert_int_equal(outputs_close(outputs, EXIT_PASSED), EXIT_PASSED);
    free(writer.progress.recorded);
    return bytes;
}

/* As batches.c does. Generation and the check take no time, so that a day has the most rounds. */
static inline bool write_made_up_round(void *context, const struct batch *batch)
{
    (void)context;
    struct outputs *outputs = &writer.session.outputs;
    const char *stage = stage_names[batch->stage];
    double seconds = 0;
    writer.verdict = made_up.verdict;
    progress_begin_round(&writer, batch->round, stage);
    made_up.rounds_of[batch->stage]++;
    for (struct solve *solve = batch->solves; solve < batch->solves + batch->count; solve++) {
        struct trial_record record = made_up_record(solve);
        if (made_up.inject_fault)
            made_up.inject_fault(batch, solve, &record);
        seconds = fmax(seconds, solve->wall_seconds = record.seconds);
        verdict_add_result(&made_up.verdict, batch->stage, solve, &record);
        solves_add(&writer.solves, outputs, &made_up.verdict, solve, batch->stage,
                   (struct trial_entry){&record, {1e9, 1e12, 0}, stage, batch->round});
        record_free(&record);
    }
    made_up.seconds += seconds;
    verdict_end_batch(&made_up.verdict, batch);
    solves_flush(&writer.solves, outputs);
    for (const struct solve *solve = batch->solves; solve < batch->solves + batch->count; solve++)
        if (solve->x.disputed)
            outputs_append(outputs, x_mismatch_json_line(&solve->x));
    return ++made_up.rounds < made_up.last_round;
}

/* A launch that reaches made_up.last_round gives no verdict. Returns the size of its file. */
static inline int64_t write_made_up_acceptance(void)
{
    open_made_up_launch();
    const struct sizes *sizes = size_made_up();
    writer.verdict = made_up.verdict;
    progress_begin_round(&writer, 0, "checks");
    write_made_up_checks();
    run_stages(&made_up.verdict, sizes, (struct cluster){write_made_up_round, made_up_seconds, 0});
    judge_all(&made_up.verdict);
    json_t *more = made_up_launch.is_check ? json_pack("{sb}", "check", true) : json_object();
    if (made_up.verdict.cut_short)
        json_decref(more);
    else
        outputs_append_long(&writer.session.outputs, verdict_line(&made_up.verdict, more));
    return close_made_up_launch();
}

/* A trial on all ranks, which takes about so long. */
static inline struct trial_record made_up_system_record(double seconds)
{
    int count = made_up.verdict.host_count, *hosts = allocate(count, sizeof *hosts);
    for (int i = 0; i < count; i++)
        hosts[i] = i;
    struct solve solve = {hosts, count, -1, .spec = spec_of_host(size_made_up(), 0)};
    solve.spec.p = made_up.verdict.hosts->ranks;
    solve.spec.q = count;
    solve.spec.n = (int64_t)cbrt(1.5e9 * seconds * made_up_gflops(&solve));
    struct trial_record record = made_up_record(&solve);
    free(hosts);
    return record;
}

/* As `run` does with --duration. Each repeat has a rate of its own. */
static inline void write_made_up_repeats(struct trial_record *record, double duration_seconds)
{
    const double gflops = record->gflops;
    do {
        record->gflops = gflops * made_up_noise();
        record->started = made_up_launch.started + (int64_t)made_up.seconds;
        record->ended = record->started + (int64_t)record->seconds;
        made_up.seconds += record->seconds;
        detail_append_trial(&writer.session.outputs,
                            (struct trial_entry){record, .memory = {1e9, 1e12, 0}});
        made_up.rounds++;
    } while (made_up.seconds < duration_seconds);
}

#endif
