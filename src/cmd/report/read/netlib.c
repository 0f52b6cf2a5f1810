/* Reads the text of netlib's xhpl, and Shakedown's own, amid whatever else a job's log holds. */
#include "reading.h"

#include <regex.h>
#include <stdlib.h>
#include <time.h>

/* What `srun --label` and `mpirun --tag-output` put before each line. */
#define LABEL "^([0-9]+:|(\\[[^]]*\\])+<std(out|err)>:)[ \t]*"
#define CODE "^W[RC0-9][0-9][0-9LCR]*([ \t]|$)"
#define PARAMETER "^(N|NB|PMAP|P|Q|[PR]FACT|NBMIN|NDIV|BCAST|DEPTH|SWAP|L1|U|EQUIL|ALIGN)[ \t]*:"

struct text_reader {
    struct reading *reading;
    regex_t label, code, parameter;
    struct saved_trial *trial; /* that the lines below its result speak of, or NULL */
    int64_t failures;          /* results that failed since the banner or the last summary */
    bool in_echo;
    const char *echoed; /* the parameter whose values the next line may continue */
    struct draft values;
    const char *swap;
    double swap_threshold, threshold;
};

static const char *after(const char *line, const char *start)
{
    return strncmp(line, start, strlen(start)) == 0 ? line + strlen(start) : NULL;
}

/* The number that follows `words` in the line, or NaN. */
static double number_after(const char *line, const char *words)
{
    const char *found = strstr(line, words);
    char *end = NULL;
    double value = found ? strtod(found + strlen(words), &end) : NAN;
    return found && end > found + strlen(words) ? value : NAN;
}

/* ---- The opening ---- */

static void end_parameter(struct text_reader *reader)
{
    if (reader->echoed)
        launch_describe(reading_launch(reader->reading), reader->echoed,
                        draft_keep(&reader->values, reader->reading->results));
    reader->echoed = NULL;
}

static void read_banner(struct text_reader *reader, const char *line)
{
    struct reading *reading = reader->reading;
    const char *dashes = strstr(line, "--");
    int bytes = (int)(dashes ? (size_t)(dashes - line) : strlen(line));
    while (bytes > 0 && line[bytes - 1] == ' ')
        bytes--;
    end_parameter(reader);
    reading->launch = launch_add(reading->results, reading->file);
    launch_describe(reading->launch, "Program", keepf(reading->results, "%.*s", bytes, line));
    reader->trial = NULL;
    reader->failures = 0;
    reader->swap = NULL;
    reader->swap_threshold = reader->threshold = NAN;
}

static void read_swap(struct text_reader *reader, const char *values)
{
    reader->swap_threshold = number_after(values, "threshold =");
    reader->swap = swap_names[strstr(values, "Mix")      ? SWAP_MIXED
                              : strstr(values, "Binary") ? SWAP_BINARY_EXCHANGE
                                                         : SWAP_SPREAD_ROLL];
}

static void read_echo(struct text_reader *reader, char *line)
{
    if (regexec(&reader->parameter, line, 0, NULL, 0) == 0) {
        end_parameter(reader);
        reader->echoed = keepf(reader->reading->results, "%.*s", (int)strcspn(line, " \t:"), line);
        draft_start(&reader->values);
        line = strchr(line, ':') + 1;
        if (is(reader->echoed, "SWAP"))
            read_swap(reader, line);
    } else if (*line == '-' || *line == '=' || is(reader->echoed, "ALIGN")) {
        end_parameter(reader);
        reader->in_echo = false;
    }
    char *rest = NULL;
    for (char *word = strtok_r(line, " \t", &rest); word && reader->echoed;
         word = strtok_r(NULL, " \t", &rest))
        fprintf(reader->values.stream, "%s%s", ftell(reader->values.stream) > 0 ? " " : "", word);
}

/* ---- A trial ---- */

