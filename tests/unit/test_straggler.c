/* The rank that holds the others back, in made-up solves. */
#include "output.h"
#include "plan_support.h"
#include "trial/straggler.h"

#include <math.h>

enum { MAX_RANKS = 4 };

/* The solve lasts as long as the busiest rank computes, and the others wait for the rest of it. */
static struct trial_record solve_of(int count, const double *gflop, const double *gflops)
{
    static struct rank_record ranks[MAX_RANKS];
    struct trial_record record = record_blank(&(struct trial_spec){0}, TRIAL_PASSED);
    record.rank_count = count;
    record.ranks = ranks;
    for (int i = 0; i < count; i++)
        record.seconds = fmax(record.seconds, gflop[i] / gflops[i]);
    for (int i = 0; i < count; i++) {
        double busy = gflop[i] / gflops[i];
        ranks[i] = (struct rank_record){
            .rank = i,
            .update_gflops = gflop[i] > 0 ? gflops[i] : NAN,
            .seconds = {[PHASE_UPDATE] = busy, [PHASE_WAIT] = record.seconds - busy}};
        snprintf(ranks[i].host, NAME_SIZE, "node%d", i);
    }
    return record;
}

static void finds_only_a_slow_rank_that_is_waited_for(void **state)
{
    (void)state;
    static const struct {
        int ranks;
        double gflop[MAX_RANKS], gflops[MAX_RANKS];
        int straggler, count;
    } cases[] = {
        {4, {900, 900, 900, 900}, {50, 49, 40, 51}, 2, 1},
        {2, {900, 900}, {30, 50}, 0, 1},
        {4, {900, 900, 900, 900}, {50, 50, 41, 40}, 3, 2}, /* half of them */
        {4, {900, 900, 900, 0}, {50, 30, 50, 50}, 1, 1},   /* one has no blocks */
        {4, {900, 900, 900, 900}, {50, 48, 47, 51}, -1, 0},
        {4, {1500, 900, 900, 500}, {50, 50, 50, 50}, -1, 0}, /* waited for, but as fast */
        {4, {900, 900, 900, 100}, {50, 50, 50, 25}, -1, 0},  /* slow, but idle */
        {4, {900, 900, 900, 900}, {50, 50, 50, 90}, -1, 0},  /* one is faster than the rest */
        {4, {1, 1, 1, 1}, {50, 50, 5, 50}, -1, 0},           /* too short to tell */
        {2, {0, 0}, {50, 50}, -1, 0},
        {1, {900}, {5}, -1, 0},
        {0, {0}, {0}, -1, 0}};
    for (int64_t i = 0; i < COUNT_OF(cases); i++) {
        struct trial_record record = solve_of(cases[i].ranks, cases[i].gflop, cases[i].gflops);
        struct straggler found = straggler_of(&record);
        if (found.rank != cases[i].straggler || found.count != cases[i].count)
            fail_msg("case %d: rank %d of %d", (int)i, found.rank, found.count);
    }
}

static void the_notes_name_it(void **state)
{
    (void)state;
    char text[4096];
    struct trial_record record = solve_of(2, (double[]){900, 900}, (double[]){50, 30});
    FILE *stream = fmemopen(text, sizeof text, "w");
    print_trial_notes(stream, &record);
    fclose(stream);
    assert_non_null(strstr(text,
                           "# rank 1 on node1 holds the others back: it updates at 30.0 GFLOP/s "
                           "against their 50.0, and waits 0.0 s against their 12.0\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(finds_only_a_slow_rank_that_is_waited_for),
                                       cmocka_unit_test(the_notes_name_it)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
