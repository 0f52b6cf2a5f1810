#include "cmd/accept/speed.h"

#include "base/order.h"
#include "base/peers.h"

#include <math.h>

/* Each of these is the chance that noise alone passes a test. */
static const double fleet_chance = 0.005;  /* that any healthy host seems slower than its peers */
static const double limit_chance = 0.005;  /* that a host at its limit seems to be below it */
static const double recent_chance = 0.001; /* the same for its recent solves */
static const double dip_chance = 0.0002;   /* that one solve of such a host is a dip */
static const double kind_chance = 0.02;    /* that a sound kind seems to be below its baseline */
static const double doubt_chance = 0.05;   /* that such a host gets no retest */

/* ---- Noise ---- */

/* The noise comes from the steps between one solve of a host and its next, so neither drift nor the
 * differences between hosts add to it. Steps far above the usual ones come from dips, and are left
 * out. */
static struct noise measure_noise(const struct peer *peers, int count)
{
    enum { ENOUGH_STEPS = 500 };
    int64_t steps_each = min64(RECENT_SOLVES - 1, 1 + ENOUGH_STEPS / count), found = 0, kept = 0;
    double *steps = allocate(count * steps_each, sizeof *steps), squares = 0;
    for (int i = 0; i < count; i++) {
        const struct history *rates = &peers[i].score->rates;
        for (int age = 0; age < min64(steps_each, rates->count - 1); age++)
            steps[found++] = fabs(log(rates->last[age] / rates->last[age + 1]));
    }
    /* Six medians are four standard deviations. The median of few steps may be far too low. */
    double max_step = 6 * median_of(steps, found) + 0.5 / (double)max64(found, 1);
    for (; kept < found && steps[kept] <= max_step; kept++)
        squares += steps[kept] * steps[kept];
    free(steps);
    /* A step has the variance of two solves, and shares a solve with the next step. */
    return (struct noise){sqrt(squares / (double)(2 * kept)), (double)kept * 2 / 3};
}

/* The standard error of the median of so many solves, in deviations of one. */
static double median_error(int64_t solves)
{
    const double median_over_mean = 1.25;
    return fmin(1, median_over_mean / sqrt((double)solves));
}

/* The factor by which noise lowers the median of so many solves with at most this chance. It comes
 * from a bound on Student's t: P(T > t) <= (1 + t^2 / degrees)^(-degrees / 2) / 2. No noise, known
 * or not, excuses the loss of more than a third. */
static double noise_factor(struct noise noise, int64_t solves, double chance)
{
    const double min_factor = 2.0 / 3;
    if (noise.degrees == 0)
        return min_factor;
    double t = sqrt(noise.degrees * expm1(-2 * log(2 * chance) / noise.degrees));
    double error = noise.deviation * median_error(solves);
    return fmax(exp(-t * error), min_factor);
}

/* The peers' median has noise too. */
static struct noise noise_against_peers(const struct score *score)
{
    struct noise noise = score->noise;
    if (score->peers > 0)
        noise.deviation *= sqrt(1 + 1.0 / score->peers);
    return noise;
}

bool is_surely_below(double gflops, double reference, struct noise noise, int64_t solves,
                     int fleet_size)
{
    noise.deviation *= sqrt(2);
    return gflops < reference * noise_factor(noise, solves, fleet_chance / fleet_size);
}

/* The chance for one host in one round. A host is judged again after every solve, and the sum of
 * 1 / solves^2 from TRIES on is below 1, however long the burn-in. */
static double chance_for_one(const struct score *score, struct speed_limits limits)
{
    double solves = limits.last_look ? 1 : (double)score->rates.count;
    return fleet_chance / (limits.fleet_size * solves * solves);
}

/* ---- The baseline ---- */

/* It is 0 if there is none. */
static double past_limit_gflops(const struct score *score, struct speed_limits limits)
{
    return limits.ignores_past ? 0 : (1 - limits.tolerance) * score->past.gflops;
}

/* A baseline's median has noise too, and may be that of a single lucky solve. The result is the
 * noise of the ratio of the two medians, as if that were one solve. */
static struct noise noise_against_past(const struct score *score, int64_t solves)
{
    struct noise noise = score->noise;
    noise.deviation *= hypot(median_error(solves), median_error(score->past.solves));
    return noise;
}

