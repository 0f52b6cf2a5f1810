#include "cmd/accept/verdict.h"

#include <math.h>

const char *const stage_names[] = {[STAGE_GPU] = "gpu",
                                   [STAGE_HOST] = "host",
                                   [STAGE_SYSTEM] = "system",
                                   [STAGE_GROUP] = "group",
                                   [STAGE_HOST_BURN_IN] = "host_burn_in",
                                   [STAGE_SYSTEM_BURN_IN] = "system_burn_in"};

const char *const host_status_names[] = {NULL,       "ok",    "suspect", "slow",
                                         "degraded", "wrong", "silent"};

/* ---- The verdict ---- */

struct verdict verdict_blank(int host_count, int gpu_count, struct criteria criteria)
{
    struct verdict verdict = {.criteria = criteria,
                              .system = {.sum_gflops = NAN,
                                         .sum_median_gflops = NAN,
                                         .attainable_gflops = NAN,
                                         .score = score_blank()},
                              .burn_in_seconds = NAN,
                              .host_count = host_count,
                              .gpu_count = gpu_count,
                              .hosts = allocate(host_count, sizeof *verdict.hosts),
                              .gpus = allocate(gpu_count, sizeof *verdict.gpus)};
    for (int i = 0; i < host_count; i++)
        verdict.hosts[i] = (struct host_verdict){
            .reference_host = -1, .score = score_blank(), .link_efficiency = NAN};
    for (int i = 0; i < gpu_count; i++)
        verdict.gpus[i].score = score_blank();
    return verdict;
}

void verdict_free(struct verdict *verdict)
{
    free(verdict->hosts);
    free(verdict->gpus);
    *verdict = (struct verdict){0};
}

void verdict_remark(struct verdict *verdict, const char *format, ...)
{
    if (verdict->remark_count == MAX_REMARKS)
        return;
    va_list arguments;
    va_start(arguments, format);
    verdict->remarks[verdict->remark_count++] = text_vprintf(format, arguments);
    va_end(arguments);
}

void verdict_add_failed_test(struct verdict *verdict, const struct text *warning)
{
    for (int i = 0; i < MAX_FAILED_TESTS; i++) {
        struct text *known = &verdict->failed_tests[i];
        if (!*known->text || strcmp(known->text, warning->text) == 0) {
            *known = *warning;
            return;
        }
    }
}

void reject(struct host_verdict *host, enum host_status status, const char *format, ...)
{
    host->fell_silent |= status == HOST_SILENT;
    if (host->status == HOST_WRONG || host->status == status)
        return;
    host->status = status;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(host->reason, sizeof host->reason, format, arguments);
    va_end(arguments);
}

void host_add_defect(struct host_verdict *host, enum host_status status, struct text reason)
{
    if (!*reason.text || host->defect.status >= status)
        return;
    host->defect.status = status;
    text_copy(host->defect.reason, sizeof host->defect.reason, reason);
}

void host_add_breach(struct host_verdict *host, const struct audit_finding *breach)
{
    if (breach->instructions > host->breach.instructions)
        host->breach = *breach;
}

/* ---- Cores ---- */

/* This is the Boyer-Moore majority vote, with a limit on the lead so that old solves fade. */
void host_add_slow_core(struct host_verdict *host, struct slow_core core)
{
    struct core_tally *tally = &host->cores;
    if (core.cpu >= 0 && (tally->lead == 0 || core.cpu == tally->core.cpu))
        *tally = (struct core_tally){core, (int)min64(tally->lead + 1, RECENT_SOLVES)};
    else if (tally->lead > 0)
        tally->lead--;
}

bool has_slow_core(const struct host_verdict *host)
{
    return host->cores.lead >= min64(TRIES, max64(host->score.rates.count, 1));
}

/* ---- Counters ---- */

void errors_add(struct error_counts *errors, enum error_counter counter, double increase)
{
    if (isnan(increase))
        return;
    errors->known[counter] = true;
    errors->increase[counter] += increase;
}

/* If a sum of counters falls, some of them were reset. Counting goes on from the new value. */
void errors_add_reading(struct error_counts *errors, enum error_counter counter, double reading)
{
    if (isnan(reading))
        return;
    errors_add(errors, counter,
               errors->known[counter] ? fmax(reading - errors->latest[counter], 0) : 0);
    errors->latest[counter] = reading;
}
