/* `accept --dry-run`: writes the plan of the stages. It judges nothing. */
#include "acceptance.h"

#include "job/plan.h"
#include "output/rpeak.h"

#include <math.h>

static void note_hosts(FILE *stream, const struct acceptance *acceptance)
{
    const struct host_verdict *host = acceptance->verdict.hosts;
    struct text parts = text_printf("%d rank%s, %d thread%s", host->ranks, plural(host->ranks),
                                    host->threads, plural(host->threads));
    if (host->hardware.gpus > 0)
        text_append(&parts, ", %d GPU%s", host->hardware.gpus, plural(host->hardware.gpus));
    note_printf(stream, "hosts: %d like %s%s, each with %s and %s", acceptance->sizes.planned_hosts,
                host->name,
                plans_for_baseline(&acceptance->session.launch) ? " in the baseline" : "",
                parts.text, bytes_text((double)acceptance->sizes.capacities->usable_bytes).text);
    if (host->hardware.gpus > 0 && acceptance->sizes.capacities->gpu_bytes == UNKNOWN_GPU_BYTES)
        note_printf(stream, "hosts: the memory of their GPUs is unknown, and is taken to suffice");
    int usual_ranks = host->hardware.gpus > 0 ? host->parts.gpus : host->sockets;
    if (host->ranks < usual_ranks && !has_system_file(&acceptance->verdict) &&
        !plans_for_baseline(&acceptance->session.launch))
        warning_printf(stderr,
                       "each host is planned with %d rank%s; for one on each %s, start the dry run "
                       "with mpirun -np %d",
                       host->ranks, plural(host->ranks), host->hardware.gpus > 0 ? "GPU" : "socket",
                       usual_ranks);
}

/* A real run finds this out only when it comes to the solve. */
static void warn_of_memory(const struct sizes *sizes)
{
    struct text cause;
    if (!sizes_fit_hosts(sizes, &cause))
        warning_printf(stderr, "%s", cause.text);
}

/* The hosts of a baseline are not at hand, so the precision has not been tested on them. */
static void warn_of_precision(const struct options *options, const struct trial_spec *spec)
{
    struct text cause;
    if (!some_host_has_precision(options, spec, &cause))
        warning_printf(stderr, "no host can run these solves, since %s", cause.text);
}

static void note_rpeak(FILE *stream, const struct acceptance *acceptance,
                       const struct stage_plan *plan)
{
    const struct verdict *verdict = &acceptance->verdict;
    struct rpeak rpeak = {verdict->criteria.rpeak_gflops, sizes_ranks(&acceptance->sizes),
                          verdict->gpu_count > 0};
    for (int i = 0; rpeak.gflops > 0 && i < plan->count; i++) {
        const struct planned_solve *solve = &plan->solves[i];
        int64_t ranks = (int64_t)solve->spec.p * solve->spec.q;
        if (solve->stage == STAGE_SYSTEM)
            note_printf(stream, "expected efficiency of the system: %s",
                        isnan(solve->gflops)
                            ? "unknown"
                            : rpeak_text(rpeak, solve->gflops, ranks, rpeak.has_gpus).text);
    }
}

/* There is no setup record and no stage, since `report` knows an acceptance by those. */
static void write_plan(struct acceptance *acceptance, struct pace pace, const struct text *rates)
{
    struct outputs *outputs = &acceptance->session.outputs;
    struct stage_plan plan = stage_plan_of(&acceptance->sizes, pace);
    warn_of_precision(acceptance->session.options, &plan.solves->spec);
    print_stage_plan(outputs->stream, &acceptance->sizes, &plan, rates);
    note_rpeak(outputs->stream, acceptance, &plan);
    for (int i = 0; i < plan.count; i++) {
        struct trial_record record = record_blank(&plan.solves[i].spec, TRIAL_PLANNED);
        outputs_append(outputs, trial_json_line(&record, plan.solves[i].memory));
    }
    free(plan.solves);
}

/* A script that did not ask for a dry run takes status 0 to mean that the cluster is accepted. */
static enum exit_status write_closing(struct session *session)
{
    note_printf(session->outputs.stream, "dry run: nothing was tested, and no host was judged");
    outputs_flush(&session->outputs);
    if (!session->options->dry_run_is_variable)
        return EXIT_PASSED;
    warning_printf(stderr, VARIABLE_PREFIX "DRY_RUN is set, so nothing was tested and the exit "
                                           "status is 1; unset it to test the hosts");
    return EXIT_REFUSED;
}

enum exit_status plan_stages(struct acceptance *acceptance)
{
    struct session *session = &acceptance->session;
    const struct launch *launch = &session->launch;
    FILE *stream = session->outputs.stream;
    if (launch->rank == 0) {
        note_printf(stream, "dry run: these are the stages that accept would run");
        if (acceptance->sizes.planned_hosts > 0)
            note_hosts(stream, acceptance);
        else
            session_write_warnings(session, launch->ranks);
        session_write_variables(session);
        write_option_notes(acceptance);
        warn_of_memory(&acceptance->sizes);
        outputs_flush(&session->outputs);
    }
    struct text rates = {""};
    struct pace pace = {NAN, NAN};
    if (!session->options->baseline)
        pace = pace_of_samples(acceptance, &rates);
    if (launch->rank != 0)
        return session_finish(session, EXIT_PASSED);
    if (session->options->baseline)
        pace = pace_of_baseline(acceptance, &rates);
    write_plan(acceptance, pace, &rates);
    return session_finish(session, write_closing(session));
}
