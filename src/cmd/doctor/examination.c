/* Doctor's checks: each rank tests and times its part of its host, and rank 0 draws the
 * conclusions. */
#include "cmd/doctor.h"

#include "backend/blas.h"
#include "checks/checks.h"
#include "comm.h"
#include "diagnosis.h"
#include "survey.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

struct visit {
    struct session *session;
    struct examination_sizes sizes;
    struct host_checkup host;
    struct gpu_checkup gpu;
    struct mistakes mistakes; /* on the CPUs */
    bool announced;           /* some rank's mistake; the same on all */
    enum exit_status status;  /* the same on all ranks; anything but EXIT_PASSED ends the visit */
};

/* ---- Sizes ---- */

/* A square matrix may take a quarter of `bytes`. */
static int64_t order_within(double wanted, int64_t bytes)
{
    return round_up((int64_t)fmax(fmin(wanted, sqrt((double)bytes / 4 / sizeof(double))), 1), MR);
}

static int64_t max_host_bytes(const struct launch *launch, struct examination_sizes sizes)
{
    int64_t most = 0;
    for (enum backend_kind kind = BACKEND_NATIVE; kind < BACKEND_COUNT; kind++) {
        struct product_request request = {
            kind, .n = kind == BACKEND_CUDA ? sizes.gpu_n : sizes.cpu_n, launch->gpus.method};
        if (request.n > 0 && (kind != BACKEND_BLAS || blas_file()))
            most = max64(most, product_bytes(request, launch->placement.threads).host);
    }
    return most;
}

static int64_t own_gpu_bytes(const struct launch *launch)
{
    int sharers;
    MPI_Comm_size(launch->gpus.sharers, &sharers);
    return gpu_free_bytes() / sharers;
}

static bool fits(const struct launch *launch, struct examination_sizes sizes,
                 int64_t available_bytes, struct text *error)
{
    double needed = (double)max_host_bytes(launch, sizes);
    comm_allreduce(&needed, 1, MPI_DOUBLE, MPI_SUM, launch->hosts.local);
    double has = (double)available_bytes;
    bool on_gpu = needed <= has && sizes.gpu_n > 0;
    if (on_gpu) {
        struct product_request request = {BACKEND_CUDA, .n = sizes.gpu_n, launch->gpus.method};
        needed = (double)product_bytes(request, 1).gpu;
        has = (double)own_gpu_bytes(launch);
    }
    return needed <= has ||
           fail(error,
                "doctor's DGEMM of order %" PRId64 " needs %s%s%s, and %s is available; "
                "choose a smaller -n",
                sizes.gpu_n > 0 ? sizes.gpu_n : sizes.cpu_n, bytes_text(needed).text,
                on_gpu ? " on GPU " : "", on_gpu ? launch->gpus.mine.pci : "",
                bytes_text(has).text);
}

/* Each thread has as much of DGEMM to do, whatever their number. The triad must be far larger than
 * the caches, or it is better left out. */
bool examination_choose(const struct launch *launch, int64_t n, struct examination_sizes *sizes,
                        struct text *error)
{
    enum { THREAD_N = 1536, THREAD_BYTES = 32 << 20, CACHES = 4 };
    const struct placement *placement = &launch->placement;
    struct host_memory memory;
    if (!launch_read_memory(launch, &memory, error))
        return false;

    int64_t own_bytes = memory.available_bytes / launch->hosts.local_size;
    int64_t triad_bytes = max64((int64_t)THREAD_BYTES * placement->threads,
                                CACHES * placement->l3_bytes * placement->groups);
    *sizes = (struct examination_sizes){
        .cpu_n = order_within(THREAD_N * sqrt(placement->threads), own_bytes),
        .memory_bytes = triad_bytes <= own_bytes / 2 ? triad_bytes : 0};
    if (n > 0)
        *(launch->gpus.taken ? &sizes->gpu_n : &sizes->cpu_n) = n;
    return hosts_all_ok(&launch->hosts, fits(launch, *sizes, memory.available_bytes, error), error);
}

/* ---- The stages. Every rank goes through each; false if it was refused memory. ---- */

static bool test_cores(struct visit *visit, struct team *team)
{
    struct host_checkup *host = &visit->host;
    host->kernel = (enum isa)min64(visit->session->worker.isa, host->isa);
    return check_cores(team, host->kernel, blas_file() ? backend_for(BACKEND_BLAS) : NULL,
                       &visit->mistakes);
}

/* Threads that share a CPU would each claim the whole of it. */
static bool time_peak(struct visit *visit, struct team *team)
{
    const struct launch *launch = &visit->session->launch;
    struct host_checkup *host = &visit->host;
    comm_barrier(launch->hosts.local);
    host->figures[FIGURE_PEAK] =
        launch->placement.crowded ? NAN : team_peak_gflops(team, kernel_for(host->kernel));
    comm_allreduce(&host->figures[FIGURE_PEAK], 1, MPI_DOUBLE, MPI_SUM, launch->hosts.local);
    return true;
}

