/* The retests that follow a wrong result, and what the solves in pairs prove.
 *
 * All hosts solve in pairs at once, each in turn with the three before it and the three after it.
 * So every host's partners also solve without it, and are likely to be on its switch. */
#include "stages.h"

#include <inttypes.h>
#include <math.h>

/* ---- Partners ---- */

static int place_of_partner(const struct suspicion *suspicion, int host)
{
    for (int i = 0; i < suspicion->partner_count; i++)
        if (suspicion->partners[i].host == host)
            return i;
    return -1;
}

/* The members stand in a ring. The 1st is the next one, the 2nd the one before, and so on. */
static int ith_nearest(struct members members, int place, int i)
{
    return members.hosts[(place + (i % 2 ? (i + 1) / 2 : members.count - i / 2)) % members.count];
}

/* Partners change as hosts leave. The counts with those that stay are kept. */
static void assign_partners(struct verdict *verdict, struct members members)
{
    for (int i = 0; i < members.count; i++) {
        struct suspicion *suspicion = &verdict->hosts[members.hosts[i]].suspicion;
        struct partner partners[MAX_PARTNERS] = {{0}};
        int count = (int)min64(MAX_PARTNERS, members.count - 1);
        for (int k = 0; k < count; k++) {
            partners[k].host = ith_nearest(members, i, k + 1);
            int before = place_of_partner(suspicion, partners[k].host);
            if (before >= 0)
                partners[k].count = suspicion->partners[before].count;
        }
        memcpy(suspicion->partners, partners, sizeof partners);
        suspicion->partner_count = count;
    }
}

/* Each host in turn takes the free partner with which it has solved least. */
int choose_pairs(const struct verdict *verdict, struct members members, int (*pairs)[2])
{
    bool *taken = allocate(verdict->host_count, sizeof *taken);
    int count = 0;
    for (int i = 0; i < members.count; i++) {
        int host = members.hosts[(verdict->rounds + i) % members.count];
        const struct suspicion *suspicion = &verdict->hosts[host].suspicion;
        const struct partner *best = NULL;
        for (int k = 0; !taken[host] && k < suspicion->partner_count; k++) {
            const struct partner *partner = &suspicion->partners[k];
            if (!taken[partner->host] && (!best || partner->count.solves < best->count.solves))
                best = partner;
        }
        if (best) {
            taken[host] = taken[best->host] = true;
            pairs[count][0] = host;
            pairs[count++][1] = best->host;
        }
    }
    free(taken);
    return count;
}

static void add_count(struct wrong_count *sum, struct wrong_count count)
{
    sum->solves += count.solves;
    sum->wrong += count.wrong;
}

void add_pair(struct verdict *verdict, const struct solve *solve)
{
    if (solve->skipped || (solve->x.disputed && !solve->x.agreed))
        return;
    struct wrong_count count = {1, solve->wrong};
    add_count(&verdict->evidence.pairs, count);
    for (int i = 0; i < 2; i++) {
        struct suspicion *suspicion = &verdict->hosts[solve->hosts[i]].suspicion;
        add_count(&suspicion->partners[place_of_partner(suspicion, solve->hosts[1 - i])].count,
                  count);
    }
}

/* ---- What the pairs prove ---- */

struct wrong_count count_with_partners(const struct suspicion *suspicion, int but)
{
    struct wrong_count sum = {0};
    for (int i = 0; i < suspicion->partner_count; i++)
        if (suspicion->partners[i].host != but)
            add_count(&sum, suspicion->partners[i].count);
    return sum;
}

/* The solves of the host's partners with neither it nor `but`, each counted once. */
static struct wrong_count count_without(const struct verdict *verdict, int host, int but)
{
    const struct suspicion *own = &verdict->hosts[host].suspicion;
    struct wrong_count sum = {0};
    for (int i = 0; i < own->partner_count; i++) {
        int first = own->partners[i].host;
        const struct suspicion *theirs = &verdict->hosts[first].suspicion;
        for (int k = 0; first != but && k < theirs->partner_count; k++) {
            int second = theirs->partners[k].host;
            if (second != host && second != but && place_of_partner(own, second) < i)
                add_count(&sum, theirs->partners[k].count);
        }
    }
    return sum;
}

struct comparison {
    double chance;
    int but; /* the host that is left out, or -1 */
};

/* One host nearby may be left out, since it may be bad too. Each wrong result of the others counts
 * three times. Otherwise the first host on a bad switch would stand out, because half of its
 * partners are sound. */
static struct comparison compare_with_partners(const struct verdict *verdict,
                                               struct members members, int place)
{
    int host = members.hosts[place];
    const struct suspicion *suspicion = &verdict->hosts[host].suspicion;
    struct comparison best = {1, -1};
    int64_t choices = min64(2 * MAX_PARTNERS, members.count - 1);
    for (int i = 0; i <= choices; i++) {
        int but = i == 0 ? -1 : ith_nearest(members, place, i);
        struct wrong_count others = count_without(verdict, host, but);
        others.wrong *= 3;
        double chance = chance_of_so_many(count_with_partners(suspicion, but), others);
        /* Each choice of a host to leave out is another chance for luck. */
        chance *= i == 0 ? 1 : (double)choices;
        if (chance < best.chance)
            best = (struct comparison){chance, but};
    }
    return best;
}

static bool was_wrong_in_a_pair(const struct suspicion *suspicion)
{
    return count_with_partners(suspicion, -1).wrong > 0;
}

