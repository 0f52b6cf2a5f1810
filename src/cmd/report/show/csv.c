/* Every trial, host, fault, finding and verdict as a row of one table, after RFC 4180. */
#include "../read/saved.h"

#include <stdlib.h>

/* Scripts read these by position, so a new one goes at the end. */
static const char *const columns[] = {"file",
                                      "launch",
                                      "kind",
                                      "host",
                                      "stage",
                                      "status",
                                      "is_score",
                                      "n",
                                      "nb",
                                      "p",
                                      "q",
                                      "variant",
                                      "backend",
                                      "isa",
                                      "ceiling",
                                      "shm",
                                      "shm_isa",
                                      "threads",
                                      "started",
                                      "seconds",
                                      "gflops",
                                      "peak_gflops",
                                      "residual",
                                      "ghz",
                                      "jitter_share",
                                      "watts",
                                      "measure",
                                      "peers_gflops",
                                      "dgemm_gflops",
                                      "memory_gbytes_per_second",
                                      "network_gbytes_per_second",
                                      "latency_microseconds",
                                      "reason"};

/* A cell is text or a number; it is empty if it has neither. */
struct row {
    const char *texts[COUNT_OF(columns)];
    double numbers[COUNT_OF(columns)];
};

static int column_of(const char *name)
{
    int column = 0;
    while (!is(columns[column], name))
        column++;
    return column;
}

static void set_text(struct row *row, const char *name, const char *text)
{
    row->texts[column_of(name)] = text;
}

static void set_number(struct row *row, const char *name, double number)
{
    row->numbers[column_of(name)] = number;
}

static struct row row_of_kind(const struct saved_launch *launch, const char *kind)
{
    struct row row = {0};
    for (int64_t i = 0; i < COUNT_OF(columns); i++)
        row.numbers[i] = NAN;
    set_text(&row, "file", launch->file);
    set_number(&row, "launch", (double)launch->number);
    set_text(&row, "kind", kind);
    return row;
}

/* An apostrophe keeps a spreadsheet from seeing a formula. One that parts cells at semicolons, as
 * in much of Europe, could start a cell after any of them. */
static void write_text(FILE *stream, const char *text)
{
    bool may_start_cell = true;
    fputc('"', stream);
    for (; *text; text++) {
        if (may_start_cell && strchr("=+-@", *text))
            fputc('\'', stream);
        may_start_cell = *text == ';' || (may_start_cell && strchr(" \"", *text));
        fprintf(stream, *text == '"' ? "\"%c" : "%c", *text);
    }
    fputc('"', stream);
}

static void write_row(FILE *stream, const struct row *row)
{
    for (int64_t i = 0; i < COUNT_OF(columns); i++) {
        if (row->texts[i])
            write_text(stream, row->texts[i]);
        else if (isfinite(row->numbers[i]))
            fprintf(stream, "%.10g", row->numbers[i]);
        fputs(i + 1 < COUNT_OF(columns) ? "," : "\r\n", stream);
    }
}

static void write_trial(FILE *stream, const struct saved_launch *launch,
                        const struct saved_trial *trial)
{
    struct row row = row_of_kind(launch, "trial");
    if (trial_is_of_one_host(trial) && trial->rank_count > 0)
        set_text(&row, "host", launch->hosts[trial->ranks[0].host].name);
    set_text(&row, "stage", trial->stage);
    set_text(&row, "status", trial->status);
    set_number(&row, "is_score", trial == launch->best);
    set_number(&row, "n", (double)trial->n);
    set_number(&row, "nb", (double)trial->nb);
    set_number(&row, "p", (double)trial->p);
    set_number(&row, "q", (double)trial->q);
    set_text(&row, "variant", trial->variant);
    set_text(&row, "backend", trial->backend);
    set_text(&row, "isa", trial->isa);
    set_text(&row, "ceiling", trial->ceiling);
    set_text(&row, "shm", trial->shm);
    set_text(&row, "shm_isa", trial->shm_isa);
    set_number(&row, "threads", trial->threads);
    set_text(&row, "started", trial->started);
    set_number(&row, "seconds", trial->seconds);
    set_number(&row, "gflops", trial->gflops);
    set_number(&row, "peak_gflops", trial->peak_gflops);
    set_number(&row, "residual", trial->residual);
    set_number(&row, "ghz", trial->ghz);
    set_number(&row, "jitter_share", trial->jitter_share);
    set_number(&row, "watts", trial->watts);
    set_text(&row, "reason", trial->reason);
    write_row(stream, &row);
}

static void write_host(FILE *stream, const struct saved_launch *launch,
                       const struct saved_host *host)
{
    static const char *const measures[] = {
        [MEASURE_DGEMM] = "dgemm", [MEASURE_UPDATE] = "update", [MEASURE_ALONE] = "alone"};
    struct row row = row_of_kind(launch, "host");
    set_text(&row, "host", host->name);
    set_text(&row, "status", host->status);
    set_text(&row, "measure", measures[launch->measure]);
    set_number(&row, "gflops", host->gflops);
    set_number(&row, "peers_gflops", host->typical_gflops);
    set_number(&row, "peak_gflops", host->gauges[GAUGE_PEAK]);
    set_number(&row, "dgemm_gflops", host->gauges[GAUGE_DGEMM]);
    set_number(&row, "memory_gbytes_per_second", host->gauges[GAUGE_MEMORY]);
    set_number(&row, "network_gbytes_per_second", host->gauges[GAUGE_LINK]);
    set_number(&row, "latency_microseconds", host->gauges[GAUGE_LATENCY]);
    set_text(&row, "reason", host->reason);
    write_row(stream, &row);
}

static void write_remark(FILE *stream, const struct saved_launch *launch, const char *kind,
                         const char *host, const char *status, const char *reason)
{
    struct row row = row_of_kind(launch, kind);
    set_text(&row, "host", host);
    set_text(&row, "status", status);
    set_text(&row, "reason", reason);
    write_row(stream, &row);
}

static void write_launch(FILE *stream, const struct saved_launch *launch)
{
    if (launch->ruling != RULING_NONE)
        write_remark(stream, launch, "verdict", NULL,
                     launch->ruling == RULING_ACCEPTED ? "accepted" : "not accepted",
                     launch->ruling_reason);
    for (int64_t i = 0; i < launch->trial_count; i++)
        write_trial(stream, launch, &launch->trials[i]);
    for (int64_t i = 0; i < launch->host_count; i++)
        write_host(stream, launch, launch->ranking[i]);
    for (int64_t i = 0; i < launch->fault_count; i++)
        write_remark(stream, launch, "fault", launch->faults[i].culprits, launch->faults[i].cause,
                     launch->faults[i].detail);
    for (int64_t i = 0; i < launch->finding_count; i++)
        write_remark(stream, launch, "finding", launch->findings[i].host, launch->findings[i].kind,
                     launch->findings[i].text);
}

void results_write_csv(FILE *stream, const struct results *results)
{
    for (int64_t i = 0; i < COUNT_OF(columns); i++)
        fprintf(stream, "%s%s", columns[i], i + 1 < COUNT_OF(columns) ? "," : "\r\n");
    for (int64_t i = 0; i < results->launch_count; i++)
        write_launch(stream, &results->launches[i]);
}
