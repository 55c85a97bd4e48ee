// Two devices pass data around by peer copies, peer access and an event. With -DWITH_MPI, so does every rank.
#ifdef WITH_MPI
#define OMPI_SKIP_MPICXX
#include <mpi.h>
#endif
#include "case.h"

const int COUNT = 1000;
__device__ int launches;

__global__ void scale(int *target, const int *source, int factor)
{
    target[threadIdx.x] = source[threadIdx.x] * factor;
    if (threadIdx.x == 0)
        launches++;
}

static long long relay(int first)
{
    int values[COUNT], *buffers[2], devices, reachable;
    cudaStream_t streams[2];
    cudaEvent_t scaled;
    MUST(cudaGetDeviceCount(&devices) || devices != 2);
    for (int device = 0; device < 2; device++) {
        size_t available, total;
        MUST(cudaSetDevice(device));
        // Most of the device, which no other rank could then have had as well.
        MUST(cudaMemGetInfo(&available, &total));
        MUST(cudaMalloc(&buffers[device], total / 4 * 3));
        MUST(cudaStreamCreate(&streams[device]));
    }
    for (int i = 0; i < COUNT; i++)
        values[i] = first + i;

    MUST(cudaSetDevice(0));
    MUST(cudaEventCreate(&scaled));
    MUST(cudaMemcpy(buffers[0], values, sizeof values, cudaMemcpyHostToDevice));
    scale<<<1, COUNT, 0, streams[0]>>>(buffers[0], buffers[0], 2);
    MUST(cudaEventRecord(scaled, streams[0]));

    MUST(cudaSetDevice(1));
    MUST(cudaStreamWaitEvent(streams[1], scaled));
    MUST(cudaMemcpyPeerAsync(buffers[1], 1, buffers[0], 0, sizeof values, streams[1]));
    scale<<<1, COUNT, 0, streams[1]>>>(buffers[1], buffers[1], 3);
    MUST(cudaDeviceCanAccessPeer(&reachable, 1, 0) || !reachable);
    MUST(cudaDeviceEnablePeerAccess(0, 0));
    MUST(cudaDeviceEnablePeerAccess(0, 0) != cudaErrorPeerAccessAlreadyEnabled);
    scale<<<1, COUNT, 0, streams[1]>>>(buffers[0], buffers[1], 5);
    MUST(cudaStreamSynchronize(streams[1]));
    MUST(cudaMemcpy(values, buffers[0], sizeof values, cudaMemcpyDefault));

    for (int device = 0; device < 2; device++) {
        int count;
        cudaPointerAttributes attributes;
        MUST(cudaSetDevice(device));
        MUST(cudaMemcpyFromSymbol(&count, launches, sizeof count) || count != device + 1);
        MUST(cudaPointerGetAttributes(&attributes, buffers[1 - device]) || attributes.device != 1 - device);
    }
    long long sum = 0;
    for (int value : values)
        sum += value;
    return sum;
}

int main()
{
#ifdef WITH_MPI
    int rank;
    MUST(MPI_Init(nullptr, nullptr) || MPI_Comm_rank(MPI_COMM_WORLD, &rank));
    long long own = relay(rank * COUNT), sum;
    MUST(MPI_Allreduce(&own, &sum, 1, MPI_LONG_LONG, MPI_SUM, MPI_COMM_WORLD));
    printf("rank %d: %lld of %lld\n", rank, own, sum);
    return MPI_Finalize();
#else
    printf("%lld\n", relay(0));
#endif
}
