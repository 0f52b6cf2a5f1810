#include "judge.h"

#include "base/peers.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* ---- Peers ---- */

/* Hosts of one kind may each have GPUs of several models, or share some GPUs between ranks. */
static int compare_gpus(const void *first, const void *second)
{
    const struct gpu_verdict *a = first, *b = second;
    int order = strcmp(a->identity.name, b->identity.name);
    return order ? order : a->ranks - b->ranks;
}

/* Rejected hosts stay in the median. Otherwise it would rise with each rejection, and cause the
 * next. */
static void compare_with_peers(struct verdict *verdict, bool of_gpus)
{
    struct host_verdict *hosts = verdict->hosts;
    struct gpu_verdict *gpus = verdict->gpus;
    int count = of_gpus ? verdict->gpu_count : verdict->host_count;
    int *kinds = allocate(count, sizeof *kinds);
    double *rates = allocate(count, sizeof *rates);
    for (int i = 0; i < count; i++) {
        kinds[i] = hosts[of_gpus ? gpus[i].host : i].kind;
        rates[i] = of_gpus ? gpus[i].score.gflops : hosts[i].score.gflops;
    }
    int *gpu_groups = of_gpus ? peers_split(kinds, gpus, sizeof *gpus, count, compare_gpus) : NULL;
    struct peer_median *medians =
        peers_medians(of_gpus ? gpu_groups : kinds, rates, count, MEDIAN_MEAN_OR_MAX);
    for (int i = 0; i < count; i++) {
        const struct host_verdict *host = &hosts[of_gpus ? gpus[i].host : i];
        struct score *score = of_gpus ? &gpus[i].score : &hosts[i].score;
        if (host->standing == STANDING_SLOW || host->withdrawn)
            continue; /* It keeps the figures that its reason quotes. */
        score->peers = medians[i].count - !isnan(score->gflops);
        score->peers_gflops = score->peers > 0 ? medians[i].value : NAN;
    }
    free(medians);
    free(gpu_groups);
    free(rates);
    free(kinds);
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
    compare_with_peers(verdict, false);
    compare_with_peers(verdict, true);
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
