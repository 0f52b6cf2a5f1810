#include "job/plan.h"

#include "base/host_list.h"
#include "machine/core_rate.h"

#include <inttypes.h>

static struct layout usual_layout(const struct launch *launch)
{
    int64_t ranks = launch->hosts.local_size;
    return plans_for_baseline(launch)
               ? (struct layout){launch->baseline_host.ranks, launch->baseline_host.threads}
               : (struct layout){ranks, ranks * launch->max_threads};
}

struct planned_host planned_host(const struct launch *launch)
{
    if (plans_for_baseline(launch))
        return launch->baseline_host;
    struct host_summary summary = topology_summary(launch->topology);
    struct planned_host host = {.packages = summary.packages,
                                .cores = summary.cores,
                                .ranks = launch->hosts.local_size,
                                .threads = (int)usual_layout(launch).threads,
                                .isa = cpu_widest_isa(),
                                .core_gflops = cpu_core_gflops(),
                                .memory_bytes = launch->host_memory_bytes};
    memcpy(host.name, launch->hosts.name, sizeof host.name);
    memcpy(host.cpu_model, summary.cpu_model, sizeof host.cpu_model);
    return host;
}

int64_t planned_ranks(const struct launch *launch, const struct options *options)
{
    /* A grid chosen for unconnected tasks is refused later; one of 1 x 1 would run on each. */
    return options->hosts > 0 ? options->hosts * usual_layout(launch).ranks : launch->started_ranks;
}

struct processors planned_processors(const struct launch *launch, const struct options *options)
{
    struct planned_host host = planned_host(launch);
    int64_t threads = planned_layout(launch, options, planned_ranks(launch, options)).threads;
    return processors_of(host.isa, host.core_gflops, host.packages, min64(threads, host.cores),
                         options->hosts > 0 ? options->hosts : launch->hosts.count);
}

/* A given grid is dealt evenly. A chosen one fills the first hosts, and spares the last ranks. */
struct layout planned_layout(const struct launch *launch, const struct options *options,
                             int64_t grid_ranks)
{
    struct layout usual = usual_layout(launch);
    if (options->hosts == 0)
        return usual;
    bool is_chosen =
        !options_read_file(options) && options->rows.count + options->columns.count == 0;
    int64_t ranks =
        is_chosen ? min64(usual.ranks, grid_ranks) : divide_up(grid_ranks, options->hosts);
    return (struct layout){ranks, threads_are_given(options) ? ranks * launch->max_threads
                                                             : max64(usual.threads, ranks)};
}

int planned_threads(const struct launch *launch, const struct options *options, int64_t grid_ranks)
{
    struct layout layout = planned_layout(launch, options, grid_ranks);
    return (int)divide_up(layout.threads, layout.ranks);
}

/* A smaller grid of the sweep runs on the first ranks, and so fills the first hosts. */
double planned_host_bytes(const struct launch *launch, const struct options *options,
                          const struct trial_spec *spec, int64_t grid_ranks)
{
    int64_t ranks = planned_layout(launch, options, grid_ranks).ranks;
    return (double)min64(ranks, (int64_t)spec->p * spec->q) *
           grid_memory(spec, planned_threads(launch, options, grid_ranks)).rank_bytes;
}

/* On CPUs, the only kernel for 16 bits is the native one for BF16, which needs AVX-512. */
bool some_host_has_precision(const struct options *options, const struct trial_spec *spec,
                             struct text *cause)
{
    bool is_native = spec->backend == BACKEND_NATIVE;
    enum isa widest = spec->ceiling == NO_CEILING ? ISA_COUNT : spec->ceiling;
    if (is_native && options->kernel != ISA_UNKNOWN)
        widest = (enum isa)min64(widest, options->kernel);
    if (spec->backend == BACKEND_CUDA || !has_16_bits(spec->precision) ||
        (is_native && spec->precision == PRECISION_BF16 && widest >= ISA_AVX512))
        return true;
    return fail(cause, "there is no %s on the %s back end%s%s", precision_names[spec->precision],
                backend_names[spec->backend], widest == ISA_COUNT ? "" : " at ",
                widest == ISA_COUNT ? "" : isa_names[widest]);
}

/* ---- Warnings ---- */

/* `places` are ranks or hosts. */
static void warn_of_idle(const struct sweep *sweep, int64_t places, const char *name)
{
    int64_t count = 0, first = 0;
    for (int64_t grid = sweep->rows.count - 1; grid >= 0; grid--) {
        if (sweep_grid_ranks(sweep, grid) < places) {
            count++;
            first = grid;
        }
    }
    if (count == 0)
        return;
    struct text others = {""};
    if (count > 1)
        others = text_printf("; %" PRId64 " of the grids leave some idle", count);
    warning_printf(stderr,
                   "the grid %" PRId64 " x %" PRId64 " leaves %" PRId64 " of the %" PRId64
                   " %s idle%s",
                   sweep->rows.values[first], sweep->columns.values[first],
                   places - sweep_grid_ranks(sweep, first), places, name, others.text);
}

