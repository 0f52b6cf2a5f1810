#include "trial/sample.h"

#include "comm/stop.h"
#include "system.h"

#include <math.h>

struct stopwatch {
    const struct system *system;
    const struct sampling *sampling;
    int64_t steps_done;
    double start;
    struct reading {
        double seconds, update_seconds;
    } first, last;
    bool spoiled;
};

static struct reading read_watch(const struct stopwatch *watch)
{
    return (struct reading){clock_seconds() - watch->start,
                            team_seconds(watch->system->team, PHASE_UPDATE)};
}

static void end_early(const struct system *system)
{
    halt_raise();
    if (system->shape.backend->abandon)
        system->shape.backend->abandon(system->device);
}

static void note_step(void *context, struct span columns, const int64_t *pivot_rows)
{
    (void)columns, (void)pivot_rows;
    struct stopwatch *watch = context;
    int64_t steps = watch->sampling->steps, step = watch->steps_done++;
    double now = clock_seconds();
    if (steps > 0 && step == 0) {
        watch->first = read_watch(watch);
    } else if (steps > 0 && step == steps) {
        watch->last = read_watch(watch);
        comm_barrier(watch->system->grid->all); /* or a slower rank's last step would be eased */
        end_early(watch->system);
    }
    if (now > watch->sampling->deadline && (steps == 0 || step < steps)) {
        watch->spoiled = true;
        end_early(watch->system);
    }
}

/* This rank's, in the timed steps. */
static double update_flops(const struct matrix *matrix, int64_t steps)
{
    int64_t n = matrix->n, nb = matrix->at.rows.nb;
    struct span timed = steps > 0 ? span(1, 1 + steps) : span(0, n / nb);
    double flops = 0;
    for (int64_t k = timed.begin; k < timed.end; k++) {
        struct span after = span((k + 1) * nb, n);
        flops += (double)(2 * length(local_span(matrix->at.rows, after)) + nb) * (double)nb *
                 (double)length(local_span(matrix->at.columns, after));
    }
    return flops;
}

/* The busiest rank sets the pace. If it merely has more blocks, that fades in a larger system; if
 * it is slower, that does not. */
static double update_pace(const struct stopwatch *watch)
{
    const struct system *system = watch->system;
    const struct position at = system->shape.matrix.at;
    double mine = watch->last.update_seconds - watch->first.update_seconds, most = mine;
    double flops = update_flops(&system->shape.matrix, watch->sampling->steps);
    comm_allreduce(&most, 1, MPI_DOUBLE, MPI_MAX, system->grid->all);
    double pace = mine == most && flops > 0 ? mine / flops : 0;
    comm_allreduce(&pace, 1, MPI_DOUBLE, MPI_MAX, system->grid->all);
    return pace > 0 && !system->shape.backend->offload ? pace / (at.rows.size * at.columns.size)
                                                       : NAN;
}

bool system_sample(const struct system *system, struct sampling *sampling, double *seconds)
{
    MPI_Comm all = system->grid->all;
    struct stopwatch watch = {.system = system, .sampling = sampling};
    halt_open(all);
    comm_begin_activity(ACTIVITY_FACTORISE);
    comm_barrier(all); /* a rank may fall asleep in the first; by the second, all are awake */
    comm_barrier(all);
    watch.start = clock_seconds();
    watch.first.update_seconds = team_seconds(system->team, PHASE_UPDATE);
    lu_solve(system->lu, (struct lu_observer){note_step, &watch});
    if (sampling->steps == 0)
        watch.last = read_watch(&watch);
    halt_close();

    /* A step is over when it is on every rank. */
    double latest[] = {watch.first.seconds, watch.last.seconds,
                       watch.spoiled || stop_cause() || watch.last.seconds == 0};
    comm_allreduce(latest, COUNT_OF(latest), MPI_DOUBLE, MPI_MAX, all);
    if (latest[2] != 0)
        return false;
    *seconds = latest[1] - latest[0];
    sampling->update_pace = update_pace(&watch);
    return true;
}

struct trial_record trial_sample(MPI_Comm comm, const struct trial_spec *spec,
                                 const struct worker *worker, struct sampling *sampling)
{
    struct worker sampler = *worker;
    sampler.sampling = sampling;
    return trial_run(comm, spec, &sampler);
}
