/* What the files that place the threads share. */
#ifndef SHAKEDOWN_MACHINE_INTERNAL_H
#define SHAKEDOWN_MACHINE_INTERNAL_H

#include "topology.h"

/* ---- share.c: every rank of a host works out the same division of its CPUs ---- */

struct share {
    struct cpu_mask cpus;     /* never empty */
    struct cpu_mask job_cpus; /* those of all ranks of the host */
    bool exclusive;           /* no other rank has one of `cpus` */
    bool rebound;             /* Open MPI's default binding was set aside */
};

/* Unless ranks `may_move`, each one's share lies within the CPUs that it was started on. */
struct share share_choose(const struct topology *topology, const struct launch_binding *bindings,
                          int ranks, int rank, bool may_move);

/* ---- openmp.c: OpenMP's variables. The runtime reads them too, but applies them to the CPUs that
 * the rank was started on, and knows nothing of other ranks. ---- */

/* The first value of a variable such as OMP_NUM_THREADS if it is a positive number, else 0. */
int64_t openmp_count(const char *name);

enum policy { POLICY_SPREAD, POLICY_CLOSE, POLICY_PRIMARY, POLICY_UNBOUND };

/* OMP_PROC_BIND. "true" leaves the choice to us, as do junk and no value. */
enum policy openmp_policy(void);

/* What lies within `cpus` of the places in OMP_PLACES. There are none if it is unset or junk. */
struct mask_list openmp_places(const struct topology *topology, struct cpu_mask cpus);

/* The CPUs that OMP_PLACES lists by number; none if OMP_PROC_BIND turns places off. */
struct cpu_mask openmp_listed_cpus(void);

/* ---- open_mpi.c: whether Open MPI bound a rank without having been asked to ---- */

/* `settings` has the launcher's arguments and every MCA variable, with blanks between. */
bool open_mpi_bound_by_default(const struct topology *topology, struct cpu_mask bound,
                               const char *settings);

#endif