struct kind_share {
    double share; /* of their past rates, at most 1 */
    bool fell;    /* they are slow alike; together they show a loss that noise would hide in each */
};

static struct kind_share kind_share_of(const struct peer *peers, int count,
                                       struct speed_limits limits)
{
    double *shares = allocate(count, sizeof *shares), variance = 0;
    struct noise noise = {0};
    for (int i = 0; i < count; i++) {
        const struct score *score = peers[i].score;
        shares[i] = share_of_past(score);
        if (isnan(shares[i]))
            continue;
        struct noise own = noise_against_past(score, score->rates.count);
        variance += own.deviation * own.deviation;
        noise.degrees = fmax(noise.degrees, own.degrees);
    }
    struct peer_median median = peers_median(shares, count, MEDIAN_MEAN_OR_MAX);
    free(shares);
    noise.deviation = sqrt(variance / median.count);
    return (struct kind_share){
        median.count > 1 ? fmin(median.value, 1) : 1,
        median.value < fmin(1 - limits.tolerance, noise_factor(noise, median.count, kind_chance))};
}

/* As in is_too_low, the host must also have fallen further than its kind, unless the whole kind
 * fell. A baseline is used week after week, so each run gets a smaller chance to err. */
static bool is_below_past(const struct score *score, double gflops, int64_t solves, double chance,
                          struct kind_share kind, struct speed_limits limits)
{
    const double weekly_share = 0.2;
    double margin = isnan(chance) ? 1 : noise_factor(score->noise, solves, chance);
    return gflops < margin * past_limit_gflops(score, limits) &&
           (kind.fell || gflops < kind.share * score->past.gflops *
                                      noise_factor(noise_against_past(score, solves), 1,
                                                   weekly_share * chance_for_one(score, limits)));
}

bool is_surely_below_past(struct score score, struct noise least)
{
    score.noise.deviation = fmax(score.noise.deviation, least.deviation);
    score.noise.degrees += least.degrees;
    return share_of_past(&score) <
           noise_factor(noise_against_past(&score, score.rates.count), 1, limit_chance);
}

/* ---- The peers' medians ---- */

struct rate {
    double gflops; /* NaN if it has none */
    bool outdated;
};

/* Hosts that have left stay in the median. Otherwise it would rise with each rejection, and cause
 * the next. But the others may all have slowed down since, so an outdated rate counts as no higher
 * than any of theirs. It is NaN without two rates. */
static double median_of_peers(const struct rate *rates, int count)
{
    double *values = allocate(count, sizeof *values), lowest = INFINITY;
    for (int i = 0; i < count; i++)
        lowest = rates[i].outdated ? lowest : fmin(lowest, rates[i].gflops);
    for (int i = 0; i < count; i++)
        values[i] = rates[i].outdated && rates[i].gflops > lowest ? lowest : rates[i].gflops;
    struct peer_median median = peers_median(values, count, MEDIAN_MEAN_OR_MAX);
    free(values);
    return median.count > 1 ? median.value : NAN;
}

static void compare_medians(const struct peer *peers, int count, struct noise noise)
{
    struct rate *best = allocate(3 * (int64_t)count, sizeof *best);
    struct rate *whole = best + count, *recent = whole + count;
    int64_t max_solves = 0;
    int measured = 0;
    for (int i = 0; i < count; i++)
        max_solves = max64(max_solves, peers[i].score->rates.count);
    for (int i = 0; i < count; i++) {
        const struct score *score = peers[i].score;
        int64_t missed = peers[i].has_left ? max_solves - score->rates.count : 0;
        best[i] = (struct rate){score->gflops, false};
        whole[i] = (struct rate){score->median_gflops, missed > RECENT_SOLVES / 2};
        recent[i] = (struct rate){score->recent_gflops, missed > 0};
        measured += score->rates.count > 0;
    }
    double best_gflops = median_of_peers(best, count),
           median_gflops = median_of_peers(whole, count),
           recent_gflops = median_of_peers(recent, count);
    for (int i = 0; i < count; i++) {
        struct score *score = peers[i].score;
        if (peers[i].is_final)
            continue;
        score->peers = measured - (score->rates.count > 0);
        score->peers_gflops = best_gflops;
        score->peers_median_gflops = median_gflops;
        score->peers_recent_gflops = recent_gflops;
        score->noise = noise;
    }
    free(best);
}

/* ---- Each solve against its round ---- */