/* A wrong product has no rate. */
static bool time_product(struct visit *visit, struct team *team, enum backend_kind backend,
                         enum figure figure)
{
    MPI_Comm comm = visit->session->launch.hosts.local;
    struct host_checkup *host = &visit->host;
    struct product_rates rates;
    int before = visit->mistakes.count;
    host->n = visit->sizes.cpu_n;
    bool ok = check_product(team, (struct product_request){backend, host->kernel, .n = host->n},
                            comm, &rates, &visit->mistakes);
    int wrong = visit->mistakes.count - before;
    comm_allreduce(&wrong, 1, MPI_INT, MPI_MAX, comm);
    host->figures[figure] = wrong ? NAN : rates.gflops;
    return ok;
}

static bool time_native(struct visit *visit, struct team *team)
{
    return time_product(visit, team, BACKEND_NATIVE, FIGURE_DGEMM);
}

static bool time_blas(struct visit *visit, struct team *team)
{
    return !blas_file() || time_product(visit, team, BACKEND_BLAS, FIGURE_BLAS_DGEMM);
}

static bool time_memory(struct visit *visit, struct team *team)
{
    visit->host.figures[FIGURE_MEMORY] = check_memory(
        team, visit->sizes.memory_bytes, visit->session->launch.hosts.local, &visit->mistakes);
    return true;
}

/* A GPU with no peak is shared, or nearly full. Then no other rate of it means anything either, and
 * a small product is enough for the test. */
static bool time_gpu(struct visit *visit, struct team *team)
{
    enum { TIMED_N = 16384, UNTIMED_N = 256 };
    const struct launch *launch = &visit->session->launch;
    struct gpu_checkup *gpu = &visit->gpu;
    if (!launch->gpus.taken)
        return true;
    double peak_gflops = backend_for(BACKEND_CUDA)->offload->peak_gflops();
    gpu->n = visit->sizes.gpu_n > 0
                 ? visit->sizes.gpu_n
                 : order_within(isnan(peak_gflops) ? UNTIMED_N : TIMED_N, own_gpu_bytes(launch));

    struct product_rates rates;
    struct mistakes mistakes = {0};
    bool ok = check_product(
        team,
        (struct product_request){BACKEND_CUDA, visit->host.kernel, gpu->n, launch->gpus.method},
        launch->hosts.local, &rates, &mistakes);
    memcpy(gpu->wrong, mistakes.first, sizeof gpu->wrong);
    if (!isnan(peak_gflops) && mistakes.count == 0) {
        gpu->figures[FIGURE_GPU_PEAK] = peak_gflops;
        gpu->figures[FIGURE_GPU_DGEMM] = rates.gflops;
        gpu->figures[FIGURE_UPLOAD] = rates.upload_gbytes;
        gpu->figures[FIGURE_DOWNLOAD] = rates.download_gbytes;
    }
    return ok;
}

/* A whole solve runs what the product leaves out: the panel, the swaps, the back substitution. */
static bool solve_on_gpu(struct visit *visit)
{
    const struct trial_spec spec = {.n = 257,
                                    .nb = 64,
                                    .p = 1,
                                    .q = 1,
                                    .variant = {.depth = 1, .ndiv = 2, .nbmin = 4},
                                    .backend = BACKEND_CUDA,
                                    .ceiling = visit->session->launch.ceiling.isa,
                                    .shm_isa = ISA_UNKNOWN,
                                    .threshold = 16,
                                    .gpu = visit->session->launch.gpus.method};
    if (!visit->session->launch.gpus.taken || *visit->gpu.wrong)
        return true;
    struct worker worker = visit->session->worker;
    worker.progress = NULL;
    struct trial_record record = trial_run(MPI_COMM_SELF, &spec, &worker);
    if (record.status == TRIAL_FAILED)
        snprintf(visit->gpu.wrong, sizeof visit->gpu.wrong,
                 "a solve of order %" PRId64 " was wrong: its scaled residual is %.3g", spec.n,
                 record.residual);
    bool ran = record.status != TRIAL_SKIPPED;
    record_free(&record);
    return ran;
}

/* The watchdog or a lost GPU may end the job before the findings are written. Whichever rank does
 * that takes its status from its own tally. */
static void announce_mistake(struct visit *visit)
{
    struct session *session = visit->session;
    struct text first;
    if (*visit->gpu.wrong)
        first = text_printf("on GPU %s, %s", session->launch.gpus.mine.pci, visit->gpu.wrong);
    else
        first = text_printf("%s", visit->mistakes.first);
    session->tally.failed += *first.text != '\0';
    first = hosts_first_text(&session->launch.hosts, first);
    visit->announced = *first.text;
    session->tally.failed += visit->announced;
    if (visit->announced && session->launch.rank == 0)
        error_printf(stderr, "%s", first.text);
}

