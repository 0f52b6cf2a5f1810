/* Gives each line of a file to its source and its reader, so that none is lost in silence. */
#include "log.h"

/* ---- Lines of text ---- */

static void trim_end(char *text)
{
    for (size_t end = strlen(text); end > 0 && strchr(BLANKS, text[end - 1]);)
        text[--end] = '\0';
}

static void use_text_launch(struct log *log, const struct source *source)
{
    log_use_launch(log, source ? source->netlib.launch : -1);
}

/* Only a check has these dots. Other programs say FAILED too. */
static void note_failure(struct log *log, struct source *source, const char *text)
{
    if (strstr(text, "... FAILED")) {
        count_unlisted_failure(log, source);
        reader_skip(&log->reader, "a check that cannot be read, but counted its failure");
    } else if (strstr(text, "FAILED") || strstr(text, "\"status\":\"failed\"")) {
        reader_warn(&log->reader, "the line tells of a failure, but is no check or record");
    }
}

/* What passes for a label may be the end of a check that lost its newline. */
static void note_failure_in_label(struct log *log, struct line line)
{
    size_t bytes = (size_t)(line.text - log->line.bytes);
    char *rest = NULL;
    if (!memmem(log->line.bytes, bytes, "FAILED", strlen("FAILED")))
        return;
    struct source *source = log_nearest_source(log, &rest);
    use_text_launch(log, source);
    char first = *line.text;
    *line.text = '\0';
    note_failure(log, source, log->line.bytes);
    *line.text = first;
}

/* For what follows a torn line, or a label that is too long: its source is unknown. */
static void skip_rest(struct log *log, struct source *source, struct line rest)
{
    use_text_launch(log, source);
    if (source) {
        source->netlib.latest.trial = -1;
        source->netlib.latest.started = NAN;
    }
    if (!strstr(rest.text, "... FAILED"))
        reader_skip(&log->reader, "a result, a check or a record that other text runs into");
    note_failure(log, source, rest.text);
}

static struct line next_not_to_lose(struct log *log, size_t first)
{
    struct line line = line_kind_within(log->line.bytes, first, SIZE_MAX);
    while (line.kind != LINE_OTHER && line.kind != LINE_RESULT && line.kind != LINE_CHECK &&
           line.kind != LINE_RECORD)
        line =
            line_kind_within(log->line.bytes, (size_t)(line.text - log->line.bytes) + 1, SIZE_MAX);
    return line;
}

static bool is_launchers_message(const char *line)
{
    static const char *const marks[] = {
        "# ", "slurmstepd", "srun:", "mpirun", "mpiexec", "prterun"};
    for (int64_t i = 0; i < COUNT_OF(marks); i++)
        if (memmem(line, strnlen(line, MAX_LABEL_BYTES), marks[i], strlen(marks[i])))
            return true;
    return false;
}

static void read_other_line(struct log *log)
{
    char *text = NULL;
    struct source *source = log_nearest_source(log, &text);
    if (source && read_record_piece(log, source))
        return;
    if (source && source->record.text.count == 1 && text[strspn(text, BLANKS)] == '"') {
        log->reader.number = source->record.line;
        reader_refuse(&log->reader, "the record is indented; put each on one line with jq -c .");
        return;
    }
    read_program_name(log, log->line.bytes);
    log->is_job_log = log->is_job_log || is_launchers_message(log->line.bytes);
    if (log->first_stray == 0)
        log->first_stray = log->reader.number;
    use_text_launch(log, source);
    struct line rest = next_not_to_lose(log, (size_t)min64(log->line.count, MAX_LABEL_BYTES));
    if (rest.kind != LINE_OTHER) {
        note_failure_in_label(log, rest);
        skip_rest(log, source, rest);
        return;
    }
    note_failure(log, source, text);
    if (strstr(text, "\"gflops\":"))
        reader_warn(&log->reader, "skipped a rate in JSON, since no record starts before it");
    else if (source && has_figures_of_result(text))
        skip_result(log, &source->netlib, "a result with a code that is not known");
    else if (source && source->netlib.has_heading && starts_like_code(text))
        skip_result(log, &source->netlib, "a result that has no figures");
    else if (source)
        read_netlib_line(log, source, (struct line){LINE_OTHER, text});
}

/* A job script that prints itself may quote an earlier run. */
static bool is_comment(const char *line, const char *text)
{
    while (text > line && strchr(BLANKS, text[-1]))
        text--;
    return text > line && text[-1] == '#';
}

/* A label that is new may be an old one with part of another line after it. Returns NULL if the
 * line cannot be given to any source. */
static struct source *source_of_text(struct log *log, struct line line)
{
    size_t bytes = (size_t)(line.text - log->line.bytes);
    struct source *source = log_find_source(log, bytes);
    if (source)
        return source;
    char *rest = NULL;
    struct source *nearest = log_nearest_source(log, &rest);
    bool is_awaited = nearest && nearest->netlib.awaits_result && log->source_count == 1;
    if (line.kind == LINE_RESULT && is_awaited)
        return nearest;
    if (line.kind == LINE_BANNER && !strstr(line.text, "--") && rest != line.text && bytes > 0) {
        use_text_launch(log, nearest); /* The line is a message that names the program. */
        note_failure(log, nearest, line.text);
        return NULL;
    }
    if (line.kind != LINE_BANNER && is_comment(log->line.bytes, line.text)) {
        if (line.kind == LINE_RESULT || strstr(line.text, "FAILED"))
            reader_warn(&log->reader, "skipped a result in a comment");
        return NULL;
    }
    if (nearest && (line.kind == LINE_CHECK || (line.kind == LINE_RESULT && *nearest->label))) {
        skip_rest(log, nearest, line);
        return NULL;
    }
    return log_add_source(log, bytes);
}

