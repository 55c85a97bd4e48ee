/* Launch configurations in the driver's form. */
#pragma once
#include "runtime/runtime.h"

CUlaunchConfig driver_launch_configuration(const cudaLaunchConfig_t *configuration);

/* What the runtime makes of the driver's answer to a launch of this shape. */
cudaError_t launch_status(CUresult status, dim3 grid, dim3 block);
