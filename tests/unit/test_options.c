#include "plan_support.h"

#include <math.h>

static struct options options;
static struct text error;

static const char *const variables[][2] = {
    {"SHAKEDOWN_SIZE", "0, 1e5"}, {"SHAKEDOWN_BLOCK", "128,256"},
    {"SHAKEDOWN_ROWS", "1,2"},    {"SHAKEDOWN_COLUMNS", "4"},
    {"SHAKEDOWN_THREADS", "3"},   {"SHAKEDOWN_BIND", "none"},
    {"SHAKEDOWN_SMT", "yes"},     {"SHAKEDOWN_BACKEND", "blas, native, auto"},
    {"SHAKEDOWN_KERNEL", "avx2"}, {"SHAKEDOWN_REPEAT", "5"},
    {"SHAKEDOWN_JSON", "r.json"}, {"SHAKEDOWN_DRY_RUN", "1"},
    {"SHAKEDOWN_QUIET", "True"},  {"SHAKEDOWN_HELP", "1"},
    {"SHAKEDOWN_MEMORY", ""}};

static int start_clean(void **state)
{
    (void)state;
    options_free(&options);
    for (int64_t i = 0; i < COUNT_OF(variables); i++)
        unsetenv(variables[i][0]);
    return 0;
}

static void accept_words(const char *words)
{
    options_free(&options);
    if (!parse_words(words, &options, &error))
        assert_string_equal(error.text, "");
}

static void refuse_words(const char *words, const char *message)
{
    options_free(&options);
    assert_false(parse_words(words, &options, &error));
    assert_says(&error, message);
}

static void defaults(void **state)
{
    (void)state;
    accept_words("");
    assert_int_equal(options.command, COMMAND_RUN);
    assert_true(!options.file && !options.json && !options.dry_run && !options.quiet);
    assert_true(options.placement.bind && !options.placement.smt);
    assert_int_equal(options.placement.threads, 0);
    assert_true(options.kernel == ISA_UNKNOWN);
    assert_int_equal(options.repeat, 1);
    assert_list(options.sizes, "");
    assert_list(options.backends, "");
}

static void assert_everything_set(void)
{
    assert_list(options.sizes, "0 100000");
    assert_list(options.blocks, "128 256");
    assert_list(options.rows, "1 2");
    assert_list(options.columns, "4");
    assert_list(options.backends, "2 1 0");
    assert_int_equal(options.placement.threads, 3);
    assert_true(!options.placement.bind && options.placement.smt);
    assert_int_equal(options.kernel, ISA_AVX2);
    assert_int_equal(options.repeat, 5);
    assert_string_equal(options.json, "r.json");
    assert_true(options.dry_run && options.quiet);
}

static void every_option_acts(void **state)
{
    (void)state;
    accept_words("-n 0,1e5 -b128,256 -p 1,2 --columns=4 --threads 3 --bind none --smt --backend "
                 "blas,NATIVE,auto --kernel AVX2 --repeat 5 --json r.json --dry-run --quiet");
    assert_everything_set();
}

static void every_variable_acts(void **state)
{
    (void)state;
    for (int64_t i = 0; i < COUNT_OF(variables); i++)
        setenv(variables[i][0], variables[i][1], 1);
    accept_words("");
    assert_int_equal(options.command, COMMAND_RUN);
    assert_everything_set();
}

static void flags_in_the_environment(void **state)
{
    (void)state;
    static const char *const off[] = {"0", "false", "NO", ""};
    for (int64_t i = 0; i < COUNT_OF(off); i++) {
        setenv("SHAKEDOWN_QUIET", off[i], 1);
        accept_words("");
        assert_false(options.quiet);
    }
    setenv("SHAKEDOWN_QUIET", "maybe", 1);
    refuse_words("", "SHAKEDOWN_QUIET: expected 1, 0, true, false, yes or no, found \"maybe\"");
}

static void the_command_line_wins(void **state)
{
    (void)state;
    setenv("SHAKEDOWN_BLOCK", "nonsense", 1);
    setenv("SHAKEDOWN_MEMORY", "50%", 1);
    accept_words("-b 32 -b 64 -n 10");
    assert_list(options.blocks, "64");
    assert_true(options.memory.fraction == 0);

    setenv("SHAKEDOWN_SIZE", "10", 1);
    accept_words("-b 64 -m 1G");
    assert_list(options.sizes, "");
    assert_true(options.memory.fraction == 0);
    refuse_words("-b 64", "SHAKEDOWN_SIZE \"10\" and SHAKEDOWN_MEMORY \"50%\" both set N");
    refuse_words("-m 1G --size 5", "--size \"5\" and -m \"1G\" both set N");
}

