#include "job/outputs.h"

#include "base/files.h"
#include "comm.h"
#include "output.h"
#include "record/long_line.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

/* ---- Opening ---- */

static bool is_writable(int descriptor)
{
    int flags = fcntl(descriptor, F_GETFL);
    return flags >= 0 && (flags & O_ACCMODE) != O_RDONLY;
}

/* A folder can be neither read nor written, by any path, and never keeps poll waiting. */
void outputs_hold_standard_streams(void)
{
    for (int stream = STDIN_FILENO; stream <= STDERR_FILENO; stream++) {
        if (stream == STDIN_FILENO ? fcntl(stream, F_GETFL) < 0 : !is_writable(stream)) {
            close(stream);
            open("/", O_RDONLY); /* which takes the lowest free number */
        }
    }
}

static bool open_text(struct destination *text, struct output_request request, struct text *error)
{
    if (request.device == OUTPUT_FILE)
        return destination_open(text, request.text_file, "output", error);
    bool to_stdout = request.device == OUTPUT_STDOUT;
    text->name = to_stdout ? "standard output" : "standard error";
    int stream = to_stdout ? STDOUT_FILENO : STDERR_FILENO;
    if (!is_writable(stream))
        return fail(error, "cannot write to %s: it is closed", text->name);
    text->descriptor = dup(stream);
    return text->descriptor >= 0 ||
           fail(error, "cannot write to %s: %s", text->name, strerror(errno));
}

static bool are_distinct(const struct outputs *outputs, struct output_request request,
                         struct text *error)
{
    const struct destination *results = &outputs->results;
    if (is_stored_at(results->descriptor, request.input_file))
        return fail(error, "--json '%s' is the input file; name another", results->name);
    if (is_stored_at(results->descriptor, request.text_file) ||
        is_stored_at(outputs->text.descriptor, request.results_file))
        return fail(error, "--json '%s' is the output file; name another", results->name);
    if (request.device == OUTPUT_FILE && is_stored_at(outputs->text.descriptor, request.input_file))
        return fail(error, "the output file '%s' is the input file; name another on its line 3",
                    request.text_file);
    return true;
}

static ssize_t write_text(void *text, const char *bytes, size_t count)
{
    if (text_file_append(text, bytes, count))
        return (ssize_t)count;
    destination_report_broken(text);
    return 0;
}

/* The last step that can refuse, and the first that changes a file. */
static bool start_text(struct outputs *outputs, enum output_device device, struct text *error)
{
    struct destination *text = &outputs->text;
    if (device != OUTPUT_FILE || text_file_start(text))
        outputs->stream = fopencookie(text, "w", (cookie_io_functions_t){.write = write_text});
    if (!outputs->stream)
        return fail(error, "cannot write to %s: %s", text->name, strerror(errno));
    /* On a terminal too, so that no line from standard error parts a heading from its result.
     * The buffer is large so that only outputs_flush ever waits for a reader. */
    static char buffer[4 << 20];
    setvbuf(outputs->stream, buffer, _IOFBF, sizeof buffer);
    return true;
}

bool outputs_open(struct outputs *outputs, const char *launch_id, struct output_request request,
                  struct text *error)
{
    const struct destination none = destination_none(launch_id);
    *outputs = (struct outputs){.text = none, .results = none, .clock = clock_seconds};
    if (open_text(&outputs->text, request, error) &&
        (!request.results_file ||
         destination_open(&outputs->results, request.results_file, "results", error)) &&
        are_distinct(outputs, request, error) && start_text(outputs, request.device, error)) {
        destination_follow(&outputs->results);
        return true;
    }
    destination_undo_open(&outputs->text);
    destination_undo_open(&outputs->results);
    return false;
}

void outputs_locate_results(const struct outputs *outputs, char *path)
{
    if (destination_bytes(&outputs->results) < 0 || !realpath(outputs->results.name, path))
        *path = '\0';
}

void outputs_open_backup(struct outputs *outputs, const char *launch_id, const char *results_file)
{
    struct text error;
    const struct destination none = destination_none(launch_id);
    *outputs =
        (struct outputs){.stream = stderr, .text = none, .results = none, .clock = clock_seconds};
    outputs->text.name = "standard error";
    if (results_file && !destination_open(&outputs->results, results_file, "results", &error))
        error_printf(stderr, "%s", error.text);
    destination_follow(&outputs->results);
}

