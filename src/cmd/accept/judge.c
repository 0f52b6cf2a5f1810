/* Turns what is known into the status of each host, and into the verdict. */
#include "cmd/accept/verdict.h"

#include "base/peers.h"
#include "health/clauses.h"
#include "stages.h"

#include <inttypes.h>
#include <math.h>

/* ---- Peers ---- */

/* Hosts of one kind may each have GPUs of several models, or share some GPUs between ranks. */
static int compare_gpus(const void *first, const void *second)
{
    const struct gpu_verdict *a = first, *b = second;
    int order = strcmp(a->identity.name, b->identity.name);
    return order ? order : a->ranks - b->ranks;
}

static void grade_all(struct verdict *verdict, bool of_gpus, bool last_look)
{
    struct host_verdict *hosts = verdict->hosts;
    struct gpu_verdict *gpus = verdict->gpus;
    int count = of_gpus ? verdict->gpu_count : verdict->host_count;
    int *kinds = allocate(count, sizeof *kinds);
    for (int i = 0; i < count; i++)
        kinds[i] = hosts[of_gpus ? gpus[i].host : i].kind;
    int *gpu_kinds = of_gpus ? peers_split(kinds, gpus, sizeof *gpus, count, compare_gpus) : NULL;
    const int *kind_of = of_gpus ? gpu_kinds : kinds;
    int *sorted = peers_sorted(kind_of, sizeof *kind_of, count, compare_ints);

    const struct criteria *criteria = &verdict->criteria;
    struct speed_limits limits = {criteria->tolerance, of_gpus ? 0 : criteria->min_host_gflops,
                                  verdict->host_count + verdict->gpu_count, last_look, false};
    struct peer *peers = allocate(count, sizeof *peers);
    for (int first = 0, end = 0; first < count; first = end) {
        for (; end < count && kind_of[sorted[end]] == kind_of[sorted[first]]; end++) {
            int i = sorted[end];
            struct host_verdict *host = &hosts[of_gpus ? gpus[i].host : i];
            peers[end] = (struct peer){of_gpus ? &gpus[i].score : &host->score,
                                       .has_left = is_rejected(host) || host->withdrawn,
                                       .is_final = host->status == HOST_SLOW || host->withdrawn};
        }
        grade_peers(peers + first, end - first, limits);
    }
    free(peers);
    free(sorted);
    free(gpu_kinds);
    free(kinds);
}

/* ---- One host ---- */

/* The score of a host, or of one of its GPUs. */
struct subject {
    const struct score *score;
    const char *gpu; /* its PCI address, or NULL */
    double floor_gflops, tolerance;
};

static void append_shortfall(struct text *reason, struct subject subject, double gflops,
                             double peers_gflops)
{
    const struct past_rate *past = &subject.score->past;
    text_append(reason, "%.2f GFLOP/s is ", gflops);
    if (gflops < subject.floor_gflops)
        text_append(reason, "below the floor of %.10g", subject.floor_gflops);
    else if (gflops < (1 - subject.tolerance) * past->gflops)
        text_append(reason, "%.1f%% below %s baseline of %.2f", 100 * (1 - gflops / past->gflops),
                    past->is_own ? "its" : "its kind's", past->gflops);
    else
        text_append(reason, "%.1f%% below %s, %.2f", 100 * (1 - gflops / peers_gflops),
                    subject.score->peers == 1 ? "its peer's" : "the median of its peers",
                    peers_gflops);
}

static void append_dips(struct text *reason, const struct score *score)
{
    if (score->short_solves == 1 && (score->dips.recent | score->floor_dips.recent) & 1)
        text_append(reason, "its last solve fell short, at %.2f GFLOP/s", score->rates.last[0]);
    else
        text_append(
            reason,
            "%" PRId64 " of its %" PRId64 " solves fell short (median %.2f GFLOP/s, lowest %.2f)",
            score->short_solves, score->rates.count, score->median_gflops, score->lowest_gflops);
}

