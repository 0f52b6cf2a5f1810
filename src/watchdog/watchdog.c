#include "mailbox.h"

#include <math.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

static struct watchdog {
    struct watchdog_request request;
    bool open;
    int rank;
    struct post post;
    double beat_seconds, grace_seconds;

    /* The time that this rank has been there to see. It stands still while a job is suspended. */
    double now, last_visit;
    double beat_at, ward_heard_at, worked_at, patient_until;
    struct rank_status told, ward;
    bool failed; /* a trial of this rank, or of one that it has heard from */

    /* While this rank calls the roll. */
    struct answer *answers;
    int round, answer_count;
    double called_at;

    /* The backstop's thread reads `vitals` only when the visits have long ceased. */
    bool has_backstop;
    pthread_t backstop;
    int dismissal;
    atomic_long visits;
    struct rank_status rank_status;
} dog;

/* Lower goes first. */
static int precedence(int rank)
{
    return rank == 0 ? 0 : rank == dog.request.backup_root ? 1 : rank + 1;
}

/* ---- The end ---- */

static atomic_int final_status;

static void leave(int signal)
{
    (void)signal;
    _exit(final_status);
}

/* Whatever else hangs from here on, the process ends. */
static void leave_soon(enum exit_status status)
{
    enum { LAST_SECONDS = 20 };
    final_status = status;
    signal(SIGALRM, leave);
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
    enum exit_status status = dog.failed ? EXIT_WRONG : EXIT_CUT_SHORT;
    leave_soon(status);
    status = dog.request.report(dog.request.context, fault, status);
    leave_soon(status);
    return status;
}

static void send_to_all(struct letter letter)
{
    for (int rank = 0; rank < dog.request.hosts->ranks; rank++)
        if (rank != dog.rank)
            post_send(&dog.post, letter, rank);
}

/* The others are told first, or a launcher that is slow to kill them would let them blame this one.
 */
static void end_job(const struct fault *fault)
{
    const double delivery_seconds = 0.1;
    struct letter letter = {.kind = LETTER_END, .status = report(fault)};
    send_to_all(letter);
    for (double start = clock_seconds(); clock_seconds() - start < delivery_seconds;)
        post_receive(&dog.post, &(struct letter){0});
    MPI_Abort(dog.request.hosts->world, (int)letter.status);
}

/* ---- The backstop: for when no rank is left that polls ---- */

/* Long enough for any roll call to come first, and staggered so that few ranks report. */
static double backstop_seconds(void)
{
    double limit = dog.request.limit_seconds;
    return dog.request.hosts->ranks == 1
               ? limit
               : limit + dog.grace_seconds * (4 + log2(1 + precedence(dog.rank)));
}

/* It counts its naps, not the time, and so does not count a suspension. */
static void *stand_by(void *unused)
{
    const double nap_seconds = fmin(dog.request.limit_seconds / 8, 60);
    struct pollfd dismissal = {.fd = dog.dismissal, .events = POLLIN};
    double quiet = 0;
    for (long seen = -1; quiet < backstop_seconds();) {
        int woken = poll(&dismissal, 1, (int)ceil(1000 * nap_seconds));
        if (woken > 0)
            return unused;
        long visits = atomic_load(&dog.visits);
        quiet = visits != seen ? 0 : quiet + (woken == 0 ? nap_seconds : 0);
        seen = visits;
    }
    struct fault fault =
        watchdog_judge_self(&dog.rank_status, dog.rank, dog.request.hosts->name, quiet);
    int status = (int)report(&fault);
#ifdef MPICH_VERSION
    /* Its launcher would wait for ever for a frozen rank. This thread has no right to call MPI, but
     * the process ends whatever comes of it. */
    MPI_Abort(dog.request.hosts->world, status);
#endif
    _exit(status);
}

static void dismiss_backstop(void)
{
    if (!dog.has_backstop)
        return;
    eventfd_write(dog.dismissal, 1);
    pthread_join(dog.backstop, NULL);
    close(dog.dismissal);
}

/* ---- The roll call ---- */

static struct answer own_answer(void)
{
    struct answer answer = {true, dog.failed, dog.rank_status, dog.ward,
                            dog.now - dog.ward_heard_at};
    answer.own.stalled = dog.now - dog.worked_at >= dog.request.limit_seconds;
    return answer;
}

static void call_roll(void)
{
    dog.answers = allocate(dog.request.hosts->ranks, sizeof *dog.answers);
    dog.answers[dog.rank] = own_answer();
    dog.answer_count = 1;
    dog.called_at = dog.now;
    send_to_all((struct letter){.kind = LETTER_CALL, .round = ++dog.round});
}

static void drop_roll(double patience_seconds)
{
    free(dog.answers);
    dog.answers = NULL;
    dog.patient_until = dog.now + patience_seconds;
}

/* Rank 0 and the deputy take a call over. Their own goes out ahead of their answer, so the first
 * caller has yielded before it could count all the answers. */
