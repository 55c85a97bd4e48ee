// Batches, ranges, pool look-ups and array requirements, and the calls that only older runtimes have.
#include "case.h"

__device__ int variable = 41;

int main() {
    setvbuf(stdout, nullptr, _IOLBF, 0);
    char *managed;
    int *pinned, read_mostly = -1, preferred = -1;
    cudaStream_t stream;
    cudaMemPool_t pool;
    cudaMemLocation gpu = {cudaMemLocationTypeDevice, 0};
    cudaMemAccessFlags access;
    MUST(cudaMallocManaged(&managed, 1 << 20) || cudaMallocHost(&pinned, 64) || cudaStreamCreate(&stream));
    SHOW(cudaMemcpyFromSymbolAsync(pinned, variable, 4, 0, cudaMemcpyDeviceToHost, stream));
#if CUDART_VERSION >= 13000
    SHOW(cudaMemAdvise(managed, 1 << 20, cudaMemAdviseSetPreferredLocation, gpu));
    SHOW(cudaMemPrefetchAsync(managed, 4096, gpu, 0, stream));
#else
    SHOW(cudaMemAdvise(managed, 1 << 20, cudaMemAdviseSetPreferredLocation, 0));
    SHOW(cudaMemPrefetchAsync(managed, 4096, 0, stream));
#endif
    void *answers[] = {&read_mostly, &preferred};
    size_t sizes[] = {4, 4};
    cudaMemRangeAttribute questions[] = {cudaMemRangeAttributeReadMostly, cudaMemRangeAttributePreferredLocation};
    SHOW(cudaMemRangeGetAttributes(answers, sizes, questions, 2, managed, 4096));
    MUST(cudaDeviceGetDefaultMemPool(&pool, 0));
    SHOW(cudaMemPoolGetAccess(&access, pool, &gpu));
    MUST(cudaStreamSynchronize(stream));
    printf("variable %d, read mostly %d, preferred %d, access %d\n", pinned[0], read_mostly, preferred, access);

#if CUDART_VERSION >= 12000
    void *targets[] = {pinned + 1, pinned + 2}, *sources[] = {pinned, pinned};
    size_t first = 0;
    cudaMemcpyAttributes order = {cudaMemcpySrcAccessOrderStream};
    cudaMemcpy3DBatchOp box = {};
    box.src.type = box.dst.type = cudaMemcpyOperandTypePointer, box.src.op.ptr.ptr = pinned, box.dst.op.ptr.ptr = pinned + 4;
    box.dst.op.ptr.rowLength = 8, box.extent = {4, 2, 1}, box.srcAccessOrder = cudaMemcpySrcAccessOrderStream;
    memset(pinned + 1, 0, 60);
#if CUDART_VERSION >= 13000
    SHOW(cudaMemcpyBatchAsync(targets, sources, sizes, 2, &order, &first, 1, stream));
    SHOW(cudaMemcpy3DBatchAsync(1, &box, 0, stream));
#else
    size_t failed;
    SHOW(cudaMemcpyBatchAsync(targets, sources, sizes, 2, &order, &first, 1, &failed, stream));
    SHOW(cudaMemcpy3DBatchAsync(1, &box, &failed, 0, stream));
#endif
    MUST(cudaStreamSynchronize(stream));
    for (int i = 0; i < 8; i++) printf("%d%c", pinned[i], i < 7 ? ' ' : '\n');
#endif
#if CUDART_VERSION >= 13000
    size_t size = 1 << 20;
    cudaMemPool_t current, standard;
    SHOW(cudaMemPrefetchBatchAsync((void **)&managed, &size, 1, &gpu, &first, 1, 0, stream));
    SHOW(cudaMemDiscardBatchAsync((void **)&managed, &size, 1, 0, stream));
    SHOW(cudaMemDiscardAndPrefetchBatchAsync((void **)&managed, &size, 1, &gpu, &first, 1, 0, stream));
    SHOW(cudaMemSetMemPool(&gpu, cudaMemAllocationTypePinned, pool));
    SHOW(cudaMemGetMemPool(&current, &gpu, cudaMemAllocationTypePinned));
    SHOW(cudaMemGetDefaultMemPool(&standard, &gpu, cudaMemAllocationTypePinned));
    printf("the same pool %d %d\n", current == pool, standard == pool);
#endif

    cudaChannelFormatDesc bytes = cudaCreateChannelDesc<char>();
    cudaArray_t array, plane;
    cudaMipmappedArray_t pyramid;
    cudaArrayMemoryRequirements requirements;
    cudaArraySparseProperties sparse;
    MUST(cudaMallocArray(&array, &bytes, 64, 64) || cudaMallocMipmappedArray(&pyramid, &bytes, {64, 64, 0}, 2));
    SHOW(cudaArrayGetMemoryRequirements(&requirements, array, 0));
    SHOW(cudaArrayGetSparseProperties(&sparse, array));
    SHOW(cudaArrayGetPlane(&plane, array, 0));
    SHOW(cudaMipmappedArrayGetMemoryRequirements(&requirements, pyramid, 0));
    SHOW(cudaMipmappedArrayGetSparseProperties(&sparse, pyramid));

    cudaSharedMemConfig banks;
    SHOW(cudaDeviceSetSharedMemConfig(cudaSharedMemBankSizeEightByte));
    SHOW(cudaDeviceGetSharedMemConfig(&banks));
    printf("banks %d\n", banks);
#if CUDART_VERSION < 13000
    size_t stack;
    cudaFuncCache cache;
    double number = 0.1;
    SHOW(cudaThreadSetLimit(cudaLimitStackSize, 4096));
    SHOW(cudaThreadGetLimit(&stack, cudaLimitStackSize));
    SHOW(cudaThreadSetCacheConfig(cudaFuncCachePreferEqual));
    SHOW(cudaThreadGetCacheConfig(&cache));
    SHOW(cudaSetDoubleForDevice(&number));
    printf("stack %zu, cache %d, unchanged %d\n", stack, cache, number == 0.1);
    SHOW(cudaThreadExit());
    SHOW(cudaFree(managed));
#endif
}
