/* The calls that mark what NVIDIA's profiler should record. With no such profiler attached they do nothing. */
#include "api/driver.h"

CUresult driver_cuProfilerStart(void)
{
    return CUDA_SUCCESS;
}

CUresult driver_cuProfilerStop(void)
{
    return CUDA_SUCCESS;
}
