/* Channel formats: the runtime gives bits for each channel, the driver a format and a number of channels. */
#pragma once
#include "runtime/runtime.h"

cudaError_t driver_format(const struct cudaChannelFormatDesc *channels, CUarray_format *format, unsigned *count);
cudaError_t runtime_format(CUarray_format format, unsigned count, struct cudaChannelFormatDesc *channels);

/* The unit in which an array is stored: a texel, or a compressed square of texels. */
struct element {
    size_t bytes, side;
};

cudaError_t array_element(cudaArray_const_t array, struct element *element);
