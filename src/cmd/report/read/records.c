/* Reads a results file. doc/reference/results.md describes its records. */
#include "json_text.h"

/* ---- Trials ---- */

/* Fills the member of `saved`, a trial or a rank, that holds the field. */
static void read_field(struct results_reader *reader, const json_t *object,
                       const struct field *field, void *saved)
{
    void *member = (char *)saved + field->offset;
    for (const char *const *parent = field->parents; *parent; parent++)
        object = field_of(reader, object, *parent, JSON_OBJECT);
    if (field->type == FIELD_SIZE)
        *(int64_t *)member = field_size(reader, object, field->key);
    else if (field->type == FIELD_FLAG)
        *(bool *)member = field_of(reader, object, field->key, JSON_TRUE) == json_true();
    else if (field->type == FIELD_TEXT)
        *(const char **)member = field_text(reader, object, field->key);
    else if (field->type == FIELD_SERIES)
        *(float **)member = field_series(reader, object, field->key);
    else if (field->may_be_negative)
        *(double *)member = field_number(reader, object, field->key);
    else
        *(double *)member = field_amount(reader, object, field->key);
}

struct saved_trial read_unscored(struct results_reader *reader, const json_t *record)
{
    struct saved_trial trial = saved_trial_blank();
    for (const struct field *field = saved_trial_fields(); field->key; field++)
        if (field->type != FIELD_SERIES)
            read_field(reader, record, field, &trial);
    trial.status = NULL;
    trial.seconds = trial.gflops = NAN;
    return trial;
}

void read_rank(struct results_reader *reader, const json_t *object, struct saved_rank *rank)
{
    const json_t *seconds = field_of(reader, object, "seconds", JSON_OBJECT);
    const struct saved_host *host = field_host(reader, object);
    *rank = (struct saved_rank){.host = host - reader->launch->hosts};
    for (const struct field *field = saved_rank_fields(); field->key; field++)
        read_field(reader, object, field, rank);
    /* The schema does not require this phase. */
    if (!json_object_get(seconds, phase_names[PHASE_GUARD]))
        rank->seconds[PHASE_GUARD] = 0;
}

static bool read_ranks(struct results_reader *reader, const struct parsed_record *parsed,
                       struct saved_trial *trial, struct text *cause)
{
    struct list_walk ranks = list_walk_start(reader, parsed, LIST_RANKS);
    while (list_walk_next(reader, &ranks, cause))
        read_rank(reader, ranks.item, APPEND(trial->ranks, trial->rank_count));
    trial->host = trial->rank_count > 0 ? trial->ranks->host : -1;
    return !ranks.is_damaged;
}

static bool is_summarised(const char *kind, const json_t *record)
{
    return is(kind, "solves") ||
           (is(kind, "trial") && json_is_object(json_object_get(record, "all_ranks")));
}

static bool read_trial(struct results_reader *reader, const char *kind,
                       const struct parsed_record *parsed, struct text *cause)
{
    const json_t *record = parsed->fields;
    struct saved_trial *trial = launch_add_trial(reader_launch(reader));
    for (const struct field *field = saved_trial_fields(); field->key; field++)
        read_field(reader, record, field, trial);
    if (!trial->status)
        reader_refuse(reader, "a trial needs \"status\"");
    if (!trial_is_of_system(trial))
        saved_trial_free_series(trial); /* They are never drawn, and an acceptance has millions. */
    bool is_json = is(kind, "solves")            ? read_solves(reader, parsed, trial, cause)
                   : is_summarised(kind, record) ? read_summary(reader, parsed, trial, cause)
                                                 : read_ranks(reader, parsed, trial, cause);
    if (!is_json) {
        saved_trial_free(trial);
        reader->launch->trial_count--;
        return false;
    }
    const json_t *audit = field_of(reader, record, "audit", JSON_OBJECT);
    read_breaches(reader, field_of(reader, audit, "findings", JSON_ARRAY));
    const char *ended = field_text(reader, record, "ended");
    reader_compare_clocks(reader, trial->seconds,
                          epoch_seconds(ended) - epoch_seconds(trial->started));
    reader->launch->last_stamp = ended ? ended : reader->launch->last_stamp;
    if (trial_is_of_system(trial))
        note_solve_of_system(reader->launch, trial);
    return true;
}

/* ---- Records ---- */

