/* The rate that a team's arithmetic units reach with nothing else to wait for. */
#include "team.h"

#include <math.h>
#include <stdlib.h>

/* A sample takes about half a millisecond. Those at either end do not count: the clock is still
 * settling, or other ranks are idle and leave more of the core or its power to this one. */
enum { SAMPLE_ROUNDS = 200000, SAMPLES = 60, EDGE_SAMPLES = 10 };

struct effort {
    double start, end, flops;
};

struct probe {
    struct team *team;
    const struct kernel *kernel;
    struct effort *efforts; /* by thread */
    double best_gflops;
};

/* From the first start to the last end. That leaves out the meetings, which are long in a large
 * team, and cannot count a core twice for hardware threads that took turns on it. */
static double joint_gflops(const struct effort *efforts, int threads)
{
    struct effort all = {INFINITY, -INFINITY, 0};
    for (int i = 0; i < threads; i++)
        all = (struct effort){fmin(all.start, efforts[i].start), fmax(all.end, efforts[i].end),
                              all.flops + efforts[i].flops};
    return 1e-9 * all.flops / (all.end - all.start);
}

static void take_samples(void *context, int thread)
{
    struct probe *probe = context;
    for (int sample = 0; sample < SAMPLES; sample++) {
        team_barrier(probe->team);
        double start = clock_seconds(), flops = probe->kernel->fma_peak(SAMPLE_ROUNDS);
        probe->efforts[thread] = (struct effort){start, clock_seconds(), flops};
        team_barrier(probe->team);
        if (thread == 0 && sample >= EDGE_SAMPLES && sample < SAMPLES - EDGE_SAMPLES)
            probe->best_gflops =
                fmax(probe->best_gflops, joint_gflops(probe->efforts, team_size(probe->team)));
    }
}

double team_peak_gflops(struct team *team, const struct kernel *kernel)
{
    struct probe probe = {team, kernel, allocate(team_size(team), sizeof *probe.efforts), NAN};
    if (kernel->fma_peak)
        team_parallel(team, team_size(team), take_samples, &probe);
    free(probe.efforts);
    return probe.best_gflops;
}
