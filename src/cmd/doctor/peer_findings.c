/* The findings of a host beside the others. Its peers are the hosts with the same hardware. */
#include "results.h"

#include "base/peers.h"

#include <math.h>

/* ---- Hardware and settings ---- */

struct text hardware_text(const struct doctor_results *results, const struct host_results *host)
{
    const struct host_summary *summary = &host->record.summary;
    const char *gpus = host->gpu_count > 0 ? results->gpus[host->first_gpu].identity.name : "";
    return text_printf("%s (%s, sockets: %d, NUMA nodes: %d, cores: %d, CPUs: %d)%s%s",
                       *summary->cpu_model ? summary->cpu_model : "an unknown processor",
                       isa_names[host->isa], summary->packages, summary->numa_nodes, summary->cores,
                       summary->cpus, host->gpu_count > 0 ? " with " : "",
                       gpu_models_text(gpus, sizeof *results->gpus, host->gpu_count).text);
}

/* Returns the hosts, grouped by hardware. */
static int *compare_hardware(struct doctor_results *results)
{
    int count = results->host_count;
    struct text *hardware = allocate(count, sizeof *hardware);
    for (int i = 0; i < count; i++)
        hardware[i] = hardware_text(results, &results->hosts[i]);
    int *peers = peers_split(NULL, hardware->text, sizeof *hardware, count, compare_strings);
    int *usual = peers_largest_subgroup(NULL, peers, count);
    for (int i = 0; i < count; i++)
        if (peers[i] != usual[i])
            add_finding(&results->hosts[i], FINDING_OTHER_HARDWARE, "it has %s, where %s has %s",
                        hardware[i].text, results->hosts[usual[i]].record.name,
                        hardware[usual[i]].text);
    free(usual);
    free(hardware);
    return peers;
}

/* The memory that firmware reserves differs a little between equal hosts. One DIMM of 48 is 2%. */
static void compare_memory(struct doctor_results *results, const int *peers)
{
    double *bytes = allocate(results->host_count, sizeof *bytes);
    for (int i = 0; i < results->host_count; i++)
        bytes[i] = (double)results->hosts[i].record.memory_bytes;
    struct peer_median *median = peers_medians(peers, bytes, results->host_count, MEDIAN_UPPER);
    for (int i = 0; i < results->host_count; i++)
        if (fabs(bytes[i] - median[i].value) > 0.01 * median[i].value)
            add_finding(&results->hosts[i], FINDING_OTHER_MEMORY, "it has %s, and its peers %s",
                        bytes_text(bytes[i]).text, bytes_text(median[i].value).text);
    free(median);
    free(bytes);
}

static void compare_setting(struct doctor_results *results, const int *peers,
                            enum host_setting setting)
{
    struct host_results *hosts = results->hosts;
    int *parts = peers_split(peers, hosts->settings.values[setting], sizeof *hosts,
                             results->host_count, compare_strings);
    int *usual = peers_largest_subgroup(peers, parts, results->host_count);
    for (int i = 0; i < results->host_count; i++)
        if (parts[i] != usual[i])
            add_finding(&hosts[i], FINDING_OTHER_SETTINGS, "%s is %s, and %s on %s",
                        setting_words[setting].name, setting_text(&hosts[i], setting),
                        setting_text(&hosts[usual[i]], setting), hosts[usual[i]].record.name);
    free(usual);
    free(parts);
}

/* ---- Metrics ---- */

/* A metric is a finding below this share of the peers' median speed. The limits are wide because
 * the measurements are short. */
static const struct {
    enum finding_kind kind;
    double min_share;
} limits[METRIC_COUNT] = {
    [METRIC_PEAK] = {FINDING_SLOW_ARITHMETIC, 0.9},
    [METRIC_DGEMM] = {FINDING_SLOW_ARITHMETIC, 0.9},
    [METRIC_BLAS_DGEMM] = {FINDING_SLOW_ARITHMETIC, 0.9},
    [METRIC_MEMORY] = {FINDING_SLOW_MEMORY, 0.85},
    [METRIC_LATENCY] = {FINDING_SLOW_NETWORK, 0.5},
    [METRIC_NETWORK] = {FINDING_SLOW_NETWORK, 0.75},
    [METRIC_GPU_PEAK] = {FINDING_SLOW_GPU, 0.9},
    [METRIC_GPU_DGEMM] = {FINDING_SLOW_GPU, 0.9},
    [METRIC_UPLOAD] = {FINDING_SLOW_BUS, 0.75},
    [METRIC_DOWNLOAD] = {FINDING_SLOW_BUS, 0.75},
};

/* Turns a value into one for which higher is faster. Applying it twice gives the value back. */
static double speed_of(enum metric metric, double value)
{
    return metric == METRIC_LATENCY ? 1 / value : value;
}

static struct text comparison_text(enum metric metric, double speed, double usual)
{
    return text_printf("%s is %.2f %s, against a median of %.2f", metric_words[metric].name,
                       speed_of(metric, speed), metric_words[metric].unit, speed_of(metric, usual));
}