static int64_t new_solves(const struct score *score)
{
    return min64(score->rates.count - score->compared_solves, RECENT_SOLVES);
}

static void dips_add(struct dips *dips, bool is_dip)
{
    dips->count += is_dip;
    dips->recent = dips->recent << 1 | is_dip;
}

/* Age 0 is the latest round. */
static void compare_round(const struct peer *peers, int count, int64_t age,
                          struct speed_limits limits)
{
    struct rate *rates = allocate(count, sizeof *rates);
    for (int i = 0; i < count; i++) {
        const struct score *score = peers[i].score;
        bool solved = age < new_solves(score);
        rates[i] = (struct rate){solved ? score->rates.last[age] : score->median_gflops, !solved};
    }
    double min_gflops = (1 - limits.tolerance) * median_of_peers(rates, count);
    for (int i = 0; i < count; i++) {
        struct score *score = peers[i].score;
        if (rates[i].outdated)
            continue;
        double gflops = rates[i].gflops;
        bool is_short = gflops < fmax(min_gflops, limits.floor_gflops);
        double factor = is_short ? noise_factor(noise_against_peers(score), 1, dip_chance) : 1;
        score->short_solves += is_short || gflops < past_limit_gflops(score, limits);
        dips_add(&score->dips, gflops < factor * min_gflops);
        dips_add(&score->floor_dips, gflops < factor * limits.floor_gflops);
    }
    free(rates);
}

static void compare_rounds(const struct peer *peers, int count, struct speed_limits limits)
{
    int64_t rounds = 0;
    for (int i = 0; i < count; i++)
        rounds = max64(rounds, new_solves(peers[i].score));
    while (rounds > 0)
        compare_round(peers, count, --rounds, limits);
    for (int i = 0; i < count; i++)
        peers[i].score->compared_solves = peers[i].score->rates.count;
}

/* ---- Dips ---- */

struct dip_counts {
    int64_t dips, solves, recent_dips, recent_solves;
};

static struct dip_counts counts_of(const struct score *score, bool below_floor)
{
    const struct dips *dips = below_floor ? &score->floor_dips : &score->dips;
    return (struct dip_counts){dips->count, score->rates.count, __builtin_popcountll(dips->recent),
                               min64(score->rates.count, 64)};
}

static struct dip_counts sum_counts(const struct peer *peers, int count, bool below_floor)
{
    struct dip_counts sum = {0};
    for (int i = 0; i < count; i++) {
        if (peers[i].has_left)
            continue;
        struct dip_counts own = counts_of(peers[i].score, below_floor);
        sum.dips += own.dips;
        sum.solves += own.solves;
        sum.recent_dips += own.recent_dips;
        sum.recent_solves += own.recent_solves;
    }
    return sum;
}

/* Chernoff's bound on the chance of at least `hits` in `tries`. */
static double binomial_tail(int64_t hits, int64_t tries, double chance)
{
    double share = (double)hits / (double)tries;
    if (share <= chance)
        return 1;
    return pow(chance / share, (double)hits) *
           pow((1 - chance) / (1 - share), (double)(tries - hits));
}

/* If all dips fall on one of few hosts, that is more easily chance: 1 / hosts^(dips - 1) is kept
 * near 5%. */
static int min_dips(int peers)
{
    return peers == 1 ? 6 : peers == 2 ? 4 : TRIES;
}

/* Dips that the peers have too are not this host's fault. But a floor holds whoever is at fault, so
 * below it the peers excuse only a few. */
static bool dips_too_often(const struct score *score, bool below_floor, struct dip_counts all,
                           struct speed_limits limits)
{
    const double max_floor_share = 0.02;
    struct dip_counts own = counts_of(score, below_floor);
    if (own.recent_dips < (below_floor ? TRIES : min_dips(score->peers)))
        return false;
    double usual = fmax((double)(all.dips - own.dips) / (double)max64(all.solves - own.solves, 1),
                        (double)(all.recent_dips - own.recent_dips) /
                            (double)max64(all.recent_solves - own.recent_solves, 1));
    return binomial_tail(own.recent_dips, own.recent_solves,
                         below_floor ? fmin(usual, max_floor_share) : usual) <
           chance_for_one(score, limits);
}

/* ---- The grade ---- */

static double limit_gflops(double peers_gflops, struct speed_limits limits)
{
    return fmax(limits.floor_gflops, (1 - limits.tolerance) * peers_gflops);
}

