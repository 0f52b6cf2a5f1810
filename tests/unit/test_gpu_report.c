/* The figures that only a real GPU yields, from made-up records. */
#include "../../src/backend/gpu/contract.h"
#include "output/speedups.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

struct result {
    enum backend_kind backend;
    int n;
    double seconds;
    enum trial_status status;
};

/* Two ranks of eight threads. */
static struct trial_record record_of(struct result result)
{
    static struct rank_record ranks[2] = {{.threads = 8}, {.threads = 8}};
    struct trial_record record =
        record_blank(&(struct trial_spec){.n = result.n, .backend = result.backend}, result.status);
    record.seconds = result.seconds;
    record.isa = result.backend == BACKEND_NATIVE ? ISA_AVX2 : ISA_UNKNOWN;
    record.ranks = ranks;
    record.rank_count = COUNT_OF(ranks);
    return record;
}

static const char *table_of(struct speedups table, const struct result *results, int count)
{
    static char text[4096];
    FILE *stream = fmemopen(text, sizeof text, "w");
    table.max_sizes = 3;
    for (int i = 0; i < count; i++) {
        struct trial_record record = record_of(results[i]);
        speedups_offer(&table, record.spec.n, record.spec.backend == BACKEND_CUDA,
                       speedup_trial_of(&record));
    }
    print_speedups(stream, &table);
    speedups_free(&table);
    fclose(stream);
    return text;
}

static void the_table_compares_the_fastest_right_results(void **state)
{
    (void)state;
    const struct result results[] = {
        {BACKEND_NATIVE, 3000, 4, TRIAL_PASSED},   {BACKEND_NATIVE, 3000, 2, TRIAL_PASSED},
        {BACKEND_BLAS, 3000, 3, TRIAL_PASSED},     {BACKEND_CUDA, 3000, 0.5, TRIAL_PASSED},
        {BACKEND_CUDA, 3000, 0.001, TRIAL_FAILED}, {BACKEND_NATIVE, 6000, 20, TRIAL_PASSED},
        {BACKEND_BLAS, 6000, 10, TRIAL_PASSED},    {BACKEND_CUDA, 6000, 1, TRIAL_SKIPPED}};
    assert_string_equal(
        table_of((struct speedups){.cores = 16, .best_isa = ISA_AVX2}, results, COUNT_OF(results)),
        "# speed-up of cuda over the CPUs, from each side's fastest trial\n"
        "#         N  CPU seconds    GFLOP/s  GPU seconds    GFLOP/s  speed-up\n"
        "#      3000       2.0000        9.0       0.5000       36.0      4.00\n"
        "#      6000      10.0000       14.4            -          -         -\n"
        "# CPU side: native, 16 threads on all 16 cores, its best kernel (avx2)\n"
        "# CPU side from the row of N=6000: blas, 16 threads on all 16 cores, the library's own "
        "choice of kernel\n");
}

static void a_baseline_that_is_held_back_is_named(void **state)
{
    (void)state;
    const struct result results[] = {{BACKEND_NATIVE, 100, 2, TRIAL_PASSED},
                                     {BACKEND_CUDA, 100, 1, TRIAL_PASSED}};
    const struct {
        struct speedups machine;
        const char *words;
    } cases[] = {{{.cores = 17, .best_isa = ISA_AVX2}, "16 threads for 17 cores"},
                 {{.cores = 16, .best_isa = ISA_AVX2, .crowded = true}, "sharing some of 16 cores"},
                 {{.cores = 16, .best_isa = ISA_AVX512}, "kernel avx2 in place of avx512"}};
    for (int64_t i = 0; i < COUNT_OF(cases); i++) {
        const char *text = table_of(cases[i].machine, results, COUNT_OF(results));
        assert_non_null(strstr(text, cases[i].words));
        assert_non_null(strstr(text, ": HELD BACK, so the speed-up is overstated\n"));
    }
}

static void the_score_is_a_share_of_sustained_dgemm(void **state)
{
    (void)state;
    struct trial_record record = record_of((struct result){BACKEND_CUDA, 100, 1, TRIAL_PASSED});
    record.gflops = 30;
    record.peak_gflops = 40;
    char text[4096];
    FILE *stream = fmemopen(text, sizeof text, "w");
    print_trial_notes(stream, &record);
    fclose(stream);
    assert_non_null(strstr(text, ": 75.0% of the sustained cuBLAS DGEMM rate of 40.0 GFLOP/s\n"));
}

/* ---- Time by part ---- */

/* Two streams of DGEMM overlap, a panel sticks out on both sides, and nothing runs from 17 to 17.5.
 */
