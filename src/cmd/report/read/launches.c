/* Tells launches apart by their ids, passes over records that were read before, and finds the order
 * in which launches ran. */
#include "reader.h"

#include "base/hash.h"

#include <inttypes.h>

/* ---- Which launch ---- */

struct saved_launch *reader_launch(struct results_reader *reader)
{
    if (!reader->launch) {
        reader->launch = launch_add(reader->results, reader->file);
        reader_note_line(reader);
    }
    return reader->launch;
}

struct saved_launch *launch_with_id(const struct results *results, const char *id)
{
    const json_t *index = json_object_get(results->launch_indices, id);
    return index ? &results->launches[json_integer_value(index)] : NULL;
}

void reader_use_launch(struct results_reader *reader, const char *id)
{
    struct results *results = reader->results;
    if ((reader->launch = launch_with_id(results, id)))
        return;
    json_object_set_new_nocheck(results->launch_indices, id, json_integer(results->launch_count));
    reader_launch(reader)->id = id;
    reader->launch->ending = ENDING_MISSING;
}

/* ---- Copies ---- */

/* It goes by values, not by bytes, so that it also knows a copy that has been through jq. */
struct record_key record_key(json_t *record)
{
    uint64_t sum = 0;
    const char *key = NULL;
    const json_t *value = NULL;
    json_object_foreach (record, key, value) {
        double number = json_is_true(value) ? 1 : json_number_value(value);
        uint64_t hash = hash_bytes(FIRST_HASH, key, strlen(key));
        hash = hash_bytes(hash, &number, sizeof number);
        sum += hash_bytes(hash, json_string_value(value), json_string_length(value));
    }
    struct record_key text;
    snprintf(text.digits, sizeof text.digits, "%" PRIx64, sum);
    return text;
}

static struct launch_place *place_in_file(const struct saved_launch *launch, int64_t file)
{
    struct launch_place *last =
        launch->place_count > 0 ? &launch->places[launch->place_count - 1] : NULL;
    return last && last->file == file ? last : NULL;
}

/* A copy starts with another file or with another setup. */
void reader_note_copy(struct results_reader *reader, bool is_setup)
{
    struct saved_launch *launch = reader->launch;
    if ((is_setup && launch->has_setup) || !place_in_file(launch, reader->results->file_count)) {
        json_decref(launch->records_in_copy);
        launch->records_in_copy = json_object();
    }
    if (!place_in_file(launch, reader->results->file_count) || launch->place_count > 1)
        reader_note_line(reader);
}

/* A launch may have equal records, such as those of repeats that were skipped. Each counts as often
 * as it occurs in any one copy of the launch. */
bool reader_has_read(struct results_reader *reader, bool is_setup, struct record_key key)
{
    struct saved_launch *launch = reader->launch;
    int64_t read = json_integer_value(json_object_get(launch->records_read, key.digits));
    return (is_setup && launch->has_setup) ||
           (launch->records_in_copy && count_up(launch->records_in_copy, key.digits) <= read);
}

/* ---- Order ---- */

void reader_note_line(struct results_reader *reader)
{
    struct saved_launch *launch = reader->launch;
    struct results *results = reader->results;
    struct launch_place *place = place_in_file(launch, results->file_count);
    if (!place) {
        place = APPEND(launch->places, launch->place_count);
        *place = (struct launch_place){results->file_count, .first_line = reader->number};
        *APPEND(results->appearances, results->appearance_count) =
            (struct appearance){results->file_count, launch - results->launches};
    }
    place->last_line = reader->number;
}

/* Only the system's solves count, since another host's clock may be wrong. */
static void bound_by_own_stamps(struct saved_launch *launch)
{
    launch->earliest = launch->latest = launch->order_seconds = epoch_seconds(launch->started);
    for (int64_t i = 0; i < launch->trial_count; i++) {
        if (!trial_is_of_system(&launch->trials[i]))
            continue;
        launch->earliest = fmin(launch->earliest, epoch_seconds(launch->trials[i].started));
        launch->latest = fmax(launch->latest, epoch_seconds(launch->trials[i].started));
    }
    if (launch->unfinished)
        launch->latest = fmax(launch->latest, last_progress(launch)->time);
    /* Text has local time, which may be 12 hours behind UTC. */
    if (launch->started && !strchr(launch->started, 'Z'))
        launch->latest += 12 * 3600;
}

/* If a launch is stamped earlier than one above it, the clock went back, and either stamp may be
 * the true one. */
void bound_launches(struct results *results)
{
    for (int64_t i = 0; i < results->launch_count; i++)
        bound_by_own_stamps(&results->launches[i]);
    const struct appearance *seen = results->appearances;
    for (int64_t i = 1, back = results->appearance_count - 1; back > 0; i++, back--) {
        struct saved_launch *above = &results->launches[seen[i - 1].launch],
                            *below = &results->launches[seen[i].launch];
        if (seen[i].file == seen[i - 1].file && below->order_seconds < above->order_seconds) {
            below->order_seconds = above->order_seconds;
            below->latest = fmax(below->latest, above->latest);
        }
        above = &results->launches[seen[back - 1].launch];
        below = &results->launches[seen[back].launch];
        if (seen[back].file == seen[back - 1].file && below->earliest < above->earliest)
            above->earliest = below->earliest;
    }
}

static bool find_common_file(const struct saved_launch *a, const struct saved_launch *b,
                             struct launch_place *of_a, struct launch_place *of_b)
{
    for (int64_t i = 0, k = 0; i < a->place_count && k < b->place_count;) {
        *of_a = a->places[i], *of_b = b->places[k];
        if (of_a->file == of_b->file)
            return true;
        ++*(of_a->file < of_b->file ? &i : &k);
    }
    return false;
}

bool launch_began_before(const struct saved_launch *a, const struct saved_launch *b)
{
    struct launch_place of_a, of_b;
    if (find_common_file(a, b, &of_a, &of_b))
        return of_a.first_line == of_b.first_line ? a < b : of_a.first_line < of_b.first_line;
    return a->order_seconds < b->order_seconds || (!(a->order_seconds > b->order_seconds) && a < b);
}

bool launch_was_over_before(const struct saved_launch *a, const struct saved_launch *b)
{
    struct launch_place of_a, of_b;
    if (find_common_file(a, b, &of_a, &of_b))
        return of_a.last_line < of_b.first_line;
    return a->latest < b->earliest || (!(a->latest > b->earliest) && a < b);
}
