/* Every trial, preview, host, fault, finding, verdict and ending as a row of an RFC 4180 table. */
#include "../read/submission.h"
#include "sections.h"

/* Scripts read the columns by position, so none may move. These are the ones that are filled here;
 * output/fields.c gives the positions and headings of a trial's fields. */
enum csv_column {
    CSV_FILE = 1,
    CSV_LAUNCH,
    CSV_KIND,
    CSV_HOST,
    CSV_STATUS = 6,
    CSV_IS_SCORE,
    CSV_GFLOPS = 21,
    CSV_MEASURE = 27,
    CSV_PEERS,
    CSV_REASON = 33,
    CSV_LABEL,
    CSV_HOLD,
    CSV_ENDING = 37,
    CSV_MEDIAN,
    CSV_LOWEST,
    CSV_SHORT_SOLVES,
    CSV_EFFICIENCY,
    CSV_MIN_GFLOPS,
    CSV_MIN_HOST_GFLOPS,
    CSV_MIN_EFFICIENCY,
    CSV_RPEAK = 48,
    CSV_RPEAK_SHARE,
    CSV_SHARE_DONE,
    CSV_PROJECTED_GFLOPS,
    CSV_PROJECTED_SECONDS,
    CSV_LOW_GFLOPS,
    CSV_HIGH_GFLOPS,
    CSV_PRECISION,
    CSV_IS_MXP_SCORE = 59
};

static const int benchmark_columns[BENCHMARK_COUNT] = {22, 29, 30, 31, 32};

struct csv_row {
    int last_column;
    struct field_value cells[MAX_CSV_COLUMNS];
};

static struct csv_row heading_row(void)
{
    struct csv_row row = {CSV_IS_MXP_SCORE,
                          {[CSV_FILE].text = "file",
                           [CSV_LAUNCH].text = "launch",
                           [CSV_KIND].text = "kind",
                           [CSV_HOST].text = "host",
                           [CSV_IS_SCORE].text = "is_score",
                           [CSV_MEASURE].text = "measure",
                           [CSV_PEERS].text = "peers_gflops",
                           [CSV_LABEL].text = "label",
                           [CSV_HOLD].text = "isa_hold",
                           [CSV_ENDING].text = "ending",
                           [CSV_MEDIAN].text = "median_gflops",
                           [CSV_LOWEST].text = "lowest_gflops",
                           [CSV_SHORT_SOLVES].text = "short_solves",
                           [CSV_EFFICIENCY].text = "efficiency",
                           [CSV_MIN_GFLOPS].text = "min_gflops",
                           [CSV_MIN_HOST_GFLOPS].text = "min_host_gflops",
                           [CSV_MIN_EFFICIENCY].text = "min_efficiency",
                           [CSV_RPEAK].text = "rpeak_gflops",
                           [CSV_RPEAK_SHARE].text = "rpeak_share",
                           [CSV_SHARE_DONE].text = "share_done",
                           [CSV_PROJECTED_GFLOPS].text = "projected_gflops",
                           [CSV_PROJECTED_SECONDS].text = "projected_seconds",
                           [CSV_LOW_GFLOPS].text = "low_gflops",
                           [CSV_HIGH_GFLOPS].text = "high_gflops",
                           [CSV_IS_MXP_SCORE].text = "is_mxp_score"}};
    for (int i = 0; i < BENCHMARK_COUNT; i++)
        row.cells[benchmark_columns[i]].text = benchmark_keys[i];
    /* Cell 0 takes the fields that have no column, and is never written. */
    for (const struct field *field = saved_trial_fields(); field->key; field++) {
        row.cells[field->column].text = field->heading ? field->heading : field->key;
        row.last_column = (int)max64(row.last_column, field->column);
    }
    return row;
}

static struct csv_row row_of_kind(const struct saved_launch *launch, const char *kind)
{
    static const char *const endings[] = {
        [ENDING_MISSING] = "missing", [ENDING_CUT_SHORT] = "cut short", [ENDING_WHOLE] = "whole"};
    struct csv_row row = heading_row();
    for (int column = 0; column <= row.last_column; column++)
        row.cells[column] = (struct field_value){NULL, NAN};
    row.cells[CSV_FILE].text = launch->file;
    row.cells[CSV_LAUNCH].number = (double)launch->number;
    row.cells[CSV_KIND].text = kind;
    row.cells[CSV_LABEL].text = launch->label;
    row.cells[CSV_ENDING].text = endings[launch->ending];
    return row;
}

