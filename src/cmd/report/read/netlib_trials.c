/* Reads the trials of netlib's text: a heading, a result, two stamps and a check. */
#include "log.h"

#include <ctype.h>
#include <time.h>

struct saved_trial *latest_trial(const struct log *log, const struct netlib_state *netlib)
{
    return netlib->latest.trial < 0 ? NULL : &log->reader.launch->trials[netlib->latest.trial];
}

static struct saved_launch *text_launch(struct log *log, struct source *source)
{
    if (source->netlib.launch < 0) {
        source->netlib.launch = log->reader.results->launch_count;
        log->reader.launch = NULL;
        reader_launch(&log->reader)->label = source->label;
    }
    log_use_launch(log, source->netlib.launch);
    reader_note_line(&log->reader);
    return log->reader.launch;
}

static const char *next_word(const char *word)
{
    word += strcspn(word, BLANKS);
    return word + strspn(word, BLANKS);
}

/* ---- The heading ---- */

/* Vendors add columns: AMD's SWP before N, HPL-GPU's CPU after Time, NVIDIA's rate per GPU last. */
void read_heading(struct netlib_state *netlib, const char *line)
{
    static const char *const names[COLUMN_COUNT] = {"N", "NB", "P", "Q", "Time", "Gflops"};
    int places[COLUMN_COUNT] = {0}, found = 0, place = 0;
    for (const char *word = line; *word; word = next_word(word), place++) {
        for (int column = 0; column < COLUMN_COUNT; column++) {
            size_t bytes = strlen(names[column]);
            if (places[column] == 0 && strncasecmp(word, names[column], bytes) == 0 &&
                !isalnum((unsigned char)word[bytes]))
                places[column] = place, found++;
        }
    }
    if (found == COLUMN_COUNT)
        memcpy(netlib->places, places, sizeof places);
    netlib->has_heading = netlib->awaits_result = true;
    netlib->latest = netlib_blank().latest;
}

/* ---- The result ---- */

struct result {
    double values[COLUMN_COUNT];
    bool is_readable;  /* each column has a number of its kind */
    bool has_exponent; /* the rate ends in one of two digits, so the line was not cut */
    bool has_words;    /* some column has text from elsewhere */
};

static bool follows_exponent(const char *word, const char *end)
{
    return end - word > 4 && tolower((unsigned char)end[-4]) == 'e' && strchr("+-", end[-3]);
}

static struct result parse_result(const char *line, const int *places)
{
    struct result result = {.is_readable = true};
    for (int column = 0; column < COLUMN_COUNT; column++) {
        const char *word = line;
        for (int place = 0; place < places[column] && *word; place++)
            word = next_word(word);
        char *end = NULL;
        double value = strtod(word, &end);
        const char *figure_end = word + strspn(word, DIGITS ".,eE+-");
        bool is_alone = end > word && strchr(BLANKS, *end);
        if (column == COLUMN_GFLOPS) {
            result.has_exponent = follows_exponent(word, end) || follows_exponent(word, figure_end);
            is_alone |= follows_exponent(word, end);
        } else {
            result.has_words |= !strchr(BLANKS, *figure_end);
        }
        result.is_readable &=
            is_alone && !(value < 0) &&
            (column > COLUMN_Q || (value == floor(value) && value <= (double)MAX_VALUE));
        result.values[column] = isinf(value) ? NAN : value;
    }
    return result;
}

/* A damaged digit or exponent must not become a score. The rate is rounded, and so is the time, to
 * 0.01 s. */
static bool rate_fits_time(const double *values)
{
    double gflops = values[COLUMN_GFLOPS], seconds = values[COLUMN_TIME];
    double implied = 1e-9 * linpack_flops((int64_t)values[COLUMN_N]) / gflops;
    return gflops == 0 || isnan(gflops) || fabs(implied - seconds) <= 0.006 + 0.002 * seconds;
}

static void begin_result(const struct log *log, struct netlib_state *netlib)
{
    netlib->awaits_result = false;
    netlib->latest = netlib_blank().latest;
    netlib->latest.line = log->reader.number;
}