static struct text reason_text(const struct host_verdict *host, struct subject subject)
{
    const struct score *score = subject.score;
    if (score->grade == UNMEASURED)
        return text_printf("no rate was measured");
    struct text reason = subject.gpu ? text_printf("GPU %s: ", subject.gpu) : (struct text){""};
    if (score->grade == SLOW_LATELY || score->grade == BORDERLINE_LATELY) {
        append_shortfall(&reason, subject, score->recent_gflops, score->peers_recent_gflops);
        text_append(&reason,
                    " (median of its last %d solves of %" PRId64 "; %" PRId64
                    " short, lowest %.2f)",
                    RECENT_SOLVES, score->rates.count, score->short_solves, score->lowest_gflops);
    } else if (score->grade == SLOW_AT_TIMES || score->grade == DIPPED) {
        append_dips(&reason, score);
    } else {
        append_shortfall(&reason, subject, score->median_gflops, score->peers_median_gflops);
        if (score->grade == UNCONFIRMED)
            text_append(&reason, ", but its retests are missing");
        else if (!host->withdrawn)
            text_append(&reason, " (median of %" PRId64 " solves; %" PRId64 " short, lowest %.2f)",
                        score->rates.count, score->short_solves, score->lowest_gflops);
    }
    if (score->grade == BORDERLINE || score->grade == BORDERLINE_LATELY)
        text_append(&reason, ", but that may be chance");
    if (host->withdrawn)
        text_append(&reason, ", but it has %d rank%s: give all peers as many", host->ranks,
                    plural(host->ranks));
    return reason;
}

/* Returns whether another solve is called for. */
static bool judge_host(const struct verdict *verdict, struct host_verdict *host)
{
    const struct criteria *criteria = &verdict->criteria;
    struct subject worst = {&host->score, NULL, criteria->min_host_gflops, criteria->tolerance};
    bool in_doubt = host->score.in_doubt;
    /* A GPU wins a tie, because naming a slow GPU says more than naming its host. */
    for (int i = host->hardware.gpus - 1; i >= 0; i--) {
        const struct gpu_verdict *gpu = &verdict->gpus[host->first_gpu + i];
        in_doubt |= gpu->score.in_doubt;
        if (gpu->score.grade >= worst.score->grade || is_slow(gpu->score.grade))
            worst = (struct subject){&gpu->score, gpu->identity.pci, 0, criteria->tolerance};
    }
    enum grade grade = worst.score->grade;

    /* If a slow host has an unusual number of ranks, the launch may be to blame. A past with as
     * many rules that out. */
    host->withdrawn =
        is_slow(grade) && host->ranks != host->usual_ranks && worst.score->past.n == 0;
    bool slow = is_slow(grade) && !host->withdrawn;
    if (slow || host->status != HOST_SUSPECT) {
        host->status = slow ? HOST_SLOW : grade < UNMEASURED ? HOST_OK : HOST_UNKNOWN;
        *host->reason = '\0';
        if (grade != FAST_ENOUGH)
            text_copy(host->reason, sizeof host->reason, reason_text(host, worst));
    }
    return in_doubt && !is_slow(grade);
}

/* Uncorrected errors reject a host even if its solves were right, since an error may have missed
 * the matrix. */
static bool has_uncorrected_errors(const struct verdict *verdict, const struct host_verdict *host)
{
    bool lost = host->errors.increase[COUNTER_UNCORRECTED] > 0;
    for (int i = 0; i < host->hardware.gpus; i++)
        lost |= verdict->gpus[host->first_gpu + i].errors.increase[COUNTER_UNCORRECTED] > 0;
    return lost;
}

/* A suspect is not rejected for its defect: it must go on solving, and being suspect is graver. */
static void take_defect(struct host_verdict *host)
{
    if (host->defect.status > host->status && host->status != HOST_SUSPECT)
        reject(host, host->defect.status, "%s", host->defect.reason);
}

static int look_at_hosts(struct verdict *verdict, bool last_look)
{
    judge_suspects(verdict);
    grade_all(verdict, false, last_look);
    grade_all(verdict, true, last_look);
    int doubtful = 0;
    for (int i = 0; i < verdict->host_count; i++) {
        struct host_verdict *host = &verdict->hosts[i];
        if (has_uncorrected_errors(verdict, host))
            reject(host, HOST_WRONG, "its memory lost data");
        bool in_doubt = !is_rejected(host) && !host->withdrawn && judge_host(verdict, host);
        /* If a host's rate proves slow too, its reason should say so. */
        if (!in_doubt || last_look || host->defect.status == HOST_DEGRADED)
            take_defect(host);
        doubtful += in_doubt && !is_rejected(host);
    }
    return doubtful;
}

int judge_hosts(struct verdict *verdict)
{
    return look_at_hosts(verdict, false);
}

