/* A poor group is cut into parts, and each poor part again, down to pairs. The hosts that are then
 * still in doubt are each paired with one that has done well. */
#include "narrow.h"

#include <math.h>
#include <stdlib.h>

enum state { UNTRIED, SUSPECT, SOUND, CULPRIT };

struct poor_group {
    struct group group;
    bool explained; /* by one of its parts */
};

struct search {
    struct group whole;
    group_solver *solve;
    void *context;
    struct narrowing found;
    enum state *states;      /* by position in `whole` */
    struct poor_group *poor; /* a tree, level by level: fewer than there are hosts */
    int poor_count;
    double best[32];     /* efficiency, by log2 of a group's size */
    struct group *round; /* room for one */
};

int part_size(int count, int taken)
{
    int most = taken == 0 ? count - 1 : count - taken;
    return 1 << ilogb(most);
}

static bool solve_round(struct search *search, int count)
{
    if (count > 0 && !search->solve(search->context, search->round, count))
        return false;
    for (int i = 0; i < count; i++) {
        double *best = &search->best[ilogb(search->round[i].count)];
        *best = fmax(*best, search->round[i].efficiency);
    }
    return true;
}

/* A fault costs a small group less than a large one, so its equals count too. NaN is neither. */
static double least_efficiency(const struct search *search, const struct group *group)
{
    return fmax(POOR_EFFICIENCY, 0.9 * fmin(search->best[ilogb(group->count)], 1));
}

static void mark(struct search *search, const struct group *group, enum state state)
{
    for (int i = 0; i < group->count; i++)
        search->states[group->hosts - search->whole.hosts + i] = state;
    search->found.any_sound |= state == SOUND;
}

/* ---- Parts ---- */

static bool solve_parts(struct search *search, struct span level, int *parents)
{
    int count = 0;
    for (int parent = (int)level.begin; parent < level.end; parent++) {
        struct group group = search->poor[parent].group;
        for (int taken = 0; taken < group.count; taken += part_size(group.count, taken)) {
            struct group part = {group.hosts + taken, part_size(group.count, taken), NAN};
            if (part.count == 1) {
                mark(search, &part, SUSPECT);
            } else {
                parents[count] = parent;
                search->round[count++] = part;
            }
        }
    }
    if (!solve_round(search, count))
        return false;
    for (int i = 0; i < count; i++) {
        const struct group *part = &search->round[i];
        if (part->efficiency >= least_efficiency(search, part)) {
            mark(search, part, SOUND);
            continue;
        }
        search->poor[parents[i]].explained = true;
        if (!isnan(part->efficiency))
            search->poor[search->poor_count++] = (struct poor_group){*part, false};
    }
    return true;
}

static bool descend(struct search *search)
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

/* Fills `pairs` with positions, a suspect first. A partner is the nearest sound host that is free,
 * as that is likely on the same switch; failing one, another suspect, and a different one in turn.
 */
static int choose_pairs(const struct search *search, int turn, int (*pairs)[2])
{
    const enum state *states = search->states;
    int *waiting = allocate(search->whole.count, sizeof *waiting); /* all in one state */
    int waiters = 0, count = 0;
    for (int i = 0; i < search->whole.count; i++) {
        if (states[i] != SUSPECT && states[i] != SOUND)
            continue;
        if (waiters == 0 || states[waiting[0]] == states[i]) {
            waiting[waiters++] = i;
        } else {
            pairs[count][states[i] == SOUND] = i;
            pairs[count++][states[i] != SOUND] = waiting[--waiters];
        }
    }
    for (int i = 0; i + 1 < waiters && states[waiting[0]] == SUSPECT; i += 2) {
        pairs[count][0] = waiting[(turn + i + 1) % waiters];
        pairs[count++][1] = waiting[(turn + i + 2) % waiters];
    }
    free(waiting);
    return count;
}

static void weigh_pair(struct search *search, const int pair[2], const struct group *solved)
{
    struct narrowing *found = &search->found;
    double least = least_efficiency(search, solved);
    if (solved->efficiency >= least) {
        search->states[pair[0]] = search->states[pair[1]] = SOUND;
        found->any_sound = true;
    } else if (solved->efficiency < least && search->states[pair[1]] == SOUND) {
        search->states[pair[0]] = CULPRIT;
        found->culprits[found->culprit_count++] =
            (struct group){&search->whole.hosts[pair[0]], 1, solved->efficiency};
    }
}

static bool try_suspects(struct search *search)
{
    enum { TURNS = 4 }; /* enough for three hosts, where a sound pair has first to be found */
    int(*pairs)[2] = allocate(search->whole.count, sizeof *pairs);
    int(*hosts)[2] = allocate(search->whole.count, sizeof *hosts);
    bool going = true;
    for (int turn = 0; going && turn < TURNS && search->whole.count > 2; turn++) {
        int count = choose_pairs(search, turn, pairs);
        for (int i = 0; i < count; i++) {
            hosts[i][0] = search->whole.hosts[pairs[i][0]];
            hosts[i][1] = search->whole.hosts[pairs[i][1]];
            search->round[i] = (struct group){hosts[i], 2, NAN};
        }
        going = solve_round(search, count);
        for (int i = 0; going && i < count; i++)
            weigh_pair(search, pairs[i], &search->round[i]);
    }
    free(hosts);
    free(pairs);
    return going;
}

/* ---- The search ---- */

static void list_weak_groups(struct search *search)
{
    for (int i = 0; i < search->poor_count; i++) {
        struct poor_group poor = search->poor[i];
        const enum state *states = &search->states[poor.group.hosts - search->whole.hosts];
        for (int host = 0; !poor.explained && host < poor.group.count; host++)
            poor.explained = states[host] == CULPRIT;
        if (!poor.explained)
            search->found.weak[search->found.weak_count++] = poor.group;
    }
}

struct narrowing narrow_down(struct group whole, group_solver *solve, void *context)
{
    struct search search = {.whole = whole,
                            .solve = solve,
                            .context = context,
                            .found = {.culprits = allocate(whole.count, sizeof(struct group)),
                                      .weak = allocate(whole.count, sizeof(struct group))},
                            .states = allocate(whole.count, sizeof *search.states),
                            .poor = allocate(whole.count, sizeof *search.poor),
                            .poor_count = 1,
                            .round = allocate(whole.count, sizeof *search.round)};
    search.poor[0].group = whole;
    search.found.complete = descend(&search) && try_suspects(&search);
    if (search.found.complete)
        list_weak_groups(&search);
    free(search.round);
    free(search.poor);
    free(search.states);
    return search.found;
}

void narrowing_free(struct narrowing *narrowing)
{
    free(narrowing->culprits);
    free(narrowing->weak);
}
