#include "sizes.h"

#include "cmd/accept/host.h"
#include "job/launch.h"

#include <inttypes.h>
#include <math.h>

/* ---- One trial, chosen as `run` would ---- */

struct size_request {
    int ranks;
    int64_t n;
    int threads;
    double rank_bytes, gpu_bytes; /* limits for each rank; N is lowered to meet them */
    struct processors processors;
    const struct gpu_method *gpu;
    const struct past_rate *past;  /* the solve to repeat, or NULL */
    const struct trial_spec *file; /* whose NB and variant to take, or NULL */
};

static bool fits(const struct size_request *request, const struct trial_spec *spec)
{
    struct trial_memory memory = grid_memory(spec, request->threads);
    return memory.rank_bytes <= request->rank_bytes && memory.gpu_bytes <= request->gpu_bytes;
}

static struct trial_spec completed(const struct size_request *request, struct trial_spec spec)
{
    if (request->file)
        spec.variant = request->file->variant;
    spec.backend = trial_backend(spec.backend);
    spec.guard = !is_mixed(spec.precision); /* note_precision tells the user */
    return spec;
}

static int64_t largest_n(const struct trial_spec *asked, void *context)
{
    const struct size_request *request = context;
    struct trial_spec spec = completed(request, *asked);
    int64_t fitting = 0, too_large = request->n + 1;
    while (too_large - fitting > 1) {
        spec.n = (fitting + too_large) / 2;
        *(fits(request, &spec) ? &fitting : &too_large) = spec.n;
    }
    return fitting;
}

static bool build(const struct options *given, bool on_gpu, struct size_request request,
                  bool lowered, struct trial_spec *spec, struct text *error)
{
    struct options options = *given;
    options.file = NULL;
    options.sizes = (struct list){&request.n, lowered ? 0 : 1};
    options.memory = (struct memory_request){.fraction = lowered ? 1 : 0};
    int64_t nb, p, q;
    if (request.file) {
        nb = request.file->nb;
        options.blocks = (struct list){&nb, 1};
    }
    if (request.past) {
        nb = request.past->nb, p = request.past->p, q = request.past->q;
        options.blocks = (struct list){&nb, 1};
        options.rows = (struct list){&p, 1};
        options.columns = (struct list){&q, 1};
    }
    struct sweep_machine machine = {.ranks = request.ranks,
                                    .largest_n = largest_n,
                                    .context = &request,
                                    .auto_is_cuda = on_gpu,
                                    .processors = request.processors,
                                    .gpu = request.gpu};
    struct sweep sweep;
    bool built = sweep_build(&options, &machine, &sweep, error);
    if (built)
        *spec = completed(&request, sweep_trial(&sweep, 0));
    sweep_free(&sweep);
    return built;
}

/* If no N fits, `spec` keeps the N that was asked for. */
static bool choose(const struct sizes *sizes, struct size_request request, struct trial_spec *spec,
                   struct text *error)
{
    bool on_gpu = sizes->verdict->gpu_count > 0;
    return build(sizes->options, on_gpu, request, false, spec, error) &&
           (fits(&request, spec) || build(sizes->options, on_gpu, request, true, spec, error));
}

/* It ignores errors: the options have been checked, and a trial that cannot fit says so. */
static struct trial_spec spec_for(const struct sizes *sizes, struct size_request request)
{
    struct trial_spec spec = {0};
    choose(sizes, request, &spec, &(struct text){""});
    return spec;
}

bool sizes_settings(const struct options *options, bool auto_is_cuda, struct trial_spec *spec,
                    struct text *error)
{
    return build(options, auto_is_cuda, (struct size_request){.ranks = 1, .n = 1}, false, spec,
                 error);
}

/* ---- A host ---- */

static const double default_share = 0.5; /* of its memory */

/* The processors are described alike for all hosts of a kind, so that a faulty host gets its peers'
 * NB. */
static struct processors processors_like(const struct host_verdict *host, int hosts)
{
    return processors_of(host->widest_isa, host->core_gflops, host->sockets,
                         min64(host->max_peer_threads, host->hardware.cores), hosts);
}

static struct size_request unlimited_request(const struct sizes *sizes, int host, int ranks,
                                             int64_t n)
{
    return (struct size_request){
        ranks,      n,        sizes->capacities[host].threads,
        INFINITY,   INFINITY, processors_like(&sizes->verdict->hosts[host], 1),
        sizes->gpu, NULL,     NULL};
}

