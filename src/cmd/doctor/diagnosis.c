#include "diagnosis.h"

#include "base/peers.h"
#include "output/gpu_models.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

/* ---- The records ---- */

struct host_checkup host_checkup_blank(void)
{
    struct host_checkup host = {.settings.swap_bytes = NAN,
                                .busy_cpus = NAN,
                                .kernel = ISA_UNKNOWN,
                                .blas_isa = ISA_UNKNOWN};
    for (int figure = 0; figure < HOST_FIGURES; figure++)
        host.figures[figure] = NAN;
    for (int round = 0; round < LINK_ROUNDS; round++)
        host.links[round] = (struct link){NO_PARTNER, false, NAN, NAN};
    return host;
}

struct gpu_checkup gpu_checkup_blank(void)
{
    struct gpu_checkup gpu = {0};
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        gpu.figures[figure] = NAN;
    return gpu;
}

void finding_drop(struct checkup *checkup, int host, enum finding_kind kind)
{
    free(checkup->findings[host][kind]);
    checkup->findings[host][kind] = NULL;
}

void checkup_free(struct checkup *checkup)
{
    for (int host = 0; checkup->findings && host < checkup->host_count; host++)
        for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++)
            finding_drop(checkup, host, kind);
    free((void *)checkup->findings);
    free(checkup->gpus);
    free(checkup->hosts);
    *checkup = (struct checkup){0};
}

/* A second finding of one kind goes after the first. */
PRINTF_LIKE(4)
static void find(struct checkup *checkup, int host, enum finding_kind kind, const char *format, ...)
{
    struct text seen;
    va_list arguments;
    va_start(arguments, format);
    seen = text_vprintf(format, arguments);
    va_end(arguments);

    const char *before = checkup->findings[host][kind];
    char *text = allocate((int64_t)((before ? strlen(before) : 0) + strlen(seen.text)) + 3, 1);
    sprintf(text, "%s%s%s", before ? before : "", before ? "; " : "", seen.text);
    finding_drop(checkup, host, kind);
    checkup->findings[host][kind] = text;
}

static const char *or_unknown(const char *text)
{
    return *text ? text : "unknown";
}

/* ---- A host by itself ---- */

static int damaged_links(const struct host_checkup *host)
{
    int count = 0;
    for (int round = 0; round < LINK_ROUNDS; round++)
        count += host->links[round].damaged;
    return count;
}

/* A damaged message is put down to the end that had more of them, or else to both. */
static void find_mistakes(struct checkup *checkup, int index)
{
    const struct host_checkup *host = &checkup->hosts[index];
    if (host->wrong_count == 1)
        find(checkup, index, FINDING_WRONG_HOST, "%s", host->wrong);
    if (host->wrong_count > 1)
        find(checkup, index, FINDING_WRONG_HOST, "%s (the first of %d tests that went wrong)",
             host->wrong, host->wrong_count);
    for (int i = host->first_gpu; i < host->first_gpu + host->gpu_count; i++)
        if (*checkup->gpus[i].wrong)
            find(checkup, index, FINDING_WRONG_GPU, "on GPU %s, %s", checkup->gpus[i].identity.pci,
                 checkup->gpus[i].wrong);
    for (const struct link *link = host->links; link < host->links + LINK_ROUNDS; link++)
        if (link->damaged && damaged_links(host) >= damaged_links(&checkup->hosts[link->partner]))
            find(checkup, index, FINDING_WRONG_MESSAGE, "a message to %s and back was changed",
                 checkup->hosts[link->partner].record.name);
}

static void find_in_placement(struct checkup *checkup, int index)
{
    const struct core_use *use = &checkup->hosts[index].use;
    int cores = checkup->hosts[index].record.summary.cores;
    if (*use->contested)
        find(checkup, index, FINDING_OVERLAP, "several ranks may run on CPUs %s", use->contested);
    if (use->crowded && (!*use->contested || use->threads > use->cpus))
        find(checkup, index, FINDING_CROWDED, "not all of its %d threads have a CPU to themselves",
             use->threads);
    if (checkup->on_gpus)
        return;
    if (use->idle_cores > 0)
        find(checkup, index, FINDING_IDLE_CORES, "no thread runs on %d of its %d cores (CPUs %s)",
             use->idle_cores, cores, use->idle);
    if (use->doubled_cores > 0)
        find(checkup, index, FINDING_HYPERTHREADS,
             "threads share the arithmetic units of %d of its %d cores", use->doubled_cores, cores);
}

