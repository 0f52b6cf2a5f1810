/* The settings that hold libc and MPI under a ceiling, and the order of a sweep's levels. */
#include "../../src/isa/hold.h"
#include "plan_support.h"

static struct text error;

#define NO_AVX512 "-AVX512F,-AVX512CD,-AVX512BW,-AVX512DQ,-AVX512VL"

static void assert_tunables(const char *users, enum isa ceiling, int minor, const char *expected)
{
    char *once = libc_tunables(users, ceiling, minor, &error);
    char *twice = libc_tunables(once, ceiling, minor, &error);
    assert_string_equal(once, expected);
    assert_string_equal(twice, expected); /* or the program would start again for ever */
    free(once);
    free(twice);
}

static void tunables_are_merged_with_the_users(void **state)
{
    (void)state;
    assert_tunables("", ISA_AVX2, 36, "glibc.cpu.hwcaps=" NO_AVX512);
    assert_tunables("glibc.cpu.hwcaps=-SSE4_2:a=1:glibc.cpu.hwcaps=-ERMS:b=2", ISA_AVX2, 36,
                    "a=1:b=2:glibc.cpu.hwcaps=-ERMS," NO_AVX512);
    assert_tunables("", ISA_SSE42, 36,
                    "glibc.cpu.hwcaps=" NO_AVX512
                    ",-AVX2,-FMA,-FMA4,-BMI1,-BMI2,-LZCNT,-MOVBE,-AVX,"
                    "-AVX_Fast_Unaligned_Load");
    assert_tunables("", ISA_AVX2, 28,
                    "glibc.tune.hwcaps=-AVX512F,-AVX512F_Usable,-AVX512CD,-AVX512CD_Usable,"
                    "-AVX512BW,-AVX512BW_Usable,-AVX512DQ,-AVX512DQ_Usable,-AVX512VL,"
                    "-AVX512VL_Usable");
}

/* The variable afterwards, or NULL if the user's value was a conflict. */
static const char *held(enum isa ceiling, enum mpi_maker maker, const char *name, const char *users)
{
    static const char *const names[] = {"OMPI_MCA_op", MPICH_WIDE_COPY, "I_MPI_SHM",
                                        "UCX_NT_BUFFER_TRANSFER_MIN"};
    for (int64_t i = 0; i < COUNT_OF(names); i++)
        unsetenv(names[i]);
    if (users)
        setenv(name, users, true);
    if (mpi_hold(ceiling, maker, &error))
        return getenv(name) ? getenv(name) : "";
    assert_says(&error, name);
    return NULL;
}

static void each_mpi_is_told_in_its_own_words(void **state)
{
    (void)state;
    assert_string_equal(held(ISA_AVX2, MADE_BY_OPEN_MPI, "OMPI_MCA_op", NULL), "^avx");
    assert_string_equal(held(ISA_AVX512, MADE_BY_OPEN_MPI, "OMPI_MCA_op", "avx"), "avx");
    assert_string_equal(held(ISA_AVX2, MADE_BY_MPICH, "OMPI_MCA_op", "avx"), "avx");
    assert_string_equal(held(ISA_AVX2, MADE_BY_MPICH, MPICH_WIDE_COPY, NULL), "0");
    assert_string_equal(held(ISA_AVX2, MADE_BY_MPICH, MPICH_WIDE_COPY, "No"), "No");
    assert_null(held(ISA_AVX2, MADE_BY_MPICH, MPICH_WIDE_COPY, "1"));
    assert_string_equal(held(ISA_SSE42, MADE_BY_OTHERS, "UCX_NT_BUFFER_TRANSFER_MIN", NULL), "inf");
    assert_string_equal(held(ISA_AVX, MADE_BY_OTHERS, "UCX_NT_BUFFER_TRANSFER_MIN", "0"), "0");

    assert_string_equal(held(ISA_AVX, MADE_BY_INTEL, "I_MPI_SHM", NULL) + 3, "_sse");
    assert_string_equal(held(ISA_AVX2, MADE_BY_INTEL, "I_MPI_SHM", "auto") + 3, "_avx2");
    assert_string_equal(held(ISA_AVX2, MADE_BY_INTEL, "I_MPI_SHM", "clx_sse"), "clx_sse");
    assert_string_equal(held(ISA_AVX2, MADE_BY_INTEL, "I_MPI_SHM", "off"), "off");
    assert_null(held(ISA_AVX, MADE_BY_INTEL, "I_MPI_SHM", "skx_avx2"));
    assert_null(held(ISA_AVX2, MADE_BY_INTEL, "I_MPI_SHM", "icx"));
}

/* Each trial's N and ceiling, or the refusal. */
static const char *trials_of(const char *words)
{
    struct options options;
    struct sweep sweep = {0};
    assert_true(parse_words(words, &options, &error));
    if (sweep_build(&options, &(struct sweep_machine){.ranks = 1}, &sweep, &error))
        for (int64_t i = 0, used = 0; i < sweep_count(&sweep); i++) {
            struct trial_spec spec = sweep_trial(&sweep, i);
            used +=
                sprintf(error.text + used, "%" PRId64 ":%s ", spec.n, ceiling_name(spec.ceiling));
        }
    sweep_free(&sweep);
    options_free(&options);
    return error.text;
}

static void nothing_wide_runs_before_its_turn(void **state)
{
    (void)state;
    assert_string_equal(trials_of("-n 1,2 --isa avx2,AVX2"), "1:avx2 2:avx2 ");
    assert_string_equal(trials_of("-n 1 --isa auto,auto"), "1:auto ");
    assert_string_equal(trials_of("-n 1 --isa auto,avx512,Sse4_2"),
                        "1:sse4.2 1:avx512 1:auto 1:sse4.2 ");
    assert_string_equal(trials_of("-n 1,2 --isa avx2,avx --repeat 2"),
                        "1:avx 2:avx 1:avx 2:avx 1:avx2 2:avx2 1:avx2 2:avx2 "
                        "1:avx 2:avx 1:avx 2:avx ");
}

static void what_cannot_go_together_is_refused(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"-n 1 --isa-audit", "--isa-audit needs a ceiling"},
        {"-n 1 --isa avx --kernel avx2", "--kernel avx2 is wider than --isa avx"},
        {"-n 1 --isa avx,avx2 --kernel avx", "--kernel avx would run at every level"},
        {"-n 1 --isa avx,avx2 --backend native,blas", "give --isa one level in each launch"},
        {"-n 1 --isa avx,avx2 --blas x.so", "the blas back end cannot change"},
        {"-n 1 --isa avx,auto --backend cuda", "the cuda back end cannot change"},
        {"-n 1 --isa avx,avx2 --repeat 400000", "found 1200000"}};
    for (int64_t i = 0; i < COUNT_OF(cases); i++) {
        trials_of(cases[i][0]);
        assert_says(&error, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tunables_are_merged_with_the_users),
        cmocka_unit_test(each_mpi_is_told_in_its_own_words),
        cmocka_unit_test(nothing_wide_runs_before_its_turn),
        cmocka_unit_test(what_cannot_go_together_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