static void help_and_version_need_no_sound_settings(void **state)
{
    (void)state;
    setenv("SHAKEDOWN_BLOCK", "nonsense", 1);
    accept_words("--help a b");
    assert_int_equal(options.question, ASKS_HELP);
    accept_words("-n x --version");
    assert_int_equal(options.question, ASKS_VERSION);
}

static void operands(void **state)
{
    (void)state;
    setenv("POSIXLY_CORRECT", "1", 1);
    static const char *const cases[][2] = {{"-b 8 a.dat", "a.dat"},       {"a.dat -b 8", "a.dat"},
                                           {"run a.dat -b 8", "a.dat"},   {"-b 8 run run", "run"},
                                           {"./accept -b 8", "./accept"}, {"run tune -b 8", "tune"},
                                           {"-b 8 -- -n", "-n"}};
    for (int64_t i = 0; i < COUNT_OF(cases); i++) {
        accept_words(cases[i][0]);
        assert_string_equal(options.file, cases[i][1]);
        assert_list(options.blocks, "8");
    }
    accept_words("run");
    assert_null(options.file);
}

static void memory(void **state)
{
    (void)state;
    static const struct {
        const char *words;
        int64_t mebibytes;
    } cases[] = {{"-m 16G", 16384},    {"-m 16GB", 16384}, {"-m 16GiB", 16384}, {"-m 16g", 16384},
                 {"-m 1.5T", 1572864}, {"-m 512M", 512},   {"-m 2048k", 2}};
    for (int64_t i = 0; i < COUNT_OF(cases); i++) {
        accept_words(cases[i].words);
        assert_int_equal(options.memory.bytes, cases[i].mebibytes << 20);
        assert_true(options.memory.fraction == 0);
    }
    accept_words("-m 87.5%");
    assert_true(options.memory.fraction == 0.875 && options.memory.bytes == 0);

    static const char *const bad[] = {"-m 80",   "-m 0.8",   "-m 0%",   "-m 101%",
                                      "-m -1G",  "-m G",     "-m %",    "-m 16Gx",
                                      "-m 1,5G", "-m 1e30T", "-m nan%", "-m 0G"};
    for (int64_t i = 0; i < COUNT_OF(bad); i++)
        refuse_words(bad[i], "-m: expected a share up to 100%");
}

static void kernels(void **state)
{
    (void)state;
    static const struct {
        const char *words;
        enum isa isa;
    } cases[] = {{"--kernel Auto", ISA_UNKNOWN}, {"--kernel C", ISA_C},
                 {"--kernel sse4.2", ISA_SSE42}, {"--kernel SSE4_2", ISA_SSE42},
                 {"--kernel avx", ISA_AVX},      {"--kernel AVX512", ISA_AVX512}};
    for (int64_t i = 0; i < COUNT_OF(cases); i++) {
        accept_words(cases[i].words);
        assert_true(options.kernel == cases[i].isa);
    }
}

