/* Judges the links between the GPUs of each host. Many sound hosts are not uniform, so a link is
 * compared with the same link of like hosts, and with its own host only if there is none. */
#include "results.h"

#include "base/peers.h"

#include <math.h>

/* A link is slow below a share of its median on like hosts or, if there are none, below a smaller
 * share of the other links of its own host. */
static const double min_share_of_peers = 0.7, min_share_alone = 1.0 / 3;

struct host_gpus host_gpus(const struct doctor_results *results, const struct host_results *host)
{
    struct host_gpus gpus = {0};
    for (int i = host->first_gpu; i < host->first_gpu + host->gpu_count; i++) {
        struct gpu_results *gpu = &results->gpus[i];
        if (gpu->number != NO_GPU_NUMBER) {
            gpus.at[gpu->number] = gpu;
            gpus.count++;
        }
    }
    return gpus;
}

static void hold_to(struct gpu_link *link, double usual_gbytes, bool by_peers)
{
    if (link->gbytes < (by_peers ? min_share_of_peers : min_share_alone) * usual_gbytes) {
        link->slow = true;
        link->usual_gbytes = (float)usual_gbytes;
    }
}

/* ---- Like hosts ---- */

/* Other addresses mean other slots, or another part of the host, and so perhaps other links. */
static int *like_hosts(const struct doctor_results *results, const struct host_gpus *gpus)
{
    struct text *keys = allocate(results->host_count, sizeof *keys);
    for (int i = 0; i < results->host_count; i++) {
        keys[i] = hardware_text(results, &results->hosts[i]);
        for (int gpu = 0; gpu < gpus[i].count; gpu++)
            text_append(&keys[i], " %s", gpus[i].at[gpu]->identity.pci);
    }
    int *peers = peers_split(NULL, keys->text, sizeof *keys, results->host_count, compare_strings);
    free(keys);
    return peers;
}

static void compare_with_peers(const struct host_gpus *gpus, const int *peers, int hosts, int from,
                               int to)
{
    double *speeds = allocate(hosts, sizeof *speeds);
    for (int i = 0; i < hosts; i++)
        speeds[i] = max64(from, to) < gpus[i].count ? gpu_link(&gpus[i], from, to)->gbytes : NAN;
    struct peer_median *median = peers_medians(peers, speeds, hosts, MEDIAN_UPPER);
    for (int i = 0; i < hosts; i++) {
        if (isnan(speeds[i]))
            continue;
        struct gpu_link *link = gpu_link(&gpus[i], from, to);
        link->slow = false;
        link->has_peers = median[i].count > 1;
        hold_to(link, median[i].value, true);
    }
    free(median);
    free(speeds);
}

/* ---- A host by itself ---- */

/* Whether all are of one model, and all their links have a rate. */
static bool are_comparable(const struct host_gpus *gpus)
{
    for (int a = 0; a < gpus->count; a++)
        for (int b = 0; b < gpus->count; b++)
            if (a != b && (isnan(gpu_link(gpus, a, b)->gbytes) ||
                           strcmp(gpus->at[a]->identity.name, gpus->at[b]->identity.name) != 0))
                return false;
    return true;
}

/* A sound host's slowest kind of link, such as that between the sockets, reaches most of its GPUs.
 * This is that rate: the median of each GPU's slowest link. `left_out` may be NO_GPU_NUMBER. */
static double usual_slowest(const struct host_gpus *gpus, int left_out)
{
    double slowest[MAX_GPUS];
    for (int a = 0; a < gpus->count; a++) {
        slowest[a] = NAN;
        for (int b = 0; a != left_out && b < gpus->count; b++)
            if (b != a && b != left_out)
                slowest[a] = fmin(
                    slowest[a], fminf(gpu_link(gpus, a, b)->gbytes, gpu_link(gpus, b, a)->gbytes));
    }
    return peers_median(slowest, gpus->count, MEDIAN_UPPER).value;
}

static double fastest_link(const struct host_gpus *gpus, int gpu)
{
    double fastest = NAN;
    for (int other = 0; other < gpus->count; other++)
        if (other != gpu)
            fastest = fmax(fastest, fmaxf(gpu_link(gpus, gpu, other)->gbytes,
                                          gpu_link(gpus, other, gpu)->gbytes));
    return fastest;
}

/* Of an odd number of GPUs, or of a part of a host, one may be alone on its socket or have no
 * bridge. So only a whole, even host can show that one GPU is slow with all the others. */
static void compare_within_host(const struct host_gpus *gpus, int gpus_on_bus)
{
    if (!are_comparable(gpus))
        return;
    bool is_whole = gpus->count >= gpus_on_bus && gpus->count % 2 == 0;
    double slowest = usual_slowest(gpus, NO_GPU_NUMBER), expected[MAX_GPUS];
    for (int gpu = 0; gpu < gpus->count; gpu++) {
        double others = usual_slowest(gpus, gpu);
        bool is_apart = is_whole && fastest_link(gpus, gpu) < min_share_alone * others;
        expected[gpu] = is_apart ? others : slowest;
    }
    for (int from = 0; from < gpus->count; from++) {
        for (int to = 0; to < gpus->count; to++) {
            struct gpu_link *link = gpu_link(gpus, from, to);
            if (from == to || link->has_peers)
                continue;
            double reverse = gpu_link(gpus, to, from)->gbytes;
            hold_to(link, fmax(reverse, fmax(expected[from], expected[to])), false);
        }
    }
}

