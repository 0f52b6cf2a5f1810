#include "system.h"

#include "comm/stop.h"

#include <math.h>

struct stopwatch {
    const struct system *system;
    const struct sampling *sampling;
    int64_t steps_done;
    double start;
    struct split_time {
        double seconds, update_seconds, update_flops;
    } first, last;
    bool spoiled;
};

static struct split_time read_watch(const struct stopwatch *watch)
{
    return (struct split_time){clock_seconds() - watch->start,
                               team_seconds(watch->system->team, PHASE_UPDATE),
                               team_update_flops(watch->system->team)};
}

static void end_early(const struct system *system)
{
    halt_raise();
    system->shape.backend->abandon(system->device);
}

static void note_step(void *context, struct span columns)
{
    (void)columns;
    struct stopwatch *watch = context;
    int64_t steps = watch->sampling->steps, step = watch->steps_done++;
    double now = clock_seconds();
    if (steps > 0 && step == 0) {
        watch->first = read_watch(watch);
    } else if (steps > 0 && step == steps) {
        watch->last = read_watch(watch);
        /* Ranks that ended early would leave more of the machine to a slower rank's last step. */
        comm_barrier(watch->system->grid->all);
        end_early(watch->system);
    }
    if (now > watch->sampling->deadline && (steps == 0 || step < steps)) {
        watch->spoiled = true;
        end_early(watch->system);
    }
}

/* This rank's flops in the updates of the timed steps. */
static double flops_due(const struct matrix *matrix, int64_t steps)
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

static double flops_done(const struct stopwatch *watch)
{
    return watch->last.update_flops - watch->first.update_flops;
}

/* Look-ahead does some work of the timed steps before the clock starts, and some work of later
 * steps while it runs. The later work is less, since the matrix shrinks. Without this correction a
 * deeper look-ahead would seem faster. */
static double share_done(const struct stopwatch *watch, double due)
{
    double sums[] = {flops_done(watch), due};
    comm_allreduce(sums, COUNT_OF(sums), MPI_DOUBLE, MPI_SUM, watch->system->grid->all);
    return sums[0] > 0 && sums[1] > 0 ? sums[0] / sums[1] : 1;
}

/* The busiest rank sets the pace. If it merely has more blocks, that fades in a larger system; if
 * it is slower, that does not. */
static double update_pace(const struct stopwatch *watch, double due)
{
    const struct system *system = watch->system;
    const struct position at = system->shape.matrix.at;
    double seconds = watch->last.update_seconds - watch->first.update_seconds;
    double pace = flops_done(watch) > 0 && due > 0 ? seconds / flops_done(watch) : 0;
    double load = pace * due, max_load = load;
    comm_allreduce(&max_load, 1, MPI_DOUBLE, MPI_MAX, system->grid->all);
    pace = load == max_load ? pace : 0;
    comm_allreduce(&pace, 1, MPI_DOUBLE, MPI_MAX, system->grid->all);
    return pace > 0 ? pace / (at.rows.size * at.columns.size) : NAN;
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
    watch.first = read_watch(&watch);
    system_solve(system, (struct lu_observer){note_step, &watch});
    if (sampling->steps == 0)
        watch.last = read_watch(&watch);
    halt_close();

    /* A step is over when it is on every rank. */
    double latest[] = {watch.first.seconds, watch.last.seconds,
                       watch.spoiled || stop_cause() || watch.last.seconds == 0};
    comm_allreduce(latest, COUNT_OF(latest), MPI_DOUBLE, MPI_MAX, all);
    if (latest[2] != 0)
        return false;
    double due = flops_due(&system->shape.matrix, sampling->steps);
    *seconds = (latest[1] - latest[0]) / (sampling->steps > 0 ? share_done(&watch, due) : 1);
    sampling->update_pace = update_pace(&watch, due);
    return true;
}
