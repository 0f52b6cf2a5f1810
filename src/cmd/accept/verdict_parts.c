/* The sentences that the verdict's text and its record share. */
#include "cmd/accept/verdict.h"

#include "base/host_list.h"
#include "baseline.h"
#include "bisect.h"
#include "cmd/report.h"
#include "health/clauses.h"
#include "stages.h"

#include <inttypes.h>

/* ---- Comments ---- */

struct text lacking_text(const struct hardware *has, const struct hardware *usual)
{
    struct text line = {""};
    if (has->cores < usual->cores)
        text_append(&line, "%d of %d cores", has->cores, usual->cores);
    if (has->gpus < usual->gpus)
        text_append(&line, "%s%d of %d GPUs", *line.text ? ", " : "", has->gpus, usual->gpus);
    if (has_less_memory(has, usual))
        text_append(&line, "%s%s of %s", *line.text ? ", " : "",
                    bytes_text((double)has->memory_bytes).text,
                    bytes_text((double)usual->memory_bytes).text);
    return line;
}

static void add_losses(struct text *line, const struct host_verdict *host,
                       const struct host_verdict *reference_host)
{
    clause_add(line, "it may have lost hardware: %s,",
               lacking_text(&host->hardware, &reference_host->hardware).text);
    const struct score *theirs = &reference_host->score;
    double share = host->score.median_gflops /
                   (theirs->peers > 0 ? theirs->peers_median_gflops : theirs->median_gflops);
    if (isfinite(share))
        text_append(line, " and %.0f%% of the rate,", 100 * share);
    text_append(line, " against hosts such as %s", reference_host->name);
}

static void add_errors(struct text *line, const char *gpu, const struct error_counts *errors)
{
    static const char *const names[COUNTER_COUNT] = {
        "corrected memory error", "uncorrected memory error", "throttling event"};
    for (int counter = 0; counter < COUNTER_COUNT; counter++)
        if (errors->increase[counter] > 0)
            clause_add(line, "%.0f new %s%s%s%s", errors->increase[counter], names[counter],
                       plural((int64_t)errors->increase[counter]), *gpu ? " on GPU " : "", gpu);
}

/* Drift compares medians of a few solves, so among many hosts noise alone would show some. */
static void add_drift(struct text *line, const struct verdict *verdict, const struct score *score)
{
    double tolerance = verdict->criteria.tolerance;
    if (score->rate_drift < -tolerance &&
        is_surely_below(1 + score->rate_drift, 1, score->noise,
                        min64(TRIES, score->rates.count / 2), verdict->host_count))
        clause_add(line, "its rate fell by %.1f%%", -100 * score->rate_drift);
    if (score->clock_drift < -tolerance)
        clause_add(line, "its clock fell by %.1f%%", -100 * score->clock_drift);
}

static void add_slow_core(struct text *line, const struct slow_core *core)
{
    if (core->lost_share > 0)
        clause_add(line, "its CPU %d lost %.0f%% of the time to other work", core->cpu,
                   100 * core->lost_share);
    else
        clause_add(line, "its CPU %d ran at %.2f GHz, and the others at %.2f", core->cpu, core->ghz,
                   core->usual_ghz);
}

/* Whether the host is so far above the median that its peers would be slow beside it. */
static bool outruns_peers(const struct verdict *verdict, const struct host_verdict *host)
{
    const struct score *score = &host->score;
    return (1 - verdict->criteria.tolerance) * score->median_gflops > score->peers_median_gflops &&
           is_surely_below(score->peers_median_gflops, score->median_gflops, score->noise,
                           score->rates.count, verdict->host_count);
}

struct text breach_text(const struct audit_finding *breach)
{
    return text_printf("%s of %s ran %s", breach->symbol, breach->library, isa_names[breach->isa]);
}

struct text wrong_result_text(const struct trial_record *record)
{
    const struct fault *fault = &record->fault;
    if (fault_is_wrong_result(fault))
        return text_printf("the guard found a corrupted %s at step %" PRId64,
                           fault_cause_names[fault->cause], fault->step);
    if (*record->reason.text)
        return record->reason;
    return text_printf("the residual was %.3g, above %g", record->residual, record->spec.threshold);
}