static void find_in_condition(struct checkup *checkup, int index)
{
    const double notable_swap_bytes = 64 << 20;
    const struct host_checkup *host = &checkup->hosts[index];
    const struct host_settings *settings = &host->settings;
    const char *preference = settings->values[SETTING_PREFERENCE];
    if (host->busy_cpus >= NOTABLE_BUSY_CPUS)
        find(checkup, index, FINDING_LOAD,
             "other work kept %.1f of its %d CPUs busy while the ranks slept", host->busy_cpus,
             host->use.cpus);
    if (settings->saves_power)
        find(checkup, index, FINDING_GOVERNOR, "its governor is %s (driver %s%s%s)",
             or_unknown(settings->values[SETTING_GOVERNOR]),
             or_unknown(settings->values[SETTING_DRIVER]),
             *preference ? ", energy preference " : "", preference);
    if (settings->swap_bytes >= notable_swap_bytes)
        find(checkup, index, FINDING_SWAP, "%s of swap is in use",
             bytes_text(settings->swap_bytes).text);
    if (host->blas_isa != ISA_UNKNOWN && host->blas_isa < host->isa)
        find(checkup, index, FINDING_BLAS_LEVEL,
             "the BLAS runs its %s kernel (%s), and could use %s", host->blas_kernel,
             isa_names[host->blas_isa], isa_names[host->isa]);
}

/* The peak is the best of many short samples, so whatever takes the cores away or slows them under
 * a lasting load shows only in DGEMM. */
static void find_in_efficiency(struct checkup *checkup, int index)
{
    enum { SMALLEST_TELLING_N = 1024 };
    const struct host_checkup *host = &checkup->hosts[index];
    for (int figure = FIGURE_DGEMM; figure <= FIGURE_BLAS_DGEMM; figure++) {
        double share = host->figures[figure] / host->figures[FIGURE_PEAK];
        if (host->n >= SMALLEST_TELLING_N && share < 0.5)
            find(checkup, index, FINDING_SLOW_ARITHMETIC, "%s is %.0f%% of its own FMA peak",
                 figure_words[figure].name, 100 * share);
    }
}

/* ---- A host beside the others ---- */

struct description {
    char text[2 * NAME_SIZE];
};

/* Returns the hosts, grouped by hardware. */
static int *compare_hardware(struct checkup *checkup)
{
    int count = checkup->host_count;
    struct description *hardware = allocate(count, sizeof *hardware);
    for (int i = 0; i < count; i++) {
        const struct host_checkup *host = &checkup->hosts[i];
        const struct host_summary *summary = &host->record.summary;
        const char *gpus = host->gpu_count > 0 ? checkup->gpus[host->first_gpu].identity.name : "";
        text_copy(hardware[i].text, sizeof hardware[i].text,
                  text_printf("%s (%s, sockets: %d, NUMA nodes: %d, cores: %d, CPUs: %d)%s%s",
                              *summary->cpu_model ? summary->cpu_model : "an unknown processor",
                              isa_names[host->isa], summary->packages, summary->numa_nodes,
                              summary->cores, summary->cpus, host->gpu_count > 0 ? " with " : "",
                              gpu_models_text(gpus, sizeof *checkup->gpus, host->gpu_count).text));
    }
    int *peers = peers_split(NULL, hardware->text, sizeof *hardware, count, compare_strings);
    int *usual = peers_largest_subgroup(NULL, peers, count);
    for (int i = 0; i < count; i++)
        if (peers[i] != usual[i])
            find(checkup, i, FINDING_OTHER_HARDWARE, "it has %s, where %s has %s", hardware[i].text,
                 checkup->hosts[usual[i]].record.name, hardware[usual[i]].text);
    free(usual);
    free(hardware);
    return peers;
}

/* Firmware reserves a little more or less; one module in 48 is 2%. */
static void compare_memory(struct checkup *checkup, const int *peers)
{
    double *bytes = allocate(checkup->host_count, sizeof *bytes);
    for (int i = 0; i < checkup->host_count; i++)
        bytes[i] = (double)checkup->hosts[i].record.memory_bytes;
    struct peer_median *median = peers_medians(peers, bytes, checkup->host_count, MEDIAN_UPPER);
    for (int i = 0; i < checkup->host_count; i++)
        if (fabs(bytes[i] - median[i].value) > 0.01 * median[i].value)
            find(checkup, i, FINDING_OTHER_MEMORY, "it has %s, and its peers %s",
                 bytes_text(bytes[i]).text, bytes_text(median[i].value).text);
    free(median);
    free(bytes);
}

