#include "judge.h"

#include "base/order.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- Peers ---- */

struct entrant {
    const struct host_verdict *host;
    const struct gpu_verdict *gpu; /* NULL for the host itself */
    struct score *score;
};

/* The hosts of a kind may each have GPUs of several models, or share some between ranks. */
static int by_kind(const void *first, const void *second)
{
    const struct entrant *a = first, *b = second;
    int order = a->host->kind - b->host->kind;
    if (order != 0 || !a->gpu || !b->gpu)
        return order;
    order = strcmp(a->gpu->identity.name, b->gpu->identity.name);
    return order ? order : a->gpu->ranks - b->gpu->ranks;
}

/* Rejected hosts stay in the median. It would otherwise rise with each, and condemn the next. */
static void compare_peers(struct entrant *entrants, int count)
{
    qsort(entrants, (size_t)count, sizeof *entrants, by_kind);
    double *rates = allocate(count, sizeof *rates);
    for (int begin = 0, end = 0; begin < count; begin = end) {
        int measured = 0;
        for (; end < count && by_kind(&entrants[end], &entrants[begin]) == 0; end++)
            if (isfinite(entrants[end].score->gflops))
                rates[measured++] = entrants[end].score->gflops;
        double usual = measured == 2 ? fmax(rates[0], rates[1]) : median_of(rates, measured);
        for (int i = begin; i < end; i++) {
            struct score *score = entrants[i].score;
            if (entrants[i].host->standing == STANDING_SLOW || entrants[i].host->withdrawn)
                continue; /* it keeps the figures that its reason gives */
            score->peers = measured - (isfinite(score->gflops) ? 1 : 0);
            score->peers_gflops = score->peers > 0 ? usual : NAN;
        }
    }
    free(rates);
}

static void compare_all(struct verdict *verdict)
{
    struct entrant *entrants =
        allocate(max64(verdict->host_count, verdict->gpu_count), sizeof *entrants);
    for (int i = 0; i < verdict->host_count; i++)
        entrants[i] = (struct entrant){&verdict->hosts[i], NULL, &verdict->hosts[i].score};
    compare_peers(entrants, verdict->host_count);
    for (int i = 0; i < verdict->gpu_count; i++) {
        struct gpu_verdict *gpu = &verdict->gpus[i];
        entrants[i] = (struct entrant){&verdict->hosts[gpu->host], gpu, &gpu->score};
    }
    compare_peers(entrants, verdict->gpu_count);
    free(entrants);
}

/* ---- One host ---- */

/* The worst that any of a host's scores says of it. */
struct finding {
    enum { SOUND, DIPPED, UNMEASURED, UNCONFIRMED, SLOW } grade;
    char subject[32]; /* "" for the host itself */
    const struct score *score;
    double floor;
};

static void keep_worse(struct finding *worst, struct finding found, double tolerance)
{
    const struct score *score = found.score;
    double least = fmax(found.floor, (1 - tolerance) * score->peers_gflops);
    if (score->rates.count == 0)
        found.grade = UNMEASURED;
    else if (score->gflops < least)
        found.grade = score->rates.count >= TRIES ? SLOW : UNCONFIRMED;
    else if (score->rates.last[0] < least)
        found.grade = DIPPED;
    if (found.grade > worst->grade)
        *worst = found;
}

static struct text shortfall_text(const struct finding *finding)
{
    const struct score *score = finding->score;
    struct text words;
    if (score->gflops < finding->floor)
        words =
            text_printf("%.2f GFLOP/s is below the floor of %.10g", score->gflops, finding->floor);
    else
        words = text_printf("%.2f GFLOP/s is %.1f%% below %s, %.2f", score->gflops,
                            100 * (1 - score->gflops / score->peers_gflops),
                            score->peers == 1 ? "its peer's" : "the median of its peers",
                            score->peers_gflops);
    return words;
}

