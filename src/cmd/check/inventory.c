/* What the host has, what solves on it, and whether the baseline says anything of that. */
#include "check.h"

#include "base/files.h"
#include "cmd/accept/host.h"
#include "machine/core_rate.h"

#include <errno.h>
#include <math.h>
#include <unistd.h>

/* ---- What solves ---- */

static enum isa kernel_isa(const struct session *session)
{
    return isa_under_ceiling(session->worker.isa, session->launch.ceiling.isa);
}

/* This is the rule of --backend auto, so that check solves on what accept did. */
static bool solves_on_gpus(const struct check *check)
{
    const struct gpu_offer *offer = &cpu_report(check)->offer;
    double gflops = 0;
    for (int i = 0; i < offer->count; i++)
        gflops += offer->gpus[i].nominal_gflops;
    return offer->count > 0 &&
           (list_has(check->options->backends, BACKEND_CUDA) ||
            gflops >= host_nominal_gflops(check->host, cpu_widest_isa(), check->options));
}

static void take_hardware(struct check *check)
{
    const struct tester_report *report = cpu_report(check);
    struct host_verdict *host = check->host;
    host_describe(host, &report->host);
    host->parts = host_parts_read("");
    host->threads = report->session.launch.placement.threads;
    host->widest_isa = cpu_widest_isa();
    host->core_gflops = cpu_core_gflops();
    host->hardware.gpus = check->verdict.gpu_count =
        solves_on_gpus(check) ? report->offer.count : 0;
    host->ranks = check->solver_count = (int)max64(host->hardware.gpus, 1);
}

static void list_solvers(struct check *check)
{
    const struct tester_report *report = cpu_report(check);
    struct host_verdict *host = check->host;
    double gflops = host_nominal_gflops(host, kernel_isa(&report->session), check->options);
    check->solvers[0] = (struct solver){&check->testers[0],
                                        NULL,
                                        &host->score,
                                        &host->suspicion.x,
                                        &host->errors,
                                        .nominal_gflops = gflops,
                                        .memory_bytes = report->session.launch.host_memory_bytes};
    for (int i = 0; i < host->hardware.gpus; i++) {
        struct gpu_verdict *gpu = &check->verdict.gpus[i];
        gpu->identity = report->offer.gpus[i].identity;
        gpu->ranks = 1;
        check->solvers[i] = (struct solver){&check->testers[1 + i],
                                            &gpu->identity,
                                            &gpu->score,
                                            &gpu->x,
                                            &gpu->errors,
                                            .nominal_gflops = report->offer.gpus[i].nominal_gflops,
                                            .memory_bytes = gpu->identity.memory_bytes};
    }
    for (int i = 0; i < check->solver_count; i++)
        check->solvers[i].best_gflops = check->solvers[i].best_update_gflops = NAN;
    if (report->offer.count > host->hardware.gpus)
        text_append(&check->notes, "; the GPUs are slow in FP64, and were tested but not timed");
}

/* A daemon may be confined to a few cores, and its checks with it. The host is then not slow. */
static void find_limit(struct check *check)
{
    const struct host_verdict *host = check->host;
    const struct core_use *use = &cpu_report(check)->session.launch.core_use;
    int cores = (int)max64(host->hardware.cores, host->parts.cores);
    struct text part = text_printf("it ran on %d of %d cores", host->threads, cores);
    if (host->threads < cores)
        text_append(&check->notes, "; %s", part.text);
    if (use->quota_threads > 0)
        check->limit = core_use_quota_text(use);
    else if (use->crowded)
        check->limit = text_printf("its threads share CPUs");
    else if (host->threads < cores && host->hardware.gpus == 0 && !check->past.like &&
             check->options->placement.threads == 0)
        check->limit = part;
}

/* ---- GPUs that CUDA does not offer ---- */

/* A job's cgroup may deny some, and CUDA then leaves them out. */
static bool may_open_all_gpus(struct check *check)
{
    glob_t devices = sysfs_find("", "/dev/nvidia[0-9]*");
    bool ok = true;
    for (size_t i = 0; ok && i < devices.gl_pathc; i++)
        ok = access(devices.gl_pathv[i], R_OK | W_OK) == 0 ||
             end_as_not_judged(check, "it may not open %s (%s), so it cannot test every GPU",
                               devices.gl_pathv[i], strerror(errno));
    globfree(&devices);
    return ok;
}

/* A GPU on the bus that the baseline did not use either may be meant for something else. */
static int expected_gpus(const struct check *check)
{
    const struct past_host *past = check->past.own ? check->past.own : check->past.like;
    return past && past->passed && past->gpu_count > 0 ? past->gpu_count : check->host->parts.gpus;
}

