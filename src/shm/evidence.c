/* The traces that a message leaves on its way between two ranks of a host. An MPI library's
 * settings say what it was asked to do; it falls back to something else without a word. */
#include "base/files.h"
#include "internal.h"

#include <errno.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <unistd.h>

/* ---- CMA: these two stand in for libc's, which are the same system calls ---- */

static atomic_llong cma_bytes;

static ssize_t counted(long bytes)
{
    atomic_fetch_add_explicit(&cma_bytes, max64(bytes, 0), memory_order_relaxed);
    return bytes;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): libc's names are reserved */
ssize_t process_vm_readv(pid_t process, const struct iovec *local, unsigned long locals,
                         const struct iovec *remote, unsigned long remotes, unsigned long flags)
{
    return counted(syscall(SYS_process_vm_readv, process, local, locals, remote, remotes, flags));
}

ssize_t process_vm_writev(pid_t process, const struct iovec *local, unsigned long locals,
                          const struct iovec *remote, unsigned long remotes, unsigned long flags)
{
    return counted(syscall(SYS_process_vm_writev, process, local, locals, remote, remotes, flags));
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */

int64_t shm_cma_bytes(void)
{
    return atomic_load(&cma_bytes);
}

bool shm_cma_reaches(int process, void *address, struct text *error)
{
    char byte;
    struct iovec local = {&byte, 1}, remote = {address, 1};
    return syscall(SYS_process_vm_readv, process, &local, 1UL, &remote, 1UL, 0UL) == 1 ||
           fail(error,
                "one rank cannot read another's memory (process_vm_readv: %s); that needs ptrace "
                "permission, which kernel.yama.ptrace_scope or a container may withhold",
                strerror(errno));
}

/* ---- XPMEM and KNEM ---- */

bool shm_device_is_open(const char *device)
{
    glob_t descriptors = sysfs_find("", "/proc/self/fd/*");
    bool found = false;
    for (size_t i = 0; i < descriptors.gl_pathc && !found; i++) {
        char target[NAME_SIZE] = "";
        found = readlink(descriptors.gl_pathv[i], target, sizeof target - 1) > 0 &&
                strcmp(target, device) == 0;
    }
    globfree(&descriptors);
    return found;
}

/* ---- Two copies: what was sent is still in the buffers that it went through ---- */

/* A device's registers are shared mappings too, and must not be read. */
static bool is_plain_memory(const char *path)
{
    return *path == '/' && (!starts_with(path, "/dev/") || starts_with(path, "/dev/shm/") ||
                            starts_with(path, "/dev/hugepages") || starts_with(path, "/dev/zero"));
}

/* Only pages that exist are read, since reading the others would create them. A page may be longer
 * than a fragment of a message. */
static bool mapping_holds(char *begin, size_t bytes, uint64_t mark)
{
    enum { STEP_BYTES = 4096 };
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    unsigned char *resident = allocate((int64_t)(bytes / page), 1);
    bool found = false;
    if (mincore(begin, bytes, resident) == 0)
        for (size_t at = 0; at < bytes && !found; at += STEP_BYTES)
            found = (resident[at / page] & 1) &&
                    memmem(begin + at, 2 * sizeof mark, &mark, sizeof mark);
    free(resident);
    return found;
}

bool shm_buffers_hold(uint64_t mark)
{
    FILE *maps = sysfs_stream(NULL, "/proc/self/maps");
    if (!maps)
        return false;
    bool found = false;
    char *line = NULL;
    for (size_t size = 0; !found && getline(&line, &size, maps) > 0;) {
        void *begin, *end;
        int path = 0;
        found = sscanf(line, "%p-%p rw-s %*s %*s %*s %n", &begin, &end, &path) == 2 && path > 0 &&
                is_plain_memory(line + path) &&
                mapping_holds(begin, (size_t)((char *)end - (char *)begin), mark);
    }
    free(line);
    fclose(maps);
    return found;
}
