/* NVML as NVIDIA declares it, with the older version of each function. Include api/nvml.h instead. */
#pragma once
#define NVML_NO_UNVERSIONED_FUNC_DEFS
#include <nvml.h>
