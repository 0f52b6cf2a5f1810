#include "job/signals.h"

#include "comm/stop.h"

#include <signal.h>

static const int stopping[] = {SIGTERM, SIGINT, SIGUSR1};

static void mask(int how)
{
    sigset_t set;
    sigemptyset(&set);
    for (int64_t i = 0; i < COUNT_OF(stopping); i++)
        sigaddset(&set, stopping[i]);
    pthread_sigmask(how, &set, NULL);
}

void signals_hold(void)
{
    mask(SIG_BLOCK);
}

/* The handler blocks no other signal, since the audit's traps must reach it too. Launchers may
 * deliver SIGTERM or SIGUSR1 twice, but a second Ctrl-C means now. */
void signals_catch(void)
{
    for (int64_t i = 0; i < COUNT_OF(stopping); i++) {
        struct sigaction action = {.sa_handler = stop_request, .sa_flags = SA_RESTART};
        if (stopping[i] == SIGINT)
            action.sa_flags |= SA_RESETHAND;
        sigaction(stopping[i], &action, NULL);
    }
    mask(SIG_UNBLOCK);
}