void skip_result(struct log *log, struct netlib_state *netlib, const char *what)
{
    netlib->due_checks += netlib->awaits_result;
    begin_result(log, netlib);
    netlib->latest.was_skipped = true;
    await_summary(log, netlib);
    reader_skip(&log->reader, what);
}

static void skip_mxp_result(struct log *log, struct netlib_state *netlib)
{
    begin_result(log, netlib);
    netlib->latest.was_skipped = true;
    reader_warn(&log->reader,
                "skipped a result in mixed precision, whose rate leaves out the refinement");
}

/* A job script may print its results again, as with grep. Such a line is outside any launch, or
 * lacks the heading that a result with a check has. */
static bool skip_copy(struct log *log, struct netlib_state *netlib, const char *figures)
{
    const json_t *original = json_object_get(log->text_results, figures);
    bool is_running = netlib->has_banner && !netlib->has_summary;
    if (!original || (is_running && (netlib->awaits_result || !netlib->has_checks)))
        return false;
    json_int_t launch = 0, trial = 0, line = 0;
    json_unpack((json_t *)original, "[III]", &launch, &trial, &line);
    const struct saved_launch *home = &log->reader.results->launches[launch];
    begin_result(log, netlib);
    netlib->latest.was_skipped = true;
    netlib->latest.has_failed =
        trial < home->trial_count && is(home->trials[trial].status, "failed");
    reader_warn(&log->reader, "skipped a copy of the result on line %lld", line);
    return true;
}

struct saved_trial *begin_trial(struct log *log, struct source *source)
{
    struct netlib_state *netlib = &source->netlib;
    struct saved_launch *launch = text_launch(log, source);
    begin_result(log, netlib);
    netlib->latest.trial = launch->trial_count;
    netlib->has_summary = netlib->in_nvidia_result = false;
    netlib->due_checks++;
    struct saved_trial *trial = launch_add_trial(launch);
    trial->precision = netlib->is_mxp ? UNKNOWN_PRECISION : NULL;
    return trial;
}

static void add_trial(struct log *log, struct source *source, const char *line,
                      const double *values)
{
    struct netlib_state *netlib = &source->netlib;
    struct results *results = log->reader.results;
    const char *code = keepf(results, "%.*s", (int)strcspn(line, BLANKS), line);
    struct text figures = text_printf("%s", code);
    for (int column = 0; column < COLUMN_COUNT; column++)
        text_append(&figures, " %.10g", values[column]);
    if (skip_copy(log, netlib, figures.text))
        return;
    if (log->has_heading && *source->label && !netlib->has_heading && !netlib->has_banner) {
        skip_result(log, netlib,
                    "a result that has no heading under its label; if the label changes from line "
                    "to line, cut it off");
        return;
    }

    struct saved_trial *trial = begin_trial(log, source);
    netlib->latest.seconds = values[COLUMN_TIME];
    if (netlib->has_banner)
        json_object_set_new_nocheck(log->text_results, figures.text,
                                    json_pack("[III]", (json_int_t)netlib->launch,
                                              (json_int_t)netlib->latest.trial,
                                              (json_int_t)log->reader.number));
    trial->variant = code;
    trial->n = (int64_t)values[COLUMN_N];
    trial->nb = (int64_t)values[COLUMN_NB];
    trial->p = (int64_t)values[COLUMN_P];
    trial->q = (int64_t)values[COLUMN_Q];
    trial->gflops = values[COLUMN_GFLOPS];
    /* In a short trial the rate has more digits than the time, so the time is derived. */
    trial->seconds = values[COLUMN_TIME] >= 10 || trial->gflops == 0
                         ? values[COLUMN_TIME]
                         : 1e-9 * linpack_flops(trial->n) / trial->gflops;
    trial->swap = netlib->swap ? keep(results, netlib->swap) : NULL;
    trial->swap_threshold = netlib->swap_threshold;
    trial->threshold = netlib->threshold;
}

/* NVIDIA's HPL-AI has this word before the code, where a label would be. */
static bool is_mxp_result(const struct log *log, const char *code)
{
    static const char word[] = "HPL_AI ";
    return memmem(log->line.bytes, (size_t)(code - log->line.bytes), word, strlen(word));
}

