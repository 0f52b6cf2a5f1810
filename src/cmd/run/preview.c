/* What rank 0 writes of a preview. Neither its notes nor its record has a form that a score has. */
#include "run.h"

#include "base/units.h"
#include "isa/output.h"
#include "output/fields.h"
#include "output/lines.h"
#include "output/rpeak.h"
#include "record/ranks.h"

#include <inttypes.h>
#include <math.h>

struct previewed {
    const struct trial_record *record;
    const struct preview *preview;
    double seconds; /* of the preview, with its set-up */
    struct projection projection;
    struct slow_host slowest[MAX_HOSTS_NAMED];
    int slowest_count;
};

static double slowest_rank_share(const struct trial_record *record)
{
    double min = NAN, sum = 0;
    for (int rank = 0; rank < record->rank_count; rank++) {
        min = fmin(min, record->ranks[rank].update_gflops);
        sum += record->ranks[rank].update_gflops;
    }
    return min / (sum / record->rank_count);
}

static double solve_gflops(const struct previewed *previewed, double seconds)
{
    int64_t n = previewed->record->spec.n;
    return n > 0 ? 1e-9 * linpack_flops(n) / seconds : 0;
}

static double stretch_gflops(const struct previewed *previewed, const struct stretch *stretch)
{
    return 1e-9 * flops_of_steps(previewed->record->spec.n, stretch->columns) / stretch->seconds;
}

/* ---- The record ---- */

static json_t *stretches_json(const struct previewed *previewed)
{
    json_t *stretches = json_array();
    for (int i = 0; i < previewed->preview->count; i++) {
        const struct stretch *stretch = &previewed->preview->stretches[i];
        json_t *object = json_object();
        set_field(object, "first_column", json_integer(stretch->columns.begin));
        set_field(object, "columns", json_integer(length(stretch->columns)));
        set_field(object, "seconds", number_json(stretch->seconds));
        set_field(object, "stretch_gflops", number_json(stretch_gflops(previewed, stretch)));
        json_array_append_new(stretches, object);
    }
    return stretches;
}

static json_t *slowest_hosts_json(const struct previewed *previewed)
{
    json_t *hosts = json_array();
    for (int i = 0; i < previewed->slowest_count; i++)
        json_array_append_new(hosts,
                              json_pack("{s:o, s:o}", "host", text_json(previewed->slowest[i].host),
                                        "share", number_json(previewed->slowest[i].share)));
    return hosts;
}

static struct long_line preview_line(const struct previewed *previewed, struct trial_memory memory,
                                     enum trial_form form)
{
    /* clang-format off */
    static const char *const as_in_a_trial[] = {
        "n", "nb", "p", "q", "variant", "swap", "swap_threshold", "backend", "gpu_panel",
        "gpu_transfer", "gpu_settings", "isa", "ceiling", "shm", "shm_isa", "threads", "started",
        "ended", "generate_seconds", "rank_memory_bytes", "total_memory_bytes", "gpu_memory_bytes",
        "ghz", "clock", "jitter", "sensors", "audit"};
    /* clang-format on */
    const struct trial_record *record = previewed->record;
    json_t *object = new_record_in(record->spec.precision, "preview");
    json_t *trial = trial_json(record, memory);
    for (int64_t i = 0; i < COUNT_OF(as_in_a_trial); i++)
        set_field(object, as_in_a_trial[i], json_incref(json_object_get(trial, as_in_a_trial[i])));
    json_decref(trial);

    struct projection projection = previewed->projection;
    struct gpu_totals gpus = gpu_totals_of(record);
    set_field(object, "projected_gflops", number_json(solve_gflops(previewed, projection.seconds)));
    set_field(object, "projected_seconds", number_json(projection.seconds));
    set_field(object, "low_gflops", number_json(solve_gflops(previewed, projection.max_seconds)));
    set_field(object, "high_gflops", number_json(solve_gflops(previewed, projection.min_seconds)));
    if (is_mixed(record->spec.precision)) {
        const struct mixed_parts *parts = &previewed->preview->mixed;
        set_field(object, "timed_generate_seconds", number_json(parts->generate_seconds));
        set_field(object, "refinement_seconds", number_json(refinement_seconds(parts)));
        set_field(object, "assumed_iterations", json_integer(parts->iterations));
    }
    set_field(object, "preview_seconds", number_json(previewed->seconds));
    set_field(object, "stretches", stretches_json(previewed));
    set_field(object, "slowest_hosts", slowest_hosts_json(previewed));
    set_field(object, "watts", number_json(record->sensors.watts));
    set_field(object, "gpu_mhz", number_json(gpus.mhz));
    set_field(object, "gpu_watts", number_json(gpus.watts));
    struct item_list ranks = set_ranks(object, record, form);
    return (struct long_line){record_line(object), {ranks}};
}

/* ---- The notes ---- */

static void note_mixed_parts(FILE *stream, const struct mixed_parts *parts)
{
    note_printf(stream,
                "preview: that includes %s to generate the matrix, and %s to refine x if it takes "
                "the usual %" PRId64 " iteration%s",
                seconds_text(parts->generate_seconds, false).text,
                seconds_text(refinement_seconds(parts), false).text, parts->iterations,
                plural(parts->iterations));
}

