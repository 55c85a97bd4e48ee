// Which calls hand on what kernels have printed, and whether the end of the program does.
#include <cuda_runtime.h>
#include <unistd.h>

#include "case.h"

__global__ void say(int number) { printf("kernel %d\n", number); }

int main()
{
    cudaStream_t stream;
    cudaEvent_t event;
    int *device, value = 0, number = 0;
    MUST(cudaStreamCreate(&stream));
    MUST(cudaEventCreate(&event));
    MUST(cudaMalloc(&device, sizeof value));
#define AFTER(call) say<<<1, 1, 0, stream>>>(++number); MUST(cudaEventRecord(event, stream)); call; puts(#call); MUST(cudaDeviceSynchronize())
    AFTER(cudaStreamSynchronize(stream));
    AFTER(cudaEventSynchronize(event));
    AFTER(while (cudaStreamQuery(stream)) usleep(100));
    AFTER(while (cudaEventQuery(event)) usleep(100));
    AFTER(cudaMemcpy(&value, device, sizeof value, cudaMemcpyDeviceToHost));
    AFTER(cudaMemcpy(device, &value, sizeof value, cudaMemcpyHostToDevice));
    AFTER(cudaFree(device));
    say<<<1, 1>>>(++number);
    puts("the end");
}
