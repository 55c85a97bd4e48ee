// Two streams, an event between them, a pool and NVTX ranges. An argument adds mistakes or a graph.
#include <cstdio>
#include <cstring>
#include <nvtx3/nvToolsExt.h>

template <typename T> __global__ void fill(T *values, int count, T value)
{
    int index = blockIdx.x * blockDim.x + threadIdx.x;
    if (index < count)
        values[index] = value;
}

int main(int count, char **arguments)
{
    const char *mode = count > 1 ? arguments[1] : "";
    cudaStream_t producer, consumer;
    cudaEvent_t filled;
    float *values, last = 0;
    cudaStreamCreate(&producer);
    cudaStreamCreateWithFlags(&consumer, cudaStreamNonBlocking);
    cudaEventCreateWithFlags(&filled, cudaEventDisableTiming | cudaEventBlockingSync);

    nvtxRangePushA("a \"quoted\"\nrange \xff");
    nvtxRangeId_t range = nvtxRangeStartW(L"wide \u00e9");
    cudaMallocAsync(&values, 4096, producer);
    fill<<<4, 256, 0, producer>>>(values, 1024, 0.1f);
    cudaEventRecord(filled, producer);
    nvtxRangePop();
    cudaStreamWaitEvent(consumer, filled);
    cudaMemcpyAsync(&last, values + 1023, sizeof last, cudaMemcpyDeviceToHost, consumer);
    cudaFreeAsync(values, consumer);
    cudaStreamSynchronize(consumer);
    nvtxRangeEnd(range);
    printf("%g\n", last);

    if (!strcmp(mode, "mistakes")) {
        cudaMalloc(&values, ~size_t(0));      // too much
        fill<<<1, 2048>>>(values, 1024, 1.f); // too wide
    } else if (!strcmp(mode, "graph")) {
        cudaGraph_t graph;
        cudaGraphExec_t executable;
        cudaStreamBeginCapture(producer, cudaStreamCaptureModeGlobal);
        fill<<<1, 1, 0, producer>>>((short *)nullptr, 0, short(-2));
        cudaStreamEndCapture(producer, &graph);
        cudaGraphInstantiate(&executable, graph);
        cudaGraphLaunch(executable, producer);
        cudaDeviceSynchronize();
    }
    return 0;
}
