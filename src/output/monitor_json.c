/* Clocks, jitter and sensors in the results file, alike for a trial, a rank and a core. */
#include "internal.h"

/* With more ranks than this, only the trial has series; theirs would be most of the record. */
enum { MAX_RANKS_WITH_SERIES = 4096 };

static json_t *count(double value)
{
    return whole_number(round(value));
}

static json_t *index_or_null(int index)
{
    return index >= 0 ? json_integer(index) : json_null();
}

/* In whole units, which take a quarter of the room. */
static json_t *series_json(const float *values, int points, double scale)
{
    if (points == 0)
        return json_null();
    json_t *series = json_array();
    for (int point = 0; point < points; point++)
        json_array_append_new(series, count(scale * values[point]));
    return series;
}

static json_t *licences_json(const double shares[LICENCE_LEVELS])
{
    return isnan(shares[0]) ? json_null() : json_pack("[f, f, f]", shares[0], shares[1], shares[2]);
}

static json_t *clock_json(const struct observation *seen, int points)
{
    const struct clock_record *clock = &seen->clock;
    if (clock->method == CLOCK_UNMEASURED)
        return json_null();
    json_t *object = json_object();
    set(object, "method", json_string(clock_method_names[clock->method]));
    set(object, "estimate", json_boolean(clock->method != CLOCK_BY_CYCLES));
    set(object, "samples", json_integer(clock->samples));
    set(object, "lowest_ghz", number(clock->lowest_ghz));
    set(object, "lowest_rank", index_or_null(clock->lowest_at.rank));
    set(object, "lowest_cpu", index_or_null(clock->lowest_at.cpu));
    set(object, "licence_shares", licences_json(clock->licence_shares));
    set(object, "mhz", series_json(clock->series_ghz, points, 1000));
    set(object, "lowest_mhz",
        series_json(clock->series_lowest_ghz, seen->cores > 1 ? points : 0, 1000));
    return object;
}

static json_t *interruptions_json(const struct interruptions *interruptions, const char *method)
{
    json_t *object = json_object();
    set(object, "method", isnan(interruptions->count) ? json_null() : json_string(method));
    set(object, "count", count(interruptions->count));
    set(object, "longest_seconds", number(interruptions->longest_seconds));
    set(object, "share", number(interruptions->share));
    set(object, "watched_seconds", number(interruptions->watched_seconds));
    return object;
}

static json_t *jitter_json(const struct jitter_record *jitter)
{
    json_t *object = interruptions_json(&jitter->off_cpu, "cpu-time");
    set(object, "worst_share", number(jitter->worst_share));
    set(object, "worst_rank", index_or_null(jitter->worst_at.rank));
    set(object, "worst_cpu", index_or_null(jitter->worst_at.cpu));
    set(object, "context_switches", count(jitter->context_switches));
    set(object, "steal_seconds", number(jitter->steal_seconds));
    set(object, "gaps",
        isnan(jitter->gaps.count) ? json_null() : interruptions_json(&jitter->gaps, "sampled"));
    return object;
}

static void set_observation(json_t *object, const struct observation *seen, int points)
{
    bool watched = seen->cores > 0;
    set(object, "ghz", watched ? number(seen->clock.ghz) : json_null());
    set(object, "clock", clock_json(seen, points));
    set(object, "jitter", watched ? jitter_json(&seen->jitter) : json_null());
    set(object, "monitor_share", watched ? number(seen->cost_share) : json_null());
}

static json_t *sensors_json(const struct sensor_record *sensors, int points)
{
    if (sensors->hosts == 0)
        return json_null();
    json_t *object = json_object();
    set(object, "watts", number(sensors->watts));
    set(object, "memory_watts", number(sensors->memory_watts));
    set(object, "joules", number(sensors->joules));
    set(object, "celsius", number(sensors->celsius));
    set(object, "core_throttles", count(sensors->core_throttles));
    set(object, "package_throttles", count(sensors->package_throttles));
    set(object, "watts_series",
        series_json(sensors->series_watts, isnan(sensors->watts) ? 0 : points, 1));
    return object;
}

static json_t *cores_json(const struct trial_record *record, int rank)
{
    if (!record->cores)
        return json_null();
    json_t *cores = json_array();
    for (int thread = 0; thread < record->ranks[rank].threads; thread++) {
        const struct observation *seen = &record->cores[rank * record->threads + thread];
        json_t *core = json_object();
        set(core, "cpu", index_or_null(seen->jitter.worst_at.cpu));
        set_observation(core, seen, record->timeline.points);
        json_array_append_new(cores, core);
    }
    return cores;
}

void set_rank_monitoring(json_t *object, const struct trial_record *record, int rank)
{
    int points = record->rank_count <= MAX_RANKS_WITH_SERIES ? record->timeline.points : 0;
    set_observation(object, &record->ranks[rank].observed, points);
    set(object, "sensors", sensors_json(&record->ranks[rank].sensors, points));
    set(object, "cores", cores_json(record, rank));
}

static json_t *timeline_json(const struct timeline *timeline)
{
    if (timeline->points == 0)
        return json_null();
    json_t *rates = json_array();
    for (int point = 0; point < timeline->points; point++)
        json_array_append_new(rates, number(timeline->gflops[point]));
    return json_pack("{s:f, s:o}", "step_seconds", timeline->step_seconds, "gflops", rates);
}

void set_trial_monitoring(json_t *object, const struct trial_record *record)
{
    set_observation(object, &record->observed, record->timeline.points);
    set(object, "sensors", sensors_json(&record->sensors, record->timeline.points));
    set(object, "timeline", timeline_json(&record->timeline));
}
