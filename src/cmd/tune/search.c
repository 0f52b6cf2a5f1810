/* One knob after another is raced from the best settings so far. Then the settings that have led
 * meet the start again in a final, on fresh and larger samples, since whoever wins a race was
 * probably lucky in it. */
#include "input.h"
#include "model.h"
#include "race.h"

#include <math.h>

enum { MAX_PASSES = 3, MIN_ROUNDS = 3, MAX_FINALISTS = 4 };

/* Shares of the time. */
static const double knob_weights[KNOB_COUNT] = {
    [KNOB_GRID] = 6,           [KNOB_NB] = 10,   [KNOB_PMAP] = 2,
    [KNOB_DEPTH] = 3,          [KNOB_BCAST] = 5, [KNOB_SWAP] = 2,
    [KNOB_SWAP_THRESHOLD] = 1, [KNOB_NBMIN] = 1, [KNOB_RFACT] = 1,
    [KNOB_PFACT] = 1,          [KNOB_NDIV] = 1};
static const double first_sample_share = 0.01, last_sample_share = 0.03;
static const double final_share = 0.4, spare_share = 0.03;

struct search {
    const struct space *space;
    struct meter meter;
    double final_seconds;
    void (*tell)(void *context, const struct turn *turn);
    enum timing_outcome outcome; /* anything but TIMING_TAKEN ends it */
    bool wanted[KNOB_COUNT], raced[KNOB_COUNT];
    bool compared, predicted;    /* the latter by samples taken for that purpose */
    double dearest_race_seconds; /* of those that there was no time for */
    struct race leaders;         /* the start, and those that took the title */
    bool proven;                 /* every change so far was clear */
    struct tuning result;        /* the last of those changes */
};

/* ---- Running a race ---- */

static double round_seconds(const struct search *search, const struct race *race, double reach)
{
    double seconds = 0;
    for (int i = 0; i < race->count; i++)
        if (!race->entrants[i].out)
            seconds += expected_cost_seconds(&search->meter, &race->entrants[i].spec, reach);
    return seconds;
}

/* The furthest at which a round takes no more than `seconds`, or else the least. */
static double choose_reach(const struct search *search, const struct race *race, double seconds)
{
    double least = 0, reach = 1024;
    for (int i = 0; i < race->count; i++)
        least = fmax(least, least_reach(&race->entrants[i].spec));
    if (round_seconds(search, race, INFINITY) <= seconds)
        return INFINITY;
    while (reach > least && round_seconds(search, race, reach) > seconds)
        reach /= pow(2, 0.125);
    return fmax(reach, least);
}

/* Forwards and backwards in turn. False if the search must end. */
static bool run_round(struct search *search, struct race *race, double reach)
{
    for (int turn = 0; turn < race->count; turn++) {
        int i = race->rounds % 2 ? race->count - 1 - turn : turn;
        struct entrant *entrant = &race->entrants[i];
        if (entrant->out)
            continue;
        double seconds_per_flop = NAN;
        enum timing_outcome outcome =
            predict(&search->meter, &entrant->spec, reach, i == 0, &seconds_per_flop);
        entrant->logs[race->rounds] = log(seconds_per_flop);
        entrant->out = outcome == TIMING_REFUSED && i > 0;
        if (outcome != TIMING_TAKEN && !entrant->out) {
            search->outcome = outcome;
            return false;
        }
    }
    return true;
}

struct allowance {
    double seconds, max_seconds; /* the first rounds may take the latter */
    int rounds;                  /* that the former is planned for */
    int min_rounds;              /* even if the race is decided */
};

