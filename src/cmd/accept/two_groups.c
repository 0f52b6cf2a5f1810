/* Like hosts whose rates form two groups usually differ in a setting, a part or their cooling. The
 * slower group may pass all the same, because it is close to the median or holds it. */
#include "cmd/accept/verdict.h"

#include "base/host_list.h"
#include "base/order.h"
#include "health/clauses.h"

struct rated_host {
    int kind;
    double gflops;
    const struct host_verdict *host;
};

static int by_kind_and_rate(const void *first, const void *second)
{
    const struct rated_host *a = first, *b = second;
    return a->kind != b->kind ? a->kind - b->kind : ascending(&a->gflops, &b->gflops);
}

static double median_gflops(const struct rated_host *sorted, int count)
{
    return (sorted[(count - 1) / 2].gflops + sorted[count / 2].gflops) / 2;
}

/* The standard deviation, as the quartiles of a normal distribution give it. */
static double spread(const struct rated_host *sorted, int count)
{
    return (sorted[count - 1 - count / 4].gflops - sorted[count / 4].gflops) / 1.35;
}

/* The widest gap that leaves a tenth of the hosts, and at least two, on either side. Returns the
 * number of hosts below it, or 0. */
static int find_gap(const struct rated_host *sorted, int count)
{
    int min_size = (int)max64(2, count / 10), below = 0;
    double widest = 0;
    for (int i = min_size; i <= count - min_size; i++)
        if (sorted[i].gflops - sorted[i - 1].gflops > widest) {
            widest = sorted[i].gflops - sorted[i - 1].gflops;
            below = i;
        }
    return below;
}

static struct text names_text(const struct rated_host *hosts, int count)
{
    enum { MAX_BYTES = 120 };
    const char **names = allocate(count, sizeof *names);
    for (int i = 0; i < count; i++)
        names[i] = hosts[i].host->name;
    struct text list = host_list_text(names, count, MAX_BYTES);
    free(names);
    return list;
}

static void describe_kind(struct text *remark, const struct rated_host *sorted, int count)
{
    int below = find_gap(sorted, count), above = count - below;
    if (below == 0)
        return;
    /* Few hosts part by chance more easily, so they must be further apart. */
    const double min_difference = 0.03, min_spreads = 4 + 20.0 / count;
    const struct rated_host *faster = sorted + below;
    const struct score *score = &faster->host->score;
    double low = median_gflops(sorted, below), high = median_gflops(faster, above);
    if (low < (1 - min_difference) * high &&
        high - low > min_spreads * fmax(spread(sorted, below), spread(faster, above)) &&
        is_surely_below(low, high, score->noise, score->rates.count * min64(below, above), count))
        clause_add(remark,
                   "%d like hosts fall into two groups, %.1f%% apart: %d at about %.2f GFLOP/s "
                   "(%s) and %d at about %.2f (%s)",
                   count, 100 * (1 - low / high), below, low, names_text(sorted, below).text, above,
                   high, names_text(faster, above).text);
}

struct text two_groups_text(const struct verdict *verdict)
{
    struct rated_host *sorted = allocate(verdict->host_count, sizeof *sorted);
    int count = 0;
    for (int i = 0; i < verdict->host_count; i++) {
        const struct host_verdict *host = &verdict->hosts[i];
        if (host->score.rates.count > 0)
            sorted[count++] = (struct rated_host){host->kind, host->score.median_gflops, host};
    }
    qsort(sorted, (size_t)count, sizeof *sorted, by_kind_and_rate);
    struct text remark = {""};
    for (int first = 0, end = 0; first < count; first = end) {
        while (end < count && sorted[end].kind == sorted[first].kind)
            end++;
        describe_kind(&remark, sorted + first, end - first);
    }
    free(sorted);
    return remark;
}
