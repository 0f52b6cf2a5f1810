#include "live.h"

#include "base/hash.h"
#include "comm/reduction.h"
#include "comm/stop.h"
#include "trial/live_projection.h"
#include "trial/live_sum.h"
#include "trial/work.h"

#include <math.h>
#include <time.h>

struct live {
    const struct worker *worker;
    const struct monitor *monitor;
    bool counts_gpu; /* of the ranks that share a GPU, only the first does */
    double start;
    struct live_reading before;

    /* For rank 0. */
    double asked, due;
    struct trial_progress latest;
    struct live_projection projection;
};

/* ---- Each rank's part ---- */

static void measure(void *context, void *to)
{
    struct live *live = context;
    struct live_sum *sum = to;
    struct live_reading before = live->before, now = live->before = monitor_read(live->monitor);
    *sum = (struct live_sum){
        .ranks = 1, .seconds = clock_seconds() - live->start, .update_flops = now.update_flops};
    double gflops = 1e-9 * (now.update_flops - before.update_flops) /
                    (now.update_seconds - before.update_seconds);
    if (gflops > 0 && isfinite(gflops))
        sum->host_gflops = gflops;
    if (now.ghz > 0)
        sum->ghz = now.ghz, sum->clocks = 1;
    if (live->worker->sensor_root)
        sum->watts = (now.joules - before.joules) / (now.joules_at - before.joules_at);
    if (live->counts_gpu)
        sum->gpu_watts = now.gpu_watts;
    if (live->counts_gpu && now.gpu_mhz > 0)
        sum->gpu_mhz = now.gpu_mhz, sum->gpu_clocks = 1;
}

static void add(void *sum, const void *part)
{
    live_sum_add(sum, part);
}

static void end_host(void *context, void *sum)
{
    const struct live *live = context;
    live_sum_end_host(sum, live->worker->host);
}

/* ---- Rank 0's ---- */

static bool is_due(void *context)
{
    struct live *live = context;
    live->asked = clock_seconds() - live->start;
    if (halt_is_heard()) /* for good: work was dropped, and halt_close comes first */
        live->due = INFINITY;
    return live->asked >= live->due;
}

static void deliver(void *context, const void *total)
{
    struct live *live = context;
    const struct live_sum *sum = total;
    const struct trial_progress before = live->latest;
    struct trial_progress now = before;
    now.time = time(NULL);
    now.seconds = sum->seconds / sum->ranks;
    now.share_done = share_of_updates(&now.spec, sum->update_flops);
    now.recent_gflops = 1e-9 * linpack_flops(now.spec.n) * (now.share_done - before.share_done) /
                        (now.seconds - before.seconds);
    now.projected_seconds =
        live_projection_add(&live->projection, now.share_done, now.seconds, sum->ended.hosts);
    now.cluster = live_sum_state(sum);
    live->due = next_report_seconds(live->asked, now.projected_seconds);
    if (now.share_done > 0 && now.share_done < 1 && !halt_is_heard()) {
        live->latest = now;
        live->worker->progress(live->worker->context, &live->latest);
    }
}

/* ---- Opening and closing ---- */

static bool is_first_on_its_gpu(const struct system *system, MPI_Comm host)
{
    const char *pci = system->shape.backend->offload->read_live(system->device).pci;
    MPI_Comm gpu = comm_split(host, (int)(hash_bytes(FIRST_HASH, pci, strlen(pci)) >> 33), 0);
    int rank;
    MPI_Comm_rank(gpu, &rank);
    MPI_Comm_free(&gpu);
    return rank == 0;
}

struct live *live_open(const struct system *system, const struct trial_spec *spec,
                       const struct worker *worker, const struct monitor *monitor)
{
    const double least_flops = 1e8; /* One slow core does as many before a report is due. */
    MPI_Comm all = system->grid->all;
    int rank;
    MPI_Comm_rank(all, &rank);
    if (worker->preview || linpack_flops(spec->n) < least_flops ||
        !comm_all(rank != 0 || worker->progress, all))
        return NULL;

    bool on_gpu = system->shape.backend->offload;
    MPI_Comm host = comm_split(all, worker->host_index, 0);
    struct live *live = allocate(1, sizeof *live);
    *live = (struct live){.worker = worker,
                          .monitor = monitor,
                          .counts_gpu = on_gpu && is_first_on_its_gpu(system, host),
                          .start = clock_seconds(),
                          .due = INFINITY,
                          .latest.spec = *spec,
                          .projection.spec = *spec};
    reduction_open(
        all, host,
        (struct reduction){live, sizeof(struct live_sum), is_due, measure, add, end_host, deliver});
    return live;
}

void live_start(struct live *live, double start, int64_t started)
{
    if (!live)
        return;
    live->start = start;
    live->latest.started = started;
    live->due = next_report_seconds(0, NAN);
}

void live_begin_lu(struct live *live)
{
    if (live)
        live->latest.seconds = live->projection.generate_seconds = clock_seconds() - live->start;
}

void live_close(struct live *live)
{
    if (live)
        reduction_close();
    free(live);
}