static void run_race(struct search *search, struct race *race, struct allowance allowance)
{
    /* Once samples reach far enough, more of them beat drift better than longer ones do. What
     * extrapolation gets wrong cancels between entrants, but not for one alone. */
    double far_enough = race->count > 1 ? 0.4 : 1;
    int rounds = MAX_ROUNDS;
    double reach = choose_reach(search, race, allowance.seconds / rounds);
    while (rounds > allowance.rounds &&
           (reach < far_enough || rounds * round_seconds(search, race, reach) > allowance.seconds))
        reach = choose_reach(search, race, allowance.seconds / --rounds);
    double needed_seconds = MIN_ROUNDS * round_seconds(search, race, reach);
    if (needed_seconds > allowance.max_seconds) {
        search->dearest_race_seconds = fmax(search->dearest_race_seconds, needed_seconds);
        return;
    }
    double start = meter_seconds_left(&search->meter);
    while (race->rounds < MAX_ROUNDS && run_round(search, race, reach)) {
        bool decided = race_end_round(race) && race->rounds >= allowance.min_rounds;
        double spent = start - meter_seconds_left(&search->meter);
        if (decided || isnan(race->entrants[0].logs[0]) ||
            spent + round_seconds(search, race, reach) >
                (race->rounds < MIN_ROUNDS ? allowance.max_seconds : allowance.seconds))
            break;
    }
}

/* ---- The knobs ---- */

static const struct trial_spec *leader(const struct search *search)
{
    return &search->leaders.entrants[search->leaders.count - 1].spec;
}

static struct race line_up(const struct search *search, enum knob knob)
{
    const struct gauge *gauge = search->meter.gauge;
    struct trial_spec specs[MAX_CHOICES];
    int count = space_turn(search->space, leader(search), knob, specs);
    struct race race = {.count = 1, .entrants[0].spec = *leader(search)};
    for (int i = 0; i < count; i++) {
        specs[i].n = search->space->start.n;
        if (gauge->fit(gauge->context, &specs[i]))
            race.entrants[race.count++].spec = specs[i];
    }
    return race;
}

static double share_of_time(const struct search *search, enum knob knob)
{
    struct trial_spec specs[MAX_CHOICES];
    double weights = knob_weights[knob];
    for (enum knob later = knob + 1; later < KNOB_COUNT; later++)
        if (space_turn(search->space, leader(search), later, specs) > 0)
            weights += knob_weights[later];
    return knob_weights[knob] / weights;
}

/* The final keeps the earliest leaders, which gained most, and the latest. */
static void crown(struct search *search, const struct race *race, int winner)
{
    struct race *leaders = &search->leaders;
    if (winner > 0) {
        search->proven &= race_is_clear(race, winner, 0);
        leaders->count = (int)min64(leaders->count + 1, MAX_FINALISTS);
        leaders->entrants[leaders->count - 1] =
            (struct entrant){.spec = race->entrants[winner].spec, .proven = search->proven};
    }
    if (search->proven || !search->compared) {
        int sound = search->proven ? winner : 0;
        search->result.best = race->entrants[sound].spec;
        search->result.prediction = race_prediction(race, sound);
    }
    search->compared = true;
}

/* Whether the leader has changed. */
static bool turn_knob(struct search *search, enum knob knob)
{
    struct race race = line_up(search, knob);
    if (race.count == 1)
        return false;
    search->wanted[knob] = true;
    double seconds = meter_seconds_left(&search->meter) - search->final_seconds;
    if (search->outcome == TIMING_TAKEN)
        run_race(search, &race,
                 (struct allowance){seconds * share_of_time(search, knob), seconds, 4, 1});
    if (race.rounds == 0 || search->outcome != TIMING_TAKEN)
        return false;

    int winner = race_winner(&race, false);
    search->raced[knob] = true;
    crown(search, &race, winner);
    if (search->tell)
        search->tell(search->meter.gauge->context,
                     &(struct turn){knob, race.count, race.rounds, race.entrants[0].spec,
                                    race.entrants[winner].spec, race_gain(&race, winner, 0),
                                    race_is_clear(&race, winner, 0)});
    return winner > 0;
}

/* A change may have moved what is best for the other knobs. */
static void turn_knobs(struct search *search)
{
    bool changed = true;
    for (int pass = 0; changed && pass < MAX_PASSES; pass++) {
        changed = false;
        for (enum knob knob = 0; knob < KNOB_COUNT; knob++)
            changed |= turn_knob(search, knob);
    }
}

static double seconds_to_finish(const struct search *search)
{
    return meter_seconds_left(&search->meter) - search->final_seconds * spare_share;
}