static void note_projection(FILE *stream, const struct previewed *previewed, struct rpeak rpeak)
{
    const struct trial_spec *spec = &previewed->record->spec;
    struct projection projection = previewed->projection;
    double gflops = solve_gflops(previewed, projection.seconds);
    note_printf(stream, "preview: %s%s", problem_label(spec).text, level_label(spec).text);
    note_printf(stream, "preview: projected %.1f GFLOP/s (%.1f to %.1f), which is no score", gflops,
                solve_gflops(previewed, projection.max_seconds),
                solve_gflops(previewed, projection.min_seconds));
    note_printf(stream, "preview: the solve would take about %s (%s to %s)",
                seconds_text(projection.seconds, false).text,
                seconds_text(projection.min_seconds, false).text,
                seconds_text(projection.max_seconds, false).text);
    struct text efficiency =
        rpeak_text(rpeak, gflops, (int64_t)spec->p * spec->q, spec->backend == BACKEND_CUDA);
    if (is_mixed(spec->precision))
        note_mixed_parts(stream, &previewed->preview->mixed);
    else if (*efficiency.text) /* --rpeak is a peak in FP64 */
        note_printf(stream, "preview: projected efficiency: %s", efficiency.text);
}

/* The rate of the stretches that begin in each third of the columns. It is left out if the last
 * stretch ran from the start to the end. */
static void note_stretches(FILE *stream, const struct previewed *previewed)
{
    static const char *const thirds[] = {"start", "middle", "tail"};
    const struct preview *preview = previewed->preview;
    int64_t n = previewed->record->spec.n;
    double flops[COUNT_OF(thirds)] = {0}, seconds[COUNT_OF(thirds)] = {0};
    for (const struct stretch *s = preview->stretches; s < preview->stretches + preview->count;
         s++) {
        int64_t third = s->columns.begin * COUNT_OF(thirds) / n;
        flops[third] += flops_of_steps(n, s->columns);
        seconds[third] += s->seconds;
    }
    struct text rates = {""};
    for (int64_t i = 0; i < COUNT_OF(thirds); i++)
        if (seconds[i] > 0 && seconds[1] + seconds[2] > 0)
            text_append(&rates, "%s %s %.1f", *rates.text ? "," : "; GFLOP/s from the", thirds[i],
                        1e-9 * flops[i] / seconds[i]);
    note_printf(stream, "preview: %d stretch%s did %.1f%% of the work, in %s with the set-up%s",
                preview->count, preview->count == 1 ? "" : "es",
                100 * previewed->record->partial.share_done,
                seconds_text(previewed->seconds, false).text, rates.text);
}

static void note_hosts(FILE *stream, const struct previewed *previewed)
{
    enum { MAX_LISTED = 3 };
    struct text hosts = {""};
    for (int i = 0; i < min64(previewed->slowest_count, MAX_LISTED); i++)
        text_append(&hosts, "%s%s %.1f%%", i > 0 ? ", " : "", previewed->slowest[i].host,
                    100 * previewed->slowest[i].share);
    if (*hosts.text)
        note_printf(stream, "preview: slowest hosts, against the median: %s", hosts.text);

    struct cluster_state cluster = cluster_state_of(previewed->record);
    struct text known = clocks_and_power_text(&cluster);
    if (*known.text && isnan(cluster.watts) && isnan(cluster.gpu_watts))
        text_append(&known, "; power unknown");
    note_printf(stream, "preview: clock and power: %s", *known.text ? known.text : "unknown");
}

static void warn_of_overrun(const struct previewed *previewed, double asked_seconds)
{
    const double tolerance = 1.1, slack_seconds = 0.5;
    if (previewed->seconds > tolerance * asked_seconds + slack_seconds)
        warning_printf(
            stderr,
            "%s: the preview took %.1f s, not %g s, since it must set up the whole "
            "matrix and run at least one step of each stretch; a longer one is more exact",
            trial_label(&previewed->record->spec).text, previewed->seconds, asked_seconds);
}

void run_write_preview(struct run *run, const struct trial_record *record,
                       const struct preview *preview, double seconds)
{
    const struct options *options = run->options;
    const struct launch *launch = &run->session.launch;
    struct outputs *outputs = &run->session.outputs;
    if (!preview->finished) {
        error_printf(stderr, "stopped the preview of %s: %s", trial_label(&record->spec).text,
                     record->reason.text);
        return;
    }
    struct previewed previewed = {
        record, preview, seconds,
        .projection = project_solve(preview, record->spec.n, slowest_rank_share(record))};
    previewed.slowest_count = slowest_hosts(record, previewed.slowest, MAX_HOSTS_NAMED);

    if (outputs_take_results(outputs))
        outputs_append_long(
            outputs, preview_line(&previewed, grid_memory(&record->spec, launch->max_threads),
                                  options->json_detail == DETAIL_HOSTS ? WITH_HOSTS : WITH_RANKS));
    note_projection(outputs->stream, &previewed,
                    (struct rpeak){options->rpeak_gflops, launch->ranks, launch->gpus.taken});
    if (!options->quiet) {
        note_stretches(outputs->stream, &previewed);
        note_hosts(outputs->stream, &previewed);
    }
    print_trial_ceiling(outputs->stream, record, options->quiet);
    outputs_flush(outputs);
    warn_of_overrun(&previewed, options->preview_seconds);
}
