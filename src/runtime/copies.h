/* Copies in the driver's form, for streams and for graphs. */
#pragma once
#include "runtime/runtime.h"

/* Where a copy or a memset is queued: in the stream pointed to, or, if NULL, where a synchronous call goes. */
#define SYNCHRONOUS ((const cudaStream_t *)NULL)

/* Finds `count` bytes at `offset` in a variable. `wrong_kind` is the direction that the copy may not have. */
cudaError_t locate_in_variable(const void *shadow, size_t count, size_t offset, enum cudaMemcpyKind kind,
                               enum cudaMemcpyKind wrong_kind, void **pointer);

cudaError_t driver_copy(const struct cudaMemcpy3DParms *copy, CUDA_MEMCPY3D *converted);
cudaError_t runtime_copy(const CUDA_MEMCPY3D *copy, struct cudaMemcpy3DParms *converted);