/* Samples that must be shared among the finalists are small, so the winner is then timed alone. */
static void run_final(struct search *search)
{
    enum { ROUNDS = 5 };
    struct race *race = &search->leaders;
    double seconds = seconds_to_finish(search);
    bool suffices = choose_reach(search, race, seconds / (ROUNDS + 1)) >= 1;
    seconds *= suffices ? 1 : 0.5;
    run_race(search, race, (struct allowance){seconds, seconds, ROUNDS + 1, ROUNDS});
    if (race->rounds < MIN_ROUNDS)
        return;
    int winner = race_winner(race, true);
    search->result.best = race->entrants[winner].spec;
    search->result.prediction = race_prediction(race, winner);
    search->result.gain = race_gain(race, winner, 0);
    search->predicted = suffices;
}

/* Few samples and large ones, since it is extrapolation that errs most. */
static void time_the_winner(struct search *search)
{
    struct race race = {.count = 1, .entrants[0].spec = search->result.best};
    double seconds = seconds_to_finish(search);
    run_race(search, &race, (struct allowance){seconds, seconds, MIN_ROUNDS, MIN_ROUNDS});
    search->predicted = race.rounds >= MIN_ROUNDS;
    if (search->predicted)
        search->result.prediction = race_prediction(&race, 0);
}

/* Tiny samples are mostly latency, and make every race seem too dear. So a small budget spends a
 * larger share to learn the pace of the least that a race would take. */
static enum timing_outcome learn_pace(struct search *search, double budget_seconds)
{
    struct trial_spec spec = search->space->start;
    struct ladder ladder = {0};
    enum timing_outcome outcome =
        climb(&search->meter, &spec, budget_seconds * first_sample_share, &ladder);
    spec.n = llround(least_reach(&spec) * (double)spec.n);
    if (outcome != TIMING_TAKEN || ladder.count == MAX_RUNGS ||
        M_SQRT2 * ladder.rungs[ladder.count - 1].order > mean_order(spec.n))
        return outcome;
    return climb(&search->meter, &spec, budget_seconds * last_sample_share, &ladder);
}

static enum tuning_end end_of(const struct search *search, bool any_wanted)
{
    if (search->outcome == TIMING_REFUSED)
        return TUNING_REFUSED;
    if (search->outcome == TIMING_STOPPED)
        return search->compared ? TUNING_STOPPED : TUNING_NOTHING;
    bool sampled = search->compared || search->predicted;
    return sampled || !any_wanted ? TUNING_DONE : TUNING_NO_TIME;
}

struct tuning tune(const struct space *space, const struct gauge *gauge, double budget_seconds,
                   void (*tell)(void *context, const struct turn *turn))
{
    struct search search = {
        .space = space,
        .meter = {.gauge = gauge, .deadline_seconds = budget_seconds * (1 - spare_share)},
        .final_seconds = budget_seconds * final_share,
        .tell = tell,
        .dearest_race_seconds = NAN,
        .leaders = {.count = 1, .entrants[0].spec = space->start},
        .proven = true,
        .result = {.best = space->start, .prediction = {NAN, NAN, NAN}, .gain = NAN}};
    search.outcome = learn_pace(&search, budget_seconds);
    double opening_seconds = gauge->elapsed_seconds(gauge->context);
    turn_knobs(&search);
    if (!search.compared) { /* a final would have nothing to judge, so a race may take its time */
        search.final_seconds = 0;
        turn_knobs(&search);
    }

    struct tuning *result = &search.result;
    bool any_wanted = false;
    for (enum knob knob = 0; knob < KNOB_COUNT; knob++) {
        any_wanted |= search.wanted[knob];
        result->left_out[knob] = search.wanted[knob] && !search.raced[knob];
    }
    if (search.outcome == TIMING_TAKEN && search.leaders.count > 1)
        run_final(&search);
    if (search.outcome == TIMING_TAKEN && !search.predicted)
        time_the_winner(&search);
    result->end = end_of(&search, any_wanted);
    result->compared = search.compared;
    result->changed = !same_settings(&result->best, &space->start);
    result->needed_seconds = 2 * (opening_seconds + search.dearest_race_seconds);
    if (result->needed_seconds < 2 * budget_seconds)
        result->needed_seconds = 2 * budget_seconds;
    return *result;
}