/* Whether one of the host's partners did well with some other host. */
static bool has_cleared_partner(const struct host_results *host, const double *speeds,
                                double min_speed)
{
    for (const struct link *link = host->links; link < host->links + LINK_ROUNDS; link++)
        if (link->partner != NO_PARTNER && speeds[link->partner] >= min_speed)
            return true;
    return false;
}

static void compare_hosts(struct doctor_results *results, const int *peers, enum metric metric)
{
    double *speeds = allocate(results->host_count, sizeof *speeds);
    for (int i = 0; i < results->host_count; i++)
        speeds[i] = speed_of(metric, results->hosts[i].metrics[metric]);
    struct peer_median *median = peers_medians(peers, speeds, results->host_count, MEDIAN_UPPER);
    for (int i = 0; i < results->host_count; i++) {
        double min_speed = limits[metric].min_share * median[i].value;
        if (!(speeds[i] < min_speed))
            continue;
        bool doubtful = limits[metric].kind == FINDING_SLOW_NETWORK &&
                        !has_cleared_partner(&results->hosts[i], speeds, min_speed);
        add_finding(&results->hosts[i], limits[metric].kind, "%s%s",
                    comparison_text(metric, speeds[i], median[i].value).text,
                    doubtful ? " (its partners are all slow too, so the fault may be theirs)" : "");
    }
    free(median);
    free(speeds);
}

static int compare_host_work(const void *left, const void *right)
{
    const struct host_results *a = left, *b = right;
    int order = a->record.ranks - b->record.ranks;
    order = order ? order : a->use.threads - b->use.threads;
    return order ? order : (a->n > b->n) - (a->n < b->n);
}

/* A host's arithmetic and memory rates also depend on its ranks, its threads and N. */
static void compare_host_metrics(struct doctor_results *results, const int *peers)
{
    int *equals = peers_split(peers, results->hosts, sizeof *results->hosts, results->host_count,
                              compare_host_work);
    for (enum metric metric = 0; metric < HOST_METRICS; metric++)
        compare_hosts(results, metric < METRIC_LATENCY ? equals : peers, metric);
    free(equals);
}

static int compare_gpu_work(const void *left, const void *right)
{
    const struct gpu_results *a = left, *b = right;
    int order = strcmp(a->identity.name, b->identity.name);
    return order ? order : (a->n > b->n) - (a->n < b->n);
}

static void compare_gpus(struct doctor_results *results)
{
    const struct gpu_results *gpus = results->gpus;
    int count = results->gpu_count;
    double *speeds = allocate(count, sizeof *speeds);
    int *peers = peers_split(NULL, gpus, sizeof *gpus, count, compare_gpu_work);
    for (enum metric metric = HOST_METRICS; metric < METRIC_COUNT; metric++) {
        for (int i = 0; i < count; i++)
            speeds[i] = gpus[i].metrics[metric];
        struct peer_median *median = peers_medians(peers, speeds, count, MEDIAN_UPPER);
        for (int i = 0; i < count; i++)
            if (speeds[i] < limits[metric].min_share * median[i].value)
                add_finding(&results->hosts[gpus[i].host], limits[metric].kind, "on GPU %s, %s",
                            gpus[i].identity.pci,
                            comparison_text(metric, speeds[i], median[i].value).text);
        free(median);
    }
    free(peers);
    free(speeds);
}

/* Finds a link that is slow although both its ends did well with other hosts. It must be 3 times
 * slower, because two pairs that share a cable between switches get half of it each, which is no
 * fault. */
static void compare_links(struct doctor_results *results, int round, enum metric metric)
{
    const struct host_results *hosts = results->hosts;
    double *speeds = allocate(results->host_count, sizeof *speeds);
    for (int i = 0; i < results->host_count; i++) {
        const struct link *link = &hosts[i].links[round];
        speeds[i] = speed_of(metric, metric == METRIC_LATENCY ? link->microseconds : link->gbytes);
    }
    struct peer_median *median = peers_medians(NULL, speeds, results->host_count, MEDIAN_UPPER);
    for (int i = 0; i < results->host_count; i++) {
        int partner = hosts[i].links[round].partner;
        if (partner <= i)
            continue;
        double expected = fmin(speed_of(metric, hosts[i].metrics[metric]),
                               speed_of(metric, hosts[partner].metrics[metric]));
        if (speeds[i] < fmin(expected, median[i].value) / 3)
            add_finding(&results->hosts[i], FINDING_SLOW_LINK, "to %s, %s",
                        hosts[partner].record.name,
                        comparison_text(metric, speeds[i], median[i].value).text);
    }
    free(median);
    free(speeds);
}

/* ---- All of them ---- */

void find_beside_peers(struct doctor_results *results)
{
    int *peers = compare_hardware(results);
    compare_memory(results, peers);
    for (enum host_setting setting = 0; setting < SETTING_COUNT; setting++)
        compare_setting(results, peers, setting);
    compare_host_metrics(results, peers);
    if (results->health)
        find_in_health(results, peers);
    free(peers);
    compare_gpus(results);
    find_in_gpu_links(results);
    for (int round = 0; round < LINK_ROUNDS; round++) {
        compare_links(results, round, METRIC_LATENCY);
        compare_links(results, round, METRIC_NETWORK);
    }
}