static const struct gpu_interval intervals[] = {
    {PART_GEMM, 11, 14},    {PART_GEMM, 13, 15},     {PART_GETRF, 10, 12}, {PART_GETRF, 14.5, 16},
    {PART_TRSM, 12, 12.25}, {PART_UPLOAD, 15.5, 17}, {PART_SWAP, 13, 13},  {PART_SOLVE, 17.5, 18}};

static void a_moment_counts_once_for_a_part_and_is_exposed_in_the_first(void **state)
{
    (void)state;
    struct gpu_times times = gpu_times_of(intervals, COUNT_OF(intervals));
    const double seconds[PART_COUNT] = {[PART_GEMM] = 4,
                                        [PART_TRSM] = 0.25,
                                        [PART_GETRF] = 3.5,
                                        [PART_UPLOAD] = 1.5,
                                        [PART_SOLVE] = 0.5};
    const double exposed[PART_COUNT] = {
        [PART_GEMM] = 4, [PART_GETRF] = 2, [PART_UPLOAD] = 1, [PART_SOLVE] = 0.5};
    const double phases[PHASE_COUNT] = {
        [PHASE_UPDATE] = 4, [PHASE_PANEL] = 2, [PHASE_BROADCAST] = 1, [PHASE_SOLVE] = 0.5};
    double found[PHASE_COUNT];
    gpu_phase_seconds(&times, found);
    assert_memory_equal(times.seconds, seconds, sizeof seconds);
    assert_memory_equal(times.exposed_seconds, exposed, sizeof exposed);
    assert_memory_equal(found, phases, sizeof phases);
    for (int point = 0; point < SERIES_POINTS; point++)
        assert_true(times.gemm_shares[point] == (point >= 8 && point < 40));

    times = gpu_times_of((struct gpu_interval[]){{PART_GEMM, 0, 1.25}, {PART_SOLVE, 2, 64}}, 2);
    assert_true(times.gemm_shares[1] == 0.25);
    times = gpu_times_of((struct gpu_interval[]){{PART_GEMM, 0, 1}, {PART_SOLVE, 2, NAN}}, 2);
    assert_true(isnan(times.seconds[PART_GEMM]) && isnan(times.gemm_shares[0]));
    assert_true(gpu_times_of(NULL, 0).seconds[PART_GEMM] == 0);
}

static void the_notes_give_the_parts_and_the_hot_dgemm(void **state)
{
    (void)state;
    struct trial_record record = record_of((struct result){BACKEND_CUDA, 100, 1, TRIAL_PASSED});
    struct rank_record rank = {.seconds[PHASE_WAIT] = 0.5,
                               .update_gflops = 47,
                               .gpu = {.times = gpu_times_of(intervals, COUNT_OF(intervals)),
                                       .dgemm_after_gflops = 52,
                                       .dgemm_nb_gflops = 50}};
    record.ranks = &rank;
    record.rank_count = 1;
    char text[4096];
    FILE *stream = fmemopen(text, sizeof text, "w");
    print_trial_notes(stream, &record);
    fclose(stream);
    assert_non_null(strstr(
        text,
        "\n# GPU time of rank 0 in seconds (and exposed): gemm 4.000 (4.000), trsm 0.250 "
        "(0.000), getrf 3.500 (2.000), upload 1.500 (1.000), solve 0.500 (0.500), idle 0.500\n"
        "# DGEMM of rank 0 straight after the solve: 52.0 GFLOP/s, and 50.0 with k = NB; the "
        "update ran at 47.0\n"));
}

/* The rates are those of NVIDIA's data sheets. */
static void the_nominal_rate_is_the_data_sheets(void **state)
{
    (void)state;
    const struct {
        struct gpu_design design;
        double gflops;
    } cards[] = {{{7, 0, 80, 1530000, 2}, 7800},     /* V100 */
                 {{8, 0, 108, 1410000, 2}, 19500},   /* A100 */
                 {{8, 9, 142, 2520000, 64}, 1430},   /* L40S: its FP32 rate over 64 */
                 {{9, 0, 132, 1980000, 2}, 67000},   /* H100 */
                 {{10, 0, 148, 1965000, 2}, 37000}}; /* B200 */
    for (int64_t i = 0; i < COUNT_OF(cards); i++)
        assert_true(fabs(gpu_nominal_gflops(cards[i].design) / cards[i].gflops - 1) < 0.01);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_table_compares_the_fastest_right_results),
        cmocka_unit_test(a_baseline_that_is_held_back_is_named),
        cmocka_unit_test(the_score_is_a_share_of_sustained_dgemm),
        cmocka_unit_test(a_moment_counts_once_for_a_part_and_is_exposed_in_the_first),
        cmocka_unit_test(the_notes_give_the_parts_and_the_hot_dgemm),
        cmocka_unit_test(the_nominal_rate_is_the_data_sheets),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