/* A median must be below its limit, by a margin unless `chance` is NaN. It must also differ from
 * that of peers who meet the floor, or it is only the unluckiest of many. */
static bool is_too_low(const struct score *score, double gflops, double peers_gflops,
                       int64_t solves, double chance, struct speed_limits limits)
{
    struct noise noise = noise_against_peers(score);
    double limit = limit_gflops(peers_gflops, limits);
    if (!(gflops < limit) ||
        (!isnan(chance) && gflops >= limit * noise_factor(noise, solves, chance)))
        return false;
    return !(peers_gflops >= limits.floor_gflops) ||
           gflops < peers_gflops * noise_factor(noise, solves, chance_for_one(score, limits));
}

/* One solve says nothing of the noise, so any host that is half of the tolerance below the fastest
 * is tried again. */
static bool is_in_doubt(const struct score *score, double max_gflops, struct speed_limits limits)
{
    uint64_t dips = score->dips.recent | score->floor_dips.recent;
    if (dips & 1 || __builtin_popcountll(dips) > 1)
        return true;
    if (score->rates.count == 1)
        return score->median_gflops <
               sqrt(1 - limits.tolerance) * fmax(max_gflops, score->past.gflops);
    /* The fastest host is held only to the floor, however noisy it is. */
    double peers_gflops = score->median_gflops < max_gflops ? score->peers_median_gflops : NAN;
    return score->median_gflops *
               noise_factor(noise_against_peers(score), score->rates.count, doubt_chance) <
           fmax(limit_gflops(peers_gflops, limits), past_limit_gflops(score, limits));
}

struct peer_totals {
    struct dip_counts dips, floor_dips;
    double max_gflops;
    struct kind_share kind;
};

static enum grade grade_of(const struct score *score, const struct peer_totals *all,
                           struct speed_limits limits)
{
    int64_t solves = score->rates.count;
    if (solves == 0)
        return UNMEASURED;
    bool is_below = score->median_gflops < fmax(limit_gflops(score->peers_median_gflops, limits),
                                                past_limit_gflops(score, limits));
    if (is_below && solves < TRIES && score->short_solves == solves)
        return UNCONFIRMED;
    if (score->short_solves >= TRIES) {
        double chance = limits.last_look ? NAN : limit_chance;
        if (is_too_low(score, score->median_gflops, score->peers_median_gflops, solves, chance,
                       limits) ||
            is_below_past(score, score->median_gflops, solves, chance, all->kind, limits))
            return SLOW_THROUGHOUT;
        /* The other two tests see only the latest solves, so the last look is one of many. */
        limits.last_look = false;
        if (solves > RECENT_SOLVES &&
            (is_too_low(score, score->recent_gflops, score->peers_recent_gflops, RECENT_SOLVES,
                        recent_chance, limits) ||
             is_below_past(score, score->recent_gflops, RECENT_SOLVES, recent_chance,
                           (struct kind_share){all->kind.share, false}, limits)))
            return SLOW_LATELY;
        if (dips_too_often(score, false, all->dips, limits) ||
            dips_too_often(score, true, all->floor_dips, limits))
            return SLOW_AT_TIMES;
    }
    if (is_below)
        return BORDERLINE;
    limits.last_look = true;
    if (is_too_low(score, score->recent_gflops, score->peers_recent_gflops,
                   min64(solves, RECENT_SOLVES), NAN, limits))
        return BORDERLINE_LATELY;
    return score->dips.count + score->floor_dips.count > 0 ? DIPPED : FAST_ENOUGH;
}

void grade_peers(const struct peer *peers, int count, struct speed_limits limits)
{
    compare_medians(peers, count, measure_noise(peers, count));
    compare_rounds(peers, count, limits);
    struct peer_totals all = {sum_counts(peers, count, false), sum_counts(peers, count, true), 0,
                              kind_share_of(peers, count, limits)};
    for (int i = 0; i < count; i++)
        all.max_gflops = fmax(all.max_gflops, peers[i].score->median_gflops);
    for (int i = 0; i < count; i++) {
        struct score *score = peers[i].score;
        if (peers[i].has_left)
            continue;
        score->grade = grade_of(score, &all, limits);
        score->in_doubt = score->grade == UNCONFIRMED || is_in_doubt(score, all.max_gflops, limits);
    }
}
