/* The table of a trial's fields, in the order in which they are written. Each FIELD is a row: the
 * key, the value and, if `report` reads it back, one of SAVED, SAVED_IN_RANK and READ_AS.
 * doc/internals/results.md has the steps for adding a field. */
#include "output/fields.h"

#include "isa/output.h"
#include "record/ranks.h"

#include <assert.h>

/* ---- Rows ---- */

enum { MAX_LISTED_FIELDS = 96 };

struct field_list {
    int count, unnamed;
    struct field fields[MAX_LISTED_FIELDS];
};

/* Where the rows of one JSON object go. */
struct field_sink {
    json_t *object;          /* takes their values; if it is NULL, they are dropped */
    struct field_list *list; /* takes the rows that are read back, unless it is NULL */
    const struct field_sink *parent;
    const char *key; /* of the object in its parent */
    int depth;
};

/* clang-format off */
#define TYPE_OF(member) _Generic(member, int64_t: FIELD_SIZE, double: FIELD_NUMBER, \
    bool: FIELD_FLAG, const char *: FIELD_TEXT, float *: FIELD_SERIES)
/* clang-format on */
#define MEMBER(saved, name) .type = TYPE_OF(((saved *)0)->name), .offset = offsetof(saved, name)
#define SAVED(name) MEMBER(struct saved_trial, name)
#define SAVED_IN_RANK(name) MEMBER(struct saved_rank, name)
#define READ_AS(field_type) .type = (field_type), .offset = SIZE_MAX /* not for a rank's fields */
#define FIELD(sink, ...) add_field(&(sink), (struct field){.key = __VA_ARGS__})

static void add_field(const struct field_sink *sink, struct field field)
{
    struct field_list *list = sink->list;
    set_field(sink->object, field.key, field.value);
    if (!list || field.type == FIELD_UNREAD)
        return;
    field.value = NULL;
    if (field.offset == SIZE_MAX)
        field.offset = offsetof(struct saved_trial, unnamed[list->unnamed++]);
    for (; sink->parent; sink = sink->parent)
        field.parents[sink->depth - 1] = sink->key;
    assert(list->count < MAX_LISTED_FIELDS - 1 && list->unnamed <= MAX_UNNAMED_FIELDS);
    list->fields[list->count++] = field;
}

/* Adds an object, or null if it is not `known`, and returns the sink for its rows. */
static struct field_sink add_object(const struct field_sink *parent, const char *key, bool known)
{
    json_t *object = known && parent->object ? json_object() : NULL;
    set_field(parent->object, key, object ? object : json_null());
    return (struct field_sink){object, parent->list, parent, key, parent->depth + 1};
}

/* ---- Values ---- */

static json_t *rounded(double value)
{
    return whole_number_json(round(value));
}

static json_t *index_or_null(int index)
{
    return index >= 0 ? json_integer(index) : json_null();
}

static json_t *shm_json(enum shm in_force)
{
    return in_force == SHM_AUTO ? json_null() : json_string(shm_names[in_force]);
}

/* Whole numbers take a quarter of the room, so most series are scaled and then `rounded`. */
static json_t *series_json(const float *values, int points, double scale, json_t *(*form)(double))
{
    json_t *series = points > 0 ? json_array() : json_null();
    for (int point = 0; point < points; point++)
        json_array_append_new(series, form(scale * values[point]));
    return series;
}

static json_t *throttles_json(int64_t bits)
{
    json_t *names = bits >= 0 ? json_array() : json_null();
    for (int bit = 0; bits > 0 && bit < THROTTLE_COUNT; bit++)
        if (bits >> bit & 1)
            json_array_append_new(names, json_string(throttle_names[bit]));
    return names;
}

/* ---- Clocks, jitter and sensors, which a trial, a rank and a core have alike ---- */

static void clock_fields(struct field_sink to, const struct observation *seen, int points)
{
    const struct clock_record *clock = &seen->clock;
    const double *shares = clock->licence_shares;
    FIELD(to, "method", json_string(clock_method_names[clock->method]));
    FIELD(to, "estimate", json_boolean(clock->method != CLOCK_BY_CYCLES), SAVED(clock_is_estimate));
    FIELD(to, "samples", json_integer(clock->samples));
    FIELD(to, "lowest_ghz", number_json(clock->lowest_ghz), SAVED(lowest_ghz));
    FIELD(to, "lowest_rank", index_or_null(clock->lowest_at.rank));
    FIELD(to, "lowest_cpu", index_or_null(clock->lowest_at.cpu));
    FIELD(to, "licence_shares",
          isnan(shares[0]) ? json_null() : json_pack("[f, f, f]", shares[0], shares[1], shares[2]));
    FIELD(to, "mhz", series_json(clock->series_ghz, points, 1000, rounded), SAVED(mhz_series));
    FIELD(to, "lowest_mhz",
          series_json(clock->series_lowest_ghz, seen->cores > 1 ? points : 0, 1000, rounded),
          SAVED(lowest_mhz_series));
}

