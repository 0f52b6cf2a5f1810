/* The ceiling of a launch that was not given --isa. */
#ifndef SHAKEDOWN_ISA_DEFAULT_H
#define SHAKEDOWN_ISA_DEFAULT_H

#include "isa.h"

/* Call it before isa_hold. It sets the ceiling from this process's MKL_ENABLE_INSTRUCTIONS, if that
 * is below the processor's level. */
void isa_default_own(struct options *own);

/* Every rank calls it, and all get the narrowest such level of any rank. It returns false on a rank
 * that has already started without being held to that level. */
bool isa_default_shared(struct options *options, MPI_Comm world, struct text *error);

/* Rank 0 says what became of the variable. `notes` is NULL if only a warning is wanted. */
void write_isa_default(FILE *notes, const struct options *options);

#endif
