/* Adds the record of a trial to what is known of its hosts. */
#include "stages.h"

#include <math.h>

/* ---- Faults ---- */

static bool is_culprit(const struct host_verdict *host, const struct fault *fault)
{
    for (int i = 0; i < fault->culprit_count; i++)
        if (strncmp(host->name, fault->culprits[i].host, HOST_NAME_SIZE - 1) == 0)
            return true;
    return false;
}

void verdict_add_silence(struct verdict *verdict, const struct fault *fault)
{
    bool stalled = fault->cause == FAULT_STALLED;
    verdict->cut_short = true;
    for (int i = 0; i < verdict->host_count; i++)
        if (is_culprit(&verdict->hosts[i], fault))
            reject(&verdict->hosts[i], HOST_SILENT, "it stopped %s%s%s%s%s",
                   stalled ? "making progress" : "answering",
                   *fault->phase ? ", last seen in phase " : "", fault->phase, stalled ? ": " : "",
                   stalled ? fault->detail.text : "");
    if (fault->culprit_count == MAX_CULPRITS)
        verdict_remark(verdict, "at most %d silent hosts are named; others may be silent too",
                       MAX_CULPRITS);
}

/* The hosts that the guard names, or else all of the solve's. */
static struct small_group named_hosts(const struct verdict *verdict, const struct solve *solve,
                                      const struct fault *fault)
{
    struct small_group named = {0};
    for (int i = 0; i < solve->host_count; i++)
        if (is_culprit(&verdict->hosts[solve->hosts[i]], fault))
            group_add(&named, solve->hosts[i]);
    return named.count > 0 ? named : group_of(solve);
}

/* If two solves differ and neither is confirmed, the rate of neither can stand. */
static void take_x(struct verdict *verdict, enum stage stage, struct solve *solve,
                   struct trial_record *record)
{
    compare_x_with_earlier(verdict, stage, solve, record);
    if (solve->wrong && solve->x.agreed) {
        record->status = TRIAL_FAILED;
        record->reason = text_printf("its x differs from that on which other solves agree");
    } else if (solve->wrong && (stage == STAGE_SYSTEM || stage == STAGE_SYSTEM_BURN_IN)) {
        verdict->short_system_solves -= verdict->system.score.short_solves;
        verdict->system.score = score_blank();
    }
}

/* ---- Sensors ---- */

/* The power cap does not count, because a GPU at its cap is working as it should. */
static bool is_abnormal_throttle(int64_t throttles)
{
    for (int bit = 0; bit < THROTTLE_COUNT; bit++) {
        const char *name = throttle_names[bit];
        if (throttles >> bit & 1 &&
            (strstr(name, "thermal") || strstr(name, "slowdown") || strstr(name, "brake")))
            return true;
    }
    return false;
}

static void take_gpu_sensors(struct gpu_verdict *gpu, const struct gpu_record *seen)
{
    errors_add_reading(&gpu->errors, COUNTER_CORRECTED, seen->readings[GPU_ECC_CORRECTED]);
    errors_add_reading(&gpu->errors, COUNTER_UNCORRECTED, seen->readings[GPU_ECC_UNCORRECTED]);
    if (seen->throttles >= 0)
        errors_add(&gpu->errors, COUNTER_THROTTLES, is_abnormal_throttle(seen->throttles));
}

/* `ranks` are the host's ranks in the trial. A GPU that ranks share is counted once. */
static void take_sensors(struct verdict *verdict, struct host_verdict *host,
                         const struct solve *solve, const struct trial_record *record,
                         struct span ranks)
{
    /* The solves on a host's GPUs run at once and see the same processors, so only one counts. */
    bool repeats = solve->gpu > host->first_gpu;
    for (int64_t rank = ranks.begin; !repeats && rank < ranks.end; rank++) {
        const struct sensor_record *sensors = &record->ranks[rank].sensors;
        if (sensors->hosts > 0) {
            errors_add(&host->errors, COUNTER_THROTTLES, sensors->core_throttles);
            errors_add(&host->errors, COUNTER_THROTTLES, sensors->package_throttles);
        }
    }
    for (int i = 0; i < host->hardware.gpus; i++) {
        struct gpu_verdict *gpu = &verdict->gpus[host->first_gpu + i];
        for (int64_t rank = ranks.begin; rank < ranks.end; rank++)
            if (strcmp(gpu->identity.uuid, record->ranks[rank].gpu.identity.uuid) == 0) {
                take_gpu_sensors(gpu, &record->ranks[rank].gpu);
                break;
            }
    }
}