static void interruption_fields(struct field_sink to, const struct interruptions *lost,
                                const char *method)
{
    FIELD(to, "method", isnan(lost->count) ? json_null() : json_string(method));
    FIELD(to, "count", rounded(lost->count));
    FIELD(to, "longest_seconds", number_json(lost->longest_seconds));
    FIELD(to, "share", number_json(lost->share), SAVED(jitter_share), .column = 25,
          .heading = "jitter_share");
    FIELD(to, "watched_seconds", number_json(lost->watched_seconds));
}

static void jitter_fields(struct field_sink to, const struct jitter_record *jitter)
{
    interruption_fields(to, &jitter->off_cpu, "cpu-time");
    FIELD(to, "worst_share", number_json(jitter->worst_share));
    FIELD(to, "worst_rank", index_or_null(jitter->worst_at.rank));
    FIELD(to, "worst_cpu", index_or_null(jitter->worst_at.cpu));
    FIELD(to, "context_switches", rounded(jitter->context_switches));
    FIELD(to, "steal_seconds", number_json(jitter->steal_seconds));
    to.list = NULL; /* The gaps have a share too, but it is not read back. */
    interruption_fields(add_object(&to, "gaps", !isnan(jitter->gaps.count)), &jitter->gaps,
                        "sampled");
}

static void observation_fields(struct field_sink to, const struct observation *seen, int points)
{
    bool watched = seen->cores > 0;
    FIELD(to, "ghz", number_json(watched ? seen->clock.ghz : NAN), SAVED(ghz), .column = 24);
    clock_fields(add_object(&to, "clock", seen->clock.method != CLOCK_UNMEASURED), seen, points);
    jitter_fields(add_object(&to, "jitter", watched), &seen->jitter);
    FIELD(to, "monitor_share", number_json(watched ? seen->cost_share : NAN));
    FIELD(to, "sustained_peak_gflops", number_json(watched ? seen->sustained_peak_gflops : NAN),
          SAVED(sustained_peak_gflops), .column = 45);
}

static void sensor_fields(struct field_sink parent, const struct sensor_record *sensors, int points)
{
    struct field_sink to = add_object(&parent, "sensors", sensors->hosts > 0);
    FIELD(to, "watts", number_json(sensors->watts), SAVED(watts), .column = 26);
    FIELD(to, "memory_watts", number_json(sensors->memory_watts));
    FIELD(to, "joules", number_json(sensors->joules));
    FIELD(to, "celsius", number_json(sensors->celsius));
    FIELD(to, "core_throttles", rounded(sensors->core_throttles));
    FIELD(to, "package_throttles", rounded(sensors->package_throttles));
    FIELD(to, "watts_series",
          series_json(sensors->series_watts, isnan(sensors->watts) ? 0 : points, 1, rounded),
          SAVED(watts_series));
}

/* ---- A rank ---- */

static void gpu_fields(struct field_sink to, const struct gpu_record *gpu)
{
    FIELD(to, "name", text_json(gpu->identity.name));
    FIELD(to, "pci", text_json(gpu->identity.pci), SAVED_IN_RANK(gpu_pci));
    FIELD(to, "uuid", text_json(gpu->identity.uuid));
    for (int i = 0; i < GPU_READING_COUNT; i++)
        FIELD(to, gpu_reading_names[i], number_json(gpu->readings[i]));
    FIELD(to, "throttles", throttles_json(gpu->throttles));
    FIELD(to, "pinned", json_boolean(gpu->pinned));
    FIELD(to, "dgemm_after_gflops", number_json(gpu->dgemm_after_gflops));
    FIELD(to, "dgemm_nb_gflops", number_json(gpu->dgemm_nb_gflops));
    struct field_sink parts = add_object(&to, "parts", true);
    for (int i = 0; i < PART_COUNT; i++) {
        struct field_sink part = add_object(&parts, gpu_part_names[i], true);
        FIELD(part, "seconds", number_json(gpu->times.seconds[i]));
        FIELD(part, "exposed_seconds", number_json(gpu->times.exposed_seconds[i]));
    }
    FIELD(to, "gemm_shares", series_json(gpu->times.gemm_shares, SERIES_POINTS, 1, number_json));
}

