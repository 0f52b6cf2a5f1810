/* A poor group is cut into parts, and each poor part again, down to pairs. The hosts that are then
 * still in doubt are each paired with one that has done well. */
#include "bisect.h"

#include <math.h>

enum state { UNTRIED, SUSPECT, CLEARED, CULPRIT };

/* A sure culprit is rejected, so it must do badly in several pairs. */
enum { SURE_POOR_PAIRS = 3 };

/* The solves in which a host did badly with a good partner. */
struct poor_pairs {
    int count;
    double best;      /* efficiency */
    int resting_turn; /* of a good host: the turn after one in which it was such a partner */
};

struct poor_group {
    struct host_group group;
    bool explained; /* one of its parts did badly too */
    int parent;     /* the nearest group above it that may be named */
};

struct bisection {
    struct host_group whole;
    group_solver *solve;
    void *context;
    struct bisect_result found;
    enum state *states;            /* by position in `whole` */
    struct poor_pairs *poor_pairs; /* likewise */
    struct poor_group *poor; /* a tree, level by level, with fewer nodes than there are hosts */
    int poor_count;
    double best[32];          /* the best efficiency so far, by log2 of a group's size */
    struct host_group *round; /* the groups of the current round */
};

int part_size(int count, int taken)
{
    int max = taken == 0 ? count - 1 : count - taken;
    return 1 << ilogb(max);
}

static bool solve_round(struct bisection *search, int count)
{
    if (count > 0 && !search->solve(search->context, search->round, count))
        return false;
    for (int i = 0; i < count; i++) {
        double *best = &search->best[ilogb(search->round[i].count)];
        *best = fmax(*best, search->round[i].efficiency);
    }
    return true;
}

/* A fault slows a small group less than a large one, so a group is also compared with the best of
 * its size. An efficiency of NaN is neither good nor poor. */
static double min_efficiency(const struct bisection *search, const struct host_group *group,
                             double expected)
{
    return fmax(POOR_EFFICIENCY * expected, 0.9 * fmin(search->best[ilogb(group->count)], 1));
}

/* A poor group that meets its expectation is still searched, since the network may be faster than
 * was expected. But it is not named. */
static bool meets_expectation(const struct bisection *search, const struct host_group *group)
{
    return group->expected == 0 ||
           group->efficiency >= min_efficiency(search, group, group->expected);
}

static void mark(struct bisection *search, const struct host_group *group, enum state state)
{
    for (int i = 0; i < group->count; i++)
        search->states[group->hosts - search->whole.hosts + i] = state;
    search->found.any_good |= state == CLEARED;
}

/* ---- Parts ---- */

static bool solve_parts(struct bisection *search, struct span level, int *parents)
{
    int count = 0;
    for (int parent = (int)level.begin; parent < level.end; parent++) {
        struct host_group group = search->poor[parent].group;
        for (int taken = 0; taken < group.count; taken += part_size(group.count, taken)) {
            struct host_group part = {group.hosts + taken, part_size(group.count, taken), NAN, 1};
            if (part.count == 1) {
                mark(search, &part, SUSPECT);
            } else {
                parents[count] = group.expected == 0 ? search->poor[parent].parent : parent;
                search->round[count++] = part;
            }
        }
    }
    if (!solve_round(search, count))
        return false;
    for (int i = 0; i < count; i++) {
        const struct host_group *part = &search->round[i];
        if (part->efficiency >= min_efficiency(search, part, 1)) {
            mark(search, part, CLEARED);
            continue;
        }
        search->poor[parents[i]].explained |= !meets_expectation(search, part);
        if (!isnan(part->efficiency))
            search->poor[search->poor_count++] = (struct poor_group){*part, false, parents[i]};
    }
    return true;
}

static bool descend(struct bisection *search)
{
    int *parents = allocate(search->whole.count, sizeof *parents);
    bool going = true;
    for (struct span level = span(0, 1); going && length(level) > 0;
         level = span(level.end, search->poor_count))
        going = solve_parts(search, level, parents);
    free(parents);
    return going;
}

/* ---- Pairs ---- */

/* Fills `pairs` with positions, the suspect first. Its partner is the nearest free host that has
 * been cleared: before it and after it in turn, so that one of the two is on the same switch. If
 * there is none, the partner is another suspect, and a different one in each turn. */
static int choose_pairs(const struct bisection *search, int turn, int (*pairs)[2])
{
    const enum state *states = search->states;
    /* These are not yet paired, and are all in one state. */
    int *waiting = allocate(search->whole.count, sizeof *waiting);
    int waiters = 0, count = 0;
    for (int step = 0; step < search->whole.count; step++) {
        int i = turn % 2 == 0 ? step : search->whole.count - 1 - step;
        if ((states[i] != SUSPECT && states[i] != CLEARED) ||
            (turn > 0 && search->poor_pairs[i].resting_turn == turn))
            continue;
        if (waiters == 0 || states[waiting[0]] == states[i]) {
            waiting[waiters++] = i;
        } else {
            pairs[count][states[i] == CLEARED] = i;
            pairs[count++][states[i] != CLEARED] = waiting[--waiters];
        }
    }
    for (int i = 0; i + 1 < waiters && states[waiting[0]] == SUSPECT; i += 2) {
        pairs[count][0] = waiting[(turn + i + 1) % waiters];
        pairs[count++][1] = waiting[(turn + i + 2) % waiters];
    }
    free(waiting);
    return count;
}

