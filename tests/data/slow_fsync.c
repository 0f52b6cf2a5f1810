/* Preloaded, it makes each fsync take as long as on a busy file server. */
#include <time.h>
#include <unistd.h>

int fsync(int descriptor)
{
    (void)descriptor;
    return nanosleep(&(struct timespec){.tv_nsec = 200000000}, NULL);
}
