/* The findings that a host has by itself. */
#include "results.h"

#include <strings.h>

static int damaged_links(const struct host_results *host)
{
    int count = 0;
    for (int round = 0; round < LINK_ROUNDS; round++)
        count += host->links[round].damaged;
    return count;
}

/* A damaged message is blamed on the end that had more damaged links, or on both in a tie. */
static void find_mistakes(const struct doctor_results *results, struct host_results *host)
{
    if (host->mistakes.count == 1)
        add_finding(host, FINDING_WRONG_HOST, "%s", host->mistakes.first);
    if (host->mistakes.count > 1)
        add_finding(host, FINDING_WRONG_HOST, "%s (the first of %d tests that went wrong)",
                    host->mistakes.first, host->mistakes.count);
    for (int i = host->first_gpu; i < host->first_gpu + host->gpu_count; i++)
        if (*results->gpus[i].wrong)
            add_finding(host, FINDING_WRONG_GPU, "on GPU %s, %s", results->gpus[i].identity.pci,
                        results->gpus[i].wrong);
    for (const struct link *link = host->links; link < host->links + LINK_ROUNDS; link++)
        if (link->damaged && damaged_links(host) >= damaged_links(&results->hosts[link->partner]))
            add_finding(host, FINDING_WRONG_MESSAGE, "a message to %s and back was changed",
                        results->hosts[link->partner].record.name);
}

/* Nothing tells which end changed a message between two hosts, so both get the finding. */
void find_in_failed_test(struct doctor_results *results, enum gpu_test which,
                         const struct failed_test *test, bool always_wrong)
{
    static const char *const paths[GPU_TESTS] = {"with direct transfers", "with the cusolver panel",
                                                 "with the device panel", "on the plain path"};
    for (int i = 0; i < results->host_count; i++) {
        const struct test_outcome *outcome = &test->hosts[i];
        enum finding_kind kind =
            outcome->result == TEST_WRONG && (always_wrong || !test->is_general)
                ? FINDING_WRONG_PATH
                : FINDING_FAILED_PATH;
        if (outcome->result > TEST_PASSED)
            add_finding(&results->hosts[i], kind, "%s, %s%s", paths[which], outcome->cause,
                        test->is_general ? " (no host passed)" : "");
        if (outcome->has_sender && !test->is_general)
            add_finding(&results->hosts[outcome->sender], kind,
                        "%s, its message to %s arrived with other contents", paths[which],
                        results->hosts[i].record.name);
    }
}

static void find_in_placement(struct host_results *host, bool on_gpus)
{
    const struct core_use *use = &host->use;
    int cores = host->record.summary.cores;
    if (*use->contested)
        add_finding(host, FINDING_OVERLAP, "several ranks may run on CPUs %s", use->contested);
    if (use->crowded && (!*use->contested || use->threads > use->cpus))
        add_finding(host, FINDING_CROWDED, "not all of its %d threads have a CPU to themselves",
                    use->threads);
    if (use->quota_threads > 0)
        add_finding(host, FINDING_QUOTA, "%s", core_use_quota_text(use).text);
    if (*host->pinning_failure)
        add_finding(host, FINDING_UNPINNED, "%s", host->pinning_failure);
    if (on_gpus)
        return;
    if (use->idle_cores > 0)
        add_finding(host, FINDING_IDLE_CORES, "no thread runs on %d of its %d cores (CPUs %s)",
                    use->idle_cores, cores, use->idle);
    if (use->doubled_cores > 0)
        add_finding(host, FINDING_HYPERTHREADS,
                    "threads share the arithmetic units of %d of its %d cores", use->doubled_cores,
                    cores);
}

static void find_in_host_state(struct host_results *host)
{
    const double notable_swap_bytes = 64 << 20;
    const struct host_settings *settings = &host->settings;
    const char *preference = settings->values[SETTING_PREFERENCE];
    if (host->busy_cpus >= NOTABLE_BUSY_CPUS)
        add_finding(host, FINDING_LOAD,
                    "other work kept %.1f of its %d CPUs busy while the ranks slept",
                    host->busy_cpus, host->use.cpus);
    if (settings->saves_power)
        add_finding(host, FINDING_GOVERNOR, "its governor is %s (driver %s%s%s)",
                    setting_text(host, SETTING_GOVERNOR), setting_text(host, SETTING_DRIVER),
                    *preference ? ", energy preference " : "", preference);
    if (settings->swap_bytes >= notable_swap_bytes)
        add_finding(host, FINDING_SWAP, "%s of swap is in use",
                    bytes_text(settings->swap_bytes).text);
    if (host->blas_isa != ISA_UNKNOWN && host->blas_isa < host->isa)
        add_finding(host, FINDING_BLAS_LEVEL, "the BLAS runs its %s kernel (%s), and could use %s",
                    host->blas_kernel, isa_names[host->blas_isa], isa_names[host->isa]);
    /* What OpenBLAS on Arm, and BLIS anywhere, run on a processor that is newer than they are. */
    if (strcasecmp(host->blas_kernel, "armv8") == 0 || strcmp(host->blas_kernel, "generic") == 0)
        add_finding(host, FINDING_BLAS_LEVEL,
                    "the BLAS runs its %s kernel, which is tuned for no processor; it may be too "
                    "old to know this one",
                    host->blas_kernel);
}

/* The peak is the best of many short samples. So other load, and throttling under a lasting load,
 * show only in DGEMM. */
static void find_in_efficiency(struct host_results *host)
{
    enum { MIN_EFFICIENT_N = 1024 };
    for (int metric = METRIC_DGEMM; metric <= METRIC_BLAS_DGEMM; metric++) {
        double share = host->metrics[metric] / host->metrics[METRIC_PEAK];
        if (host->n >= MIN_EFFICIENT_N && share < 0.5)
            add_finding(host, FINDING_SLOW_ARITHMETIC, "%s is %.0f%% of its own FMA peak",
                        metric_words[metric].name, 100 * share);
    }
}

void derive_findings(struct doctor_results *results)
{
    summarise_results(results);
    for (int i = 0; i < results->host_count; i++) {
        struct host_results *host = &results->hosts[i];
        find_mistakes(results, host);
        find_in_placement(host, results->on_gpus);
        find_in_host_state(host);
        find_in_efficiency(host);
    }
    find_beside_peers(results);
}
