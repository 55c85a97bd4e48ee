/* What texture objects share with CUDA 11's texture references. */
#pragma once
#include "runtime/runtime.h"

#if CUDART_VERSION >= 12000
typedef struct cudaTextureDesc sampling_description;
#else
typedef struct cudaTextureDesc_v2 sampling_description;
#endif

/* Also refuses a way of sampling that the resource's format does not allow. */
cudaError_t driver_sampling(const sampling_description *sampling, const struct cudaResourceDesc *resource,
                            CUDA_TEXTURE_DESC *converted);

#if CUDART_VERSION < 12000
/* Passes on what the program has changed in the bound texture references of a kernel's image. */
cudaError_t references_refresh(const void *stub);
#endif
