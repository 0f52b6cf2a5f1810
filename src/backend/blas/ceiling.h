/* The steps of loading a BLAS that choose its kernel. backend.h has the rest. */
#ifndef SHAKEDOWN_BACKEND_BLAS_CEILING_H
#define SHAKEDOWN_BACKEND_BLAS_CEILING_H

#include "backend.h"
#include "backend/blas.h"

/* Before dlopen. A ceiling, or the user's own choice, comes first. */
void blas_name_processor(void);

/* After dlopen, and before the first call. It does nothing to another library. */
void blas_hold_blis(void *library);

#endif