/* A mixed-precision record is read as its FP64 kind, and only its "precision" keeps them apart. */
static const char *kind_to_read(struct results_reader *reader, const char *kind,
                                const json_t *record)
{
    const char *fp64_kind = kind ? fp64_kind_of(kind) : NULL;
    if (!fp64_kind)
        return kind;
    const char *precision = field_text(reader, record, "precision");
    if (!precision || !is_mxp(precision))
        reader_refuse(reader, "a record of the kind \"%s\" needs a \"precision\" other than fp64",
                      kind);
    return fp64_kind;
}

static const char *read_kind(struct results_reader *reader, const json_t *record)
{
    double format = field_amount(reader, record, "format");
    if (format > 1)
        reader_refuse(reader, "format %g needs a newer Shakedown; this one reads format 1", format);
    const char *kind = field_text(reader, record, "kind");
    if (format != 1 || !kind)
        reader_refuse(reader, "expected a record with \"format\": 1 and a \"kind\"");
    kind = kind_to_read(reader, kind, record);
    return reader->refused ? NULL : kind;
}

static bool is_list_of_json(struct results_reader *reader, struct json_text list,
                            struct text *cause)
{
    struct list_walk walk = {.rest = list, .plan = json_false()};
    while (list_walk_next(reader, &walk, cause))
        continue;
    return !walk.is_damaged;
}

static bool read_by_kind(struct results_reader *reader, const char *kind,
                         const struct parsed_record *record, struct text *cause)
{
    static const struct {
        const char *kind;
        void (*read)(struct results_reader *, const struct parsed_record *);
    } readers[] = {{"setup", read_setup},       {"fault", read_fault},
                   {"doctor", read_doctor},     {"verdict", read_verdict},
                   {"progress", read_progress}, {"mismatch", read_mismatch},
                   {"preview", read_preview},   {"end", read_end_record}};
    const struct json_text *lists = record->lists;
    /* A damaged record must add nothing. A trial can be taken back, so its list is parsed once. */
    bool is_taken = reader->results->take_record != NULL, is_json = true;
    bool is_trial = !is_taken && (is(kind, "trial") || is(kind, "solves"));
    enum long_list own = !is_trial                             ? LIST_COUNT
                         : is_summarised(kind, record->fields) ? LIST_HOSTS
                                                               : LIST_RANKS;
    for (enum long_list which = 0; is_json && which < LIST_COUNT; which++)
        is_json = which == own || is_list_of_json(reader, lists[which], cause);
    is_json = is_json && (!is_trial || read_trial(reader, kind, record, cause));
    if (is_json && is_taken)
        reader->results->take_record(reader, kind, record);
    for (int64_t i = 0; i < COUNT_OF(readers) && is_json && !is_taken; i++)
        if (is(kind, readers[i].kind))
            readers[i].read(reader, record);
    if (is_json && reader->launch && (is(kind, "verdict") || is(kind, "progress")))
        reader->launch->precision = field_text(reader, record->fields, "precision");
    if (is_json && reader->launch)
        reader_note_line(reader);
    reader->results->new_records++;
    return is_json;
}

static bool read_unless_copy(struct results_reader *reader, const char *kind,
                             const struct parsed_record *record, struct text *cause)
{
    struct record_key key = record_key(record->fields);
    const char *id = reader->launch->id;
    if (reader_has_read(reader, is(kind, "setup"), key))
        return true;
    bool is_json = read_by_kind(reader, kind, record, cause);
    /* A second verdict starts a launch, and a progress record may join an earlier one. */
    if (is_json && !reader->refused)
        count_up(launch_with_id(reader->results, id)->records_read, key.digits);
    return is_json;
}

/* These records bypass `records_read`, which would grow with every one of them. */
static void read_unless_over(struct results_reader *reader, json_t *record)
{
    if (reader->results->take_record || !read_trial_progress(reader, record))
        return;
    reader_note_line(reader);
    reader->results->new_records++;
}

bool read_record(struct results_reader *reader, const char *json, size_t bytes, json_t *skimmed,
                 struct text *cause)
{
    struct parsed_record record = {.fields = skimmed};
    if (!skimmed &&
        !json_text_parse_record(reader, (struct json_text){json, bytes}, &record, cause))
        return false;
    const char *kind = read_kind(reader, record.fields);
    const char *id = field_text(reader, record.fields, "launch");
    if (id) {
        reader_use_launch(reader, id);
        reader_note_copy(reader, is(kind, "setup"));
    }
    bool is_json = true;
    if (is(kind, "trial_progress"))
        read_unless_over(reader, record.fields);
    else
        is_json = id ? read_unless_copy(reader, kind, &record, cause)
                     : read_by_kind(reader, kind, &record, cause);
    json_decref(record.fields);
    return is_json;
}