/* ---- The system ---- */

double system_floor_gflops(const struct verdict *verdict)
{
    return fmax(verdict->criteria.min_gflops,
                verdict->criteria.min_efficiency * verdict->system.sum_median_gflops);
}

void judge_system(struct verdict *verdict, const int *hosts, int count)
{
    struct system_verdict *system = &verdict->system;
    system->sum_median_gflops = 0;
    for (int i = 0; i < count; i++)
        system->sum_median_gflops += verdict->hosts[hosts[i]].score.median_gflops;
    int64_t before = system->score.short_solves;
    grade_peers(&(struct peer){.score = &system->score}, 1,
                (struct speed_limits){.floor_gflops = system_floor_gflops(verdict),
                                      .fleet_size = 1,
                                      .ignores_past = true});
    verdict->short_system_solves += system->score.short_solves - before;
}

double judged_system_gflops(const struct verdict *verdict)
{
    const struct score *score = &verdict->system.score;
    return score->rates.count < TRIES ? score->gflops : score->median_gflops;
}

static bool slowed_down_lately(const struct verdict *verdict)
{
    const struct score *score = &verdict->system.score;
    return score->grade == SLOW_LATELY && score->recent_gflops < judged_system_gflops(verdict);
}

static double gflops_against_floors(const struct verdict *verdict)
{
    return slowed_down_lately(verdict) ? verdict->system.score.recent_gflops
                                       : judged_system_gflops(verdict);
}

double judged_efficiency(const struct verdict *verdict)
{
    return gflops_against_floors(verdict) / verdict->system.sum_median_gflops;
}

struct text system_shortfall_text(const struct verdict *verdict)
{
    double gflops = judged_system_gflops(verdict), past = verdict->system.score.past.gflops;
    if (!(gflops < (1 - verdict->criteria.tolerance) * past))
        return (struct text){""};
    return text_printf("the system's %.2f GFLOP/s is %.1f%% below its baseline of %.2f", gflops,
                       100 * (1 - gflops / past), past);
}

/* Its own few solves tell little of its noise, which is taken to be at least that of its hosts. */
bool system_fell(const struct verdict *verdict)
{
    const struct score *score = &verdict->system.score;
    return score->rates.count >= TRIES && *system_shortfall_text(verdict).text &&
           is_surely_below_past(*score, verdict->hosts->score.noise);
}

/* The median of TRIES solves decides. A first solve that meets the floors is enough. */
bool system_needs_retest(const struct verdict *verdict)
{
    const struct score *score = &verdict->system.score;
    return score->rates.count < TRIES &&
           (score->short_solves == 1 || *system_shortfall_text(verdict).text);
}

/* ---- The verdict ---- */

/* If the condition holds, adds a reason not to accept. */
static void add_reason_if(struct verdict *verdict, bool condition, enum exit_status status,
                          struct text reason)
{
    if (!condition)
        return;
    clause_add(&verdict->reason, "%s", reason.text);
    verdict->status = worse_status(verdict->status, status);
}

static void add_reason_for_hosts(struct verdict *verdict, enum host_status host_status,
                                 enum exit_status status, const char *word)
{
    int count = 0;
    for (int i = 0; i < verdict->host_count; i++)
        count += verdict->hosts[i].status == host_status;
    add_reason_if(verdict, count > 0, status,
                  text_printf("%d %s %s", count, count == 1 ? "host is" : "hosts are", word));
}

static void add_reason_for_x(struct verdict *verdict)
{
    int count = 0;
    for (int i = 0; i < verdict->host_count; i++)
        count += x_of_rejected(verdict, &verdict->hosts[i]) != NULL;
    add_reason_if(verdict, count > 0 && verdict->status != EXIT_WRONG, EXIT_WRONG,
                  text_printf("x differs on %d rejected host%s", count, plural(count)));
}

/* It goes by the audit, because a run that ends in mid-batch has not yet marked the hosts. */
static void add_reason_for_breaches(struct verdict *verdict)
{
    const struct audit_finding *largest = audit_largest_breach(&verdict->audit);
    if (!largest)
        return;
    int others = 0;
    for (int i = 0; i < verdict->host_count; i++) {
        const struct host_verdict *host = &verdict->hosts[i];
        others += host->breach.instructions > 0 &&
                  strncmp(host->name, largest->host, HOST_NAME_SIZE - 1) != 0;
    }
    struct text reason =
        text_printf("the ceiling %s was breached on %s (%s)", isa_names[verdict->audited_ceiling],
                    largest->host, breach_text(largest).text);
    if (others > 0)
        text_append(&reason, " and on %d more host%s", others, plural(others));
    add_reason_if(verdict, true, EXIT_LIMIT_MISSED, reason);
}

