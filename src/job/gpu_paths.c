#include "job/gpu_paths.h"

#include "base/files.h"
#include "comm/direct_test.h"
#include "comm/library.h"
#include "job/crash.h"
#include "trial/self_test.h"

#include <math.h>
#include <stdatomic.h>
#include <unistd.h>

/* ---- The transfer, as far as it can be chosen without a test ---- */

bool may_open_gpu(const char *root, const char *pci)
{
    struct text file = text_printf("proc/driver/nvidia/gpus/%s/information", pci);
    struct text minor = sysfs_value(root, file.text, "Device Minor:");
    char *end = NULL;
    struct text device = text_printf("%s/dev/nvidia%ld", root, strtol(minor.text, &end, 10));
    return end != minor.text && access(device.text, R_OK | W_OK) == 0;
}

/* A dry run on one rank may be planning for more. */
static bool has_one_rank(const struct launch *launch, const struct options *options)
{
    bool plans_more = options->hosts > 0 || options_read_file(options) ||
                      options->rows.count + options->columns.count > 0;
    return launch->ranks == 1 && !(options->dry_run && plans_more);
}

/* The worst answer of any rank, with its cause. */
static enum cuda_support ask_mpi(const struct launch *launch, struct text *cause)
{
    int mine = mpi_cuda_support(cause), bounds[] = {mine, -mine};
    comm_allreduce(bounds, 2, MPI_INT, MPI_MIN, launch->world);
    struct text own = mine == bounds[0] ? *cause : (struct text){""};
    *cause = bounds[0] == -bounds[1] ? comm_first_text(own, launch->world)
                                     : hosts_first_text(&launch->hosts, own);
    return (enum cuda_support)bounds[0];
}

/* Within a host, MPI maps its peer's buffer by CUDA IPC. Open MPI and Cray MPICH abort where that
 * fails, so this must be known before the test. */
static bool can_map_peers(struct launch *launch, struct text *cause)
{
    const struct hosts *hosts = &launch->hosts;
    const char *hidden = launch->gpus.hidden.text;
    bool is_instance = starts_with(launch->gpus.mine.uuid, "MIG") && hosts->local_size > 1;
    if (!comm_all(!is_instance, launch->world))
        return fail(cause, "CUDA IPC does not work between MIG instances");
    if (hosts_all_ok(hosts,
                     !*hidden || fail(cause, "GPU %s is hidden from rank %d", hidden, launch->rank),
                     cause))
        return true;
    launch->gpus.warnings[GPUS_HIDDEN] = text_printf(
        "transfers are staged, which lowers the score, because MPI may abort if a rank cannot open "
        "its neighbour's GPU (%s); under Slurm, use --gpus-per-node in place of --gpus-per-task "
        "and --gpu-bind, or give srun --gres-flags=allow-task-sharing",
        cause->text);
    return false;
}

static bool auto_is_direct(struct launch *launch, const struct options *options, struct text *cause)
{
    if (has_one_rank(launch, options))
        return fail(cause, "one rank sends nothing");
    if (options->shm != SHM_AUTO)
        return fail(cause, "--shm %s carries only the host's memory", shm_names[options->shm]);
    return ask_mpi(launch, cause) == CUDA_SUPPORTED && can_map_peers(launch, cause);
}

static void settle_transfer(struct gpus *gpus, bool direct, const struct text *cause)
{
    gpus->method.transfer = direct ? GPU_TRANSFER_DIRECT : GPU_TRANSFER_STAGED;
    gpus->paths = text_printf("the transfer is %s, because %s",
                              gpu_transfer_names[gpus->method.transfer], cause->text);
}

bool gpu_paths_choose(struct launch *launch, const struct options *options, struct text *error)
{
    enum gpu_transfer asked = options->gpu.transfer;
    struct text cause;
    /* Without a GPU, MPI's answer says nothing of the hosts that a dry run plans for. */
    if (asked == GPU_TRANSFER_DIRECT && launch->gpus.taken &&
        ask_mpi(launch, &cause) == CUDA_UNSUPPORTED)
        return fail(error, "--gpu-transfer direct needs a CUDA-aware MPI: %s", cause.text);
    cause = text_printf("--gpu-transfer says so");
    bool direct = asked == GPU_TRANSFER_AUTO ? auto_is_direct(launch, options, &cause)
                                             : asked == GPU_TRANSFER_DIRECT;
    settle_transfer(&launch->gpus, direct, &cause);
    return true;
}

/* ---- What a test may not survive ---- */

static struct text advice;
static _Atomic double deadline = INFINITY;

const char *gpu_paths_advice(void)
{
    return advice.text;
}

bool gpu_paths_test_is_late(void)
{
    return clock_seconds() > deadline;
}

