/* A solve that is too long to replay. What is left of a solve is a smaller solve, so the first
 * steps of some smaller ones give the time of a step at several orders. Between two of those the
 * time is taken to be a power of the order. The smallest solve is replayed whole. */
#include "replay.h"

/* Orders and times count by steps here, and not by columns. */
static void print_point(const struct inputs *inputs, const struct trial_spec *spec,
                        struct column_time point)
{
    double order = point.order * (double)spec->nb;
    printf("predicted share of DGEMM in a step of %.3g s, at order %.0f: %.4f\n", point.seconds,
           order, 2 * (double)spec->nb * order * order / point.seconds / inputs_dgemm(inputs));
    fflush(stdout);
}

static struct trial_spec last_steps(struct trial_spec spec, int64_t steps)
{
    spec.n -= (divide_up(spec.n, spec.nb) - steps) * spec.nb;
    return spec;
}

bool replay_samples(const struct inputs *inputs, const struct trial_spec *spec, double *seconds,
                    int64_t *steps_replayed, struct text *error)
{
    /* The timed steps give each process column equally many panels, once the pipeline is full. */
    enum { UNTIMED = 6, MIN_TIMED = 12 };
    int64_t timed = round_up(max64(MIN_TIMED, spec->p), spec->q);
    struct span steps = span(UNTIMED, UNTIMED + timed);
    int64_t left = divide_up(spec->n, spec->nb), least = 2 * steps.end;
    struct replayed replayed;
    *seconds = 0;
    *steps_replayed = 0;

    struct column_time last = {0};
    for (int64_t order = left; left > least;
         order = max64(llround((double)order / inputs->sample), least)) {
        struct trial_spec part = last_steps(*spec, order);
        if (!replay_solve(inputs, &part, steps, &replayed, error))
            return false;
        *steps_replayed += steps.end;
        struct column_time point = {(double)(order - UNTIMED) - (double)timed / 2,
                                    replayed.seconds / (double)timed};
        print_point(inputs, spec, point);
        if (last.seconds > 0) {
            *seconds += power_law_seconds(last, point, span(order, left), left - order);
            left = order;
        }
        last = point;
    }
    struct trial_spec rest = last_steps(*spec, left);
    if (!replay_solve(inputs, &rest, span(0, 0), &replayed, error))
        return false;
    *seconds += replayed.seconds;
    *steps_replayed += left;
    return true;
}