static void rank_fields(struct field_sink to, const struct rank_record *rank)
{
    FIELD(to, "rank", json_integer(rank->rank), SAVED_IN_RANK(rank));
    FIELD(to, "host", text_json(rank->host));
    FIELD(to, "cpus", text_or_null(rank->cpus));
    FIELD(to, "threads", json_integer(rank->threads), SAVED_IN_RANK(threads));
    FIELD(to, "kernel", text_or_null(rank->kernel));
    FIELD(to, "shm", shm_json(rank->shm));
    FIELD(to, "peak_gflops", number_json(rank->peak_gflops));
    FIELD(to, "update_gflops", number_json(rank->update_gflops), SAVED_IN_RANK(update_gflops));
    struct field_sink phases = add_object(&to, "seconds", true);
    for (int i = 0; i < PHASE_COUNT; i++)
        FIELD(phases, phase_names[i], number_json(rank->seconds[i]), SAVED_IN_RANK(seconds[i]));
    struct field_sink sent = add_object(&to, "sent", true);
    for (int i = 0; i < TRAFFIC_COUNT; i++) {
        struct field_sink kind = add_object(&sent, traffic_names[i], true);
        FIELD(kind, "messages", json_integer(rank->sent[i].messages));
        FIELD(kind, "bytes", json_integer(rank->sent[i].bytes));
    }
    struct field_sink pages = add_object(
        &to, "pages", !isnan(rank->pages.remote_share) || !isnan(rank->pages.huge_share));
    FIELD(pages, "remote_share", number_json(rank->pages.remote_share));
    FIELD(pages, "remote_cause", text_or_null(page_cause_names[rank->pages.remote_cause]));
    FIELD(pages, "huge_share", number_json(rank->pages.huge_share));
    FIELD(pages, "small_cause", text_or_null(page_cause_names[rank->pages.small_cause]));
    gpu_fields(add_object(&to, "gpu", *rank->gpu.identity.uuid), &rank->gpu);
}

static json_t *cores_json(const struct trial_record *record, int rank)
{
    json_t *cores = record->cores ? json_array() : json_null();
    for (int thread = 0; record->cores && thread < record->ranks[rank].threads; thread++) {
        const struct observation *seen = &record->cores[rank * record->threads + thread];
        struct field_sink to = {.object = json_object()};
        FIELD(to, "cpu", index_or_null(seen->jitter.worst_at.cpu));
        observation_fields(to, seen, record->timeline.points);
        json_array_append_new(cores, to.object);
    }
    return cores;
}

json_t *rank_json(const struct trial_record *record, int rank)
{
    /* With more ranks than this, their series would be most of the record. */
    enum { MAX_RANKS_WITH_SERIES = 4096 };
    int points = record->rank_count <= MAX_RANKS_WITH_SERIES ? record->timeline.points : 0;
    struct field_sink to = {.object = json_object()};
    rank_fields(to, &record->ranks[rank]);
    observation_fields(to, &record->ranks[rank].observed, points);
    sensor_fields(to, &record->ranks[rank].sensors, points);
    FIELD(to, "cores", cores_json(record, rank));
    return to.object;
}

/* ---- A trial ---- */

/* Records of FP64 leave out the keys of mixed precision. */
static struct field_sink if_mixed(struct field_sink to, const struct trial_spec *spec)
{
    to.object = is_mixed(spec->precision) ? to.object : NULL;
    return to;
}