/* The baseline's solve is repeated whether or not it fits, since no other could be compared. */
static struct size_request repeating(struct size_request request, const struct past_rate *past)
{
    if (past->n > 0 && past->nb > 0 && past->p > 0 && (int64_t)past->p * past->q <= request.ranks) {
        request.n = past->n;
        request.past = past;
        request.rank_bytes = request.gpu_bytes = INFINITY;
    }
    return request;
}

/* The N of a solve that takes about 15 s at the nominal rate. */
static int64_t default_n(const struct sizes *sizes, int index)
{
    const struct host_verdict *host = &sizes->verdict->hosts[index];
    const double seconds = 15;
    enum { WHOLE_BLOCKS = 768 };
    double gflops = peak_ratio(sizes->verdict->criteria.precision) *
                    host_nominal_gflops(host, sizes->capacities[index].isa, sizes->options);
    return round_up((int64_t)cbrt(1.5e9 * seconds * gflops), WHOLE_BLOCKS);
}

static struct size_request request_of_host(const struct sizes *sizes, int index)
{
    const double default_gpu_share = 0.8;
    const struct options *options = sizes->options;
    const struct host_verdict *host = &sizes->verdict->hosts[index];
    const struct capacity *capacity = &sizes->capacities[index];
    struct size_request request = unlimited_request(sizes, index, host->ranks, MAX_VALUE);
    double bytes = (double)options->memory.bytes, share = options->memory.fraction;
    if (options->sizes.count > 0) {
        request.n = options->sizes.values[0];
    } else if (host->hardware.gpus > 0) {
        request.gpu_bytes =
            bytes > 0 ? bytes / capacity->sharers
                      : (share > 0 ? share : default_gpu_share) * (double)capacity->gpu_bytes;
    } else {
        if (bytes == 0)
            bytes = (share > 0 ? share : default_share) * (double)capacity->usable_bytes;
        request.rank_bytes = bytes / host->ranks;
        if (!is_sized_by_user(options))
            request.n = default_n(sizes, index);
    }
    if (host->max_n > 0)
        request.n = min64(request.n, host->max_n);
    return request;
}

int64_t sizes_ranks(const struct sizes *sizes)
{
    int64_t ranks = 0;
    for (int i = 0; i < sizes->verdict->host_count; i++)
        ranks += sizes->verdict->hosts[i].ranks;
    return ranks * (sizes_hosts(sizes) / sizes->verdict->host_count);
}

static bool needs_unknown_gpu(const struct sizes *sizes, int index)
{
    const struct host_verdict *host = &sizes->verdict->hosts[index];
    return host->hardware.gpus > 0 && sizes->capacities[index].gpu_bytes == UNKNOWN_GPU_BYTES &&
           host->score.past.n == 0 && sizes->options->sizes.count == 0 &&
           sizes->options->memory.bytes == 0;
}

bool sizes_choose(struct sizes *sizes, struct text *error)
{
    const struct verdict *verdict = sizes->verdict;
    sizes_divide_time(sizes);
    sizes->n = allocate(verdict->host_count, sizeof *sizes->n);
    for (int i = 0; i < verdict->host_count; i++) {
        int64_t *n = &sizes->n[verdict->hosts[i].kind];
        struct size_request request = request_of_host(sizes, i);
        struct trial_spec spec = {0};
        if (needs_unknown_gpu(sizes, i))
            return fail(error,
                        "there is no GPU here to take a share of; give a size, as in -m 70G");
        if (*n > 0)
            request.n = min64(request.n, *n);
        if (!choose(sizes, request, &spec, error))
            return false;
        *n = spec.n;
    }
    for (const struct host_verdict *host = verdict->hosts;
         host < verdict->hosts + verdict->host_count; host++)
        if (host->score.past.n > 0)
            sizes->n[host->kind] = host->score.past.n;
    return true;
}

struct trial_spec spec_of_host(const struct sizes *sizes, int index)
{
    const struct host_verdict *host = &sizes->verdict->hosts[index];
    return spec_for(sizes,
                    repeating(unlimited_request(sizes, index, host->ranks, sizes->n[host->kind]),
                              &host->score.past));
}

/* ---- A GPU, and a group ---- */