/* People use `run` to try every host, so one that a chosen grid leaves out is worth a warning. */
static void warn_of_spare_hosts(const struct launch *launch, const struct options *options,
                                const struct sweep *sweep)
{
    enum { LIST_BYTES = 200 };
    const struct hosts *hosts = &launch->hosts;
    int64_t used = sweep_needed_ranks(sweep), ranks = planned_ranks(launch, options);
    int64_t count = (ranks - used) / usual_layout(launch).ranks;
    struct text which = {""};
    if (options->hosts == 0) {
        int first = 0; /* hosts are numbered in the order of their first ranks */
        for (int rank = 0; rank < min64(used, launch->ranks); rank++)
            first = (int)max64(first, hosts->of_rank[rank] + 1);
        count = hosts->count - first;
        const char **names = allocate(count, sizeof *names);
        for (int i = 0; i < count; i++)
            names[i] = hosts->names[first + i];
        which = text_printf(": %s", host_list_text(names, count, LIST_BYTES).text);
        free(names);
    }
    if (count > 0)
        warning_printf(stderr,
                       "the grid %" PRId64 " x %" PRId64 " leaves %" PRId64
                       " host%s idle%s; to use every host, choose a grid with -p",
                       sweep->rows.values[0], sweep->columns.values[0], count, plural(count),
                       which.text);
}

static void warn_of_uneven_hosts(const struct launch *launch, const struct options *options,
                                 int64_t grid_ranks)
{
    int64_t each = planned_layout(launch, options, grid_ranks).ranks;
    if (grid_ranks > options->hosts && grid_ranks % options->hosts != 0)
        warning_printf(stderr,
                       "%" PRId64 " ranks cannot be dealt evenly to %" PRId64 " hosts; at %" PRId64
                       " on a host, they need %" PRId64,
                       grid_ranks, options->hosts, each, divide_up(grid_ranks, each));
}

void write_spare_ranks(FILE *stream, const struct launch *launch, const struct options *options,
                       const struct sweep *sweep)
{
    int64_t ranks = planned_ranks(launch, options), spare = ranks - sweep_needed_ranks(sweep);
    if (sweep->grid_is_chosen && spare > 0 && !options->quiet)
        note_printf(stream,
                    "grid: %" PRId64 " of the %" PRId64 " ranks %s left spare, since %" PRId64
                    " x %" PRId64 " is predicted to be faster than a grid of them all",
                    spare, ranks, spare == 1 ? "is" : "are", sweep->rows.values[0],
                    sweep->columns.values[0]);
}

void write_sweep_warnings(const struct launch *launch, const struct options *options,
                          const struct sweep *sweep)
{
    for (int64_t i = 0; i < sweep->warning_count; i++)
        warning_printf(stderr, "%s", sweep->warnings[i].text);
    if (sweep->grid_is_chosen && sweep_needed_ranks(sweep) < planned_ranks(launch, options)) {
        warn_of_spare_hosts(launch, options, sweep);
        return;
    }
    if (options->hosts > 0) {
        warn_of_idle(sweep, options->hosts, "hosts");
        warn_of_uneven_hosts(launch, options, sweep_needed_ranks(sweep));
        return;
    }
    warn_of_idle(sweep, launch->ranks, "ranks");
    int64_t needed = sweep_needed_ranks(sweep);
    /* On GPUs, each missing rank is taken to have another. */
    bool sized_by_hosts = options_ask_memory(options) &&
                          (sweep->backends.count > 1 || sweep->backends.values[0] != BACKEND_CUDA);
    if (sized_by_hosts && needed > launch->ranks)
        warning_printf(stderr,
                       "-m chose N as if all %" PRId64 " ranks ran on the %d host%s of this dry "
                       "run; --hosts K plans for K hosts like this one",
                       needed, launch->hosts.count, plural(launch->hosts.count));
}

void write_planned_hosts(FILE *stream, const struct launch *launch, const struct options *options,
                         int64_t grid_ranks, double host_bytes)
{
    struct planned_host host = planned_host(launch);
    int64_t ranks = planned_layout(launch, options, grid_ranks).ranks;
    note_printf(stream, "hosts: %" PRId64 " like %s, each with at most %" PRId64 " rank%s and %s",
                options->hosts, host.name, ranks, plural(ranks), bytes_text(host_bytes).text);
    struct text gpus = {""};
    if (host.gpus > 0)
        gpus = text_printf(", %d GPU%s", host.gpus, plural(host.gpus));
    note_printf(stream, "each host, %s: %s, %d core%s, %s%s",
                plans_for_baseline(launch) ? "as in the baseline" : "like this one",
                *host.cpu_model ? host.cpu_model : "unknown processor", host.cores,
                plural(host.cores), bytes_text((double)host.memory_bytes).text, gpus.text);
    if (host_bytes > (double)host.memory_bytes)
        warning_printf(stderr, "each host would need %s of memory, and %s has %s",
                       bytes_text(host_bytes).text, host.name,
                       bytes_text((double)host.memory_bytes).text);
}
