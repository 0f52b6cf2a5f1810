#include "job/progress_writer.h"

#include "comm.h"
#include "job/detail.h"

#include <pthread.h>
#include <stdatomic.h>
#include <time.h>

struct progress_writer {
    struct outputs *outputs;
    struct progress *lines;
    pthread_t thread;
    bool has_thread;

    pthread_mutex_t lock; /* of the rest; it is never held while writing */
    pthread_cond_t changed;
    struct trial_progress report;
    bool has_report, closing;
};

/* ---- The thread ---- */

static pthread_mutex_t results_lock = PTHREAD_MUTEX_INITIALIZER;

/* The thread may call no MPI, so it leaves its heartbeats here for the main thread to pass on. */
static atomic_bool has_heartbeat;

static void leave_heartbeat(void)
{
    atomic_store(&has_heartbeat, true);
}

static void write_record(struct outputs *outputs, const struct trial_progress *report)
{
    pthread_mutex_lock(&results_lock);
    if (outputs->detail.chosen != DETAIL_HOSTS || detail_has_room(outputs, false))
        outputs->detail.spent_bytes +=
            outputs_append_blocking(outputs, progress_json_line(report), leave_heartbeat);
    pthread_mutex_unlock(&results_lock);
}

void progress_writer_end_records(void)
{
    pthread_mutex_lock(&results_lock);
}

static void *keep_writing(void *context)
{
    struct progress_writer *writer = context;
    for (;;) {
        pthread_mutex_lock(&writer->lock);
        while (!writer->has_report && !writer->closing)
            pthread_cond_wait(&writer->changed, &writer->lock);
        struct trial_progress report = writer->report;
        bool has_report = writer->has_report;
        writer->has_report = false;
        pthread_mutex_unlock(&writer->lock);
        if (!has_report)
            return NULL;
        write_record(writer->outputs, &report);
    }
}

/* ---- Its owner ---- */

struct progress_writer *progress_writer_open(struct outputs *outputs, struct progress *lines)
{
    if (!lines && !outputs_take_results(outputs))
        return NULL;
    struct progress_writer *writer = allocate(1, sizeof *writer);
    *writer = (struct progress_writer){.outputs = outputs,
                                       .lines = lines,
                                       .lock = PTHREAD_MUTEX_INITIALIZER,
                                       .changed = PTHREAD_COND_INITIALIZER};
    if (outputs_take_results(outputs)) {
        int error = pthread_create(&writer->thread, NULL, keep_writing, writer);
        writer->has_thread = error == 0;
        if (error != 0)
            warning_printf(stderr, "cannot start a thread to record progress: %s", strerror(error));
    }
    return writer;
}

void progress_writer_post(void *context, const struct trial_progress *report)
{
    struct progress_writer *writer = context;
    /* The thread may hold standard error, if its warning waits for a slow reader. */
    if (writer->lines && outputs_stderr_is_ready() && ftrylockfile(stderr) == 0) {
        print_progress(writer->lines, report);
        funlockfile(stderr);
    }
    pthread_mutex_lock(&writer->lock);
    writer->report = *report;
    writer->has_report = true;
    pthread_mutex_unlock(&writer->lock);
    pthread_cond_signal(&writer->changed);
}

/* A pipe may rightly make the thread wait for hours. On a disk the rank answers the watchdog only
 * while the thread shows life, so that a file system that hangs still ends the job. */
static void join(const struct progress_writer *writer)
{
    bool is_on_disk = destination_is_on_disk(&writer->outputs->results);
    while (pthread_tryjoin_np(writer->thread, NULL) != 0) {
        if (!is_on_disk || atomic_exchange(&has_heartbeat, false))
            comm_heartbeat();
        nanosleep(&(struct timespec){.tv_nsec = 100000}, NULL);
    }
}

void progress_writer_close(struct progress_writer *writer)
{
    if (writer && writer->has_thread) {
        pthread_mutex_lock(&writer->lock);
        writer->closing = true;
        pthread_mutex_unlock(&writer->lock);
        pthread_cond_signal(&writer->changed);
        join(writer);
    }
    free(writer);
}