/* An apostrophe keeps a spreadsheet from seeing a formula. In much of Europe, spreadsheets split
 * cells at semicolons, so a cell could also start after any semicolon. */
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

static void write_row(FILE *stream, const struct csv_row *row)
{
    for (int column = 1; column <= row->last_column; column++) {
        if (row->cells[column].text)
            write_text(stream, row->cells[column].text);
        else if (isfinite(row->cells[column].number))
            fprintf(stream, "%.10g", row->cells[column].number);
        fputs(column < row->last_column ? "," : "\r\n", stream);
    }
}

static struct csv_row row_of_trial(const struct saved_launch *launch, const char *kind,
                                   const struct saved_trial *trial)
{
    struct csv_row row = row_of_kind(launch, kind);
    row.cells[CSV_IS_SCORE].number = row.cells[CSV_IS_MXP_SCORE].number = 0;
    row.cells[CSV_HOLD].text = trial->ceiling ? launch->hold : NULL;
    for (const struct field *field = saved_trial_fields(); field->key; field++)
        row.cells[field->column] = trial_value(trial, field);
    row.cells[CSV_PRECISION].text = precision_of(trial);
    return row;
}

/* Scripts that pick rows by `kind` or by `is_score` must never get a mixed rate for a score. */
static void write_trial(FILE *stream, const struct saved_launch *launch,
                        const struct saved_trial *trial)
{
    struct csv_row row = row_of_trial(launch, trial_is_mxp(trial) ? "mxp" : "trial", trial);
    if (trial_is_of_one_host(trial) && trial->host >= 0)
        row.cells[CSV_HOST].text = launch->hosts[trial->host].name;
    row.cells[trial_is_mxp(trial) ? CSV_IS_MXP_SCORE : CSV_IS_SCORE].number =
        is_score(launch, trial);
    if (launch->rpeak_gflops > 0 && trial_is_of_system(trial) && !trial_is_mxp(trial))
        row.cells[CSV_RPEAK].number = launch->rpeak_gflops;
    row.cells[CSV_RPEAK_SHARE].number = rpeak_share(launch, trial);
    row.cells[CSV_SHARE_DONE].number = trial->share_done;
    write_row(stream, &row);
}

static void write_unfinished(FILE *stream, const struct saved_launch *launch)
{
    const struct saved_progress *last = last_progress(launch);
    struct saved_trial trial = launch->unfinished->trial;
    struct text reason = unfinished_text(launch);
    trial.ghz = last->sensors.ghz, trial.watts = last->sensors.watts;
    trial.reason = reason.text;
    struct csv_row row = row_of_trial(launch, "unfinished", &trial);
    row.cells[CSV_SHARE_DONE].number = last->share_done;
    row.cells[CSV_PROJECTED_GFLOPS].number = last->projected_gflops;
    row.cells[CSV_PROJECTED_SECONDS].number = last->projected_seconds;
    write_row(stream, &row);
}

static void write_preview(FILE *stream, const struct saved_launch *launch,
                          const struct saved_preview *preview)
{
    struct saved_trial trial = preview->trial;
    trial.watts = preview->sensors.watts;
    struct csv_row row = row_of_trial(launch, "preview", &trial);
    row.cells[CSV_PROJECTED_GFLOPS].number = preview->projected_gflops;
    row.cells[CSV_PROJECTED_SECONDS].number = preview->projected_seconds;
    row.cells[CSV_LOW_GFLOPS].number = preview->low_gflops;
    row.cells[CSV_HIGH_GFLOPS].number = preview->high_gflops;
    write_row(stream, &row);
}

static void write_host(FILE *stream, const struct saved_launch *launch,
                       const struct saved_host *host)
{
    static const char *const sources[] = {
        [RATE_OF_DGEMM] = "dgemm", [RATE_OF_UPDATE] = "update", [RATE_ALONE] = "alone"};
    struct csv_row row = row_of_kind(launch, "host");
    row.cells[CSV_HOST].text = host->name;
    row.cells[CSV_STATUS].text = host->status;
    row.cells[CSV_MEASURE].text = sources[launch->rate_source];
    row.cells[CSV_PRECISION].text = host_rates_precision(launch);
    row.cells[CSV_GFLOPS].number = host->gflops;
    row.cells[CSV_PEERS].number = host->peers_gflops;
    for (int i = 0; i < BENCHMARK_COUNT; i++)
        row.cells[benchmark_columns[i]].number = host->benchmarks[i];
    row.cells[CSV_REASON].text = host->reason;
    row.cells[CSV_MEDIAN].number = host->median_gflops;
    row.cells[CSV_LOWEST].number = host->lowest_gflops;
    row.cells[CSV_SHORT_SOLVES].number = host->short_solves;
    write_row(stream, &row);
}