static void begin_test(const char *path, const char *option, double limit_seconds)
{
    advice = text_printf("this happened in the test of %s at start-up, which has %.3g s; %s avoids "
                         "that path",
                         path, limit_seconds, option);
    crash_advice_open(advice.text);
}

/* Call it once all ranks have finished, since any of them may have to report another. */
static void end_test(void)
{
    crash_advice_close();
    *advice.text = '\0';
}

/* ---- The tests ---- */

struct path_tests {
    struct launch *launch;
    double limit_seconds;
    enum precision precision;
    struct test_outcome plain; /* this rank's, from all the tests */
};

/* Every rank calls it. The launch keeps the result, whose cause is "" if no rank failed. */
static struct failed_test *conclude(struct launch *launch, enum gpu_test test,
                                    struct test_outcome mine)
{
    if (!starts_with(mine.cause, "GPU ")) /* as that of a CUDA call does */
        text_copy(mine.cause, sizeof mine.cause,
                  text_printf("GPU %s: %s", launch->gpus.mine.pci, mine.cause));
    launch->gpus.failed_tests[test] = outcomes_gather(&launch->hosts, &mine);
    return &launch->gpus.failed_tests[test];
}

/* The failure of a forced path is an error. The cause is cleared to avoid a warning too. */
static bool refuse(const char *option, const char *path, struct text *cause, struct text *error)
{
    fail(error, "%s %s failed its test at start-up: %s", option, path, cause->text);
    *cause->text = '\0';
    return false;
}

/* An MPI may take a GPU's memory only to copy it through the host in small pieces. Staging overlaps
 * its three steps, so it is much faster than a direct message that takes as long as their sum.
 * Times on a shared GPU mean nothing. */
static bool test_transfer(struct path_tests *tests, bool is_forced, struct text *error)
{
    struct launch *launch = tests->launch;
    struct gpus *gpus = &launch->gpus;
    struct direct_test test = {&launch->hosts, &gpus->method,
                               .limit_seconds = tests->limit_seconds};
    begin_test("direct transfers", "--gpu-transfer staged", tests->limit_seconds);
    deadline = clock_seconds() + tests->limit_seconds;
    bool is_timed =
        direct_transfers_work(&test) && !is_forced && !*gpus->warnings[GPUS_SHARED].text;
    double slowdown = is_timed ? direct_transfer_slowdown(&test) : NAN;
    deadline = INFINITY;
    struct text *cause = &conclude(launch, TEST_OF_DIRECT, test.messages)->cause;
    end_test();
    tests->plain = test.copies;

    if (*cause->text && is_forced)
        return refuse("--gpu-transfer", "direct", cause, error);
    if (*cause->text)
        *cause = text_printf("direct transfers failed their test at start-up (%s)", cause->text);
    else if (slowdown > 1)
        *cause = text_printf("a direct message took %.1f times as long as one copied through the "
                             "host; MPI may be using neither CUDA IPC nor GPUDirect, so with Open "
                             "MPI try --mca pml ucx",
                             slowdown);
    if (*cause->text) {
        settle_transfer(gpus, false, cause);
        *cause =
            text_printf("transfers are staged, which lowers the score, because %s", cause->text);
    } else {
        text_append(&gpus->paths, ", and it passed its test");
    }
    return true;
}

/* The first use of a library loads its kernels, so a solve that is late gets a second chance. */
static enum test_result solve_with(const struct path_tests *tests, enum gpu_panel panel,
                                   struct text *cause)
{
    struct gpu_method method = tests->launch->gpus.method;
    method.panel = panel;
    self_test_function *test =
        is_mixed(tests->precision) ? trial_self_test_fp32 : trial_self_test_fp64;
    for (int attempt = 0; attempt < 2; attempt++) {
        deadline = clock_seconds() + tests->limit_seconds;
        enum trial_status status =
            test(&method, tests->precision, &tests->launch->placement, cause);
        bool late = gpu_paths_test_is_late();
        deadline = INFINITY;
        if (status == TRIAL_STOPPED)
            return NOT_TESTED;
        if (status != TRIAL_PASSED)
            return status == TRIAL_FAILED ? TEST_WRONG : TEST_FAILED;
        if (!late)
            return TEST_PASSED;
    }
    *cause = text_printf("a small solve took more than %.3g s", tests->limit_seconds);
    return TEST_LATE;
}

/* If the host's panel fails too, the fast one is not the cause. If a CUDA call fails there, the job
 * ends as it would in a trial. */
