/* With m columns left, a column takes the longer of two times, since look-ahead overlaps them: that
 * of its update, which falls as m^2, and that of its pivot and its messages, which hardly falls. So
 * a solve slows down towards its end. The update's time follows from the rate so far. The other is
 * hidden at first, so it begins at a usual value, and is then fitted to the reports. */
#include "trial/live_projection.h"

#include <math.h>

enum { STEPS = 64 };

/* The time until each of STEPS equal parts of the columns has been applied, in any unit. */
struct time_curve {
    double times[STEPS + 1];
};

/* The constants lie between those of the replay's machines and those of the logs in
 * doc/internals/projections.md. */
static double usual_column_seconds(const struct trial_spec *spec, int64_t hosts, double m)
{
    const double pivot_seconds = 12e-6, hop_seconds = 8e-6, rank_bytes_per_second = 20e9;
    double p = spec->p, q = spec->q;
    double entries = m * ((q > 1) / p + (p > 1) / q) * (1 - 1 / (double)max64(hosts, 1));
    double hops = is_mixed(spec->precision) ? 0 : log2(p); /* of the search for a pivot */
    return pivot_seconds + hop_seconds * hops +
           entries * (double)entry_bytes(spec->precision) / rank_bytes_per_second;
}

/* Panels, swaps and uneven blocks add to the update as if the order were NB (P + Q) larger. The
 * maximum has a rounded corner. */
static struct time_curve time_curve_of(const struct trial_spec *spec, int64_t hosts, double rate,
                                       double slowdown)
{
    struct time_curve curve = {{0}};
    for (int step = 0; step < STEPS; step++) {
        double m = (double)spec->n * (1 - (step + 0.5) / STEPS);
        double update = 2 * m * (m + (double)spec->nb * (spec->p + spec->q)) / rate;
        double other = slowdown * usual_column_seconds(spec, hosts, m);
        curve.times[step + 1] = curve.times[step] + sqrt(hypot(update * update, other * other));
    }
    return curve;
}

/* Within a step, the time is in proportion to the work. */
static double time_at(const struct time_curve *curve, double share_done)
{
    int step = (int)fmin(STEPS * (1 - cbrt(1 - share_done)), STEPS - 1);
    double left_before = pow(1 - (double)step / STEPS, 3);
    double left_after = pow(1 - (step + 1.0) / STEPS, 3);
    double part = (share_done - (1 - left_before)) / (left_before - left_after);
    return curve->times[step] + part * (curve->times[step + 1] - curve->times[step]);
}

/* The mean square, over the work that is done, of the relative error of the curve's pace. */
static double misfit(const struct live_projection *projection, const struct time_curve *curve,
                     double seconds_per_unit)
{
    struct live_point last = {0};
    double sum = 0, last_time = 0;
    for (const struct live_point *point = projection->points;
         point < projection->points + PROJECTION_POINTS; point++) {
        double time = seconds_per_unit * time_at(curve, point->share_done);
        if (time <= last_time || point->seconds <= last.seconds)
            continue;
        double error = log((point->seconds - last.seconds) / (time - last_time));
        sum += (point->share_done - last.share_done) * error * error;
        last = *point, last_time = time;
    }
    return sum / last.share_done;
}

/* The cost is minus the logarithm of a likelihood. The noise is taken from the misfit itself, so
 * the reports of an unsteady machine count for little against the usual value. */
double live_projection_add(struct live_projection *projection, double share_done, double seconds,
                           int64_t hosts)
{
    const double least_noise = 0.02, weight_of_whole_solve = 12;
    seconds -= projection->generate_seconds;
    if (!(share_done > 0 && share_done < 1 && seconds > 0))
        return NAN;
    projection->points[(int)(share_done * PROJECTION_POINTS)] =
        (struct live_point){share_done, seconds};
    double rate = share_done * linpack_flops(projection->spec.n) / seconds;
    double least_cost = INFINITY, projected = NAN;
    for (int quarter_octaves = -8; quarter_octaves <= 20; quarter_octaves++) {
        double slowdown = exp2(quarter_octaves / 4.0);
        struct time_curve curve = time_curve_of(&projection->spec, hosts, rate, slowdown);
        double seconds_per_unit = seconds / time_at(&curve, share_done);
        double noise = misfit(projection, &curve, seconds_per_unit) + least_noise * least_noise;
        double cost = weight_of_whole_solve * share_done * log(noise) + pow(log(slowdown), 2);
        if (cost < least_cost)
            least_cost = cost, projected = seconds_per_unit * curve.times[STEPS];
    }
    return projection->generate_seconds + projected;
}

/* The first reports come at 3, 6 and 12 s, since the first projection is the least sure. */
double next_report_seconds(double seconds, double projected_seconds)
{
    const double reports = 100, shortest_gap_seconds = 3, longest_gap_seconds = 600;
    double gap = fmin(fmin(projected_seconds / reports, seconds), longest_gap_seconds);
    return seconds + fmax(gap, shortest_gap_seconds);
}