static void compare_setting(struct checkup *checkup, const int *peers, enum setting setting)
{
    const struct host_checkup *hosts = checkup->hosts;
    int *parts = peers_split(peers, hosts->settings.values[setting], sizeof *hosts,
                             checkup->host_count, compare_strings);
    int *usual = peers_largest_subgroup(peers, parts, checkup->host_count);
    for (int i = 0; i < checkup->host_count; i++)
        if (parts[i] != usual[i])
            find(checkup, i, FINDING_OTHER_SETTINGS, "%s is %s, and %s on %s",
                 setting_words[setting].name, or_unknown(hosts[i].settings.values[setting]),
                 or_unknown(hosts[usual[i]].settings.values[setting]), hosts[usual[i]].record.name);
    free(usual);
    free(parts);
}

/* ---- Figures beside those of peers ---- */

/* The share of the peers' median speed below which a figure is a finding. The measurements are
 * short, so these are wide. */
static const struct {
    enum finding_kind kind;
    double least_share;
} limits[FIGURE_COUNT] = {
    [FIGURE_PEAK] = {FINDING_SLOW_ARITHMETIC, 0.9},
    [FIGURE_DGEMM] = {FINDING_SLOW_ARITHMETIC, 0.9},
    [FIGURE_BLAS_DGEMM] = {FINDING_SLOW_ARITHMETIC, 0.9},
    [FIGURE_MEMORY] = {FINDING_SLOW_MEMORY, 0.85},
    [FIGURE_LATENCY] = {FINDING_SLOW_NETWORK, 0.5},
    [FIGURE_NETWORK] = {FINDING_SLOW_NETWORK, 0.75},
    [FIGURE_GPU_PEAK] = {FINDING_SLOW_GPU, 0.9},
    [FIGURE_GPU_DGEMM] = {FINDING_SLOW_GPU, 0.9},
    [FIGURE_UPLOAD] = {FINDING_SLOW_BUS, 0.75},
    [FIGURE_DOWNLOAD] = {FINDING_SLOW_BUS, 0.75},
};

/* Higher is faster. It is its own inverse. */
static double speed_of(enum figure figure, double value)
{
    return figure == FIGURE_LATENCY ? 1 / value : value;
}

static struct text comparison(enum figure figure, double speed, double usual)
{
    return text_printf("%s is %.2f %s, against a median of %.2f", figure_words[figure].name,
                       speed_of(figure, speed), figure_words[figure].unit, speed_of(figure, usual));
}

/* Whether one of the host's partners did well with some other host. */
static bool has_cleared_partner(const struct host_checkup *host, const double *speeds, double least)
{
    for (const struct link *link = host->links; link < host->links + LINK_ROUNDS; link++)
        if (link->partner != NO_PARTNER && speeds[link->partner] >= least)
            return true;
    return false;
}

static void compare_hosts(struct checkup *checkup, const int *peers, enum figure figure)
{
    double *speeds = allocate(checkup->host_count, sizeof *speeds);
    for (int i = 0; i < checkup->host_count; i++)
        speeds[i] = speed_of(figure, checkup->hosts[i].figures[figure]);
    struct peer_median *median = peers_medians(peers, speeds, checkup->host_count, MEDIAN_UPPER);
    for (int i = 0; i < checkup->host_count; i++) {
        double least = limits[figure].least_share * median[i].value;
        if (!(speeds[i] < least))
            continue;
        bool doubtful = limits[figure].kind == FINDING_SLOW_NETWORK &&
                        !has_cleared_partner(&checkup->hosts[i], speeds, least);
        find(checkup, i, limits[figure].kind, "%s%s",
             comparison(figure, speeds[i], median[i].value).text,
             doubtful ? " (its partners are all slow too, so the fault may be theirs)" : "");
    }
    free(median);
    free(speeds);
}

/* A host's rates depend on how it was launched, too. */
static void compare_host_figures(struct checkup *checkup, const int *peers)
{
    struct text *work = allocate(checkup->host_count, sizeof *work);
    for (int i = 0; i < checkup->host_count; i++) {
        const struct host_checkup *host = &checkup->hosts[i];
        snprintf(work[i].text, sizeof work[i].text, "%d %d %" PRId64, host->record.ranks,
                 host->use.threads, host->n);
    }
    int *equals =
        peers_split(peers, work->text, sizeof *work, checkup->host_count, compare_strings);
    for (enum figure figure = 0; figure < HOST_FIGURES; figure++)
        compare_hosts(checkup, figure < FIGURE_LATENCY ? equals : peers, figure);
    free(equals);
    free(work);
}

