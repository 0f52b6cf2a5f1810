/* Reads a file as a job's log: xhpl's text and Shakedown's records, amid other lines, and behind
 * any label. A results file is the case with records alone. */
#ifndef SHAKEDOWN_CMD_REPORT_READ_LOG_H
#define SHAKEDOWN_CMD_REPORT_READ_LOG_H

#include "json_text.h"

/* A label is what precedes the program's own text on a line. */
enum { MAX_LABEL_BYTES = 256 };

/* doc/reference/report.md gives the reasons for these. */
enum { MAX_RECORD_BYTES = 1 << 30, MAX_TEXT_BYTES = 16 << 20 };

enum result_column {
    COLUMN_N,
    COLUMN_NB,
    COLUMN_P,
    COLUMN_Q,
    COLUMN_TIME,
    COLUMN_GFLOPS,
    COLUMN_COUNT
};

/* What netlib's text has said since its banner. */
struct netlib_state {
    int64_t launch; /* its index, or -1 */
    bool has_banner, has_summary;
    bool is_own;      /* the banner is Shakedown's */
    bool may_overlap; /* the launch before it had not ended */
    int64_t previous; /* that launch's index */
    const char *swap;
    double swap_threshold, threshold;
    bool in_echo;
    const char *echoed; /* the parameter whose values the next line may continue */

    bool is_mxp;           /* the program is known to be an HPL-MxP, so all its results are */
    bool in_nvidia_result; /* between the two lines that frame a result of NVIDIA's HPL-MxP */

    int places[COLUMN_COUNT]; /* the word of a result that has each column; the code is word 0 */
    bool has_heading, awaits_result, has_checks;
    int64_t due_checks;  /* results that have had no check yet */
    bool jobs_are_mixed; /* those are from several jobs */
    int64_t failures;    /* that were counted since the last summary */

    struct latest_result {
        int64_t trial; /* its index in the launch, or -1 if it was not kept */
        int64_t line, checks;
        bool was_skipped; /* with a warning, so its check needs none */
        bool has_failed;
        double seconds, started; /* as printed; the latter is local time since the epoch */
    } latest;
};

/* A record whose end has not come yet. */
struct open_record {
    int64_t line; /* 0 if there is none */
    size_t label_bytes;
    struct buffer text;
    struct json_nesting nesting;
};

/* A source is the lines whose labels agree, apart from their time stamps. They come from one
 * process at a time. */
struct source {
    const char *label;
    struct netlib_state netlib;
    struct buffer values;   /* of netlib.echoed */
    int64_t records_launch; /* the index of its latest record's, or -1 */
    int64_t plain_launch;   /* likewise, among the launches that have no id */
    bool awaits_banner;     /* its latest record was a setup */
    struct open_record record;
};

struct log {
    struct results_reader reader;

    FILE *stream;
    char block[(64 << 10) + 1], *unread, *block_end;
    bool has_lf, is_within_line;
    struct buffer line;
    bool ended, has_zeros; /* the line ends in CR or LF; or in NULs */

    struct source *sources;
    int64_t source_count;
    json_t *source_indices; /* by label */
    size_t longest_label;

    int64_t first_launch;   /* the index of the file's first */
    int64_t records_launch; /* of the latest record of any source, or -1 */
    int64_t first_record, first_stray, xlinpack_line; /* line numbers, or 0 */
    bool is_job_log;      /* it has more than a results file may: labels, text or messages */
    bool has_heading;     /* under any label */
    bool names_intel_mxp; /* the latest line that names an xhpl names Intel's HPL-AI */
    json_t *text_results; /* the launch and the trial of each result in text, by its figures */
};

/* Makes a launch, or none for -1, the reader's current one. */
static inline struct saved_launch *log_use_launch(struct log *log, int64_t index)
{
    return log->reader.launch = index < 0 ? NULL : &log->reader.results->launches[index];
}

/* ---- lines.c ---- */

/* Goes to the next line that is not blank. Returns false at the end, and after a refusal. */
bool log_advance(struct log *log);

/* ---- line_kinds.c ---- */