static void spec_fields(struct field_sink to, const struct trial_spec *spec)
{
    const struct variant *variant = &spec->variant;
    bool on_gpu = spec->backend == BACKEND_CUDA;
    FIELD(to, "n", json_integer(spec->n), SAVED(n), .is_setting = true, .column = 8);
    FIELD(to, "nb", json_integer(spec->nb), SAVED(nb), .is_setting = true, .column = 9);
    FIELD(to, "p", json_integer(spec->p), SAVED(p), .is_setting = true, .column = 10);
    FIELD(to, "q", json_integer(spec->q), SAVED(q), .is_setting = true, .column = 11);
    FIELD(to, "variant", text_json(variant_code(variant).text), SAVED(variant), .is_setting = true,
          .column = 12);
    FIELD(to, "swap", text_json(swap_names[variant->swap]), SAVED(swap), .is_setting = true);
    FIELD(to, "swap_threshold", json_integer(variant->swap_threshold), SAVED(swap_threshold),
          .is_setting = true);
    FIELD(to, "threshold", number_json(spec->threshold), SAVED(threshold), .may_be_negative = true);
    FIELD(to, "guard", json_boolean(spec->guard), SAVED(guard), .is_setting = true);
    FIELD(to, "backend", text_json(backend_names[spec->backend]), SAVED(backend),
          .is_setting = true, .column = 13);
    FIELD(to, "gpu_panel", text_or_null(on_gpu ? gpu_panel_names[spec->gpu.panel] : NULL),
          READ_AS(FIELD_TEXT), .is_setting = true);
    FIELD(to, "gpu_transfer", text_or_null(on_gpu ? gpu_transfer_names[spec->gpu.transfer] : NULL),
          READ_AS(FIELD_TEXT), .is_setting = true, .usual_text = "staged", .column = 47);
    struct field_sink settings = add_object(&to, "gpu_settings", on_gpu);
    for (int i = 0; i < GPU_SETTING_COUNT; i++)
        FIELD(settings, gpu_setting_rows[i].name, json_integer(spec->gpu.settings[i]),
              READ_AS(FIELD_NUMBER), .is_setting = true,
              .usual_number = (double)gpu_setting_rows[i].usual);
    to = if_mixed(to, spec);
    FIELD(to, "precision", json_string(precision_names[spec->precision]), SAVED(precision),
          .is_setting = true, .usual_text = "fp64", .column = 55);
}

static void partial_fields(struct field_sink to, const struct trial_record *record)
{
    struct gpu_totals gpus = to.object ? gpu_totals_of(record) : (struct gpu_totals){NAN, NAN};
    FIELD(to, "seconds", number_json(record->partial.seconds), SAVED(partial_seconds));
    FIELD(to, "share_done", number_json(record->partial.share_done), SAVED(share_done));
    FIELD(to, "gpu_mhz", number_json(gpus.mhz), SAVED(gpu_mhz));
    FIELD(to, "gpu_watts", number_json(gpus.watts), SAVED(gpu_watts));
}

static void outcome_fields(struct field_sink to, const struct trial_record *record)
{
    static const char *const statuses[] = {
        [TRIAL_PASSED] = "passed",   [TRIAL_FAILED] = "failed",   [TRIAL_UNCHECKED] = "unchecked",
        [TRIAL_SKIPPED] = "skipped", [TRIAL_PLANNED] = "planned", [TRIAL_STOPPED] = "stopped"};
    FIELD(to, "status", text_json(statuses[record->status]), SAVED(status), .column = 6);
    FIELD(to, "reason", text_or_null(record->reason.text), SAVED(reason), .column = 33);
    FIELD(to, "isa", isa_json(record->isa), SAVED(isa), .column = 14);
    FIELD(to, "threads", record->threads > 0 ? json_integer(record->threads) : json_null(),
          SAVED(threads), .column = 18);
    FIELD(to, "started", timestamp_json(record->started), SAVED(started), .column = 19);
    FIELD(to, "ended", timestamp_json(record->ended), SAVED(ended));
    FIELD(to, "seconds", number_json(record->seconds), SAVED(seconds), .column = 20);
    partial_fields(add_object(&to, "partial", trial_is_partial(record)), record);
    FIELD(to, "generate_seconds", number_json(record->generate_seconds));
    FIELD(to, "check_seconds", number_json(record->check_seconds));
    FIELD(to, "gflops", number_json(record->gflops), SAVED(gflops), .column = 21);
    FIELD(to, "peak_gflops", number_json(record->peak_gflops), SAVED(peak_gflops), .column = 22);
    FIELD(to, "residual", number_json(record->residual), SAVED(residual), .column = 23);
    struct field_sink norms = add_object(&to, "norms", true);
    FIELD(norms, "a_inf", number_json(record->norms.a_inf));
    FIELD(norms, "a_one", number_json(record->norms.a_one));
    FIELD(norms, "x_inf", number_json(record->norms.x_inf));
    FIELD(norms, "x_one", number_json(record->norms.x_one));
    FIELD(norms, "b_inf", number_json(record->norms.b_inf));
    FIELD(to, "x_digest", digest_json(record->x_digest), SAVED(x_digest), .column = 36);
    FIELD(to, "x_class", digest_json(record->x_class), SAVED(x_class));
    FIELD(to, "x_not_compared", text_or_null(record->x_not_compared));
    /* A trial that did not run gives the transport that was asked for. */
    bool ran = record->rank_count > 0;
    FIELD(to, "shm", ran ? shm_json(record->shm) : text_json(shm_names[record->spec.shm]),
          SAVED(shm), .column = 16);
    FIELD(to, "shm_isa", isa_json(ran ? record->shm_isa : record->spec.shm_isa), SAVED(shm_isa),
          .column = 17);
}

