# shellcheck shell=bash
# What this machine can do. A test that skips asks here, and never asks the program under test.

# Sets the array own_cpus to the CPUs that this shell may use.
read_own_cpus() {
    read -r -a own_cpus < <(awk -F '[\t,]' '/^Cpus_allowed_list/ {
        for (i = 2; i <= NF; i++) {
            ends = split($i, range, "-")
            for (cpu = range[1] + 0; cpu <= range[ends] + 0; cpu++) printf "%d ", cpu
        }
        print "" }' /proc/self/status)
}

# Prints one of this shell's CPUs for each core, on one line.
one_cpu_per_core() {
    local cpu
    read_own_cpus
    for cpu in "${own_cpus[@]}"; do
        echo "$cpu $(<"/sys/devices/system/cpu/cpu$cpu/topology/thread_siblings_list")"
    done | awk '!seen[$2]++ { print $1 }' | xargs
}

# c_succeeds: compiles and runs the C program on standard input. One that does not compile ends the test.
c_succeeds() {
    gcc -D_GNU_SOURCE -x c - -o "$BATS_TEST_TMPDIR/ask" -ldl || exit
    "$BATS_TEST_TMPDIR/ask" "$@"
}

# Some sandboxes advance a thread's CPU time only at each timer tick.
thread_cpu_time_is_exact() {
    c_succeeds <<'C'
#include <time.h>
int main(void)
{
    struct timespec before, after;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &before);
    for (int try = 0; try < 20; try++, before = after) {
        clock_gettime(CLOCK_THREAD_CPUTIME_ID, &after);
        if (after.tv_nsec > before.tv_nsec && after.tv_nsec < before.tv_nsec + 100000)
            return 0;
    }
    return 1;
}
C
}

# Whether a process may read the memory of another that has given its permission, as MPI's ranks do.
kernel_permits_cma() {
    c_succeeds <<'C'
#include <sys/prctl.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>
int main(void)
{
    int status = 0;
    struct iovec place = {&status, sizeof status};
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY, 0, 0, 0);
    if (fork() == 0)
        return process_vm_readv(getppid(), &place, 1, &place, 1, 0) != sizeof status;
    wait(&status);
    return status != 0;
}
C
}

# Whether OpenBLAS, left to itself, takes this processor for its oldest.
openblas_picks_prescott() {
    c_succeeds "${BLAS_LIBRARY:-libopenblas.so.0}" <<'C'
#include <dlfcn.h>
#include <string.h>
int main(int count, char **words)
{
    char *(*core)(void) = dlsym(dlopen(words[1], RTLD_LAZY), "openblas_get_corename");
    return !core || strcmp(core(), "Prescott") != 0;
}
C
}