enum line_kind {
    LINE_OTHER,
    LINE_RECORD,
    LINE_BANNER,
    LINE_ECHO,
    LINE_THRESHOLD,
    LINE_HEADING,
    LINE_RESULT,
    LINE_START,
    LINE_END,
    LINE_MXP_NOTE,
    LINE_MXP_REASON,
    LINE_NVIDIA_RESULT,
    LINE_CHECK,
    LINE_REPEATED_FAILURE,
    LINE_FAILURE_COUNT,
    LINE_SKIP_COUNT,
    LINE_LAST,
    LINE_WITHDRAWAL,
    LINE_NOTE,
    LINE_PREVIEW,
    LINE_FAULT,
    LINE_XLINPACK
};

struct line {
    enum line_kind kind;
    char *text; /* from the words that tell its kind */
};

/* Finds the first words that tell a kind, among the bytes from `first` to `last`. */
struct line line_kind_within(char *line, size_t first, size_t last);

/* Whether the line has the figures of a result, whatever else it has. */
bool has_figures_of_result(const char *line);

/* Whether it starts with what may be left of a variant's code. */
bool starts_like_code(const char *line);

/* ---- labels.c ---- */

/* Takes out the copies of its label that a launcher put inside the line. */
void remove_inner_labels(struct buffer *line);

/* The source with the label in the first `bytes` of the current line; NULL if that is new.
 * Adding a source moves the others. */
struct source *log_find_source(const struct log *log, size_t bytes);
struct source *log_add_source(struct log *log, size_t bytes);

/* The source with the longest label that the current line starts with, or NULL. `rest` gets what
 * follows the label. */
struct source *log_nearest_source(const struct log *log, char **rest);

/* ---- record_lines.c ---- */

void read_record_line(struct log *log, struct source *source, const char *json);

/* Returns false if the current line does not continue a record of the source. */
bool read_record_piece(struct log *log, struct source *source);

/* Warns of a record that never came to its end, and forgets it. */
void skip_open_record(struct log *log, struct source *source);

/* ---- previews.c: it needs the source's launch in use ---- */

void read_preview_note(struct log *log, struct source *source, const char *note);

/* ---- netlib.c, netlib_trials.c: each needs the source's launch in use ---- */

/* The number that follows `words` in the line, or NaN. */
double number_after(const char *line, const char *words);

struct netlib_state netlib_blank(void);
void read_netlib_line(struct log *log, struct source *source, struct line line);

/* Notes that the text is more than an excerpt, so the launch has died unless its summary
 * follows. */
void await_summary(struct log *log, const struct netlib_state *netlib);

void end_netlib_echo(struct log *log, struct source *source);

void read_heading(struct netlib_state *netlib, const char *line);
void read_result(struct log *log, struct source *source, const char *line);
void skip_result(struct log *log, struct netlib_state *netlib, const char *what);
void read_start(struct log *log, struct netlib_state *netlib, const char *date);
void read_end(struct log *log, const struct netlib_state *netlib, const char *date);
void withdraw_result(struct log *log, struct source *source, const char *note);
void read_check(struct log *log, struct source *source, const char *line);

/* Adds a trial of which nothing is known yet, and makes it the latest result. */
struct saved_trial *begin_trial(struct log *log, struct source *source);

/* Counts a FAILED that no trial can be given. `source` may be NULL. */
void count_unlisted_failure(struct log *log, struct source *source);

/* The latest result's trial, or NULL. */
struct saved_trial *latest_trial(const struct log *log, const struct netlib_state *netlib);

/* ---- mxp_text.c: each needs the source's launch in use ---- */

/* Marks the latest result as mixed-precision, if its stamp says so. */
void read_stamp_name(struct log *log, const struct netlib_state *netlib, const char *stamp);
void read_mxp_note(struct log *log, const struct netlib_state *netlib, const char *note);
void read_mxp_reason(struct log *log, const struct netlib_state *netlib, const char *note);
void read_program_name(struct log *log, const char *line);
void read_nvidia_frame(struct log *log, struct source *source);
void read_nvidia_figures(struct log *log, const struct netlib_state *netlib, const char *line);

#endif
