/* `run --dry-run`: the list of the trials, how long they would take, and how to launch them. */
#include "run.h"

#include "base/units.h"
#include "cmd/tune.h"
#include "comm.h"
#include "output/rpeak.h"
#include "plan_line.h"

#include <inttypes.h>
#include <math.h>

/* ---- The hosts ---- */

/* A baseline in FP64 tells of the hosts, though not of their rates in mixed precision. */
static bool read_baseline(const struct options *options, struct baseline *baseline,
                          struct text *error)
{
    enum precision precision = first_precision(options->precisions);
    bool ok = baseline_read_in(precision, options->baseline, baseline, error);
    if (ok || !is_mixed(precision))
        return ok;
    baseline_free(baseline);
    return baseline_read(options->baseline, baseline, &(struct text){""});
}

static bool read_known_hosts(struct run *run, struct text *error)
{
    struct baseline baseline;
    bool ok = read_baseline(run->options, &baseline, error);
    if (ok)
        run->known = known_hosts_of(&baseline);
    else if (run->options->baseline_is_variable)
        warning_printf(stderr, "SHAKEDOWN_BASELINE is not used: %s", error->text);
    baseline_free(&baseline);
    return ok || run->options->baseline_is_variable;
}

bool run_read_baseline(struct run *run, struct text *error)
{
    struct launch *launch = &run->session.launch;
    if (!run->options->baseline)
        return true;
    if (!comm_all_ok(launch->rank != 0 || read_known_hosts(run, error), error, launch->world))
        return false;
    plan_like_baseline(launch, run->options, &run->known);
    return true;
}

/* A login node is seldom like the hosts, and a dry run there has only one rank. */
static void note_own_host(const struct run *run, FILE *stream)
{
    const struct launch *launch = &run->session.launch;
    if (run->known.count > 0)
        warning_printf(stderr, "the baseline does not tell its hosts' cores and memory, so the "
                               "plan is for hosts like this one");
    if (run->options->quiet)
        return;
    if (*launch->gpus.choice.text)
        note_printf(stream, "back end: %s", launch->gpus.choice.text);
    note_printf(stream,
                "for a duration, or if the hosts differ from this one, give --baseline with "
                "results of accept or check from them");
    if (run->sweep.grid_is_chosen && launch->hosts.local_size == 1)
        note_printf(stream, "for R ranks on each host, start the dry run with mpirun -np R, or "
                            "give a grid with -p and -q");
}

static void warn_of_known_hosts(const struct run *run, double gpu_bytes)
{
    const struct launch *launch = &run->session.launch;
    const struct known_hosts *known = &run->known;
    int64_t ranks = planned_layout(launch, run->options, sweep_needed_ranks(&run->sweep)).ranks;
    warn_of_other_kinds(known);
    if (gpu_bytes > 0 && ranks != known->host.gpus)
        warning_printf(stderr, "each host would have %" PRId64 " rank%s, and %s has %d GPU%s",
                       ranks, plural(ranks), known->host.name, known->host.gpus,
                       plural(known->host.gpus));
    if (known->host.gpu_bytes > 0 && gpu_bytes > (double)known->host.gpu_bytes)
        warning_printf(stderr, "each GPU would need %s, and those of %s have about %s available",
                       bytes_text(gpu_bytes).text, known->host.name,
                       bytes_text((double)known->host.gpu_bytes).text);
}

/* ---- The trials ---- */

static void warn_of_precisions(const struct options *options, const struct sweep *sweep)
{
    for (int64_t i = 0, trials = sweep_count(sweep); i < trials; i++) {
        struct trial_spec spec = planned_trial(sweep, i);
        struct text cause;
        if (!some_host_has_precision(options, &spec, &cause)) {
            warning_printf(stderr, "no host can run trial %" PRId64 ", since %s", i + 1,
                           cause.text);
            return;
        }
    }
}

static void list_trials(struct run *run)
{
    const struct sweep *sweep = &run->sweep;
    const struct launch *launch = &run->session.launch;
    const struct options *options = run->options;
    FILE *stream = run->session.outputs.stream;
    int64_t trials = sweep_count(sweep), ranks = sweep_needed_ranks(sweep);
    struct trial_memory max = {0};
    double host_bytes = 0;
    print_planned_output(stream, sweep);
    for (int64_t i = 0; i < trials; i++) {
        struct trial_spec spec = planned_trial(sweep, i);
        struct trial_memory memory = grid_memory(&spec, planned_threads(launch, options, ranks));
        if (options->hosts > 0)
            host_bytes = fmax(host_bytes, planned_host_bytes(launch, options, &spec, ranks));
        max = (struct trial_memory){fmax(max.rank_bytes, memory.rank_bytes),
                                    fmax(max.total_bytes, memory.total_bytes),
                                    fmax(max.gpu_bytes, memory.gpu_bytes)};
        print_planned_trial(stream, i + 1, &spec, memory);
        if (outputs_take_results(&run->session.outputs)) {
            struct trial_record record = record_blank(&spec, TRIAL_PLANNED);
            outputs_append(&run->session.outputs, trial_json_line(&record, memory));
        }
    }
    print_planned_total(stream, trials, ranks, max);
    warn_of_precisions(options, sweep);
    if (options->hosts > 0)
        write_planned_hosts(stream, launch, options, ranks, host_bytes);
    if (plans_for_baseline(launch))
        warn_of_known_hosts(run, max.gpu_bytes);
    else if (options->hosts > 0)
        note_own_host(run, stream);
}