static void compare_gpus(struct checkup *checkup)
{
    const struct gpu_checkup *gpus = checkup->gpus;
    int count = checkup->gpu_count;
    struct description *work = allocate(count, sizeof *work);
    double *speeds = allocate(count, sizeof *speeds);
    for (int i = 0; i < count; i++)
        snprintf(work[i].text, sizeof work[i].text, "%" PRId64 " %s", gpus[i].n,
                 gpus[i].identity.name);
    int *peers = peers_split(NULL, work->text, sizeof *work, count, compare_strings);
    for (enum figure figure = HOST_FIGURES; figure < FIGURE_COUNT; figure++) {
        for (int i = 0; i < count; i++)
            speeds[i] = gpus[i].figures[figure];
        struct peer_median *median = peers_medians(peers, speeds, count, MEDIAN_UPPER);
        for (int i = 0; i < count; i++)
            if (speeds[i] < limits[figure].least_share * median[i].value)
                find(checkup, gpus[i].host, limits[figure].kind, "on GPU %s, %s",
                     gpus[i].identity.pci, comparison(figure, speeds[i], median[i].value).text);
        free(median);
    }
    free(peers);
    free(speeds);
    free(work);
}

/* A link that is slow although both its ends did well with others. Pairs that share a cable between
 * switches get half of it each, and that is no fault. */
static void compare_links(struct checkup *checkup, int round, enum figure figure)
{
    const struct host_checkup *hosts = checkup->hosts;
    double *speeds = allocate(checkup->host_count, sizeof *speeds);
    for (int i = 0; i < checkup->host_count; i++) {
        const struct link *link = &hosts[i].links[round];
        speeds[i] = speed_of(figure, figure == FIGURE_LATENCY ? link->microseconds : link->gbytes);
    }
    struct peer_median *median = peers_medians(NULL, speeds, checkup->host_count, MEDIAN_UPPER);
    for (int i = 0; i < checkup->host_count; i++) {
        int partner = hosts[i].links[round].partner;
        if (partner <= i)
            continue;
        double expected = fmin(speed_of(figure, hosts[i].figures[figure]),
                               speed_of(figure, hosts[partner].figures[figure]));
        if (speeds[i] < fmin(expected, median[i].value) / 3)
            find(checkup, i, FINDING_SLOW_LINK, "to %s, %s", hosts[partner].record.name,
                 comparison(figure, speeds[i], median[i].value).text);
    }
    free(median);
    free(speeds);
}

/* ---- The whole ---- */

static int by_host_and_rank(const void *left, const void *right)
{
    const struct gpu_checkup *a = left, *b = right;
    return a->host != b->host ? a->host - b->host : a->rank - b->rank;
}

/* A bad host is slow with every partner, and a good one only with a bad partner. */
static void summarise(struct checkup *checkup)
{
    if (checkup->gpu_count > 0)
        qsort(checkup->gpus, (size_t)checkup->gpu_count, sizeof *checkup->gpus, by_host_and_rank);
    for (int i = 0, gpu = 0; i < checkup->host_count; i++) {
        struct host_checkup *host = &checkup->hosts[i];
        host->first_gpu = gpu;
        while (gpu < checkup->gpu_count && checkup->gpus[gpu].host == i)
            gpu++;
        host->gpu_count = gpu - host->first_gpu;
        for (const struct link *link = host->links; link < host->links + LINK_ROUNDS; link++) {
            host->figures[FIGURE_LATENCY] = fmin(host->figures[FIGURE_LATENCY], link->microseconds);
            host->figures[FIGURE_NETWORK] = fmax(host->figures[FIGURE_NETWORK], link->gbytes);
        }
    }
}

void diagnose(struct checkup *checkup)
{
    summarise(checkup);
    checkup->findings =
        (char *(*)[FINDING_KINDS])allocate(checkup->host_count, sizeof *checkup->findings);
    for (int host = 0; host < checkup->host_count; host++) {
        find_mistakes(checkup, host);
        find_in_placement(checkup, host);
        find_in_condition(checkup, host);
        find_in_efficiency(checkup, host);
    }

    int *peers = compare_hardware(checkup);
    compare_memory(checkup, peers);
    for (enum setting setting = 0; setting < SETTING_COUNT; setting++)
        compare_setting(checkup, peers, setting);
    compare_host_figures(checkup, peers);
    free(peers);
    compare_gpus(checkup);
    for (int round = 0; round < LINK_ROUNDS; round++) {
        compare_links(checkup, round, FIGURE_LATENCY);
        compare_links(checkup, round, FIGURE_NETWORK);
    }
}
