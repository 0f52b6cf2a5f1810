/* What the files of shm/ share. */
#ifndef SHAKEDOWN_SHM_INTERNAL_H
#define SHAKEDOWN_SHM_INTERNAL_H

#include "comm/library.h"
#include "machine.h"

/* ---- Asking MPI for a transport between the ranks of a host ---- */

/* Before MPI starts. `site_btl` is what Open MPI's files give its variable `btl`, or "". A setting
 * of the user's that asks for something else is reported as a conflict. */
bool shm_set(enum shm shm, enum mpi_maker maker, const char *site_btl, struct text *error);

/* The device that each transport needs, or NULL. */
extern const char *const shm_devices[SHM_CHOICES];

/* ---- The traces of MPI's transport between the ranks of a host ---- */

/* What any library of this process has moved by CMA so far. */
int64_t shm_cma_bytes(void);
bool shm_cma_reaches(int process, void *address, struct text *error);

bool shm_device_is_open(const char *device);

/* Whether some page that this process shares begins with a run of `mark`, however aligned. */
bool shm_buffers_hold(uint64_t mark);

#endif
