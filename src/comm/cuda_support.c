/* Whether MPI may be given a GPU's memory. Each library has its own way to say so. */
#include "base/files.h"
#include "comm/library.h"

#include <dlfcn.h>
#include <mpi.h>

static bool is_switched_on(const char *variable)
{
    return strtol(getenv_or_empty(variable), NULL, 10) != 0;
}

/* The functions are looked up, since the program may run on another build of the library than it
 * was linked to. MPICH's own comes first, because in version 3.4 the other always aborts. */
static enum cuda_support ask_library(void)
{
    enum { MPICH_SUPPORT_CUDA = 0 };
    int (*query_gpu)(int type, int *supported) = dlsym(RTLD_DEFAULT, "MPIX_GPU_query_support");
    int (*query_cuda)(void) = dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support");
    int supported = 0;
    if (query_gpu ? query_gpu(MPICH_SUPPORT_CUDA, &supported) != MPI_SUCCESS : !query_cuda)
        return CUDA_SUPPORT_UNKNOWN;
    return (query_gpu ? supported : query_cuda()) ? CUDA_SUPPORTED : CUDA_UNSUPPORTED;
}

/* ---- Open MPI answers for itself, even where UCX carries its messages ---- */

/* No interface names the PML that was chosen. The structure that describes it has its name among
 * the first bytes. */
static bool pml_is_ucx(void)
{
    enum { NAMES_BYTES = 128 };
    const void *component = dlsym(RTLD_DEFAULT, "mca_pml_base_selected_component");
    return component && memmem(component, NAMES_BYTES, "ucx", sizeof "ucx");
}

static bool ucx_tls_allows_cuda(const char *list)
{
    bool excludes = *list == '^';
    struct text items = text_printf(",%s,", list + excludes);
    bool named = strstr(items.text, ",cuda,") || strstr(items.text, ",cuda_copy,");
    return excludes ? !named : named || !*list || strstr(items.text, ",all,");
}

/* Without these, UCX takes a GPU's address for the host's, and crashes. */
static bool ucx_knows_cuda(struct text *cause)
{
    const char *list = getenv_or_empty("UCX_TLS");
    if (!ucx_tls_allows_cuda(list))
        return fail(cause, "UCX_TLS=%s leaves out cuda", list);
    return library_is_loaded("libuct_cuda.so.0") ||
           fail(cause, "MPI runs on a UCX that has not loaded its module for CUDA");
}

/* ---- Any library ---- */

static enum cuda_support answer(enum cuda_support support, const char *words, struct text *cause)
{
    *cause = text_printf("%s", words);
    return support;
}

enum cuda_support mpi_cuda_support(struct text *cause)
{
    static const char *const words[] = {[CUDA_SUPPORT_UNKNOWN] =
                                            "MPI cannot be asked whether it is CUDA-aware",
                                        [CUDA_UNSUPPORTED] = "MPI says that it is not CUDA-aware",
                                        [CUDA_SUPPORTED] = "MPI says that it is CUDA-aware"};
    char library[MPI_MAX_LIBRARY_VERSION_STRING] = "";
    MPI_Get_library_version(library, &(int){0});

    /* With this variable, Cray MPICH does not start unless its GTL library is linked. */
    if (strstr(library, "CRAY MPICH"))
        return is_switched_on("MPICH_GPU_SUPPORT_ENABLED")
                   ? answer(CUDA_SUPPORTED, "Cray MPICH has MPICH_GPU_SUPPORT_ENABLED=1", cause)
                   : answer(CUDA_UNSUPPORTED,
                            "Cray MPICH needs MPICH_GPU_SUPPORT_ENABLED=1 and its GTL library",
                            cause);

    /* These two switch GPU buffers on by variables of their own, which the functions may ignore. */
    bool is_unsure = mpi_maker() == MADE_BY_INTEL ||
                     (strstr(library, "MVAPICH2") && !is_switched_on("MV2_USE_CUDA"));
    enum cuda_support support = is_unsure ? CUDA_SUPPORT_UNKNOWN : ask_library();
    if (support == CUDA_SUPPORTED && pml_is_ucx() && !ucx_knows_cuda(cause))
        return CUDA_UNSUPPORTED;
    return answer(support, words[support], cause);
}
