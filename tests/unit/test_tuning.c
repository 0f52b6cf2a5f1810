/* The search and its model, on made-up machines. */
#include "../../src/cmd/tune/comparison.h"
#include "job/launch.h"
#include "made_up_sampler.h"
#include "plan_support.h"

#include <unistd.h>

enum { SEEDS = 100 };

static struct options options;
static struct sweep sweep;
static struct processors processors;

/* It lasts until the next call. */
static struct space chosen_space(const char *words, int ranks)
{
    struct text error;
    options_free(&options);
    sweep_free(&sweep);
    assert_true(parse_words(words, &options, &error));
    struct sweep_machine machine = {
        .ranks = ranks, .processors = processors, .may_spare_ranks = true};
    assert_true(sweep_build(&options, &machine, &sweep, &error));
    return space_of(&options, &sweep, ranks);
}

/* The made-up machines have their own best NB, so a search on them starts from a fixed one. */
static struct space space_for(const char *words, int ranks)
{
    struct space space = chosen_space(words, ranks);
    int64_t n = space.start.n, nb = n < 8000 ? 192 : n < 20000 ? 256 : 384;
    bool may_take = options.blocks.count == 0 || list_has(options.blocks, nb);
    if (may_take && !sweep.source && space.start.backend != BACKEND_CUDA && n >= 4000)
        space.start.nb = nb;
    return space;
}

static struct tuning tune_on(struct made_up *machine, const struct space *space, double budget)
{
    struct sampler sampler = sampler_of(machine);
    struct tuning tuning = tune(space, &sampler, budget, NULL);
    assert_true(machine->now <= budget);
    assert_true(machine->largest_n <= space->start.n);
    return tuning;
}

/* ---- The space ---- */

/* How many other values each parameter has. */
static void assert_choices(const char *words, int ranks, const char *expected)
{
    struct space space = space_for(words, ranks);
    struct trial_spec specs[MAX_CHOICES];
    char found[PARAM_COUNT + 1] = "";
    for (enum parameter parameter = 0; parameter < PARAM_COUNT; parameter++)
        found[parameter] = (char)('0' + space_vary(&space, &space.start, parameter, specs));
    assert_string_equal(found, expected);
}

static void settings_without_effect_are_not_searched(void **state)
{
    (void)state;
    /* Grid, NB, PMAP, DEPTH, BCAST, SWAP, its threshold, NBMIN, RFACT, PFACT, NDIV. */
    assert_choices("tune -n 20000", 1, "04020004222");
    assert_choices("tune -n 20000", 2, "14020004222");
    assert_choices("tune -n 20000", 3, "14022004222");
    assert_choices("tune -n 20000", 16, "44125204222");
    assert_choices("tune -n 20000 -p 4", 4, "04020204222");
    assert_choices("tune -n 90000 --backend cuda", 1, "02020000000");
    assert_choices("tune -n 90000 --backend cuda", 2, "13030000000");
    assert_choices("tune -n 90000 --backend cuda --gpu-panel cusolver", 2, "03030000000");
    assert_choices("tune -n 90000 --backend cuda --gpu-panel host", 1, "04020004222");
    assert_choices("tune -n 90000 --backend cuda", 9, "23132200202");
    assert_choices("tune -n 90000 -b 512 --backend cuda --gpu-panel device", 1, "00020000202");
    assert_choices("tune -n 90000 -b 16 --backend cuda --gpu-panel device", 1, "00020000000");
    assert_choices("tune -n 100 -b 4", 1, "00020001020");
    assert_choices("tune -n 1", 1, "00000000000");
}

static void options_narrow_the_search(void **state)
{
    (void)state;
    assert_choices("tune -n 20000 -b 100,384,100 -p 2,1,2", 4, "11120004222");
    assert_int_equal(chosen_space("tune -n 20000 -b 100,256", 1).start.nb, 256);
    struct space space = space_for("tune -n 20000 -b 100,200 -q 1,2", 2);
    struct tuning tuning = tune_on(&(struct made_up){.panel_weight = 1}, &space, 3000);
    assert_int_equal(tuning.best.nb, 100);
    assert_int_equal(tuning.best.q, 1);
}

