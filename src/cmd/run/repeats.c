#include "repeats.h"

#include "base/array.h"

#include <inttypes.h>

bool class_is_unsettled(const struct class_history *history)
{
    return history->digests > 1 && !history->right.digest;
}

bool first_trial_stands(const struct class_history *history)
{
    return history->digests == 1 || history->right.digest == history->seen[0].digest;
}

/* A class that has not been seen before gets an empty history. */
static struct class_history *history_of(struct repeats *repeats, uint64_t x_class)
{
    struct text name = text_printf("%" PRIx64, x_class);
    if (!repeats->places)
        repeats->places = json_object();
    const json_t *place = json_object_get(repeats->places, name.text);
    if (place)
        return &repeats->classes[json_integer_value(place)];

    set_field(repeats->places, name.text, json_integer(repeats->count));
    struct class_history *history = APPEND(repeats->classes, repeats->count);
    *history = (struct class_history){0};
    return history;
}

static bool repeats_an_uncompared_trial(struct repeats *repeats, const struct trial_spec *spec)
{
    struct text name = text_printf("%s %s %s", trial_label(spec).text,
                                   variant_code(&spec->variant).text, backend_names[spec->backend]);
    if (!repeats->uncompared)
        repeats->uncompared = json_object();
    bool seen = json_object_get(repeats->uncompared, name.text);
    set_field(repeats->uncompared, name.text, json_null());
    return seen;
}

static const struct seen_x *seen_before(const struct class_history *history, uint64_t digest)
{
    for (int i = 0; i < MAX_KEPT_DIGESTS; i++)
        if (history->seen[i].digest == digest)
            return &history->seen[i];
    return NULL;
}

static struct x_comparison outvoted(const struct class_history *history, int64_t number,
                                    struct trial_record *record)
{
    int64_t first = history->right.trial, second = history->confirmed_by;
    record->status = TRIAL_FAILED;
    record->reason = text_printf(
        "x differs from that of trials %" PRId64 " and %" PRId64 ", which agree", first, second);
    return (struct x_comparison){
        .detail = text_printf("trial %" PRId64 " (%s) is wrong, since trials %" PRId64
                              " and %" PRId64 " agree on another x",
                              number, trial_label(&record->spec).text, first, second),
        .trials = {first, second, number},
        .right_digest = history->right.digest};
}

static struct x_comparison disagreed(struct class_history *history, int64_t number,
                                     struct trial_record *record)
{
    int64_t first = history->first.number;
    history->seen[1 + (history->digests - 1) % (MAX_KEPT_DIGESTS - 1)] =
        (struct seen_x){record->x_digest, number};
    history->digests++;
    record->status = TRIAL_FAILED;
    record->reason =
        text_printf("x differs from that of trial %" PRId64 ", and either may be wrong", first);
    return (struct x_comparison){
        .detail = text_printf("trials %" PRId64 " and %" PRId64
                              " (%s) should have the same x, so at least one of them is wrong",
                              first, number, trial_label(&record->spec).text),
        .trials = {first, number}};
}

static struct x_comparison agreed(struct class_history *history, struct seen_x earlier,
                                  int64_t number, const struct trial_record *record)
{
    history->right = earlier;
    history->confirmed_by = number;
    if (history->digests == 1)
        return (struct x_comparison){0};

    bool stands = first_trial_stands(history);
    int64_t wrong = history->seen[stands ? 1 : 0].trial;
    return (struct x_comparison){
        .detail = text_printf("trial %" PRId64 " (%s) was wrong, since trials %" PRId64
                              " and %" PRId64 " agree on another x",
                              wrong, trial_label(&record->spec).text, earlier.trial, number),
        .trials = {min64(wrong, earlier.trial), max64(wrong, earlier.trial), number},
        .right_digest = earlier.digest,
        .withdrawn = stands ? NULL : &history->first};
}

struct x_comparison repeats_compare(struct repeats *repeats, int64_t number, int64_t index,
                                    struct trial_record *record)
{
    if (!trial_has_score(record))
        return (struct x_comparison){0};
    if (!record->x_class)
        return (struct x_comparison){.is_uncompared =
                                         repeats_an_uncompared_trial(repeats, &record->spec)};

    struct class_history *history = history_of(repeats, record->x_class);
    if (history->digests == 0) {
        history->first =
            (struct first_trial){number, index, record->status,
                                 record->spec.backend == BACKEND_CUDA, speedup_trial_of(record)};
        history->seen[history->digests++] = (struct seen_x){record->x_digest, number};
        return (struct x_comparison){.is_first = true};
    }
    if (history->right.digest)
        return record->x_digest == history->right.digest ? (struct x_comparison){0}
                                                         : outvoted(history, number, record);
    const struct seen_x *earlier = seen_before(history, record->x_digest);
    return earlier ? agreed(history, *earlier, number, record) : disagreed(history, number, record);
}

const struct class_history *repeats_next_retest(struct repeats *repeats)
{
    while (repeats->retested < repeats->count) {
        const struct class_history *history = &repeats->classes[repeats->retested++];
        if (class_is_unsettled(history))
            return history;
    }
    return NULL;
}

char *mismatch_json_line(const struct x_comparison *comparison, uint64_t x_class)
{
    json_t *record = new_record("mismatch"), *trials = json_array();
    for (int64_t i = 0; i < COUNT_OF(comparison->trials) && comparison->trials[i]; i++)
        json_array_append_new(trials, json_integer(comparison->trials[i]));
    set_field(record, "x_class", digest_json(x_class));
    set_field(record, "x_digest", digest_json(comparison->right_digest));
    set_field(record, "trials", trials);
    set_field(record, "detail", text_json(comparison->detail.text));
    return record_line(record);
}

void repeats_free(struct repeats *repeats)
{
    json_decref(repeats->places);
    json_decref(repeats->uncompared);
    free(repeats->classes);
}
