/* The values of one parameter after another are compared, starting from the best settings so far. A
 * winner was probably lucky, so a final comparison measures the settings that have led against the
 * start again, on fresh and larger samples. */
#include "comparison.h"
#include "model.h"

#include <math.h>

enum { MAX_PASSES = 3, MIN_ROUNDS = 3, MAX_FINALISTS = 4 };

/* The parameters share the search's time in these proportions. The shares are of the budget. */
static const double parameter_weights[PARAM_COUNT] = {
    [PARAM_GRID] = 6,           [PARAM_NB] = 10,   [PARAM_PMAP] = 2,
    [PARAM_DEPTH] = 3,          [PARAM_BCAST] = 5, [PARAM_SWAP] = 2,
    [PARAM_SWAP_THRESHOLD] = 1, [PARAM_NBMIN] = 1, [PARAM_RFACT] = 1,
    [PARAM_PFACT] = 1,          [PARAM_NDIV] = 1};
static const double first_sample_share = 0.01, last_sample_share = 0.03;
static const double final_share = 0.4, spare_share = 0.03;

struct parameter_search {
    const struct space *space;
    struct cost_model costs;
    double final_seconds;
    void (*on_result)(void *context, const struct parameter_result *result);
    enum timing_outcome outcome; /* anything but TIMING_TAKEN ends it */
    bool wanted[PARAM_COUNT], searched[PARAM_COUNT];
    bool predicted; /* the prediction is from samples that were taken for that purpose */
    double longest_skipped_seconds; /* of the comparisons that there was no time for */
    struct comparison leaders;      /* the start, and each later best */
    bool proven;                    /* every change so far was clear */
    struct tuning result;           /* as of the last change that was proven */
};

/* ---- One comparison ---- */

static double round_seconds(const struct parameter_search *search,
                            const struct comparison *comparison, double fraction)
{
    double seconds = 0;
    for (int i = 0; i < comparison->count; i++)
        if (!comparison->candidates[i].out)
            seconds +=
                expected_cost_seconds(&search->costs, &comparison->candidates[i].spec, fraction);
    return seconds;
}

/* The largest fraction at which a round takes no more than `seconds`, or else the smallest. */
static double choose_sample_fraction(const struct parameter_search *search,
                                     const struct comparison *comparison, double seconds)
{
    double min = 0, fraction = 1024;
    for (int i = 0; i < comparison->count; i++)
        min = fmax(min, min_sample_fraction(&comparison->candidates[i].spec));
    if (round_seconds(search, comparison, INFINITY) <= seconds)
        return INFINITY;
    while (fraction > min && round_seconds(search, comparison, fraction) > seconds)
        fraction /= pow(2, 0.125);
    return fmax(fraction, min);
}

/* Rounds run forwards and backwards in turn. False if the search must end. */
static bool run_round(struct parameter_search *search, struct comparison *comparison,
                      double fraction)
{
    for (int turn = 0; turn < comparison->count; turn++) {
        int i = comparison->rounds % 2 ? comparison->count - 1 - turn : turn;
        struct candidate *candidate = &comparison->candidates[i];
        if (candidate->out)
            continue;
        double seconds_per_flop = NAN;
        enum timing_outcome outcome =
            predict(&search->costs, &candidate->spec, fraction, i == 0, &seconds_per_flop);
        candidate->logs[comparison->rounds] = log(seconds_per_flop);
        candidate->out = outcome == TIMING_REFUSED && i > 0;
        if (outcome != TIMING_TAKEN && !candidate->out) {
            search->outcome = outcome;
            return false;
        }
    }
    return true;
}

struct time_budget {
    double seconds, max_seconds; /* the first rounds may take max_seconds */
    int rounds;                  /* that `seconds` is planned for */
    int min_rounds;              /* even if the comparison is decided */
};

static void run_comparison(struct parameter_search *search, struct comparison *comparison,
                           struct time_budget budget)
{
    /* Once samples are large enough, more of them beat drift better than longer ones do. What
     * extrapolation gets wrong cancels between candidates, but not for one alone. */
    double large_enough = comparison->count > 1 ? 0.4 : 1;
    int rounds = MAX_ROUNDS;
    double fraction = choose_sample_fraction(search, comparison, budget.seconds / rounds);
    while (rounds > budget.rounds &&
           (fraction < large_enough ||
            rounds * round_seconds(search, comparison, fraction) > budget.seconds))
        fraction = choose_sample_fraction(search, comparison, budget.seconds / --rounds);
    double needed_seconds = MIN_ROUNDS * round_seconds(search, comparison, fraction);
    if (needed_seconds > budget.max_seconds) {
        search->longest_skipped_seconds = fmax(search->longest_skipped_seconds, needed_seconds);
        return;
    }
    double start = seconds_left(&search->costs);
    while (comparison->rounds < MAX_ROUNDS && run_round(search, comparison, fraction)) {
        bool decided = comparison_end_round(comparison) && comparison->rounds >= budget.min_rounds;
        double spent = start - seconds_left(&search->costs);
        if (decided || isnan(comparison->candidates[0].logs[0]) ||
            spent + round_seconds(search, comparison, fraction) >
                (comparison->rounds < MIN_ROUNDS ? budget.max_seconds : budget.seconds))
            break;
    }
}

