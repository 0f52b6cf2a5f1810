/* The steps of loading a BLAS that choose its kernel. backend/blas.h has the rest. */
#ifndef SHAKEDOWN_BACKEND_BLAS_CEILING_H
#define SHAKEDOWN_BACKEND_BLAS_CEILING_H

#include "backend.h"
#include "backend/blas.h"

/* Call this before dlopen. It does not override a ceiling or the user's own choice. */
void blas_name_processor(void);

/* Call this between dlopen and the first BLAS call. It does nothing to a library other than
 * BLIS. */
void blas_hold_blis(void *library);

#endif
