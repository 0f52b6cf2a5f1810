/* The records of what doctor measured and found. */
#include "results.h"

#include <math.h>

struct host_results host_results_blank(void)
{
    struct host_results host = {.settings.swap_bytes = NAN,
                                .busy_cpus = NAN,
                                .kernel = ISA_UNKNOWN,
                                .blas_isa = ISA_UNKNOWN};
    for (int metric = 0; metric < HOST_METRICS; metric++)
        host.metrics[metric] = NAN;
    for (int round = 0; round < LINK_ROUNDS; round++)
        host.links[round] = (struct link){NO_PARTNER, false, NAN, NAN};
    return host;
}

struct gpu_results gpu_results_blank(void)
{
    struct gpu_results gpu = {.number = NO_GPU_NUMBER};
    for (int from = 0; from < MAX_GPUS; from++)
        gpu.from[from].gbytes = NAN;
    for (int metric = 0; metric < METRIC_COUNT; metric++)
        gpu.metrics[metric] = NAN;
    return gpu;
}

void finding_drop(struct host_results *host, enum finding_kind kind)
{
    free(host->findings[kind]);
    host->findings[kind] = NULL;
}

void doctor_results_free(struct doctor_results *results)
{
    for (int host = 0; host < results->host_count; host++)
        for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++)
            free(results->hosts[host].findings[kind]);
    free(results->health);
    free(results->gpus);
    free(results->hosts);
    *results = (struct doctor_results){0};
}

void add_finding(struct host_results *host, enum finding_kind kind, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    struct text seen = text_vprintf(format, arguments);
    va_end(arguments);

    const char *before = host->findings[kind];
    char *text = allocate((int64_t)((before ? strlen(before) : 0) + strlen(seen.text)) + 3, 1);
    sprintf(text, "%s%s%s", before ? before : "", before ? "; " : "", seen.text);
    finding_drop(host, kind);
    host->findings[kind] = text;
}

const char *first_wrong_finding(const struct host_results *host)
{
    for (int kind = 0; kind < WRONG_FINDINGS; kind++)
        if (host->findings[kind])
            return host->findings[kind];
    return NULL;
}

static int by_host_and_rank(const void *left, const void *right)
{
    const struct gpu_results *a = left, *b = right;
    return a->host != b->host ? a->host - b->host : a->rank - b->rank;
}

/* A host's network metrics are those of its best link, because a bad host is slow with every
 * partner, and a good one only with a bad partner. */
void summarise_results(struct doctor_results *results)
{
    if (results->gpu_count > 0)
        qsort(results->gpus, (size_t)results->gpu_count, sizeof *results->gpus, by_host_and_rank);
    for (int i = 0, gpu = 0; i < results->host_count; i++) {
        struct host_results *host = &results->hosts[i];
        host->first_gpu = gpu;
        while (gpu < results->gpu_count && results->gpus[gpu].host == i)
            gpu++;
        host->gpu_count = gpu - host->first_gpu;
        for (const struct link *link = host->links; link < host->links + LINK_ROUNDS; link++) {
            host->metrics[METRIC_LATENCY] = fmin(host->metrics[METRIC_LATENCY], link->microseconds);
            host->metrics[METRIC_NETWORK] = fmax(host->metrics[METRIC_NETWORK], link->gbytes);
        }
    }
}