/* After each stage. */
static bool goes_on(struct visit *visit, bool had_memory)
{
    const struct launch *launch = &visit->session->launch;
    if (!visit->announced)
        announce_mistake(visit);
    struct text error = {"doctor was refused memory; see ulimit -v, or choose a smaller -n"};
    if (!hosts_all_ok(&launch->hosts, had_memory, &error)) {
        if (launch->rank == 0)
            error_printf(stderr, "%s", error.text);
        visit->status = EXIT_REFUSED;
    } else if (session_stop_requested(visit->session)) {
        visit->status = EXIT_CUT_SHORT;
    }
    return visit->status == EXIT_PASSED;
}

static void work_on_team(struct team *team, void *context)
{
    static bool (*const stages[])(struct visit *, struct team *) = {
        test_cores, time_peak, time_native, time_blas, time_memory, time_gpu};
    for (int64_t i = 0; i < COUNT_OF(stages); i++)
        if (!goes_on(context, stages[i](context, team)))
            break;
}

/* ---- Conclusions ---- */

static void collect_mistakes(struct visit *visit)
{
    MPI_Comm comm = visit->session->launch.hosts.local;
    struct host_checkup *host = &visit->host;
    struct text first = text_printf("%s", visit->mistakes.first);
    comm_all_ok(visit->mistakes.count == 0, &first, comm);
    text_copy(host->wrong, sizeof host->wrong, first);
    host->wrong_count = visit->mistakes.count;
    comm_allreduce(&host->wrong_count, 1, MPI_INT, MPI_SUM, comm);
}

static struct checkup gather(struct visit *visit)
{
    const struct launch *launch = &visit->session->launch;
    collect_mistakes(visit);
    struct checkup checkup = survey_gather(&visit->host, launch);
    checkup.complete = visit->status == EXIT_PASSED;
    checkup.on_gpus = launch->gpus.taken;
    if (!launch->gpus.taken)
        return checkup;
    visit->gpu.host = visit->session->launch.hosts.index;
    visit->gpu.rank = launch->rank;
    visit->gpu.identity = launch->gpus.mine;
    if (launch->rank == 0) {
        checkup.gpu_count = launch->ranks;
        checkup.gpus = allocate(checkup.gpu_count, sizeof *checkup.gpus);
    }
    comm_gather(&visit->gpu, sizeof visit->gpu, checkup.gpus, 0, launch->world);
    return checkup;
}

static void write_checkup(struct session *session, const struct checkup *checkup)
{
    for (int host = 0; host < checkup->host_count && outputs_take_results(&session->outputs);
         host++) {
        outputs_append(&session->outputs, checkup_json_line(checkup, host));
        comm_heartbeat();
    }
    print_checkup(session->outputs.stream, checkup, session->options->quiet);
    outputs_flush(&session->outputs);
}

/* Only rank 0 can tell which end of a link is to blame. */
static void tell_wrong_hosts(const struct visit *visit, const struct checkup *checkup,
                             struct examination *result)
{
    const struct launch *launch = &visit->session->launch;
    MPI_Comm firsts = launch->hosts.firsts;
    if (launch->hosts.local_rank == 0) {
        int hosts = launch->hosts.count;
        bool *wrong = allocate(hosts, sizeof *wrong);
        for (int host = checkup->host_count - 1; host >= 0; host--)
            wrong[host] = checkup_wrong(checkup, host);
        comm_broadcast(wrong, hosts * (int64_t)sizeof *wrong, 0, firsts);
        /* Downwards, so that what is left in the buffer is rank 0's own. */
        for (int host = checkup->host_count - 1; host >= 0; host--) {
            result->wrong = text_printf("%s", wrong[host] ? checkup_wrong(checkup, host) : "");
            if (wrong[host] && host > 0)
                comm_send(&result->wrong, sizeof result->wrong, host, firsts);
        }
        if (launch->rank != 0 && wrong[launch->hosts.index])
            comm_receive(&result->wrong, sizeof result->wrong, 0, firsts);
        free(wrong);
    }
    comm_broadcast(&result->wrong, sizeof result->wrong, 0, launch->hosts.local);
    if (!comm_all(!*result->wrong.text, launch->world))
        result->status = EXIT_WRONG;
}

struct examination examination_run(struct session *session, struct examination_sizes sizes)
{
    const struct launch *launch = &session->launch;
    struct visit visit = {session, sizes, survey_host(launch), .gpu = gpu_checkup_blank()};
    comm_begin_activity(ACTIVITY_CHECK);
    team_run(&launch->placement, work_on_team, &visit);
    if (visit.status == EXIT_PASSED && goes_on(&visit, solve_on_gpu(&visit))) {
        comm_begin_activity(ACTIVITY_CHECK);
        if (launch->hosts.local_rank == 0)
            check_links(launch->hosts.firsts, visit.host.links);
        goes_on(&visit, true);
    }
    comm_begin_activity(ACTIVITY_IDLE);

    struct checkup checkup = gather(&visit);
    struct examination result = {.status = visit.status};
    if (launch->rank == 0) {
        diagnose(&checkup);
        write_checkup(session, &checkup);
    }
    tell_wrong_hosts(&visit, &checkup, &result);
    checkup_free(&checkup);
    session->tally.failed += result.status == EXIT_WRONG; /* a damaged message too */
    return result;
}
