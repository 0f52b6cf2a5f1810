#include "baseline.h"

#include "base/host_list.h"

#include <inttypes.h>
#include <math.h>

/* A check of a host with GPUs solves only on each of those. */
static const struct past_solve *any_solve(const struct past_host *host)
{
    return host->solve.n == 0 && host->gpu_count > 0 ? &host->gpus->solve : &host->solve;
}

bool baseline_is_on_gpus(const struct baseline *baseline)
{
    for (int i = 0; i < baseline->host_count; i++)
        if (baseline->hosts[i].passed && any_solve(&baseline->hosts[i])->backend == BACKEND_CUDA)
            return true;
    return false;
}

/* ---- What cannot be compared ---- */

static bool solves_alike(const struct past_solve *past, const struct sizes *sizes, int host,
                         enum backend_kind backend, struct text *error)
{
    const struct options *options = sizes->options;
    enum isa isa = sizes->capacities[host].isa, ceiling = options_narrowest_ceiling(options);
    if (past->backend != backend)
        return fail(error, "solved on %s, and would now solve on %s; give --backend %s",
                    backend_names[past->backend], backend_names[backend],
                    backend_names[past->backend]);
    if (past->ceiling != ceiling)
        return fail(error, "solved with --isa %s, and would now solve with --isa %s",
                    ceiling_name(past->ceiling), ceiling_name(ceiling));
    /* A processor that no longer offers its widest level is a fault to be found. */
    if (backend == BACKEND_NATIVE && past->isa != ISA_UNKNOWN &&
        (isa > past->isa || (isa < past->isa && options->kernel != ISA_UNKNOWN)))
        return fail(error, "solved with the kernel %s, and would now use %s; give --kernel %s",
                    isa_names[past->isa], isa_names[isa], isa_names[past->isa]);
    if (options->sizes.count > 0 && *options->sizes.values != past->n)
        return fail(error, "solved N=%" PRId64 ", which is repeated; leave out -n", past->n);
    if (options->blocks.count > 0 && *options->blocks.values != past->nb)
        return fail(error, "solved with NB=%" PRId64 ", which is repeated; leave out -b", past->nb);
    return true;
}

/* The CPUs' threads hardly bear on the rate of GPUs. */
static bool is_launched_alike(const struct past_host *past, const struct host_verdict *host,
                              struct text *error)
{
    if (past->gpu_count != host->hardware.gpus)
        return fail(error, "used %d GPU%s, and now uses %d", past->gpu_count,
                    plural(past->gpu_count), host->hardware.gpus);
    return (past->ranks == host->ranks &&
            (past->gpu_count > 0 || past->threads == host->threads)) ||
           fail(error,
                "had %d rank%s and %d thread%s in all, and now has %d and %d; start it as then",
                past->ranks, plural(past->ranks), past->threads, plural(past->threads), host->ranks,
                host->threads);
}

/* If all hosts use fewer GPUs than before, and none has left the bus, the job was given fewer. */
static bool lacks_gpus_everywhere(const struct past *pasts, const struct verdict *verdict)
{
    for (int i = 0; i < verdict->host_count; i++) {
        const struct host_verdict *host = &verdict->hosts[i];
        const struct past_host *like = pasts[i].like;
        if (!like || host->hardware.gpus >= like->gpu_count || host->parts.gpus < like->gpu_count)
            return false;
    }
    return true;
}

static bool is_comparable(const struct past *pasts, const struct sizes *sizes, struct text *error)
{
    const struct verdict *verdict = sizes->verdict;
    struct trial_spec settings = {0};
    if (!sizes_settings(sizes->options, verdict->gpu_count > 0, &settings, error))
        return false;
    bool blames_launch = lacks_gpus_everywhere(pasts, verdict), has_any_past = false;
    for (int i = 0; i < verdict->host_count; i++) {
        const struct host_verdict *host = &verdict->hosts[i];
        const struct past *past = &pasts[i];
        has_any_past |= past->like || *past->lost;
        if (!past->like || any_solve(past->like)->n == 0 || (*past->lost && !blames_launch))
            continue;
        if (!solves_alike(any_solve(past->like), sizes, i, settings.backend, error) ||
            !is_launched_alike(past->like, host, error))
            return fail(error, "%s%s %s", past->like == past->own ? "" : "the kind of ", host->name,
                        error->text);
    }
    const struct hardware *first = &verdict->hosts->hardware;
    return has_any_past ||
           fail(error, "no host that passed then is like these; %s has %d cores of '%s' and %s",
                verdict->hosts->name, first->cores, first->cpu_model,
                bytes_text((double)first->memory_bytes).text);
}

