/* Decides which hosts are wrong, and which are only suspect. A wrong result that arose on one host
 * makes that host wrong, unless like hosts have such results too. Any other wrong result leaves
 * several suspects, which retests.c tells apart. */
#include "stages.h"

#include "base/host_list.h"

#include <inttypes.h>
#include <math.h>

/* ---- Groups ---- */

void group_add(struct small_group *group, int host)
{
    for (int i = 0; i < min64(group->count, MAX_GROUP_LISTED); i++)
        if (group->hosts[i] == host)
            return;
    if (group->count < MAX_GROUP_LISTED)
        group->hosts[group->count] = host;
    group->count++;
}

struct small_group group_of(const struct solve *solve)
{
    struct small_group group = {.count = solve->host_count};
    memcpy(group.hosts, solve->hosts, (size_t)min64(group.count, MAX_GROUP_LISTED) * sizeof(int));
    return group;
}

static bool contains(const struct small_group *group, const struct small_group *part)
{
    struct small_group both = *group;
    for (int i = 0; i < part->count; i++)
        group_add(&both, part->hosts[i]);
    return both.count == group->count;
}

static bool is_explained(const struct verdict *verdict, const struct small_group *group)
{
    for (int i = 0; i < group->count; i++)
        if (verdict->hosts[group->hosts[i]].status == HOST_WRONG)
            return true;
    return false;
}

/* The host's first group in which no host has been found wrong, or NULL. */
static const struct small_group *unexplained_group(const struct verdict *verdict,
                                                   const struct suspicion *suspicion)
{
    for (int i = 0; i < min64(suspicion->group_count, MAX_WRONG_GROUPS); i++)
        if (!is_explained(verdict, &suspicion->groups[i]))
            return &suspicion->groups[i];
    return NULL;
}

/* ---- Taking a wrong result ---- */

static void add_group(const struct verdict *verdict, struct suspicion *suspicion,
                      const struct small_group *group)
{
    int listed = (int)min64(suspicion->group_count, MAX_WRONG_GROUPS), explained = -1;
    for (int i = 0; i < listed; i++) {
        const struct small_group *earlier = &suspicion->groups[i];
        if (contains(group, earlier))
            return; /* Whichever host explains that one explains this one. */
        if (is_explained(verdict, earlier))
            explained = i;
    }
    if (listed < MAX_WRONG_GROUPS)
        suspicion->groups[suspicion->group_count++] = *group;
    else if (explained >= 0)
        suspicion->groups[explained] = *group;
    else
        suspicion->group_count = MAX_WRONG_GROUPS + 1;
}

static void note_shared_cause(const struct verdict *verdict, struct suspicion *suspicion,
                              const struct text *cause)
{
    if (!unexplained_group(verdict, suspicion))
        text_copy(suspicion->shared_cause, NAME_SIZE, *cause);
}

static struct text cause_text(const struct verdict *verdict, const struct solve *solve,
                              const char *what)
{
    if (solve->gpu >= 0)
        return text_printf("GPU %s: %s", verdict->gpus[solve->gpu].identity.pci, what);
    if (solve->host_count == 1)
        return text_printf("in its own solve, %s", what);
    return text_printf("in a solve on %d hosts, %s", solve->host_count, what);
}

static void blame_small_group(struct verdict *verdict, const struct small_group *group,
                              const struct text *cause)
{
    for (int i = 0; i < group->count; i++) {
        struct suspicion *suspicion = &verdict->hosts[group->hosts[i]].suspicion;
        if (group->count > 1) {
            note_shared_cause(verdict, suspicion, cause);
            add_group(verdict, suspicion, group);
        } else if (suspicion->own.wrong++ == 0) {
            text_copy(suspicion->own_cause, NAME_SIZE, *cause);
        }
    }
}

void blame(struct verdict *verdict, const struct solve *solve, struct small_group group,
           const char *what)
{
    struct retests *retests = &verdict->evidence.retests;
    struct text cause = cause_text(verdict, solve, what);
    *(solve->host_count == 1 ? &retests->after_own_solve : &retests->after_joint_solve) = true;
    if (group.count <= MAX_GROUP_LISTED) {
        blame_small_group(verdict, &group, &cause);
        return;
    }
    for (int i = 0; i < solve->host_count; i++) {
        struct suspicion *suspicion = &verdict->hosts[solve->hosts[i]].suspicion;
        note_shared_cause(verdict, suspicion, &cause);
        suspicion->in_large_group = true;
    }
}

void blame_for_test(struct verdict *verdict, struct small_group group, struct text cause)
{
    verdict->hosts[group.hosts[0]].suspicion.own.solves++;
    blame_small_group(verdict, &group, &cause);
}

/* ---- Chance ---- */

static double log_choose(int64_t n, int64_t k)
{
    return lgamma((double)n + 1) - lgamma((double)k + 1) - lgamma((double)(n - k) + 1);
}

/* This is Fisher's exact test, one-sided. */
double chance_of_so_many(struct wrong_count own, struct wrong_count others)
{
    others.wrong = min64(others.wrong, others.solves);
    if (own.wrong * others.solves <= others.wrong * own.solves)
        return 1;
    int64_t wrong = own.wrong + others.wrong;
    double all = log_choose(own.solves + others.solves, wrong), chance = 0;
    for (int64_t k = own.wrong; k <= min64(own.solves, wrong); k++) {
        double term = exp(log_choose(own.solves, k) + log_choose(others.solves, wrong - k) - all);
        chance += term;
        if (term <= 1e-6 * chance)
            break;
    }
    return chance;
}

/* ---- Wrong results that arose on one host ---- */