/* ---- The parameters ---- */

static const struct trial_spec *leader(const struct parameter_search *search)
{
    return &search->leaders.candidates[search->leaders.count - 1].spec;
}

static struct comparison candidates_for(const struct parameter_search *search,
                                        enum parameter parameter)
{
    const struct sampler *sampler = search->costs.sampler;
    struct trial_spec specs[MAX_CHOICES];
    int count = space_vary(search->space, leader(search), parameter, specs);
    struct comparison comparison = {.count = 1, .candidates[0].spec = *leader(search)};
    for (int i = 0; i < count; i++) {
        specs[i].n = search->space->start.n;
        if (sampler->fit(sampler->context, &specs[i]))
            comparison.candidates[comparison.count++].spec = specs[i];
    }
    return comparison;
}

static double share_of_time(const struct parameter_search *search, enum parameter parameter)
{
    struct trial_spec specs[MAX_CHOICES];
    double weights = parameter_weights[parameter];
    for (enum parameter later = parameter + 1; later < PARAM_COUNT; later++)
        if (space_vary(search->space, leader(search), later, specs) > 0)
            weights += parameter_weights[later];
    return parameter_weights[parameter] / weights;
}

/* The final keeps the earliest leaders, which gained most, and the latest. */
static void record_winner(struct parameter_search *search, const struct comparison *comparison,
                          int winner)
{
    struct comparison *leaders = &search->leaders;
    if (winner > 0) {
        search->proven &= comparison_is_clear(comparison, winner, 0);
        double speed_up = (1 + leaders->candidates[leaders->count - 1].earlier_gain) *
                          (1 + comparison_gain(comparison, winner));
        leaders->count = (int)min64(leaders->count + 1, MAX_FINALISTS);
        leaders->candidates[leaders->count - 1] =
            (struct candidate){.spec = comparison->candidates[winner].spec,
                               .proven = search->proven,
                               .earlier_gain = speed_up - 1};
    }
    if (search->proven || !search->result.compared) {
        int kept = search->proven ? winner : 0;
        search->result.best = comparison->candidates[kept].spec;
        search->result.prediction = comparison_prediction(comparison, kept);
    }
    search->result.compared = true;
}

/* Returns whether the leader has changed. */
static bool search_parameter(struct parameter_search *search, enum parameter parameter)
{
    struct comparison comparison = candidates_for(search, parameter);
    if (comparison.count == 1)
        return false;
    search->wanted[parameter] = true;
    double seconds = seconds_left(&search->costs) - search->final_seconds;
    if (search->outcome == TIMING_TAKEN)
        run_comparison(
            search, &comparison,
            (struct time_budget){seconds * share_of_time(search, parameter), seconds, 4, 1});
    if (comparison.rounds == 0 || search->outcome != TIMING_TAKEN)
        return false;

    int winner = comparison_winner(&comparison, false);
    search->searched[parameter] = true;
    record_winner(search, &comparison, winner);
    double confirmed = comparison_confirmed_gain(&comparison, winner);
    double gain = confirmed > 0 ? confirmed : comparison_gain(&comparison, winner);
    if (search->on_result)
        search->on_result(search->costs.sampler->context,
                          &(struct parameter_result){parameter, comparison.count, comparison.rounds,
                                                     comparison.candidates[0].spec,
                                                     comparison.candidates[winner].spec, gain,
                                                     confirmed > 0});
    return winner > 0;
}

/* A change may have moved what is best for the other parameters. */
static void search_parameters(struct parameter_search *search)
{
    bool changed = true;
    for (int pass = 0; changed && pass < MAX_PASSES; pass++) {
        changed = false;
        for (enum parameter parameter = 0; parameter < PARAM_COUNT; parameter++)
            changed |= search_parameter(search, parameter);
    }
}

static double seconds_to_finish(const struct parameter_search *search)
{
    return seconds_left(&search->costs) - search->final_seconds * spare_share;
}