/* ---- What is repeated ---- */

static struct past_rate past_rate_of(struct past_solve solve, bool is_own)
{
    if (solve.n == 0 || !(solve.gflops > 0))
        return (struct past_rate){0};
    return (struct past_rate){
        solve.gflops, max64(solve.solves, 1), is_own, solve.n, solve.nb, solve.p, solve.q};
}

static void apply_to_host(const struct baseline *baseline, const struct past *past,
                          struct verdict *verdict, struct host_verdict *host)
{
    host_add_defect(host, HOST_DEGRADED, text_printf("%s", past->lost));
    if (*past->lost) {
        host->max_n = past->solve.n;
        return;
    }
    bool is_own = past->like == past->own;
    host->score.past = past_rate_of(past->solve, is_own);
    for (int i = 0; i < host->hardware.gpus; i++) {
        struct gpu_verdict *gpu = &verdict->gpus[host->first_gpu + i];
        gpu->score.past = past_rate_of(past_of_gpu(baseline, past, gpu), is_own);
    }
}

const char **baseline_missing_hosts(const struct baseline *baseline, const struct verdict *verdict,
                                    int *count)
{
    const char **names = allocate(baseline->host_count, sizeof *names);
    bool *present = allocate(baseline->host_count, sizeof *present);
    for (int i = 0; i < verdict->host_count; i++) {
        const struct past_host *own = own_entry(baseline, verdict->hosts[i].name);
        if (own)
            present[own - baseline->hosts] = true;
    }
    *count = 0;
    for (int i = 0; i < baseline->host_count; i++)
        if (!present[i])
            names[(*count)++] = baseline->hosts[i].name;
    free(present);
    return names;
}

/* The system of one host says no more than that host's own solve. */
static bool is_same_system(const struct baseline *baseline, const struct sizes *sizes)
{
    const struct verdict *verdict = sizes->verdict;
    int hosts = sizes_hosts(sizes), ranks = 0;
    for (int i = 0; i < verdict->host_count; i++) {
        if (verdict->hosts[i].score.past.n == 0)
            return false;
        ranks += verdict->hosts[i].ranks;
    }
    return hosts > 1 && hosts == baseline->system_hosts &&
           ranks * (hosts / verdict->host_count) == baseline->system_ranks;
}

/* Says why the system's solve differs from the baseline's, or gives "". A baseline does not keep
 * the variant, so a solve from a file can be repeated only with that file. */
static struct text other_system_text(const struct baseline *baseline, const struct verdict *verdict)
{
    if (baseline->system.n == 0 || verdict->criteria.hosts_only ||
        strcmp(baseline->system_settings, verdict->file.settings.text) == 0)
        return (struct text){""};
    if (!*baseline->system_settings)
        return text_printf("it then had no file, and now has the settings of %s",
                           verdict->file.name.text);
    return text_printf("it then solved a file's %s; give that file", baseline->system_settings);
}

