#include "grid/matrix.h"
#include "trial.h"

#include "seeded.h"

static void the_first_entries_are_netlibs(void **state)
{
    (void)state;
    assert_true(random_entry(9, 0, 0) == -5.159944193766641e-05);
    assert_true(random_entry(9, 1, 0) == 0.38413122531282284);
    assert_true(random_entry(9, 2, 0) == 0.4436836675989427);
}

static void jumping_and_rounding_match_the_plain_definition(void **state)
{
    (void)state;
    enum { N = 400 };
    uint64_t plain = 100;
    for (int64_t k = 0; k < (int64_t)N * (N + 1); k++) {
        plain = plain * UINT64_C(6364136223846793005) + 1;
        assert_true(random_entry(N, k % N, k / N) == 0.5 - (double)plain * 0x1p-64);
    }
    const uint64_t ties[] = {UINT64_MAX,
                             (UINT64_C(1) << 63) + 1024,
                             (UINT64_C(1) << 63) + 3072,
                             (UINT64_C(1) << 63) + 1025,
                             (UINT64_C(1) << 62) + 512,
                             0};
    for (int64_t i = 0; i < COUNT_OF(ties); i++)
        assert_true(entry_value((struct jump){1, 0}, ties[i]) == 0.5 - (double)ties[i] * 0x1p-64);
}

static void positions_past_32_bits_do_not_wrap(void **state)
{
    (void)state;
    /* The same state, as the end of one column and the start of the next. */
    assert_true(random_entry(5000000, 5000000, 4000000) == random_entry(5000000, 0, 4000001));
    assert_true(random_entry(65536, 0, 65536) != random_entry(65536, 0, 0));
}

static int64_t bytes_of_rank_0(int64_t n, int side, int threads)
{
    struct trial_spec spec = {.n = n,
                              .nb = 256,
                              .p = side,
                              .q = side,
                              .variant.depth = 1,
                              .backend = BACKEND_NATIVE,
                              .threshold = 16};
    return trial_bytes(&spec, 0, threads);
}

static void a_rank_needs_little_more_than_its_share_on_any_grid(void **state)
{
    (void)state;
    const int64_t local = 102400, share = 8 * local * local;
    for (int side = 1; side <= 200; side += side < 4 ? 1 : 49)
        assert_in_range(bytes_of_rank_0(local * side, side, 32), share, share + share / 25);
    assert_in_range(bytes_of_rank_0(MAX_VALUE, 1, 1), 8 * MAX_VALUE * MAX_VALUE, INT64_C(1) << 60);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_entries_are_netlibs),
        cmocka_unit_test(jumping_and_rounding_match_the_plain_definition),
        cmocka_unit_test(positions_past_32_bits_do_not_wrap),
        cmocka_unit_test(a_rank_needs_little_more_than_its_share_on_any_grid),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