/* Both are rounded, the time to 0.01 s. A damaged digit or exponent must not become a score. */
static bool rate_fits_time(double n, double seconds, double gflops)
{
    double implied = 1e-9 * linpack_flops((int64_t)n) / gflops;
    return gflops == 0 || isnan(gflops) || fabs(implied - seconds) <= 0.006 + 0.002 * seconds;
}

static void read_result(struct text_reader *reader, const char *line)
{
    enum { N, NB, P, Q, SECONDS, GFLOPS, COLUMNS };
    struct reading *reading = reader->reading;
    int code_bytes = (int)strcspn(line, " \t");
    const char *rest = line + code_bytes;
    double values[COLUMNS];
    bool whole = true;
    for (int column = 0; column < COLUMNS; column++) {
        char *end = NULL;
        double value = values[column] = strtod(rest, &end);
        whole &= end > rest && strchr(" \t", *end) && !(value < 0) &&
                 (column > Q || (value == floor(value) && value <= (double)MAX_VALUE));
        values[column] = isinf(value) ? NAN : value;
        rest = end;
    }
    bool fits = whole && rate_fits_time(values[N], values[SECONDS], values[GFLOPS]);
    reader->trial = NULL;
    if (!reading->ended && !(fits && rest[-4] == 'e')) {
        reading_warn_torn(reading, reading->number);
    } else if (!whole) {
        reading_refuse(reading, "expected N, NB, P, Q, the time and the rate after %.*s",
                       code_bytes, line);
    } else if (!fits) {
        reading_refuse(reading, "N = %.0f in %g seconds is not %g GFLOP/s", values[N],
                       values[SECONDS], values[GFLOPS]);
    } else {
        struct saved_trial *trial = reader->trial = launch_add_trial(reading_launch(reading));
        trial->variant = keepf(reading->results, "%.*s", code_bytes, line);
        trial->n = (int64_t)values[N];
        trial->nb = (int64_t)values[NB];
        trial->p = (int64_t)values[P];
        trial->q = (int64_t)values[Q];
        trial->gflops = values[GFLOPS];
        /* Of a short trial, the rate has more digits than the time. */
        trial->seconds = values[SECONDS] >= 10 || trial->gflops == 0
                             ? values[SECONDS]
                             : 1e-9 * linpack_flops(trial->n) / trial->gflops;
        trial->swap = reader->swap;
        trial->swap_threshold = reader->swap_threshold;
        trial->threshold = reader->threshold;
    }
}

/* HPL 1 has three such lines to a trial, and all must pass. */
static void read_check(struct text_reader *reader, const char *line)
{
    struct saved_trial *trial = reader->trial;
    bool passed = strstr(line, "PASSED");
    if (!passed && !strstr(line, "FAILED")) {
        if (reader->reading->ended)
            reading_refuse(reader->reading, "expected the residual, and whether it passed");
        else
            reading_warn_torn(reader->reading, reader->reading->number);
    } else if (!trial) {
        note_printf(reader->reading->warnings,
                    "warning: %s:%lld: skipped a check with no result above it",
                    reader->reading->file, (long long)reader->reading->number);
    } else {
        double residual = number_after(line, "=");
        if (!is(trial->status, "failed")) {
            trial->status = passed && isfinite(residual) ? "passed" : "failed";
            reader->failures += is(trial->status, "failed");
        }
        trial->residual = fmax(trial->residual, residual);
    }
}

/* The text names no time zone, so this has none either. */
static void read_start(struct text_reader *reader, const char *date)
{
    struct saved_launch *launch = reader->reading->launch;
    struct tm local = {0};
    char started[64];
    if (!reader->trial || !strptime(date, " %a %b %d %T %Y", &local))
        return;
    strftime(started, sizeof started, "%Y-%m-%dT%H:%M:%S", &local);
    reader->trial->started = keep(reader->reading->results, started);
    if (!launch->started)
        launch->started = reader->trial->started;
}

