extern "C" __device__ unsigned scale(unsigned x);
extern "C" __global__ void apply(unsigned *value) { *value = scale(*value); }