/* Shares of the available memory, which leave some for page tables and MPI. A size that the user
 * has given may take as much as `run` would allow it. */
static const double chosen_share = 0.97, given_share = 0.99;

/* Lowers the request's limits to what a host has. */
static void limit_to_capacity(struct size_request *request, const struct sizes *sizes, int host,
                              double usable)
{
    const struct capacity *capacity = &sizes->capacities[host];
    request->threads = (int)max64(request->threads, capacity->threads);
    request->rank_bytes = fmin(request->rank_bytes, usable * (double)capacity->available_bytes /
                                                        sizes->verdict->hosts[host].ranks);
    request->gpu_bytes = fmin(request->gpu_bytes, (double)capacity->gpu_bytes);
}

/* Peers must solve the same problem, so a GPU that lacks the memory does not get a smaller one. */
struct trial_spec spec_of_gpu(const struct sizes *sizes, int index)
{
    const struct gpu_verdict *gpu = &sizes->verdict->gpus[index];
    const struct host_verdict *host = &sizes->verdict->hosts[gpu->host];
    int64_t n = (int64_t)((double)sizes->n[host->kind] / sqrt(host->hardware.gpus));
    return spec_for(sizes, repeating(unlimited_request(sizes, gpu->host, gpu->ranks, max64(n, 1)),
                                     &gpu->score.past));
}

/* The rate of one rank, or 0 if the hosts have not solved yet. It is measured, because hosts with
 * the same instruction set may differ threefold. It comes from their first solves and is rounded to
 * steps of 19%, so that N stays the same throughout a run, and mostly from one run to the next. */
static double rough_rank_gflops(const struct verdict *verdict, const int *hosts, int count)
{
    double gflops = 0, ranks = 0;
    for (int i = 0; i < count; i++) {
        const struct host_verdict *host = &verdict->hosts[hosts[i]];
        if (host->score.rates.count > 0) {
            gflops += host->score.rates.first[0];
            ranks += host->ranks;
        }
    }
    return gflops > 0 ? exp2(round(4 * log2(gflops / ranks)) / 4) : 0;
}

/* The N at which latency costs 6% of the rate, or 1.5% if a floor is to be judged on it; or less,
 * if there is no time for that. A group gets its share of the time, so that the rounds of a search
 * add up to that of the system. */
static double n_that_hides_latency(const struct sizes *sizes, int hosts, double gflops)
{
    const struct criteria *criteria = &sizes->verdict->criteria;
    double latencies = criteria->min_gflops > 0 || criteria->min_efficiency > 0 ? 26 : 10;
    double n = sqrt(latencies * column_latency_seconds(hosts) * 1e9 * gflops / 2);
    double seconds = sizes->max_seconds * hosts / sizes_hosts(sizes);
    for (int i = 0; i < 4 && n > 0; i++) /* since a smaller N loses more to latency */
        n = fmin(n, cbrt(1.5e9 * gflops * expected_share((int64_t)n, hosts, gflops) * seconds));
    return n;
}

/* The most entries of the matrix that a rank may hold, if the user has set no size. */
static double default_entries(const struct sizes *sizes, int index)
{
    const struct host_verdict *host = &sizes->verdict->hosts[index];
    double n = (double)sizes->n[host->kind];
    double bytes = default_share * (double)sizes->capacities[index].usable_bytes;
    double entries = bytes / (double)entry_bytes(sizes->verdict->criteria.precision);
    return (host->hardware.gpus > 0 ? n * n : entries) / host->ranks;
}

static struct size_request request_of_group(const struct sizes *sizes, const int *hosts, int count,
                                            const struct trial_spec *file)
{
    struct size_request request = {.rank_bytes = INFINITY,
                                   .gpu_bytes = INFINITY,
                                   .processors =
                                       processors_like(&sizes->verdict->hosts[*hosts], count),
                                   .gpu = sizes->gpu,
                                   .file = file};
    for (int i = 0; i < count; i++) {
        request.ranks += sizes->verdict->hosts[hosts[i]].ranks;
        limit_to_capacity(&request, sizes, hosts[i], chosen_share);
    }
    return request;
}

/* With the same memory for each rank, the time grows as the square root of the number of ranks.
 * Unless the user has chosen a size, N is capped so that the solve takes a few minutes, and then
 * raised as far as latency requires. */
