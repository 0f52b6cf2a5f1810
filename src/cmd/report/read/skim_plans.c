/* Which parts of a record are built, and which only checked; see json_skim.h. A record's own
 * scalars are always built, since record_key goes by them. */
#include "saved.h"

static json_t *plan_at(json_t *plan, const char *key)
{
    if (!json_is_object(json_object_get(plan, key)))
        json_object_set_new_nocheck(plan, key, json_object());
    return json_object_get(plan, key);
}

static void add_fields(json_t *plan, const struct field *fields, bool with_series)
{
    for (const struct field *field = fields; field->key; field++) {
        json_t *inner = plan;
        for (const char *const *parent = field->parents; *parent; parent++)
            inner = plan_at(inner, *parent);
        json_object_set_new_nocheck(inner, field->key,
                                    json_boolean(with_series || field->type != FIELD_SERIES));
    }
}

json_t *plan_for_report(bool with_series)
{
    json_t *plan =
        json_pack("{sb sb sb sb}", "*", true, "norms", false, "links", false, "gpu_links", false);
    set_field(
        plan, "health",
        json_pack("{sb sb sb sb}", "*", true, "modules", false, "ports", false, "cards", false));
    set_field(plan_at(plan, "audit"), "findings", json_true());
    set_field(plan_at(plan, "ranks"), "host", json_true());
    add_fields(plan, saved_trial_fields(), with_series);
    add_fields(plan_at(plan, "ranks"), saved_rank_fields(), with_series);
    json_object_set_nocheck(plan, "outlier_ranks", plan_at(plan, "ranks"));
    return plan;
}

json_t *plan_for_baseline(void)
{
    static const char *const whole[] = {"command_line", "environment",  "hosts",
                                        "gpus",         "settings",     "health",
                                        "system",       "host_columns", "all_ranks"};
    json_t *plan = json_pack("{sb}", "*", false), *rank = plan_at(plan, "ranks");
    set_field(rank, "host", json_true());
    set_field(rank, "update_gflops", json_true());
    set_field(plan_at(rank, "gpu"), "pci", json_true());
    for (int i = 0; i < COUNT_OF(whole); i++)
        json_object_set_new_nocheck(plan, whole[i], json_true());
    return plan;
}
