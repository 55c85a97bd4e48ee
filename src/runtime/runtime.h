/* What the files of the runtime share. The runtime knows the driver only by its public API.
 *
 * Most runtime functions are a driver function under another name, and are no more than a row in api/runtime/. */
#pragma once
#include "api/driver.h"
#include "api/runtime.h"

/* The driver and the runtime number their statuses alike. */
static inline cudaError_t runtime_status(CUresult status)
{
    return (cudaError_t)status;
}

/* Leaves the calling function if a call of the runtime or the driver fails. */
#define TRY(call)                                  \
    do {                                           \
        cudaError_t status_ = (cudaError_t)(call); \
        if (status_)                               \
            return status_;                        \
    } while (0)

/* Keeps a failure for cudaGetLastError. */
void runtime_note_error(cudaError_t status);

/* The device's primary context, which is activated if need be. */
cudaError_t runtime_primary_context(int device, CUcontext *context);
/* Only after runtime_require_context. */
CUcontext runtime_current_context(void);

static inline CUdeviceptr device_address(const void *pointer)
{
    return (uintptr_t)pointer;
}

static inline void *device_pointer(CUdeviceptr address)
{
    return (void *)(uintptr_t)address;
}
