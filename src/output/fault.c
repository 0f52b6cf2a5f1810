/* What the guard or the watchdog found, as a line and as a record. */
#include "internal.h"
#include "record/json.h"

#include <inttypes.h>

static bool is_first_on_host(const struct fault *fault, int index)
{
    for (int i = 0; i < index; i++)
        if (strcmp(fault->culprits[i].host, fault->culprits[index].host) == 0)
            return false;
    return true;
}

void print_fault(FILE *stream, const struct fault *fault)
{
    struct text line = {""};
    for (int i = 0; i < min64(fault->culprit_count, MAX_HOSTS_NAMED); i++) {
        text_append(&line, "%s host %s", i > 0 ? "," : "", fault->culprits[i].host);
        if (fault->culprits[i].rank >= 0)
            text_append(&line, " (rank %d)", fault->culprits[i].rank);
    }
    if (fault->culprit_count > MAX_HOSTS_NAMED)
        text_append(&line, " and others");
    if (fault->culprit_count == 0)
        text_append(&line, " host unknown");
    if (*fault->phase)
        text_append(&line, ", phase %s", fault->phase);
    if (fault->step >= 0)
        text_append(&line, ", step %" PRId64, fault->step);
    note_printf(stream, "error: %s:%s: %s", fault_is_wrong_result(fault) ? "guard" : "watchdog",
                line.text, fault->detail.text);
}

char *fault_json_line(const struct fault *fault)
{
    json_t *hosts = json_array(), *ranks = json_array();
    for (int i = 0; i < fault->culprit_count; i++) {
        const struct culprit *culprit = &fault->culprits[i];
        if (is_first_on_host(fault, i))
            json_array_append_new(hosts, text_json(culprit->host));
        if (culprit->rank >= 0)
            json_array_append_new(ranks, json_pack("{s:i, s:o}", "rank", culprit->rank, "host",
                                                   text_json(culprit->host)));
    }

    json_t *object = new_record("fault");
    set_field(object, "cause", json_string(fault_cause_names[fault->cause]));
    set_field(object, "step", fault->step >= 0 ? json_integer(fault->step) : json_null());
    set_field(object, "phase", text_or_null(fault->phase));
    set_field(object, "culprits", hosts);
    set_field(object, "ranks", ranks);
    set_field(object, "detail", text_json(fault->detail.text));
    return record_line(object);
}
