/* Reads a file by lines, and chooses between the readers of JSON and of text. */
#include "reader.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>

void reader_refuse(struct results_reader *reader, const char *format, ...)
{
    if (reader->refused)
        return;
    va_list arguments;
    va_start(arguments, format);
    struct text cause = text_vprintf(format, arguments);
    va_end(arguments);
    fail(reader->error, "%s:%" PRId64 ": %s", reader->file, reader->number,
         keep(reader->results, cause.text));
    reader->refused = true;
}

void reader_warn_torn(struct results_reader *reader, int64_t number)
{
    warning_printf(reader->warnings, "%s:%" PRId64 ": skipped a line that was cut short",
                   reader->file, number);
    if (reader->launch)
        reader->launch->is_torn = true;
}

static void trim(struct results_reader *reader)
{
    static const char mark[] = "\xef\xbb\xbf";
    char *line = reader->line;
    /* A byte-order mark may start any line, since files are joined with cat. */
    size_t first = starts_with(line, mark) ? strlen(mark) : 0, end = reader->bytes;
    while (first < end && isspace((unsigned char)line[first]))
        first++;
    while (first < end && isspace((unsigned char)line[end - 1]))
        end--;
    reader->bytes = end - first;
    memmove(line, line + first, reader->bytes);
    line[reader->bytes] = '\0';
}

bool reader_advance(struct results_reader *reader)
{
    while (!reader->refused) {
        ssize_t bytes = getline(&reader->line, &reader->capacity, reader->stream);
        if (bytes < 0) {
            if (!feof(reader->stream))
                reader->refused =
                    !fail(reader->error, "cannot read '%s': %s", reader->file, strerror(errno));
            return false;
        }
        reader->number++;
        reader->bytes = (size_t)bytes;
        reader->ended = reader->line[bytes - 1] == '\n';
        trim(reader);
        if (reader->bytes > 0)
            return true;
    }
    return false;
}

struct saved_launch *reader_launch(struct results_reader *reader)
{
    if (!reader->launch)
        reader->launch = launch_add(reader->results, reader->file);
    return reader->launch;
}

static void read_lines(struct results_reader *reader)
{
    if (!reader_advance(reader))
        return;
    if (starts_with(reader->line, "\xff\xfe") || starts_with(reader->line, "\xfe\xff"))
        reader_refuse(reader, "the file is in UTF-16; save it as UTF-8");
    else if (!reader->ended && strchr(reader->line, '\r'))
        reader_refuse(reader, "the lines end in CR alone; convert them with tr '\\r' '\\n'");
    else if (is(reader->line, "[") || starts_with(reader->line, "[{\""))
        reader_refuse(reader, "the records are in a JSON list; unpack it with jq -c '.[]'");
    else if (*reader->line == '{')
        read_records(reader);
    else
        read_netlib(reader);
}

/* A `run` takes its hosts' memory bandwidth from a `doctor` earlier in the same file. */
static void borrow_bandwidth(struct saved_launch *launch, const struct saved_launch *doctor)
{
    for (int64_t i = 0; i < launch->host_count; i++) {
        const struct saved_host *checked = launch_find_host(doctor, launch->hosts[i].name);
        if (checked)
            launch->hosts[i].benchmarks[BENCHMARK_MEMORY] = checked->benchmarks[BENCHMARK_MEMORY];
    }
}

bool results_read(struct results *results, FILE *stream, const char *name, FILE *warnings,
                  struct text *error)
{
    int64_t first = results->launch_count;
    struct results_reader reader = {.results = results,
                                    .file = keep(results, name),
                                    .stream = stream,
                                    .warnings = warnings,
                                    .error = error};
    read_lines(&reader);
    free(reader.line);
    if (reader.refused)
        return false;
    if (!reader.launch)
        return fail(error, "'%s' holds neither records from --json nor the output of xhpl",
                    reader.file);

    const struct saved_launch *doctor = NULL;
    for (int64_t i = first; i < results->launch_count; i++) {
        struct saved_launch *launch = &results->launches[i];
        launch->number = i - first + 1;
        launch->name = results->launch_count - first == 1
                           ? launch->file
                           : keepf(results, "%s #%" PRId64, launch->file, launch->number);
        describe_settings(results, launch);
        if (launch->has_doctor)
            doctor = launch;
        else if (doctor)
            borrow_bandwidth(launch, doctor);
        launch_summarise(launch);
    }
    return true;
}
