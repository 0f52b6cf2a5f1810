#include "cmd/tune.h"

#include "comm.h"
#include "mpi_sampler.h"
#include "notes.h"

#include <inttypes.h>
#include <math.h>
#include <pthread.h>
#include <stdlib.h>

struct estimate {
    struct mpi_sampler mpi;
    const struct sweep *sweep;
    double seconds;
};

static bool is_the_real_launch(const struct launch *launch, const struct sweep *sweep,
                               int64_t needed_ranks, struct text *cause)
{
    if (needed_ranks > launch->ranks)
        return fail(cause,
                    "start the dry run on the sweep's %" PRId64 " ranks to have it estimated",
                    needed_ranks);
    for (int64_t i = 0; i < sweep->backends.count; i++)
        if (sweep->backends.values[i] == BACKEND_CUDA && !launch->gpus.taken)
            return fail(cause, "the GPUs are not there");
    /* Samples would be slow there, and would spoil what may be someone's benchmark. */
    return !*launch->gpus.warnings[GPUS_BUSY].text || fail(cause, "another process is using a GPU");
}

static void *pass_gate(void *gate)
{
    pthread_mutex_lock(gate);
    pthread_mutex_unlock(gate);
    return NULL;
}

/* OpenMP ends a process that is refused a thread, as under a login node's limits. */
static bool can_start_threads(const struct launch *launch, struct text *cause)
{
    int wanted = launch->placement.threads, started = 1;
    pthread_t *threads = allocate(wanted, sizeof *threads);
    pthread_mutex_t gate = PTHREAD_MUTEX_INITIALIZER;
    pthread_mutex_lock(&gate);
    while (started < wanted && pthread_create(&threads[started], NULL, pass_gate, &gate) == 0)
        started++;
    bool ok = comm_all_ok(started == wanted ||
                              fail(cause, "rank %d can start only %d of its %d threads; see ulimit",
                                   launch->rank, started, wanted),
                          cause, launch->world);
    pthread_mutex_unlock(&gate);
    while (--started > 0)
        pthread_join(threads[started], NULL);
    free(threads);
    return ok;
}

static void take_samples(const struct sampler *sampler, void *context)
{
    const double budget_seconds = 2;
    struct estimate *estimate = context;
    int64_t *backends = allocate(estimate->sweep->backends.count, sizeof *backends);
    struct sweep sweep = *estimate->sweep;
    for (int64_t i = 0; i < sweep.backends.count; i++)
        backends[i] = trial_backend((enum backend_kind)sweep.backends.values[i]);
    sweep.backends.values = backends;
    estimate->mpi.refusal = text_printf("the back end tells no time");
    estimate->seconds = sweep_seconds(&sweep, sampler, budget_seconds, &estimate->mpi.refusal);
    free(backends);
}

void estimate_sweep(struct session *session, const struct sweep *sweep, int64_t needed_ranks)
{
    const struct launch *launch = &session->launch;
    struct estimate estimate = {{.session = session, .start = clock_seconds()}, sweep, NAN};
    struct text *cause = &estimate.mpi.refusal;
    if (comm_all_ok(launch->rank != 0 || is_the_real_launch(launch, sweep, needed_ranks, cause),
                    cause, launch->world) &&
        can_start_threads(launch, cause) && session_prepare(session, sweep->backends, cause))
        mpi_sampler_run(&estimate.mpi, take_samples, &estimate);
    if (launch->rank == 0)
        print_estimate(session->outputs.stream, estimate.seconds, cause);
}
