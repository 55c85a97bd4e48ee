// Prints the order in which the warps of a grid took their tickets.
#include <stdio.h>

enum { BLOCKS = 6, WARPS = 4 };
__managed__ int tickets, order[BLOCKS * WARPS];

__global__ void take_ticket()
{
    if (threadIdx.x % warpSize == 0)
        order[atomicAdd(&tickets, 1)] = blockIdx.x * WARPS + threadIdx.x / warpSize;
}

int main()
{
    take_ticket<<<BLOCKS, WARPS * 32>>>();
    int status = cudaDeviceSynchronize();
    for (int warp : order)
        printf("%d\n", warp);
    return status;
}