struct text bad_link_text(const struct host_verdict *host)
{
    return text_printf(
        "suspect its link: it does well by itself, but reaches %.0f%% with a sound partner",
        100 * host->link_efficiency);
}

struct text host_comment(const struct verdict *verdict, const struct host_verdict *host)
{
    const struct criteria *criteria = &verdict->criteria;
    const struct score *score = &host->score;
    struct text line = text_printf("%s", host->reason);
    if (host->defect.status && strcmp(host->defect.reason, host->reason) != 0)
        clause_add(&line, "%s", host->defect.reason);
    const struct own_x *x = x_of_rejected(verdict, host);
    if (x)
        clause_add(&line, "%s", differing_x_text(verdict, host, x).text);
    if (is_rejected(host) && *host->changes)
        clause_add(&line, "since the baseline, %s", host->changes);
    clause_add(&line, "%s", host->concern);
    clause_add(&line, "%s", host->failed_test);
    if (host->breach.instructions > 0)
        clause_add(&line, "it breached the ceiling: %s", breach_text(&host->breach).text);
    if (has_finding(verdict, host, WITH_NO_PEER))
        clause_add(&line, "no peer, so judged by the floors alone%s",
                   criteria->min_host_gflops > 0 ? "" : " (no --min-host-gflops was given)");
    if (has_finding(verdict, host, WITH_LESS_HARDWARE))
        add_losses(&line, host, &verdict->hosts[host->reference_host]);
    if (host->threads < host->max_peer_threads)
        clause_add(&line, "it was given %d thread%s, and a peer %d", host->threads,
                   plural(host->threads), host->max_peer_threads);
    if (outruns_peers(verdict, host))
        clause_add(&line, "far above the median, so most of its peers may be slow");
    if (isfinite(host->link_efficiency) && !strstr(line.text, bad_link_text(host).text))
        clause_add(&line, "%s", bad_link_text(host).text);
    if (has_slow_core(host))
        add_slow_core(&line, &host->cores.core);
    if (host->status == HOST_SLOW && pages_are_misplaced(&host->pages))
        clause_add(&line, "%s", pages_brief(&host->pages).text);
    add_drift(&line, verdict, score);
    add_errors(&line, "", &host->errors);
    for (int i = 0; i < host->hardware.gpus; i++) {
        const struct gpu_verdict *gpu = &verdict->gpus[host->first_gpu + i];
        add_errors(&line, gpu->identity.pci, &gpu->errors);
    }
    return line;
}

/* ---- Findings on several hosts, and on the system ---- */

/* One dip in a day is a comment on its host, and no more. */
static bool is_nearly_slow(const struct score *score)
{
    enum { RARE = 20 };
    return score->grade == BORDERLINE || score->grade == BORDERLINE_LATELY ||
           (score->grade == DIPPED &&
            RARE * max64(score->dips.count, score->floor_dips.count) >= score->rates.count);
}

bool has_finding(const struct verdict *verdict, const struct host_verdict *host, int finding)
{
    switch ((enum host_finding)finding) {
    case WITH_NO_PEER:
        return host->status == HOST_OK && host->score.peers == 0 && host->score.past.n == 0;
    case WITH_LESS_HARDWARE:
        return host->reference_host >= 0 && host->status != HOST_DEGRADED &&
               !host->score.past.is_own;
    case FAR_AHEAD:
        return outruns_peers(verdict, host);
    case WITH_BAD_LINK:
        return isfinite(host->link_efficiency);
    case WITH_SLOW_CORE:
        return has_slow_core(host);
    case NEARLY_SLOW:
        break;
    }
    bool nearly = is_nearly_slow(&host->score);
    for (int i = 0; i < host->hardware.gpus; i++)
        nearly |= is_nearly_slow(&verdict->gpus[host->first_gpu + i].score);
    return nearly && host->status == HOST_OK;
}

struct host_names name_hosts(const struct verdict *verdict,
                             bool (*has)(const struct verdict *, const struct host_verdict *, int),
                             int what)
{
    enum { MAX_BYTES = 200 };
    const char **names = allocate(verdict->host_count, sizeof *names);
    int count = 0;
    for (int i = 0; i < verdict->host_count; i++)
        if (has(verdict, &verdict->hosts[i], what))
            names[count++] = verdict->hosts[i].name;
    struct host_names found = {count, host_list_text(names, count, MAX_BYTES)};
    free(names);
    return found;
}

