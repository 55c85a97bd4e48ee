/* Each thread's last error, and the names of errors. */
#include "runtime/runtime.h"

static const char unrecognized[] = "unrecognized error code";
static _Thread_local cudaError_t last_error;

void runtime_note_error(cudaError_t status)
{
    if (status != cudaErrorNotReady)
        last_error = status;
}

cudaError_t runtime_cudaPeekAtLastError(void)
{
    return last_error;
}

cudaError_t runtime_cudaGetLastError(void)
{
    cudaError_t status = last_error;
    last_error = cudaSuccess;
    return status;
}

const char *runtime_cudaGetErrorName(cudaError_t status)
{
    static const struct api_status_name names[] = {
#include "api/runtime_statuses.inc"
    };
    const char *name = api_status_name(names, COUNT_OF(names), (int)status);
    return name ? name : unrecognized;
}

const char *runtime_cudaGetErrorString(cudaError_t status)
{
    return runtime_cudaGetErrorName(status) == unrecognized ? unrecognized : api_status_description((int)status);
}