static void try_panel(struct path_tests *tests, enum gpu_panel panel, struct test_outcome *outcome)
{
    struct text fault = {""}, cause, plain_cause = {""};
    gpu_tolerate_faults(&fault);
    enum test_result result = solve_with(tests, panel, &cause);
    gpu_tolerate_faults(NULL);
    if (*fault.text) /* The wrong result of a call that failed says nothing more. */
        result = TEST_FAILED, cause = fault;

    enum test_result plain =
        result > TEST_PASSED ? solve_with(tests, GPU_PANEL_HOST, &plain_cause) : result;
    struct text in = is_mixed(tests->precision)
                         ? text_printf(" (in %s)", precision_names[tests->precision])
                         : (struct text){""};
    outcome_add(&tests->plain, plain,
                text_printf("with the host's panel, %s%s", plain_cause.text, in.text));
    if (plain <= TEST_PASSED)
        outcome_add(outcome, result, text_printf("%s%s", cause.text, in.text));
}

/* The grids are chosen after the tests, so only -p can rule a panel out. In mixed precision
 * cuSOLVER's suits any grid. */
static bool may_use_panel_in(enum precision precision, const struct launch *launch,
                             const struct options *options, enum gpu_panel panel)
{
    struct list rows = options->rows, precisions = options->precisions;
    if (precisions.count > 0 ? !list_has(precisions, precision) : is_mixed(precision))
        return false;
    if (options->gpu.panel != GPU_PANEL_AUTO)
        return options->gpu.panel == panel;
    if (panel == GPU_PANEL_CUSOLVER)
        return is_mixed(precision) || rows.count == 0 || list_has(rows, 1);
    return (!is_mixed(precision) && (rows.count == 0 ? launch->ranks : list_largest(rows)) > 1) ||
           launch->gpus.method.failed_panels[GPU_PANEL_CUSOLVER];
}

static bool may_use_panel(const struct launch *launch, const struct options *options,
                          enum gpu_panel panel)
{
    bool may = false;
    for (enum precision precision = 0; precision < PRECISION_COUNT; precision++)
        may |= may_use_panel_in(precision, launch, options, panel);
    return may;
}

static bool test_panel(struct path_tests *tests, const struct options *options,
                       enum gpu_panel panel, struct text *error)
{
    struct launch *launch = tests->launch;
    struct gpus *gpus = &launch->gpus;
    struct text name = text_printf("the %s panel", gpu_panel_names[panel]);
    struct test_outcome mine = {0};
    begin_test(name.text, "--gpu-panel host", tests->limit_seconds);
    for (tests->precision = 0; tests->precision < PRECISION_COUNT; tests->precision++)
        if (may_use_panel_in(tests->precision, launch, options, panel) &&
            gpu_has_precision(tests->precision))
            try_panel(tests, panel, &mine);
    struct text *cause =
        &conclude(launch, panel == GPU_PANEL_CUSOLVER ? TEST_OF_CUSOLVER : TEST_OF_DEVICE, mine)
             ->cause;
    bool all_passed = comm_all(mine.result == TEST_PASSED, launch->world);
    end_test();

    if (!*cause->text) {
        text_append(&gpus->paths, "; %s %s", name.text,
                    all_passed ? "passed its test" : "could not be tested on every GPU");
        return true;
    }
    if (gpus->method.panel == panel)
        return refuse("--gpu-panel", gpu_panel_names[panel], cause, error);
    gpus->method.failed_panels[panel] = true;
    *cause = text_printf("%s is not used, because it failed its test at start-up (%s)", name.text,
                         cause->text);
    text_append(&gpus->paths, "; %s", cause->text);
    return true;
}

bool gpu_paths_test(struct launch *launch, const struct options *options, struct text *error)
{
    const double usual_limit_seconds = 60;
    if (!launch->gpus.taken || options->dry_run)
        return true;
    struct path_tests tests = {launch, .limit_seconds = options->watchdog_seconds > 0
                                                            ? options->watchdog_seconds
                                                            : usual_limit_seconds};
    bool ok = launch->ranks == 1 || launch->gpus.method.transfer != GPU_TRANSFER_DIRECT ||
              test_transfer(&tests, options->gpu.transfer == GPU_TRANSFER_DIRECT, error);
    for (enum gpu_panel panel = GPU_PANEL_CUSOLVER; ok && panel < GPU_PANEL_HOST; panel++)
        ok = !may_use_panel(launch, options, panel) || test_panel(&tests, options, panel, error);

    struct failed_test *plain = conclude(launch, TEST_OF_PLAIN, tests.plain);
    plain->is_general = false; /* The solves take this path, so its wrong results always count. */
    if (*plain->cause.text)
        plain->cause =
            text_printf("a GPU failed a test at start-up, and no other path avoids that (%s)",
                        plain->cause.text);
    return ok;
}
