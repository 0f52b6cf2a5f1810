/* The least helpful MPI that the standard allows: no send ends before its receive has begun, and no
 * collective before all ranks have entered it. It also lowers the program's limit on a message, and
 * aborts on a longer one.
 *
 * It is linked ahead of MPI, so the other faults of this folder can still be preloaded. They go on
 * to PMPI_, and so it takes both names. */
#include "../../src/comm/internal.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

/* The other faults take a message of more than 4096 bytes for a panel. */
enum { LIMIT_BYTES = 5000 };

/* Only programs that send have these. */
#pragma weak comm_set_message_limit
#pragma weak comm_message_limit

__attribute__((constructor)) static void lower_limit(void)
{
    if (comm_set_message_limit)
        comm_set_message_limit(LIMIT_BYTES);
}

#define REAL(name) ((__typeof__(&PMPI_##name))dlsym(RTLD_NEXT, "PMPI_" #name))
#define BOTH_NAMES(name) __typeof__(PMPI_##name) MPI_##name __attribute__((alias("PMPI_" #name)))

/* One element cannot be split. Nor are the probes of a transport and of a link, which are there for
 * their length. */
static void check_length(const char *call, int count, MPI_Datatype type)
{
    int size;
    PMPI_Type_size(type, &size);
    int64_t bytes = (int64_t)count * size;
    bool is_probe = bytes == 2 << 20 || bytes == 4 << 20 || bytes == 8 << 20;
    if (count > 1 && bytes > max64(comm_message_limit(), LIMIT_BYTES) && !is_probe) {
        fprintf(stderr, "strict MPI: %s of %lld bytes\n", call, (long long)bytes);
        abort();
    }
}

int PMPI_Isend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
               MPI_Request *request)
{
    check_length("a send", count, type);
    return PMPI_Issend(data, count, type, to, tag, comm, request);
}
BOTH_NAMES(Isend);

int MPI_Issend(const void *data, int count, MPI_Datatype type, int to, int tag, MPI_Comm comm,
               MPI_Request *request)
{
    return PMPI_Isend(data, count, type, to, tag, comm, request);
}

int PMPI_Iallreduce(const void *from, void *to, int count, MPI_Datatype type, MPI_Op op,
                    MPI_Comm comm, MPI_Request *request)
{
    check_length("a reduction", count, type);
    return REAL(Iallreduce)(from, to, count, type, op, comm, request);
}
BOTH_NAMES(Iallreduce);

/* ---- A broadcast waits for a barrier too. The program has one at a time. ---- */

static const MPI_Request *gated;
static MPI_Request gate;

static MPI_Request *behind_gate(MPI_Request *request, MPI_Comm comm)
{
    if (gated) {
        fputs("strict MPI: two collectives at once\n", stderr);
        abort();
    }
    gated = request;
    PMPI_Ibarrier(comm, &gate);
    return request;
}

int MPI_Test(MPI_Request *request, int *done, MPI_Status *status)
{
    if (request == gated) {
        PMPI_Test(&gate, done, MPI_STATUS_IGNORE);
        if (!*done)
            return MPI_SUCCESS;
        gated = NULL;
    }
    return PMPI_Test(request, done, status);
}

int MPI_Ibcast(void *data, int count, MPI_Datatype type, int root, MPI_Comm comm,
               MPI_Request *request)
{
    check_length("a broadcast", count, type);
    return PMPI_Ibcast(data, count, type, root, comm, behind_gate(request, comm));
}
