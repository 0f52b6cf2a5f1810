/* How often accept's judge of speed errs; doc/reference/judging.md has the method and the figures.
 *
 * judge_rates [SEED [HOSTS]] prints the rows of each size of cluster, or of HOSTS alone. It exits
 * with 1 if a target is missed. The judge was tuned with seed 1, so the default is 2. */
#include "../unit/made_up_speeds.h"

static const char *const schedule_names[] = {"no burn-in", "long solves", "short solves"};
static const char *const ailment_names[AILMENT_COUNT] = {"healthy",    "uneven",     "stray dips",
                                                         "host floor", "efficiency", "4% slow",
                                                         "8% slow",    "1 in 5",     "slow late"};

/* A whole day of short solves takes long to make up, so it gets fewer runs. */
static const struct size {
    int hosts, runs, day_runs;
    bool only_targets;
} sizes[] = {{3, 1000, 1000, false},
             {16, 1000, 500, false},
             {100, 1000, 100, true},
             {500, 500, 300, false},
             {1000, 200, 100, true}};

static bool has_target(enum ailment ailment)
{
    return ailment == NONE || ailment == SLOW_BY_8 || ailment == ONE_IN_FIVE;
}

/* The targets hold for a day of burn-in. */
static bool meets_target(enum schedule schedule, enum ailment ailment, struct speed_outcomes seen)
{
    return schedule == NO_BURN_IN || !has_target(ailment) ||
           (100 * seen.misjudged <= seen.runs &&
            (ailment == NONE || 100 * seen.named >= 99 * seen.runs));
}

static int runs_for(struct size size, enum schedule schedule, enum ailment ailment)
{
    if (has_target(ailment))
        return schedule == SHORT_SOLVES && ailment == NONE ? size.day_runs : size.runs;
    if (size.only_targets || (schedule == NO_BURN_IN && ailment == SLOW_LATE))
        return 0;
    return schedule == SHORT_SOLVES ? size.day_runs / 10 : size.runs / 5;
}

static bool print_rows(struct size size, enum schedule schedule, uint64_t seed)
{
    bool met = true;
    for (enum ailment ailment = 0; ailment < AILMENT_COUNT; ailment++) {
        int runs = runs_for(size, schedule, ailment);
        if (runs == 0)
            continue;
        struct speed_outcomes seen = measure_speeds(size.hosts, schedule, ailment, runs, seed);
        bool meets = meets_target(schedule, ailment, seen);
        printf("%5d  %-12s  %-10s %5d %6d %9d %8d %9.1f%s\n", size.hosts, schedule_names[schedule],
               ailment_names[ailment], runs, seen.named, seen.misjudged, seen.remarked,
               (double)seen.screening_rounds / runs, meets ? "" : "  MISSED");
        fflush(stdout);
        met &= meets;
    }
    return met;
}

int main(int count, char **arguments)
{
    uint64_t seed = count > 1 ? strtoull(arguments[1], NULL, 10) : 2;
    bool met = true;
    puts("hosts  schedule      cluster     runs  named misjudged remarked screening");
    for (int i = 0; i < COUNT_OF(sizes); i++)
        for (enum schedule schedule = NO_BURN_IN; schedule <= SHORT_SOLVES; schedule++)
            if (count < 3 || sizes[i].hosts == strtol(arguments[2], NULL, 10))
                met &= print_rows(sizes[i], schedule, seed);
    return !met;
}