void judge_gpu_links(struct doctor_results *results)
{
    int hosts = results->host_count, most = 0;
    struct host_gpus *gpus = allocate(hosts, sizeof *gpus);
    for (int i = 0; i < hosts; i++) {
        gpus[i] = host_gpus(results, &results->hosts[i]);
        most = (int)max64(most, gpus[i].count);
    }
    int *peers = most > 1 ? like_hosts(results, gpus) : NULL;
    for (int from = 0; from < most; from++)
        for (int to = 0; to < most; to++)
            if (from != to)
                compare_with_peers(gpus, peers, hosts, from, to);
    for (int i = 0; i < hosts; i++)
        compare_within_host(&gpus[i], results->hosts[i].gpus_on_bus);
    free(peers);
    free(gpus);
}

/* ---- Naming the pairs, or the GPU that they have in common ---- */

struct link_fault {
    bool (*is_on)(const struct gpu_link *link);
    struct text (*words)(const struct gpu_link *link);
};

static bool is_on_pair(struct link_fault fault, const struct host_gpus *gpus, int a, int b)
{
    return a != b && (fault.is_on(gpu_link(gpus, a, b)) || fault.is_on(gpu_link(gpus, b, a)));
}

static int bad_partners(struct link_fault fault, const struct host_gpus *gpus, int gpu)
{
    int count = 0;
    for (int other = 0; other < gpus->count; other++)
        count += is_on_pair(fault, gpus, gpu, other);
    return count;
}

/* A GPU is blamed if it fails with most of its partners, unless half of the GPUs do. The fault then
 * lies in something that they share. */
static void blame_gpus(struct link_fault fault, const struct host_gpus *gpus, bool *blamed)
{
    int count = 0;
    for (int gpu = 0; gpu < gpus->count; gpu++) {
        blamed[gpu] = 2 * bad_partners(fault, gpus, gpu) > gpus->count - 1;
        count += blamed[gpu];
    }
    for (int gpu = 0; gpu < gpus->count; gpu++)
        blamed[gpu] &= 2 * count < gpus->count;
}

static struct text pair_text(struct link_fault fault, const struct host_gpus *gpus, int a, int b)
{
    const struct gpu_link *there = gpu_link(gpus, a, b), *back = gpu_link(gpus, b, a);
    const char *first = gpus->at[a]->identity.pci, *second = gpus->at[b]->identity.pci;
    if (fault.is_on(there) && fault.is_on(back))
        return text_printf("between GPUs %s and %s, %s", first, second,
                           fault.words(back->gbytes < there->gbytes ? back : there).text);
    return fault.is_on(there)
               ? text_printf("from GPU %s to %s, %s", first, second, fault.words(there).text)
               : text_printf("from GPU %s to %s, %s", second, first, fault.words(back).text);
}

static struct text gpu_text(struct link_fault fault, const struct host_gpus *gpus, int gpu)
{
    int partner = 0;
    while (!is_on_pair(fault, gpus, gpu, partner))
        partner++;
    return text_printf("on GPU %s, with %d of its %d partners (%s)", gpus->at[gpu]->identity.pci,
                       bad_partners(fault, gpus, gpu), gpus->count - 1,
                       pair_text(fault, gpus, gpu, partner).text);
}

static void name_faults(struct host_results *host, const struct host_gpus *gpus,
                        enum finding_kind kind, struct link_fault fault)
{
    enum { MAX_PAIRS_NAMED = 3 };
    bool blamed[MAX_GPUS];
    blame_gpus(fault, gpus, blamed);
    for (int gpu = 0; gpu < gpus->count; gpu++)
        if (blamed[gpu])
            add_finding(host, kind, "%s", gpu_text(fault, gpus, gpu).text);
    int pairs = 0;
    for (int a = 0; a < gpus->count; a++)
        for (int b = a + 1; b < gpus->count; b++)
            if (!blamed[a] && !blamed[b] && is_on_pair(fault, gpus, a, b) &&
                pairs++ < MAX_PAIRS_NAMED)
                add_finding(host, kind, "%s", pair_text(fault, gpus, a, b).text);
    if (pairs > MAX_PAIRS_NAMED)
        add_finding(host, kind, "and likewise %d more of its %d pairs", pairs - MAX_PAIRS_NAMED,
                    gpus->count * (gpus->count - 1) / 2);
}

static bool is_damaged(const struct gpu_link *link)
{
    return link->damaged;
}

static struct text damage_words(const struct gpu_link *link)
{
    (void)link;
    return text_printf("a message was changed");
}

static bool is_slow_twice(const struct gpu_link *link)
{
    return link->slow && link->measurements > 1;
}

static struct text slow_words(const struct gpu_link *link)
{
    return text_printf("the bandwidth is %.2f GB/s, against %.2f %s", link->gbytes,
                       link->usual_gbytes,
                       link->has_peers ? "on like hosts"
                                       : "within the host, and no like host shows whether that is "
                                         "by design");
}

void find_in_gpu_links(struct doctor_results *results)
{
    judge_gpu_links(results);
    for (int i = 0; i < results->host_count; i++) {
        struct host_results *host = &results->hosts[i];
        struct host_gpus gpus = host_gpus(results, host);
        name_faults(host, &gpus, FINDING_WRONG_PAIR, (struct link_fault){is_damaged, damage_words});
        name_faults(host, &gpus, FINDING_SLOW_PAIR, (struct link_fault){is_slow_twice, slow_words});
    }
}
