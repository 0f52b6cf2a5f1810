/* Shared memory is sparse files in /dev/shm. When that is full, touching a new page is SIGBUS. */
#include "machine.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/statfs.h>
#include <unistd.h>

#define USUAL_DIRECTORY "/dev/shm"
#define REMEDY "empty or enlarge it (in Docker, with --shm-size)"

static const char *window_directory(void)
{
    const char *chosen = getenv_or_empty("OMPI_MCA_osc_sm_backing_directory");
    return *chosen ? chosen : USUAL_DIRECTORY;
}

/* A file system that is missing or has no limit counts as having room for anything. */
static int64_t free_bytes(const char *directory)
{
    struct statfs space;
    bool limited = statfs(directory, &space) == 0 && space.f_blocks > 0;
    return limited ? (int64_t)space.f_bavail * (int64_t)space.f_bsize : INT64_MAX;
}

bool shared_memory_has_room(int64_t bytes, struct text *error)
{
    const double mebibyte = 1 << 20;
    /* Open MPI insists on 5% more than it needs, and adds some state of its own. */
    int64_t needed = bytes + bytes / 16, available = free_bytes(window_directory());
    return needed <= available ||
           fail(error, "%s is too full, with %.1f MiB free where %.1f MiB are needed; " REMEDY,
                window_directory(), (double)available / mebibyte, (double)needed / mebibyte);
}

/* Where the kernel does the touching, a page that cannot be had is an error and not a signal. */
bool shared_memory_claim(void *memory, int64_t bytes, struct text *error)
{
    int zeros = open("/dev/zero", O_RDONLY | O_CLOEXEC);
    if (zeros < 0)
        return fail(error, "cannot open /dev/zero: %s", strerror(errno));
    int64_t claimed = 0;
    for (ssize_t got = 1; claimed < bytes && got > 0; claimed += max64(got, 0))
        got = read(zeros, (char *)memory + claimed, (size_t)(bytes - claimed));
    close(zeros);
    return claimed == bytes || fail(error, "%s is full; " REMEDY, window_directory());
}

/* ---- The MPI library's own files, whose pages nobody has claimed ---- */

static struct sigaction earlier_action;
static struct text sigbus_message;

static void explain_bus_error(int number, siginfo_t *info, void *context)
{
    (void)context;
    if (info->si_code == BUS_ADRERR && free_bytes(USUAL_DIRECTORY) == 0 &&
        write(STDERR_FILENO, sigbus_message.text, strlen(sigbus_message.text)) > 0)
        _exit(EXIT_CUT_SHORT);
    sigaction(number, &earlier_action, NULL);
    raise(number);
}

void shared_memory_watch(void)
{
    char host[NAME_SIZE] = "";
    gethostname(host, sizeof host - 1);
    sigbus_message = text_printf(
        "# error: host %s: " USUAL_DIRECTORY " is full, and MPI needs more; " REMEDY "\n", host);
    struct sigaction action = {.sa_sigaction = explain_bus_error, .sa_flags = SA_SIGINFO}, found;
    sigaction(SIGBUS, &action, &found);
    if (found.sa_sigaction != explain_bus_error)
        earlier_action = found;
}
