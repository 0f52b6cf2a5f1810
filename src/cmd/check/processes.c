/* Child processes that leave nothing behind, and need no folder to write in. */
#include "outcome.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

void require_call(bool ok, const char *call)
{
    if (ok)
        return;
    error_printf(stderr, "%s failed: %s", call, strerror(errno));
    _exit(EXIT_CUT_SHORT);
}

void *shared_allocate(size_t bytes)
{
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    require_call(memory != MAP_FAILED, "mmap");
    return memory;
}

int log_open(void)
{
    int log = memfd_create("shakedown", MFD_CLOEXEC);
    require_call(log >= 0 && fcntl(log, F_SETFL, O_APPEND) == 0, "memfd_create");
    return log;
}

void log_clear(int log)
{
    require_call(ftruncate(log, 0) == 0, "ftruncate");
}

char *log_text(int log)
{
    int64_t bytes = max64(lseek(log, 0, SEEK_END), 0);
    char *text = allocate(bytes + 1, 1);
    if (pread(log, text, (size_t)bytes, 0) < 0)
        *text = '\0';
    return text;
}

struct text log_error(int log)
{
    static const char label[] = "# error: ";
    char *all = log_text(log), *rest = NULL;
    struct text found = {""};
    for (char *line = strtok_r(all, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        if (starts_with(line, label)) {
            found = text_printf("%s", line + strlen(label));
            break;
        }
        if (!*found.text && (isalpha((unsigned char)*line) || *line == '['))
            found = text_printf("%s", line);
    }
    free(all);
    return found;
}

pid_t child_start(int log)
{
    pid_t parent = getpid(), child = fork();
    require_call(child >= 0, "fork");
    if (child > 0)
        return child;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(EXIT_CUT_SHORT);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    return 0;
}

bool child_await(pid_t child, double seconds, int *status)
{
    for (double end = clock_seconds() + seconds;;) {
        pid_t ended = waitpid(child, status, WNOHANG);
        if (ended < 0 || ended == child)
            return true;
        if (clock_seconds() >= end)
            return false;
        nanosleep(&(struct timespec){.tv_nsec = 2000000}, NULL);
    }
}

struct text child_ending(int status)
{
    return WIFSIGNALED(status) ? text_printf("was killed by signal %d (%s)", WTERMSIG(status),
                                             strsignal(WTERMSIG(status)))
                               : text_printf("ended with status %d", WEXITSTATUS(status));
}
