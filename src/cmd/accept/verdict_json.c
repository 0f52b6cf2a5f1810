/* The records of `accept`. */
#include "base/peers.h"
#include "cmd/accept/verdict.h"
#include "isa/output.h"

static json_t *positive_json(double value)
{
    return value > 0 ? number_json(value) : json_null();
}

static void set_score(json_t *object, const struct score *score)
{
    set_field(object, "gflops", number_json(score->gflops));
    set_field(object, "n", score->n > 0 ? json_integer(score->n) : json_null());
    set_field(object, "solves", json_integer(score->rates.count));
    set_field(object, "median_gflops", number_json(score->median_gflops));
    set_field(object, "lowest_gflops", number_json(score->lowest_gflops));
    set_field(object, "short_solves", json_integer(score->short_solves));
}

/* What it was judged against, and what a later run needs to repeat it. */
static void set_for_baselines(json_t *object, const struct score *score)
{
    set_field(object, "update_gflops", number_json(score_update_gflops(score)));
    set_field(object, "baseline_gflops", positive_json(score->past.gflops));
    const struct solve_shape *shape = &score->shape;
    bool solved = shape->nb > 0;
    set_field(object, "nb", solved ? json_integer(shape->nb) : json_null());
    set_field(object, "p", solved ? json_integer(shape->p) : json_null());
    set_field(object, "q", solved ? json_integer(shape->q) : json_null());
    set_field(object, "backend", text_or_null(solved ? backend_names[shape->backend] : ""));
    set_field(object, "isa", isa_json(solved ? shape->isa : ISA_UNKNOWN));
    set_field(object, "ceiling",
              isa_json(shape->ceiling == NO_CEILING ? ISA_UNKNOWN : shape->ceiling));
}

static void set_drift(json_t *object, const struct score *score)
{
    set_field(object, "rate_drift", number_json(score->rate_drift));
    set_field(object, "clock_drift", number_json(score->clock_drift));
}

/* What a host and a GPU have in common. */
static void set_unit(json_t *object, const struct score *score, const struct error_counts *errors)
{
    static const char *const names[COUNTER_COUNT] = {"new_ecc_corrected", "new_ecc_uncorrected",
                                                     "new_throttles"};
    set_score(object, score);
    set_field(object, "peers", json_integer(score->peers));
    set_field(object, "peers_gflops", number_json(score->peers_gflops));
    set_field(object, "peers_median_gflops", number_json(score->peers_median_gflops));
    for (int counter = 0; counter < COUNTER_COUNT; counter++)
        set_field(object, names[counter],
                  errors->known[counter] ? whole_number_json(errors->increase[counter])
                                         : json_null());
    set_for_baselines(object, score);
}

static json_t *judged_host_json(const struct item_list *hosts, int64_t place)
{
    const struct verdict *verdict = hosts->source;
    const struct host_verdict *host = &verdict->hosts[((const int *)hosts->owned)[place]];
    json_t *gpus = host->hardware.gpus > 0 ? json_array() : json_null();
    for (int i = 0; i < host->hardware.gpus; i++) {
        const struct gpu_verdict *gpu = &verdict->gpus[host->first_gpu + i];
        json_t *object = json_object();
        set_field(object, "pci", text_json(gpu->identity.pci));
        set_unit(object, &gpu->score, &gpu->errors);
        json_array_append_new(gpus, object);
    }
    json_t *object = json_object();
    set_field(object, "host", text_json(host->name));
    set_field(object, "status", text_or_null(host_status_names[host->status]));
    set_field(object, "reason", text_or_null(host_comment(verdict, host).text));
    set_field(object, "changes", text_or_null(host->changes));
    set_field(object, "ranks", host->ranks > 0 ? json_integer(host->ranks) : json_null());
    set_field(object, "threads", host->ranks > 0 ? json_integer(host->threads) : json_null());
    set_unit(object, &host->score, &host->errors);
    set_drift(object, &host->score);
    set_field(object, "link_efficiency", number_json(host->link_efficiency));
    set_field(object, "breach",
              host->breach.instructions > 0 ? audit_finding_json(&host->breach) : json_null());
    set_field(object, "gpus", gpus);
    return object;
}

