#include "tester.h"

#include "backend.h"
#include "comm/library.h"
#include "comm/stop.h"
#include "job/signals.h"
#include "output/lines.h"

#include <sys/socket.h>
#include <unistd.h>

struct tester_state {
    const struct tester *tester;
    struct tester_report *report;
    struct options options; /* it owns nothing */
    int64_t backend;
    struct doctor_sizes sizes;
};

/* ---- The environment ---- */

static bool is_launchers(const char *setting)
{
    static const char *const prefixes[] = {"SLURM_", "PMI",   "OMPI_", "PRTE_",    "ORTE_",
                                           "HYDRA_", "FLUX_", "PALS_", "MPI_LOCAL"};
    for (int i = 0; i < COUNT_OF(prefixes); i++)
        if (starts_with(setting, prefixes[i]))
            return !starts_with(setting, "OMPI_MCA_op="); /* --isa has set that */
    return false;
}

/* With a launcher's variables, MPI would try to join the job that they come from. One rank needs no
 * transport, and a broken adapter must not keep it from starting. */
static void set_environment(int gpu)
{
    char **kept = environ;
    for (char **setting = environ; *setting; setting++)
        if (!is_launchers(*setting))
            *kept++ = *setting;
    *kept = NULL;
    setenv("OMPI_MCA_pml", "ob1", true);
    setenv("OMPI_MCA_btl", "self", true);
    setenv("OMPI_MCA_osc", "^ucx", true); /* or Open MPI 5 would still start UCX */
    setenv("OMPI_MCA_orte_create_session_dirs", "0", true);
    setenv("HOME", "/dev/null", false); /* Open MPI 5 does not start without one */
    setenv("UCX_TLS", "self", true);
    setenv("CUDA_DEVICE_MAX_CONNECTIONS", "16", false); /* as in main.c */
    /* In a prolog or an epilog, Slurm lists only the job's GPUs. */
    if (gpu == ON_CPUS)
        unsetenv("CUDA_VISIBLE_DEVICES");
    else
        setenv("CUDA_VISIBLE_DEVICES", text_printf("%d", gpu).text, true);
}

/* ---- The tasks ---- */

static void find_gpus(struct tester_report *report)
{
    if (!gpu_survey(&report->offer, &report->no_gpu))
        report->offer.count = 0;
    report->has_cuda = gpu_module_is_loaded();
}

static void take_failed_tests(struct tester_report *report)
{
    for (enum gpu_test i = 0; i < GPU_TESTS; i++) {
        const struct test_outcome *outcome = report->session.launch.gpus.failed_tests[i].hosts;
        if (outcome)
            outcome_add(i == TEST_OF_PLAIN ? &report->plain_path : &report->fast_paths,
                        outcome->result, text_printf("%s", outcome->cause));
    }
}

static void open_session(struct tester_state *state)
{
    struct tester_report *report = state->report;
    struct session *session = &report->session;
    mpi_start();
    report->has_mpi = true;
    struct text error;
    if (!session_open(session, &state->options, &error) ||
        !session_prepare(session, state->options.backends, &error) ||
        !session_open_outputs(session, (struct output_request){.device = OUTPUT_STDOUT}, &error)) {
        report->refusal = error;
        return;
    }
    session->outputs.results.name = "the tester's results";
    session->outputs.results.descriptor = state->tester->results;
    session_write_setup(session, NULL);
    report->host = session->launch.host_records[0];
    take_failed_tests(report);
}

/* The CPUs have a tester of their own, so that of a GPU tests only its one thread, briefly. */
static void self_test(struct tester_state *state)
{
    enum { SMALL_N = 64 };
    struct tester_report *report = state->report;
    struct session *session = &report->session;
    bool on_gpu = state->tester->gpu != ON_CPUS;
    state->sizes = (struct doctor_sizes){.cpu_n = SMALL_N};
    if (!on_gpu && !doctor_choose_sizes(&session->launch, 0, &state->sizes, &report->refusal))
        return;
    if (doctor_run_checks(session, state->sizes, &report->doctor) == EXIT_REFUSED)
        report->refusal = text_printf("the self-tests were refused memory");
    report->dgemm_gflops = on_gpu ? backend_for(BACKEND_CUDA)->offload->peak_gflops(PRECISION_FP64)
                                  : report->doctor.figures.of[DOCTOR_DGEMM];
}