bool baseline_apply(const struct baseline *baseline, const struct past *pasts,
                    const struct sizes *sizes, struct verdict *verdict, struct text *error)
{
    enum { LIST_BYTES = 1000 };
    if (!is_comparable(pasts, sizes, error))
        return fail(error, "--baseline '%s' cannot be compared: %s", baseline->file, error->text);
    for (int i = 0; i < verdict->host_count; i++)
        apply_to_host(baseline, &pasts[i], verdict, &verdict->hosts[i]);

    struct baseline_use *use = &verdict->baseline;
    use->file = text_printf("%s", baseline->file);
    memcpy(use->started, baseline->started, sizeof use->started);
    use->x_count = (int)min64(baseline->x_count, MAX_STORED_X);
    for (int i = 0; i < use->x_count; i++)
        use->xs[i] = baseline->xs[i];
    const char **missing = baseline_missing_hosts(baseline, verdict, &use->missing_count);
    use->missing = host_list_text(missing, use->missing_count, LIST_BYTES);
    free(missing);
    use->system_hosts = baseline->system_hosts;
    if ((use->missing_count > 0 && sizes->planned_hosts == 0) || !is_same_system(baseline, sizes))
        return true;
    use->other_system = other_system_text(baseline, verdict);
    if (!*use->other_system.text)
        use->system = past_rate_of(baseline->system, true);
    return true;
}

/* ---- Doctor's checks ---- */

static struct text shortfall(const struct checked_host *host, enum doctor_figure figure,
                             double tolerance)
{
    return *host->past->lost ? (struct text){""}
                             : figure_shortfall(host->past, *host->figures, figure, tolerance);
}

bool baseline_doubts_figures(const struct checked_host *hosts, int count, double tolerance)
{
    for (int i = 0; i < count; i++)
        if (*shortfall(&hosts[i], DOCTOR_MEMORY, tolerance).text ||
            *shortfall(&hosts[i], DOCTOR_NETWORK, tolerance).text)
            return true;
    return false;
}

/* A host's figure is that of its best link. It is the host's own fault only if most hosts have a
 * link that is as fast as before. */
static void take_network(struct verdict *verdict, const struct checked_host *hosts, int count)
{
    double tolerance = verdict->criteria.tolerance;
    struct text example = {""};
    int measured = 0, slow = 0;
    for (int i = 0; i < count; i++) {
        struct text reason = shortfall(&hosts[i], DOCTOR_NETWORK, tolerance);
        measured += !*hosts[i].past->lost && isfinite(hosts[i].figures->of[DOCTOR_NETWORK] +
                                                      hosts[i].past->figures.of[DOCTOR_NETWORK]);
        if (*reason.text && slow++ == 0)
            example = text_printf("%s: %s", verdict->hosts[hosts[i].index].name, reason.text);
    }
    if (slow > 0 && 2 * slow >= measured) {
        verdict->baseline.slow_network =
            text_printf("the network is slower than in the baseline on %d of %d hosts (%s)", slow,
                        measured, example.text);
        return;
    }
    for (int i = 0; i < count; i++)
        host_add_defect(&verdict->hosts[hosts[i].index], HOST_DEGRADED,
                        shortfall(&hosts[i], DOCTOR_NETWORK, tolerance));
}

static struct text all_changes(const struct host_verdict *host, const struct checked_host *checked)
{
    const struct past_host *own = checked->past->own;
    struct text changes = changes_text(checked->past, checked->settings);
    struct text parts = own ? health_changes(checked->health, &own->health) : (struct text){""};
    if (own && strcmp(own->cpu_model, host->hardware.cpu_model) != 0)
        text_append(&changes, "%sthe processor was %s", *changes.text ? ", " : "", own->cpu_model);
    text_append(&changes, "%s%s", *changes.text && *parts.text ? ", " : "", parts.text);
    return changes;
}

void baseline_take_checks(struct verdict *verdict, const struct checked_host *hosts, int count)
{
    for (const struct checked_host *checked = hosts; checked < hosts + count; checked++) {
        struct host_verdict *host = &verdict->hosts[checked->index];
        const struct past *past = checked->past;
        text_copy(host->changes, sizeof host->changes, all_changes(host, checked));
        if (past->like)
            host_add_defect(
                host, HOST_DEGRADED,
                health_losses(checked->health, &past->like->health, past->like == past->own));
        host_add_defect(host, HOST_SLOW,
                        shortfall(checked, DOCTOR_MEMORY, verdict->criteria.tolerance));
    }
    take_network(verdict, hosts, count);
}