void read_result(struct log *log, struct source *source, const char *line)
{
    struct netlib_state *netlib = &source->netlib;
    struct result result = parse_result(line, netlib->places);
    const double *values = result.values;
    bool fits = result.is_readable && rate_fits_time(values);
    bool is_whole = result.has_exponent && !result.has_words;
    if (is_mxp_result(log, line))
        skip_mxp_result(log, netlib);
    else if (fits && (log->ended || is_whole))
        add_trial(log, source, line, values);
    else if (!log->ended)
        skip_result(log, netlib, "a line that was cut short");
    else if (!is_whole)
        skip_result(log, netlib, "a result that lacks some of N, NB, P, Q, the time and the rate");
    else if (!result.is_readable)
        reader_refuse(&log->reader, "expected N, NB, P, Q, the time and the rate after %.*s",
                      (int)strcspn(line, BLANKS), line);
    else
        reader_refuse(&log->reader, "N = %.0f in %g seconds is not %g GFLOP/s", values[COLUMN_N],
                      values[COLUMN_TIME], values[COLUMN_GFLOPS]);
}

/* ---- The stamps, which are in local time and name no zone ---- */

static double local_seconds(const char *date, struct tm *local)
{
    *local = (struct tm){0};
    const char *year_end = strptime(date, " %a %b %d %T %Y", local);
    enum { EPOCH_YEAR = 70 }; /* a lower one is a year that was cut short */
    return year_end && local->tm_year >= EPOCH_YEAR ? (double)timegm(local) : NAN;
}

static const char *keep_stamp(struct log *log, const struct tm *local)
{
    char stamp[64];
    strftime(stamp, sizeof stamp, "%Y-%m-%dT%H:%M:%S", local);
    return keep(log->reader.results, stamp);
}

void read_start(struct log *log, struct netlib_state *netlib, const char *date)
{
    struct saved_trial *trial = latest_trial(log, netlib);
    struct tm local;
    if (!trial || trial->started || isnan(netlib->latest.started = local_seconds(date, &local)))
        return;
    trial->started = keep_stamp(log, &local);
    if (!log->reader.launch->started)
        log->reader.launch->started = trial->started;
}

/* Clocks change between 22:00 and 04:00, from February to April and from September to November. */
static bool clocks_may_have_changed(double started, const struct tm *end, double solve_seconds)
{
    const double hour = 3600, day = 24 * hour;
    double since_22_00 = fmod(started + 2 * hour, day);
    bool meets_night = since_22_00 <= 6 * hour || since_22_00 + solve_seconds >= day;
    return meets_night && (end->tm_mon % 7 >= 1 && end->tm_mon % 7 <= 3);
}

void read_end(struct log *log, const struct netlib_state *netlib, const char *date)
{
    struct tm local;
    double seconds = netlib->latest.seconds, started = netlib->latest.started;
    double stamped = local_seconds(date, &local) - started;
    struct saved_trial *trial = latest_trial(log, netlib);
    if (!isnan(stamped))
        log->reader.launch->last_stamp = keep_stamp(log, &local);
    if (!isnan(stamped) && trial && !trial->ended)
        trial->ended = log->reader.launch->last_stamp;
    double shifted = stamped + copysign(3600, seconds - stamped);
    if (isnan(stamped) || (clocks_may_have_changed(started, &local, seconds) &&
                           !*clock_disagreement(seconds, shifted).text))
        return;
    int64_t number = log->reader.number;
    log->reader.number = netlib->latest.line;
    reader_compare_clocks(&log->reader, seconds, stamped);
    log->reader.number = number;
}

/* ---- The check ---- */

void count_unlisted_failure(struct log *log, struct source *source)
{
    int64_t last = log->reader.results->launch_count - 1;
    if (source) {
        text_launch(log, source);
        source->netlib.failures++;
        source->netlib.latest.has_failed = true;
    } else {
        log_use_launch(log, last >= log->first_launch ? last : -1);
    }
    reader_launch(&log->reader)->unlisted_failures++;
}

/* Returns false unless the residual and the word PASSED follow the formula as netlib has them. */
static bool parse_check(const char *line, double *residual)
{
    const char *equals = strchr(line, '=');
    char *end = NULL;
    *residual = equals ? strtod(equals + 1, &end) : NAN;
    if (!equals || end == equals + 1) {
        *residual = NAN;
        return false;
    }
    return starts_with(end + strspn(end, "." BLANKS), "PASSED");
}

