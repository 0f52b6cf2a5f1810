/* The time of a whole solve, from stretches of it. With m columns left, a column takes m^2 for its
 * update, m for panels and messages, and a latency. One of these leads at most orders, so between
 * two stretches the seconds of a column are taken to be a power of m. */
#include "trial/preview.h"

#include <math.h>

double flops_of_steps(int64_t n, struct span columns)
{
    return linpack_flops(n - columns.begin) - linpack_flops(n - columns.end);
}

double power_law_seconds(struct column_time a, struct column_time b, struct span orders,
                         int64_t parts)
{
    double power = log(a.seconds / b.seconds) / log(a.order / b.order), seconds = 0;
    double width = (double)length(orders) / (double)parts;
    for (int64_t part = 0; part < parts; part++) {
        double order = (double)orders.end - ((double)part + 0.5) * width;
        seconds += width * a.seconds * pow(order / a.order, power);
    }
    return seconds;
}

/* The order is that at which a column has the stretch's mean work. */
static struct column_time column_time_of(const struct stretch *stretch, int64_t n)
{
    double first = (double)(n - stretch->columns.begin), last = (double)(n - stretch->columns.end);
    return (struct column_time){sqrt((first * first + first * last + last * last) / 3),
                                stretch->seconds / (double)length(stretch->columns)};
}

/* The seconds of `columns`, on the curve through two stretches. */
static double interpolate(const struct stretch *before, const struct stretch *after, int64_t n,
                          struct span columns)
{
    enum { PARTS = 32 };
    return power_law_seconds(column_time_of(before, n), column_time_of(after, n),
                             span(n - columns.end, n - columns.begin), PARTS);
}

/* Each use of the factors shrinks the residual by a factor that is close to the first residual. The
 * threshold allows about 2e-15 N^1.5 times b to remain, so a large N needs fewer iterations. */
int64_t usual_iterations(enum precision precision, int64_t n)
{
    static const double factors[PRECISION_COUNT] = {
        [PRECISION_FP32] = 1e-6, [PRECISION_FP16] = 1.1e-4, [PRECISION_BF16] = 9e-4};
    double allowed = 2e-15 * pow((double)max64(n, 1), 1.5);
    return max64((int64_t)floor(log(allowed) / log(factors[precision])), 1);
}

/* x0 takes the factors, and each iteration takes them and a product. x0 and the last x each take a
 * product for their residual. */
double refinement_seconds(const struct mixed_parts *parts)
{
    double iterations = (double)parts->iterations;
    return (iterations + 1) * parts->getrs_seconds + (iterations + 2) * parts->product_seconds;
}

static double total_seconds(const struct preview *preview, int64_t n)
{
    double seconds = preview->mixed.generate_seconds + preview->first_panels_seconds +
                     preview->substitution_seconds + refinement_seconds(&preview->mixed);
    for (int i = 0; i < preview->count; i++) {
        const struct stretch *stretch = &preview->stretches[i];
        seconds += stretch->seconds;
        if (i > 0)
            seconds += interpolate(stretch - 1, stretch, n,
                                   span(stretch[-1].columns.end, stretch->columns.begin));
    }
    return seconds;
}

/* How far a stretch lies from the curve through its neighbours, in the mean over the time. That
 * shows both a machine that changes its pace and a curve that is no power. */
static double scatter(const struct preview *preview, int64_t n)
{
    double off = 0, all = 0;
    for (int i = 1; i + 1 < preview->count; i++) {
        const struct stretch *stretch = &preview->stretches[i];
        double expected = interpolate(stretch - 1, stretch + 1, n, stretch->columns);
        double weight = (double)(stretch[1].columns.begin - stretch[-1].columns.end) /
                        (double)length(stretch->columns);
        off += weight * fabs(stretch->seconds - expected);
        all += weight * expected;
    }
    return all > 0 ? off / all : 0;
}

/* At the end of a stretch, ranks wait for the one that had a block or a panel more. In a whole
 * solve, look-ahead would hide some of that wait, but none of a wait for a rank that is slower. So
 * the range is from hiding all that can be hidden to hiding none, and the projection is between. */
struct projection project_solve(const struct preview *preview, int64_t n, double slowest_share)
{
    const double min_margin = 0.02; /* for what changes between a preview and a run */
    struct preview hidden = *preview, halved = *preview;
    for (int i = 0; i < preview->count; i++) {
        const struct stretch *stretch = &preview->stretches[i];
        hidden.stretches[i].seconds = fmin(stretch->seconds, stretch->mean_seconds / slowest_share);
        halved.stretches[i].seconds = (stretch->seconds + hidden.stretches[i].seconds) / 2;
    }
    double margin = 1 + min_margin + scatter(&halved, n);
    return (struct projection){total_seconds(&halved, n), total_seconds(&hidden, n) / margin,
                               total_seconds(preview, n) * margin};
}