static void refusals_name_their_cause(void **state)
{
    (void)state;
    static const char *const cases[][2] = {
        {"--dry", "unknown option \"--dry\""},
        {"--thread=2", "unknown option \"--thread=2\""},
        {"--thread", "unknown option \"--thread\""},
        {"--b 2", "unknown option \"--b\""},
        {"-n 5 --vector avx", "unknown option \"--vector\""},
        {"--isa neon", "--isa: expected auto, sse4.2, avx, avx2 or avx512, or several"},
        {"--shm-isa neon", "--shm-isa: expected sse4.2, avx, avx2 or avx512, or several"},
        {"--isa avx,c", "--isa: expected auto, sse4.2, avx, avx2 or avx512, or several"},
        {"--isa avx,", "--isa: expected auto"},
        {"-xn5", "unknown option \"-xn5\""},
        {"--quiet=1", "--quiet: expected no value"},
        {"-n", "-n: expected LIST, found nothing"},
        {"--json", "--json: expected FILE, found nothing"},
        {"--json=", "--json: expected a file's name"},
        {"--json --dry-run", "--json: expected FILE, found the option \"--dry-run\""},
        {"-n 100k",
         "-n: expected whole numbers from 0 to 100000000, separated by commas, found \"100k\""},
        {"-n 10,000", "without digit groups"},
        {"-n 10.000", "found \"10.000\""},
        {"-n 1000,", "found \"1000,\""},
        {"-n -5", "found \"-5\""},
        {"-n 100000001", "found \"100000001\""},
        {"-n 18446744073709551617", "found \"18446744073709551617\""},
        {"-n 1\033[m\n", "found \"1\\x1b[m\\x0a\""},
        {"--block 0", "--block: expected whole numbers from 1"},
        {"-p 2x2", "found \"2x2\""},
        {"--threads 0", "--threads: expected a whole number from 1 to 4096"},
        {"--threads 4097", "found \"4097\""},
        {"--repeat 1,2", "found \"1,2\""},
        {"--bind core", "--bind: expected auto or none"},
        {"--backend native,", "--backend: expected auto, native, blas or cuda"},
        {"--backend nat", "found \"nat\""},
        {"--kernel avx5", "--kernel: expected auto, c,"},
        {"a.dat b.dat", "expected one input file, found \"a.dat\" and \"b.dat\""},
        {"--tolerance 5%", "--tolerance is not an option of run"},
        {"report a -n 5", "-n is not an option of report"},
        {"doctor HPL.dat", "doctor reads no file, found \"HPL.dat\""},
        {"accept --tolerance 5", "a percentage below 100 with its sign"},
        {"accept --tolerance %", "found \"%\""},
        {"accept --min-gflops 10,000", "a number of GFLOP/s above 0"},
        {"accept --min-host-gflops 0", "found \"0\""},
        {"accept --min-efficiency 0.7", "a percentage above 0 and below 100 with its sign"},
        {"accept --min-efficiency 0%", "found \"0%\""},
        {"accept --min-efficiency 100%", "found \"100%\""},
        {"--min-efficiency 70%", "--min-efficiency is not an option of run"},
        {"accept --checkpoint=", "--checkpoint: expected a folder's name"},
        {"--duration 30", "--duration: expected a time with its unit"},
        {"--duration 0s", "found \"0s\""},
        {"--duration h", "found \"h\""},
        {"--duration 12:00:00", "found \"12:00:00\""},
        {"--duration 366d", "up to a year"},
        {"--watchdog -1s", "--watchdog: expected 0 for none, or a time"},
        {"tune --budget 0s", "--budget: expected a time with its unit"},
        {"--budget 1m", "--budget is not an option of run"},
        {"tune --json r.json", "--json is not an option of tune"},
        {"--json r.json --json-detail cores", "--json-detail: expected ranks or hosts, found"},
        {"accept --json-detail hosts", "--json-detail says what --json keeps, but no --json"},
        {"doctor --json r.json --json-detail hosts", "--json-detail is not an option of doctor"},
        {"report r.json --json-detail ranks", "--json-detail is not an option of report"},
        {"--baseline a.json", "run takes --baseline only with --dry-run"},
        {"accept --hosts 4", "--hosts (SHAKEDOWN_HOSTS) is for --dry-run"},
        {"--preview 1m --guard", "--preview cannot go with --guard: a preview leaves out steps"},
        {"--duration 1h --preview 1m", "--preview cannot go with --duration"},
        {"tune HPL.dat", "tune reads no file"},
        {"--gpu-panel gpu", "--gpu-panel: expected auto, cusolver, device or host, found"},
        {"--gpu-transfer ipc", "--gpu-transfer: expected auto, direct or staged, found"},
        {"--gpu-transfer direct --shm window", "direct cannot go with --shm window, because"},
        {"--gpu-transfer direct --shm-isa avx2", "direct cannot go with --shm-isa, because"},
        {"--gpu-settings tale=0",
         "a NAME from inverse tail narrow piece streams align leaf chunk, found"},
        {"--gpu-settings tail", "expected NAME=NUMBER"},
        {"--gpu-settings tail=0,", "expected NAME=NUMBER"},
        {"--gpu-settings tail=16,384", "expected NAME=NUMBER"},
        {"--gpu-settings tail=16k", "a whole number from 0 to 100000000 for tail"},
        {"--gpu-settings streams=3", "a whole number from 1 to 2 for streams"},
        {"--gpu-settings narrow=0", "a whole number from 1 to"},
        {"--gpu-settings align=0,align=1", "expected one value for align"},
    };
    for (int64_t i = 0; i < COUNT_OF(cases); i++)
        refuse_words(cases[i][0], cases[i][1]);
}