static bool is_tried(const struct space *space, int p, int q, int64_t nb)
{
    struct trial_spec specs[MAX_CHOICES];
    for (enum parameter parameter = PARAM_GRID; parameter <= PARAM_NB; parameter++)
        for (int i = space_vary(space, &space->start, parameter, specs) - 1; i >= 0; i--)
            if (specs[i].p == p && specs[i].q == q && (nb == 0 || specs[i].nb == nb))
                return true;
    return false;
}

static void the_search_starts_from_the_choice_for_the_machine(void **state)
{
    (void)state;
    processors = processors_of(ISA_AVX512, 80, 2, 256, 1009);
    struct space space = chosen_space("tune -n 12000000", 2018);
    processors = (struct processors){0};
    assert_true(space.start.p == 42 && space.start.q == 48 && space.start.nb == 512);
    assert_true(is_tried(&space, 48, 42, 512) && is_tried(&space, 2, 1009, 0));
    assert_true(is_tried(&space, 42, 48, 256) && is_tried(&space, 42, 48, 768));

    space = chosen_space("tune -n 200000", 17);
    assert_true(space.start.q == 17 && is_tried(&space, 4, 4, 0));
}

/* ---- The search ---- */

/* Best at NB = 256, DEPTH 0 and P = 2; the start is 13% slower. */
static double hilly(const struct trial_spec *spec)
{
    return (1 + 0.15 * pow(log2((double)spec->nb / 256), 2)) * (spec->p == 2 ? 1 : 1.04) *
           (1 + 0.03 * (double)spec->variant.depth);
}

static double best_seconds(const struct made_up *machine, struct trial_spec spec)
{
    spec.nb = 256;
    spec.p = 2;
    spec.q = 1;
    spec.variant.depth = 0;
    return solve_seconds(machine, &spec);
}

static void one_runs_time_finds_the_best_and_predicts_it(void **state)
{
    (void)state;
    struct space space = space_for("tune -n 20000", 2);
    int found = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct made_up machine = {
            hilly, 1, .noise = 0.005, .drift = 0.01, .hides_update_pace = seed % 2, .seed = seed};
        struct tuning tuning = tune_on(&machine, &space, solve_seconds(&machine, &space.start));
        double seconds = solve_seconds(&machine, &tuning.best);
        assert_int_equal(tuning.end, TUNING_DONE);
        assert_true(tuning.changed && fabs(tuning.prediction.seconds / seconds - 1) < 0.03);
        assert_true(fabs(1 + tuning.gain - solve_seconds(&machine, &space.start) / seconds) < 0.04);
        found += seconds < 1.02 * best_seconds(&machine, space.start);
    }
    assert_in_range(found, 90, SEEDS);
}

/* Wide blocks are slow in small systems, and yet the best in this one. */
static double wide_is_efficient(const struct trial_spec *spec)
{
    return 1 + 100 / (double)spec->nb;
}

static void small_samples_do_not_favour_small_blocks(void **state)
{
    (void)state;
    struct space space = space_for("tune -n 200000 -b 128,512", 2);
    for (int hides = 0; hides <= 1; hides++) {
        struct made_up machine = {wide_is_efficient, .panel_weight = 40,
                                  .hides_update_pace = hides};
        struct tuning tuning = tune_on(&machine, &space, 600);
        assert_int_equal(tuning.best.nb, 512);
        assert_true(fabs(tuning.prediction.seconds / solve_seconds(&machine, &tuning.best) - 1) <
                    0.01);

        struct trial_spec wide = tuning.best, narrow = space.start;
        wide.n = narrow.n = machine.largest_n;
        assert_true(solve_seconds(&machine, &wide) > solve_seconds(&machine, &narrow));
    }
}

static double narrow_is_efficient(const struct trial_spec *spec)
{
    return 1 + (double)spec->nb / 6000;
}

