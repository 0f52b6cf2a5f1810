/* The one table of hosts. Ranks are on one host if MPI says that they share memory, or if they have
 * one host name and one running kernel. Hosts are numbered in the order of their first ranks. */
#ifndef SHAKEDOWN_COMM_HOSTS_H
#define SHAKEDOWN_COMM_HOSTS_H

#include "comm.h"
#include "record/fault.h"

struct hosts {
    /* The same on every rank. */
    MPI_Comm world;
    int ranks, count;
    int *of_rank;                  /* each rank's host */
    char (*names)[HOST_NAME_SIZE]; /* by host; no two are the same */

    struct text warning; /* on rank 0; "" unless some hosts are parts of one machine */

    /* This rank's host. */
    int index;
    char name[NAME_SIZE];
    MPI_Comm local; /* its ranks */
    int local_rank, local_size;
    int shared_size; /* of those that MPI says share memory with this rank, which may be fewer */
    MPI_Comm firsts; /* the first rank of each host, by host; MPI_COMM_NULL on the other ranks */
};

/* Every rank of `world` calls each function here, and all get the same answer. */
void hosts_open(struct hosts *hosts, MPI_Comm world);
void hosts_close(struct hosts *hosts);

/* As comm_all_ok and comm_first_text, with the name of the host put before the text. */
bool hosts_all_ok(const struct hosts *hosts, bool ok, struct text *error);
struct text hosts_first_text(const struct hosts *hosts, struct text mine);

/* For an option that each process acted on before MPI started. `own` is the value that this process
 * used, and `given` is rank 0's. It returns false on all ranks if any rank's differ. */
bool hosts_agree(const struct hosts *hosts, const char *option, const char *variable,
                 const char *own, const char *given, struct text *error);

#endif
