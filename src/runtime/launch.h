/* Launch configurations in the driver's form. */
#pragma once
#include "runtime/runtime.h"

CUlaunchConfig driver_launch_configuration(const cudaLaunchConfig_t *configuration);
