#include "internal.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <time.h>

static struct progress_hooks current;

void comm_set_progress_hooks(struct progress_hooks background)
{
    current = background;
}

/* ---- Signs of life ---- */

static struct {
    void (*watchdog_hook)(const struct rank_status *rank_status);
    struct rank_status rank_status;
    bool moved; /* since the last round */
    double due;
} life = {.rank_status.step = -1};

void comm_set_watchdog_hook(void (*watchdog_hook)(const struct rank_status *rank_status))
{
    life.watchdog_hook = watchdog_hook;
}

static void make_round(bool for_device)
{
    stop_advance();
    life.rank_status.stalled =
        !life.moved && (for_device || (current.is_busy && current.is_busy(current.context)));
    life.moved = false;
    if (life.watchdog_hook)
        life.watchdog_hook(&life.rank_status);
}

static void make_round_if_due(bool for_device)
{
    const double round_seconds = 0.01;
    double now = clock_seconds();
    if (now < life.due)
        return;
    life.due = now + round_seconds;
    make_round(for_device);
}

void comm_heartbeat(void)
{
    life.moved = true;
    make_round_if_due(false);
}

void comm_note_step(enum activity activity, int64_t step)
{
    life.rank_status.activity = activity;
    life.rank_status.step = step;
}

static void announce(void)
{
    life.moved = true;
    make_round(false);
}

void comm_begin_activity(enum activity activity)
{
    comm_note_step(activity, -1);
    announce();
}

/* The first barrier does the waiting. After the second, every rank has said where it is going. */
void comm_blocking_begin(MPI_Comm comm)
{
    comm_barrier(comm);
    life.rank_status.blocking = true;
    announce();
    comm_barrier(comm);
}

void comm_blocking_end(void)
{
    life.rank_status.blocking = false;
    announce();
}

/* ---- Waiting ---- */

/* Outside a solve nothing is urgent, and a spare rank must not take a core from a working one. */
static void rest(double idle_seconds)
{
    const double long_wait_seconds = 0.005;
    if (!current.advance && idle_seconds > long_wait_seconds)
        nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
    else
        sched_yield();
}

void comm_poll(struct waiting *waiting)
{
    enum { TURNS_BEFORE_RESTING = 200 };
    bool moved = current.advance && (current.advance(current.context) ||
                                     (!waiting->impatient && current.work(current.context)));
    life.moved |= moved || waiting->impatient; /* which leaves work undone on purpose */
    make_round_if_due(waiting->for_device);
    if (moved) {
        waiting->idle_turns = 0;
    } else if (waiting->idle_turns < TURNS_BEFORE_RESTING) {
        if (++waiting->idle_turns == TURNS_BEFORE_RESTING)
            waiting->idle_since = clock_seconds();
    } else {
        rest(clock_seconds() - waiting->idle_since);
    }
}

void comm_wait(MPI_Request *request, bool impatient)
{
    struct waiting waiting = {.impatient = impatient};
    for (int done; MPI_Test(request, &done, MPI_STATUS_IGNORE), !done;)
        comm_poll(&waiting);
}

void comm_await_device(bool (*done)(void *context), void *context)
{
    comm_heartbeat();
    for (struct waiting waiting = {.for_device = true}; !done(context);)
        comm_poll(&waiting);
}

struct errand {
    void (*task)(void *context);
    void *context;
    atomic_bool done;
};

static void *run_errand(void *context)
{
    struct errand *errand = context;
    errand->task(errand->context);
    atomic_store(&errand->done, true);
    return NULL;
}

void comm_call_on_thread(void (*task)(void *context), void *context)
{
    struct errand errand = {task, context, false};
    pthread_t thread;
    if (!life.watchdog_hook || pthread_create(&thread, NULL, run_errand, &errand) != 0) {
        task(context);
        return;
    }
    for (struct waiting waiting = {0}; !atomic_load(&errand.done);)
        comm_poll(&waiting);
    pthread_join(thread, NULL);
}
