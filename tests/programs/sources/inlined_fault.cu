// A kernel that faults in an inlined function, on line 6.
#include <stdio.h>

static __device__ __forceinline__ void put(int *place)
{
    place[threadIdx.x] = 1;
}

__global__ void fill(int *place, int count)
{
    for (int i = 0; i < count; i++)
        put(place + 32 * i);
}

int main()
{
    fill<<<1, 32>>>(nullptr, 1);
    printf("%d\n", cudaDeviceSynchronize());
}
