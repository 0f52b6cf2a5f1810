/* laswp as a permutation. A panel's swaps, one after another, come to this: each row of U12 comes
 * from some row of the matrix, and each such row below the diagonal block is refilled by a row of
 * that block. So a row is read once and written once, and the moves need no order. */
#include "solver.h"

/* These are global rows. `refills[i]` takes the place of `sources[i]`, or is NO_ROW. */
struct net_moves {
    int64_t *sources, *refills;
};

/* Records that row i of U12 swaps with `pivot`, and returns the first row that did so. `table` is a
 * hash table of such rows, whose keys are their sources. */
static int64_t first_swap(int64_t *table, int64_t size, const int64_t *sources, int64_t i,
                          int64_t pivot)
{
    int64_t place = pivot % size;
    while (table[place] != NO_ROW && sources[table[place]] != pivot)
        place = (place + 1) % size;
    if (table[place] == NO_ROW)
        table[place] = i;
    return table[place];
}

/* A row below the block gives its own contents to the first row of U12 that swaps with it. */
static void compose_swaps(struct span block_rows, const int64_t *pivot_rows, int64_t *table,
                          struct net_moves net)
{
    int64_t width = length(block_rows);
    for (int64_t i = 0; i < width; i++) {
        net.sources[i] = block_rows.begin + i;
        net.refills[i] = table[i] = table[width + i] = NO_ROW;
    }
    for (int64_t i = 0; i < width; i++) {
        int64_t pivot = pivot_rows[i], leaving = net.sources[i];
        int64_t *place = pivot < block_rows.end
                             ? &net.sources[pivot - block_rows.begin]
                             : &net.refills[first_swap(table, 2 * width, net.sources, i, pivot)];
        net.sources[i] = *place == NO_ROW ? pivot : *place;
        *place = leaving;
    }
}

static int group_of(const struct lu *lu, int64_t k, int64_t row)
{
    struct axis owner = lu->rows;
    owner.me = owner_of(lu->rows, row);
    return after_owner(lu, owner, k);
}

/* Gives each row of U12 its offset within its group, and finds where the groups begin. */
static void group_rows(const struct lu *lu, struct panel *panel, const int64_t *sources,
                       int64_t *offsets)
{
    int64_t *cuts = panel->plan.u_cuts;
    int groups = lu->rows.size;
    memset(cuts, 0, (size_t)(groups + 1) * sizeof *cuts);
    for (int64_t i = 0; i < panel->l11.rows; i++)
        offsets[i] = cuts[group_of(lu, panel->step, sources[i]) + 1]++;
    for (int group = 0; group < groups; group++)
        cuts[group + 1] += cuts[group];
    /* Each row that another group gives up is replaced, and the first group replaces its own. */
    for (int group = 0; group <= groups; group++)
        panel->plan.displaced_cuts[group] = max64(cuts[group] - cuts[1], 0);
}

void plan_rows(const struct lu *lu, struct panel *panel, const int64_t *pivot_rows)
{
    struct row_plan *plan = &panel->plan;
    int64_t width = panel->l11.rows;
    /* The offsets reuse the table's memory, which compose_swaps has finished with. */
    int64_t *table = lu->plan_scratch + 2 * width, *offsets = table;
    struct net_moves net = {lu->plan_scratch, lu->plan_scratch + width};
    compose_swaps(panel_columns(lu, panel->step), pivot_rows, table, net);
    group_rows(lu, panel, net.sources, offsets);

    int me = after_owner(lu, lu->rows, panel->step);
    for (int64_t i = 0; i < 2 * width; i++)
        plan->gathered[i] = NO_ROW;
    for (int64_t i = 0; i < width; i++) {
        int group = group_of(lu, panel->step, net.sources[i]);
        int64_t staged = plan->u_cuts[group] + offsets[i];
        int64_t displaced = width + plan->displaced_cuts[group] + offsets[i];
        row_index refill = net.refills[i] == NO_ROW ? NO_ROW
                           : me == 0                ? local_index(lu->rows, net.refills[i])
                                                    : ~displaced;
        if (group == me) {
            plan->gathered[staged] = local_index(lu->rows, net.sources[i]);
            plan->moves[i] = (struct row_move){plan->gathered[staged], refill};
        } else {
            plan->moves[i] = (struct row_move){~staged, NO_ROW};
            if (me == 0)
                plan->gathered[displaced] = refill;
        }
    }
}
