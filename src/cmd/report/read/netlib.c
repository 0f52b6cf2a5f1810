/* Reads the text of netlib's xhpl, and Shakedown's own, amid whatever else a job's log holds. */
#include "reader.h"

#include <regex.h>
#include <time.h>

/* What `srun --label` and `mpirun --tag-output` put before each line. */
#define LABEL "^([0-9]+:|(\\[[^]]*\\])+<std(out|err)>:)[ \t]*"
#define CODE "^W[RC0-9][0-9][0-9LCR]*([ \t]|$)"
#define PARAMETER "^(N|NB|PMAP|P|Q|[PR]FACT|NBMIN|NDIV|BCAST|DEPTH|SWAP|L1|U|EQUIL|ALIGN)[ \t]*:"

struct netlib_log {
    struct results_reader *reader;
    regex_t label, code, parameter;
    struct saved_trial *trial; /* the latest result, which the next lines describe; or NULL */
    int64_t failures;          /* results that failed since the banner or the last summary */
    bool in_echo;
    const char *echoed; /* the parameter whose values the next line may continue */
    struct memory_stream values;
    const char *swap;
    double swap_threshold, threshold;
};

static const char *after(const char *line, const char *start)
{
    return starts_with(line, start) ? line + strlen(start) : NULL;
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

static void end_parameter(struct netlib_log *netlib)
{
    if (netlib->echoed)
        launch_describe(reader_launch(netlib->reader), netlib->echoed,
                        memory_stream_keep(&netlib->values, netlib->reader->results));
    netlib->echoed = NULL;
}

static void read_banner(struct netlib_log *netlib, const char *line)
{
    struct results_reader *reader = netlib->reader;
    const char *dashes = strstr(line, "--");
    int bytes = (int)(dashes ? (size_t)(dashes - line) : strlen(line));
    while (bytes > 0 && line[bytes - 1] == ' ')
        bytes--;
    end_parameter(netlib);
    reader->launch = launch_add(reader->results, reader->file);
    launch_describe(reader->launch, "Program", keepf(reader->results, "%.*s", bytes, line));
    netlib->trial = NULL;
    netlib->failures = 0;
    netlib->swap = NULL;
    netlib->swap_threshold = netlib->threshold = NAN;
}

static void read_swap(struct netlib_log *netlib, const char *values)
{
    netlib->swap_threshold = number_after(values, "threshold =");
    netlib->swap = swap_names[strstr(values, "Mix")      ? SWAP_MIXED
                              : strstr(values, "Binary") ? SWAP_BINARY_EXCHANGE
                                                         : SWAP_SPREAD_ROLL];
}

static void read_echo(struct netlib_log *netlib, char *line)
{
    if (regexec(&netlib->parameter, line, 0, NULL, 0) == 0) {
        end_parameter(netlib);
        netlib->echoed = keepf(netlib->reader->results, "%.*s", (int)strcspn(line, " \t:"), line);
        memory_stream_open(&netlib->values);
        line = strchr(line, ':') + 1;
        if (is(netlib->echoed, "SWAP"))
            read_swap(netlib, line);
    } else if (*line == '-' || *line == '=' || is(netlib->echoed, "ALIGN")) {
        end_parameter(netlib);
        netlib->in_echo = false;
    }
    char *rest = NULL;
    for (char *word = strtok_r(line, " \t", &rest); word && netlib->echoed;
         word = strtok_r(NULL, " \t", &rest))
        fprintf(netlib->values.stream, "%s%s", ftell(netlib->values.stream) > 0 ? " " : "", word);
}

/* ---- A trial ---- */

/* A damaged digit or exponent must not become a score. The rate is rounded, and so is the time, to
 * 0.01 s. */
static bool rate_fits_time(double n, double seconds, double gflops)
{
    double implied = 1e-9 * linpack_flops((int64_t)n) / gflops;
    return gflops == 0 || isnan(gflops) || fabs(implied - seconds) <= 0.006 + 0.002 * seconds;
}

static void read_result(struct netlib_log *netlib, const char *line)
{
    enum { N, NB, P, Q, SECONDS, GFLOPS, COLUMNS };
    struct results_reader *reader = netlib->reader;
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
    netlib->trial = NULL;
    if (!reader->ended && !(fits && rest[-4] == 'e')) {
        reader_warn_torn(reader, reader->number);
    } else if (!whole) {
        reader_refuse(reader, "expected N, NB, P, Q, the time and the rate after %.*s", code_bytes,
                      line);
    } else if (!fits) {
        reader_refuse(reader, "N = %.0f in %g seconds is not %g GFLOP/s", values[N],
                      values[SECONDS], values[GFLOPS]);
    } else {
        struct saved_trial *trial = netlib->trial = launch_add_trial(reader_launch(reader));
        trial->variant = keepf(reader->results, "%.*s", code_bytes, line);
        trial->n = (int64_t)values[N];
        trial->nb = (int64_t)values[NB];
        trial->p = (int64_t)values[P];
        trial->q = (int64_t)values[Q];
        trial->gflops = values[GFLOPS];
        /* In a short trial the rate has more digits than the time, so the time is derived. */
        trial->seconds = values[SECONDS] >= 10 || trial->gflops == 0
                             ? values[SECONDS]
                             : 1e-9 * linpack_flops(trial->n) / trial->gflops;
        trial->swap = netlib->swap ? keep(reader->results, netlib->swap) : NULL;
        trial->swap_threshold = netlib->swap_threshold;
        trial->threshold = netlib->threshold;
    }
}

/* HPL 1 has three such lines to a trial, and all must pass. */
static void read_check(struct netlib_log *netlib, const char *line)
{
    struct saved_trial *trial = netlib->trial;
    bool passed = strstr(line, "PASSED");
    if (!passed && !strstr(line, "FAILED")) {
        if (netlib->reader->ended)
            reader_refuse(netlib->reader, "expected the residual, and whether it passed");
        else
            reader_warn_torn(netlib->reader, netlib->reader->number);
    } else if (!trial) {
        warning_printf(netlib->reader->warnings, "%s:%lld: skipped a check with no result above it",
                       netlib->reader->file, (long long)netlib->reader->number);
    } else {
        double residual = number_after(line, "=");
        if (!is(trial->status, "failed")) {
            trial->status = passed && isfinite(residual) ? "passed" : "failed";
            netlib->failures += is(trial->status, "failed");
        }
        trial->residual = fmax(trial->residual, residual);
    }
}

/* The text names no time zone, so the timestamp has none either. */
static void read_start(struct netlib_log *netlib, const char *date)
{
    struct saved_launch *launch = netlib->reader->launch;
    struct tm local = {0};
    char started[64];
    if (!netlib->trial || !strptime(date, " %a %b %d %T %Y", &local))
        return;
    strftime(started, sizeof started, "%Y-%m-%dT%H:%M:%S", &local);
    netlib->trial->started = keep(netlib->reader->results, started);
    if (!launch->started)
        launch->started = netlib->trial->started;
}

/* Shakedown's own lines tell a little more than netlib's. */
static void read_note(struct netlib_log *netlib, const char *note)
{
    struct results_reader *reader = netlib->reader;
    const char *rest = NULL;
    if ((rest = after(note, "launch: ")) && reader->launch) {
        launch_describe(reader->launch, "Launch", keep(reader->results, rest));
    } else if (((rest = after(note, "error: guard: ")) ||
                (rest = after(note, "error: watchdog: "))) &&
               reader->launch) {
        *APPEND(reader->launch->faults, reader->launch->fault_count) =
            (struct saved_fault){.cause = after(note, "error: guard") ? "guard" : "watchdog",
                                 .detail = keep(reader->results, rest),
                                 .step = NAN};
    } else if ((rest = after(note, "back end ")) && netlib->trial) {
        netlib->trial->backend = keepf(reader->results, "%.*s", (int)strcspn(rest, ","), rest);
        const char *kernel = after(rest, "native, kernel ");
        if (kernel)
            netlib->trial->isa = keepf(reader->results, "%.*s", (int)strcspn(kernel, ":"), kernel);
        netlib->trial->peak_gflops =
            fmax(number_after(rest, "peak of "), number_after(rest, "rate of "));
    }
}

/* ---- The summary ---- */

static int64_t leading_count(const char *line)
{
    return min64(max64(strtol(line, NULL, 10), 0), MAX_TRIALS);
}

/* A trial that the guard stopped has no result, and its fault is on standard error. */
static void read_failures(struct netlib_log *netlib, const char *line)
{
    netlib->reader->launch->unlisted_failures += max64(leading_count(line) - netlib->failures, 0);
    netlib->failures = 0;
}

/* ---- Lines ---- */

static void read_line(struct netlib_log *netlib, char *line)
{
    struct results_reader *reader = netlib->reader;
    const char *rest = NULL;
    if ((rest = after(line, "# "))) {
        read_note(netlib, rest);
    } else if (regexec(&netlib->code, line, 0, NULL, 0) == 0) {
        read_result(netlib, line);
    } else if (after(line, "HPLinpack ") ||
               (after(line, "Shakedown ") && strstr(line, "HPLinpack"))) {
        read_banner(netlib, line);
    } else if (after(line, "The following parameter values")) {
        netlib->in_echo = true;
    } else if (netlib->in_echo) {
        read_echo(netlib, line);
    } else if (after(line, "T/V")) {
        netlib->trial = NULL; /* the check of an unreadable result must not go to an earlier one */
    } else if (after(line, "||Ax-b||_oo") && strchr(line, '/')) {
        if (strchr(line, '='))
            read_check(netlib, line);
    } else if ((rest = after(line, "HPL_pdgesv() start time"))) {
        read_start(netlib, rest);
    } else if (after(line, "- Computational tests pass")) {
        netlib->threshold = number_after(line, "less than");
    } else if (strstr(line, "tests completed and failed") && reader->launch) {
        read_failures(netlib, line);
    } else if (strstr(line, "tests skipped because") && reader->launch) {
        reader->launch->unlisted_skips += leading_count(line);
    }
}

void read_netlib(struct results_reader *reader)
{
    struct netlib_log netlib = {.reader = reader, .swap_threshold = NAN, .threshold = NAN};
    int64_t first = reader->number;
    regcomp(&netlib.label, LABEL, REG_EXTENDED);
    regcomp(&netlib.code, CODE, REG_EXTENDED | REG_NOSUB);
    regcomp(&netlib.parameter, PARAMETER, REG_EXTENDED | REG_NOSUB);
    do {
        regmatch_t label;
        bool labelled = regexec(&netlib.label, reader->line, 1, &label, 0) == 0;
        if (after(reader->line, "{\"format\"")) {
            int64_t record = reader->number;
            reader->number = first;
            reader_refuse(reader, "expected a JSON record, as on line %lld", (long long)record);
        }
        read_line(&netlib, reader->line + (labelled ? label.rm_eo : 0));
    } while (reader_advance(reader));
    end_parameter(&netlib);
    regfree(&netlib.label);
    regfree(&netlib.code);
    regfree(&netlib.parameter);
}
