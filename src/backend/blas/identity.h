/* What a loaded BLAS says of itself, which each vendor's does in its own way. */
#ifndef SHAKEDOWN_BACKEND_BLAS_IDENTITY_H
#define SHAKEDOWN_BACKEND_BLAS_IDENTITY_H

#include "base.h"

#include <dlfcn.h>
#include <string.h>

/* A string that the library does not give is "". */
struct blas_identity {
    char version[NAME_SIZE];
    const char *kernel;
    bool openblas, serial_openblas;
    int64_t max_callers; /* threads that it has buffers for; 0: no known limit */
};

/* `library` is from dlopen, and stays open. */
struct blas_identity blas_identify(void *library);

/* Sets a function pointer to a symbol of the library or of those that it needs, or to NULL. */
static inline bool blas_find(void *library, const char *name, void *pointer)
{
    void *address = dlsym(library, name);
    memcpy(pointer, &address, sizeof address);
    return address != NULL;
}

#endif
