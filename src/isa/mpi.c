/* The variables that hold an MPI library's copies and reductions under a ceiling. */
#include "hold.h"

#include <ctype.h>

#ifdef __x86_64__
#include <cpuid.h>
#endif

/* Turns a copy off unless the user has; any other value of theirs is a conflict. */
static bool turn_off(const char *name, const char *off, const char *spellings, const char *option,
                     struct text *error)
{
    const char *users = getenv_or_empty(name);
    if (!*users) {
        setenv(name, off, true);
        return true;
    }
    char lower[16] = "";
    for (size_t i = 0; users[i] && i + 1 < sizeof lower; i++)
        lower[i] = (char)tolower((unsigned char)users[i]);
    if (components_name(spellings, lower))
        return true;
    fail(error, "%s conflicts with %s=%s, which allows wider copies; leave one of them out", option,
         name, users);
    /* If the ranks of a host differed, MPICH would not start, and nobody could print the error. */
    setenv(name, off, true);
    return false;
}

/* Intel's skx_ transports need CLFLUSHOPT, and the bdw_ ones do not. */
static bool has_clflushopt(void)
{
#ifdef __x86_64__
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    return __get_cpuid_count(7, 0, &eax, &ebx, &ecx, &edx) && (ebx & bit_CLFLUSHOPT);
#else
    return false;
#endif
}

static bool hold_intel_mpi(enum isa ceiling, const char *option, struct text *error)
{
    const char *users = getenv_or_empty("I_MPI_SHM");
    if (!*users || strcmp(users, "auto") == 0) {
        struct text transport = text_printf("%s_%s", has_clflushopt() ? "skx" : "bdw",
                                            ceiling < ISA_AVX2 ? "sse" : isa_names[ceiling]);
        setenv("I_MPI_SHM", transport.text, true);
        return true;
    }
    return ceiling == ISA_AVX512 || strstr(users, "_sse") ||
           (ceiling == ISA_AVX2 && strstr(users, "_avx2")) ||
           turn_off("I_MPI_SHM", "off", "disable,no,off,0", option, error);
}

/* UCX has had an AVX copy since 1.18, and earlier releases warn of a variable they do not know. */
static bool hold_ucx(const char *option, struct text *error)
{
    setenv("UCX_WARN_UNUSED_ENV_VARS", "n", false);
    return turn_off("UCX_NT_BUFFER_TRANSFER_MIN", "inf", "inf", option, error);
}

bool mpi_hold(enum isa ceiling, enum mpi_maker maker, struct text *error)
{
    struct text option = text_printf("--isa %s", isa_names[ceiling]);
    if (maker == MADE_BY_INTEL && !hold_intel_mpi(ceiling, option.text, error))
        return false;
    if (ceiling == ISA_AVX512)
        return true;
    /* On x86, avx is the only component of op, so no site's value is lost. */
    if (maker == MADE_BY_OPEN_MPI &&
        !environment_exclude("OMPI_MCA_op", "", "avx", option.text, error))
        return false;
    if (maker == MADE_BY_MPICH &&
        !turn_off(MPICH_WIDE_COPY, "0", "0,no,false,off", option.text, error))
        return false;
    return ceiling >= ISA_AVX || hold_ucx(option.text, error);
}