static bool count_gpus(struct check *check)
{
    const struct tester_report *report = cpu_report(check);
    int expected = expected_gpus(check), count = report->offer.count;
    bool is_partitioned = count > 0 && starts_with(report->offer.gpus[0].identity.uuid, "MIG");
    if (count < expected && (!report->has_cuda || is_partitioned)) {
        text_append(&check->notes, "; %d GPU%s not tested", expected - count,
                    expected - count == 1 ? " was" : "s were");
    } else if (count < expected) {
        if (!may_open_all_gpus(check))
            return false;
        accuse(check, HOST_DEGRADED,
               text_printf("CUDA can use %d of its %d GPUs%s%s", count, expected, count ? "" : ": ",
                           count ? "" : report->no_gpu.text));
    }
    return count > 0 || is_rejected(check->host) ||
           !list_has(check->options->backends, BACKEND_CUDA) ||
           end_as_not_judged(check, "--backend cuda needs a GPU: %s", report->no_gpu.text);
}

/* ---- The baseline ---- */

static void find_past(struct check *check)
{
    struct past *pasts = find_pasts(&check->baseline, &check->verdict);
    check->past = *pasts;
    free(pasts);
    const struct past_host *like = check->past.like;
    check->verdict.baseline.file = text_printf("%s", check->options->baseline);
    memcpy(check->verdict.baseline.started, check->baseline.started,
           sizeof check->baseline.started);
    for (int i = 0; like && i < check->solver_count; i++) {
        struct solver *solver = &check->solvers[i];
        solver->past = solver->gpu
                           ? past_of_gpu(&check->baseline, &check->past, &check->verdict.gpus[i])
                           : check->past.solve;
        solver->has_past_layout = solver->past.p * solver->past.q == 1 &&
                                  (solver->gpu || like->threads == check->host->threads);
    }
}

/* A kernel that is narrower than the baseline's without being asked for is the host's fault. */
static bool can_compare_solver(struct check *check, const struct solver *solver)
{
    const struct options *options = check->options;
    const struct session *session = &cpu_report(check)->session;
    const struct past_solve *past = &solver->past;
    enum backend_kind backend = solver->gpu ? BACKEND_CUDA : cpu_backend_of(options);
    enum isa isa = kernel_isa(session), ceiling = session->launch.ceiling.isa;
    if (past->n == 0)
        return end_as_not_judged(check, "the baseline has no solve on %s",
                                 solver->gpu ? "such a GPU by itself" : "its CPUs");
    if (past->backend != backend)
        return end_as_not_judged(check, "the baseline ran on %s, and this check on %s",
                                 backend_names[past->backend], backend_names[backend]);
    if (past->ceiling != ceiling)
        return end_as_not_judged(check, "the baseline had --isa %s, and this check has %s",
                                 ceiling_name(past->ceiling), ceiling_name(ceiling));
    return backend != BACKEND_NATIVE || past->isa == ISA_UNKNOWN || past->isa == isa ||
           (past->isa > isa && options->kernel == ISA_UNKNOWN) ||
           end_as_not_judged(check, "the baseline had --kernel %s, and this check has %s",
                             isa_names[past->isa], isa_names[isa]);
}

/* More cores would hide a slow host, but a job may have been kept off a few that serve daemons. */
static bool has_like_threads(const struct host_verdict *host, const struct past_host *like)
{
    int64_t now = min64(host->threads, host->hardware.cores),
            then = min64(like->threads, like->cores);
    return host->threads >= then && (double)now <= 1.1 * (double)then;
}

static bool can_compare(struct check *check)
{
    const struct past_host *like = check->past.like, *own = check->past.own;
    const struct host_verdict *host = check->host;
    const struct past_host *then = like ? like : own;
    const char *no_gpu = cpu_report(check)->no_gpu.text;
    if (then && (then->gpu_count > 0) != (host->hardware.gpus > 0))
        return end_as_not_judged(check, "the baseline ran on its %s, and this check does not%s%s",
                                 then->gpu_count > 0 ? "GPUs" : "CPUs", *no_gpu ? ": " : "",
                                 no_gpu);
    if (!like)
        return end_as_not_judged(check, "no host like this one passed in the baseline");
    if (host->hardware.gpus == 0 && !has_like_threads(host, like))
        return end_as_not_judged(check, "the baseline had %d thread%s, and this check has %d%s",
                                 like->threads, plural(like->threads), host->threads,
                                 host->threads > like->threads ? "; give --threads" : "");
    for (int i = 0; i < check->solver_count; i++)
        if (!can_compare_solver(check, &check->solvers[i]))
            return false;
    return true;
}

bool survey_host(struct check *check)
{
    take_hardware(check);
    list_solvers(check);
    find_kinds(&check->verdict);
    if (check->options->baseline)
        find_past(check);
    find_limit(check);
    if (!count_gpus(check))
        return false;
    accuse(check, HOST_DEGRADED, text_printf("%s", check->past.lost));
    return !check->options->baseline || is_rejected(check->host) || can_compare(check);
}
