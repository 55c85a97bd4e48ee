/* The stream and event calls that take fewer arguments than the driver's. */
#include "runtime/runtime.h"

cudaError_t runtime_cudaStreamCreate(cudaStream_t *stream)
{
    return runtime_status(cuStreamCreate(stream, CU_STREAM_DEFAULT));
}

cudaError_t runtime_cudaEventCreate(cudaEvent_t *event)
{
    return runtime_status(cuEventCreate(event, CU_EVENT_DEFAULT));
}
