extern "C" __device__ unsigned scale(unsigned x) { return 7 * x; }
