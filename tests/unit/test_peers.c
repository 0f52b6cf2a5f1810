/* Grouping, and the median of each group. */
#include "base/peers.h"
#include "plan_support.h"

#include <math.h>

static void assert_ints_and_free(int *found, const int *expected, int count)
{
    assert_memory_equal(found, expected, (size_t)count * sizeof *found);
    free(found);
}

static void equal_keys_stay_in_their_order(void **state)
{
    (void)state;
    const char keys[][4] = {"b", "a", "b", "a", "c", "b"};
    assert_ints_and_free(peers_sorted(keys, sizeof *keys, 6, compare_strings),
                         (int[]){1, 3, 0, 2, 5, 4}, 6);
}

static void groups_are_split_by_key_and_numbered_by_first_item(void **state)
{
    (void)state;
    const char keys[][4] = {"b", "a", "b", "a", "b", "c"};
    assert_ints_and_free(peers_split(NULL, keys, sizeof *keys, 6, compare_strings),
                         (int[]){0, 1, 0, 1, 0, 5}, 6);
    assert_ints_and_free(
        peers_split((int[]){3, 3, 1, 3, 1, 1}, keys, sizeof *keys, 6, compare_strings),
        (int[]){0, 1, 2, 1, 2, 5}, 6);
}

static void the_largest_subgroup_is_the_earliest_of_equals(void **state)
{
    (void)state;
    assert_ints_and_free(peers_largest_subgroup(NULL, (int[]){0, 1, 2, 2, 1}, 5),
                         (int[]){1, 1, 1, 1, 1}, 5);
    assert_ints_and_free(peers_largest_subgroup((int[]){0, 0, 2, 0, 2}, (int[]){0, 1, 2, 1, 4}, 5),
                         (int[]){1, 1, 2, 1, 2}, 5);
}

static void the_rules_differ_only_for_an_even_count_above_two(void **state)
{
    (void)state;
    static const struct {
        double values[5];
        int count;
        double upper, mean_or_max;
    } cases[] = {{{NAN, 7, NAN, NAN, NAN}, 1, 7, 7},
                 {{9, NAN, 1, NAN, NAN}, 2, 9, 9},
                 {{9, 1, NAN, 2, NAN}, 3, 2, 2},
                 {{9, 1, NAN, 2, 4}, 4, 4, 3},
                 {{9, 1, 5, 2, 4}, 5, 4, 4}};
    for (int64_t i = 0; i < COUNT_OF(cases); i++) {
        struct peer_median *upper = peers_medians(NULL, cases[i].values, 5, MEDIAN_UPPER);
        struct peer_median *mean = peers_medians(NULL, cases[i].values, 5, MEDIAN_MEAN_OR_MAX);
        for (int item = 0; item < 5; item++) {
            assert_int_equal(upper[item].count, cases[i].count);
            assert_true(upper[item].value == cases[i].upper);
            assert_true(mean[item].value == cases[i].mean_or_max);
        }
        free(upper);
        free(mean);
    }
    struct peer_median none = peers_median((double[]){NAN}, 1, MEDIAN_UPPER);
    assert_true(none.count == 0 && isnan(none.value));
}

/* Item i is in group i % GROUPS, whose values are g, g + GROUPS, ..., g + 4 GROUPS. */
static void each_of_many_groups_has_its_own_median(void **state)
{
    (void)state;
    enum { GROUPS = 2000, COUNT = 5 * GROUPS };
    static char keys[COUNT][8];
    static double values[COUNT];
    for (int i = 0; i < COUNT; i++) {
        snprintf(keys[i], sizeof keys[i], "%d", i % GROUPS);
        values[i] = i;
    }
    int *groups = peers_split(NULL, keys, sizeof *keys, COUNT, compare_strings);
    struct peer_median *medians = peers_medians(groups, values, COUNT, MEDIAN_MEAN_OR_MAX);
    for (int i = 0; i < COUNT; i++)
        assert_true(medians[i].count == 5 && medians[i].value == i % GROUPS + 2 * GROUPS);
    free(medians);
    free(groups);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_keys_stay_in_their_order),
        cmocka_unit_test(groups_are_split_by_key_and_numbered_by_first_item),
        cmocka_unit_test(the_largest_subgroup_is_the_earliest_of_equals),
        cmocka_unit_test(the_rules_differ_only_for_an_even_count_above_two),
        cmocka_unit_test(each_of_many_groups_has_its_own_median)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