/* The partner may be slow at times itself, so after a poor pair it rests for one turn. */
static void judge_pair(struct bisection *search, int turn, const int pair[2],
                       const struct host_group *solved)
{
    struct bisect_result *found = &search->found;
    double min = min_efficiency(search, solved, solved->expected);
    if (solved->efficiency >= min) {
        search->states[pair[0]] = search->states[pair[1]] = CLEARED;
        found->any_good = true;
    } else if (solved->efficiency < min && search->states[pair[1]] == CLEARED) {
        struct poor_pairs *poor_pairs = &search->poor_pairs[pair[0]];
        poor_pairs->best = fmax(poor_pairs->best, solved->efficiency);
        search->poor_pairs[pair[1]].resting_turn = turn + 1;
        if (++poor_pairs->count == SURE_POOR_PAIRS)
            search->states[pair[0]] = CULPRIT;
    }
}

static bool try_suspects(struct bisection *search)
{
    /* Among three hosts, it may take three turns to find a good pair. */
    enum { TURNS = 3 + SURE_POOR_PAIRS };
    int(*pairs)[2] = allocate(search->whole.count, sizeof *pairs);
    int(*hosts)[2] = allocate(search->whole.count, sizeof *hosts);
    bool going = true;
    for (int turn = 0; going && turn < TURNS && search->whole.count > 2; turn++) {
        int count = choose_pairs(search, turn, pairs);
        for (int i = 0; i < count; i++) {
            hosts[i][0] = search->whole.hosts[pairs[i][0]];
            hosts[i][1] = search->whole.hosts[pairs[i][1]];
            search->round[i] = (struct host_group){hosts[i], 2, NAN, 1};
        }
        going = solve_round(search, count);
        for (int i = 0; going && i < count; i++)
            judge_pair(search, turn, pairs[i], &search->round[i]);
    }
    free(hosts);
    free(pairs);
    return going;
}

/* ---- The search ---- */

/* Several neighbours that all do badly probably share a bad switch. */
static bool is_among_many(const struct bisection *search, int position)
{
    enum { MANY = 4 };
    int count = 1;
    for (int step = -1; step <= 1; step += 2)
        for (int i = position + step;
             count < MANY && i >= 0 && i < search->whole.count && search->states[i] != CLEARED;
             i += step)
            count++;
    return count == MANY;
}

static void list_culprits(struct bisection *search)
{
    struct bisect_result *found = &search->found;
    for (int i = 0; i < search->whole.count; i++) {
        const struct poor_pairs *poor_pairs = &search->poor_pairs[i];
        if (poor_pairs->count == 0 || search->states[i] == CLEARED)
            continue;
        search->states[i] = CULPRIT;
        found->culprits[found->culprit_count++] =
            (struct bad_link){search->whole.hosts[i], poor_pairs->best,
                              poor_pairs->count == SURE_POOR_PAIRS && !is_among_many(search, i)};
    }
}

static void list_weak_groups(struct bisection *search)
{
    for (int i = 0; i < search->poor_count; i++) {
        struct poor_group poor = search->poor[i];
        const enum state *states = &search->states[poor.group.hosts - search->whole.hosts];
        for (int host = 0; !poor.explained && host < poor.group.count; host++)
            poor.explained = states[host] == CULPRIT;
        if (!poor.explained && !meets_expectation(search, &poor.group))
            search->found.weak[search->found.weak_count++] = poor.group;
    }
}

struct bisect_result bisect(struct host_group whole, group_solver *solve, void *context)
{
    struct bisection search = {.whole = whole,
                               .solve = solve,
                               .context = context,
                               .found = {.culprits = allocate(whole.count, sizeof(struct bad_link)),
                                         .weak = allocate(whole.count, sizeof(struct host_group))},
                               .states = allocate(whole.count, sizeof *search.states),
                               .poor_pairs = allocate(whole.count, sizeof *search.poor_pairs),
                               .poor = allocate(whole.count, sizeof *search.poor),
                               .poor_count = 1,
                               .round = allocate(whole.count, sizeof *search.round)};
    search.poor[0].group = whole;
    search.found.complete = descend(&search) && try_suspects(&search);
    list_culprits(&search);
    if (search.found.complete)
        list_weak_groups(&search);
    free(search.round);
    free(search.poor);
    free(search.poor_pairs);
    free(search.states);
    return search.found;
}
