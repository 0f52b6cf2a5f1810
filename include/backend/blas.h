/* The BLAS that the blas back end loads at run time. */
#ifndef SHAKEDOWN_BACKEND_BLAS_H
#define SHAKEDOWN_BACKEND_BLAS_H

#include "base.h"

/* The BLAS's own account of itself, or NULL if it gives none or none has been loaded. */
const char *blas_description(void);

/* The file that its DGEMM came from, or NULL if none has been loaded. */
const char *blas_file(void);

/* The level of the kernel that it chose, and its name for it or ""; ISA_UNKNOWN if it is silent. */
enum isa blas_level(const char **kernel);

/* Before the blas back end is first prepared: the library to load in place of the build's own. */
void blas_choose(const char *library);

/* Before any BLAS is in the process: holds it to a ceiling that this processor has. */
void blas_hold(enum isa ceiling);

/* Once it is loaded. False if the user's own setting chose a kernel above the ceiling. */
bool blas_agrees_with_ceiling(struct text *error);

#endif