/* ---- What a baseline leads one to expect ---- */

struct sweep_expectation {
    double seconds, other_seconds; /* the first includes the second */
    int64_t fastest;               /* the index of a trial */
    struct expectation of_fastest;
};

static bool hosts_are_known(const struct run *run, struct text *cause)
{
    const struct launch *launch = &run->session.launch;
    if (plans_for_baseline(launch))
        return true;
    if (run->known.host.cores == 0 || run->options->hosts > 0)
        return fail(cause, "the baseline does not tell its hosts' cores and memory");
    bool lacks_gpus = list_has(run->sweep.backends, BACKEND_CUDA) && !launch->gpus.taken;
    if (lacks_gpus || strcmp(planned_host(launch).cpu_model, run->known.host.cpu_model) != 0)
        return fail(cause, "this host is not like the baseline's; --hosts K plans for K of those");
    return sweep_needed_ranks(&run->sweep) <= launch->ranks ||
           fail(cause, "say with --hosts K how many hosts the sweep's %" PRId64 " ranks would have",
                sweep_needed_ranks(&run->sweep));
}

static bool kernel_is_known(const struct options *options, const struct known_rate *rate,
                            struct text *cause)
{
    return options->kernel == ISA_UNKNOWN || rate->solve.backend != BACKEND_NATIVE ||
           options->kernel == rate->solve.isa ||
           fail(cause, "the baseline has no solve with --kernel %s", isa_names[options->kernel]);
}

static bool expect_sweep(const struct run *run, struct layout layout, struct sweep_expectation *sum,
                         struct text *cause)
{
    for (int64_t i = 0, trials = sweep_count(&run->sweep); i < trials; i++) {
        struct trial_spec spec = planned_trial(&run->sweep, i);
        struct expectation trial = expect_trial(&run->known, layout, &spec, cause);
        if (!trial.rate || !kernel_is_known(run->options, trial.rate, cause))
            return false;
        sum->seconds += trial.solve_seconds + trial.other_seconds;
        sum->other_seconds += trial.other_seconds;
        if (i == 0 || trial.gflops > sum->of_fastest.gflops)
            sum->fastest = i, sum->of_fastest = trial;
    }
    return true;
}

static void write_expectation(const struct run *run, struct layout layout,
                              const struct sweep_expectation *sum)
{
    FILE *stream = run->session.outputs.stream;
    struct trial_spec spec = planned_trial(&run->sweep, sum->fastest);
    int64_t ranks = (int64_t)spec.p * spec.q;
    const struct expectation *fastest = &sum->of_fastest;
    print_estimate(stream, sum->seconds, NULL);
    note_printf(stream, "of that, about %s is for generating and checking; %s left out",
                seconds_text(sum->other_seconds, false).text,
                spec.guard ? "start-up and the guard are" : "start-up is");
    note_printf(stream, "expected rate, not a result: %s in trial %" PRId64 "%s",
                rate_text(fastest->gflops).text, sum->fastest + 1,
                sweep_problems(&run->sweep) > 1 ? ", the fastest" : "");
    struct rpeak rpeak = {run->options->rpeak_gflops, (int)sweep_needed_ranks(&run->sweep),
                          list_has(run->sweep.backends, BACKEND_CUDA)};
    struct text share = rpeak_text(rpeak, fastest->gflops, ranks, spec.backend == BACKEND_CUDA);
    if (*share.text)
        note_printf(stream, "expected efficiency: %s", share.text);
    note_printf(stream, "the estimate rests on %s",
                basis_text(&run->known, fastest->rate, divide_up(ranks, layout.ranks)).text);
}

/* Returns false to leave the estimate to samples. That happens without a baseline, and if one from
 * SHAKEDOWN_BASELINE cannot tell. */
static bool estimate_by_baseline(const struct run *run)
{
    struct layout layout =
        planned_layout(&run->session.launch, run->options, sweep_needed_ranks(&run->sweep));
    struct sweep_expectation sum = {0};
    struct text cause;
    if (run->known.count == 0)
        return false;
    if (hosts_are_known(run, &cause) && expect_sweep(run, layout, &sum, &cause)) {
        write_expectation(run, layout, &sum);
    } else if (run->options->baseline_is_variable && run->options->hosts == 0) {
        warning_printf(stderr, "SHAKEDOWN_BASELINE is not used: %s", cause.text);
        return false;
    } else {
        print_estimate(run->session.outputs.stream, NAN, &cause);
    }
    return true;
}

void run_plan_trials(struct run *run)
{
    struct session *session = &run->session;
    bool writes = session->launch.rank == 0, is_estimated = false;
    if (writes) {
        list_trials(run);
        is_estimated = estimate_by_baseline(run);
        outputs_flush(&session->outputs);
    }
    comm_broadcast(&is_estimated, sizeof is_estimated, 0, session->launch.world);
    if (!is_estimated)
        estimate_sweep(session, &run->sweep, writes ? sweep_needed_ranks(&run->sweep) : 0);
    if (writes && run->options->preview_seconds > 0)
        note_printf(session->outputs.stream,
                    "--preview: each trial would be previewed for %s; the estimate is of the whole "
                    "run",
                    seconds_text(run->options->preview_seconds, false).text);
    if (writes)
        write_plan_lines(session->outputs.stream, &session->launch, run->options, &run->sweep);
}
