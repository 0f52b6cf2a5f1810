/* The sanitizers' settings. They are linked into every program, since an environment does not reach
 * pretend hosts. MPI's own leaks are kept out by --wrap. */
#include <mpi.h>
#include <sanitizer/lsan_interface.h>

/* NOLINTBEGIN(bugprone-reserved-identifier): the linker and the sanitizer choose these names. */
int __real_MPI_Init_thread(int *argc, char ***argv, int required, int *provided);
int __real_MPI_T_init_thread(int required, int *provided);
int __real_MPI_Finalize(void);

int __wrap_MPI_Init_thread(int *argc, char ***argv, int required, int *provided)
{
    __lsan_disable();
    int status = __real_MPI_Init_thread(argc, argv, required, provided);
    __lsan_enable();
    return status;
}

int __wrap_MPI_T_init_thread(int required, int *provided)
{
    __lsan_disable();
    int status = __real_MPI_T_init_thread(required, provided);
    __lsan_enable();
    return status;
}

/* MPI_Finalize drops its last pointers to much that it never frees, so the check comes first. */
int __wrap_MPI_Finalize(void)
{
    __lsan_do_leak_check();
    return __real_MPI_Finalize();
}

/* A report goes to a file, so that a test that expects a failure cannot hide it. */
#define COMMON "log_path=" REPORTS "/report:exitcode=99"

const char *__asan_default_options(void)
{
    return COMMON ":allocator_may_return_null=1:print_suppressions=0";
}

const char *__ubsan_default_options(void)
{
    return COMMON ":print_stacktrace=1";
}

/* Two of MPI's libraries allocate on threads of their own. The bit flipper cannot free a damaged
 * message, because it does not see the send end. */
const char *__lsan_default_suppressions(void)
{
    return "leak:libpmix\nleak:libevent\nleak:flipper.so\n";
}
/* NOLINTEND(bugprone-reserved-identifier) */