/* The last few panels are costly, and in a small system of wide blocks they are all there is. */
static void nor_do_they_favour_wide_blocks(void **state)
{
    (void)state;
    struct space space = space_for("tune -n 20000 -b 192,256,384,512", 2);
    int found = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct made_up machine = {narrow_is_efficient, 1, .noise = 0.01, .tail_weight = 4,
                                  .seed = seed};
        found += tune_on(&machine, &space, solve_seconds(&machine, &space.start)).best.nb == 192;
    }
    assert_in_range(found, 90, SEEDS);
}

static void noise_does_not_pick_the_winner(void **state)
{
    (void)state;
    struct space space = space_for("tune -n 40000", 16);
    static const double budgets[] = {300, 30000};
    for (int64_t i = 0; i < COUNT_OF(budgets); i++) {
        int changed = 0;
        for (uint64_t seed = 0; seed < SEEDS; seed++)
            changed += tune_on(&(struct made_up){.noise = 0.05, .drift = 0.1, .seed = seed}, &space,
                               budgets[i])
                           .changed;
        assert_in_range(changed, 0, 10);
    }
}

static void heavy_noise_still_lets_a_large_gain_through(void **state)
{
    (void)state;
    struct space space = space_for("tune -n 20000", 2);
    int gained = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct made_up machine = {hilly, 1, .noise = 0.04, .drift = 0.1, .seed = seed};
        struct tuning tuning = tune_on(&machine, &space, 600);
        double ratio =
            solve_seconds(&machine, &tuning.best) / solve_seconds(&machine, &space.start);
        assert_true(ratio <= 1);
        gained += ratio < 0.96;
    }
    assert_in_range(gained, 80, SEEDS);
}

static void stalls_do_not_spoil_the_prediction(void **state)
{
    (void)state;
    struct space space = space_for("tune -n 20000", 2);
    int close = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        struct made_up machine = {.panel_weight = 1,
                                  .noise = 0.08,
                                  .stall_percent = 20,
                                  .hides_update_pace = seed % 2,
                                  .seed = seed};
        struct tuning tuning = tune_on(&machine, &space, solve_seconds(&machine, &space.start));
        close += fabs(tuning.prediction.seconds / solve_seconds(&machine, &tuning.best) - 1) < 0.1;
    }
    assert_in_range(close, 85, SEEDS);
}

/* Five rounds of the start and of a finalist that has won before, and takes 1 s in each. */
static double gain_confirmed_by(const double start_seconds[5])
{
    struct comparison comparison = {.count = 2, .candidates[1].proven = true};
    for (int round = 0; round < 5; round++) {
        comparison.candidates[0].logs[round] = log(start_seconds[round]);
        comparison_end_round(&comparison);
    }
    assert_int_equal(comparison_winner(&comparison, true), 1);
    return comparison_confirmed_gain(&comparison, 1);
}

static void rounds_that_a_load_slowed_confirm_no_gain(void **state)
{
    (void)state;
    assert_true(fabs(gain_confirmed_by((double[]){1.05, 1.05, 1.05, 1.05, 1.05}) - 0.05) < 1e-9);
    assert_true(fabs(gain_confirmed_by((double[]){2.1, 2.1, 1.05, 2.1, 2.1}) - 0.05) < 1e-9);
    assert_true(gain_confirmed_by((double[]){2.1, 2.1, 0.99, 2.1, 2.1}) == 0);
    assert_true(gain_confirmed_by((double[]){1.05, 4.2, 1.05, 4.2, 1.05}) == 0);
}

static double deeper_gains_5_percent(const struct trial_spec *spec)
{
    return spec->variant.depth == 2 ? 1 : 1.05;
}

static double load_start_seconds;

static double load_that_hurts_shallow_most(const struct trial_spec *spec, double now)
{
    return now < load_start_seconds ? 1 : spec->variant.depth == 2 ? 1.2 : 2.1;
}