struct trial_spec spec_of_group(const struct sizes *sizes, const int *hosts, int count)
{
    const double max_time_ratio = 12;
    struct size_request request = request_of_group(sizes, hosts, count, NULL);
    double squares = INFINITY, cubes = INFINITY, entries = INFINITY; /* for each rank */
    for (int i = 0; i < count; i++) {
        const struct host_verdict *host = &sizes->verdict->hosts[hosts[i]];
        double n = (double)sizes->n[host->kind];
        squares = fmin(squares, n * n / host->ranks);
        cubes = fmin(cubes, n * n * n / host->ranks);
        entries = fmin(entries, default_entries(sizes, hosts[i]));
    }
    /* 127 hosts of two ranks would make a grid of 2 x 127, and look like a bad network. */
    request.ranks = ranks_for_grid(request.ranks);
    double n = sqrt(squares * request.ranks);
    if (!is_sized_by_user(sizes->options)) {
        double gflops = rough_rank_gflops(sizes->verdict, hosts, count) * request.ranks;
        double large = n_that_hides_latency(sizes, count, gflops);
        n = fmax(fmin(n, cbrt(max_time_ratio * cubes * request.ranks)),
                 fmin(large, sqrt(entries * request.ranks)));
    }
    request.n = min64(llround(n), MAX_VALUE);
    if (count == sizes_hosts(sizes) && !has_system_file(sizes->verdict))
        request = repeating(request, &sizes->verdict->baseline.system);
    return spec_for(sizes, request);
}

/* ---- The system, from a file ---- */

/* The file gives N, NB, the grid and the variant. The other settings come from the launch. */
static struct trial_spec spec_of_file(const struct sizes *sizes, struct size_request request)
{
    const struct trial_spec *file = request.file;
    struct past_rate shape = {.n = file->n, .nb = file->nb, .p = file->p, .q = file->q};
    request.ranks = file->p * file->q;
    return spec_for(sizes, repeating(request, &shape));
}

struct trial_spec spec_of_system(const struct sizes *sizes, const int *hosts, int count)
{
    const struct trial_spec *file = &sizes->verdict->file.spec;
    if (!has_system_file(sizes->verdict))
        return spec_of_group(sizes, hosts, count);
    struct size_request request = request_of_group(sizes, hosts, count, file);
    if (request.ranks >= file->p * file->q)
        return spec_of_file(sizes, request);
    request.ranks = ranks_for_grid(request.ranks);
    request.n = max64(llround((double)file->n * sqrt(1.0 * request.ranks / file->p / file->q)), 1);
    return spec_for(sizes, request);
}

/* ---- Whether a size that was given fits ---- */

static bool host_has_room(const struct sizes *sizes, int host, const struct trial_spec *spec,
                          struct text *error)
{
    struct size_request request = unlimited_request(sizes, host, spec->p * spec->q, spec->n);
    limit_to_capacity(&request, sizes, host, given_share);
    if (fits(&request, spec))
        return true;
    struct trial_memory need = grid_memory(spec, request.threads);
    bool on_gpu = need.gpu_bytes > request.gpu_bytes;
    return fail(error,
                "%s needs %s %s for each rank, and host %s has %s available for each; the largest "
                "N that fits there is %" PRId64,
                trial_label(spec).text, bytes_text(on_gpu ? need.gpu_bytes : need.rank_bytes).text,
                on_gpu ? "on a GPU" : "of memory", sizes->verdict->hosts[host].name,
                bytes_text(on_gpu ? request.gpu_bytes : request.rank_bytes).text,
                largest_n(spec, &request));
}

bool sizes_fit_hosts(const struct sizes *sizes, struct text *error)
{
    bool ok = true;
    for (int i = 0; ok && i < sizes->verdict->host_count; i++) {
        struct trial_spec spec = spec_of_host(sizes, i);
        ok = host_has_room(sizes, i, &spec, error);
    }
    return ok;
}

/* Even a host that the grid leaves out must have room, since it may take a rejected one's place. */
bool sizes_fit_file(const struct sizes *sizes, struct text *error)
{
    struct trial_spec spec =
        spec_of_file(sizes, request_of_group(sizes, &(int){0}, 1, &sizes->verdict->file.spec));
    bool ok = true;
    for (int i = 0; ok && i < sizes->verdict->host_count; i++)
        ok = host_has_room(sizes, i, &spec, error);
    return ok;
}
