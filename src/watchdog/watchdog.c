#include "internal.h"

#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <unistd.h>

/* Whom a rank has asked to reply. Asking all connects it to every rank, so that is left to rank 0,
 * or else to the backup root, if either of them answers. */
enum poll_reach { POLLED_RANK_0, POLLED_BACKUP_ROOT, POLLED_ALL };

static struct watchdog {
    struct watchdog_request request;
    bool open;
    int rank, ranks;
    struct mailbox mailbox;
    double beat_seconds, grace_seconds;

    /* `now` counts only the time for which this rank was running, so it stands still while a job is
     * suspended. */
    double now, last_heartbeat;
    double beat_at, watched_heard_at, worked_at, no_poll_until, no_probe_until;
    struct rank_status sent_status, watched;
    bool failed; /* a trial of this rank, or of one that it has heard from */

    /* While this rank runs a liveness poll. */
    struct liveness_reply *replies;
    int round, reply_count;
    enum poll_reach reach;
    double polled_at, replied_at;

    /* The timer thread reads `status` only when the heartbeats have long ceased. */
    bool has_timer_thread;
    pthread_t timer_thread;
    int timer_stop;
    atomic_long heartbeats;
    struct rank_status status;
} watchdog;

/* Of two ranks that could report a fault, the one with the lower value does. */
static int precedence(int rank)
{
    return rank == 0 ? 0 : rank == watchdog.request.backup_root ? 1 : rank + 1;
}

/* ---- The end ---- */

static atomic_int final_status;

static void exit_now(int signal)
{
    (void)signal;
    _exit(final_status);
}

/* Whatever else hangs from here on, the process ends. */
static void set_exit_alarm(enum exit_status status)
{
    enum { LAST_SECONDS = 20 };
    final_status = status;
    signal(SIGALRM, exit_now);
    alarm(LAST_SECONDS);
}

static void await_end(void)
{
    for (;;)
        pause();
}

static enum exit_status report(const struct fault *fault)
{
    static atomic_flag reported = ATOMIC_FLAG_INIT;
    if (atomic_flag_test_and_set(&reported))
        await_end();
    enum exit_status status = watchdog.failed ? EXIT_WRONG : EXIT_CUT_SHORT;
    set_exit_alarm(status);
    status = watchdog.request.report(watchdog.request.context, fault, status);
    set_exit_alarm(status);
    return status;
}

static void send_to_all(struct watchdog_message message)
{
    for (int rank = 0; rank < watchdog.ranks; rank++)
        if (rank != watchdog.rank)
            mailbox_send(&watchdog.mailbox, message, rank);
}

/* The others are told first, or a launcher that is slow to kill them lets them blame this one. */
static void end_job(struct fault fault)
{
    const double delivery_seconds = 0.1;
    struct watchdog_message message = {.kind = MESSAGE_END, .status = report(&fault)};
    send_to_all(message);
    for (double start = clock_seconds(); clock_seconds() - start < delivery_seconds;)
        mailbox_receive(&watchdog.mailbox, &(struct watchdog_message){0});
    MPI_Abort(watchdog.request.hosts->world, (int)message.status);
}

/* ---- The timer thread, for when no rank is left that calls comm_poll ---- */

/* The wait lets any liveness poll finish first. It differs by rank, so that few ranks report. */
static double timer_seconds(void)
{
    double limit = watchdog.request.limit_seconds;
    return watchdog.ranks == 1
               ? limit
               : limit + watchdog.grace_seconds * (4 + log2(1 + precedence(watchdog.rank)));
}

/* It adds up its sleeps and does not read the clock, so a suspended job loses no time. */
static void *run_timer(void *unused)
{
    const double sleep_seconds = fmin(watchdog.request.limit_seconds / 8, 60);
    struct pollfd timer_stop = {.fd = watchdog.timer_stop, .events = POLLIN};
    double quiet = 0;
    for (long seen = -1; quiet < timer_seconds();) {
        int woken = poll(&timer_stop, 1, (int)ceil(1000 * sleep_seconds));
        if (woken > 0)
            return unused;
        long heartbeats = atomic_load(&watchdog.heartbeats);
        quiet = heartbeats != seen ? 0 : quiet + (woken == 0 ? sleep_seconds : 0);
        seen = heartbeats;
    }
    struct fault fault =
        watchdog_judge_self(&watchdog.status, watchdog.rank, watchdog.request.hosts->name, quiet);
    int status = (int)report(&fault);
#ifdef MPICH_VERSION
    /* Its launcher would wait for ever for a frozen rank. This thread has no right to call MPI, but
     * the process ends whatever comes of it. */
    MPI_Abort(watchdog.request.hosts->world, status);
#endif
    _exit(status);
}

