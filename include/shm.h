/* --shm and --shm-isa: the transport between the ranks of one host. It is requested before MPI
 * starts, and confirmed afterwards by a test message. */
#ifndef SHAKEDOWN_SHM_H
#define SHAKEDOWN_SHM_H

#include "comm/hosts.h"
#include "input.h"

/* Call this before MPI starts. Any error is kept for shm_confirm to report. */
void shm_request(const struct options *own);

/* Every rank calls it. False on all, unless every host does what the options ask for. `in_force` is
 * MPI's own transport to the other ranks of this host, or SHM_AUTO if that is unknown. */
bool shm_confirm(const struct hosts *hosts, const struct options *options, enum shm *in_force,
                 struct text *error);

#endif