static void a_load_after_the_search_does_not_inflate_the_gain(void **state)
{
    (void)state;
    struct space space = space_for("tune -n 20000 -b 256 -p 1", 2);
    struct made_up idle = {.slowness = deeper_gains_5_percent};
    assert_true(fabs(tune_on(&idle, &space, 600).gain - 0.05) < 0.001);
    for (int percent = 50; percent < 100; percent++) {
        load_start_seconds = idle.now * percent / 100;
        struct made_up machine = {deeper_gains_5_percent, .load = load_that_hurts_shallow_most};
        struct tuning tuning = tune_on(&machine, &space, 600);
        assert_true(tuning.best.variant.depth == 2 && tuning.gain < 0.051);
    }
}

static void assert_outcome(double gain, const char *said, const char *unsaid)
{
    struct tuning tuning = {TUNING_DONE,     space_for("tune -n 20000", 2).start,
                            {60, 59, 61},    .compared = true,
                            .changed = true, .gain = gain};
    static char *argv[] = {"shakedown", NULL};
    char text[1024] = "";
    options.command_line = argv;
    FILE *stream = fmemopen(text, sizeof text, "w");
    print_tuning(stream, &tuning, &(struct launch){.ranks = 2}, &options, "HPL.dat");
    fclose(stream);
    assert_non_null(strstr(text, said));
    assert_null(strstr(text, unsaid));
}

static void a_change_has_a_gain_or_is_called_unconfirmed(void **state)
{
    (void)state;
    assert_outcome(0.05, ", 5.0% above the starting settings\n", "not confirmed");
    assert_outcome(0, "not confirmed", "above the starting settings");
}

static double nearly_flat(const struct trial_spec *spec)
{
    return spec->variant.depth == 1 ? 1.003 : 1;
}

static void the_start_wins_a_tie_and_the_search_then_ends_early(void **state)
{
    (void)state;
    struct space space = space_for("tune -n 4000", 4);
    struct made_up machine = {.slowness = nearly_flat};
    struct tuning tuning = tune_on(&machine, &space, 86400);
    assert_true(tuning.end == TUNING_DONE && !tuning.changed && machine.now < 100);
    assert_true(fabs(tuning.prediction.seconds / solve_seconds(&machine, &tuning.best) - 1) < 1e-9);
}

static double treacherous(const struct trial_spec *spec)
{
    return spec->nb == 192 ? 300 : 1;
}

static void every_budget_is_kept_and_a_small_one_is_refused_with_advice(void **state)
{
    (void)state;
    struct space space = space_for("tune -n 20000", 2);
    for (int doublings = 0; doublings < 24; doublings++) {
        double budget = ldexp(0.001, doublings);
        tune_on(&(struct made_up){treacherous, 1, .noise = 0.3}, &space, budget);
        struct tuning tuning = tune_on(&(struct made_up){hilly, .panel_weight = 1}, &space, budget);
        if (budget < 2 || budget > 10)
            assert_int_equal(tuning.end, budget < 2 ? TUNING_NO_TIME : TUNING_DONE);
        if (tuning.end == TUNING_NO_TIME && !isnan(tuning.needed_seconds))
            assert_int_equal(
                tune_on(&(struct made_up){hilly, .panel_weight = 1}, &space, tuning.needed_seconds)
                    .end,
                TUNING_DONE);
        assert_true(budget < 10 || budget > 30 || tuning.left_out[PARAM_NDIV]);
        assert_true(budget < 1000 || !tuning.left_out[PARAM_NDIV]);
    }
}

static void one_runs_time_will_do_for_a_small_system_whatever_the_latency(void **state)
{
    (void)state;
    static const char *const sizes[] = {"tune -n 4000", "tune -n 8000", "tune -n 20000"};
    for (int turn = 0; turn < 2 * COUNT_OF(sizes); turn++) {
        int i = turn / 2;
        struct space space = space_for(sizes[i], 2);
        for (int latency = 0; latency <= (i == 0 ? 1 : 8); latency++) {
            struct made_up machine = {hilly, 1, .column_latency_seconds = 1e-5 * latency,
                                      .hides_update_pace = turn % 2};
            struct tuning tuning = tune_on(&machine, &space, solve_seconds(&machine, &space.start));
            double seconds = solve_seconds(&machine, &tuning.best);
            assert_int_equal(tuning.end, TUNING_DONE);
            assert_true(i == 0 || tuning.compared);
            assert_true(fabs(tuning.prediction.seconds / seconds - 1) < 0.01);
        }
    }
}

