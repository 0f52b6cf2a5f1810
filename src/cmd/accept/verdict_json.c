/* The records of `accept`. */
#include "output/json.h"
#include "verdict_parts.h"

#include <stdlib.h>

char *stage_trial_json_line(const struct trial_record *record, struct trial_memory memory,
                            enum stage stage, int64_t round)
{
    static const char *const names[] = {[STAGE_GPU] = "gpu",
                                        [STAGE_HOST] = "host",
                                        [STAGE_SYSTEM] = "system",
                                        [STAGE_GROUP] = "group",
                                        [STAGE_HOST_BURN_IN] = "host_burn_in",
                                        [STAGE_SYSTEM_BURN_IN] = "system_burn_in"};
    json_t *object = trial_json(record, memory);
    set(object, "stage", json_string(names[stage]));
    set(object, "round", json_integer(round));
    return line_of(object);
}

static void set_score(json_t *object, const struct score *score)
{
    set(object, "gflops", number(score->gflops));
    set(object, "n", score->n > 0 ? json_integer(score->n) : json_null());
    set(object, "solves", json_integer(score->rates.count));
}

static void set_drift(json_t *object, const struct score *score)
{
    set(object, "rate_drift", number(score->rate_drift));
    set(object, "clock_drift", number(score->clock_drift));
}

/* What a host and a GPU have in common. */
static void set_unit(json_t *object, const struct score *score, const struct error_counts *errors)
{
    static const char *const names[COUNTER_COUNT] = {"new_ecc_corrected", "new_ecc_uncorrected",
                                                     "new_throttles"};
    set_score(object, score);
    set(object, "peers", json_integer(score->peers));
    set(object, "peers_gflops", number(score->peers_gflops));
    for (int counter = 0; counter < COUNTER_COUNT; counter++)
        set(object, names[counter],
            errors->known[counter] ? whole_number(errors->increase[counter]) : json_null());
}

static json_t *judged_host_json(const struct verdict *verdict, const struct host_verdict *host)
{
    json_t *gpus = host->hardware.gpus > 0 ? json_array() : json_null();
    for (int i = 0; i < host->hardware.gpus; i++) {
        const struct gpu_verdict *gpu = &verdict->gpus[host->first_gpu + i];
        json_t *object = json_object();
        set(object, "pci", text(gpu->identity.pci));
        set_unit(object, &gpu->score, &gpu->errors);
        json_array_append_new(gpus, object);
    }
    json_t *object = json_object();
    set(object, "host", text(host->name));
    set(object, "status", text_or_null(host_status_names[host->status]));
    set(object, "reason", text_or_null(host_comment(verdict, host).text));
    set_unit(object, &host->score, &host->errors);
    set_drift(object, &host->score);
    set(object, "link_efficiency", number(host->link_efficiency));
    set(object, "gpus", gpus);
    return object;
}

static json_t *system_json(const struct system_verdict *system)
{
    if (system->hosts == 0)
        return json_null();
    json_t *object = json_object();
    set_score(object, &system->score);
    set(object, "host_count", json_integer(system->hosts));
    set(object, "sum_gflops", number(system->sum_gflops));
    set(object, "efficiency", number(system->score.gflops / system->sum_gflops));
    set_drift(object, &system->score);
    return object;
}

static json_t *floor_json(double gflops)
{
    return gflops > 0 ? number(gflops) : json_null();
}

char *verdict_json_line(const struct verdict *verdict)
{
    json_t *hosts = json_array(), *remarks = json_array();
    int *ranking = rank_hosts(verdict), left_out = 0;
    for (int i = 0; i < verdict->host_count; i++)
        json_array_append_new(hosts, judged_host_json(verdict, &verdict->hosts[ranking[i]]));
    for (int i = 0; i < verdict->remark_count; i++)
        json_array_append_new(remarks, text(verdict->remarks[i].text));
    char *exclude = exclude_list(verdict, &left_out);

    json_t *object = new_record("verdict");
    set(object, "accepted", json_boolean(verdict->status == EXIT_PASSED));
    set(object, "reason", text_or_null(verdict->reason.text));
    set(object, "remarks", remarks);
    set(object, "exclude", text(exclude));
    set(object, "tolerance", number(verdict->criteria.tolerance));
    set(object, "min_gflops", floor_json(verdict->criteria.min_gflops));
    set(object, "min_host_gflops", floor_json(verdict->criteria.min_host_gflops));
    set(object, "system", system_json(&verdict->system));
    set(object, "burn_in_seconds", number(verdict->burn_in_seconds));
    set(object, "hosts", hosts);
    free(exclude);
    free(ranking);
    return line_of(object);
}
