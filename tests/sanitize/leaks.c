/* Keeps MPI's own leaks out of LeakSanitizer's report. Linked with --wrap into every program. */
#include <mpi.h>
#include <sanitizer/lsan_interface.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker and the sanitizer choose these names. */
int __real_MPI_Init_thread(int *argc, char ***argv, int required, int *provided);
int __real_MPI_Finalize(void);

int __wrap_MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    __lsan_disable();
    int status = __real_MPI_Init_thread(argc, argv, required, provided);
    __lsan_enable();
    return status;
}

/* MPI_Finalize drops its last pointers to much that it never frees, so the check comes first. */
int __wrap_MPI_Finalize(void)
{
    __lsan_do_leak_check();
    return __real_MPI_Finalize();
}

/* These allocate on threads of their own. */
const char *__lsan_default_suppressions(void)
{
    return "leak:libpmix\nleak:libevent\n";
}
/* NOLINTEND(bugprone-reserved-identifier) */
