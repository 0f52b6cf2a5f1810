/* An MPI_Isend that flips low bits of a panel, too low for the residual to show.
 * FLIP_SOLVES lists the solves to spoil on a 1 x 2 grid with N = 2 NB, as in ",1,3,". Each gets
 * other bits. It counts a solve for each message of over 2048 bytes, so a panel must be short
 * enough to make only one of them on the strict MPI too. */
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int MPI_Isend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
              MPI_Request *request)
{
    static int solves;
    static uint64_t damaged[1 << 12];
    char name[16];
    if (dest == 1 && count > 2048 && count <= (int)sizeof damaged) {
        snprintf(name, sizeof name, ",%d,", ++solves);
        const char *wanted = getenv("FLIP_SOLVES");
        if (wanted && strstr(wanted, name)) {
            buf = memcpy(damaged, buf, (size_t)count);
            /* Two entries, because on some back end one of them is padding. */
            damaged[count / 8 * 7 / 8] ^= (uint64_t)solves << 6;
            damaged[count / 8 * 7 / 8 - 12] ^= (uint64_t)solves << 6;
        }
    }
    return PMPI_Isend(buf, count, datatype, dest, tag, comm, request);
}
