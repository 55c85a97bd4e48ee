// Prints a number from a kernel, the target that it was built for, and its arguments.
#include <cstdio>

#ifndef ANSWER
#define ANSWER 42
#endif

__global__ void answer(int *results)
{
#ifdef __CUDA_ARCH__
    results[0] = ANSWER;
    results[1] = __CUDA_ARCH__ / 10;
#endif
}

int main(int count, char **arguments)
{
    int *device, results[2];
    cudaError_t status = cudaMalloc(&device, sizeof results);
    if (!status) {
        answer<<<1, 1>>>(device);
        status = cudaGetLastError();
    }
    if (!status)
        status = cudaMemcpy(results, device, sizeof results, cudaMemcpyDeviceToHost);
    if (status) {
        printf("status %d\n", status);
        return 1;
    }
    printf("%d on sm_%d\n", results[0], results[1]);
    for (int index = 1; index < count; index++)
        puts(arguments[index]);
}