/* ---- Writing ---- */

static bool stderr_is_ready_within(int milliseconds)
{
    return poll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, milliseconds) != 0;
}

bool outputs_stderr_is_ready(void)
{
    return stderr_is_ready_within(0);
}

/* A pipe or a terminal may rightly make a writer wait for hours. A disk may not. */
static void write_to(const struct outputs *outputs, const struct destination *file,
                     void (*task)(void *context), void *context)
{
    if (outputs->no_polling || destination_is_on_disk(file))
        task(context);
    else
        comm_call_on_thread(task, context);
}

static void flush_text(void *context)
{
    struct outputs *outputs = context;
    if (fflush(outputs->stream) != 0 || ferror(outputs->stream))
        destination_report_broken(&outputs->text);
}

void outputs_flush(struct outputs *outputs)
{
    write_to(outputs, &outputs->text, flush_text, outputs);
    destination_send(&outputs->text);
    destination_send(&outputs->results);
    /* Leaves room for the next error or warning. */
    while (!outputs->no_polling && !stderr_is_ready_within(1))
        comm_heartbeat();
}

struct appending {
    struct destination *results;
    const struct long_line *line;
    void (*heartbeat)(void);
    int64_t bytes;
};

static void append_record(void *context)
{
    struct appending *job = context;
    const struct long_line *line = job->line;
    if (!line->text ||
        !(line->lists->item
              ? results_file_append_long(job->results, line, job->heartbeat, &job->bytes)
              : results_file_append(job->results, line->text, job->heartbeat)))
        destination_report_broken(job->results);
    if (line->text && !line->lists->item)
        job->bytes = (int64_t)strlen(line->text);
}

static int64_t append(struct outputs *outputs, const struct long_line *line)
{
    struct destination *results = &outputs->results;
    bool polls = !outputs->no_polling && destination_is_on_disk(results);
    struct appending job = {results, line, polls ? comm_heartbeat : NULL, 0};
    if (outputs_take_results(outputs))
        write_to(outputs, results, append_record, &job);
    return job.bytes;
}

int64_t outputs_append_long(struct outputs *outputs, struct long_line line)
{
    line.text = line_with_launch(line.text, outputs->results.launch_id);
    int64_t bytes = append(outputs, &line);
    long_line_free(&line);
    return bytes;
}

void outputs_append(struct outputs *outputs, char *record)
{
    outputs_append_long(outputs, (struct long_line){.text = record});
}

int64_t outputs_append_blocking(struct outputs *outputs, char *record, void (*heartbeat)(void))
{
    struct long_line line = {.text = line_with_launch(record, outputs->results.launch_id)};
    struct appending job = {&outputs->results, &line, heartbeat, 0};
    if (outputs_take_results(outputs)) {
        append_record(&job);
        destination_send(&outputs->results);
    }
    long_line_free(&line);
    return job.bytes;
}

bool outputs_take_results(const struct outputs *outputs)
{
    return outputs->results.descriptor >= 0 && !outputs->results.broken;
}

bool outputs_alive(const struct outputs *outputs)
{
    return !outputs->text.broken || outputs_take_results(outputs);
}

static enum exit_status status_of(const struct destination *file)
{
    return file->broken || file->has_gap ? EXIT_CUT_SHORT : EXIT_PASSED;
}

/* Whatever can still go wrong is tried before the `end`, so that its status is the final one. */
enum exit_status outputs_close(struct outputs *outputs, enum exit_status status)
{
    outputs_flush(outputs);
    if (!outputs->text.broken)
        write_text(&outputs->text, "", 0);
    destination_confirm(&outputs->text);
    append(outputs, &(struct long_line){.text = (char[]){""}});
    destination_confirm(&outputs->results);

    status = worse_status(status, status_of(&outputs->text));
    outputs_append(outputs, end_json_line(worse_status(status, status_of(&outputs->results))));
    fclose(outputs->stream);
    destination_close(&outputs->text);
    destination_close(&outputs->results);
    return worse_status(status, status_of(&outputs->results));
}