static void stop_timer_thread(void)
{
    if (!watchdog.has_timer_thread)
        return;
    eventfd_write(watchdog.timer_stop, 1);
    pthread_join(watchdog.timer_thread, NULL);
    close(watchdog.timer_stop);
}

/* ---- The liveness poll ---- */

static struct liveness_reply own_reply(void)
{
    struct liveness_reply reply = {true, watchdog.failed, watchdog.status, watchdog.watched,
                                   watchdog.now - watchdog.watched_heard_at};
    reply.own.stalled = watchdog.now - watchdog.worked_at >= watchdog.request.limit_seconds;
    return reply;
}

static void send_poll(enum poll_reach reach)
{
    struct watchdog_message message = {.kind = MESSAGE_POLL, .round = watchdog.round};
    int backup_root = watchdog.request.backup_root;
    watchdog.reach = reach;
    watchdog.polled_at = watchdog.now;
    if (reach == POLLED_ALL)
        send_to_all(message);
    else
        mailbox_send(&watchdog.mailbox, message, reach == POLLED_RANK_0 ? 0 : backup_root);
}

static void start_liveness_poll(enum poll_reach reach)
{
    watchdog.replies = allocate(watchdog.ranks, sizeof *watchdog.replies);
    watchdog.replies[watchdog.rank] = own_reply();
    watchdog.reply_count = 1;
    watchdog.round++;
    send_poll(reach);
}

/* If both roots are gone, many ranks may find so at once. The higher ones wait longer, so that they
 * can yield to a lower one's poll. */
static void widen_poll_if_due(void)
{
    double wait = watchdog.grace_seconds / 4;
    if (watchdog.reach == POLLED_BACKUP_ROOT)
        wait *= 1 + (double)watchdog.rank / watchdog.ranks;
    if (watchdog.now - watchdog.polled_at >= wait)
        send_poll(watchdog.reach == POLLED_RANK_0 && watchdog.rank != watchdog.request.backup_root
                      ? POLLED_BACKUP_ROOT
                      : POLLED_ALL);
}

static void drop_liveness_poll(double patience_seconds)
{
    free(watchdog.replies);
    watchdog.replies = NULL;
    watchdog.no_poll_until = watchdog.now + patience_seconds;
}

/* Rank 0 and the backup root take a poll over. Their own poll goes out ahead of their reply, so the
 * rank that began has yielded before it could count all the replies. */
static void reply_to_poll(const struct watchdog_message *request)
{
    if (precedence(request->from) < precedence(watchdog.rank))
        drop_liveness_poll(3 * watchdog.grace_seconds);
    else if (!watchdog.replies &&
             (watchdog.rank == 0 || (watchdog.rank == watchdog.request.backup_root &&
                                     watchdog.now >= watchdog.no_poll_until)))
        start_liveness_poll(POLLED_ALL);
    mailbox_send(&watchdog.mailbox,
                 (struct watchdog_message){
                     .kind = MESSAGE_REPLY, .round = request->round, .reply = own_reply()},
                 request->from);
}

/* Ranks that are cut off from the network find all others silent, so a minority waits longer. The
 * wait counts from the last reply, because connecting to a whole machine may take minutes. */
static void judge_if_due(void)
{
    double wait = watchdog.grace_seconds * (2 * watchdog.reply_count < watchdog.ranks ? 2 : 1);
    double quiet = watchdog.now - fmax(watchdog.polled_at, watchdog.replied_at);
    if (watchdog.reply_count < watchdog.ranks && quiet < wait)
        return;
    struct fault fault =
        watchdog_judge(watchdog.replies, watchdog.request.hosts, watchdog.request.limit_seconds);
    if (fault.cause != FAULT_NONE)
        end_job(fault);
    drop_liveness_poll(watchdog.grace_seconds);
}

/* ---- The hook that comm_poll calls ---- */

static void handle_message(const struct watchdog_message *message)
{
    watchdog.failed |= message->reply.failed;
    switch (message->kind) {
    case MESSAGE_HEARTBEAT:
        watchdog.watched = message->reply.own;
        watchdog.watched_heard_at = watchdog.now;
        break;
    case MESSAGE_POLL:
        reply_to_poll(message);
        break;
    case MESSAGE_REPLY:
        if (watchdog.replies && message->round == watchdog.round) {
            watchdog.reply_count +=
                !watchdog.replies[message->from].given; /* a root is asked twice */
            watchdog.replies[message->from] = message->reply;
            watchdog.replied_at = watchdog.now;
            /* A root has a poll of its own, however long ago that began, or has yielded to one. */
            if (message->from == 0 ||
                (message->from == watchdog.request.backup_root && watchdog.rank != 0))
                drop_liveness_poll(3 * watchdog.grace_seconds);
        }
        break;
    case MESSAGE_LOST_GPU:
        end_job(
            watchdog_judge_lost_gpu(watchdog.request.hosts, message->from, &message->reply.own));
        break;
    case MESSAGE_END:
        set_exit_alarm(message->status);
        stop_timer_thread();
        await_end();
    }
}

