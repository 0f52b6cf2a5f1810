/* Which hosts the replies to a liveness poll blame. */
#include "internal.h"

static const char blocking_call[] =
    "an MPI call that cannot answer, where one stuck rank holds up all";

static void note_step(struct fault *fault, const struct rank_status *status)
{
    fault->step = status->step;
    snprintf(fault->phase, sizeof fault->phase, "%s", activity_names[status->activity]);
}

static void blame(struct fault *fault, int rank, const char *host)
{
    if (fault->culprit_count == MAX_CULPRITS)
        return;
    struct culprit *culprit = &fault->culprits[fault->culprit_count++];
    culprit->rank = rank;
    snprintf(culprit->host, sizeof culprit->host, "%s", host);
}

struct marked_count {
    int ranks, hosts;
};

/* Blames each host once, with the first of its marked ranks. */
static struct marked_count blame_hosts(struct fault *fault, const bool *marked,
                                       const struct hosts *hosts)
{
    struct marked_count count = {0, 0};
    bool *named = allocate(hosts->ranks, sizeof *named);
    for (int rank = 0; rank < hosts->ranks; rank++) {
        int host = hosts->of_rank[rank];
        count.ranks += marked[rank];
        if (marked[rank] && !named[host]) {
            named[host] = true;
            count.hosts++;
            blame(fault, rank, hosts->names[host]);
        }
    }
    free(named);
    return count;
}

/* Of a run of ranks that did not reply, only the last has a living watcher. If the watcher heard
 * from it lately, the run may only be busy. Returns the reply of the watcher that has waited
 * longest. */
static const struct liveness_reply *mark_silent(const struct liveness_reply *replies, int ranks,
                                                double limit, bool *marked, bool *blocking)
{
    const struct liveness_reply *longest = NULL;
    for (int watcher = 0; watcher < ranks; watcher++) {
        const struct liveness_reply *reply = &replies[watcher];
        int rank = (watcher + ranks - 1) % ranks;
        if (!reply->given || replies[rank].given || reply->watched_quiet_seconds < limit / 2)
            continue;
        for (; !replies[rank].given; rank = (rank + ranks - 1) % ranks)
            marked[rank] = true;
        *blocking |= reply->watched.blocking;
        if (!longest || reply->watched_quiet_seconds > longest->watched_quiet_seconds)
            longest = reply;
    }
    return longest;
}

static void describe_silence(struct fault *fault, struct marked_count silent, int ranks,
                             bool blocking, double limit)
{
    struct text summary =
        text_printf("%d of %d ranks, on %d host%s, gave no sign of life for %g s", silent.ranks,
                    ranks, silent.hosts, plural(silent.hosts), limit);
    if (blocking && silent.ranks > 1) {
        fault->detail = text_printf("%s; they are in %s, and the first is on %s", summary.text,
                                    blocking_call, fault->culprits[0].host);
        fault->culprits[0].rank = -1;
        fault->culprit_count = silent.hosts == 1;
    } else {
        fault->detail = text_printf("%s%s", summary.text,
                                    2 * silent.ranks > ranks && silent.hosts > 1
                                        ? "; or else the rest have lost their network"
                                        : "");
    }
}

struct fault watchdog_judge(const struct liveness_reply *replies, const struct hosts *hosts,
                            double limit_seconds)
{
    struct fault fault = {0};
    bool blocking = false, *marked = allocate(hosts->ranks, sizeof *marked);
    const struct liveness_reply *longest =
        mark_silent(replies, hosts->ranks, limit_seconds, marked, &blocking);
    if (longest) {
        fault.cause = FAULT_SILENT;
        note_step(&fault, &longest->watched);
        describe_silence(&fault, blame_hosts(&fault, marked, hosts), hosts->ranks, blocking,
                         limit_seconds);
    }
    for (int rank = hosts->ranks - 1; !longest && rank >= 0; rank--) {
        marked[rank] = replies[rank].given && replies[rank].own.stalled;
        if (marked[rank]) {
            fault.cause = FAULT_STALLED;
            note_step(&fault, &replies[rank].own);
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

struct fault watchdog_judge_self(const struct rank_status *status, int rank, const char *host,
                                 double seconds)
{
    struct fault fault = {.cause = FAULT_SILENT};
    note_step(&fault, status);
    if (status->blocking) {
        fault.detail =
            text_printf("rank %d on %s has waited %g s in %s", rank, host, seconds, blocking_call);
    } else {
        blame(&fault, rank, host);
        fault.detail = text_printf("its main thread has hung for %g s", seconds);
    }
    return fault;
}

struct fault watchdog_judge_lost_gpu(const struct hosts *hosts, int rank,
                                     const struct rank_status *status)
{
    struct fault fault = {FAULT_STALLED, .detail = {"a call to its GPU failed"}};
    note_step(&fault, status);
    blame(&fault, rank, hosts->names[hosts->of_rank[rank]]);
    return fault;
}