/* A bad link between switches lies on one side of a host, and spares the neighbour on the other. */
static bool has_a_spared_neighbour(const struct suspicion *suspicion, int64_t min_solves)
{
    for (int i = 0; i < min64(2, suspicion->partner_count); i++) {
        struct wrong_count count = suspicion->partners[i].count;
        if (count.wrong == 0 && count.solves >= min_solves)
            return true;
    }
    return false;
}

static void convict(struct verdict *verdict, int index, int but)
{
    struct host_verdict *host = &verdict->hosts[index];
    struct wrong_count with = count_with_partners(&host->suspicion, but);
    struct wrong_count without = count_without(verdict, index, but);
    int partners = host->suspicion.partner_count - (place_of_partner(&host->suspicion, but) >= 0);
    struct text left_out = {""};
    if (but >= 0)
        left_out = text_printf(" (those with %.64s are not counted)", verdict->hosts[but].name);
    reject(host, HOST_WRONG,
           "wrong in %" PRId64 " of %" PRId64 " retests with %d partners, which were wrong in "
           "%" PRId64 " of %" PRId64 " without it%s",
           with.wrong, with.solves, partners, without.wrong, without.solves, left_out.text);
}

struct pair_findings judge_pairs(struct verdict *verdict, struct members members)
{
    struct pair_findings findings = {.chance = 1};
    int erring = 0;
    assign_partners(verdict, members);
    for (int i = 0; i < members.count; i++)
        erring += was_wrong_in_a_pair(&verdict->hosts[members.hosts[i]].suspicion);
    for (int i = 0; i < members.count; i++) {
        const struct suspicion *suspicion = &verdict->hosts[members.hosts[i]].suspicion;
        if (!was_wrong_in_a_pair(suspicion) || has_a_spared_neighbour(suspicion, MIN_RETESTS))
            continue;
        /* The more hosts have had wrong results, the likelier it is that one stands out. */
        struct comparison found = compare_with_partners(verdict, members, i);
        if (erring * found.chance < MAX_CHANCE && !has_a_spared_neighbour(suspicion, 0)) {
            convict(verdict, members.hosts[i], found.but);
            findings.convicted = true;
        } else {
            findings.chance = fmin(findings.chance, erring * found.chance);
        }
    }
    return findings;
}

/* ---- Which retest comes next ---- */

/* After the first rounds, retests go on only while some host is on its way to being singled out. */
static bool is_worth_a_round(double chance, int rounds, int max_rounds)
{
    double share = (double)(rounds - MIN_RETESTS) / (max_rounds - MIN_RETESTS);
    return rounds < MIN_RETESTS || (rounds < max_rounds && chance < pow(MAX_CHANCE, share * share));
}

enum retest next_retest(struct verdict *verdict, struct members members, double pair_chance)
{
    enum { ENOUGH_OTHER_SOLVES = 100 };
    struct retests *retests = &verdict->evidence.retests;
    int alone = retests->rounds_alone, in_pairs = retests->rounds_in_pairs;
    if (in_pairs >= MIN_RETESTS)
        clear_large_group(verdict);
    struct own_findings own = judge_suspects(verdict);
    bool suspects = false, erring = false, unconfirmed_x = false;
    for (int i = 0; i < members.count; i++) {
        const struct host_verdict *host = &verdict->hosts[members.hosts[i]];
        const struct own_x *x = differing_x(verdict, host);
        suspects |= host->status == HOST_SUSPECT;
        erring |= host->suspicion.own.wrong > 0;
        unconfirmed_x |= x && x->solves < TRIES;
    }
    /* The others solve to show whether they go wrong too. */
    if (retests->after_own_solve && members.count > 0 &&
        (erring ? is_worth_a_round(own.chance, alone, MAX_RETESTS_ALONE)
                : alone < MIN_RETESTS &&
                      (unconfirmed_x || own.fewest_other_solves < ENOUGH_OTHER_SOLVES)))
        return RETEST_ALONE;
    if (retests->after_joint_solve && suspects && alone < MIN_RETESTS / 2)
        return RETEST_ALONE;
    if (retests->after_joint_solve && suspects && members.count > 2 &&
        is_worth_a_round(fmin(pair_chance, own.chance), in_pairs, MAX_RETESTS_IN_PAIRS))
        return RETEST_IN_PAIRS;
    *retests = (struct retests){0};
    return RETEST_NONE;
}

void remark_on_retests(struct verdict *verdict)
{
    struct wrong_count pairs = verdict->evidence.pairs;
    bool convicted = false, suspects = false;
    for (int i = 0; i < verdict->host_count; i++) {
        convicted |= verdict->hosts[i].status == HOST_WRONG;
        suspects |= verdict->hosts[i].status == HOST_SUSPECT;
    }
    const struct retests *left = &verdict->evidence.retests;
    if ((left->after_own_solve || left->after_joint_solve) && verdict->burn_in_rounds == 0 &&
        !has_time_for_retests(&verdict->evidence))
        verdict_remark(verdict,
                       "the retests were stopped after %d hours; with --duration they go on in the "
                       "burn-in, and a smaller -m makes them faster",
                       MAX_RETEST_HOURS);
    if (pairs.solves == 0 || (convicted && !suspects))
        return;
    if (pairs.wrong == 0)
        verdict_remark(verdict,
                       "all %" PRId64 " retests in pairs were right, so the fault is rare or shows "
                       "only in larger solves; a long --duration may find it",
                       pairs.solves);
    else
        verdict_remark(verdict,
                       "%" PRId64 " of %" PRId64
                       " retests in pairs were wrong, but single out no%s "
                       "host: it may be the network, the software, or a fault that is too rare",
                       pairs.wrong, pairs.solves, convicted ? " other" : "");
}