/* With the lines of several jobs mixed, the check that the latest result took may be another's. */
static void withdraw_check(struct log *log, struct netlib_state *netlib)
{
    struct saved_trial *trial = latest_trial(log, netlib);
    if (!trial)
        return;
    log->reader.launch->unlisted_failures += is(trial->status, "failed");
    trial->status = "unchecked";
    trial->residual = NAN;
    netlib->latest.trial = -1;
}

static void skip_check(struct log *log, struct source *source, bool failed, bool is_repeat)
{
    struct netlib_state *netlib = &source->netlib;
    bool is_counted = netlib->latest.has_failed && is_repeat;
    if (failed && !is_counted)
        count_unlisted_failure(log, source);
    if (netlib->jobs_are_mixed)
        reader_skip(&log->reader, "a check whose result is unknown, since the lines of several "
                                  "jobs are mixed; label them, or give each job a file");
    else if (!netlib->latest.was_skipped || (failed && !is_counted))
        reader_skip(&log->reader, failed
                                      ? "a check with no result above it, but counted its failure"
                                      : "a check with no result above it");
}

void read_check(struct log *log, struct source *source, const char *line)
{
    struct netlib_state *netlib = &source->netlib;
    double residual = NAN;
    bool passed = parse_check(line, &residual);
    bool failed = strstr(line, "FAILED") || (passed && !isfinite(residual));
    /* HPL 1 has three checks to a trial, none with the norm of b, and all must pass. */
    int64_t checks = strstr(line, "||b||") ? 1 : 3, earlier = netlib->latest.checks++;
    bool is_first = earlier % checks == 0, is_excess = earlier >= checks;
    if (is_first)
        netlib->jobs_are_mixed =
            netlib->due_checks > 0 && (netlib->jobs_are_mixed || is_excess ||
                                       (netlib->may_overlap && netlib->due_checks > 1));
    netlib->due_checks = max64(netlib->due_checks - is_first, 0);
    netlib->has_checks = true;
    if (netlib->jobs_are_mixed)
        withdraw_check(log, netlib);

    struct saved_trial *trial = latest_trial(log, netlib);
    if (!passed && !failed) {
        reader_skip(&log->reader, log->ended ? "a check that does not say whether it passed"
                                             : "a line that was cut short");
    } else if (!trial || (is_excess && !failed)) {
        skip_check(log, source, failed, !is_first || (netlib->latest.was_skipped && !is_excess));
    } else {
        netlib->failures += failed && !netlib->latest.has_failed;
        netlib->latest.has_failed |= failed;
        trial->status = netlib->latest.has_failed ? "failed" : "passed";
        trial->residual = fmax(trial->residual, residual);
    }
    netlib->jobs_are_mixed &= netlib->due_checks > 0 || netlib->latest.checks % checks > 0;
}

/* Shakedown withdraws a result that passed if a later repeat gives another x. Trials that printed
 * no result have numbers too, so the search for the result starts at its number and goes back. */
void withdraw_result(struct log *log, struct source *source, const char *note)
{
    struct saved_launch *launch = log->reader.launch;
    double n = number_after(note, " N="), nb = number_after(note, " NB="),
           p = number_after(note, " grid="), gflops = number_after(note, ", at ");
    double number = fmin(number_after(note, "trial "), launch ? (double)launch->trial_count : 0);
    const char *reason = strrchr(note, ':') + 1;
    for (int64_t i = (int64_t)fmax(number, 0) - 1; launch && i >= 0; i--) {
        struct saved_trial *trial = &launch->trials[i];
        if ((double)trial->n == n && (double)trial->nb == nb && (double)trial->p == p &&
            trial->gflops == gflops && !is(trial->status, "failed")) {
            trial->status = "failed";
            launch->has_withdrawal = true;
            trial->reason = keep(log->reader.results, reason + strspn(reason, BLANKS));
            source->netlib.failures++;
            return;
        }
    }
    count_unlisted_failure(log, source);
    reader_skip(&log->reader,
                "the withdrawal of a result that is not above it, but counted its failure");
}