/* The system is not taken out of the run as a host is, so it is judged once, on all its solves. */
static void add_reasons_for_floors(struct verdict *verdict)
{
    const struct criteria *criteria = &verdict->criteria;
    const struct score *score = &verdict->system.score;
    int64_t solves = score->rates.count;
    double gflops = gflops_against_floors(verdict), efficiency = judged_efficiency(verdict);
    struct text basis = {""};
    if (slowed_down_lately(verdict))
        basis =
            text_printf(" (median of its last %d solves of %" PRId64 ")", RECENT_SOLVES, solves);
    else if (solves >= TRIES)
        basis = text_printf(" (median of %" PRId64 " solves)", solves);
    bool too_slow = gflops < criteria->min_gflops;
    bool inefficient = efficiency < criteria->min_efficiency;
    add_reason_if(verdict, too_slow, EXIT_LIMIT_MISSED,
                  text_printf("the system's %.2f GFLOP/s is below the floor of %.10g%s", gflops,
                              criteria->min_gflops, basis.text));
    add_reason_if(verdict, inefficient, EXIT_LIMIT_MISSED,
                  text_printf("the system's efficiency of %.2f%% is below the floor of %.10g%%%s",
                              100 * efficiency, 100 * criteria->min_efficiency, basis.text));
    add_reason_if(verdict, !too_slow && !inefficient && score->floor_dips.count >= TRIES,
                  EXIT_LIMIT_MISSED, short_system_text(verdict));
}

void judge_all(struct verdict *verdict)
{
    look_at_hosts(verdict, true);
    score_find_drift(&verdict->system.score);
    for (int i = 0; i < verdict->host_count; i++)
        score_find_drift(&verdict->hosts[i].score);

    int64_t wrong = verdict->wrong_solves;
    double gflops = verdict->system.score.gflops;
    verdict->status = EXIT_PASSED;
    verdict->reason = (struct text){""};
    add_reason_for_hosts(verdict, HOST_WRONG, EXIT_WRONG, "wrong");
    add_reason_for_hosts(verdict, HOST_SUSPECT, EXIT_WRONG, "suspect");
    add_reason_if(verdict, wrong > 0, EXIT_WRONG,
                  text_printf("%" PRId64 " solve%s gave a wrong result", wrong, plural(wrong)));
    add_reason_for_x(verdict);
    add_reason_for_hosts(verdict, HOST_SILENT, EXIT_CUT_SHORT, "silent");
    add_reason_if(verdict, verdict->dead_launches > 0, EXIT_CUT_SHORT,
                  text_printf("%d launch%s died", verdict->dead_launches,
                              verdict->dead_launches == 1 ? "" : "es"));
    add_reason_if(verdict, verdict->cut_short, EXIT_CUT_SHORT,
                  text_printf("the run was cut short"));
    add_reason_for_hosts(verdict, HOST_UNKNOWN, EXIT_REFUSED, "not judged");
    add_reason_for_hosts(verdict, HOST_DEGRADED, EXIT_LIMIT_MISSED, "degraded");
    add_reason_for_hosts(verdict, HOST_SLOW, EXIT_LIMIT_MISSED, "slow");
    add_reasons_for_floors(verdict);
    add_reason_if(verdict, system_fell(verdict), EXIT_LIMIT_MISSED, system_shortfall_text(verdict));
    add_reason_if(verdict, *verdict->baseline.slow_network.text, EXIT_LIMIT_MISSED,
                  verdict->baseline.slow_network);
    add_reason_if(verdict, *verdict->general_fault.text, EXIT_LIMIT_MISSED, verdict->general_fault);
    add_reason_for_breaches(verdict);
    add_reason_if(verdict, *verdict->refusal.text, EXIT_REFUSED, verdict->refusal);
    add_reason_if(verdict,
                  isnan(gflops) && !verdict->criteria.hosts_only && verdict->status == EXIT_PASSED,
                  EXIT_REFUSED, text_printf("the system's rate was not measured"));
}