/* Samples that must be shared among the finalists are small, so the winner is then timed alone. */
static void run_final(struct parameter_search *search)
{
    enum { ROUNDS = 5 };
    struct comparison *comparison = &search->leaders;
    double seconds = seconds_to_finish(search);
    bool suffices = choose_sample_fraction(search, comparison, seconds / (ROUNDS + 1)) >= 1;
    seconds *= suffices ? 1 : 0.5;
    run_comparison(search, comparison, (struct time_budget){seconds, seconds, ROUNDS + 1, ROUNDS});
    if (comparison->rounds < MIN_ROUNDS)
        return;
    int winner = comparison_winner(comparison, true);
    search->result.best = comparison->candidates[winner].spec;
    search->result.prediction = comparison_prediction(comparison, winner);
    /* A load that lasts through the final may slow the start more than the winner. */
    search->result.gain = fmin(comparison_confirmed_gain(comparison, winner),
                               comparison->candidates[winner].earlier_gain);
    search->predicted = suffices;
}

/* It takes few samples and large ones, because extrapolation is the largest source of error. */
static void time_the_winner(struct parameter_search *search)
{
    struct comparison comparison = {.count = 1, .candidates[0].spec = search->result.best};
    double seconds = seconds_to_finish(search);
    run_comparison(search, &comparison,
                   (struct time_budget){seconds, seconds, MIN_ROUNDS, MIN_ROUNDS});
    search->predicted = comparison.rounds >= MIN_ROUNDS;
    if (search->predicted)
        search->result.prediction = comparison_prediction(&comparison, 0);
}

/* Tiny samples are mostly latency, and make every comparison seem too long. So a small budget
 * spends a larger share to learn the pace of the smallest sample that a comparison would take. */
static enum timing_outcome learn_pace(struct parameter_search *search, double budget_seconds)
{
    struct trial_spec spec = search->space->start;
    struct size_series series = {0};
    enum timing_outcome outcome =
        sample_sizes(&search->costs, &spec, budget_seconds * first_sample_share, &series);
    spec.n = llround(min_sample_fraction(&spec) * (double)spec.n);
    if (outcome != TIMING_TAKEN || series.count == MAX_SIZES ||
        M_SQRT2 * series.samples[series.count - 1].order > mean_order(spec.n))
        return outcome;
    return sample_sizes(&search->costs, &spec, budget_seconds * last_sample_share, &series);
}

static enum tuning_end end_of(const struct parameter_search *search, bool any_wanted)
{
    if (search->outcome == TIMING_REFUSED)
        return TUNING_REFUSED;
    if (search->outcome == TIMING_STOPPED)
        return search->result.compared ? TUNING_STOPPED : TUNING_NOTHING;
    bool sampled = search->result.compared || search->predicted;
    return sampled || !any_wanted ? TUNING_DONE : TUNING_NO_TIME;
}

struct tuning tune(const struct space *space, const struct sampler *sampler, double budget_seconds,
                   void (*on_result)(void *context, const struct parameter_result *result))
{
    struct parameter_search search = {
        .space = space,
        .costs = {.sampler = sampler, .deadline_seconds = budget_seconds * (1 - spare_share)},
        .final_seconds = budget_seconds * final_share,
        .on_result = on_result,
        .longest_skipped_seconds = NAN,
        .leaders = {.count = 1, .candidates[0].spec = space->start},
        .proven = true,
        .result = {.best = space->start, .prediction = {NAN, NAN, NAN}}};
    search.outcome = learn_pace(&search, budget_seconds);
    double opening_seconds = sampler->elapsed_seconds(sampler->context);
    search_parameters(&search);
    if (!search.result.compared) { /* No final is needed, so its time is free. */
        search.final_seconds = 0;
        search_parameters(&search);
    }

    struct tuning *result = &search.result;
    bool any_wanted = false;
    for (enum parameter parameter = 0; parameter < PARAM_COUNT; parameter++) {
        any_wanted |= search.wanted[parameter];
        result->left_out[parameter] = search.wanted[parameter] && !search.searched[parameter];
    }
    if (search.outcome == TIMING_TAKEN && search.leaders.count > 1)
        run_final(&search);
    if (search.outcome == TIMING_TAKEN && !search.predicted)
        time_the_winner(&search);
    result->end = end_of(&search, any_wanted);
    result->changed = !same_settings(&result->best, &space->start);
    result->needed_seconds = 2 * (opening_seconds + search.longest_skipped_seconds);
    if (result->needed_seconds < 2 * budget_seconds)
        result->needed_seconds = 2 * budget_seconds;
    return *result;
}
