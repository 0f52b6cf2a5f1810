/* What the guard, the watchdog, the audit and `doctor` found, and what `accept` remarked on. */
#include "base/host_list.h"
#include "sections.h"

#include <ctype.h>

void put_faults(const struct document *document, const struct saved_launch *launch)
{
    if (launch->fault_count == 0)
        return;
    struct table table = table_of("Cause\t>Step\tPhase\tHosts\tWhat was seen");
    for (int64_t i = 0; i < min64(launch->fault_count, max_rows(document)); i++) {
        const struct saved_fault *fault = &launch->faults[i];
        table_add(&table, BAD, "%s\t%s\t%s\t%s\t%s", or_unknown(fault->cause),
                  figure_text(fault->step, 0).text, or_unknown(fault->phase),
                  or_unknown(fault->folded_culprits), or_blank(fault->detail));
    }
    put_section(document, "faults", "Faults");
    put_rows(document, &table, launch->fault_count, "faults");
    put_end(document);
}

/* Findings that differ at most in their hosts and their figures. */
struct like_findings {
    const struct saved_finding *first;
    bool figures_differ;
    const char **hosts;
    int64_t count;
};

/* The figures of a wrong result or a remark are evidence, so those must agree in full. */
static char *likeness_of(const struct saved_finding *finding)
{
    struct memory_stream key;
    memory_stream_open(&key);
    fprintf(key.stream, "%s %d ", or_blank(finding->kind), finding->host != NULL);
    for (const char *at = or_blank(finding->text); *at; at++)
        if (finding->is_wrong || !finding->host || !(isdigit((unsigned char)*at) || *at == '.'))
            fputc(*at, key.stream);
    return memory_stream_close(&key);
}

/* Returns the groups of wrong results and then the others, each in the order of their first
 * findings. */
static struct like_findings *group_findings(const struct saved_launch *launch, int64_t *count)
{
    struct like_findings *groups = allocate(launch->finding_count, sizeof *groups);
    json_t *indices = json_object();
    for (int64_t i = 0; i < 2 * launch->finding_count; i++) {
        const struct saved_finding *finding = &launch->findings[i % launch->finding_count];
        if (finding->is_wrong != (i < launch->finding_count))
            continue;
        char *key = likeness_of(finding);
        if (!json_object_get(indices, key)) {
            json_object_set_new_nocheck(indices, key, json_integer(*count));
            groups[(*count)++].first = finding;
        }
        struct like_findings *group = &groups[json_integer_value(json_object_get(indices, key))];
        group->figures_differ |= finding->text != group->first->text;
        if (finding->host)
            *APPEND(group->hosts, group->count) = finding->host;
        free(key);
    }
    json_decref(indices);
    return groups;
}

void put_findings(const struct document *document, const struct saved_launch *launch)
{
    if (launch->finding_count == 0)
        return;
    int64_t count = 0;
    struct like_findings *groups = group_findings(launch, &count);
    json_t *advised = json_object();
    struct table table = table_of("Hosts\tFinding\tWhat to do");
    for (struct like_findings *group = groups; group < groups + count; group++) {
        const struct saved_finding *first = group->first;
        bool has_advice = document->is_page && count_up(advised, or_blank(first->remedy)) == 1;
        struct text example = {""};
        if (group->figures_differ)
            example = text_printf("On %s: ", shortened(first->host, NAME_SIZE).text);
        if (table.count <= max_rows(document))
            table_add(&table, first->is_wrong ? BAD : PLAIN, "%s\t%s%s%s\t%s",
                      host_list_text(group->hosts, group->count, LIST_BYTES).text, example.text,
                      or_unknown(first->text), *example.text ? ". The others' figures differ." : "",
                      has_advice ? or_blank(first->remedy) : "");
        free(group->hosts);
    }
    json_decref(advised);
    free(groups);
    put_section(document, "findings", "Findings and remarks");
    put_rows(document, &table, count, "kinds of finding");
    put_end(document);
}
