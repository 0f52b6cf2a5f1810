/* Whom the answers to a roll call blame. */
#include "watchdog.h"

#include <stdio.h>
#include <stdlib.h>

static const char unpolled[] = "an MPI call that cannot answer, where one stuck rank holds up all";

static void place(struct fault *fault, const struct rank_status *rank_status)
{
    fault->step = rank_status->step;
    snprintf(fault->phase, sizeof fault->phase, "%s", activity_names[rank_status->activity]);
}

static void blame(struct fault *fault, int rank, const char *host)
{
    if (fault->culprit_count == MAX_CULPRITS)
        return;
    struct culprit *culprit = &fault->culprits[fault->culprit_count++];
    culprit->rank = rank;
    snprintf(culprit->host, sizeof culprit->host, "%s", host);
}

struct census {
    int ranks, hosts;
};

/* Each host once, with the first of its marked ranks. */
static struct census blame_hosts(struct fault *fault, const bool *marked, const struct hosts *hosts)
{
    struct census census = {0, 0};
    bool *named = allocate(hosts->ranks, sizeof *named);
    for (int rank = 0; rank < hosts->ranks; rank++) {
        int host = hosts->of_rank[rank];
        census.ranks += marked[rank];
        if (marked[rank] && !named[host]) {
            named[host] = true;
            census.hosts++;
            blame(fault, rank, hosts->names[host]);
        }
    }
    free(named);
    return census;
}

/* Of a run of ranks that gave no answer, only the last has a living watcher. If that heard from it
 * lately, the run may only be busy. Returns what is known of the one that has been gone longest. */
static const struct answer *mark_silent(const struct answer *answers, int ranks, double limit,
                                        bool *marked, bool *blocking)
{
    const struct answer *longest = NULL;
    for (int watcher = 0; watcher < ranks; watcher++) {
        const struct answer *answer = &answers[watcher];
        int rank = (watcher + ranks - 1) % ranks;
        if (!answer->given || answers[rank].given || answer->ward_quiet_seconds < limit / 2)
            continue;
        for (; !answers[rank].given; rank = (rank + ranks - 1) % ranks)
            marked[rank] = true;
        *blocking |= answer->ward.blocking;
        if (!longest || answer->ward_quiet_seconds > longest->ward_quiet_seconds)
            longest = answer;
    }
    return longest;
}

static void describe_silence(struct fault *fault, struct census silent, int ranks, bool blocking,
                             double limit)
{
    struct text count =
        text_printf("%d of %d ranks, on %d host%s, gave no sign of life for %g s", silent.ranks,
                    ranks, silent.hosts, silent.hosts == 1 ? "" : "s", limit);
    if (blocking && silent.ranks > 1) {
        fault->detail = text_printf("%s; they are in %s, and the first is on %s", count.text,
                                    unpolled, fault->culprits[0].host);
        fault->culprits[0].rank = -1;
        fault->culprit_count = silent.hosts == 1;
    } else {
        fault->detail = text_printf("%s%s", count.text,
                                    2 * silent.ranks > ranks && silent.hosts > 1
                                        ? "; or else the rest have lost their network"
                                        : "");
    }
}

struct fault watchdog_judge(const struct answer *answers, const struct hosts *hosts,
                            double limit_seconds)
{
    struct fault fault = {0};
    bool blocking = false, *marked = allocate(hosts->ranks, sizeof *marked);
    const struct answer *witness =
        mark_silent(answers, hosts->ranks, limit_seconds, marked, &blocking);
    if (witness) {
        fault.cause = FAULT_SILENT;
        place(&fault, &witness->ward);
        describe_silence(&fault, blame_hosts(&fault, marked, hosts), hosts->ranks, blocking,
                         limit_seconds);
    }
    for (int rank = hosts->ranks - 1; !witness && rank >= 0; rank--) {
        marked[rank] = answers[rank].given && answers[rank].own.stalled;
        if (marked[rank]) {
            fault.cause = FAULT_STALLED;
            place(&fault, &answers[rank].own);
        }
    }
    if (fault.cause == FAULT_STALLED) {
        blame_hosts(&fault, marked, hosts);
        fault.detail =
            text_printf("a worker thread or GPU has finished nothing for %g s", limit_seconds);
    }
    free(marked);
    return fault;
}

struct fault watchdog_judge_self(const struct rank_status *rank_status, int rank, const char *host,
                                 double seconds)
{
    struct fault fault = {.cause = FAULT_SILENT};
    place(&fault, rank_status);
    if (rank_status->blocking) {
        fault.detail =
            text_printf("rank %d on %s has waited %g s in %s", rank, host, seconds, unpolled);
    } else {
        blame(&fault, rank, host);
        fault.detail = text_printf("its main thread has hung for %g s", seconds);
    }
    return fault;
}

struct fault watchdog_judge_lost_gpu(const struct hosts *hosts, int rank,
                                     const struct rank_status *rank_status)
{
    struct fault fault = {FAULT_STALLED, .detail = {"a call to its GPU failed"}};
    place(&fault, rank_status);
    blame(&fault, rank, hosts->names[hosts->of_rank[rank]]);
    return fault;
}
