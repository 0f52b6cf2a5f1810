/* Reads what surrounds the trials in the text of netlib's xhpl, and in Shakedown's own. */
#include "log.h"

#include <ctype.h>

static const char *after(const char *line, const char *start)
{
    return starts_with(line, start) ? line + strlen(start) : NULL;
}

double number_after(const char *line, const char *words)
{
    const char *found = strstr(line, words);
    char *end = NULL;
    double value = found ? strtod(found + strlen(words), &end) : NAN;
    return found && end > found + strlen(words) ? value : NAN;
}

struct netlib_state netlib_blank(void)
{
    return (struct netlib_state){.launch = -1,
                                 .swap_threshold = NAN,
                                 .threshold = NAN,
                                 .places = {1, 2, 3, 4, 5, 6},
                                 .latest = {.trial = -1, .seconds = NAN, .started = NAN}};
}

/* ---- The opening ---- */

static void end_parameter(struct log *log, struct source *source)
{
    if (source->values.count > 0 && log->reader.launch)
        launch_describe(log->reader.launch, source->netlib.echoed,
                        keep(log->reader.results, source->values.bytes));
    source->netlib.echoed = NULL;
    source->values.count = 0;
}

void end_netlib_echo(struct log *log, struct source *source)
{
    end_parameter(log, source);
    source->netlib.in_echo = false;
}

static void read_banner(struct log *log, struct source *source, const char *line)
{
    struct results *results = log->reader.results;
    struct netlib_state *netlib = &source->netlib;
    const char *dashes = strstr(line, "--");
    int bytes = (int)(dashes ? (size_t)(dashes - line) : strlen(line));
    while (bytes > 0 && line[bytes - 1] == ' ')
        bytes--;
    end_netlib_echo(log, source);
    bool may_overlap = netlib->has_banner && !netlib->has_summary;
    int64_t previous = netlib->launch;
    *netlib = netlib_blank();
    netlib->has_banner = true;
    netlib->is_own = after(line, "Shakedown");
    netlib->is_mxp = after(line, "HPL-") || (log->names_intel_mxp && !netlib->is_own);
    if (netlib->is_mxp && !after(line, "HPL-"))
        reader_warn(&log->reader, "the results below are taken for mixed precision, since the log "
                                  "names xhpl-ai_intel64 above them");
    netlib->previous = previous;
    netlib->may_overlap = may_overlap;
    netlib->launch = results->launch_count;
    log->reader.launch = NULL;
    struct saved_launch *launch = reader_launch(&log->reader);
    launch->ending = netlib->is_own ? ENDING_MISSING : ENDING_UNKNOWN;
    launch->label = source->label;
    launch->records_launch = source->awaits_banner && netlib->is_own ? source->records_launch : -1;
    source->awaits_banner = false;
    launch_describe(launch, "Program", keepf(results, "%.*s", bytes, line));
}

static void read_swap(struct netlib_state *netlib, const char *values)
{
    netlib->swap_threshold = number_after(values, "threshold =");
    netlib->swap = swap_names[strstr(values, "Mix")      ? SWAP_MIXED
                              : strstr(values, "Binary") ? SWAP_BINARY_EXCHANGE
                                                         : SWAP_SPREAD_ROLL];
}

static const char *parameter_of(const char *line)
{
    static const char *const names[] = {"N",     "NB",    "PMAP",  "P",     "Q",     "PFACT",
                                        "RFACT", "NBMIN", "NDIV",  "BCAST", "DEPTH", "SWAP",
                                        "L1",    "U",     "EQUIL", "ALIGN"};
    for (int64_t i = 0; i < COUNT_OF(names); i++) {
        const char *rest = after(line, names[i]);
        if (rest && rest[strspn(rest, BLANKS)] == ':')
            return names[i];
    }
    return NULL;
}

static bool continues_list(const char *line)
{
    return isdigit((unsigned char)*line) ? !strpbrk(line, ":.-[")
                                         : after(line, "Left") || after(line, "Crout") ||
                                               after(line, "Right") || after(line, "Blong");
}

static void read_echo(struct log *log, struct source *source, char *line)
{
    const char *parameter = parameter_of(line);
    if (parameter) {
        end_parameter(log, source);
        source->netlib.echoed = parameter;
        line = strchr(line, ':') + 1;
        if (is(parameter, "SWAP"))
            read_swap(&source->netlib, line);
    } else if (!source->netlib.echoed || !continues_list(line)) {
        return;
    }
    char *rest = NULL;
    for (char *word = strtok_r(line, BLANKS, &rest); word; word = strtok_r(NULL, BLANKS, &rest)) {
        buffer_add(&source->values, " ", source->values.count > 0);
        buffer_add(&source->values, word, strlen(word));
    }
    if (is(parameter, "ALIGN"))
        end_netlib_echo(log, source);
}

/* ---- Shakedown's own lines, which tell a little more than netlib's ---- */