static void read_text_line(struct log *log, struct line line)
{
    log->is_job_log = true;
    if (line.kind == LINE_XLINPACK) {
        log->xlinpack_line = log->reader.number;
        return;
    }
    struct source *source = source_of_text(log, line);
    if (!source)
        return;
    struct line rest = next_not_to_lose(log, (size_t)(line.text - log->line.bytes) + 1);
    char first_of_rest = *rest.text;
    if (rest.kind != LINE_OTHER)
        *rest.text = '\0', log->ended = false;
    trim_end(line.text);
    use_text_launch(log, source);
    if (line.kind == LINE_PREVIEW)
        read_preview_note(log, source, line.text);
    else
        read_netlib_line(log, source, line);
    if (line.kind != LINE_CHECK && line.kind != LINE_REPEATED_FAILURE)
        note_failure(log, source, line.text);
    *rest.text = first_of_rest;
    if (rest.kind != LINE_OTHER)
        skip_rest(log, source, rest);
}

/* ---- Any line ---- */

static void refuse_other_forms(struct log *log, const char *line)
{
    if (starts_with(line, "\xff\xfe") || starts_with(line, "\xfe\xff"))
        reader_refuse(&log->reader, "the file is in UTF-16; save it as UTF-8");
    else if (starts_with(line, "\x1f\x8b"))
        reader_refuse(&log->reader, "the file is compressed; unpack it with gunzip");
    else if ((*line == '[' && !line[1 + strspn(line + 1, BLANKS)]) || starts_with(line, "[{\""))
        reader_refuse(&log->reader, "the records are in a JSON list; unpack it with jq -c '.[]'");
}

/* In a results file any JSON is meant as a record, and so are the zeros that a crash left. */
static bool is_meant_as_record(const struct log *log, const char *line)
{
    if (log->is_job_log || (log->first_record == 0 && log->first_stray > 0))
        return false;
    return *line == '{' || (log->first_record > 0 && (!*line || starts_with(line, "[]")));
}

/* A launch starts with its setup. Before any other record, a label that is new is an old one with
 * part of another line after it. */
static struct source *source_of_record(struct log *log, struct line line)
{
    size_t bytes = (size_t)(line.text - log->line.bytes);
    struct source *source = log_find_source(log, bytes);
    if (source)
        return source;
    char *rest = NULL;
    source = log_nearest_source(log, &rest);
    bool goes_on = source && source->records_launch >= 0 && !strstr(line.text, "\"setup\"");
    return goes_on ? source : log_add_source(log, bytes);
}

static void read_line(struct log *log)
{
    remove_inner_labels(&log->line);
    char *start = log->line.bytes + strspn(log->line.bytes, BLANKS);
    struct line line = is_meant_as_record(log, start)
                           ? (struct line){LINE_RECORD, start}
                           : line_kind_within(log->line.bytes, 0, MAX_LABEL_BYTES);
    note_failure_in_label(log, line);
    if (line.kind == LINE_RECORD) {
        log->is_job_log |= line.text != start;
        if (log->first_record == 0)
            log->first_record = log->reader.number;
        read_record_line(log, source_of_record(log, line), line.text);
    } else if (line.kind == LINE_OTHER) {
        read_other_line(log);
    } else {
        read_text_line(log, line);
    }
}

/* ---- The file ---- */

/* In a results file, a stray line may stand where a record was. */
static void refuse_stray_line(struct log *log)
{
    if (log->is_job_log || log->first_record == 0 || log->first_stray == 0)
        return;
    log->reader.number = log->first_stray;
    if (log->first_stray < log->first_record)
        reader_refuse(&log->reader, "expected a JSON record, as on line %lld",
                      (long long)log->first_record);
    else
        reader_refuse(&log->reader, "expected one JSON record on each line");
}

static void tell_of_xlinpack(struct log *log)
{
    static const char cause[] = "the table of Intel's shared-memory Linpack (xlinpack), which has "
                                "no NB, P or Q";
    log->reader.number = log->xlinpack_line;
    if (log->reader.results->launch_count == log->first_launch)
        reader_refuse(&log->reader, "cannot report %s; Intel's MP Linpack can be read", cause);
    else
        reader_warn(&log->reader, "skipped %s", cause);
}

bool read_log(struct results_reader reader, FILE *stream)
{
    struct log log = {.reader = reader,
                      .stream = stream,
                      .source_indices = json_object(),
                      .first_launch = reader.results->launch_count,
                      .records_launch = -1,
                      .text_results = json_object()};
    for (bool is_first = true; log_advance(&log); is_first = false) {
        if (is_first)
            refuse_other_forms(&log, log.line.bytes + strspn(log.line.bytes, BLANKS));
        if (!log.reader.refused)
            read_line(&log);
    }
    refuse_stray_line(&log);
    for (struct source *source = log.sources; log.source_count-- > 0; source++) {
        skip_open_record(&log, source);
        use_text_launch(&log, source);
        end_netlib_echo(&log, source);
        free(source->values.bytes);
    }
    if (log.xlinpack_line > 0)
        tell_of_xlinpack(&log);
    free(log.line.bytes);
    free(log.sources);
    json_decref(log.source_indices);
    json_decref(log.text_results);
    return !log.reader.refused;
}
