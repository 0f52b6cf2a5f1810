/* The mixed-precision solver's x, against LAPACK's and the table of norms. */
#include "../../src/lu/solver.h"
#include "mxp_harness.h"

#include <math.h>

void dgesv_(const int *n, const int *right_sides, double *a, const int *lda, int *pivots, double *b,
            const int *ldb, int *info);

/* Every rank calls it. The caller frees x. */
static double *lapacks_solution(int n)
{
    double *x = allocate(n, sizeof *x);
    if (world_rank() == 0 && n > 0) {
        double *a = allocate((int64_t)n * n, sizeof *a);
        int *pivots = allocate(n, sizeof *pivots);
        uint64_t state = 100;
        for (int64_t k = 0; k < (int64_t)n * (n + 1); k++) {
            state = state * UINT64_C(6364136223846793005) + 1;
            *(k / n < n ? &a[k] : &x[k % n]) =
                0.5 - (double)state * 0x1p-64 + (k / n == k % n ? sqrt(n) / 2 : 0);
        }
        dgesv_(&n, &(int){1}, a, &n, pivots, x, &n, &(int){0});
        free(pivots);
        free(a);
    }
    comm_broadcast(x, n * (int64_t)sizeof *x, 0, MPI_COMM_WORLD);
    return x;
}

static void compare_with_lapack(struct experiment *experiment, struct system *system)
{
    const double *expected = experiment->context;
    struct lu_result result = system_solve(system, (struct lu_observer){0});
    struct trial_record record = verdict_on(experiment, system, result);
    struct axis columns = system->grid->at.columns;
    experiment->holds = record.status == TRIAL_PASSED && record.refinement.iterations <= 7;
    for (int64_t j = 0; j < local_index(columns, record.spec.n); j++)
        experiment->holds &=
            fabs(result.x[j] - expected[global_index(columns, j)]) <= 1e-8 * record.norms.x_inf;
}

/* Each case runs in FP32 on its CPU back end, and in the next of the other arithmetics. */
static void sweep_randomly(uint64_t seed, int count, struct span sizes, struct span blocks)
{
    struct trial_spec turn = {0};
    for (int i = 0; i < random_cases(count); i++) {
        int64_t n = between(&seed, sizes.begin, sizes.end - 1);
        struct experiment experiment =
            random_experiment(&seed, n, between(&seed, blocks.begin, blocks.end - 1));
        experiment.body = compare_with_lapack;
        experiment.context = lapacks_solution((int)n);
        experiment.spec.precision = PRECISION_FP32;
        require(has_precision(&experiment.spec, experiment.isa), "has FP32", &experiment.spec);
        run_experiment(experiment, "x is LAPACK's in fp32");

        while (!next_arithmetic(&turn))
            turn.backend = BACKEND_AUTO;
        experiment.spec.backend = turn.backend;
        experiment.spec.precision = turn.precision;
        experiment.isa = cpu_widest_isa();
        run_experiment(experiment, precision_names[turn.precision]);
        free(experiment.context);
    }
}

static void random_systems_of_odd_sizes(void **state)
{
    (void)state;
    sweep_randomly(1, 12, span(0, 3), span(1, 4));
    sweep_randomly(2, 40, span(3, 20), span(1, 25));
    sweep_randomly(3, 30, span(20, 150), span(1, 20));
    sweep_randomly(4, 30, span(60, 400), span(20, 200));
}

static void enough_rows_for_threaded_panels_and_column_blocks(void **state)
{
    (void)state;
    need_real_machine();
    sweep_randomly(5, 4, span(1000, 1700), span(16, 300));
}

static bool is_near(double found, double expected)
{
    return fabs(found - expected) <= 1e-6 * expected;
}

static void require_norms(const struct trial_spec *spec, const struct norms *expected)
{
    struct trial_record record = run_trial(spec, 1, cpu_widest_isa());
    const struct norms *found = &record.norms;
    require(record.status == TRIAL_PASSED && is_near(found->a_inf, expected->a_inf) &&
                is_near(found->a_one, expected->a_one) && is_near(found->x_inf, expected->x_inf) &&
                is_near(found->x_one, expected->x_one) && is_near(found->b_inf, expected->b_inf),
            precision_names[spec->precision], spec);
    /* Too small a first residual would mean that the update was not in this precision. */
    double ratio = record.refinement.first_residual / usual_first_residual(spec->precision);
    require(spec->n < 1000 || (ratio > 0.3 && ratio < 4), "the first residual is usual", spec);
    require(spec->n < 1000 || record.refinement.lu_gflops > record.gflops ||
                spec->backend == BACKEND_CUDA,
            "the clock covers more than the LU", spec);
    record_free(&record);
}

/* The largest systems run only with all the tests. */
static void the_norms_are_those_of_the_table(void **state)
{
    (void)state;
    static const int grids[][2] = {{1, 1}, {2, 3}, {3, 1}, {1, 4}, {3, 2}};
    int64_t largest = getenv("EMULATED") ? 257 : getenv("TEST_ALL_PATHS") ? INT64_MAX : 1000;
    FILE *table = fopen("tests/data/mxp-norms.tsv", "r");
    assert_non_null(table);
    int turn = 0;
    for (char line[256]; fgets(line, sizeof line, table);) {
        char *next;
        int64_t n = strtoll(line, &next, 10);
        struct norms expected = {0};
        double *in_order[] = {&expected.a_inf, &expected.a_one, &expected.x_inf, &expected.x_one,
                              &expected.b_inf};
        for (int i = 0; i < COUNT_OF(in_order); i++)
            *in_order[i] = strtod(next, &next);
        struct trial_spec spec = usual_spec(n, n < 1000 ? 17 : 128, 1, 1);
        spec.backend = BACKEND_AUTO;
        while (n > 0 && n <= largest && next_arithmetic(&spec)) {
            for (int i = 0; i < (n < 1000 ? 3 : 1); i++, turn++) {
                spec.p = grids[turn % COUNT_OF(grids)][0];
                spec.q = grids[turn % COUNT_OF(grids)][1];
                require_norms(&spec, &expected);
            }
        }
    }
    fclose(table);
    assert_true(turn >= 30);
}

