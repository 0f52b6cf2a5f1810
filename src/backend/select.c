#include "cpu/cpu.h"
#include "gpu/contract.h"

const struct backend *backend_for(enum backend_kind kind)
{
    return kind == BACKEND_CUDA   ? &cuda_backend
           : kind == BACKEND_BLAS ? &blas_backend
                                  : &native_backend;
}
