/* --shm and --shm-isa: the transport between the ranks of one host. It is asked for before MPI
 * starts, and then seen to be in force. */
#ifndef SHAKEDOWN_SHM_H
#define SHAKEDOWN_SHM_H

#include "comm/hosts.h"
#include "input.h"

/* Before MPI starts. shm_confirm reports its errors. */
void shm_request(const struct options *own);

/* Every rank calls it. False on all, unless every host does what the options ask for. `in_force` is
 * MPI's own transport to the other ranks of this host, or SHM_AUTO if that is unknown. */
bool shm_confirm(const struct hosts *hosts, const struct options *options, enum shm *in_force,
                 struct text *error);

#endif
