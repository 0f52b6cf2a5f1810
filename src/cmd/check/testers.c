/* The check's side of its testers. No wait here outlasts the budget's limits. */
#include "tester.h"

#include <math.h>
#include <poll.h>
#include <signal.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

struct tester tester_start(int gpu, const struct options *options)
{
    int ends[2];
    require_call(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) == 0, "socketpair");
    struct tester tester = {gpu, .log = log_open(), .results = log_open(),
                            .report = shared_allocate(sizeof *tester.report)};
    tester.process = child_start(tester.log);
    bool is_child = tester.process == 0;
    tester.socket = ends[is_child];
    close(ends[!is_child]);
    if (is_child) {
        tester_serve(&tester, options);
        exit(EXIT_PASSED);
    }
    return tester;
}

/* A socket closes before its process has ended, and a GPU's driver can hang in between. */
static void take_answer(struct tester *tester, int state, struct budget budget)
{
    tester->seconds[tester->order.task] = clock_seconds() - tester->started;
    if (recv(tester->socket, &(char){0}, 1, 0) == 1)
        tester->state = state;
    else if (child_await(tester->process, seconds_until(budget, TESTERS_GIVEN_UP), &tester->status))
        tester->state = TESTER_DIED;
    else
        tester->state = TESTER_HUNG;
}

/* Until that moment, the testers that answer get this state. */
static void await_answers(struct tester *testers, int count, struct budget budget, double moment,
                          int state)
{
    for (int at_work = count; at_work > 0;) {
        struct pollfd sockets[MAX_GPUS + 1];
        at_work = 0;
        for (int i = 0; i < count; i++) {
            bool is_awaited = testers[i].state == TESTER_AT_WORK;
            sockets[i] = (struct pollfd){is_awaited ? testers[i].socket : -1, POLLIN, 0};
            at_work += is_awaited;
        }
        double left = seconds_until(budget, moment);
        if (at_work == 0 || left <= 0)
            break;
        poll(sockets, (nfds_t)count, (int)fmin(ceil(1000 * left), 1000));
        for (int i = 0; i < count; i++)
            if (sockets[i].revents)
                take_answer(&testers[i], state, budget);
    }
}

static double cpu_seconds_of(const struct tester *tester)
{
    clockid_t clock;
    struct timespec used;
    return clock_getcpuclockid(tester->process, &clock) == 0 && clock_gettime(clock, &used) == 0
               ? (double)used.tv_sec + 1e-9 * (double)used.tv_nsec
               : NAN;
}

/* On a large host, some steps cannot stop within the time that a small budget leaves. So a tester
 * that still computes has hung only if its task has lasted longer than any should. */
static void stop_late_testers(struct tester *testers, int count, struct budget budget)
{
    const double longest_task_seconds = 10, least_share_of_cpu = 0.1;
    double start = clock_seconds(), cpu_seconds[MAX_GPUS + 1] = {0};
    for (int i = 0; i < count; i++) {
        if (testers[i].state != TESTER_AT_WORK)
            continue;
        cpu_seconds[i] = cpu_seconds_of(&testers[i]);
        kill(testers[i].process, SIGTERM);
    }
    await_answers(testers, count, budget, TESTERS_GIVEN_UP, TESTER_STOPPED);
    double now = clock_seconds();
    for (int i = 0; i < count; i++) {
        struct tester *tester = &testers[i];
        if (tester->state != TESTER_AT_WORK)
            continue;
        bool computes =
            cpu_seconds_of(tester) - cpu_seconds[i] > least_share_of_cpu * (now - start);
        tester->state = computes && now - tester->started < longest_task_seconds
                            ? TESTER_KILLED_AT_WORK
                            : TESTER_HUNG;
        kill(tester->process, SIGKILL);
    }
}

void testers_run(struct tester *testers, int count, struct budget budget)
{
    for (struct tester *tester = testers; tester < testers + count; tester++) {
        if (tester->order.task == TASK_END)
            continue;
        tester->state = TESTER_AT_WORK;
        log_clear(tester->log); /* or earlier words would be taken for the cause of a crash */
        tester->started = clock_seconds();
        send(tester->socket, &tester->order, sizeof tester->order, MSG_NOSIGNAL);
    }
    await_answers(testers, count, budget, TESTERS_STOPPED, TESTER_READY);
    stop_late_testers(testers, count, budget);
}

void testers_end(struct tester *testers, int count, struct budget budget)
{
    const double patience = 0.15, after_killing = (CHECK_GIVEN_UP - TESTERS_GIVEN_UP) / 3;
    for (int i = 0; i < count; i++)
        send(testers[i].socket, &(struct task_order){.task = TASK_END}, sizeof(struct task_order),
             MSG_NOSIGNAL);
    double end =
        clock_seconds() + fmin(patience * budget.seconds, seconds_until(budget, TESTERS_GIVEN_UP));
    for (struct tester *tester = testers; tester < testers + count; tester++) {
        if (tester->state != TESTER_DIED &&
            !child_await(tester->process, end - clock_seconds(), NULL))
            kill(tester->process, SIGKILL);
        close(tester->socket);
    }
    child_await(-1, after_killing * budget.seconds, NULL);
}