static void times_and_floors(void **state)
{
    (void)state;
    accept_words("accept");
    assert_true(isnan(options.watchdog_seconds) && isnan(options.tolerance));
    assert_true(options_watchdog_seconds(&options) == 600);
    accept_words("accept --duration 1.5h --watchdog 0 --tolerance 2.5% --min-gflops 1.2e6 "
                 "--min-host-gflops 2500 --min-efficiency 75%");
    assert_true(options.duration_seconds == 5400 && options_watchdog_seconds(&options) == 0);
    assert_true(options.tolerance == 0.025 && options.min_efficiency == 0.75);
    assert_true(options.min_gflops == 1.2e6 && options.min_host_gflops == 2500);
    accept_words("--duration 2d --watchdog 10MIN --guard");
    assert_true(options.duration_seconds == 172800 && options.watchdog_seconds == 600);
    assert_true(options.guard);
}

static void a_variable_of_another_command_is_passed_over(void **state)
{
    (void)state;
    setenv("SHAKEDOWN_DRY_RUN", "nonsense", 1);
    accept_words("report a b -o c.html");
    assert_int_equal(options.file_count, 2);
    assert_string_equal(options.files[1], "b");
    assert_string_equal(options.output, "c.html");
}

static void a_variable_for_dry_runs_does_not_stop_a_real_one(void **state)
{
    (void)state;
    setenv("SHAKEDOWN_BASELINE", "a.json", 1);
    accept_words("-n 100");
    assert_null(options.baseline);
    assert_says(options.warnings, "SHAKEDOWN_BASELINE has no effect on run without");
    accept_words("-n 100 --dry-run");
    assert_string_equal(options.baseline, "a.json");
    assert_true(options.baseline_is_variable && options.warning_count == 0);

    setenv("SHAKEDOWN_HOSTS", "node[1-4]", 1);
    accept_words("accept");
    assert_true(options.baseline && options.hosts == 0);
    assert_says(options.warnings, "SHAKEDOWN_HOSTS has no effect on accept without");
    setenv("SHAKEDOWN_HOSTS", "4", 1);
    setenv("SHAKEDOWN_DRY_RUN", "yes", 1);
    accept_words("accept");
    assert_int_equal(options.hosts, 4);
    unsetenv("SHAKEDOWN_BASELINE");
    unsetenv("SHAKEDOWN_HOSTS");
}

static void every_command_has_its_own_help_within_80_columns(void **state)
{
    (void)state;
    for (enum command command = 0; command < COMMAND_COUNT; command++) {
        if (!command_rows[command].usage)
            continue;
        char help[4096] = "";
        snprintf(help, sizeof help, "%s --help", command_rows[command].name);
        accept_words(help);
        assert_int_equal(options.command, command);
        FILE *stream = fmemopen(help, sizeof help, "w");
        options_write_help(stream, command);
        fclose(stream);
        assert_non_null(strstr(help, command_rows[command].usage));
        assert_int_equal(strstr(help, "-n, --size ") != NULL, command != COMMAND_REPORT);
        /* The others refuse a list of these. */
        assert_int_equal(strstr(help, "--size LIST") != NULL, command == COMMAND_RUN);
        assert_int_equal(strstr(help, "--isa LIST") != NULL, command == COMMAND_RUN);
        assert_int_equal(strcasestr(help, "--dry-run") != NULL,
                         command == COMMAND_RUN || command == COMMAND_ACCEPT);
        assert_int_equal(strstr(help, "    --min-gflops X") != NULL, command == COMMAND_ACCEPT);
        for (char *line = strtok(help, "\n"); line; line = strtok(NULL, "\n"))
            assert_in_range(strlen(line), 1, 80);
    }
}

#define TEST(name) cmocka_unit_test_setup_teardown(name, start_clean, start_clean)

int main(void)
{
    const struct CMUnitTest tests[] = {
        TEST(defaults),
        TEST(every_option_acts),
        TEST(every_variable_acts),
        TEST(flags_in_the_environment),
        TEST(the_command_line_wins),
        TEST(help_and_version_need_no_sound_settings),
        TEST(operands),
        TEST(memory),
        TEST(kernels),
        TEST(refusals_name_their_cause),
        TEST(times_and_floors),
        TEST(a_variable_of_another_command_is_passed_over),
        TEST(a_variable_for_dry_runs_does_not_stop_a_real_one),
        TEST(every_command_has_its_own_help_within_80_columns),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