static void read_note(struct log *log, const struct netlib_state *netlib, const char *note)
{
    struct results *results = log->reader.results;
    struct saved_trial *trial = latest_trial(log, netlib);
    struct saved_launch *launch = log->reader.launch;
    const char *rest = NULL;
    if (!launch)
        return;
    if ((rest = after(note, "# launch: "))) {
        /* In a job's log, a later command with no banner may print such a note too. */
        if (launch->ranks > 0 || netlib->has_summary || !isdigit((unsigned char)*rest))
            return;
        launch_describe(launch, "Launch", keep(results, rest));
        launch->ranks = (int64_t)fmin(fmax(number_after(rest, ", "), 0), (double)MAX_VALUE);
    } else if (after(note, "# --isa-hold arithmetic: ")) {
        launch->hold = "arithmetic";
    } else if (after(note, "# audit: ") && trial) {
        trial->breaches = number_after(note, "BREACHED by ");
    } else if ((rest = after(note, "# back end ")) && trial) {
        trial->backend = keepf(results, "%.*s", (int)strcspn(rest, ","), rest);
        launch->has_gpus |= is(trial->backend, "cuda");
        const char *kernel = after(rest, "native, kernel ");
        if (kernel)
            trial->isa = keepf(results, "%.*s", (int)strcspn(kernel, ":"), kernel);
        trial->peak_gflops = fmax(number_after(rest, "peak of "), number_after(rest, "rate of "));
    } else if (after(note, "# sustained peak: ") && trial) {
        trial->sustained_peak_gflops = number_after(note, "peak: ");
        trial->sustained_peak_share = number_after(note, "reached ") / 100;
    }
}

/* Any rank may report a fault, under a label of its own. */
static void read_fault_note(struct log *log, const char *note)
{
    struct results *results = log->reader.results;
    struct saved_launch *launch = log->reader.launch;
    if (!launch && results->launch_count > log->first_launch)
        launch = &results->launches[results->launch_count - 1];
    const char *detail = after(note, "# error: guard: ");
    if (launch && !launch->has_setup)
        *APPEND(launch->faults, launch->fault_count) = (struct saved_fault){
            .cause = detail ? "guard" : "watchdog",
            .detail = keep(results, detail ? detail : note + strlen("# error: watchdog: ")),
            .step = NAN};
}

/* ---- The summary ---- */

void await_summary(struct log *log, const struct netlib_state *netlib)
{
    if (netlib->has_banner && !netlib->has_summary)
        log->reader.results->launches[netlib->launch].ending = ENDING_MISSING;
}

/* Shakedown's summary is that of a run that was cut short, unless "End of Tests." follows. A second
 * summary shows that two jobs were mixed, and that the earlier did not die. */
static void end_text(struct log *log, struct netlib_state *netlib)
{
    struct saved_launch *launches = log->reader.results->launches;
    if (netlib->has_summary && netlib->may_overlap)
        launches[netlib->previous].ending = ENDING_UNKNOWN;
    else if (!netlib->has_summary && netlib->has_banner)
        launches[netlib->launch].ending = netlib->is_own ? ENDING_CUT_SHORT : ENDING_WHOLE;
    netlib->has_summary = true;
}

/* A trial that the guard stopped has no result, and its fault is on standard error. In HPCC's
 * output, PTRANS has a summary of the same words. */
static void read_count(struct log *log, struct netlib_state *netlib, struct line line)
{
    struct saved_launch *launch = netlib->has_summary ? NULL : log->reader.launch;
    int64_t count = min64(strtol(line.text, NULL, 10), MAX_TRIALS);
    if (line.kind == LINE_SKIP_COUNT) {
        end_text(log, netlib);
        if (launch)
            launch->unlisted_skips += count;
    } else if (launch) {
        launch->unlisted_failures += max64(count - netlib->failures, 0);
        netlib->failures = 0;
    } else if (count > 0) {
        reader_warn(&log->reader, "skipped a count of failed tests that belongs to no launch");
    }
}

/* ---- Lines ---- */

void read_netlib_line(struct log *log, struct source *source, struct line line)
{
    struct netlib_state *netlib = &source->netlib;
    switch (line.kind) {
    case LINE_BANNER:
        read_banner(log, source, line.text);
        break;
    case LINE_ECHO:
        netlib->in_echo = true;
        await_summary(log, netlib);
        break;
    case LINE_THRESHOLD:
        netlib->threshold = number_after(line.text, "less than");
        break;
    case LINE_HEADING:
        end_netlib_echo(log, source);
        read_heading(netlib, line.text);
        log->has_heading = true;
        break;
    case LINE_RESULT:
        read_result(log, source, line.text);
        break;
    case LINE_START:
        read_stamp_name(log, netlib, line.text);
        read_start(log, netlib, strstr(line.text, "time") + strlen("time"));
        break;
    case LINE_END:
        read_stamp_name(log, netlib, line.text);
        read_end(log, netlib, strstr(line.text, "time") + strlen("time"));
        break;
    case LINE_MXP_NOTE:
        read_mxp_note(log, netlib, line.text);
        break;
    case LINE_MXP_REASON:
        read_mxp_reason(log, netlib, line.text);
        break;
    case LINE_NVIDIA_RESULT:
        read_nvidia_frame(log, source);
        break;
    case LINE_CHECK:
        read_check(log, source, line.text);
        break;
    case LINE_REPEATED_FAILURE: /* rocHPL's, after the check */
        if (!netlib->latest.has_failed)
            read_check(log, source, line.text);
        break;
    case LINE_FAILURE_COUNT:
    case LINE_SKIP_COUNT:
        read_count(log, netlib, line);
        break;
    case LINE_LAST:
        if (netlib->has_banner)
            log->reader.launch->ending = ENDING_WHOLE;
        break;
    case LINE_WITHDRAWAL:
        withdraw_result(log, source, line.text);
        break;
    case LINE_NOTE:
        read_note(log, netlib, line.text);
        break;
    case LINE_FAULT:
        read_fault_note(log, line.text);
        break;
    default:
        if (netlib->in_nvidia_result)
            read_nvidia_figures(log, netlib, line.text + strspn(line.text, BLANKS));
        else if (netlib->in_echo)
            read_echo(log, source, line.text + strspn(line.text, BLANKS));
    }
}
