/* Doctor's text. Hosts with the same finding share a line, and the results file has the rest. */
#include "checkup.h"
#include "output.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const char *checkup_wrong(const struct checkup *checkup, int host)
{
    for (int kind = 0; kind < WRONG_FINDINGS; kind++)
        if (checkup->findings[host][kind])
            return checkup->findings[host][kind];
    return NULL;
}

/* ---- Figures ---- */

struct reading {
    double value;
    const char *host, *gpu;
};

static int by_value(const void *left, const void *right)
{
    const struct reading *a = left, *b = right;
    return (a->value > b->value) - (a->value < b->value);
}

static void add_reading(struct text *line, const char *before, const struct reading *reading)
{
    text_append(line, ", %s %.2f (%s%s%s)", before, reading->value, reading->host,
                *reading->gpu ? " GPU " : "", reading->gpu);
}

static void note_figure(FILE *stream, const struct checkup *checkup, enum figure figure)
{
    bool of_gpu = figure >= HOST_FIGURES;
    int count = of_gpu ? checkup->gpu_count : checkup->host_count, known = 0;
    struct reading *readings = allocate(count, sizeof *readings);
    for (int i = 0; i < count; i++) {
        const struct host_checkup *host = &checkup->hosts[of_gpu ? checkup->gpus[i].host : i];
        readings[known] =
            (struct reading){of_gpu ? checkup->gpus[i].figures[figure] : host->figures[figure],
                             host->record.name, of_gpu ? checkup->gpus[i].identity.pci : ""};
        known += isfinite(readings[known].value);
    }
    qsort(readings, (size_t)known, sizeof *readings, by_value);

    struct text line = {""};
    if (known == 0)
        text_append(&line, "unknown");
    else
        text_append(&line, "%s%.2f %s", known > 1 ? "median " : "",
                    (readings[(known - 1) / 2].value + readings[known / 2].value) / 2,
                    figure_words[figure].unit);
    if (known > 1) {
        add_reading(&line, "lowest", &readings[0]);
        add_reading(&line, "highest", &readings[known - 1]);
    }
    if (known > 0 && known < count)
        text_append(&line, "; unknown on %d", count - known);
    note_printf(stream, "%s: %s", figure_words[figure].name, line.text);
    free(readings);
}

static bool applies(const struct checkup *checkup, enum figure figure)
{
    if (figure == FIGURE_BLAS_DGEMM)
        return checkup->with_blas;
    if (figure == FIGURE_LATENCY || figure == FIGURE_NETWORK)
        return checkup->host_count > 1;
    return figure < HOST_FIGURES || checkup->gpu_count > 0;
}

/* ---- Findings ---- */

/* The hosts that have one kind of finding. */
struct roll {
    int count;
    int *hosts; /* free() them */
};

static struct roll roll_of(const struct checkup *checkup, enum finding_kind kind)
{
    struct roll roll = {0, allocate(checkup->host_count, sizeof *roll.hosts)};
    for (int host = 0; host < checkup->host_count; host++)
        if (checkup->findings[host][kind])
            roll.hosts[roll.count++] = host;
    return roll;
}

/* Names the hosts whose finding is `text`, or all if that is NULL, and takes them off the roll. */
static struct text call_roll(const struct checkup *checkup, enum finding_kind kind,
                             struct roll *roll, const char *text)
{
    struct text names = {""};
    int called = 0, left = 0;
    for (int i = 0; i < roll->count; i++) {
        int host = roll->hosts[i];
        if (text && strcmp(checkup->findings[host][kind], text) != 0)
            roll->hosts[left++] = host;
        else if (called++ < MAX_HOSTS_NAMED)
            text_append(&names, "%s%s", called > 1 ? ", " : "", checkup->hosts[host].record.name);
    }
    if (called > MAX_HOSTS_NAMED)
        text_append(&names, " and %d more", called - MAX_HOSTS_NAMED);
    roll->count = left;
    return names;
}

/* Returns whether there was any. */
static bool note_findings(FILE *stream, const struct checkup *checkup, enum finding_kind kind)
{
    struct roll roll = roll_of(checkup, kind);
    bool any = roll.count > 0;
    if (any)
        note_printf(stream, "%s: %s, on %d host%s", kind < WRONG_FINDINGS ? "error" : "warning",
                    finding_words[kind].title, roll.count, plural(roll.count));
    for (int lines = 0; roll.count > 0 && lines < MAX_HOSTS_NAMED; lines++) {
        const char *text = checkup->findings[roll.hosts[0]][kind];
        note_printf(stream, "    %s: %s", call_roll(checkup, kind, &roll, text).text, text);
    }
    if (roll.count > 0)
        note_printf(stream, "    also %s; --json has each",
                    call_roll(checkup, kind, &roll, NULL).text);
    if (any)
        note_printf(stream, "    what to do: %s", finding_words[kind].remedy);
    free(roll.hosts);
    return any;
}

void print_checkup(FILE *stream, const struct checkup *checkup, bool quiet)
{
    for (enum figure figure = 0; figure < FIGURE_COUNT && !quiet; figure++)
        if (applies(checkup, figure))
            note_figure(stream, checkup, figure);

    int warnings = 0, wrong = 0;
    for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++)
        warnings += note_findings(stream, checkup, kind) && kind >= WRONG_FINDINGS;
    for (int host = 0; host < checkup->host_count; host++)
        wrong += checkup_wrong(checkup, host) != NULL;

    struct text tests = {""};
    if (wrong > 0)
        text_append(&tests, "wrong results on %d of %d host%s%s", wrong, checkup->host_count,
                    plural(checkup->host_count), checkup->complete ? "" : ", and ");
    if (!checkup->complete)
        text_append(&tests, "not every self-test ran");
    else if (wrong == 0)
        text_append(&tests, "every self-test was right on %d host%s", checkup->host_count,
                    plural(checkup->host_count));
    note_printf(stream, "doctor: %s; %d warning%s", tests.text, warnings, plural(warnings));
}

void print_checkup_warnings(FILE *stream, const struct checkup *checkup)
{
    for (enum finding_kind kind = 0; kind < FINDING_KINDS; kind++) {
        struct roll roll = roll_of(checkup, kind);
        struct text others = {""};
        if (roll.count > 1)
            text_append(&others, " and %d more", roll.count - 1);
        if (roll.count > 0)
            note_printf(stream, "warning: %s on host %s%s: %s; %s", finding_words[kind].title,
                        checkup->hosts[roll.hosts[0]].record.name, others.text,
                        checkup->findings[roll.hosts[0]][kind], finding_words[kind].remedy);
        free(roll.hosts);
    }
}
