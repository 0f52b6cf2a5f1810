/* --isa and --isa-audit, for any command. Every rank calls these, in this order. */
#ifndef SHAKEDOWN_COMMAND_CEILING_H
#define SHAKEDOWN_COMMAND_CEILING_H

#include "launch.h"

/* Before a BLAS is loaded: all ranks were given the same levels, every host has them, and the
 * user's settings allow them. */
bool ceiling_check(const struct launch *launch, const struct options *options, struct error *error);

/* Once the back ends are loaded: reads every layer back into launch->ceiling, and starts the audit
 * if rank 0's options ask for it. */
bool ceiling_open(struct launch *launch, const struct options *options, struct error *error);

/* trial_run on the ranks of `comm`, with the audit's findings in the record if there is an audit.
 */
struct trial_record ceiling_run_trial(const struct launch *launch, MPI_Comm comm,
                                      const struct trial_spec *spec, struct worker *worker);

/* Local, whether or not it was opened. */
void ceiling_close(const struct launch *launch);

#endif