/* The hosts of one kind, without those that are wrong for good. */
struct kind_count {
    int hosts, erring;
    struct wrong_count own;
};

static bool is_wrong_for_good(const struct host_verdict *host)
{
    return host->status == HOST_WRONG && !host->suspicion.revocable;
}

static struct kind_count *count_kinds(const struct verdict *verdict)
{
    struct kind_count *kinds = allocate(verdict->host_count, sizeof *kinds);
    for (int i = 0; i < verdict->host_count; i++) {
        const struct host_verdict *host = &verdict->hosts[i];
        struct kind_count *kind = &kinds[host->kind];
        if (is_wrong_for_good(host))
            continue;
        kind->hosts++;
        kind->erring += host->suspicion.own.wrong > 0;
        kind->own.solves += host->suspicion.own.solves;
        kind->own.wrong += host->suspicion.own.wrong;
    }
    return kinds;
}

/* A fault in the software would strike any host, so it cannot be told from one or two bad hosts
 * until it has struck more. */
static bool may_share_a_cause(const struct kind_count *kind)
{
    return kind->erring > 2 || (kind->erring == 2 && kind->hosts == 2);
}

static void suspect(struct host_verdict *host, struct text reason)
{
    host->status = HOST_SUSPECT;
    text_copy(host->reason, sizeof host->reason, reason);
}

static void judge_own_results(struct host_verdict *host, const struct kind_count *kind,
                              struct own_findings *findings)
{
    struct suspicion *suspicion = &host->suspicion;
    struct wrong_count own = suspicion->own;
    struct wrong_count others = {kind->own.solves - own.solves, kind->own.wrong - own.wrong};
    double chance = kind->erring * chance_of_so_many(own, others);
    if (chance >= MAX_CHANCE && may_share_a_cause(kind)) {
        findings->chance = fmin(findings->chance, chance);
        struct text doubt =
            text_printf("%s; but %d like hosts were wrong, so it may be the software",
                        suspicion->own_cause, kind->erring);
        if (!is_rejected(host) || suspicion->revocable)
            suspect(host, doubt);
        if (host->fell_silent)
            reject(host, HOST_SILENT, "it died or hung; it was suspect before: %s", doubt.text);
        suspicion->revocable = false;
        return;
    }
    suspicion->revocable = chance >= MAX_CHANCE;
    if (suspicion->revocable && kind->hosts > kind->erring)
        findings->fewest_other_solves = min64(findings->fewest_other_solves, others.solves);
    struct text reason = text_printf("%s", suspicion->own_cause);
    if (own.wrong > 1)
        text_append(&reason,
                    "; it was wrong in %" PRId64 " of %" PRId64
                    " solves, and like hosts in %" PRId64 " of %" PRId64,
                    own.wrong, own.solves, others.wrong, others.solves);
    host->status = HOST_WRONG;
    text_copy(host->reason, sizeof host->reason, reason);
}

/* ---- Wrong results that may have arisen on several ---- */

static struct text group_reason(const struct verdict *verdict, const struct suspicion *suspicion,
                                const struct small_group *group)
{
    const char *names[MAX_GROUP_LISTED];
    for (int i = 0; i < group->count; i++)
        names[i] = verdict->hosts[group->hosts[i]].name;
    struct text reason = text_printf("%s; it is one of %d suspects, %s", suspicion->shared_cause,
                                     group->count, host_list_text(names, group->count, 60).text);
    struct wrong_count retests = count_with_partners(suspicion, -1);
    if (retests.solves > 0)
        text_append(&reason, "; %" PRId64 " of its %" PRId64 " retests in pairs were wrong",
                    retests.wrong, retests.solves);
    return reason;
}

static void judge_shared_results(const struct verdict *verdict, struct host_verdict *host)
{
    const struct suspicion *suspicion = &host->suspicion;
    const struct small_group *group = unexplained_group(verdict, suspicion);
    const struct own_x *x = differing_x(verdict, host);
    if (group) {
        suspect(host, group_reason(verdict, suspicion, group));
    } else if (suspicion->group_count > MAX_WRONG_GROUPS) {
        suspect(host, text_printf("it took part in wrong solves with many other hosts"));
    } else if (suspicion->in_large_group) {
        suspect(host, text_printf("%s; its retests are missing", suspicion->shared_cause));
    } else if (x) {
        suspect(host, differing_x_text(verdict, host, x));
    } else if (host->status == HOST_SUSPECT) {
        host->status = HOST_UNKNOWN;
        text_copy(host->reason, sizeof host->reason, text_printf("it left before it was judged"));
    }
}

void clear_large_group(struct verdict *verdict)
{
    for (int i = 0; i < verdict->host_count; i++)
        verdict->hosts[i].suspicion.in_large_group = false;
}

struct own_findings judge_suspects(struct verdict *verdict)
{
    struct own_findings findings = {1, INT64_MAX};
    struct kind_count *kinds = count_kinds(verdict);
    bool large_group_explained = false;
    for (int i = 0; i < verdict->host_count; i++) {
        struct host_verdict *host = &verdict->hosts[i];
        if (host->suspicion.own.wrong > 0 && !is_wrong_for_good(host))
            judge_own_results(host, &kinds[host->kind], &findings);
        large_group_explained |= host->status == HOST_WRONG && host->suspicion.in_large_group;
    }
    free(kinds);
    if (large_group_explained)
        clear_large_group(verdict);
    for (int i = 0; i < verdict->host_count; i++) {
        struct host_verdict *host = &verdict->hosts[i];
        if (!is_rejected(host) && host->suspicion.own.wrong == 0)
            judge_shared_results(verdict, host);
    }
    return findings;
}
