#include "machine_support.h"

#define NAME "TEST_COMPONENTS"

/* What the variable holds once avx has been excluded, or the error. */
static const char *excluded(const char *before, const char *if_unset)
{
    static struct text error;
    unsetenv(NAME);
    if (before)
        setenv(NAME, before, true);
    if (!environment_exclude(NAME, if_unset, "avx", "--isa avx2", &error))
        return error.text;
    return getenv(NAME) ? getenv(NAME) : "unset";
}

static void an_exclusion_joins_the_users_or_the_sites(void **state)
{
    (void)state;
    assert_string_equal(excluded(NULL, ""), "^avx");
    assert_string_equal(excluded("", "^site"), "^avx");
    assert_string_equal(excluded("^", ""), "^avx");
    assert_string_equal(excluded(NULL, "^site"), "^site,avx");
    assert_string_equal(excluded("^avx2,x", "^site"), "^avx2,x,avx");
}

static void a_list_that_already_leaves_it_out_is_kept(void **state)
{
    (void)state;
    assert_string_equal(excluded("^a,avx", ""), "^a,avx");
    assert_string_equal(excluded("base,avx2", ""), "base,avx2");
    assert_string_equal(excluded(NULL, "^avx"), "unset");
}

static void a_list_that_asks_for_it_is_a_conflict(void **state)
{
    (void)state;
    assert_non_null(
        strstr(excluded("base,avx", ""), "--isa avx2 conflicts with " NAME "=base,avx"));
    assert_string_equal(getenv(NAME), "base,avx");
}

int main(void)
{
    const struct CMUnitTest tests[] = {TEST(an_exclusion_joins_the_users_or_the_sites),
                                       TEST(a_list_that_already_leaves_it_out_is_kept),
                                       TEST(a_list_that_asks_for_it_is_a_conflict)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