struct text short_system_text(const struct verdict *verdict)
{
    const struct criteria *criteria = &verdict->criteria;
    const struct score *score = &verdict->system.score;
    int64_t earlier = verdict->short_system_solves - score->short_solves;
    struct text line = {""};
    if (score->short_solves > 0) {
        bool by_efficiency =
            criteria->min_efficiency * verdict->system.sum_median_gflops > criteria->min_gflops;
        line = text_printf("%" PRId64 " of the system's %" PRId64 " solves fell below the floor of "
                           "%.10g%s (median %.2f GFLOP/s, lowest %.2f)",
                           score->short_solves, score->rates.count,
                           by_efficiency ? 100 * criteria->min_efficiency : criteria->min_gflops,
                           by_efficiency ? "%" : "", score->median_gflops, score->lowest_gflops);
    }
    if (earlier > 0)
        clause_add(&line,
                   "%" PRId64 " system solve%s fell below the floor before the last host left",
                   earlier, plural(earlier));
    return line;
}

/* Whether the system is slow or below a floor, and would not be without the latency of its N. The
 * model is that of the pivots, so it is no excuse for a mixed solve. */
static bool is_too_small(const struct verdict *verdict)
{
    const struct system_verdict *system = &verdict->system;
    double gflops = judged_system_gflops(verdict);
    double limit = fmax(system_floor_gflops(verdict), POOR_EFFICIENCY * system->attainable_gflops);
    double without_latency = fmin(gflops / system->expected_share, system->attainable_gflops);
    return gflops < limit && without_latency >= limit && !verdict->suspects_network &&
           !is_mixed(verdict->criteria.precision);
}

static bool has_uncompared_x(const struct verdict *verdict)
{
    return *verdict->evidence.x_not_compared || has_lone_x(verdict) ||
           (verdict->system.hosts > 0 && !verdict->evidence.system_x_compared);
}

static struct text nearly_slow_text(const struct verdict *verdict)
{
    struct host_names nearly = name_hosts(verdict, has_finding, NEARLY_SLOW);
    if (nearly.count == 0)
        return (struct text){""};
    return text_printf("%d host%s fell short, though not enough to be rejected: %s", nearly.count,
                       plural(nearly.count), nearly.list.text);
}

struct text caution_text(const struct verdict *verdict, enum caution caution)
{
    double efficiency = judged_system_gflops(verdict) / verdict->system.sum_median_gflops;
    if (caution == CAUTION_HOSTS)
        return nearly_slow_text(verdict);
    if (caution == CAUTION_SHORT_SYSTEM)
        return short_system_text(verdict);
    if (caution == CAUTION_EFFICIENCY && efficiency < LOW_EFFICIENCY &&
        verdict->criteria.min_efficiency == 0)
        return text_printf("the system reached only %.1f%% of the sum of its hosts, and no "
                           "--min-efficiency was given",
                           100 * efficiency);
    if (caution == CAUTION_SIZE && is_too_small(verdict))
        return text_printf(
            "the size, not the network, is the likely cause of the system's low rate: "
            "at N=%" PRId64 ", %d hosts are predicted to lose %.1f%% to latency; give "
            "a larger %s",
            verdict->system.score.n, verdict->system.hosts,
            100 * (1 - verdict->system.expected_share),
            has_system_file(verdict) ? "N in the file" : "-m or -n");
    if (caution == CAUTION_WITHOUT_PAST)
        return without_past_text(verdict);
    if (caution == CAUTION_SYSTEM_PAST && *verdict->baseline.other_system.text)
        return text_printf("the system is not compared with the baseline, as %s",
                           verdict->baseline.other_system.text);
    if (caution == CAUTION_SYSTEM_PAST && *system_shortfall_text(verdict).text &&
        !system_fell(verdict))
        return text_printf("%s, but that may be chance", system_shortfall_text(verdict).text);
    if (caution == CAUTION_X && is_mixed(verdict->criteria.precision) && has_uncompared_x(verdict))
        return text_printf("x was not compared in every solve, and the guard works only in FP64, "
                           "so the refinement may have hidden small errors");
    return caution >= CAUTION_FAILED_TEST ? verdict->failed_tests[caution - CAUTION_FAILED_TEST]
                                          : (struct text){""};
}