static void answer_call(const struct letter *call)
{
    if (precedence(call->from) < precedence(dog.rank))
        drop_roll(3 * dog.grace_seconds);
    else if (!dog.answers && (dog.rank == 0 || (dog.rank == dog.request.backup_root &&
                                                dog.now >= dog.patient_until)))
        call_roll();
    post_send(&dog.post,
              (struct letter){.kind = LETTER_ANSWER, .round = call->round, .answer = own_answer()},
              call->from);
}

/* Ranks that are cut off from the network find all the others silent, so a minority waits longer.
 */
static void judge_if_due(void)
{
    double wait = dog.grace_seconds * (2 * dog.answer_count < dog.request.hosts->ranks ? 2 : 1);
    if (dog.answer_count < dog.request.hosts->ranks && dog.now - dog.called_at < wait)
        return;
    struct fault fault = watchdog_judge(dog.answers, dog.request.hosts, dog.request.limit_seconds);
    if (fault.cause != FAULT_NONE)
        end_job(&fault);
    drop_roll(dog.grace_seconds);
}

/* ---- The sentry ---- */

static void end_for_lost_gpu(int rank, const struct rank_status *rank_status)
{
    struct fault fault = watchdog_judge_lost_gpu(dog.request.hosts, rank, rank_status);
    end_job(&fault);
}

static void read_letter(const struct letter *letter)
{
    dog.failed |= letter->answer.failed;
    switch (letter->kind) {
    case LETTER_BEAT:
        dog.ward = letter->answer.own;
        dog.ward_heard_at = dog.now;
        break;
    case LETTER_CALL:
        answer_call(letter);
        break;
    case LETTER_ANSWER:
        if (dog.answers && letter->round == dog.round) {
            dog.answers[letter->from] = letter->answer;
            dog.answer_count++;
        }
        break;
    case LETTER_LOST_GPU:
        end_for_lost_gpu(letter->from, &letter->answer.own);
        break;
    case LETTER_END:
        leave_soon(letter->status);
        dismiss_backstop();
        await_end();
    }
}

static void beat_if_due(void)
{
    enum { MAX_UNDER_WAY = 256 }; /* to a watcher that has stopped */
    bool changed = dog.rank_status.activity != dog.told.activity ||
                   dog.rank_status.blocking != dog.told.blocking;
    if (dog.now - dog.beat_at < dog.beat_seconds &&
        (!changed || dog.post.under_way > MAX_UNDER_WAY))
        return;
    post_send(&dog.post, (struct letter){.kind = LETTER_BEAT, .answer = own_answer()},
              (dog.rank + 1) % dog.request.hosts->ranks);
    dog.told = dog.rank_status;
    dog.beat_at = dog.now;
}

static void visit(const struct rank_status *rank_status)
{
    double time = clock_seconds(), limit = dog.request.limit_seconds;
    dog.now += fmin(time - dog.last_visit, dog.beat_seconds);
    dog.last_visit = time;
    dog.rank_status = *rank_status;
    dog.failed |= *dog.request.failures > 0;
    atomic_fetch_add(&dog.visits, 1);
    if (!rank_status->stalled)
        dog.worked_at = dog.now;

    if (dog.request.hosts->ranks > 1)
        beat_if_due();
    else
        dog.ward_heard_at = dog.now;
    for (struct letter letter; post_receive(&dog.post, &letter);)
        read_letter(&letter);

    if (dog.answers)
        judge_if_due();
    else if (dog.now - fmin(dog.ward_heard_at, dog.worked_at) >= limit &&
             dog.now >= dog.patient_until)
        call_roll();
}

void watchdog_report_lost_gpu(void)
{
    const double patience_seconds = 30;
    if (!dog.open)
        return;
    dog.failed |= *dog.request.failures > 0;
    post_send(&dog.post, (struct letter){.kind = LETTER_LOST_GPU, .answer = own_answer()}, 0);
    for (double start = clock_seconds(); clock_seconds() - start < patience_seconds;)
        visit(&dog.rank_status);
}

/* ---- Opening and closing ---- */

void watchdog_open(struct watchdog_request request)
{
    const struct rank_status fresh = {.activity = ACTIVITY_SETUP, .step = -1};
    dog = (struct watchdog){.request = request,
                            .open = true,
                            .beat_seconds = fmin(request.limit_seconds / 8, 1),
                            .grace_seconds = fmin(request.limit_seconds / 2, 30),
                            .last_visit = clock_seconds(),
                            .ward = fresh,
                            .rank_status = fresh,
                            .dismissal = eventfd(0, EFD_CLOEXEC)};
    MPI_Comm_rank(request.hosts->world, &dog.rank);
    post_open(&dog.post, request.hosts->world);
    dog.has_backstop =
        dog.dismissal >= 0 && pthread_create(&dog.backstop, NULL, stand_by, NULL) == 0;
    comm_set_watchdog_hook(visit);
}

void watchdog_close(void)
{
    if (!dog.open)
        return;
    comm_blocking_begin(dog.request.hosts->world); /* the last letters go unanswered */
    comm_set_watchdog_hook(NULL);
    post_close(&dog.post);
    comm_blocking_end();
    dismiss_backstop();
    free(dog.answers);
    dog.open = false;
}
