/* A file's lines, and the choice of its reader. */
#include "reading.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

void reading_refuse(struct reading *reading, const char *format, ...)
{
    if (reading->refused)
        return;
    struct text cause;
    va_list arguments;
    va_start(arguments, format);
    cause = text_vprintf(format, arguments);
    va_end(arguments);
    fail(reading->error, "%s:%" PRId64 ": %s", reading->file, reading->number,
         keep(reading->results, cause.text));
    reading->refused = true;
}

void reading_warn_torn(struct reading *reading, int64_t number)
{
    note_printf(reading->warnings, "warning: %s:%" PRId64 ": skipped a line that was cut short",
                reading->file, number);
    if (reading->launch)
        reading->launch->is_torn = true;
}

static void trim(struct reading *reading)
{
    static const char mark[] = "\xef\xbb\xbf";
    char *line = reading->line;
    /* On any line, since files are joined with cat. */
    size_t first = strncmp(line, mark, strlen(mark)) == 0 ? strlen(mark) : 0, end = reading->bytes;
    while (first < end && isspace((unsigned char)line[first]))
        first++;
    while (first < end && isspace((unsigned char)line[end - 1]))
        end--;
    reading->bytes = end - first;
    memmove(line, line + first, reading->bytes);
    line[reading->bytes] = '\0';
}

bool reading_advance(struct reading *reading)
{
    while (!reading->refused) {
        ssize_t bytes = getline(&reading->line, &reading->room, reading->stream);
        if (bytes < 0) {
            if (!feof(reading->stream))
                reading->refused =
                    !fail(reading->error, "cannot read '%s': %s", reading->file, strerror(errno));
            return false;
        }
        reading->number++;
        reading->bytes = (size_t)bytes;
        reading->ended = reading->line[bytes - 1] == '\n';
        trim(reading);
        if (reading->bytes > 0)
            return true;
    }
    return false;
}

struct saved_launch *reading_launch(struct reading *reading)
{
    if (!reading->launch)
        reading->launch = launch_add(reading->results, reading->file);
    return reading->launch;
}

static void read_lines(struct reading *reading)
{
    if (!reading_advance(reading))
        return;
    if (strncmp(reading->line, "\xff\xfe", 2) == 0 || strncmp(reading->line, "\xfe\xff", 2) == 0)
        reading_refuse(reading, "the file is in UTF-16; save it as UTF-8");
    else if (*reading->line == '{')
        read_records(reading);
    else
        read_netlib(reading);
}

/* From `doctor`, for a `run` that follows it in the same file. */
static void borrow_bandwidth(struct saved_launch *launch, const struct saved_launch *checkup)
{
    for (int64_t i = 0; i < launch->host_count; i++) {
        const struct saved_host *checked = launch_find_host(checkup, launch->hosts[i].name);
        if (checked)
            launch->hosts[i].gauges[GAUGE_MEMORY] = checked->gauges[GAUGE_MEMORY];
    }
}

bool results_read(struct results *results, FILE *stream, const char *name, FILE *warnings,
                  struct text *error)
{
    int64_t first = results->launch_count;
    struct reading reading = {.results = results,
                              .file = keep(results, name),
                              .stream = stream,
                              .warnings = warnings,
                              .error = error};
    read_lines(&reading);
    free(reading.line);
    if (reading.refused)
        return false;
    if (!reading.launch)
        return fail(error, "'%s' holds neither records from --json nor the output of xhpl",
                    reading.file);

    const struct saved_launch *checkup = NULL;
    for (int64_t i = first; i < results->launch_count; i++) {
        struct saved_launch *launch = &results->launches[i];
        launch->number = i - first + 1;
        launch->name = results->launch_count - first == 1
                           ? launch->file
                           : keepf(results, "%s #%" PRId64, launch->file, launch->number);
        describe_settings(results, launch);
        if (launch->has_checkup)
            checkup = launch;
        else if (checkup)
            borrow_bandwidth(launch, checkup);
        launch_digest(launch);
    }
    return true;
}
