// The runtime inside kernels: its queries, memory, copies of boxes, streams and events, its limits, and its statuses.
// build: nvcc $ARCH -O2 -rdc=true -I$INC $SRC -o $EXE -lcudadevrt
#include "trials.h"

__device__ u32 cells[256];
__device__ int counted, refused, first_refusal;

__global__ void count() { atomicAdd(&counted, 1); }
__global__ void scale(u32 *x, u32 times, u32 plus) { x[threadIdx.x] = x[threadIdx.x] * times + plus; }
__global__ void __launch_bounds__(64) bounded(u32 *x) {
    __shared__ u32 staged[100];
    staged[threadIdx.x] = x[threadIdx.x];
    __syncthreads();
    x[threadIdx.x] = staged[x[0] % 100];
}
__global__ void __cluster_dims__(2, 1, 1) paired(u32 *x) { x[blockIdx.x] = __clusterRelativeBlockRank() + 10; }
__global__ void release(void *memory, u32 *x) { x[0] = *(u32 *)memory, x[1] = cudaFree(memory); }
__global__ void crash(u32 *x) { *x = 1; }

__device__ void note() {
    if (int status = cudaGetLastError()) atomicAdd(&refused, 1), atomicCAS(&first_refusal, 0, status);
}
__global__ void nest(int left, cudaStream_t stream) {
    counted++;
    if (left) nest<<<1, 1, 0, stream>>>(left - 1, stream), note();
}
__global__ void spread(int each, cudaStream_t stream, int pause) {
    for (int k = 0; k < each; k++) {
        count<<<1, 1, 0, stream>>>(), note();
        for (long long start = clock64(); clock64() - start < pause;) {}
    }
}
static void tally() {
    int numbers[3] = {}, zero = 0, *at = numbers;
    if (!survived()) return;
    for (int *symbol : {&counted, &refused, &first_refusal})
        cudaMemcpyFromSymbol(at++, *symbol, sizeof zero), cudaMemcpyToSymbol(*symbol, &zero, sizeof zero);
    printf(" %d ran, %d refused with %d", numbers[0], numbers[1], numbers[2]);
}

#define SAY(...) { int status = (__VA_ARGS__); printf("\n  %s -> %d, last %d", #__VA_ARGS__, status, cudaGetLastError()); }
#define ASK(call, value) { value = (decltype(value))77; SAY(call); printf(", %lld", (long long)value); }
#define LAUNCH(...) { __VA_ARGS__; printf("\n  %s -> %d", #__VA_ARGS__, cudaGetLastError()); }

__global__ void queries() {
    int number;
    size_t size;
    cudaFuncCache cache;
    ASK(cudaGetDevice(&number), number) ASK(cudaGetDeviceCount(&number), number) ASK(cudaDeviceGetCacheConfig(&cache), cache)
    ASK(cudaDeviceGetAttribute(&number, cudaDevAttrMaxThreadsPerBlock, 0), number)
    ASK(cudaDeviceGetAttribute(&number, cudaDevAttrMaxThreadsPerBlock, 5), number)
    ASK(cudaDeviceGetAttribute(&number, (cudaDeviceAttr)1000, 0), number)
    for (int limit = 1; limit < 5; limit++) ASK(cudaDeviceGetLimit(&size, (cudaLimit)limit), size)
    SAY(cudaRuntimeGetVersion(&number)) printf(", %d", number);
    ASK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&number, count, 256, 0), number)
    ASK(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(&number, bounded, 64, 40000, 0), number)
    cudaFuncAttributes attributes = {};
    SAY(cudaFuncGetAttributes(&attributes, bounded))
    printf(", %d %d %d %d", (int)attributes.sharedSizeBytes, attributes.maxThreadsPerBlock, attributes.ptxVersion, attributes.binaryVersion);
    printf("\n  %s, %d", cudaGetErrorName(cudaErrorInvalidValue), cudaGetErrorString(cudaErrorInvalidValue)[0] != 0);
}

