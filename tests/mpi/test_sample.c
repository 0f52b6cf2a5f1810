/* What a sample says of its update's pace. Each flop adds a second or more to the timer, beside
 * which the real time is nothing. */
#include "harness.h"

#include <math.h>

static struct {
    const struct backend *real;
    struct backend table;
    struct team *team;
    double seconds_per_flop;
} timed;

static void add_time_and_update(struct device *device, int slot, struct update update)
{
    int64_t flops = (2 * update.l21.rows + update.l11.rows) * update.l11.rows * update.a.columns;
    team_timer_add(timed.team, 0, PHASE_UPDATE,
                   clock_seconds() - timed.seconds_per_flop * (double)flops);
    timed.real->update(device, slot, update);
    while (!timed.real->offload && !timed.real->finished(device, slot))
        timed.real->help(device);
}

struct trial_case {
    int64_t steps;
    double slowness; /* of rank 1 */
    double pace;
};

static void sample_with_added_time(struct experiment *experiment, struct system *system)
{
    const struct trial_case *expected = experiment->context;
    timed.real = system->shape.backend;
    timed.table = *timed.real;
    timed.table.update = add_time_and_update;
    timed.team = system->team;
    timed.seconds_per_flop = world_rank() == 1 ? expected->slowness : 1;
    system->shape.backend = &timed.table;
    lu_close(system->lu);
    system->lu = lu_open(&system->shape, system->grid, system->team, system->device);

    struct sampling sampling = {.steps = expected->steps, .deadline = INFINITY};
    double seconds;
    experiment->holds =
        system_sample(system, &sampling, &seconds) &&
        (isnan(expected->pace) ? isnan(sampling.update_pace)
                               : fabs(sampling.update_pace / expected->pace - 1) < 0.02);
}

static void expect(struct trial_spec spec, struct trial_case expected)
{
    run_experiment((struct experiment){spec, 1, 1, cpu_widest_isa(), .body = sample_with_added_time,
                                       .context = &expected},
                   "the update's pace");
}

/* Seven blocks cannot be shared evenly. */
static void uneven_shares_of_blocks_are_no_part_of_the_pace(void **state)
{
    (void)state;
    expect(usual_spec(700, 100, 1, 1), (struct trial_case){0, 1, 1});
    expect(usual_spec(700, 100, 2, 3), (struct trial_case){0, 1, 1.0 / 6});
}

static void a_slow_rank_sets_the_pace(void **state)
{
    (void)state;
    expect(usual_spec(700, 20, 2, 3), (struct trial_case){0, 3, 3.0 / 6});
}

/* With look-ahead, some of the timed steps' work is done before they are timed. */
static void the_pace_of_a_few_steps_is_the_same_at_any_depth(void **state)
{
    (void)state;
    struct trial_spec spec = usual_spec(1000, 100, 1, 2);
    for (spec.variant.depth = 0; spec.variant.depth <= 3; spec.variant.depth++)
        for (spec.backend = BACKEND_NATIVE; spec.backend <= BACKEND_BLAS; spec.backend++)
            expect(spec, (struct trial_case){2, 1, 1.0 / 2});
}

static void the_pace_is_unknown_without_an_update_and_on_gpus(void **state)
{
    (void)state;
    expect(usual_spec(50, 100, 1, 2), (struct trial_case){0, 1, NAN});
    need_simulated_gpu();
    struct trial_spec spec = usual_spec(300, 50, 1, 2);
    spec.backend = BACKEND_CUDA;
    expect(spec, (struct trial_case){0, 1, NAN});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(uneven_shares_of_blocks_are_no_part_of_the_pace),
        cmocka_unit_test(a_slow_rank_sets_the_pace),
        cmocka_unit_test(the_pace_of_a_few_steps_is_the_same_at_any_depth),
        cmocka_unit_test(the_pace_is_unknown_without_an_update_and_on_gpus),
    };
    start_ranks();
    return finish_ranks(cmocka_run_group_tests(tests, NULL, NULL));
}
