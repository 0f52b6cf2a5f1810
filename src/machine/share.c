/* Ranks that may use the same CPUs form a party. The parties divide the CPUs that several of them
 * claim, and then each party divides what it got among its ranks. */
#include "share.h"

#include <stdlib.h>

struct party {
    struct cpu_mask claimed, granted;
    int ranks;
};

struct parties {
    int count;
    struct party *list;
};

static struct cpu_mask claim_of(const struct topology *topology,
                                const struct launch_binding *binding, bool rebound, bool may_move)
{
    struct cpu_mask cpus =
        mask_narrowed(topology_cpus(topology), rebound ? binding->launcher : binding->bound);
    return may_move ? mask_narrowed(cpus, binding->listed) : cpus;
}

static struct party *join(struct parties *parties, struct cpu_mask claim)
{
    struct party *party = parties->list;
    while (party->ranks > 0 && !mask_equal(party->claimed, claim))
        party++;
    parties->count += party->ranks == 0;
    party->claimed = claim;
    party->ranks++;
    return party;
}

static int claimants(struct parties parties, struct cpu_mask cpus)
{
    int count = 0;
    for (int i = 0; i < parties.count; i++)
        count += mask_overlaps(parties.list[i].claimed, cpus);
    return count;
}

/* Has fewer CPUs per rank so far, or as many and less to choose from. */
static bool is_needier(const struct party *a, const struct party *b)
{
    int difference = mask_count(a->granted) * b->ranks - mask_count(b->granted) * a->ranks;
    return difference != 0 ? difference < 0 : mask_count(a->claimed) < mask_count(b->claimed);
}

/* The neediest claimant takes what it claims of the core, until none of it is claimed. */
static void grant_core(struct parties parties, struct cpu_mask core)
{
    for (;;) {
        struct party *neediest = NULL;
        for (struct party *party = parties.list; party < parties.list + parties.count; party++)
            if (mask_overlaps(party->claimed, core) && (!neediest || is_needier(party, neediest)))
                neediest = party;
        if (!neediest)
            return;
        neediest->granted = mask_or(neediest->granted, mask_and(core, neediest->claimed));
        core = mask_without(core, neediest->claimed);
    }
}

/* The least contested cores go first, so that the others can even things out. */
static void grant_cores(const struct topology *topology, struct parties parties)
{
    struct mask_list cores = topology_split(topology, LEVEL_CORE, topology_cpus(topology));
    int *rivals = allocate(cores.count, sizeof *rivals);
    for (int i = 0; i < cores.count; i++)
        rivals[i] = claimants(parties, cores.masks[i]);
    for (int count = 1; count <= parties.count; count++)
        for (int i = 0; i < cores.count; i++)
            if (rivals[i] == count)
                grant_core(parties, cores.masks[i]);
    free(rivals);
    free(cores.masks);
}

/* A party that was granted nothing must still run: it intrudes on as few CPUs as it can. */
static void lodge(const struct topology *topology, struct party *party)
{
    struct mask_list cpus = topology_split(topology, LEVEL_CPU, party->claimed);
    party->granted = mask_union(cpus, span(0, min64(party->ranks, cpus.count)));
    free(cpus.masks);
}

/* Equal runs of neighbouring cores, which end where packages, NUMA nodes and caches do whenever
 * the counts allow. Ranks that outnumber the cores get hardware threads instead. */
static struct share divide(const struct topology *topology, const struct party *party, int seat)
{
    struct cpu_mask cpus = party->granted;
    bool whole_cores = party->ranks <= topology_count(topology, LEVEL_CORE, cpus);
    struct mask_list units = topology_split(topology, whole_cores ? LEVEL_CORE : LEVEL_CPU, cpus);
    struct span run = share_of(span(0, units.count), seat, party->ranks, 1);
    struct share share = {.cpus = mask_union(units, span(run.begin, max64(run.end, run.begin + 1))),
                          .exclusive = party->ranks <= units.count};
    free(units.masks);
    return share;
}

/* A party's ranks sit in the order of where they were started, so each stays near its memory. */
static int seat_of(const struct topology *topology, const struct launch_binding *bindings,
                   struct party *const *party_of, int ranks, int rank)
{
    int seat = 0;
    int start = topology_domain(topology, LEVEL_CPU, bindings[rank].bound)->index;
    for (int other = 0; other < ranks; other++) {
        if (party_of[other] != party_of[rank])
            continue;
        int other_start = topology_domain(topology, LEVEL_CPU, bindings[other].bound)->index;
        seat += other_start < start || (other_start == start && other < rank);
    }
    return seat;
}

struct share share_choose(const struct topology *topology, const struct launch_binding *bindings,
                          int ranks, int rank, bool may_move)
{
    /* If a user bound one rank, it is by chance that another's binding looks like the default. */
    bool rebound = may_move;
    for (int i = 0; i < ranks; i++)
        rebound &= bindings[i].by_default;

    struct parties parties = {.list = allocate(ranks, sizeof *parties.list)};
    struct party **party_of = allocate(ranks, sizeof(struct party *));
    for (int i = 0; i < ranks; i++)
        party_of[i] = join(&parties, claim_of(topology, &bindings[i], rebound, may_move));
    grant_cores(topology, parties);
    for (int i = 0; i < parties.count; i++)
        if (mask_is_empty(parties.list[i].granted))
            lodge(topology, &parties.list[i]);

    int seat = seat_of(topology, bindings, party_of, ranks, rank);
    struct share share = divide(topology, party_of[rank], seat);
    share.rebound = rebound;
    for (const struct party *party = parties.list; party < parties.list + parties.count; party++) {
        share.job_cpus = mask_or(share.job_cpus, party->claimed);
        share.exclusive &= party == party_of[rank] || !mask_overlaps(party->granted, share.cpus);
    }
    free(party_of);
    free(parties.list);
    return share;
}