/* Returns whether another solve is called for. */
static bool judge_host(const struct verdict *verdict, struct host_verdict *host)
{
    const struct criteria *criteria = &verdict->criteria;
    struct finding worst = {.grade = SOUND};
    /* The GPUs come first: one that is slow says more than the host that it slows. */
    for (int i = 0; i < host->hardware.gpus; i++) {
        const struct gpu_verdict *gpu = &verdict->gpus[host->first_gpu + i];
        struct finding found = {.score = &gpu->score};
        snprintf(found.subject, sizeof found.subject, "GPU %s: ", gpu->identity.pci);
        keep_worse(&worst, found, criteria->tolerance);
    }
    keep_worse(&worst, (struct finding){.score = &host->score, .floor = criteria->min_host_gflops},
               criteria->tolerance);

    host->standing = worst.grade < UNMEASURED ? STANDING_OK : STANDING_UNKNOWN;
    *host->reason = '\0';
    /* The launch may be to blame, and not the host. */
    host->withdrawn = worst.grade == SLOW && host->ranks != host->usual_ranks;
    if (host->withdrawn)
        text_copy(host->reason, sizeof host->reason,
                  text_printf("%s%s, but it has %d rank%s: give all peers as many", worst.subject,
                              shortfall_text(&worst).text, host->ranks,
                              host->ranks == 1 ? "" : "s"));
    else if (worst.grade == SLOW)
        reject(host, STANDING_SLOW, "%s%s (best of %d solves in a row)", worst.subject,
               shortfall_text(&worst).text, TRIES);
    else if (worst.grade == UNCONFIRMED)
        text_copy(host->reason, sizeof host->reason,
                  text_printf("%s%s, but its retests are missing", worst.subject,
                              shortfall_text(&worst).text));
    else if (worst.grade == UNMEASURED)
        snprintf(host->reason, sizeof host->reason, "no rate was measured");
    else if (worst.grade == DIPPED)
        snprintf(host->reason, sizeof host->reason, "%sits last solve fell short, at %.2f GFLOP/s",
                 worst.subject, worst.score->rates.last[0]);
    return worst.grade == DIPPED || worst.grade == UNCONFIRMED;
}

/* The solves can be right all the same, if the damage fell outside the matrix. */
static bool has_lost_data(const struct verdict *verdict, const struct host_verdict *host)
{
    bool lost = host->growth.rise[WEAR_UNCORRECTED] > 0;
    for (int i = 0; i < host->hardware.gpus; i++)
        lost |= verdict->gpus[host->first_gpu + i].growth.rise[WEAR_UNCORRECTED] > 0;
    return lost;
}

int judge_hosts(struct verdict *verdict)
{
    compare_all(verdict);
    int doubtful = 0;
    for (int i = 0; i < verdict->host_count; i++) {
        struct host_verdict *host = &verdict->hosts[i];
        if (has_lost_data(verdict, host))
            reject(host, STANDING_WRONG, "its memory lost data");
        if (!is_rejected(host) && !host->withdrawn)
            doubtful += judge_host(verdict, host);
    }
    return doubtful;
}

/* ---- The whole ---- */

static void find_drift(struct score *score)
{
    if (!score->burnt_in)
        return;
    score->rate_drift = trend_drift(&score->rates);
    score->clock_drift = trend_drift(&score->clocks);
}

static void object(struct verdict *verdict, enum exit_status status, const char *cause)
{
    struct text before = verdict->reason;
    verdict->reason = text_printf("%s%s%s", before.text, *before.text ? "; " : "", cause);
    verdict->status = worse_status(verdict->status, status);
}

static void object_to_hosts(struct verdict *verdict, enum standing standing,
                            enum exit_status status, const char *word)
{
    int count = 0;
    for (int i = 0; i < verdict->host_count; i++)
        count += verdict->hosts[i].standing == standing;
    struct text cause = text_printf("%d %s %s", count, count == 1 ? "host is" : "hosts are", word);
    if (count > 0)
        object(verdict, status, cause.text);
}

void judge_all(struct verdict *verdict)
{
    judge_hosts(verdict);
    find_drift(&verdict->system.score);
    for (int i = 0; i < verdict->host_count; i++)
        find_drift(&verdict->hosts[i].score);

    struct text cause;
    verdict->status = EXIT_PASSED;
    verdict->reason = (struct text){""};
    object_to_hosts(verdict, STANDING_WRONG, EXIT_WRONG, "wrong");
    cause = text_printf("%" PRId64 " solve%s gave a wrong result", verdict->wrong_solves,
                        verdict->wrong_solves == 1 ? "" : "s");
    if (verdict->wrong_solves > 0)
        object(verdict, EXIT_WRONG, cause.text);
    object_to_hosts(verdict, STANDING_SILENT, EXIT_CUT_SHORT, "silent");
    if (verdict->cut_short)
        object(verdict, EXIT_CUT_SHORT, "the run was cut short");
    object_to_hosts(verdict, STANDING_UNKNOWN, EXIT_REFUSED, "not judged");
    object_to_hosts(verdict, STANDING_SLOW, EXIT_LIMIT_MISSED, "slow");

    double gflops = verdict->system.score.gflops;
    cause = text_printf("the system's %.2f GFLOP/s is below the floor of %.10g", gflops,
                        verdict->criteria.min_gflops);
    if (gflops < verdict->criteria.min_gflops)
        object(verdict, EXIT_LIMIT_MISSED, cause.text);
    if (*verdict->refusal.text)
        object(verdict, EXIT_REFUSED, verdict->refusal.text);
    if (isnan(gflops) && verdict->status == EXIT_PASSED)
        object(verdict, EXIT_REFUSED, "the system's rate was not measured");
}