/* ---- Rates ---- */

double attainable_gflops(const struct verdict *verdict, const struct solve *solve)
{
    double rank_gflops = NAN;
    for (int i = 0; i < solve->host_count; i++) {
        const struct host_verdict *host = &verdict->hosts[solve->hosts[i]];
        rank_gflops = fmin(rank_gflops, host->score.gflops / host->ranks);
    }
    return rank_gflops * solve->spec.p * solve->spec.q;
}

/* A change of size means a different system, whose score starts afresh. */
static struct score *system_score(struct verdict *verdict, const struct solve *solve)
{
    struct system_verdict *system = &verdict->system;
    if (system->hosts != solve->host_count)
        system->score = score_blank();
    *system = (struct system_verdict){.hosts = solve->host_count,
                                      .attainable_gflops = attainable_gflops(verdict, solve),
                                      .score = system->score};
    for (int i = 0; i < solve->host_count; i++) {
        system->ranks += verdict->hosts[solve->hosts[i]].ranks;
        system->sum_gflops += verdict->hosts[solve->hosts[i]].score.gflops;
    }
    system->expected_share =
        expected_share(solve->spec.n, solve->host_count, system->attainable_gflops);
    if (solve->host_count == verdict->host_count)
        system->score.past = verdict->baseline.system;
    system->spare_ranks = system->ranks - solve->spec.p * solve->spec.q;
    return &system->score;
}

static void take_skip(struct verdict *verdict, bool alone, const struct solve *solve,
                      const struct trial_record *record)
{
    struct host_verdict *host = &verdict->hosts[solve->hosts[0]];
    if (!alone) {
        verdict->refusal = text_printf("a solve on %d host%s could not run: %s", solve->host_count,
                                       plural(solve->host_count), record->reason.text);
    } else if (!is_rejected(host)) {
        host->withdrawn = true;
        host->status = HOST_UNKNOWN;
        snprintf(host->reason, sizeof host->reason, "it could not solve: %.230s",
                 record->reason.text);
    }
}

void verdict_add_result(struct verdict *verdict, enum stage stage, struct solve *solve,
                        struct trial_record *record)
{
    bool alone = is_alone(stage);
    solve->wrong = record->status == TRIAL_FAILED || fault_is_wrong_result(&record->fault);
    if (solve->wrong)
        blame(verdict, solve, named_hosts(verdict, solve, &record->fault),
              wrong_result_text(record).text);
    else if (record->status == TRIAL_PASSED)
        take_x(verdict, stage, solve, record);
    solve->skipped = record->status == TRIAL_SKIPPED;
    solve->gflops = record->status == TRIAL_PASSED && !solve->wrong ? record->gflops : NAN;

    /* The ranks of a stopped trial cover only a part of it, on which no host is judged. */
    int rank_count = record->status == TRIAL_STOPPED ? 0 : record->rank_count;
    for (int i = 0, rank = 0; i < solve->host_count; i++) {
        struct host_verdict *host = &verdict->hosts[solve->hosts[i]];
        take_sensors(verdict, host, solve, record,
                     span(rank, min64(rank + host->ranks, rank_count)));
        rank += host->ranks;
        host->suspicion.own.solves += solve->wrong || record->status == TRIAL_PASSED;
    }
    if (record->audit) {
        verdict->audited_ceiling = record->spec.ceiling;
        audit_add(&verdict->audit, record->audit);
    }
    if (solve->wrong) {
        verdict->wrong_solves++;
    } else if (solve->skipped) {
        take_skip(verdict, alone, solve, record);
    } else if (record->status == TRIAL_PASSED && stage != STAGE_GROUP) {
        struct score *score = stage == STAGE_GPU ? &verdict->gpus[solve->gpu].score
                              : alone            ? &verdict->hosts[solve->hosts[0]].score
                                                 : system_score(verdict, solve);
        score_add_solve(score, record);
        if (alone)
            verdict->hosts[solve->hosts[0]].pages = pages_worst(record->ranks, record->rank_count);
        score->burnt_in = stage >= STAGE_HOST_BURN_IN;
        if (!alone)
            judge_system(verdict, solve->hosts, solve->host_count);
    }
}

void verdict_end_batch(struct verdict *verdict, const struct batch *batch)
{
    compare_x_with_peers(verdict, batch);
    judge_suspects(verdict);
}
