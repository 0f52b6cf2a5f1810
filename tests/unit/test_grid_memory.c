/* grid_memory looks at nine ranks at most. Here it is compared with looking at them all. */
#include "job/launch.h"

#include <setjmp.h>
#include <stdarg.h>

#include <cmocka.h>

static void compare(const struct trial_spec *spec, int threads)
{
    int64_t most = 0;
    int64_t total = 0;
    for (int rank = 0; rank < spec->p * spec->q; rank++) {
        most = max64(most, trial_bytes(spec, rank, threads));
        total += trial_bytes(spec, rank, threads);
    }
    struct trial_memory memory = grid_memory(spec, threads);
    assert_int_equal((int64_t)memory.rank_bytes, most);
    assert_int_equal((int64_t)memory.total_bytes, total);
}

static void agrees_with_every_rank(void **state)
{
    (void)state;
    const int64_t sizes[] = {0, 1, 31, 32, 33, 63, 64, 95, 96, 1000, 4096, 100001};
    for (int64_t i = 0; i < COUNT_OF(sizes); i++)
        for (int grid = 0; grid < 5 * 5 * 2; grid++) {
            struct trial_spec spec = {
                .n = sizes[i],
                .nb = 32,
                .p = 1 + grid % 5,
                .q = 1 + grid / 5 % 5,
                .variant = {.mapping = grid < 25 ? MAP_ROW_MAJOR : MAP_COLUMN_MAJOR,
                            .depth = i % 3},
                .backend = i % 2 ? BACKEND_NATIVE : BACKEND_BLAS,
                .threshold = 16};
            compare(&spec, 1 + grid % 3);
        }
}

static int64_t bytes_for_one_share(int side)
{
    enum { NB = 384, BLOCKS_EACH = 37 };
    struct trial_spec spec = {.n = (int64_t)NB * BLOCKS_EACH * side,
                              .nb = NB,
                              .p = side,
                              .q = side,
                              .variant.depth = 1,
                              .backend = BACKEND_NATIVE};
    return trial_bytes(&spec, 0, 1);
}

static void a_share_needs_no_more_among_a_million_ranks(void **state)
{
    (void)state;
    assert_in_range(bytes_for_one_share(1000) - bytes_for_one_share(32), 0, 1 << 16);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(agrees_with_every_rank),
        cmocka_unit_test(a_share_needs_no_more_among_a_million_ranks)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