static void time_again(struct tester_state *state)
{
    struct tester_report *report = state->report;
    if (doctor_time_again(&report->session, state->sizes, &report->doctor) == EXIT_REFUSED)
        report->refusal = text_printf("the self-tests were refused memory");
}

static bool choose_spec(const struct tester_state *state, struct task_order order,
                        struct trial_spec *spec, struct text *error)
{
    struct options options = state->options;
    options.sizes = (struct list){&order.n, 1};
    options.blocks = (struct list){&order.nb, order.nb > 0};
    struct sweep sweep;
    bool built = launch_build_sweep(&state->report->session.launch, &options, &sweep, error);
    if (built)
        *spec = sweep_trial(&sweep, 0);
    spec->guard = true;
    sweep_free(&sweep);
    return built;
}

int64_t smaller_n(int64_t n)
{
    enum { STEP = 64 };
    return n * 4 / 5 / STEP * STEP;
}

/* Unless the user has chosen N, it is lowered until the matrix fits. */
static bool choose_fitting_spec(const struct tester_state *state, struct task_order order,
                                struct trial_spec *spec, struct text *error)
{
    while (choose_spec(state, order, spec, error)) {
        if (launch_fits(&state->report->session.launch, spec, error))
            return true;
        order.n = smaller_n(order.n);
        if (state->options.sizes.count > 0 || order.n == 0)
            break;
    }
    return false;
}

static void solve(struct tester_state *state, struct task_order order)
{
    struct tester_report *report = state->report;
    struct session *session = &report->session;
    struct trial_spec spec = {0};
    struct text error;
    if (!choose_fitting_spec(state, order, &spec, &error)) {
        report->refusal = error;
        return;
    }
    struct trial_record record = session_run_trial(session, session->launch.world, &spec);
    session_write_fault(session, &record.fault);
    struct trial_entry entry = {&record, grid_memory(&record.spec, session->launch.max_threads),
                                state->tester->gpu == ON_CPUS ? "host" : "gpu", order.round};
    outputs_append_long(&session->outputs, trial_line(entry, WITH_RANKS));
    if (record.status == TRIAL_SKIPPED)
        report->refusal = record.reason;
    if (record.rank_count > 0)
        report->rank = record.ranks[0];
    report->record = record;
    report->record.ranks = &report->rank;
    record_free(&record);
}

static void carry_out(struct tester_state *state, struct task_order order)
{
    switch (order.task) {
    case TASK_FIND_GPUS:
        find_gpus(state->report);
        break;
    case TASK_OPEN:
        open_session(state);
        break;
    case TASK_SELF_TEST:
        self_test(state);
        break;
    case TASK_TIME_AGAIN:
        time_again(state);
        break;
    case TASK_SOLVE:
        solve(state, order);
        break;
    default:
        health_read("", &state->report->health);
    }
}

/* ---- The process ---- */

enum backend_kind cpu_backend_of(const struct options *options)
{
    enum backend_kind asked =
        options->backends.count > 0 ? (enum backend_kind)options->backends.values[0] : BACKEND_AUTO;
    return asked == BACKEND_NATIVE || asked == BACKEND_BLAS
               ? asked
               : trial_backend(options_auto_backend(options, false));
}

/* The GPUs' testers know nothing of each other, so pinning would put them all on one core. */
void tester_serve(const struct tester *tester, const struct options *options)
{
    bool on_gpu = tester->gpu != ON_CPUS;
    struct tester_state state = {tester, tester->report, *options,
                                 .backend = on_gpu ? BACKEND_CUDA : cpu_backend_of(options)};
    state.options.backends = (struct list){&state.backend, 1};
    state.options.watchdog_seconds = 0;
    state.options.quiet = true;
    if (on_gpu)
        state.options.placement = (struct placement_request){.threads = 1};
    set_environment(tester->gpu);
    signals_catch();

    for (struct task_order order;
         recv(tester->socket, &order, sizeof order, 0) == sizeof order && order.task != TASK_END;) {
        carry_out(&state, order);
        tester->report->was_signalled = stop_is_requested();
        send(tester->socket, "", 1, 0);
    }
    if (!tester->report->has_mpi)
        return;
    struct session *session = &tester->report->session;
    session->outputs.results.descriptor = -1; /* The check writes the one `end`. */
    if (session->writing)
        session_finish(session, EXIT_PASSED);
    session_close(session);
    MPI_Finalize();
}