/* Shakedown's own lines tell a little more than netlib's. */
static void read_note(struct text_reader *reader, const char *note)
{
    struct reading *reading = reader->reading;
    const char *rest = NULL;
    if ((rest = after(note, "launch: ")) && reading->launch) {
        launch_describe(reading->launch, "Launch", keep(reading->results, rest));
    } else if (((rest = after(note, "error: guard: ")) ||
                (rest = after(note, "error: watchdog: "))) &&
               reading->launch) {
        launch_add_fault(
            reading->launch,
            (struct saved_fault){.cause = after(note, "error: guard") ? "guard" : "watchdog",
                                 .detail = keep(reading->results, rest),
                                 .step = NAN});
    } else if ((rest = after(note, "back end ")) && reader->trial) {
        reader->trial->backend = keepf(reading->results, "%.*s", (int)strcspn(rest, ","), rest);
        const char *kernel = after(rest, "native, kernel ");
        if (kernel)
            reader->trial->isa = keepf(reading->results, "%.*s", (int)strcspn(kernel, ":"), kernel);
        reader->trial->peak_gflops =
            fmax(number_after(rest, "peak of "), number_after(rest, "rate of "));
    }
}

/* ---- The summary ---- */

static int64_t leading_count(const char *line)
{
    return min64(max64(strtol(line, NULL, 10), 0), MAX_TRIALS);
}

/* A trial that the guard stopped has no result, and its fault is on standard error. */
static void read_failures(struct text_reader *reader, const char *line)
{
    reader->reading->launch->unlisted_failures += max64(leading_count(line) - reader->failures, 0);
    reader->failures = 0;
}

/* ---- Lines ---- */

static void read_line(struct text_reader *reader, char *line)
{
    struct reading *reading = reader->reading;
    const char *rest = NULL;
    if ((rest = after(line, "# "))) {
        read_note(reader, rest);
    } else if (regexec(&reader->code, line, 0, NULL, 0) == 0) {
        read_result(reader, line);
    } else if (after(line, "HPLinpack ") ||
               (after(line, "Shakedown ") && strstr(line, "HPLinpack"))) {
        read_banner(reader, line);
    } else if (after(line, "The following parameter values")) {
        reader->in_echo = true;
    } else if (reader->in_echo) {
        read_echo(reader, line);
    } else if (after(line, "T/V")) {
        reader->trial = NULL; /* a result that is not understood must not lend this one its check */
    } else if (after(line, "||Ax-b||_oo") && strchr(line, '/')) {
        if (strchr(line, '='))
            read_check(reader, line);
    } else if ((rest = after(line, "HPL_pdgesv() start time"))) {
        read_start(reader, rest);
    } else if (after(line, "- Computational tests pass")) {
        reader->threshold = number_after(line, "less than");
    } else if (strstr(line, "tests completed and failed") && reading->launch) {
        read_failures(reader, line);
    } else if (strstr(line, "tests skipped because") && reading->launch) {
        reading->launch->unlisted_skips += leading_count(line);
    }
}

void read_netlib(struct reading *reading)
{
    struct text_reader reader = {.reading = reading, .swap_threshold = NAN, .threshold = NAN};
    int64_t first = reading->number;
    regcomp(&reader.label, LABEL, REG_EXTENDED);
    regcomp(&reader.code, CODE, REG_EXTENDED | REG_NOSUB);
    regcomp(&reader.parameter, PARAMETER, REG_EXTENDED | REG_NOSUB);
    do {
        regmatch_t label;
        bool labelled = regexec(&reader.label, reading->line, 1, &label, 0) == 0;
        if (after(reading->line, "{\"format\"")) {
            int64_t record = reading->number;
            reading->number = first;
            reading_refuse(reading, "expected a JSON record, as on line %lld", (long long)record);
        }
        read_line(&reader, reading->line + (labelled ? label.rm_eo : 0));
    } while (reading_advance(reading));
    end_parameter(&reader);
    regfree(&reader.label);
    regfree(&reader.code);
    regfree(&reader.parameter);
}