static void a_stop_keeps_only_what_was_shown(void **state)
{
    (void)state;
    struct space space = space_for("tune -n 20000", 2);
    struct made_up whole = {hilly, 1, .noise = 0.01};
    tune_on(&whole, &space, 200);
    int ends[TUNING_REFUSED + 1] = {0}, changed = 0;
    for (int64_t samples = 1; samples < whole.samples; samples++) {
        struct made_up machine = {hilly, 1, .noise = 0.01, .stop_after = samples};
        struct tuning tuning = tune_on(&machine, &space, 200);
        assert_true(solve_seconds(&machine, &tuning.best) <= solve_seconds(&machine, &space.start));
        assert_int_equal(isnan(tuning.prediction.seconds) != 0, tuning.end == TUNING_NOTHING);
        ends[tuning.end]++;
        changed += tuning.changed;
    }
    assert_true(ends[TUNING_NOTHING] > 0 && changed > 0);
    assert_int_equal(ends[TUNING_NOTHING] + ends[TUNING_STOPPED], whole.samples - 1);
}

static void what_cannot_run_cannot_win(void **state)
{
    (void)state;
    struct space space = space_for("tune -n 20000 -b 384,256,512", 2);
    assert_int_equal(tune_on(&(struct made_up){hilly, .refused_nb = 256}, &space, 300).best.nb,
                     384);
    assert_int_equal(tune_on(&(struct made_up){.refused_nb = 384}, &space, 300).end,
                     TUNING_REFUSED);
    assert_int_equal(
        tune_on(&(struct made_up){wide_is_efficient, .max_nb = 384}, &space, 300).best.nb, 384);
}

static void without_times_nothing_is_predicted(void **state)
{
    (void)state;
    struct space space = space_for("tune -n 20000", 2);
    struct tuning tuning = tune_on(&(struct made_up){hilly, .tells_no_time = true}, &space, 300);
    assert_true(tuning.end == TUNING_DONE && !tuning.changed && isnan(tuning.prediction.seconds));
}

/* ---- A sweep's duration ---- */

static double estimate_over_truth(const char *words, int ranks, struct made_up machine,
                                  struct text *cause)
{
    space_for(words, ranks);
    double truth = 0;
    for (int64_t i = 0; i < sweep_count(&sweep); i++) {
        struct trial_spec spec = sweep_trial(&sweep, i);
        truth += 0.002 + 2 * generate_seconds(&spec) + solve_seconds(&machine, &spec);
    }
    struct sampler sampler = sampler_of(&machine);
    double seconds = sweep_seconds(&sweep, &sampler, 1, cause);
    assert_true(machine.now < 2.5);
    assert_true(machine.largest_n * machine.largest_n * 8 <= (int64_t)ranks << 27);
    return seconds / truth;
}

static void a_sweeps_duration_is_estimated_quickly_or_not_at_all(void **state)
{
    (void)state;
    static const char *const sweeps[] = {"-n 40000", "-n 0,10,500,3000 --repeat 9",
                                         "-n 9000,20000 -b 64,128 -p 1,2,1 -q 2,1,1",
                                         "-n 9000 -b 96,104,112,120,128,136,144,152,160"};
    struct text cause = {""};
    for (int64_t i = 0; i < COUNT_OF(sweeps); i++)
        assert_true(
            fabs(estimate_over_truth(sweeps[i], 2, (struct made_up){.panel_weight = 1}, &cause) -
                 1) < 0.1);
    assert_true(
        isnan(estimate_over_truth("-n 900 -b 9", 2, (struct made_up){.max_nb = 8}, &cause)));
    assert_true(
        isnan(estimate_over_truth("-n 900", 2, (struct made_up){.tells_no_time = true}, &cause)));
    for (int sample = 0; sample < 7; sample++) {
        struct made_up machine = {.panel_weight = 1,
                                  .stalled_n = llround(192 * pow(M_SQRT2, sample))};
        assert_true(fabs(estimate_over_truth("-n 40000", 2, machine, &cause) - 1) < 0.1);
    }
    struct made_up distant = {.panel_weight = 1, .column_latency_seconds = 3e-5};
    assert_true(fabs(estimate_over_truth("-n 40000", 2, distant, &cause) - 1) < 0.03);
    assert_string_equal(cause.text, "");
    assert_true(
        isnan(estimate_over_truth("-n 90000", 2, (struct made_up){.panel_weight = 99}, &cause)));
    assert_says(&cause, "say too little");
}