/* In a probe for any sender, Open MPI's ob1 looks at every rank. A large job therefore probes less
 * often. */
static void receive_if_due(void)
{
    const double seconds_per_rank = 2e-6;
    if (!watchdog.replies && watchdog.now < watchdog.no_probe_until)
        return;
    watchdog.no_probe_until =
        watchdog.now + fmin(seconds_per_rank * watchdog.ranks, watchdog.beat_seconds / 4);
    for (struct watchdog_message message; mailbox_receive(&watchdog.mailbox, &message);)
        handle_message(&message);
}

static void send_heartbeat_if_due(void)
{
    enum { MAX_UNDER_WAY = 256 }; /* to a watcher that has stopped */
    bool changed = watchdog.status.activity != watchdog.sent_status.activity ||
                   watchdog.status.blocking != watchdog.sent_status.blocking;
    if (watchdog.now - watchdog.beat_at < watchdog.beat_seconds &&
        (!changed || watchdog.mailbox.under_way > MAX_UNDER_WAY))
        return;
    mailbox_send(&watchdog.mailbox,
                 (struct watchdog_message){.kind = MESSAGE_HEARTBEAT, .reply = own_reply()},
                 (watchdog.rank + 1) % watchdog.ranks);
    watchdog.sent_status = watchdog.status;
    watchdog.beat_at = watchdog.now;
}

static void on_heartbeat(const struct rank_status *status)
{
    double time = clock_seconds(), limit = watchdog.request.limit_seconds;
    watchdog.now += fmin(time - watchdog.last_heartbeat, watchdog.beat_seconds);
    watchdog.last_heartbeat = time;
    watchdog.status = *status;
    watchdog.failed |= *watchdog.request.failures > 0;
    atomic_fetch_add(&watchdog.heartbeats, 1);
    if (!status->stalled)
        watchdog.worked_at = watchdog.now;

    if (watchdog.ranks > 1)
        send_heartbeat_if_due();
    else
        watchdog.watched_heard_at = watchdog.now;
    receive_if_due();

    if (watchdog.replies && watchdog.reach != POLLED_ALL)
        widen_poll_if_due();
    else if (watchdog.replies)
        judge_if_due();
    else if (watchdog.now - fmin(watchdog.watched_heard_at, watchdog.worked_at) >= limit &&
             watchdog.now >= watchdog.no_poll_until)
        start_liveness_poll(watchdog.rank == 0 ? POLLED_ALL : POLLED_RANK_0);
}

void watchdog_report_lost_gpu(void)
{
    const double patience_seconds = 30;
    if (!watchdog.open)
        return;
    watchdog.failed |= *watchdog.request.failures > 0;
    mailbox_send(&watchdog.mailbox,
                 (struct watchdog_message){.kind = MESSAGE_LOST_GPU, .reply = own_reply()}, 0);
    for (double start = clock_seconds(); clock_seconds() - start < patience_seconds;)
        on_heartbeat(&watchdog.status);
}

/* ---- Opening and closing ---- */

void watchdog_open(struct watchdog_request request)
{
    const struct rank_status fresh = {.activity = ACTIVITY_SETUP, .step = -1};
    watchdog = (struct watchdog){.request = request,
                                 .open = true,
                                 .ranks = request.hosts->ranks,
                                 .beat_seconds = fmin(request.limit_seconds / 8, 1),
                                 .grace_seconds = fmin(request.limit_seconds / 2, 30),
                                 .last_heartbeat = clock_seconds(),
                                 .watched = fresh,
                                 .status = fresh,
                                 .timer_stop = eventfd(0, EFD_CLOEXEC)};
    MPI_Comm_rank(request.hosts->world, &watchdog.rank);
    mailbox_open(&watchdog.mailbox, request.hosts->world);
    watchdog.has_timer_thread = watchdog.timer_stop >= 0 &&
                                pthread_create(&watchdog.timer_thread, NULL, run_timer, NULL) == 0;
    comm_set_watchdog_hook(on_heartbeat);
}

void watchdog_close(void)
{
    if (!watchdog.open)
        return;
    comm_blocking_begin(watchdog.request.hosts->world); /* the last messages go unanswered */
    comm_set_watchdog_hook(NULL);
    mailbox_close(&watchdog.mailbox);
    comm_blocking_end();
    stop_timer_thread();
    free(watchdog.replies);
    watchdog.open = false;
}