static void ceiling_fields(struct field_sink to, const struct trial_record *record)
{
    static const struct audit_record no_audit;
    const struct audit_record *found = record->audit ? record->audit : &no_audit;
    enum isa ceiling = record->spec.ceiling;
    FIELD(to, "ceiling", isa_json(ceiling == NO_CEILING ? ISA_UNKNOWN : ceiling), SAVED(ceiling),
          .column = 15);
    FIELD(to, "exceeds_ceiling", json_boolean(exceeds_ceiling(&record->spec)),
          SAVED(exceeds_ceiling));
    struct field_sink audit = add_object(&to, "audit", record->audit);
    FIELD(audit, "breaches", json_integer(found->breaches), SAVED(breaches));
    FIELD(audit, "watched", json_integer(found->watched));
    FIELD(audit, "unwatched_bytes", json_integer(found->unwatched_bytes));
    FIELD(audit, "findings", audit_findings_json(found));
}

static void refinement_fields(struct field_sink to, const struct refinement *refinement)
{
    FIELD(to, "iterations", index_or_null((int)refinement->iterations), SAVED(iterations),
          .column = 56);
    FIELD(to, "first_residual", number_json(refinement->first_residual), SAVED(first_residual),
          .column = 57);
    FIELD(to, "lu_gflops", number_json(refinement->lu_gflops), SAVED(lu_gflops), .column = 58);
}

static void trial_fields(struct field_sink to, const struct trial_record *record,
                         struct trial_memory memory)
{
    int points = record->timeline.points;
    spec_fields(to, &record->spec);
    refinement_fields(if_mixed(to, &record->spec), &record->refinement);
    FIELD(to, "rank_memory_bytes", whole_number_json(memory.rank_bytes));
    FIELD(to, "total_memory_bytes", whole_number_json(memory.total_bytes));
    FIELD(to, "gpu_memory_bytes", whole_number_json(memory.gpu_bytes));
    outcome_fields(to, record);
    observation_fields(to, &record->observed, points);
    FIELD(to, "sustained_peak_share",
          number_json(record->gflops / record->observed.sustained_peak_gflops),
          SAVED(sustained_peak_share), .column = 46);
    sensor_fields(to, &record->sensors, points);
    struct field_sink timeline = add_object(&to, "timeline", points > 0);
    FIELD(timeline, "step_seconds", number_json(record->timeline.step_seconds),
          SAVED(step_seconds));
    FIELD(timeline, "gflops", series_json(record->timeline.gflops, points, 1, number_json),
          SAVED(gflops_series));
    ceiling_fields(to, record);
    FIELD(to, "ranks", json_array());
    FIELD(to, "stage", NULL, SAVED(stage), .column = 5); /* only `accept` writes these two */
    FIELD(to, "round", NULL, SAVED(round));
}

/* ---- The uses of the table ---- */

json_t *trial_json(const struct trial_record *record, struct trial_memory memory)
{
    json_t *object = new_record_in(record->spec.precision, "trial");
    trial_fields((struct field_sink){.object = object}, record, memory);
    return object;
}

json_t *spec_json(const char *kind, const struct trial_spec *spec)
{
    json_t *object = new_record_in(spec->precision, kind);
    spec_fields((struct field_sink){.object = object}, spec);
    return object;
}

const struct field *saved_trial_fields(void)
{
    static struct field_list list;
    if (list.count == 0)
        trial_fields((struct field_sink){.list = &list}, &(struct trial_record){0},
                     (struct trial_memory){0});
    return list.fields;
}

const struct field *saved_rank_fields(void)
{
    static struct field_list list;
    if (list.count == 0)
        rank_fields((struct field_sink){.list = &list}, &(struct rank_record){0});
    return list.fields;
}