static void write_remark(FILE *stream, const struct saved_launch *launch, const char *kind,
                         const char *host, const char *status, const char *reason)
{
    struct csv_row row = row_of_kind(launch, kind);
    row.cells[CSV_HOST].text = host;
    row.cells[CSV_STATUS].text = status;
    row.cells[CSV_REASON].text = reason;
    write_row(stream, &row);
}

static void write_verdict(FILE *stream, const struct saved_launch *launch)
{
    struct csv_row row = row_of_kind(launch, "verdict");
    row.cells[CSV_STATUS].text = launch->verdict == VERDICT_ACCEPTED ? "accepted" : "not accepted";
    row.cells[CSV_REASON].text = launch->verdict_reason;
    row.cells[CSV_PRECISION].text = launch->precision;
    row.cells[CSV_EFFICIENCY].number = launch->system_gflops / launch->sum_gflops;
    row.cells[CSV_MIN_GFLOPS].number = launch->min_gflops;
    row.cells[CSV_MIN_HOST_GFLOPS].number = launch->min_host_gflops;
    row.cells[CSV_MIN_EFFICIENCY].number = launch->min_efficiency;
    write_row(stream, &row);
}

static void write_launch(FILE *stream, const struct saved_launch *launch)
{
    struct text ending = ending_text(launch), gaps = detail_gaps_text(launch);
    if (launch->verdict != NO_VERDICT)
        write_verdict(stream, launch);
    for (int64_t i = 0; i < launch->trial_count; i++) {
        for (int64_t k = 0; k < trial_known_solves(&launch->trials[i]); k++) {
            struct saved_trial solve = trial_solve(&launch->trials[i], k);
            write_trial(stream, launch, &solve);
        }
    }
    if (launch->unfinished)
        write_unfinished(stream, launch);
    for (int64_t i = 0; i < launch->preview_count; i++)
        write_preview(stream, launch, &launch->previews[i]);
    for (int64_t i = 0; i < launch->host_count; i++)
        write_host(stream, launch, launch->ranking[i]);
    for (int64_t i = 0; i < launch->fault_count; i++)
        write_remark(stream, launch, "fault", launch->faults[i].culprits, launch->faults[i].cause,
                     launch->faults[i].detail);
    for (int64_t i = 0; i < launch->finding_count; i++)
        write_remark(stream, launch, "finding", launch->findings[i].host, launch->findings[i].kind,
                     launch->findings[i].text);
    for (int64_t i = 0; i < launch->caution_count; i++)
        write_remark(stream, launch, "finding", NULL, "caution", launch->cautions[i]);
    for (int64_t i = 0; i < launch->missing_count; i++)
        write_remark(stream, launch, "finding", launch->missing_hosts[i], "missing",
                     "it is in the baseline, and not in this launch");
    if (*ending.text)
        write_remark(stream, launch, "finding", NULL, "ending", ending.text);
    if (*gaps.text)
        write_remark(stream, launch, "finding", NULL, "detail", gaps.text);
}

/* Each goes with the latest launch of its trend. */
static void write_falls(FILE *stream, const struct results *results)
{
    struct trends trends = trends_of(results);
    for (int64_t i = 0; i < trends.fleet_count; i++) {
        const struct fleet *fleet = &trends.fleets[i];
        if (fleet->fall.is_found)
            write_remark(stream, fleet->trends[0]->runs[fleet->trends[0]->count - 1].launch,
                         "finding", NULL, "fall", fleet_fall_text(&trends, fleet).text);
    }
    for (int64_t i = 0; i < trends.trend_count; i++) {
        const struct trend *trend = &trends.trends[i];
        if (trend->fall.is_found)
            write_remark(stream, trend->runs[trend->count - 1].launch, "finding",
                         trend->runs->host->name, "fall", fall_text(trend).text);
    }
    trends_free(&trends);
}

void results_write_csv(FILE *stream, const struct results *results)
{
    struct csv_row row = heading_row();
    for (int column = 1; column <= row.last_column; column++)
        fprintf(stream, "%s%s", row.cells[column].text, column < row.last_column ? "," : "\r\n");
    for (int64_t i = 0; i < results->launch_count; i++)
        write_launch(stream, &results->launches[i]);
    write_falls(stream, results);
}