__global__ void mistakes(u32 *x) {
    cudaStream_t stream;
    cudaEvent_t event;
    void *memory;
    LAUNCH(count<<<0, 1>>>()) LAUNCH(count<<<1, dim3(1, 1, 65)>>>()) LAUNCH(count<<<dim3(1, 65536), 1>>>())
    LAUNCH(count<<<1, 1, 50000>>>()) LAUNCH(bounded<<<1, 65>>>(x)) LAUNCH(paired<<<3, 1>>>(x + 8)) LAUNCH(count<<<1, 1, 0, cudaStreamPerThread>>>())
    LAUNCH(count<<<1, 1, 0, cudaStreamLegacy>>>())
    SAY(cudaStreamCreateWithFlags(&stream, cudaStreamDefault)) SAY(cudaStreamCreateWithFlags(&stream, 2))
    SAY(cudaEventCreateWithFlags(&event, cudaEventDefault)) SAY(cudaEventCreateWithFlags(&event, cudaEventDisableTiming | cudaEventBlockingSync))
    SAY(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking)) SAY(cudaEventCreateWithFlags(&event, cudaEventDisableTiming))
    SAY(cudaStreamWaitEvent(stream, event, 0)) SAY(cudaStreamWaitEvent(stream, event, 1)) SAY(cudaEventRecord(event, 0))
    SAY(cudaEventRecord(event, cudaStreamTailLaunch)) SAY(cudaEventRecord(event, cudaStreamFireAndForget))
    SAY(cudaStreamWaitEvent(cudaStreamTailLaunch, event, 0)) SAY(cudaStreamWaitEvent(cudaStreamFireAndForget, event, 0))
    SAY(cudaMemcpyAsync(x, x + 4, 4, cudaMemcpyHostToDevice)) SAY(cudaMemcpyAsync(x, x + 4, 4, cudaMemcpyDefault))
    SAY(cudaMemcpyAsync(x, x + 4, 0, cudaMemcpyDeviceToDevice)) SAY(cudaMemsetAsync(x, 0, 0))
    SAY(cudaMemcpy2DAsync(x, 4, x + 32, 16, 8, 2, cudaMemcpyDeviceToDevice)) SAY(cudaMemset2DAsync(x, 4, 0, 8, 2))
    SAY(cudaMalloc(&memory, 1ull << 40)) SAY(cudaMalloc(&memory, 0)) SAY(cudaFree(nullptr))
}
__global__ void stale() {
    cudaStream_t stream;
    cudaEvent_t event;
    SAY(cudaStreamDestroy(0)) SAY(cudaStreamDestroy(cudaStreamTailLaunch)) SAY(cudaEventDestroy(0)) SAY(cudaEventRecord(0))
    cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaEventCreateWithFlags(&event, cudaEventDisableTiming);
    SAY(cudaStreamDestroy(stream)) SAY(cudaEventDestroy(event))
}