static uint64_t digest_of(const struct trial_spec *spec, int threads, uint64_t *class)
{
    struct trial_record record = run_trial(spec, threads, cpu_widest_isa());
    require(record.status == TRIAL_PASSED, "passes", spec);
    *class = record.x_class;
    record_free(&record);
    return record.x_digest;
}

static void threads_and_routes_change_no_bit_of_x(void **state)
{
    (void)state;
    need_real_machine();
    uint64_t classes[PRECISION_COUNT] = {0};
    for (enum precision precision = PRECISION_FP64; precision <= PRECISION_BF16; precision++) {
        struct trial_spec spec = usual_spec(1203, 50, 2, 2);
        spec.precision = precision;
        if (!has_precision(&spec, cpu_widest_isa()))
            continue;
        uint64_t first = digest_of(&spec, 1, &classes[precision]), class;
        for (int threads = 2; threads <= 3 && is_mixed(precision); threads++) {
            spec.variant.depth = threads - 2;
            spec.variant.swap = threads - 2;
            spec.variant.mapping = threads - 2;
            require(digest_of(&spec, threads, &class) == first && class == classes[precision],
                    "x is the same", &spec);
        }
    }
    assert_int_not_equal(classes[PRECISION_FP64], classes[PRECISION_FP32]);
    assert_int_not_equal(classes[PRECISION_FP32], classes[PRECISION_BF16]);
}

static void digest_on_two_models(struct experiment *experiment, struct system *system)
{
    double *x = allocate(experiment->spec.n, sizeof *x);
    struct trial_record here = record_blank(&experiment->spec, TRIAL_PASSED), there = here;
    system_digest(system, x, &here);
    experiment->holds = system->cpu_signature == cpu_signature();
    system->cpu_signature++;
    system_digest(system, x, &there);
    experiment->holds &=
        (here.x_class != there.x_class) == (experiment->spec.precision == PRECISION_BF16);
    free(x);
}

static void only_in_bf16_is_x_not_compared_between_models_of_processor(void **state)
{
    (void)state;
    struct trial_spec spec = usual_spec(40, 16, 1, 2);
    for (spec.precision = PRECISION_FP32; spec.precision <= PRECISION_BF16; spec.precision++)
        if (has_precision(&spec, cpu_widest_isa()))
            run_experiment((struct experiment){.spec = spec,
                                               .isa = cpu_widest_isa(),
                                               .body = digest_on_two_models},
                           "the model of processor matters only in bf16");
}

static void the_threshold_is_the_target_up_to_the_limit_of_the_rules(void **state)
{
    (void)state;
    struct trial_spec spec = usual_spec(200, 16, 2, 2);
    spec.precision = PRECISION_FP32;
    const double thresholds[] = {0.02, 1e12, -1};
    for (int i = 0; i < COUNT_OF(thresholds); i++) {
        spec.threshold = thresholds[i];
        struct trial_record record = run_trial(&spec, 1, ISA_C);
        require(record.status == (spec.threshold > 0 ? TRIAL_PASSED : TRIAL_UNCHECKED) &&
                    record.refinement.iterations == (i == 0 ? 2 : 1),
                "it stops at the target", &spec);
        record_free(&record);
    }
}

static bool count_poll(void *polls)
{
    ++*(int64_t *)polls;
    return true;
}

static void factorise_one_block(struct experiment *experiment, struct system *system)
{
    int64_t polls = 0;
    comm_set_progress_hooks((struct progress_hooks){.advance = count_poll, .context = &polls});
    panel_lay_out(system->lu, 0, system->lu->panels);
    panel_getrf(system->lu, system->lu->panels, 1, false);
    lu_end();
    experiment->holds = polls >= experiment->spec.nb / 8;
}

/* Otherwise a large NB would hold up messages, leave a GPU idle, and look like a hang. */
static void the_leader_polls_while_it_factorises_a_diagonal_block(void **state)
{
    (void)state;
    struct trial_spec spec = usual_spec(200, 200, 1, 1);
    spec.precision = PRECISION_FP32;
    run_experiment((struct experiment){spec, 1, 1, ISA_C, .body = factorise_one_block}, "polls");
}

static void a_trial_needs_half_the_memory(void **state)
{
    (void)state;
    struct trial_spec spec = usual_spec(20000, 256, 2, 2);
    spec.precision = PRECISION_FP32;
    int64_t share = INT64_C(4) * 10000 * 10000;
    assert_in_range(trial_bytes(&spec, 0, 2), share, share + share / 10 + 100000000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_norms_are_those_of_the_table),
        cmocka_unit_test(random_systems_of_odd_sizes),
        cmocka_unit_test(enough_rows_for_threaded_panels_and_column_blocks),
        cmocka_unit_test(threads_and_routes_change_no_bit_of_x),
        cmocka_unit_test(only_in_bf16_is_x_not_compared_between_models_of_processor),
        cmocka_unit_test(the_threshold_is_the_target_up_to_the_limit_of_the_rules),
        cmocka_unit_test(the_leader_polls_while_it_factorises_a_diagonal_block),
        cmocka_unit_test(a_trial_needs_half_the_memory),
    };
    start_ranks();
    return finish_ranks(cmocka_run_group_tests(tests, NULL, NULL));
}