static json_t *system_json(const struct verdict *verdict)
{
    const struct system_verdict *system = &verdict->system;
    if (system->hosts == 0)
        return json_null();
    json_t *object = json_object();
    set_score(object, &system->score);
    set_field(object, "host_count", json_integer(system->hosts));
    set_field(object, "sum_gflops", number_json(system->sum_gflops));
    set_field(object, "efficiency", number_json(system->score.gflops / system->sum_gflops));
    set_drift(object, &system->score);
    set_for_baselines(object, &system->score);
    set_field(object, "judged_efficiency", number_json(judged_efficiency(verdict)));
    return object;
}

static void append_unless_empty(json_t *array, struct text text)
{
    if (*text.text)
        json_array_append_new(array, text_json(text.text));
}

struct item_list judged_hosts(const struct verdict *verdict, const bool *listed)
{
    int *ranking = peers_sorted(&verdict->hosts->score.gflops, sizeof *verdict->hosts,
                                verdict->host_count, fastest_first);
    int count = 0;
    for (int i = 0; i < verdict->host_count; i++)
        if (!listed || listed[ranking[i]])
            ranking[count++] = ranking[i];
    return (struct item_list){count, judged_host_json, verdict, .owned = ranking};
}

json_t *verdict_json(const struct verdict *verdict)
{
    json_t *remarks = json_array(), *cautions = json_array();
    int left_out = 0;
    for (int i = 0; i < verdict->remark_count; i++)
        json_array_append_new(remarks, text_json(verdict->remarks[i].text));
    append_unless_empty(remarks, two_groups_text(verdict));
    for (enum caution caution = 0; caution < CAUTION_COUNT; caution++)
        append_unless_empty(cautions, caution_text(verdict, caution));
    char *exclude = exclude_list(verdict, &left_out);

    json_t *object = new_record_in(verdict->criteria.precision, "verdict");
    set_field(object, "accepted", json_boolean(verdict->status == EXIT_PASSED));
    set_field(object, "reason", text_or_null(verdict->reason.text));
    set_field(object, "remarks", remarks);
    set_field(object, "cautions", cautions);
    set_field(object, "exclude", text_json(exclude));
    set_field(object, "baseline", text_or_null(verdict->baseline.file.text));
    set_field(object, "hosts_only", json_boolean(verdict->criteria.hosts_only));
    if (is_mixed(verdict->criteria.precision))
        set_field(object, "guard", json_false());
    set_field(object, "tolerance", number_json(verdict->criteria.tolerance));
    set_field(object, "min_gflops", positive_json(verdict->criteria.min_gflops));
    set_field(object, "min_host_gflops", positive_json(verdict->criteria.min_host_gflops));
    set_field(object, "min_efficiency", positive_json(verdict->criteria.min_efficiency));
    set_field(object, "system", system_json(verdict));
    set_field(object, "system_settings", text_or_null(verdict->file.settings.text));
    set_field(object, "x_comparison", text_json(x_comparison_text(verdict).text));
    set_field(object, "burn_in_seconds", number_json(verdict->burn_in_seconds));
    set_field(object, "dead_launches", json_integer(verdict->dead_launches));
    set_field(object, "audit_findings",
              verdict->audited_ceiling == NO_CEILING ? json_null()
                                                     : audit_findings_json(&verdict->audit));
    set_field(object, "hosts", item_list_place());
    free(exclude);
    return object;
}

struct long_line verdict_line(const struct verdict *verdict, json_t *more)
{
    json_t *object = verdict_json(verdict);
    set_field(object, "drain", drain_commands(verdict));
    set_field(object, "missing_hosts", json_null());
    json_object_update(object, more);
    json_decref(more);
    return (struct long_line){record_line(object), {judged_hosts(verdict, NULL)}};
}