__global__ void boxes(u32 *x) {
    cudaMemset2DAsync(x + 1, 32, 0x111, 6, 3);
    cudaMemset3DAsync({x + 32, 16, 16, 3}, 0x22, {5, 2, 2});
    cudaMemcpy2DAsync(x + 64, 12, x, 32, 9, 4, cudaMemcpyDeviceToDevice);
    cudaMemcpy3DParms box = {};
    box.srcPtr = {x + 32, 16, 16, 3}, box.dstPtr = {x + 128, 32, 32, 4}, box.srcPos = {1, 1, 0}, box.dstPos = {2, 1, 1}, box.extent = {7, 2, 2};
    box.kind = cudaMemcpyDeviceToDevice;
    cudaMemcpy3DAsync(&box);
    cudaMemcpyAsync(cells, x, 64, cudaMemcpyDeviceToDevice, cudaStreamTailLaunch);
    cudaMemcpyAsync(x + 240, cells, 64, cudaMemcpyDeviceToDevice, cudaStreamTailLaunch);
    note();
}
__global__ void fills(u32 *x) {
    cudaMemsetAsync(x, 0x11, 8), cudaMemsetAsync((char *)(x + 2) + 1, 0xff, 1), cudaMemsetAsync(x + 3, -1, 4), cudaMemsetAsync(x + 4, 0x12345678, 7);
    cudaMemset2DAsync(x + 6, 8, 0x22, 4, 2), cudaMemset3DAsync({x + 10, 4, 4, 2}, 0x33, {3, 1, 2}), cudaMemsetAsync(x + 14, 0x44, 900, cudaStreamFireAndForget);
}
__global__ void lend(u32 *x) {
    u32 *memory;
    x[2] = cudaMalloc(&memory, 100);
    *memory = 5;
    scale<<<1, 1>>>(memory, 3, 1);
    release<<<1, 1>>>(memory, x);
}
// Each block has a default stream of its own, in which its threads' launches keep their order.
__global__ void by_block(u32 *x) {
    for (u32 turn = 0; turn < blockDim.x; turn++, __syncthreads())
        if (turn == threadIdx.x) scale<<<1, 1>>>(x + blockIdx.x, 3, turn);
}
__global__ void by_hand(u32 *x) {
    struct Parameters { u32 *x, times, plus; } *parameters = (Parameters *)cudaGetParameterBuffer(alignof(Parameters), sizeof(Parameters));
    *parameters = {x, 0, 42};
    x[2] = cudaLaunchDevice((void *)scale, parameters, 1, 2, 0, 0);
    paired<<<4, 1>>>(x + 4);
}
// The last error belongs to a thread.
__global__ void by_thread(u32 *x) {
    if (threadIdx.x % 2) count<<<1, 0>>>();
    __syncthreads();
    x[blockIdx.x * 4 + threadIdx.x] = cudaGetLastError();
}
__global__ void doom() { crash<<<1, 1>>>(nullptr), count<<<1, 1, 0, cudaStreamTailLaunch>>>(); }

static void with_memory(void (*kernel)(u32 *), int blocks, int threads, int shown) {
    Array<u32> x(256);
    x.fill([](size_t k) { return k; });
    kernel<<<blocks, threads>>>(x);
    if (!survived() || !x.fetch("")) return;
    u64 hash = 0;
    for (int k = 0; k < 256; k++) hash = fold(hash, x.host[k]);
    for (int k = 0; k < shown; k++) printf(" %x", x.host[k]);
    if (shown == 1) printf(" %016llx", hash);
}

int main() {
    TRIAL("queries", queries<<<1, 1>>>(), survived());
    TRIAL("mistakes", with_memory(mistakes, 1, 1, 0), tally());
    TRIAL("handles", stale<<<1, 1>>>(), survived());
    TRIAL("fills", with_memory(fills, 1, 1, 20));
    TRIAL("boxes", with_memory(boxes, 1, 1, 1), tally());
    TRIAL("memory that a child frees", with_memory(lend, 1, 1, 3));
    TRIAL("default streams", with_memory(by_block, 3, 40, 3));
    TRIAL("a launch by hand, and clusters", with_memory(by_hand, 1, 1, 8));
    TRIAL("last errors", with_memory(by_thread, 2, 4, 8));
    for (int depth : {100, 5000}) {
        TRIAL("nested launches", nest<<<1, 1>>>(depth, 0), tally());
        TRIAL("nested, fire and forget", nest<<<1, 1>>>(depth, cudaStreamFireAndForget), tally());
        TRIAL("nested tail launches", nest<<<1, 1>>>(depth, cudaStreamTailLaunch), tally());
    }
    TRIAL("many tail launches", spread<<<1, 1>>>(3000, cudaStreamTailLaunch, 0), tally());
    TRIAL("many slow launches", spread<<<1, 1>>>(3000, 0, 100000), tally());
    TRIAL("many slow launches, fire and forget", spread<<<1, 1>>>(3000, cudaStreamFireAndForget, 100000), tally());
    TRIAL("a launch from each of many threads", spread<<<20, 100>>>(1, 0, 0), tally());
    TRIAL("a higher limit", cudaDeviceSetLimit(cudaLimitDevRuntimePendingLaunchCount, 2500), spread<<<1, 1>>>(3000, cudaStreamTailLaunch, 0), tally());
    TRIAL("a lower limit", cudaDeviceSetLimit(cudaLimitDevRuntimePendingLaunchCount, 100), spread<<<1, 1>>>(3000, cudaStreamTailLaunch, 0), tally());
    TRIAL("a child's fault", doom<<<1, 1>>>(), tally());
    return run_trials();
}