/* ---- HPL.dat ---- */

static void the_file_is_read_back_as_it_was_written(void **state)
{
    (void)state;
    char path[] = "/tmp/test_tuning.XXXXXX";
    close(mkstemp(path));
    uint64_t seed = 1;
    for (int i = 0; i < SEEDS; i++) {
        int64_t values[13];
        static const int64_t ranges[][2] = {{1, MAX_VALUE}, {1, 4096}, {1, 999}, {1, 999}, {0, 1},
                                            {0, 3},         {0, 5},    {0, 2},   {0, 2},   {2, 4},
                                            {1, 32},        {0, 2},    {0, 2048}};
        for (int64_t j = 0; j < COUNT_OF(values); j++)
            values[j] = between(&seed, ranges[j][0], ranges[j][1]);
        struct trial_spec spec = {values[0],
                                  values[1],
                                  (int)values[2],
                                  (int)values[3],
                                  {values[4], values[5], values[6], values[7], values[8], values[9],
                                   values[10], values[11], values[12]},
                                  .threshold = 16};
        FILE *stream = fopen(path, "w");
        hpl_dat_write(stream, &spec, "tune");
        fclose(stream);

        struct trial_spec read = space_for(path, 1).start;
        const struct variant *v = &read.variant;
        int64_t found[] = {read.n,   read.nb,      read.p,           read.q,   v->mapping,
                           v->depth, v->broadcast, v->rfact,         v->pfact, v->ndiv,
                           v->nbmin, v->swap,      v->swap_threshold};
        assert_memory_equal(found, values, sizeof values);
        assert_true(sweep_count(&sweep) == 1 && sweep.warning_count == 0 && read.threshold == 16 &&
                    sweep.device == OUTPUT_STDOUT);
    }
    unlink(path);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(settings_without_effect_are_not_searched),
        cmocka_unit_test(options_narrow_the_search),
        cmocka_unit_test(the_search_starts_from_the_choice_for_the_machine),
        cmocka_unit_test(one_runs_time_finds_the_best_and_predicts_it),
        cmocka_unit_test(small_samples_do_not_favour_small_blocks),
        cmocka_unit_test(nor_do_they_favour_wide_blocks),
        cmocka_unit_test(noise_does_not_pick_the_winner),
        cmocka_unit_test(heavy_noise_still_lets_a_large_gain_through),
        cmocka_unit_test(stalls_do_not_spoil_the_prediction),
        cmocka_unit_test(rounds_that_a_load_slowed_confirm_no_gain),
        cmocka_unit_test(a_load_after_the_search_does_not_inflate_the_gain),
        cmocka_unit_test(a_change_has_a_gain_or_is_called_unconfirmed),
        cmocka_unit_test(the_start_wins_a_tie_and_the_search_then_ends_early),
        cmocka_unit_test(every_budget_is_kept_and_a_small_one_is_refused_with_advice),
        cmocka_unit_test(one_runs_time_will_do_for_a_small_system_whatever_the_latency),
        cmocka_unit_test(a_stop_keeps_only_what_was_shown),
        cmocka_unit_test(what_cannot_run_cannot_win),
        cmocka_unit_test(without_times_nothing_is_predicted),
        cmocka_unit_test(a_sweeps_duration_is_estimated_quickly_or_not_at_all),
        cmocka_unit_test(the_file_is_read_back_as_it_was_written)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
