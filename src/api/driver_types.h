/* The driver API as NVIDIA declares it, with the older version of each function. Include api/driver.h instead. */
#pragma once
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>
#include <cudaProfiler.h>
