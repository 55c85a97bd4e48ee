// One thread of a kernel writes where it must not. The argument says where.
#include <dlfcn.h>

#include <cstdio>
#include <cstring>

__global__ void scribble(int *target)
{
    if (blockIdx.x == 2 && threadIdx.x == 37)
        *target = -1; // The fault.
}

int main(int, char **arguments)
{
    int on_stack = 5, *on_heap = new int(5), *device, *target = reinterpret_cast<int *>(0x1230);
    cudaMalloc(&device, sizeof *device);
    if (!strcmp(arguments[1], "stack"))
        target = &on_stack;
    if (!strcmp(arguments[1], "heap"))
        target = on_heap;
    if (!strcmp(arguments[1], "cusim"))
        target = static_cast<int *>(dlopen("libcusim.so", RTLD_NOW | RTLD_NOLOAD));
    fprintf(stderr, "%zx\n", reinterpret_cast<size_t>(target));

    scribble<<<4, 64>>>(target);
    printf("synchronize %d\n", cudaDeviceSynchronize());
    cudaGetLastError();
    printf("allocate %d\n", cudaMalloc(&device, sizeof *device));
    printf("the host lives on with %d and %d\n", on_stack, *on_heap);
}
