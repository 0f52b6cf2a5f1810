/* --isa and --isa-audit: the whole process stays under a ceiling on its instruction set. Every rank
 * calls these, in this order. */
#ifndef SHAKEDOWN_ISA_H
#define SHAKEDOWN_ISA_H

#include "comm/hosts.h"
#include "input.h"
#include "isa/record.h"
#include "trial.h"

/* Call it before MPI starts, and before a BLAS is loaded. It holds the libraries under the ceiling,
 * and may start the process anew to do so. isa_check reports its errors. */
void isa_hold(const struct options *own);

/* Call it before a BLAS is loaded. It returns false unless all ranks were given the same levels and
 * --isa-hold, every host has those levels, and the user's settings allow them. */
bool isa_check(const struct hosts *hosts, const struct options *options, struct text *error);

/* Call it once the back ends are loaded. It reads every layer back into `ceiling`, and starts the
 * audit if the options ask for it. */
bool isa_open(const struct hosts *hosts, const struct options *options,
              struct ceiling_record *ceiling, struct text *error);

/* As trial_run. If there is an audit, the record gets its findings. */
struct trial_record isa_run_trial(const struct ceiling_record *ceiling, MPI_Comm comm,
                                  const struct trial_spec *spec, struct worker *worker);

/* Call it only during an audit. It gives the instructions above the ceiling that the ranks of
 * `comm` have run since the last call. `asked_for` is the address of a function that may exceed the
 * ceiling, or 0. */
void audit_collect(uintptr_t asked_for, const char *host, struct audit_record *record,
                   MPI_Comm comm);

/* Local. Call it whether or not isa_open was called. */
void isa_close(const struct ceiling_record *ceiling);

#endif
