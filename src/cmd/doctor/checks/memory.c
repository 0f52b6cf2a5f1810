/* a = b + 3 c, each thread on arrays in its own memory. As in STREAM, an entry counts as 24 bytes,
 * though the processor may also read `a` before it writes it. */
#include "reference.h"

#include "comm.h"

#include <math.h>
#include <sched.h>

enum { ARRAYS = 3, PASSES = 5 };

struct triad {
    double *memory;
    int64_t count; /* in each of a thread's arrays */
    int *bad_cpus; /* by thread: where it was if it found a wrong entry, or -1 */
};

static double *array(const struct triad *triad, int thread, int64_t which)
{
    return triad->memory + ((int64_t)thread * ARRAYS + which) * triad->count;
}

/* The entries are integers, so the sums are exact, and large, so that most bits take both
 * values. */
static double entry(int64_t i)
{
    return (double)(int64_t)((uint64_t)i * UINT64_C(6364136223846793005) >> 13);
}

static void fill(void *context, int thread)
{
    const struct triad *triad = context;
    double *a = array(triad, thread, 0), *b = array(triad, thread, 1), *c = array(triad, thread, 2);
    for (int64_t i = 0; i < triad->count; i++)
        a[i] = -1, b[i] = entry(i), c[i] = entry(~i);
}

static void add(void *context, int thread)
{
    const struct triad *triad = context;
    double *a = array(triad, thread, 0), *b = array(triad, thread, 1), *c = array(triad, thread, 2);
    int64_t count = triad->count;
#pragma omp simd
    for (int64_t i = 0; i < count; i++)
        a[i] = b[i] + 3 * c[i];
}

static void verify(void *context, int thread)
{
    const struct triad *triad = context;
    const double *a = array(triad, thread, 0);
    int64_t i = 0;
    while (i < triad->count && a[i] == entry(i) + 3 * entry(~i))
        i++;
    triad->bad_cpus[thread] = i < triad->count ? (int)max64(sched_getcpu(), 0) : -1;
}

static double best_gbytes(struct team *team, struct triad *triad, MPI_Comm comm)
{
    int threads = team_size(team);
    double seconds = INFINITY, bytes = (double)triad->count * threads * ARRAYS * sizeof(double);
    team_parallel(team, threads, fill, triad);
    for (int pass = 0; pass < PASSES; pass++) {
        /* A rank may fall asleep in the first barrier; by the second, all are awake. */
        comm_barrier(comm);
        comm_barrier(comm);
        double start = clock_seconds();
        team_parallel(team, threads, add, triad);
        seconds = fmin(seconds, joint_seconds(start, comm));
    }
    team_parallel(team, threads, verify, triad);
    comm_allreduce(&bytes, 1, MPI_DOUBLE, MPI_SUM, comm);
    return 1e-9 * bytes / seconds;
}

double check_memory(struct team *team, int64_t bytes, MPI_Comm comm, struct mistakes *mistakes)
{
    int threads = team_size(team);
    /* An array is an odd number of pages and of lines long, so each falls in other cache sets. */
    enum { PAGE = 512, SKEW = 9 * MR };
    int64_t count = (bytes / threads / ARRAYS / (int64_t)sizeof(double) / PAGE | 1) * PAGE + SKEW;
    int64_t all_bytes = count * threads * ARRAYS * (int64_t)sizeof(double);
    struct triad triad = {bytes > 0 ? pages_allocate(all_bytes) : NULL, count,
                          allocate(threads, sizeof(int))};
    double gbytes = NAN;
    if (comm_all(triad.memory, comm) && triad.memory) {
        gbytes = best_gbytes(team, &triad, comm);
        for (int thread = 0; thread < threads; thread++)
            if (triad.bad_cpus[thread] >= 0)
                mistakes_add(mistakes, "on CPU %d, a sum of two arrays in memory was wrong",
                             triad.bad_cpus[thread]);
    }
    free(triad.bad_cpus);
    pages_free(triad.memory, all_bytes);
    return gbytes;
}
